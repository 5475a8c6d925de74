//! Which words of a text name things of the caller's types?
//!
//! Mentions come from three sources: patterns for values such as amounts and dates, the tagger for
//! proper names, and runs of content words for the rest. Each mention's closest types are then put
//! to the entailment model as "X is a TYPE".

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use weirgate_document::english::words::BROAD_TYPES;
use weirgate_document::english::{
    is_common_verb, is_function_word, kind_asked_by, precedes_verb, with_article,
};
use weirgate_document::{Excerpt, Kind, overlaps, patterns, range_of, words_of_name};

use super::primitives::{Primitives, SizedClaim, Vector, similarity};
use super::search::{Searchable, find_names, searchable};
use crate::models::{Claim, Class, Encoder, Name};
use crate::scores::{self, Observation, Origin, Proposal, Scores, TypeScores};
use crate::work::estimated_tokens;
use crate::{DecideError, Entity, Label};

const JUDGED_TYPES: usize = 4;
const CONTEXT_BYTES: usize = 70;
const MAX_PHRASE_WORDS: usize = 3;
/// Common phrases that are judged, for each 100 bytes of text.
const PHRASES_PER_100_BYTES: usize = 4;

struct Type {
    /// As the caller wrote it, and as words.
    given_name: String,
    name: String,
    /// Set if its values are known by their spelling.
    pattern: Option<Kind>,
    vector: Vector,
    /// From -1 to 1: is one of these a person, an organization, a place?
    classes: [f32; 3],
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Pattern(Kind),
    Name(Class),
    Phrase,
}

struct Mention {
    range: Range<usize>,
    source: Source,
    /// Types with their scores: first from what is cheap to know, and then with entailment.
    scores: Vec<(usize, f32)>,
}

impl Source {
    fn origin(self) -> Origin {
        match self {
            Self::Pattern(_) => Origin::Pattern,
            Self::Name(Class::Other) => Origin::OtherName,
            Self::Name(_) => Origin::Name,
            Self::Phrase => Origin::Phrase,
        }
    }
}

impl Type {
    fn fits_pattern(&self, found: Kind, text: &str) -> bool {
        let is_long_number = found == Kind::Number
            && text.len() >= 4
            && text.bytes().all(|byte| byte.is_ascii_digit());
        self.pattern == Some(found) || (self.pattern == Some(Kind::Identifier) && is_long_number)
    }

    /// How well the tagger's class suits this type, and how well the type's best class does.
    fn class_fit(&self, source: Source) -> (f32, f32) {
        let best = self.classes.into_iter().fold(-1.0, f32::max);
        match source {
            Source::Name(class) if class != Class::Other => (self.classes[class as usize], best),
            _ => (-best, best),
        }
    }

    fn scores(&self, source: Source, entailment: f32) -> TypeScores {
        let (class_fit, best_class) = self.class_fit(source);
        let is_broad = BROAD_TYPES.contains(&self.name.as_str());
        TypeScores { entailment, class_fit, best_class, is_broad }
    }
}

/// Adds to a name what the tagger leaves off: a year before it, and after it the words that end in
/// one of the caller's type words, as in "2014 Danish general election".
fn extended(text: &str, Name { mut range, class }: Name, types: &[Type]) -> Name {
    if class == Class::Other {
        let year = text[..range.start]
            .strip_suffix(' ')
            .and_then(|before| before.rsplit([' ', '\n']).next());
        range.start -=
            year.filter(|year| year.len() == 4 && year.parse::<u16>().is_ok()).map_or(0, |_| 5);
    }
    let following = text[range.end..]
        .split(' ')
        .skip(1)
        .take(3)
        .take_while(|word| word.starts_with(char::is_lowercase) && !is_function_word(word));
    let last = following
        .map(|word| word.trim_end_matches(['.', ',']))
        .find(|word| types.iter().any(|kind| kind.name == *word));
    if let Some(last) =
        last.filter(|_| class != Class::Person && text[range.end..].starts_with(' '))
    {
        range.end = range_of(text, last).end;
    }
    Name { range, class }
}

/// Every run of up to three content words that holds no known mention and no verb.
fn phrases(text: &str, is_taken: &[bool]) -> Vec<Range<usize>> {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && c != '-' && c != '\'')
        .filter(|word| !word.is_empty());
    let words: Vec<&str> = words.collect();
    let verbs: HashSet<&str> =
        words.windows(2).filter(|pair| precedes_verb(pair[0])).map(|pair| pair[1]).collect();
    let words: Vec<_> = words
        .iter()
        .filter(|word| !verbs.contains(*word) && !is_common_verb(word))
        .map(|word| range_of(text, word))
        .filter(|word| {
            !is_taken[word.start]
                && !is_function_word(&text[word.clone()])
                && text[word.clone()].contains(char::is_alphanumeric)
        })
        .collect();
    let runs = words.chunk_by(|a, b| &text[a.end..b.start] == " ");
    let parts =
        runs.flat_map(|run| (1..=MAX_PHRASE_WORDS).flat_map(move |length| run.windows(length)));
    parts
        .map(|words| words[0].start..words[words.len() - 1].end)
        .filter(|range| range.len() < 80)
        .collect()
}

/// Every mention, in order.
pub async fn entities(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    labels: &[Label],
) -> Result<Vec<Entity>, DecideError> {
    let text = searchable(primitives, text).await?;
    let types = describe_types(primitives, labels).await?;
    let mut mentions = propose_mentions(primitives, &text, &types).await?;
    judge_mentions(primitives, &text, &types, &mut mentions).await?;
    let profile = &primitives.profile.entities;
    let best = |mention: &Mention| {
        let &(label, score) = mention.scores.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let odds: f64 = mention.scores.iter().map(|(_, score)| f64::from(*score).exp()).sum();
        let probability = if matches!(mention.source, Source::Pattern(_)) {
            profile.pattern_probability
        } else {
            odds / (1.0 + odds)
        };
        (probability >= 0.5).then(|| (mention.range.clone(), label, score, probability))
    };
    let mut found: Vec<_> = mentions.iter().filter_map(best).collect();
    let rank = |(range, _, score, _): &(Range<usize>, usize, f32, f64)| {
        score + profile.length_weight_per_byte * range.len() as f32
    };
    found.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    let mut kept: Vec<(Range<usize>, Entity)> = Vec::new();
    for (range, label, _, probability) in found {
        if let Some(excerpt) = text
            .document
            .excerpt(range.clone())
            .filter(|_| !kept.iter().any(|(other, _)| overlaps(other, &range)))
        {
            kept.push((range, Entity { label, excerpt, probability }));
        }
    }
    kept.sort_by_key(|(range, _)| range.start);
    Ok(kept.into_iter().map(|(_, entity)| entity).collect())
}

async fn describe_types(
    primitives: &Primitives<'_>,
    labels: &[Label],
) -> Result<Vec<Type>, DecideError> {
    let names: Vec<String> =
        labels.iter().map(|label| words_of_name(&label.name).to_lowercase()).collect();
    let vectors = primitives
        .embed_cached(
            Encoder::Fast,
            &labels.iter().map(|label| label.phrase().into()).collect::<Vec<_>>(),
        )
        .await?;
    let prompts = &primitives.profile.prompts;
    let temperature = primitives.profile.entities.class_temperature;
    let said = |noun: &str| Arc::from(prompts.type_alone.fill(&[("type", noun)]));
    let of_class = |name: &String| {
        let premise = said(&with_article(name));
        let claim = |noun: &String| Claim { premise: Arc::clone(&premise), hypothesis: said(noun) };
        prompts.classes.each_ref().map(claim)
    };
    let odds = primitives.entail_cached(names.iter().flat_map(of_class).collect()).await?;
    let pattern = |name: &str, label: &Label| {
        kind_asked_by(name)
            .or_else(|| kind_asked_by(&label.description))
            .filter(|kind| !kind.is_name())
    };
    let types = names.into_iter().zip(labels).zip(vectors).zip(odds.as_chunks::<3>().0);
    Ok(types
        .map(|(((name, label), vector), odds)| Type {
            given_name: label.name.clone(),
            pattern: pattern(&name, label),
            name,
            vector,
            classes: odds.map(|odds| (odds / temperature).tanh()),
        })
        .collect())
}

async fn propose_mentions(
    primitives: &Primitives<'_>,
    text: &Searchable,
    types: &[Type],
) -> Result<Vec<Mention>, DecideError> {
    let written = &text.document.text;
    let mut mentions = Vec::new();
    let profile = &primitives.profile.entities;
    let mut is_taken = vec![false; written.len()];
    let (companies, addresses): (Vec<_>, Vec<_>) =
        patterns::phrases(&text.readable).partition(|(kind, _)| *kind == Kind::Organization);
    for (kind, range) in addresses.into_iter().chain(patterns::values(written)) {
        primitives.turns.pause().await;
        let scores: Vec<_> = (0..types.len())
            .filter(|&index| types[index].fits_pattern(kind, &written[range.clone()]))
            .take(JUDGED_TYPES)
            .map(|index| (index, profile.pattern_score))
            .collect();
        if !is_taken[range.start]
            && (!scores.is_empty()
                || matches!(kind, Kind::Email | Kind::Url | Kind::Money | Kind::Date))
        {
            is_taken[range.clone()].fill(true);
            mentions.push(Mention { range, source: Source::Pattern(kind), scores });
        }
    }
    if types.iter().all(|kind| kind.pattern.is_some()) {
        return Ok(mentions);
    }
    let companies =
        companies.into_iter().map(|(_, range)| Name { range, class: Class::Organization });
    let mut worded = Vec::new();
    for Name { range, class } in companies.chain(
        find_names(primitives, text).await?.into_iter().map(|name| extended(written, name, types)),
    ) {
        if !is_taken[range.clone()].contains(&true) {
            is_taken[range.clone()].fill(true);
            worded.push((range, Source::Name(class)));
        }
    }
    if types.iter().any(|kind| kind.pattern.is_none() && kind.classes.iter().all(|fit| *fit < 0.5))
    {
        worded.extend(phrases(written, &is_taken).into_iter().map(|range| (range, Source::Phrase)));
    }
    let vectors = primitives
        .embed(
            Encoder::Fast,
            worded.iter().map(|(range, _)| text.readable[range.clone()].into()).collect(),
        )
        .await?;
    let mut common = Vec::new();
    for ((range, source), vector) in worded.into_iter().zip(vectors) {
        primitives.turns.pause().await;
        let close = types
            .iter()
            .enumerate()
            .filter(|(_, kind)| kind.pattern.is_none())
            .map(|(index, kind)| (index, similarity(&vector, &kind.vector)));
        // The word "drug" is not a drug.
        let is_type_word = |index: usize| {
            types[index].name.contains(written[range.clone()].to_lowercase().trim_end_matches('s'))
        };
        let has_letters = written[range.clone()].contains(char::is_alphabetic);
        let least =
            if has_letters { profile.min_phrase_similarity } else { profile.min_number_similarity };
        let close = close.filter(|&(index, closeness)| {
            source != Source::Phrase || (closeness >= least && !is_type_word(index))
        });
        // Which types are worth asking the entailment model about.
        let promise = |(index, closeness): (usize, f32)| {
            (index, profile.closeness_weight * closeness + types[index].class_fit(source).0)
        };
        let mut scores: Vec<_> = close.map(promise).collect();
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        scores.truncate(if source == Source::Phrase { 1 } else { JUDGED_TYPES });
        scores.shrink_to_fit();
        if source == Source::Phrase { &mut common } else { &mut mentions }.push(Mention {
            range,
            source,
            scores,
        });
    }
    common.retain(|mention| !mention.scores.is_empty());
    common.sort_by(|a, b| b.scores[0].1.total_cmp(&a.scores[0].1));
    common.truncate(written.len().div_ceil(100) * PHRASES_PER_100_BYTES + 2);
    mentions.extend(common);
    Ok(mentions)
}

/// Each spelling is judged once, where it first stands.
async fn judge_mentions(
    primitives: &Primitives<'_>,
    text: &Searchable,
    types: &[Type],
    mentions: &mut [Mention],
) -> Result<(), DecideError> {
    let mut claims: Vec<SizedClaim> = Vec::new();
    let mut indexes: HashMap<(&str, usize), usize> = HashMap::new();
    let is_open = |mention: &Mention| {
        !matches!(mention.source, Source::Pattern(_)) || mention.scores.len() > 1
    };
    for mention in mentions.iter().filter(|mention| is_open(mention)) {
        let words = &text.readable[mention.range.clone()];
        let premise: Arc<str> =
            text.readable[text.document.around(&mention.range, CONTEXT_BYTES)].into();
        for (label, _) in &mention.scores {
            indexes.entry((words, *label)).or_insert_with(|| {
                let noun = with_article(&types[*label].name);
                let prompt = &primitives.profile.prompts.mention;
                let hypothesis = prompt.fill(&[("words", words), ("type", &noun)]).into();
                claims.push((
                    Claim { premise: premise.clone(), hypothesis },
                    estimated_tokens(&premise),
                ));
                claims.len() - 1
            });
        }
    }
    let odds = primitives.entail(claims).await?;
    for mention in mentions.iter_mut().filter(|mention| is_open(mention)) {
        let words = &text.readable[mention.range.clone()];
        let evidence = |(label, _): &(usize, f32)| {
            types[*label].scores(mention.source, odds[indexes[&(words, *label)]])
        };
        let evidence: Vec<TypeScores> = mention.scores.iter().map(evidence).collect();
        let origin = mention.source.origin();
        let scores = scores::of_types(origin, &evidence, &primitives.profile.entities);
        mention.scores.iter_mut().zip(scores).for_each(|((_, score), new)| *score = new);
        primitives.observe(|| {
            let Excerpt { start, end, .. } = text.document.excerpt(mention.range.clone())?;
            let proposal = |(label, _): &(usize, f32)| Proposal::Entity {
                label: types[*label].given_name.clone(),
                start,
                end,
            };
            let proposals = mention.scores.iter().map(proposal).chain([Proposal::NoneOfThese]);
            let scores = Scores::Mention(origin, evidence);
            Some(Observation { scores, proposals: proposals.collect() })
        });
    }
    Ok(())
}

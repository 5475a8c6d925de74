//! Which words of a text name things of the caller's types?
//!
//! Mentions come from three sources: patterns for values such as amounts and dates, the tagger for
//! proper names, and runs of content words for the rest. Each mention's closest types are then put
//! to the entailment model as "X is a TYPE".

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use crate::decider::{SizedClaim, Vector, similarity};
use crate::document::patterns::{self, Kind};
use crate::document::{Searchable, overlaps};
use crate::grammar::{is_common_verb, is_function_word, precedes_verb, words_of_name};
use crate::readers::{Class, Name};
use crate::work::estimated_tokens;
use crate::{Claim, DecideError, Encoder, Excerpt, Label, Session};

const JUDGED_TYPES: usize = 4;
const CONTEXT_BYTES: usize = 70;
const MAX_PHRASE_WORDS: usize = 3;
/// A common phrase less similar than this to every type is no mention.
const MIN_PHRASE_SIMILARITY: f32 = 0.2;
/// A bare number is a little like everything, and should be a year but not an award.
const MIN_NUMBER_SIMILARITY: f32 = 0.3;
/// Common phrases that are judged, for each 100 bytes of text.
const PHRASES_PER_100_BYTES: usize = 4;
const CLASS_NOUNS: [&str; 3] = ["a person", "an organization", "a place"];
const BROAD_TYPES: [&str; 5] = ["person", "organisation", "organization", "location", "place"];
const BROAD_TYPE_PENALTY: f32 = 4.0;
const PATTERN_PROBABILITY: f64 = 0.95;

#[derive(Clone, Debug)]
pub struct Entity {
    /// The index of its type.
    pub label: usize,
    pub excerpt: Excerpt,
    pub probability: f64,
}

struct Type {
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

impl Mention {
    /// "person" is true of every writer, so it must yield to any narrower type that holds.
    fn prefer_narrow(&mut self, types: &[Type]) {
        let is_broad = |label: usize| BROAD_TYPES.contains(&types[label].name.as_str());
        if self.scores.iter().any(|&(label, score)| !is_broad(label) && score > 0.0) {
            for (_, score) in self.scores.iter_mut().filter(|(label, _)| is_broad(*label)) {
                *score -= BROAD_TYPE_PENALTY;
            }
        }
    }
}

fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun.starts_with(['a', 'e', 'i', 'o']) { "an" } else { "a" })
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

    /// Which types are worth asking the entailment model about.
    fn promise(&self, source: Source, closeness: f32) -> f32 {
        4.0 * closeness + self.class_fit(source).0
    }

    /// The log-odds of a mention being of this type. The weights are a logistic regression on
    /// CrossNER and on model-labelled business sentences.
    fn score(&self, source: Source, entailment: f32) -> f32 {
        let (fit, best) = self.class_fit(source);
        0.45 * entailment
            + match source {
                Source::Pattern(_) => 5.0,
                Source::Name(Class::Other) => -1.8 - 0.9 * best,
                Source::Name(_) => 2.5 + 1.4 * fit - 2.6 * (best - fit),
                Source::Phrase => -4.0 - 3.0 * best,
            }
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
        range.end = crate::document::range_of(text, last).end;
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
        .map(|word| crate::document::range_of(text, word))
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

impl Session<'_> {
    /// Every mention, in order.
    pub async fn entities(
        &self,
        text: &Arc<str>,
        labels: &[Label],
    ) -> Result<Vec<Entity>, DecideError> {
        let (text, types) = (self.open(text).await?, self.types(labels).await?);
        let mut mentions = self.mentions(&text, &types).await?;
        self.judge_mentions(&text, &types, &mut mentions).await?;
        let best = |mention: &Mention| {
            let &(label, score) = mention.scores.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
            let odds: f64 = mention.scores.iter().map(|(_, score)| f64::from(*score).exp()).sum();
            let probability = if matches!(mention.source, Source::Pattern(_)) {
                PATTERN_PROBABILITY
            } else {
                odds / (1.0 + odds)
            };
            (probability >= 0.5).then(|| (mention.range.clone(), label, score, probability))
        };
        let mut found: Vec<_> = mentions.iter().filter_map(best).collect();
        // Of overlapping phrases the longer wins, unless it is much less sure.
        let rank = |(range, _, score, _): &(Range<usize>, usize, f32, f64)| {
            score + 0.05 * range.len() as f32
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

    async fn types(&self, labels: &[Label]) -> Result<Vec<Type>, DecideError> {
        let names: Vec<String> =
            labels.iter().map(|label| words_of_name(&label.name).to_lowercase()).collect();
        let vectors = self
            .embed_cached(
                Encoder::Fast,
                &labels.iter().map(|label| label.phrase().into()).collect::<Vec<_>>(),
            )
            .await?;
        let of_class = |name: &String| {
            let premise: Arc<str> = format!("X is {}.", with_article(name)).into();
            CLASS_NOUNS.map(|noun| Claim {
                premise: premise.clone(),
                hypothesis: format!("X is {noun}.").into(),
            })
        };
        let odds = self.entail_cached(names.iter().flat_map(of_class).collect()).await?;
        let pattern = |name: &str, label: &Label| {
            Kind::asked_by(name)
                .or_else(|| Kind::asked_by(&label.description))
                .filter(|kind| !kind.is_name())
        };
        let types = names.into_iter().zip(labels).zip(vectors).zip(odds.as_chunks::<3>().0);
        Ok(types
            .map(|(((name, label), vector), odds)| Type {
                pattern: pattern(&name, label),
                name,
                vector,
                classes: odds.map(|odds| (odds / 3.0).tanh()),
            })
            .collect())
    }

    async fn mentions(
        &self,
        text: &Searchable,
        types: &[Type],
    ) -> Result<Vec<Mention>, DecideError> {
        let (written, mut mentions) = (&text.document.text, Vec::new());
        let mut is_taken = vec![false; written.len()];
        let (companies, addresses): (Vec<_>, Vec<_>) =
            patterns::phrases(&text.readable).partition(|(kind, _)| *kind == Kind::Organization);
        for (kind, range) in addresses.into_iter().chain(patterns::values(written)) {
            self.turns.pause().await;
            let scores: Vec<_> = (0..types.len())
                .filter(|&index| types[index].fits_pattern(kind, &written[range.clone()]))
                .take(JUDGED_TYPES)
                .map(|index| (index, 5.0))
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
            self.find_names(text).await?.into_iter().map(|name| extended(written, name, types)),
        ) {
            if !is_taken[range.clone()].contains(&true) {
                is_taken[range.clone()].fill(true);
                worded.push((range, Source::Name(class)));
            }
        }
        if types
            .iter()
            .any(|kind| kind.pattern.is_none() && kind.classes.iter().all(|fit| *fit < 0.5))
        {
            worded.extend(
                phrases(written, &is_taken).into_iter().map(|range| (range, Source::Phrase)),
            );
        }
        let vectors = self
            .embed(
                Encoder::Fast,
                worded.iter().map(|(range, _)| text.readable[range.clone()].into()).collect(),
            )
            .await?;
        let mut common = Vec::new();
        for ((range, source), vector) in worded.into_iter().zip(vectors) {
            self.turns.pause().await;
            let close = types
                .iter()
                .enumerate()
                .filter(|(_, kind)| kind.pattern.is_none())
                .map(|(index, kind)| (index, similarity(&vector, &kind.vector)));
            // The word "drug" is not a drug.
            let is_type_word = |index: usize| {
                types[index]
                    .name
                    .contains(written[range.clone()].to_lowercase().trim_end_matches('s'))
            };
            let has_letters = written[range.clone()].contains(char::is_alphabetic);
            let least = if has_letters { MIN_PHRASE_SIMILARITY } else { MIN_NUMBER_SIMILARITY };
            let close = close.filter(|&(index, closeness)| {
                source != Source::Phrase || (closeness >= least && !is_type_word(index))
            });
            let mut scores: Vec<_> = close
                .map(|(index, closeness)| (index, types[index].promise(source, closeness)))
                .collect();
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
        &self,
        text: &Searchable,
        types: &[Type],
        mentions: &mut [Mention],
    ) -> Result<(), DecideError> {
        let (mut claims, mut indexes): (Vec<SizedClaim>, HashMap<(&str, usize), usize>) =
            (Vec::new(), HashMap::new());
        let is_open = |mention: &Mention| {
            !matches!(mention.source, Source::Pattern(_)) || mention.scores.len() > 1
        };
        for mention in mentions.iter().filter(|mention| is_open(mention)) {
            let words = &text.readable[mention.range.clone()];
            let premise: Arc<str> =
                text.readable[text.document.around(&mention.range, CONTEXT_BYTES)].into();
            for (label, _) in &mention.scores {
                indexes.entry((words, *label)).or_insert_with(|| {
                    let hypothesis =
                        format!("{words} is {}.", with_article(&types[*label].name)).into();
                    claims.push((
                        Claim { premise: premise.clone(), hypothesis },
                        estimated_tokens(&premise),
                    ));
                    claims.len() - 1
                });
            }
        }
        let odds = self.entail(claims).await?;
        for mention in mentions.iter_mut().filter(|mention| is_open(mention)) {
            for (label, score) in &mut mention.scores {
                let odds = odds[indexes[&(&text.readable[mention.range.clone()], *label)]];
                *score = types[*label].score(mention.source, odds);
            }
            mention.prefer_narrow(types);
        }
        Ok(())
    }
}

//! Mentions that are words: proper names, and runs of content words.

use std::collections::HashSet;
use std::ops::Range;

use weirgate_document::english::{
    ends_no_noun_phrase, is_common_verb, is_function_word, precedes_name, precedes_verb,
};
use weirgate_document::personal::whole_names;
use weirgate_document::{Kind, patterns, range_of};

use super::types::Type;
use super::{JUDGED_TYPES, Mention, Source};
use crate::DecideError;
use crate::models::{Class, Encoder, Lexicon, Name};
use crate::scores::of_types;
use crate::tiers::networks::names::{claim, find_names};
use crate::tiers::networks::primitives::{Primitives, similarity};
use crate::tiers::networks::search::Searchable;

const EVERYDAY_WORDS: usize = 15_000;
const MAX_PHRASE_WORDS: usize = 3;
/// Common phrases that are judged, for each 100 bytes of text.
const PHRASES_PER_100_BYTES: usize = 4;

fn is_everyday(lexicon: Option<&Lexicon>, lower_case_word: &str) -> bool {
    lexicon.and_then(|it| it.rank(lower_case_word)).is_some_and(|rank| rank < EVERYDAY_WORDS)
}

/// Alone on a line, a firm such as "Dray Builders" may be tagged only by its trade. A rare word
/// before it is the rest of its name, unless that is a verb's form, as in "Phoned Barclays".
fn with_rare_first_word(text: &str, mut name: Name, lexicon: Option<&Lexicon>) -> Name {
    if name.class != Class::Organization || lexicon.is_none() {
        return name;
    }
    let (before, after) = (&text[..name.range.start], &text[name.range.end..]);
    let Some(before) = before.strip_suffix(' ') else { return name };
    let above = before.trim_end_matches(char::is_alphabetic);
    let first = &before[above.len()..];
    let is_alone = above.trim_end_matches(' ').chars().next_back().is_none_or(|it| it == '\n')
        && after.trim_start_matches([' ', '\r']).chars().next().is_none_or(|it| it == '\n');
    if !is_alone || !first.starts_with(char::is_uppercase) {
        return name;
    }
    let lower = first.to_lowercase();
    let is_verb_form = lower.ends_with("ed") || lower.ends_with("ing");
    if !(is_everyday(lexicon, &lower) || precedes_name(first) || is_verb_form) {
        name.range.start = above.len();
    }
    name
}

/// Adds to a name what the tagger leaves off: a year before it, and after it the words that end in
/// one of the caller's type words, as in "2014 Danish general election".
fn extended(text: &str, Name { mut range, class }: Name, types: &[Type]) -> Name {
    let tagged_end = range.end;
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
    if class == Class::Other || range.end > tagged_end {
        let year = text[..range.start]
            .strip_suffix(' ')
            .and_then(|before| before.rsplit([' ', '\n']).next());
        range.start -=
            year.filter(|year| year.len() == 4 && year.parse::<u16>().is_ok()).map_or(0, |_| 5);
    }
    Name { range, class }
}

/// Every run of up to three content words that holds no known mention and no verb, and could end
/// in a noun.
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
        .filter(|words| !ends_no_noun_phrase(&text[words[words.len() - 1].clone()]))
        .map(|words| words[0].start..words[words.len() - 1].end)
        .filter(|range| range.len() < 80)
        .collect()
}

pub(super) async fn propose(
    primitives: &Primitives<'_>,
    text: &Searchable,
    types: &[Type],
    is_taken: &mut [bool],
) -> Result<Vec<Mention>, DecideError> {
    let written = &text.document.text;
    let companies = patterns::phrases(&text.readable)
        .filter(|(kind, _)| *kind == Kind::Organization)
        .map(|(_, range)| Name { range, class: Class::Organization });
    let mut names: Vec<Name> = companies.collect();
    let tagged = find_names(primitives, text).await?;
    // Names are completed by their capitals, which in German any noun has.
    let tagged = if primitives.is_english() { whole_names(written, tagged) } else { tagged };
    let lexicon = primitives.networks.lexicon().filter(|_| primitives.is_english());
    let tagged = tagged.into_iter().map(|it| with_rare_first_word(written, it, lexicon.as_deref()));
    names.extend(tagged.map(|name| extended(written, name, types)));
    names.retain(|name| claim(is_taken, &name.range));
    let mut worded: Vec<_> =
        names.into_iter().map(|name| (name.range, Source::Name(name.class))).collect();
    if types.iter().any(|kind| kind.is_worded && kind.classes.iter().all(|fit| *fit < 0.5)) {
        worded.extend(phrases(written, is_taken).into_iter().map(|range| (range, Source::Phrase)));
    }
    with_closest_types(primitives, text, types, worded).await
}

async fn with_closest_types(
    primitives: &Primitives<'_>,
    text: &Searchable,
    types: &[Type],
    worded: Vec<(Range<usize>, Source)>,
) -> Result<Vec<Mention>, DecideError> {
    let (written, profile) = (&text.document.text, &primitives.profile.entities);
    let vectors = primitives
        .embed(
            Encoder::Fast,
            worded.iter().map(|(range, _)| text.readable[range.clone()].into()).collect(),
        )
        .await?;
    let log_types = (types.iter().filter(|kind| kind.is_worded).count() as f32).ln();
    let chance_similarity = profile.everyday_similarity_per_log_type * log_types;
    let lexicon = primitives.networks.lexicon();
    let (mut mentions, mut common) = (Vec::new(), Vec::new());
    for ((range, source), vector) in worded.into_iter().zip(vectors) {
        primitives.turns.pause().await;
        let close = types
            .iter()
            .enumerate()
            .filter(|(_, kind)| kind.is_worded)
            .map(|(index, kind)| (index, similarity(&vector, &kind.vector)));
        let words = written[range.clone()].to_lowercase();
        // The word "drug" is not a drug.
        let is_type_word = |index: usize| types[index].name.contains(words.trim_end_matches('s'));
        let least = match words.contains(char::is_alphabetic) {
            true if words.split(' ').all(|word| is_everyday(lexicon.as_deref(), word)) => {
                profile.min_phrase_similarity + chance_similarity
            }
            true => profile.min_phrase_similarity,
            false => profile.min_number_similarity,
        };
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
        scores.retain(|(index, _)| {
            let at_best = types[*index].scores(source, profile.most_entailment_odds);
            of_types(source.origin(), &[at_best], profile)[0] > 0.0
        });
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

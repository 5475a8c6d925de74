//! Runs the tagger over a document of any length, in windows.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;
use weirgate_document::english::is_function_word;
use weirgate_document::{is_inside_word, passages, range_of};

use super::primitives::Primitives;
use super::search::{Searchable, WINDOW_BYTES};
use crate::DecideError;
use crate::languages::Reading;
use crate::models::{Class, Name};
use crate::work::estimated_tokens;

const UNSKIMMED_BYTES: usize = 400;
const NAME_MARGIN_BYTES: usize = 24;

pub async fn find_names(
    primitives: &Primitives<'_>,
    text: &Searchable,
) -> Result<Vec<Name>, DecideError> {
    tag(primitives, text, &text.readable).await
}

/// As [`find_names`], for a fraction of the work on a longer text: a name is read where it first
/// stands, and is the same wherever it stands again.
pub async fn skim_names(
    primitives: &Primitives<'_>,
    text: &Searchable,
) -> Result<Vec<Name>, DecideError> {
    let readable = &text.readable;
    if readable.len() <= UNSKIMMED_BYTES {
        return find_names(primitives, text).await;
    }
    let mut names = tag(primitives, text, &around_new_capitals(text)).await?;
    let mut is_taken = vec![false; readable.len()];
    names.iter().for_each(|name| is_taken[name.range.clone()].fill(true));
    let mut distinct = names.clone();
    distinct.sort_by_key(|it| (Reverse(it.range.len()), &readable[it.range.clone()]));
    distinct.dedup_by_key(|it| &readable[it.range.clone()]);
    for Name { range, class } in distinct {
        primitives.turns.pause().await;
        for (start, words) in readable.match_indices(&readable[range]) {
            let range = start..start + words.len();
            let is_whole = !is_inside_word(readable, start) && !is_inside_word(readable, range.end);
            if is_whole && claim(&mut is_taken, &range) {
                names.push(Name { range, class });
            }
        }
    }
    Ok(names)
}

/// Takes the bytes of `range`, if all of them are free.
pub fn claim(is_taken: &mut [bool], range: &Range<usize>) -> bool {
    let is_free = !is_taken[range.clone()].contains(&true);
    if is_free {
        is_taken[range.clone()].fill(true);
    }
    is_free
}

/// The text with spaces for all that is far from a word which may begin or continue a new name.
fn around_new_capitals(text: &Searchable) -> String {
    let readable = &text.readable;
    let is_capital = |word: &str| word.starts_with(char::is_uppercase);
    let common: HashSet<&str> = readable.unicode_words().filter(|it| !is_capital(it)).collect();
    let (mut seen, mut is_shown) = (HashSet::new(), vec![false; readable.len()]);
    for line in readable.split_inclusive('\n') {
        let own = range_of(readable, line);
        // Where a sentence has no capital, nothing tells which words are names.
        let mut sentences = line.split(". ").filter(|it| it.contains(char::is_alphabetic));
        if sentences.any(|it| !it.contains(char::is_uppercase)) {
            is_shown[own.clone()].fill(true);
        }
        for sentence in line.split_sentence_bounds() {
            let mut before = None;
            for word in sentence.unicode_words() {
                let lower = word.to_lowercase();
                let only_opens =
                    before.is_none() && (is_function_word(&lower) || common.contains(&*lower));
                let pair = (before.replace(word).filter(|it| is_capital(it)), word);
                if is_capital(word) && !only_opens && seen.insert(pair) {
                    let near = text.document.around(&range_of(readable, word), NAME_MARGIN_BYTES);
                    is_shown[near.start.max(own.start)..near.end.min(own.end)].fill(true);
                    is_shown[own.end - 1] |= line.ends_with('\n');
                }
            }
        }
    }
    let mut shown = String::with_capacity(readable.len());
    for (at, character) in readable.char_indices() {
        match is_shown[at] {
            true => shown.push(character),
            false => shown.extend(std::iter::repeat_n(' ', character.len_utf8())),
        }
    }
    shown
}

/// `shown` has the offsets of `text`.
async fn tag(
    primitives: &Primitives<'_>,
    text: &Searchable,
    shown: &str,
) -> Result<Vec<Name>, DecideError> {
    let windows = passages::joined(&text.readable, passages::cut(&text.readable), WINDOW_BYTES);
    let finders = primitives.span_finders(Reading::Glossed).await?;
    let texts = windows.iter().map(|window| shown[window.clone()].into()).collect();
    let found = primitives
        .turns
        .run_all(texts, |text: &Arc<str>| estimated_tokens(text), move |texts| finders.tag(texts))
        .await?;
    let placed = |(names, window): (Vec<Name>, Range<usize>)| {
        names.into_iter().filter_map(move |name| {
            Some(Name {
                range: text
                    .document
                    .trim(name.range.start + window.start..name.range.end + window.start)?,
                ..name
            })
        })
    };
    let mut whole: Vec<Name> = Vec::new();
    for name in found.into_iter().zip(windows).flat_map(placed) {
        // The tagger parts "Okafor-Reyes", "Marrow & Bloom" and "Award for Best Film".
        let joints: &[&str] =
            if name.class == Class::Other { &["", " & ", " for "] } else { &["", " & ", "."] };
        match whole.last_mut() {
            Some(last) if text.readable.get(last.range.end..name.range.start) == Some("-") => {
                last.range.end = name.range.end
            }
            Some(last)
                if last.class == name.class
                    && text
                        .readable
                        .get(last.range.end..name.range.start)
                        .is_some_and(|gap| joints.contains(&gap)) =>
            {
                last.range.end = name.range.end
            }
            _ if text.readable[name.range.clone()].starts_with(char::is_alphanumeric) => {
                whole.push(name)
            }
            _ => {}
        }
    }
    whole.iter_mut().for_each(|it| it.range.end = end_of_compound(&text.readable, it.range.end));
    Ok(whole)
}

/// A name goes on through a hyphen before a capital, as "Nord-Leasing" does and "Oslo-based" not.
fn end_of_compound(text: &str, end: usize) -> usize {
    let rest = text[end..].strip_prefix('-').filter(|it| it.starts_with(char::is_uppercase));
    rest.map_or(end, |it| text.len() - it.trim_start_matches(char::is_alphanumeric).len())
}

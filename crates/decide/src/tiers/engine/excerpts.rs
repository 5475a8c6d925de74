//! Looks up in the text what the engine copied.

use std::ops::Range;

use regex::RegexBuilder;
use serde_json::Value;
use weirgate_document::{Excerpt, is_inside_word};

use super::chat::Chat;

/// Where `words` stand in `text`, whole. Letter case and spacing may differ if nothing is exact.
fn places(text: &str, words: &str) -> Vec<Range<usize>> {
    let joins = |at: usize| is_inside_word(text, at);
    let is_whole =
        |place: &Range<usize>| !place.is_empty() && !joins(place.start) && !joins(place.end);
    let exact: Vec<_> =
        text.match_indices(words).map(|(at, _)| at..at + words.len()).filter(is_whole).collect();
    if !exact.is_empty() {
        return exact;
    }
    let pattern = words.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s+");
    let loose = RegexBuilder::new(&pattern).case_insensitive(true).build();
    loose
        .iter()
        .flat_map(|loose| loose.find_iter(text))
        .map(|found| found.range())
        .filter(is_whole)
        .collect()
}

/// The mentions of what the engine wrote. What it read in an image has no place to check.
pub fn excerpts(chat: Chat<'_>, text: &str, written: &Value) -> Vec<Excerpt> {
    let words = written.as_str().unwrap_or_default().trim();
    let mut byte = 0;
    let mut start = 0;
    let mut excerpts: Vec<Excerpt> = (places(text, words).into_iter())
        .map(|place| {
            start += text[byte..place.start].chars().count();
            byte = place.start;
            Excerpt {
                start,
                end: start + text[place.clone()].chars().count(),
                text: text[place].to_owned(),
            }
        })
        .collect();
    if excerpts.is_empty() && !words.is_empty() && chat.image_url.is_some() {
        excerpts.push(Excerpt { text: words.to_owned(), start: 0, end: 0 });
    }
    excerpts
}

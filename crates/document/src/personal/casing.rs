//! Gives a text the capitals of edited prose, by which a tagger knows names. Offsets stay.

use std::collections::HashMap;

use crate::english::names::{GREETINGS, INTRODUCTIONS, PARTICLES, TITLES, is_given_name};
use crate::english::{is_common_verb, is_function_word, is_listed};
use crate::range_of;

/// Shorter words in capitals are mostly abbreviations, unless they have company.
const SHORTEST_LONE_BYTES: usize = 5;
const LONGEST_WORD_BYTES: usize = 24;

fn in_case(letter: char, is_upper: bool) -> char {
    let changed: String =
        if is_upper { letter.to_uppercase().collect() } else { letter.to_lowercase().collect() };
    changed.parse().ok().filter(|it: &char| it.len_utf8() == letter.len_utf8()).unwrap_or(letter)
}

/// Lowers every letter that is inside a word.
pub fn title_case(text: &str) -> String {
    let mut is_in_word = false;
    let recase = |c: char| match std::mem::replace(&mut is_in_word, c.is_alphabetic()) {
        true => in_case(c, false),
        false => c,
    };
    text.chars().map(recase).collect()
}

fn capitalized(word: &str) -> String {
    word.chars().enumerate().map(|(at, letter)| in_case(letter, at == 0)).collect()
}

/// What a vocabulary of edited prose says of a word.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Common,
    /// Known only with a capital.
    Proper,
    /// Known only in capitals.
    Abbreviation,
    Rare,
}

fn use_of(word: &str, is_known: &impl Fn(&str) -> bool) -> Use {
    match () {
        _ if is_given_name(word) => Use::Proper,
        _ if word.len() > LONGEST_WORD_BYTES || is_known(&word.to_lowercase()) => Use::Common,
        _ if word.len() > 2 && is_known(&capitalized(word)) => Use::Proper,
        _ if word.len() < 3 || is_known(&word.to_uppercase()) => Use::Abbreviation,
        _ => Use::Rare,
    }
}

/// `is_known` says whether a vocabulary has a word, in just that case.
pub fn recased(text: &str, is_known: impl Fn(&str) -> bool) -> String {
    let mut uses = HashMap::new();
    let mut recased = text.to_owned();
    let sentences = text.split(['\n', '|']).flat_map(|line| line.split_inclusive(". "));
    for sentence in sentences {
        // Addresses and codes stay as they are.
        let chunks = sentence.split(' ').filter(|it| !it.contains(['@', '/', '_']));
        let words = chunks.flat_map(|chunk| chunk.split(|c: char| !c.is_alphanumeric()));
        let words: Vec<&str> = words
            .filter(|word| !word.is_empty() && word.chars().all(char::is_alphabetic))
            .collect();
        let uses: Vec<Use> = words
            .iter()
            .map(|word| *uses.entry(*word).or_insert_with(|| use_of(word, &is_known)))
            .collect();
        let sentence = Sentence { text, words, uses };
        let changed = sentence.quieted().chain(sentence.raised());
        changed.for_each(|(word, new)| recased.replace_range(range_of(text, word), &new));
    }
    recased
}

struct Sentence<'a> {
    text: &'a str,
    words: Vec<&'a str>,
    uses: Vec<Use>,
}

fn is_shouted(word: &str) -> bool {
    word.len() > 1 && word.chars().all(char::is_uppercase)
}

impl<'a> Sentence<'a> {
    /// What stands between a word and the one before it.
    fn gap_before(&self, at: usize) -> Option<&'a str> {
        let before = range_of(self.text, self.words.get(at.checked_sub(1)?)?);
        Some(&self.text[before.end..range_of(self.text, self.words.get(at)?).start])
    }

    fn follows_closely(&self, at: usize) -> bool {
        matches!(self.gap_before(at), Some(" " | "-" | "'" | "’" | ", "))
    }

    /// The words in capitals, as they would be written in prose.
    fn quieted(&self) -> impl Iterator<Item = (&'a str, String)> {
        let quieted = |(at, &word): (usize, &&'a str)| {
            let has_company = (self.follows_closely(at) && is_shouted(self.words[at - 1]))
                || (self.follows_closely(at + 1) && is_shouted(self.words[at + 1]));
            let is_word = match self.uses[at] {
                Use::Abbreviation => has_company && is_listed(PARTICLES, word),
                Use::Proper => has_company || word.len() > 3 || is_given_name(word),
                _ => has_company || word.len() >= SHORTEST_LONE_BYTES,
            };
            let new = match is_function_word(word) {
                true => word.chars().map(|letter| in_case(letter, false)).collect(),
                false => capitalized(word),
            };
            is_word.then_some((word, new))
        };
        self.words.iter().enumerate().filter(|(_, word)| is_shouted(word)).filter_map(quieted)
    }

    /// The words in lower case that may be names, with a capital.
    fn raised(&self) -> Vec<(&'a str, String)> {
        let is_lower = |word: &str| word.chars().all(char::is_lowercase);
        let has_no_capitals = self.words.iter().skip(1).all(|it| is_lower(it) || it.len() == 1);
        let is_careless = self.words.first().is_some_and(|it| is_lower(it)) && has_no_capitals;
        let mut raised = Vec::new();
        // How many words of a name stand right before this one.
        let mut run = 0;
        for (at, &word) in self.words.iter().enumerate() {
            let gap = self.gap_before(at);
            run = if matches!(gap, Some(" " | "-" | "'" | "’")) { run } else { 0 };
            if run > 0 && is_listed(PARTICLES, word) && word != "do" {
                continue;
            }
            let before = self.text[..range_of(self.text, word).start].trim_end_matches(' ');
            let ends_in = |lead: &&str| {
                let end = before.get(before.len().saturating_sub(lead.len())..);
                end.is_some_and(|end| end.eq_ignore_ascii_case(lead))
            };
            let follows = |list| at > 0 && is_listed(list, self.words[at - 1]);
            let is_introduced = INTRODUCTIONS.iter().any(ends_in) || follows(TITLES);
            let is_inflected = word.len() > 5 && (word.ends_with("ed") || word.ends_with("ing"));
            let is_name = match self.uses[at] {
                _ if !is_lower(word) || is_function_word(word) || is_common_verb(word) => false,
                _ if is_introduced || is_given_name(word) => true,
                Use::Proper => has_no_capitals || run > 0,
                Use::Rare => {
                    let is_paired = self.gap_before(at + 1) == Some(" ")
                        && is_lower(self.words[at + 1])
                        && matches!(self.uses[at + 1], Use::Rare | Use::Proper);
                    !is_inflected && (is_careless || is_paired || run > 0 || follows(GREETINGS))
                }
                // Many a surname is a common word, and the tagger tells those from the others.
                Use::Common => run == 1 && !is_inflected && word.len() > 2,
                Use::Abbreviation => run == 1 && gap == Some(" "),
            };
            let may_lead = self.uses[at] != Use::Rare || run > 0 || is_introduced;
            run = if is_name { run + if may_lead { 1 } else { 2 } } else { 0 };
            raised.extend(is_name.then(|| (word, capitalized(word))));
        }
        raised
    }
}

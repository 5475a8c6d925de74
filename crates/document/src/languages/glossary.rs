//! One language's words, indexed, and the finding of them in a text.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use super::Words;
use super::tokens::{Token, key_of, stands_alone};
use crate::english::calendar::MONTHS;
use crate::english::glosses::{DATED, LEGAL_FORM, ORDINAL_ENDING};

/// What may stand between two words of a phrase.
const JOINTS: [&str; 9] = ["", " ", ".", ". ", "-", ".-", "'", "’", "/"];
/// A shorter term with an ending is too often another word.
const LEAST_STEM_BYTES: usize = 5;
const LEAST_MODIFIER_BYTES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Term,
    Answer,
    Link,
    Dated,
    Common,
    Month,
    OrdinalEnding,
    LegalForm,
}

#[derive(Clone, Copy, Debug)]
pub struct Sense {
    pub sort: Sort,
    pub english: &'static str,
    pub is_abbreviation: bool,
}

/// A known phrase in a text.
pub struct Found {
    pub range: Range<usize>,
    pub key: String,
    pub senses: Vec<Sense>,
    /// The first part of a compound, in English if it is known.
    pub modifier: Option<String>,
}

pub struct Glossary {
    pub words: &'static Words,
    senses: BTreeMap<String, Vec<Sense>>,
}

fn items(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// Each English term with its list.
pub fn entries(all: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let entries = all.split(';').filter_map(|entry| entry.rsplit_once(':'));
    entries.map(|(english, list)| (english.trim_start(), list))
}

impl Found {
    pub fn sense(&self, sort: Sort) -> Option<Sense> {
        self.senses.iter().copied().find(|sense| sense.sort == sort)
    }
}

/// Whether the words at `range` are only a part of a code, a link or a hyphenated name.
fn is_embedded(text: &str, range: &Range<usize>) -> bool {
    let is_spelt = |c: char| c.is_alphanumeric() && !stands_alone(c);
    let (mut before, mut after) = (text[..range.start].chars().rev(), text[range.end..].chars());
    let is_tied = |mark: Option<char>, beyond: Option<char>| {
        mark.is_some_and(|mark| "-_@".contains(mark)) && beyond.is_some_and(is_spelt)
    };
    let is_domain = text[range.end..]
        .strip_prefix('.')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase()));
    text[range.clone()].starts_with(is_spelt)
        && (is_tied(before.next(), before.next())
            || is_tied(after.next(), after.next())
            || is_domain)
}

impl Glossary {
    pub fn new(words: &'static Words) -> Self {
        let lists = (entries(words.terms).map(|entry| (Sort::Term, entry)))
            .chain(entries(words.answers).map(|entry| (Sort::Answer, entry)))
            .chain(entries(words.links).map(|entry| (Sort::Link, entry)))
            .chain(MONTHS.into_iter().zip(words.months.split(';')).map(|it| (Sort::Month, it)))
            .chain([
                (Sort::Dated, (DATED, words.dated)),
                (Sort::Common, ("", words.common)),
                (Sort::OrdinalEnding, (ORDINAL_ENDING, words.ordinal_endings)),
                (Sort::LegalForm, (LEGAL_FORM, words.legal_forms)),
            ]);
        let mut senses = BTreeMap::<String, Vec<Sense>>::new();
        for (sort, (english, list)) in lists {
            for phrase in items(list) {
                let sense = Sense { sort, english, is_abbreviation: phrase.ends_with('.') };
                senses.entry(key_of(phrase)).or_default().push(sense);
            }
        }
        Self { words, senses }
    }

    pub fn knows(&self, key: &str) -> bool {
        self.senses.contains_key(key)
    }

    /// The term that `key` is, with or without an ending.
    fn term(&self, key: &str) -> Option<Sense> {
        let stems = items(self.words.endings).filter_map(|ending| key.strip_suffix(ending));
        let forms = [key].into_iter().chain(stems.filter(|stem| stem.len() >= LEAST_STEM_BYTES));
        let mut senses = forms.filter_map(|form| self.senses.get(form)).flatten();
        senses.find(|sense| sense.sort == Sort::Term).copied()
    }

    /// The longest phrase that starts with the first of `tokens`, and how many of them it takes.
    fn phrase(&self, text: &str, tokens: &[Token]) -> Option<(Found, usize)> {
        let (mut key, mut longest) = (String::new(), None);
        for (index, token) in tokens.iter().enumerate() {
            let last = tokens[..index].last();
            let joint = last.map_or("", |last| &text[last.range.end..token.range.start]);
            key.push_str(&token.key);
            let from = (Bound::Included(key.as_str()), Bound::Unbounded);
            let next = self.senses.range::<str, _>(from).next();
            match next.filter(|(known, _)| JOINTS.contains(&joint) && known.starts_with(&key)) {
                Some((known, senses)) if *known == key => longest = Some((known, senses, index)),
                Some(_) => {}
                None => break,
            }
        }
        let (key, senses, last) = longest?;
        let range = tokens[0].range.start..tokens[last].range.end;
        Some((Found { range, key: key.clone(), senses: senses.clone(), modifier: None }, last + 1))
    }

    /// A term with an ending, or a compound, whose head may follow a hyphen.
    fn derived(&self, text: &str, tokens: &[Token]) -> Option<(Found, usize)> {
        let first = tokens.first()?;
        let found = |last: &Token, sense, modifier| Found {
            range: first.range.start..last.range.end,
            key: first.key.clone(),
            senses: vec![sense],
            modifier,
        };
        let heads = || items(self.words.compound_heads);
        let is_head = |next: &&Token| {
            &text[first.range.end..next.range.start] == "-" && heads().any(|it| it == next.key)
        };
        let english = |key: &str| self.term(key).map(|sense| sense.english.to_owned());
        if let Some(head) = tokens.get(1).filter(is_head) {
            let modifier = english(&first.key).unwrap_or_else(|| text[first.range.clone()].into());
            return Some((found(head, self.term(&head.key)?, Some(modifier)), 2));
        }
        if let Some(sense) = self.term(&first.key) {
            return Some((found(first, sense, None), 1));
        }
        heads().find_map(|head| {
            let start =
                first.key.strip_suffix(head).filter(|it| it.len() >= LEAST_MODIFIER_BYTES)?;
            let modifier = english(start).unwrap_or_else(|| start.to_owned());
            Some((found(first, self.term(head)?, Some(modifier)), 1))
        })
    }

    /// The known phrases of `text`, in order.
    pub fn find(&self, text: &str, mut tokens: &[Token]) -> Vec<Found> {
        let mut all = Vec::new();
        while !tokens.is_empty() {
            // A month may stand between hyphens, as in "01-mrt-2027".
            let is_free = |(found, _): &(Found, usize)| {
                found.sense(Sort::Month).is_some() || !is_embedded(text, &found.range)
            };
            let phrase = self.phrase(text, tokens).filter(is_free);
            let found = phrase.or_else(|| self.derived(text, tokens).filter(is_free));
            tokens = &tokens[found.as_ref().map_or(1, |(_, count)| *count)..];
            all.extend(found.map(|(found, _)| found));
        }
        all
    }
}

//! Everything in a document that could be some field's value.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use weirgate_document::address_blocks::address_blocks;
use weirgate_document::english::term_phrases::UNSTATED_LEADS;
use weirgate_document::english::words::{PLACEHOLDERS, UNSTATED};
use weirgate_document::english::{content_words, meanings};
use weirgate_document::layout::{self, Layout, Pair};
use weirgate_document::letterhead::{Letterhead, ends_in_legal_form};
use weirgate_document::misreadings::without_stray_digits;
use weirgate_document::terms::{Family, Meaning};
use weirgate_document::{
    COLUMN_GAP, Document, Kind, Part, labels, numbers, patterns, personal, range_of,
};

use super::candidate::Candidate;
use super::counts::count_repeats;
use super::survey::{Reader, Survey, read_parties, survey};
use crate::profile::Profile;
use crate::tiers::networks::names::skim_names;
use crate::tiers::networks::primitives::{Primitives, Vector};
use crate::tiers::networks::search::{Searchable, searchable_document};
use crate::{Class, DecideError, Encoder};

/// A longer stretch is a value only if a key or bullets mark it as one.
const MAX_VALUE_BYTES: usize = 600;
const MAX_CODE_BYTES: usize = 40;
const KEY_WORDS: usize = 6;
const LETTERHEAD_LINES: usize = 3;

pub struct Key {
    pub words: Vec<String>,
    pub vector: Vector,
}

/// A document with its candidates, in order.
pub struct Sheet<'a> {
    pub profile: &'a Profile,
    pub text: Searchable,
    pub candidates: Vec<Candidate>,
    pub keys: Vec<Key>,
    pub decimal_comma: bool,
    /// The keys that have no value, or only a placeholder.
    pub(super) blank_keys: Vec<usize>,
    pub(super) survey: Survey,
}

#[derive(Default)]
struct Proposals {
    by_range: BTreeMap<(usize, usize), Candidate>,
    key_indexes: HashMap<Arc<str>, usize>,
    key_texts: Vec<Arc<str>>,
    blank_keys: Vec<usize>,
}

/// The last few words of `text`, from within its last sentence.
fn last_words(text: &str) -> &str {
    let sentence = text.rsplit(['!', '?', ';']).next().unwrap_or_default();
    let ends_sentence = |(at, _): &(usize, &str)| {
        sentence[..*at].rsplit(' ').next().is_some_and(|word| word.len() > 4)
    };
    let sentence =
        &sentence[sentence.rmatch_indices(". ").find(ends_sentence).map_or(0, |(at, _)| at + 2)..];
    &sentence[sentence.rmatch_indices(' ').nth(KEY_WORDS).map_or(0, |(at, _)| at)..]
}

impl Proposals {
    fn at(&mut self, range: Range<usize>) -> &mut Candidate {
        self.by_range
            .entry((range.start, range.end))
            .or_insert_with(|| Candidate { range, ..Candidate::default() })
    }

    fn key_index(&mut self, key: &str) -> Option<usize> {
        let key = key.replace('#', " number").to_lowercase();
        let key: Arc<str> =
            without_stray_digits(key.trim_matches(|c: char| !c.is_alphanumeric())).into();
        key.contains(char::is_alphabetic).then(|| {
            *self.key_indexes.entry(Arc::clone(&key)).or_insert_with(|| {
                self.key_texts.push(key);
                self.key_texts.len() - 1
            })
        })
    }

    fn name(&mut self, range: Range<usize>, key: &str, is_explicit: bool) {
        let Some(index) = self.key_index(key) else { return };
        let candidate = self.at(range);
        candidate.keys.push(index);
        candidate.explicit_keys.extend(is_explicit.then_some(index));
    }

    /// Names a value by the words before it, or by the line above if it starts its own.
    fn name_by_context(&mut self, text: &str, range: Range<usize>) {
        let from = text.ceil_char_boundary(range.start.saturating_sub(160));
        let mut lines = text[from..range.start].rsplit('\n');
        let own_line = lines.next().unwrap_or_default();
        let has_words = |part: &&str| part.bytes().filter(u8::is_ascii_alphabetic).count() > 2;
        let before = own_line
            .rsplit('|')
            .find(has_words)
            .or(lines.find(|line| line.len() > 2).filter(has_words));
        // What ends one paragraph does not name who starts the next.
        let is_apart = |before: &&str| {
            let line = range_of(text, before);
            text[range.clone()].starts_with(char::is_uppercase)
                && !before.ends_with(':')
                && text[line.end..range.start].contains("\n\n")
                && text[..line.start].strip_suffix('\n').is_some_and(|it| !it.ends_with('\n'))
        };
        let before = before.filter(|it| !is_apart(it));
        self.name(range.clone(), last_words(before.unwrap_or_default().trim_end()), false);
        if text[range.clone()].starts_with(|c: char| !c.is_uppercase()) {
            let after = text[range.start..text.floor_char_boundary(range.end + 40)]
                .split(['\n', '|', ';'])
                .next()
                .unwrap_or_default();
            let words = after
                .split(' ')
                .skip(1)
                .take(3)
                .take_while(|word| word.starts_with(char::is_alphabetic));
            self.name(range, &words.collect::<Vec<_>>().join(" "), false);
        }
    }

    /// A clause's heading names the values in it, and the title under a signature names its signer.
    fn add_titles(&mut self, document: &Document) {
        let text = &document.text;
        let mut lines = text.split('\n').peekable();
        while let Some(line) = lines.next() {
            let Range { start, end } = range_of(text, line);
            let is_signer = document.part_at(start) == Part::Signature
                && self.by_range.get(&(start, end)).is_some_and(|it| it.kind == Some(Kind::Person));
            let title = lines.peek().copied().filter(|it| is_signer && !it.contains(':'));
            let Some(key) = title.or_else(|| layout::clause_heading(line)) else { continue };
            let first = if title.is_some() { start } else { range_of(text, key).end };
            let inside = self.by_range.range((first, 0)..(end, 0));
            for range in inside.map(|(_, it)| it.range.clone()).collect::<Vec<_>>() {
                self.name(range, last_words(key), false);
            }
        }
    }

    /// Gives each value the meaning of its nearest words.
    fn add_labels(&mut self, text: &str, values: &[(Kind, Range<usize>)]) {
        let mut reader = Reader::default();
        // A misread "T0TAL" is spelled like a code, and is a label all the same.
        let is_word = |(kind, range): &&(Kind, Range<usize>)| {
            let written = &text[range.clone()];
            *kind == Kind::Identifier
                && 2 * written.bytes().filter(u8::is_ascii_alphabetic).count() > written.len()
                && written.bytes().all(|it| it.is_ascii_alphanumeric())
                && !meanings(written).is_empty()
        };
        let values: Vec<_> = values.iter().filter(|value| !is_word(value)).cloned().collect();
        for ((_, range), label) in values.iter().zip(labels::of_values(text, &values)) {
            let Some(candidate) = self.by_range.get_mut(&(range.start, range.end)) else {
                continue;
            };
            candidate.standing = reader.standing(text, &label);
            let is_above = |words: &Range<usize>| {
                text[words.end..range.start]
                    .bytes()
                    .rev()
                    .take(MAX_CODE_BYTES)
                    .any(|it| it == b'\n')
            };
            if let Some(above) = label.before.filter(is_above) {
                self.name(range.clone(), last_words(&text[above]), false);
            }
            self.add_spaced_code(text, range);
        }
    }

    /// A number that is labelled as one may go on in groups, as "4410 2291" does.
    fn add_spaced_code(&mut self, text: &str, first: &Range<usize>) {
        let known = self.at(first.clone());
        let is_number = |it: &Meaning| it.family == Family::Number && it.is_plain;
        if known.kind != Some(Kind::Number) || !known.standing.meanings.iter().any(is_number) {
            return;
        }
        let rest = &text[first.end..text.floor_char_boundary(first.end + MAX_CODE_BYTES)];
        let groups = rest.split(['\n', '|']).next().unwrap_or_default().trim_end();
        if !groups.is_empty() && groups.bytes().all(|it| it.is_ascii_digit() || it == b' ') {
            let range = first.start..first.end + groups.len();
            let whole = Candidate { kind: Some(Kind::Identifier), range, ..known.clone() };
            self.by_range.insert((whole.range.start, whole.range.end), whole);
        }
    }

    fn add_addresses(&mut self, text: &str) {
        for block in address_blocks(text) {
            let candidate = self.at(block.range.clone());
            // "1,204.10 DR" is a debit, and no drive.
            if candidate.kind.is_some_and(Kind::is_numeric) {
                continue;
            }
            (candidate.kind, candidate.is_likeliest_address) =
                (Some(Kind::Address), block.is_likeliest);
            self.name_by_context(text, block.range);
        }
    }

    fn add_letterhead(&mut self, text: &str, letterhead: &Letterhead) {
        // The first lines of a text that is no letter may be its title or its subject.
        for line in text.split('\n').take(LETTERHEAD_LINES) {
            let cell = line.split(COLUMN_GAP).next().unwrap_or_default();
            if cell.contains(char::is_alphabetic) && cell.len() < 60 && !cell.contains(':') {
                self.at(range_of(text, cell)).is_whole = true;
            }
        }
        for heading in &letterhead.headings {
            let candidate = self.at(heading.range.clone());
            candidate.has_legal_form |= ends_in_legal_form(&text[heading.range.clone()]);
            (candidate.is_whole, candidate.heading) = (true, Some(heading.clone()));
        }
    }

    /// The key also names the first value of each kind inside its text, as in
    /// "Ida <ida@example.com>".
    fn named_by(&self, pair: &Pair) -> Vec<Range<usize>> {
        let mut kinds = Vec::new();
        let inside = self.by_range.range((pair.value.start, 0)..(pair.value.end, 0));
        (inside.map(|(_, candidate)| candidate))
            .filter(|inner| inner.kind.is_some() && inner.range.end <= pair.value.end)
            .filter(|inner| {
                let is_first = !kinds.contains(&inner.kind);
                kinds.extend(is_first.then_some(inner.kind));
                is_first || inner.kind == Some(Kind::Address)
            })
            .map(|inner| inner.range.clone())
            .chain([pair.value.clone()])
            .collect()
    }

    fn add_pairs(&mut self, document: &Document) {
        let text = &document.text;
        let mut pairs = Layout::new(document).pairs();
        pairs.retain(|pair| {
            let value = &text[pair.value.clone()];
            let is_marked = pair.is_explicit || layout::without_bullet(value).len() < value.len();
            !value.is_empty() && (is_marked || value.len() <= MAX_VALUE_BYTES)
        });
        // For each key's end, where its first and its last value on a later line start.
        let mut starts = HashMap::<usize, [usize; 2]>::new();
        for Pair { key, value, .. } in &pairs {
            if text.get(key.end..value.start).is_some_and(|between| between.contains('\n')) {
                starts.entry(key.end).or_insert([value.start; 2])[1] = value.start;
            }
        }
        let mut reader = Reader::default();
        for pair in pairs {
            let key = last_words(&text[pair.key.clone()]);
            // The "Total" over a column of rows is each row's, and not the document's.
            let heads_rows = starts.get(&pair.key.end).is_some_and(|[first, last]| first != last);
            let is_one_line = !text[pair.value.clone()].contains('\n');
            for range in self.named_by(&pair) {
                self.name(range.clone(), key, pair.is_explicit);
                self.at(range.clone()).standing.is_in_column |= heads_rows && pair.is_explicit;
                if !heads_rows && is_one_line && (pair.is_explicit || range == pair.value) {
                    self.at(range).standing.meanings.extend(reader.meanings(key));
                }
            }
            let is_placeholder = is_placeholder(&text[pair.value.clone()]);
            if is_placeholder && pair.is_explicit && !heads_rows {
                self.add_blank_key(key);
            }
            let candidate = self.at(pair.value);
            (candidate.is_whole, candidate.is_placeholder) = (true, is_placeholder);
        }
        for key in text.split('\n').filter_map(|line| line.strip_suffix(':')) {
            let key = key.rsplit(COLUMN_GAP).next().unwrap_or(key).trim();
            if !starts.contains_key(&range_of(text, key).end) && is_left_blank(text, key) {
                self.add_blank_key(last_words(key));
            }
        }
    }

    fn add_blank_key(&mut self, key: &str) {
        let index = self.key_index(key);
        self.blank_keys.extend(index);
    }
}

fn is_placeholder(value: &str) -> bool {
    let value = value.to_lowercase();
    !value.contains(char::is_alphanumeric)
        || PLACEHOLDERS.contains(&value.trim_matches(['(', ')', '[', ']']))
        || UNSTATED_LEADS.iter().filter_map(|lead| value.strip_prefix(lead)).any(|rest| {
            rest.split(|c: char| !c.is_alphabetic()).any(|word| UNSTATED.contains(&word))
        })
}

/// Whether a key without a value is a form's blank, and neither a party's heading nor one of a
/// run of keys whose values follow.
fn is_left_blank(text: &str, key: &str) -> bool {
    let next = text[range_of(text, key).end..].split('\n').nth(1).unwrap_or_default();
    !next.ends_with(':') && meanings(key).iter().all(|meaning| meaning.family != Family::Party)
}

/// Proper names cost a pass over the text, so they are sought only `with_names`.
pub async fn read_sheet<'a>(
    primitives: &Primitives<'a>,
    text: &Arc<str>,
    with_names: bool,
) -> Result<Sheet<'a>, DecideError> {
    let text = searchable_document(primitives, Document::glossed(text)).await?;
    let names = if with_names { skim_names(primitives, &text).await? } else { Vec::new() };
    let written = &text.document.text;
    let mut proposals = Proposals::default();
    let of_class = |class| match class {
        Class::Person => Some(Kind::Person),
        Class::Organization => Some(Kind::Organization),
        Class::Place => Some(Kind::Place),
        Class::Other => None,
    };
    let names = names.into_iter().map(|name| (of_class(name.class), name.range, false));
    let spelled = patterns::values(written);
    let values = spelled.iter().map(|(kind, range)| (Some(*kind), range.clone(), false));
    // Cards, accounts and phones are written in groups, which the patterns take apart.
    let grouped = personal::find(written, &personal::Cues::new(written));
    let grouped = grouped.into_iter().map(|found| (Some(found.form.kind()), found.range, false));
    let phrases = patterns::phrases(&text.readable)
        .map(|(kind, range)| (Some(kind), range, kind == Kind::Organization));
    for (kind, range, has_legal_form) in names
        .chain(grouped)
        .chain(values)
        .chain(phrases)
        .filter(|(_, range, _)| range.len() <= MAX_VALUE_BYTES)
    {
        let candidate = proposals.at(range.clone());
        (candidate.kind, candidate.has_legal_form) = (kind, has_legal_form);
        proposals.name_by_context(written, range);
    }
    proposals.add_titles(&text.document);
    proposals.add_labels(written, &spelled);
    proposals.add_addresses(written);
    let address = proposals.by_range.values().find(|it| it.kind == Some(Kind::Address));
    let parties = read_parties(written, address.map(|address| address.range.start));
    proposals.add_letterhead(written, &parties.0);
    proposals.add_pairs(&text.document);

    let mut candidates: Vec<Candidate> = proposals.by_range.into_values().collect();
    let decimal_comma = numbers::uses_decimal_comma(written);
    for candidate in candidates.iter_mut().filter(|it| it.kind.is_some_and(Kind::is_numeric)) {
        candidate.number = numbers::read_at(written, candidate.range.clone(), decimal_comma);
    }
    count_repeats(&mut candidates, written);
    let survey = survey(&text.document, &mut candidates, parties);
    let mut worded: Vec<&mut Candidate> = candidates
        .iter_mut()
        .filter(|candidate| candidate.kind.is_none_or(Kind::is_name))
        .collect();
    let first_item = |candidate: &&mut Candidate| {
        layout::items(&written[candidate.range.clone()]).first().copied().unwrap_or_default().into()
    };
    let texts = proposals.key_texts.iter().cloned().chain(worded.iter().map(first_item)).collect();
    let mut vectors = primitives.embed(Encoder::Fast, texts).await?.into_iter();
    let keys = proposals
        .key_texts
        .iter()
        .zip(&mut vectors)
        .map(|(key, vector)| Key { words: content_words(key), vector })
        .collect();
    worded.iter_mut().zip(vectors).for_each(|(candidate, vector)| candidate.vector = Some(vector));
    let (profile, blank_keys) = (primitives.profile, proposals.blank_keys);
    Ok(Sheet { profile, text, candidates, keys, decimal_comma, blank_keys, survey })
}

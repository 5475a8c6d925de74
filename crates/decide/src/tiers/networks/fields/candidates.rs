//! Everything in a document that could be some field's value.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use weirgate_document::english::content_words;
use weirgate_document::english::words::{PLACEHOLDERS, UNSTATED};
use weirgate_document::layout::{self, Layout};
use weirgate_document::{Document, Kind, numbers, patterns, range_of};

use crate::profile::Profile;
use crate::tiers::networks::primitives::{Primitives, Vector};
use crate::tiers::networks::search::{Searchable, find_names, searchable};
use crate::{Class, DecideError, Encoder};

/// A longer stretch is a value only if a key or bullets mark it as one.
const MAX_VALUE_BYTES: usize = 600;
const KEY_WORDS: usize = 6;
const LETTERHEAD_LINES: usize = 3;

#[derive(Clone, Default)]
pub struct Candidate {
    pub range: Range<usize>,
    pub kind: Option<Kind>,
    pub number: Option<f64>,
    /// Indexes into [`Sheet::keys`]: words that may name it, and those that are marked as its key.
    pub keys: Vec<usize>,
    pub explicit_keys: Vec<usize>,
    /// It is all that a key names, or a whole line of the letterhead.
    pub is_whole: bool,
    pub has_legal_form: bool,
    /// It only says that there is no value, as "n/a" does.
    pub is_placeholder: bool,
    /// How often the same value stands in the document.
    pub repeats: usize,
    /// Its place among the candidates of its kind.
    pub ordinal: usize,
    pub is_only_of_kind: bool,
    /// The largest of the amounts that stand more than once, or of all if none does.
    pub is_largest: bool,
    /// It lies inside a longer value of a known kind, or of a few words under a marked key.
    pub is_part: bool,
    pub vector: Option<Vector>,
}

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
}

#[derive(Default)]
struct Proposals {
    by_range: BTreeMap<(usize, usize), Candidate>,
    key_indexes: HashMap<Arc<str>, usize>,
    key_texts: Vec<Arc<str>>,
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

    fn name(&mut self, range: Range<usize>, key: &str, is_explicit: bool) {
        let key: Arc<str> = key
            .replace('#', " number")
            .trim_matches(|c: char| !c.is_alphanumeric())
            .to_lowercase()
            .into();
        if !key.contains(char::is_alphabetic) {
            return;
        }
        let index = *self.key_indexes.entry(Arc::clone(&key)).or_insert_with(|| {
            self.key_texts.push(key);
            self.key_texts.len() - 1
        });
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

    fn add_layout(&mut self, document: &Document) {
        let text = &document.text;
        let layout = Layout::new(document);
        let mut pairs = layout.pairs();
        pairs.retain(|pair| {
            let value = &text[pair.value.clone()];
            let is_marked = pair.is_explicit || layout::without_bullet(value).len() < value.len();
            !value.is_empty() && (is_marked || value.len() <= MAX_VALUE_BYTES)
        });
        for range in layout.address_blocks() {
            self.at(range.clone()).kind = Some(Kind::Address);
            self.name_by_context(text, range);
        }
        let head = &layout.lines[..layout.lines.len().min(LETTERHEAD_LINES)];
        for lines in (1..=2).flat_map(|count| head.windows(count)) {
            let names: Vec<&str> =
                lines.iter().filter_map(|line| line.split(" | ").next()).collect();
            if names.iter().all(|name| {
                name.contains(char::is_alphabetic) && name.len() < 60 && !name.contains(':')
            }) {
                self.at(
                    range_of(text, names[0]).start..range_of(text, names[names.len() - 1]).end
                )
                .is_whole = true;
            }
        }
        for pair in pairs {
            // The key also names the first value of each kind inside its text, as in
            // "Ida <ida@example.com>".
            let mut kinds = Vec::new();
            let inside = self
                .by_range
                .range((pair.value.start, 0)..(pair.value.end, 0))
                .map(|(_, candidate)| candidate);
            let inside = inside
                .filter(|inner| inner.kind.is_some() && inner.range.end <= pair.value.end)
                .filter(|inner| {
                    let is_first =
                        !kinds.contains(&inner.kind) || inner.kind == Some(Kind::Address);
                    kinds.push(inner.kind);
                    is_first
                });
            for range in inside
                .map(|inner| inner.range.clone())
                .collect::<Vec<_>>()
                .into_iter()
                .chain([pair.value.clone()])
            {
                self.name(range, last_words(&text[pair.key.clone()]), pair.is_explicit);
            }
            let value = text[pair.value.clone()].to_lowercase();
            let is_placeholder = !value.contains(char::is_alphanumeric)
                || PLACEHOLDERS.contains(&value.trim_matches(['(', ')', '[', ']']))
                || value.strip_prefix("not ").is_some_and(|rest| {
                    rest.split(|c: char| !c.is_alphabetic()).any(|word| UNSTATED.contains(&word))
                });
            let candidate = self.at(pair.value);
            (candidate.is_whole, candidate.is_placeholder) = (true, is_placeholder);
        }
    }

    fn count_repeats(&mut self, text: &str, decimal_comma: bool) {
        let (mut counts, mut ordinals) = (HashMap::<String, usize>::new(), [0; 16]);
        let value = |candidate: &Candidate| {
            candidate.number.map_or_else(
                || text[candidate.range.clone()].to_owned(),
                |number| number.to_string(),
            )
        };
        for candidate in self.by_range.values_mut() {
            if candidate.kind.is_some_and(Kind::is_numeric) {
                candidate.number = numbers::read_at(text, candidate.range.clone(), decimal_comma);
            }
            *counts.entry(value(candidate)).or_default() += 1;
            let ordinal = &mut ordinals[candidate.kind.map_or(0, |kind| kind as usize + 1)];
            (candidate.ordinal, *ordinal) = (*ordinal, *ordinal + 1);
        }
        let amount = |candidate: &Candidate| {
            candidate.number.filter(|_| {
                candidate.kind == Some(Kind::Money)
                    || text[candidate.range.clone()].contains(['.', ','])
            })
        };
        let ranked = self
            .by_range
            .values()
            .filter_map(|candidate| Some((counts[&value(candidate)] > 1, amount(candidate)?)));
        let largest =
            ranked.max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))).map(|(_, amount)| amount);
        let is_unit = |candidate: &&Candidate| {
            candidate.kind.is_some()
                || (!candidate.explicit_keys.is_empty() && candidate.range.len() < 30)
        };
        let units: Vec<Range<usize>> =
            self.by_range.values().filter(is_unit).map(|unit| unit.range.clone()).collect();
        for candidate in self.by_range.values_mut() {
            let range = &candidate.range;
            let started = units.partition_point(|unit| unit.start <= candidate.range.start);
            candidate.is_part = units[..started]
                .iter()
                .rev()
                .take(8)
                .any(|unit| unit.end >= range.end && unit != range);
            candidate.repeats = counts[&value(candidate)];
            candidate.is_only_of_kind =
                candidate.kind.is_some_and(|kind| ordinals[kind as usize + 1] == 1);
            candidate.is_largest = largest.is_some() && amount(candidate) == largest;
        }
    }
}

/// Proper names cost a pass over the text, so they are sought only `with_names`.
pub async fn read_sheet<'a>(
    primitives: &Primitives<'a>,
    text: &Arc<str>,
    with_names: bool,
) -> Result<Sheet<'a>, DecideError> {
    let text = searchable(primitives, text).await?;
    let names = if with_names { find_names(primitives, &text).await? } else { Vec::new() };
    let written = &text.document.text;
    let mut proposals = Proposals::default();
    let of_class = |class| match class {
        Class::Person => Some(Kind::Person),
        Class::Organization => Some(Kind::Organization),
        Class::Place => Some(Kind::Place),
        Class::Other => None,
    };
    let names = names.into_iter().map(|name| (of_class(name.class), name.range, false));
    let values =
        patterns::values(written).into_iter().map(|(kind, range)| (Some(kind), range, false));
    let phrases = patterns::phrases(&text.readable)
        .map(|(kind, range)| (Some(kind), range, kind == Kind::Organization));
    for (kind, range, has_legal_form) in
        names.chain(values).chain(phrases).filter(|(_, range, _)| range.len() <= MAX_VALUE_BYTES)
    {
        let candidate = proposals.at(range.clone());
        (candidate.kind, candidate.has_legal_form) = (kind, has_legal_form);
        proposals.name_by_context(written, range);
    }
    proposals.add_layout(&text.document);
    let decimal_comma = numbers::uses_decimal_comma(written);
    proposals.count_repeats(written, decimal_comma);

    let mut candidates: Vec<Candidate> = proposals.by_range.into_values().collect();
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
    Ok(Sheet { profile: primitives.profile, text, candidates, keys, decimal_comma })
}

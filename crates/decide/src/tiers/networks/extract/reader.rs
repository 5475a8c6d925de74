//! Reads a stretch of a document as a value of a shape, with no model.

use std::ops::Range;
use std::sync::OnceLock;

use serde_json::{Map, Value};
use weirgate_document::dates::DayOrder;
use weirgate_document::english::answers::{Words, answer_in};
use weirgate_document::{COLUMN_GAP, checkboxes, entries, layout, numbers, patterns, range_of};

use crate::tasks::{number_value, words_of_member};
use crate::tiers::networks::fields::Sheet;
use crate::{Field, Shape};

/// What may part a tuple's places, the clearest first.
const JOINTS: [&str; 19] = [
    "\n", COLUMN_GAP, "; ", ", ", " x ", " X ", "×", " to ", " - ", "–", " and ", " by ", " / ",
    ",", "x", "/", ":", " ", "-",
];

pub struct Reader<'a> {
    pub sheet: &'a Sheet<'a>,
    /// The document's, once a date is read.
    pub order: OnceLock<DayOrder>,
    pub is_whole_page: bool,
}

pub struct Read {
    pub value: Value,
    pub range: Range<usize>,
    /// What it keeps of the probability of its place.
    pub share: f32,
}

impl Reader<'_> {
    pub fn text(&self) -> &str {
        &self.sheet.text.document.text
    }

    /// Whether `range` only says that there is no value.
    pub fn is_blank(&self, range: &Range<usize>) -> bool {
        let mut known = self.sheet.starting_in(range).iter();
        !self.text()[range.clone()].contains(char::is_alphanumeric)
            || known.any(|it| it.range == *range && it.is_placeholder)
    }

    pub fn read(&self, shape: &Shape, range: Range<usize>) -> Option<Read> {
        let (text, profile) = (self.text(), &self.sheet.profile.shapes);
        let range = self.sheet.text.document.trim(range)?;
        let written = &text[range.clone()];
        let value = match shape {
            Shape::Boolean => {
                let questions = checkboxes::questions(text, range.clone());
                let lone = questions.first().filter(|question| question.boxes.len() == 1);
                answer_in(written).or(lone.map(|question| question.boxes[0].is_checked))?.into()
            }
            Shape::Enum(members) => {
                let words = Words::new(written);
                let name = |it: &Value| self.sheet.text.document.in_own_terms(&words_of_member(it));
                members.iter().find(|member| Words::new(&name(member)).spells(&words))?.clone()
            }
            _ if self.is_blank(&range) => return None,
            Shape::Number | Shape::Integer => return self.number(shape, written),
            Shape::Formatted(format) => {
                let order = *self.order.get_or_init(|| self.sheet.text.document.day_order());
                let reading = format.read(text, range, order)?;
                let share = profile.share(reading.certainty);
                return Some(Read { value: reading.text.into(), range: reading.range, share });
            }
            Shape::Array(item) => {
                let items = layout::items(written.trim_matches(['[', ']', '(', ')']));
                return self.list(item, items.iter().map(|item| range_of(text, item)).collect());
            }
            Shape::Tuple { places, rest } => return self.tuple(places, rest.as_deref(), written),
            Shape::Dictionary(value) => {
                let entries = entries::along(text, range.clone())?;
                return self.entries(value, entries.into_iter().map(|it| (it.key, it.value)));
            }
            _ => self.sheet.text.document.written(range.clone()).into(),
        };
        Some(Read { value, range, share: 1.0 })
    }

    /// The first of several is a guess, as in "81 / 100".
    fn number(&self, shape: &Shape, written: &str) -> Option<Read> {
        let mut found = patterns::values(written).into_iter().filter(|(kind, _)| kind.is_numeric());
        let (_, own) = found.next()?;
        let number = numbers::read_at(written, own.clone(), self.sheet.decimal_comma)?;
        let is_far_side = written.contains('°') && written.ends_with(['S', 'W']);
        let number = if is_far_side { -number.abs() } else { number };
        let share = found.next().map_or(1.0, |_| self.sheet.profile.shapes.ambiguous_share);
        let range = range_of(self.text(), &written[own]);
        let is_fit = *shape == Shape::Number || number.fract() == 0.0;
        is_fit.then(|| Read { value: number_value(number), range, share })
    }

    /// What cannot be read is left out, and the whole is then in doubt.
    fn gather(&self, reads: Vec<Read>, count: usize) -> Option<(Vec<Value>, Range<usize>, f32)> {
        let range = reads.first()?.range.start..reads.iter().map(|it| it.range.end).max()?;
        let whole =
            if reads.len() < count { self.sheet.profile.shapes.ambiguous_share } else { 1.0 };
        let share = reads.iter().map(|read| read.share).fold(whole, f32::min);
        Some((reads.into_iter().map(|read| read.value).collect(), range, share))
    }

    pub fn list(&self, item: &Shape, items: Vec<Range<usize>>) -> Option<Read> {
        let count = items.len();
        let reads = items.into_iter().filter_map(|range| self.read(item, range)).collect();
        let (values, range, share) = self.gather(reads, count)?;
        Some(Read { value: values.into(), range, share })
    }

    /// Each entry is the place of a key and that of its value.
    pub fn entries(
        &self,
        value: &Shape,
        entries: impl Iterator<Item = (Range<usize>, Range<usize>)>,
    ) -> Option<Read> {
        let entries: Vec<_> = entries.filter(|(_, value)| !self.is_blank(value)).collect();
        let count = entries.len();
        let read = |(key, range)| Some((self.key(key), self.read(value, range)?));
        let (keys, reads): (Vec<_>, Vec<_>) = entries.into_iter().filter_map(read).unzip();
        let (values, range, share) = self.gather(reads, count)?;
        Some(Read {
            value: keys.into_iter().zip(values).collect::<Map<_, _>>().into(),
            range,
            share,
        })
    }

    pub fn key(&self, range: Range<usize>) -> String {
        self.sheet.text.document.written(range).trim_matches(['"', '\'', ':', ' ']).to_owned()
    }

    fn tuple(&self, places: &[Field], rest: Option<&Shape>, written: &str) -> Option<Read> {
        let inner = written.strip_prefix(['(', '[']).and_then(|it| it.strip_suffix([')', ']']));
        let parted = |joint: &&str| {
            let parts: Vec<&str> = inner.unwrap_or(written).split(joint).collect();
            if parts.len() < places.len() || (parts.len() > places.len() && rest.is_none()) {
                return None;
            }
            let shapes = places.iter().map(|place| &place.shape).chain(rest.into_iter().cycle());
            let read = |(shape, part): (&Shape, &&str)| {
                self.read(shape, range_of(self.text(), layout::without_bullet(part)))
            };
            let reads = shapes.zip(&parts).map(read).collect::<Option<Vec<Read>>>()?;
            let (values, range, share) = self.gather(reads, parts.len())?;
            Some(Read { value: values.into(), range, share })
        };
        JOINTS.iter().filter(|joint| written.contains(**joint)).chain(&["\n"]).find_map(parted)
    }
}

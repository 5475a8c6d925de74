//! Fills a dictionary, or a list of lists, from the run of entries that fits it best.

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Map, Value};
use weirgate_document::english::answers::{ANY_ENTRIES, ANY_QUALIFIERS, have_one_stem};
use weirgate_document::english::content_words;
use weirgate_document::entries::{self, Entries, Entry};
use weirgate_document::layout::Layout;
use weirgate_document::{COLUMN_GAP, Part, overlaps, range_of};

use super::reader::{Read, Reader};
use super::{Filled, Leaf, fill};
use crate::scores::tempered;
use crate::tiers::networks::fields::Fits;
use crate::tiers::networks::primitives::{Primitives, Vector, similarity};
use crate::{DecideError, Encoder, Evidence, Field, Shape};

/// A run is known by its first few keys.
const TELLING_KEYS: usize = 6;

/// What the other fields of an object have claimed.
pub struct Taken {
    pub names: Vec<Vec<String>>,
    pub places: Vec<Range<usize>>,
}

pub struct Filling<'a> {
    pub primitives: &'a Primitives<'a>,
    pub reader: &'a Reader<'a>,
    pub leaf: &'a Leaf<'a>,
    pub fits: &'a Fits,
    /// That of a dictionary's values, or of a list's items.
    pub element: &'a Shape,
}

impl Filling<'_> {
    fn is_dictionary(&self) -> bool {
        matches!(self.leaf.field.shape, Shape::Dictionary(_))
    }

    fn cells(&self, row: &Range<usize>) -> Vec<Range<usize>> {
        let text = self.reader.text();
        text[row.clone()].split(COLUMN_GAP).map(|cell| range_of(text, cell)).collect()
    }

    /// Whether the words at `range` hold the head noun of the field's name.
    fn is_named_at(&self, range: &Range<usize>) -> bool {
        let words = content_words(&self.reader.text()[range.clone()]);
        let name = &self.leaf.wanted.name;
        let head = content_words(name.split(" by ").next().unwrap_or(name)).pop();
        head.is_some_and(|head| words.iter().any(|word| have_one_stem(word, &head)))
    }

    fn read(&self, run: &Entries, entry: &Entry) -> Option<Read> {
        let reader = self.reader;
        let row = entry.key.start..entry.value.end;
        let cells = self.cells(&entry.value);
        match self.element {
            Shape::Object(_) => Some(Read { value: Value::Null, range: row, share: 1.0 }),
            Shape::Dictionary(value) if !run.header.is_empty() => {
                let header = self.cells(&run.header);
                let own = if self.is_dictionary() { cells } else { self.cells(&row) };
                let keys = header[header.len().saturating_sub(own.len())..].iter().cloned();
                reader.entries(value, keys.zip(own))
            }
            element if !self.is_dictionary() => reader.read(element, row),
            element if cells.len() == 1 || !element.is_scalar() => {
                reader.read(element, entry.value.clone())
            }
            element => {
                let header = self.cells(&run.header);
                let named = header.iter().skip(1).position(|name| self.is_named_at(name));
                if let Some(cell) = named.and_then(|index| cells.get(index)) {
                    return reader.read(element, cell.clone());
                }
                let last = cells.into_iter().rev().find_map(|cell| reader.read(element, cell))?;
                let share = last.share * reader.sheet.profile.shapes.ambiguous_share;
                Some(Read { share, ..last })
            }
        }
    }

    /// The runs that have a value for the field, without what is another field's.
    fn runs(&self, taken: &Taken) -> Vec<Entries> {
        let document = &self.reader.sheet.text.document;
        let tables = Layout::new(document).groups().into_iter().filter(|group| group.is_table);
        let mut headers: Vec<Range<usize>> = tables.map(|table| table.title).collect();
        headers.sort_by_key(|header| header.start);
        let mut runs = entries::runs(document, self.reader.sheet.text.all(), &headers);
        runs.retain_mut(|run| {
            let is_own = self.is_named_at(&run.heading) || !run.header.is_empty();
            run.entries.retain(|Entry { key, value }| {
                let is_used = !is_own && taken.places.iter().any(|place| overlaps(place, value));
                !is_used && !taken.names.contains(&content_words(&document.text[key.clone()]))
            });
            run.entries.iter().any(|entry| {
                document.part_at(entry.key.start) != Part::Hidden && self.read(run, entry).is_some()
            })
        });
        runs
    }

    async fn fits(&self, runs: &[Entries]) -> Result<Vec<f32>, DecideError> {
        let document = &self.reader.sheet.text.document;
        let profile = &self.primitives.profile.shapes;
        let wordings = |run: &Entries| -> [Arc<str>; 2] {
            let keys =
                run.entries.iter().take(TELLING_KEYS).map(|it| document.words(it.key.clone()));
            let above = [&run.heading, &run.header].map(|range| document.words(range.clone()));
            [above.join(" ").into(), keys.collect::<Vec<_>>().join(", ").into()]
        };
        let texts = runs.iter().flat_map(wordings).collect();
        let vectors = self.primitives.embed(Encoder::Fast, texts).await?;
        let fit = |(run, vectors): (&Entries, &[Vector])| {
            let [above, keys] = [0, 1].map(|index| similarity(&vectors[index], &self.fits.1));
            let is_named = self.is_named_at(&run.heading) || self.is_named_at(&run.header);
            let is_old = document.part_at(run.entries[0].key.start) != Part::Message;
            // One pair is no dictionary, unless a heading says so.
            let values =
                run.entries.iter().take(TELLING_KEYS).filter_map(|it| self.read(run, it)).count();
            above.max(if values > 1 { profile.keys_weight * keys } else { 0.0 })
                + profile.named_entries_fit * f32::from(is_named)
                - profile.old_entries_penalty * f32::from(is_old)
        };
        Ok(runs.iter().zip(vectors.chunks(2)).map(fit).collect())
    }

    pub async fn fill(&self, taken: &Taken) -> Result<Filled, DecideError> {
        let sheet = self.reader.sheet;
        let profile = &sheet.profile.shapes;
        let mut runs = self.runs(taken);
        let mut fits = self.fits(&runs).await?;
        let name = content_words(&self.leaf.wanted.name);
        let is_spread = self.leaf.field.name == Field::SPREAD_NAME;
        // "Other details" may be anything, but "bank details" may not.
        let is_open = name.split_last().is_some_and(|(head, qualifiers)| {
            ANY_ENTRIES.contains(&head.as_str())
                && qualifiers.iter().all(|word| ANY_QUALIFIERS.contains(&word.as_str()))
        });
        let takes_any = self.is_dictionary() && (is_spread || is_open);
        fits.push(if takes_any { profile.any_entries_fit } else { profile.min_entries_fit });
        let options = tempered(&fits, profile.entries_temperature);
        let mut probability = profile.absent_share * options.winning_probability() as f32;
        if is_spread && self.leaf.wanted.parent.is_empty() {
            probability = sheet.profile.choice.likely_probability;
        } else if options.winner() < runs.len() {
            runs = vec![runs.swap_remove(options.winner())];
        } else if takes_any {
            probability = probability.min(sheet.profile.choice.likely_probability);
            runs.retain(|run| run.header.is_empty());
        } else {
            runs.clear();
        }
        self.value_of(&runs, probability).await
    }

    async fn value_of(&self, runs: &[Entries], probability: f32) -> Result<Filled, DecideError> {
        let sheet = self.reader.sheet;
        let (mut entries, mut evidence) = (Map::new(), Vec::new());
        let mut rows = Vec::new();
        let mut missed = 0_usize;
        let all: Vec<(&Entries, &Entry)> =
            runs.iter().flat_map(|run| run.entries.iter().map(move |it| (run, it))).collect();
        for (run, entry) in all {
            self.primitives.turns.pause().await;
            let key = match self.is_dictionary() {
                true => self.reader.key(entry.key.clone()),
                false => entries.len().to_string(),
            };
            let Some(read) = self.read(run, entry).filter(|_| !entries.contains_key(&key)) else {
                missed += usize::from(!self.reader.is_blank(&entry.value));
                continue;
            };
            rows.push(read.range.clone());
            let own = sheet.evidence(probability * read.share, Some(read.range));
            evidence.push(Evidence { path: format!(".{key}"), ..own });
            entries.insert(key, read.value);
        }
        if let Shape::Object(fields) = self.element {
            let groups = Layout::new(&sheet.text.document).groups();
            let table = groups.iter().find(|group| group.is_table && group.rows == rows);
            let fields = (&self.leaf.path[..], &fields[..]);
            let objects = Box::pin(fill(self.primitives, sheet, fields, &rows, table)).await?;
            for ((key, value), object) in entries.iter_mut().zip(objects) {
                let below =
                    |own: Evidence| Evidence { path: format!(".{key}.{}", own.path), ..own };
                evidence.extend(object.evidence.into_iter().map(below));
                *value = object.data;
            }
        }
        let found_share = (1 + entries.len()) as f32 / (1 + entries.len() + missed) as f32;
        evidence.push(sheet.evidence(probability * found_share, None));
        let value = match () {
            _ if entries.is_empty() => Value::Null,
            _ if self.is_dictionary() => entries.into(),
            _ => entries.into_values().collect(),
        };
        Ok((value, evidence))
    }
}

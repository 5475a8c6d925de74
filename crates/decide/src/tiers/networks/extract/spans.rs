//! The value of a field whose candidates are ranked.

use std::ops::Range;

use serde_json::Value;
use weirgate_document::{Kind, checkboxes, layout, range_of};

use super::Leaf;
use super::reader::{Read, Reader};
use crate::scores::{Observation, Proposal, Scores};
use crate::tasks::number_value;
use crate::tiers::networks::fields::{Ranked, Wanted};
use crate::{Evidence, Shape};

impl Reader<'_> {
    pub(super) fn span_value(&self, leaf: &Leaf, ranking: &[Ranked]) -> (Value, Evidence) {
        let absent = 1.0 - ranking.iter().map(|ranked| ranked.probability).sum::<f32>();
        let null = || {
            let profile = self.sheet.profile;
            let is_unread = self.is_whole_page && self.sheet.is_stated(&leaf.wanted);
            let share = if is_unread {
                profile.extract.unread_null_probability
            } else {
                profile.shapes.absent_share
            };
            let probability = absent.max(0.0) * share;
            (Value::Null, self.sheet.evidence(probability, None))
        };
        let Some(best) = Ranked::best(ranking) else { return null() };
        if !matches!(leaf.field.shape, Shape::Formatted(_) | Shape::Tuple { .. }) {
            let value = self.value_of(leaf, best).map(|read| self.given(read, best.probability));
            // An address may well have no postcode.
            let lacks_part = || leaf.wanted.narrow(self.text(), best.range.clone()).is_none();
            let lacking =
                || lacks_part().then(|| (Value::Null, self.sheet.evidence(best.probability, None)));
            return value.or_else(lacking).unwrap_or_else(null);
        }
        // Spans that read alike speak for one value, and one that cannot be read gives way.
        let read = |ranked: &Ranked| Some((self.value_of(leaf, ranked)?, ranked.probability));
        let mut readings = ranking.iter().filter_map(read);
        let Some((first, own)) = readings.next() else { return null() };
        let alike = readings.filter(|(other, _)| other.value == first.value);
        let probability = own + alike.map(|(_, probability)| probability).sum::<f32>();
        let doubt = self.sheet.profile.shapes.broken_rule_share as f32;
        let is_likely = self.value_of(leaf, best).is_some() || probability > absent.max(doubt);
        if is_likely { self.given(first, probability) } else { null() }
    }

    fn given(&self, read: Read, probability: f32) -> (Value, Evidence) {
        (read.value, self.sheet.evidence(probability * read.share, Some(read.range)))
    }

    /// `None` for a value that was certain, and so was not weighed.
    pub(super) fn observation(
        &self,
        above: &[&str],
        leaf: &Leaf,
        ranking: &[Ranked],
    ) -> Option<Observation> {
        ranking.first().filter(|best| !best.scores.places.is_empty())?;
        let path: Vec<String> = above.iter().chain(&leaf.path).map(|it| it.to_string()).collect();
        let values = ranking.iter().map(|it| self.value_of(leaf, it).map(|it| it.value).into());
        let proposal = |value| Proposal::Value { path: path.clone(), value };
        Some(Observation {
            scores: Scores::Field(ranking.iter().map(|ranked| ranked.scores.clone()).collect()),
            proposals: values.chain([Value::Null]).map(proposal).collect(),
        })
    }

    fn value_of(&self, leaf: &Leaf, ranked: &Ranked) -> Option<Read> {
        let Leaf { wanted, field, .. } = leaf;
        let range = wanted.narrow(self.text(), ranked.range.clone())?;
        let item = field.shape.item();
        let ticked = || self.ticked(self.whole_around(&range).unwrap_or(range.clone()), &range);
        if let Some(labels) = (*item == Shape::Text).then(ticked).flatten() {
            let read = self.list(item, labels)?;
            let labels: Vec<&str> =
                read.value.as_array()?.iter().filter_map(Value::as_str).collect();
            let value = if wanted.is_list { labels.into() } else { labels.join(", ").into() };
            return Some(Read { value, ..read });
        }
        let value = match &field.shape {
            Shape::Array(item) => return self.list(item, self.list_items(wanted, &ranked.range)),
            Shape::Formatted(_) => return self.read(&field.shape, ranked.range.clone()),
            Shape::Tuple { .. } => {
                let whole = || self.read(&field.shape, self.whole_around(&ranked.range)?);
                return whole().or_else(|| self.read(&field.shape, ranked.range.clone()));
            }
            _ => match ranked.number.filter(|_| wanted.is_number) {
                Some(number) => number_value(number),
                None => self.sheet.text.document.written(range.clone()).into(),
            },
        };
        Some(Read { value, range, share: 1.0 })
    }

    /// The labels that are ticked in `value`, or that of the lone box whose label `span` is.
    /// `None` if it has no boxes.
    fn ticked(&self, value: Range<usize>, span: &Range<usize>) -> Option<Vec<Range<usize>>> {
        let boxes = checkboxes::questions(self.text(), value).pop()?.boxes;
        match &boxes[..] {
            [only] => span
                .contains(&only.mark.start)
                .then(|| vec![only.label.clone()])
                .filter(|_| !only.label.is_empty()),
            _ => Some(boxes.into_iter().filter(|it| it.is_checked).map(|it| it.label).collect()),
        }
    }

    /// All that a key names, of which `part` is some.
    fn whole_around(&self, part: &Range<usize>) -> Option<Range<usize>> {
        let line_start = self.text()[..part.start].rfind('\n').map_or(0, |at| at + 1);
        let earlier = self.sheet.starting_in(&(line_start..part.start + 1)).iter().rev();
        let mut keyed = earlier.filter(|it| it.is_whole && !it.explicit_keys.is_empty());
        keyed.find(|it| it.range.end >= part.end).map(|it| it.range.clone())
    }

    fn list_items(&self, wanted: &Wanted, list: &Range<usize>) -> Vec<Range<usize>> {
        let text = self.text();
        let listed: Vec<Range<usize>> =
            layout::items(&text[list.clone()]).iter().map(|item| range_of(text, item)).collect();
        let is_spelled_out = wanted.kind.is_some_and(|kind| {
            kind.is_spelled_out() && !matches!(kind, Kind::Quantity | Kind::Number)
        });
        // Values of one kind that stand apart in prose are all of the list, but not of a row's.
        let is_prose = listed.len() < 2 && self.is_whole_page;
        let among = if is_prose { self.sheet.text.all() } else { list.clone() };
        let typed = self.sheet.starting_in(&among).iter().filter(|it| it.kind == wanted.kind);
        let typed: Vec<_> = typed.filter(|_| is_spelled_out).map(|it| it.range.clone()).collect();
        if typed.is_empty() { listed } else { typed }
    }
}

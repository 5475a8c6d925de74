//! Reads a table: the models choose each field's column on a few rows, and code reads the others.

use std::ops::Range;

use weirgate_document::layout::Group;
use weirgate_document::{COLUMN_GAP, Kind, range_of, words_of_name};

use super::candidates::Candidate;
use super::rank::{Fits, Seek, rank_candidates};
use super::{Ranked, Sheet, Wanted};
use crate::DecideError;
use crate::tiers::networks::primitives::Primitives;
use crate::work::SAMPLE_ROWS;

/// Further rows join the sample if they fill a column that it leaves empty.
const MAX_SAMPLE_ROWS: usize = 8;

/// A row's, with `None` for an empty one.
type Cells = [Option<Range<usize>>];

/// Where a field's values stand.
struct Column {
    index: usize,
    /// Set if a value is only a part of its cell, such as the date in "paid on 3 May".
    part: Option<Option<Kind>>,
    probability: f32,
}

pub struct Columns {
    /// For each field.
    chosen: Vec<Option<Column>>,
    /// The sampled rows, each with its ranking for each field.
    sample: Vec<(Range<usize>, Vec<Vec<Ranked>>)>,
}

impl Sheet<'_> {
    /// `None` for an empty one.
    fn cells(&self, row: &Range<usize>) -> Vec<Option<Range<usize>>> {
        let document = &self.text.document;
        let cells = document.text[row.clone()].split(COLUMN_GAP);
        cells.map(|cell| document.trim(range_of(&document.text, cell))).collect()
    }

    /// The column of a field that is decided and not read: the one whose header names it.
    pub fn headed_column(&self, wanted: &Wanted, (fits, _): &Fits, table: &Group) -> Option<usize> {
        let document = &self.text.document;
        let is_named = |cell: &Option<Range<usize>>| {
            let words = cell.clone().map(|cell| words_of_name(&document.words(cell)));
            words.is_some_and(|words| words.eq_ignore_ascii_case(&wanted.name))
        };
        let is_own = |key: &usize| fits[*key].strength() >= self.profile.choice.own_key_strength;
        let is_keyed = |cell: &Option<Range<usize>>| {
            let mut candidates = cell.iter().flat_map(|cell| self.starting_in(cell));
            candidates.any(|candidate| candidate.is_whole && candidate.keys.iter().any(is_own))
        };
        let mut sample = self.sample_of(&table.rows).into_iter();
        (self.cells(&table.title).iter().position(is_named).filter(|_| table.is_table))
            .or_else(|| sample.find_map(|row| self.cells(&row).iter().position(is_keyed)))
    }

    pub fn is_empty_at(&self, row: &Range<usize>, column: usize) -> bool {
        self.cells(row).get(column).is_some_and(Option::is_none)
    }

    fn sample_of(&self, rows: &[Range<usize>]) -> Vec<Range<usize>> {
        let mut sample = Vec::new();
        let mut is_shown = Vec::new();
        for row in rows {
            let cells = self.cells(row);
            is_shown.resize(cells.len().max(is_shown.len()), false);
            let shows_more = cells.iter().zip(&is_shown).any(|(cell, is)| cell.is_some() && !is);
            if sample.len() < SAMPLE_ROWS || (shows_more && sample.len() < MAX_SAMPLE_ROWS) {
                is_shown.iter_mut().zip(&cells).for_each(|(is, cell)| *is |= cell.is_some());
                sample.push(row.clone());
            }
        }
        sample
    }

    /// The column that at least half of its filled cells in the sample speak for.
    fn column_of(&self, wanted: &Wanted, sample: &[(&Cells, &[Ranked])]) -> Option<Column> {
        let vote = |(cells, ranking): &(&Cells, &[Ranked])| {
            let best = Ranked::best(ranking)?;
            let index = cells.iter().position(|cell| is_in(best, cell))?;
            let known = self.starting_in(&best.range).iter().find(|it| it.range == best.range);
            let cell = cells[index].as_ref()?;
            // The tagger finds "Lamp" in "Lamp 40", and a plain text wants both.
            let rest = self.text.document.text.get(best.range.end..cell.end).unwrap_or_default();
            let runs_on = wanted.kind.is_none()
                && !wanted.is_number
                && rest.chars().all(|it| it.is_alphanumeric() || it == ' ');
            let is_whole =
                cell.start == best.range.start && (cell.end == best.range.end || runs_on);
            let part = (!is_whole).then(|| known.and_then(|candidate| candidate.kind));
            Some(Column { index, part, probability: best.probability })
        };
        let votes: Vec<Column> = sample.iter().filter_map(vote).collect();
        let votes_for = |index: usize| votes.iter().filter(move |vote| vote.index == index);
        let weight = |index: usize| votes_for(index).map(|vote| vote.probability).sum::<f32>();
        let index =
            votes.iter().map(|vote| vote.index).max_by(|&a, &b| weight(a).total_cmp(&weight(b)))?;
        let is_filled = |cells: &Cells| matches!(cells.get(index), Some(Some(_)));
        let filled = sample.iter().filter(|(cells, _)| is_filled(cells)).count();
        let count = votes_for(index).count();
        (2 * count >= filled).then(|| Column {
            index,
            part: votes_for(index).map(|vote| vote.part).reduce(Option::and).flatten(),
            probability: (weight(index) / count as f32).max(0.5),
        })
    }

    fn read_cell(&self, wanted: &Wanted, cell: &Range<usize>, column: &Column) -> Option<Ranked> {
        let seek = Seek { wanted, scope: cell.clone() };
        let is_whole = |candidate: &&Candidate| candidate.range == *cell;
        if self.starting_in(cell).iter().find(is_whole).is_some_and(|it| it.is_placeholder) {
            return None;
        }
        let of_kind = column.part.flatten();
        // As in a cell that holds its own key.
        let is_inner = |it: &&Candidate| column.part.is_some() && it.is_whole && !is_whole(it);
        let found = (self.within(&seek).find(|it| of_kind.is_some() && it.kind == of_kind))
            .or_else(|| self.within(&seek).find(is_inner))
            .or_else(|| self.within(&seek).find(is_whole));
        let whole = Candidate { range: cell.clone(), ..Candidate::default() };
        let found = found
            .or(Some(&whole).filter(|whole| wanted.accepts(whole)))
            .or_else(|| self.within(&seek).next())?;
        Some(Ranked::settled(found, column.probability))
    }
}

fn is_in(ranked: &Ranked, cell: &Option<Range<usize>>) -> bool {
    cell.as_ref().is_some_and(|cell| cell.contains(&ranked.range.start))
}

impl Columns {
    /// A ranking for each field.
    pub fn read(
        &self,
        sheet: &Sheet<'_>,
        (fields, fits): (&[&Wanted], &[Fits]),
        row: &Range<usize>,
    ) -> Vec<Vec<Ranked>> {
        let cells = sheet.cells(row);
        let sampled = self.sample.iter().find(|(sampled, _)| sampled == row);
        let ranking = |(field, wanted): (usize, &&Wanted)| {
            let own = sampled.map(|(_, rankings)| &rankings[field]);
            let Some(column) = &self.chosen[field] else {
                // A column that the sample shows nothing of may still bear the field's very name.
                let named = sheet.certain(&Seek { wanted, scope: row.clone() }, &fits[field].0);
                let absent = own.filter(|own| Ranked::best(own).is_none()).cloned();
                return named
                    .map(|it| vec![Ranked::certain(it, &sheet.profile.extract)])
                    .or(absent)
                    .unwrap_or_default();
            };
            let cell = cells.get(column.index).unwrap_or(&None);
            let agrees = |best: &Ranked| match column.part {
                Some(_) => is_in(best, cell),
                None => cell.as_ref() == Some(&best.range),
            };
            match own.filter(|own| Ranked::best(own).is_some_and(agrees)) {
                Some(own) => own.clone(),
                None => cell.iter().filter_map(|it| sheet.read_cell(wanted, it, column)).collect(),
            }
        };
        fields.iter().enumerate().map(ranking).collect()
    }
}

pub async fn choose_columns(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    (fields, fits): (&[&Wanted], &[Fits]),
    rows: &[Range<usize>],
) -> Result<Columns, DecideError> {
    let mut sample = Vec::new();
    for row in sheet.sample_of(rows) {
        let rankings = rank_candidates(primitives, sheet, (fields, fits), &row).await?;
        sample.push((row, rankings));
    }
    let cells: Vec<_> = sample.iter().map(|(row, _)| sheet.cells(row)).collect();
    let column = |field: usize| {
        let rankings = sample.iter().map(|(_, rankings)| &rankings[field][..]);
        sheet.column_of(
            fields[field],
            &cells.iter().map(Vec::as_slice).zip(rankings).collect::<Vec<_>>(),
        )
    };
    Ok(Columns { chosen: (0..fields.len()).map(column).collect(), sample })
}

//! Reads a table. A field that no header names gets its column from the models, on a few rows.

use std::ops::Range;

use weirgate_document::layout::Group;
use weirgate_document::{COLUMN_GAP, Kind, Role, range_of, words_of_name};

use super::candidate::Candidate;
use super::named_columns::NamedColumn;
use super::rank::{Fits, rank_candidates};
use super::seek::Seek;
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
    /// Read where the first is empty.
    fallback: Option<usize>,
    /// Set if a value is only a part of its cell, such as the date in "paid on 3 May".
    part: Option<Option<Kind>>,
    probability: f32,
}

pub struct Columns<'table> {
    table: &'table Group,
    /// For each field.
    chosen: Vec<Option<Column>>,
    /// The sampled rows, each with its ranking for each field.
    sample: Vec<(Range<usize>, Vec<Vec<Ranked>>)>,
}

impl Sheet<'_> {
    /// `None` for an empty one.
    pub(super) fn cells(&self, row: &Range<usize>) -> Vec<Option<Range<usize>>> {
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
        let mut sample = sample_of(table).into_iter();
        (self.cells(&table.title).iter().position(is_named).filter(|_| table.is_table))
            .or_else(|| sample.find_map(|row| self.cells(&row).iter().position(is_keyed)))
    }

    pub fn numbers_in(&self, range: &Range<usize>) -> impl Iterator<Item = f64> {
        self.starting_in(range).iter().filter_map(|candidate| candidate.number)
    }

    pub fn is_empty_at(&self, row: &Range<usize>, column: usize) -> bool {
        self.cells(row).get(column).is_some_and(Option::is_none)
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
            Some(Column { index, fallback: None, part, probability: best.probability })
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
            fallback: None,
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
            .or_else(|| self.within(&seek).next());
        let profile = &self.profile.rows;
        let Some(found) = found else {
            // Something is written there, so it is not sure that the value is absent.
            return Some(Ranked::settled(&whole, profile.missed_probability));
        };
        let has_rival = wanted.is_number && self.within(&seek).any(|it| it.number != found.number);
        let is_unsure = has_rival || self.text.document.has_unsure_join(&found.range);
        let share = if is_unsure { profile.guess_probability } else { 1.0 };
        Some(Ranked::settled(found, (column.probability * share).max(0.5)))
    }
}

fn sample_of(table: &Group) -> Vec<Range<usize>> {
    let mut sample = Vec::new();
    let mut is_shown = vec![false; table.roles.len()];
    for (row, cells) in table.rows.iter().zip(&table.cells) {
        let shows_more = cells.iter().zip(&is_shown).any(|(cell, is)| cell.is_some() && !is);
        if sample.len() < SAMPLE_ROWS || (shows_more && sample.len() < MAX_SAMPLE_ROWS) {
            is_shown.iter_mut().zip(cells).for_each(|(is, cell)| *is |= cell.is_some());
            sample.push(row.clone());
        }
    }
    sample
}

fn is_in(ranked: &Ranked, cell: &Option<Range<usize>>) -> bool {
    cell.as_ref().is_some_and(|cell| cell.contains(&ranked.range.start))
}

impl Columns<'_> {
    /// A ranking for each field.
    pub fn read(
        &self,
        sheet: &Sheet<'_>,
        (fields, fits): (&[&Wanted], &[Fits]),
        row: &Range<usize>,
    ) -> Vec<Vec<Ranked>> {
        let cells = self.table.cells_of(row);
        let sampled = self.sample.iter().find(|(sampled, _)| sampled == row);
        let ranking = |(field, wanted): (usize, &&Wanted)| {
            let own = sampled.map(|(_, rankings)| &rankings[field]);
            let Some(column) = &self.chosen[field] else {
                // A column that the sample shows nothing of may still bear the field's very name.
                let named = sheet.certain(&Seek { wanted, scope: row.clone() }, &fits[field].0);
                let absent = own.filter(|own| Ranked::best(own).is_none()).cloned();
                let unsure = 1.0 - sheet.profile.rows.unchecked_probability;
                return named
                    .map(|it| vec![Ranked::certain(it, &sheet.profile.extract)])
                    .or(absent)
                    .unwrap_or_else(|| vec![Ranked::settled(&Candidate::default(), unsure)]);
            };
            let at = |index: usize| cells.get(index).cloned().flatten();
            let cell = &at(column.index).or_else(|| at(column.fallback?));
            let agrees = |best: &Ranked| match column.part {
                Some(_) => is_in(best, cell),
                None => cell.as_ref() == Some(&best.range),
            };
            match own.filter(|own| Ranked::best(own).is_some_and(agrees)) {
                Some(own) if column.probability > sheet.profile.rows.guess_probability => {
                    own.clone()
                }
                Some(own) => vec![own[0].clone().with_probability(column.probability)],
                None => cell.iter().filter_map(|it| sheet.read_cell(wanted, it, column)).collect(),
            }
        };
        fields.iter().enumerate().map(ranking).collect()
    }
}

pub async fn choose_columns<'table>(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    (fields, fits): (&[&Wanted], &[Fits]),
    table: &'table Group,
) -> Result<Columns<'table>, DecideError> {
    let named = sheet.named_columns(fields, table);
    let open: Vec<usize> = (0..fields.len()).filter(|field| named[*field].is_none()).collect();
    let open_fields: Vec<&Wanted> = open.iter().map(|field| fields[*field]).collect();
    let open_fits: Vec<Fits> = open.iter().map(|field| fits[*field].clone()).collect();
    let mut sample = Vec::new();
    for row in sample_of(table).into_iter().filter(|_| !open.is_empty()) {
        let mut rankings = vec![Vec::new(); fields.len()];
        let found = rank_candidates(primitives, sheet, (&open_fields, &open_fits), &row).await?;
        open.iter().zip(found).for_each(|(field, ranking)| rankings[*field] = ranking);
        sample.push((row, rankings));
    }
    let column = |(field, wanted): (usize, &&Wanted)| {
        if let Some(NamedColumn { index, fallback, probability }) = named[field] {
            return Some(Column { index, fallback, part: None, probability });
        }
        let rows = sample.iter().map(|(row, it)| (table.cells_of(row), &it[field][..]));
        // A column that is named for something else holds this field only as a part of its cells.
        let is_free = |column: &Column| {
            let roles = [wanted.role(), table.roles.get(column.index).copied().flatten()];
            let is_other =
                matches!(roles, [Some(own), Some(its)] if own != its && its.holds_figures());
            let is_taken = named.iter().flatten().any(|it| it.index == column.index);
            let is_figure = roles[1].is_some_and(Role::holds_figures);
            (column.part.is_some() && !(is_figure && wanted.is_number && wanted.role().is_some()))
                || !(is_other || is_taken)
        };
        let chosen = sheet.column_of(wanted, &rows.collect::<Vec<_>>()).filter(is_free)?;
        // Figures look alike, so among several columns of them the models only guess.
        let has_rival = (0..table.roles.len()).any(|index| {
            let mut cells =
                sample.iter().filter_map(|(row, _)| table.cells_of(row).get(index)?.as_ref());
            index != chosen.index
                && named.iter().flatten().all(|it| it.index != index)
                && cells.any(|cell| sheet.numbers_in(cell).next().is_some())
        });
        let most =
            if wanted.is_number && has_rival { sheet.profile.rows.guess_probability } else { 1.0 };
        Some(Column { probability: chosen.probability.min(most), ..chosen })
    };
    Ok(Columns { table, chosen: fields.iter().enumerate().map(column).collect(), sample })
}

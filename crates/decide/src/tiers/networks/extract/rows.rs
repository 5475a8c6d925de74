//! Fills an array of objects from a table or a list.

use std::ops::Range;

use serde_json::Value;
use weirgate_document::layout::{self, Group, Layout, multiply_to};
use weirgate_document::{Kind, Part, Role, one_line};

use super::{Leaf, fill};
use crate::scores::logistic;
use crate::tiers::networks::fields::{Sheet, Wanted};
use crate::tiers::networks::primitives::{Primitives, similarity};
use crate::{DecideError, Encoder, Evidence, Field};

/// How well a group suits an array.
struct Fit {
    score: f32,
    /// The similarity of its caption to the array's name.
    caption: f32,
    part: Part,
}

/// An array of objects: one for each row of the table or the list that fits it best. The array's
/// own evidence says how likely it is that no row is missing.
pub(super) async fn fill_rows(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    array: &Leaf<'_>,
    fields: &[Field],
) -> Result<(Value, Vec<Evidence>), DecideError> {
    let (profile, document) = (&primitives.profile.rows, &sheet.text.document);
    let children: Vec<Wanted> = fields.iter().map(|field| sheet.wanted(field, "")).collect();
    let number_count =
        children.iter().filter(|child| child.is_number || child.kind == Some(Kind::Date)).count();
    let groups = Layout::new(document).groups();
    let has_other_rows = groups.iter().any(|group| {
        (group.is_table || group.rows.len() > 1)
            && sheet.full_share(group, number_count.max(1)) > 0.5
    });
    let fits = fits(primitives, sheet, &groups, (&array.wanted, &children), number_count).await?;
    let (group, certainty) = sheet.best_group(groups, &fits).unwrap_or_else(|| {
        (Group::of_prose(&document.text, number_count.max(1)), profile.guess_probability)
    });
    let table = group.has_columns().then_some(&group);
    let filled = fill(primitives, sheet, (&array.path, fields), &group.rows, table).await?;
    let (mut rows, mut evidence) = (Vec::new(), Vec::new());
    for (row, adds_up) in filled.into_iter().zip(sheet.rows_that_add_up(&group)) {
        primitives.turns.pause().await;
        // A stray line fills too little to be a row.
        let values = row.data.as_object().into_iter().flat_map(|object| object.values());
        let count = values.filter(|value| !value.is_null()).count();
        let has_roles = group.is_table || group.roles.iter().any(Option::is_some);
        if 2 * count > fields.len() || (count > 0 && has_roles) {
            let share = certainty * if adds_up { 1.0 } else { profile.guess_probability };
            evidence.extend(row.evidence.into_iter().map(|own| Evidence {
                path: format!(".{}.{}", rows.len(), own.path),
                probability: own.probability * f64::from(share),
                ..own
            }));
            rows.push(row.data);
        }
    }
    let whole = match group.rows.first().zip(group.rows.last()).filter(|_| !rows.is_empty()) {
        Some((first, last)) => {
            let is_whole = rows.len() == group.rows.len() && group.misfit_count == 0;
            let probability = certainty * sheet.completeness(&group, is_whole);
            sheet.evidence(probability, Some(first.start..last.end))
        }
        None if has_other_rows => sheet.evidence(profile.missed_probability, None),
        None => sheet.evidence(profile.unchecked_probability, None),
    };
    evidence.insert(0, whole);
    Ok((Some(rows).filter(|rows| !rows.is_empty()).into(), evidence))
}

async fn fits(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    groups: &[Group],
    (array, children): (&Wanted, &[Wanted]),
    number_count: usize,
) -> Result<Vec<Fit>, DecideError> {
    let (profile, text) = (&primitives.profile.rows, &sheet.text.document.text);
    let child_names: Vec<&str> = children.iter().map(|child| &*child.name).collect();
    let topics = [array.phrase.clone(), child_names.join(", ").into()];
    let topics = primitives.embed_cached(Encoder::Fast, &topics).await?;
    let titles = groups.iter().flat_map(|group| [&group.title, &group.caption]);
    let titles = titles.map(|title| one_line(&text[title.clone()]).into()).collect();
    let titles = primitives.embed(Encoder::Fast, titles).await?;
    let children: Vec<&Wanted> = children.iter().collect();
    let mut fits = Vec::new();
    for (group, vectors) in groups.iter().zip(titles.chunks(2)) {
        primitives.turns.pause().await;
        let is_form =
            group.rows.iter().all(|row| text[row.clone()].contains(": ")) && !group.is_list;
        let named_count = sheet.named_columns(&children, group).iter().flatten().count();
        let caption =
            if group.caption.is_empty() { 0.0 } else { similarity(&vectors[1], &topics[0]) };
        let score =
            topics.iter().map(|topic| similarity(&vectors[0], topic)).fold(caption, f32::max)
                + profile.table_weight * f32::from(group.is_table)
                + profile.several_rows_weight * f32::from(group.rows.len() > 1)
                + profile.form_weight * f32::from(is_form)
                + profile.full_rows_weight * sheet.full_share(group, number_count)
                + profile.named_columns_weight * named_count as f32 / children.len().max(1) as f32
                + profile.bias;
        fits.push(Fit { score, caption, part: sheet.text.document.part_at(group.rows[0].start) });
    }
    Ok(fits)
}

impl Sheet<'_> {
    /// The share of a group's rows that have at least `number_count` numbers.
    fn full_share(&self, group: &Group, number_count: usize) -> f32 {
        let text = &self.text.document.text;
        let is_full =
            |row: &&Range<usize>| layout::count_numbers(&text[(*row).clone()]) >= number_count;
        group.rows.iter().filter(is_full).count() as f32 / group.rows.len() as f32
    }

    /// The group that fits best, with the tables that go on from it, and how likely it is the one.
    fn best_group(&self, groups: Vec<Group>, fits: &[Fit]) -> Option<(Group, f32)> {
        let (profile, text) = (&self.profile.rows, &self.text.document.text);
        let could_fill = |index: &usize| {
            let group = &groups[*index];
            fits[*index].score >= profile.min_fit
                && (group.has_columns() || group.rows.len() > 1 || group.is_list)
        };
        let rank = |index: &usize| {
            let Fit { score, part, .. } = fits[*index];
            score + profile.quoted_weight * f32::from(part > Part::Signature)
        };
        let best = (0..groups.len())
            .rev()
            .filter(could_fill)
            .max_by(|a, b| rank(a).total_cmp(&rank(b)))?;
        let is_alike = |index: &usize| {
            *index == best
                || (fits[*index].part == fits[best].part
                    && groups[*index].is_headed_like(&groups[best], text))
        };
        // Tables with one header are one, unless the array is named for the caption of some.
        let alike: Vec<usize> = (0..groups.len()).filter(is_alike).collect();
        let named = alike.iter().map(|index| fits[*index].caption).fold(0.0, f32::max);
        let is_wanted = |index: usize| {
            alike.binary_search(&index).is_ok()
                && (named < profile.own_caption_similarity
                    || fits[index].caption > named - profile.caption_lead)
        };
        let wanted = groups.into_iter().enumerate().filter(|(index, _)| is_wanted(*index));
        let group = wanted.map(|(_, group)| group).reduce(|mut all, later| {
            all.append(later);
            all
        })?;
        Some((
            group,
            logistic(profile.fit_scale * (fits[best].score - profile.min_fit) + 1.0) as f32,
        ))
    }

    fn figure(&self, group: &Group, row: &[Option<Range<usize>>], role: Role) -> Option<f64> {
        let cell = row.get(group.roles.iter().position(|own| *own == Some(role))?)?.as_ref()?;
        self.numbers_in(cell).next()
    }

    /// For each row, false if its quantity and price do not give its amount, as most rows' do.
    fn rows_that_add_up(&self, group: &Group) -> Vec<bool> {
        let adds_up = |row: &Vec<Option<Range<usize>>>| {
            let figure = |role| self.figure(group, row, role);
            Some(multiply_to(
                figure(Role::Quantity)?,
                figure(Role::UnitPrice)?,
                figure(Role::Amount)?,
            ))
        };
        let checks: Vec<Option<bool>> = group.cells.iter().map(adds_up).collect();
        let count = |result| checks.iter().filter(|check| **check == Some(result)).count();
        let is_checked =
            count(true) >= count(false) && !group.roles.contains(&Some(Role::Discount));
        (0..group.rows.len())
            .map(|row| !is_checked || checks.get(row) != Some(&Some(false)))
            .collect()
    }

    /// How likely it is that no row is missing. A figure that is the sum of the amounts shows it.
    fn completeness(&self, group: &Group, is_whole: bool) -> f32 {
        let profile = &self.profile.rows;
        let amounts = group.cells.iter().filter_map(|row| self.figure(group, row, Role::Amount));
        let sum = amounts.reduce(|sum, amount| sum + amount);
        let after = group.rows.last().map_or(0, |row| row.end)..self.text.document.text.len();
        let mut later = self.numbers_in(&after).peekable();
        let has_figures_after = later.peek().is_some();
        match sum {
            Some(sum) if later.any(|number| (number - sum).abs() < 0.011) => {
                profile.named_probability
            }
            _ if !is_whole => profile.missed_probability,
            Some(_) if has_figures_after => profile.guess_probability,
            _ => profile.unchecked_probability,
        }
    }
}

//! Fills an array of objects from a table or a list.

use std::ops::Range;

use serde_json::Value;
use weirgate_document::layout::{self, Group, Layout};
use weirgate_document::{Kind, one_line};

use super::{Leaf, fill};
use crate::tiers::networks::fields::{Sheet, Wanted};
use crate::tiers::networks::primitives::{Primitives, Vector, similarity};
use crate::{DecideError, Encoder, Evidence, Field};

/// An array of objects: one for each row of the table or the list that fits it best.
pub(super) async fn fill_rows(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    array: &Leaf<'_>,
    fields: &[Field],
) -> Result<(Value, Vec<Evidence>), DecideError> {
    let children: Vec<Wanted> = fields.iter().map(|field| Wanted::new(field, "")).collect();
    let number_count =
        children.iter().filter(|child| child.is_number || child.kind == Some(Kind::Date)).count();
    let mut group =
        match best_group(primitives, sheet, &array.wanted, &children, number_count).await? {
            Some(group) if group.is_table || group.rows.len() > 1 || group.is_list => group,
            _ => Group::of_prose(&sheet.text.document.text, number_count.max(1)),
        };
    let mut rows = Vec::new();
    let mut evidence = Vec::new();
    let has_columns = group.has_columns(&sheet.text.document.text);
    group.rows.retain(|row| sheet.text.document.trim(row.clone()).is_some());
    let table = has_columns.then_some(&group);
    for row in fill(primitives, sheet, (&array.path, fields), &group.rows, table).await? {
        primitives.turns.pause().await;
        // A total under a table, or a stray line, fills too little to be a row.
        let filled = row
            .data
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
            .count();
        if 2 * filled > fields.len() || (filled > 0 && group.is_table) {
            evidence.extend(
                row.evidence
                    .into_iter()
                    .map(|own| Evidence { path: format!(".{}.{}", rows.len(), own.path), ..own }),
            );
            rows.push(row.data);
        }
    }
    Ok((Some(rows).filter(|rows| !rows.is_empty()).into(), evidence))
}

async fn best_group(
    primitives: &Primitives<'_>,
    sheet: &Sheet<'_>,
    array: &Wanted,
    children: &[Wanted],
    number_count: usize,
) -> Result<Option<Group>, DecideError> {
    let text = &sheet.text.document.text;
    let groups = Layout::new(&sheet.text.document).groups();
    let child_names: Vec<&str> = children.iter().map(|child| &*child.name).collect();
    let topics = primitives
        .embed_cached(Encoder::Fast, &[array.phrase.clone(), child_names.join(", ").into()])
        .await?;
    let titles = groups.iter().map(|group| one_line(&text[group.title.clone()]).into()).collect();
    let titles = primitives.embed(Encoder::Fast, titles).await?;
    let profile = &primitives.profile.rows;
    let fit = |(group, title): (Group, Vector)| {
        let has_numbers =
            |row: &&Range<usize>| layout::count_numbers(&text[(*row).clone()]) >= number_count;
        let full_share =
            group.rows.iter().filter(has_numbers).count() as f32 / group.rows.len() as f32;
        let is_form =
            group.rows.iter().all(|row| text[row.clone()].contains(": ")) && !group.is_list;
        let shape = profile.table_weight * f32::from(group.is_table)
            + profile.several_rows_weight * f32::from(group.rows.len() > 1)
            + profile.form_weight * f32::from(is_form);
        let likeness = similarity(&title, &topics[0]).max(similarity(&title, &topics[1]));
        (likeness + profile.full_rows_weight * full_share + shape + profile.bias, group)
    };
    let best = groups.into_iter().zip(titles).map(fit).max_by(|a, b| a.0.total_cmp(&b.0));
    Ok(best.filter(|(fit, _)| *fit >= profile.min_fit).map(|(_, group)| group))
}

//! Does a text give a field this value?

use std::sync::Arc;

use weirgate_document::{Kind, numbers, one_line, overlaps};

use super::fields::{Ranked, Wanted, key_fits, rank_candidates, read_sheet};
use super::primitives::Primitives;
use crate::tasks::verification::{is_same, whole_kind};
use crate::{DecideError, Field, Label, Shape, Verification};

fn text_field(Label { name, description }: &Label) -> Field {
    Field { name: name.clone(), description: description.clone(), shape: Shape::Text }
}

/// The field is read as `extract` would read it, without a look at the value.
pub async fn verify(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    field: &Label,
    value: &str,
) -> Result<Verification, DecideError> {
    let value = one_line(value);
    let mut field = text_field(field);
    let is_amount = whole_kind(&value).is_some_and(Kind::is_numeric)
        && numbers::read(&value, false).is_some()
        && Wanted::new(&field, "").kind.is_none_or(Kind::is_numeric);
    field.shape = if is_amount { Shape::Number } else { Shape::Text };
    let wanted = Wanted::new(&field, "");
    let sheet = read_sheet(primitives, text, whole_kind(&value).is_none()).await?;
    let fits = key_fits(primitives, &sheet, &[&wanted]).await?;
    let ranking = rank_candidates(primitives, &sheet, (&[&wanted], &fits), &sheet.text.all())
        .await?
        .remove(0);

    let document = &sheet.text.document;
    let least = primitives.profile.extract.min_found_probability;
    let read: Vec<&Ranked> = ranking.iter().filter(|ranked| ranked.probability >= least).collect();
    let matching = read.iter().find(|ranked| {
        is_same(&value, &document.words(ranked.range.clone()), ranked.number, wanted.kind)
    });
    // A longer or shorter cut of the same words is no rival to it.
    let support = |matching: &&Ranked| {
        ranking
            .iter()
            .filter(|other| overlaps(&other.range, &matching.range))
            .map(|other| other.probability)
            .sum::<f32>()
    };
    Ok(Verification {
        probability: matching.map_or(0.0, support).into(),
        found: read
            .iter()
            .filter_map(|ranked| document.excerpt(ranked.range.clone()))
            .map(|excerpt| excerpt.text)
            .collect(),
    })
}

//! Does a text give a field this value?

use std::sync::Arc;

use weirgate_document::{Kind, overlaps, words_of_name};

use super::fields::{Ranked, Wanted, key_fits, rank_candidates, read_sheet};
use super::primitives::Primitives;
use crate::tasks::verification::Claimed;
use crate::{DecideError, Field, Label, Shape, Verification};

/// The field is read as `extract` would read it, without a look at the value.
pub async fn verify(
    primitives: &Primitives<'_>,
    text: &Arc<str>,
    field: &Label,
    value: &str,
) -> Result<Verification, DecideError> {
    let claimed = Claimed::new(field, value);
    let (name, description) = (field.name.clone(), field.description.clone());
    let field = Field { name, description, shape: Shape::Text };
    let with_names = claimed.could_be_name() || Wanted::new(&field, "").owner().is_some();
    let sheet = read_sheet(primitives, text, with_names).await?;
    let document = &sheet.text.document;
    // A foreign text and the caller's words are compared in English, and then as they are written.
    let glossed = document.language().map(|language| {
        let [name, description] = [&words_of_name(&field.name), &field.description];
        let [name, description] = [name, description].map(|words| language.in_english(words));
        Claimed::new(&Label { name, description }, &language.in_english(value))
            .in_day_order(document.day_order())
    });
    // "2 hours 15 minutes" is a quantity, but no number.
    let has_compound =
        sheet.candidates.iter().any(|it| it.kind == Some(Kind::Quantity) && it.number.is_none());
    let is_number = claimed.amount.is_some_and(|amount| {
        amount.number.is_some() && !(amount.measure.is_some() && has_compound)
    });
    let shape = if is_number { Shape::Number } else { Shape::Text };
    let wanted = sheet.wanted(&Field { shape, ..field }, "");
    let fits = key_fits(primitives, &sheet, &[&wanted]).await?;
    let ranking = rank_candidates(primitives, &sheet, (&[&wanted], &fits), &sheet.text.all())
        .await?
        .remove(0);

    let least = primitives.profile.extract.min_found_probability;
    let read: Vec<&Ranked> = ranking.iter().filter(|ranked| ranked.probability >= least).collect();
    // A longer or shorter cut of the same words is no rival to it.
    let support = |ranked: &Ranked| {
        let cuts = ranking.iter().filter(|other| overlaps(&other.range, &ranked.range));
        f64::from(cuts.map(|other| other.probability).sum::<f32>())
    };
    let probability = |ranked: &&Ranked| {
        let (range, read) = (ranked.range.clone(), support(ranked));
        let Some(glossed) = &glossed else {
            return claimed.probability(&document.text, range, read);
        };
        let written = Some(document.written(range.clone())).filter(|_| glossed.could_be_name());
        (glossed.probability(&document.text, range, read))
            .or_else(|| written.and_then(|it| claimed.probability(&it, 0..it.len(), read)))
    };
    Ok(Verification {
        probability: read.iter().find_map(probability).unwrap_or(0.0),
        found: read
            .iter()
            .filter_map(|ranked| document.excerpt(ranked.range.clone()))
            .map(|excerpt| excerpt.text)
            .collect(),
    })
}

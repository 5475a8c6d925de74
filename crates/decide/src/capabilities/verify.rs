//! Does a text give a field this value?

use std::sync::Arc;

use crate::document::patterns::{self, Kind};
use crate::document::{dates, numbers};
use crate::fields::{Field, Ranked, Shape, Wanted};
use crate::{DecideError, Label, Session};

/// A less likely candidate is not reported as read.
const MIN_FOUND_PROBABILITY: f32 = 0.2;

#[derive(Debug)]
pub struct Verification {
    /// 0 unless a span that was read for the field is the value.
    pub probability: f64,
    /// The likeliest first.
    pub found: Vec<String>,
}

/// The kind of a value that is one thing from end to end.
fn whole_kind(value: &str) -> Option<Kind> {
    let value = value.trim().trim_start_matches('(').trim_end_matches(')');
    patterns::values(value)
        .first()
        .filter(|(_, range)| range.len() == value.len())
        .map(|(kind, _)| *kind)
}

/// Compares whole values by their kind: `2520` is `$2,520.00`, and `115` is not `1150`.
fn is_same(value: &str, found: &str, found_number: Option<f64>, wanted: &Wanted) -> bool {
    let letters_and_digits =
        |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let signs = |text: &str| text.replace(|c| !"$€£¥₹%".contains(c), "");
    match (whole_kind(value), found_number) {
        // An order number's leading zeros matter.
        (Some(kind), Some(number))
            if kind.is_numeric() && wanted.kind != Some(Kind::Identifier) =>
        {
            let units = |text: &str| {
                text.rsplit(' ')
                    .next()
                    .unwrap_or_default()
                    .trim_matches(|c: char| !c.is_alphabetic())
                    .trim_end_matches('s')
                    .to_lowercase()
            };
            let has_other_unit = kind == Kind::Quantity
                && whole_kind(found) == Some(Kind::Quantity)
                && units(value) != units(found);
            let has_other_sign = !signs(value).is_empty()
                && !signs(found).is_empty()
                && signs(value) != signs(found);
            (numbers::read(value, false) == Some(number) || value.trim() == found)
                && !has_other_unit
                && !has_other_sign
        }
        (Some(Kind::Email | Kind::Url), _) => value.trim().eq_ignore_ascii_case(found),
        (Some(Kind::Date), _) if dates::are_same_day(value, found).is_some() => {
            dates::are_same_day(value, found) == Some(true)
        }
        _ => {
            !letters_and_digits(value).is_empty()
                && letters_and_digits(value) == letters_and_digits(found)
        }
    }
}

impl Verification {
    /// For the one value that an engine read for the field.
    pub(crate) fn of_reading(field: &Label, value: &str, found: String, probability: f64) -> Self {
        let number = whole_kind(&found)
            .filter(|kind| kind.is_numeric())
            .and_then(|_| numbers::read(&found, false));
        let matches = is_same(
            &crate::grammar::one_line(value),
            &found,
            number,
            &Wanted::new(&text_field(field), ""),
        );
        Self { probability: if matches { probability.max(0.5) } else { 0.0 }, found: vec![found] }
    }
}

fn text_field(Label { name, description }: &Label) -> Field {
    Field { name: name.clone(), description: description.clone(), shape: Shape::Text }
}

impl Session<'_> {
    /// The field is read as `extract` would read it, without a look at the value.
    pub async fn verify(
        &self,
        text: &Arc<str>,
        field: &Label,
        value: &str,
    ) -> Result<Verification, DecideError> {
        let value = crate::grammar::one_line(value);
        let mut field = text_field(field);
        let is_amount = whole_kind(&value).is_some_and(Kind::is_numeric)
            && numbers::read(&value, false).is_some()
            && Wanted::new(&field, "").kind.is_none_or(Kind::is_numeric);
        field.shape = if is_amount { Shape::Number } else { Shape::Text };
        let wanted = Wanted::new(&field, "");
        let sheet = self.sheet(text, whole_kind(&value).is_none()).await?;
        let fits = self.key_fits(&sheet, &[&wanted]).await?;
        let ranking = self.rank(&sheet, (&[&wanted], &fits), &sheet.text.all()).await?.remove(0);

        let document = &sheet.text.document;
        let read: Vec<&Ranked> =
            ranking.iter().filter(|ranked| ranked.probability >= MIN_FOUND_PROBABILITY).collect();
        let matching = read.iter().find(|ranked| {
            is_same(&value, &document.words(ranked.range.clone()), ranked.number, &wanted)
        });
        // A longer or shorter cut of the same words is no rival to it.
        let support = |matching: &&Ranked| {
            ranking
                .iter()
                .filter(|other| crate::document::overlaps(&other.range, &matching.range))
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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_values_are_compared_by_kind() {
        let wanted = Wanted::new(
            &Field { name: "total".into(), description: String::new(), shape: Shape::Text },
            "",
        );
        for (value, found, expected) in [
            ("2520", "$2,520.00", true),
            ("115", "1150", false),
            ("1.50", "150", false),
            ("€20", "$20", false),
            ("30 days", "30 months", false),
            ("2027-03-14", "14 March 2027", true),
            ("inv 204", "INV-204", true),
            ("Ida", "Ida Brandt", false),
        ] {
            let number = numbers::read(found, false)
                .filter(|_| whole_kind(found).is_some_and(Kind::is_numeric));
            assert_eq!(is_same(value, found, number, &wanted), expected, "{value} and {found}");
        }
    }
}

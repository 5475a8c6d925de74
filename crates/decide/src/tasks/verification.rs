//! Whether what was read for a field is the caller's value.

use weirgate_document::english::kind_asked_by;
use weirgate_document::{Kind, dates, numbers, one_line, patterns, words_of_name};

use super::Label;

#[derive(Debug)]
pub struct Verification {
    /// 0 unless a span that was read for the field is the value.
    pub probability: f64,
    /// The likeliest first.
    pub found: Vec<String>,
}

/// The kind of a value that is one thing from end to end.
pub fn whole_kind(value: &str) -> Option<Kind> {
    let value = value.trim().trim_start_matches('(').trim_end_matches(')');
    patterns::values(value)
        .first()
        .filter(|(_, range)| range.len() == value.len())
        .map(|(kind, _)| *kind)
}

/// Compares whole values by their kind: `2520` is `$2,520.00`, and `115` is not `1150`.
pub fn is_same(value: &str, found: &str, found_number: Option<f64>, asked: Option<Kind>) -> bool {
    let letters_and_digits =
        |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let signs = |text: &str| text.replace(|c| !"$€£¥₹%".contains(c), "");
    match (whole_kind(value), found_number) {
        // An order number's leading zeros matter.
        (Some(kind), Some(number)) if kind.is_numeric() && asked != Some(Kind::Identifier) => {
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
        _ if dates::is_moment(value) => {
            dates::agreement(value, found, 0..found.len(), dates::DayOrder::default()).is_some()
        }
        _ => {
            !letters_and_digits(value).is_empty()
                && letters_and_digits(value) == letters_and_digits(found)
        }
    }
}

impl Verification {
    /// For the one value that an engine read for the field.
    pub(crate) fn of_found(field: &Label, value: &str, found: String, probability: f64) -> Self {
        let number = whole_kind(&found)
            .filter(|kind| kind.is_numeric())
            .and_then(|_| numbers::read(&found, false));
        let asked = kind_of_field(&words_of_name(&field.name), &one_line(&field.description));
        let matches = is_same(&one_line(value), &found, number, asked);
        Self { probability: if matches { probability.max(0.5) } else { 0.0 }, found: vec![found] }
    }
}

/// The kind of value that a field's name asks for, or else its description.
pub fn kind_of_field(name: &str, description: &str) -> Option<Kind> {
    kind_asked_by(name).or_else(|| kind_asked_by(description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_values_are_compared_by_kind() {
        let asked = kind_of_field("total", "");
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
            assert_eq!(is_same(value, found, number, asked), expected, "{value} and {found}");
        }
    }
}

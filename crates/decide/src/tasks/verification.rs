//! Whether what was read for a field is the caller's value.

use std::ops::Range;

use weirgate_document::dates::{self, Certainty, DayOrder};
use weirgate_document::english::kind_asked_by;
use weirgate_document::numbers::{self, Amount, Currency};
use weirgate_document::{Excerpt, Kind, is_inside_word, one_line, patterns, words_of_name};

use super::Label;

/// Fewer digits than this are no phone's number without its country.
const MIN_NATIONAL_DIGITS: usize = 7;

#[derive(Debug)]
pub struct Verification {
    /// 0 unless a span that was read for the field is the value.
    pub probability: f64,
    /// The likeliest first.
    pub found: Vec<String>,
}

/// The caller's value, as its field makes it read.
pub struct Claimed {
    value: String,
    asked: Option<Kind>,
    /// Set if the value is one amount from end to end, and the field may hold one.
    pub amount: Option<Amount>,
    /// That of the text, if more is known of it than its words show.
    day_order: Option<DayOrder>,
}

/// The kind of a value that is one thing from end to end.
pub fn whole_kind(value: &str) -> Option<Kind> {
    let value = value.trim().trim_start_matches('(').trim_end_matches(')');
    patterns::values(value)
        .first()
        .filter(|(_, range)| range.len() == value.len())
        .map(|(kind, _)| *kind)
}

/// The leading zeros of a postcode or an order's number matter.
fn is_code(value: &str) -> bool {
    value.len() > 3 && value.starts_with('0') && value.bytes().all(|byte| byte.is_ascii_digit())
}

impl Claimed {
    pub fn new(field: &Label, value: &str) -> Self {
        let (name, value) = (words_of_name(&field.name), one_line(value));
        let asked = kind_of_field(&name, &one_line(&field.description));
        // The field's name tells metres from millions, as a key does in a document.
        let keyed = format!("{name}: {value}");

        let is_amount = whole_kind(&value).is_some_and(Kind::is_numeric)
            && asked.map_or(!is_code(&value), Kind::is_numeric);
        let amount = numbers::amount_at(&keyed, keyed.len() - value.len()..keyed.len(), false)
            .filter(|amount| is_amount && (amount.number.is_some() || amount.measure.is_some()));
        Self { value, asked, amount, day_order: None }
    }

    pub fn in_day_order(self, order: DayOrder) -> Self {
        Self { day_order: Some(order), ..self }
    }

    pub fn could_be_name(&self) -> bool {
        whole_kind(&self.value).is_none() && !dates::is_moment(&self.value)
    }

    /// The probability that it is the field's value, where `range` of `text` is that with
    /// probability `read`. `None` if the two differ. Whole values are compared by their kind:
    /// `2520` is `$2,520.00`, and `115` is not `1150`.
    pub fn probability(&self, text: &str, range: Range<usize>, read: f64) -> Option<f64> {
        Some(match self.agreement(text, range)? {
            Certainty::Settled => read,
            Certainty::Hinted => read.min(read.midpoint(0.5)),
            Certainty::Ambiguous => read.min(0.5),
        })
    }

    fn stands_at(&self, text: &str, start: usize) -> bool {
        let end = start + self.value.len();
        text.get(start..end).is_some_and(|written| written.eq_ignore_ascii_case(&self.value))
            && self.value.ends_with(char::is_alphabetic)
            && !is_inside_word(text, end)
    }

    fn agreement(&self, text: &str, range: Range<usize>) -> Option<Certainty> {
        let found = one_line(&text[range.clone()].replace('|', " "));
        let is_number = whole_kind(&found).is_some_and(Kind::is_numeric);
        let is_same = match (self.amount, whole_kind(&self.value)) {
            _ if self.value == found => !found.is_empty(),
            (Some(claimed), _) => {
                let amount = numbers::amount_at(text, range, numbers::uses_decimal_comma(text))?;
                let is_amount = is_number && (self.asked.is_some() || !is_code(&found));
                is_amount && are_same_amount(claimed, amount, text)
            }
            // The text, too, goes on to say what it counts, as in "12 boxes".
            _ if is_number
                && self.value.starts_with(&found)
                && self.stands_at(text, range.start) =>
            {
                true
            }
            _ if self.asked != Some(Kind::Identifier) && dates::is_moment(&self.value) => {
                let order = self.day_order.unwrap_or_else(|| DayOrder::of(text));
                return dates::agreement(&self.value, text, range, order);
            }
            (_, Some(Kind::Email)) => self.value.eq_ignore_ascii_case(&found),
            (_, Some(Kind::Url)) => bare_link(&self.value) == bare_link(&found),
            (_, kind) if [kind, self.asked].contains(&Some(Kind::Phone)) => {
                are_same_phone(&self.value, &found)
            }
            _ => are_same_words(&self.value, &found),
        };
        is_same.then_some(Certainty::Settled)
    }
}

/// A bare number matches an amount of any currency or unit.
fn are_same_amount(claimed: Amount, found: Amount, text: &str) -> bool {
    if let Some((claimed, found)) = claimed.measure.zip(found.measure) {
        return claimed == found;
    }
    let is_bare = [claimed.kind, found.kind].contains(&Kind::Number);
    claimed.number.is_some()
        && claimed.number == found.number
        && (is_bare || claimed.kind == found.kind)
        && claimed.currency.is_none_or(|currency| allows(text, found.currency, currency))
}

/// Where an amount has no currency, or only a `$`, the rest of its text may say which it is.
fn allows(text: &str, written: Option<Currency>, claimed: Currency) -> bool {
    let mut named = numbers::currencies(text);
    named.retain(|named| written.is_none_or(|written| named.is_narrower_than(written)));
    written.is_none_or(|written| written.agrees_with(claimed))
        && (named.is_empty() || named.iter().any(|named| named.agrees_with(claimed)))
}

/// Without what a person leaves out in writing it.
fn bare_link(link: &str) -> String {
    let link = link.to_lowercase();
    let link = link.trim_start_matches("https://").trim_start_matches("http://");
    link.trim_start_matches("www.").trim_end_matches('/').to_owned()
}

/// One of the two may leave out the country's code.
fn are_same_phone(left: &str, right: &str) -> bool {
    let digits = |phone: &str| phone.replace("(0)", "").replace(|c: char| !c.is_alphanumeric(), "");
    let is_national_form = |national: &str, full: &str| {
        let own = digits(national);
        let own = own.trim_start_matches('0');
        let has_country = digits(full).strip_suffix(own).is_some_and(|code| code.len() <= 3);
        let differ_in_form = full.starts_with('+') && !national.starts_with('+');
        differ_in_form && has_country && own.len() >= MIN_NATIONAL_DIGITS
    };
    (!digits(left).is_empty() && digits(left).eq_ignore_ascii_case(&digits(right)))
        || is_national_form(left, right)
        || is_national_form(right, left)
}

/// By their letters and digits, and the few marks that change what those mean.
fn are_same_words(left: &str, right: &str) -> bool {
    let [(left, left_marks), (right, right_marks)] = [left, right].map(|text| {
        let (mut kept, mut marks) = (String::new(), Vec::new());
        let mut characters = text.chars().flat_map(char::to_lowercase).peekable();
        let mut last = ' ';
        while let Some(character) = characters.next() {
            let next = characters.peek().copied().unwrap_or(' ');
            // "C++" is not "C#", nor "A-" "A+".
            let is_grade = "+#-".contains(character)
                && (last.is_alphabetic() || last == '+')
                && (character == '+' && next == '+' || next == ' ')
                && (kept.len() <= 3 || characters.peek().is_none());
            if character.is_alphanumeric() || is_grade {
                kept.push(character);
            } else if character != ' ' && last.is_numeric() && next.is_numeric() {
                marks.push((kept.len(), character == '.'));
            }
            last = character;
        }
        (kept, marks)
    });
    // An identifier may be written without its dashes, but "2.1" is not "21", nor "1-23" "12-3".
    let places = |marks: &[(usize, bool)]| marks.iter().map(|mark| mark.0).collect::<Vec<_>>();
    let are_marks_alike = match (&left_marks[..], &right_marks[..]) {
        ([], [(_, is_point)]) | ([(_, is_point)], []) => !is_point,
        ([], _) | (_, []) => true,
        (left, right) => places(left) == places(right),
    };
    !left.is_empty() && left == right && are_marks_alike
}

impl Verification {
    /// For the one value that an engine copied from `text` for the field.
    pub(crate) fn of_found(claimed: &Claimed, text: &str, found: Excerpt, read: f64) -> Self {
        let start = text.char_indices().nth(found.start).map_or(0, |(byte, _)| byte);
        // What is read in an image is not in the text.
        let (text, start) = if text[start..].starts_with(&found.text) {
            (text, start)
        } else {
            (found.text.as_str(), 0)
        };
        let probability = claimed.probability(text, start..start + found.text.len(), read.max(0.5));
        Self { probability: probability.unwrap_or(0.0), found: vec![found.text] }
    }
}

/// The kind of value that a field's name asks for, or else its description.
pub fn kind_of_field(name: &str, description: &str) -> Option<Kind> {
    kind_asked_by(name).or_else(|| kind_asked_by(description))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The part of `text` between braces is what was read.
    fn probability(name: &str, value: &str, text: &str) -> Option<f64> {
        let field = Label { name: name.into(), description: String::new() };
        let range = text.find('{').unwrap()..text.find('}').unwrap() - 1;
        Claimed::new(&field, value).probability(&text.replace(['{', '}'], ""), range, 1.0)
    }

    fn assert_verdicts(cases: &[(&str, &str, &str, bool)]) {
        let is_wrong = |(name, value, text, expected): &&(&str, &str, &str, bool)| {
            probability(name, value, text).is_some() != *expected
        };
        let wrong: Vec<_> = cases.iter().filter(is_wrong).collect();
        assert!(wrong.is_empty(), "{wrong:?}");
    }

    #[test]
    fn amounts_are_compared_by_size_sign_currency_and_unit() {
        assert_verdicts(&[
            ("total", "2520", "{$2,520.00}", true),
            ("total", "115", "{1150}", false),
            ("total", "1.50", "{150}", false),
            ("total", "€20", "{$20}", false),
            ("total", "GBP 90.00", "{CHF 90.00}", false),
            ("total", "90 euros", "{€90}", true),
            ("total", "USD 90", "{$90}", true),
            ("total", "USD 90", "{90.00}", true),
            ("total", "USD 90", "{$90}\nAll prices are in CAD", false),
            ("total", "USD 90", "Total (EUR): {90.00}", false),
            ("total", "3000000", "{$3 million}", true),
            ("total", "3", "{$3 million}", false),
            ("total", "40", "{40.00-}", false),
            ("total", "-40", "({40.00})", true),
            ("total", "20%", "{$20}", false),
            ("term", "30 days", "{30 months}", false),
            ("term", "30 days", "{30 business days}", false),
            ("term", "2 years", "{24 months}", true),
            ("term", "90 minutes", "{1 hour 30 minutes}", true),
            ("weight", "5 pounds", "{5 lbs}", true),
            ("weight", "500mg", "{500 g}", false),
        ]);
    }

    #[test]
    fn other_values_are_compared_by_their_kind() {
        assert_verdicts(&[
            ("sent", "2027-03-14", "{14 March 2027} 09:30", true),
            ("sent", "2027-03-14T10:30", "{14 March 2027} 09:30", false),
            ("order number", "inv 204", "{INV-204}", true),
            ("order number", "204", "{0204}", false),
            ("order number", "12345", "{12-345}", true),
            ("order number", "123-45", "{12-345}", false),
            ("zip", "2134", "{02134}", false),
            ("quantity", "12 boxes", "{12} Boxes", true),
            ("quantity", "12 pallets", "{12} boxes", false),
            ("release", "v2.1", "{v21}", false),
            ("language", "C#", "{C++}", false),
            ("blood type", "AB-", "{AB+}", false),
            ("phone", "+44 20 7946 0000", "{020 7946 0000}", true),
            ("phone", "+44 20 7946 0000", "{+33 20 7946 0000}", false),
            ("website", "https://example.com/", "{www.example.com}", true),
            ("tenant", "Ida", "{Ida Brandt}", false),
        ]);
    }

    #[test]
    fn a_date_that_reads_both_ways_is_an_even_chance() {
        let due = |text| ["2027-04-03", "2027-03-04"].map(|day| probability("due", day, text));
        assert_eq!(due("{03/04/2027}"), [Some(0.5); 2]);
        assert_eq!(due("{03/04/2027}, sent 25/03/2027"), [Some(1.0), None]);
    }
}

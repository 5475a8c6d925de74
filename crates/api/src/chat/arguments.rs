//! The arguments that a turn really gives, and how they amend those of earlier turns.

use std::collections::HashMap;

use serde_json::Value;
use weirgate_decide::{CallingProfile, Evidence, Extraction};

use super::optional::is_blank;

fn value_at<'data>(data: &'data mut Value, path: &str) -> Option<&'data mut Value> {
    // A name may hold a dot, which the path does not escape.
    if data.get(path).is_some() {
        return data.get_mut(path);
    }
    let (name, rest) = path.split_once('.')?;
    value_at(data.get_mut(name)?, rest)
}

/// The extracted data, with null for each guess. A list's rows are left as they were read.
///
/// It was extracted from `lead` and then `text`, but only `text` is the user's.
pub fn given(extraction: Extraction, lead: &str, text: &str, profile: &CallingProfile) -> Value {
    let Extraction { mut data, evidence } = extraction;
    let mut best_by_place = HashMap::new();
    for Evidence { place, probability, .. } in evidence.iter().filter(|it| it.place.is_some()) {
        let best = best_by_place.entry(place).or_insert(*probability);
        *best = probability.max(*best);
    }
    let (text, lead_length) = (text.to_lowercase(), lead.chars().count());
    for Evidence { path, probability, place } in &evidence {
        let Some(value) = value_at(&mut data, path).filter(|it| !it.is_null()) else { continue };
        let is_named = |name: &Value| {
            name.as_str().is_some_and(|name| text.contains(&name.to_lowercase().replace('_', " ")))
        };
        let least = match best_by_place.get(place) {
            // Another argument has a better claim to the same words.
            Some(best) if best > probability => profile.sure_probability,
            Some(_) => profile.least_stated_probability,
            None if is_named(value) || value.is_array() => profile.least_stated_probability,
            None => profile.least_implied_probability,
        };
        let is_of_lead = match place {
            Some(place) => place.start < lead_length,
            None => lead_length > 0 && value.is_string() && !is_named(value),
        };
        if *probability < least || is_of_lead {
            *value = Value::Null;
        }
    }
    data
}

fn overlay(earlier: &mut Value, later: Value) {
    match (earlier, later) {
        (Value::Object(earlier), Value::Object(later)) => {
            for (name, value) in later {
                overlay(earlier.entry(name).or_insert(Value::Null), value);
            }
        }
        (_, Value::Null) => {}
        (earlier, later) => *earlier = later,
    }
}

fn bare(words: &str) -> &str {
    words.trim_matches(|sign: char| !sign.is_alphanumeric())
}

/// `A-1042` and `B-7730` have one form.
fn have_one_form(left: &str, right: &str) -> bool {
    let class = |sign: char| match sign {
        _ if sign.is_numeric() => '9',
        _ if sign.is_alphabetic() => 'a',
        _ => sign,
    };
    left.chars().map(class).eq(right.chars().map(class))
}

/// A correction seldom names its field, but a code tells it by its form.
fn corrected_code(arguments: &Value, text: &str) -> Option<(String, String)> {
    let codes = arguments.as_object()?.iter().filter_map(|(name, value)| {
        Some((name, value.as_str().filter(|code| code.contains(char::is_numeric))?))
    });
    let mut corrections = codes.flat_map(|(name, code)| {
        let words = text.split_whitespace().map(bare);
        let alike = words.filter(move |word| *word != code && have_one_form(word, code));
        alike.map(move |word| (name.clone(), word.to_owned()))
    });
    corrections.next().filter(|_| corrections.next().is_none())
}

/// Lays what was `found` in a turn's `text` over `arguments`. Returns whether any value changed.
pub fn amend(arguments: &mut Value, found: Value, text: &str) -> bool {
    if is_blank(&found) {
        let Some((name, code)) = corrected_code(arguments, text) else {
            overlay(arguments, found);
            return false;
        };
        arguments[name] = code.into();
        return true;
    }
    let before = arguments.clone();
    overlay(arguments, found);
    *arguments != before
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn amended(mut arguments: Value, found: Value, text: &str) -> (Value, bool) {
        let has_changed = amend(&mut arguments, found, text);
        (arguments, has_changed)
    }

    #[test]
    fn a_later_value_replaces_only_its_own_argument() {
        let (earlier, later) =
            (json!({ "from": "a", "to": "b" }), json!({ "from": null, "to": "c" }));
        assert_eq!(amended(earlier, later, "c"), (json!({ "from": "a", "to": "c" }), true));
    }

    #[test]
    fn a_code_is_corrected_by_one_of_its_form_and_by_no_other_word() {
        let after = |text| amended(json!({ "to": "K-204" }), json!({ "to": null }), text);
        assert_eq!(after("Not K-204 but L-377."), (json!({ "to": "L-377" }), true));
        assert_eq!(after("Thanks, 10 out of 10"), (json!({ "to": "K-204" }), false));
    }
}

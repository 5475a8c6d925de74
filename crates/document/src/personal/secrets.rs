//! Passwords, keys and user names, which have no spelling of their own and follow their label.

use std::ops::Range;

use super::cues::Cues;
use super::form::Form;
use super::{Certainty, Finding};
use crate::english::personal::SETTING_VERBS;
use crate::range_of;

const LONGEST_BYTES: usize = 2_048;
const SHORTEST_KEY_BYTES: usize = 12;
/// As in "password for the portal is …".
const WORDS_BEFORE_VERB: usize = 4;

pub fn find(text: &str, cues: &Cues) -> Vec<Finding> {
    let mut found = Vec::new();
    for form in [Form::Password, Form::ApiKey, Form::Username] {
        let labelled = cues.ends_of(form).filter_map(|end| after_label(text, end, form));
        let cells = cues.cells_of(form).map(|cell| (cell, Certainty::Likely));
        let least_bytes = if form == Form::ApiKey { SHORTEST_KEY_BYTES } else { 3 };
        for (range, certainty) in labelled.chain(cells) {
            let value = &text[range.clone()];
            let is_word = value.contains(char::is_alphanumeric) && !value.contains(' ');
            // A user who is named by an address is found as that.
            let is_mail = form == Form::Username && value.contains('@');
            if value.len() >= least_bytes && is_word && !is_mail {
                found.push(Finding { form, range, certainty, is_cued: true });
            }
        }
    }
    found
}

fn after_label(text: &str, end: usize, form: Form) -> Option<(Range<usize>, Certainty)> {
    let rest = text[end..text.floor_char_boundary(end + LONGEST_BYTES)].lines().next()?;
    let unquoted = rest.trim_start_matches(['"', '\'', ' ']);
    let is_odd = |word: &str| {
        word.len() > 4
            && word.chars().skip(1).any(|c| !c.is_lowercase() && !"-'’/".contains(c))
            && word.contains(|c: char| !c.is_uppercase())
    };
    if let Some(assigned) = unquoted.strip_prefix([':', '=']) {
        let (value, is_quoted) = first_value(assigned)?;
        // In "Password: please reset it", the first word is no password.
        let after = &rest[range_of(rest, value).end..];
        let is_prose = assigned.starts_with(' ')
            && after.strip_prefix(' ').is_some_and(|it| it.starts_with(char::is_alphabetic));
        return (is_quoted || is_odd(value) || !is_prose)
            .then(|| (range_of(text, value), Certainty::Certain));
    }
    let words = rest.strip_prefix(' ')?.split(' ').take(WORDS_BEFORE_VERB + 1);
    let verb = words.filter(|word| SETTING_VERBS.contains(&word.trim_end_matches(':'))).last();
    let from = verb.map_or(0, |verb| range_of(rest, verb).end);
    let next = first_value(rest).filter(|(value, _)| is_odd(value));
    let (value, is_quoted) = next.or_else(|| first_value(&rest[from..]))?;
    let is_plausible = is_odd(value) || (is_quoted && (verb.is_some() || form == Form::Username));
    is_plausible.then(|| (range_of(text, value), Certainty::Likely))
}

/// The first word, or what stands in quotes; and whether it did.
fn first_value(text: &str) -> Option<(&str, bool)> {
    let text = text.trim_start_matches(' ');
    let quotes = ['"', '\'', '`', '“', '”'];
    match text.strip_prefix(quotes) {
        Some(quoted) => Some((quoted.split(quotes).next()?, true)),
        None => {
            let word = text.split([' ', '"', ';']).next()?;
            // In a query, the next parameter ends it.
            let word = word.split_once('&').filter(|it| it.1.contains('=')).map_or(word, |it| it.0);
            Some((word.trim_end_matches(['.', ',', ')', '?']), false))
        }
    }
}

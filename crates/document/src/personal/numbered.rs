//! Applies the rules to a text.

use std::ops::Range;

use super::cues::{Cue, Cues};
use super::form::Form;
use super::rules::{Needs, RULES, Rule};
use super::subjects::Subject;
use super::{Certainty, Finding, continues_list};
use crate::is_inside_word;

/// No neighbour that matters is longer.
const NEIGHBOUR_BYTES: usize = 12;

pub fn find(text: &str, cues: &Cues) -> Vec<Finding> {
    let is_possible =
        |rule: &&Rule| rule.needs < Needs::NearCue || cues.ends_of(rule.form).next().is_some();
    RULES.iter().filter(is_possible).flat_map(|rule| scan(text, cues, rule)).collect()
}

fn scan(text: &str, cues: &Cues, rule: &Rule) -> Vec<Finding> {
    let mut found: Vec<Finding> = Vec::new();
    let mut from = 0;
    while let Some(matched) = rule.pattern.find_at(text, from) {
        let start = matched.start();
        let listed = found.last().filter(|last| continues_list(&text[last.range.end..start]));
        let read = |end: usize| read(text, cues, rule, start..end, listed);
        // A pattern may run on into the next number, so shorter readings are tried too.
        let breaks = matched.as_str().rmatch_indices([' ', '\n', ',', '.', '/']);
        let mut ends = [matched.end()].into_iter().chain(breaks.map(|(at, _)| start + at));
        let finding = if is_inside_word(text, start) { None } else { ends.find_map(read) };
        let word = text[start..].bytes().take_while(u8::is_ascii_alphanumeric).count();
        let next_word = text.ceil_char_boundary(start + word.max(1));
        from = finding.as_ref().map_or(next_word, |finding| finding.range.end);
        found.extend(finding);
    }
    found
}

/// `listed` is the value before it in a list, whose cue it shares.
fn read(
    text: &str,
    cues: &Cues,
    rule: &Rule,
    range: Range<usize>,
    listed: Option<&Finding>,
) -> Option<Finding> {
    let value = &text[range.clone()];
    if !value.ends_with(char::is_alphanumeric) || is_inside_word(text, range.end) {
        return None;
    }
    let cue = cues.of(&range);
    let own = cue.filter(|cue| cue.names(rule.form));
    let is_direct = own.is_some_and(|cue| cue.is_direct);
    let is_cued = own.is_some() || (cue.is_none() && listed.is_some_and(|last| last.is_cued));
    let is_denied = |cue: Cue| cue.is_direct && !matches!(cue.subject, Subject::Forms(_));
    let is_denied = cue.is_some_and(is_denied);
    let certainty = match rule.needs {
        // One in ten of all long numbers passes a card's check.
        Needs::Nothing if is_denied && rule.form == Form::Card => {
            value.contains([' ', '-']).then_some(Certainty::Doubtful)?
        }
        Needs::Nothing => Certainty::Certain,
        Needs::NoDenial | Needs::NearCue | Needs::DirectCue if is_direct => Certainty::Certain,
        Needs::NoDenial if !is_denied => Certainty::Likely,
        Needs::NearCue if is_cued => Certainty::Likely,
        Needs::Doubt if is_direct || (is_cued && value.len() > 13) => Certainty::Doubtful,
        _ => return None,
    };
    let [before, after] = crowding(text, &range);
    let neighbours = usize::from(before && listed.is_none()) + usize::from(after);
    let room = usize::from(rule.needs == Needs::Nothing || is_direct);
    (neighbours <= room && !is_glued(text, &range, is_direct) && (rule.check)(value))
        .then_some(Finding { form: rule.form, range, certainty, is_cued })
}

/// Whether it is a part of a longer code, of a date or of an amount.
fn is_glued(text: &str, range: &Range<usize>, is_announced: bool) -> bool {
    fn glues(mut outward: impl Iterator<Item = char>, edge_digits: usize, is_label: bool) -> bool {
        let (joint, far) = (outward.next(), outward.next().unwrap_or(' '));
        match joint {
            Some('-') => far.is_ascii_digit() || (far.is_ascii_alphabetic() && !is_label),
            Some('.') => far.is_ascii_digit(),
            Some('/' | ':') => far.is_ascii_digit() && (1..=2).contains(&edge_digits),
            joint => joint.is_some_and(|joint| "$€£¥₹%".contains(joint)),
        }
    }
    let value = &text[range.clone()];
    let first = value.bytes().take_while(u8::is_ascii_digit).count();
    let last = value.bytes().rev().take_while(u8::is_ascii_digit).count();
    let is_sum = value.starts_with('+') && text[..range.start].ends_with(char::is_numeric);
    is_sum
        || glues(text[..range.start].chars().rev(), first, is_announced)
        || glues(text[range.end..].chars(), last, false)
}

/// Whether a spaced number has one more group of digits before it, and after it.
fn crowding(text: &str, range: &Range<usize>) -> [bool; 2] {
    fn has_group(mut outward: impl Iterator<Item = u8>) -> bool {
        let is_spaced = outward.next() == Some(b' ');
        let near: Vec<u8> = outward.take(NEIGHBOUR_BYTES).collect();
        let count = near.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let goes_on = near.iter().skip(count).take(2).take_while(|it| !it.is_ascii_whitespace());
        is_spaced
            && (3..=4).contains(&count)
            && !goes_on.copied().any(|b| b.is_ascii_alphanumeric())
    }
    let value = &text[range.clone()];
    let is_spaced = value.contains(' ');
    [
        is_spaced
            && value.starts_with(char::is_numeric)
            && has_group(text[..range.start].bytes().rev()),
        is_spaced && has_group(text[range.end..].bytes()),
    ]
}

//! Finds the signature and the disclaimers at the foot of a message.

use std::sync::LazyLock;

use regex::Regex;

use crate::english::is_function_word;
use crate::english::mail::{
    CLOSINGS, DEVICE_LINES, DISCLAIMER_MARKS, DISCLAIMER_STARTS, GREETINGS, POSTSCRIPTS,
};
use crate::pattern;

/// A longer foot is a part of the text.
const MAX_SIGNATURE_LINES: usize = 16;
const MAX_DISCLAIMER_LINES: usize = 24;
/// Only so many lines at the end of a message can be its foot.
const MAX_FOOT_LINES: usize = 80;

static CLOSING: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?i-u)^(?:{CLOSINGS})(?:[,.!]?$|, )")));
static GREETING: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?i-u)^(?:{GREETINGS})\b")));
static POSTSCRIPT: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?i-u)^(?:{POSTSCRIPTS})[.:, ]")));
static DEVICE: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i-u)^(?:{DEVICE_LINES})")));
static DISCLAIMER_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?i-u)^[*_ -]*(?:{DISCLAIMER_STARTS})")));
static DISCLAIMER_MARK: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?i-u){DISCLAIMER_MARKS}")));
static CONTACT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\S@\S|www\.|https?://|[0-9]{3}[ ).-]+[0-9]{3,4}"));
/// What has a price is an invoice's foot, and nobody's signature.
static AMOUNT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\p{Sc} ?[0-9]|[0-9] ?\p{Sc}|(?:^| )[0-9,]+[.,][0-9]{2}(?: |$)"));

pub fn is_greeting(line: &str) -> bool {
    GREETING.is_match(line) && line.split_whitespace().nth(3).is_none()
}

/// Two to four words with capitals, as a person's name has them.
pub fn is_full_name(line: &str) -> bool {
    is_name(line) && line.split_whitespace().nth(1).is_some()
}

fn is_name(line: &str) -> bool {
    let is_part = |word: &str| {
        word.starts_with(char::is_uppercase)
            && word.chars().all(|it| it.is_alphabetic() || "-.'’".contains(it))
    };
    let mut words = line.split_whitespace();
    !line.is_empty() && words.by_ref().take(4).all(is_part) && words.next().is_none()
}

/// A name, which a title may follow.
fn starts_with_name(line: &str) -> bool {
    line.split(['|', ',', '–', '—']).map(str::trim).find(|it| !it.is_empty()).is_some_and(is_name)
}

fn is_sentence(line: &str) -> bool {
    let small = line.split_whitespace().filter(|word| word.chars().all(char::is_lowercase));
    let (count, function_words) =
        small.fold((0, 0), |(all, own), word| (all + 1, own + usize::from(is_function_word(word))));
    (count >= 4 && function_words >= 2) || line.ends_with('?')
}

/// For each of a message's trimmed lines, whether it belongs to the signature. `is_mail` says that
/// the text has headers or quotes.
pub fn find(lines: &[&str], is_mail: bool) -> Vec<bool> {
    let mut marks = vec![false; lines.len()];
    let first = lines.len().saturating_sub(MAX_FOOT_LINES);
    for at in first..lines.len() {
        let is_device = DEVICE.is_match(lines[at]) && lines[at].split(' ').nth(7).is_none();
        let count = if is_device { 1 } else { disclaimer_lines(&lines[at..]) };
        marks[at..at + count].fill(true);
    }
    let opening = lines.iter().find(|line| !line.is_empty());
    let is_mail = is_mail || opening.is_some_and(|line| GREETING.is_match(line));
    let open: Vec<usize> = (first..lines.len()).filter(|&at| !marks[at]).collect();
    let open_lines: Vec<&str> = open.iter().map(|&at| lines[at]).collect();
    for at in 0..open.len() {
        let (above, rest) = open_lines.split_at(at);
        let end = rest.iter().position(|line| POSTSCRIPT.is_match(line)).unwrap_or(rest.len());
        if let Some(start) = start_in(&rest[..end], above, is_mail) {
            open[at + start..at + end].iter().for_each(|&line| marks[line] = true);
            break;
        }
    }
    marks
}

/// How many lines the disclaimer has with which `lines` open.
fn disclaimer_lines(lines: &[&str]) -> usize {
    if !DISCLAIMER_START.is_match(lines[0]) {
        return 0;
    }
    let count = lines.iter().take(MAX_DISCLAIMER_LINES).take_while(|it| !it.is_empty()).count();
    let paragraph = lines[..count].join(" ");
    // No disclaimer speaks of "I", or names a price.
    let is_personal = paragraph.split(' ').any(|word| matches!(word, "I" | "my" | "me"));
    let is_disclaimer = DISCLAIMER_MARK.is_match(&paragraph) && !AMOUNT.is_match(&paragraph);
    if is_disclaimer && !is_personal { count } else { 0 }
}

/// Where the signature starts, if `foot` opens with a sign of one. A closing and the name below it
/// stay in the message.
fn start_in(foot: &[&str], above: &[&str], is_mail: bool) -> Option<usize> {
    let opening = *foot.first()?;
    let signed = CLOSING.find(opening).map(|closing| &opening[closing.end()..]);
    let is_closing = signed.is_some_and(|it| it.is_empty() || is_name(it))
        && opening.contains(char::is_lowercase);
    let is_blank = |line: &&str| !line.contains(char::is_alphanumeric);
    let is_bare_name = above.last().is_some_and(is_blank) && starts_with_name(opening);
    if opening != "--" && !is_closing && !is_bare_name {
        return None;
    }
    let filled: Vec<usize> = (1..foot.len()).filter(|&at| !foot[at].is_empty()).collect();
    if filled.len() > MAX_SIGNATURE_LINES || foot.iter().any(|line| AMOUNT.is_match(line)) {
        return None;
    }
    let name = *filled.first()?;
    let has_contact = || foot.iter().any(|line| CONTACT.is_match(line));
    if opening == "--" {
        return (is_mail || starts_with_name(foot[name]) || has_contact()).then_some(0);
    }
    let has_sentence = foot.iter().any(|line| is_sentence(line));
    if is_closing && signed != Some("") {
        return (has_contact() && !has_sentence).then_some(1);
    }
    if is_closing {
        // A signature may go on to a slogan, but a name is not followed by one at once.
        let goes_on = filled.get(1).is_some_and(|&at| is_sentence(foot[at]))
            || (!has_contact() && has_sentence);
        let start = if is_name(foot[name]) { name + 1 } else { name };
        return (starts_with_name(foot[name]) && !goes_on).then_some(start);
    }
    let before = above.iter().rfind(|line| !is_blank(line))?;
    // Outside a mail, a name above a street is an address.
    let is_card = name == 1
        && (is_mail || !foot[1].starts_with(char::is_numeric) || opening.contains(['|', ',']))
        && before.contains(char::is_lowercase)
        && before.ends_with(['.', '!', '?'])
        && has_contact()
        && !has_sentence;
    is_card.then_some(usize::from(is_name(opening)))
}

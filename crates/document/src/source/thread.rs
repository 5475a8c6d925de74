//! Tells a mail's new message from the history that it quotes.
//!
//! Each line gets an age: 0 for the sender's own, and more for each quotation that it stands in.
//! The message is the youngest age that says anything, so a bare forward's content is the message.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::traced::Traced;
use super::{Part, signature};
use crate::english::mail::{
    ATTRIBUTION_END, ATTRIBUTION_START, HANDING_ON, HISTORY_TITLES, REPLY_SUBJECT, SHOWN_HEADERS,
};
use crate::{is_among, pattern, range_of};

/// A text in which so many ages say nothing is read as one message.
const MAX_SILENT_AGES: usize = 6;
const MAX_ATTRIBUTION_LINES: usize = 3;
const MAX_ATTRIBUTION_BYTES: usize = 300;
const MAX_HEADER_LINES: usize = 16;

static HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i-u)^[*| ]*(?:{SHOWN_HEADERS})\*? ?:")));
static TITLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!("(?i)^(?:[-_=#* ]+(?:{HISTORY_TITLES})[-_=#* ]*|(?:{HISTORY_TITLES}):)$"))
});
static ATTRIBUTION_OPENING: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?i-u)^[- ]*(?:{ATTRIBUTION_START}) ")));
static ATTRIBUTION_ENDING: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i-u)\b(?:{ATTRIBUTION_END}) ?(?::|-+)$")));
static RUN_IN: LazyLock<Regex> = LazyLock::new(|| {
    let attribution = format!(
        "(?:{ATTRIBUTION_START}) [[:word:], /-]{{6,32}} [0-9]+:[0-9]{{2}}[^\n]{{0,120}}? \
         (?:{ATTRIBUTION_END}):"
    );
    pattern(&format!("(?i)[.!?] ({attribution}) >| (-{{3,}} ?(?:{HISTORY_TITLES}) ?-{{3,}}) "))
});
static REPLY: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i)^{REPLY_SUBJECT}")));
static CLOCK: LazyLock<Regex> = LazyLock::new(|| pattern("[0-9]:[0-9]{2}"));
/// How a record's value or a transcript's turn opens, when JSON is written as lines.
static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern("^[a-z][a-z0-9 ]{2,80}: "));
/// "> 50 kg" is a comparison.
static COMPARED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:[=0-9\p{Sc}]|[-.][0-9])"));

struct Line<'a> {
    /// With its line end, and without its quotation marks.
    range: Range<usize>,
    words: &'a str,
    /// The number of its quotation marks.
    depth: usize,
    age: usize,
    /// A header, or a line that introduces an earlier message.
    is_frame: bool,
    /// It opens the next value of a record, so a mail in the value before has ended.
    is_field: bool,
}

pub fn is_reply_subject(line: &str) -> bool {
    REPLY.is_match(line)
}

/// The text without its quotation marks, and where each part starts in it.
pub fn split(mut text: Traced) -> (Traced, Vec<(usize, Part)>) {
    restore_line_ends(&mut text.text);
    let mut lines = lines(&text.text);
    age_quotations(&mut lines);
    age_history(&mut lines);
    let mut ages: Vec<usize> = lines.iter().map(|line| line.age).collect();
    ages.sort_unstable();
    ages.dedup();
    let parts = ages.iter().take(MAX_SILENT_AGES).find_map(|&age| parts_at(&lines, age));
    let parts = parts.unwrap_or_else(|| vec![Part::Message; lines.len()]);

    let mut starts: Vec<(usize, Part)> = Vec::new();
    let mut start = 0;
    for (line, part) in lines.iter().zip(parts) {
        if starts.last().is_none_or(|(_, last)| *last != part && !line.words.is_empty()) {
            starts.push((start, part));
        }
        start += line.range.len();
    }
    if start == text.text.len() {
        return (text, starts);
    }
    let mut unmarked = Traced::default();
    lines.iter().for_each(|line| unmarked.copy(&text, line.range.clone()));
    (unmarked, starts)
}

/// Some exports put a whole thread on one line. The spaces around what opens its history become
/// line ends, which moves no byte.
fn restore_line_ends(text: &mut String) {
    if !text.contains(": >") && !text.contains("--- ") {
        return;
    }
    let openings =
        RUN_IN.captures_iter(text).filter_map(|it| Some(it.get(1).or(it.get(2))?.range()));
    for opening in openings.collect::<Vec<_>>() {
        text.replace_range(opening.start - 1..opening.start, "\n");
        text.replace_range(opening.end..opening.end + 1, "\n");
    }
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let written: Vec<&str> = text.split_inclusive('\n').collect();
    let is_marked = |line: &str| line.trim_start_matches(' ').starts_with('>');
    let mut lines = Vec::with_capacity(written.len());
    let mut last_words = "";
    let is_record = FIELD.is_match(text);
    for run in written.chunk_by(|a, b| is_marked(a) == is_marked(b)) {
        let is_compared = |line: &&str| COMPARED.is_match(unmarked(line).0);
        let is_quotation = is_marked(run[0])
            && (is_attribution_end(last_words)
                || !(run.iter().all(is_compared) || is_no_quotation(run[0])));
        for &line in run {
            let (rest, depth) = if is_quotation { unmarked(line) } else { (line, 0) };
            let range = range_of(text, rest);
            last_words = if rest.trim().is_empty() { last_words } else { rest.trim() };
            let is_field = is_record && FIELD.is_match(line);
            lines.push(Line {
                range,
                words: rest.trim(),
                depth,
                age: 0,
                is_frame: false,
                is_field,
            });
        }
    }
    lines
}

/// A prompt such as `>>>`, an arrow or a face.
fn is_no_quotation(line: &str) -> bool {
    let (rest, depth) = unmarked(line);
    depth >= 3 || rest.starts_with([':', '_', '.', '<'])
}

fn unmarked(mut line: &str) -> (&str, usize) {
    let mut depth = 0;
    while let Some(rest) = line.trim_start_matches(' ').strip_prefix('>') {
        (line, depth) = (rest, depth + 1);
    }
    (line.strip_prefix(' ').unwrap_or(line), depth)
}

/// In any language, the line above a quotation has a time and an address, and ends in a colon.
fn is_attribution_end(words: &str) -> bool {
    words.len() <= MAX_ATTRIBUTION_BYTES
        && (ATTRIBUTION_ENDING.is_match(words)
            || (words.ends_with(':') && words.contains('@') && CLOCK.is_match(words)))
}

/// The lines of the attribution that ends with the last of `lines`, which may have been wrapped.
fn attribution_lines(lines: &[Line]) -> Option<usize> {
    lines.last().filter(|line| is_attribution_end(line.words))?;
    let mut own =
        lines.iter().rev().take(MAX_ATTRIBUTION_LINES).take_while(|it| !it.words.is_empty());
    let opens = |line: &Line| {
        ATTRIBUTION_OPENING.is_match(line.words) && line.words.contains(char::is_numeric)
    };
    Some(own.position(opens).map_or(1, |above| above + 1))
}

/// Ages the lines that have quotation marks, and their attributions.
fn age_quotations(lines: &mut [Line]) {
    let mut last_filled: Option<usize> = None;
    // What the sender leads up to with a colon, such as an error message, is the sender's own.
    let mut is_cited = false;
    for at in 0..lines.len() {
        if lines[at].words.is_empty() {
            continue;
        }
        let depth = lines[at].depth;
        if let Some(above) = last_filled.filter(|&above| lines[above].depth < depth) {
            let count = attribution_lines(&lines[..=above]);
            if lines[above].depth == 0 {
                is_cited = count.is_none() && lines[above].words.ends_with(':');
            }
            for line in &mut lines[above + 1 - count.unwrap_or(0)..=above] {
                (line.age, line.is_frame) = (depth - usize::from(is_cited), true);
            }
        }
        lines[at].age = depth.saturating_sub(usize::from(is_cited));
        last_filled = Some(at);
    }
}

/// Ages what follows a title, a block of headers or an attribution, where nothing marks its end.
fn age_history(lines: &mut [Line]) {
    let mut openings = vec![false; lines.len()];
    let first = lines.iter().position(|line| !line.words.is_empty()).unwrap_or(0);
    // A log opens with an attribution, and its later entries are the newer ones.
    let mut is_log = false;
    let mut at = 0;
    while at < lines.len() {
        let mut frame = at..at + header_lines(&lines[at..]);
        if !frame.is_empty() {
            openings[at] = is_mail_head(&lines[frame.clone()]) && at > first;
        } else if TITLE.is_match(lines[at].words) {
            (frame, openings[at]) = (at..at + 1, true);
        } else if let Some(count) = attribution_lines(&lines[..=at]).filter(|_| !lines[at].is_frame)
        {
            let own = at + 1 - count..at + 1;
            let is_dated = |line: &Line| CLOCK.is_match(line.words) || line.words.contains('@');
            if ATTRIBUTION_OPENING.is_match(lines[own.start].words)
                && lines[own.clone()].iter().any(is_dated)
            {
                is_log |= own.start == first;
                openings[own.start] = !is_log;
                frame = own;
            }
        }
        at = frame.end.max(at + 1);
        lines[frame].iter_mut().for_each(|line| line.is_frame = true);
    }
    // History that opens inside a quotation ends with it.
    let (mut outer, mut inner) = (0, 0);
    for (line, opens) in lines.iter_mut().zip(openings) {
        if line.is_field && !line.is_frame {
            (outer, inner) = (0, 0);
        } else if line.depth > 0 {
            inner += usize::from(opens);
        } else if !line.words.is_empty() {
            (outer, inner) = (outer + usize::from(opens), 0);
        }
        line.age += outer + inner;
    }
}

/// How many lines the headers have with which `lines` open. One may be wrapped, or stand apart.
fn header_lines(lines: &[Line]) -> usize {
    let mut count = 0;
    let mut has_subject = false;
    for (at, line) in lines.iter().take(MAX_HEADER_LINES).enumerate() {
        if HEADER.is_match(line.words) {
            // Another sender after a whole block opens the next block.
            if has_subject && at > count && is_header(line, "from") {
                break;
            }
            has_subject |= is_header(line, "subject");
            count = at + 1;
        } else if count == 0 || at > count || (has_subject && !line.words.is_empty()) {
            break;
        }
    }
    count
}

fn is_header(line: &Line, name: &str) -> bool {
    let key = line.words.split(':').next().unwrap_or_default();
    key.trim_matches(['*', '|', ' ']).eq_ignore_ascii_case(name)
}

/// An invoice or a memo has "From" and "Date" too, but no time of sending.
fn is_mail_head(lines: &[Line]) -> bool {
    let header = |name| lines.iter().find(|line| is_header(line, name)).map(|line| line.words);
    let Some(from) = header("from") else { return false };
    let is_timed = header("date").or(header("sent")).is_some_and(|it| CLOCK.is_match(it));
    let signs = [header("sent").is_some(), is_timed, from.contains('@')];
    let signs = signs.into_iter().filter(|sign| *sign).count();
    match header("subject") {
        Some(subject) => {
            is_reply_subject(subject) || signs >= 2 || signs == 1 && header("date").is_none()
        }
        None => signs == 3,
    }
}

/// Each line's part if the message has this age; `None` if it then says nothing.
fn parts_at(lines: &[Line], age: usize) -> Option<Vec<Part>> {
    let is_mail = lines.iter().any(|line| line.age > 0 || is_header(line, "subject"));
    let mut parts = Vec::with_capacity(lines.len());
    let mut last_age = 0;
    let ages = lines.iter().map(|line| {
        last_age = if line.words.is_empty() { last_age } else { line.age };
        last_age.min(age + 1)
    });
    for stretch in ages.collect::<Vec<_>>().chunk_by(|a, b| a == b) {
        let own = &lines[parts.len()..parts.len() + stretch.len()];
        if stretch[0] > age {
            parts.extend(own.iter().map(|_| Part::Quote));
        } else {
            let values = own.chunk_by(|_, next| !next.is_field);
            let signatures = values.flat_map(|value| {
                signature::find(&value.iter().map(|line| line.words).collect::<Vec<_>>(), is_mail)
            });
            let part = |is_signature| if is_signature { Part::Signature } else { Part::Message };
            parts.extend(signatures.map(part));
        }
    }
    let speaks = |(line, part): (&Line, &Part)| *part == Part::Message && says_something(line);
    lines.iter().zip(&parts).any(speaks).then_some(parts)
}

fn says_something(line: &Line) -> bool {
    let mut words = line.words.split(|it: char| it.is_ascii() && !it.is_ascii_alphanumeric());
    !line.is_frame
        && !signature::is_greeting(line.words)
        && !signature::is_full_name(line.words)
        && words.any(|word| !word.is_empty() && !is_among(word, &HANDING_ON))
}

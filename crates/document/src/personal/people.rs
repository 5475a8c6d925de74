//! People's names: those that a text's layout gives away, and the parts that a tagger leaves off.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::cells::headed_cells;
use super::names::{Class, NAME_BYTES, Name, is_capitalized, word_after, word_before, words};
use super::subjects::words_of;
use crate::english::names::{
    FAMILY_LABELS, GREETINGS, PARTICLES, PERSON_LABELS, SUFFIXES, TITLES, WORDLIKE_NAMES,
    is_given_name, precedes_name,
};
use crate::english::words::PLACEHOLDERS;
use crate::english::{is_function_word, is_listed};
use crate::{COLUMN_GAP, pattern, range_of};

const MOST_WORDS: usize = 6;

static MAILBOX: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#""(?<quoted>[^"\n<>]+)"|(?<plain>[^"\n<>,;:|@]+)"#;
    pattern(&format!("(?:{name}) ?<(?<local>[^ \n<>@]+)@"))
});
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    let labels = PERSON_LABELS.replace(',', "|").replace(' ', "[ _-]?");
    let value = r#"(?<value>[^"\n|;&(<:=0-9]+)(?:["\n|;&(<]|$)"#;
    pattern(&format!(r#"(?i-u:\b(?:{labels}))"? ?[:=] ?"?{value}"#))
});

fn person(range: Range<usize>) -> Name {
    Name { range, class: Class::Person }
}

fn is_name_shaped(value: &str) -> bool {
    let is_prose =
        |word: &str| !is_capitalized(word) && is_function_word(word) && !is_listed(PARTICLES, word);
    value.len() <= NAME_BYTES
        && value.starts_with(char::is_alphabetic)
        && value.chars().all(|c| c.is_alphabetic() || " ,.-'’".contains(c))
        && words(value).count() <= MOST_WORDS
        && !words(value).any(is_prose)
        && !PLACEHOLDERS.iter().chain(&["null"]).any(|it| it.eq_ignore_ascii_case(value))
}

/// The people that keys, columns and mail addresses name. `tagged` is in order.
pub fn laid_out(text: &str, tagged: &[Name]) -> Vec<Name> {
    let holds_person = |range: &Range<usize>| {
        let from = tagged.partition_point(|name| name.range.end <= range.start);
        let mut inside = tagged[from..].iter().take_while(|name| name.range.start < range.end);
        inside.any(|name| name.class == Class::Person)
    };
    let mut values: Vec<&str> = Vec::new();
    for value in LABELLED.captures_iter(text).filter_map(|found| found.name("value")) {
        // A comma may turn a name round, or end it.
        let head = value.as_str().split(',').next().unwrap_or_default();
        let value = if words(head).count() > 1 { head } else { value.as_str() };
        let is_cased_alike =
            words(value).filter(|it| !is_listed(PARTICLES, it)).all(is_capitalized)
                || (!value.contains(char::is_uppercase) && words(value).count() <= 2);
        values.extend(is_cased_alike.then(|| value.trim_end_matches([' ', ',', '.'])));
    }
    for found in MAILBOX.captures_iter(text) {
        let Some(name) = found.name("quoted").or(found.name("plain")) else { continue };
        let (name, local) = (name.as_str().trim(), found["local"].to_lowercase());
        let parts: Vec<String> = words(name).map(str::to_lowercase).collect();
        let is_spelled = parts.len() == 2 && parts.iter().all(|part| local.contains(part));
        let is_proper = words(name).all(|it| is_capitalized(it) || is_listed(PARTICLES, it));
        let is_whole = found.name("quoted").is_some() || (is_proper && parts.len() <= 2);
        let is_person = (is_spelled && local.contains(['.', '_']))
            || (is_whole && holds_person(&range_of(text, name)));
        values.extend(is_person.then_some(name));
    }
    let mut columns: HashMap<Range<usize>, Vec<Range<usize>>> = HashMap::new();
    for cell in headed_cells(text) {
        columns.entry(cell.heading).or_default().push(cell.range);
    }
    for (heading, mut cells) in columns {
        let label = words_of(&text[heading.clone()]).collect::<Vec<_>>().join(" ").to_lowercase();
        cells.retain(|cell| text[cell.clone()].contains(char::is_alphabetic));
        let is_filled =
            |cell: &&Range<usize>| holds_person(cell) && is_name_shaped(&text[(*cell).clone()]);
        let is_mostly_people =
            cells.len() > 2 && 2 * cells.iter().filter(is_filled).count() > cells.len();
        // The first column of keys and values may start with such a label too.
        let rest_of_line = text[heading.end..].lines().next().unwrap_or_default();
        let is_first_of_two = !text[..heading.start].ends_with(COLUMN_GAP)
            && rest_of_line.matches(COLUMN_GAP).count() == 1;
        let has_keys = cells.iter().any(|cell| is_label(&text[cell.clone()]))
            || (is_first_of_two && !cells.iter().any(holds_person));
        if is_mostly_people || (is_label(&label) && !has_keys) {
            let cells = cells.into_iter().map(|cell| &text[cell]);
            values
                .extend(cells.filter(|it| *it != &text[heading.clone()] && is_short_or_proper(it)));
        }
    }
    values.retain(|value| is_name_shaped(value));
    let ranges = values.into_iter().map(|value| untitled(text, range_of(text, value)));
    ranges.map(|range| person(range.start..with_last_dot(text, range.end))).collect()
}

fn is_label(words: &str) -> bool {
    PERSON_LABELS.split(',').any(|label| label.eq_ignore_ascii_case(words))
}

fn is_short_or_proper(value: &str) -> bool {
    let lower = words(value).filter(|it| !is_capitalized(it) && !is_listed(PARTICLES, it)).count();
    lower == 0 || (lower <= 3 && !value.contains(char::is_uppercase))
}

fn untitled(text: &str, range: Range<usize>) -> Range<usize> {
    let mut words = words(&text[range.clone()]);
    let next = words
        .next()
        .filter(|first| is_listed(TITLES, first) || precedes_name(first))
        .and_then(|_| words.next());
    next.map_or(range.start, |next| range_of(text, next).start)..range.end
}

fn is_initial(word: &str) -> bool {
    word.chars().count() == 1 && is_capitalized(word)
}

/// A person's name with its initials, particles and other halves, and without a title.
pub fn completed(text: &str, range: Range<usize>) -> Range<usize> {
    let Range { mut start, mut end } = untitled(text, range);
    let is_lone = !text[start..end].contains(' ') && !is_given_name(&text[start..end]);
    for _ in 0..MOST_WORDS {
        let Some((word, gap)) = word_before(text, start) else { break };
        let belongs = match gap {
            "" | "-" | "'" | "’" => is_capitalized(word) || is_listed(PARTICLES, word),
            "." | ". " => is_initial(word),
            " " if is_listed(WORDLIKE_NAMES, word) => {
                is_lone && is_capitalized(word) == is_capitalized(&text[start..])
            }
            " " => is_given_name(word) || (is_listed(PARTICLES, word) && !is_english(word)),
            _ => false,
        };
        if !belongs {
            break;
        }
        start = range_of(text, word).start;
    }
    let mut at = end;
    for _ in 0..MOST_WORDS {
        let Some((word, gap)) = word_after(text, at) else { break };
        let last = word_before(text, at).map_or("", |(last, _)| last);
        let is_open = at > end || is_listed(PARTICLES, last) || is_initial(last);
        let is_proper = is_capitalized(word) && !is_function_word(word);
        at = range_of(text, word).end;
        match gap {
            " " if is_listed(PARTICLES, word) && !is_english(word) => {}
            " " if is_initial(word) && text[at..].starts_with('.') && word != "I" => end = at,
            "" | "-" | "'" | "’" if is_proper && word.len() > 1 => end = at,
            " " if is_open && is_proper => end = at,
            ". " if is_initial(last) && is_proper => end = at,
            " " | ", " if is_listed(SUFFIXES, word) => end = at,
            _ => break,
        }
    }
    start..with_last_dot(text, end)
}

/// The dot of an initial or of "Jr." belongs to the name.
fn with_last_dot(text: &str, end: usize) -> usize {
    let is_short = |(word, _): (&str, &str)| is_initial(word) || is_listed(SUFFIXES, word);
    end + usize::from(text[end..].starts_with('.') && word_before(text, end).is_some_and(is_short))
}

/// Where the given names and the family name stand in a person's name.
pub fn name_parts(text: &str, range: Range<usize>) -> [Option<Range<usize>>; 2] {
    let name = &text[range.clone()];
    let placed = |part: &str| Some(range_of(text, part.trim())).filter(|part| !part.is_empty());
    if let Some((family, given)) = name.split_once(',')
        && !is_listed(SUFFIXES, given.trim_matches([' ', '.']))
    {
        return [placed(given), placed(family)];
    }
    let main: Vec<&str> = words(name).filter(|word| !is_listed(SUFFIXES, word)).collect();
    let particle = main.iter().skip(1).find(|word| is_listed(PARTICLES, word));
    match particle.or(main.last()).map(|first| range_of(name, first).start) {
        Some(at) if at > 0 => [placed(&name[..at]), placed(&name[at..])],
        _ if is_family_name(text, &range) => [None, Some(range)],
        _ => [Some(range), None],
    }
}

/// Of a name of one word: a title or a label says so, or it follows a name in a row.
fn is_family_name(text: &str, range: &Range<usize>) -> bool {
    let from = text.ceil_char_boundary(range.start.saturating_sub(NAME_BYTES));
    let label = words_of(&text[from..range.start]).filter(|it| !is_listed("name is", it)).last();
    label.is_some_and(|word| {
        is_listed(TITLES, word)
            || is_listed(FAMILY_LABELS, word)
            || (is_capitalized(word)
                && text[range_of(text, word).end..range.start] == *COLUMN_GAP
                && !is_given_name(&text[range.clone()]))
    })
}

fn is_english(particle: &str) -> bool {
    matches!(particle, "do" | "ten")
}

/// Whether the words are all of a cell, of a key's value, of an item or of a quotation.
fn fills_field(text: &str, range: &Range<usize>) -> bool {
    let before = text[..range.start].trim_end_matches(' ');
    let after = text[range.end..].trim_start_matches([' ', '.']);
    (before.is_empty() || before.ends_with(['\n', '|', ':', ';', '"', '=']))
        && (after.is_empty() || after.starts_with(['\n', '|', ';', '"', '<', '(']))
}

/// Whether `names[at]` and the next are one person's, as in "Okafor, Daniel".
pub fn is_inverted(text: &str, names: &[Name], at: usize) -> bool {
    let (family, given) = (&names[at], &names[at + 1]);
    let gap = |left: &Name, right: &Name| text.get(left.range.end..right.range.start);
    if !matches!(gap(family, given), Some(", " | ",")) {
        return false;
    }
    let main = |name: &Name| -> Vec<&str> {
        let words = words(&text[name.range.clone()]);
        words.filter(|word| !is_listed(PARTICLES, word) && !is_initial(word)).collect()
    };
    let (last, first) = (main(family), main(given));
    let is_given = first.iter().all(|word| is_given_name(word));
    let is_addressed = word_before(text, family.range.start)
        .is_some_and(|(word, gap)| gap.len() < 3 && is_listed(GREETINGS, word));
    let starts_as_given = last.first().is_some_and(|word| is_given_name(word));
    let is_person = [family, given].map(|name| name.class == Class::Person);
    if is_addressed || last.len() > 2 || first.len() > 2 {
        return false;
    }
    if fills_field(text, &(family.range.start..given.range.end)) {
        let is_one = (last.len() == 1 && first.len() <= 1) || (is_given && !starts_as_given);
        return is_one && (is_person[1] || is_given || is_person[0]);
    }
    let is_joint = |gap: Option<&str>| matches!(gap, Some(", " | " and " | ", and " | " or "));
    let is_listed = (at > 0 && is_joint(gap(&names[at - 1], family)))
        || names.get(at + 2).is_some_and(|next| is_joint(gap(given, next)));
    let is_unplaced = family.class != Class::Place && is_given && !is_listed;
    last.len() == 1
        && !starts_as_given
        && (is_person[0] || is_unplaced)
        && (is_given || (is_person[1] && first.len() == 1 && !is_listed))
}

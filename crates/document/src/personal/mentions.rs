//! Makes a tagger's names whole, parts those that it glued, and finds their other mentions.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::names::{Class, NAME_BYTES, Name, is_capitalized, without_overlaps, words};
use super::people::{completed, is_inverted, laid_out};
use crate::english::names::{PARTICLES, SUFFIXES, TITLES, is_given_name, is_known_place};
use crate::english::{is_function_word, is_listed};
use crate::range_of;

const MOST_WORDS: usize = 5;

/// `tagged` is in order, and so is the result. None overlaps another.
pub fn whole_names(text: &str, tagged: Vec<Name>) -> Vec<Name> {
    let mut names = laid_out(text, &tagged);
    let mut last_person: Option<usize> = None;
    for mut name in tagged {
        if name.class == Class::Person {
            name.range = completed(text, name.range);
            match last_person.map(|at| &mut names[at].range) {
                Some(last) if name.range.start < last.end => {
                    *last = last.start.min(name.range.start)..last.end.max(name.range.end);
                    continue;
                }
                _ => last_person = Some(names.len()),
            }
        }
        names.push(name);
    }
    let names = without_overlaps(text, names).into_iter().flat_map(|name| parted(text, name));
    let names = with_inverted(text, names.collect());
    with_inverted(text, with_repeats(text, names))
}

/// "Lisbon Madrid" is two places, and "Ida Brandt Tom Reyes" two people.
fn parted(text: &str, name: Name) -> Vec<Name> {
    let written = &text[name.range.clone()];
    let words: Vec<_> = written.split([' ', '-']).map(|word| range_of(text, word)).collect();
    let span = |words: &[Range<usize>]| words[0].start..words[words.len() - 1].end;
    if name.class == Class::Person {
        let is_given = |at: usize| is_given_name(&text[words[at].clone()]);
        let is_pair = words.len() == 4
            && written.split(' ').filter(|it| it.len() > 2 && !is_listed(PARTICLES, it)).count()
                == 4
            && !written.contains(',')
            && [0, 1, 2, 3].map(is_given) == [true, false, true, false];
        let person = |words| Name { range: span(words), class: Class::Person };
        return if is_pair { words.chunks(2).map(person).collect() } else { vec![name] };
    }
    let (mut places, mut rest) = (Vec::new(), &words[..]);
    while !rest.is_empty() {
        let is_place = |count: &usize| is_known_place(&text[span(&rest[..*count])]);
        let Some(count) = (1..=rest.len().min(2)).rev().find(is_place) else { return vec![name] };
        places.push(Name { range: span(&rest[..count]), class: Class::Place });
        rest = &rest[count..];
    }
    if places.len() > 1 { places } else { vec![name] }
}

fn with_inverted(text: &str, names: Vec<Name>) -> Vec<Name> {
    let (mut joined, mut at) = (Vec::new(), 0);
    while let Some(name) = names.get(at) {
        if at + 1 < names.len() && is_inverted(text, &names, at) {
            let range = name.range.start..names[at + 1].range.end;
            joined.push(Name { range, class: Class::Person });
            at += 2;
        } else {
            joined.push(name.clone());
            at += 1;
        }
    }
    joined
}

/// A place or an organization is sought again as it was spelled, and a person in any case and by
/// the parts of the name.
fn with_repeats(text: &str, names: Vec<Name>) -> Vec<Name> {
    let mut spellings: HashMap<&str, Class> = HashMap::new();
    let mut parts: HashSet<String> = HashSet::new();
    for name in names.iter().filter(|name| name.range.len() <= NAME_BYTES) {
        let written = &text[name.range.clone()];
        if name.class == Class::Person {
            let is_minor = |word: &str| {
                is_function_word(word)
                    || [PARTICLES, TITLES, SUFFIXES].iter().any(|list| is_listed(list, word))
            };
            let main = words(written).filter(|word| word.chars().count() > 1 && !is_minor(word));
            parts.extend(main.map(str::to_lowercase));
        } else if name.class != Class::Other
            && written.len() > 2
            && is_capitalized(written)
            && !is_function_word(written)
        {
            spellings.entry(written).or_insert(name.class);
        }
    }
    let words: Vec<&str> = words(text).collect();
    let span = |run: &[&str]| range_of(text, run[0]).start..range_of(text, run[run.len() - 1]).end;
    let own: Vec<&str> =
        words.iter().copied().filter(|word| parts.contains(&word.to_lowercase())).collect();
    let is_next = |left: &&str, right: &&str| {
        &text[range_of(text, left).end..range_of(text, right).start] == " "
    };
    let mut repeats = Vec::new();
    for run in own.chunk_by(is_next).filter(|run| run.len() <= MOST_WORDS) {
        // Alone and in lower case, "hall" is only a hall.
        if run.len() > 1 || is_capitalized(run[0]) || is_given_name(run[0]) {
            repeats.push(Name { range: span(run), class: Class::Person });
        }
    }
    for at in (0..words.len()).filter(|at| is_capitalized(words[*at])) {
        let ranges = (at + 1..=words.len().min(at + MOST_WORDS)).map(|end| span(&words[at..end]));
        repeats.extend(ranges.filter(|range| range.len() <= NAME_BYTES).filter_map(|range| {
            Some(Name { class: *spellings.get(&text[range.clone()])?, range })
        }));
    }
    // A repeat adds to what was tagged, and never joins two neighbours.
    repeats.retain(|repeat| {
        let from = names.partition_point(|name| name.range.end <= repeat.range.start);
        names.get(from + 1).is_none_or(|second| second.range.start >= repeat.range.end)
    });
    // What is a person's name elsewhere is one here too, unless it was taken for a place.
    let (sure, unsure): (Vec<_>, Vec<_>) =
        names.into_iter().partition(|name| matches!(name.class, Class::Person | Class::Place));
    let (people, others): (Vec<_>, Vec<_>) =
        repeats.into_iter().partition(|name| name.class == Class::Person);
    without_overlaps(text, [sure, people, unsure, others].concat())
}

//! Glyphs become words, and words become text.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::marks::{Mark, UNKNOWN};
use crate::{Printed, Word};

/// As shares of the type's size: a gap that parts two words, and how far kerning can pull back.
const SPACE_SIZES: f64 = 0.16;
const KERNING_SIZES: f64 = 0.35;
/// Marks whose baselines are closer than this share of their size are level.
const LEVEL_SIZES: f64 = 0.15;
/// This many underscores are a line to write on.
const RULE_LETTERS: usize = 4;
/// Of a word in which a glyph has no known letter.
const PARTLY_READ_CONFIDENCE: f32 = 0.5;

/// `marks` are in the order in which they were drawn.
pub fn words_of(mut marks: Vec<Mark>) -> Vec<Mark> {
    drop_overprints(&mut marks);
    let rules = marks.chunk_by_mut(|a, b| a.text == "_" && b.text == "_");
    rules.filter(|rule| rule.len() >= RULE_LETTERS).flatten().for_each(|it| it.text = " ".into());
    // The order of drawing keeps overlapping words apart. That of the page then mends the words
    // whose parts were drawn at different times.
    let mut pieces = joined(marks);
    for line in lines(&mut pieces) {
        line.sort_by(|a, b| a.upright().x.total_cmp(&b.upright().x));
        silence_hidden_copies(line);
    }
    let mut words = joined(pieces);
    words.iter_mut().for_each(|word| word.text = word.text.trim().to_owned());
    // An unknown glyph that stands alone is a bullet or an icon.
    words.retain(|word| !word.text.chars().eq([UNKNOWN]) && !word.text.is_empty());
    words
}

/// Each direction of writing is set on its own, the one with the most words first.
pub fn typeset(words: Vec<Mark>) -> Printed {
    let mut by_turn: BTreeMap<i32, Vec<Word>> = BTreeMap::new();
    for mark in words {
        let start = mark.upright();
        by_turn.entry(mark.turn).or_default().push(Word {
            left: start.x as f32,
            right: (start.x + mark.width) as f32,
            baseline: start.y as f32,
            size: mark.size as f32,
            confidence: if mark.text.contains(UNKNOWN) { PARTLY_READ_CONFIDENCE } else { 1.0 },
            text: mark.text,
        });
    }
    let mut groups: Vec<Vec<Word>> = by_turn.into_values().collect();
    groups.sort_by_key(|words| Reverse(words.len()));
    Printed::stack(groups.into_iter().map(Printed::typeset))
}

fn are_level(a: &Mark, b: &Mark) -> bool {
    a.turn == b.turn && (a.upright().y - b.upright().y).abs() < LEVEL_SIZES * a.size.min(b.size)
}

fn lines(marks: &mut [Mark]) -> impl Iterator<Item = &mut [Mark]> {
    marks.sort_by(|a, b| a.turn.cmp(&b.turn).then(a.upright().y.total_cmp(&b.upright().y)));
    marks.chunk_by_mut(are_level)
}

/// Bold type and shadows are often made by drawing each glyph again, a hair to the side.
fn drop_overprints(marks: &mut Vec<Mark>) {
    let mut order: Vec<(usize, &Mark)> = marks.iter().enumerate().collect();
    order.sort_by(|(_, a), (_, b)| {
        a.text.cmp(&b.text).then_with(|| a.upright().y.total_cmp(&b.upright().y))
    });
    let mut is_copy = vec![false; marks.len()];
    for line in order.chunk_by_mut(|(_, a), (_, b)| a.text == b.text && are_level(a, b)) {
        line.sort_by(|(_, a), (_, b)| a.upright().x.total_cmp(&b.upright().x));
        let coincide = |(_, a): &(usize, &Mark), (_, b): &(usize, &Mark)| {
            a.is_invisible == b.is_invisible && a.origin.distance(b.origin) < 0.4 * a.width
        };
        for copies in line.chunk_by_mut(coincide) {
            copies.sort_by_key(|(index, _)| *index);
            copies[1..].iter().for_each(|(index, _)| is_copy[*index] = true);
        }
    }
    let mut is_copy = is_copy.into_iter();
    marks.retain(|_| is_copy.next() == Some(false));
}

/// OCR that was run over a page of real text leaves an invisible word on each visible one.
fn silence_hidden_copies(line: &mut [Mark]) {
    for index in 1..line.len() {
        let [a, b] = &mut line[index - 1..=index] else { continue };
        if a.is_invisible != b.is_invisible && b.upright().x - a.upright().x < a.width / 2.0 {
            if a.is_invisible { a } else { b }.text = " ".into();
        }
    }
}

/// A word that a space has ended keeps that space, so that nothing more is joined to it.
fn joined(marks: Vec<Mark>) -> Vec<Mark> {
    let mut words: Vec<Mark> = Vec::new();
    for mark in marks {
        let is_space = mark.text.starts_with(' ') && mark.text.trim().is_empty();
        match words.last_mut().filter(|word| continues(word, &mark)) {
            Some(word) if is_space => word.text.push(' '),
            Some(word) => {
                word.width = word.width.max(mark.upright().x + mark.width - word.upright().x);
                word.text += &mark.text;
            }
            None if is_space => {}
            None => words.push(mark),
        }
    }
    words
}

fn continues(word: &Mark, next: &Mark) -> bool {
    let gap = next.upright().x - word.upright().x - word.width;
    let size = word.size.max(next.size);
    !word.text.ends_with(' ')
        && word.is_invisible == next.is_invisible
        && are_level(word, next)
        && (-KERNING_SIZES * size..SPACE_SIZES * size).contains(&gap)
}

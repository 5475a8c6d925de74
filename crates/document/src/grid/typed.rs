//! Cuts a line into cells at its wide gaps, tabs, pipes and leader dots.

use super::{Break, CURRENCY_SIGNS, Cell, Line, Separator, is_invisible};
use crate::has_digit;

const TAB_COLUMNS: usize = 8;
/// The stars of a masked card number end within this many characters.
const MASK_CHARACTERS: usize = 24;

fn is_pipe(character: char) -> bool {
    matches!(character, '|' | '│' | '┃' | '║')
}

fn is_box_drawing(character: char) -> bool {
    ('\u{2500}'..='\u{257f}').contains(&character)
}

fn is_rule(line: &str) -> bool {
    let is_stroke = |c: char| "-=_*.".contains(c) || (is_box_drawing(c) && !is_pipe(c));
    let is_joint = |c: char| c.is_whitespace() || is_pipe(c) || ":+".contains(c);
    line.chars().all(|c| is_stroke(c) || is_joint(c))
        && (line.chars().filter(|c| is_stroke(*c)).count() >= 3 || line.contains("-|-"))
}

/// The bytes of the rule or the leader dots at the start of `rest`, if there is one.
fn leader_bytes(rest: &str, starts_cell: bool) -> Option<usize> {
    let first = rest.chars().next().filter(|first| "-=_*.─".contains(*first))?;
    let mut after_stars = rest.chars().take(MASK_CHARACTERS).skip_while(|c| "* -".contains(*c));
    if first == '*' && after_stars.next().is_some_and(|next| next.is_ascii_digit()) {
        return None;
    }
    let count = rest.chars().take_while(|other| *other == first).count();
    (count >= 4 || (starts_cell && count == 3)).then_some(count * first.len_utf8())
}

/// A line's cells, or else what the line is.
pub fn line(text: &str, tabs_are_columns: bool) -> Result<Line<'_>, Break> {
    if is_rule(text) {
        return Err(Break::Rule);
    }
    let has_pipes = text.contains(is_pipe);
    let mut cells: Vec<Cell> = Vec::new();
    let (mut start, mut column, mut slot, mut spaces) = (0, 0, 0, 0);
    let (mut is_parted, mut leader_end) = (true, 0);
    for (at, character) in text.char_indices().filter(|(_, c)| !is_invisible(*c)) {
        let left = column;
        column += if character == '\t' { TAB_COLUMNS - column % TAB_COLUMNS } else { 1 };
        if at >= leader_end {
            leader_end = at + leader_bytes(&text[at..], is_parted).unwrap_or(0);
        }
        let is_tab = character == '\t' && tabs_are_columns;
        if at < leader_end || is_pipe(character) || is_tab {
            slot += usize::from(is_pipe(character) || (is_tab && !has_pipes));
            is_parted = true;
        } else if character.is_whitespace() {
            spaces += 1;
            let ends_sentence = cells.last().is_some_and(|it| it.text.ends_with(['.', '!', '?']));
            is_parted |= spaces > 1 + usize::from(ends_sentence);
        } else {
            let end = at + character.len_utf8();
            // A colon belongs to the key before it, however far away it was printed.
            match cells.last_mut().filter(|_| !is_parted || (character == ':' && !has_pipes)) {
                Some(cell) => (cell.text, cell.right) = (&text[start..end], column),
                None => {
                    start = at;
                    let text = &text[at..end];
                    cells.push(Cell { text, left, right: column, slot, is_quoted: false });
                }
            }
            (is_parted, spaces) = (false, 0);
        }
    }
    if cells.is_empty() {
        return Err(Break::Blank);
    }
    let is_boxed = text.trim_start().starts_with(is_pipe) && text.trim_end().ends_with(is_pipe);
    let shares_a_slot = cells.windows(2).any(|pair| pair[0].slot == pair[1].slot);
    let separator = match has_pipes {
        true if is_boxed || !shares_a_slot => Separator::Pipes,
        false if slot > 0 && !shares_a_slot => Separator::Tabs,
        _ => Separator::Spaces,
    };
    let signs_follow = cells.last().is_some_and(is_sign);
    cells.dedup_by(|cell, before| {
        let is_one = match separator {
            Separator::Spaces if signs_follow => is_sign(cell) && has_digit(before.text),
            Separator::Spaces => is_sign(before) && !cell.is_words(),
            _ => cell.slot == before.slot,
        };
        if is_one {
            *before = before.through(cell, text);
        }
        is_one
    });
    Ok(Line { cells, separator, separator_count: slot, above: Break::None })
}

/// Accountants set a currency's sign at the far edge of its column.
fn is_sign(cell: &Cell) -> bool {
    cell.text.strip_prefix(CURRENCY_SIGNS) == Some("")
}

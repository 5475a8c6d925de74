//! The words that stand nearest to each value, whether or not they are marked as its key.

use std::ops::Range;

use crate::{COLUMN_GAP, Kind, letter_count, range_of};

const MAX_LABEL_BYTES: usize = 80;
/// A label is sought no further back than this.
const MAX_LEAD_BYTES: usize = 240;
const TRAILING_WORDS: usize = 3;
/// A line that holds a value and so few letters, such as a tax code, holds only the value.
const MAX_STRAY_LETTERS: usize = 2;

/// The words around one value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Label {
    /// On its line, or else above it.
    pub before: Option<Range<usize>>,
    /// In running text, as in "$12 for postage".
    pub after: Option<Range<usize>>,
}

type Value = (Kind, Range<usize>);

enum Line<'text> {
    Words(&'text str),
    /// With the index of its only value.
    Bare(usize),
    Mixed,
}

/// The last cell or clause of `lead` that has a word.
fn last_clause(lead: &str) -> Option<&str> {
    let cell = lead.rsplit(COLUMN_GAP).find(|cell| letter_count(cell) > 1)?;
    let cell = &cell[cell.ceil_char_boundary(cell.len().saturating_sub(MAX_LABEL_BYTES))..];
    let ends_clause = |(at, mark): &(usize, &str)| {
        let (before, after) = (&cell[..*at], &cell[at + 1..]);
        // A short word before a point is abbreviated, as in "incl. tax".
        let is_abbreviated =
            *mark == "." && before.rsplit([' ', '(', '.']).next().unwrap_or("").len() < 5;
        after.starts_with(' ') && letter_count(after) > 1 && !is_abbreviated
    };
    let end = cell.rmatch_indices(['.', ',', ';', '!', '?']).find(ends_clause);
    Some(cell[end.map_or(0, |(at, _)| at + 1)..].trim())
}

fn trailing_words(rest: &str) -> Option<&str> {
    let rest = rest.strip_prefix(' ').filter(|rest| rest.starts_with(char::is_lowercase))?;
    let clause = rest.split(|c: char| !c.is_alphabetic() && c != ' ').next()?;
    let end = clause.match_indices(' ').nth(TRAILING_WORDS - 1).map_or(clause.len(), |(at, _)| at);
    Some(clause[..end].trim_end())
}

/// Labels the values of one line, the first of which is `values[0]`.
fn label_line(text: &str, line: Range<usize>, values: &[Value], labels: &mut [Label]) {
    let is_amount = |kind: Kind| matches!(kind, Kind::Money | Kind::Number);
    let mut previous: Option<usize> = None;
    for (index, (kind, range)) in values.iter().enumerate() {
        let from = previous.map_or(line.start, |previous| values[previous].1.end);
        let from = from.max(text.floor_char_boundary(range.start.saturating_sub(MAX_LEAD_BYTES)));
        let own = text.get(from..range.start).and_then(last_clause);
        labels[index].before = match (own, previous) {
            (Some(words), _) => Some(range_of(text, words)),
            // Of a row of amounts, the last is the one that the row is named for.
            (None, Some(previous)) if is_amount(*kind) && is_amount(values[previous].0) => {
                labels[previous].before.take()
            }
            (None, previous) => previous.and_then(|previous| labels[previous].before.clone()),
        };
        let until = values.get(index + 1).map_or(line.end, |(_, next)| next.start);
        let after = text.get(range.end..until).and_then(trailing_words);
        labels[index].after = after.map(|words| range_of(text, words));
        // A rate is a part of a label, as in "Tax at 8%".
        if *kind != Kind::Percent {
            previous = Some(index);
        }
    }
}

/// A label for each of `values`, which are in order and apart.
pub fn of_values(text: &str, values: &[Value]) -> Vec<Label> {
    let mut labels = vec![Label::default(); values.len()];
    let mut lines = Vec::new();
    for line in text.split('\n').filter(|line| !line.is_empty()) {
        let place = range_of(text, line);
        let before = |at: usize| values.partition_point(|(_, range)| range.start < at);
        let own = before(place.start)..before(place.end);
        label_line(text, place, &values[own.clone()], &mut labels[own.clone()]);
        let is_bare = |range: &Range<usize>| {
            letter_count(line) <= letter_count(&text[range.clone()]) + MAX_STRAY_LETTERS
        };
        lines.push(match &values[own.clone()] {
            _ if line.contains(COLUMN_GAP) => Line::Mixed,
            [] | [(Kind::Percent, _)] if letter_count(line) > 1 => Line::Words(line),
            [(_, range)] | [(Kind::Date, range), (Kind::Time, _)] if is_bare(range) => {
                Line::Bare(own.start)
            }
            _ => Line::Mixed,
        });
    }
    // Text that was read column by column has a run of labels, and then a run of their values.
    let runs: Vec<&[Line]> =
        lines.chunk_by(|a, b| std::mem::discriminant(a) == std::mem::discriminant(b)).collect();
    for pair in runs.windows(2) {
        let above = &pair[0][pair[0].len().saturating_sub(pair[1].len())..];
        for both in above.iter().zip(pair[1]) {
            if let (Line::Words(words), Line::Bare(index)) = both {
                let label = &mut labels[*index].before;
                *label = label.take().or(last_clause(words).map(|words| range_of(text, words)));
            }
        }
    }
    labels
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::patterns;

    fn before(text: &str) -> Vec<&str> {
        let labels = of_values(text, &patterns::values(text));
        labels.into_iter().map(|label| &text[label.before.unwrap_or_default()]).collect()
    }

    #[test]
    fn a_run_of_labels_names_the_run_of_values_under_it() {
        let text = "Lamp\nNet\nTax\nTo pay\n\n40.00\n8.00\n48.00\nCash\n50.00";
        assert_eq!(before(text), ["Net", "Tax", "To pay", "Cash"]);
    }

    #[test]
    fn a_row_is_named_for_its_last_amount_and_a_rate_stays_in_its_label() {
        assert_eq!(
            before("Sum | 40.00 | 48.00\nTax 20% due | 8.00"),
            ["", "Sum", "Tax", "Tax 20% due"]
        );
    }

    #[test]
    fn running_text_names_a_value_by_its_own_clause() {
        let text = "Postage is waived, so the total is $40 with $4 of tax.";
        assert_eq!(before(text), ["so the total is", "with"]);
        let last = of_values(text, &patterns::values(text)).pop().unwrap();
        assert_eq!(&text[last.after.unwrap()], "of tax");
    }
}

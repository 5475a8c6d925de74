//! Puts blocks that were printed side by side, such as two addresses, one after the other.

use std::collections::HashSet;
use std::ops::Range;

use super::{Break, Cell, Line, Separator, is_amount, split_key};
use crate::english::columns::{heads_a_party, is_known_name};

const MAX_PANEL_LINES: usize = 24;
const MIN_GUTTER_SPACES: usize = 3;
const BOXES: [char; 5] = ['☐', '☒', '☑', '[', '○'];
const MAX_PANELS: usize = 4;

/// Lines that all leave `gutter` free.
struct Stretch {
    lines: Range<usize>,
    gutter: Range<usize>,
}

pub fn in_reading_order(lines: Vec<Line<'_>>) -> Vec<Line<'_>> {
    unzipped(lines, MAX_PANELS)
}

fn unzipped(lines: Vec<Line<'_>>, most_panels: usize) -> Vec<Line<'_>> {
    if most_panels < 2 || lines.iter().all(|line| line.cells.len() == 1) {
        return lines;
    }
    let (mut ordered, mut done, mut index) = (Vec::new(), 0, 0);
    while let Some(line) = lines.get(index) {
        let mut gaps = (1..line.cells.len().min(2 * MAX_PANELS))
            .filter(|gap| starts_a_panel(&line.cells, *gap))
            .filter_map(|gap| stretch(&lines, done, index, gap));
        let Some(Stretch { lines: found, gutter }) = gaps.find(|it| has_two_panels(&lines, it))
        else {
            index += 1;
            continue;
        };
        ordered.extend_from_slice(&lines[done..found.start]);
        for is_left in [true, false] {
            let side = |line: &Line<'_>| {
                line.cells.iter().filter(|cell| (cell.left < gutter.start) == is_left).count()
            };
            let mut panel: Vec<Line> =
                lines[found.clone()].iter().filter(|line| side(line) > 0).cloned().collect();
            for line in &mut panel {
                line.cells.retain(|cell| (cell.left < gutter.start) == is_left);
            }
            panel[0].above = panel[0].above.max(Break::Blank);
            ordered.extend(unzipped(panel, most_panels - 1));
        }
        (done, index) = (found.end, found.end);
    }
    ordered.extend_from_slice(&lines[done..]);
    ordered
}

/// Whether the cell after a gap plainly starts something of its own, and is no value of the one
/// before.
fn starts_a_panel(cells: &[Cell], gap: usize) -> bool {
    let (before, cell) = (&cells[gap - 1], &cells[gap]);
    let is_heading = |cell: &Cell| cell.is_label() && heads_a_party(cell.text);
    let is_known = cell.is_label() && is_known_name(cell.text);
    let is_name =
        is_known && (is_heading(before) || cells.get(gap + 1).is_some_and(Cell::is_figure));
    let wants_value = before.text.ends_with(':') && !is_heading(before);
    cell.has_key() || (!wants_value && (is_heading(cell) || is_name))
}

fn stretch(lines: &[Line], first: usize, index: usize, gap: usize) -> Option<Stretch> {
    let cells = &lines[index].cells;
    let mut gutter = cells[gap - 1].right..cells[gap].left;
    let mut leaves_free = |line: &Line| {
        let mut free = gutter.clone();
        for cell in line.cells.iter().filter(|it| it.right > gutter.start && it.left < gutter.end) {
            // It is on the side whose edge it crosses or is nearer to.
            match cell.left <= gutter.start
                || (cell.right < gutter.end && cell.left - gutter.start < gutter.end - cell.right)
            {
                true => free.start = free.start.max(cell.right),
                false => free.end = free.end.min(cell.left),
            }
        }
        let is_free = free.len() >= MIN_GUTTER_SPACES && line.separator == Separator::Spaces;
        if is_free {
            gutter = free;
        }
        is_free
    };
    leaves_free(&lines[index]).then_some(())?;
    let below = lines[index + 1..].iter().take(MAX_PANEL_LINES);
    let below = below.take_while(|line| line.above == Break::None && leaves_free(line)).count();
    let above = (first..index).rev().take(MAX_PANEL_LINES);
    let above =
        above.take_while(|at| lines[at + 1].above == Break::None && leaves_free(&lines[*at]));
    let start = index - above.count();
    Some(Stretch { lines: start..index + 1 + below, gutter })
}

/// Whether lines must be read down each side: they are not records, or keys with their values.
fn has_two_panels(lines: &[Line], stretch: &Stretch) -> bool {
    let (mut keys, mut joins, mut partings, mut bare_sides) = (HashSet::new(), 0, 0, 0);
    for line in &lines[stretch.lines.clone()] {
        let gap = line.cells.partition_point(|cell| cell.left < stretch.gutter.start);
        let (left, right) = line.cells.split_at(gap);
        let own_key = right.first().and_then(|cell| split_key(cell.text));
        if own_key.is_some_and(|(key, _)| !keys.insert(key)) {
            return false;
        }
        // A row of boxes belongs to the question before it.
        if right.first().is_some_and(|cell| cell.text.starts_with(BOXES)) && !left.is_empty() {
            return false;
        }
        let is_bare = |side: &&[Cell]| matches!(side, [only] if !only.has_key());
        bare_sides += [left, right].into_iter().filter(is_bare).count();
        if let (Some(before), Some(cell)) = (left.last(), right.first()) {
            let is_value =
                before.text.ends_with(':') || (before.is_label() && is_amount(cell.text));
            match starts_a_panel(&line.cells, gap) {
                true => partings += 1 + usize::from(heads_a_party(before.text)),
                false => joins += usize::from(is_value),
            }
        }
    }
    stretch.lines.len() > 1 && bare_sides > 0 && partings > joins
}

//! Tells a table's header, of one line or several, from other lines.

use super::Row;
use super::columns::{Column, Columns};
use crate::english::columns::{heads_a_party, is_known_name, role_of, titles_a_document};
use crate::grid::{Break, Cell, Line, MAX_COLUMNS, Separator, is_amount, is_year};
use crate::has_digit;

const MAX_HEADER_LINES: usize = 3;
/// The first row may stand under a heading or two, or under the start of its own description.
const MAX_LINES_TO_FIRST_ROW: usize = 5;
/// The lines that show where the columns stand.
const SAMPLE_LINES: usize = 16;
const MAX_ADDRESS_LINES: usize = 6;
const MAX_MARKED_NAME_WORDS: usize = 12;

pub struct Header<'text> {
    pub names: Row<'text>,
    pub columns: Columns<'text>,
    pub line_count: usize,
    /// Its words or its separators leave no doubt that it is one.
    pub is_plain: bool,
}

fn is_marked(line: &Line) -> bool {
    matches!(line.separator, Separator::Delimiter | Separator::Pipes | Separator::Content)
}

/// Whether all of a line's cells could name columns.
pub fn is_names(line: &Line) -> bool {
    let has_years = line.cells.iter().filter(|cell| is_year(cell.text)).count() > 1;
    let is_name = |cell: &Cell| {
        let digit_count = cell.text.bytes().filter(u8::is_ascii_digit).count();
        let is_lettered = cell.text.starts_with(char::is_alphabetic) && !cell.text.contains('@');
        let word_count = cell.text.split_whitespace().count();
        match line.separator {
            _ if matches!(cell.text, "#" | "%" | "№") || (has_years && is_year(cell.text)) => {
                true
            }
            Separator::Delimiter => is_lettered || !is_amount(cell.text) || is_year(cell.text),
            _ if is_marked(line) && is_lettered && !cell.has_key() => {
                word_count <= MAX_MARKED_NAME_WORDS && !is_amount(cell.text)
            }
            _ if cell.is_figure() => is_lettered && digit_count == 1,
            _ => cell.is_label() && (digit_count < 3 || cell.text.contains('%')),
        }
    };
    line.cells.len() <= MAX_COLUMNS && line.cells.iter().all(is_name)
}

/// Names may have figures, as "30 days" has, where each stands over a bare amount.
fn heads_amounts(names: &Line, row: &Line) -> bool {
    let is_worded = |cell: &Cell| {
        !is_amount(cell.text) && cell.text.contains(char::is_alphabetic) && !cell.has_key()
    };
    names.cells.len() > 2
        && names.cells.len() == row.cells.len()
        && names.cells.iter().all(is_worded)
        && names.cells.iter().any(Cell::is_label)
        && row.cells.iter().all(|cell| is_amount(cell.text))
}

/// How many of a line's cells are usual names of columns.
pub fn role_count(line: &Line) -> usize {
    line.cells.iter().filter(|cell| role_of(cell.text).is_some()).count()
}

/// The header that starts with the first of `lines`.
pub fn header<'text>(lines: &[Line<'text>], text: &'text str) -> Option<Header<'text>> {
    let has_columns = lines.iter().take(2).any(|line| line.cells.len() > 1);
    let first = lines.first().filter(|first| {
        has_columns
            && (is_names(first) || lines.get(1).is_some_and(|next| heads_amounts(first, next)))
    })?;
    let is_in_band = |line: &&Line| {
        line.above == Break::None && line.separator == Separator::Spaces && is_names(line)
    };
    let more = lines[1..].iter().take(MAX_HEADER_LINES - 1).take_while(is_in_band).count();
    let band = &lines[..1 + if first.separator == Separator::Spaces { more } else { 0 }];
    let has_figures = |line: &&Line| line.cells.len() > 1 && line.cells.iter().any(Cell::is_figure);
    let model = lines[band.len()..].iter().take(MAX_LINES_TO_FIRST_ROW).find(has_figures);
    let most_cells = band.iter().map(|line| line.cells.len()).max()?;
    let main = band.iter().position(|line| line.cells.len() == most_cells)?;
    let extends = |line: &&Line| extends_names(line, &band[main], model);
    (most_cells > 1 && band[..main].iter().all(|line| extends(&line))).then_some(())?;
    let line_count = main + 1 + band[main + 1..].iter().take_while(extends).count();
    let (main_index, body) = (main, &lines[line_count..]);
    let main = &with_names_apart(&band[main], body, text);
    let is_plain = role_count(main) > 1
        || main.separator == Separator::Delimiter
        || model.is_some_and(|model| is_wide_and_aligned(main, model));
    stands_over_rows(main, body, is_plain && model.is_some()).then_some(())?;

    let mut columns = columns_of(main, body, text);
    let mut names: Row = vec![Vec::new(); columns.all.len()];
    for (index, line) in band[..line_count].iter().enumerate() {
        if index == main_index {
            let named = names.iter_mut().zip(&columns.all).filter(|(_, column)| column.is_named);
            named.zip(&main.cells).for_each(|((name, _), cell)| name.push(*cell));
            continue;
        }
        for cell in &line.cells {
            let off_centre = |it: &Column| (it.left + it.right).abs_diff(cell.left + cell.right);
            let nearest = columns
                .all
                .iter()
                .zip(&mut names)
                .min_by_key(|(it, _)| (it.gap(cell), off_centre(it)));
            nearest?.1.push(*cell);
        }
    }
    for (column, name) in columns.all.iter_mut().zip(&names) {
        column.role = role_of(&name.iter().map(|it| it.text).collect::<Vec<_>>().join(" "));
    }
    Some(Header { names, columns, line_count, is_plain })
}

fn is_over(cell: &Cell, other: &Cell) -> bool {
    cell.left <= other.right + 2 && other.left <= cell.right + 2
}

/// Cuts a name that stands over two figures of a row, as two names with one space between do.
fn with_names_apart<'text>(names: &Line<'text>, body: &[Line], text: &'text str) -> Line<'text> {
    let rows = body[..body.len().min(MAX_LINES_TO_FIRST_ROW)]
        .iter()
        .filter(|it| it.separator == Separator::Spaces);
    let Some(row) =
        rows.rev().max_by_key(|it| it.cells.len()).filter(|_| names.separator == Separator::Spaces)
    else {
        return names.clone();
    };
    let apart = |name: &Cell<'text>| {
        let under: Vec<&Cell> =
            row.cells.iter().filter(|it| it.left < name.right && name.left < it.right).collect();
        let words = name.words();
        let cut = match under[..] {
            [first, second] if first.is_figure() && second.is_figure() => {
                words.iter().position(|word| word.left >= first.right).filter(|at| *at > 0)
            }
            _ => None,
        };
        match cut {
            Some(at) => vec![
                words[0].through(&words[at - 1], text),
                words[at].through(&words[words.len() - 1], text),
            ],
            None => vec![*name],
        }
    };
    Line { cells: names.cells.iter().flat_map(apart).collect(), ..*names }
}

/// So many names over so many amounts are a header in any language.
fn is_wide_and_aligned(names: &Line, row: &Line) -> bool {
    names.cells.len() > 3
        && !names.cells.iter().any(Cell::has_key)
        && row.cells.iter().filter(|cell| is_amount(cell.text)).count() > 1
        && row.cells.iter().all(|cell| names.cells.iter().any(|name| is_over(cell, name)))
}

/// Whether `line` is among the lines under a party's heading.
pub fn is_address(above: &[Line], line: &Line) -> bool {
    let below = [line].into_iter().chain(above.iter().rev());
    let touching =
        above.iter().rev().zip(below).take_while(|(_, below)| below.above == Break::None);
    let mut cells = touching.take(MAX_ADDRESS_LINES).flat_map(|(above, _)| &above.cells);
    cells.any(|cell| cell.is_label() && heads_a_party(cell.text))
}

/// Whether a line holds further words of the names in `main`: some stand over figures.
fn extends_names(line: &Line, main: &Line, model: Option<&Line>) -> bool {
    let figures = || model.iter().flat_map(|it| &it.cells).filter(|it| it.is_figure());
    let is_partial =
        line.cells.len() < main.cells.len() && line.cells[0].left > main.cells[0].right;
    let is_worded = |cell: &Cell| is_known_name(cell.text) || cell.text.starts_with('(');
    line.cells.iter().all(|cell| main.cells.iter().any(|name| is_over(cell, name)))
        && line.cells.iter().any(|cell| figures().any(|figure| is_over(cell, figure)))
        && !line.cells.iter().any(Cell::has_key)
        && (is_partial || (line.cells.len() > 1 && line.cells.iter().any(is_worded)))
}

/// A spreadsheet's title, or a key and its value, leaves columns empty that the real header fills.
fn is_title(names: &Line, body: &[Line]) -> bool {
    let is_header = |pair: &[Line]| {
        pair[0].separator == names.separator
            && pair[0].cells.len() > names.cells.len()
            && is_names(&pair[0])
            && pair[0].cells.iter().all(|cell| !cell.is_figure())
            && (role_count(&pair[0]) > 1 || pair[1].cells.iter().any(|it| is_amount(it.text)))
    };
    let is_short = |line: &&Line| line.cells.len() <= names.cells.len();
    let short_count = body.iter().take(SAMPLE_LINES).take_while(is_short).count();
    names.separator != Separator::Spaces
        && body.get(short_count..short_count + 2).is_some_and(is_header)
}

/// Rules out a letterhead, two addresses side by side, and keys with their values beside them.
fn stands_over_rows(names: &Line, body: &[Line], is_plain: bool) -> bool {
    let Some(next) = body.first().filter(|_| !is_title(names, body)) else { return false };
    if is_plain || (is_marked(names) && next.above == Break::Rule) {
        return true;
    }
    if names.separator == Separator::Delimiter {
        return true;
    }
    let has_amounts = next.cells.iter().any(|cell| is_amount(cell.text));
    let parties = || names.cells.iter().filter(|name| heads_a_party(name.text));
    // One word, such as "Customer" or "To", may also head a column.
    let has_parties = !is_marked(names)
        && (parties().any(|name| name.text.contains(' '))
            || (!has_amounts && 2 * parties().count() >= names.cells.len()));
    let is_list_of_keys = names.cells.len().is_multiple_of(2)
        && next.cells[0].is_label()
        && (is_known_name(next.cells[0].text) || heads_a_party(next.cells[0].text))
        && names.cells.iter().skip(1).step_by(2).all(|name| !is_known_name(name.text));
    let has_figures = next.cells.iter().any(Cell::is_figure);
    let has_digits = names.cells.iter().any(|name| has_digit(name.text));
    // The first column may have no name.
    let most_cells = names.cells.len()
        + usize::from(next.cells[0].right <= names.cells[0].left || is_marked(names));
    let is_letterhead = names.cells.len() == 2
        && names.cells.iter().any(|it| titles_a_document(it.text))
        && !has_amounts;
    let is_alike = match has_figures {
        true => 2 * next.cells.len() > names.cells.len() && next.cells.len() <= most_cells,
        false => next.cells.len() == names.cells.len() || is_marked(names),
    };
    is_alike
        && next.cells.len() > 1
        && (has_figures || (next.above < Break::Blank && !has_digits))
        && !has_parties
        && !is_letterhead
        && !is_list_of_keys
        && !names.cells.iter().chain(&next.cells).any(Cell::has_key)
}

/// A column for each name, and for each cell of the widest row that stands under none.
fn columns_of<'text>(names: &Line<'text>, body: &[Line], text: &'text str) -> Columns<'text> {
    let Line { separator, separator_count, .. } = *names;
    let all = names.cells.iter().map(|name| Column::under(name, role_of(name.text))).collect();
    let mut columns = Columns { all, separator, separator_count, text };
    let is_row = |line: &&Line| line.cells.len() > 1 && !line.cells.iter().any(Cell::has_key);
    let sample = || body.iter().take(SAMPLE_LINES).filter(is_row);
    if is_marked(names) || sample().next().is_some_and(|line| columns.has_slots(line)) {
        let cells = sample().filter(|line| columns.has_slots(line)).flat_map(|line| &line.cells);
        let unnamed: Vec<Column> =
            cells.filter(|it| it.slot <= separator_count).map(|it| Column::at(it)).collect();
        columns.all.extend(unnamed);
        columns.all.sort_by_key(|column| column.slot);
        columns.all.dedup_by_key(|column| column.slot);
        return columns;
    }
    let has_figures = |line: &&Line| line.cells.iter().any(Cell::is_figure);
    let mut rows = sample().filter(has_figures).take(2).map(|line| &line.cells);
    let first = rows.next().filter(|first| first.len() > names.cells.len());
    let is_usual = |first: &&Vec<Cell>| {
        rows.next().is_none_or(|it| it.len() > names.cells.len()) && first.len() <= MAX_COLUMNS
    };
    for cell in first.filter(is_usual).into_iter().flatten() {
        let is_far = |it: &Column| it.right + 2 < cell.left || cell.right + 1 < it.left;
        let wanted_count = first.map_or(0, Vec::len);
        if columns.all.len() < wanted_count && columns.all.iter().all(is_far) {
            columns.all.push(Column::at(cell));
        }
    }
    columns.all.sort_by_key(|column| column.left);
    let count = columns.all.len();
    for line in sample().take_while(has_figures).filter(|line| line.cells.len() == count) {
        if !columns.has_misfit(&line.cells) {
            columns.all.iter_mut().zip(&line.cells).for_each(|(column, cell)| column.widen(cell));
        }
    }
    columns
}

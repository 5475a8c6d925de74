//! Tells quantities, prices and amounts by how they multiply, where no known name says which is which.

use super::Group;
use crate::{Role, numbers};

const SAMPLE_ROWS: usize = 12;
const MAX_COLUMNS: usize = 12;
const FACTORS: [Role; 3] = [Role::Quantity, Role::UnitPrice, Role::Amount];

/// Whether two figures of a row give a third, to the cent or to the rounding of its price.
pub fn multiply_to(quantity: f64, price: f64, amount: f64) -> bool {
    ((quantity * price).abs() - amount.abs()).abs()
        <= 0.011 + 0.005 * quantity.abs().min(0.2 * amount.abs())
}

pub fn find_by_arithmetic(group: &mut Group, text: &str) {
    let count = group.roles.len();
    let is_named = FACTORS.iter().all(|role| group.roles.contains(&Some(*role)));
    if is_named || !group.has_columns() || !(3..=MAX_COLUMNS).contains(&count) {
        return;
    }
    let sample = &group.cells[..group.cells.len().min(SAMPLE_ROWS)];
    let decimal_comma =
        numbers::uses_decimal_comma(&text[group.rows[0].start..group.rows[sample.len() - 1].end]);
    let read = |row: &Vec<Option<_>>| {
        let number = |cell: &Option<std::ops::Range<usize>>| {
            numbers::read(&text[cell.clone()?], decimal_comma)
        };
        row.iter().map(number).collect::<Vec<_>>()
    };
    let rows: Vec<Vec<Option<f64>>> = sample.iter().map(read).collect();
    let fits = |columns: &[usize; 3]| {
        let figures = rows.iter().filter_map(|row| {
            let [quantity, price, amount] =
                columns.map(|column| row.get(column).copied().flatten());
            Some((quantity?, price?, amount?))
        });
        let is_free =
            |(column, role): (&usize, Role)| group.roles[*column].is_none_or(|it| it == role);
        columns.iter().zip(FACTORS).all(is_free)
            && 2 * figures.clone().count() > rows.len()
            && figures
                .clone()
                .any(|(quantity, price, _)| quantity > 1.0 && price > 0.0 && price != 1.0)
            && figures.clone().all(|(quantity, price, amount)| multiply_to(quantity, price, amount))
    };
    // A price is written with its cents or its currency, and a quantity usually without.
    let marks = |column: usize| {
        let cells = sample.iter().filter_map(|row| row.get(column).cloned().flatten());
        cells.filter(|cell| !text[cell.clone()].bytes().all(|byte| byte.is_ascii_digit())).count()
    };
    let fractions = |column: usize| {
        rows.iter().filter_map(|row| *row.get(column)?).filter(|it| it.fract() != 0.0).count()
    };
    let triples = (2..count).flat_map(|c| (0..c).flat_map(move |a| (0..c).map(move |b| [a, b, c])));
    let found = triples
        .filter(|[a, b, _]| a != b)
        .filter(fits)
        .min_by_key(|[a, ..]| (fractions(*a), marks(*a), *a));
    let Some(columns) = found else { return };
    columns.iter().zip(FACTORS).for_each(|(column, role)| group.roles[*column] = Some(role));
    let letters = |column: &usize| {
        let cells = sample.iter().filter_map(|row| row.get(*column).cloned().flatten());
        cells.map(|cell| text[cell].chars().filter(|c| c.is_lowercase()).count()).sum::<usize>()
    };
    let wordiest = (0..count).filter(|column| group.roles[*column].is_none()).max_by_key(letters);
    if let Some(column) = wordiest.filter(|_| !group.roles.contains(&Some(Role::Thing))) {
        group.roles[column] = Some(Role::Thing);
    }
}

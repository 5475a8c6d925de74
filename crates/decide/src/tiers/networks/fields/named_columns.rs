//! Gives a field the column that bears its name, or a usual name for the same thing.

use weirgate_document::english::columns::{is_bare_price, role_named, speaks_of_rate};
use weirgate_document::english::content_words;
use weirgate_document::layout::Group;
use weirgate_document::{Role, words_of_name};

use super::{Sheet, Wanted};

/// The rows that show what a column holds.
const SHOWN_ROWS: usize = 20;

#[derive(Clone, Copy)]
pub struct NamedColumn {
    pub index: usize,
    /// Read where the first is empty.
    pub fallback: Option<usize>,
    pub probability: f32,
}

struct Heading {
    words: Vec<String>,
    role: Option<Role>,
    has_numbers: bool,
    has_words: bool,
    is_rate: bool,
}

impl Sheet<'_> {
    fn headings(&self, table: &Group) -> Vec<Heading> {
        let document = &self.text.document;
        let names = if table.is_table { self.cells(&table.title) } else { Vec::new() };
        let heading = |(index, role): (usize, &Option<Role>)| {
            let name = names.get(index).cloned().flatten().map(|name| document.words(name));
            let name = name.unwrap_or_default();
            let rows = table.cells.iter().filter_map(|row| row.get(index)?.clone());
            let cells: Vec<_> = rows.take(SHOWN_ROWS).collect();
            let any =
                |has: fn(&str) -> bool| cells.iter().any(|it| has(&document.text[it.clone()]));
            let has_number = |cell| self.numbers_in(cell).next().is_some();
            Heading {
                words: content_words(&words_of_name(&name).to_lowercase()),
                role: *role,
                has_numbers: cells.is_empty() || cells.iter().any(has_number),
                has_words: any(|cell| {
                    cell.starts_with(char::is_alphabetic) && !cell.contains(char::is_numeric)
                }) || any(|cell| {
                    cell.contains(' ') && cell.chars().filter(|c| c.is_alphabetic()).count() > 3
                }),
                is_rate: speaks_of_rate(&name) == Some(true) || any(|cell| cell.ends_with('%')),
            }
        };
        table.roles.iter().enumerate().map(heading).collect()
    }

    /// For each field. No model is asked.
    pub fn named_columns(&self, fields: &[&Wanted], table: &Group) -> Vec<Option<NamedColumn>> {
        let (profile, headings) = (&self.profile.rows, self.headings(table));
        let mut named: Vec<Option<NamedColumn>> = vec![None; fields.len()];
        let only = |named: &[Option<NamedColumn>], fits: &dyn Fn(&Heading) -> bool| {
            let is_free = |index: &usize| named.iter().flatten().all(|it| it.index != *index);
            let mut free =
                (0..headings.len()).filter(|index| fits(&headings[*index])).filter(is_free);
            free.next().filter(|_| free.next().is_none())
        };
        let column = |probability| move |index| NamedColumn { index, fallback: None, probability };
        let suits = |wanted: &Wanted, heading: &Heading| !wanted.is_number || heading.has_numbers;
        for (field, wanted) in fields.iter().enumerate() {
            let own = content_words(format!("{} {}", wanted.parent, wanted.name).trim());
            let is_own = |it: &Heading| !own.is_empty() && it.words == own && suits(wanted, it);
            named[field] = only(&named, &is_own).map(column(profile.named_probability));
        }
        // "Shipped" names the column of a "quantity shipped", where "Date" says nothing of a "due date".
        for (field, wanted) in fields.iter().enumerate().filter(|(_, it)| it.is_number) {
            let is_part = |it: &Heading| {
                let is_among = it.words.iter().all(|word| wanted.name_words.contains(word));
                it.role.is_none() && it.has_numbers && !it.words.is_empty() && is_among
            };
            let part = only(&named, &is_part).map(column(profile.synonym_probability));
            named[field] = named[field].or(part);
        }
        let has = |role| table.roles.contains(&Some(role));
        let is_priced = has(Role::Quantity) || has(Role::UnitPrice);
        for (field, wanted) in fields.iter().enumerate() {
            let Some(role) = wanted.role().filter(|_| named[field].is_none()) else { continue };
            let is_alike = |heading: &Heading| match role {
                _ if heading.role != Some(role) || !suits(wanted, heading) => false,
                Role::Thing => {
                    heading.has_words
                        && (is_priced
                            || only(&named, &|it| it.has_words && it.role != Some(Role::Date))
                                .is_some())
                }
                Role::Tax | Role::Discount => {
                    speaks_of_rate(&wanted.name).is_none_or(|is| is == heading.is_rate)
                }
                _ => true,
            };
            named[field] = only(&named, &is_alike).map(column(profile.synonym_probability));
        }
        // "Price" and "amount" stand for each other where a table or a schema has only one of them.
        for (field, wanted) in fields.iter().enumerate() {
            let of_role = |role| only(&named, &|it| it.role == Some(role) && it.has_numbers);
            let probability = if has(Role::Quantity) {
                profile.guess_probability
            } else {
                profile.synonym_probability
            };
            named[field] = match (wanted.role(), named[field]) {
                (Some(Role::UnitPrice), own) if is_bare_price(&wanted.name) => {
                    let fallback = of_role(Role::Amount);
                    own.map(|own| NamedColumn { fallback, ..own })
                        .or(fallback.map(column(probability)))
                }
                (Some(Role::Amount), None) if !has(Role::Amount) => match of_role(Role::Debit) {
                    Some(index) => Some(NamedColumn {
                        fallback: of_role(Role::Credit),
                        ..column(profile.guess_probability)(index)
                    }),
                    None => of_role(Role::UnitPrice)
                        .filter(|_| !has(Role::Quantity))
                        .map(column(probability)),
                },
                (_, own) => own,
            };
        }
        named
    }
}

impl Wanted {
    pub(super) fn role(&self) -> Option<Role> {
        role_named(&self.name).filter(|_| self.parent.is_empty() && !self.is_list)
    }
}

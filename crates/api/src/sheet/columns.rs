//! Finds the column that holds the texts, or their labels, by its name.

use super::error::SheetError;

const LISTED_COLUMNS: usize = 40;
#[rustfmt::skip]
const TEXT_NAMES: &[&str] = &[
    "texts", "message", "body", "content", "description", "sentence", "utterance", "query",
    "question", "comment", "review", "feedback", "ticket", "input", "state",
];
#[rustfmt::skip]
const LABEL_NAMES: &[&str] = &[
    "labels", "category", "class", "intent", "topic", "tag", "team", "queue", "department",
    "sentiment", "target",
];

/// What a column is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Text,
    Label,
    Expected,
}

impl Role {
    pub fn name(self) -> &'static str {
        self.usual_names()[0][0]
    }

    /// A name of an earlier list settles it, whatever else the header holds.
    fn usual_names(self) -> &'static [&'static [&'static str]] {
        match self {
            Self::Text => &[&["text"], TEXT_NAMES],
            Self::Label => &[&["label"], &["expected"], LABEL_NAMES],
            Self::Expected => &[&["expected"], &["label"], LABEL_NAMES],
        }
    }
}

/// Without letter case, and with any run of spaces or underscores as one space.
pub fn plain(name: &str) -> String {
    name.to_lowercase().replace('_', " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn is_usual(plain_name: &str) -> bool {
    let lists = [Role::Text, Role::Label].into_iter().flat_map(Role::usual_names);
    lists.into_iter().any(|names| names.contains(&plain_name))
}

fn listed(names: &[String], columns: impl Iterator<Item = usize>) -> String {
    let mut shown: Vec<String> = columns
        .take(LISTED_COLUMNS + 1)
        .map(|column| format!("\"{:.60}\" ({})", names[column], column + 1))
        .collect();
    shown.iter_mut().skip(LISTED_COLUMNS).for_each(|last| "and more".clone_into(last));
    shown.join(", ")
}

/// `chosen` is a name, or a number from 1.
pub fn find(names: &[String], role: Role, chosen: Option<&str>) -> Result<usize, SheetError> {
    let those = |matches: &dyn Fn(usize, &str) -> bool| -> Vec<usize> {
        (0..names.len()).filter(|column| matches(*column, &names[*column])).collect()
    };
    let attempts = match chosen {
        Some(chosen) => vec![
            those(&|_, name| name == chosen),
            those(&|_, name| plain(name) == plain(chosen)),
            those(&|column, _| chosen.trim().parse() == Ok(column + 1)),
        ],
        None => (role.usual_names().iter())
            .map(|usual| those(&|_, name| usual.contains(&&*plain(name))))
            .collect(),
    };
    let role = role.name();
    match attempts.into_iter().find(|found| !found.is_empty()) {
        Some(found) if found.len() == 1 => Ok(found[0]),
        Some(found) => {
            Err(SheetError::AmbiguousColumn { role, found: listed(names, found.into_iter()) })
        }
        None => Err(SheetError::NoColumn {
            role,
            wanted: format!("is named \"{:.60}\"", chosen.unwrap_or(role)),
            found: listed(names, 0..names.len()),
        }),
    }
}

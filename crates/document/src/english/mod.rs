//! All that the product knows of English: its grammar, and its lists of words.

pub(crate) mod amounts;
pub mod answers;
pub(crate) mod calendar;
pub mod columns;
pub mod comparisons;
pub(crate) mod glosses;
mod grammar;
pub mod instructions;
pub mod intents;
mod lexicon;
pub mod mail;
mod meanings;
pub(crate) mod names;
pub(crate) mod personal;
pub mod relations;
mod roles;
pub mod term_phrases;
pub mod words;

pub use grammar::{
    as_property, as_statement, content_words, ends_no_noun_phrase, is_all_clear, is_catch_all,
    is_common_verb, is_function_word, lower_first, negated, precedes_verb, with_article,
};
pub use lexicon::{address_part_named, is_party, kind_asked_by};
pub use meanings::{has_phrase, meanings};
pub use names::precedes_name;
pub use roles::{is_role, owner_in, role_before_name, role_of_heading};

/// Whether a list that is parted by spaces has the word, in any case.
pub(crate) fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

//! A text's structure and values, read with no model. Each language's words stand apart.
#![forbid(unsafe_code)]

pub mod address_blocks;
mod addresses;
pub mod bounds;
pub mod checkboxes;
mod cursor;
pub mod dates;
pub mod durations;
pub mod english;
pub mod entries;
#[cfg(test)]
mod foreign_tests;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod grid;
mod kind;
pub mod labels;
pub mod languages;
pub mod layout;
pub mod letterhead;
pub mod misreadings;
pub mod numbers;
pub mod parties;
pub mod passages;
pub mod patterns;
pub mod personal;
mod ranges;
pub mod source;
mod spelling;
pub mod sums;
mod tables;
pub mod terms;
mod text;

pub use kind::{AddressPart, Kind, Role};
pub use ranges::{overlaps, range_of};
pub use source::Part;
pub use spelling::{COLUMN_GAP, is_inside_word, one_line, words_of_name};
use spelling::{ascii_bounded, has_digit, is_among, letter_count, letter_runs, pattern};
pub use text::{Document, Excerpt};

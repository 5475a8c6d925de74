//! JSON as the hosted API reads, measures and writes it.

mod checker;
mod json;
mod rounded;

pub use checker::{Checker, Path};
pub use json::{billed_tokens, compact_length, parse_json, tokens_of_length, utf16_length};
pub use rounded::Rounded;

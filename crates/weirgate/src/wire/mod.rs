//! JSON as the hosted API reads, measures and writes it.

mod checker;
mod headers;
mod json;
mod rounded;

pub use checker::{Checker, Path};
pub use headers::RESPONSE_HEADERS;
pub use json::{
    billed_tokens, compact_length, json_of, parse_json, tokens_of_length, utf16_length,
};
pub use rounded::Rounded;

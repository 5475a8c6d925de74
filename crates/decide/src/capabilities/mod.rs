//! The capabilities, as methods of [`Session`](crate::Session). Each takes a batch of texts and
//! answers in the same order.

mod classify;
mod rate;
mod tree;
mod yes_no;

pub use classify::Label;
pub use tree::{Level, Node};
pub use yes_no::Hints;

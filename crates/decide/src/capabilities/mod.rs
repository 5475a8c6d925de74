//! The capabilities, as methods of [`Session`](crate::Session).

mod answer;
mod classify;
mod entities;
mod extract;
mod rate;
mod tree;
mod verify;
mod yes_no;

pub use answer::Answer;
pub use classify::Label;
pub use entities::Entity;
pub(crate) use extract::number_value;
pub use extract::{Evidence, Extraction};
pub use tree::{Level, Node};
pub use verify::Verification;
pub use yes_no::Hints;

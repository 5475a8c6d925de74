//! Telling other languages from English, and reading them with both sets of models.

mod detection;
mod gloss;
mod interpreter;
mod words;

pub use detection::{is_english, matter};
pub use gloss::{Glosser, Reading};
pub use interpreter::{GlossedFinders, Interpreter};
pub use words::{is_unspaced, question_word};

//! The sizes that a request may have. The parsers and the API description both read them here.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;

pub const TEXT_LENGTH: RangeInclusive<usize> = 1..=20_000;
pub const TEXT_OR_EMPTY: RangeInclusive<usize> = 0..=*TEXT_LENGTH.end();
pub const BATCH_ITEMS: RangeInclusive<usize> = 1..=32;
pub const LEVELS: RangeInclusive<usize> = 2..=10;
/// Of a statement, a hint, a question, a name or a description, all of which are read whole.
pub const MAX_PHRASE_LENGTH: usize = 4_000;
pub const PHRASE: RangeInclusive<usize> = 1..=MAX_PHRASE_LENGTH;
pub const PHRASE_OR_EMPTY: RangeInclusive<usize> = 0..=MAX_PHRASE_LENGTH;
pub const NOT_EMPTY: RangeInclusive<usize> = 1..=usize::MAX;

/// Those that the operator sets.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub labels: NonZeroUsize,
    pub schema_fields: NonZeroUsize,
    /// The options of a systemone choice.
    pub choice_options: NonZeroUsize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            labels: const { NonZeroUsize::new(4_096).unwrap() },
            schema_fields: const { NonZeroUsize::new(1_024).unwrap() },
            choice_options: const { NonZeroUsize::new(64).unwrap() },
        }
    }
}

//! What is learnt from examples, given their embeddings. Nothing here runs a model.

mod assessment;
mod bench;
mod blend;
mod embedding;
mod fitting;
mod honesty;
mod learnt;
mod weighing;

use std::sync::Arc;

use sha2::{Digest, Sha256};

pub use self::assessment::{Assessment, Confusion, Suspect, Threshold};
pub(crate) use self::blend::{Blend, Coverage, Guess};
pub use self::embedding::Embedding;
pub(crate) use self::embedding::{Layers, Sight};
pub(crate) use self::fitting::{Fit, Lesson, fit};
pub use self::learnt::Learnt;
pub(crate) use self::weighing::Trial;

/// Changes with anything that voids stored embeddings or heads.
pub(crate) const METHOD_VERSION: u32 = 1;
pub const MAX_TAUGHT_LABELS: usize = 1_024;

#[derive(Clone, Debug)]
pub struct Example {
    pub text: Arc<str>,
    /// An index into the labels, the levels or a tree's leaves. For a statement, 1 is yes.
    pub label: usize,
}

#[derive(Clone)]
pub enum Teaching {
    /// To learn from now, unless they were lately.
    Examples(Arc<[Example]>),
    /// From examples for the same labels, in the same order.
    Learnt(Arc<Learnt>),
}

/// The same for texts that differ only in spacing or letter case.
pub fn text_key(text: &str) -> u64 {
    let mut hash = Sha256::new();
    for word in text.split_whitespace() {
        hash.update(word.to_lowercase());
        hash.update(" ");
    }
    hash.finalize().iter().take(size_of::<u64>()).fold(0, |key, byte| key << 8 | u64::from(*byte))
}

/// Why work that was given to the slots has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SlotError {
    #[error("no slot became free inside the wait window")]
    Overloaded,
    #[error("a model call failed twice")]
    FailedTwice,
    #[error("it needs far more work than its size let expect")]
    TooMuchWork,
}

/// One failed model call. The reason is fixed text, so a caller's words cannot reach a log.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ModelFault(pub &'static str);

impl From<weirgate_nn::TokenizeError> for ModelFault {
    fn from(_: weirgate_nn::TokenizeError) -> Self {
        Self("the tokenizer failed")
    }
}

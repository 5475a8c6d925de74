/// Why a valid request got no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecideError {
    #[error("the model is loading or missing")]
    ModelUnavailable,
    #[error("no slot became free inside the wait window")]
    Overloaded,
    #[error("a model call failed twice")]
    FailedTwice,
}

/// One failed model call. The reason is fixed text, so a caller's words cannot reach a log.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ModelFault(pub &'static str);

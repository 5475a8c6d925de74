use weirgate_media::{AudioError, ImageError, OcrError};

/// Why a valid request got no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecideError {
    #[error("the model is not available")]
    ModelUnavailable,
    #[error("no slot became free inside the wait window")]
    Overloaded,
    #[error("a model call failed twice")]
    FailedTwice,
    #[error("it has more than {0} characters of print")]
    TooMuchPrint(usize),
    #[error("it needs far more work than its size let expect")]
    TooMuchWork,
    #[error(transparent)]
    Audio(#[from] AudioError),
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error(transparent)]
    Ocr(#[from] OcrError),
    #[error("the transcription model does not know that language")]
    UnknownLanguage,
    /// The engine's own message, which may quote the caller's text.
    #[error("the engine refused the request")]
    EngineRefused(String),
    /// Likewise.
    #[error("the text does not fit the engine's context")]
    ContextFull(String),
    #[error("{0}")]
    EngineFailed(&'static str),
}

/// One failed model call. The reason is fixed text, so a caller's words cannot reach a log.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ModelFault(pub &'static str);

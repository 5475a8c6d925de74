use weirgate_media::pdf::PdfError;
use weirgate_media::{AudioError, ImageError, OcrError};
use weirgate_perceive::PerceiveError;
use weirgate_slots::SlotError;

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
    #[error("examples need the built-in models")]
    CannotLearn,
    #[error("no tier takes the task")]
    Untaken,
    #[error("only an engine takes this, and its caller is on trial")]
    NeedsPayment,
    #[error(transparent)]
    Audio(#[from] AudioError),
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error(transparent)]
    Ocr(#[from] OcrError),
    #[error(transparent)]
    Pdf(#[from] PdfError),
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

impl From<SlotError> for DecideError {
    fn from(error: SlotError) -> Self {
        match error {
            SlotError::Overloaded => Self::Overloaded,
            SlotError::FailedTwice => Self::FailedTwice,
            SlotError::TooMuchWork => Self::TooMuchWork,
        }
    }
}

impl From<PerceiveError> for DecideError {
    fn from(error: PerceiveError) -> Self {
        match error {
            PerceiveError::ModelUnavailable => Self::ModelUnavailable,
            PerceiveError::TooMuchPrint(characters) => Self::TooMuchPrint(characters),
            PerceiveError::UnknownLanguage => Self::UnknownLanguage,
            PerceiveError::Slots(error) => error.into(),
            PerceiveError::Audio(error) => error.into(),
            PerceiveError::Image(error) => error.into(),
            PerceiveError::Ocr(error) => error.into(),
            PerceiveError::Pdf(error) => error.into(),
        }
    }
}

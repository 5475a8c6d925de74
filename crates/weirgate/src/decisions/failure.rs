//! What a caller is told when a decision fails.

use weirgate_decide::DecideError;
use weirgate_media::{ImageError, OcrError};

use crate::error::ApiError;

impl From<DecideError> for ApiError {
    fn from(error: DecideError) -> Self {
        match error {
            DecideError::ModelUnavailable => Self::ModelUnavailable,
            DecideError::Overloaded => Self::Overloaded,
            DecideError::FailedTwice => Self::FailedTwice,
            DecideError::Audio(error) => error.into(),
            DecideError::Image(error) => error.into(),
            DecideError::Ocr(OcrError::NotInstalled) => Self::NoOcr,
            DecideError::TooMuchPrint(_) => Self::ImageTooLarge(error.to_string()),
            DecideError::TooMuchWork => {
                Self::InvalidRequest(format!("body: Too big: {error}. Split the request."))
            }
            DecideError::UnknownLanguage => Self::InvalidRequest(format!("language: {error}")),
            DecideError::EngineRefused(message) => Self::InvalidRequest(message),
            DecideError::ContextFull(message) => Self::ContextLengthExceeded(message),
            DecideError::Ocr(OcrError::Failed) | DecideError::EngineFailed(_) => {
                Self::InferenceFailed(error.to_string())
            }
        }
    }
}

impl From<ImageError> for ApiError {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::TooManyPixels => Self::ImageTooLarge(error.to_string()),
            ImageError::UnknownFormat | ImageError::Damaged => {
                Self::InvalidImage(error.to_string())
            }
        }
    }
}

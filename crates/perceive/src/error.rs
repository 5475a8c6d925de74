use weirgate_media::pdf::PdfError;
use weirgate_media::{AudioError, ImageError, OcrError};
use weirgate_slots::SlotError;

/// Why a file gave no text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PerceiveError {
    #[error("the model is not available")]
    ModelUnavailable,
    #[error("it has more than {0} characters of print")]
    TooMuchPrint(usize),
    #[error("the transcription model does not know that language")]
    UnknownLanguage,
    #[error(transparent)]
    Slots(#[from] SlotError),
    #[error(transparent)]
    Audio(#[from] AudioError),
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error(transparent)]
    Ocr(#[from] OcrError),
    #[error(transparent)]
    Pdf(#[from] PdfError),
}

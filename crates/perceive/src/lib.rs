//! An image, a PDF or a recording becomes text. The work takes its turns on the slots, or in
//! their lanes where another process does it.
#![forbid(unsafe_code)]

mod error;
mod pdf;
mod senses;
mod sight;
mod timing;
mod transcription;

pub use error::PerceiveError;
pub use pdf::Pdf;
pub use senses::Senses;
pub use sight::{Audience, Image, Sighting, look_at};
pub use transcription::{SpeechHints, Transcript, TranscriptSegment, transcribe};

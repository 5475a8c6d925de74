//! A PDF's text, and pictures of the parts that have none.
//!
//! A PDF is a program, and a few bytes of one can ask for any amount of memory or time. So it is
//! only ever interpreted in a [`worker`] process, which a [`PdfReader`] starts and bounds.

mod fields;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod layer;
mod marks;
mod reader;
#[cfg(test)]
mod tests;
mod words;
pub mod worker;

use bytes::Bytes;
use memchr::memmem::{find, rfind};
use serde::{Deserialize, Serialize};

pub use self::reader::PdfReader;
use crate::Printed;

pub const MAX_PDF_BYTES: usize = 10 << 20;
const MAX_PAGES: usize = 100;
/// Of all pages, with the spaces that keep their columns.
const MAX_TEXT_BYTES: usize = 2_000_000;
/// Some programs write a few lines before a file's header.
const HEADER_BYTES: usize = 1_024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum PdfError {
    #[error("it is not a PDF file")]
    UnknownFormat,
    #[error("it is damaged or cut off")]
    Damaged,
    #[error("it needs a password")]
    NeedsPassword,
    #[error("it has no text, and none could be read from its pages")]
    NoText,
    #[error("it is over {} MB", MAX_PDF_BYTES >> 20)]
    TooManyBytes,
    #[error("it has {0} pages, and the most is {MAX_PAGES}")]
    TooManyPages(usize),
    #[error("it has more than {} MB of text", MAX_TEXT_BYTES / 1_000_000)]
    TooMuchText,
    #[error("it takes too much memory or time to read")]
    TooMuchWork,
    #[error("the PDF reader could not be started")]
    NoReader,
}

/// A file that begins and ends as a PDF does, and has not been interpreted.
#[derive(Clone)]
pub struct PdfFile(Bytes);

/// A strip across a page, in points from its top.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Band {
    top: f64,
    bottom: f64,
}

/// A page as its text layer gives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TextLayer {
    Whole(Printed),
    /// The band shows print that the layer lacks. `within` is the little that it has there.
    Partial {
        band: Band,
        above: Printed,
        within: Printed,
        below: Printed,
    },
}

impl PdfFile {
    pub fn has_header(bytes: &[u8]) -> bool {
        find(&bytes[..bytes.len().min(HEADER_BYTES)], b"%PDF-").is_some()
    }

    pub fn inspect(bytes: Vec<u8>) -> Result<Self, PdfError> {
        if bytes.len() > MAX_PDF_BYTES {
            return Err(PdfError::TooManyBytes);
        }
        if !Self::has_header(&bytes) {
            return Err(PdfError::UnknownFormat);
        }
        // The parser would mend a file that was cut off, and leave out what is missing.
        let end = rfind(&bytes, b"startxref").max(rfind(&bytes, b"%%EOF"));
        if end > rfind(&bytes, b" 0 obj") { Ok(Self(bytes.into())) } else { Err(PdfError::Damaged) }
    }
}

impl TextLayer {
    /// Where the page has to be read by OCR.
    pub fn scanned_band(&self) -> Option<Band> {
        match self {
            Self::Whole(_) => None,
            Self::Partial { band, .. } => Some(*band),
        }
    }

    /// The page's text, given what OCR read in its scanned band.
    pub fn with_scan(self, scan: Printed) -> Printed {
        match self {
            Self::Whole(page) => page,
            Self::Partial { above, within, below, .. } => {
                // Where OCR finds no more than the layer has, the layer is the surer of the two.
                let is_fuller = 10 * letter_count(&scan.text) > 11 * letter_count(&within.text);
                Printed::stack([above, if is_fuller { scan } else { within }, below])
            }
        }
    }
}

fn letter_count(text: &str) -> usize {
    text.chars().filter(|c| c.is_alphanumeric()).count()
}

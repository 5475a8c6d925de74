//! Reads the print in a picture, with Tesseract.

mod bands;
mod debris;
mod lines;
mod reading;
mod second_look;
mod slips;
mod tesseract;
mod words;

use std::time::Duration;

use image::imageops;

use self::reading::Reading;
use crate::Pixels;
use crate::scan::{Plane, Sheet};
use crate::typeset::Printed;

/// A dense page takes a quarter of a minute with a core of its own, which it may have to share.
const TIMEOUT: Duration = Duration::from_secs(120);
/// With this many clear words a picture is a document, whatever else it shows.
const DOCUMENT_WORDS: usize = 12;
/// With fewer, it is one if this share of it is plain ground.
const PLAIN_SHARE: f32 = 0.8;
const PLAIN_LEVELS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OcrError {
    #[error(
        "Images need Tesseract on this server. Its operator installs it with \
         `apt-get install tesseract-ocr` or `brew install tesseract`."
    )]
    NotInstalled,
    #[error("Tesseract failed")]
    Failed,
}

/// A picture that has been made ready to be read.
pub struct Page {
    sheet: Sheet,
    is_plain: bool,
}

#[derive(Debug, PartialEq)]
pub enum Print {
    /// The picture is a page or a screen, and this is its text.
    Document(Printed),
    /// The picture shows something else. These are the words in it, if any.
    Incidental(String),
}

async fn in_time<T>(work: impl Future<Output = Result<T, OcrError>>) -> Result<T, OcrError> {
    tokio::time::timeout(TIMEOUT, work).await.unwrap_or(Err(OcrError::Failed))
}

impl Page {
    pub fn new(pixels: &Pixels) -> Self {
        let grey = imageops::grayscale(&pixels.0);
        let (width, height) = (grey.width() as usize, grey.height() as usize);
        let grey = Plane { width, height, levels: grey.into_raw() };
        let counts = grey.histogram();
        let ground_pixels =
            counts.windows(PLAIN_LEVELS).map(|band| band.iter().sum::<usize>()).max();
        let is_plain = ground_pixels.unwrap_or(0) as f32 >= PLAIN_SHARE * grey.levels.len() as f32;
        Self { sheet: Sheet::new(grey), is_plain }
    }

    /// Dropping the future ends the reading.
    pub async fn read(&self) -> Result<Print, OcrError> {
        in_time(async {
            let reading = Reading::of(&self.sheet).await?;
            let clear: Vec<&str> = reading.clear_words().map(|word| word.text.as_str()).collect();
            if clear.len() < DOCUMENT_WORDS && (clear.is_empty() || !self.is_plain) {
                // One word alone is usually a texture.
                let words = if clear.len() > 1 { clear.join(" ") } else { String::new() };
                return Ok(Print::Incidental(words));
            }
            reading.finish(&self.sheet).await.map(Print::Document)
        })
        .await
    }

    /// For a picture that is known to be a page, however little is on it.
    pub async fn read_as_document(&self) -> Result<Printed, OcrError> {
        in_time(async { Reading::of(&self.sheet).await?.finish(&self.sheet).await }).await
    }
}

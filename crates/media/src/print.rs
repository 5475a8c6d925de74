//! Reads the print in a picture, with Tesseract.

use std::io::ErrorKind;
use std::process::Stdio;
use std::time::Duration;

use image::imageops::{self, FilterType};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::Pixels;

/// A dense page takes a quarter of a minute on a core of its own, which it may have to share.
const TIMEOUT: Duration = Duration::from_secs(120);
/// Tesseract takes no larger edge.
const MAX_EDGE_PIXELS: u32 = 32_000;
/// Print on a screen is too small for Tesseract, so a picture with fewer pixels is doubled.
const SMALL_PIXELS: u32 = 2_500_000;
/// Out of 100. Tesseract finds letters in any texture, and is unsure of those.
const SURE_CONFIDENCE: f32 = 75.0;
const MIN_LINE_CONFIDENCE: f32 = 30.0;
/// With this many sure words a picture is a document, whatever else it shows.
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

/// A picture in grey, dark on light, ready to be read.
pub struct Page {
    pgm: Vec<u8>,
    is_plain: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Print {
    /// The picture is a page or a screen, and this is its text.
    Document(String),
    /// The picture shows something else. These are the words in it, if any.
    Incidental(String),
}

struct Word<'a> {
    /// Its block, paragraph and line.
    place: [&'a str; 3],
    left: u32,
    width: u32,
    height: u32,
    confidence: f32,
    text: &'a str,
}

impl Page {
    pub fn new(pixels: &Pixels) -> Self {
        let mut grey = imageops::grayscale(&pixels.0);
        let shrinking = grey.width().max(grey.height()).div_ceil(MAX_EDGE_PIXELS / 2);
        if shrinking > 1 {
            // A filter would work on a copy with sixteen bytes a pixel.
            let [width, height] =
                [grey.width(), grey.height()].map(|side| side.div_ceil(shrinking));
            grey = imageops::thumbnail(&grey, width, height);
        }
        let mut counts = [0_u32; 256];
        grey.iter().for_each(|level| counts[usize::from(*level)] += 1);
        let bands = counts.windows(PLAIN_LEVELS).map(|band| band.iter().sum::<u32>()).enumerate();
        let (ground_level, ground_pixels) =
            bands.max_by_key(|(_, count)| *count).unwrap_or_default();
        let is_plain = ground_pixels as f32 >= PLAIN_SHARE * grey.len() as f32;
        if ground_level < 80 && 2 * ground_pixels as usize > grey.len() {
            imageops::invert(&mut grey);
        }
        if grey.width() * grey.height() < SMALL_PIXELS {
            grey = imageops::resize(
                &grey,
                2 * grey.width(),
                2 * grey.height(),
                FilterType::CatmullRom,
            );
        }
        let header = format!("P5\n{} {}\n255\n", grey.width(), grey.height());
        Self { pgm: [header.as_bytes(), &grey].concat(), is_plain }
    }

    /// Dropping the future ends the program.
    pub async fn read(&self) -> Result<Print, OcrError> {
        let mut tesseract = Command::new("tesseract")
            // Mode 6 reads across columns, which keeps a value on the line of its name.
            .args(["stdin", "stdout", "--psm", "6", "-c", "tessedit_create_tsv=1"])
            .env("OMP_THREAD_LIMIT", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| {
                if error.kind() == ErrorKind::NotFound {
                    OcrError::NotInstalled
                } else {
                    OcrError::Failed
                }
            })?;
        let mut input = tesseract.stdin.take().ok_or(OcrError::Failed)?;
        let sending = async move { input.write_all(&self.pgm).await };
        let reading = async { tokio::try_join!(sending, tesseract.wait_with_output()) };
        match tokio::time::timeout(TIMEOUT, reading).await {
            Ok(Ok(((), output))) if output.status.success() => {
                Ok(self.print_of(&String::from_utf8_lossy(&output.stdout)))
            }
            _ => Err(OcrError::Failed),
        }
    }

    fn print_of(&self, table: &str) -> Print {
        let words: Vec<Word> = table.lines().filter_map(Word::parse).collect();
        let sure: Vec<&str> =
            words.iter().filter(|word| word.is_sure()).map(|word| word.text).collect();
        if sure.len() < DOCUMENT_WORDS && (sure.is_empty() || !self.is_plain) {
            // One word alone is usually a texture.
            return Print::Incidental(if sure.len() > 1 { sure.join(" ") } else { String::new() });
        }
        let is_legible =
            |line: &&[Word]| line.iter().any(|word| word.confidence >= MIN_LINE_CONFIDENCE);
        let lines = words.chunk_by(|a, b| a.place == b.place).filter(is_legible);
        Print::Document(lines.map(line_text).collect::<Vec<_>>().join("\n"))
    }
}

impl<'a> Word<'a> {
    fn parse(row: &'a str) -> Option<Self> {
        let cells: Vec<&str> = row.split('\t').collect();
        let ["5", _, block, paragraph, line, _, left, _, width, height, confidence, text] =
            cells[..]
        else {
            return None;
        };
        Some(Self {
            place: [block, paragraph, line],
            left: left.parse().ok()?,
            width: width.parse().ok()?,
            height: height.parse().ok()?,
            confidence: confidence.parse().ok()?,
            text: Some(text.trim()).filter(|text| !text.is_empty())?,
        })
    }

    fn is_sure(&self) -> bool {
        self.confidence >= SURE_CONFIDENCE
            && self.text.chars().filter(|c| c.is_alphanumeric()).count() >= 3
    }
}

/// A wide gap becomes three spaces, as between the columns of a typed table.
fn line_text(words: &[Word]) -> String {
    let height = words.iter().map(|word| word.height).max().unwrap_or(0);
    let mut line = words[0].text.to_owned();
    for (before, word) in words.iter().zip(&words[1..]) {
        // Print of fixed width leaves so much room around a decimal point that it reads as a space.
        let splits_number =
            line.strip_suffix('.').is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_digit()))
                && word.text.len() == 2
                && word.text.bytes().all(|byte| byte.is_ascii_digit());
        line += match word.left.saturating_sub(before.left + before.width) {
            gap if gap > 2 * height => "   ",
            _ if splits_number => "",
            _ => " ",
        };
        line += word.text;
    }
    line
}

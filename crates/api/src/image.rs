//! A request's image: how it is sent, and what it costs.

use serde_json::Value;
use weirgate_decide::{Field, Image, Shape, plain};
use weirgate_media::Picture;
use weirgate_media::pdf::PdfFile;

use crate::ApiError;
use crate::encoded::{EncodingError, decode_file};

pub const DETAILS: [&str; 3] = ["low", "medium", "high"];
const DEFAULT_DETAIL: usize = 1;
const EDGE_PIXELS: [u32; 3] = [512, 768, 1_024];
const MAX_BYTES: usize = 5 << 20;
/// At the lowest detail, where its values are read from it.
pub const EXTRACTION_TOKENS: u64 = 2_000;
const MAX_FIELDS: usize = 5;

pub struct SentImage {
    pub image: Image,
    pub tokens: u64,
}

impl SentImage {
    /// `detail` is an index into [`DETAILS`].
    pub fn parse(
        sent: &Value,
        detail: Option<usize>,
        low_detail_tokens: u64,
    ) -> Result<Self, ApiError> {
        let bytes = decode_file(sent, MAX_BYTES).map_err(|error| match error {
            EncodingError::Invalid => ApiError::InvalidImage(
                "send base64 or a data URL of a JPEG, PNG or WebP file; a URL is never fetched"
                    .to_owned(),
            ),
            EncodingError::TooLarge => ApiError::ImageTooLarge("it is over 5 MB".to_owned()),
        })?;
        if PdfFile::has_header(&bytes) {
            return Err(ApiError::InvalidImage(
                "it is a PDF; send it as document, or in a chat as a file part".to_owned(),
            ));
        }
        let picture = Picture::inspect(bytes)?;
        let detail = detail.unwrap_or(DEFAULT_DETAIL);
        Ok(Self {
            image: Image { picture, longest_edge_pixels: EDGE_PIXELS[detail] },
            tokens: low_detail_tokens << detail,
        })
    }
}

pub fn check_field_count(fields: &[Field]) -> Result<(), ApiError> {
    fn leaves(shape: &Shape) -> usize {
        match shape {
            Shape::Object(fields) => fields.iter().map(|field| leaves(&field.shape)).sum(),
            Shape::Array(item) | Shape::Dictionary(item) => leaves(item),
            _ => 1,
        }
    }
    let count: usize = plain(fields).iter().map(|field| leaves(&field.shape)).sum();
    if count > MAX_FIELDS { Err(ApiError::ImageSchemaTooLarge) } else { Ok(()) }
}

//! A request's image: how it is sent, and what it costs.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::Value;
use weirgate_decide::{Field, Image, Shape, plain};
use weirgate_media::Picture;

use crate::ApiError;

pub const DETAILS: [&str; 3] = ["low", "medium", "high"];
const DEFAULT_DETAIL: usize = 1;
const EDGE_PIXELS: [u32; 3] = [512, 768, 1_024];
/// 5 MiB.
const MAX_BASE64_CHARACTERS: usize = 6_990_507;
/// At the lowest detail, where its values are read from it.
pub const EXTRACTION_TOKENS: u64 = 2_000;
const MAX_FIELDS: usize = 5;
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub struct Attachment {
    pub image: Image,
    pub tokens: u64,
}

impl Attachment {
    /// `detail` is an index into [`DETAILS`].
    pub fn parse(
        sent: &Value,
        detail: Option<usize>,
        low_detail_tokens: u64,
    ) -> Result<Self, ApiError> {
        let invalid = || {
            ApiError::InvalidImage(
                "send base64 or a data URL of a JPEG, PNG or WebP file; a URL is never fetched"
                    .to_owned(),
            )
        };
        let text = sent.as_str().ok_or_else(invalid)?;
        let text = match text.strip_prefix("data:") {
            Some(url) => url.split_once(";base64,").ok_or_else(invalid)?.1,
            None => text,
        };
        // The `base64` command wraps its lines.
        let mut digits = text.as_bytes().to_vec();
        digits.retain(|byte| !byte.is_ascii_whitespace() && *byte != b'=');
        if digits.len() > MAX_BASE64_CHARACTERS {
            return Err(ApiError::ImageTooLarge("it is over 5 MB".to_owned()));
        }
        let picture = Picture::inspect(BASE64.decode(digits).map_err(|_| invalid())?)?;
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

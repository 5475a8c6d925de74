//! A request's image: how it is sent, what it costs, and how a result differs for it.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::{Value, json};
use weirgate_decide::{Field, Image, Shape};
use weirgate_media::Picture;

use super::{Capability, Task};
use crate::error::ApiError;

pub const DETAILS: [&str; 3] = ["low", "medium", "high"];
const DEFAULT_DETAIL: usize = 1;
const EDGE_PIXELS: [u32; 3] = [512, 768, 1_024];
/// 5 MiB.
const MAX_BASE64_CHARACTERS: usize = 6_990_507;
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
        capability: Capability,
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
        let low_detail_tokens = match capability {
            Capability::YesNo
            | Capability::Classify
            | Capability::ClassifyTree
            | Capability::Rate => 1_000,
            Capability::Answer => 1_500,
            Capability::Entities | Capability::Extract | Capability::Verify => 2_000,
        };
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
            Shape::Array(item) => leaves(item),
            _ => 1,
        }
    }
    let count: usize = fields.iter().map(|field| leaves(&field.shape)).sum();
    if count > MAX_FIELDS { Err(ApiError::ImageSchemaTooLarge) } else { Ok(()) }
}

/// Offsets would point into a text that the caller never saw, so they are null.
pub fn restate(task: &Task, result: &mut Value) {
    let (placed, hidden): (Vec<&mut Value>, &[&str]) = match task {
        Task::Answer(questions) if questions.0.is_many => {
            (items(result, "results"), &["start", "end"])
        }
        Task::Answer(_) => (vec![result], &["start", "end"]),
        Task::Extract(_) => (items(result, "evidence"), &["start", "end"]),
        Task::Entities(_) => (items(result, "entities"), &["probability", "start", "end"]),
        Task::Verify(_) => {
            result["probability"] = json!(u8::from(result["matches"] == true));
            result["found"].as_array_mut().into_iter().for_each(|found| found.truncate(1));
            return;
        }
        Task::YesNo(_) | Task::Classify(_) | Task::ClassifyTree(_) | Task::Rate(_) => return,
    };
    for item in placed {
        hidden.iter().for_each(|name| item[name] = Value::Null);
    }
}

fn items<'a>(result: &'a mut Value, name: &str) -> Vec<&'a mut Value> {
    match result.get_mut(name) {
        Some(Value::Array(items)) => items.iter_mut().collect(),
        Some(Value::Object(entries)) => entries.values_mut().collect(),
        _ => Vec::new(),
    }
}

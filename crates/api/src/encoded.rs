//! A file inside a JSON body: base64, or a data URL.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::Value;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

pub enum EncodingError {
    Invalid,
    TooLarge,
}

pub fn decode_file(sent: &Value, max_bytes: usize) -> Result<Vec<u8>, EncodingError> {
    let text = sent.as_str().ok_or(EncodingError::Invalid)?;
    let text = match text.strip_prefix("data:") {
        Some(url) => url.split_once(";base64,").ok_or(EncodingError::Invalid)?.1,
        None => text,
    };
    // The `base64` command wraps its lines.
    let mut digits = text.as_bytes().to_vec();
    digits.retain(|byte| !byte.is_ascii_whitespace() && *byte != b'=');
    if digits.len() > (4 * max_bytes).div_ceil(3) {
        return Err(EncodingError::TooLarge);
    }
    BASE64.decode(digits).map_err(|_| EncodingError::Invalid)
}

//! JSON as the hosted API reads and measures it.

use serde::Serialize;
use serde_json::Value;

use crate::ApiError;

const MAX_DEPTH: usize = 64;
/// A parsed value takes some forty times the bytes of the shortest one, so size alone is no bound.
const MAX_VALUES: usize = 250_000;
const SURCHARGE_TOKENS: u64 = 196;

fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub fn parse_json(bytes: &[u8]) -> Result<Value, ApiError> {
    parse_json_within(bytes, MAX_VALUES)
}

pub fn parse_json_within(bytes: &[u8], max_values: usize) -> Result<Value, ApiError> {
    let bytes = without_byte_order_mark(bytes);
    check_ceilings(bytes, max_values)?;
    // Syntax errors give a position, and never quote the input.
    serde_json::from_slice(bytes)
        .map_err(|error| ApiError::InvalidRequest(format!("body: Invalid JSON: {error}")))
}

/// Refuses what is too deep or too many before any of it is built in memory.
fn check_ceilings(bytes: &[u8], max_values: usize) -> Result<(), ApiError> {
    let mut depth = 0_usize;
    let mut values = 0;
    let mut in_string = false;
    let mut bytes = bytes.iter();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => (depth, values) = (depth + 1, values + 1),
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            (b',', false) => values += 1,
            _ => continue,
        }
        if depth > MAX_DEPTH {
            let message = format!("body: Too deep: expected JSON nested at most {MAX_DEPTH} deep");
            return Err(ApiError::InvalidRequest(message));
        } else if values > max_values {
            let message = format!("body: Too big: expected at most {max_values} JSON values");
            return Err(ApiError::InvalidRequest(message));
        }
    }
    Ok(())
}

/// Lengths count UTF-16 units, as JavaScript does.
pub fn utf16_length(utf8: impl AsRef<[u8]>) -> usize {
    let units = |byte: &u8| usize::from(byte & 0xC0 != 0x80) + usize::from(*byte >= 0xF0);
    utf8.as_ref().iter().map(units).sum()
}

/// The length of a value as compact JSON.
pub fn compact_length(value: &impl Serialize) -> usize {
    struct Counter(usize);
    impl std::io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += utf16_length(bytes);
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    let _ = serde_json::to_writer(&mut counter, value);
    counter.0
}

/// A token is 3.8 characters.
pub fn tokens_of_length(length: usize) -> u64 {
    (length as u64 * 10).div_ceil(38)
}

/// What a request with so many characters is billed.
pub fn billed_tokens(length: usize) -> u64 {
    tokens_of_length(length) + SURCHARGE_TOKENS
}

//! Undoes a mail's transfer encoding. The libraries that do so cannot say where a character was.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};

use super::traced::Traced;

/// A byte of a body, and the bytes of the original that encode it.
type Placed = (u8, Range<usize>);

pub fn quoted_printable(encoded: &Traced, charset: &str) -> Traced {
    let bytes = encoded.text.as_bytes();
    let digit = |at: usize| bytes.get(at).and_then(|byte| char::from(*byte).to_digit(16));
    let mut placed: Vec<Placed> = Vec::new();
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let (decoded, length) = match (byte, digit(at + 1).zip(digit(at + 2)), &bytes[at + 1..]) {
            (b'=', Some((high, low)), _) => (Some((high * 16 + low) as u8), 3),
            (b'=', _, [b'\r', b'\n', ..]) => (None, 3),
            (b'=', _, [b'\n', ..] | []) => (None, 2),
            _ => (Some(byte), 1),
        };
        placed.extend(decoded.map(|byte| (byte, encoded.origin_of(&(at..at + length)))));
        at += length;
    }
    characters(placed, charset)
}

/// `decoded` is what the base64 of `encoded` holds.
pub fn base64(encoded: &Traced, decoded: Vec<u8>, charset: &str) -> Traced {
    let is_digit = |(_, it): &(usize, u8)| it.is_ascii_alphanumeric() || b"+/".contains(it);
    let digits: Vec<usize> =
        encoded.text.bytes().enumerate().filter(is_digit).map(|(at, _)| at).collect();
    let place = |(index, byte): (usize, u8)| {
        let first = index * 4 / 3;
        Some((byte, encoded.origin_of(&(*digits.get(first)?..digits.get(first + 1)? + 1))))
    };
    characters(decoded.into_iter().enumerate().filter_map(place).collect(), charset)
}

fn characters(placed: Vec<Placed>, charset: &str) -> Traced {
    // A part that names no character set is said to be ASCII, and is mostly UTF-8.
    let named = Encoding::for_label_no_replacement(charset.as_bytes());
    let encoding = named.filter(|_| !charset.eq_ignore_ascii_case("us-ascii")).unwrap_or(UTF_8);
    let mut decoder = encoding.new_decoder();
    let mut text = Traced::default();
    let mut character = String::with_capacity(32);
    let mut start = None;
    for (byte, origin) in placed {
        let from = *start.get_or_insert(origin.start);
        character.clear();
        let _ = decoder.decode_to_string(&[byte], &mut character, false);
        if !character.is_empty() {
            text.put(&character, from..origin.end);
            start = None;
        }
    }
    text
}

//! Token counts from text alone, for holds and for engines that report none.

use crate::json::string_length;

/// What an image or another embedded file counts, whatever the length of its base64.
pub const MEDIA_TOKENS: u64 = 1_500;
/// Keys whose string is a file wherever they stand, and objects in which `url` or `data` is one.
const MEDIA_KEYS: [&[u8]; 2] = [b"image_url", b"file_data"];
const MEDIA_OBJECTS: [&[u8]; 5] =
    [b"image_url", b"audio_url", b"video_url", b"input_audio", b"source"];
/// A shorter `data` string is more likely text than a file.
const MIN_BASE64_BYTES: usize = 256;
const MAX_TOKEN_CHARACTERS: usize = 16;
/// Weights are in twelfths of a token.
const WHOLE: u64 = 12;

pub struct JsonSize {
    pub tokens: u64,
    pub depth: usize,
}

/// Measures valid JSON in one pass, without building it. Keys count too, since tool schemas are
/// written into the prompt, and they stand in for a message's template.
pub fn of_json(json: &str) -> JsonSize {
    let mut rest = json.as_bytes();
    let mut twelfths = 0;
    let mut depth = 0_usize;
    let mut deepest = 0;
    let (mut previous_string, mut object_name): (&[u8], &[u8]) = (b"", b"");
    while let Some((byte, after)) = rest.split_first() {
        rest = after;
        match byte {
            b'"' => {
                let (text, after) = rest.split_at(string_length(rest));
                twelfths += if is_media(object_name, previous_string, text) {
                    MEDIA_TOKENS * WHOLE
                } else {
                    weight(text)
                };
                (previous_string, rest) = (text, after.get(1..).unwrap_or_default());
            }
            b',' => twelfths += WHOLE,
            b'[' | b'{' => {
                (depth, deepest, object_name) = (depth + 1, deepest.max(depth + 1), previous_string)
            }
            b']' | b'}' => (depth, object_name) = (depth.saturating_sub(1), b""),
            _ => {}
        }
    }
    JsonSize { tokens: twelfths.div_ceil(WHOLE), depth: deepest }
}

fn is_media(object_name: &[u8], key: &[u8], value: &[u8]) -> bool {
    let is_base64 = |start: &[u8]| {
        start.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/\\".contains(byte))
    };
    let is_in_media = matches!(key, b"url" | b"data") && MEDIA_OBJECTS.contains(&object_name);
    (is_in_media || MEDIA_KEYS.contains(&key))
        && !value.contains(&b' ')
        && (value.starts_with(b"data:")
            || value.starts_with(b"http")
            || value.get(..MIN_BASE64_BYTES).is_some_and(is_base64))
}

/// Prose has about four letters to the token, code two, and numbers and other scripts about one.
fn weight(text: &[u8]) -> u64 {
    let byte_weight = |byte: &u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b' ' => 3,
        b'0'..=b'9' => 9,
        0x80.. => 4,
        _ => 6,
    };
    // `\u4e2d` is one character, like its three raw bytes, and not six.
    let escapes = memchr::memmem::find_iter(text, b"\\u").count() as u64;
    text.iter().map(byte_weight).sum::<u64>().saturating_sub(escapes * 22)
}

/// The tokens of generated text. A delta of one ordinary token counts 1, and one of five words 5.
pub fn of_output(text: &str) -> u64 {
    // Engines send a token at a time, and some tokens are long.
    if text.chars().nth(MAX_TOKEN_CHARACTERS).is_none()
        && !text.trim().contains(char::is_whitespace)
    {
        return u64::from(!text.is_empty());
    }
    let tokens_of_word = |word: &str| {
        let weight = |character: char| match character {
            _ if character.is_ascii_alphanumeric() => 1,
            _ if character.len_utf8() < 3 => 4,
            _ => 8,
        };
        word.chars().map(weight).sum::<u64>().div_ceil(WHOLE)
    };
    text.split_whitespace().map(tokens_of_word).sum::<u64>().max(u64::from(!text.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_weighs_the_same_escaped_or_not() {
        let (raw, escaped) =
            (format!("\"{}\"", "中".repeat(300)), format!("\"{}\"", "\\u4e2d".repeat(300)));
        assert_eq!(of_json(&raw).tokens, 300);
        assert!((250..=350).contains(&of_json(&escaped).tokens));
    }

    #[test]
    fn text_that_looks_like_an_image_is_still_text() {
        let disguised =
            format!(r#"{{"content":"data:image/png;base64,{}"}}"#, "word ".repeat(8_000));
        assert!(of_json(&disguised).tokens > 8_000);
    }

    #[test]
    fn a_url_is_a_file_only_where_a_file_goes() {
        let tokens = |object| {
            of_json(&format!(r#"{{"{object}":{{"type":"url","url":"https://example.com/a"}}}}"#))
                .tokens
        };
        assert!(tokens("image_url") >= MEDIA_TOKENS && tokens("source") >= MEDIA_TOKENS);
        assert!(tokens("input") < 30);
    }

    #[test]
    fn deltas_count_their_words() {
        assert_eq!(
            ["", " ", " information", "one two, three four five"].map(of_output),
            [0, 1, 1, 5]
        );
    }
}

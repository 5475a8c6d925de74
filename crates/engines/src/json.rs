//! Walks and edits valid JSON as text, so that a large body is neither built nor copied.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::value::RawValue;

/// Stands in a path for an item of an array. No key equals it, since keys are in lower case.
pub const ITEM: &str = "ITEM";

/// Replaces a part of a text.
pub type Edit = (Range<usize>, Cow<'static, str>);

/// Where `part` stands in `whole`, from which it was borrowed.
pub fn range_in(whole: &str, part: &RawValue) -> Range<usize> {
    range_in_text(whole, part.get())
}

pub fn range_in_text(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// The length of a JSON string up to its closing quote.
pub fn string_length(bytes: &[u8]) -> usize {
    let mut start = 0;
    while let Some(offset) = bytes.get(start..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        if bytes[start + offset] == b'"' {
            return start + offset;
        }
        start += offset + 2;
    }
    bytes.len()
}

/// The text of a JSON string, or `None` for another value or a broken escape.
pub fn text_of(raw: &str) -> Option<Cow<'_, str>> {
    let inside = raw.strip_prefix('"')?.strip_suffix('"')?;
    match inside.contains('\\') {
        true => serde_json::from_str(raw).ok().map(Cow::Owned),
        false => Some(Cow::Borrowed(inside)),
    }
}

/// Ollama matches keys in any letter case, also by Unicode's rules.
pub fn folded(key: Cow<str>) -> Cow<str> {
    match key.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        true => key,
        false => Cow::Owned(key.to_uppercase().to_lowercase()),
    }
}

/// Visits every value in `json[within]` once it has ended, with its [`folded`] keys from there.
pub fn walk<'a, Stop>(
    json: &'a str,
    within: Range<usize>,
    mut visit: impl FnMut(&[Cow<'a, str>], Range<usize>) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let bytes = &json.as_bytes()[..within.end];
    let mut next = within.start;
    let mut path = Vec::new();
    let mut openings = Vec::new();
    let mut expects_key = false;
    while let Some(&byte) = bytes.get(next) {
        let start = next;
        next += 1;
        match byte {
            b'[' | b'{' => {
                expects_key = byte == b'{';
                openings.push(start);
                path.push(Cow::Borrowed(ITEM));
            }
            b']' | b'}' => {
                path.pop();
                visit(&path, openings.pop().unwrap_or(start)..next)?;
            }
            b',' => expects_key = openings.last().is_some_and(|opening| bytes[*opening] == b'{'),
            b'"' => {
                next += string_length(&bytes[next..]) + 1;
                match path.last_mut().filter(|_| std::mem::take(&mut expects_key)) {
                    Some(key) => *key = folded(text_of(&json[start..next]).unwrap_or_default()),
                    None => visit(&path, start..next)?,
                }
            }
            b':' | b' ' | b'\t' | b'\n' | b'\r' => {}
            _ => {
                let is_inside = |byte: &&u8| !b",]} \t\n\r".contains(byte);
                next += bytes[next..].iter().take_while(is_inside).count();
                visit(&path, start..next)?;
            }
        }
    }
    Ok(())
}

/// An item or a member with one of its commas, so that removing it leaves valid JSON. Nothing
/// before `floor` is taken, since that is already removed.
pub fn with_comma(json: &str, part: Range<usize>, floor: usize) -> Range<usize> {
    let before = json[..part.start].trim_end();
    let after = json[part.end..].trim_start();
    if before.ends_with(',') && before.len() > floor {
        before.len() - 1..part.end
    } else if after.starts_with(',') {
        part.start..json.len() - after.len() + 1
    } else {
        part
    }
}

/// `text` after `edits`, which do not overlap.
pub fn edited(text: &str, mut edits: Vec<(Range<usize>, Cow<str>)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let added_bytes: usize = edits.iter().map(|(_, replacement)| replacement.len()).sum();
    let mut edited = String::with_capacity(text.len() + added_bytes);
    let mut copied = 0;
    for (range, replacement) in edits {
        edited.extend([&text[copied..range.start], &replacement]);
        copied = range.end;
    }
    edited + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_is_visited_under_its_folded_keys() {
        let json = r#"{ "A\u0062": [1, {"ſ": "x\",]"}, [], {}, "y"] , "c":null}"#;
        let mut seen = Vec::new();
        let walked = walk(json, 0..json.len(), |path, range| {
            seen.push(format!("{}={}", path.join("."), &json[range]));
            Ok::<(), ()>(())
        });
        assert!(walked.is_ok());
        let first = ["ab.ITEM=1", r#"ab.ITEM.s="x\",]""#, r#"ab.ITEM={"ſ": "x\",]"}"#];
        assert_eq!(seen[..3], first);
        assert_eq!(seen[3..6], ["ab.ITEM=[]", "ab.ITEM={}", r#"ab.ITEM="y""#]);
        assert_eq!(seen[7..], ["c=null".to_owned(), format!("={json}")]);
    }
}

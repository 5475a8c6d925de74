//! From many engines, each event of a stream is the one before with other words in it. Such an
//! event need not be parsed.

use std::borrow::Cow;

use crate::json::range_in_text;

/// A longer event is not worth remembering for each open stream.
const MAX_EVENT_BYTES: usize = 512;

/// What stood around the text of an event that brought nothing else.
pub struct Mould {
    pub choice: usize,
    before: Box<str>,
    after: Box<str>,
    /// What the caller saw in place of `before`, if that differs.
    shown_before: Option<Box<str>>,
}

impl Mould {
    /// `text` is a part of `data`, which the caller saw as `shown`.
    pub fn of(data: &str, shown: &str, choice: usize, text: &str) -> Option<Self> {
        let place = range_in_text(data, text);
        let (before, after) = (&data[..place.start], &data[place.end..]);
        let shown_before = shown.strip_suffix(&data[place.start..])?;
        (before.ends_with('"') && data.len() <= MAX_EVENT_BYTES).then(|| Self {
            choice,
            before: before.into(),
            after: after.into(),
            shown_before: (shown_before != before).then(|| shown_before.into()),
        })
    }

    /// The text of an event that fits, and the event as the caller should see it.
    pub fn fit<'data>(&self, data: &'data str) -> Option<(&'data str, Cow<'data, str>)> {
        let text = data.strip_prefix(&*self.before)?.strip_suffix(&*self.after)?;
        // Any of these could end the string, or needs decoding.
        let is_special = |byte: u8| byte < b' ' || byte == b'"' || byte == b'\\';
        if text.is_empty() || text.bytes().any(is_special) {
            return None;
        }
        let renamed = |before: &str| [before, text, &self.after].concat().into();
        Some((text, self.shown_before.as_deref().map_or(data.into(), renamed)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;
    use crate::dialect::{CHAT, Dialect, Part};
    use crate::tally::Tally;

    fn event(content: &str, rest: &str) -> String {
        format!(
            r#"{{"model":"a","choices":[{{"index":1,"delta":{{"content":{content}}}{rest}}}]}}"#
        )
    }

    fn mould_of(data: &str) -> Option<Mould> {
        let mut tally = Tally::new(Kind::Ollama, 1, 2, 2, 9);
        let reading = CHAT.read(data, Part::Event { wants_usage: false }, &mut tally).unwrap();
        let (choice, text) = reading.only_text?;
        Mould::of(data, &reading.rewrite(data, "\"long\"", &tally), choice, text)
    }

    #[test]
    fn only_other_plain_words_fit_and_they_are_shown_as_the_parser_would() {
        let mould = mould_of(&event(r#""one""#, "")).unwrap();
        let next = event(r#"" zwölf""#, "");
        let renamed = next.replace("\"a\"", "\"long\"");
        assert_eq!((mould.choice, mould.fit(&next)), (1, Some((" zwölf", renamed.into()))));
        for content in [r#""""#, r#""a\n""#, r#""a","refusal":"b""#, "\"\t\"", "null", "\""] {
            assert_eq!(mould.fit(&event(content, "")), None, "{content}");
        }
    }

    #[test]
    fn an_event_that_brings_more_than_a_string_is_no_mould() {
        let stop = r#","finish_reason":"stop""#;
        let usage = event(r#""a""#, "").replace("]}", r#"],"usage":{"completion_tokens":3}}"#);
        let twice = event(r#""a""#, r#","text":"b""#);
        for data in [event(r#""a""#, stop), event("7", ""), event(r#""\n""#, ""), usage, twice] {
            assert!(mould_of(&data).is_none(), "{data}");
        }
    }
}

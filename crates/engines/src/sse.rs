//! Server-sent events, however the bytes are split.

use bytes::{Buf, BytesMut};

use crate::EngineError;

/// The last event of some dialects repeats the whole answer.
const MAX_EVENT_BYTES: usize = 16 << 20;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// Empty for an event without a name.
    pub name: String,
    pub data: String,
}

#[derive(Default)]
pub struct Decoder {
    unread: BytesMut,
    /// How much of `unread` is known to hold no line end.
    scanned_bytes: usize,
    /// The last line ended in CR, so an LF that follows belongs to it.
    follows_return: bool,
    frame: Frame,
}

impl Decoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.unread.extend_from_slice(bytes);
    }

    /// Ends an event that the stream left open.
    pub fn push_end(&mut self) {
        self.push(b"\n\n\n");
    }

    /// The next whole event. Comments, and events without data, are passed over.
    pub fn next(&mut self) -> Result<Option<Frame>, EngineError> {
        while let Some(offset) = memchr::memchr2(b'\n', b'\r', &self.unread[self.scanned_bytes..]) {
            let length = std::mem::take(&mut self.scanned_bytes) + offset;
            let is_return = self.unread[length] == b'\r';
            let is_second_half =
                std::mem::replace(&mut self.follows_return, is_return) && length == 0 && !is_return;
            let line = &self.unread[..length];
            // The strict check is several times as fast as the lossy one.
            self.frame.add_line(
                &str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Into::into),
            );
            self.unread.advance(length + 1);
            if length == 0 && !is_second_half {
                let mut frame = std::mem::take(&mut self.frame);
                if frame.data.pop().is_some() {
                    return Ok(Some(frame));
                }
            }
        }
        self.scanned_bytes = self.unread.len();
        if self.unread.is_empty() {
            // Thousands of idle streams would otherwise each keep their largest buffer.
            self.unread = BytesMut::new();
        }
        if self.unread.len() + self.frame.data.len() > MAX_EVENT_BYTES {
            return Err(EngineError::Broken("the engine sent an event that is too large"));
        }
        Ok(None)
    }
}

impl Frame {
    fn add_line(&mut self, line: &str) {
        let (field, value) =
            line.trim_start_matches('\u{feff}').split_once(':').unwrap_or_default();
        let value = value.strip_prefix(' ').unwrap_or(value);
        match field {
            "event" => value.clone_into(&mut self.name),
            // llama.cpp has reported a failure in a field of its own.
            "data" | "error" => {
                self.name.extend((field == "error").then_some(field));
                self.data.reserve(value.len() + 1);
                self.data.extend([value, "\n"]);
            }
            _ => {}
        }
    }
}

pub fn encode(name: &str, data: &str) -> Vec<u8> {
    let mut text =
        String::with_capacity(data.len() + 8 + if name.is_empty() { 0 } else { name.len() + 8 });
    if !name.is_empty() {
        text.extend(["event: ", name, "\n"]);
    }
    data.split('\n').for_each(|line| text.extend(["data: ", line, "\n"]));
    text.push('\n');
    text.into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_split_and_line_ending_gives_the_same_events() {
        let expected = [("a", "é🙂"), ("", "one\ntwo"), ("", "[DONE]")]
            .map(|(name, data)| Frame { name: name.into(), data: data.into() });
        for ending in ["\n", "\r\n", "\r"] {
            let stream = ": ping\n\nevent: a\ndata: é🙂\n\ndata:one\ndata: two\n\ndata: [DONE]"
                .replace('\n', ending);
            for offset in 0..stream.len() {
                let (mut decoder, mut frames) = (Decoder::default(), Vec::new());
                for part in [&stream.as_bytes()[..offset], &stream.as_bytes()[offset..]] {
                    decoder.push(part);
                    frames.extend(std::iter::from_fn(|| decoder.next().unwrap()));
                }
                decoder.push_end();
                frames.extend(decoder.next().unwrap());
                assert_eq!(frames, expected, "{ending:?} at {offset}");
            }
        }
    }
}

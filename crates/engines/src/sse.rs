//! Server-sent events, however the bytes are split.

use bytes::{Buf, BytesMut};

use crate::EngineError;

/// The last event of some dialects repeats the whole answer.
const MAX_EVENT_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    /// Its room is used again for the events that arrive together.
    frame: Frame,
    is_frame_returned: bool,
}

impl Decoder {
    pub fn push(&mut self, bytes: &[u8]) {
        self.unread.extend_from_slice(bytes);
    }

    pub fn unread_bytes(&self) -> usize {
        self.unread.len()
    }

    /// Ends an event that the stream left open.
    pub fn push_end(&mut self) {
        self.push(b"\n\n\n");
    }

    /// The next whole event. Comments, and events without data, are passed over.
    pub fn next(&mut self) -> Result<Option<&Frame>, EngineError> {
        if std::mem::take(&mut self.is_frame_returned) {
            self.frame.name.clear();
            self.frame.data.clear();
        }
        while let Some(offset) = memchr::memchr2(b'\n', b'\r', &self.unread[self.scanned_bytes..]) {
            let length = std::mem::take(&mut self.scanned_bytes) + offset;
            let is_return = self.unread[length] == b'\r';
            let is_second_half =
                std::mem::replace(&mut self.follows_return, is_return) && length == 0 && !is_return;
            self.frame.add_line(&self.unread[..length]);
            self.unread.advance(length + 1);
            if length == 0 && !is_second_half {
                if self.frame.data.pop().is_some() {
                    self.is_frame_returned = true;
                    return Ok(Some(&self.frame));
                }
                self.frame.name.clear();
            }
        }
        self.scanned_bytes = self.unread.len();
        if self.unread.is_empty() {
            // Thousands of idle streams would otherwise each keep their largest buffer.
            self.unread = BytesMut::new();
            self.frame.data.shrink_to_fit();
        }
        if self.unread.len() + self.frame.data.len() > MAX_EVENT_BYTES {
            return Err(EngineError::Broken("the engine sent an event that is too large"));
        }
        Ok(None)
    }
}

impl Frame {
    fn add_line(&mut self, line: &[u8]) {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let Some(colon) = line.iter().position(|byte| *byte == b':') else { return };
        let field = &line[..colon];
        let value = &line[colon + 1..];
        let value = value.strip_prefix(b" ").unwrap_or(value);
        // The strict check is several times as fast as the lossy one.
        let value =
            str::from_utf8(value).map_or_else(|_| String::from_utf8_lossy(value), Into::into);
        match field {
            b"event" => self.name = value.into(),
            // llama.cpp has reported a failure in a field of its own.
            b"data" | b"error" => {
                self.name.extend((field == b"error").then_some("error"));
                self.data.reserve(value.len() + 1);
                self.data.extend([&value, "\n"]);
            }
            _ => {}
        }
    }
}

pub fn encode(name: &str, data: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    append(&mut bytes, name, data);
    bytes
}

pub fn append(bytes: &mut Vec<u8>, name: &str, data: &str) {
    bytes.reserve(data.len() + 8 + if name.is_empty() { 0 } else { name.len() + 8 });
    let mut add_line = |field: &[u8], value: &[u8]| {
        bytes.extend_from_slice(field);
        bytes.extend_from_slice(value);
        bytes.push(b'\n');
    };
    if !name.is_empty() {
        add_line(b"event: ", name.as_bytes());
    }
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', data.as_bytes()).chain([data.len()]) {
        add_line(b"data: ", &data.as_bytes()[start..end]);
        start = end + 1;
    }
    bytes.push(b'\n');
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
                    frames.extend(std::iter::from_fn(|| decoder.next().unwrap().cloned()));
                }
                decoder.push_end();
                frames.extend(decoder.next().unwrap().cloned());
                assert_eq!(frames, expected, "{ending:?} at {offset}");
            }
        }
    }
}

//! The body that an engine is sent. Its long parts are the caller's own bytes, not copies.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::{Bytes, BytesMut};
use hyper::body::{Body, Frame, SizeHint};

/// A shorter part is cheaper to copy than to write by itself. A connection may copy one frame.
const FRAME_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Outgoing {
    shared: VecDeque<Bytes>,
    /// What follows `shared`.
    written: BytesMut,
}

impl Outgoing {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { shared: VecDeque::new(), written: BytesMut::with_capacity(bytes.min(FRAME_BYTES)) }
    }

    /// `part` is borrowed from `whole`.
    pub fn share(&mut self, whole: &Bytes, part: &str) {
        if part.len() < FRAME_BYTES {
            self.written.extend_from_slice(part.as_bytes());
        } else {
            self.shared.extend([self.written.split().freeze(), whole.slice_ref(part.as_bytes())]);
        }
    }

    /// Makes `write!` work, and it cannot fail.
    pub fn write_fmt(&mut self, text: fmt::Arguments) {
        let _ = fmt::Write::write_fmt(&mut self.written, text);
    }
}

impl Body for Outgoing {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let frame = match self.shared.front_mut() {
            Some(part) if part.len() > FRAME_BYTES => Some(part.split_to(FRAME_BYTES)),
            Some(_) => self.shared.pop_front(),
            None => Some(self.written.split().freeze()).filter(|last| !last.is_empty()),
        };
        Poll::Ready(frame.map(|bytes| Ok(Frame::data(bytes))))
    }

    fn is_end_stream(&self) -> bool {
        self.shared.is_empty() && self.written.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        let shared_bytes: usize = self.shared.iter().map(Bytes::len).sum();
        SizeHint::with_exact((shared_bytes + self.written.len()) as u64)
    }
}

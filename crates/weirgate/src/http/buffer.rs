//! Room for one body. A large one gets pages of its own, which grow without copying and go back to
//! the system when it is dropped. The allocator would keep them.

use bytes::Bytes;
use memmap2::MmapMut;

const MAX_HEAP_BYTES: usize = 256 << 10;

pub struct Buffer {
    small: Vec<u8>,
    /// Only the pages that are written take memory.
    large: Option<MmapMut>,
    length_bytes: usize,
    max_bytes: usize,
    max_heap_bytes: usize,
}

impl Buffer {
    pub fn new(max_bytes: usize) -> Self {
        Self {
            small: Vec::new(),
            large: None,
            length_bytes: 0,
            max_bytes,
            max_heap_bytes: MAX_HEAP_BYTES,
        }
    }

    /// For bytes that must become a `Vec`, which would copy them out of their pages.
    pub fn on_heap(max_bytes: usize) -> Self {
        Self { max_heap_bytes: max_bytes, ..Self::new(max_bytes) }
    }

    pub fn length_bytes(&self) -> usize {
        self.length_bytes
    }

    /// `None` if there is no room.
    pub fn append(&mut self, data: &[u8]) -> Option<()> {
        let end = self.length_bytes + data.len();
        if end <= self.max_heap_bytes {
            self.small.extend_from_slice(data);
        } else {
            let large = match &mut self.large {
                Some(large) => large,
                none => none.insert(MmapMut::map_anon(self.max_bytes).ok()?),
            };
            let start = std::mem::take(&mut self.small);
            large.get_mut(..start.len())?.copy_from_slice(&start);
            large.get_mut(self.length_bytes..end)?.copy_from_slice(data);
        }
        self.length_bytes = end;
        Some(())
    }

    pub fn into_bytes(self) -> Bytes {
        match self.large {
            Some(large) => Bytes::from_owner(large).slice(..self.length_bytes),
            None => self.small.into(),
        }
    }
}

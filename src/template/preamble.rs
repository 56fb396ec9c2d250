//! The members that open every payload of a stream and only name the response. They are half of a chat event, so
//! a full read skips them once it has seen them.

use alloc::vec::Vec;

use crate::{
    frame::{Extent, Frame},
    sse::lines::has_line_end,
};

const MAX_BYTES: usize = 320;
/// One that keeps changing is given up on. Its values then get slots again, and so can become holes.
const MAX_CHANGES: u8 = 2;

#[derive(Debug)]
pub(super) struct Preamble {
    /// Empty, or from the payload's brace through a comma.
    bytes: Vec<u8>,
    changes: u8,
}

impl Preamble {
    pub(super) const fn new() -> Self {
        Self { bytes: Vec::new(), changes: 0 }
    }

    /// Its length, if `payload` starts with it, or else zero.
    #[inline]
    pub(super) fn len_in(&mut self, payload: &[u8]) -> usize {
        if !self.bytes.is_empty() && !payload.starts_with(&self.bytes) {
            self.bytes.clear();
            self.changes += 1;
        }
        self.bytes.len()
    }

    /// Offers the first `len` bytes of a payload.
    #[inline(always)]
    pub(super) fn learn(&mut self, frame: &Frame<'_>, len: usize) {
        if len > 0 && self.bytes.is_empty() && self.changes < MAX_CHANGES && len <= MAX_BYTES {
            self.keep(frame, len);
        }
    }

    #[inline(never)]
    fn keep(&mut self, frame: &Frame<'_>, len: usize) {
        let preamble = frame.data[..len].trim_ascii_end();
        // Skipping a line end would hide it from a read that must stop at one.
        if preamble.ends_with(b",") && (frame.extent == Extent::Line || !has_line_end(preamble)) {
            self.bytes = preamble.into();
        }
    }
}

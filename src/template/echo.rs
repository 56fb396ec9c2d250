//! A copy of an object that a later payload is expected to hold again, so that a full read can skip it there.
//! Responses opens with the same description of the request in two events.

use alloc::vec::Vec;

use super::shelf::MAX_HEAP_BYTES;

/// It uses the templates' share of memory, so it is kept only while there is no template.
#[derive(Debug)]
pub(super) struct Echo(Vec<u8>);

impl Echo {
    pub(super) const NONE: Self = Self(Vec::new());

    #[cold]
    #[inline(never)]
    pub(super) fn of(value: &[u8]) -> Self {
        // Some other values, such as numbers, could be the mere start of a later one.
        if value.starts_with(b"{") && value.len() <= MAX_HEAP_BYTES { Self(value.into()) } else { Self::NONE }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.0
    }
}

//! All that one read of a payload gives.

use smallvec::SmallVec;

use super::{Delta, Ending, Identity, MAX_TEMPLATE_BYTES, Slot};
use crate::limits::Limits;

/// It lives on the stack for one read, and only an unusually busy payload makes it allocate.
#[derive(Debug)]
pub(crate) struct Script {
    /// It applies before the deltas, and a template has no need to repeat it.
    pub(crate) identity: Identity,
    pub(crate) deltas: SmallVec<[Delta; 32]>,
    pub(crate) slots: SmallVec<[Slot; 64]>,
    /// Whether the payload holds anything that is particular to the dialect.
    pub(crate) is_recognised: bool,
    pub(crate) ending: Ending,
    /// Where the members that only tell which response this is end, or zero.
    pub(crate) preamble_end: usize,
    /// Whether a template may be made of it. Only then do the values that nothing reads get slots.
    pub(crate) may_repeat: bool,
    /// No more deltas than this are kept, nor many more slots.
    max_deltas: usize,
    /// Whether the payload asks for more. The full list is then emptied, so the script is of no use.
    pub(crate) overflowed: bool,
}

impl Script {
    #[inline(always)]
    pub(crate) fn new(limits: &Limits, may_repeat: bool) -> Self {
        Self {
            identity: Identity::default(),
            deltas: SmallVec::new(),
            slots: SmallVec::new(),
            is_recognised: false,
            ending: Ending::None,
            preamble_end: 0,
            may_repeat,
            // Far more than any payload needs, yet it bounds the memory that one can ask for.
            max_deltas: limits.parts.clamp(256, 1 << 24) * 16,
            overflowed: false,
        }
    }

    #[cold]
    pub(super) fn limit_deltas(&mut self) {
        if self.deltas.len() >= self.max_deltas {
            self.deltas.clear();
            self.overflowed = true;
        }
    }

    #[cold]
    pub(super) fn limit_slots(&mut self) {
        // How many slots the first bytes get depends on the fast path, so those don't count.
        let early = || self.slots.partition_point(|slot| slot.range().end < MAX_TEMPLATE_BYTES);
        if self.slots.len() >= 4 * self.max_deltas && self.slots.len() - early() >= 4 * self.max_deltas {
            self.slots.clear();
            self.overflowed = true;
        }
    }
}

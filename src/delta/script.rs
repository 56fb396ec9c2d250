//! All that one read of a payload gives.

use smallvec::{Array, SmallVec};

use super::{Delta, Ending, Identity, MAX_TEMPLATE_BYTES, Slot, SlotId};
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
    max_parts: usize,
    /// Whether the payload asks for too many deltas or slots. The full list is then emptied, so the script is of no use.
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
            max_parts: limits.parts,
            overflowed: false,
        }
    }

    #[inline(always)]
    pub(super) fn add_delta(&mut self, delta: Delta) {
        if !fits_inline(&self.deltas) {
            self.limit_deltas();
        }
        self.deltas.push(delta);
    }

    #[inline(always)]
    pub(super) fn add_slot(&mut self, slot: impl Fn() -> Slot) -> SlotId {
        if !fits_inline(&self.slots) {
            return self.spill_slot(slot());
        }
        let id = SlotId::new(self.slots.len());
        self.slots.push(slot());
        id
    }

    /// Far more than any payload needs, yet it bounds the memory that one can ask for.
    fn max_deltas(&self) -> usize {
        self.max_parts.clamp(256, 1 << 24) * 16
    }

    #[cold]
    #[inline(never)]
    fn limit_deltas(&mut self) {
        if self.deltas.len() >= self.max_deltas() {
            self.deltas.clear();
            self.overflowed = true;
        }
    }

    #[cold]
    #[inline(never)]
    fn spill_slot(&mut self, slot: Slot) -> SlotId {
        // How many slots the first bytes get depends on the fast path, so those don't count.
        let early = || self.slots.partition_point(|slot| slot.range().end < MAX_TEMPLATE_BYTES);
        let most = 4 * self.max_deltas();
        if self.slots.len() >= most && self.slots.len() - early() >= most {
            self.slots.clear();
            self.overflowed = true;
        }
        self.slots.push(slot);
        SlotId::new(self.slots.len() - 1)
    }
}

/// Whether a push would stay on the stack.
#[inline(always)]
fn fits_inline<A: Array>(list: &SmallVec<A>) -> bool {
    !list.spilled() && list.len() < A::size()
}

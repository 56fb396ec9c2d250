//! All that one read of a payload gives.

use super::{Delta, Ending, Identity, MAX_TEMPLATE_BYTES, Slot, SlotId};
use crate::list::List;

/// It lives on the stack for one read, and only an unusually busy payload makes it allocate.
#[derive(Debug)]
#[repr(C)] // As for `Reader`.
pub(crate) struct Script {
    /// It applies before the deltas, and a template has no need to repeat it.
    pub(crate) identity: Identity,
    /// A value that a later payload is likely to hold too.
    pub(crate) echo: Option<SlotId>,
    /// Whether the payload holds anything that is particular to the dialect.
    pub(crate) is_recognised: bool,
    /// Whether it has an `Opening::Summary`.
    pub(crate) has_summary: bool,
    pub(crate) ending: Ending,
    /// Where the members that only tell which response this is end, or zero.
    pub(crate) preamble_end: usize,
    /// Whether a template may be made of it. Only then do the values that nothing reads get slots.
    pub(crate) may_repeat: bool,
    /// Whether a fragment needs a `Delta::Address`.
    pub(crate) wants_address: bool,
    /// Whether it is the first, and so may be a whole reply.
    pub(crate) may_be_reply: bool,
    max_parts: usize,
    /// Whether the payload asks for too many deltas or slots. The full list is then emptied, so the script is of no use.
    pub(crate) overflowed: bool,
    pub(crate) deltas: List<Delta, 32>,
    pub(crate) slots: List<Slot, 64>,
}

impl Script {
    #[inline(always)]
    pub(crate) fn new(max_parts: usize, may_repeat: bool) -> Self {
        Self {
            identity: Identity::default(),
            echo: None,
            deltas: List::new(),
            slots: List::new(),
            is_recognised: false,
            has_summary: false,
            ending: Ending::None,
            preamble_end: 0,
            may_repeat,
            wants_address: false,
            may_be_reply: true,
            max_parts,
            overflowed: false,
        }
    }

    /// Takes back the read of a first payload.
    pub(super) fn clear(&mut self) {
        *self = Self::new(self.max_parts, false);
    }

    #[inline(always)]
    pub(super) fn add_delta(&mut self, delta: Delta) {
        if self.deltas.has_inline_room() { self.deltas.push(delta) } else { self.spill_delta(delta) }
    }

    #[inline(always)]
    pub(super) fn add_slot(&mut self, slot: impl Fn() -> Slot) -> SlotId {
        if !self.slots.has_inline_room() {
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
    fn spill_delta(&mut self, delta: Delta) {
        if self.deltas.len() >= self.max_deltas() {
            self.deltas.truncate(0);
            self.overflowed = true;
        }
        self.deltas.push(delta);
    }

    #[cold]
    #[inline(never)]
    fn spill_slot(&mut self, slot: Slot) -> SlotId {
        // How many slots the first bytes get depends on the fast path, so those don't count.
        let early = || self.slots.partition_point(|slot| slot.range().end < MAX_TEMPLATE_BYTES);
        let most = 4 * self.max_deltas();
        if self.slots.len() >= most && self.slots.len() - early() >= most {
            self.slots.truncate(0);
            self.overflowed = true;
        }
        self.slots.push(slot);
        SlotId::new(self.slots.len() - 1)
    }
}

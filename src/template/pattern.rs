//! One template, and how an event is matched against it.

use alloc::vec::Vec;
use core::ops::Range;

use super::step::{Action, Step};
use crate::{
    delta::{Delta, Slot, is_filled},
    frame::{Carrier, Frame},
    hint::mostly,
    json::{
        number,
        scan::{BLOCK, after_spaces, byte_at, chunk_at, skip_digits},
        skip::{self, Spaces},
        string,
    },
};

#[derive(Debug)]
pub(super) struct Template {
    /// The payload that it was made from, after its framing or, if that is not known, after its name.
    pub(super) bytes: Vec<u8>,
    /// Where in those bytes the name is, the payload starts, and the first step starts.
    pub(super) name: Range<u16>,
    pub(super) payload_start: u16,
    pub(super) first_hole: u16,
    pub(super) has_framing: bool,
    pub(super) carrier: Carrier,
    pub(super) has_padding: bool,
    /// Whether all that it does is append its one string to a part.
    pub(super) is_lone_fragment: bool,
    /// Whether a count or an index may change from match to match.
    pub(super) has_integer_hole: bool,
    /// From the first hole on.
    pub(super) steps: Vec<Step>,
    pub(super) deltas: Vec<Delta>,
    /// Holes and spans are as of the last match, the rest as of the full read.
    pub(super) slots: Vec<Slot>,
}

impl Template {
    pub(super) const fn new() -> Self {
        Self {
            bytes: Vec::new(),
            name: 0..0,
            payload_start: 0,
            first_hole: 0,
            has_framing: false,
            carrier: Carrier::Event,
            has_padding: false,
            is_lone_fragment: false,
            has_integer_hole: false,
            steps: Vec::new(),
            deltas: Vec::new(),
            slots: Vec::new(),
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        fn held<T>(list: &Vec<T>) -> usize {
            list.capacity() * size_of::<T>()
        }
        held(&self.bytes) + held(&self.steps) + held(&self.deltas) + held(&self.slots)
    }

    /// How many bytes of a match come before its payload.
    #[inline(always)]
    pub(super) fn margin(&self, frame: Option<&Frame<'_>>) -> usize {
        if frame.is_some() { 0 } else { self.payload_start.into() }
    }

    /// Whether an event has the last bytes before the first hole, which tell shapes apart best.
    #[inline(always)]
    pub(super) fn may_match_opening(&self, input: &[u8]) -> bool {
        let start = usize::from(self.first_hole).checked_sub(BLOCK);
        start.is_none_or(|at| chunk_at::<BLOCK>(input, at) == chunk_at(&self.bytes, at))
    }

    /// Where the payload ends, if this matches the start of `input`: an event or, with `frame`, that frame's data.
    /// The slots then describe that match.
    #[inline(never)]
    pub(super) fn fill(&mut self, input: &[u8], frame: Option<&Frame<'_>>) -> Option<usize> {
        self.matches::<true>(input, frame).map(|(end, _)| end)
    }

    /// Returns what `fill` does, and where the last string that a delta needs is. A lone fragment needs no more, so it
    /// can leave the slots as they are, provided that its index is that of the last match.
    #[inline(always)]
    pub(super) fn matches<const FILLS_SLOTS: bool>(
        &mut self,
        input: &[u8],
        frame: Option<&Frame<'_>>,
    ) -> Option<(usize, Range<usize>)> {
        let opening = self.opening(frame).filter(|opening| mostly(input.starts_with(opening)))?;
        let (mut at, mut string, margin) = (opening.len(), 0..0, self.margin(frame));
        for step in &self.steps {
            let (start, slot, offset) = (at, usize::from(step.slot), |at: usize| (at - margin) as u32);
            match step.action {
                Action::String => {
                    at = string::find_fragment_end(input, at).filter(|&end| mostly(end > start))?;
                    string = start..at;
                    if FILLS_SLOTS {
                        let slot = self.slots.get_mut(slot)?;
                        (slot.start, slot.end) = (offset(start), offset(at));
                    }
                }
                Action::UnusedString => at = string::find_end(input, at).filter(|&end| mostly(end > start))?,
                Action::AnyString => at = string::find_label_end(input, at)?,
                Action::Spaces => at = after_spaces(input, at)?,
                Action::Digits => {
                    let is_number = |&end: &usize| end > start && (byte_at(input, start) != b'0' || end == start + 1);
                    at = Some(skip_digits(input, at)).filter(is_number)?;
                }
                Action::Integer => {
                    let (slot, (value, end)) = (self.slots.get_mut(slot)?, number::count(input, at)?);
                    if !FILLS_SLOTS && slot.value != value {
                        return None;
                    }
                    (slot.value, at) = (value, end);
                }
                Action::SpanStart if FILLS_SLOTS => self.slots.get_mut(slot)?.start = offset(at),
                Action::SpanEnd if FILLS_SLOTS => self.slots.get_mut(slot)?.end = offset(at),
                Action::Filled | Action::Any => {
                    let slot = self.slots.get_mut(slot)?;
                    at = after_value(step.action, input, at, slot)?;
                    (slot.start, slot.end) = (offset(start), offset(at));
                }
                Action::SpanStart | Action::SpanEnd => {}
            }
            at += usize::from(step.run_len);
            if !mostly(step.ends(input.get(..at)?, &self.bytes)) {
                return None;
            }
        }
        Some((at, string))
    }

    /// What a match has before its first hole, if it can come in this way.
    #[inline(always)]
    fn opening(&self, frame: Option<&Frame<'_>>) -> Option<&[u8]> {
        let Some(frame) = frame else { return self.bytes.get(..self.first_hole.into()).filter(|_| self.has_framing) };
        let has_name = frame.name.len() == self.name.len()
            && (frame.name.is_empty() || self.bytes[self.name.start.into()..].starts_with(frame.name));
        self.bytes
            .get(self.payload_start.into()..self.first_hole.into())
            .filter(|_| has_name && frame.carrier == self.carrier)
    }
}

/// What a reader may have learned of a value by peeking at it.
pub(super) fn kind_of(first_byte: u8) -> i64 {
    if matches!(first_byte, b'"' | b'[' | b'{' | b'n') { first_byte.into() } else { 0 }
}

#[cold]
#[inline(never)]
fn after_value(action: Action, input: &[u8], at: usize, slot: &Slot) -> Option<usize> {
    input.get(at).filter(|&&first| first > b' ' && kind_of(first) == slot.value)?;
    // A line end inside it would have changed the framing.
    skip::value(input, at, slot.depth, Spaces::InLine)
        .filter(|&end| action == Action::Any || is_filled(&input[at..end]))
}

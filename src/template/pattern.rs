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
    pub(super) fn may_match_opening(&self, input: &[u8], frame: Option<&Frame<'_>>) -> bool {
        let left_out = usize::from(self.payload_start) - self.margin(frame);
        let start = usize::from(self.first_hole).checked_sub(left_out + BLOCK);
        start.is_none_or(|at| chunk_at::<BLOCK>(input, at) == chunk_at(&self.bytes, left_out + at))
    }

    /// Where the payload ends, if this matches the start of `input`: an event or, with `frame`, that frame's data.
    /// The slots then describe that match.
    #[inline(never)]
    pub(super) fn fill(&mut self, input: &[u8], frame: Option<&Frame<'_>>) -> Option<usize> {
        let (mut at, margin) = (self.after_opening(input, frame)?, self.margin(frame));
        let offset = |at: usize| (at - margin) as u32;
        for step in &self.steps {
            let (start, slot) = (at, self.slots.get_mut(usize::from(step.slot)));
            match (step.action, slot) {
                (Action::String, Some(slot)) => {
                    at = string::find_fragment_end(input, at).filter(|&end| mostly(end > start))?;
                    (slot.start, slot.end) = (offset(start), offset(at));
                }
                (Action::Integer, Some(slot)) => (slot.value, at) = number::count(input, at)?,
                (Action::SpanStart, Some(slot)) => slot.start = offset(at),
                (Action::SpanEnd, Some(slot)) => slot.end = offset(at),
                (Action::Filled | Action::Any, Some(slot)) => {
                    at = after_value(step.action, input, at, slot)?;
                    (slot.start, slot.end) = (offset(start), offset(at));
                }
                _ => at = after_unused(step.action, input, at, || None)?,
            }
            at = step.after_run(input, at, &self.bytes)?;
        }
        Some(at)
    }

    /// As `fill`, for a lone fragment with the index of the last match. It leaves the slots as they are, and has `take`
    /// read the string, from where its content starts to its closing quote.
    #[inline(always)]
    pub(super) fn match_fragment(
        &self,
        input: &[u8],
        frame: Option<&Frame<'_>>,
        take: impl FnOnce(usize) -> Option<usize>,
    ) -> Option<usize> {
        let (mut at, mut steps) = (self.after_opening(input, frame)?, self.steps.iter());
        let mut step = steps.next()?;
        while step.action != Action::String {
            (at, step) = (self.pass(step, input, at)?, steps.next()?);
        }
        at = step.after_run(input, take(at).filter(|&end| mostly(end > at))?, &self.bytes)?;
        for step in steps {
            at = self.pass(step, input, at)?;
        }
        Some(at)
    }

    #[inline(always)]
    fn pass(&self, step: &Step, input: &[u8], at: usize) -> Option<usize> {
        let end = after_unused(step.action, input, at, || self.pass_slot(step, input, at))?;
        step.after_run(input, end, &self.bytes)
    }

    #[cold]
    #[inline(never)]
    fn pass_slot(&self, step: &Step, input: &[u8], at: usize) -> Option<usize> {
        let slot = self.slots.get(usize::from(step.slot))?;
        match step.action {
            Action::Integer => number::count(input, at).and_then(|(value, end)| (value == slot.value).then_some(end)),
            Action::Filled | Action::Any => after_value(step.action, input, at, slot),
            _ => Some(at),
        }
    }

    #[inline(always)]
    fn after_opening(&self, input: &[u8], frame: Option<&Frame<'_>>) -> Option<usize> {
        self.opening(frame).filter(|opening| mostly(input.starts_with(opening))).map(<[u8]>::len)
    }

    /// What a match has before its first hole, if it can come in this way.
    #[inline(always)]
    fn opening(&self, frame: Option<&Frame<'_>>) -> Option<&[u8]> {
        let Some(frame) = frame else { return self.bytes.get(..self.first_hole.into()).filter(|_| self.has_framing) };
        if frame.carrier == Carrier::Host {
            // Nothing comes before its payloads.
            return self.bytes.get(..self.first_hole.into()).filter(|_| self.carrier == Carrier::Host);
        }
        let has_name = frame.name.len() == self.name.len()
            && (frame.name.is_empty() || self.bytes[self.name.start.into()..].starts_with(frame.name));
        self.bytes
            .get(self.payload_start.into()..self.first_hole.into())
            .filter(|_| has_name && frame.carrier == self.carrier)
    }
}

/// The end of a hole that has no use for its slot, or else what `other` says.
#[inline(always)]
fn after_unused(action: Action, input: &[u8], at: usize, other: impl FnOnce() -> Option<usize>) -> Option<usize> {
    match action {
        Action::AnyString => string::find_label_end(input, at),
        Action::UnusedString => string::find_end(input, at).filter(|&end| mostly(end > at)),
        Action::Spaces => after_spaces(input, at),
        Action::Digits => {
            let is_number = |&end: &usize| mostly(end > at) && (mostly(byte_at(input, at) != b'0') || end == at + 1);
            Some(skip_digits(input, at)).filter(is_number)
        }
        _ => other(),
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

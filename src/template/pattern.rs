//! One template, and how an event is matched against it.

use alloc::vec::Vec;
use core::ops::Range;

use crate::{
    delta::{Delta, Slot, is_filled},
    frame::{Carrier, Frame},
    json::{
        number,
        scan::{BLOCK, after_spaces, agree, runs_agree, skip_digits},
        skip::{self, Spaces},
        string,
    },
};

#[derive(Debug)]
pub(super) struct Template {
    /// The event that it was made from.
    pub(super) bytes: Vec<u8>,
    /// How many of those bytes are framing, before and after the payload.
    pub(super) before: u16,
    pub(super) after: u16,
    /// What carried the payload, and under which name, unless the framing is part of the template.
    pub(super) carrier: Carrier,
    pub(super) name: Vec<u8>,
    pub(super) has_padding: bool,
    /// Whether all that it does is append its one string to a part.
    pub(super) is_lone_fragment: bool,
    /// Whether the index of its part may change from match to match.
    pub(super) has_index_hole: bool,
    pub(super) steps: Vec<Step>,
    pub(super) deltas: Vec<Delta>,
    /// Holes and spans are as of the last match, the rest as of the full read.
    pub(super) slots: Vec<Slot>,
}

/// A literal run, and what follows it.
#[derive(Clone, Copy, Debug)]
#[repr(align(16))] // Vector instructions then read `tail` in place.
pub(super) struct Step {
    /// The block that ends where the run does, and which of its bytes are the run's: all, if that is longer.
    pub(super) tail: [u8; BLOCK],
    pub(super) places: u16,
    pub(super) start: u16,
    pub(super) len: u16,
    pub(super) action: Action,
    pub(super) slot: u16,
}

/// In the order in which those at one place are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    SpanEnd,
    SpanStart,
    /// Holes, by what they take.
    String,
    UnusedString,
    AnyString,
    Digits,
    Integer,
    Filled,
    Any,
    Spaces,
    Finish,
}

impl Template {
    pub(super) const fn new() -> Self {
        Self {
            bytes: Vec::new(),
            before: 0,
            after: 0,
            carrier: Carrier::Event,
            name: Vec::new(),
            has_padding: false,
            is_lone_fragment: false,
            has_index_hole: false,
            steps: Vec::new(),
            deltas: Vec::new(),
            slots: Vec::new(),
        }
    }

    /// The length of the match at the start of `input`, which is the data of `frame` if there is one.
    /// The slots then describe that match.
    #[inline(never)]
    pub(super) fn fill(&mut self, input: &[u8], frame: Option<&Frame<'_>>) -> Option<usize> {
        self.matches::<true>(input, frame).map(|(len, _)| len)
    }

    /// The length of the match, and the last string that a delta needs. That is all that a lone fragment needs, so it
    /// may do without filling the slots. Its index must then be that of the last match.
    #[inline(always)]
    pub(super) fn matches<const FILLS_SLOTS: bool>(
        &mut self,
        input: &[u8],
        frame: Option<&Frame<'_>>,
    ) -> Option<(usize, Range<usize>)> {
        let has_name = |name: &[u8]| self.name.len() == name.len() && (name.is_empty() || self.name == name);
        if frame.is_some_and(|frame| frame.carrier != self.carrier || !has_name(frame.name)) {
            return None;
        }
        let (mut at, mut string) = (0, 0..0);
        for step in &self.steps {
            let run_start = at;
            at += usize::from(step.len);
            let known = || self.bytes.get(step.start.into()..usize::from(step.start) + usize::from(step.len));
            let is_same = match input.get(..at)?.last_chunk() {
                Some(tail) => {
                    agree(tail, &step.tail, step.places)
                        && (usize::from(step.len) <= BLOCK || runs_agree(&input[run_start..at], known()?))
                }
                None => input.get(run_start..at) == known(),
            };
            if !is_same {
                return None;
            }
            let start = at;
            match step.action {
                Action::Finish => return Some((at, string)),
                Action::Spaces => at = after_spaces(input, at)?,
                Action::AnyString => at = string::find_label_end(input, at)?,
                Action::UnusedString => {
                    at = string::find_fragment_end(input, at).filter(|&end| end > start)?;
                }
                Action::String => {
                    at = string::find_fragment_end(input, at).filter(|&end| end > start)?;
                    string = start..at;
                    if FILLS_SLOTS {
                        let (slot, before) = (self.slots.get_mut(usize::from(step.slot))?, usize::from(self.before));
                        (slot.start, slot.end) = ((start - before) as u32, (at - before) as u32);
                    }
                }
                Action::Digits => {
                    at = skip_digits(input, at);
                    if at == start || (input[start] == b'0' && at > start + 1) {
                        return None;
                    }
                }
                Action::Integer => {
                    let (slot, (value, end)) = (self.slots.get_mut(usize::from(step.slot))?, number::count(input, at)?);
                    if !FILLS_SLOTS && slot.value != value {
                        return None;
                    }
                    (slot.value, at) = (value, end);
                }
                action => {
                    at = take(action, input, at, self.before.into(), self.slots.get_mut(usize::from(step.slot))?)?
                }
            }
        }
        None
    }
}

/// What a reader may have learned of a value by peeking at it.
pub(super) fn kind_of(first_byte: u8) -> i64 {
    if matches!(first_byte, b'"' | b'[' | b'{' | b'n') { first_byte.into() } else { 0 }
}

/// The rarer actions. Returns where the next run starts.
#[inline(never)]
fn take(action: Action, input: &[u8], at: usize, before: usize, slot: &mut Slot) -> Option<usize> {
    let end = match action {
        Action::SpanEnd => {
            slot.end = (at - before) as u32;
            return Some(at);
        }
        Action::SpanStart => at,
        _ => take_value(action, input, at, slot)?,
    };
    (slot.start, slot.end) = ((at - before) as u32, (end - before) as u32);
    Some(end)
}

#[inline(never)]
fn take_value(action: Action, input: &[u8], at: usize, slot: &Slot) -> Option<usize> {
    input.get(at).filter(|&&first| first > b' ' && kind_of(first) == slot.value)?;
    // A line end inside it would have changed the framing.
    skip::value(input, at, slot.depth, Spaces::InLine)
        .filter(|&end| action == Action::Any || is_filled(&input[at..end]))
}

//! One step of a template: an action, such as taking a hole, and the run of literal bytes after it.

use core::ops::Range;

use crate::{
    hint::mostly,
    json::scan::{PAIR, agree},
};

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
}

#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))] // Vector instructions then read `tail` in place.
pub(super) struct Step {
    /// The bytes that end where the run does, and one bit for each that is not the run's.
    tail: [u8; PAIR],
    ignored: u32,
    /// Where the action's place and the run start in the template's bytes.
    pub(super) start: u16,
    run_start: u16,
    run_len: u16,
    pub(super) slot: u16,
    pub(super) action: Action,
}

impl Step {
    /// An action at a `place` in the template's bytes. It has no run yet.
    #[inline(always)]
    pub(super) fn new(action: Action, place: Range<u16>, slot: u16) -> Self {
        Self { tail: [0; PAIR], ignored: 0, start: place.start, run_start: place.end, run_len: 0, slot, action }
    }

    /// Makes its run go to the end of `bytes`.
    #[inline(always)]
    pub(super) fn end_run(&mut self, bytes: &[u8]) {
        self.run_len = bytes.len() as u16 - self.run_start;
        self.ignored = u32::MAX.unbounded_shr(self.run_len.into());
        match bytes.last_chunk() {
            Some(&tail) => self.tail = tail,
            None => self.tail[PAIR - bytes.len()..].copy_from_slice(bytes),
        }
    }

    /// The end of the run, if it stands at `at`. One that ends too early for the tail is a miss, which is always safe.
    #[inline(always)]
    pub(super) fn after_run(&self, input: &[u8], at: usize, template: &[u8]) -> Option<usize> {
        let (start, len) = (usize::from(self.run_start), usize::from(self.run_len));
        let input = input.get(..at + len)?;
        let is_there = match len <= PAIR {
            true => agree(input.last_chunk()?, &self.tail, self.ignored),
            false => input[at..] == *template.get(start..start + len)?,
        };
        mostly(is_there).then_some(at + len)
    }
}

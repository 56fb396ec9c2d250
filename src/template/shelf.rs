//! The templates, and which of them gives way to a new one.

use alloc::boxed::Box;
use core::mem;

use super::pattern::Template;
use crate::{
    delta::{Delta, Script, Slot},
    frame::Frame,
    turn::Lane,
};

/// The templates' share of the 4 KiB that an open decoder may hold.
pub(super) const MAX_HEAP_BYTES: usize = 2048;

/// Enough of a shape to guess whether it has come back: what it first appends to, and how many slots it has.
type Outline = (Option<Lane>, u16);

fn outline(deltas: &[Delta], slots: &[Slot]) -> Outline {
    let lane = deltas.iter().find_map(|delta| if let Delta::Append { lane, .. } = *delta { Some(lane) } else { None });
    (lane, slots.len() as u16)
}

#[derive(Debug)]
pub(super) struct Shelf {
    /// The one that last matched or was made. It matches nothing at first.
    pub(super) last: Template,
    /// For a stream in which two shapes alternate.
    other: Option<Box<Template>>,
    /// That of the template which last gave way to one of another shape.
    replaced: Option<Outline>,
}

impl Shelf {
    pub(super) const fn new() -> Self {
        Self { last: Template::new(), other: None, replaced: None }
    }

    /// Whether `last` is worth a try. If a streak has just broken on this input, it can match only with another index.
    #[inline(always)]
    fn may_match_last(&self, ends_streak: bool) -> bool {
        !ends_streak || self.last.has_integer_hole
    }

    #[inline(always)]
    pub(super) fn may_match(&self, input: &[u8], frame: Option<&Frame<'_>>, ends_streak: bool) -> bool {
        self.may_match_last(ends_streak) && self.last.may_match_opening(input, frame)
            || self.other.as_ref().is_some_and(|other| other.may_match_opening(input, frame))
    }

    /// The end of the match at the start of `input`, whose template becomes the `last`.
    #[inline(always)]
    pub(super) fn find(&mut self, input: &[u8], frame: Option<&Frame<'_>>, ends_streak: bool) -> Option<usize> {
        if let Some(end) = self.may_match_last(ends_streak).then(|| self.last.fill(input, frame)).flatten() {
            return Some(end);
        }
        let other = self.other.as_deref_mut()?;
        let end = other.fill(input, frame)?;
        mem::swap(&mut self.last, other);
        Some(end)
    }

    /// Drops the templates that there is no room for. Returns whether `last` stays.
    pub(super) fn trim(&mut self) -> bool {
        let Some(room) = MAX_HEAP_BYTES.checked_sub(self.last.heap_bytes()) else {
            *self = Self::new();
            return false;
        };
        self.other.take_if(|other| size_of::<Template>() + other.heap_bytes() > room);
        true
    }

    /// Makes `last` the template that is to give way to one of `script`. Returns whether it has the same shape, and
    /// so missed only because something else varies.
    pub(super) fn choose_for(&mut self, script: &Script) -> bool {
        if self.last.has_shape_of(script) {
            return true;
        }
        // Mostly one shape follows another for good. A second template is worth its memory only if one returns.
        let replaced = self.replaced.replace(outline(&self.last.deltas, &self.last.slots));
        if self.other.is_none() && replaced != Some(outline(&script.deltas, &script.slots)) {
            return false;
        }
        mem::swap(&mut self.last, self.other.get_or_insert_with(|| Box::new(Template::new())));
        self.last.has_shape_of(script)
    }
}

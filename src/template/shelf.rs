//! The templates for one kind of input, and which of them gives way to a new one.

use alloc::boxed::Box;
use core::mem;

use super::{compile::repeated, pattern::Template};
use crate::{
    delta::{Delta, Script},
    frame::Frame,
};

#[derive(Debug)]
pub(super) struct Shelf {
    /// The one that last matched or was made. It matches nothing at first.
    pub(super) last: Template,
    /// For a stream in which two shapes alternate.
    other: Option<Box<Template>>,
    /// Enough to know the shape again that last gave way to another: its last delta, and how many slots it had.
    replaced: (Option<Delta>, usize),
}

impl Shelf {
    pub(super) const fn new() -> Self {
        Self { last: Template::new(), other: None, replaced: (None, 0) }
    }

    /// The length of the match at the start of `input`. Its template becomes the `last`, unless that `has_missed`.
    #[inline(always)]
    pub(super) fn find(&mut self, input: &[u8], frame: Option<&Frame<'_>>, has_missed: bool) -> Option<usize> {
        if let Some(len) = (!has_missed || self.last.has_index_hole).then(|| self.last.fill(input, frame)).flatten() {
            return Some(len);
        }
        let other = self.other.as_deref_mut()?;
        let len = other.fill(input, frame)?;
        mem::swap(&mut self.last, other);
        Some(len)
    }

    /// Makes `last` the template that is to give way to one of `script`. Returns whether it has the same shape, and
    /// so missed only because something else varies.
    pub(super) fn choose_for(&mut self, script: &Script) -> bool {
        if self.last.has_shape_of(script) {
            return true;
        }
        // Mostly one shape follows another for good. A second template is worth its memory only if one returns.
        let replaced = mem::replace(&mut self.replaced, (self.last.deltas.last().copied(), self.last.slots.len()));
        if self.other.is_none() && replaced != (repeated(&script.deltas).last().copied(), script.slots.len()) {
            return false;
        }
        mem::swap(&mut self.last, self.other.get_or_insert_with(|| Box::new(Template::new())));
        self.last.has_shape_of(script)
    }
}

//! The reader's methods that hide a value behind a slot.

use core::{mem, ops::Range};

use super::{MAX_TEMPLATE_BYTES, Reader, Repeat, Shape, Slot, SlotId};
use crate::{
    hint::{mostly, rarely},
    json::{number, scan::find_near_quote, string},
};

impl Reader<'_> {
    #[inline(always)]
    fn slot(&mut self, range: Range<usize>, shape: Shape, value: i64, is_hole: bool) -> SlotId {
        let (start, end, depth) = (range.start as u32, range.end as u32, self.cursor.depth);
        self.script.add_slot(|| Slot { start, end, value, shape, depth, is_hole, is_plain: false })
    }

    /// The value that was just read, from its `value_start`.
    #[inline(always)]
    pub(crate) fn value_since(&mut self, start: usize) -> SlotId {
        self.slot(start..self.cursor.at, Shape::Span, 0, true)
    }

    /// The member that was just read, from its `member_start`.
    #[inline(always)]
    pub(crate) fn member_since(&mut self, start: usize) -> SlotId {
        self.slot(start..self.cursor.at, Shape::Member, 0, true)
    }

    /// Passes over a value that does not matter.
    #[inline(never)]
    pub(crate) fn ignore(&mut self) {
        self.ignore_value();
    }

    /// As `ignore`, for a value that differs in every event: padding, or a serial number.
    #[inline(never)]
    pub(crate) fn ignore_varying(&mut self) {
        let start = self.pass_from();
        self.ignore_since(start, true);
    }

    #[inline(always)]
    pub(super) fn ignore_value(&mut self) {
        let start = self.cursor.skip_simple().unwrap_or_else(|| self.pass_any_value());
        self.ignore_since(start, false);
    }

    #[inline(always)]
    fn ignore_since(&mut self, start: usize, varies: bool) {
        if self.script.may_repeat && self.cursor.at < MAX_TEMPLATE_BYTES {
            self.slot(start..self.cursor.at, Shape::Any, 0, varies);
        }
    }

    /// A string that is not empty, or a number's digits.
    #[inline(never)]
    pub(crate) fn text(&mut self) -> Option<SlotId> {
        if rarely(self.cursor.peek() != b'"') {
            return if self.skip_null() { None } else { self.digits() };
        }
        match find_near_quote(self.cursor.bytes, self.cursor.at + 1) {
            Ok(end) => self.text_until(end, true),
            Err(stop) => self.long_text(stop),
        }
    }

    #[inline(never)]
    fn long_text(&mut self, stop: usize) -> Option<SlotId> {
        let Some(end) = string::find_far_end(self.cursor.bytes, stop) else {
            self.cursor.fail();
            return None;
        };
        self.text_until(end, false)
    }

    #[inline(always)]
    fn text_until(&mut self, quote: usize, is_plain: bool) -> Option<SlotId> {
        let (start, end) = (mem::replace(&mut self.cursor.at, quote + 1) as u32 + 1, quote as u32);
        let slot = || Slot { start, end, value: 0, shape: Shape::String, depth: 0, is_hole: true, is_plain };
        mostly(start < end).then(|| self.script.add_slot(slot))
    }

    #[inline(never)]
    fn digits(&mut self) -> Option<SlotId> {
        let start = self.pass_from();
        matches!(self.bytes_since(start), [b'-' | b'0'..=b'9', ..]).then(|| self.value_since(start))
    }

    /// Most optional members are null.
    #[inline(always)]
    pub(crate) fn skip_null(&mut self) -> bool {
        self.cursor.take(b"null")
    }

    /// A number, or a string that holds one.
    #[inline(always)]
    pub(crate) fn integer(&mut self) -> Option<SlotId> {
        self.integer_that(false)
    }

    /// As `integer`. One that `varies` is a hole from the start.
    #[inline(always)]
    pub(super) fn integer_that(&mut self, varies: bool) -> Option<SlotId> {
        let start = self.value_start();
        let Some((value, end)) = number::count(self.cursor.bytes, start) else { return self.unusual_integer() };
        self.cursor.at = end;
        Some(self.slot(start..end, Shape::Integer, value, varies))
    }

    #[cold]
    fn unusual_integer(&mut self) -> Option<SlotId> {
        let start = self.value_start();
        // An empty span, so that the value stays as it is.
        self.number().map(|value| self.slot(start..start, Shape::Span, value, false))
    }

    /// Any value but `null`, `""`, `[]` and `{}`.
    #[inline(always)]
    pub(crate) fn raw(&mut self) -> Option<SlotId> {
        if self.skip_null() { None } else { self.any_raw() }
    }

    #[inline(never)]
    fn any_raw(&mut self) -> Option<SlotId> {
        let start = self.pass_from();
        is_filled(self.bytes_since(start)).then(|| self.slot(start..self.cursor.at, Shape::Filled, 0, true))
    }

    /// As `raw`, for a value that mostly repeats an earlier payload's, as Perplexity's sources do in every event. A list
    /// is then compared and not scanned, here and by a template.
    #[inline]
    pub(super) fn repeated_raw(&mut self) -> Option<SlotId> {
        let start = self.value_start();
        // Only at the top is it surely no deeper than it was.
        if self.cursor.byte() != b'[' || self.cursor.depth != 1 {
            return self.raw();
        } else if !self.pass_repeat(Repeat::Extra) {
            self.pass();
        }
        is_filled(self.bytes_since(start)).then(|| self.value_since(start))
    }

    /// A call's arguments: a string's text, or any other value but `null` as it is written, however deep.
    #[inline]
    pub(crate) fn arguments(&mut self) -> Option<SlotId> {
        self.arguments_if(|_| true)
    }

    /// As `arguments`, but `{}` and `[]` count as none.
    pub(crate) fn filled_arguments(&mut self) -> Option<SlotId> {
        self.arguments_if(is_filled)
    }

    #[inline]
    fn arguments_if(&mut self, counts: fn(&[u8]) -> bool) -> Option<SlotId> {
        if matches!(self.cursor.peek(), b'"' | b'n') {
            return self.text();
        }
        let (start, is_shallow) = self.cursor.skip_any_depth();
        let value = self.bytes_since(start);
        let shape = if is_shallow && is_filled(value) { Shape::Filled } else { Shape::Span };
        counts(value).then(|| self.slot(start..self.cursor.at, shape, 0, true))
    }

    /// The whole member, key and all, unless its value is `null` or `""`.
    #[inline(never)]
    pub(crate) fn member(&mut self) -> Option<SlotId> {
        let (start, is_container) = (self.member_start, matches!(self.cursor.peek(), b'[' | b'{'));
        let value = self.raw();
        self.release(value);
        (is_container || value.is_some()).then(|| self.member_since(start))
    }

    /// Says that no delta uses `slot` after all.
    #[inline]
    pub(crate) fn release(&mut self, slot: Option<SlotId>) {
        if let Some(slot) = slot.and_then(|slot| self.script.slots.get_mut(slot.place())) {
            slot.is_hole = false;
        }
    }
}

/// Whether a JSON value is other than `null`, `""`, `[]` and `{}`.
#[inline]
pub(crate) fn is_filled(value: &[u8]) -> bool {
    match value {
        [b'n', ..] | [b'"', b'"'] => false,
        [b'[' | b'{', inside @ .., _] => !inside.trim_ascii_start().is_empty(),
        _ => true,
    }
}

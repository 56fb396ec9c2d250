//! How a dialect looks at a payload.
//!
//! The rule that makes templates sound is kept here, by construction. A method either shows the dialect a value
//! (`word`, `flag`, `tag`), which then has no slot and must stay as it is, or hides it behind a slot, whose shape
//! says all that the dialect learned of it. A value of an unexpected type is passed over, and has no slot.
//!
//! Nothing here returns an error. The cursor keeps the first fault, and the script of a faulty payload is dropped.

use alloc::{borrow::Cow, vec::Vec};
use core::ops::Range;

use super::{MAX_TEMPLATE_BYTES, Script, Shape, Slot, SlotId};
use crate::{
    frame::{Carrier, Frame},
    json::{Error, cursor::Cursor, number, scan::find_special, string::unescape},
};

/// Reads an object by its keys: `members!(reader, { "id" => …, "a" | "b" if … => …, _ => … })`.
/// Without a `_` arm, other members are ignored. It compares whole words, where a `match` on bytes would not.
macro_rules! members {
    ($reader:ident, { $($($key:literal)|+ $(if $guard:expr)? => $read:expr,)* }) => {
        members!($reader, { $($($key)|+ $(if $guard)? => $read,)* _ => $reader.ignore(), })
    };
    ($reader:ident, { $($($key:literal)|+ $(if $guard:expr)? => $read:expr,)* _ => $other:expr, }) => {
        $reader.object(#[inline(always)] |$reader, _key| {
            $(if ($(_key == $key.as_bytes())||+) $(&& $guard)? { $read } else)* { $other }
        })
    };
}
pub(crate) use members;

pub(crate) struct Reader<'a, 's> {
    pub(super) cursor: Cursor<'a>,
    pub(super) script: &'s mut Script,
    /// Where the key of the current member starts.
    member_start: usize,
    /// Values that are not read get slots up to here, for a template's sake.
    ignored_end: usize,
    pub(crate) event_name: &'a [u8],
    pub(crate) carrier: Carrier,
}

impl<'a, 's> Reader<'a, 's> {
    /// Reads `frame` into `script` with a dialect's `read`, and returns the payload's length.
    #[inline(always)]
    pub(crate) fn run(
        frame: &Frame<'a>,
        script: &'s mut Script,
        is_for_template: bool,
        read: fn(&mut Reader<'_, '_>),
    ) -> Result<usize, Error> {
        script.clear();
        let is_short = frame.is_open_ended || frame.data.len() < MAX_TEMPLATE_BYTES;
        let ignored_end = if is_for_template && is_short { MAX_TEMPLATE_BYTES } else { 0 };
        let cursor = Cursor::new(frame.data);
        let mut reader =
            Self { cursor, script, member_start: 0, ignored_end, event_name: frame.name, carrier: frame.carrier };
        read(&mut reader);
        let len = reader.cursor.at;
        if !frame.is_open_ended && len != frame.data.len() {
            reader.cursor.expect_end();
        }
        reader.cursor.result().map(|_| len)
    }

    /// Calls `member` with each key; it must read the value.
    #[inline(always)]
    pub(crate) fn object(&mut self, mut member: impl FnMut(&mut Self, &[u8])) {
        if self.cursor.peek() != b'{' {
            return self.pass();
        }
        let mut more = self.cursor.enter(b'}');
        let mut spare = [0; MAX_KEY_BYTES];
        while more {
            let (content, has_escapes) = self.cursor.key();
            self.member_start = content.start.wrapping_sub(1);
            let key = self.cursor.bytes.get(content).unwrap_or_default();
            member(self, if has_escapes { unescape_key(key, &mut spare) } else { key });
            more = self.cursor.more(b'}');
        }
    }

    /// Calls `element` with the position of each element of an array. A lone object counts as a list of one.
    #[inline(always)]
    pub(crate) fn each(&mut self, mut element: impl FnMut(&mut Self, i32)) {
        let is_array = match self.cursor.peek() {
            b'[' => true,
            b'{' => false,
            _ => return self.pass(),
        };
        let (mut more, mut position) = (!is_array || self.cursor.enter(b']'), 0);
        while more {
            element(self, position);
            position += 1;
            more = is_array && self.cursor.more(b']');
        }
    }

    /// The first byte of the next value. Read the value with a method whose slot keeps that byte, or has none.
    #[inline(always)]
    pub(crate) fn peek(&mut self) -> u8 {
        self.cursor.peek()
    }

    /// Looks ahead for the `type` of the next object. Read that member with `pass` when it comes.
    #[inline(always)]
    pub(crate) fn tag(&mut self) -> Cow<'a, [u8]> {
        const USUAL_START: &[u8] = br#"{"type":""#;
        let start = self.value_start();
        let rest = self.cursor.bytes.get(start..).and_then(|rest| rest.strip_prefix(USUAL_START));
        match rest.map(|rest| rest.split_at(find_special(rest, 0))) {
            Some((word, [b'"', ..])) => word.into(),
            _ => find_tag(self.cursor),
        }
    }

    /// A string to decide on. Any other value reads as empty.
    #[inline(always)]
    pub(crate) fn word(&mut self) -> Cow<'a, [u8]> {
        read_word(&mut self.cursor)
    }

    /// Whether the value is `true`.
    pub(crate) fn flag(&mut self) -> bool {
        let is_true = self.cursor.peek() == b't';
        self.pass();
        is_true
    }

    /// Passes over a value that something was decided on.
    #[inline(never)]
    pub(crate) fn pass(&mut self) {
        self.cursor.skip();
    }

    #[inline(always)]
    fn slot(&mut self, range: Range<usize>, shape: Shape, value: i64, is_needed: bool) -> SlotId {
        let (start, end, depth) = (range.start as u32, range.end as u32, self.cursor.depth);
        let Script { slots, max_deltas, overflowed, .. } = self.script;
        push_bounded(slots, Slot { start, end, value, shape, depth, is_needed }, *max_deltas * 4, overflowed);
        SlotId::new(slots.len() - 1)
    }

    /// Where the next value starts.
    #[inline(always)]
    pub(crate) fn value_start(&mut self) -> usize {
        self.cursor.peek();
        self.cursor.at
    }

    /// Where the current member starts. Ask before reading its value.
    #[inline(always)]
    pub(crate) fn member_start(&self) -> usize {
        self.member_start
    }

    /// The bytes from `start` to the cursor.
    #[inline(always)]
    pub(super) fn bytes_since(&self, start: usize) -> &'a [u8] {
        self.cursor.bytes.get(start..self.cursor.at).unwrap_or_default()
    }

    /// The value that was just read, from its `value_start`.
    #[inline(never)]
    pub(crate) fn value_since(&mut self, start: usize) -> SlotId {
        self.slot(start..self.cursor.at, Shape::Span, 0, true)
    }

    /// The member that was just read, from its `member_start`.
    pub(crate) fn member_since(&mut self, start: usize) -> SlotId {
        self.slot(start..self.cursor.at, Shape::Member, 0, true)
    }

    /// Passes over a value that does not matter.
    #[inline(always)]
    pub(crate) fn ignore(&mut self) {
        let start = self.value_start();
        self.cursor.skip();
        if self.cursor.at < self.ignored_end {
            self.note_ignored(start);
        }
    }

    #[inline(never)]
    fn note_ignored(&mut self, start: usize) {
        self.slot(start..self.cursor.at, Shape::Any, 0, false);
    }

    /// A string that is not empty, or a number's digits.
    #[inline(never)]
    pub(crate) fn text(&mut self) -> Option<SlotId> {
        let first = self.cursor.peek();
        if first == b'"' {
            let content = self.cursor.string();
            return (!content.is_empty()).then(|| self.slot(content, Shape::String, 0, true));
        }
        let start = self.cursor.at;
        if !self.skip_null() {
            self.pass();
        }
        matches!(first, b'-' | b'0'..=b'9').then(|| self.value_since(start))
    }

    /// Most optional members are null.
    #[inline(always)]
    fn skip_null(&mut self) -> bool {
        let is_null = self.cursor.bytes.get(self.cursor.at..).is_some_and(|rest| rest.starts_with(b"null"));
        self.cursor.at += if is_null { 4 } else { 0 };
        is_null
    }

    /// A number, or a string that holds one.
    #[inline(never)]
    pub(crate) fn integer(&mut self) -> Option<SlotId> {
        let start = self.value_start();
        let Some((value, end)) = number::count(self.cursor.bytes, start) else { return self.unusual_integer(start) };
        self.cursor.at = end;
        Some(self.slot(start..end, Shape::Integer, value, false))
    }

    #[cold]
    fn unusual_integer(&mut self, start: usize) -> Option<SlotId> {
        self.pass();
        let ([b'"', digits @ .., b'"'] | digits) = self.bytes_since(start);
        // An empty span, so that the value stays as it is.
        number::integer(digits).map(|value| self.slot(start..start, Shape::Span, value, false))
    }

    /// Any value but `null`, `""`, `[]` and `{}`.
    #[inline(never)]
    pub(crate) fn raw(&mut self) -> Option<SlotId> {
        let start = self.value_start();
        if self.skip_null() {
            return None;
        }
        self.cursor.skip();
        self.filled_since(start)
    }

    #[inline(always)]
    fn filled_since(&mut self, start: usize) -> Option<SlotId> {
        is_filled(self.bytes_since(start)).then(|| self.slot(start..self.cursor.at, Shape::Filled, 0, true))
    }

    /// A call's arguments: a string's text, or any other value but `null` as it is written, however deep.
    #[inline]
    pub(crate) fn arguments(&mut self) -> Option<SlotId> {
        if matches!(self.cursor.peek(), b'"' | b'n') {
            return self.text();
        }
        let start = self.cursor.at;
        self.cursor.skip_any_depth();
        Some(self.value_since(start))
    }

    /// As `arguments`, but `{}` and `[]` count as none.
    pub(crate) fn filled_arguments(&mut self) -> Option<SlotId> {
        if self.cursor.peek() == b'"' {
            return self.text();
        }
        let start = self.cursor.at;
        self.cursor.skip_any_depth();
        is_filled(self.bytes_since(start)).then(|| self.value_since(start))
    }

    /// The whole member, key and all, unless its value is `null` or `""`.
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
            slot.is_needed = false;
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

/// A list that would pass `max` entries is emptied instead, and marks its script as of no use.
#[inline(always)]
pub(super) fn push_bounded<T>(list: &mut Vec<T>, entry: T, max: usize, overflowed: &mut bool) {
    #[cold]
    fn make_room<T>(list: &mut Vec<T>, max: usize, overflowed: &mut bool) {
        if list.len() < max {
            list.reserve_exact(list.len().max(384 / size_of::<T>()).min(max - list.len()));
        } else {
            list.clear();
            *overflowed = true;
        }
    }
    if list.len() == list.capacity() {
        make_room(list, max, overflowed);
    }
    list.push(entry);
}

/// No dialect knows a longer key.
const MAX_KEY_BYTES: usize = 32;

#[cold]
fn unescape_key<'k>(content: &[u8], spare: &'k mut [u8; MAX_KEY_BYTES]) -> &'k [u8] {
    let key = unescape(content);
    let copy = spare.get_mut(..key.len()).unwrap_or_default();
    copy.copy_from_slice(&key.as_bytes()[..copy.len()]);
    copy
}

/// Any fault is left for the read itself to find.
#[inline(never)]
fn find_tag(mut ahead: Cursor<'_>) -> Cow<'_, [u8]> {
    let mut more = ahead.peek() == b'{' && ahead.enter(b'}');
    while more {
        let (content, has_escapes) = ahead.key();
        let key = &ahead.bytes[content];
        if key == b"type" || (has_escapes && unescape(key) == "type") {
            return read_word(&mut ahead);
        }
        ahead.skip_any_depth();
        more = ahead.more(b'}');
    }
    Cow::default()
}

#[inline(always)]
fn read_word<'a>(cursor: &mut Cursor<'a>) -> Cow<'a, [u8]> {
    if cursor.peek() == b'"' {
        let (start, end) = (cursor.at + 1, find_special(cursor.bytes, cursor.at + 1));
        if let Some([word @ .., b'"']) = cursor.bytes.get(start..=end) {
            cursor.at = end + 1;
            return word.into();
        }
    }
    read_unusual_word(cursor).into()
}

#[cold]
fn read_unusual_word(cursor: &mut Cursor<'_>) -> Vec<u8> {
    if cursor.peek() == b'"' {
        return unescape(&cursor.bytes[cursor.string()]).into_owned().into_bytes();
    }
    cursor.skip();
    Vec::new()
}

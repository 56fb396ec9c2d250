//! How a dialect looks at a payload.
//!
//! The rule that makes templates sound is kept here, by construction. A method either shows the dialect a value
//! (`word`, `flag`, `tag`), which then has no slot and must stay as it is, or hides it behind a slot, whose shape
//! says all that the dialect learned of it. A value of an unexpected type is passed over, and has no slot.
//!
//! Nothing here returns an error. The cursor keeps the first fault, and the script of a faulty payload is dropped.

use alloc::{borrow::Cow, string::String, vec::Vec};
use core::ops::Range;

use super::{Ending, MAX_TEMPLATE_BYTES, Script, Shape, Slot, SlotId};
use crate::{
    frame::{Carrier, Frame},
    json::{
        Error,
        cursor::{Cursor, skip_plain_key},
        number,
        scan::skip_plain,
        string::unescape,
    },
};

/// Reads an object by its keys: `members!(reader, { "id" => …, "a" | "b" if … => …, _ => … })`. Without a `_` arm,
/// other members are ignored. A known key is compared in place, quotes and colon included, so it is never scanned.
macro_rules! members {
    ($r:ident, { $($($key:literal)|+ $(if $guard:expr)? => $read:expr,)* }) => {
        members!(@ $r, { $($($key)|+ $(if $guard)? => $read,)* } $r.ignore_member())
    };
    ($r:ident, { $($($key:literal)|+ $(if $guard:expr)? => $read:expr,)* _ => $other:expr, }) => {
        members!(@ $r, { $($($key)|+ $(if $guard)? => $read,)* } $r.take_key().map(|()| $other))
    };
    (@ $r:ident, { $($($key:literal)|+ $(if $guard:expr)? => $read:expr,)* } $unknown:expr) => {
        $r.object(#[inline(always)] |$r, _key| {
            $(if ($(_key.is(concat!('"', $key, "\":"), $r))||+) $(&& $guard)? { $read } else)* { return $unknown }
            Some(())
        })
    };
}
pub(crate) use members;

/// A member's key, as `members!` compares it.
#[derive(Clone, Copy)]
pub(crate) struct Key<'a, 'k> {
    /// Starts with the key, its quotes and its colon.
    text: &'k [u8],
    /// The payload from where `text` would start, for the key to end at its value.
    origin: &'a [u8],
}

impl<'a> Key<'a, '_> {
    /// Whether it is `spelled`. If so, the reader moves to the value.
    #[inline(always)]
    pub(crate) fn is(self, spelled: &str, reader: &mut Reader<'a, '_>) -> bool {
        let is_it = self.text.starts_with(spelled.as_bytes());
        if is_it {
            reader.cursor.rest = &self.origin[spelled.len()..];
        }
        is_it
    }
}

pub(crate) struct Reader<'a, 's> {
    pub(super) cursor: Cursor<'a>,
    pub(super) script: &'s mut Script,
    /// How many bytes were left at the key of the current member.
    member_left: usize,
    /// Whether the cursor starts inside the payload's object, after a preamble.
    is_resuming: bool,
    /// Values that are not read get slots up to here, for a template's sake.
    pub(super) ignored_end: usize,
    pub(crate) event_name: &'a [u8],
    pub(crate) carrier: Carrier,
}

impl<'a, 's> Reader<'a, 's> {
    /// Reads `frame` into `script` with a dialect's `read`, and returns the payload's length.
    /// It skips `preamble` bytes, which end in a comma.
    #[inline(always)]
    pub(crate) fn run(
        frame: &Frame<'a>,
        script: &'s mut Script,
        preamble: usize,
        is_for_template: bool,
        read: fn(&mut Reader<'_, '_>),
    ) -> Result<usize, Error> {
        script.clear();
        let is_short = frame.is_open_ended || frame.data.len() < MAX_TEMPLATE_BYTES;
        let ignored_end = if is_for_template && is_short { MAX_TEMPLATE_BYTES } else { 0 };
        let mut cursor = Cursor::new(frame.data);
        if preamble > 0 {
            (cursor.rest, cursor.depth) = (&frame.data[preamble - 1..], 1);
        }
        let mut reader = Self {
            cursor,
            script,
            member_left: 0,
            is_resuming: preamble > 0,
            ignored_end,
            event_name: frame.name,
            carrier: frame.carrier,
        };
        read(&mut reader);
        let len = reader.cursor.at();
        if !frame.is_open_ended && len != frame.data.len() {
            reader.cursor.expect_end();
        }
        reader.cursor.result().map(|_| len)
    }

    /// Calls `member` at each key. It reads the member, or returns `None` to be called again with the key spelled
    /// plainly. Use it through `members!`.
    #[inline(always)]
    pub(crate) fn object(&mut self, mut member: impl FnMut(&mut Self, Key<'a, '_>) -> Option<()>) {
        let mut more = match self.cursor.peek() {
            b'{' => self.cursor.enter(b'}'),
            _ => self.resume_or_pass(),
        };
        let mut plain;
        while more {
            self.member_left = self.cursor.rest.len();
            let mut key = Key { text: self.cursor.rest, origin: self.cursor.rest };
            while member(self, key).is_none() {
                plain = self.respell_key();
                key = Key { text: &plain.0[..plain.1], origin: &self.cursor.bytes[self.cursor.at() - plain.1..] };
            }
            more = self.cursor.more(b'}');
        }
    }

    /// Where an object should start and does not: whether that is because its first members were skipped.
    #[inline(never)]
    fn resume_or_pass(&mut self) -> bool {
        if core::mem::take(&mut self.is_resuming) {
            return self.cursor.more(b'}');
        }
        self.pass();
        false
    }

    /// Says that the members before the current one, at the top of the payload, only tell which response this is.
    /// A later payload that starts with the same bytes is read from here. Call it before reading the value.
    #[inline]
    pub(crate) fn end_preamble(&mut self) {
        if self.script.deltas.is_empty() && self.script.ending == Ending::None {
            self.script.preamble_end = self.member_start();
        }
    }

    /// Takes an unknown key, unless it has escapes or a space before its colon and has not been respelled.
    #[inline(always)]
    pub(crate) fn take_key(&mut self) -> Option<()> {
        // A key has been taken already if it was respelled, or is known but its guard said no.
        if self.cursor.rest.len() == self.member_left && !self.cursor.rest.is_empty() {
            self.cursor.rest = skip_plain_key(self.cursor.rest)?;
        }
        Some(())
    }

    #[inline(never)]
    pub(crate) fn ignore_member(&mut self) -> Option<()> {
        self.take_key()?;
        self.ignore_value();
        Some(())
    }

    /// Takes the current key, and returns it as `"key":` and the length of that, or nothing if no dialect knows it.
    #[cold]
    fn respell_key(&mut self) -> ([u8; MAX_KEY_BYTES], usize) {
        let key = unescape(self.cursor.key());
        let mut plain = [0; MAX_KEY_BYTES];
        let is_usable = key.len() + 3 <= MAX_KEY_BYTES && key.is_ascii() && !key.contains('"');
        let spelled =
            if is_usable && !self.cursor.rest.is_empty() { ["\"", &key, "\":"].concat() } else { String::new() };
        plain[..spelled.len()].copy_from_slice(spelled.as_bytes());
        (plain, spelled.len())
    }

    /// The current member's key, once it is taken.
    pub(crate) fn key(&self) -> Cow<'a, str> {
        unescape(Cursor::new(self.bytes_since(self.member_start())).key())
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
        self.cursor.peek();
        match self.cursor.rest.strip_prefix(br#"{"type":""#).and_then(split_plain_string) {
            Some((word, _)) => word.into(),
            None => find_tag(self.cursor),
        }
    }

    /// A string to decide on. Any other value reads as empty.
    #[inline(never)]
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
        self.cursor.at()
    }

    /// Where the current member starts. Ask before reading its value.
    #[inline(always)]
    pub(crate) fn member_start(&self) -> usize {
        self.cursor.bytes.len() - self.member_left
    }

    /// The bytes from `start` to the cursor.
    #[inline(always)]
    pub(super) fn bytes_since(&self, start: usize) -> &'a [u8] {
        self.cursor.bytes.get(start..self.cursor.at()).unwrap_or_default()
    }

    /// The value that was just read, from its `value_start`.
    #[inline(never)]
    pub(crate) fn value_since(&mut self, start: usize) -> SlotId {
        self.slot(start..self.cursor.at(), Shape::Span, 0, true)
    }

    /// The member that was just read, from its `member_start`.
    #[inline(never)]
    pub(crate) fn member_since(&mut self, start: usize) -> SlotId {
        self.slot(start..self.cursor.at(), Shape::Member, 0, true)
    }

    /// Passes over a value that does not matter.
    #[inline(never)]
    pub(crate) fn ignore(&mut self) {
        self.ignore_value();
    }

    #[inline(always)]
    fn ignore_value(&mut self) {
        let start = self.value_start();
        self.cursor.skip();
        if self.cursor.at() < self.ignored_end {
            self.note_ignored(start);
        }
    }

    #[inline(never)]
    fn note_ignored(&mut self, start: usize) {
        self.slot(start..self.cursor.at(), Shape::Any, 0, false);
    }

    /// A string that is not empty, or a number's digits.
    #[inline(always)]
    pub(crate) fn text(&mut self) -> Option<SlotId> {
        if self.skip_null() { None } else { self.any_text() }
    }

    #[inline(never)]
    fn any_text(&mut self) -> Option<SlotId> {
        let (first, start) = (self.cursor.peek(), self.cursor.at());
        if first == b'"' {
            let len = self.cursor.string().len();
            return (len > 0).then(|| self.slot(start + 1..start + 1 + len, Shape::String, 0, true));
        }
        self.pass();
        matches!(first, b'-' | b'0'..=b'9').then(|| self.value_since(start))
    }

    /// Most optional members are null.
    #[inline(always)]
    pub(super) fn skip_null(&mut self) -> bool {
        self.cursor.rest.strip_prefix(b"null").map(|rest| self.cursor.rest = rest).is_some()
    }

    /// A number, or a string that holds one.
    #[inline(never)]
    pub(crate) fn integer(&mut self) -> Option<SlotId> {
        let start = self.value_start();
        let Some((value, rest)) = number::count(self.cursor.rest) else { return self.unusual_integer(start) };
        self.cursor.rest = rest;
        Some(self.slot(start..self.cursor.at(), Shape::Integer, value, false))
    }

    #[cold]
    fn unusual_integer(&mut self, start: usize) -> Option<SlotId> {
        self.pass();
        let ([b'"', digits @ .., b'"'] | digits) = self.bytes_since(start);
        // An empty span, so that the value stays as it is.
        number::integer(digits).map(|value| self.slot(start..start, Shape::Span, value, false))
    }

    /// Any value but `null`, `""`, `[]` and `{}`.
    #[inline(always)]
    pub(crate) fn raw(&mut self) -> Option<SlotId> {
        if self.skip_null() { None } else { self.any_raw() }
    }

    #[inline(never)]
    fn any_raw(&mut self) -> Option<SlotId> {
        let start = self.value_start();
        self.cursor.skip();
        is_filled(self.bytes_since(start)).then(|| self.slot(start..self.cursor.at(), Shape::Filled, 0, true))
    }

    /// A call's arguments: a string's text, or any other value but `null` as it is written, however deep.
    #[inline]
    pub(crate) fn arguments(&mut self) -> Option<SlotId> {
        if matches!(self.cursor.peek(), b'"' | b'n') {
            return self.text();
        }
        let start = self.cursor.at();
        self.cursor.skip_any_depth();
        Some(self.value_since(start))
    }

    /// As `arguments`, but `{}` and `[]` count as none.
    pub(crate) fn filled_arguments(&mut self) -> Option<SlotId> {
        if self.cursor.peek() == b'"' {
            return self.text();
        }
        let start = self.cursor.at();
        self.cursor.skip_any_depth();
        is_filled(self.bytes_since(start)).then(|| self.value_since(start))
    }

    /// The whole member, key and all, unless its value is `null` or `""`.
    #[inline(never)]
    pub(crate) fn member(&mut self) -> Option<SlotId> {
        let (start, is_container) = (self.member_start(), matches!(self.cursor.peek(), b'[' | b'{'));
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
const MAX_KEY_BYTES: usize = 40;

/// Any fault is left for the read itself to find.
#[inline(never)]
fn find_tag(mut ahead: Cursor<'_>) -> Cow<'_, [u8]> {
    let mut more = ahead.peek() == b'{' && ahead.enter(b'}');
    while more {
        let key = ahead.key();
        if key == b"type" || (key.len() > "type".len() && key.contains(&b'\\') && unescape(key) == "type") {
            return read_word(&mut ahead);
        }
        ahead.skip_any_depth();
        more = ahead.more(b'}');
    }
    Cow::default()
}

/// A string's content if that has no escapes, and what follows its closing quote.
#[inline(always)]
fn split_plain_string(content: &[u8]) -> Option<(&[u8], &[u8])> {
    let stop = skip_plain(content);
    Some((&content[..content.len() - stop.len()], stop.strip_prefix(b"\"")?))
}

#[inline(always)]
fn read_word<'a>(cursor: &mut Cursor<'a>) -> Cow<'a, [u8]> {
    cursor.peek();
    if let Some((word, rest)) = cursor.rest.strip_prefix(b"\"").and_then(split_plain_string) {
        cursor.rest = rest;
        return word.into();
    }
    read_unusual_word(cursor).into()
}

#[cold]
fn read_unusual_word(cursor: &mut Cursor<'_>) -> Vec<u8> {
    if cursor.peek() == b'"' {
        return unescape(cursor.string()).into_owned().into_bytes();
    }
    cursor.skip();
    Vec::new()
}

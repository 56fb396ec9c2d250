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
    json::{
        Error,
        cursor::{Cursor, plain_key_end, simple_value_end},
        number,
        scan::{block_at, find_special},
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

/// The text from a member's opening quote on.
#[derive(Clone, Copy)]
pub(crate) struct Key<'k> {
    text: &'k [u8],
    initial: u8,
    /// Where `text` would start, for a key of its length to end at the value.
    origin: usize,
}

impl<'k> Key<'k> {
    #[inline(always)]
    fn new(text: Option<&'k [u8]>, origin: usize) -> Self {
        #[cold]
        fn nothing() -> &'static [u8] {
            &[]
        }
        match text {
            Some(text @ &[_, initial, ..]) => Self { text, initial, origin },
            _ => Self { text: nothing(), initial: 0, origin },
        }
    }

    /// Whether it is `spelled`. If so, the reader moves to the value.
    #[inline(always)]
    pub(crate) fn is(self, spelled: &str, reader: &mut Reader<'_, '_>) -> bool {
        // Testing one letter first lets the compiler make a jump table of a list of keys.
        let is_it = self.initial == spelled.as_bytes()[1] && self.text.starts_with(spelled.as_bytes());
        if is_it {
            reader.cursor.at = self.origin.wrapping_add(spelled.len());
        }
        is_it
    }
}

pub(crate) struct Reader<'a, 's> {
    pub(super) cursor: Cursor<'a>,
    pub(super) script: &'s mut Script,
    /// Where the key of the current member starts.
    member_start: usize,
    /// The start of the last member whose key was respelled.
    respelled: usize,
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
        let mut reader = Self {
            cursor,
            script,
            member_start: 0,
            respelled: 0,
            ignored_end,
            event_name: frame.name,
            carrier: frame.carrier,
        };
        read(&mut reader);
        let len = reader.cursor.at;
        if !frame.is_open_ended && len != frame.data.len() {
            reader.cursor.expect_end();
        }
        reader.cursor.result().map(|_| len)
    }

    /// Calls `member` at each key. It reads the member, or returns `None` to be called again with the key spelled
    /// plainly. Use it through `members!`.
    #[inline(always)]
    pub(crate) fn object(&mut self, mut member: impl FnMut(&mut Self, Key<'_>) -> Option<()>) {
        if self.cursor.peek() != b'{' {
            return self.pass();
        }
        let mut more = self.cursor.enter(b'}');
        let mut plain;
        while more {
            self.member_start = self.cursor.at;
            let mut key = Key::new(self.cursor.bytes.get(self.cursor.at..), self.cursor.at);
            while member(self, key).is_none() {
                plain = self.respell_key();
                key = Key::new(plain.0.get(..plain.1), self.cursor.at.wrapping_sub(plain.1));
            }
            more = self.cursor.more(b'}');
        }
    }

    /// Takes an unknown key, unless it has escapes or a space before its colon and has not been respelled.
    #[inline(always)]
    pub(crate) fn take_key(&mut self) -> Option<()> {
        if self.respelled == self.member_start {
            return Some(());
        }
        self.cursor.at = plain_key_end(self.cursor.bytes, self.member_start)?;
        Some(())
    }

    #[inline(never)]
    pub(crate) fn ignore_member(&mut self) -> Option<()> {
        self.take_key()?;
        match self.simple_value_end() {
            Some(end) if end >= self.ignored_end => self.cursor.at = end,
            _ => self.ignore(),
        }
        Some(())
    }

    #[inline(always)]
    fn simple_value_end(&mut self) -> Option<usize> {
        simple_value_end(self.cursor.bytes, self.value_start())
    }

    /// Takes the current key, and returns it as `"key":` and the length of that, or nothing if it is long.
    #[cold]
    fn respell_key(&mut self) -> ([u8; MAX_KEY_BYTES], usize) {
        (self.cursor.at, self.respelled) = (self.member_start, self.member_start);
        let spelled = ["\"", &unescape(self.cursor.key()), "\":"].concat();
        let mut plain = [0; MAX_KEY_BYTES];
        let is_usable = spelled.len() <= MAX_KEY_BYTES && spelled.matches('"').count() == 2;
        let len = if is_usable { spelled.len() } else { 0 };
        plain[..len].copy_from_slice(&spelled.as_bytes()[..len]);
        (plain, len)
    }

    /// The current member's key, once it is taken.
    pub(crate) fn key(&self) -> Cow<'a, str> {
        unescape(Cursor::new(self.bytes_since(self.member_start)).key())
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
    #[inline(never)]
    pub(crate) fn ignore(&mut self) {
        let start = self.cursor.skip();
        if self.cursor.at < self.ignored_end {
            self.slot(start..self.cursor.at, Shape::Any, 0, false);
        }
    }

    /// A string that is not empty, or a number's digits.
    #[inline(always)]
    pub(crate) fn text(&mut self) -> Option<SlotId> {
        if self.skip_null() { None } else { self.any_text() }
    }

    #[inline(never)]
    fn any_text(&mut self) -> Option<SlotId> {
        let first = self.cursor.peek();
        if first == b'"' {
            let content = self.cursor.string();
            return (!content.is_empty()).then(|| self.slot(content, Shape::String, 0, true));
        }
        let start = self.cursor.at;
        self.pass();
        matches!(first, b'-' | b'0'..=b'9').then(|| self.value_since(start))
    }

    /// Most optional members are null.
    #[inline(always)]
    fn skip_null(&mut self) -> bool {
        let is_null = block_at(self.cursor.bytes, self.cursor.at) == Some(b"null");
        if is_null {
            self.cursor.at += 4;
        }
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
    #[inline(always)]
    pub(crate) fn raw(&mut self) -> Option<SlotId> {
        if self.skip_null() { None } else { self.any_raw() }
    }

    #[inline(never)]
    fn any_raw(&mut self) -> Option<SlotId> {
        let start = self.cursor.skip();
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
const MAX_KEY_BYTES: usize = 40;

/// Any fault is left for the read itself to find.
#[inline(never)]
fn find_tag(mut ahead: Cursor<'_>) -> Cow<'_, [u8]> {
    let mut more = ahead.peek() == b'{' && ahead.enter(b'}');
    while more {
        let key = ahead.key();
        if key == b"type" || (key.contains(&b'\\') && unescape(key) == "type") {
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

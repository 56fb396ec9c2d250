//! How a dialect looks at a payload.
//!
//! The rule that makes templates sound is kept here, by construction. A method either shows the dialect a value
//! (`word`, `flag`, `tag`, `peek`), which then has no slot and must stay as it is, or hides it behind a slot, whose
//! shape says all that the dialect learned of it. A value of an unexpected type is passed over, and has no slot.

use alloc::borrow::Cow;
use core::ops::Range;

use super::{MAX_TEMPLATE_BYTES, Script, Shape, Slot, SlotId};
use crate::{
    frame::{Carrier, Frame},
    json::{
        Error,
        cursor::Cursor,
        number::integer,
        string::{find_special, unescape},
    },
};

pub(crate) type Read<T = ()> = Result<T, Error>;

/// Reads an object by its keys: `members!(reader, { "id" => …, "a" | "b" if … => …, _ => … })`.
/// Without a `_` arm, other members are ignored. It compares whole words, where a `match` on bytes would not.
macro_rules! members {
    ($reader:ident, { $($($key:literal)|+ $(if $guard:expr)? => $read:expr,)* }) => {
        members!($reader, { $($($key)|+ $(if $guard)? => $read,)* _ => $reader.ignore()?, })
    };
    ($reader:ident, { $($($key:literal)|+ $(if $guard:expr)? => $read:expr,)* _ => $other:expr, }) => {
        $reader.object(#[inline(always)] |$reader, _key| {
            $(if ($(_key == $key.as_bytes())||+) $(&& $guard)? { $read } else)* { $other }
            Ok(())
        })
    };
}
pub(crate) use members;

pub(crate) struct Reader<'a, 's> {
    pub(super) cursor: Cursor<'a>,
    pub(super) script: &'s mut Script,
    /// Where the key of the current member starts.
    member_start: usize,
    /// No more deltas than this are kept, nor many more slots.
    pub(super) max_deltas: usize,
    pub(crate) event_name: &'a [u8],
    pub(crate) carrier: Carrier,
}

impl<'a, 's> Reader<'a, 's> {
    /// Reads `frame` into `script` with a dialect's `read`, and returns the payload's length.
    #[inline]
    pub(crate) fn run(
        frame: &Frame<'a>,
        script: &'s mut Script,
        max_deltas: usize,
        read: fn(&mut Reader<'_, '_>) -> Read,
    ) -> Read<usize> {
        script.clear();
        let cursor = Cursor::new(frame.data);
        let mut reader =
            Self { cursor, script, member_start: 0, max_deltas, event_name: frame.name, carrier: frame.carrier };
        read(&mut reader)?;
        let len = reader.cursor.at;
        if !frame.is_open_ended {
            reader.cursor.expect_end()?;
        }
        Ok(len)
    }

    /// Calls `member` with each key; it must read the value.
    #[inline(always)]
    pub(crate) fn object(&mut self, mut member: impl FnMut(&mut Self, &[u8]) -> Read) -> Read {
        if self.cursor.peek() != b'{' {
            return self.cursor.skip();
        }
        let mut more = self.cursor.enter(b'}')?;
        while more {
            let (key, content) = read_key(&mut self.cursor)?;
            self.member_start = content - 1;
            member(self, &key)?;
            more = self.cursor.more(b'}')?;
        }
        Ok(())
    }

    /// Calls `element` with the position of each element of an array. A lone object counts as a list of one.
    #[inline(always)]
    pub(crate) fn each(&mut self, mut element: impl FnMut(&mut Self, i32) -> Read) -> Read {
        let is_array = match self.cursor.peek() {
            b'[' => true,
            b'{' => false,
            _ => return self.cursor.skip(),
        };
        let (mut more, mut position) = (!is_array || self.cursor.enter(b']')?, 0);
        while more {
            element(self, position)?;
            position += 1;
            more = is_array && self.cursor.more(b']')?;
        }
        Ok(())
    }

    /// The first byte of the next value.
    #[inline(always)]
    pub(crate) fn peek(&mut self) -> u8 {
        self.cursor.peek()
    }

    /// Looks ahead for the `type` of the next object. Read that member with `word` when it comes.
    #[inline]
    pub(crate) fn tag(&self) -> Cow<'a, [u8]> {
        let mut ahead = self.cursor;
        let mut find = || {
            let mut more = ahead.peek() == b'{' && ahead.enter(b'}')?;
            while more {
                if *read_key(&mut ahead)?.0 == *b"type" {
                    return read_word(&mut ahead);
                }
                ahead.skip_any_depth()?;
                more = ahead.more(b'}')?;
            }
            Ok(Cow::default())
        };
        // The read itself will find the fault.
        find().unwrap_or_default()
    }

    /// A string to decide on. Any other value reads as empty.
    #[inline]
    pub(crate) fn word(&mut self) -> Read<Cow<'a, [u8]>> {
        read_word(&mut self.cursor)
    }

    /// Whether the value is `true`.
    pub(crate) fn flag(&mut self) -> Read<bool> {
        let is_true = self.cursor.peek() == b't';
        self.cursor.skip().map(|()| is_true)
    }

    /// Passes over a value that something was decided on.
    #[inline]
    pub(crate) fn pass(&mut self) -> Read {
        self.cursor.skip()
    }

    #[inline(always)]
    fn slot(&mut self, range: Range<usize>, shape: Shape, value: i64, is_needed: bool) -> SlotId {
        let slots = &mut self.script.slots;
        if slots.len() == slots.capacity() {
            self.script.overflowed |= make_room(slots, self.max_deltas.saturating_mul(4));
        }
        let (start, end, depth) = (range.start as u32, range.end as u32, self.cursor.depth);
        slots.push(Slot { start, end, value, shape, depth, is_needed });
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

    /// The value that was just read, from its `value_start`.
    #[inline]
    pub(crate) fn value_since(&mut self, start: usize) -> SlotId {
        self.slot(start..self.cursor.at, Shape::Span, 0, true)
    }

    /// The member that was just read, from its `member_start`.
    pub(crate) fn member_since(&mut self, start: usize) -> SlotId {
        self.slot(start..self.cursor.at, Shape::Member, 0, true)
    }

    /// Passes over a value that does not matter.
    #[inline(always)]
    pub(crate) fn ignore(&mut self) -> Read {
        let start = self.value_start();
        self.cursor.skip()?;
        if self.cursor.at < MAX_TEMPLATE_BYTES {
            self.slot(start..self.cursor.at, Shape::Any, 0, false);
        }
        Ok(())
    }

    /// A string that is not empty, or a number's digits.
    #[inline]
    pub(crate) fn text(&mut self) -> Read<Option<SlotId>> {
        let start = self.value_start();
        match self.cursor.peek() {
            b'"' => {
                let content = self.cursor.string()?;
                Ok((!content.is_empty()).then(|| self.slot(content, Shape::String, 0, true)))
            }
            first => self.cursor.skip().map(|()| matches!(first, b'-' | b'0'..=b'9').then(|| self.value_since(start))),
        }
    }

    /// A number, or a string that holds one.
    #[inline]
    pub(crate) fn integer(&mut self) -> Read<Option<SlotId>> {
        let start = self.value_start();
        self.cursor.skip()?;
        Ok(match &self.cursor.bytes[start..self.cursor.at] {
            // An empty span, so that the string stays as it is.
            [b'"', digits @ .., b'"'] => {
                integer(digits).map(|value| self.slot(start..start, Shape::Span, value, false))
            }
            number @ [b'-' | b'0'..=b'9', ..] => {
                integer(number).map(|value| self.slot(start..self.cursor.at, Shape::Integer, value, false))
            }
            _ => None,
        })
    }

    /// Any value but `null`, `""`, `[]` and `{}`.
    #[inline]
    pub(crate) fn raw(&mut self) -> Read<Option<SlotId>> {
        let start = self.value_start();
        self.cursor.skip()?;
        Ok(self.filled_since(start))
    }

    #[inline]
    fn filled_since(&mut self, start: usize) -> Option<SlotId> {
        let range = start..self.cursor.at;
        is_filled(&self.cursor.bytes[range.clone()]).then(|| self.slot(range, Shape::Filled, 0, true))
    }

    /// As `arguments`, but `{}` and `[]` count as none.
    pub(crate) fn filled_arguments(&mut self) -> Read<Option<SlotId>> {
        if self.cursor.peek() == b'"' {
            return self.text();
        }
        let start = self.value_start();
        self.cursor.skip_any_depth()?;
        Ok(self.filled_since(start))
    }

    /// A call's arguments: a string's text, or any other value but `null` as it is written.
    #[inline]
    pub(crate) fn arguments(&mut self) -> Read<Option<SlotId>> {
        if matches!(self.cursor.peek(), b'"' | b'n') {
            return self.text();
        }
        let start = self.value_start();
        self.cursor.skip_any_depth()?;
        Ok(Some(self.value_since(start)))
    }

    /// The whole member, key and all, unless its value is `null` or `""`.
    pub(crate) fn member(&mut self) -> Read<Option<SlotId>> {
        let (start, is_container) = (self.member_start, matches!(self.cursor.peek(), b'[' | b'{'));
        let value = self.raw()?;
        self.release(value);
        Ok((is_container || value.is_some()).then(|| self.member_since(start)))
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

/// Grows a full list, or empties it and returns true if it has `max` entries: the script is then of no use.
#[cold]
pub(super) fn make_room<T>(list: &mut alloc::vec::Vec<T>, max: usize) -> bool {
    let is_over = list.len() >= max;
    if is_over {
        list.clear();
    } else {
        list.reserve_exact(list.len().max(384 / size_of::<T>()).min(max - list.len()));
    }
    is_over
}

/// A key, and where its content starts.
#[inline(always)]
fn read_key<'a>(cursor: &mut Cursor<'a>) -> Read<(Cow<'a, [u8]>, usize)> {
    let start = cursor.at + 1;
    let end = find_special(cursor.bytes, start);
    if let Some([b'"', key @ .., b'"', b':']) = cursor.bytes.get(cursor.at..end + 2) {
        cursor.at = end + 2;
        return Ok((key.into(), start));
    }
    read_spaced_key(cursor)
}

#[inline(never)]
fn read_spaced_key<'a>(cursor: &mut Cursor<'a>) -> Read<(Cow<'a, [u8]>, usize)> {
    let content = cursor.key()?;
    Ok((unescaped(&cursor.bytes[content.clone()]), content.start))
}

#[inline]
fn read_word<'a>(cursor: &mut Cursor<'a>) -> Read<Cow<'a, [u8]>> {
    if cursor.peek() != b'"' {
        return cursor.skip().map(|()| Cow::default());
    }
    cursor.string().map(|content| unescaped(&cursor.bytes[content]))
}

#[inline]
pub(super) fn unescaped(content: &[u8]) -> Cow<'_, [u8]> {
    if find_special(content, 0) == content.len() {
        content.into()
    } else {
        unescape(content).into_owned().into_bytes().into()
    }
}

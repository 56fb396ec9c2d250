//! How a dialect looks at a payload.
//!
//! The rule that makes templates sound is kept here, by construction. A method either shows the dialect a value, which
//! then has no slot and must stay as it is, or hides it behind a slot, whose shape says all that the dialect learned
//! of it. This file has the first kind, and `slots` the second. A value of an unexpected type is passed over, and has
//! no slot.
//!
//! Nothing here returns an error. The cursor keeps the first fault, and the script of a faulty payload is dropped.

use alloc::borrow::Cow;

use super::{Ending, Script};
use crate::{
    frame::{Extent, Frame},
    json::{
        cursor::{Cursor, Fault},
        number,
        scan::find_near_quote,
        skip::Spaces,
        text::unescape,
    },
    sse::lines::is_line_end,
};

/// A `match` on bytes that compares whole words, where the language's own compares a byte at a time.
macro_rules! words {
    ($word:expr, { $($($known:literal)|+ => $value:expr,)* _ => $other:expr, }) => {
        match &*$word {
            $(word if $(word == $known.as_bytes())||+ => $value,)*
            _ => $other,
        }
    };
}
pub(crate) use words;

#[repr(C)] // The lists come last, so that the instructions which use the other fields are short.
pub(crate) struct Reader<'a> {
    pub(super) cursor: Cursor<'a>,
    /// Where the current member starts. Ask before reading its value.
    pub(crate) member_start: usize,
    /// What the next object's members follow: its brace or, if the first few are known and skipped, a comma.
    pub(super) opener: u8,
    /// The read fails if the payload's own `type` member starts before this.
    pub(super) guessed_tag_start: usize,
    pub(crate) frame: &'a Frame<'a>,
    pub(super) find_repeat: FindRepeat<'a>,
    pub(crate) script: Script,
}

/// A kind of value that servers send again, byte for byte.
#[derive(Clone, Copy)]
pub(crate) enum Repeat {
    /// One of the last few cumulative extras.
    Extra,
    /// What the part with this number keeps, if it is closed.
    Part(u32),
    /// The value that was last given to `expect_echo`, while there is room to keep it.
    Echo,
}

/// The length of such a value from an earlier payload, if some bytes start with one.
pub(crate) type FindRepeat<'a> = &'a dyn Fn(Repeat, &[u8]) -> Option<usize>;

impl<'a> Reader<'a> {
    /// A reader of `frame` that skips `preamble` bytes, which end in a comma.
    #[inline(always)]
    pub(crate) fn new(frame: &'a Frame<'a>, script: Script, preamble: usize, find_repeat: FindRepeat<'a>) -> Self {
        let mut cursor = Cursor::new(frame.data);
        cursor.at = preamble.saturating_sub(1);
        cursor.spaces = if frame.extent == Extent::Line { Spaces::InLine } else { Spaces::Any };
        Self {
            cursor,
            script,
            member_start: 0,
            opener: if preamble > 0 { b',' } else { b'{' },
            guessed_tag_start: 0,
            frame,
            find_repeat,
        }
    }

    /// Fills the script with a dialect's `read`, and returns the payload's length.
    #[inline(always)]
    pub(crate) fn run(&mut self, read: fn(&mut Reader<'_>)) -> Result<usize, Fault> {
        let extent = self.frame.extent;
        read(self);
        let len = self.cursor.at;
        match extent {
            Extent::Line if !is_line_end(self.cursor.byte()) => self.cursor.fail(),
            Extent::Exact if len < self.cursor.bytes.len() => self.cursor.expect_end(),
            _ => {}
        }
        self.cursor.result().map(|_| len)
    }

    /// Says that the members before the current one, at the top of the payload, only tell which response this is.
    /// A later payload that starts with the same bytes is read from here. Call it before reading the value.
    #[inline]
    pub(crate) fn end_preamble(&mut self) {
        if self.script.deltas.is_empty() && self.script.ending == Ending::None {
            self.script.preamble_end = self.member_start;
        }
    }

    /// Says that no template will be made of this payload, so that the values which it ignores need no slots.
    #[inline]
    pub(crate) fn expect_no_repeat(&mut self) {
        self.script.may_repeat = false;
    }

    /// Says that a later payload is likely to hold the value that was just read, at the same depth.
    pub(crate) fn expect_echo(&mut self, start: usize) {
        self.script.echo = Some(self.value_since(start));
    }

    /// Passes over the next value if it repeats one that an earlier payload had, and so has been checked.
    #[inline(never)]
    pub(crate) fn pass_repeat(&mut self, kind: Repeat) -> bool {
        let rest = &self.cursor.bytes[self.value_start()..];
        (self.find_repeat)(kind, rest).inspect(|len| self.cursor.at += len).is_some()
    }

    /// The first byte of the next value. Read the value with a method whose slot keeps that byte, or has none.
    #[inline(always)]
    pub(crate) fn peek(&mut self) -> u8 {
        self.cursor.peek()
    }

    /// Whether the next value is written with this start. Its slot would not keep that, so this rules out a template.
    pub(crate) fn starts_with(&mut self, start: &str) -> bool {
        self.expect_no_repeat();
        self.cursor.bytes[self.value_start()..].starts_with(start.as_bytes())
    }

    /// Where the next value starts.
    #[inline(always)]
    pub(crate) fn value_start(&mut self) -> usize {
        self.cursor.peek();
        self.cursor.at
    }

    /// The bytes from `start` to the cursor.
    #[inline(always)]
    pub(super) fn bytes_since(&self, start: usize) -> &'a [u8] {
        &self.cursor.bytes[start..self.cursor.at]
    }

    /// A string to decide on. Any other value reads as empty.
    #[inline(always)]
    pub(crate) fn word(&mut self) -> Cow<'a, [u8]> {
        read_word(&mut self.cursor)
    }

    /// Whether the current member is the payload's first.
    pub(crate) fn is_first_member(&self) -> bool {
        self.cursor.bytes[..self.member_start].trim_ascii_end().len() == "{".len()
    }

    /// A whole number to decide on, which may be quoted.
    pub(crate) fn number(&mut self) -> Option<i64> {
        let start = self.pass_from();
        let ([b'"', digits @ .., b'"'] | digits) = self.bytes_since(start);
        number::integer(digits)
    }

    /// Whether the value is `true`.
    pub(crate) fn flag(&mut self) -> bool {
        let is_true = self.cursor.peek() == b't';
        self.pass();
        is_true
    }

    /// Passes over a value that something was decided on, and returns where it starts.
    #[inline(never)]
    pub(super) fn pass_from(&mut self) -> usize {
        self.cursor.skip_simple().unwrap_or_else(|| self.pass_any_value())
    }

    #[inline(never)]
    pub(super) fn pass_any_value(&mut self) -> usize {
        self.cursor.skip()
    }

    /// Passes over a value that something was decided on.
    #[inline(always)]
    pub(crate) fn pass(&mut self) {
        self.pass_from();
    }
}

/// The content of a string, from `at`, if it has no escapes.
#[inline(always)]
pub(super) fn plain_word(bytes: &[u8], at: usize) -> Option<&[u8]> {
    bytes.get(at..find_near_quote(bytes, at).ok()?)
}

#[inline(always)]
pub(super) fn read_word<'a>(cursor: &mut Cursor<'a>) -> Cow<'a, [u8]> {
    #[cold]
    fn read_unusual_word(cursor: &mut Cursor<'_>) -> Cow<'static, [u8]> {
        if cursor.peek() == b'"' {
            return unescape(&cursor.bytes[cursor.string()]).into_owned().into_bytes().into();
        }
        cursor.skip();
        Cow::default()
    }
    if cursor.peek() == b'"'
        && let Some(word) = plain_word(cursor.bytes, cursor.at + 1)
    {
        cursor.at += word.len() + 2;
        return word.into();
    }
    read_unusual_word(cursor)
}

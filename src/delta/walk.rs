//! How a dialect goes through objects and arrays.

use alloc::{borrow::Cow, string::String};

use super::Reader;
use crate::{
    hint::{mostly, rarely},
    json::{
        MAX_DEPTH,
        cursor::Cursor,
        scan::{byte_at, chunk_at, find_near_quote},
        text::unescape,
    },
};

/// No dialect knows a longer key.
const MAX_KEY_BYTES: usize = 40;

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
pub(crate) struct Key<'k> {
    /// The key, its quotes and its colon are `at` a place in these.
    bytes: &'k [u8],
    /// Narrow, so that sums with it need no checks.
    at: u32,
    /// The first bytes there. They rule out nearly every other key in one comparison.
    head: u32,
    /// Where the key would start in the payload, for it to end at its value.
    start: usize,
}

impl<'k> Key<'k> {
    #[inline(always)]
    fn new(bytes: &'k [u8], at: usize, start: usize) -> Self {
        Self { bytes, at: at as u32, head: head_at(bytes, at), start }
    }

    /// Whether it is `spelled`. If so, the reader moves to the value.
    #[inline(always)]
    pub(crate) fn is(self, spelled: &str, reader: &mut Reader<'_>) -> bool {
        let (spelled, at) = (spelled.as_bytes(), self.at as usize);
        if mostly(self.head != head_at(spelled, 0)) || rarely(at + spelled.len() > self.bytes.len()) {
            return false;
        }
        // In halves that fit registers: the compiler builds a longer constant ahead of the loop, needed or not.
        let (text, half) = (&self.bytes[at..at + spelled.len()], spelled.len().min(16));
        if rarely(text[..half] != spelled[..half]) || rarely(text[half..] != spelled[half..]) {
            return false;
        }
        reader.cursor.at = self.start + spelled.len();
        true
    }
}

#[inline(always)]
fn head_at(bytes: &[u8], at: usize) -> u32 {
    chunk_at(bytes, at).map_or(0, |&head| u32::from_le_bytes(head))
}

impl<'a> Reader<'a> {
    /// Calls `member` at each key. It reads the member, or returns `None` to be called again with the key spelled
    /// plainly. Use it through `members!`.
    #[inline(always)]
    pub(crate) fn object(&mut self, mut member: impl FnMut(&mut Self, Key<'_>) -> Option<()>) {
        let mut key = match self.key_after(self.opener) {
            Some(key) if mostly(self.cursor.depth < MAX_DEPTH) => {
                (self.cursor.depth, self.opener) = (self.cursor.depth + 1, b'{');
                key
            }
            _ if self.enter_unusual_object() => self.any_key(),
            _ => return,
        };
        loop {
            (self.cursor.at, self.member_start) = (key.start, key.start);
            let mut plain;
            let mut spelled = key;
            while member(self, spelled).is_none() {
                plain = self.respell_key();
                spelled = Key::new(&plain.0[..plain.1], 0, self.cursor.at - plain.1);
            }
            key = match self.key_after(b',') {
                Some(key) => key,
                None if self.cursor.more(b'}') => self.any_key(),
                None => return,
            };
        }
    }

    /// The key that follows at once, if `punctuation` comes next.
    #[inline(always)]
    fn key_after(&self, punctuation: u8) -> Option<Key<'a>> {
        let (bytes, at) = (self.cursor.bytes, self.cursor.at as u32);
        let start = chunk_at::<5>(bytes, at as usize)?;
        let (head, at) = (u32::from_le_bytes(*start.last_chunk()?), at + 1);
        (*start.first_chunk()? == [punctuation, b'"']).then_some(Key { bytes, at, head, start: at as usize })
    }

    #[inline(always)]
    fn any_key(&mut self) -> Key<'a> {
        let start = self.value_start();
        Key::new(self.cursor.bytes, start, start)
    }

    /// Whether there are members to read.
    #[cold]
    #[inline(never)]
    fn enter_unusual_object(&mut self) -> bool {
        if core::mem::replace(&mut self.opener, b'{') == b',' {
            self.cursor.depth += 1;
            self.cursor.more(b'}')
        } else if self.cursor.peek() == b'{' {
            self.cursor.enter(b'}')
        } else {
            self.pass();
            false
        }
    }

    /// Takes an unknown key, unless it has escapes or a space before its colon and has not been respelled.
    #[inline(always)]
    pub(crate) fn take_key(&mut self) -> Option<()> {
        let Cursor { bytes, at, .. } = self.cursor;
        // A key has been taken already if it was respelled, or is known but its guard said no.
        if at == self.member_start && at < bytes.len() {
            let quote = find_near_quote(bytes, at + 1).ok()?;
            self.cursor.at = (bytes[at] == b'"' && byte_at(bytes, quote + 1) == b':').then_some(quote + 2)?;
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
        let is_last = self.cursor.at == self.cursor.bytes.len();
        let spelled = if is_usable && !is_last { ["\"", &key, "\":"].concat() } else { String::new() };
        plain[..spelled.len()].copy_from_slice(spelled.as_bytes());
        (plain, spelled.len())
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
}

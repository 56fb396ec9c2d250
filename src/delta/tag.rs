//! Looks ahead for an object's `type`, which says how its other members are to be read.
//!
//! It is mostly the first member, the one after a leading `id` or, from a server that sorts its keys, the last. Only
//! elsewhere does it cost a walk. Of two, the first counts. Any fault is left for the read itself to find.

use alloc::borrow::Cow;

use super::{
    Reader,
    reader::{plain_word, read_word},
};
use crate::{
    frame::{Carrier, Extent},
    hint::{mostly, rarely},
    json::{
        cursor::Cursor,
        scan::{byte_at, chunk_at},
        text::unescape,
    },
};

const LEADING: &[u8; 9] = br#"{"type":""#;
const FOLLOWING: &[u8] = br#","type":""#;

impl<'a> Reader<'a> {
    /// The `type` of the next object. Read that member with `pass_tag` when it comes.
    #[inline(always)]
    pub(crate) fn tag(&mut self) -> Cow<'a, [u8]> {
        self.leading_tag().or_else(|| self.tag_after_id()).map_or_else(|| find_tag(self.cursor), Cow::Borrowed)
    }

    /// As `tag`, for the payload's own object, whose members must be read next. A leading `type` is left out of them.
    #[inline(always)]
    pub(crate) fn take_tag(&mut self) -> Cow<'a, [u8]> {
        let Some(tag) = self.leading_tag() else {
            return self
                .tag_after_id()
                .or_else(|| self.trailing_tag())
                .map_or_else(|| find_tag(self.cursor), Cow::Borrowed);
        };
        self.skip_leading(tag);
        tag.into()
    }

    /// Reads the first object of a bare body with `read`, unless it has a `type` or a fault. Returns whether it did.
    /// A whole reply mostly has neither, and a look for its `type` would walk all of it.
    #[inline(always)]
    pub(crate) fn read_if_untagged(&mut self, read: fn(&mut Self)) -> bool {
        rarely(self.script.may_be_reply && self.frame.carrier == Carrier::Body) && self.try_untagged(read)
    }

    #[inline(never)]
    fn try_untagged(&mut self, read: fn(&mut Self)) -> bool {
        let start = self.cursor;
        self.guessed_tag_start = usize::MAX;
        read(self);
        let is_read = self.cursor.result().is_ok();
        if !is_read {
            (self.cursor, self.guessed_tag_start) = (start, 0);
            self.script.clear();
        }
        is_read
    }

    /// Leaves the `tag` that was just seen out of its object's members, if it leads them. They must be read next.
    #[inline(always)]
    pub(crate) fn skip_tag(&mut self, tag: &[u8]) {
        if mostly(self.cursor.bytes.as_ptr().wrapping_add(self.cursor.at + LEADING.len()) == tag.as_ptr()) {
            self.skip_leading(tag);
        }
    }

    #[inline(always)]
    fn skip_leading(&mut self, tag: &[u8]) {
        let end = self.cursor.at + LEADING.len() + tag.len() + 1;
        if mostly(byte_at(self.cursor.bytes, end) == b',') {
            (self.cursor.at, self.opener) = (end, b',');
        }
    }

    /// Passes over the value of a `type` member.
    #[inline(never)]
    pub(crate) fn pass_tag(&mut self) {
        if self.member_start < self.guessed_tag_start && self.cursor.depth == 1 {
            self.cursor.fail();
        }
        self.pass();
    }

    #[inline(always)]
    fn leading_tag(&mut self) -> Option<&'a [u8]> {
        let (at, bytes) = (self.value_start(), self.cursor.bytes);
        if mostly(chunk_at(bytes, at)? == LEADING) { plain_word(bytes, at + LEADING.len()) } else { None }
    }

    #[inline(never)]
    fn tag_after_id(&self) -> Option<&'a [u8]> {
        let id = self.cursor.bytes[self.cursor.at..].strip_prefix(br#"{"id":""#)?;
        plain_word(id[plain_word(id, 0)?.len() + 1..].strip_prefix(FOLLOWING)?, 0)
    }

    /// A guess from the end of the line. It is wrong only if the JSON goes on past the line, or has an earlier `type`.
    /// Either fails the read, and the framer then offers the payload again with its exact extent.
    #[cold]
    #[inline(never)]
    fn trailing_tag(&mut self) -> Option<&'a [u8]> {
        let bytes = (self.frame.extent == Extent::Line).then_some(self.cursor.bytes)?;
        let content = bytes[..memchr::memchr2(b'\n', b'\r', bytes)?].strip_suffix(b"\"}")?;
        let (before, tag) = content.split_at(memchr::memrchr2(b'"', b'\\', content)? + 1);
        self.guessed_tag_start = before.strip_suffix(FOLLOWING)?.len();
        Some(tag)
    }
}

#[cold]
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

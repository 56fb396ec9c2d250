//! Steps over whole values, checking them. A step takes a place in `bytes`, and returns the place after what stands
//! there, or `None` for a fault.

use core::ops::Range;

use super::{
    MAX_DEPTH, number,
    scan::{after_spaces, byte_at, chunk_at, find_near_quote, skip_integers},
    string,
};
use crate::hint::{mostly, rarely};

/// What counts as whitespace: one bit for each byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub(crate) enum Spaces {
    /// For JSON that must end with its line, as in SSE.
    InLine = 1 << b' ' | 1 << b'\t',
    Any = Self::InLine as u64 | 1 << b'\n' | 1 << b'\r',
}

impl Spaces {
    #[inline(always)]
    pub(crate) fn contains(self, byte: u8) -> bool {
        byte <= b' ' && self as u64 >> byte & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn skip(self, bytes: &[u8], mut at: usize) -> usize {
        if mostly(byte_at(bytes, at) > b' ') {
            return at;
        }
        while self.contains(byte_at(bytes, at)) {
            at += 1;
        }
        at
    }

    /// As `skip`, where indentation or padding may stand. A loop over bytes would mispredict their end.
    #[inline(always)]
    pub(crate) fn skip_wide(self, bytes: &[u8], mut at: usize) -> usize {
        while rarely(self.contains(byte_at(bytes, at))) {
            at += 1;
            if byte_at(bytes, at) == b' ' {
                at = after_spaces(bytes, at).unwrap_or(at);
            }
        }
        at
    }
}

/// A key and its colon. It also returns where the key's content is.
#[inline(always)]
pub(crate) fn key(bytes: &[u8], at: usize, spaces: Spaces) -> Option<(Range<usize>, usize)> {
    let start = punctuation(b'"', bytes, at, spaces)?;
    let end = string::find_end(bytes, start)?;
    Some((start..end, punctuation(b':', bytes, end + 1, spaces)?))
}

#[inline(always)]
fn punctuation(mark: u8, bytes: &[u8], at: usize, spaces: Spaces) -> Option<usize> {
    if mostly(byte_at(bytes, at) == mark) {
        return Some(at + 1);
    }
    let at = spaces.skip_wide(bytes, at);
    (byte_at(bytes, at) == mark).then_some(at + 1)
}

/// A value that is inside `depth` containers.
#[inline(never)]
pub(crate) fn value(bytes: &[u8], mut at: usize, depth: u8, spaces: Spaces) -> Option<usize> {
    // What closes each open container is stacked over a zero. In ASCII, `[` and `{` differ in one bit, and each
    // closer comes two after its opener.
    let (mut closers, mut level, mut closer) = ([0; 128], depth, 0);
    loop {
        let first = byte_at(bytes, at);
        at = if first == b'"' {
            string::find_end(bytes, at + 1)? + 1
        } else if first | 0x20 == b'{' {
            if rarely(level >= MAX_DEPTH) {
                return None;
            }
            at = spaces.skip_wide(bytes, at + 1);
            if first == b'[' && byte_at(bytes, at).is_ascii_digit() {
                at = skip_integers(bytes, at);
            }
            if byte_at(bytes, at) != first + 2 {
                (closers[usize::from(level)], level, closer) = (closer, level + 1, first + 2);
                if closer == b'}' {
                    at = key(bytes, at, spaces)?.1;
                }
                continue;
            }
            at + 1
        } else if first > b'9' {
            word(bytes, at)?
        } else if rarely(first <= b' ') && spaces.contains(first) {
            at += 1;
            continue;
        } else {
            number::find_end(bytes, at)?
        };
        loop {
            if rarely(closer == 0) {
                return Some(at);
            }
            let byte = byte_at(bytes, at);
            at += 1;
            if byte == b',' {
                break;
            } else if mostly(byte == closer) {
                level -= 1;
                closer = closers[usize::from(level % 128)];
            } else if spaces.contains(byte) {
                at = spaces.skip_wide(bytes, at - 1);
            } else {
                return None;
            }
        }
        if mostly(closer == b'}') {
            at = key(bytes, at, spaces)?.1;
        }
    }
}

/// A value of the commonest kinds, whose `first` byte is known: a short string without escapes, a number, a word, or an
/// empty container. `None` says nothing of others.
#[inline(always)]
pub(crate) fn simple_value(bytes: &[u8], at: usize, first: u8, depth: u8) -> Option<usize> {
    match first {
        b'"' => Some(find_near_quote(bytes, at + 1).ok()? + 1),
        ..=b'9' => number::find_end(bytes, at),
        b'a'..=b'z' => word(bytes, at),
        _ => (depth < MAX_DEPTH && matches!(chunk_at(bytes, at)?, b"[]" | b"{}")).then_some(at + 2),
    }
}

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> Option<usize> {
    match chunk_at(bytes, at)? {
        word if word == b"null" || word == b"true" => Some(at + 4),
        word => (word == b"fals" && byte_at(bytes, at + 4) == b'e').then_some(at + 5),
    }
}

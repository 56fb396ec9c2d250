//! Steps over whole values, checking them. A step takes a place in `bytes`, and returns the place after what stands
//! there, or `None` for a fault.

use core::ops::Range;

use super::{
    MAX_DEPTH, number,
    scan::{byte_at, chunk_at},
    string,
};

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
    fn contains(self, byte: u8) -> bool {
        byte <= b' ' && self as u64 >> byte & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn skip(self, bytes: &[u8], mut at: usize) -> usize {
        while self.contains(byte_at(bytes, at)) {
            at += 1;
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
    if *bytes.get(at)? == mark {
        return Some(at + 1);
    }
    let at = spaces.skip(bytes, at);
    (byte_at(bytes, at) == mark).then_some(at + 1)
}

/// A value that is inside `depth` containers.
#[inline(always)]
pub(crate) fn value(bytes: &[u8], mut at: usize, depth: u8, spaces: Spaces) -> Option<usize> {
    loop {
        let first = *bytes.get(at)?;
        return if first == b'"' {
            Some(string::find_end(bytes, at + 1)? + 1)
        } else if first > b'9' {
            match first {
                b'{' => container::<b'}'>(bytes, at + 1, depth, spaces),
                b'[' => container::<b']'>(bytes, at + 1, depth, spaces),
                _ => word(bytes, at),
            }
        } else if spaces.contains(first) {
            at += 1;
            continue;
        } else {
            number::find_end(bytes, at)
        };
    }
}

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> Option<usize> {
    match chunk_at(bytes, at)? {
        word if word == b"null" || word == b"true" => Some(at + 4),
        word => (word == b"fals" && byte_at(bytes, at + 4) == b'e').then_some(at + 5),
    }
}

/// The rest of an array or object, from just past its opening bracket.
#[inline(always)]
fn container<const CLOSER: u8>(bytes: &[u8], at: usize, depth: u8, spaces: Spaces) -> Option<usize> {
    if depth >= MAX_DEPTH {
        return None;
    }
    if *bytes.get(at)? == CLOSER { Some(at + 1) } else { children::<CLOSER>(bytes, at, depth + 1, spaces) }
}

#[inline(never)]
fn children<const CLOSER: u8>(bytes: &[u8], mut at: usize, depth: u8, spaces: Spaces) -> Option<usize> {
    at = spaces.skip(bytes, at);
    if *bytes.get(at)? == CLOSER {
        return Some(at + 1);
    }
    loop {
        if CLOSER == b'}' {
            (_, at) = key(bytes, at, spaces)?;
        }
        at = value(bytes, at, depth, spaces)?;
        loop {
            let byte = *bytes.get(at)?;
            at += 1;
            if byte == b',' {
                break;
            } else if byte == CLOSER {
                return Some(at);
            } else if !spaces.contains(byte) {
                return None;
            }
        }
    }
}

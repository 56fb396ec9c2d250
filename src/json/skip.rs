//! Steps over whole values, checking them. Each function takes a place in `bytes`, and returns the place after what
//! stands there, or `None` for a fault.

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
pub(crate) fn key(bytes: &[u8], mut at: usize, spaces: Spaces) -> Option<(Range<usize>, usize)> {
    while *bytes.get(at)? != b'"' {
        at = space(bytes, at, spaces)?;
    }
    let end = string::find_end(bytes, at + 1)?;
    let mut colon = end + 1;
    while *bytes.get(colon)? != b':' {
        colon = space(bytes, colon, spaces)?;
    }
    Some((at + 1..end, colon + 1))
}

#[inline(always)]
fn space(bytes: &[u8], at: usize, spaces: Spaces) -> Option<usize> {
    spaces.contains(byte_at(bytes, at)).then_some(at + 1)
}

/// A value that is inside `depth` containers.
#[inline(always)]
pub(crate) fn value(bytes: &[u8], at: usize, depth: u8, spaces: Spaces) -> Option<usize> {
    match *bytes.get(at)? {
        b'"' => Some(string::find_end(bytes, at + 1)? + 1),
        opener @ (b'{' | b'[') if byte_at(bytes, at + 1) == closer_of(opener) && depth < MAX_DEPTH => Some(at + 2),
        b'{' | b'[' => container(bytes, at, depth, spaces),
        ..=b'9' => number::find_end(bytes, at),
        _ => word(bytes, at),
    }
}

/// In ASCII, each closing bracket is two past its opening one.
#[inline(always)]
fn closer_of(opener: u8) -> u8 {
    opener + 2
}

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> Option<usize> {
    match chunk_at(bytes, at)? {
        word if word == b"null" || word == b"true" => Some(at + 4),
        word => (word == b"fals" && byte_at(bytes, at + 4) == b'e').then_some(at + 5),
    }
}

#[inline(never)]
fn container(bytes: &[u8], mut at: usize, outer_depth: u8, spaces: Spaces) -> Option<usize> {
    // The bracket that closes each open container but the innermost, whose bracket is `closer`.
    let (mut closers, mut closer, mut depth) = ([0; MAX_DEPTH as usize + 1], 0, outer_depth);
    loop {
        if closer == b'}' {
            (_, at) = key(bytes, at, spaces)?;
        }
        let first = loop {
            match *bytes.get(at)? {
                ..=b' ' => at = space(bytes, at, spaces)?,
                first => break first,
            }
        };
        if first == b'"' {
            at = string::find_end(bytes, at + 1)? + 1;
        } else if first <= b'9' {
            at = number::find_end(bytes, at)?;
        } else if matches!(first, b'{' | b'[') && depth < MAX_DEPTH {
            closers[usize::from(depth)] = closer;
            (closer, depth, at) = (closer_of(first), depth + 1, spaces.skip(bytes, at + 1));
            if byte_at(bytes, at) != closer {
                continue;
            }
        } else {
            at = word(bytes, at)?;
        }
        loop {
            let byte = *bytes.get(at)?;
            at += 1;
            if byte == b',' {
                break;
            } else if byte == closer {
                depth -= 1;
                if depth == outer_depth {
                    return Some(at);
                }
                closer = closers[usize::from(depth & MAX_DEPTH)];
            } else if !spaces.contains(byte) {
                return None;
            }
        }
    }
}

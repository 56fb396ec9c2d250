//! JSON strings: finding their end, and undoing their escapes.
//!
//! Scanning ignores UTF-8. Only text that is kept gets checked, as it is copied.

use alloc::{borrow::Cow, string::String};
use core::ops::Range;

use ascii::{AsciiChar, AsciiStr};
use wide::u8x16;

use super::{
    ErrorKind,
    scan::{
        BLOCK, WIDE_BLOCK, block_at, byte_at, chunk_at, find_near_special, find_special, find_token_end,
        plain_ascii_len, plain_len, skip_plain_blocks, wide_specials,
    },
};
use crate::buffer::reserve;

/// The closing quote of the string whose content starts at `at`.
#[inline(always)]
pub(crate) fn find_end(bytes: &[u8], at: usize) -> Option<usize> {
    if let Some(len) = chunk_at(bytes, at).and_then(plain_len) {
        return Some(at + len);
    }
    Some(skip_content(bytes, at)).filter(|&stop| byte_at(bytes, stop) == b'"')
}

/// As `find_end`, for a string that is likely to be one token, and may be near the end of `bytes`.
#[inline(always)]
pub(crate) fn find_fragment_end(bytes: &[u8], at: usize) -> Option<usize> {
    let stop = find_near_special(bytes, at)?;
    match *bytes.get(stop)? {
        b'"' => return Some(stop),
        b'\\' => {
            if let end @ Some(_) = find_token_end(bytes, stop) {
                return end;
            }
        }
        _ => {}
    }
    Some(skip_content(bytes, stop)).filter(|&stop| byte_at(bytes, stop) == b'"')
}

/// Advances over a string's content: to its closing quote, or else to a fault or an escape that the end cuts.
#[inline(never)]
pub(crate) fn skip_content(bytes: &[u8], at: usize) -> usize {
    let stop = find_special(bytes, at);
    if byte_at(bytes, stop) == b'\\' { skip_escaped_content(bytes, stop) } else { stop }
}

#[inline(never)]
fn skip_escaped_content(bytes: &[u8], mut at: usize) -> usize {
    let far = at + WIDE_BLOCK;
    while let Some([b'\\', escape @ ..]) = bytes.get(at..) {
        let Ok((_, later)) = read_escape(escape) else { break };
        at = bytes.len() - later.len();
        at = find_special(bytes, if at > far { skip_escaped_blocks(bytes, at) } else { at });
    }
    at
}

/// Skips text and two-byte escapes. In source code they are dense, so each block is classified only once.
#[inline(never)]
fn skip_escaped_blocks(bytes: &[u8], mut at: usize) -> usize {
    while let Some(window) = chunk_at::<{ WIDE_BLOCK + 1 }>(bytes, at) {
        let (mut mask, mut end) = (window.first_chunk().map_or(0, wide_specials), WIDE_BLOCK);
        if mask == 0 {
            at = skip_plain_blocks(bytes, at + WIDE_BLOCK);
            continue;
        }
        while mask != 0 {
            let place = mask.trailing_zeros() as usize;
            if window[place] != b'\\' || SHORT_ESCAPES[usize::from(window[place + 1])] == 0 {
                return at + place;
            }
            mask &= !(3 << place);
            end = place + 2;
        }
        at += end.max(WIDE_BLOCK);
    }
    at
}

/// What the letter after a backslash stands for, or zero.
const SHORT_ESCAPES: [u8; 256] = {
    let (letters, meanings) = (br#""\/bfnrt"#, b"\"\\/\x08\x0c\n\r\t");
    let (mut table, mut i) = ([0; 256], 0);
    while i < letters.len() {
        table[letters[i] as usize] = meanings[i];
        i += 1;
    }
    table
};

/// The UTF-16 unit of the escape whose backslash comes just before `escape`, and what follows it.
#[inline(always)]
pub(crate) fn read_escape(escape: &[u8]) -> Result<(u16, &[u8]), ErrorKind> {
    let (&letter, rest) = escape.split_first().ok_or(ErrorKind::UnexpectedEnd)?;
    match SHORT_ESCAPES[usize::from(letter)] {
        0 if letter == b'u' => {
            let add_digit = |unit: u16, digit: &u8| Some(unit << 4 | char::from(*digit).to_digit(16)? as u16);
            let unit = rest.iter().take(4).try_fold(0, add_digit).ok_or(ErrorKind::InvalidEscape)?;
            Ok((unit, rest.get(4..).ok_or(ErrorKind::UnexpectedEnd)?))
        }
        0 => Err(ErrorKind::InvalidEscape),
        meaning => Ok((meaning.into(), rest)),
    }
}

/// Joins the halves of a surrogate pair, which may come in different fragments. A lone half becomes U+FFFD.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Surrogates {
    /// Zero when no half is waiting.
    high: u16,
}

impl Surrogates {
    #[inline(always)]
    pub(crate) fn is_waiting(self) -> bool {
        self.high != 0
    }

    #[inline]
    pub(crate) fn push(&mut self, unit: u16, mut emit: impl FnMut(char)) {
        if self.high != 0 && (0xDC00..0xE000).contains(&unit) {
            char::decode_utf16([core::mem::take(&mut self.high), unit]).flatten().for_each(emit);
            return;
        }
        self.flush(&mut emit);
        match unit {
            0xD800..0xDC00 => self.high = unit,
            _ => emit(char::from_u32(unit.into()).unwrap_or(char::REPLACEMENT_CHARACTER)),
        }
    }

    /// Gives up on the half that is waiting, if there is one.
    #[inline]
    pub(crate) fn flush(&mut self, emit: impl FnOnce(char)) {
        if self.high != 0 {
            self.high = 0;
            emit(char::REPLACEMENT_CHARACTER);
        }
    }
}

/// Bytes as text, with U+FFFD for invalid UTF-8.
pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    // Checking for ASCII is quicker, until there are enough bytes for simdutf8's vectors.
    if let Some(Ok(ascii)) = (bytes.len() < WIDE_BLOCK).then(|| AsciiStr::from_ascii(bytes)) {
        return ascii.as_str().into();
    }
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Appends what the inside of a string that was scanned, at `content` in `bytes`, stands for.
#[inline(always)]
pub(crate) fn unescape_into(bytes: &[u8], content: Range<usize>, out: &mut String, surrogates: &mut Surrogates) {
    // Most are a few bytes of ASCII, which is quicker to copy by the block than to check as UTF-8 first.
    let (mut at, end) = (content.start, content.end);
    if end - at <= 4 * BLOCK && !surrogates.is_waiting() {
        while let Some(block) = block_at(bytes, at) {
            if out.capacity() - out.len() <= BLOCK {
                reserve(out, 2 * BLOCK);
                continue;
            }
            let len = plain_ascii_len(block);
            push_ascii(out, block, len);
            at += len;
            if at >= end {
                return;
            } else if len < BLOCK {
                let meaning = SHORT_ESCAPES[usize::from(byte_at(bytes, at + 1))];
                if byte_at(bytes, at) != b'\\' || meaning == 0 {
                    break;
                }
                out.push(char::from(meaning & 0x7f));
                at += 2;
            }
        }
    }
    unescape_any(&bytes[at..end], out, surrogates);
}

/// Appends the first `len` bytes of `block`. With their top bits cleared, all are text without a check.
#[inline(always)]
fn push_ascii(out: &mut String, block: u8x16, len: usize) {
    let end = out.len() + len;
    let ascii = (block & u8x16::splat(0x7f)).to_array().map(|byte| AsciiChar::from_ascii(byte).unwrap_or_default());
    out.push_str(<&AsciiStr>::from(&ascii[..]).as_str());
    out.truncate(end);
}

#[inline(never)]
fn unescape_any(content: &[u8], out: &mut String, surrogates: &mut Surrogates) {
    let content = lossy(content);
    reserve(out, content.len());
    let mut rest = &*content;
    loop {
        let run = find_special(rest.as_bytes(), 0);
        if run > 0 {
            surrogates.flush(|c| out.push(c));
            push_start(out, rest, run);
        }
        let Some(Ok((unit, later))) = rest.as_bytes().get(run + 1..).map(read_escape) else { return };
        match u8::try_from(unit) {
            Ok(ascii @ ..0x80) if !surrogates.is_waiting() => out.push(char::from(ascii)),
            _ => surrogates.push(unit, |c| out.push(c)),
        }
        rest = &rest[rest.len() - later.len()..];
    }
}

/// Appends the first `len` bytes of `text`. Copying a whole block and taking some back needs no call.
#[inline(always)]
fn push_start(out: &mut String, text: &str, len: usize) {
    match text.get(..2 * BLOCK) {
        Some(block) if len <= block.len() && out.capacity() - out.len() >= block.len() => {
            let end = out.len() + len;
            out.push_str(block);
            out.truncate(end);
        }
        _ => out.push_str(&text[..len]),
    }
}

/// What `content`, the inside of a whole string, stands for.
#[inline]
pub(crate) fn unescape(content: &[u8]) -> Cow<'_, str> {
    unescape_at(content, 0..content.len())
}

/// As `unescape`, for the content at a place in `bytes`. The bytes after it let it look by the block.
#[inline(never)]
pub(crate) fn unescape_at(bytes: &[u8], content: Range<usize>) -> Cow<'_, str> {
    let is_plain = find_special(bytes, content.start) >= content.end;
    if is_plain { lossy(&bytes[content]) } else { unescape_to_new(&bytes[content]).into() }
}

#[inline(never)]
fn unescape_to_new(content: &[u8]) -> String {
    let (mut text, mut surrogates) = (String::with_capacity(content.len()), Surrogates::default());
    unescape_any(content, &mut text, &mut surrogates);
    surrogates.flush(|c| text.push(c));
    text
}

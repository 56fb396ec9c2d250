//! Turns the content of a JSON string into text. Invalid UTF-8 becomes U+FFFD.

use alloc::{borrow::Cow, string::String, vec::Vec};
use core::{convert::identity, hint::cold_path, ops::Range};

use ascii::{AsciiChar, AsciiStr};
use wide::u8x16;

use super::{
    long_text::unescape_long,
    scan::{BLOCK, WIDE_BLOCK, block_at, byte_at, chunk_at, find_special, plain_ascii_len},
    string::{SHORT_ESCAPES, find_end, hex_unit, read_escape},
};
use crate::{
    buffer::reserve,
    hint::{mostly, rarely},
};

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
#[inline(always)] // A `Cow` that is returned through memory stalls whatever moves it next.
pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    match as_text(bytes) {
        Some(text) => text.into(),
        None => replace_invalid(bytes).into(),
    }
}

/// As `lossy`, for a place in `bytes`.
#[inline(always)]
pub(crate) fn lossy_at(bytes: &[u8], place: Range<usize>) -> Cow<'_, str> {
    match text_at(bytes, place.clone()) {
        Some(text) => text.into(),
        None => replace_invalid(&bytes[place]).into(),
    }
}

/// As `as_text`. It checks whole blocks around `place` where it can, since simdutf8 is slow with a piece of one.
#[inline(never)]
fn text_at(bytes: &[u8], place: Range<usize>) -> Option<&str> {
    let in_blocks = || {
        let len = place.len().next_multiple_of(WIDE_BLOCK);
        let start = place.start.min(bytes.len().checked_sub(len)?);
        simdutf8::basic::from_utf8(&bytes[start..start + len]).ok()?.get(place.start - start..place.end - start)
    };
    in_blocks().or_else(|| {
        cold_path();
        as_text(&bytes[place.clone()])
    })
}

/// As `lossy`, without a copy. `String::from_utf8_lossy_owned` checks a byte at a time.
pub(crate) fn into_lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|other| other.into_utf8_lossy())
}

/// `None` for invalid UTF-8.
#[inline(never)]
pub(crate) fn as_text(bytes: &[u8]) -> Option<&str> {
    // Checking for ASCII is quicker, until there are enough bytes for simdutf8's vectors.
    let ascii = (bytes.len() < WIDE_BLOCK).then(|| AsciiStr::from_ascii(bytes).ok()).flatten();
    ascii.map(AsciiStr::as_str).or_else(|| simdutf8::basic::from_utf8(bytes).ok())
}

#[cold]
fn replace_invalid(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// Content is long from this many bytes on.
const LONG: usize = 4 * WIDE_BLOCK;

/// Appends what the scanned content at a place in `bytes` stands for. Its quote, or the end, must follow it.
#[inline(always)]
pub(crate) fn unescape_into(bytes: &[u8], content: Range<usize>, out: &mut String, surrogates: &mut Surrogates) {
    let Range { start: mut at, end } = content;
    if mostly(end - at < LONG) && mostly(!surrogates.is_waiting()) {
        reserve(out, end - at + BLOCK + 1);
        at = unescape_ascii(bytes, at..end, out).unwrap_or_else(identity);
    }
    if !mostly(at >= end) {
        unescape_any(bytes, at..end, out, surrogates);
    }
}

/// Adds a string to a text while scanning it, before it is known to be wanted. Only a short ASCII start goes in at
/// once, so one that is not wanted costs little memory.
pub(crate) struct Appender<'a> {
    text: &'a mut String,
    surrogates: &'a mut Surrogates,
    /// The content that is still to go in.
    rest: Range<usize>,
}

impl<'a> Appender<'a> {
    #[inline(always)]
    pub(crate) fn new(text: &'a mut String, surrogates: &'a mut Surrogates) -> Self {
        Self { text, surrogates, rest: 0..0 }
    }

    /// Returns the closing quote of the string whose content starts at `at`.
    #[inline(always)]
    pub(crate) fn begin(&mut self, bytes: &[u8], mut at: usize) -> Option<usize> {
        if mostly(!self.surrogates.is_waiting()) {
            match unescape_ascii(bytes, at..at + LONG, self.text) {
                Ok(quote) => return Some(quote),
                Err(stop) => at = stop,
            }
        }
        cold_path();
        self.rest = at..find_end(bytes, at)?;
        Some(self.rest.end)
    }

    #[inline(always)]
    pub(crate) fn finish(self, bytes: &[u8]) {
        if rarely(self.rest.end > 0) {
            unescape_any(bytes, self.rest, self.text, self.surrogates);
        }
    }
}

#[inline(never)]
fn unescape_any(bytes: &[u8], content: Range<usize>, out: &mut String, surrogates: &mut Surrogates) {
    let Range { start: mut at, end } = content;
    reserve(out, end - at + BLOCK);
    // Where `unescape_long` may try again, after a rare escape has stopped it.
    let mut pause_end = at;
    while at < end {
        if at >= pause_end && end - at >= LONG && !surrogates.is_waiting() {
            at = unescape_long(&bytes[..end], at, out);
            pause_end = at + LONG;
        }
        let stop = if bytes[at] == b'\\' { at } else { find_special(bytes, at).min(end) };
        if stop > at {
            surrogates.flush(|c| out.push(c));
            out.push_str(&lossy_at(bytes, at..stop));
        }
        let Some(Ok((unit, later))) = bytes.get(stop + 1..end).map(read_escape) else { return };
        surrogates.push(unit, |c| out.push(c));
        at = end - later.len();
        if at < end && !surrogates.is_waiting() {
            at = unescape_ascii(bytes, at..end.min(at + LONG), out).unwrap_or_else(identity);
        }
    }
}

/// Takes ASCII and escapes other than surrogates, which is all that most content has, and so needs no check as UTF-8.
/// Returns the closing quote or else where it stopped, either of which may be past the end of `stretch`.
#[inline(always)]
fn unescape_ascii(bytes: &[u8], stretch: Range<usize>, out: &mut String) -> Result<usize, usize> {
    let mut at = stretch.start;
    while let Some(block) = block_at(bytes, at) {
        if !mostly(out.capacity() - out.len() > BLOCK) {
            break;
        }
        if let Some(len) = plain_ascii_len(block) {
            push_ascii(out, block, len);
            at += len;
            if mostly(byte_at(bytes, at) == b'"') {
                return Ok(at);
            }
            let meaning = SHORT_ESCAPES[usize::from(byte_at(bytes, at + 1))];
            if byte_at(bytes, at) != b'\\' {
                break;
            } else if mostly(meaning != 0) {
                out.push(char::from(meaning & 0x7f));
                at += 2;
            } else {
                at = unescape_units(bytes, at..stretch.end, out).ok_or(at)?;
            }
        } else {
            // With a constant length, the next block need not wait for this one.
            push_ascii(out, block, BLOCK);
            at += BLOCK;
        }
        if at >= stretch.end {
            break;
        }
    }
    Err(at)
}

/// Takes a run of `\u` escapes that are whole characters, as many servers write all that is not ASCII. Returns where
/// it stopped, unless it took none.
#[inline(never)]
fn unescape_units(bytes: &[u8], stretch: Range<usize>, out: &mut String) -> Option<usize> {
    let mut at = stretch.start;
    while at < stretch.end
        && out.capacity() - out.len() >= char::MAX_LEN_UTF8
        && let Some(&[b'\\', b'u', a, b, c, d]) = chunk_at(bytes, at)
        && let Some(character) = hex_unit([a, b, c, d]).and_then(|unit| char::from_u32(unit.into()))
    {
        out.push(character);
        at += r"\u0000".len();
    }
    (at > stretch.start).then_some(at)
}

/// Appends the first `len` bytes of `block`. With their top bits cleared, all are text without a check.
#[inline(always)]
fn push_ascii(out: &mut String, block: u8x16, len: usize) {
    let end = out.len() + len;
    let ascii = (block & u8x16::splat(0x7f)).to_array().map(|byte| AsciiChar::from_ascii(byte).unwrap_or_default());
    out.push_str(<&AsciiStr>::from(&ascii[..]).as_str());
    out.truncate(end);
}

/// What `content`, the inside of a whole string, stands for.
#[inline]
pub(crate) fn unescape(content: &[u8]) -> Cow<'_, str> {
    unescape_at(content, 0..content.len())
}

/// As `unescape`, for the content at a place in `bytes`. The bytes after it let it look by the block.
#[inline(always)]
pub(crate) fn unescape_at(bytes: &[u8], content: Range<usize>) -> Cow<'_, str> {
    match plain_text(bytes, content.clone()) {
        Some(text) => text.into(),
        None => unescape_to_new(bytes, content).into(),
    }
}

#[inline(never)]
fn plain_text(bytes: &[u8], content: Range<usize>) -> Option<&str> {
    if find_special(bytes, content.start) >= content.end { text_at(bytes, content) } else { None }
}

#[inline(never)]
fn unescape_to_new(bytes: &[u8], content: Range<usize>) -> String {
    let (mut text, mut surrogates) = (String::with_capacity(content.len() + 2 * BLOCK), Surrogates::default());
    unescape_any(bytes, content, &mut text, &mut surrogates);
    surrogates.flush(|c| text.push(c));
    text
}

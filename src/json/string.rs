//! JSON strings: finding their end, and undoing their escapes.
//!
//! Scanning ignores UTF-8. Only text that is kept gets checked, as it is copied.

use alloc::{borrow::Cow, string::String};

use super::{
    Error, ErrorKind,
    scan::{BLOCK, WIDE_BLOCK, find_near_special, find_special, find_token_end, skip_plain_blocks, wide_specials},
};

/// The closing quote of the string whose content starts at `at`.
///
/// After [`ErrorKind::UnexpectedEnd`], the offset is where a scan can resume: never inside an escape.
#[inline(always)]
pub(crate) fn find_end(bytes: &[u8], at: usize) -> Result<usize, Error> {
    let at = find_special(bytes, at);
    if bytes.get(at) == Some(&b'"') { Ok(at) } else { find_end_past_escapes(bytes, at) }
}

/// As [`find_end`], for a string that is likely to be one token.
#[inline(always)]
pub(crate) fn find_fragment_end(bytes: &[u8], at: usize) -> Option<usize> {
    find_token_end(bytes, at).or_else(|| find_any_end(bytes, at))
}

#[inline(never)]
pub(crate) fn find_any_end(bytes: &[u8], at: usize) -> Option<usize> {
    find_end(bytes, at).ok()
}

/// The closing quote of a short string without escapes.
#[inline(always)]
pub(crate) fn find_plain_end(bytes: &[u8], at: usize) -> Option<usize> {
    find_near_special(bytes, at).filter(|&end| bytes.get(end) == Some(&b'"'))
}

#[inline(never)]
fn find_end_past_escapes(bytes: &[u8], mut at: usize) -> Result<usize, Error> {
    let far = at + WIDE_BLOCK;
    loop {
        at = match bytes.get(at..) {
            Some([b'"', ..]) => return Ok(at),
            Some([b'\\', letter, ..]) if SHORT_ESCAPES[usize::from(*letter)] != 0 => at + 2,
            _ => unusual_escape_end(bytes, at)?,
        };
        at = find_special(bytes, if at > far { skip_escaped_blocks(bytes, at) } else { at });
    }
}

#[inline(never)]
fn unusual_escape_end(bytes: &[u8], at: usize) -> Result<usize, Error> {
    match bytes.get(at) {
        Some(b'\\') => read_escape(bytes, at).map(|(_, end)| end),
        _ => Err(Error::found(ErrorKind::ControlCharacter, bytes, at)),
    }
}

/// Skips text and two-byte escapes. In source code they are dense, so each block is classified only once.
#[inline(never)]
fn skip_escaped_blocks(bytes: &[u8], mut at: usize) -> usize {
    while let Some(window) = bytes[at..].first_chunk::<{ WIDE_BLOCK + 1 }>() {
        let mut mask = window.first_chunk().map_or(0, wide_specials);
        let mut end = WIDE_BLOCK;
        if mask == 0 {
            end = skip_plain_blocks(bytes, at) - at;
        }
        while mask != 0 {
            let place = mask.trailing_zeros() as usize % WIDE_BLOCK;
            if window[place] != b'\\' || SHORT_ESCAPES[usize::from(window[place + 1])] == 0 {
                return at + place;
            }
            mask &= !(3 << place);
            end = WIDE_BLOCK.max(place + 2);
        }
        at += end;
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

/// The UTF-16 unit that the escape at `at` stands for, and where the escape ends. A fault is at the backslash.
#[inline(always)]
pub(crate) fn read_escape(bytes: &[u8], at: usize) -> Result<(u16, usize), Error> {
    let byte = |offset: usize| bytes.get(at + offset).copied().ok_or(ErrorKind::UnexpectedEnd.at(at));
    let letter = byte(1)?;
    match SHORT_ESCAPES[usize::from(letter)] {
        0 if letter == b'u' => {
            let mut unit = 0;
            for offset in 2..6 {
                let digit = char::from(byte(offset)?).to_digit(16).ok_or(ErrorKind::InvalidEscape.at(at))?;
                unit = unit << 4 | digit as u16;
            }
            Ok((unit, at + 6))
        }
        0 => Err(ErrorKind::InvalidEscape.at(at)),
        meaning => Ok((meaning.into(), at + 2)),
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
#[inline]
pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Appends what `content`, the inside of a string that [`find_end`] accepted, stands for.
#[inline(always)]
pub(crate) fn unescape_into(mut content: &[u8], out: &mut String, surrogates: &mut Surrogates) {
    // A token is a few bytes, mostly ASCII. Pushing those one by one beats checking their UTF-8 and copying them.
    if content.len() <= BLOCK && !surrogates.is_waiting() {
        loop {
            let [byte, rest @ ..] = content else { return };
            if byte.is_ascii() && *byte != b'\\' {
                out.push(char::from(*byte));
                content = rest;
            } else if let (b'\\', [letter, rest @ ..]) = (byte, rest) {
                let meaning @ 1..0x80 = SHORT_ESCAPES[usize::from(*letter)] else { break };
                out.push(char::from(meaning));
                content = rest;
            } else {
                break;
            }
        }
    }
    unescape_any(content, out, surrogates);
}

#[inline(never)]
fn unescape_any(content: &[u8], out: &mut String, surrogates: &mut Surrogates) {
    let content = lossy(content);
    let (bytes, mut at) = (content.as_bytes(), 0);
    loop {
        let backslash = find_special(bytes, at);
        if backslash > at {
            surrogates.flush(|c| out.push(c));
            out.push_str(&content[at..backslash]);
        }
        let Ok((unit, end)) = read_escape(bytes, backslash) else { return };
        surrogates.push(unit, |c| out.push(c));
        at = end;
    }
}

/// What `content`, the inside of a whole string, stands for.
#[inline]
pub(crate) fn unescape(content: &[u8]) -> Cow<'_, str> {
    if find_special(content, 0) == content.len() {
        return lossy(content);
    }
    let (mut text, mut surrogates) = (String::with_capacity(content.len()), Surrogates::default());
    unescape_any(content, &mut text, &mut surrogates);
    surrogates.flush(|c| text.push(c));
    text.into()
}

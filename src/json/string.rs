//! JSON strings: finding their end, and undoing their escapes.
//!
//! Scanning ignores UTF-8. Only text that is kept gets checked, as it is copied.

use alloc::{borrow::Cow, string::String};

use super::{
    ErrorKind,
    scan::{BLOCK, WIDE_BLOCK, find_plain_end, find_token_end, skip_plain, skip_plain_blocks, wide_specials},
};

/// Advances over a string's content: to its closing quote, or else to a fault or an escape that the end cuts.
#[inline(always)]
pub(crate) fn skip_content(content: &[u8]) -> &[u8] {
    match skip_plain(content) {
        escape @ [b'\\', ..] => skip_escaped_content(escape),
        stop => stop,
    }
}

#[inline(never)]
fn skip_escaped_content(mut rest: &[u8]) -> &[u8] {
    let far = rest.len().saturating_sub(WIDE_BLOCK);
    while let [b'\\', escape @ ..] = rest {
        let Ok((_, later)) = read_escape(escape) else { break };
        rest = skip_plain(if later.len() < far { skip_escaped_blocks(later) } else { later });
    }
    rest
}

/// Skips text and two-byte escapes. In source code they are dense, so each block is classified only once.
#[inline(never)]
fn skip_escaped_blocks(mut rest: &[u8]) -> &[u8] {
    while let Some(window) = rest.first_chunk::<{ WIDE_BLOCK + 1 }>() {
        let (mut mask, mut end) = (window.first_chunk().map_or(0, wide_specials), WIDE_BLOCK);
        if mask == 0 {
            rest = skip_plain_blocks(&rest[WIDE_BLOCK..]);
            continue;
        }
        while mask != 0 {
            let place = mask.trailing_zeros() as usize;
            if window[place] != b'\\' || SHORT_ESCAPES[usize::from(window[place + 1])] == 0 {
                return &rest[place..];
            }
            mask &= !(3 << place);
            end = place + 2;
        }
        rest = &rest[end.max(WIDE_BLOCK)..];
    }
    rest
}

/// The closing quote of the string whose content starts at `at`, and is likely to be one token.
#[inline(always)]
pub(crate) fn find_fragment_end(bytes: &[u8], at: usize) -> Option<usize> {
    find_token_end(bytes, at).or_else(|| find_end(bytes, at))
}

/// The closing quote of the string whose content starts at `at`, and is likely to be short and plain.
#[inline(always)]
pub(crate) fn find_label_end(bytes: &[u8], at: usize) -> Option<usize> {
    find_plain_end(bytes, at).or_else(|| find_end(bytes, at))
}

#[inline(never)]
fn find_end(bytes: &[u8], at: usize) -> Option<usize> {
    let stop = skip_content(&bytes[at..]);
    stop.starts_with(b"\"").then_some(bytes.len() - stop.len())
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
#[inline]
pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Appends what `content`, the inside of a string that was scanned, stands for.
#[inline(always)]
pub(crate) fn unescape_into(mut content: &[u8], out: &mut String, surrogates: &mut Surrogates) {
    // A token is a few bytes, mostly ASCII. Pushing those one by one beats checking their UTF-8 and copying them.
    if content.len() <= BLOCK && !surrogates.is_waiting() {
        let mut bytes = content.iter();
        let taken = loop {
            let Some(&byte) = bytes.next() else { return };
            let meaning = match byte {
                b'\\' => bytes.next().map_or(0, |&letter| SHORT_ESCAPES[usize::from(letter)]),
                _ => byte,
            };
            if !(1..0x80).contains(&meaning) {
                break if byte == b'\\' { 2 } else { 1 };
            }
            out.push(char::from(meaning));
        };
        content = &content[content.len().saturating_sub(bytes.len() + taken)..];
    }
    unescape_any(content, out, surrogates);
}

#[inline(never)]
fn unescape_any(content: &[u8], out: &mut String, surrogates: &mut Surrogates) {
    let content = lossy(content);
    let mut rest = &*content;
    loop {
        let escape = skip_plain(rest.as_bytes());
        let run = rest.len() - escape.len();
        if run > 0 {
            surrogates.flush(|c| out.push(c));
            push_start(out, rest, run);
        }
        let Some(Ok((unit, later))) = escape.get(1..).map(read_escape) else { return };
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
#[inline(always)]
pub(crate) fn unescape(content: &[u8]) -> Cow<'_, str> {
    if skip_plain(content).is_empty() {
        return lossy(content);
    }
    unescape_to_new(content).into()
}

#[inline(never)]
fn unescape_to_new(content: &[u8]) -> String {
    let (mut text, mut surrogates) = (String::with_capacity(content.len()), Surrogates::default());
    unescape_any(content, &mut text, &mut surrogates);
    surrogates.flush(|c| text.push(c));
    text
}

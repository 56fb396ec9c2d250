//! Splits chunks into lines that end in LF, CR or CRLF. Only an unfinished line is copied.

use alloc::{borrow::Cow, vec::Vec};
use core::{hint::cold_path, mem, ops::Range};

use super::TooLong;
use crate::{
    buffer::{extend, recycle},
    hint::{mostly, rarely},
    json::scan::{byte_at, chunk_at, skip_graphic},
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Lines {
    tail: Vec<u8>,
    /// The last line ended in CR, so an LF that follows is part of that line end.
    after_cr: bool,
}

impl Lines {
    /// Whether part of a line is waiting for its end.
    #[inline]
    pub(crate) fn is_mid_line(&self) -> bool {
        !self.tail.is_empty()
    }

    /// Whether the next byte starts a line, whatever it is.
    pub(crate) fn is_at_line_start(&self) -> bool {
        !self.is_mid_line() && !self.after_cr
    }

    /// Takes the LF of a CRLF from `input`, if that is what comes next.
    #[inline]
    pub(crate) fn finish_line_end(&mut self, input: &mut &[u8]) {
        if self.after_cr && !input.is_empty() {
            self.after_cr = false;
            *input = input.trim_prefix(b"\n");
        }
    }

    /// Takes the next line and the first byte of its end from `input`, or keeps all of `input` and returns `None`.
    #[inline(always)]
    pub(crate) fn next<'a>(&mut self, input: &mut &'a [u8], max: usize) -> Result<Option<Cow<'a, [u8]>>, TooLong> {
        self.finish_line_end(input);
        let end = match input.first() {
            None => return Ok(None),
            Some(b'\n' | b'\r') => 0,
            Some(_) => memchr::memchr2(b'\n', b'\r', input).unwrap_or(input.len()),
        };
        let (line, rest) = input.split_at(end);
        if self.tail.len() + line.len() > max {
            self.tail = Vec::new();
            return Err(TooLong);
        }
        let Some((&line_end, rest)) = rest.split_first() else {
            if self.tail.capacity() == 0 {
                // Room for the rest of a usual line.
                self.tail.reserve_exact(input.len() + 512);
            }
            extend(&mut self.tail, mem::take(input));
            return Ok(None);
        };
        (*input, self.after_cr) = (rest, line_end == b'\r');
        if self.tail.is_empty() {
            return Ok(Some(line.into()));
        }
        extend(&mut self.tail, line);
        Ok(Some(self.take_tail().into()))
    }

    pub(crate) fn take_tail(&mut self) -> Vec<u8> {
        mem::take(&mut self.tail)
    }

    /// Takes back the line that `next` just returned, to use its buffer again.
    #[inline]
    pub(crate) fn give_back(&mut self, line: Cow<'_, [u8]>) {
        if let Cow::Owned(buffer) = line {
            self.tail = recycle(buffer);
        }
    }
}

/// It is laid out for a caller that expects a line end.
#[inline(always)]
pub(crate) fn is_line_end(byte: u8) -> bool {
    mostly(byte == b'\n') || byte == b'\r'
}

#[inline]
pub(crate) fn has_line_end(bytes: &[u8]) -> bool {
    memchr::memchr2(b'\n', b'\r', bytes).is_some()
}

/// How many bytes follow the last line end.
#[inline(always)]
pub(crate) fn cut_line_len(input: &[u8]) -> usize {
    if mostly(input.last() == Some(&b'\n')) {
        return 0;
    }
    input.len() - memchr::memrchr2(b'\n', b'\r', input).map_or(0, |end| end + 1)
}

#[inline(always)]
pub(crate) fn skip_line_ends(mut input: &[u8]) -> &[u8] {
    if let Some(rest) = input.strip_prefix(b"\n\n")
        && mostly(rest.first().is_none_or(|&next| next > b'\r'))
    {
        return rest;
    }
    cold_path();
    while let [b'\n' | b'\r', rest @ ..] = input {
        input = rest;
    }
    input
}

/// A line's field name and value. A comment has an empty name.
#[inline(always)]
pub(crate) fn field(line: &[u8]) -> (&[u8], &[u8]) {
    let colon = match line {
        [b'd', b'a', b't', b'a', b':', ..] => 4,
        [b'e', b'v', b'e', b'n', b't', b':', ..] => 5,
        _ => memchr::memchr(b':', line).unwrap_or(line.len()),
    };
    let value = line.get(colon + 1..).unwrap_or_default();
    (&line[..colon], value.trim_prefix(b" "))
}

/// How nearly every event begins: a plain name or none, then a data line. Returns where the name is, and where the
/// data starts. Finding both at once saves most of the work of going line by line.
#[inline(always)]
pub(crate) fn usual_start(input: &[u8]) -> Option<(Range<usize>, usize)> {
    let (name, mut line) = plain_line(input, b"event:").unwrap_or((0..0, 0));
    if rarely(chunk_at(input, line)? != b"data:") {
        // DashScope puts a comment after each name.
        line += plain_line(&input[line..], b":").filter(|_| !name.is_empty())?.1;
        chunk_at(input, line).filter(|&field| field == b"data:")?;
    }
    Some((name, past(b' ', input, line + "data:".len())))
}

/// If `input` starts with `field` and a value of visible ASCII: where that value is, and where the next line starts.
#[inline(always)]
pub(crate) fn plain_line(input: &[u8], field: &[u8]) -> Option<(Range<usize>, usize)> {
    if !input.starts_with(field) {
        return None;
    }
    let start = past(b' ', input, field.len());
    let end = skip_graphic(input, start)?;
    let lf = if mostly(byte_at(input, end) == b'\n') { end } else { past(b'\r', input, end) };
    mostly(byte_at(input, lf) == b'\n').then_some((start..end, lf + 1))
}

/// A branch, not a sum, so that what follows need not wait for this byte.
#[inline(always)]
fn past(byte: u8, input: &[u8], at: usize) -> usize {
    if mostly(byte_at(input, at) == byte) { at + 1 } else { at }
}

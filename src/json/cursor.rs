//! A forward-only walk over a JSON text that is all in memory. It checks everything that it passes.
//!
//! It only notices that there is a fault, and moves to the end, where every loop stops. So a caller checks once,
//! last, and the tokenizer then finds out what the fault was.

use super::{Error, ErrorKind, MAX_DEPTH, is_space, number, scan::skip_plain, string, tokenizer::Tokenizer};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a> {
    pub(crate) bytes: &'a [u8],
    /// The end of `bytes` that is still to be read.
    pub(crate) rest: &'a [u8],
    /// How many arrays and objects are open.
    pub(crate) depth: u8,
    /// Where the value starts in which the first fault is.
    failed_at: Option<usize>,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, rest: bytes, depth: 0, failed_at: None }
    }

    #[inline(always)]
    pub(crate) fn at(&self) -> usize {
        self.bytes.len() - self.rest.len()
    }

    /// The position, or the first fault.
    #[inline]
    pub(crate) fn result(&self) -> Result<usize, Error> {
        self.failed_at.map_or(Ok(self.at()), |at| Err(diagnose(self.bytes, at)))
    }

    #[cold]
    fn fail(&mut self) {
        let at = self.at();
        self.failed_at.get_or_insert(at);
        self.rest = &[];
    }

    #[inline(always)]
    fn go_to(&mut self, rest: Option<&'a [u8]>) {
        match rest {
            Some(rest) => self.rest = rest,
            None => self.fail(),
        }
    }

    /// Moves past whitespace and returns the next byte. The end reads as zero, which no rule accepts.
    #[inline(always)]
    pub(crate) fn peek(&mut self) -> u8 {
        match self.rest {
            [byte @ b'!'..=0xff, ..] => *byte,
            _ => self.peek_past_spaces(),
        }
    }

    #[inline(never)]
    fn peek_past_spaces(&mut self) -> u8 {
        self.rest = match self.rest {
            [b' ', rest @ ..] if matches!(rest, [b'!'..=0xff, ..]) => rest,
            rest => skip_spaces(rest),
        };
        self.rest.first().copied().unwrap_or(0)
    }

    pub(crate) fn expect_end(&mut self) {
        self.peek();
        if !self.rest.is_empty() {
            self.fail();
        }
    }

    /// Steps into the array or object that was peeked, and says whether it holds anything.
    #[inline(always)]
    pub(crate) fn enter(&mut self, closer: u8) -> bool {
        let ([_, inside @ ..], ..MAX_DEPTH) = (self.rest, self.depth) else {
            self.fail();
            return false;
        };
        self.rest = inside;
        if self.peek() == closer {
            self.go_to(self.rest.get(1..));
            return false;
        }
        self.depth += 1;
        true
    }

    /// After a value: steps to the next one in its container, or out of the container.
    #[inline(always)]
    pub(crate) fn more(&mut self, closer: u8) -> bool {
        match self.rest {
            [b',', rest @ ..] if matches!(rest, [b'!'..=0xff, ..]) => {
                self.rest = rest;
                true
            }
            [byte, rest @ ..] if *byte == closer => {
                (self.rest, self.depth) = (rest, self.depth.wrapping_sub(1));
                false
            }
            _ => self.more_past_spaces(closer),
        }
    }

    #[inline(never)]
    fn more_past_spaces(&mut self, closer: u8) -> bool {
        match skip_spaces(self.rest) {
            [b',', rest @ ..] => {
                self.rest = skip_spaces(rest);
                return true;
            }
            [byte, rest @ ..] if *byte == closer => (self.rest, self.depth) = (rest, self.depth.wrapping_sub(1)),
            _ => self.fail(),
        }
        false
    }

    /// The content, escapes and all, of the string whose quote was peeked.
    #[inline(always)]
    pub(crate) fn string(&mut self) -> &'a [u8] {
        let content = self.rest.get(1..).unwrap_or_default();
        let stop = string::skip_content(content);
        self.go_to(stop.strip_prefix(b"\""));
        &content[..content.len() - stop.len()]
    }

    /// A key's content, escapes and all. It takes the colon too.
    pub(crate) fn key(&mut self) -> &'a [u8] {
        let key = split_key(self.rest);
        self.go_to(key.map(|(_, rest)| rest));
        key.map_or(&[], |(content, _)| content)
    }

    /// Steps over one value.
    #[inline(always)]
    pub(crate) fn skip(&mut self) {
        self.peek();
        self.go_to(skip_value(self.rest, self.depth));
    }

    /// Steps over one value, however deep.
    pub(crate) fn skip_any_depth(&mut self) {
        self.peek();
        let mut end = 0;
        match skip_value(self.rest, self.depth) {
            Some(rest) => self.rest = rest,
            None if Tokenizer::default().scan(self.rest, &mut end) == Ok(true) => self.rest = &self.rest[end..],
            None => {
                // The fault is not its depth, so the failure counts from past all of it.
                self.rest = &[];
                self.fail();
            }
        }
    }
}

/// The first fault in `bytes`. Nesting before `failed_at` may be an argument's, which has no limit.
#[cold]
fn diagnose(bytes: &[u8], failed_at: usize) -> Error {
    let (mut tokenizer, mut at) = (Tokenizer::default(), 0);
    loop {
        tokenizer.skip_string(bytes, &mut at);
        match tokenizer.next(bytes, &mut at) {
            Err(fault) => return fault,
            Ok(None) => return ErrorKind::UnexpectedEnd.at(bytes.len()),
            Ok(Some(_)) if at > failed_at && tokenizer.depth() > usize::from(MAX_DEPTH) => {
                return ErrorKind::TooDeep.at(at - 1);
            }
            Ok(Some(_)) => {}
        }
    }
}

#[inline(always)]
fn skip_spaces(mut rest: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | b'\n' | b'\r', later @ ..] = rest {
        rest = later;
    }
    rest
}

/// What follows the colon, if `rest` starts with a key that has no escapes and the colon comes at once.
#[inline(always)]
pub(crate) fn skip_plain_key(rest: &[u8]) -> Option<&[u8]> {
    skip_plain(rest.strip_prefix(b"\"")?).strip_prefix(b"\":")
}

/// A key's content, and what follows its colon.
#[inline(never)]
fn split_key(rest: &[u8]) -> Option<(&[u8], &[u8])> {
    let content = skip_spaces(rest).strip_prefix(b"\"")?;
    let stop = string::skip_content(content);
    Some((&content[..content.len() - stop.len()], skip_spaces(stop.strip_prefix(b"\"")?).strip_prefix(b":")?))
}

/// What follows the value at the start of `rest`, which is inside `depth` containers.
#[inline(always)]
pub(crate) fn skip_value(rest: &[u8], depth: u8) -> Option<&[u8]> {
    match rest {
        [b'"', content @ ..] => string::skip_content(content).strip_prefix(b"\""),
        [b'{', b'}', rest @ ..] | [b'[', b']', rest @ ..] if depth < MAX_DEPTH => Some(rest),
        [b'{' | b'[', ..] => skip_container(rest, depth),
        _ => skip_bare_value(rest),
    }
}

/// A number, `null`, `true` or `false`.
#[inline(always)]
fn skip_bare_value(rest: &[u8]) -> Option<&[u8]> {
    match rest.first()? {
        ..=b'9' => number::skip(rest),
        b'n' => rest.strip_prefix(b"null"),
        b'f' => rest.strip_prefix(b"false"),
        _ => rest.strip_prefix(b"true"),
    }
}

#[inline(never)]
fn skip_container(mut rest: &[u8], outer_depth: u8) -> Option<&[u8]> {
    #[inline(always)]
    fn skip_key(rest: &[u8]) -> Option<&[u8]> {
        skip_plain_key(rest).or_else(|| skip_plain_key(skip_spaces(rest))).or_else(|| Some(split_key(rest)?.1))
    }
    // The bracket that closes each open container but the innermost, whose bracket is `closer`.
    let (mut closers, mut closer, mut depth) = ([0; MAX_DEPTH as usize + 1], 0, outer_depth);
    'value: loop {
        match rest {
            [b'"', content @ ..] => rest = string::skip_content(content).strip_prefix(b"\"")?,
            [opener @ (b'{' | b'['), inside @ ..] if depth < MAX_DEPTH => {
                closers[usize::from(depth)] = closer;
                // In ASCII, each closing bracket is two past its opening one.
                (closer, depth, rest) = (opener + 2, depth + 1, skip_spaces(inside));
                if rest.first() != Some(&closer) {
                    rest = if closer == b'}' { skip_key(rest)? } else { rest };
                    continue;
                }
            }
            [0..=b' ', later @ ..] if is_space(rest[0]) => {
                rest = later;
                continue;
            }
            _ => rest = skip_bare_value(rest)?,
        }
        loop {
            let byte;
            (byte, rest) = rest.split_first()?;
            if *byte == b',' {
                rest = if closer == b'}' { skip_key(rest)? } else { rest };
                continue 'value;
            } else if *byte == closer {
                depth -= 1;
                if depth == outer_depth {
                    return Some(rest);
                }
                closer = closers[usize::from(depth & MAX_DEPTH)];
            } else if !is_space(*byte) {
                return None;
            }
        }
    }
}

//! A forward-only walk over a JSON text that is all in memory. It checks everything that it passes.
//!
//! It only notices that there is a fault, and moves to the end, where every loop stops. So a caller checks once,
//! last, and the tokenizer finds out what the fault was, if anyone asks.

use core::ops::Range;

use super::{
    Error, ErrorKind, MAX_DEPTH,
    scan::{after_spaces, byte_at, chunk_at},
    skip::{self, Spaces},
    string,
    tokenizer::Tokenizer,
};
use crate::hint::{mostly, rarely};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a> {
    pub(crate) bytes: &'a [u8],
    /// Never past the end.
    pub(crate) at: usize,
    /// How many arrays and objects are open.
    pub(crate) depth: u8,
    pub(crate) spaces: Spaces,
    fault: Option<Fault>,
}

/// That a text is not JSON.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    /// Where the value starts in which the first fault is.
    value_start: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, depth: 0, spaces: Spaces::Any, fault: None }
    }

    /// The position, or the first fault.
    #[inline]
    pub(crate) fn result(&self) -> Result<usize, Fault> {
        self.fault.map_or(Ok(self.at), Err)
    }

    #[cold]
    pub(crate) fn fail(&mut self) {
        self.fault.get_or_insert(Fault { value_start: self.at });
        self.at = self.bytes.len();
    }

    #[inline(always)]
    fn go_to(&mut self, place: Option<usize>) {
        match place {
            Some(at) => self.at = at,
            None => self.fail(),
        }
    }

    /// The next byte, whitespace or not.
    #[inline(always)]
    pub(crate) fn byte(&self) -> u8 {
        byte_at(self.bytes, self.at)
    }

    /// Moves past whitespace and returns the next byte.
    #[inline(always)]
    pub(crate) fn peek(&mut self) -> u8 {
        let byte = self.byte();
        if mostly(byte > b' ') {
            return byte;
        }
        self.at = self.spaces.skip(self.bytes, self.at);
        self.byte()
    }

    /// Moves past `text`, if that comes next.
    #[inline(always)]
    pub(crate) fn take<const N: usize>(&mut self, text: &[u8; N]) -> bool {
        let is_next = chunk_at(self.bytes, self.at) == Some(text);
        if is_next {
            self.at += N;
        }
        is_next
    }

    pub(crate) fn expect_end(&mut self) {
        self.peek();
        if self.at < self.bytes.len() {
            self.fail();
        }
    }

    /// Steps into the array or object that was peeked, and says whether it holds anything.
    #[inline(always)]
    pub(crate) fn enter(&mut self, closer: u8) -> bool {
        if self.depth >= MAX_DEPTH {
            self.fail();
            return false;
        }
        self.at = self.spaces.skip_wide(self.bytes, self.at + 1);
        if rarely(self.byte() == closer) {
            self.at += 1;
            return false;
        }
        self.depth += 1;
        true
    }

    /// After a value: steps past the comma before the next one, or out of the container.
    #[inline(always)]
    pub(crate) fn more(&mut self, closer: u8) -> bool {
        if mostly(self.byte() == closer) { self.leave() } else { self.any_more(closer) }
    }

    #[inline(always)]
    fn leave(&mut self) -> bool {
        (self.at, self.depth) = (self.at + 1, self.depth.wrapping_sub(1));
        false
    }

    #[inline(never)]
    fn any_more(&mut self, closer: u8) -> bool {
        // Anthropic's padding has a random length, so even its first space is hard to predict.
        if self.byte() == b' ' {
            self.at = after_spaces(self.bytes, self.at).unwrap_or(self.at);
        }
        self.at = self.spaces.skip_wide(self.bytes, self.at);
        match self.byte() {
            byte if byte == closer => self.leave(),
            b',' => {
                self.at = self.spaces.skip_wide(self.bytes, self.at + 1);
                true
            }
            _ => {
                self.fail();
                false
            }
        }
    }

    /// Where the content is of the string whose quote was peeked.
    #[inline(always)]
    pub(crate) fn string(&mut self) -> Range<usize> {
        let (start, end) = (self.at + 1, string::find_end(self.bytes, self.at + 1));
        self.go_to(end.map(|quote| quote + 1));
        start..end.unwrap_or(start)
    }

    /// A key's content, escapes and all. It takes the colon too.
    pub(crate) fn key(&mut self) -> &'a [u8] {
        let key = skip::key(self.bytes, self.at, self.spaces);
        self.go_to(key.as_ref().map(|&(_, end)| end));
        key.map_or(&[], |(content, _)| &self.bytes[content])
    }

    /// Steps over one value, and returns where it starts.
    #[inline(always)]
    pub(crate) fn skip(&mut self) -> usize {
        self.peek();
        let start = self.at;
        self.go_to(skip::value(self.bytes, start, self.depth, self.spaces));
        start
    }

    /// Steps over a [simple value](skip::simple_value), if one comes next, and returns where it starts.
    #[inline(always)]
    pub(crate) fn skip_simple(&mut self) -> Option<usize> {
        let first = self.peek();
        let end = skip::simple_value(self.bytes, self.at, first, self.depth)?;
        Some(core::mem::replace(&mut self.at, end))
    }

    /// As `skip`, however deep the value is, unless it must end with its line. It also returns whether the value is
    /// within the depth limit.
    pub(crate) fn skip_any_depth(&mut self) -> (usize, bool) {
        self.peek();
        let start = self.at;
        let end = skip::value(self.bytes, start, self.depth, self.spaces);
        if let Some(end) = end {
            self.at = end;
        } else if self.spaces == Spaces::InLine || Tokenizer::default().scan(self.bytes, &mut self.at) != Ok(true) {
            // Depth is no fault here, so the failure counts from past all of it.
            self.at = self.bytes.len();
            self.fail();
        }
        (start, end.is_some())
    }
}

impl Fault {
    /// What is wrong with `bytes`. Nesting before the faulty value may be an argument's, which has no limit.
    #[cold]
    pub(crate) fn diagnose(self, bytes: &[u8]) -> Error {
        let (mut tokenizer, mut at) = (Tokenizer::default(), 0);
        loop {
            tokenizer.skip_string(bytes, &mut at);
            match tokenizer.next(bytes, &mut at) {
                Err(fault) => return fault,
                Ok(None) => return ErrorKind::UnexpectedEnd.at(bytes.len()),
                Ok(Some(_)) if at > self.value_start && tokenizer.depth() > usize::from(MAX_DEPTH) => {
                    return ErrorKind::TooDeep.at(at - 1);
                }
                Ok(Some(_)) => {}
            }
        }
    }
}

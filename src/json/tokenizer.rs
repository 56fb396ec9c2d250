//! The JSON grammar as a machine that can stop at any byte. It has no depth limit: depth costs one bit a level.

use alloc::vec::Vec;
use core::ops::Range;

use super::{Error, ErrorKind, is_space, number, scan::find_special, string};

/// Ranges point into the current piece of input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Token {
    ObjectStart,
    ArrayStart,
    ObjectEnd,
    ArrayEnd,
    KeyStart,
    StringStart,
    /// Content without escapes, of a key or a string.
    Run(Range<usize>),
    /// The UTF-16 unit of one escape.
    Escape(u16),
    KeyEnd,
    StringEnd,
    /// The part of a number that reaches the end of the input, so more may follow.
    NumberPiece(Range<usize>),
    NumberEnd(Range<usize>),
    Null,
    Bool(bool),
}

/// What may come next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Value,
    ValueOrEnd,
    Key,
    KeyOrEnd,
    Colon,
    CommaOrEnd,
    InString,
    /// The first `len` bytes after a backslash are in `Tokenizer::escape`.
    InEscape {
        len: u8,
    },
    InNumber(number::State),
    InWord {
        first: u8,
        len: u8,
    },
    Closed,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tokenizer {
    state: State,
    in_key: bool,
    escape: [u8; 5],
    depth: usize,
    /// One bit for each open container, the innermost lowest: set for an object.
    objects: u64,
    /// `objects` as it was at each multiple of 64 levels.
    outer: Vec<u64>,
}

impl Tokenizer {
    /// Whether one whole value has been read.
    pub(crate) fn is_closed(&self) -> bool {
        self.state == State::Closed
    }

    /// Whether the text so far is a lone number, which only the end of the text can close.
    pub(crate) fn is_at_lone_number(&self) -> bool {
        self.depth == 0 && matches!(self.state, State::InNumber(number) if number.is_whole())
    }

    /// Reads until the value closes (true) or the input runs out (false). Once closed, it takes only whitespace.
    pub(crate) fn scan(&mut self, bytes: &[u8], at: &mut usize) -> Result<bool, Error> {
        loop {
            self.skip_string(bytes, at);
            if self.next(bytes, at)?.is_none() || self.is_closed() {
                return Ok(self.is_closed());
            }
        }
    }

    /// Inside a string, skips the tokens of its content.
    #[inline]
    pub(super) fn skip_string(&mut self, bytes: &[u8], at: &mut usize) {
        if self.state == State::InString {
            *at = string::skip_content(bytes, *at);
        }
    }

    pub(super) fn depth(&self) -> usize {
        self.depth
    }

    /// The next token, or `None` when the input runs out.
    #[inline(always)]
    pub(crate) fn next(&mut self, bytes: &[u8], at: &mut usize) -> Result<Option<Token>, Error> {
        while let Some(&byte) = bytes.get(*at) {
            let token = match self.state {
                State::InString => self.in_string(byte, bytes, at)?,
                State::InEscape { len } => self.in_escape(byte, len, at)?,
                State::InNumber(number) => Some(self.in_number(number, bytes, at)?),
                State::InWord { first, len } => self.in_word(byte, first, len, at)?,
                _ => self.between_values(byte, at)?,
            };
            if token.is_some() {
                return Ok(token);
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn between_values(&mut self, byte: u8, at: &mut usize) -> Result<Option<Token>, Error> {
        use State::*;
        let in_object = self.objects & 1 == 1;
        let (state, token) = match (self.state, byte) {
            (Value | ValueOrEnd | Key | KeyOrEnd, b'"') => {
                self.in_key = matches!(self.state, Key | KeyOrEnd);
                (InString, Some(if self.in_key { Token::KeyStart } else { Token::StringStart }))
            }
            (Colon, b':') => (Value, None),
            (CommaOrEnd, b',') => (if in_object { Key } else { Value }, None),
            (Value | ValueOrEnd, b'{') => (self.open(true), Some(Token::ObjectStart)),
            (Value | ValueOrEnd, b'[') => (self.open(false), Some(Token::ArrayStart)),
            (KeyOrEnd | CommaOrEnd, b'}') if in_object => (self.close(), Some(Token::ObjectEnd)),
            (ValueOrEnd | CommaOrEnd, b']') if !in_object => (self.close(), Some(Token::ArrayEnd)),
            (Value | ValueOrEnd, b't' | b'f' | b'n') => (InWord { first: byte, len: 1 }, None),
            (Value | ValueOrEnd, b'-' | b'0'..=b'9') => {
                self.state = InNumber(number::State::Start);
                return Ok(None);
            }
            (state, _) if is_space(byte) => (state, None),
            _ => return Err(ErrorKind::UnexpectedCharacter.at(*at)),
        };
        self.state = state;
        *at += 1;
        Ok(token)
    }

    #[inline(always)]
    fn in_string(&mut self, byte: u8, bytes: &[u8], at: &mut usize) -> Result<Option<Token>, Error> {
        let start = *at;
        *at += 1;
        Ok(match byte {
            b'"' if self.in_key => {
                self.state = State::Colon;
                Some(Token::KeyEnd)
            }
            b'"' => {
                self.state = self.after_value();
                Some(Token::StringEnd)
            }
            b'\\' if let Ok((unit, later)) = string::read_escape(&bytes[*at..]) => {
                *at = bytes.len() - later.len();
                Some(Token::Escape(unit))
            }
            b'\\' => {
                self.state = State::InEscape { len: 0 };
                None
            }
            ..0x20 => return Err(ErrorKind::ControlCharacter.at(start)),
            _ => {
                *at = find_special(bytes, *at);
                Some(Token::Run(start..*at))
            }
        })
    }

    #[inline(always)]
    fn in_escape(&mut self, byte: u8, len: u8, at: &mut usize) -> Result<Option<Token>, Error> {
        self.escape[usize::from(len)] = byte;
        let (state, token) = match string::read_escape(&self.escape[..=usize::from(len)]) {
            Ok((unit, _)) => (State::InString, Some(Token::Escape(unit))),
            Err(ErrorKind::UnexpectedEnd) => (State::InEscape { len: len + 1 }, None),
            Err(kind) => return Err(kind.at(*at)),
        };
        self.state = state;
        *at += 1;
        Ok(token)
    }

    #[inline(always)]
    fn in_number(&mut self, number: number::State, bytes: &[u8], at: &mut usize) -> Result<Token, Error> {
        let (end, number) = number::scan(bytes, *at, number);
        let piece = core::mem::replace(at, end)..end;
        if end == bytes.len() {
            self.state = State::InNumber(number);
            Ok(Token::NumberPiece(piece))
        } else if number.is_whole() {
            self.state = self.after_value();
            Ok(Token::NumberEnd(piece))
        } else {
            Err(ErrorKind::UnexpectedCharacter.at(end))
        }
    }

    #[inline(always)]
    fn in_word(&mut self, byte: u8, first: u8, len: u8, at: &mut usize) -> Result<Option<Token>, Error> {
        let (word, token): (&[u8], _) = match first {
            b't' => (b"true", Token::Bool(true)),
            b'f' => (b"false", Token::Bool(false)),
            _ => (b"null", Token::Null),
        };
        if word[usize::from(len)] != byte {
            return Err(ErrorKind::UnexpectedCharacter.at(*at));
        }
        *at += 1;
        let is_whole = usize::from(len) + 1 == word.len();
        self.state = if is_whole { self.after_value() } else { State::InWord { first, len: len + 1 } };
        Ok(is_whole.then_some(token))
    }

    #[inline]
    fn open(&mut self, is_object: bool) -> State {
        if self.depth.is_multiple_of(64) && self.depth > 0 {
            self.outer.push(self.objects);
        }
        self.depth += 1;
        self.objects = self.objects << 1 | u64::from(is_object);
        if is_object { State::KeyOrEnd } else { State::ValueOrEnd }
    }

    #[inline]
    fn close(&mut self) -> State {
        self.depth -= 1;
        self.objects = if self.depth.is_multiple_of(64) { self.outer.pop().unwrap_or(0) } else { self.objects >> 1 };
        self.after_value()
    }

    #[inline]
    fn after_value(&self) -> State {
        if self.depth == 0 { State::Closed } else { State::CommaOrEnd }
    }
}

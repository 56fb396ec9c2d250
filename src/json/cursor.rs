//! A forward-only walk over a JSON text that is all in memory. It checks everything that it passes.
//!
//! The first fault sticks and moves the cursor to the end, where every loop stops. So a caller checks once, last.

use core::ops::Range;

use super::{
    Error, ErrorKind, MAX_DEPTH, is_space, number,
    scan::{BLOCK, block_at, count_plain, find_near_special},
    string,
    tokenizer::Tokenizer,
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) at: usize,
    /// How many arrays and objects are open.
    pub(crate) depth: u8,
    fault: Option<Error>,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, depth: 0, fault: None }
    }

    /// The position, or the first fault.
    #[inline]
    pub(crate) fn result(&self) -> Result<usize, Error> {
        self.fault.map_or(Ok(self.at), Err)
    }

    #[cold]
    fn fail(&mut self, fault: Error) {
        self.fault.get_or_insert(fault);
        self.at = self.bytes.len();
    }

    #[inline(always)]
    fn go_to(&mut self, end: Result<usize, Error>) {
        match end {
            Ok(end) => self.at = end,
            Err(fault) => self.fail(fault),
        }
    }

    /// Moves past whitespace and returns the next byte. The end reads as zero, which no rule accepts.
    #[inline(always)]
    pub(crate) fn peek(&mut self) -> u8 {
        let byte;
        (byte, self.at) = peek(self.bytes, self.at);
        byte
    }

    pub(crate) fn expect_end(&mut self) {
        self.peek();
        if self.at != self.bytes.len() {
            self.fail(unexpected(self.bytes, self.at));
        }
    }

    /// Steps into the array or object that was peeked, and says whether it holds anything.
    #[inline(always)]
    pub(crate) fn enter(&mut self, closer: u8) -> bool {
        if self.depth >= MAX_DEPTH {
            self.fail(ErrorKind::TooDeep.at(self.at));
            return false;
        }
        self.at += 1;
        let is_empty = self.peek() == closer;
        if is_empty {
            self.at += 1;
        } else {
            self.depth += 1;
        }
        !is_empty
    }

    /// After a value: steps to the next one in its container, or out of the container.
    #[inline(always)]
    pub(crate) fn more(&mut self, closer: u8) -> bool {
        if block_at(self.bytes, self.at) == Some(b",\"") {
            self.at += 1;
            return true;
        }
        match self.peek() {
            b',' => {
                self.at += 1;
                self.peek();
                return true;
            }
            byte if byte == closer => (self.at, self.depth) = (self.at + 1, self.depth.wrapping_sub(1)),
            _ => self.fail(unexpected(self.bytes, self.at)),
        }
        false
    }

    /// The content, escapes and all, of the string whose quote was peeked.
    #[inline(always)]
    pub(crate) fn string(&mut self) -> Range<usize> {
        let start = self.at + 1;
        let end = string::find_end(self.bytes, start);
        self.go_to(end.map(|end| end + 1));
        end.map_or(0..0, |end| start..end)
    }

    /// A key's content, escapes and all. It takes the colon too.
    pub(crate) fn key(&mut self) -> &'a [u8] {
        let key = any_key(self.bytes, self.at);
        self.go_to(key.clone().map(|(_, end)| end));
        key.map_or(&[], |(content, _)| &self.bytes[content])
    }

    /// Steps over one value, and returns where it starts.
    #[inline(always)]
    pub(crate) fn skip(&mut self) -> usize {
        let (first, start) = peek(self.bytes, self.at);
        self.go_to(value_end(self.bytes, start, first, self.depth));
        start
    }

    /// Steps over one value, however deep.
    pub(crate) fn skip_any_depth(&mut self) {
        let first = self.peek();
        let end = value_end(self.bytes, self.at, first, self.depth).or_else(|fault| {
            let mut at = self.at;
            match fault.kind {
                ErrorKind::TooDeep if Tokenizer::default().scan(self.bytes, &mut at)? => Ok(at),
                ErrorKind::TooDeep => Err(unexpected(self.bytes, at)),
                _ => Err(fault),
            }
        });
        self.go_to(end);
    }
}

#[inline(always)]
fn unexpected(bytes: &[u8], at: usize) -> Error {
    Error::found(ErrorKind::UnexpectedCharacter, bytes, at)
}

/// The next byte that is not whitespace, and its place.
#[inline(always)]
fn peek(bytes: &[u8], mut at: usize) -> (u8, usize) {
    loop {
        match bytes.get(at) {
            Some(&byte) if byte > b' ' || !is_space(byte) => return (byte, at),
            Some(_) => at += 1,
            None => return (0, at),
        }
    }
}

/// Where the colon ends, if a short key with no escapes starts at `at` and the colon follows at once.
#[inline(always)]
pub(crate) fn plain_key_end(bytes: &[u8], at: usize) -> Option<usize> {
    // With this many bytes in hand, nothing below needs a bounds check.
    if let Some(ahead @ [b'"', key @ ..]) = block_at::<{ 2 * BLOCK + 3 }>(bytes, at) {
        let quote = 1 + count_plain(key.first_chunk()?);
        return (ahead[quote..quote + 2] == *b"\":").then_some(at + quote + 2);
    }
    let quote = find_near_special(bytes, (*bytes.get(at)? == b'"').then_some(at + 1)?)?;
    (block_at(bytes, quote) == Some(b"\":")).then_some(quote + 2)
}

/// A key's content, and where its colon ends.
#[inline(never)]
fn any_key(bytes: &[u8], at: usize) -> Result<(Range<usize>, usize), Error> {
    let (first, quote) = peek(bytes, at);
    if first != b'"' {
        return Err(unexpected(bytes, quote));
    }
    let end = string::find_end(bytes, quote + 1)?;
    match peek(bytes, end + 1) {
        (b':', colon) => Ok((quote + 1..end, colon + 1)),
        (_, at) => Err(unexpected(bytes, at)),
    }
}

/// The end of the value at `at`, if it is a short plain string, an integer or `null`, as most are. It makes no calls.
#[inline(always)]
pub(crate) fn simple_value_end(bytes: &[u8], at: usize) -> Option<usize> {
    match bytes.get(at)? {
        b'"' => string::find_plain_end(bytes, at + 1).map(|end| end + 1),
        b'n' => (block_at(bytes, at) == Some(b"null")).then_some(at + 4),
        _ => number::integer_end(bytes, at),
    }
}

/// The end of the value that starts at `at` with the byte `first`, inside `depth` containers.
#[inline(always)]
pub(crate) fn value_end(bytes: &[u8], at: usize, first: u8, depth: u8) -> Result<usize, Error> {
    if first == b'"' {
        string::find_end(bytes, at + 1).map(|end| end + 1)
    } else if first | 0x20 == b'{' {
        container_end(bytes, at, depth)
    } else {
        bare_value_end(bytes, at, first)
    }
}

/// The end of a number, `null`, `true` or `false`.
#[inline(always)]
fn bare_value_end(bytes: &[u8], at: usize, first: u8) -> Result<usize, Error> {
    if first <= b'9' {
        return number::integer_end(bytes, at).map_or_else(|| number_end(bytes, at), Ok);
    }
    let word = block_at(bytes, at);
    if word == Some(b"null") || word == Some(b"true") {
        Ok(at + 4)
    } else if block_at(bytes, at) == Some(b"false") {
        Ok(at + 5)
    } else {
        Err(broken_word(bytes, at))
    }
}

#[inline(never)]
fn number_end(bytes: &[u8], at: usize) -> Result<usize, Error> {
    let (end, state) = number::scan(bytes, at, number::State::Start);
    if state.is_whole() { Ok(end) } else { Err(unexpected(bytes, end)) }
}

#[cold]
fn broken_word(bytes: &[u8], at: usize) -> Error {
    let shared = |word: &str| bytes[at..].iter().zip(word.as_bytes()).take_while(|(a, b)| a == b).count();
    unexpected(bytes, at + ["null", "true", "false"].map(shared).into_iter().sum::<usize>())
}

#[inline(never)]
fn container_end(bytes: &[u8], mut at: usize, outer_depth: u8) -> Result<usize, Error> {
    // The bracket that closes each open container but the innermost, whose bracket is `closer`.
    let (mut closers, mut closer, mut depth) = ([0; MAX_DEPTH as usize + 1], 0, outer_depth);
    'value: loop {
        match bytes.get(at).copied().unwrap_or(0) {
            b'"' => at = string::find_end(bytes, at + 1)? + 1,
            opener @ (b'{' | b'[') => {
                if depth >= MAX_DEPTH {
                    return Err(ErrorKind::TooDeep.at(at));
                }
                let first;
                (first, at) = peek(bytes, at + 1);
                // In ASCII, each closing bracket is two past its opening one.
                if first != opener + 2 {
                    closers[usize::from(depth)] = closer;
                    (closer, depth) = (opener + 2, depth + 1);
                    at = if opener == b'{' { key_end(bytes, at)? } else { at };
                    continue;
                }
                at += 1;
                if depth == outer_depth {
                    return Ok(at);
                }
            }
            first if first <= b' ' && is_space(first) => {
                at += 1;
                continue;
            }
            first => at = bare_value_end(bytes, at, first)?,
        }
        loop {
            match bytes.get(at).copied().unwrap_or(0) {
                b',' => {
                    at = if closer == b'}' { key_end(bytes, at + 1)? } else { at + 1 };
                    continue 'value;
                }
                byte if byte == closer => {
                    depth -= 1;
                    if depth == outer_depth {
                        return Ok(at + 1);
                    }
                    closer = closers[usize::from(depth & MAX_DEPTH)];
                }
                byte if is_space(byte) => {}
                _ => return Err(unexpected(bytes, at)),
            }
            at += 1;
        }
    }
}

#[inline(always)]
fn key_end(bytes: &[u8], at: usize) -> Result<usize, Error> {
    let at = if bytes.get(at) == Some(&b' ') { at + 1 } else { at };
    plain_key_end(bytes, at).map_or_else(|| any_key(bytes, at).map(|(_, end)| end), Ok)
}

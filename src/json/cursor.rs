//! A forward-only walk over a JSON text that is all in memory. It checks everything that it passes.

use core::ops::Range;

use super::{Error, ErrorKind, MAX_DEPTH, is_space, number, string, tokenizer::Tokenizer};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) at: usize,
    /// How many arrays and objects are open.
    pub(crate) depth: u8,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, depth: 0 }
    }

    #[inline(always)]
    fn unexpected(&self) -> Error {
        Error::found(ErrorKind::UnexpectedCharacter, self.bytes, self.at)
    }

    /// Moves past whitespace and returns the next byte. The end reads as zero, which no rule accepts.
    #[inline(always)]
    pub(crate) fn peek(&mut self) -> u8 {
        loop {
            match self.bytes.get(self.at) {
                Some(&byte) if byte > b' ' || !is_space(byte) => return byte,
                Some(_) => self.at += 1,
                None => return 0,
            }
        }
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.bytes.get(self.at) == Some(&byte) || self.peek() == byte;
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Result<(), Error> {
        if self.eat(byte) { Ok(()) } else { Err(self.unexpected()) }
    }

    pub(crate) fn expect_end(&mut self) -> Result<(), Error> {
        self.peek();
        if self.at == self.bytes.len() { Ok(()) } else { Err(self.unexpected()) }
    }

    /// Steps into the array or object that was peeked, and says whether it holds anything.
    #[inline(always)]
    pub(crate) fn enter(&mut self, closer: u8) -> Result<bool, Error> {
        if self.depth == MAX_DEPTH {
            return Err(ErrorKind::TooDeep.at(self.at));
        }
        self.at += 1;
        if self.peek() == closer {
            self.at += 1;
            return Ok(false);
        }
        self.depth += 1;
        Ok(true)
    }

    /// After a value: steps to the next one in its container, or out of the container.
    #[inline(always)]
    pub(crate) fn more(&mut self, closer: u8) -> Result<bool, Error> {
        match self.peek() {
            b',' => {
                self.at += 1;
                Ok(true)
            }
            byte if byte == closer => {
                self.at += 1;
                self.depth -= 1;
                Ok(false)
            }
            _ => Err(self.unexpected()),
        }
    }

    /// A string's content, escapes and all.
    #[inline(always)]
    pub(crate) fn string(&mut self) -> Result<Range<usize>, Error> {
        self.expect(b'"')?;
        let content = self.at..string::find_end(self.bytes, self.at)?;
        self.at = content.end + 1;
        Ok(content)
    }

    /// A key's content, and the colon after it.
    #[inline(always)]
    pub(crate) fn key(&mut self) -> Result<Range<usize>, Error> {
        let key = self.string()?;
        self.expect(b':')?;
        Ok(key)
    }

    #[inline(always)]
    fn word<const N: usize>(&mut self, word: &[u8; N]) -> Result<(), Error> {
        let rest = &self.bytes[self.at..];
        if rest.first_chunk() == Some(word) {
            self.at += N;
            return Ok(());
        }
        self.at += rest.iter().zip(word).take_while(|(a, b)| a == b).count();
        Err(self.unexpected())
    }

    /// Steps over the value that starts with the peeked byte `first`, which is not a bracket.
    #[inline(always)]
    fn skip_scalar(&mut self, first: u8) -> Result<(), Error> {
        match first {
            b'"' => self.string().map(drop),
            b'n' => self.word(b"null"),
            b't' => self.word(b"true"),
            b'f' => self.word(b"false"),
            _ => {
                let (end, state) = number::scan(self.bytes, self.at, number::State::Start);
                self.at = end;
                if state.is_whole() { Ok(()) } else { Err(self.unexpected()) }
            }
        }
    }

    /// Steps over one value.
    #[inline(always)]
    pub(crate) fn skip(&mut self) -> Result<(), Error> {
        match self.peek() {
            b'{' | b'[' => self.container_end().map(|end| self.at = end),
            first => self.skip_scalar(first),
        }
    }

    // By value, so that the loop keeps the cursor in registers.
    fn container_end(mut self) -> Result<usize, Error> {
        let floor = self.depth;
        // One bit for each open container, the innermost lowest: set for an object.
        let mut objects = 0_u128;
        loop {
            match self.peek() {
                b'{' => {
                    if self.enter(b'}')? {
                        objects = objects << 1 | 1;
                        self.key()?;
                        continue;
                    }
                }
                b'[' => {
                    if self.enter(b']')? {
                        objects <<= 1;
                        continue;
                    }
                }
                first => self.skip_scalar(first)?,
            }
            loop {
                if self.depth == floor {
                    return Ok(self.at);
                }
                if objects & 1 == 1 {
                    if self.more(b'}')? {
                        self.key()?;
                        break;
                    }
                } else if self.more(b']')? {
                    break;
                }
                objects >>= 1;
            }
        }
    }

    /// Steps over one value, however deep.
    pub(crate) fn skip_any_depth(&mut self) -> Result<(), Error> {
        let start = self.at;
        match self.skip() {
            Err(Error { kind: ErrorKind::TooDeep, .. }) => {
                self.at = start;
                let closed = Tokenizer::default().scan(self.bytes, &mut self.at)?;
                if closed { Ok(()) } else { Err(self.unexpected()) }
            }
            result => result,
        }
    }
}

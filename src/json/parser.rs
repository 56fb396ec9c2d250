//! The public resumable parser: tokens become events, with the path of the value that they belong to.

use alloc::{string::String, vec::Vec};
use core::fmt;

use super::{
    Error, ErrorKind, MAX_DEPTH,
    text::Surrogates,
    tokenizer::{Token, Tokenizer},
};

/// What a [`Parser`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// `{`
    ObjectStart,
    /// `}`
    ObjectEnd,
    /// `[`
    ArrayStart,
    /// `]`
    ArrayEnd,
    /// The opening quote of a string that is not a key.
    StringStart,
    /// The next piece of that string, unescaped and never empty. A lone surrogate is U+FFFD.
    StringPiece(&'a str),
    /// The closing quote.
    StringEnd,
    /// A whole number, as it was written.
    Number(&'a str),
    /// `true` or `false`
    Bool(bool),
    /// `null`
    Null,
}

/// One step of a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step<'a> {
    /// A member of an object.
    Key(&'a str),
    /// An element of an array.
    Index(usize),
}

#[derive(Clone, Copy, Debug)]
enum Level {
    /// A range of `Path::keys`.
    Key {
        start: usize,
        end: usize,
    },
    Index(usize),
}

/// The way from the root to a value. It displays as a JSON Pointer, such as `/rows/3/name`.
#[derive(Clone, Debug, Default)]
pub struct Path {
    levels: Vec<Level>,
    keys: String,
}

impl Path {
    /// The steps, outermost first. The root has none.
    #[inline]
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = Step<'_>> + ExactSizeIterator {
        self.levels.iter().map(|level| match *level {
            Level::Key { start, end } => Step::Key(&self.keys[start..end]),
            Level::Index(index) => Step::Index(index),
        })
    }

    /// Whether this is the member `key` of the root object.
    #[inline]
    pub fn is(&self, key: &str) -> bool {
        self.steps().eq([Step::Key(key)])
    }

    #[inline]
    fn leave_value(&mut self) {
        match self.levels.last_mut() {
            Some(Level::Key { start, .. }) => self.keys.truncate(*start),
            Some(Level::Index(index)) => *index += 1,
            None => {}
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps().try_for_each(|step| match step {
            Step::Key(key) => write!(f, "/{}", key.replace('~', "~0").replace('/', "~1")),
            Step::Index(index) => write!(f, "/{index}"),
        })
    }
}

/// Parses one JSON value from fragments that are cut anywhere.
///
/// ```
/// use toolstream::json::{Event, Parser};
///
/// let (mut parser, mut shown) = (Parser::new(), String::new());
/// for fragment in [r#"{"path": "a.txt", "cont"#, r#"ent": "one\"#, r#"ntw"#] {
///     parser.feed(fragment, |path, event| match event {
///         Event::StringPiece(piece) if path.is("content") => shown += piece,
///         _ => {}
///     })?;
/// }
/// assert_eq!(shown, "one\ntw");
/// assert!(!parser.is_whole());
/// # Ok::<(), toolstream::json::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Parser {
    tokenizer: Tokenizer,
    path: Path,
    in_key: bool,
    surrogates: Surrogates,
    /// The start of a number that a fragment cut.
    number: String,
    /// Bytes in all earlier fragments.
    offset: usize,
    error: Option<Error>,
}

impl Parser {
    /// A parser at the start of a text. It allocates nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads the next fragment, and calls `on_event` for everything in it.
    ///
    /// # Errors
    ///
    /// The text is not JSON. Every later call returns the same error.
    #[inline]
    pub fn feed(&mut self, fragment: &str, mut on_event: impl FnMut(&Path, Event<'_>)) -> Result<(), Error> {
        self.try_feed(fragment, |path, event| {
            on_event(path, event);
            Ok(())
        })
    }

    /// Says that the text is over. Only a number at the root needs this to be reported.
    ///
    /// # Errors
    ///
    /// The text is not one whole JSON value.
    pub fn finish(mut self, on_event: impl FnMut(&Path, Event<'_>)) -> Result<(), Error> {
        self.feed(self.closing_fragment(), on_event)?;
        self.expect_whole()
    }

    /// Whether the root value has closed.
    pub fn is_whole(&self) -> bool {
        self.error.is_none() && self.tokenizer.is_closed()
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn closing_fragment(&self) -> &'static str {
        if self.tokenizer.is_at_lone_number() { " " } else { "" }
    }

    pub(super) fn expect_whole(&self) -> Result<(), Error> {
        if self.is_whole() { Ok(()) } else { Err(ErrorKind::UnexpectedEnd.at(self.offset)) }
    }

    /// As `feed`, for a listener that can refuse an event.
    #[inline]
    pub(super) fn try_feed(
        &mut self,
        fragment: &str,
        on_event: impl FnMut(&Path, Event<'_>) -> Result<(), ErrorKind>,
    ) -> Result<(), Error> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let result = self.read(fragment, on_event);
        self.offset += fragment.len();
        result.inspect_err(|error| self.error = Some(*error))
    }

    #[inline(always)]
    fn read(
        &mut self,
        fragment: &str,
        mut on_event: impl FnMut(&Path, Event<'_>) -> Result<(), ErrorKind>,
    ) -> Result<(), Error> {
        let (start, mut at) = (self.offset, 0);
        let in_text = |fault: Error| fault.kind.at(start + fault.offset);
        while let Some(token) = self.tokenizer.next(fragment.as_bytes(), &mut at).map_err(in_text)? {
            // A number's last byte may be in the fragment before.
            self.on_token(token, fragment, &mut on_event).map_err(|kind| kind.at((start + at).saturating_sub(1)))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn on_token(
        &mut self,
        token: Token,
        fragment: &str,
        on_event: &mut impl FnMut(&Path, Event<'_>) -> Result<(), ErrorKind>,
    ) -> Result<(), ErrorKind> {
        let (path, in_key) = (&mut self.path, self.in_key);
        // No listener refuses a piece.
        let mut piece = |text: &str| match in_key {
            true => path.keys.push_str(text),
            false => _ = on_event(path, Event::StringPiece(text)),
        };
        let last_of_value = match token {
            Token::Run(run) => {
                self.surrogates.flush(|c| piece(c.encode_utf8(&mut [0; 4])));
                piece(&fragment[run]);
                return Ok(());
            }
            Token::Escape(unit) => {
                self.surrogates.push(unit, |c| piece(c.encode_utf8(&mut [0; 4])));
                return Ok(());
            }
            Token::KeyStart => {
                self.in_key = true;
                return Ok(());
            }
            Token::KeyEnd => {
                self.surrogates.flush(|c| path.keys.push(c));
                self.in_key = false;
                if let Some(Level::Key { end, .. }) = path.levels.last_mut() {
                    *end = path.keys.len();
                }
                return Ok(());
            }
            Token::StringStart => return on_event(path, Event::StringStart),
            Token::ObjectStart | Token::ArrayStart => {
                if path.levels.len() == usize::from(MAX_DEPTH) {
                    return Err(ErrorKind::TooDeep);
                }
                let start = path.keys.len();
                let (event, level) = match token {
                    Token::ObjectStart => (Event::ObjectStart, Level::Key { start, end: start }),
                    _ => (Event::ArrayStart, Level::Index(0)),
                };
                on_event(path, event)?;
                path.levels.push(level);
                return Ok(());
            }
            Token::NumberPiece(digits) => {
                self.number.push_str(&fragment[digits]);
                return Ok(());
            }
            Token::NumberEnd(digits) if self.number.is_empty() => Event::Number(&fragment[digits]),
            Token::NumberEnd(digits) => {
                self.number.push_str(&fragment[digits]);
                Event::Number(&self.number)
            }
            Token::StringEnd => {
                self.surrogates.flush(|c| piece(c.encode_utf8(&mut [0; 4])));
                Event::StringEnd
            }
            Token::ObjectEnd | Token::ArrayEnd => match path.levels.pop() {
                Some(Level::Index(_)) => Event::ArrayEnd,
                _ => Event::ObjectEnd,
            },
            Token::Null => Event::Null,
            Token::Bool(value) => Event::Bool(value),
        };
        on_event(path, last_of_value)?;
        self.number.clear();
        path.leave_value();
        Ok(())
    }
}

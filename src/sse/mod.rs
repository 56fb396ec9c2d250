//! Server-sent events, exactly as the WHATWG HTML standard parses them.
//!
//! [`Decoder`](crate::Decoder) has this built in, and is more forgiving. Use [`Parser`] for other event streams.

pub(crate) mod lines;

use alloc::{borrow::Cow, string::String};
use core::{fmt, mem, time::Duration};

use crate::json::text::{as_text, lossy};
use lines::{Lines, field, usual_start};

pub(crate) const BOM: &[u8] = "\u{feff}".as_bytes();

const DEFAULT_NAME: &str = "message";

/// One event. It borrows from the chunk wherever a field lies whole in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event<'a> {
    /// The `event` field, or `message`.
    pub name: Cow<'a, str>,
    /// The `data` fields, joined by line feeds.
    pub data: Cow<'a, str>,
}

/// A line, or an event's data, is longer than the parser's limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TooLong;

impl fmt::Display for TooLong {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a server-sent event is longer than the limit")
    }
}

impl core::error::Error for TooLong {}

/// Turns chunks of bytes into events. An event that the end of input cuts short is never dispatched.
///
/// ```
/// use toolstream::sse::Parser;
///
/// let mut parser = Parser::new();
/// assert_eq!(parser.feed(b"id: 7\nevent: tick\nda").count(), 0);
/// let event = parser.feed(b"ta: 12:00\n\n").next().unwrap()?;
/// assert_eq!((&*event.name, &*event.data), ("tick", "12:00"));
/// assert_eq!(parser.last_event_id(), "7");
/// # Ok::<(), toolstream::sse::TooLong>(())
/// ```
#[derive(Clone, Debug)]
pub struct Parser {
    lines: Lines,
    limit: usize,
    is_first_line: bool,
    failed: bool,
    /// Whether the next event owes nothing to earlier lines.
    is_between_events: bool,
    /// The fields of an event that the last chunk left unfinished.
    name: String,
    data: Option<String>,
    /// The `id` of the unfinished event.
    next_id: Option<String>,
    last_event_id: String,
    retry: Option<Duration>,
}

impl Default for Parser {
    fn default() -> Self {
        Self::with_limit(64 << 20)
    }
}

impl Parser {
    /// A parser with a limit of 64 MiB.
    pub fn new() -> Self {
        Self::default()
    }

    /// A parser that refuses a line, or an event's data, of more than `limit` bytes.
    pub fn with_limit(limit: usize) -> Self {
        Self {
            lines: Lines::default(),
            limit,
            is_first_line: true,
            failed: false,
            is_between_events: true,
            name: String::new(),
            data: None,
            next_id: None,
            last_event_id: String::new(),
            retry: None,
        }
    }

    /// The events that `chunk` completes. They are parsed as the iterator advances; dropping it early
    /// discards the rest of them, and leaves the parser ready for the next chunk.
    #[inline]
    pub fn feed<'p, 'a>(&'p mut self, chunk: &'a [u8]) -> Events<'p, 'a> {
        Events { is_over: false, parser: self, input: chunk }
    }

    /// The value for a `Last-Event-ID` header, as of the last blank line.
    pub fn last_event_id(&self) -> &str {
        &self.last_event_id
    }

    /// The reconnection time that the server last asked for.
    pub fn retry(&self) -> Option<Duration> {
        self.retry
    }

    /// Takes an event that is whole and of the usual form.
    #[inline(always)]
    fn usual_event<'a>(&mut self, input: &mut &'a [u8]) -> Option<Event<'a>> {
        let (name, start) = usual_start(input)?;
        let (name, value) = (&input[name], &input[start..]);
        let (data, rest) = value.split_at(memchr::memchr2(b'\n', b'\r', value)?);
        let len = input.len() - rest.len();
        let rest =
            rest.strip_prefix(b"\n\n").or_else(|| rest.strip_prefix(b"\r\n\r\n")).filter(|_| len <= self.limit)?;
        let name = if name.is_empty() { DEFAULT_NAME } else { as_text(name)? };
        // Data is seldom short, and the call to `as_text` would show in the time.
        let data = simdutf8::basic::from_utf8(data).ok()?;
        *input = rest;
        self.is_first_line = false;
        Some(Event { name: name.into(), data: data.into() })
    }

    #[inline(never)]
    fn next_event<'a>(&mut self, input: &mut &'a [u8]) -> Result<Option<Event<'a>>, TooLong> {
        let mut name = if self.name.is_empty() { Cow::Borrowed("") } else { mem::take(&mut self.name).into() };
        let mut data = self.data.take().map(Cow::Owned);
        while let Some(line) = self.lines.next(input, self.limit)? {
            let start = if mem::take(&mut self.is_first_line) && line.starts_with(BOM) { BOM.len() } else { 0 };
            if line.len() == start {
                if let Some(id) = self.next_id.take() {
                    self.last_event_id = id;
                }
                if let Some(data) = data {
                    return Ok(Some(Event { name: if name.is_empty() { DEFAULT_NAME.into() } else { name }, data }));
                }
                name = "".into();
                continue;
            }
            let (field, value) = field(&line[start..]);
            match (field, &mut data) {
                (b"data", None) => data = Some(last_bytes(&line, value.len())),
                (b"data", Some(data)) => {
                    let value = lossy(value);
                    if data.len() + 1 + value.len() > self.limit {
                        return Err(TooLong);
                    }
                    if let Cow::Borrowed(first) = *data {
                        // Growing a copy of the first line would take several steps.
                        *data = (String::with_capacity(2 * (first.len() + value.len())) + first).into();
                    }
                    data.to_mut().extend(["\n", &value]);
                }
                (b"event", _) => name = last_bytes(&line, value.len()),
                (b"id", _) if !value.contains(&0) => self.next_id = Some(lossy(value).into()),
                (b"retry", _) if value.iter().all(u8::is_ascii_digit) => {
                    self.retry = lossy(value).parse().ok().map(Duration::from_millis).or(self.retry);
                }
                _ => {}
            }
            self.lines.give_back(line);
        }
        (self.name, self.data) = (name.into_owned(), data.map(Cow::into_owned));
        Ok(None)
    }
}

/// The end of a line as text, borrowed if the line is.
#[inline(always)]
fn last_bytes<'a>(line: &Cow<'a, [u8]>, len: usize) -> Cow<'a, str> {
    match line {
        Cow::Borrowed(line) => lossy(&line[line.len() - len..]),
        Cow::Owned(line) => lossy(&line[line.len() - len..]).into_owned().into(),
    }
}

/// The events in one chunk, from [`Parser::feed`]. After an error, every later chunk gives that error alone.
#[derive(Debug)]
pub struct Events<'p, 'a> {
    parser: &'p mut Parser,
    input: &'a [u8],
    is_over: bool,
}

impl Events<'_, '_> {
    /// The id of the event that was returned last, as [`Parser::last_event_id`].
    pub fn last_event_id(&self) -> &str {
        self.parser.last_event_id()
    }
}

impl<'a> Iterator for Events<'_, 'a> {
    type Item = Result<Event<'a>, TooLong>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.is_over || (self.input.is_empty() && !self.parser.failed) { None } else { self.read() }
    }
}

impl<'a> Events<'_, 'a> {
    #[inline(never)]
    fn read(&mut self) -> Option<Result<Event<'a>, TooLong>> {
        let usual = self.parser.is_between_events.then(|| self.parser.usual_event(&mut self.input)).flatten();
        usual.map(Ok).or_else(|| self.read_lines())
    }

    #[inline(never)]
    fn read_lines(&mut self) -> Option<Result<Event<'a>, TooLong>> {
        let parser = &mut *self.parser;
        let event = if parser.failed { Err(TooLong) } else { parser.next_event(&mut self.input) };
        if event.is_err() {
            (parser.failed, self.is_over) = (true, true);
        }
        parser.lines.finish_line_end(&mut self.input);
        let has_fields = !parser.name.is_empty() || parser.data.is_some() || parser.next_id.is_some();
        parser.is_between_events = !parser.failed && !has_fields && parser.lines.is_at_line_start();
        event.transpose()
    }
}

impl core::iter::FusedIterator for Events<'_, '_> {}

impl Drop for Events<'_, '_> {
    #[inline]
    fn drop(&mut self) {
        if !self.input.is_empty() {
            self.for_each(drop);
        }
    }
}

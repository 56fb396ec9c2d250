//! Bytes to payloads. The body's first bytes say whether it is SSE, bare JSON values or AWS event-stream frames.
//!
//! A framer hands payloads to a [`Sink`] straight from the caller's chunk, and copies only an unfinished one.
//! What it hands over, and any refusal, is the same however the body is chunked.

mod aws;
mod bare;
mod halt;
mod sse;

use alloc::vec::Vec;
use core::mem;

use halt::EXCERPT_BYTES;
pub(crate) use halt::{Halt, Malformed, excerpt};

use crate::{
    json::{self, cursor::Fault, is_space},
    sse::{BOM, lines::skip_line_ends},
};

/// What carried a payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Carrier {
    /// An event of a stream.
    Event,
    /// The body itself, so this may be a whole reply.
    Body,
    /// The host's own framing, which could be either.
    Host,
}

/// Where a frame's object ends in its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// Only whitespace may follow it.
    Exact,
    /// Anything may follow it.
    Open,
    /// It must be all of the first line.
    Line,
}

/// A JSON object, and what surrounds it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame<'a> {
    /// The SSE or AWS event name, if any.
    pub(crate) name: &'a [u8],
    /// Starts with `{`, and is within the payload limit.
    pub(crate) data: &'a [u8],
    pub(crate) extent: Extent,
    pub(crate) carrier: Carrier,
    /// Given only if the same bytes before another payload, and a line end after it, would frame it in the same way.
    pub(crate) envelope: Option<Envelope<'a>>,
}

/// What stands before an event's data, and where the frame's name starts in that.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Envelope<'a> {
    pub(crate) opening: &'a [u8],
    pub(crate) name_start: usize,
}

impl<'a> Frame<'a> {
    fn exact(name: &'a [u8], data: &'a [u8], carrier: Carrier) -> Self {
        Self { name, data, extent: Extent::Exact, carrier, envelope: None }
    }
}

pub(crate) trait Sink {
    fn max_payload(&self) -> usize;

    /// Offers the input between two events. The sink may take an event of a form that it knows, up to its line end.
    fn shortcut(&mut self, input: &[u8]) -> Result<Option<usize>, Halt>;

    /// Offers data that may be anything. The sink takes it if it is one more fragment like the last.
    fn take_if_like_last(&mut self, frame: &Frame<'_>) -> Result<bool, Halt>;

    /// Takes a payload and returns its length, or takes nothing since its JSON has a fault.
    fn payload(&mut self, frame: &Frame<'_>) -> Result<Result<usize, Fault>, Halt>;

    /// As `payload`, for one that `shortcut` has refused. It is inlined, since most full reads come this way.
    fn unmatched_payload(&mut self, frame: &Frame<'_>) -> Result<Result<usize, Fault>, Halt>;

    fn keep_alive(&mut self);
}

#[derive(Debug)]
#[repr(u8)]
enum Format {
    /// Nothing yet but whitespace and this many bytes of a byte-order mark.
    Unknown {
        bom: usize,
    },
    Sse(sse::Framer),
    Bare(bare::Framer),
    Aws(aws::Framer),
    /// The start of an HTML or XML page, collected for the error message.
    Page(Vec<u8>),
}

#[derive(Debug)]
pub(crate) struct Framer {
    format: Format,
    /// Bytes fed so far.
    fed: u64,
    is_between_events: bool,
}

/// What is left of a chunk.
struct Input<'a> {
    rest: &'a [u8],
    /// The offset in the body at which the chunk ends.
    end: u64,
}

impl Input<'_> {
    #[inline]
    fn offset(&self) -> u64 {
        self.end - self.rest.len() as u64
    }

    #[inline]
    fn advance(&mut self, bytes: usize) {
        self.rest = &self.rest[bytes..];
    }
}

impl Framer {
    pub(crate) const fn new() -> Self {
        Self { format: Format::Unknown { bom: 0 }, fed: 0, is_between_events: false }
    }

    #[inline(always)]
    pub(crate) fn is_between_events(&self) -> bool {
        self.is_between_events
    }

    /// Says that a chunk of `len` bytes has come.
    #[inline(always)]
    pub(crate) fn begin_chunk(&mut self, len: usize) {
        self.fed += len as u64;
    }

    /// Between events: takes the next, mostly in one step, and returns what is then left of the chunk.
    #[inline(always)]
    pub(crate) fn take_event<'a>(&mut self, rest: &'a [u8], sink: &mut impl Sink) -> Result<&'a [u8], Halt> {
        let len = match (sink.shortcut(rest)?, &mut self.format) {
            (None, Format::Sse(framer)) => framer.plain_event(rest, self.fed, sink)?,
            (len, _) => len,
        };
        match len {
            Some(len) => Ok(skip_line_ends(&rest[len..])),
            None => self.take_unusual_event(rest, sink),
        }
    }

    #[cold]
    #[inline(never)]
    fn take_unusual_event<'a>(&mut self, rest: &'a [u8], sink: &mut impl Sink) -> Result<&'a [u8], Halt> {
        self.read_on(rest, sink)
    }

    /// Reads until the next event could take the shortcut, and returns the rest.
    #[inline(always)]
    pub(crate) fn read_on<'a>(&mut self, rest: &'a [u8], sink: &mut impl Sink) -> Result<&'a [u8], Halt> {
        let input = &mut Input { rest, end: self.fed };
        match &mut self.format {
            Format::Unknown { .. } => self.recognise(input)?,
            Format::Sse(framer) => framer.feed(input, sink)?,
            Format::Bare(framer) => framer.feed(input, sink)?,
            Format::Aws(framer) => framer.feed(input, sink)?,
            Format::Page(page) => {
                page.extend(mem::take(&mut input.rest).iter().take(EXCERPT_BYTES - page.len()));
                if page.len() == EXCERPT_BYTES {
                    return Err(not_an_api(page));
                }
            }
        }
        self.is_between_events = match &self.format {
            Format::Sse(framer) => framer.is_between_events(),
            Format::Bare(framer) => framer.is_between_events(),
            _ => false,
        };
        Ok(input.rest)
    }

    fn recognise(&mut self, input: &mut Input<'_>) -> Result<(), Halt> {
        while let (Format::Unknown { bom }, Some(&byte)) = (&mut self.format, input.rest.first()) {
            if BOM.get(*bom) == Some(&byte) && input.offset() == *bom as u64 {
                *bom += 1;
            } else if (1..BOM.len()).contains(bom) {
                return Err(Halt::malformed(aws::UNKNOWN_BINARY, 0, &BOM[..*bom]));
            } else if !is_space(byte) {
                self.format = match byte {
                    b'{' | b'[' => Format::Bare(bare::Framer::default()),
                    b'<' => Format::Page(Vec::new()),
                    b'!'..=b'~' => Format::Sse(sse::Framer::default()),
                    _ => Format::Aws(aws::Framer::default()),
                };
                break;
            }
            input.advance(1);
        }
        Ok(())
    }

    /// Takes one payload from a host that does its own framing.
    #[inline(always)]
    pub(crate) fn feed_payload(&mut self, data: &[u8], sink: &mut impl Sink) -> Result<(), Halt> {
        self.fed += data.len() as u64;
        if data.len() <= sink.max_payload() && sink.take_if_like_last(&Frame::exact(b"", data, Carrier::Host))? {
            return Ok(());
        }
        self.deliver_payload(data, sink)
    }

    #[inline(never)]
    fn deliver_payload(&mut self, data: &[u8], sink: &mut impl Sink) -> Result<(), Halt> {
        let (frame, offset) = (Frame::exact(b"", data, Carrier::Host), self.fed - data.len() as u64);
        deliver(frame, offset, sink)?.map_err(|fault| Halt::bad_json(fault, data, offset))
    }

    pub(crate) fn feed_eof(&mut self, sink: &mut impl Sink) -> Result<(), Halt> {
        let input = &Input { rest: &[], end: self.fed };
        match &mut self.format {
            Format::Unknown { .. } => Ok(()),
            Format::Sse(framer) => framer.feed_eof(input, sink),
            Format::Bare(framer) => framer.feed_eof(input, sink),
            Format::Aws(framer) => framer.feed_eof(),
            Format::Page(page) => Err(not_an_api(page)),
        }
    }

    /// Frees the buffers of a body that is over.
    pub(crate) fn clear(&mut self) {
        self.format = Format::Unknown { bom: 0 };
    }
}

fn not_an_api(page: &[u8]) -> Halt {
    Halt::malformed("the body is an HTML page, not an API response", 0, page)
}

/// Hands over the data of one event, whatever it is, or returns what is wrong with its JSON.
#[inline(always)]
fn deliver(mut frame: Frame<'_>, offset: u64, sink: &mut impl Sink) -> Result<Result<(), json::Error>, Halt> {
    let data = frame.data;
    if data.len() > sink.max_payload() {
        return Err(Halt::TooLarge);
    }
    if data.first() != Some(&b'{') {
        frame.data = data.trim_prefix(BOM).trim_ascii_start();
        if frame.data.first() != Some(&b'{') {
            return deliver_word(frame.name, frame.data.trim_ascii_end(), offset, sink).map(Ok);
        }
    }
    let skipped = data.len() - frame.data.len();
    let read = sink.payload(&frame)?.map_err(|fault| fault.diagnose(frame.data));
    Ok(read.map(drop).map_err(|error| error.kind.at(skipped + error.offset)))
}

fn deliver_word(name: &[u8], word: &[u8], offset: u64, sink: &mut impl Sink) -> Result<(), Halt> {
    match (name, word) {
        (b"error", _) => return Err(Halt::provider(None, word)),
        (_, b"[DONE]") => return Err(Halt::Done),
        (_, b"" | b"null" | [b':', ..]) => sink.keep_alive(),
        _ if is_ping(name) => sink.keep_alive(),
        _ => return Err(Halt::malformed("an event's data is not a JSON object", offset, word)),
    }
    Ok(())
}

fn is_ping(name: &[u8]) -> bool {
    matches!(name, b"ping" | b"keepalive" | b"keep-alive" | b"heartbeat")
}

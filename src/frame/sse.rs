//! SSE as servers really send it.
//!
//! Unlike the standard, a payload counts as soon as its data lines form whole JSON, and a line that could be a
//! piece of a lost payload is refused.

use alloc::{boxed::Box, vec::Vec};

use super::{Carrier, Envelope, Extent, Frame, Halt, Input, Sink, deliver, is_ping};
use crate::{
    buffer::{extend, reset},
    json::{ErrorKind, tokenizer::Tokenizer},
    sse::lines::{Lines, cut_line_len, field, plain_line, skip_line_ends, usual_start},
};

/// How much longer than a payload its line may be.
const FIELD_NAME_BYTES: usize = "data: ".len();
/// A line this long is allowed under any limit.
const MAX_NAME_LINE: usize = 128;

#[derive(Debug, Default)]
pub(super) struct Framer {
    lines: Lines,
    /// The `event` field that waits for its data.
    name: Vec<u8>,
    unfinished: Option<Box<Unfinished>>,
    /// Whether any line has shown that this is SSE.
    is_confirmed: bool,
    /// How many bytes follow the last line end of the chunk that ends at the offset `chunk_end`.
    cut_len: usize,
    chunk_end: u64,
}

/// A payload that spans several lines.
#[derive(Debug, Default)]
struct Unfinished {
    data: Vec<u8>,
    tokenizer: Tokenizer,
    offset: u64,
    /// Its lines have no `data:`, as when a server writes an error body into its stream.
    is_bare: bool,
}

impl Framer {
    #[inline]
    pub(super) fn is_between_events(&self) -> bool {
        !self.lines.is_mid_line() && self.name.is_empty() && self.unfinished.is_none()
    }

    /// Takes the usual event in one step: an optional name and one line of sound JSON, all in this chunk. Returns its
    /// length. Anything else is left to be read line by line.
    #[inline(always)]
    pub(super) fn plain_event(&mut self, bytes: &[u8], end: u64, sink: &mut impl Sink) -> Result<Option<usize>, Halt> {
        if self.chunk_end != end {
            (self.chunk_end, self.cut_len) = (end, cut_line_len(bytes));
        }
        let is_whole = |&(_, start): &(_, usize)| start <= MAX_NAME_LINE && start + self.cut_len < bytes.len();
        let Some((name, start)) = usual_start(bytes).filter(is_whole) else { return Ok(self.id_line(bytes)) };
        let (opening, value) = bytes.split_at(start);
        // Room for the line end.
        let data = &value[..value.len().min(sink.max_payload() + 1)];
        if data.first() != Some(&b'{') {
            return if name.is_empty() && data.starts_with(b"[DONE]\n") { Err(Halt::Done) } else { Ok(None) };
        }
        let envelope = Some(Envelope { opening, name_start: name.start });
        let frame = Frame { name: &opening[name], data, extent: Extent::Line, carrier: Carrier::Event, envelope };
        let Ok(len) = sink.unmatched_payload(&frame)? else { return Ok(None) };
        self.is_confirmed = true;
        Ok(Some(start + len))
    }

    /// Takes the `id` line that some servers put before each event, so that the rest can take the shortcut.
    #[inline(never)]
    fn id_line(&mut self, bytes: &[u8]) -> Option<usize> {
        let (_, len) = plain_line(bytes, b"id:").filter(|&(_, len)| len <= MAX_NAME_LINE)?;
        self.is_confirmed = true;
        Some(len)
    }

    /// Reads line by line, to the end of an event or of the chunk.
    pub(super) fn feed(&mut self, input: &mut Input<'_>, sink: &mut impl Sink) -> Result<(), Halt> {
        let max_line = sink.max_payload().saturating_add(FIELD_NAME_BYTES).max(MAX_NAME_LINE);
        while let Some(line) = self.lines.next(&mut input.rest, max_line).map_err(|_| Halt::TooLarge)? {
            self.line(&line, input.offset() - 1, sink)?;
            self.lines.give_back(line);
            if self.is_between_events() {
                input.rest = skip_line_ends(input.rest);
                break;
            }
        }
        Ok(())
    }

    pub(super) fn feed_eof(&mut self, input: &Input<'_>, sink: &mut impl Sink) -> Result<(), Halt> {
        let tail = self.lines.take_tail();
        let line = tail.trim_ascii_start();
        if !line.is_empty() {
            let (name, value) = field(line);
            let starts = |whole: &[u8], part: &[u8]| whole.len() > part.len() && whole.starts_with(part);
            let is_cut_word = name == b"data" && (starts(b"[DONE]", value) || starts(b"null", value));
            if is_cut_word || [&b"data:"[..], b"event:", b"error:", b"retry:", b"id:"].iter().any(|f| starts(f, line)) {
                return Err(Halt::Cut);
            }
            self.line(&tail, input.end, sink)?;
        }
        if self.is_between_events() { Ok(()) } else { Err(Halt::Cut) }
    }

    #[inline(never)]
    fn line(&mut self, line: &[u8], line_end: u64, sink: &mut impl Sink) -> Result<(), Halt> {
        let offset_of = |rest_of_line: &[u8]| line_end - rest_of_line.len() as u64;
        let line = line.trim_ascii_start();
        if self.unfinished.as_ref().is_some_and(|unfinished| unfinished.is_bare) {
            return self.continue_payload(line, offset_of(line), sink);
        }
        let (name, value) = field(line);
        match name {
            b"data" if self.unfinished.is_some() => self.continue_payload(value, offset_of(value), sink)?,
            b"data" => self.start_payload(value, offset_of(value), sink)?,
            b"" if line.is_empty() => self.blank_line(line_end, sink)?,
            b"" if self.name.is_empty() => sink.keep_alive(),
            b"event" => {
                self.name.clear();
                self.name.extend_from_slice(value.trim_ascii());
            }
            b"error" if value.trim_ascii() != b"null" => return Err(Halt::provider(None, value)),
            b"" | b"id" | b"retry" | b"error" => {}
            _ if !self.is_confirmed => {
                return Err(Halt::malformed("the body is text, but neither SSE nor JSON", offset_of(line), line));
            }
            [b'{', ..] if self.unfinished.is_none() => {
                self.start_payload(line, offset_of(line), sink)?;
                self.unfinished.iter_mut().for_each(|unfinished| unfinished.is_bare = true);
            }
            _ if name.iter().any(|byte| b"{}[]\"<".contains(byte)) => {
                return Err(Halt::malformed("a line is not an SSE field", offset_of(line), line));
            }
            _ => {}
        }
        self.is_confirmed = true;
        Ok(())
    }

    fn start_payload(&mut self, data: &[u8], offset: u64, sink: &mut impl Sink) -> Result<(), Halt> {
        match deliver(Frame::exact(&self.name, data, Carrier::Event), offset, sink)? {
            Ok(()) => reset(&mut self.name),
            Err(fault) if fault.kind == ErrorKind::UnexpectedEnd => {
                self.unfinished = Some(Box::new(Unfinished { offset, ..Unfinished::default() }));
                self.continue_payload(data, offset, sink)?;
            }
            Err(_) if self.name == b"error" => return Err(Halt::provider(None, data)),
            Err(fault) => return Err(Halt::bad_json(fault, data, offset)),
        }
        Ok(())
    }

    #[cold]
    fn continue_payload(&mut self, line: &[u8], offset: u64, sink: &mut impl Sink) -> Result<(), Halt> {
        let Some(mut unfinished) = self.unfinished.take() else { return Ok(()) };
        let Unfinished { data, tokenizer, .. } = &mut *unfinished;
        let separator: &[u8] = if data.is_empty() { b"" } else { b"\n" };
        if data.len() + separator.len() + line.len() > sink.max_payload() {
            return Err(Halt::TooLarge);
        }
        if tokenizer.scan(separator, &mut 0).is_err() {
            return Err(unfinished.broken_off(offset));
        }
        let is_closed = tokenizer.scan(line, &mut 0).map_err(|fault| Halt::bad_json(fault, line, offset))?;
        extend(data, separator);
        extend(data, line);
        if !is_closed {
            self.unfinished = Some(unfinished);
            return Ok(());
        }
        let (data, offset) = (&unfinished.data, unfinished.offset);
        deliver(Frame::exact(&self.name, data, Carrier::Event), offset, sink)?
            .map_err(|fault| Halt::bad_json(fault, data, offset))?;
        reset(&mut self.name);
        Ok(())
    }

    fn blank_line(&mut self, offset: u64, sink: &mut impl Sink) -> Result<(), Halt> {
        if let Some(unfinished) = &self.unfinished {
            return Err(unfinished.broken_off(offset));
        }
        if self.name == b"error" {
            return Err(Halt::provider(None, b""));
        } else if is_ping(&self.name) {
            sink.keep_alive();
        }
        reset(&mut self.name);
        Ok(())
    }
}

impl Unfinished {
    fn broken_off(&self, offset: u64) -> Halt {
        Halt::malformed("an event ends before its JSON is whole", offset, &self.data)
    }
}

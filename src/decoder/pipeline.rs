//! Takes each payload from a template or a dialect's reader to the assembler, and decides how the stream ends.

use alloc::{boxed::Box, format};

use crate::{
    assemble::{Assembler, Record, Refusal},
    delta::{Ending, Identity, Payload, Reader, Script},
    dialect::EndMarker,
    error::Error,
    frame::{Carrier, Extent, Frame, Halt, Sink},
    hint::mostly,
    json::{self, cursor::Fault, node, scan::byte_at, text::lossy},
    limits::Limit,
    sse::lines::skip_line_ends,
    template::Templates,
    turn::Dialect,
};

#[derive(Debug)]
pub(super) enum State {
    Reading,
    Complete,
    Failed(Error),
}

/// The state has the error.
struct Failed;

impl From<Failed> for Halt {
    fn from(Failed: Failed) -> Self {
        Self::Sink
    }
}

pub(super) struct Pipeline {
    pub(super) state: State,
    pub(super) assembler: Assembler,
    pub(super) reports_payloads: bool,
    pub(super) uses_templates: bool,
    /// Whether any payload has held something of the dialect's.
    pub(super) is_recognised: bool,
    is_detecting: bool,
    has_marker: bool,
    /// Whether the first payload was a whole reply.
    began_with_reply: bool,
    /// What to say if nothing is ever recognised.
    unrecognised: Option<Box<Error>>,
    pub(super) templates: Templates,
    /// The part that the last payload only added a fragment to, if that payload fits the last template.
    pub(super) streak: Option<u32>,
    #[cfg(test)]
    pub(super) full_reads: usize,
}

impl Sink for Pipeline {
    #[inline(always)]
    fn max_payload(&self) -> usize {
        self.assembler.limits.payload_bytes
    }

    #[inline(always)]
    fn shortcut<'a>(&mut self, mut input: &'a [u8]) -> Result<&'a [u8], Halt> {
        while let Some(len) = self.take_match(input, None)? {
            input = skip_line_ends(&input[len..]);
            if input.is_empty() {
                break;
            }
        }
        Ok(input)
    }

    #[inline(always)]
    fn payload(&mut self, frame: &Frame<'_>) -> Result<Result<usize, Fault>, Halt> {
        // One with an envelope has been through the shortcut.
        if frame.envelope.is_none() {
            if let Some(len) = self.take_match(frame.data, Some(frame))? {
                return Ok(Ok(len));
            }
        }
        self.read_in_full(frame)
    }

    fn keep_alive(&mut self) {
        self.assembler.records.push(Record::KeepAlive);
    }
}

/// Whether a match that ends at `end` is all of its frame, or all of a line that is surely within the limit.
#[inline(always)]
fn can_take(input: &[u8], end: usize, frame: Option<&Frame<'_>>, max_payload: usize) -> bool {
    match frame {
        None => mostly(end <= max_payload) && mostly(matches!(byte_at(input, end), b'\n' | b'\r')),
        Some(frame) => {
            end == input.len() || frame.extent == Extent::Open || input[end..].iter().copied().all(json::is_space)
        }
    }
}

impl Pipeline {
    #[inline]
    pub(super) const fn new(dialect: Dialect, is_detecting: bool) -> Self {
        Self {
            state: State::Reading,
            assembler: Assembler::new(dialect),
            reports_payloads: false,
            uses_templates: true,
            is_recognised: false,
            is_detecting,
            has_marker: false,
            began_with_reply: false,
            unrecognised: None,
            templates: Templates::new(),
            streak: None,
            #[cfg(test)]
            full_reads: 0,
        }
    }

    /// Takes the event at the start of `input`, or the payload of `frame`, if a template matches it.
    /// Returns its length.
    #[inline(always)]
    fn take_match(&mut self, input: &[u8], frame: Option<&Frame<'_>>) -> Result<Option<usize>, Failed> {
        // The hot path: one more fragment for the part that got the last one.
        if let Some(part) = self.streak {
            let found = self.templates.match_fragment(input, frame);
            if let Some((len, content)) =
                found.filter(|&(len, _)| can_take(input, len, frame, self.assembler.limits.payload_bytes))
            {
                return match self.assembler.append_again(part, input, content) {
                    Ok(()) => Ok(Some(len)),
                    Err(refusal) => Err(self.refuse(refusal)),
                };
            }
        }
        if self.templates.has_any() { self.take_any_match(input, frame) } else { Ok(None) }
    }

    #[inline(never)]
    fn take_any_match(&mut self, input: &[u8], frame: Option<&Frame<'_>>) -> Result<Option<usize>, Failed> {
        let max_payload = self.assembler.limits.payload_bytes;
        // A miss may leave another template last, or another index in its slots.
        let found = self.templates.find(input, frame, self.streak.take().is_some());
        let Some(found) = found.filter(|found| can_take(input, found.range.end, frame, max_payload)) else {
            return Ok(None);
        };
        if self.reports_payloads {
            self.assembler.record_payload(&input[found.range.clone()]);
        }
        let len = found.range.end;
        if let Err(refusal) = self.assembler.apply(found.deltas, &found.payload) {
            return Err(self.refuse(refusal));
        }
        self.start_streak();
        Ok(Some(len))
    }

    /// After a payload that fits the last template.
    #[inline(always)]
    fn start_streak(&mut self) {
        if self.templates.is_at_lone_fragment() && !self.reports_payloads {
            self.streak = self.assembler.last_appended();
        }
    }

    #[inline(never)]
    fn read_in_full(&mut self, frame: &Frame<'_>) -> Result<Result<usize, Fault>, Halt> {
        #[cfg(test)]
        {
            self.full_reads += 1;
        }
        self.streak = None;
        self.assembler.expect_chunks_of(frame.data.len());
        let preamble = self.templates.preamble_in(frame.data);
        let mut reader =
            Reader::new(frame, Script::new(&self.assembler.limits, self.templates.is_learning()), preamble);
        let len = match reader.run(self.assembler.dialect.wire().read) {
            Ok(len) => len,
            fault => return Ok(fault),
        };
        let script = &mut reader.script;
        self.is_recognised |= script.is_recognised;
        if !self.is_recognised {
            self.check_dialect(frame, len, script)?;
        }
        if script.overflowed {
            return Err(self.refuse(Refusal::Limit(Limit::Parts)).into());
        }
        let payload = Payload { bytes: &frame.data[..len], slots: &script.slots };
        if self.reports_payloads {
            self.assembler.record_payload(payload.bytes);
        }
        if script.identity != Identity::default() {
            self.assembler.identify(script.identity, &payload).map_err(|refusal| self.refuse(refusal))?;
        }
        self.assembler.apply(&script.deltas, &payload).map_err(|refusal| self.refuse(refusal))?;
        if script.ending != Ending::None || frame.name == b"error" {
            self.follow_ending(script.ending, frame.name, &payload)?;
        } else if self.uses_templates && self.is_recognised && self.templates.learn(frame, len, script) {
            self.start_streak();
        }
        Ok(Ok(len))
    }

    /// Until a payload is recognised, each may show that this is another dialect, or no response at all.
    #[inline(never)]
    fn check_dialect(&mut self, frame: &Frame<'_>, len: usize, script: &mut Script) -> Result<(), Halt> {
        let (dialect, body) = (self.assembler.dialect, &frame.data[..len]);
        let is_error = matches!(script.ending, Ending::Error(_));
        let read_as = |other: Dialect| {
            let mut reader = Reader::new(frame, Script::new(&self.assembler.limits, false), 0);
            let is_sound = reader.run(other.wire().read).is_ok();
            (is_sound && reader.script.is_recognised).then_some((other, reader.script))
        };
        match Dialect::ALL.iter().copied().filter(|&other| other != dialect).find_map(read_as) {
            Some((other, its_script)) if self.is_detecting => {
                (self.assembler.dialect, self.is_recognised, *script) = (other, true, its_script);
                return Ok(());
            }
            Some((other, _)) if !is_error => {
                let cause = format!("this looks like the {other} dialect, not {dialect}");
                return Err(self.fail(Error::foreign(cause, body, Some(other))).into());
            }
            _ => {}
        }
        let text = lossy(body);
        let explains = || ["message", "detail"].iter().any(|key| node::member(&text, key).is_some());
        if !is_error && frame.carrier == Carrier::Body {
            return Err(self.fail(Error::from_provider(&text, None, None)).into());
        } else if self.unrecognised.is_none() {
            self.unrecognised = Some(Box::new(match frame.carrier == Carrier::Host || explains() {
                true => Error::from_provider(&text, None, None),
                false => Error::foreign(format!("no event is of the {dialect} dialect"), body, None),
            }));
        }
        Ok(())
    }

    #[inline(never)]
    fn follow_ending(&mut self, ending: Ending, event_name: &[u8], payload: &Payload<'_>) -> Result<(), Halt> {
        let description = match ending {
            Ending::Error(description) => description,
            _ if event_name == b"error" => None,
            Ending::None => return Ok(()),
            Ending::Reply => {
                self.began_with_reply |= self.assembler.payload_count() == 1;
                return Ok(());
            }
            Ending::Marker => {
                self.has_marker = true;
                return Ok(());
            }
            Ending::Trailer => return if self.has_marker { Err(Halt::Eof) } else { Ok(()) },
            Ending::Last => {
                self.has_marker = true;
                return Err(Halt::Eof);
            }
        };
        let description = description.map(|slot| payload.raw(slot));
        let error = Error::from_provider(&lossy(payload.bytes), description.as_deref(), None);
        Err(self.fail(error).into())
    }

    #[cold]
    fn refuse(&mut self, refusal: Refusal) -> Failed {
        self.fail(match refusal {
            Refusal::Limit(limit) => Error::limit(limit, &self.assembler.limits),
            Refusal::ChoiceIndex => Error::foreign("a choice's index is negative or huge".into(), b"", None),
        })
    }

    #[cold]
    fn fail(&mut self, error: Error) -> Failed {
        self.assembler.abort();
        self.state = State::Failed(error);
        Failed
    }

    /// Ends the stream, one way or the other.
    #[inline(never)]
    pub(super) fn halt(&mut self, halt: Halt) {
        let limit = |limit| Error::limit(limit, &self.assembler.limits);
        let error = match halt {
            Halt::Sink => None,
            Halt::Eof => self.end(),
            Halt::Done => {
                self.has_marker |= self.assembler.dialect.wire().end_marker == EndMarker::Done;
                self.end()
            }
            Halt::Provider(report) => Some(Error::from_provider(&report.body, None, report.kind)),
            Halt::Malformed(malformed) => Some(Error::malformed(*malformed)),
            Halt::Cut => Some(Error::truncated("the input ends in the middle of an event")),
            Halt::TooLarge => Some(limit(Limit::PayloadBytes)),
            Halt::TooDeep => Some(limit(Limit::Depth)),
        };
        if let Some(error) = error {
            self.fail(error);
        }
    }

    /// Returns an error that is still to be reported.
    fn end(&mut self) -> Option<Error> {
        if !self.is_recognised && (self.unrecognised.is_some() || !self.has_marker) {
            return Some(
                self.unrecognised.take().map_or_else(|| Error::truncated("the body has no events"), |error| *error),
            );
        }
        let is_reply = self.began_with_reply && self.assembler.payload_count() == 1;
        let expects_marker = self.assembler.dialect.wire().end_marker != EndMarker::None;
        self.state = match (self.assembler.end(self.has_marker || is_reply, is_reply, expects_marker), self.has_marker)
        {
            (true, _) => State::Complete,
            (false, true) => {
                State::Failed(Error::truncated("the stream ends in the middle of a call, and gives no reason"))
            }
            (false, false) => State::Failed(Error::truncated("the input ends before the response does")),
        };
        None
    }
}

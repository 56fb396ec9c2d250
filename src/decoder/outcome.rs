//! Decides how a stream ends: complete, failed, or not of its dialect at all.

use alloc::{boxed::Box, format};

use super::pipeline::Pipeline;
use crate::{
    assemble::{Record, Refusal},
    delta::{Ending, Payload, Reader, Script},
    dialect::EndMarker,
    error::Error,
    frame::{Carrier, Frame, Halt},
    json::{node, text::lossy},
    limits::Limit,
    turn::Dialect,
};

#[derive(Debug)]
pub(super) enum State {
    Reading,
    Complete,
    Failed(Error),
}

/// The state has the error.
pub(super) struct Failed;

impl From<Failed> for Halt {
    fn from(Failed: Failed) -> Self {
        Self::Sink
    }
}

impl Pipeline {
    /// Until a payload is recognised, each may show that this is another dialect, or no response at all.
    #[inline(never)]
    pub(super) fn check_dialect(&mut self, frame: &Frame<'_>, len: usize, script: &mut Script) -> Result<(), Halt> {
        let (dialect, body) = (self.assembler.dialect, &frame.data[..len]);
        let is_error = matches!(script.ending, Ending::Error(_));
        let read_as = |other: Dialect| {
            let mut reader = Reader::new(frame, Script::new(self.assembler.limits.parts, false), 0, &|_, _| None);
            let is_sound = reader.run(other.wire().read).is_ok();
            (is_sound && reader.script.is_recognised).then_some((other, reader.script))
        };
        let may_be_meant = |&other: &Dialect| other != dialect && (self.is_detecting || !is_error);
        match Dialect::ALL.iter().copied().filter(may_be_meant).find_map(read_as) {
            Some((other, its_script)) if self.is_detecting => {
                (self.assembler.dialect, self.is_recognised, *script) = (other, true, its_script);
                return Ok(());
            }
            Some((other, _)) => {
                let cause = format!("this looks like the {other} dialect, not {dialect}");
                return Err(self.fail(Error::foreign(cause, body, Some(other))).into());
            }
            None => {}
        }
        let text = lossy(body);
        let explains = || node::pick(&text, ["message", "detail"]) != [None; 2];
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
    pub(super) fn follow_ending(
        &mut self,
        ending: Ending,
        event_name: &[u8],
        payload: &Payload<'_>,
    ) -> Result<(), Halt> {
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
    pub(super) fn refuse(&mut self, refusal: Refusal) -> Failed {
        self.fail(match refusal {
            Refusal::Limit(limit) => Error::limit(limit, &self.assembler.limits),
            Refusal::ChoiceIndex => Error::foreign("a choice's index is negative or huge".into(), b"", None),
        })
    }

    #[cold]
    fn fail(&mut self, error: Error) -> Failed {
        self.assembler.abort();
        self.streak = None;
        self.state = State::Failed(error);
        Failed
    }

    /// Each call to a failed decoder gives the error as its last event.
    #[inline(never)]
    pub(super) fn queue_failure(&mut self) {
        let records = &mut self.assembler.records;
        if matches!(self.state, State::Failed(_)) && !matches!(records.last(), Some(Record::Failure)) {
            records.push(Record::Failure);
        }
    }

    /// Ends the stream, one way or the other.
    #[cold]
    #[inline(never)]
    pub(super) fn halt(&mut self, halt: Halt) {
        self.streak = None;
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

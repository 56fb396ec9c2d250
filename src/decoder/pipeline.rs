//! Takes each payload from a template or a dialect's reader to the assembler.

use alloc::boxed::Box;

use super::outcome::{Failed, State};
use crate::{
    assemble::{Assembler, Record, Refusal},
    delta::{Delta, Ending, Payload, Reader, Repeat, Script},
    error::Error,
    frame::{Extent, Frame, Halt, Sink},
    hint::{mostly, rarely},
    json::{self, cursor::Fault, scan::byte_at},
    limits::Limit,
    sse::lines::{has_line_end, is_line_end, skip_line_ends},
    template::Templates,
};

pub(super) struct Pipeline {
    pub(super) state: State,
    pub(super) assembler: Assembler,
    pub(super) reports_payloads: bool,
    pub(super) uses_fast_path: bool,
    /// Whether any payload has held something of the dialect's.
    pub(super) is_recognised: bool,
    pub(super) is_detecting: bool,
    pub(super) has_marker: bool,
    /// Whether the first payload was a whole reply.
    pub(super) began_with_reply: bool,
    /// Whether every payload so far had to end with its line, so that nothing kept from one holds a line end.
    has_read_only_lines: bool,
    /// What to say if nothing is ever recognised.
    pub(super) unrecognised: Option<Box<Error>>,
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
    fn shortcut(&mut self, input: &[u8]) -> Result<Option<usize>, Halt> {
        Ok(self.take_match(input, None)?)
    }

    #[inline(always)]
    fn take_if_like_last(&mut self, frame: &Frame<'_>) -> Result<bool, Halt> {
        Ok(self.continue_streak(frame.data, Some(frame))?.is_some())
    }

    #[inline(never)]
    fn payload(&mut self, frame: &Frame<'_>) -> Result<Result<usize, Fault>, Halt> {
        // One with an envelope has been through the shortcut.
        if frame.envelope.is_none() {
            if let Some(len) = self.continue_streak(frame.data, Some(frame))? {
                return Ok(Ok(len));
            } else if let Some(len) = self.take_match(frame.data, Some(frame))? {
                return Ok(Ok(len));
            }
        }
        self.read_in_full(frame)
    }

    #[inline(always)]
    fn unmatched_payload(&mut self, frame: &Frame<'_>) -> Result<Result<usize, Fault>, Halt> {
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
        None => mostly(end <= max_payload) && mostly(is_line_end(byte_at(input, end))),
        Some(frame) => {
            end == input.len() || frame.extent == Extent::Open || input[end..].iter().copied().all(json::is_space)
        }
    }
}

impl Pipeline {
    #[inline]
    pub(super) const fn new() -> Self {
        Self {
            state: State::Reading,
            assembler: Assembler::new(),
            reports_payloads: false,
            uses_fast_path: true,
            is_recognised: false,
            is_detecting: false,
            has_marker: false,
            began_with_reply: false,
            has_read_only_lines: true,
            unrecognised: None,
            templates: Templates::new(),
            streak: None,
            #[cfg(test)]
            full_reads: 0,
        }
    }

    /// Takes the event at the start of `input`, or the payload of `frame`, if a template matches it.
    /// Returns where the payload ends.
    #[inline(always)]
    fn take_match(&mut self, input: &[u8], frame: Option<&Frame<'_>>) -> Result<Option<usize>, Failed> {
        // Failing this test leaves a streak as it is, so one can outlast a comment, or an event that a chunk cuts.
        if self.templates.may_match(input, frame, self.streak.is_some()) {
            self.take_any_match(input, frame)
        } else {
            Ok(None)
        }
    }

    /// Takes the events at the start of `input` that continue the streak, and returns the rest. An event that is refused
    /// stays in that, so the next step finds the failure and queues it.
    #[inline(never)]
    pub(super) fn follow_streak<'a>(&mut self, mut input: &'a [u8]) -> &'a [u8] {
        while let Ok(Some(len)) = self.continue_streak(input, None) {
            input = skip_line_ends(&input[len..]);
            if input.is_empty() {
                break;
            }
        }
        input
    }

    /// The hot path: as `take_match`, for one more fragment of the part that got the last one.
    #[inline(always)]
    fn continue_streak(&mut self, input: &[u8], frame: Option<&Frame<'_>>) -> Result<Option<usize>, Failed> {
        let Some(part) = self.streak else { return Ok(None) };
        let (templates, max_payload) = (&mut self.templates, self.assembler.limits.payload_bytes);
        let appended = self.assembler.append_again(
            part,
            input,
            #[inline(always)]
            |appender| {
                let end = templates.match_fragment(
                    input,
                    frame,
                    #[inline(always)]
                    |at| appender.begin(input, at),
                );
                end.filter(|&end| can_take(input, end, frame, max_payload))
            },
        );
        appended.map_err(|refusal| self.refuse(refusal))
    }

    #[inline(never)]
    fn take_any_match(&mut self, input: &[u8], frame: Option<&Frame<'_>>) -> Result<Option<usize>, Failed> {
        let max_payload = self.assembler.limits.payload_bytes;
        // A miss may leave another template last, or another index in its slots.
        let ends_streak = self.streak.take().is_some();
        let found = self.templates.find(input, frame, ends_streak);
        let Some(found) = found.filter(|found| can_take(input, found.range.end, frame, max_payload)) else {
            return Ok(None);
        };
        if rarely(self.reports_payloads) {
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

    #[inline(always)]
    fn read_in_full(&mut self, frame: &Frame<'_>) -> Result<Result<usize, Fault>, Halt> {
        #[cfg(test)]
        {
            self.full_reads += 1;
        }
        self.streak = None;
        self.has_read_only_lines &= frame.extent == Extent::Line;
        let preamble = self.templates.preamble_in(frame.data);
        let find_repeat = |kind, bytes: &[u8]| self.find_repeat(kind, bytes);
        let is_learning = self.templates.is_learning();
        let mut reader =
            Reader::new(frame, Script::new(self.assembler.limits.parts, is_learning), preamble, &find_repeat);
        reader.script.wants_address = self.assembler.doubts_indexes();
        reader.script.may_be_reply = self.assembler.payload_count() == 0;
        let len = match reader.run(self.assembler.dialect.wire().read) {
            Ok(len) => len,
            fault => return Ok(fault),
        };
        let script = &mut reader.script;
        if rarely(!self.is_recognised | script.overflowed | script.has_summary | self.reports_payloads) {
            self.admit(frame, len, script)?;
        }
        let payload = Payload { bytes: &frame.data[..len], slots: &script.slots };
        if script.identity.says_anything() {
            self.assembler.identify(script.identity, &payload).map_err(|refusal| self.refuse(refusal))?;
        }
        self.assembler.apply(&script.deltas, &payload).map_err(|refusal| self.refuse(refusal))?;
        if rarely(script.ending != Ending::None || frame.name == b"error") {
            self.follow_ending(script.ending, frame.name, &payload)?;
        } else if rarely(self.assembler.doubts_indexes()) && script.deltas.iter().any(Delta::names_item) {
            // A template would let a fragment's item id pass unread.
            self.templates.forget();
        } else if mostly(self.uses_fast_path && self.is_recognised) && self.templates.learn(frame, len, script) {
            self.start_streak();
        }
        Ok(Ok(len))
    }

    /// The length of the known value that `bytes` start with.
    pub(super) fn find_repeat(&self, kind: Repeat, bytes: &[u8]) -> Option<usize> {
        // A line end that was sound in a payload of several lines would end this one.
        let is_usable = |known: &[u8]| !known.is_empty() && (self.has_read_only_lines || !has_line_end(known));
        let len_of = |known: &[u8]| (bytes.starts_with(known) && is_usable(known)).then_some(known.len());
        match kind {
            Repeat::Extra if self.uses_fast_path => self.assembler.cumulative_extras().find_map(len_of),
            Repeat::Extra => None,
            // A rule more than a shortcut, as it leaves deltas out, so it holds without the fast path too.
            Repeat::Part(number) => self.assembler.kept_by_closed_part(number).and_then(len_of),
            Repeat::Echo => len_of(self.templates.echo()),
        }
    }

    /// What only a first or an unusual payload needs before it is applied.
    #[inline(never)]
    fn admit(&mut self, frame: &Frame<'_>, len: usize, script: &mut Script) -> Result<(), Halt> {
        self.assembler.expect_events_of(frame.data.len() - len);
        if !self.is_recognised {
            self.is_recognised = script.is_recognised;
            if rarely(!self.is_recognised) {
                self.check_dialect(frame, len, script)?;
            }
            self.unrecognised.take_if(|_| self.is_recognised);
        }
        if script.overflowed {
            return Err(self.refuse(Refusal::Limit(Limit::Parts)).into());
        }
        if script.has_summary {
            self.assembler.pair_summary(&mut script.deltas, &Payload { bytes: frame.data, slots: &script.slots });
        }
        if rarely(self.reports_payloads) {
            self.assembler.record_payload(&frame.data[..len]);
        }
        Ok(())
    }
}

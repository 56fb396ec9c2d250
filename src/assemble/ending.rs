//! How a stream ends: whether it is complete, the last verdicts, and the turn.
//!
//! It is complete with both an end marker and a finish reason, or with either and no call left open for no stated
//! reason. Its end is clean for a call if the reason is a normal one, or if there is a marker and no reason. Without
//! a marker, the reason must come with or after the call's last entry.

use alloc::vec::Vec;
use core::mem;

use super::{Assembler, Record, calls::Evidence, verdict::Reading};
use crate::{
    hint::rarely,
    json::text::into_lossy,
    turn::{BrokenReason, Choice, FinishReason, Kept, Lane, Quirk, Turn},
};

impl Assembler {
    /// Ends a stream whose framing is intact. Returns whether it is complete.
    pub(crate) fn end(&mut self, has_marker: bool, is_reply: bool, expects_marker: bool) -> bool {
        let has_reasons = !self.choices.is_empty() && self.choices.iter().all(|choice| choice.finish.is_some());
        let mut is_complete = has_marker || has_reasons;
        if is_reply {
            // All of it came with its reason, so that shows nothing.
            self.choices.iter_mut().for_each(|choice| choice.interrupted_in = None);
        }
        self.settle_calls(is_complete.then_some(has_marker));
        if is_complete && !is_reply && !(has_marker && has_reasons) {
            is_complete = !self.parts().any(|part| self.is_left_open(part, has_marker));
            if is_complete && expects_marker {
                self.quirks.insert(if has_marker { Quirk::FinishReasonMissing } else { Quirk::EndMarkerMissing });
            }
        }
        self.conclude(is_complete.then_some(has_marker));
        is_complete
    }

    /// Ends a stream that failed.
    pub(crate) fn abort(&mut self) {
        self.settle_calls(None);
        self.conclude(None);
    }

    pub(super) fn parts(&self) -> core::ops::Range<u32> {
        0..self.drafts.len() as u32
    }

    /// `marker` says whether a complete stream had one, and is `None` for a stream that failed.
    #[inline(always)]
    pub(super) fn evidence(&self, part: u32, marker: Option<bool>) -> Evidence {
        let draft = self.draft(part);
        let Some(choice) = self.choice_at(draft.choice) else { return Evidence::None };
        let last_entry = draft.call.as_ref().map_or(draft.opened_in, |call| call.last_entry);
        if let Some(interrupted_in) = choice.interrupted_in {
            // Some servers close the JSON of a call that was still being written.
            if interrupted_in <= last_entry && choice.latest[Lane::Call as usize] == Some(part) {
                return Evidence::Cut;
            } else if draft.opened_in <= interrupted_in {
                return Evidence::None;
            }
        }
        let Some(has_marker) = marker else { return Evidence::None };
        let is_clean = choice
            .finish
            .as_ref()
            .map_or(has_marker, |finish| finish.reason.is_normal() && (has_marker || choice.finished_in >= last_entry));
        if is_clean { Evidence::Whole } else { Evidence::None }
    }

    fn is_left_open(&mut self, part: u32, has_marker: bool) -> bool {
        let draft = self.draft(part);
        let finish = self.choice_at(draft.choice).and_then(|choice| choice.finish.as_ref());
        if draft.lane != Lane::Call || finish.is_some_and(|finish| has_marker || !finish.reason.is_normal()) {
            return false;
        }
        match draft.verdict() {
            Some(verdict) => verdict.as_ref().is_err_and(|broken| broken.reason == BrokenReason::CutOff),
            None => {
                let reading = self.read_arguments(part, self.evidence(part, Some(has_marker)));
                matches!(reading, Reading::Empty | Reading::Broken(BrokenReason::CutOff))
            }
        }
    }

    /// Brings every text to its final form, and deals with slots that never got a name or an id.
    #[inline(always)]
    fn settle_calls(&mut self, marker: Option<bool>) {
        let (mut has_nameless, mut has_strays, mut has_disputes, mut has_blanks) = (false, false, false, false);
        for part in self.parts() {
            let has_paths = self.draft(part).call.as_ref().is_some_and(|call| call.paths.is_some());
            if rarely(has_paths) && self.evidence(part, marker) == Evidence::Whole {
                self.close_paths(part, true);
            }
            self.flush(part);
            has_nameless |= self.draft(part).is_nameless_call();
            has_blanks |= self.draft(part).is_blank_call();
            has_disputes |= self.is_disputed(part);
            has_strays |= self.draft(part).is_stray() && self.evidence(part, marker) == Evidence::Whole;
        }
        if has_disputes {
            self.settle_disputes();
        }
        if has_strays {
            self.drop_strays();
        }
        if has_nameless {
            self.settle_all_orphans(marker);
            self.doubt_calls_beside_nameless();
        }
        if has_blanks && self.drafts.len() > 1 {
            self.doubt_blank_calls();
        }
    }

    /// Lets out the half of a surrogate pair that a part may be holding back.
    #[inline(always)]
    pub(super) fn flush(&mut self, part: u32) {
        if rarely(self.draft(part).surrogates.is_waiting()) {
            // Past the limit, the replacement character is all that is lost.
            _ = self.write_with_care(part, |draft| draft.push_str(""));
        }
    }

    fn conclude(&mut self, marker: Option<bool>) {
        for part in self.parts() {
            if self.draft(part).open_call().is_some() {
                let reading = self.read_arguments(part, self.evidence(part, marker));
                self.end_call(part, reading);
            }
        }
        for draft in self.drafts.iter().filter(|draft| draft.lane == Lane::Call) {
            let place = self.choice_place(draft.choice);
            let finish = place.ok().and_then(|place| self.choices[place].finish.as_mut());
            finish.into_iter().filter(|f| f.reason.is_normal()).for_each(|f| f.reason = FinishReason::ToolCalls);
        }
        if !self.last_usage.is_empty() {
            *self.usage_mut().kept_mut() = Kept::of(into_lossy(mem::take(&mut self.last_usage)));
        }
        if marker.is_some() || self.usage.is_some() {
            self.start();
        }
        let finished = self.choices.iter().filter(|choice| choice.finish.is_some());
        self.records.extend(finished.map(|choice| Record::Finish { choice: choice.index }));
        self.records.extend(self.usage.as_ref().map(|_| Record::Usage));
    }

    /// Takes over the buffers of a stream that has ended.
    pub(crate) fn take_turn(&mut self) -> Turn {
        let dialect = self.dialect;
        let mut choices = Vec::with_capacity(self.choices.len());
        for draft in self.choices.iter_mut() {
            let (finish, extras, kept) =
                (draft.finish.take(), mem::take(&mut draft.extras), mem::take(&mut draft.kept));
            choices.push(Choice { dialect, index: draft.index, parts: Vec::new(), finish, extras, kept });
        }
        let drafts = mem::take(&mut self.drafts);
        if let [only] = &mut choices[..] {
            only.parts = Vec::with_capacity(drafts.len());
        }
        for (number, draft) in (0..).zip(drafts) {
            if let Ok(place) = choices.binary_search_by_key(&draft.choice, |choice| choice.index) {
                choices[place].parts.push(draft.into_part(number));
            }
        }
        Turn {
            dialect,
            id: self.last_id.take().or_else(|| self.id.take()),
            model: self.last_model.take().or_else(|| self.model.take()),
            choices,
            usage: self.usage.take(),
            quirks: self.quirks,
        }
    }
}

//! A part and a choice while they stream.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::{paths::Paths, restart::Boundaries};
use crate::{
    buffer::reserve,
    delta::{Payload, Shape, SlotId},
    hint::rarely,
    json::{
        text::{Surrogates, unescape_into},
        tokenizer::Tokenizer,
    },
    turn::{CallData, CallHead, CallKind, Extras, Finish, Kept, Lane, Part, Verdict},
};

/// The wire index of a part that came without one.
pub(super) const NO_INDEX: i64 = i64::MIN;

#[derive(Debug)]
pub(super) struct Draft {
    pub(super) choice: u32,
    pub(super) lane: Lane,
    pub(super) wire_index: i64,
    /// Only ever appended to, since queued events point into it. A call's moves into its verdict.
    pub(super) text: String,
    pub(super) surrogates: Surrogates,
    /// Whether a fragment needs nothing but to be appended.
    pub(super) is_direct: bool,
    pub(super) is_closed: bool,
    pub(super) is_cut: bool,
    /// Whether it was opened again after it had closed.
    pub(super) is_resumed: bool,
    /// Whether it is a message that has had a fragment while it was closed.
    pub(super) has_late_text: bool,
    pub(super) announcement: Announcement,
    /// The true text, where that is not what was streamed.
    pub(super) corrected: Option<String>,
    pub(super) kept: Kept,
    /// The number of the payload that opened it.
    pub(super) opened_in: u64,
    pub(super) call: Option<Box<Call>>,
}

/// Whether an `Opening::Added` was for a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Announcement {
    Missing,
    /// It was taken for a late one of another part. This part is blank, and takes whatever follows.
    Late,
    /// Each later statement of the item has had the same item id.
    Steady,
    /// Its item id turned out to be missing, or to change.
    Unsteady,
}

impl Announcement {
    #[inline(always)]
    pub(super) fn has_come(self) -> bool {
        matches!(self, Self::Steady | Self::Unsteady)
    }
}

#[derive(Debug, Default)]
pub(super) struct Call {
    /// Moves into the verdict.
    pub(super) head: CallHead,
    pub(super) is_started: bool,
    /// The head as its start event shows it, once it has changed.
    pub(super) preview: Option<Box<CallHead>>,
    pub(super) id_has_changed: bool,
    /// Whether its dialect gives every call an id.
    pub(super) expects_id: bool,
    /// The next arguments belong to a new call of the same name, with this id if any.
    pub(super) successor: Option<Option<Box<str>>>,
    /// Whether fragments that no call claims may be its own, if it has none.
    pub(super) may_lack_arguments: bool,
    /// Whether its arguments may have been meant for another call.
    pub(super) may_have_anothers: bool,
    /// How much of its arguments the fragments after its verdict repeat, and whether they hold anything else.
    pub(super) repeated_len: usize,
    pub(super) has_dropped_arguments: bool,
    pub(super) has_unindexed_fragments: bool,
    /// Whether its last snapshot was `{}`.
    pub(super) is_stated_empty: bool,
    /// The length of its first fragment, if that came as a JSON value and so was checked with its payload.
    checked_len: usize,
    pub(super) boundaries: Boundaries,
    /// The number of the last payload that added to it.
    pub(super) last_entry: u64,
    pub(super) paths: Option<Box<Paths>>,
    progress: Option<Box<Progress>>,
    pub(super) verdict: Option<Verdict>,
}

/// How far the arguments have been looked at, so that no byte is looked at twice.
#[derive(Debug, Default)]
struct Progress {
    tokenizer: Tokenizer,
    at: usize,
    is_broken: bool,
}

impl Call {
    fn data(&self) -> Option<&CallData> {
        self.verdict.as_ref().map(CallData::of)
    }

    pub(super) fn head(&self) -> &CallHead {
        self.data().map_or(&self.head, |data| &data.head)
    }

    /// For a change that the start event, which may still be queued, must not see.
    #[inline(always)]
    pub(super) fn head_mut(&mut self) -> &mut CallHead {
        if self.is_started && self.preview.is_none() {
            self.preview = Some(Box::new(self.head.clone()));
        }
        &mut self.head
    }
}

impl Draft {
    #[inline(always)]
    pub(super) fn new(choice: u32, lane: Lane, wire_index: i64, opened_in: u64) -> Self {
        Self {
            choice,
            lane,
            wire_index,
            text: String::new(),
            surrogates: Surrogates::default(),
            is_direct: false,
            is_closed: false,
            is_cut: false,
            is_resumed: false,
            has_late_text: false,
            announcement: Announcement::Missing,
            corrected: None,
            kept: Kept::default(),
            opened_in,
            call: None,
        }
    }

    /// Everything that fragments have brought.
    #[inline(always)]
    pub(super) fn streamed(&self) -> &str {
        if rarely(self.text.is_empty()) {
            self.call.as_ref().and_then(|call| call.data()).map_or("", |data| &data.streamed)
        } else {
            &self.text
        }
    }

    /// The text as it now stands, until a verdict takes it.
    pub(super) fn current(&self) -> &str {
        self.corrected.as_ref().unwrap_or(&self.text)
    }

    /// The call, unless it has its verdict or turned out to be the provider's own.
    pub(super) fn open_call(&self) -> Option<&Call> {
        self.call.as_deref().filter(|call| self.lane == Lane::Call && call.verdict.is_none())
    }

    pub(super) fn open_call_mut(&mut self) -> Option<&mut Call> {
        self.call.as_deref_mut().filter(|call| self.lane == Lane::Call && call.verdict.is_none())
    }

    /// Keeps an open call from running as `{}`.
    pub(super) fn doubt_emptiness(&mut self) {
        if let Some(call) = self.open_call_mut() {
            call.may_lack_arguments = true;
        }
    }

    /// Makes the next arguments those of a new call of the same name, with `id` if there is one.
    pub(super) fn expect_successor(&mut self, id: Option<&str>) {
        self.is_direct = false;
        if let Some(call) = self.open_call_mut() {
            call.successor = Some(id.map(Into::into));
        }
    }

    /// Whether it is free text that is done, though nothing shows yet that it is whole.
    pub(super) fn is_waiting_free_text(&self) -> bool {
        self.is_closed && self.open_call().is_some_and(|call| call.head.kind == CallKind::FreeText)
    }

    pub(super) fn verdict(&self) -> Option<&Verdict> {
        self.call.as_ref()?.verdict.as_ref()
    }

    pub(super) fn has_verdict(&self) -> bool {
        self.verdict().is_some()
    }

    pub(super) fn wire_id(&self) -> Option<&str> {
        self.call.as_ref()?.head().wire_id()
    }

    pub(super) fn name(&self) -> Option<&str> {
        Some(&*self.call.as_ref()?.head().name).filter(|name| !name.is_empty())
    }

    /// Whether an event that states `name`, or none, may be about it.
    pub(super) fn has_name(&self, name: Option<SlotId>, payload: &Payload<'_>) -> bool {
        name.is_none_or(|name| self.name() == Some(&payload.text(name)))
    }

    /// Whether the arguments are one whole JSON value. Free text never is.
    pub(super) fn arguments_are_closed(&mut self) -> bool {
        let Some(call) = &mut self.call else { return false };
        if call.head.kind == CallKind::FreeText {
            return false;
        }
        let Progress { tokenizer, at, is_broken } = &mut **call.progress.get_or_insert_default();
        while !*is_broken && *at < self.text.len() {
            *is_broken = tokenizer.scan(self.text.as_bytes(), at).is_err();
        }
        !*is_broken && tokenizer.is_closed()
    }

    /// The one copy of a fragment: from the caller's chunk to here.
    #[inline(never)]
    pub(super) fn push(&mut self, text: SlotId, payload: &Payload<'_>) {
        match payload.slot(text).shape {
            Shape::String => {
                unescape_into(payload.bytes, payload.slot(text).range(), &mut self.text, &mut self.surrogates)
            }
            shape => {
                let is_checked = shape == Shape::Filled && self.text.is_empty();
                self.push_str(&payload.text(text));
                if is_checked && let Some(call) = &mut self.call {
                    call.checked_len = self.text.len();
                }
            }
        }
    }

    /// Whether the arguments came whole, as an object with members, and so need no second look.
    pub(super) fn holds_checked_object(&self) -> bool {
        let is_all = self.call.as_ref().is_some_and(|call| call.checked_len == self.text.len());
        is_all && self.corrected.is_none() && self.text.starts_with('{')
    }

    pub(super) fn push_str(&mut self, text: &str) {
        reserve(&mut self.text, text.len());
        self.surrogates.flush(|c| self.text.push(c));
        self.text.push_str(text);
    }

    /// As `push_str` on an empty text, without the copy.
    pub(super) fn push_owned(&mut self, text: String) {
        (self.text, self.surrogates) = (text, Surrogates::default());
    }

    #[inline(always)]
    pub(super) fn into_part(self, number: u32) -> Part {
        let Self {
            lane, wire_index, text, corrected, kept, is_closed, is_cut, is_resumed, has_late_text, call, ..
        } = self;
        let call = call.and_then(|call| call.verdict).filter(|_| lane == Lane::Call);
        Part {
            number,
            lane,
            wire_index,
            text: corrected.unwrap_or(text),
            call,
            kept,
            is_closed,
            is_cut,
            is_resumed,
            has_late_text,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct ChoiceDraft {
    pub(super) index: u32,
    /// The last part, and the last of each lane.
    pub(super) last: Option<u32>,
    pub(super) latest: [Option<u32>; 5],
    /// For each lane, whether a delta has brought text to it.
    pub(super) has_streamed: [bool; 5],
    pub(super) finish: Option<Finish>,
    /// The number of the last payload that held a finish reason.
    pub(super) finished_in: u64,
    /// That of the first streamed one whose reason interrupted the model.
    pub(super) interrupted_in: Option<u64>,
    pub(super) extras: Extras,
    /// The places of the last few cumulative extras.
    pub(super) cumulative: Vec<usize>,
    pub(super) kept: Kept,
}

impl ChoiceDraft {
    pub(super) fn cumulative_extras(&self) -> impl Iterator<Item = &[u8]> {
        self.cumulative.iter().map(|&place| self.extras.get(place).json.as_bytes())
    }
}

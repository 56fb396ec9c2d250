//! Parts that a dialect opens and closes itself: blocks, and items that are stated again when they are done.

use alloc::{boxed::Box, string::String};

use super::{
    Applied, Assembler,
    calls::Evidence,
    index_value,
    parts::item_key,
    verdict::{Reading, is_empty_object},
};
use crate::{
    delta::{Closing, Head, Index, Opening, Payload, SlotId},
    json,
    turn::{BrokenReason, CallKind, Lane, Quirk},
};

/// What an `Open` is about.
enum Subject {
    New,
    Known(u32),
    /// A part that takes no more.
    Frozen,
    /// A start that fits a closed item. It is late or repeated, unless more follows it.
    Again,
}

impl Assembler {
    #[inline(never)]
    pub(super) fn open_block(
        &mut self,
        lane: Lane,
        index: Index,
        opening: Opening,
        head: Head,
        item: Option<SlotId>,
        payload: &Payload<'_>,
    ) -> Applied {
        let part = match self.subject(lane, index, opening, head, item, payload) {
            Subject::New => self.open(lane, index, payload)?,
            // A call that was withdrawn has had its end.
            Subject::Known(part) if lane == Lane::Call && self.draft(part).has_verdict() => {
                self.open(lane, index, payload)?
            }
            Subject::Known(part) => part,
            Subject::Frozen => {
                self.select_nothing();
                return Ok(());
            }
            // A blank part is left out of the turn, but takes whatever follows.
            Subject::Again => {
                let blank = self.open(lane, index, payload)?;
                if index == Index::Latest {
                    self.name_part(blank, [item, head.id], payload);
                }
                self.select_nothing();
                return Ok(());
            }
        };
        self.selected = Some(part);
        // Without an index, later events name a call by either of its ids.
        self.name_part(part, [item, head.id.filter(|_| index == Index::Latest)], payload);
        if lane != Lane::Call && self.draft(part).open_call().is_some_and(|call| call.is_started) {
            // Its final form is not for the client to run, but a call that has started must end.
            self.end_call(part, Reading::Broken(BrokenReason::Withdrawn));
        }
        let draft = self.draft_mut(part);
        (draft.lane, draft.is_direct) = (lane, false);
        if lane == Lane::Call {
            draft.call.get_or_insert_with(Box::default);
            self.state_head(part, head, payload)?;
        }
        Ok(())
    }

    /// Makes the rest of the current item's deltas do nothing.
    fn select_nothing(&mut self) {
        (self.selected, self.snapshot) = (None, None);
    }

    #[inline(always)]
    fn name_part(&mut self, part: u32, ids: [Option<SlotId>; 2], payload: &Payload<'_>) {
        ids.into_iter().flatten().for_each(|id| self.ids.insert(item_key(id, payload), part));
    }

    fn subject(
        &self,
        lane: Lane,
        index: Index,
        opening: Opening,
        head: Head,
        item: Option<SlotId>,
        payload: &Payload<'_>,
    ) -> Subject {
        let is_open = |part: &u32| !self.draft(*part).is_closed;
        match (index, opening) {
            (Index::Part(part), _) => return if is_open(&part) { Subject::Known(part) } else { Subject::Frozen },
            (Index::New, _) | (_, Opening::Summary) => return Subject::New,
            _ => {}
        }
        let has_index = index_value(index, payload).is_some();
        let id = head.id.map(|id| payload.text(id));
        let by_index = self.find(lane, index, payload).filter(|_| has_index);
        let by_item = item.and_then(|item| self.find_item(lane, item, payload));
        let by_id = || self.find_call(id.as_deref()?, None);
        let has_the_id = |part: &u32| id.is_some() && self.draft(*part).wire_id() == id.as_deref();
        let is_repeat = |part: &u32| if id.is_some() { has_the_id(part) } else { by_item == Some(*part) };
        // Some servers give every call one id, and with no index only the name then tells them apart.
        let has_the_name =
            |part: &u32| head.name.is_none_or(|name| self.draft(*part).name() == Some(&payload.text(name)));

        if opening != Opening::Done {
            let known = if has_index { by_index } else { by_item.or_else(by_id) };
            // Item ids can be missing, shared or new in each event, so they count last.
            let restated = || match &id {
                Some(id) => self.find_call(id, index_value(index, payload)),
                None => known.or_else(|| self.latest(lane).filter(|_| !has_index && item.is_none())),
            };
            let is_late = || opening == Opening::Added && restated().filter(has_the_name).is_some_and(|p| !is_open(&p));
            let is_unnamed_call =
                |part: &u32| self.draft(*part).lane == Lane::Call && self.draft(*part).name().is_none();
            return match known.filter(is_open) {
                Some(part) if is_repeat(&part) => Subject::Known(part),
                Some(part) if is_unnamed_call(&part) && is_late() => Subject::Frozen,
                Some(part) if is_unnamed_call(&part) => Subject::Known(part),
                _ if is_late() => Subject::Again,
                _ => Subject::New,
            };
        }
        let may_be_it = |part: &u32| is_open(part) || has_the_name(part);
        let by_ids = || by_item.or_else(by_id).filter(may_be_it);
        let without_index = || by_ids().or_else(|| self.latest(lane).filter(may_be_it)).filter(|_| !has_index);
        match by_index.filter(has_the_id).or_else(|| by_id().filter(is_open)).or(by_index).or_else(without_index) {
            Some(part) if is_open(&part) => Subject::Known(part),
            Some(part) if is_repeat(&part) => Subject::Frozen,
            _ => Subject::New,
        }
    }

    /// Here the last statement of a call's id and name wins.
    fn state_head(&mut self, part: u32, head: Head, payload: &Payload<'_>) -> Applied {
        let id = head.id.map(|id| payload.text(id)).filter(|id| self.draft(part).wire_id() != Some(id));
        let name = head.name.map(|name| payload.text(name)).filter(|name| self.draft(part).name() != Some(name));
        let namespace = head.namespace.map(|namespace| payload.text(namespace));
        self.charge([&name, &namespace].into_iter().flatten().map(|text| text.len()).sum())?;
        let Some(call) = self.drafts[part as usize].open_call_mut() else { return Ok(()) };
        if call.head.kind != head.kind {
            call.head_mut().kind = head.kind;
        }
        if let Some(name) = name {
            call.head_mut().name = name.into();
        }
        if let Some(namespace) = namespace {
            call.head.namespace = Some(namespace.into());
        }
        if let Some(id) = id {
            if call.is_started {
                self.quirks.insert(if call.head.wire_id().is_some() { Quirk::IdChanged } else { Quirk::IdLate });
            }
            self.set_id(part, &id)?;
        }
        self.start_if_named(part);
        Ok(())
    }

    pub(super) fn add_piece(&mut self, text: SlotId, payload: &Payload<'_>) {
        match &mut self.snapshot {
            Some(snapshot) if snapshot.is_empty() => *snapshot = payload.text(text).into(),
            Some(snapshot) => snapshot.push_str(&payload.text(text)),
            None => {}
        }
    }

    /// A valid snapshot replaces the fragments, but `""` and `{}` erase nothing.
    #[inline(never)]
    pub(super) fn apply_snapshot(&mut self, lane: Lane, index: Index, payload: &Payload<'_>) -> Applied {
        let Some(snapshot) = self.snapshot.replace(String::new()).filter(|text| !text.is_empty()) else {
            return Ok(());
        };
        let Some(part) = self.find_or_open(lane, index, payload)? else { return Ok(()) };
        let draft = self.draft(part);
        let is_json = draft.call.as_ref().is_some_and(|call| call.head.kind != CallKind::FreeText);
        if draft.is_closed || draft.current() == snapshot || (is_json && is_empty_object(&snapshot)) {
            return Ok(());
        }
        match snapshot.strip_prefix(draft.current()) {
            Some(_) if draft.text.is_empty() && draft.corrected.is_none() => {
                self.write_with_care(part, |draft| draft.push_owned(snapshot))
            }
            Some(rest) if !is_json || json::validate(draft.current()).is_err() => {
                self.write_with_care(part, |draft| draft.push_str(rest))
            }
            // A placeholder is no better than broken text: it could run as a call with no arguments.
            _ if is_json && !is_placeholder(draft.current()) && json::validate(&snapshot).is_err() => Ok(()),
            _ => {
                self.quirks.insert(Quirk::FragmentsReplaced);
                self.set_correction(part, snapshot)
            }
        }
    }

    pub(crate) fn kept_by_closed_part(&self, number: u32) -> Option<&[u8]> {
        self.drafts.get(number as usize).filter(|draft| draft.is_closed).map(|draft| draft.kept.as_str().as_bytes())
    }

    /// Ends a call now if its verdict is certain. An empty one waits to see how the stream ends.
    #[inline(never)]
    pub(super) fn close_block(&mut self, lane: Lane, index: Index, closing: Closing, payload: &Payload<'_>) {
        let Some(part) = self.find(lane, index, payload).filter(|&part| !self.draft(part).is_closed) else { return };
        if !self.close_paths(part, false) {
            return;
        }
        self.flush(part);
        let draft = self.draft_mut(part);
        (draft.is_closed, draft.is_direct) = (true, false);
        let evidence = match closing {
            _ if draft.open_call().is_none() => return,
            Closing::Stop => Evidence::None,
            Closing::Whole => Evidence::Whole,
            Closing::Cut => Evidence::Cut,
        };
        match self.read_arguments(part, evidence) {
            Reading::Empty => {}
            reading => self.end_call(part, reading),
        }
    }
}

/// It looks only at short text, since any number of snapshots may ask.
fn is_placeholder(text: &str) -> bool {
    text.len() <= 16 && (is_empty_object(text) || matches!(text.trim_ascii(), "" | "null"))
}

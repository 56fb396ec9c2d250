//! Parts that a dialect opens and closes itself: blocks, and items that are stated again when they are done.

use alloc::{boxed::Box, string::String};

use super::{
    Applied, Assembler,
    calls::Evidence,
    draft::{Announcement, NO_INDEX},
    index_value,
    parts::item_key,
    subject::Subject,
    verdict::{Reading, is_empty_object, is_placeholder},
};
use crate::{
    delta::{Closing, Head, Index, Opening, Payload, SlotId},
    json,
    turn::{BrokenReason, CallKind, Lane, Quirk},
};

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
        let subject = self.subject(lane, index, opening, head, item, payload);
        self.doubts_indexes |= self.casts_doubt(subject, lane, index, opening, payload);
        let part = match subject {
            Subject::New => {
                if lane == Lane::Call {
                    self.end_waiting_free_text();
                }
                self.open(lane, index, payload)?
            }
            // A call that was withdrawn has had its end.
            Subject::Known(part) if lane == Lane::Call && self.draft(part).has_verdict() => {
                self.open(lane, index, payload)?
            }
            Subject::Known(part) => {
                if opening == Opening::Start && self.draft(part).name().is_some() {
                    self.start_again(part, head);
                }
                part
            }
            Subject::Resumed(part) => {
                if let Some(index) = index_value(index, payload) {
                    self.move_index(index, part);
                }
                let draft = self.draft_mut(part);
                (draft.is_closed, draft.is_resumed) = (false, true);
                part
            }
            // Some gateways give a call's arguments only after its done item.
            Subject::Frozen(Some(part))
                if lane == Lane::Call
                    && self.draft(part).takes_arguments()
                    && self.draft(part).has_name(head.name, payload) =>
            {
                self.selected = Some(part);
                return Ok(());
            }
            Subject::Frozen(_) => {
                self.select_nothing();
                return Ok(());
            }
            // A blank part is left out of the turn, but takes whatever follows.
            Subject::Late => {
                let blank = self.open(lane, index, payload)?;
                self.draft_mut(blank).announcement = Announcement::Late;
                if index == Index::Latest {
                    self.name_part(blank, [item, head.id], payload);
                }
                self.select_nothing();
                return Ok(());
            }
        };
        self.selected = Some(part);
        let has_its_id = || item.is_some_and(|id| self.find_item(lane, id, payload) == Some(part));
        self.draft_mut(part).announcement = match self.draft(part).announcement {
            _ if opening == Opening::Added => Announcement::Steady,
            Announcement::Steady if !has_its_id() => Announcement::Unsteady,
            Announcement::Late => Announcement::Missing,
            unchanged => unchanged,
        };
        if let (NO_INDEX, Some(index)) = (self.draft(part).wire_index, index_value(index, payload)) {
            self.move_index(index, part);
        }
        // Without an index, later events name a call by either of its ids.
        self.name_part(part, [item, head.id.filter(|_| index == Index::Latest)], payload);
        if lane != Lane::Call {
            self.withdraw(part);
        }
        let draft = self.draft_mut(part);
        (draft.lane, draft.is_direct) = (lane, false);
        if lane == Lane::Call {
            draft.call.get_or_insert_with(Box::default);
            self.state_head(part, head, payload)?;
        }
        Ok(())
    }

    /// After whole arguments, a start with no id may begin another call. Only more arguments would show that.
    #[cold]
    fn start_again(&mut self, part: u32, head: Head) {
        self.quirks.insert(Quirk::NameRepeated);
        let draft = self.draft_mut(part);
        if head.id.is_none() && !is_placeholder(&draft.text) && draft.arguments_are_closed() {
            draft.expect_successor(None);
        }
    }

    /// Another call shows that free text which is done was not cut short.
    fn end_waiting_free_text(&mut self) {
        if let Some(part) = self.latest(Lane::Call).filter(|&part| self.draft(part).is_waiting_free_text()) {
            self.end_call(part, Reading::AsItIs);
        }
    }

    /// Makes the rest of the current item's deltas do nothing.
    fn select_nothing(&mut self) {
        (self.selected, self.snapshot) = (None, None);
    }

    #[inline(always)]
    pub(super) fn name_part<const N: usize>(&mut self, part: u32, ids: [Option<SlotId>; N], payload: &Payload<'_>) {
        ids.into_iter().flatten().for_each(|id| self.ids.insert(item_key(id, payload), part));
    }

    /// Here the last statement of a call's id and name wins.
    fn state_head(&mut self, part: u32, head: Head, payload: &Payload<'_>) -> Applied {
        let id = head.id.map(|id| payload.text(id)).filter(|id| self.draft(part).wire_id() != Some(id));
        let name = head.name.map(|name| payload.text(name)).filter(|name| self.draft(part).name() != Some(name));
        let namespace = head.namespace.map(|namespace| payload.text(namespace));
        self.charge([&name, &namespace].into_iter().flatten().map(|text| text.len()).sum())?;
        let Some(call) = self.drafts[part as usize].open_call_mut() else { return Ok(()) };
        call.is_stated_empty = false;
        if call.head.kind != head.kind {
            call.head_mut().kind = head.kind;
        }
        if let Some(name) = name {
            call.head_mut().name = name.into_owned();
        }
        if let Some(namespace) = namespace.filter(|namespace| call.head.namespace.as_deref() != Some(namespace)) {
            call.head_mut().namespace = Some(namespace.into());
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

    /// A valid snapshot replaces the fragments, but `""`, `{}` and `null` erase nothing.
    #[inline(never)]
    pub(super) fn apply_snapshot(&mut self, lane: Lane, index: Index, payload: &Payload<'_>) -> Applied {
        let Some(snapshot) = self.snapshot.replace(String::new()).filter(|text| !text.is_empty()) else {
            return Ok(());
        };
        let Some(part) = self.find_or_open(lane, index, payload)? else { return Ok(()) };
        let draft = self.draft_mut(part);
        // Only a whole item, which has a name and ids, can select a call that is done.
        if draft.is_closed && !(index == Index::Same && draft.takes_arguments()) {
            return Ok(());
        }
        let is_json = draft.call.as_ref().is_some_and(|call| call.head.kind != CallKind::FreeText);
        let is_empty = is_json && is_empty_object(&snapshot);
        if is_json && let Some(call) = &mut draft.call {
            call.is_stated_empty = is_empty;
        }
        if is_empty || draft.current() == snapshot {
            return Ok(());
        }
        let is_useless = |text| is_placeholder(text) || json::validate(text).is_err();
        match snapshot.strip_prefix(draft.current()) {
            Some(_) if draft.text.is_empty() && draft.corrected.is_none() => {
                if lane == Lane::Text {
                    self.take_back_late_text(part, &snapshot)?;
                }
                self.write_with_care(part, |draft| draft.push_owned(snapshot))
            }
            Some(rest) if !is_json || json::validate(draft.current()).is_err() => {
                self.write_with_care(part, |draft| draft.push_str(rest))
            }
            // The snapshot of a resumed text may state only what came since.
            None if draft.is_resumed && draft.current().ends_with(&snapshot) => Ok(()),
            None if draft.is_resumed => self.write_with_care(part, |draft| draft.push_str(&snapshot)),
            // A placeholder is no better than broken text: it could run as a call with no arguments.
            _ if is_json && !is_placeholder(draft.current()) && is_useless(&snapshot) => Ok(()),
            _ => {
                self.quirks.insert(Quirk::FragmentsReplaced);
                self.set_correction(part, snapshot)
            }
        }
    }

    /// The fragments of a message that was never announced have gone to the one before it, if they share an index.
    fn take_back_late_text(&mut self, part: u32, text: &str) -> Applied {
        let earlier = (0..part).rfind(|&earlier| self.draft(earlier).lane == Lane::Text);
        let Some(earlier) = earlier.filter(|&earlier| self.draft(earlier).has_late_text) else { return Ok(()) };
        let Some(own) = self.draft(earlier).current().strip_suffix(text).map(String::from) else { return Ok(()) };
        self.draft_mut(earlier).has_late_text = false;
        self.quirks.insert(Quirk::FragmentsReplaced);
        self.set_correction(earlier, own)
    }

    pub(crate) fn kept_by_closed_part(&self, number: u32) -> Option<&[u8]> {
        self.drafts.get(number as usize).filter(|draft| draft.is_closed).map(|draft| draft.kept.as_str().as_bytes())
    }

    /// Ends a call now if its verdict is certain. Any other waits to see how the stream ends.
    #[inline(never)]
    pub(super) fn close_block(&mut self, lane: Lane, index: Index, closing: Closing, payload: &Payload<'_>) {
        let can_close =
            |&part: &u32| self.is_open(part) || closing == Closing::Cut && self.draft(part).open_call().is_some();
        let Some(part) = self.find(lane, index, payload).filter(can_close) else { return };
        if !self.close_paths(part, false) {
            return;
        }
        self.flush(part);
        let draft = self.draft_mut(part);
        (draft.is_closed, draft.is_cut, draft.is_direct) = (true, closing == Closing::Cut, false);
        let evidence = match closing {
            _ if draft.open_call().is_none() => return,
            Closing::Done if draft.is_waiting_free_text() || self.is_disputed(part) => return,
            // It may be the rest of the call before it.
            Closing::Stop if self.is_orphan(part) => return,
            Closing::Stop | Closing::Done => Evidence::None,
            Closing::Whole => Evidence::Whole,
            Closing::Cut => Evidence::Cut,
        };
        match self.read_arguments(part, evidence) {
            Reading::Empty => {}
            Reading::Broken(BrokenReason::CutOff) if closing == Closing::Stop => {}
            reading => self.end_call(part, reading),
        }
    }
}

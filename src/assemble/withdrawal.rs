//! Calls that are not for the client to run after all. They leave the turn, and need no reply.

use core::mem;

use super::{Applied, Assembler, Record, verdict::Reading};
use crate::{
    delta::{Index, Payload, SlotId},
    turn::{BrokenReason, CallKind, Kept, Lane, Quirk},
};

impl Assembler {
    /// Ends a call that has started and is still open. Returns whether `part` is one.
    #[inline]
    pub(super) fn withdraw(&mut self, part: u32) -> bool {
        let is_started = self.draft(part).open_call().is_some_and(|call| call.is_started);
        if is_started {
            self.end_call(part, Reading::Broken(BrokenReason::Withdrawn));
        }
        is_started
    }

    /// As `withdraw`, for a call that has ended too, and nothing of the part goes back to the server.
    pub(super) fn discard(&mut self, part: u32) -> bool {
        if self.draft(part).lane == Lane::Call && self.draft(part).has_verdict() {
            self.records.push(Record::CallWithdrawn { part });
        }
        let is_withdrawn = self.withdraw(part);
        let draft = self.draft_mut(part);
        (draft.lane, draft.kept) = (Lane::Other, Kept::default());
        is_withdrawn
    }

    /// Arguments have come for a call that ended empty. A broken call takes its place, so that the model is told.
    #[cold]
    pub(super) fn break_if_ended_empty(&mut self, part: u32, payload: &Payload<'_>) -> Applied {
        let draft = self.draft_mut(part);
        let Some(Ok(call)) = draft.verdict() else { return Ok(()) };
        if draft.lane != Lane::Call || call.kind() != CallKind::Function || call.arguments() != "{}" {
            return Ok(());
        }
        let (head, kept) = (call.data.head.clone(), mem::take(&mut draft.kept));
        self.discard(part);
        let broken = self.open(Lane::Call, Index::New, payload)?;
        let draft = self.draft_mut(broken);
        (draft.call.get_or_insert_default().head, draft.kept, draft.is_closed) = (head, kept, true);
        self.end_call(broken, Reading::Broken(BrokenReason::Malformed));
        Ok(())
    }

    /// A response with another id takes over. Of the first, only text goes back.
    #[cold]
    pub(super) fn begin_again(&mut self, id: SlotId, payload: &Payload<'_>) -> Applied {
        let id = payload.text(id);
        if self.last_id.as_ref().or(self.id.as_ref()).is_some_and(|current| *current == id) {
            return Ok(());
        }
        self.charge(id.len())?;
        self.last_id = Some(id.into());
        self.quirks.insert(Quirk::ResponseRestarted);
        self.choices.iter_mut().for_each(|choice| (choice.finish, choice.interrupted_in) = (None, None));
        for draft in &mut self.drafts[self.withdrawn_until as usize..] {
            draft.is_cut |= draft.lane != Lane::Text;
        }
        self.withdraw_calls(None, payload)
    }

    /// Discards every call so far, whether or not it has ended.
    #[cold]
    pub(super) fn withdraw_calls(&mut self, next_model: Option<SlotId>, payload: &Payload<'_>) -> Applied {
        let end = self.parts().end;
        for part in mem::replace(&mut self.withdrawn_until, end)..end {
            if self.draft(part).lane == Lane::Call {
                self.discard(part);
            }
        }
        let Some(model) = next_model.map(|model| payload.text(model)) else { return Ok(()) };
        self.charge(model.len())?;
        self.last_model = Some(model.into());
        Ok(())
    }
}

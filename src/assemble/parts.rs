//! Finding a delta's part, opening it, and adding to it.

use alloc::{string::String, vec::Vec};
use core::hint::cold_path;

use super::{
    Applied, Assembler, Record, Refusal,
    draft::{Announcement, Draft, NO_INDEX},
    index_value,
    keys::{Key, hash, space},
    verdict::is_placeholder,
};
use crate::{
    buffer,
    delta::{Index, Payload, Shape, SlotId},
    hint::{mostly, rarely},
    json::text::Appender,
    limits::Limit,
    turn::{Lane, Quirk},
};

impl Assembler {
    #[inline(always)]
    pub(super) fn draft(&self, part: u32) -> &Draft {
        &self.drafts[part as usize]
    }

    #[inline(always)]
    pub(super) fn draft_mut(&mut self, part: u32) -> &mut Draft {
        &mut self.drafts[part as usize]
    }

    #[inline(always)]
    pub(super) fn is_open(&self, part: u32) -> bool {
        !self.draft(part).is_closed
    }

    #[inline(always)]
    pub(super) fn find(&self, lane: Lane, index: Index, payload: &Payload<'_>) -> Option<u32> {
        match index_value(index, payload) {
            Some(index) => self.indexes.get(Key::index(self.choice, lane, index)),
            None => self.find_without_index(lane, index, payload),
        }
    }

    #[inline(always)]
    fn find_without_index(&self, lane: Lane, index: Index, payload: &Payload<'_>) -> Option<u32> {
        let is_open = |part: &u32| self.is_open(*part) && self.draft(*part).lane == lane;
        match index {
            Index::Named(id) => {
                let may_have_another_id =
                    |part: &u32| is_open(part) && self.draft(*part).announcement != Announcement::Late;
                self.find_item(lane, id, payload).or_else(|| self.latest(lane).filter(may_have_another_id))
            }
            Index::Part(part) => Some(part),
            Index::Same => self.selected,
            Index::Latest => self.latest(lane),
            Index::Adjacent => self.choice_at(self.choice)?.last.filter(is_open),
            Index::Wire(_) | Index::Fixed(_) | Index::New => None,
        }
    }

    #[inline(always)]
    pub(super) fn latest(&self, lane: Lane) -> Option<u32> {
        self.choice_at(self.choice)?.latest[lane as usize]
    }

    pub(super) fn find_item(&self, lane: Lane, id: SlotId, payload: &Payload<'_>) -> Option<u32> {
        self.ids.get(item_key(id, payload)).filter(|&part| space(self.draft(part).lane) == space(lane))
    }

    /// `None` only for an `Index::Same` that means no part.
    #[inline(always)]
    pub(super) fn find_or_open(&mut self, lane: Lane, index: Index, payload: &Payload<'_>) -> Applied<Option<u32>> {
        match self.find(lane, index, payload) {
            None if index != Index::Same => self.open(lane, index, payload).map(Some),
            found => Ok(found),
        }
    }

    /// Opens a new part, which takes over `index`.
    pub(super) fn open(&mut self, lane: Lane, index: Index, payload: &Payload<'_>) -> Applied<u32> {
        if self.drafts.len() >= self.limits.parts.min(u32::MAX as usize) {
            return Err(Refusal::Limit(Limit::Parts));
        }
        let part = self.drafts.len() as u32;
        let choice = self.choice_mut()?;
        (choice.last, choice.latest[lane as usize]) = (Some(part), Some(part));
        let wire_index = index_value(index, payload);
        match (wire_index, index) {
            (Some(index), _) => self.indexes.insert(Key::index(self.choice, lane, index), part),
            (_, Index::Named(id)) if self.ids.get(item_key(id, payload)).is_none() => {
                self.ids.insert(item_key(id, payload), part)
            }
            _ => {}
        }
        if part == 0 {
            // Most turns have one or two parts.
            self.drafts = Vec::with_capacity(2);
        } else if self.drafts.len() == self.drafts.capacity() {
            // It doubles while that is cheap, and then grows by half.
            self.drafts.reserve_exact(self.drafts.len().clamp(3, 32).max(self.drafts.len() / 2));
        }
        self.drafts.push(Draft::new(self.choice, lane, wire_index.unwrap_or(NO_INDEX), self.payload_number));
        if lane == Lane::Call {
            let call = self.drafts[part as usize].call.get_or_insert_default();
            call.expects_id = index != Index::New && index != Index::Fixed(i32::MIN);
            call.last_entry = self.payload_number;
        }
        Ok(part)
    }

    #[inline(always)]
    pub(super) fn append(&mut self, lane: Lane, index: Index, text: SlotId, payload: &Payload<'_>) -> Applied {
        self.last_appended = self.find(lane, index, payload).filter(|&part| self.draft(part).is_direct);
        match self.last_appended {
            Some(part) => self.write(part, true, |draft| draft.push(text, payload)),
            None => self.append_with_care(lane, index, text, payload),
        }
    }

    /// The part that the last `Append` went to, if the next fragment for it needs no care.
    #[inline(always)]
    pub(crate) fn last_appended(&self) -> Option<u32> {
        self.last_appended
    }

    /// Applies the payload in `bytes`, if it is the same lone `Append` as the one before, but for its string. `read`
    /// shows that string to the appender, and returns where the payload ends. With `None`, the text stays as it was.
    #[inline(always)]
    pub(crate) fn append_again(
        &mut self,
        part: u32,
        bytes: &[u8],
        read: impl FnOnce(&mut Appender<'_>) -> Option<usize>,
    ) -> Applied<Option<usize>> {
        self.try_write(
            part,
            true,
            #[inline(always)]
            |draft| {
                let mut appender = Appender::new(&mut draft.text, &mut draft.surrogates);
                let len = read(&mut appender)?;
                appender.finish(bytes);
                Some(len)
            },
        )
    }

    #[inline(never)]
    pub(super) fn append_with_care(
        &mut self,
        lane: Lane,
        index: Index,
        text: SlotId,
        payload: &Payload<'_>,
    ) -> Applied {
        let Some(part) = self.find_or_open(lane, index, payload)? else { return Ok(()) };
        self.choice_mut()?.has_streamed[lane as usize] = true;
        if rarely(self.draft(part).has_verdict()) {
            let late = payload.text(text);
            self.draft_mut(part).note_late_fragment(&late);
            if !is_placeholder(&late) {
                self.break_if_ended_empty(part, payload)?;
            }
        }
        let part = self.split_off_successor(part, text, payload)?;
        self.write_with_care(part, |draft| draft.push(text, payload))?;
        let draft = self.draft_mut(part);
        if let Some(call) = &mut draft.call {
            call.has_unindexed_fragments |= !matches!(index, Index::Wire(_));
        }
        draft.has_late_text |= draft.is_closed && lane == Lane::Text;
        draft.is_direct = draft.corrected.is_none()
            && match draft.lane {
                Lane::Call => draft.open_call().is_some_and(|call| call.is_started && call.successor.is_none()),
                _ => draft.call.is_none(),
            };
        self.last_appended = draft.is_direct.then_some(part);
        Ok(())
    }

    /// Lets `push` add one fragment to a part in any state.
    pub(super) fn write_with_care(&mut self, part: u32, push: impl FnOnce(&mut Draft)) -> Applied {
        let draft = self.draft(part);
        // JSON that was not whole when its call closed has no verdict yet, and takes the rest late.
        if draft.has_verdict() || draft.is_waiting_free_text() {
            self.quirks.insert(Quirk::FragmentAfterEnd);
            return Ok(());
        }
        let is_started = draft.call.as_ref().is_none_or(|call| call.is_started);
        let start = draft.text.len();
        self.write(part, is_started, push)?;
        let Draft { text, corrected, .. } = self.draft_mut(part);
        let Some(corrected) = corrected else { return Ok(()) };
        corrected.push_str(&text[start..]);
        let added = text.len() - start;
        self.charge(added)
    }

    #[inline(always)]
    fn write(&mut self, part: u32, is_started: bool, push: impl FnOnce(&mut Draft)) -> Applied {
        let written = self.try_write(part, is_started, |draft| {
            push(draft);
            Some(())
        });
        written.map(drop)
    }

    /// Counts the fragment that `push` adds to a part, and queues its event. If `push` gives up, its text is taken back.
    #[inline(always)]
    fn try_write<T>(
        &mut self,
        part: u32,
        is_started: bool,
        push: impl FnOnce(&mut Draft) -> Option<T>,
    ) -> Applied<Option<T>> {
        let draft = &mut self.drafts[part as usize];
        let start = draft.text.len();
        let Some(outcome) = push(draft) else {
            cold_path();
            draft.text.truncate(start);
            return Ok(None);
        };
        let (end, is_reported) = (draft.text.len(), is_started && draft.lane != Lane::Other);
        if let Some(call) = &mut draft.call {
            call.boundaries.mark(start);
            call.last_entry = self.payload_number;
        }
        if let Err(refusal) = self.charge(end - start) {
            self.draft_mut(part).text.truncate(start);
            return Err(refusal);
        }
        if mostly(is_reported && end > start) {
            buffer::push(&mut self.records, Record::Fragment { part, start: start as u32, end: end as u32 });
        }
        Ok(Some(outcome))
    }

    /// Whole text from a server that may also have streamed it.
    #[inline(never)]
    pub(super) fn fall_back(&mut self, lane: Lane, index: Index, text: SlotId, payload: &Payload<'_>) -> Applied {
        let is_in_frozen_item = self.snapshot.is_none();
        let came_earlier = |part| self.draft(part).opened_in < self.payload_number;
        let is_repeat = is_in_frozen_item && self.latest(lane).is_some_and(came_earlier);
        if is_repeat || self.choice_at(self.choice).is_some_and(|choice| choice.has_streamed[lane as usize]) {
            return Ok(());
        }
        let Some(part) = self.find_or_open(lane, index, payload)? else { return Ok(()) };
        let draft = self.draft(part);
        if draft.text.is_empty() || draft.opened_in == self.payload_number {
            return self.write_with_care(part, |draft| draft.push(text, payload));
        }
        let text = payload.text(text);
        let new = text.trim_prefix(draft.current());
        self.write_with_care(part, |draft| draft.push_str(new))
    }

    #[inline(never)]
    pub(super) fn keep(&mut self, lane: Lane, index: Index, json: SlotId, payload: &Payload<'_>) -> Applied {
        let Some(part) = self.find_or_open(lane, index, payload)? else { return Ok(()) };
        if lane == Lane::Call && !self.is_open(part) && payload.slot(json).shape != Shape::Member {
            // A call goes back as its done item had it.
            return Ok(());
        }
        let raw = payload.raw(json);
        self.charge(raw.len())?;
        let kept = &mut self.drafts[part as usize].kept;
        let before = kept.as_str().len() + raw.len();
        match (payload.slot(json).shape, lane) {
            (Shape::Member, Lane::Other) => kept.add_piece(&raw),
            (Shape::Member, _) => kept.add(&raw),
            _ => kept.replace(&raw),
        }
        // What was replaced, or was a repeat, is not kept.
        self.kept_bytes = self.kept_bytes + kept.as_str().len() - before;
        Ok(())
    }

    pub(super) fn set_correction(&mut self, part: u32, text: String) -> Applied {
        self.charge(text.len())?;
        let draft = self.draft_mut(part);
        draft.is_direct = false;
        self.kept_bytes -= draft.corrected.replace(text).map_or(0, |old| old.len());
        Ok(())
    }
}

pub(super) fn item_key(id: SlotId, payload: &Payload<'_>) -> Key {
    Key::item_id(hash(0, payload.bytes(id)))
}

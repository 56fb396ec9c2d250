//! Items that their index may not lead to, since it came late, or another item has it too.
//!
//! A fragment goes by its index alone, which keeps it cheap, until a stream gives cause for doubt.

use super::{
    Applied, Assembler,
    draft::{Announcement, NO_INDEX},
    keys::Key,
    subject::Subject,
};
use crate::{
    delta::{Index, Opening, Payload, SlotId},
    turn::{Lane, Quirk},
};

impl Assembler {
    /// Whether fragments need a `Delta::Address`. Only an `Open` changes that.
    #[inline(always)]
    pub(crate) fn doubts_indexes(&self) -> bool {
        self.doubts_indexes
    }

    /// Whether an item is announced with no index or with that of an open one, or has begun unannounced.
    #[inline(always)]
    pub(super) fn casts_doubt(
        &self,
        subject: Subject,
        lane: Lane,
        index: Index,
        opening: Opening,
        payload: &Payload<'_>,
    ) -> bool {
        match (opening, subject) {
            (Opening::Added, Subject::New | Subject::Late) => {
                let is_taken = |lane| self.find(lane, index, payload).is_some_and(|part| self.is_open(part));
                // Ollama moves a message to the next index when reasoning interrupts it.
                index == Index::Latest || is_taken(lane) || lane == Lane::Reasoning && is_taken(Lane::Text)
            }
            (Opening::Added | Opening::Done, Subject::Known(part)) => !self.draft(part).announcement.has_come(),
            _ => false,
        }
    }

    /// Makes the index of a fragment lead to its item.
    #[inline(never)]
    pub(super) fn address(
        &mut self,
        lane: Lane,
        index: SlotId,
        item: Option<SlotId>,
        payload: &Payload<'_>,
    ) -> Applied {
        let (place, index) = (payload.slot(index).value, Index::Wire(index));
        let by_index = self.find(lane, index, payload);
        let by_item_id = item.and_then(|id| self.find_item(lane, id, payload));
        let announced = || self.latest(lane).filter(|&part| self.draft(part).announcement == Announcement::Steady);
        let own = by_item_id.filter(|&part| self.is_open_at(part, place));
        let is_interrupted =
            |&part: &u32| lane == Lane::Text && self.is_open(part) && self.latest(Lane::Reasoning) > Some(part);
        match (own, by_index, item) {
            (Some(part), ..) if own != by_index => self.move_index(place, part),
            (None, None, _) if let Some(part) = announced().filter(|&part| self.is_open_at(part, place)) => {
                self.move_index(place, part)
            }
            (None, None, _) if let Some(part) = by_item_id.filter(is_interrupted) => self.move_index(place, part),
            (None, Some(earlier), Some(_)) if by_item_id.is_none() && !self.is_open(earlier) => {
                self.quirks.insert(Quirk::IndexReused);
                let part = self.open(lane, index, payload)?;
                self.name_part(part, [item], payload);
            }
            _ => {}
        }
        self.charge_keys()
    }

    pub(super) fn move_index(&mut self, index: i64, part: u32) {
        let draft = &mut self.drafts[part as usize];
        self.quirks.insert(if draft.wire_index == NO_INDEX { Quirk::IndexMissing } else { Quirk::IndexReused });
        draft.wire_index = index;
        self.indexes.insert(Key::index(draft.choice, draft.lane, index), part);
    }

    /// Whether it is open, and has this index or none.
    pub(super) fn is_open_at(&self, part: u32, index: i64) -> bool {
        self.is_open(part) && [index, NO_INDEX].contains(&self.draft(part).wire_index)
    }
}

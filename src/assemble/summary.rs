//! Pairs the items of a final summary with the parts that were streamed, so that none is lost or counts twice.
//!
//! Servers may change ids and shift places, so ids decide first, then places, then order. A part that one item has
//! taken is never guessed for another.

use alloc::vec;

use super::Assembler;
use crate::{
    delta::{Delta, Head, Index, Opening, Payload, SlotId},
    turn::Lane,
};

/// A listed item that has no part yet.
#[derive(Clone, Copy)]
struct Item {
    lane: Lane,
    place: Index,
    head: Head,
    id: Option<SlotId>,
}

impl Assembler {
    /// Gives an `Index::Part` to each listed item that was streamed.
    pub(crate) fn pair_summary(&self, deltas: &mut [Delta], payload: &Payload<'_>) {
        if self.drafts.is_empty() {
            return;
        }
        let mut is_taken = vec![false; self.drafts.len()];
        for delta in &*deltas {
            if let Delta::Listed(part) = *delta {
                is_taken[part as usize] = true;
            }
        }
        let at_place = |item: Item| self.find(item.lane, item.place, payload);
        pair(deltas, &mut is_taken, |item, _| {
            let by_call_id = item.head.id.map(|id| payload.text(id)).and_then(|id| {
                let in_place = at_place(item).filter(|&part| self.draft(part).wire_id() == Some(&id));
                in_place.or_else(|| self.find_call(&id, None))
            });
            by_call_id.or_else(|| self.find_item(item.lane, item.id?, payload))
        });
        pair(deltas, &mut is_taken, |item, is_taken| {
            at_place(item).filter(|&part| !is_taken[part as usize] && self.draft(part).lane == item.lane)
        });
        let mut rest_by_lane = [(); 5].map(|()| self.parts());
        pair(deltas, &mut is_taken, |item, is_taken| {
            rest_by_lane[item.lane as usize].find(|&part| {
                !is_taken[part as usize] && self.draft(part).lane == item.lane && self.draft(part).wire_id().is_none()
            })
        });
    }
}

fn pair(deltas: &mut [Delta], is_taken: &mut [bool], mut find: impl FnMut(Item, &[bool]) -> Option<u32>) {
    for delta in deltas {
        if let Delta::Open { lane, index: place @ Index::Fixed(_), opening: Opening::Summary, head, item } = delta {
            if let Some(part) = find(Item { lane: *lane, place: *place, head: *head, id: *item }, is_taken) {
                (*place, is_taken[part as usize]) = (Index::Part(part), true);
            }
        }
    }
}

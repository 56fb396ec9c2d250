//! Pairs the items of a final summary with the parts that were streamed, so that only the other items are added.
//!
//! Servers may change or share ids, and shift places, so each rule takes only what the surer ones before it have left.

use alloc::{borrow::Cow, collections::BTreeMap, string::String, vec::Vec};
use core::mem;

use super::{
    Assembler,
    draft::{Announcement, Draft},
    keys::hash,
};
use crate::{
    delta::{Delta, Index, Opening, Payload, Shape},
    json::{cursor::Cursor, text::unescape},
    turn::{CallData, Lane, WireId},
};

/// A listed item, and the parts that it points to.
struct Item<'a> {
    /// Where its `Open` is among the deltas.
    open: usize,
    lane: Lane,
    name: Option<Cow<'a, str>>,
    call_id: Option<Cow<'a, str>>,
    by_place: Option<u32>,
    by_call_id: Option<u32>,
    by_item_id: Option<u32>,
}

struct Pairing<'a> {
    assembler: &'a Assembler,
    payload: &'a Payload<'a>,
    deltas: &'a mut [Delta],
    unpaired: Vec<Item<'a>>,
    is_taken: Vec<bool>,
}

impl Assembler {
    /// Gives an `Index::Part` to each listed item that was streamed.
    pub(crate) fn pair_summary(&self, deltas: &mut [Delta], payload: &Payload<'_>) {
        if self.drafts.is_empty() {
            return;
        }
        let mut pairing = Pairing::new(self, deltas, payload);
        pairing.pair(Pairing::by_sure_id);
        pairing.supply_members();
        if !pairing.unpaired.is_empty() {
            pairing.pair_by_text();
            pairing.pair(Pairing::by_any_id);
            pairing.pair(|pairing, item| item.by_place.filter(|&part| pairing.could_be(item, part)));
            pairing.pair_in_order();
            pairing.pair_pieces(Lane::Text);
            pairing.pair_pieces(Lane::Reasoning);
        }
    }
}

impl<'a> Pairing<'a> {
    fn new(assembler: &'a Assembler, deltas: &'a mut [Delta], payload: &'a Payload<'a>) -> Self {
        let is_blank = |draft: &Draft| draft.announcement == Announcement::Late && draft.text.is_empty();
        let (mut unpaired, mut is_taken) = (Vec::new(), Vec::from_iter(assembler.drafts.iter().map(is_blank)));
        for (open, delta) in deltas.iter().enumerate() {
            match *delta {
                Delta::Listed(part) => is_taken[part as usize] = true,
                Delta::Open { lane, index, opening: Opening::Summary, head, item } => {
                    let (name, call_id) =
                        (head.name.map(|name| payload.text(name)), head.id.map(|id| payload.text(id)));
                    let by_place = assembler.find(lane, index, payload);
                    let by_call_id = call_id.as_ref().and_then(|id| assembler.find_call(id, None));
                    let by_item_id = item.and_then(|id| assembler.find_item(lane, id, payload));
                    unpaired.push(Item { open, lane, name, call_id, by_place, by_call_id, by_item_id });
                }
                _ => {}
            }
        }
        Self { assembler, payload, deltas, unpaired, is_taken }
    }

    fn pair(&mut self, mut rule: impl FnMut(&Self, &Item<'_>) -> Option<u32>) {
        let mut items = mem::take(&mut self.unpaired);
        items.retain(|item| {
            let (Some(part), Delta::Open { index, .. }) = (rule(self, item), &mut self.deltas[item.open]) else {
                return true;
            };
            (*index, self.is_taken[part as usize]) = (Index::Part(part), true);
            false
        });
        self.unpaired = items;
    }

    /// An item that is done takes nothing from the summary, but for a member that is kept apart and that it lacks.
    fn supply_members(&mut self) {
        let mut listed = None;
        for delta in self.deltas.iter_mut() {
            match *delta {
                Delta::Open { index, .. } => listed = if let Index::Part(part) = index { Some(part) } else { None },
                Delta::Keep { ref mut index, json, .. }
                    if let Some(part) = listed.take()
                        && self.payload.slot(json).shape == Shape::Member =>
                {
                    let key = unescape(Cursor::new(self.payload.bytes(json)).key());
                    if self.assembler.draft(part).kept.member(&key).is_none_or(|value| value == "\"\"") {
                        *index = Index::Part(part);
                    }
                }
                _ => {}
            }
        }
    }

    fn is_free(&self, part: u32) -> bool {
        !self.is_taken[part as usize]
    }

    fn could_be(&self, item: &Item<'_>, part: u32) -> bool {
        let draft = self.assembler.draft(part);
        let names = draft.name().zip(item.name.as_deref());
        self.is_free(part) && draft.lane == item.lane && names.is_none_or(|(streamed, listed)| streamed == listed)
    }

    /// The text or arguments of the item whose first delta is at `open`.
    fn text_of(&self, open: usize) -> String {
        let own = self.deltas[open..].iter().take_while(|delta| !matches!(delta, Delta::Snapshot { .. }));
        own.filter_map(|delta| if let Delta::Piece(text) = *delta { Some(self.payload.text(text)) } else { None })
            .collect()
    }

    /// An id that the place confirms, or a call id that only one part has.
    fn by_sure_id(&self, item: &Item<'_>) -> Option<u32> {
        let draft = |part: &u32| self.assembler.draft(*part);
        let has_the_id = |part: &u32| match &item.call_id {
            Some(id) => draft(part).wire_id() == Some(id) && item.by_item_id.is_none_or(|named| named == *part),
            None => item.by_item_id == Some(*part),
        };
        let is_unique = |part: &u32| draft(part).call.as_ref().is_some_and(|call| call.head().wire_id == WireId::Used);
        item.by_place.filter(has_the_id).or(item.by_call_id.filter(is_unique)).filter(|&part| self.is_free(part))
    }

    fn pair_by_text(&mut self) {
        let key = |lane: Lane, name: Option<&str>, text: &str| {
            hash(hash(lane as u64, name.unwrap_or_default().as_bytes()), text.as_bytes())
        };
        let mut free = BTreeMap::<_, Vec<_>>::new();
        for part in self.assembler.parts().rev().filter(|&part| self.is_free(part)) {
            let draft = self.assembler.draft(part);
            free.entry(key(draft.lane, draft.name(), draft.streamed())).or_default().push(part);
        }
        self.pair(|pairing, item| {
            let text = Some(pairing.text_of(item.open)).filter(|text| !text.is_empty())?;
            let mut take = |name| free.get_mut(&key(item.lane, name, &text))?.pop();
            take(item.name.as_deref()).or_else(|| take(None))
        });
    }

    fn by_any_id(&self, item: &Item<'_>) -> Option<u32> {
        // A call that is listed twice must not run twice.
        let is_repeat = |part: u32| {
            let (draft, text) = (self.assembler.draft(part), self.text_of(item.open));
            draft.streamed() == text || draft.verdict().is_some_and(|call| CallData::of(call).arguments() == text)
        };
        let by_call_id = item.by_call_id.filter(|&part| self.is_free(part) || is_repeat(part));
        by_call_id.or(item.by_item_id.filter(|&part| self.is_free(part)))
    }

    fn pair_in_order(&mut self) {
        let mut rest_by_lane = BTreeMap::new();
        self.pair(|pairing, item| {
            rest_by_lane.entry(item.lane).or_insert(pairing.assembler.parts()).find(|&part| {
                let id = pairing.assembler.draft(part).wire_id();
                pairing.could_be(item, part) && (id.is_none() || id == item.call_id.as_deref())
            })
        });
    }

    /// The items that are left may only cut the text of finished parts in other places.
    fn pair_pieces(&mut self, lane: Lane) {
        let parts = || self.assembler.drafts.iter().filter(|draft| draft.lane == lane);
        if !self.unpaired.iter().any(|item| item.lane == lane) || !parts().all(|draft| draft.is_closed) {
            return;
        }
        let streamed: String = parts().map(|draft| draft.current()).collect();
        // One part may be listed any number of times, so the listed text is never put together.
        let unlisted = self.deltas.iter().enumerate().try_fold(&*streamed, |rest, (open, delta)| match *delta {
            Delta::Listed(part) if self.assembler.draft(part).lane == lane => {
                rest.strip_prefix(self.assembler.draft(part).current())
            }
            Delta::Open { lane: its_lane, .. } if its_lane == lane => rest.strip_prefix(&self.text_of(open)),
            _ => Some(rest),
        });
        if !streamed.is_empty() && unlisted == Some("") {
            self.pair(|pairing, item| pairing.assembler.latest(lane).filter(|_| item.lane == lane));
        }
    }
}

//! Which part an `Open` is about, when indexes and ids are missing, shared or new in each event.

use alloc::borrow::Cow;

use super::{Assembler, index_value};
use crate::{
    delta::{Head, Index, Opening, Payload, SlotId},
    turn::Lane,
};

pub(super) enum Subject {
    New,
    Known(u32),
    /// A part that takes no more.
    Frozen,
    /// An announcement that fits a closed item. It is late or repeated, unless more follows it.
    Late,
}

/// What an `Open` says of its part.
struct Clues<'a> {
    assembler: &'a Assembler,
    lane: Lane,
    index: Option<i64>,
    call_id: Option<Cow<'a, str>>,
    name: Option<SlotId>,
    has_item_id: bool,
    by_index: Option<u32>,
    by_item_id: Option<u32>,
    payload: &'a Payload<'a>,
}

impl Assembler {
    #[inline(always)]
    pub(super) fn subject(
        &self,
        lane: Lane,
        index: Index,
        opening: Opening,
        head: Head,
        item: Option<SlotId>,
        payload: &Payload<'_>,
    ) -> Subject {
        match (index, opening) {
            (Index::Part(part), _) if self.draft(part).is_closed => return Subject::Frozen,
            (Index::Part(part), _) => return Subject::Known(part),
            (Index::New, _) | (_, Opening::Summary) => return Subject::New,
            _ => {}
        }
        let wire_index = index_value(index, payload);
        let clues = Clues {
            assembler: self,
            lane,
            index: wire_index,
            call_id: head.id.map(|id| payload.text(id)),
            name: head.name.filter(|_| lane == Lane::Call),
            has_item_id: item.is_some(),
            by_index: wire_index.and_then(|_| self.find(lane, index, payload)),
            by_item_id: item.and_then(|item| self.find_item(lane, item, payload)),
            payload,
        };
        match opening {
            Opening::Done => clues.of_done(),
            Opening::Added => clues.of_added(),
            _ => clues.continued().map_or(Subject::New, Subject::Known),
        }
    }
}

impl Clues<'_> {
    fn of_added(&self) -> Subject {
        let latest = || self.assembler.latest(self.lane).filter(|_| self.index.is_none() && !self.has_item_id);
        let there = self.pointed_at().or_else(latest);
        // Item ids are less to be trusted than call ids.
        let earlier = self.own_call_id().map_or(there, |id| self.assembler.find_call(id, self.index));
        if earlier.is_some() && there.is_some_and(|part| self.is_blank(part) && self.is_empty(part)) {
            // It is late once more.
            return Subject::Frozen;
        }
        match (self.continued(), earlier.filter(|&part| self.has_the_name(part))) {
            (Some(part), _) => Subject::Known(part),
            (_, Some(part)) if !self.is_open(part) => Subject::Late,
            (_, Some(part)) if self.lane == Lane::Call && self.is_empty(part) => Subject::Known(part),
            _ => Subject::New,
        }
    }

    fn of_done(&self) -> Subject {
        let latest = || self.assembler.latest(self.lane);
        let may_be_it = |&part: &u32| self.is_open(part) || self.has_the_name(part);
        let without_index = || {
            let named = self.by_item_id.or_else(|| latest().filter(|&part| self.is_blank(part)));
            named.or_else(|| self.by_call_id()).filter(may_be_it).or_else(|| latest().filter(may_be_it))
        };
        let by_place = || if self.index.is_some() { self.by_index } else { without_index() };
        let sure = self.by_index.filter(|&part| self.has_the_call_id(part));
        match sure.or_else(|| self.by_call_id().filter(|&part| self.is_open(part))).or_else(by_place) {
            Some(part) if self.is_open(part) => Subject::Known(part),
            // Some servers give every call one id, and only the name then tells them apart.
            Some(part) if self.has_the_ids(part) && self.has_the_name(part) => Subject::Frozen,
            _ => Subject::New,
        }
    }

    /// The open part that a start repeats, or whose fragments came first.
    fn continued(&self) -> Option<u32> {
        self.pointed_at().filter(|&part| self.is_open(part) && (self.has_the_ids(part) || self.is_unnamed_call(part)))
    }

    fn pointed_at(&self) -> Option<u32> {
        if self.index.is_some() { self.by_index } else { self.by_item_id.or_else(|| self.by_call_id()) }
    }

    fn by_call_id(&self) -> Option<u32> {
        self.assembler.find_call(self.call_id.as_deref()?, None)
    }

    /// A tool that the provider runs has a call id and a name too, but its part keeps neither.
    fn own_call_id(&self) -> Option<&str> {
        self.call_id.as_deref().filter(|_| self.lane == Lane::Call)
    }

    fn has_the_call_id(&self, part: u32) -> bool {
        self.call_id.is_some() && self.assembler.draft(part).wire_id() == self.call_id.as_deref()
    }

    fn has_the_ids(&self, part: u32) -> bool {
        if self.own_call_id().is_some() { self.has_the_call_id(part) } else { self.by_item_id == Some(part) }
    }

    fn has_the_name(&self, part: u32) -> bool {
        self.name.is_none_or(|name| self.assembler.draft(part).name() == Some(&self.payload.text(name)))
    }

    fn is_open(&self, part: u32) -> bool {
        !self.assembler.draft(part).is_closed
    }

    fn is_empty(&self, part: u32) -> bool {
        self.assembler.draft(part).text.is_empty()
    }

    fn is_unnamed_call(&self, part: u32) -> bool {
        self.assembler.draft(part).lane == Lane::Call && self.assembler.draft(part).name().is_none()
    }

    /// Whether it is a call that no item has stated yet.
    fn is_blank(&self, part: u32) -> bool {
        self.is_open(part) && self.is_unnamed_call(part) && self.assembler.draft(part).kept.is_empty()
    }
}

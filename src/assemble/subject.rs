//! Which part an `Open` is about, when indexes and ids are missing, shared or new in each event.

use alloc::borrow::Cow;

use super::{Assembler, draft::Draft, index_value};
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
            name: head.name,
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
        let is_late = self.restated().is_some_and(|part| !self.is_open(part));
        let unannounced = self.pointed_at().filter(|&part| self.is_open(part) && self.is_unannounced(part));
        match unannounced.or_else(|| self.continued()) {
            // The blank part of an announcement that was late before must not get a name.
            Some(part) if is_late && unannounced.is_some() && self.draft(part).text.is_empty() => Subject::Frozen,
            Some(part) => Subject::Known(part),
            None if is_late => Subject::Late,
            None => Subject::New,
        }
    }

    /// The part that an announcement is for. One that has been announced must agree in its place and both ids.
    fn restated(&self) -> Option<u32> {
        let is_sure =
            |&part: &u32| self.has_the_ids(part) && (self.pointed_at() == Some(part) || self.is_unannounced(part));
        let without_item_id = || match &self.call_id {
            Some(id) => self.assembler.find_call(id, self.index),
            None if self.has_item_id => None,
            None if self.index.is_some() => self.by_index,
            None => self.latest(),
        };
        let fits = |&part: &u32| self.is_unannounced(part) && self.has_the_name(part);
        self.by_item_id.filter(is_sure).or_else(|| without_item_id().filter(fits))
    }

    fn of_done(&self) -> Subject {
        let is_repeat = |part| self.has_the_ids(part) && (self.has_the_name(part) || self.by_item_id == Some(part));
        let surely = self.by_index.filter(|&part| self.has_the_call_id(part));
        let open_call = || self.by_call_id().filter(|&part| self.is_open(part));
        let by_place = || self.index.map_or_else(|| self.done_without_index(), |index| self.done_at(index));
        match surely.or_else(open_call).or_else(by_place) {
            Some(part) if self.is_open(part) => Subject::Known(part),
            Some(part) if is_repeat(part) => Subject::Frozen,
            _ => Subject::New,
        }
    }

    /// Several open items may share an index.
    fn done_at(&self, index: i64) -> Option<u32> {
        self.by_item_id.filter(|&part| self.is_open(part) && self.draft(part).wire_index == index).or(self.by_index)
    }

    fn done_without_index(&self) -> Option<u32> {
        // Some servers give every call one id, and only the name then tells them apart.
        let may_be_it = |&part: &u32| self.is_open(part) || self.has_the_name(part);
        let unnamed = || self.latest().filter(|&part| self.is_open(part) && self.is_unnamed_call(part));
        let by_ids = self.by_item_id.or_else(unnamed).or_else(|| self.by_call_id());
        by_ids.filter(may_be_it).or_else(|| self.latest().filter(may_be_it))
    }

    /// The open part that a start repeats, or whose fragments came first.
    fn continued(&self) -> Option<u32> {
        self.pointed_at().filter(|&part| self.is_open(part) && (self.has_the_ids(part) || self.is_unnamed_call(part)))
    }

    fn pointed_at(&self) -> Option<u32> {
        if self.index.is_some() { self.by_index } else { self.by_item_id.or_else(|| self.by_call_id()) }
    }

    fn latest(&self) -> Option<u32> {
        self.assembler.latest(self.lane)
    }

    fn by_call_id(&self) -> Option<u32> {
        self.assembler.find_call(self.call_id.as_deref()?, None)
    }

    fn has_the_call_id(&self, part: u32) -> bool {
        self.call_id.is_some() && self.draft(part).wire_id() == self.call_id.as_deref()
    }

    fn has_the_ids(&self, part: u32) -> bool {
        if self.call_id.is_some() { self.has_the_call_id(part) } else { self.by_item_id == Some(part) }
    }

    fn has_the_name(&self, part: u32) -> bool {
        self.name.is_none_or(|name| self.draft(part).name() == Some(&self.payload.text(name)))
    }

    fn is_open(&self, part: u32) -> bool {
        !self.draft(part).is_closed
    }

    fn is_unannounced(&self, part: u32) -> bool {
        !self.draft(part).is_announced && self.draft(part).lane == self.lane
    }

    fn is_unnamed_call(&self, part: u32) -> bool {
        self.draft(part).lane == Lane::Call && self.draft(part).name().is_none()
    }

    fn draft(&self, part: u32) -> &Draft {
        self.assembler.draft(part)
    }
}

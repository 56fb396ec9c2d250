//! Which part an `Open` is about, when indexes and ids are missing, shared or new in each event.

use alloc::borrow::Cow;

use super::{
    Assembler,
    draft::{Announcement, Draft, NO_INDEX},
    index_value,
};
use crate::{
    delta::{Head, Index, Opening, Payload, SlotId},
    turn::Lane,
};

#[derive(Clone, Copy)]
pub(super) enum Subject {
    New,
    Known(u32),
    /// A closed text that takes more, at the index of this announcement.
    Resumed(u32),
    /// A part that is done or, with `None`, a blank one that must stay so.
    Frozen(Option<u32>),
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
            // Its done item is out of date.
            (Index::Part(part), _) if self.draft(part).has_late_text => return Subject::Known(part),
            (Index::Part(part), _) if self.draft(part).is_closed => return Subject::Frozen(Some(part)),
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
            _ => clues.continued().or_else(|| clues.named_again()).map_or(Subject::New, Subject::Known),
        }
    }
}

/// The rules for a start or an announcement.
impl Clues<'_> {
    fn of_added(&self) -> Subject {
        if let Some(part) = self.resumed() {
            return Subject::Resumed(part);
        }
        let is_late = self.restated().is_some_and(|part| !self.is_open(part));
        let is_late_again = |part| self.draft(part).announcement == Announcement::Late && !self.has_a_new_id();
        if let Some(part) = self.begun() {
            // The blank part of an announcement that was late before must not get a name.
            let stays_blank = self.draft(part).text.is_empty() && (is_late || is_late_again(part));
            return if stays_blank { Subject::Frozen(None) } else { Subject::Known(part) };
        }
        self.continued().map_or(if is_late { Subject::Late } else { Subject::New }, Subject::Known)
    }

    /// A message that was done at another index, and is announced again at that of a later call.
    fn resumed(&self) -> Option<u32> {
        let is_done_message = |&part: &u32| {
            let Draft { lane, announcement, is_closed, .. } = *self.draft(part);
            lane == Lane::Text && announcement == Announcement::Steady && is_closed
        };
        let message = self.by_item_id.filter(|part| self.lane == Lane::Text && is_done_message(part))?;
        let call = self.assembler.latest(Lane::Call).filter(|&call| call > message)?;
        let is_here = |part| Some(self.draft(part).wire_index) == self.index;
        (!is_here(message) && is_here(call)).then_some(message)
    }

    /// The open part whose fragments came before its announcement.
    fn begun(&self) -> Option<u32> {
        // Fragments with no index give their part an item id, which is not this one.
        let has_another_id = |part| self.has_item_id && self.draft(part).wire_index == NO_INDEX;
        let latest = || self.latest_here().filter(|&part| !has_another_id(part));
        self.pointed_at().or_else(latest).filter(|&part| self.is_open(part) && self.lacks_announcement(part))
    }

    /// The open part that a start repeats, or a call whose fragments came first.
    #[inline(always)]
    fn continued(&self) -> Option<u32> {
        // A shared id neither makes a call into something else nor renames it.
        let may_change = |part| self.has_the_lane(part) || self.draft(part).wire_id() == self.call_id.as_deref();
        let is_other = |part| self.has_item_id && self.by_item_id != Some(part) && !self.has_the_name(part);
        let is_repeat = |part| self.has_the_ids(part) && may_change(part) && !is_other(part);
        self.pointed_at().filter(|&part| self.is_open(part) && (is_repeat(part) || self.is_unnamed_call(part)))
    }

    /// The open call whose name a start with no id repeats, as from a gateway that starts a block at each name.
    fn named_again(&self) -> Option<u32> {
        let is_the_same = |&call: &u32| self.is_open(call) && self.has_the_lane(call) && self.has_the_name(call);
        self.by_index.filter(|call| self.call_id.is_none() && self.name.is_some() && is_the_same(call))
    }

    /// The part that an announcement is for. One with a steady item id must agree in its place and both ids.
    fn restated(&self) -> Option<u32> {
        let is_sure =
            |&part: &u32| self.has_the_ids(part) && (self.pointed_at() == Some(part) || self.is_unsteady(part));
        let without_item_id = || match &self.call_id {
            Some(id) => self.assembler.find_call(id, self.index),
            None if self.has_item_id => None,
            None if self.index.is_some() => self.by_index,
            None => self.latest(),
        };
        let fits = |&part: &u32| self.is_unsteady(part) && self.has_the_name(part);
        let awaits_it = |&part: &u32| self.lacks_announcement(part) && self.has_the_name(part);
        let by_ids = self.by_item_id.filter(is_sure).or_else(|| without_item_id().filter(fits));
        by_ids.or_else(|| self.pointed_at().filter(awaits_it))
    }
}

/// The rules for a done item.
impl Clues<'_> {
    fn of_done(&self) -> Subject {
        let has_the_call_id = |&part: &u32| self.has_the_call_id(part);
        let surely = self.named_here().filter(has_the_call_id).or_else(|| self.by_index.filter(has_the_call_id));
        let open_call = || self.by_call_id().filter(|&part| self.is_open(part));
        let by_place = || if self.index.is_some() { self.done_with_index() } else { self.done_without_index() };
        // An item turns into another kind only if none of that kind is open.
        let own_kind = |part| if self.has_the_lane(part) { part } else { self.latest_here().unwrap_or(part) };
        match surely.or_else(open_call).or_else(by_place).map(own_kind) {
            Some(part) if self.is_open(part) => Subject::Known(part),
            Some(part) if self.is_done_again(part) => Subject::Frozen(Some(part)),
            _ => Subject::New,
        }
    }

    fn done_with_index(&self) -> Option<u32> {
        // A repeat is not about the item that has since been announced, or done, at its index.
        let is_taken_over = self.by_index.is_some_and(|part| !(self.is_open(part) && self.lacks_announcement(part)));
        let was_here = |&part: &u32| Some(self.draft(part).wire_index) == self.index && self.has_the_ids(part);
        let earlier = self.by_item_id.filter(|part| is_taken_over && was_here(part));
        earlier.or_else(|| self.pointed_at()).or_else(|| self.latest_here())
    }

    fn done_without_index(&self) -> Option<u32> {
        // Some servers give every call one id, and only the name then tells them apart.
        let may_be_it = |&part: &u32| self.is_open(part) || self.has_the_name(part);
        let unnamed = || self.latest_here().filter(|&part| self.is_unnamed_call(part));
        let by_ids = self.by_item_id.or_else(unnamed).or_else(|| self.by_call_id());
        by_ids.filter(may_be_it).or_else(|| self.latest().filter(may_be_it))
    }

    fn is_done_again(&self, part: u32) -> bool {
        // With no ids to go by: the server that announced that item would have announced a new one.
        let is_alone = self.draft(part).announcement == Announcement::Unsteady && !self.assembler.doubts_indexes();
        let is_it = self.has_the_ids(part) || is_alone && self.call_id.is_none() && self.has_the_lane(part);
        is_it && (self.by_item_id == Some(part) || self.has_the_name(part))
    }
}

/// What the rules ask.
impl Clues<'_> {
    /// Several open items may share an index.
    fn pointed_at(&self) -> Option<u32> {
        match self.index {
            Some(_) => self.named_here().or(self.by_index),
            None => self.by_item_id.or_else(|| self.by_call_id()),
        }
    }

    fn named_here(&self) -> Option<u32> {
        self.by_item_id.filter(|&part| self.may_be_here(part))
    }

    fn latest_here(&self) -> Option<u32> {
        self.latest().filter(|&part| self.may_be_here(part))
    }

    /// Whether it is open, and no index says that it is elsewhere.
    fn may_be_here(&self, part: u32) -> bool {
        self.index.map_or(self.is_open(part), |index| self.assembler.is_open_at(part, index))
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

    fn has_a_new_id(&self) -> bool {
        if self.call_id.is_some() { self.by_call_id().is_none() } else { self.has_item_id && self.by_item_id.is_none() }
    }

    fn has_the_lane(&self, part: u32) -> bool {
        self.draft(part).lane == self.lane
    }

    fn has_the_name(&self, part: u32) -> bool {
        self.draft(part).has_name(self.name, self.payload)
    }

    fn is_open(&self, part: u32) -> bool {
        self.assembler.is_open(part)
    }

    fn lacks_announcement(&self, part: u32) -> bool {
        !self.draft(part).announcement.has_come() && self.has_the_lane(part)
    }

    /// Whether nothing shows that it keeps one item id.
    fn is_unsteady(&self, part: u32) -> bool {
        self.draft(part).announcement != Announcement::Steady && self.has_the_lane(part)
    }

    fn is_unnamed_call(&self, part: u32) -> bool {
        self.draft(part).lane == Lane::Call && self.draft(part).name().is_none()
    }

    fn draft(&self, part: u32) -> &Draft {
        self.assembler.draft(part)
    }
}

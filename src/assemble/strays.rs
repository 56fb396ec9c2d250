//! Announcements that nothing followed. With no id to show it at the time, they may only have repeated another.

use alloc::{collections::BTreeSet, vec::Vec};

use super::{
    Assembler,
    draft::{Announcement, Draft, NO_INDEX},
};
use crate::turn::Quirk;

impl Draft {
    #[inline(always)]
    pub(super) fn is_stray(&self) -> bool {
        self.announcement.has_come() && !self.is_closed && self.text.is_empty() && self.wire_id().is_none()
    }
}

impl Assembler {
    /// After a clean end, drops each stray that has the kind, name and place of an item that is done. That server
    /// does finish its items, and a call that is left must not run as `{}`.
    #[cold]
    pub(super) fn drop_strays(&mut self) {
        let mut done = BTreeSet::new();
        for draft in self.drafts.iter().filter(|draft| draft.is_closed && draft.announcement != Announcement::Steady) {
            done.extend([draft.wire_index, NO_INDEX].map(|index| (draft.lane, draft.name(), index)));
        }
        let is_repeat =
            |draft: &Draft| draft.is_stray() && done.contains(&(draft.lane, draft.name(), draft.wire_index));
        let repeats: Vec<_> = self.parts().filter(|&part| is_repeat(self.draft(part))).collect();
        for part in repeats {
            if self.discard(part) {
                self.quirks.insert(Quirk::NameRepeated);
            }
        }
    }
}

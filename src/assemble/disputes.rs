//! Calls that are done as `{}`, though they hold fragments.
//!
//! Some servers always end a call so, and the fragments then stand. But where a stream does not show whose fragments are
//! whose, they may be another call's. Such a call waits for the end of the stream, when the others are known.

use alloc::{collections::BTreeSet, string::String};

use super::{Assembler, calls::Evidence, verdict::Reading};
use crate::turn::Quirk;

impl Assembler {
    #[inline(always)]
    pub(super) fn is_disputed(&self, part: u32) -> bool {
        let draft = self.draft(part);
        let call = draft.open_call().filter(|call| call.is_stated_empty && draft.is_closed);
        call.is_some_and(|call| self.doubts_indexes || call.has_unindexed_fragments)
    }

    /// A disputed call is `{}` after all if its fragments spell the arguments that another call was done with.
    #[cold]
    pub(super) fn settle_disputes(&mut self) {
        let verdicts = self.drafts.iter().filter_map(|draft| draft.verdict()?.as_ref().ok());
        let claimed: BTreeSet<String> = verdicts.map(|call| call.arguments().into()).collect();
        for part in self.parts() {
            let is_claimed = self.is_disputed(part)
                && match self.read_arguments(part, Evidence::None) {
                    Reading::AsItIs => claimed.contains(self.draft(part).current()),
                    Reading::Repaired(text) => claimed.contains(&text),
                    Reading::Empty | Reading::Broken(_) => false,
                };
            if is_claimed {
                self.quirks.insert(Quirk::FragmentsReplaced);
                self.draft_mut(part).corrected = Some("{}".into());
            }
        }
    }
}

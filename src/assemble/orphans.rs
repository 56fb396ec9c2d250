//! Slots that never got a name: whose arguments they hold, and what that says of the calls beside them.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    vec::Vec,
};
use core::mem;

use super::{
    Assembler,
    calls::Evidence,
    draft::Draft,
    verdict::{Reading, is_placeholder, judge},
};
use crate::turn::{CallKind, Lane, Quirk};

impl Draft {
    #[inline(always)]
    pub(super) fn is_nameless_call(&self) -> bool {
        self.lane == Lane::Call && self.name().is_none()
    }
}

impl Assembler {
    #[cold]
    pub(super) fn settle_all_orphans(&mut self, marker: Option<bool>) {
        // Each call, with the orphans that follow it in its choice.
        let (mut families, mut heads) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for part in self.parts().filter(|&part| self.draft(part).lane == Lane::Call) {
            let choice = self.draft(part).choice;
            match self.is_orphan(part) {
                true => families.entry(heads.get(&choice).copied()).or_default().push(part),
                false => _ = heads.insert(choice, part),
            }
        }
        for (head, orphans) in families {
            self.settle_orphans(head, &orphans, marker);
        }
    }

    pub(super) fn is_orphan(&self, part: u32) -> bool {
        let draft = self.draft(part);
        draft.open_call().is_some() && draft.name().is_none() && draft.wire_id().is_none()
    }

    /// Orphans join the call before them if that gives it good arguments. One with no text was never a call.
    fn settle_orphans(&mut self, head: Option<u32>, orphans: &[u32], marker: Option<bool>) {
        let has_text = orphans.iter().any(|&orphan| !self.draft(orphan).text.is_empty());
        let is_joined = has_text && head.is_some_and(|head| self.join(head, orphans, marker));
        for &orphan in orphans {
            let draft = self.draft_mut(orphan);
            if is_joined || draft.text.is_empty() {
                let kept = mem::take(&mut draft.kept);
                (draft.lane, draft.call, draft.text) = (Lane::Other, None, Default::default());
                head.into_iter().for_each(|head| self.draft_mut(head).kept.add_all(kept.as_str()));
            }
        }
    }

    fn join(&mut self, head: u32, orphans: &[u32], marker: Option<bool>) -> bool {
        let draft = &self.drafts[head as usize];
        let Some(call) = draft.open_call().filter(|call| call.head.kind == CallKind::Function) else { return false };
        let (mut text, mut boundaries) = (draft.text.clone(), call.boundaries.clone());
        for orphan in orphans.iter().map(|&orphan| self.draft(orphan)) {
            orphan.call.iter().flat_map(|call| call.boundaries.iter()).for_each(|at| boundaries.mark(text.len() + at));
            text.push_str(&orphan.text);
        }
        let mut quirks = self.quirks;
        let is_clean = orphans.iter().all(|&orphan| self.evidence(orphan, marker) == Evidence::Whole);
        let joined = match judge(&text, Some(&boundaries), &mut quirks) {
            Reading::AsItIs | Reading::Empty if is_clean => text,
            Reading::Repaired(text) if is_clean => text,
            _ => {
                // The orphans may be its own, so its being empty does not show that the indexes are off.
                self.draft_mut(head).doubt_emptiness();
                return false;
            }
        };
        self.quirks = quirks;
        self.quirks.insert(Quirk::IndexChanged);
        self.draft_mut(head).corrected = Some(joined);
        true
    }

    /// Arguments that no call claims may be those of any empty call. If that is not just the call before them, the
    /// server's indexes are off, and each of the others may hold its neighbour's.
    #[cold]
    pub(super) fn doubt_calls_beside_nameless(&mut self) {
        let is_unclaimed = |draft: &&Draft| draft.is_nameless_call() && !draft.streamed().is_empty();
        let unclaimed = BTreeSet::from_iter(self.drafts.iter().filter(is_unclaimed).map(|draft| draft.choice));
        let is_beside = |draft: &Draft| unclaimed.contains(&draft.choice) && draft.name().is_some();
        let was_passed_over = |draft: &&Draft| {
            is_beside(draft)
                && is_placeholder(draft.current())
                && draft.open_call().is_some_and(|call| !call.may_lack_arguments)
        };
        let shifted = BTreeSet::from_iter(self.drafts.iter().filter(was_passed_over).map(|draft| draft.choice));
        for draft in self.drafts.iter_mut().filter(|draft| is_beside(draft)) {
            let may_have_anothers = shifted.contains(&draft.choice) && !is_placeholder(draft.current());
            if let Some(call) = draft.open_call_mut() {
                (call.may_lack_arguments, call.may_have_anothers) = (true, may_have_anothers);
            }
        }
    }
}

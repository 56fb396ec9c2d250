//! Calls with no arguments. One must not run as `{}` if its arguments seem to have gone to another call.

use alloc::{collections::BTreeSet, vec::Vec};

use super::{
    Assembler,
    draft::{Call, Draft},
    verdict::{Reading, is_placeholder, judge},
};
use crate::turn::{BrokenReason, CallData, CallKind, Lane, Quirks};

impl Draft {
    /// Whether it is a function call with no verdict. A snapshot of `{}` is the server's word that it needs nothing.
    #[inline(always)]
    pub(super) fn takes_arguments(&self) -> bool {
        self.open_call().is_some_and(|call| call.head.kind == CallKind::Function && !call.is_stated_empty)
    }

    #[inline(always)]
    pub(super) fn is_blank_call(&self) -> bool {
        self.takes_arguments() && is_placeholder(self.current())
    }

    /// Notes a fragment that came after the verdict.
    #[cold]
    pub(super) fn note_late_fragment(&mut self, text: &str) {
        let Some(Call { verdict: Some(verdict), repeated_len, has_dropped_arguments, .. }) = self.call.as_deref_mut()
        else {
            return;
        };
        match CallData::of(verdict).arguments().get(*repeated_len..).is_some_and(|rest| rest.starts_with(text)) {
            true => *repeated_len += text.len(),
            false => *has_dropped_arguments |= !is_placeholder(text),
        }
    }

    /// Whether it got a second, different set of arguments.
    fn has_surplus(&self) -> bool {
        let is_function = |call: &&Call| self.lane == Lane::Call && call.head().kind == CallKind::Function;
        let Some(call) = self.call.as_deref().filter(is_function) else { return false };
        let reading = || judge(self.streamed(), Some(&call.boundaries), &mut Quirks::default());
        call.has_dropped_arguments
            || !matches!(call.verdict, Some(Ok(_))) && reading() == Reading::Broken(BrokenReason::Ambiguous)
    }
}

impl Assembler {
    #[cold]
    pub(super) fn doubt_blank_calls(&mut self) {
        let overfull =
            BTreeSet::from_iter(self.drafts.iter().filter(|draft| draft.has_surplus()).map(|draft| draft.choice));
        let (mut filled_later, mut doubted) = (BTreeSet::new(), Vec::new());
        for (part, draft) in self.parts().zip(&self.drafts).rev() {
            let head = draft.wire_id().map(|id| (draft.choice, id, draft.name()));
            // Where every call has one id, `{}` shows that this one is not just a first try at the next.
            let is_sent_again = draft.text.is_empty() && head.is_some_and(|head| filled_later.contains(&head));
            if !is_placeholder(draft.streamed()) {
                filled_later.extend(head);
            } else if draft.is_blank_call() && (is_sent_again || overfull.contains(&draft.choice)) {
                doubted.push(part);
            }
        }
        for part in doubted {
            self.draft_mut(part).doubt_emptiness();
        }
    }
}

//! Calls with no arguments. One must not run as `{}` if its arguments seem to have gone to another call.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    vec::Vec,
};

use super::{Assembler, draft::Draft, verdict::is_placeholder};
use crate::{
    json::skip::{self, Spaces},
    turn::{CallKind, Lane},
};

impl Draft {
    #[inline(always)]
    pub(super) fn is_blank_call(&self) -> bool {
        self.open_call().is_some_and(|call| call.head.kind == CallKind::Function) && is_placeholder(self.current())
    }

    /// A snapshot of `{}` is the server's own word that there are none.
    fn doubt_if_blank(&mut self) {
        self.open_call_mut().into_iter().for_each(|call| call.may_lack_arguments |= !call.is_stated_empty);
    }

    /// Whether more follows its whole arguments.
    fn has_surplus(&self) -> bool {
        let text = self.current().trim_ascii().trim_start_matches("{}").as_bytes();
        text.starts_with(b"{") && skip::value(text, 0, 0, Spaces::Any).is_some_and(|end| end < text.len())
    }
}

impl Assembler {
    /// Arguments have come for `part`, which has ended. They may be those of a call that began since.
    #[cold]
    pub(super) fn doubt_call_after(&mut self, part: u32) {
        if let Some(latest) = self.latest(Lane::Call).filter(|&latest| latest > part) {
            self.draft_mut(latest).doubt_if_blank();
        }
    }

    #[cold]
    pub(super) fn doubt_blank_calls(&mut self) {
        for part in [self.passed_over(), self.sent_again()].concat() {
            self.draft_mut(part).doubt_if_blank();
        }
    }

    /// The calls after whose last entry an earlier call got more than its arguments.
    fn passed_over(&self) -> Vec<u32> {
        let (mut surplus_in, mut parts) = (BTreeMap::new(), Vec::new());
        for (part, draft) in self.parts().zip(&self.drafts) {
            let Some(call) = draft.open_call().filter(|call| call.head.kind == CallKind::Function) else { continue };
            let latest_surplus = surplus_in.entry(draft.choice).or_insert(0);
            if draft.has_surplus() {
                *latest_surplus = call.last_entry.max(*latest_surplus);
            } else if *latest_surplus > call.last_entry {
                parts.push(part);
            }
        }
        parts
    }

    /// The calls without even a `{}` whose id and name a later call has too, with arguments.
    fn sent_again(&self) -> Vec<u32> {
        let (mut later, mut parts) = (BTreeSet::new(), Vec::new());
        for (part, draft) in self.parts().zip(&self.drafts).rev() {
            let Some(head) = draft.wire_id().map(|id| (draft.choice, id, draft.name())) else { continue };
            if !is_placeholder(draft.streamed()) {
                later.insert(head);
            } else if draft.streamed().is_empty() && later.contains(&head) {
                parts.push(part);
            }
        }
        parts
    }
}

//! Which call a chat entry belongs to, when indexes, ids and names are missing, repeated or reused.
//!
//! 1. A known index selects the call last seen there, or an earlier one there with the entry's id. A new index
//!    opens a call, unless the entry has no name and a known id.
//! 2. With no index, a known id selects its call, a new id with a name opens one, and the rest continue the latest.
//! 3. Only a name can split the selected call. A new id alone never does.
//! 4. The first id wins. An equal name is a repeat, and a different one is the next piece of the name.

use super::{Applied, Assembler, draft::NO_INDEX, index_value, keys::Key};
use crate::{
    delta::{Head, Index, Payload, SlotId},
    turn::{CallKind, Lane, Quirk},
};

/// What a name says about the call that an entry selected.
enum Split {
    No,
    Now,
    /// Only arguments would show that this is another call, and not a repeat of the name.
    IfArgumentsCome,
}

impl Assembler {
    #[inline(never)]
    pub(super) fn entry(
        &mut self,
        index: Index,
        head: Head,
        arguments: Option<SlotId>,
        is_listed: bool,
        payload: &Payload<'_>,
    ) -> Applied {
        let (id, name) = (head.id.map(|id| payload.text(id)), head.name.map(|name| payload.text(name)));
        let (id, name, wire_index) = (id.as_deref(), name.as_deref(), index_value(index, payload));
        let is_bare = id.is_none() && name.is_none() && arguments.is_none();
        if wire_index.is_none() && !is_bare {
            self.quirks.insert(Quirk::IndexMissing);
        }

        let selected = self.select(wire_index, id, name.is_some(), is_listed);
        let name = name.filter(|&name| name != "null" || !self.is_later_fragment(selected, id, arguments.is_some()));
        let split = selected.zip(name).map_or(Split::No, |(part, name)| self.split(part, id, name, is_listed));
        let part = match (selected, split) {
            (Some(part), Split::No) => part,
            (Some(part), Split::IfArgumentsCome) => {
                self.charge(id.map_or(0, str::len))?;
                self.draft_mut(part).expect_successor(id);
                part
            }
            (Some(_), Split::Now) => self.open_successor(index, payload)?,
            (None, _) => self.open(Lane::Call, index, payload)?,
        };
        self.selected = Some(part);
        if is_bare {
            return Ok(());
        }
        self.choice_mut()?.latest[Lane::Call as usize] = Some(part);
        if let Some(index) = wire_index {
            self.indexes.insert(Key::index(self.choice, Lane::Call, index), part);
        }
        self.update_head(part, id, name, head.kind)?;

        // Arguments go in first, so that an id that has to be made can be hashed from them.
        if let Some(text) = arguments {
            self.append_with_care(Lane::Call, Index::Same, text, payload)?;
        }
        self.start_if_named(part);
        Ok(())
    }

    fn select(&mut self, index: Option<i64>, id: Option<&str>, has_name: bool, is_listed: bool) -> Option<u32> {
        let Some(index) = index else {
            let known = id.and_then(|id| self.find_call(id, None));
            return known.or_else(|| self.latest(Lane::Call).filter(|_| id.is_none() || !has_name));
        };
        let last_there = self.indexes.get(Key::index(self.choice, Lane::Call, index));
        let Some(id) = id.filter(|&id| last_there.is_none_or(|part| self.draft(part).wire_id() != Some(id))) else {
            return last_there;
        };
        if is_listed {
            // A whole message restates the calls that were streamed, but never one of its own.
            let streamed = self.find_call(id, None).filter(|&part| self.draft(part).opened_in < self.payload_number);
            return streamed.or(last_there);
        }
        match last_there {
            // Only a dialect with blocks closes a call before the end.
            Some(last) => self.find_call(id, Some(index)).or((self.is_open(last) || !has_name).then_some(last)),
            None if has_name => None,
            None => self.find_call(id, None).inspect(|_| self.quirks.insert(Quirk::IndexChanged)),
        }
    }

    /// Whether an entry continues a call whose name is whole. Some gateways then write `"null"` for no name.
    #[cold]
    fn is_later_fragment(&self, selected: Option<u32>, id: Option<&str>, has_arguments: bool) -> bool {
        selected.map(|part| self.draft(part)).is_some_and(|draft| {
            let has_no_other_id = id.is_none_or(|id| id == "null" || draft.wire_id() == Some(id));
            let is_named = |name: &str| has_arguments || !draft.text.is_empty() || !name.ends_with('_');
            draft.name().is_some_and(is_named) && has_no_other_id
        })
    }

    fn split(&mut self, part: u32, id: Option<&str>, name: &str, is_listed: bool) -> Split {
        let draft = self.draft_mut(part);
        let (Some(old_name), Some(call)) = (draft.name(), draft.open_call()) else { return Split::No };
        let name_differs = old_name != name;
        let id_differs = id.zip(draft.wire_id()).is_some_and(|(new, old)| new != old);
        let id_is_steady = draft.wire_id().is_some() && !call.id_has_changed;
        // Free text has no closing brace, so a new id after some of it is all the sign there can be.
        let follows_free_text = call.head.kind == CallKind::FreeText && id_is_steady && !draft.text.is_empty();
        if id_differs && (name_differs || follows_free_text || is_listed) {
            return Split::Now;
        }
        let if_closed = match (id_differs || name_differs, id_is_steady || is_listed) {
            (true, _) => Split::Now,
            (false, true) => return Split::No,
            (false, false) => Split::IfArgumentsCome,
        };
        if draft.arguments_are_closed() { if_closed } else { Split::No }
    }

    fn open_successor(&mut self, index: Index, payload: &Payload<'_>) -> Applied<u32> {
        if index_value(index, payload).is_some() {
            self.quirks.insert(Quirk::IndexReused);
        }
        self.open(Lane::Call, index, payload)
    }

    /// The part that `text` goes to: `part`, or the call that was waiting for arguments to exist.
    pub(super) fn split_off_successor(&mut self, part: u32, text: SlotId, payload: &Payload<'_>) -> Applied<u32> {
        let draft = self.draft_mut(part);
        let wire_index = draft.wire_index;
        let Some(call) = draft.open_call_mut() else { return Ok(part) };
        let Some(id) = call.successor.take_if(|_| !payload.text(text).trim_ascii().is_empty()) else { return Ok(part) };
        let name = call.head.name.clone();
        let successor = self.open(Lane::Call, Index::Latest, payload)?;
        self.draft_mut(successor).wire_index = wire_index;
        if wire_index != NO_INDEX {
            self.quirks.insert(Quirk::IndexReused);
            self.indexes.insert(Key::index(self.choice, Lane::Call, wire_index), successor);
        }
        self.selected = Some(successor);
        self.update_head(successor, id.as_deref(), Some(&name), CallKind::Function)?;
        self.start_if_named(successor);
        Ok(successor)
    }

    #[inline(always)]
    fn update_head(&mut self, part: u32, id: Option<&str>, name: Option<&str>, kind: CallKind) -> Applied {
        let draft = &mut self.drafts[part as usize];
        let has_arguments = !draft.text.is_empty();
        let Some(call) = draft.open_call_mut().filter(|call| call.successor.is_none()) else { return Ok(()) };
        call.last_entry = self.payload_number;
        let mut new_name_bytes = 0;
        match name {
            None => {}
            Some(name) if call.head.name == name => self.quirks.insert(Quirk::NameRepeated),
            Some(name) => {
                if call.head.name.is_empty() {
                    call.head.kind = kind;
                }
                if has_arguments || call.is_started {
                    self.quirks.insert(if call.is_started { Quirk::NameInPieces } else { Quirk::NameLate });
                }
                call.head_mut().name.push_str(name);
                new_name_bytes = name.len();
            }
        }
        match (id, call.head.wire_id()) {
            (Some(id), None) => {
                if call.is_started {
                    self.quirks.insert(Quirk::IdLate);
                }
                self.set_id(part, id)?;
            }
            (Some(id), Some(first)) if id != first => {
                call.id_has_changed = true;
                self.quirks.insert(Quirk::IdChanged);
            }
            _ => {}
        }
        self.charge(new_name_bytes)
    }
}

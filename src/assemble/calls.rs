//! A call's life: its id, its start, and its end.

use alloc::{string::String, sync::Arc};
use core::mem;

use super::{
    Applied, Assembler, Record,
    draft::{Draft, NO_INDEX},
    keys::{Key, hash},
    verdict::{Reading, judge},
};
use crate::turn::{BrokenCall, BrokenReason, CallData, CallKind, Quirk, ToolCall, WireId};

/// What is known of a call's wholeness from outside its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Evidence {
    /// Nothing more was going to come.
    Whole,
    /// More may have been lost.
    None,
    /// The provider shows that it was cut.
    Cut,
}

impl Assembler {
    /// The latest call of the current choice with this id or, given `index`, the latest such call at that index.
    pub(super) fn find_call(&self, id: &str, index: Option<i64>) -> Option<u32> {
        let hashed = hash(0, id.as_bytes());
        let fits = |part: &u32| {
            let draft = self.draft(*part);
            draft.choice == self.choice
                && draft.wire_id() == Some(id)
                && index.is_none_or(|index| draft.wire_index == index)
        };
        let keys = [Key::duplicate_id(self.choice, hashed, index), Key::call_id(hashed)];
        keys.into_iter().filter_map(|key| self.ids.get(key)).find(fits)
    }

    /// Gives a call the id that the server sent.
    pub(super) fn set_id(&mut self, part: u32, id: &str) -> Applied {
        self.charge(id.len())?;
        let hashed = hash(0, id.as_bytes());
        let is_taken = self.ids.get(Key::call_id(hashed)).is_some_and(|owner| owner != part);
        let Draft { choice, wire_index, call: Some(call), .. } = &mut self.drafts[part as usize] else { return Ok(()) };
        let is_started = call.is_started;
        let head = call.head_mut();
        if !is_taken {
            (head.id, head.wire_id) = (id.into(), WireId::Used);
            self.ids.insert(Key::call_id(hashed), part);
            return Ok(());
        }
        head.wire_id = WireId::Duplicate(id.into());
        self.ids.insert(Key::duplicate_id(*choice, hashed, None), part);
        if *wire_index != NO_INDEX {
            self.ids.insert(Key::duplicate_id(*choice, hashed, Some(*wire_index)), part);
        }
        self.quirks.insert(Quirk::IdDuplicated);
        if !is_started {
            head.id.clear();
        }
        Ok(())
    }

    /// Nine letters and digits, which every server accepts, hashed from what tells this call from others.
    fn make_id(&mut self, part: u32) -> String {
        const ALPHABET: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        let draft = self.draft(part);
        let numbers = [self.timestamp.unwrap_or(0), part.into()];
        // Every call would go over the response's id again, so only its start counts.
        let response_id = self.id.as_deref().map(|id| &id[..id.floor_char_boundary(256)]);
        let texts = [response_id, draft.name(), Some(&draft.text)];
        let state = numbers.iter().fold(self.seed, |state, number| hash(state, &number.to_le_bytes()));
        let mut state = texts.iter().flatten().fold(state, |state, text| hash(state, text.as_bytes()));
        loop {
            let (mut id, mut rest) = (String::with_capacity(9), state);
            for _ in 0..9 {
                id.push(ALPHABET[(rest % 62) as usize].into());
                rest /= 62;
            }
            let key = Key::call_id(hash(0, id.as_bytes()));
            if self.ids.get(key).is_none() {
                self.ids.insert(key, part);
                return id;
            }
            state = hash(state, b"taken");
        }
    }

    /// Starts a call that has a name and has not started.
    #[inline(always)]
    pub(super) fn start_if_named(&mut self, part: u32) {
        if self.draft(part).name().is_some() {
            self.start_call(part);
        }
    }

    fn start_call(&mut self, part: u32) {
        let Some(call) = self.draft(part).open_call().filter(|call| !call.is_started) else { return };
        let id = call.head.id.is_empty().then(|| self.make_id(part));
        let Draft { text, call: Some(call), .. } = &mut self.drafts[part as usize] else { return };
        if let Some(id) = id {
            call.head.id = id;
        }
        call.is_started = true;
        self.records.push(Record::CallStart { part });
        if !text.is_empty() {
            self.records.push(Record::Fragment { part, start: 0, end: text.len() as u32 });
        }
    }

    /// What a call's arguments would be if it ended now.
    pub(super) fn read_arguments(&mut self, part: u32, evidence: Evidence) -> Reading {
        let draft = &self.drafts[part as usize];
        let Some(call) = draft.open_call() else { return Reading::Empty };
        let cut_off = Reading::Broken(BrokenReason::CutOff);
        match (call.paths.as_ref().and_then(|paths| paths.fault), call.head.kind, evidence) {
            (Some(reason), ..) => Reading::Broken(reason),
            (_, _, Evidence::Cut) => cut_off,
            _ if call.may_have_anothers => Reading::Broken(BrokenReason::Ambiguous),
            (_, CallKind::BuiltIn, _) if !draft.is_closed => cut_off,
            (_, CallKind::FreeText, Evidence::Whole) => Reading::AsItIs,
            (_, CallKind::FreeText, _) => cut_off,
            _ if draft.holds_checked_object() => Reading::AsItIs,
            _ => {
                let boundaries = draft.corrected.is_none().then_some(&call.boundaries);
                match judge(draft.current(), boundaries, &mut self.quirks) {
                    Reading::Empty if evidence != Evidence::Whole || call.may_lack_arguments => Reading::Empty,
                    Reading::Empty if draft.current() == "{}" => Reading::AsItIs,
                    Reading::Empty => Reading::Repaired("{}".into()),
                    reading => reading,
                }
            }
        }
    }

    /// Gives a call its verdict. Arguments that are still `Reading::Empty` were cut off.
    pub(super) fn end_call(&mut self, part: u32, reading: Reading) {
        self.start_call(part);
        let draft = &mut self.drafts[part as usize];
        let Some(call) = &mut draft.call else { return };
        if call.expects_id && call.head.wire_id == WireId::Missing {
            self.quirks.insert(Quirk::IdMissing);
        }
        let (repaired, fault) = match reading {
            _ if call.head.name.is_empty() => (None, Some(BrokenReason::NoName)),
            Reading::AsItIs => (None, None),
            Reading::Repaired(text) => (Some(text), None),
            Reading::Empty => (None, Some(BrokenReason::CutOff)),
            Reading::Broken(reason) => (None, Some(reason)),
        };
        let corrected = repaired.or(draft.corrected.take());
        // Whoever joins the fragments must get JSON, also for a call with no arguments.
        if let Some(text) = corrected.as_ref().filter(|_| fault.is_none() && draft.text.trim_ascii().is_empty()) {
            let start = draft.text.len() as u32;
            draft.text.push_str(text);
            self.records.push(Record::Fragment { part, start, end: draft.text.len() as u32 });
        }
        let data =
            Arc::new(CallData { head: mem::take(&mut call.head), streamed: mem::take(&mut draft.text), corrected });
        call.verdict = Some(match fault {
            None => Ok(ToolCall { data }),
            Some(reason) => Err(BrokenCall { data, reason }),
        });
        (draft.is_direct, call.paths, call.boundaries) = (false, None, Default::default());
        self.records.push(Record::CallEnd { part });
    }
}

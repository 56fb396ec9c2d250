//! The queue of events. A record points into the buffers, so making an event allocates nothing.
//!
//! Records are read after the whole chunk is applied, so each must point at something that later deltas leave alone.

use alloc::{borrow::Cow, vec::Vec};

use super::Assembler;
use crate::{
    buffer::KEEP_BYTES,
    event::Event,
    hint::{mostly, rarely},
    json::text::lossy,
    turn::Lane,
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Record {
    Fragment {
        part: u32,
        start: u32,
        end: u32,
    },
    Start {
        has_id: bool,
        has_model: bool,
    },
    CallStart {
        part: u32,
    },
    CallEnd {
        part: u32,
    },
    CallWithdrawn {
        part: u32,
    },
    Extra {
        choice: u32,
        place: u32,
    },
    Finish {
        choice: u32,
    },
    Usage,
    KeepAlive,
    /// The error, which the decoder holds.
    Failure,
    /// A place in `Assembler::payload_texts`.
    Payload {
        start: usize,
        len: u32,
    },
}

impl Assembler {
    #[inline(never)]
    pub(crate) fn record_payload(&mut self, bytes: &[u8]) {
        let (start, text) = (self.payload_texts.len(), lossy(bytes));
        self.payload_texts.push_str(&text);
        self.records.push(Record::Payload { start, len: text.len() as u32 });
    }

    /// Makes room at the start for the events of the `bytes` left in a chunk, which would otherwise take several steps.
    #[inline]
    pub(crate) fn expect_events_of(&mut self, bytes: usize) {
        if self.records.capacity() == 0 {
            self.records = Vec::with_capacity((8 + bytes / 256).min(128));
        }
    }

    /// Forgets the events that the caller has had.
    #[inline(always)]
    pub(crate) fn clear_events(&mut self) {
        self.records.clear();
        if rarely(!self.payload_texts.is_empty()) {
            self.clear_payload_texts();
        }
    }

    #[inline(never)]
    fn clear_payload_texts(&mut self) {
        self.payload_texts.clear();
        if self.payload_texts.capacity() > KEEP_BYTES {
            self.payload_texts.shrink_to_fit();
        }
    }

    #[inline(always)]
    pub(crate) fn fragment(&self, part: u32, start: u32, end: u32) -> Event<'_> {
        let draft = self.draft(part);
        let (choice, text) = (draft.choice, Cow::Borrowed(&draft.streamed()[start as usize..end as usize]));
        // Not a `match`, which would become a jump through a table.
        let lane = draft.lane;
        if lane < Lane::Refusal {
            if lane == Lane::Text {
                Event::Text { choice, part, text }
            } else {
                Event::Reasoning { choice, part, text }
            }
        } else if mostly(lane > Lane::Refusal) {
            Event::ToolCallFragment { choice, part, text }
        } else {
            Event::Refusal { choice, part, text }
        }
    }

    /// Each arm calls `emit` itself, and so writes its own fields alone. A shared result would have all of every kind.
    #[inline(always)]
    pub(crate) fn event<'a, T>(&'a self, record: Record, emit: impl FnOnce(Event<'a>) -> T) -> Option<T> {
        Some(match record {
            Record::Fragment { part, start, end } => emit(self.fragment(part, start, end)),
            Record::Start { has_id, has_model } => emit(Event::Start {
                id: self.id.as_deref().filter(|_| has_id).map(Cow::Borrowed),
                model: self.model.as_deref().filter(|_| has_model).map(Cow::Borrowed),
            }),
            Record::CallStart { part } => {
                let (choice, call) = (self.draft(part).choice, self.draft(part).call.as_ref()?);
                let head = call.preview.as_deref().unwrap_or(call.head());
                let (id, name, namespace) = (&head.id, &head.name, head.namespace.as_deref().map(Cow::Borrowed));
                emit(Event::ToolCallStart {
                    choice,
                    part,
                    id: id.into(),
                    name: name.into(),
                    namespace,
                    kind: head.kind,
                })
            }
            Record::CallEnd { part } => {
                let draft = self.draft(part);
                emit(Event::ToolCallEnd { choice: draft.choice, part, call: draft.call.as_ref()?.verdict.clone()? })
            }
            Record::CallWithdrawn { part } => emit(Event::ToolCallWithdrawn { choice: self.draft(part).choice, part }),
            Record::Extra { choice, place } => {
                let extra = self.choice_at(choice)?.extras.get(place as usize);
                emit(Event::Extra { choice, part: extra.part, kind: extra.kind, json: extra.json.into() })
            }
            Record::Finish { choice } => {
                emit(Event::Finish { choice, finish: Cow::Borrowed(self.choice_at(choice)?.finish.as_ref()?) })
            }
            Record::Usage => emit(Event::Usage { usage: Cow::Borrowed(self.usage.as_ref()?) }),
            Record::Failure => return None,
            Record::KeepAlive => emit(Event::KeepAlive),
            Record::Payload { start, len } => {
                emit(Event::Payload { json: self.payload_texts[start..][..len as usize].into() })
            }
        })
    }
}

//! All the state: a buffer for each part, the rules that say which part a delta is for, verdicts, and events.
//!
//! The rule behind the rules: append first, and reinterpret only when the plain reading is impossible. Each
//! reinterpretation records a quirk. A part's number is its place in `drafts`.

mod blanks;
mod blocks;
mod calls;
mod disputes;
mod draft;
mod ending;
mod entries;
mod events;
mod extras;
mod keys;
mod orphans;
mod parts;
mod paths;
mod places;
mod restart;
mod strays;
mod subject;
mod summary;
mod verdict;
mod withdrawal;

use alloc::{string::String, vec::Vec};

use draft::{ChoiceDraft, Draft};
pub(crate) use events::Record;
use keys::{Keys, hash};

use crate::{
    buffer::renew,
    delta::{Delta, Identity, Index, Payload, Shape, SlotId, Word},
    hint::{mostly, rarely},
    limits::{Limit, Limits},
    list::List,
    turn::{Dialect, Finish, FinishReason, Kept, Quirks, Usage},
};

/// Why a delta cannot be applied.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Refusal {
    Limit(Limit),
    ChoiceIndex,
}

type Applied<T = ()> = Result<T, Refusal>;

#[derive(Debug)]
pub(crate) struct Assembler {
    pub(crate) dialect: Dialect,
    pub(crate) limits: Limits,
    pub(crate) seed: u64,
    /// The events of the current call to `feed`.
    pub(crate) records: Vec<Record>,
    /// The text of the payload events among them.
    payload_texts: String,

    drafts: Vec<Draft>,
    /// By index.
    choices: List<ChoiceDraft, 1>,
    indexes: Keys,
    ids: Keys,
    doubts_indexes: bool,
    /// No part before this one is a call any more.
    withdrawn_until: u32,
    kept_bytes: usize,
    /// How many of those are for `indexes` and `ids`.
    key_bytes: usize,

    /// The number of the current payload, from 1. A run of fragments shares one, as nothing can come between them.
    payload_number: u64,
    choice: u32,
    /// What `Index::Same` means. `None` makes such deltas do nothing.
    selected: Option<u32>,
    last_appended: Option<u32>,
    /// The pieces of a snapshot, unless it is for a part that takes no more.
    snapshot: Option<String>,

    is_started: bool,
    id: Option<String>,
    model: Option<String>,
    /// The response and the model that took over. The start event shows the first ones.
    last_id: Option<String>,
    last_model: Option<String>,
    timestamp: Option<u64>,
    usage: Option<Usage>,
    /// The last usage object. Some servers send one with every event, so it becomes text only at the end.
    last_usage: Vec<u8>,
    quirks: Quirks,
}

impl Assembler {
    pub(crate) const fn new() -> Self {
        Self {
            dialect: Dialect::Chat,
            limits: Limits::DEFAULT,
            seed: 0,
            records: Vec::new(),
            payload_texts: String::new(),
            drafts: Vec::new(),
            choices: List::new(),
            indexes: Keys::new(),
            ids: Keys::new(),
            doubts_indexes: false,
            withdrawn_until: 0,
            kept_bytes: 0,
            key_bytes: 0,
            payload_number: 0,
            choice: 0,
            selected: None,
            last_appended: None,
            snapshot: Some(String::new()),
            is_started: false,
            id: None,
            model: None,
            last_id: None,
            last_model: None,
            timestamp: None,
            usage: None,
            last_usage: Vec::new(),
            quirks: Quirks::NONE,
        }
    }

    pub(crate) fn payload_count(&self) -> u64 {
        self.payload_number
    }

    /// Applies one payload's deltas, whether a reader or a template gave them.
    #[inline(always)]
    pub(crate) fn apply(&mut self, deltas: &[Delta], payload: &Payload<'_>) -> Applied {
        self.payload_number += 1;
        for delta in deltas {
            self.apply_one(delta, payload)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn apply_one(&mut self, delta: &Delta, payload: &Payload<'_>) -> Applied {
        match *delta {
            Delta::Append { lane, index, text } => self.append(lane, index, text, payload)?,
            Delta::Count(count, value) => self.usage_mut().set(count, payload.slot(value).value),
            Delta::Fallback { lane, index, text } => self.fall_back(lane, index, text, payload)?,
            Delta::Touch { lane, index } => _ = self.find_or_open(lane, index, payload)?,
            Delta::Choice(index) => {
                let index = index_value(index, payload).unwrap_or_default();
                self.choice = index.try_into().map_err(|_| Refusal::ChoiceIndex)?;
            }
            Delta::Open { lane, index, opening, head, item } => {
                self.open_block(lane, index, opening, head, item, payload)?;
                self.charge_keys()?;
            }
            Delta::Entry { index, head, arguments, is_listed } => {
                self.entry(index, head, arguments, is_listed, payload)?;
                self.charge_keys()?;
            }
            Delta::Piece(text) => self.add_piece(text, payload),
            Delta::Snapshot { lane, index } => self.apply_snapshot(lane, index, payload)?,
            Delta::SetPath { path, value, continues } => self.set_path(path, value, continues, payload)?,
            Delta::Close { lane, index, closing } => self.close_block(lane, index, closing, payload),
            Delta::Keep { lane, index, json } => self.keep(lane, index, json, payload)?,
            Delta::KeepOnMessage(json) => {
                let member = payload.raw(json);
                self.charge(member.len())?;
                self.choice_mut()?.kept.add(&member);
            }
            Delta::Extra { kind, about, json, novelty } => self.extra(kind, about, json, novelty, payload)?,
            Delta::Withdraw { next_model } => self.withdraw_calls(next_model, payload)?,
            // The first payload's id has just become the response's.
            Delta::Begin(_) if self.payload_number == 1 => {}
            Delta::Begin(id) => self.begin_again(id, payload)?,
            Delta::Finish(word) => self.finish(word, payload)?,
            Delta::Usage { json, is_partial } => self.keep_usage(json, is_partial, payload)?,
            Delta::Quirk(quirk) => self.quirks.insert(quirk),
            Delta::KeepAlive => self.records.push(Record::KeepAlive),
            Delta::Address { lane, index, item } => self.address(lane, index, item, payload)?,
            Delta::Listed(_) | Delta::Unused => {}
        }
        Ok(())
    }

    /// Counts bytes that the turn is about to keep.
    #[inline(always)]
    fn charge(&mut self, bytes: usize) -> Applied {
        self.kept_bytes += bytes;
        if rarely(self.kept_bytes > self.limits.turn_bytes) { Err(Refusal::Limit(Limit::TurnBytes)) } else { Ok(()) }
    }

    /// Counts new indexes and ids, of which one part can have any number.
    fn charge_keys(&mut self) -> Applied {
        let bytes = self.indexes.heap_bytes() + self.ids.heap_bytes();
        let charged = core::mem::replace(&mut self.key_bytes, bytes);
        self.charge(bytes - charged)
    }

    /// The choice's place in `choices`, or where it would go.
    #[inline(always)]
    fn choice_place(&self, index: u32) -> Result<usize, usize> {
        match self.choices.first() {
            Some(first) if mostly(first.index == index) => Ok(0),
            Some(_) => self.later_choice_place(index),
            None => Err(0),
        }
    }

    #[inline(never)]
    fn later_choice_place(&self, index: u32) -> Result<usize, usize> {
        self.choices.binary_search_by_key(&index, |choice| choice.index)
    }

    #[inline]
    fn choice_at(&self, index: u32) -> Option<&ChoiceDraft> {
        self.choice_place(index).ok().map(|place| &self.choices[place])
    }

    /// The current choice, which exists from its first content on.
    #[inline]
    fn choice_mut(&mut self) -> Applied<&mut ChoiceDraft> {
        let place = self.choice_place(self.choice).or_else(|place| self.open_choice(place))?;
        Ok(&mut self.choices[place])
    }

    #[inline(never)]
    fn open_choice(&mut self, place: usize) -> Applied<usize> {
        if self.choices.len() >= self.limits.choices {
            return Err(Refusal::Limit(Limit::Choices));
        }
        self.start();
        self.choices.insert(place, ChoiceDraft { index: self.choice, ..ChoiceDraft::default() });
        Ok(place)
    }

    fn start(&mut self) {
        if !core::mem::replace(&mut self.is_started, true) {
            self.records.push(Record::Start { has_id: self.id.is_some(), has_model: self.model.is_some() });
        }
    }

    #[inline(never)]
    pub(crate) fn identify(&mut self, Identity { id, model, timestamp }: Identity, payload: &Payload<'_>) -> Applied {
        if let (None, Some(id)) = (&self.id, id) {
            let id = payload.text(id);
            self.charge(id.len())?;
            self.id = Some(id.into_owned());
        }
        if let (None, Some(model)) = (&self.model, model) {
            let model = payload.text(model);
            self.charge(model.len())?;
            self.model = Some(model.into_owned());
        }
        if let (None, Some(timestamp)) = (self.timestamp, timestamp) {
            self.timestamp = Some(hash(0, payload.bytes(timestamp)));
        }
        // Copilot's first chunk has a model, and no id yet.
        if id.is_some() {
            self.start();
        }
        Ok(())
    }

    #[inline(never)]
    fn finish(&mut self, word: Word, payload: &Payload<'_>) -> Applied {
        let finish = match word {
            Word::Known(&word, reason) => Finish { reason, word: word.into() },
            Word::Unknown(word, reason) => {
                let word = payload.unescaped(word);
                self.charge(word.len())?;
                Finish { reason, word: word.into_owned().into() }
            }
        };
        let number = self.payload_number;
        let choice = self.choice_mut()?;
        choice.finished_in = number;
        if finish.reason.interrupts() {
            choice.interrupted_in.get_or_insert(number);
        }
        // Gateways add a `stop` after the real reason, or repeat a word without the interruption that came beside it.
        // One payload may also hold several reasons for one choice.
        let is_repeat = choice.finish.as_ref().is_some_and(|old| old.word == finish.word);
        let hides_another = finish.reason == FinishReason::Stop
            || finish.reason.is_normal() && (is_repeat || choice.interrupted_in == Some(number));
        if !hides_another || choice.finish.is_none() {
            choice.finish = Some(finish);
        }
        Ok(())
    }

    #[inline]
    fn usage_mut(&mut self) -> &mut Usage {
        self.usage.get_or_insert_with(|| Usage::new(self.dialect))
    }

    #[inline(never)]
    fn keep_usage(&mut self, json: SlotId, is_partial: bool, payload: &Payload<'_>) -> Applied {
        if !is_partial {
            self.kept_bytes -= self.last_usage.len();
            renew(&mut self.last_usage, payload.bytes(json).len());
            self.last_usage.extend_from_slice(payload.bytes(json));
            return self.charge(self.last_usage.len());
        }
        let raw = payload.raw(json);
        self.charge(raw.len())?;
        let kept = self.usage_mut().kept_mut();
        if kept.is_empty() {
            // A second part of about this size mostly follows.
            *kept = Kept::of(String::with_capacity(raw.len() + raw.len().min(512)));
        }
        if payload.slot(json).shape == Shape::Member {
            kept.add(&raw)
        } else {
            kept.add_all(&raw)
        }
        Ok(())
    }
}

/// The number that an index stands for, if it is one.
#[inline(always)]
fn index_value(index: Index, payload: &Payload<'_>) -> Option<i64> {
    match index {
        Index::Wire(slot) => Some(payload.slot(slot).value),
        Index::Fixed(index) => Some(index.into()),
        _ => None,
    }
}

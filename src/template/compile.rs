//! Makes a template of an event that was read in full.

use alloc::borrow::ToOwned;
use core::ops::Range;

use super::pattern::{Action, Step, Template, kind_of};
use crate::{
    delta::{Delta, Identity, Script, Shape, Slot, SlotId},
    frame::Frame,
    json::scan::{BLOCK, chunk_at, skip_digits},
};

impl Template {
    pub(super) fn has_shape_of(&self, script: &Script) -> bool {
        self.slots.len() == script.slots.len() && self.deltas.iter().eq(repeated(&script.deltas))
    }

    /// The kinds of the slots that are literal here, and hold something else in `payload`.
    pub(super) fn differences(&self, payload: &[u8], slots: &[Slot]) -> u64 {
        let old_payload = &self.bytes[self.before.into()..];
        // A hole's slot may point anywhere by now, but that can only add a kind that varies already.
        let differs =
            |(old, new): &(&Slot, &Slot)| !old.is_needed && old_payload.get(old.range()) != payload.get(new.range());
        self.slots.iter().zip(slots).filter(differs).fold(0, |kinds, (_, new)| kinds | kind_bit(payload, new))
    }

    /// `event` is the framing around `payload`, and where the payload starts in it.
    pub(super) fn compile(
        &mut self,
        frame: &Frame<'_>,
        event: Option<(&[u8], usize)>,
        payload: &[u8],
        script: &Script,
        mut varying: u64,
    ) {
        if event.is_none() {
            self.carrier = frame.carrier;
            frame.name.clone_into(&mut self.name);
        }
        let (event, before) = event.unwrap_or((payload, 0));
        self.bytes.clear();
        self.bytes.reserve_exact(event.len().next_multiple_of(32));
        self.bytes.extend_from_slice(event);
        (self.before, self.after) = (before as u16, (event.len() - before - payload.len()) as u16);
        self.deltas.clear();
        self.deltas.reserve_exact(script.deltas.len());
        self.deltas.extend(repeated(&script.deltas));
        self.slots.clear();
        self.slots.reserve_exact(script.slots.len());
        self.slots.extend_from_slice(&script.slots);
        let Identity { id, model, timestamp } = script.identity;
        [id, model, timestamp].into_iter().flatten().for_each(|slot| self.slots[slot.place()].is_needed = false);
        varying |= timestamp.map_or(0, |slot| kind_bit(payload, &self.slots[slot.place()]));
        self.find_holes(payload, varying);
        self.find_runs();
        self.has_index_hole = self.steps.iter().any(|step| step.action == Action::Integer);
        let is_only_string = |text: SlotId| {
            self.steps
                .iter()
                .filter(|step| step.action == Action::String)
                .map(|step| usize::from(step.slot))
                .eq([text.place()])
        };
        self.is_lone_fragment = match self.deltas[..] {
            [Delta::Append { text, .. }] => is_only_string(text),
            _ => false,
        };
    }

    /// Leaves a step for each hole, with the range of the payload that the hole takes.
    fn find_holes(&mut self, payload: &[u8], varying: u64) {
        self.steps.clear();
        self.steps.reserve(4);
        let mut cut = |range: Range<u32>, action, slot: usize| {
            let (start, len, slot) = (range.start as u16, range.len() as u16, slot as u16);
            self.steps.push(Step { tail: [0; BLOCK], places: 0, start, len, action, slot });
        };
        for (place, slot) in self.slots.iter_mut().enumerate() {
            let Slot { start, end, shape, is_needed, .. } = *slot;
            match shape {
                Shape::Span | Shape::Member if is_needed => {
                    cut(start..start, Action::SpanStart, place);
                    cut(end..end, Action::SpanEnd, place);
                }
                Shape::Span | Shape::Member => {}
                // Servers put their random padding last.
                Shape::Any if end as usize == payload.len() - 1 && payload[start as usize] == b'"' => {
                    cut(start + 1..end - 1, Action::AnyString, place)
                }
                _ if !is_needed && (varying == 0 || varying & kind_bit(payload, slot) == 0) => {}
                Shape::String if !is_needed => cut(start..end, Action::UnusedString, place),
                Shape::Filled if !is_needed && payload[start as usize] == b'"' => {
                    cut(start + 1..end - 1, Action::UnusedString, place)
                }
                Shape::Any | Shape::Filled if !is_needed && skip_digits(payload, start as usize) == end as usize => {
                    cut(start..end, Action::Digits, place)
                }
                Shape::String => cut(start..end, Action::String, place),
                Shape::Integer => cut(start..end, Action::Integer, place),
                Shape::Any if payload[start as usize] == b'"' => cut(start + 1..end - 1, Action::AnyString, place),
                Shape::Any | Shape::Filled => {
                    slot.value = kind_of(payload[start as usize]);
                    cut(start..end, if shape == Shape::Any { Action::Any } else { Action::Filled }, place);
                }
            }
        }
        // Anthropic pads each event with a run of spaces before its last brace.
        let brace = payload.len() as u32 - 1;
        let padding = payload.iter().rev().skip(1).take_while(|&&byte| byte == b' ').count() as u32;
        self.has_padding |= padding > 0;
        if self.has_padding {
            cut(brace - padding..brace, Action::Spaces, 0);
        }
        let end = brace + 1 + u32::from(self.after);
        cut(end..end, Action::Finish, 0);
        self.steps.sort_unstable_by_key(|step| (step.start, step.action));
    }

    /// Gives each step the run before its hole, in place of the hole's range.
    fn find_runs(&mut self) {
        let mut run_start = 0;
        for step in &mut self.steps {
            let hole = self.before + step.start..self.before + step.start + step.len;
            (step.start, step.len, run_start) = (run_start, hole.start - run_start, hole.end);
            let before_hole = &self.bytes[..hole.start.into()];
            match before_hole.last_chunk() {
                Some(tail) => step.tail = *tail,
                None => step.tail[BLOCK - before_hole.len()..].copy_from_slice(before_hole),
            }
            step.places = !u16::MAX.checked_shr(step.len.into()).unwrap_or(0);
        }
    }
}

/// The deltas that are worth repeating. A touch in choice 0 has done all that it can.
fn repeated(deltas: &[Delta]) -> impl Iterator<Item = &Delta> {
    let has_choices = deltas.iter().any(|delta| matches!(delta, Delta::Choice(_)));
    deltas.iter().filter(move |delta| has_choices || !matches!(delta, Delta::Touch { .. }))
}

/// One of 64 bits, chosen by the end of the key before `slot`. It lets a new shape inherit what an old one showed.
fn kind_bit(payload: &[u8], slot: &Slot) -> u64 {
    // The last few bytes tell too little: most counts end in `_tokens":`.
    let key = chunk_at(payload, (slot.start as usize).saturating_sub(12)).map_or(0, |&key| u64::from_le_bytes(key));
    1 << (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58)
}

//! Makes a template of an event that was read in full.

use core::ops::Range;

use super::{
    pattern::{Template, kind_of},
    step::{Action, Step},
};
use crate::{
    buffer::renew,
    delta::{Delta, Identity, Script, Shape, Slot},
    frame::Frame,
    json::scan::chunk_at,
};

const USUAL_STEPS: usize = 4;

impl Template {
    pub(super) fn has_shape_of(&self, script: &Script) -> bool {
        self.slots.len() == script.slots.len() && self.deltas.iter().eq(repeated(&script.deltas))
    }

    /// The kinds of the slots that are literal here, and hold something else in `payload`.
    pub(super) fn differences(&self, payload: &[u8], slots: &[Slot]) -> u64 {
        let old_payload = &self.bytes[self.payload_start.into()..];
        // A hole's slot may point anywhere by now, but that can only add a kind that varies already.
        let differs =
            |(old, new): &(&Slot, &Slot)| !old.is_hole && old_payload.get(old.range()) != payload.get(new.range());
        self.slots.iter().zip(slots).filter(differs).fold(0, |kinds, (_, new)| kinds | kind_bit(payload, new))
    }

    pub(super) fn compile(&mut self, frame: &Frame<'_>, payload: &[u8], script: &Script, mut varying: u64) {
        self.copy_event(frame, payload);
        renew(&mut self.deltas, script.deltas.len());
        repeated(&script.deltas).for_each(|delta| self.deltas.push(*delta));
        renew(&mut self.slots, script.slots.len());
        self.slots.extend_from_slice(&script.slots);
        let Identity { id, model, timestamp } = script.identity;
        [id, model, timestamp].into_iter().flatten().for_each(|slot| self.slots[slot.place()].is_hole = false);
        varying |= timestamp.map_or(0, |slot| kind_bit(payload, &self.slots[slot.place()]));

        self.find_holes(payload, varying);
        self.steps.shrink_to(USUAL_STEPS);
        self.first_hole = self.steps.iter_mut().rfold(self.bytes.len() as u16, |end, step| {
            step.end_run(&self.bytes[..end.into()]);
            step.start
        });
        self.has_integer_hole = self.steps.iter().any(|step| step.action == Action::Integer);
        let strings = self.steps.iter().filter(|step| step.action == Action::String).map(|step| usize::from(step.slot));
        self.is_lone_fragment = matches!(self.deltas[..], [Delta::Append { text, .. }] if strings.eq([text.place()]));
    }

    fn copy_event(&mut self, frame: &Frame<'_>, payload: &[u8]) {
        let (before, name_start) =
            frame.envelope.map_or((frame.name, 0), |envelope| (envelope.opening, envelope.name_start));
        renew(&mut self.bytes, (before.len() + payload.len()).next_multiple_of(32));
        self.bytes.extend_from_slice(before);
        self.bytes.extend_from_slice(payload);
        (self.name, self.payload_start) =
            (name_start as u16..(name_start + frame.name.len()) as u16, before.len() as u16);
        (self.carrier, self.has_framing) = (frame.carrier, frame.envelope.is_some());
    }

    fn find_holes(&mut self, payload: &[u8], varying: u64) {
        renew(&mut self.steps, USUAL_STEPS);
        let mut cut = |range: Range<u32>, action, slot: usize| {
            let place = self.payload_start + range.start as u16..self.payload_start + range.end as u16;
            self.steps.push(Step::new(action, place, slot as u16));
        };
        let mut has_spans = false;
        for (place, slot) in self.slots.iter_mut().enumerate() {
            let Slot { start, end, shape, is_hole, .. } = *slot;
            slot.is_plain = false;
            let (is_string, content) = (|| payload[start as usize] == b'"', || start + 1..end - 1);
            let is_digits = || payload[start as usize..end as usize].iter().all(u8::is_ascii_digit);
            let (range, action) = match shape {
                Shape::Span | Shape::Member if is_hole => {
                    has_spans = true;
                    cut(start..start, Action::SpanStart, place);
                    (end..end, Action::SpanEnd)
                }
                Shape::Span | Shape::Member => continue,
                _ if !is_hole && (varying == 0 || varying & kind_bit(payload, slot) == 0) => continue,
                Shape::String => (start..end, if is_hole { Action::String } else { Action::UnusedString }),
                Shape::Integer => (start..end, Action::Integer),
                Shape::Any if is_string() => (content(), Action::AnyString),
                Shape::Filled if !is_hole && is_string() => (content(), Action::UnusedString),
                _ if (shape == Shape::Any || !is_hole) && is_digits() => (start..end, Action::Digits),
                Shape::Any | Shape::Filled => {
                    slot.value = kind_of(payload[start as usize]);
                    (start..end, if shape == Shape::Any { Action::Any } else { Action::Filled })
                }
            };
            cut(range, action, place);
        }
        // Anthropic pads each event with a run of spaces before its last brace.
        let brace = payload.len() as u32 - 1;
        let padding = payload.iter().rev().skip(1).take_while(|&&byte| byte == b' ').count() as u32;
        self.has_padding |= padding > 0;
        if self.has_padding {
            cut(brace - padding..brace, Action::Spaces, 0);
        }
        // Slots are in the order of their ends.
        if has_spans {
            self.steps.sort_unstable_by_key(|step| (step.start, step.action));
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

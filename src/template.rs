//! The fast path: don't parse what has already been parsed.
//!
//! Most events differ from the one before in a few bytes. After a full read, the event is kept as a template: literal
//! runs, holes between them, and the deltas that the reader made. The next event is matched by comparing the runs
//! and scanning the holes, and then gets the same deltas with new slots. That does its framing and its parsing in
//! one pass.
//!
//! It is sound because a hole is always a slot, and takes only what the slot's shape allows. The reader learned no
//! more of that value than its shape, so a full read would give the same deltas. A match changes nothing but the
//! template's own slots, and anything doubtful is a miss, which the full read then decides.
//!
//! At first only the slots that deltas need are holes. Others become holes once they are seen to vary.

use alloc::{borrow::ToOwned, vec::Vec};
use core::ops::Range;

use crate::{
    delta::{Delta, Ending, MAX_TEMPLATE_BYTES, Payload, Script, Shape, Slot, is_filled},
    frame::{Carrier, Frame},
    json::{cursor::Cursor, number, string},
};

/// Templates are made only after this many payloads, since a short stream would not repay them.
const WARM_UP: u8 = 3;
/// After this many templates in a row with no match, they rest for `REST` payloads.
const PATIENCE: u8 = 6;
const REST: u8 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    /// A span ends or starts here. It takes no bytes.
    End,
    Start,
    /// Holes, by what they take.
    String,
    AnyString,
    Integer,
    Filled,
    Any,
    Spaces,
}

/// A literal run, and what follows it.
#[derive(Clone, Copy, Debug)]
struct Step {
    run_start: u16,
    run_end: u16,
    action: Action,
    slot: u16,
}

#[derive(Debug, Default)]
struct Template {
    /// The event: framing, payload, line ends. Then its name.
    bytes: Vec<u8>,
    payload: Range<usize>,
    /// Where the line ends end. Zero if there is no framing.
    event_end: usize,
    carrier: Option<Carrier>,
    steps: Vec<Step>,
    /// Where the run after the last step starts.
    last_run: usize,
    has_padding: bool,
    deltas: Vec<Delta>,
    /// Holes and spans are as of the last match, the rest as of the full read.
    slots: Vec<Slot>,
}

/// A payload that matched.
pub(crate) struct Match<'a> {
    pub(crate) deltas: &'a [Delta],
    pub(crate) payload: Payload<'a>,
    pub(crate) payload_len: usize,
    /// With the framing.
    pub(crate) len: usize,
}

#[derive(Debug)]
pub(crate) struct Templates {
    /// The one that matched or was made last comes first. Two cover a stream in which shapes alternate.
    recent: Vec<Template>,
    /// Which values vary from event to event: a set of `Self::trait_of`. A wrong guess only costs a needless hole.
    varying: u64,
    /// How many payloads to let pass before making another template.
    wait: u8,
    fruitless: u8,
}

impl Templates {
    pub(crate) const fn new() -> Self {
        Self { recent: Vec::new(), varying: 0, wait: WARM_UP, fruitless: 0 }
    }

    /// Matches the event at the start of `input`, framing included.
    #[inline(always)]
    pub(crate) fn match_event<'a>(&'a mut self, input: &'a [u8], max_payload: usize) -> Option<Match<'a>> {
        self.find(
            input,
            max_payload,
            #[inline(always)]
            |template| (template.event_end > 0).then_some(0..template.event_end),
        )
    }

    /// Matches a payload that has been framed.
    #[inline]
    pub(crate) fn match_payload<'a>(&'a mut self, frame: &Frame<'a>) -> Option<Match<'a>> {
        let fits = |template: &Template| template.carrier == Some(frame.carrier) && template.name() == frame.name;
        let found = self.find(frame.data, usize::MAX, |template| fits(template).then(|| template.payload.clone()))?;
        (frame.is_open_ended || frame.data[found.len..].iter().all(|&byte| crate::json::is_space(byte)))
            .then_some(found)
    }

    /// `extent` says how much of a template to match, if any.
    #[inline(always)]
    fn find<'a>(
        &'a mut self,
        input: &'a [u8],
        max_payload: usize,
        extent: impl Fn(&Template) -> Option<Range<usize>>,
    ) -> Option<Match<'a>> {
        let mut place = 0;
        let (payload, len) = loop {
            let template = self.recent.get_mut(place)?;
            match extent(template).and_then(
                #[inline(always)]
                |extent| template.matches(input, extent),
            ) {
                Some(found) => break found,
                None => place += 1,
            }
        };
        if payload.len() > max_payload {
            return None;
        }
        self.fruitless = 0;
        let template = &self.recent[place];
        let (payload_len, payload) = (payload.len(), Payload { bytes: &input[payload], slots: &template.slots });
        Some(Match { deltas: &template.deltas, payload, payload_len, len })
    }

    /// Offers the payload of `len` bytes that was just read in full, and applied.
    #[inline]
    pub(crate) fn learn(&mut self, frame: &Frame<'_>, len: usize, script: &Script) {
        if self.wait > 0 {
            self.wait -= 1;
        } else if len < MAX_TEMPLATE_BYTES && script.ending == Ending::None && is_likely_to_repeat(&script.deltas) {
            self.make(frame, len, script);
        }
    }

    #[inline(never)]
    fn make(&mut self, frame: &Frame<'_>, len: usize, script: &Script) {
        self.fruitless += 1;
        if self.fruitless > PATIENCE {
            (self.wait, self.fruitless) = (REST, PATIENCE / 2);
            self.recent.iter_mut().for_each(|template| (template.event_end, template.carrier) = (0, None));
            return;
        }
        let payload = &frame.data[..len];
        // A template with the same deltas is the same shape, and missed because something else varies.
        let twin = self.recent.iter().position(|template| template.has_shape_of(script));
        match twin {
            Some(twin) => self.varying |= self.recent[twin].differences(payload, &script.slots),
            None if self.recent.len() < 2 => {
                self.recent.reserve_exact(2 - self.recent.len());
                self.recent.push(Template::default());
            }
            None => {}
        }
        let place = twin.unwrap_or(self.recent.len() - 1);
        self.recent.swap(0, place);
        self.recent[0].compile(frame, payload, script, self.varying);
    }
}

fn is_likely_to_repeat(deltas: &[Delta]) -> bool {
    let is_one_off = |delta: &Delta| {
        matches!(delta, Delta::Open { .. } | Delta::Close { .. } | Delta::Snapshot { .. } | Delta::Finish(_))
    };
    let brings_more = |delta: &Delta| {
        matches!(
            delta,
            Delta::Append { .. }
                | Delta::Entry { arguments: Some(_), .. }
                | Delta::Extra { .. }
                | Delta::SetPath { .. }
        )
    };
    deltas.iter().any(brings_more) && !deltas.iter().any(is_one_off)
}

/// One of 64 bits, chosen by the end of the key before `slot`. It lets a new shape inherit what an old one showed.
fn trait_of(payload: &[u8], slot: &Slot) -> u64 {
    let before = payload[..slot.start as usize].last_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
    1 << (before.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58)
}

/// The deltas that are worth repeating. The first identity has done all that one can.
fn repeated(deltas: &[Delta]) -> impl Iterator<Item = &Delta> {
    deltas.iter().filter(|delta| !matches!(delta, Delta::Identity { .. }))
}

impl Template {
    fn name(&self) -> &[u8] {
        &self.bytes[self.event_end.max(self.payload.end)..]
    }

    fn has_shape_of(&self, script: &Script) -> bool {
        self.slots.len() == script.slots.len() && self.deltas.iter().eq(repeated(&script.deltas))
    }

    /// The traits of the slots that are literal here, and hold something else in `payload`.
    fn differences(&self, payload: &[u8], slots: &[Slot]) -> u64 {
        let old_payload = &self.bytes[self.payload.clone()];
        let range = |slot: &Slot| slot.start as usize..slot.end as usize;
        let is_literal = |place: usize| self.steps.iter().all(|step| usize::from(step.slot) != place);
        let differs = |(place, (old, new)): &(usize, (&Slot, &Slot))| {
            old_payload.get(range(old)) != Some(&payload[range(new)]) && !new.is_needed && is_literal(*place)
        };
        self.slots
            .iter()
            .zip(slots)
            .enumerate()
            .filter(differs)
            .fold(0, |traits, (_, (_, new))| traits | trait_of(payload, new))
    }

    fn compile(&mut self, frame: &Frame<'_>, payload: &[u8], script: &Script, varying: u64) {
        let (before, after) = framing(frame, payload.len()).unwrap_or_default();
        self.bytes.clear();
        self.bytes.reserve_exact(before.len() + payload.len() + after.len() + frame.name.len());
        [before, payload, after, frame.name].into_iter().for_each(|bytes| self.bytes.extend_from_slice(bytes));
        self.payload = before.len()..before.len() + payload.len();
        self.event_end = if after.is_empty() { 0 } else { self.payload.end + after.len() };
        self.carrier = Some(frame.carrier);
        self.deltas.clear();
        self.deltas.reserve_exact(script.deltas.len());
        self.deltas.extend(repeated(&script.deltas));
        script.slots.clone_into(&mut self.slots);
        if let Some(&Delta::Identity { id, model, timestamp }) = script.deltas.first() {
            [id, model, timestamp].into_iter().flatten().for_each(|slot| self.slots[slot.place()].is_needed = false);
        }

        // Each step first holds the range that it takes, and then the run before that.
        self.steps.clear();
        let mut cut = |range: Range<u32>, action, slot: usize| {
            let [run_start, run_end] = [range.start, range.end].map(|at| (at as usize + before.len()) as u16);
            self.steps.push(Step { run_start, run_end, action, slot: slot as u16 });
        };
        for (place, slot) in self.slots.iter().enumerate() {
            let Slot { start, end, shape, is_needed, .. } = *slot;
            match shape {
                Shape::Span | Shape::Member if is_needed => {
                    cut(start..start, Action::Start, place);
                    cut(end..end, Action::End, place);
                }
                Shape::Span | Shape::Member => {}
                _ if !is_needed && varying & trait_of(payload, slot) == 0 => {}
                Shape::String => cut(start..end, Action::String, place),
                Shape::Integer => cut(start..end, Action::Integer, place),
                Shape::Filled => cut(start..end, Action::Filled, place),
                Shape::Any if payload[start as usize] == b'"' => cut(start + 1..end - 1, Action::AnyString, place),
                Shape::Any => cut(start..end, Action::Any, place),
            }
        }
        // Anthropic pads each event with a run of spaces before its last brace.
        let brace = payload.len() - 1;
        let padding = payload[..brace].iter().rev().take_while(|&&byte| byte == b' ').count();
        if padding > 0 || self.has_padding {
            cut((brace - padding) as u32..brace as u32, Action::Spaces, usize::from(u16::MAX));
            self.has_padding = true;
        }
        self.steps.sort_unstable_by_key(|step| (step.run_start, step.action));
        self.last_run = 0;
        for step in &mut self.steps {
            let taken = step.run_start..step.run_end;
            (step.run_start, step.run_end, self.last_run) = (self.last_run as u16, taken.start, taken.end.into());
        }
    }

    /// Matches the `extent` of this template at the start of `input`. Returns the payload's place, and the length.
    #[inline(always)]
    fn matches(&mut self, input: &[u8], extent: Range<usize>) -> Option<(Range<usize>, usize)> {
        let (origin, mut at) = (self.payload.start - extent.start, 0);
        for step in &self.steps {
            at = after_run(input, at, &self.bytes[extent.start.max(step.run_start.into())..step.run_end.into()])?;
            let start = at;
            match step.action {
                Action::AnyString => at = string::find_end(input, at).ok()?,
                Action::Spaces => at = after_spaces(input, at),
                Action::String => {
                    at = string::find_end(input, at).ok().filter(|&end| end > start)?;
                    let slot = &mut self.slots[usize::from(step.slot)];
                    (slot.start, slot.end) = ((start - origin) as u32, (at - origin) as u32);
                }
                action => at = take(action, input, at, origin, &mut self.slots[usize::from(step.slot)])?,
            }
        }
        at = after_run(input, at, &self.bytes[extent.start.max(self.last_run)..extent.end])?;
        Some((origin..at - (extent.end - self.payload.end), at))
    }
}

/// What stands before a payload of `len` bytes, and the line ends after it.
fn framing<'a>(frame: &Frame<'a>, len: usize) -> Option<(&'a [u8], &'a [u8])> {
    const MAX_BEFORE: usize = 128;
    let (event, start) = frame.envelope.filter(|&(_, start)| start <= MAX_BEFORE)?;
    let line_ends = event[start + len..].iter().take(4).take_while(|&&byte| byte == b'\n' || byte == b'\r').count();
    (line_ends > 0).then(|| (&event[..start], &event[start + len..][..line_ends]))
}

#[inline(always)]
fn after_run(input: &[u8], at: usize, run: &[u8]) -> Option<usize> {
    (input.get(at..at + run.len())? == run).then_some(at + run.len())
}

#[inline(always)]
fn after_spaces(input: &[u8], at: usize) -> usize {
    at + input[at..].iter().take_while(|&&byte| byte == b' ').count()
}

/// The rarer steps. Returns where the next run starts.
#[inline]
fn take(action: Action, input: &[u8], at: usize, origin: usize, slot: &mut Slot) -> Option<usize> {
    let end = match action {
        Action::Start | Action::End => at,
        Action::Integer => {
            let (end, state) = number::scan(input, at, number::State::Start);
            slot.value = number::integer(&input[at..end]).filter(|_| state.is_whole())?;
            end
        }
        _ => {
            let mut cursor = Cursor { bytes: input, at, depth: slot.depth };
            cursor.skip().ok()?;
            let value = &input[at..cursor.at];
            // A line end inside it would have changed the framing.
            let has_line_end = matches!(value[0], b'{' | b'[') && memchr::memchr2(b'\n', b'\r', value).is_some();
            (value[0] > b' ' && !has_line_end && (action == Action::Any || is_filled(value))).then_some(cursor.at)?
        }
    };
    if action != Action::End {
        slot.start = (at - origin) as u32;
    }
    slot.end = (end - origin) as u32;
    Some(end)
}

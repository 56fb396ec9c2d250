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

mod compile;
mod pattern;
mod preamble;
mod shelf;

use core::ops::Range;

use pattern::Template;
use preamble::Preamble;
use shelf::Shelf;

use crate::{
    delta::{Delta, MAX_TEMPLATE_BYTES, Payload, Script},
    frame::Frame,
};

/// The first payload is seldom like the next.
const WARM_UP: u8 = 1;
/// After this many templates in a row with no match, they rest for `REST` payloads.
const PATIENCE: u8 = 6;
const REST: u8 = 64;

/// A payload that matched.
pub(crate) struct Match<'a> {
    template: &'a Template,
    /// The whole match, framing included.
    pub(crate) bytes: &'a [u8],
}

impl<'a> Match<'a> {
    #[inline(always)]
    pub(crate) fn deltas(&self) -> &'a [Delta] {
        &self.template.deltas
    }

    #[inline(always)]
    pub(crate) fn payload(&self) -> Payload<'a> {
        Payload { bytes: &self.bytes[self.template.before.into()..], slots: &self.template.slots }
    }

    #[inline(always)]
    pub(crate) fn payload_len(&self) -> usize {
        self.bytes.len() - usize::from(self.template.before) - usize::from(self.template.after)
    }

    /// Whether the next event can be tried with [`Templates::match_fragment`].
    #[inline(always)]
    pub(crate) fn is_lone_fragment(&self) -> bool {
        self.template.is_lone_fragment
    }

    #[inline(always)]
    pub(crate) fn has_index_hole(&self) -> bool {
        self.template.has_index_hole
    }
}

#[derive(Debug)]
pub(crate) struct Templates {
    /// For whole events, framing included.
    framed: Shelf,
    /// For payloads that a framer has found: those that a chunk cut, or that the host or AWS framed.
    unframed: Shelf,
    preamble: Preamble,
    /// Which values vary from event to event, one bit for each kind. A wrong guess only costs a needless hole.
    varying: u64,
    /// How many payloads to let pass before making another template.
    wait: u8,
    /// Templates made since the last match.
    fruitless: u8,
}

impl Templates {
    pub(crate) const fn new() -> Self {
        Self {
            framed: Shelf::new(),
            unframed: Shelf::new(),
            preamble: Preamble::new(),
            varying: 0,
            wait: WARM_UP,
            fruitless: 0,
        }
    }

    #[inline(always)]
    fn shelf(&mut self, is_framed: bool) -> &mut Shelf {
        if is_framed { &mut self.framed } else { &mut self.unframed }
    }

    /// Whether there are any for whole events or, with `frame`, for payloads.
    #[inline(always)]
    pub(crate) fn has_any(&mut self, frame: Option<&Frame<'_>>) -> bool {
        !self.shelf(frame.is_none()).last.steps.is_empty()
    }

    /// After a match that was a lone fragment: the length of the next such event or payload, and where the content of
    /// its string is. With `frame`, `input` is that frame's data.
    #[inline(always)]
    pub(crate) fn match_fragment(&mut self, input: &[u8], frame: Option<&Frame<'_>>) -> Option<(usize, Range<usize>)> {
        self.shelf(frame.is_none()).last.matches::<false>(input, frame)
    }

    /// Matches the event at the start of `input`, framing included or, with `frame`, that frame's payload.
    /// It `has_missed` if `match_fragment` has just shown that the last template does not match.
    #[inline(always)]
    pub(crate) fn find<'a>(
        &'a mut self,
        input: &'a [u8],
        frame: Option<&Frame<'_>>,
        has_missed: bool,
    ) -> Option<Match<'a>> {
        let len = self.shelf(frame.is_none()).find(input, frame, has_missed)?;
        self.fruitless = 0;
        Some(Match { template: &self.shelf(frame.is_none()).last, bytes: input.get(..len)? })
    }

    /// How many bytes at the start of a payload need not be read.
    #[inline]
    pub(crate) fn preamble_in(&mut self, payload: &[u8]) -> usize {
        self.preamble.len_in(payload)
    }

    /// Whether the next payload could become a template.
    #[inline]
    pub(crate) fn is_learning(&self) -> bool {
        self.wait == 0
    }

    /// Offers the payload of `len` bytes that was just read in full, and applied.
    #[inline]
    pub(crate) fn learn(&mut self, frame: &Frame<'_>, len: usize, script: &Script) {
        self.preamble.learn(&frame.data[..script.preamble_end]);
        if self.wait > 0 {
            self.wait -= 1;
        } else if script.may_repeat && len < MAX_TEMPLATE_BYTES && is_likely_to_repeat(&script.deltas) {
            self.make(frame, &frame.data[..len], script);
        }
    }

    #[inline(never)]
    fn make(&mut self, frame: &Frame<'_>, payload: &[u8], script: &Script) {
        self.fruitless += 1;
        if self.fruitless > PATIENCE {
            (self.wait, self.fruitless) = (REST, PATIENCE / 2);
            (self.framed, self.unframed) = (Shelf::new(), Shelf::new());
            return;
        }
        let event = frame.event_around(payload.len());
        let shelf = if event.is_some() { &mut self.framed } else { &mut self.unframed };
        if shelf.choose_for(script) {
            self.varying |= shelf.last.differences(payload, &script.slots);
        }
        shelf.last.compile(frame, event, payload, script, self.varying);
    }
}

fn is_likely_to_repeat(deltas: &[Delta]) -> bool {
    let mut brings_more = false;
    for delta in deltas {
        match delta {
            Delta::Open { .. } | Delta::Close { .. } | Delta::Snapshot { .. } | Delta::Finish(_) => return false,
            Delta::Entry { arguments: None, .. } => return false,
            Delta::Append { .. } | Delta::Entry { .. } | Delta::Extra { .. } | Delta::SetPath { .. } => {
                brings_more = true
            }
            _ => {}
        }
    }
    brings_more
}

//! The fast path: don't parse what has already been parsed.
//!
//! Most events differ from the one before in a few bytes. After a full read, the event is kept as a template: literal
//! runs, holes between them, and the deltas that the reader made. The next event is matched by comparing the runs
//! and scanning the holes, and then gets the same deltas with new slots. That does its framing and its parsing in
//! one pass.
//!
//! It is sound because a hole is always a slot, and takes only what the slot's shape allows. The reader learned no
//! more of that value than its shape, so a full read would give the same deltas. A miss changes nothing but the
//! template's own slots, and anything doubtful is a miss, which the full read then decides.
//!
//! At first only the slots that deltas need, or that the dialect knows to vary, are holes. Others become holes
//! once they are seen to vary.

mod compile;
mod echo;
mod pattern;
mod preamble;
mod shelf;
mod step;

use core::{mem, ops::Range};

use echo::Echo;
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
/// A few events that say nothing are usual around a block. This many in a row are likely to go on.
const IDLE_RUN: u8 = 4;

/// A payload that matched.
pub(crate) struct Match<'a> {
    pub(crate) deltas: &'a [Delta],
    pub(crate) payload: Payload<'a>,
    /// Where the payload is in the input.
    pub(crate) range: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct Templates {
    shelf: Shelf,
    preamble: Preamble,
    echo: Echo,
    /// Which values vary from event to event, one bit for each kind. A wrong guess only costs a needless hole.
    varying: u64,
    /// How many payloads to let pass before making another template.
    wait: u8,
    /// Templates made since the last match.
    fruitless: u8,
    /// How many events in a row have been read in full, and said nothing.
    idle: u8,
    has_passed_over_name: bool,
}

impl Templates {
    pub(crate) const fn new() -> Self {
        Self {
            shelf: Shelf::new(),
            preamble: Preamble::new(),
            echo: Echo::NONE,
            varying: 0,
            wait: WARM_UP,
            fruitless: 0,
            idle: 0,
            has_passed_over_name: false,
        }
    }

    #[inline(always)]
    pub(crate) fn has_any(&self) -> bool {
        !self.shelf.last.bytes.is_empty()
    }

    /// Whether `find` is worth calling.
    #[inline(always)]
    pub(crate) fn may_match(&self, input: &[u8], frame: Option<&Frame<'_>>, ends_streak: bool) -> bool {
        self.has_any() && self.shelf.may_match(input, frame, ends_streak)
    }

    /// Whether the template that last matched or was made only appends its one string to a part.
    #[inline(always)]
    pub(crate) fn is_at_lone_fragment(&self) -> bool {
        self.shelf.last.is_lone_fragment
    }

    /// After a lone fragment: where the next such payload ends. `input` is as for `find`. `take` reads its string, from
    /// the start of the content, and returns the closing quote. The match can still fail after that.
    #[inline(always)]
    pub(crate) fn match_fragment(
        &mut self,
        input: &[u8],
        frame: Option<&Frame<'_>>,
        take: impl FnOnce(usize) -> Option<usize>,
    ) -> Option<usize> {
        self.shelf.last.match_fragment(input, frame, take).inspect(|_| (self.fruitless, self.idle) = (0, 0))
    }

    /// Matches the event at the start of `input`, framing included or, with `frame`, that frame's payload.
    /// `ends_streak` says that `match_fragment` has just failed on it.
    #[inline(always)]
    pub(crate) fn find<'a>(
        &'a mut self,
        input: &'a [u8],
        frame: Option<&Frame<'_>>,
        ends_streak: bool,
    ) -> Option<Match<'a>> {
        let end = self.shelf.find(input, frame, ends_streak)?;
        (self.fruitless, self.idle) = (0, 0);
        let (template, start) = (&self.shelf.last, self.shelf.last.margin(frame));
        let payload = Payload { bytes: input.get(start..)?, slots: &template.slots };
        Some(Match { deltas: &template.deltas, payload, range: start..end })
    }

    /// How many bytes at the start of a payload need not be read.
    #[inline]
    pub(crate) fn preamble_in(&mut self, payload: &[u8]) -> usize {
        self.preamble.len_in(payload)
    }

    /// An object that need not be read again, or nothing.
    pub(crate) fn echo(&self) -> &[u8] {
        self.echo.bytes()
    }

    /// Drops every template.
    pub(crate) fn forget(&mut self) {
        self.shelf = Shelf::new();
    }

    /// Whether the next payload could become a template.
    #[inline]
    pub(crate) fn is_learning(&self) -> bool {
        self.wait == 0
    }

    /// Offers the payload of `len` bytes that was just read in full, and applied. Returns whether it is now a template.
    #[inline(always)]
    pub(crate) fn learn(&mut self, frame: &Frame<'_>, len: usize, script: &Script) -> bool {
        self.preamble.learn(frame, script.preamble_end);
        if let Some(echo) = script.echo.filter(|_| !self.has_any()) {
            self.echo = Echo::of(&frame.data[script.slots[echo.place()].range()]);
        }
        if self.wait > 0 {
            self.wait -= 1;
            return false;
        }
        self.idle = if script.deltas.is_empty() { self.idle.saturating_add(1) } else { 0 };
        script.may_repeat
            && frame.name.len() + len < MAX_TEMPLATE_BYTES
            && (self.idle >= IDLE_RUN || is_likely_to_repeat(&script.deltas))
            && self.make(frame, &frame.data[..len], script)
    }

    #[inline(never)]
    fn make(&mut self, frame: &Frame<'_>, payload: &[u8], script: &Script) -> bool {
        // Few servers name a call more than once.
        let has_name =
            script.deltas.iter().any(|delta| matches!(delta, Delta::Entry { head, .. } if head.name.is_some()));
        if has_name && !mem::replace(&mut self.has_passed_over_name, true) {
            return false;
        }
        self.fruitless += 1;
        if self.fruitless > PATIENCE {
            (self.wait, self.fruitless) = (REST, PATIENCE / 2);
            self.forget();
            return false;
        }
        if self.has_any() && self.shelf.choose_for(script) {
            self.varying |= self.shelf.last.differences(payload, &script.slots);
        }
        self.echo = Echo::NONE;
        self.shelf.last.compile(frame, payload, script, self.varying);
        self.shelf.trim()
    }
}

fn is_likely_to_repeat(deltas: &[Delta]) -> bool {
    let mut brings_more = false;
    for delta in deltas {
        match delta {
            Delta::Open { .. } | Delta::Close { .. } | Delta::Snapshot { .. } | Delta::Finish(_) => return false,
            Delta::Entry { arguments: None, .. } => return false,
            Delta::Append { .. }
            | Delta::Entry { .. }
            | Delta::Extra { .. }
            | Delta::SetPath { .. }
            | Delta::Unused => brings_more = true,
            _ => {}
        }
    }
    brings_more
}

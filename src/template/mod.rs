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

use alloc::vec::Vec;
use core::ops::Range;

use compile::{Outline, outline};
use pattern::Template;
use preamble::Preamble;

use crate::{
    delta::{Delta, Ending, MAX_TEMPLATE_BYTES, Payload, Script},
    frame::Frame,
};

/// Two cover a stream in which shapes alternate.
const MAX_TEMPLATES: usize = 2;
/// The first payload is seldom like the next.
const WARM_UP: u8 = 1;
/// After this many templates in a row with no match, they rest for `REST` payloads.
const PATIENCE: u8 = 6;
const REST: u8 = 64;
/// How many events a chunk must cut before cut events get templates too.
const FEW_CUTS: u8 = 8;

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
}

#[derive(Debug)]
pub(crate) struct Templates {
    /// The one that last matched or was made comes first.
    recent: Vec<Template>,
    /// The outline of the template that was last replaced by one of another shape.
    replaced: Option<Outline>,
    preamble: Preamble,
    /// Which values vary from event to event, one bit for each kind. A wrong guess only costs a needless hole.
    varying: u64,
    /// How many payloads to let pass before making another template.
    wait: u8,
    /// Templates made since the last match.
    fruitless: u8,
    /// Cut events that were given no template.
    cuts: u8,
}

impl Templates {
    pub(crate) const fn new() -> Self {
        Self {
            recent: Vec::new(),
            replaced: None,
            preamble: Preamble::new(),
            varying: 0,
            wait: WARM_UP,
            fruitless: 0,
            cuts: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.recent.is_empty()
    }

    /// After a match that was a lone fragment: the length of the next such event or payload, and the content of its
    /// string. With `frame`, `input` is that frame's data.
    #[inline(always)]
    pub(crate) fn match_fragment(&mut self, input: &[u8], frame: Option<&Frame<'_>>) -> Option<(usize, Range<usize>)> {
        self.recent.first_mut().filter(|template| template.fits(frame))?.matches::<false>(input)
    }

    /// Matches the event at the start of `input`, framing included or, with `frame`, that frame's payload.
    /// The first `skipped` templates are left out.
    #[inline(always)]
    pub(crate) fn find<'a>(
        &'a mut self,
        input: &'a [u8],
        frame: Option<&Frame<'_>>,
        skipped: usize,
    ) -> Option<Match<'a>> {
        let mut candidates =
            self.recent.iter_mut().enumerate().skip(skipped).filter(|(_, template)| template.fits(frame));
        let (place, len) =
            candidates.find_map(|(place, template)| Some((place, template.matches::<true>(input)?.0)))?;
        if place > 0 {
            self.recent.swap(0, place);
        }
        self.fruitless = 0;
        Some(Match { template: self.recent.first()?, bytes: input.get(..len)? })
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
        } else if len < MAX_TEMPLATE_BYTES && script.ending == Ending::None && is_likely_to_repeat(&script.deltas) {
            self.make(frame, &frame.data[..len], script);
        }
    }

    #[inline(never)]
    fn make(&mut self, frame: &Frame<'_>, payload: &[u8], script: &Script) {
        // Among whole events, one that a chunk cut gets a template of its own only once that is common.
        if frame.envelope.is_none()
            && self.cuts < FEW_CUTS
            && self.recent.iter().any(|template| template.carrier.is_none())
        {
            self.cuts += 1;
            return;
        }
        self.fruitless += 1;
        if self.fruitless > PATIENCE {
            (self.wait, self.fruitless) = (REST, PATIENCE / 2);
            self.recent.clear();
            return;
        }
        // A template of the same shape missed because something else varies. Its successor takes its place.
        let twin = self.recent.iter().position(|template| template.has_shape_of(frame, script));
        if let Some(twin) = twin {
            self.varying |= self.recent[twin].differences(payload, &script.slots);
        } else {
            // Mostly one shape follows another for good. A second template is worth its memory only if one returns.
            let is_back = self.replaced == Some(outline(&script.deltas, script.slots.len(), frame.envelope.is_some()));
            // An event that a chunk cuts comes without its framing, and is sure to return.
            let is_like_the_last =
                self.recent.first().is_some_and(|last| last.carrier.is_none() == frame.envelope.is_some());
            if (is_back || !is_like_the_last) && self.recent.len() < MAX_TEMPLATES {
                self.recent.reserve_exact(1);
                self.recent.push(Template::default());
            }
            self.replaced = self.recent.last().map(Template::outline);
        }
        let place = twin.unwrap_or(self.recent.len() - 1);
        self.recent.swap(0, place);
        self.recent[0].compile(frame, payload, script, self.varying);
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

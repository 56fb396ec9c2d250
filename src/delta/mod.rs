//! What a payload says, in no dialect's words.
//!
//! A dialect reads a payload into a [`Script`]: deltas, and the slots of the payload that they point at. A delta
//! never holds text, so the same deltas serve any payload that differs only inside its slots. That is all that the
//! template needs to know.

mod emit;
mod reader;
mod script;
mod slots;
mod tag;
mod walk;

use alloc::borrow::Cow;
use core::{num::NonZeroU32, ops::Range};

pub(crate) use {
    reader::{Reader, Repeat, words},
    script::Script,
    slots::is_filled,
    walk::members,
};

use crate::{
    hint::mostly,
    json::text::{lossy_at, unescape_at},
    turn::{CallKind, Count, ExtraKind, FinishReason, Lane, Quirk},
};

/// A longer payload never becomes a template, so its unread values need no slots.
pub(crate) const MAX_TEMPLATE_BYTES: usize = 1536;

/// A place in a payload, and what else could stand there without changing the deltas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub(crate) start: u32,
    pub(crate) end: u32,
    /// The value of a `Shape::Integer`.
    pub(crate) value: i64,
    pub(crate) shape: Shape,
    /// How many containers are open around it, unless it is a `Shape::String`.
    pub(crate) depth: u8,
    /// Whether it is a hole in a template from the start: a delta may use its bytes, or they are known to vary.
    pub(crate) is_hole: bool,
    /// Whether it is known to have no escapes.
    pub(crate) is_plain: bool,
}

impl Slot {
    #[inline(always)]
    pub(crate) fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// The content of a string that is not empty.
    String,
    /// A number.
    Integer,
    /// A value other than `null`, `""`, `[]` and `{}`, within the depth limit.
    Filled,
    /// A value that was not looked at.
    Any,
    /// These very bytes, but for the slots inside them.
    Span,
    /// As `Span`, for a key and its value.
    Member,
}

/// A slot's place in [`Script::slots`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SlotId(NonZeroU32);

impl SlotId {
    /// Keeps it from being zero, so that `Option<SlotId>` is one word.
    const TAG: u32 = 1 << 31;

    #[inline(always)]
    fn new(place: usize) -> Self {
        Self(NonZeroU32::new(place as u32 | Self::TAG).unwrap_or(NonZeroU32::MAX))
    }

    #[inline(always)]
    pub(crate) fn place(self) -> usize {
        (self.0.get() & !Self::TAG) as usize
    }
}

/// Which part of the current choice a delta is for. Each lane counts apart, but calls and other blocks together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Index {
    /// The integer in this slot.
    Wire(SlotId),
    /// A number that the reader chose.
    Fixed(i32),
    /// The item whose id is in this slot.
    Named(SlotId),
    /// The part with this number.
    Part(u32),
    /// The part that the last `Open` or `Entry` of this payload chose.
    Same,
    /// The last part of its lane.
    Latest,
    /// The choice's last part, if it is open and of this lane; else a new one.
    Adjacent,
    /// A new part.
    New,
}

impl Index {
    /// For an index that servers may leave out.
    pub(crate) fn wire_or_latest(index: Option<SlotId>) -> Self {
        index.map_or(Self::Latest, Self::Wire)
    }
}

/// Which call this is, as far as one payload says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Head {
    pub(crate) id: Option<SlotId>,
    pub(crate) name: Option<SlotId>,
    pub(crate) namespace: Option<SlotId>,
    pub(crate) kind: CallKind,
}

/// What tells this response from others. The first payload to give each value wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Identity {
    pub(crate) id: Option<SlotId>,
    pub(crate) model: Option<SlotId>,
    pub(crate) timestamp: Option<SlotId>,
}

impl Identity {
    #[inline(always)]
    pub(crate) fn says_anything(self) -> bool {
        self.id.is_some() | self.model.is_some() | self.timestamp.is_some()
    }
}

/// Why a part is being opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Opening {
    /// It begins here.
    Start,
    /// It begins here, unless it is done already.
    Added,
    /// It may have begun earlier, and this is its final form.
    Done,
    /// It is listed in the final summary, where its position need not be its index.
    Summary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Closing {
    /// The block is over, though a gateway may yet send the rest of a call that is not whole.
    Stop,
    /// No more will come, though an empty call or free text may have been cut short.
    Done,
    /// It is whole, even if empty.
    Whole,
    /// The provider says that it was cut short.
    Cut,
}

/// How an extra stands to earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Novelty {
    New,
    /// It may be one of the last few again, byte for byte, and is then left out.
    Cumulative,
    /// It is from a whole message, and may state again what they brought in pieces.
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delta {
    /// Adds to a part's text or arguments, and opens the part if need be.
    Append {
        lane: Lane,
        index: Index,
        text: SlotId,
    },
    /// As `Append`, unless something was streamed before this payload.
    Fallback {
        lane: Lane,
        index: Index,
        text: SlotId,
    },
    /// Opens a part if need be, and adds nothing.
    Touch {
        lane: Lane,
        index: Index,
    },
    /// The deltas that follow are for this choice. Each payload begins at choice 0.
    Choice(Index),
    /// A block or item begins, or is stated again. `item` is an id that later deltas may name it by.
    Open {
        lane: Lane,
        index: Index,
        opening: Opening,
        head: Head,
        item: Option<SlotId>,
    },
    /// How the next delta names its item. It comes only while indexes are in doubt, and is never in a template.
    Address {
        lane: Lane,
        index: SlotId,
        item: Option<SlotId>,
    },
    /// The final summary lists the part with this number just as it was when it was done.
    Listed(u32),
    /// A chat tool-call entry, which the rules assign to a call. A listed one comes from a whole message.
    Entry {
        index: Index,
        head: Head,
        arguments: Option<SlotId>,
        is_listed: bool,
    },
    /// The next piece of a snapshot.
    Piece(SlotId),
    /// The pieces since the last snapshot are all of this part's text.
    Snapshot {
        lane: Lane,
        index: Index,
    },
    /// Sets the argument at a JSON path in the latest call.
    SetPath {
        path: Option<SlotId>,
        value: PathValue,
        continues: bool,
    },
    Close {
        lane: Lane,
        index: Index,
        closing: Closing,
    },
    /// Keeps an object in place of what the part kept, or a member beside it.
    Keep {
        lane: Lane,
        index: Index,
        json: SlotId,
    },
    /// Keeps a member of the message itself.
    KeepOnMessage(SlotId),
    /// `about` is the index of a text part.
    Extra {
        kind: ExtraKind,
        about: Option<Index>,
        json: SlotId,
        novelty: Novelty,
    },
    /// The provider takes back every call so far. Another model may go on from here.
    Withdraw {
        next_model: Option<SlotId>,
    },
    /// A response with this id begins. It takes the place of an unfinished one with another.
    Begin(SlotId),
    Finish(Word),
    /// The usage object or, if `is_partial`, an object or a member to add to it.
    Usage {
        json: SlotId,
        is_partial: bool,
    },
    Count(Count, SlotId),
    Quirk(Quirk),
    KeepAlive,
    /// A fragment that no part takes. It only tells the fast path that more are likely to follow.
    Unused,
}

impl Delta {
    fn index_mut(&mut self) -> Option<&mut Index> {
        match self {
            Self::Append { index, .. }
            | Self::Fallback { index, .. }
            | Self::Open { index, .. }
            | Self::Entry { index, .. }
            | Self::Snapshot { index, .. }
            | Self::Close { index, .. }
            | Self::Keep { index, .. } => Some(index),
            Self::Extra { about, .. } => about.as_mut(),
            _ => None,
        }
    }

    pub(crate) fn names_item(&self) -> bool {
        matches!(self, Self::Open { .. } | Self::Address { .. })
    }

    pub(crate) fn extra(kind: ExtraKind, json: SlotId) -> Self {
        Self::Extra { kind, about: None, json, novelty: Novelty::New }
    }

    pub(crate) fn start(lane: Lane, index: Index, head: Head) -> Self {
        Self::Open { lane, index, opening: Opening::Start, head, item: None }
    }
}

/// A dialect's finish reasons, and what they mean.
pub(crate) type Words = &'static [(&'static str, FinishReason)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Word {
    /// The second reference keeps a delta small.
    Known(&'static &'static str, FinishReason),
    Unknown(SlotId, FinishReason),
}

impl Word {
    pub(crate) fn reason(self) -> FinishReason {
        let (Self::Known(_, reason) | Self::Unknown(_, reason)) = self;
        reason
    }

    pub(crate) fn is(self, word: &str) -> bool {
        matches!(self, Self::Known(&known, _) if known == word)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PathValue {
    /// More of a string.
    String(Option<SlotId>),
    Scalar(SlotId),
    Null,
    /// An entry that only says whether a string continues, or that a container ends.
    Missing,
    /// A kind of value that is not known. The call must not run without it.
    Unknown,
}

/// What a payload says about the end of the stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    #[default]
    None,
    /// It is the end marker, and nothing follows.
    Last,
    /// It is the end marker, and a trailer follows.
    Marker,
    /// Nothing follows, if the marker has come.
    Trailer,
    /// It is a whole reply, if it is the only payload.
    Reply,
    /// It reports an error, which this slot describes.
    Error(Option<SlotId>),
}

/// A payload's bytes, with the slots that give deltas their meaning.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Payload<'a> {
    /// They start with the payload, and may go on past it.
    pub(crate) bytes: &'a [u8],
    pub(crate) slots: &'a [Slot],
}

impl<'a> Payload<'a> {
    #[inline(always)]
    pub(crate) fn slot(&self, id: SlotId) -> &'a Slot {
        &self.slots[id.place()]
    }

    #[inline(always)]
    pub(crate) fn bytes(&self, id: SlotId) -> &'a [u8] {
        &self.bytes[self.slot(id).range()]
    }

    /// The slot as it is written.
    #[inline(always)]
    pub(crate) fn raw(&self, id: SlotId) -> Cow<'a, str> {
        lossy_at(self.bytes, self.slot(id).range())
    }

    /// What the slot stands for as the content of a string.
    #[inline(always)]
    pub(crate) fn unescaped(&self, id: SlotId) -> Cow<'a, str> {
        unescape_at(self.bytes, self.slot(id).range())
    }

    /// What a string stands for, an object of a lone member, or anything else as it is written.
    #[inline(always)]
    pub(crate) fn text(&self, id: SlotId) -> Cow<'a, str> {
        if mostly(self.slot(id).is_plain) { self.raw(id) } else { self.any_text(id) }
    }

    #[inline(never)]
    fn any_text(&self, id: SlotId) -> Cow<'a, str> {
        match self.slot(id).shape {
            Shape::String => self.unescaped(id),
            Shape::Member => ["{", &self.raw(id), "}"].concat().into(),
            _ => self.raw(id),
        }
    }
}

//! The finished turn, and everything in it.

mod call;
mod dialect;
mod extra;
mod finish;
mod kept;
mod part;
mod quirk;
mod usage;

use alloc::{borrow::Cow, string::String, vec::Vec};

pub use call::{BrokenCall, BrokenReason, CallKind, ToolCall};
pub use dialect::{Dialect, ParseDialectError};
pub use extra::{Extra, ExtraKind};
pub use finish::{Finish, FinishReason};
pub use part::{Content, Part};
pub use quirk::Quirk;
pub use usage::Usage;
pub(crate) use {
    call::{CallData, CallHead, Verdict, WireId},
    extra::Extras,
    kept::Kept,
    part::Lane,
    quirk::Quirks,
    usage::Count,
};

/// Everything that one response said. [`Decoder::finish`](crate::Decoder::finish) makes it.
///
/// Calls, text and the follow-up belong to a [`Choice`]. The methods of those names here mean the first choice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Turn {
    pub(crate) dialect: Dialect,
    pub(crate) id: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) choices: Vec<Choice>,
    pub(crate) usage: Option<Usage>,
    pub(crate) quirks: Quirks,
}

impl Turn {
    /// The format that it came in, and that its follow-up goes out in.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The provider's id for the response.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The model that answered.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// The choices, by index. There is one, unless the request asked for more or nothing arrived.
    pub fn choices(&self) -> &[Choice] {
        &self.choices
    }

    /// The token counts, if the provider reported any.
    pub fn usage(&self) -> Option<&Usage> {
        self.usage.as_ref()
    }

    /// Each way in which the server bent its format, once.
    pub fn quirks(&self) -> impl Iterator<Item = Quirk> + use<> {
        self.quirks.iter()
    }

    /// The first choice's [`tool_calls`](Choice::tool_calls).
    pub fn tool_calls(&self) -> impl Iterator<Item = Result<&ToolCall, &BrokenCall>> {
        self.choices.iter().take(1).flat_map(Choice::tool_calls)
    }

    /// The first choice's [`text`](Choice::text).
    pub fn text(&self) -> Cow<'_, str> {
        self.choices.first().map_or_default(Choice::text)
    }

    /// The first choice's [`reasoning`](Choice::reasoning).
    pub fn reasoning(&self) -> Cow<'_, str> {
        self.choices.first().map_or_default(Choice::reasoning)
    }

    /// The first choice's [`refusal`](Choice::refusal).
    pub fn refusal(&self) -> Cow<'_, str> {
        self.choices.first().map_or_default(Choice::refusal)
    }

    /// The first choice's [`finish`](Choice::finish).
    pub fn finish(&self) -> Option<&Finish> {
        self.choices.first()?.finish()
    }

    /// Anthropic's code-execution container, as JSON. Its id goes in the next request.
    pub fn container(&self) -> Option<&str> {
        Some(self.choices.first()?.extras.of_kind(ExtraKind::Container).last()?.json)
    }
}

/// One answer of the model: ordered parts, and why it stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub(crate) dialect: Dialect,
    pub(crate) index: u32,
    pub(crate) parts: Vec<Part>,
    pub(crate) finish: Option<Finish>,
    pub(crate) extras: Extras,
    /// Members of the message itself that must be sent back.
    pub(crate) kept: Kept,
}

impl Choice {
    /// The provider's number for this choice.
    pub fn index(&self) -> u32 {
        self.index
    }

    /// The parts, in the order in which they began.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &Part> {
        self.parts.iter().filter(|part| !part.is_blank())
    }

    /// The part that events call `number`.
    pub fn part(&self, number: u32) -> Option<&Part> {
        self.parts.binary_search_by_key(&number, Part::number).ok().map(|place| &self.parts[place])
    }

    /// The calls that the client must answer, in order. Those that the provider ran itself are not among them.
    pub fn tool_calls(&self) -> impl Iterator<Item = Result<&ToolCall, &BrokenCall>> {
        self.parts.iter().filter_map(|part| part.call.as_ref()).map(Result::as_ref)
    }

    /// All text parts, joined with nothing between them.
    pub fn text(&self) -> Cow<'_, str> {
        self.joined(Lane::Text)
    }

    /// All reasoning parts, joined with nothing between them.
    pub fn reasoning(&self) -> Cow<'_, str> {
        self.joined(Lane::Reasoning)
    }

    /// All refusal parts, joined with nothing between them.
    pub fn refusal(&self) -> Cow<'_, str> {
        self.joined(Lane::Refusal)
    }

    /// Why the model stopped, if the provider said.
    pub fn finish(&self) -> Option<&Finish> {
        self.finish.as_ref()
    }

    /// Logprobs, citations, audio and the like, each piece as it came.
    pub fn extras(&self) -> impl DoubleEndedIterator<Item = Extra<'_>> {
        self.extras.iter()
    }

    pub(crate) fn empty(dialect: Dialect) -> Self {
        Self { dialect, index: 0, parts: Vec::new(), finish: None, extras: Extras::default(), kept: Kept::default() }
    }

    fn joined(&self, lane: Lane) -> Cow<'_, str> {
        self.parts.iter().filter(|part| part.lane == lane).fold(Cow::Borrowed(""), |all, part| all + &*part.text)
    }
}

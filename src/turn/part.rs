//! One piece of a choice: a text, a thought, a call, or a block that only the provider understands.

use alloc::{borrow::Cow, string::String};

use super::{BrokenCall, CallData, Kept, ToolCall, Verdict};

/// What a part holds. The order counts: `Refusal` is the last kind of text, and calls and other blocks follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Lane {
    Text,
    Reasoning,
    Refusal,
    Call,
    Other,
}

/// One piece of a [`Choice`](super::Choice).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub(crate) number: u32,
    pub(crate) lane: Lane,
    /// The index that its dialect's reader gave it.
    pub(crate) wire_index: i64,
    /// For `Lane::Other`, the input that was streamed into it.
    pub(crate) text: String,
    pub(crate) call: Option<Verdict>,
    pub(crate) kept: Kept,
    /// Whether its dialect's closing event came.
    pub(crate) is_closed: bool,
    /// Whether that event said that it was cut short, or another response took over.
    pub(crate) is_cut: bool,
    /// Whether it was opened again after it had closed.
    pub(crate) is_resumed: bool,
    /// Whether it is a message that had a fragment while it was closed.
    pub(crate) has_late_text: bool,
}

/// What is in a [`Part`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content<'a> {
    /// Text for the user.
    Text(&'a str),
    /// Reasoning, or a summary of it. Empty where the provider sent only a signature.
    Reasoning(&'a str),
    /// The model's refusal to answer.
    Refusal(&'a str),
    /// A call that the client must answer.
    ToolCall(Result<&'a ToolCall, &'a BrokenCall>),
    /// Anything else, such as a tool that the provider ran. See [`Part::raw`].
    Other,
}

impl Part {
    /// The number that events give this part. It is unique in the turn, and rises with the order of the parts.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// What it holds.
    pub fn content(&self) -> Content<'_> {
        match (&self.call, self.lane) {
            (Some(call), _) => Content::ToolCall(call.as_ref()),
            (None, Lane::Text) => Content::Text(&self.text),
            (None, Lane::Reasoning) => Content::Reasoning(&self.text),
            (None, Lane::Refusal) => Content::Refusal(&self.text),
            (None, Lane::Call | Lane::Other) => Content::Other,
        }
    }

    /// The provider's own fields for this part, as a JSON object: an item or block as it came, or a signature.
    pub fn raw(&self) -> Option<Cow<'_, str>> {
        self.kept.merged()
    }

    /// The JSON input that was streamed into an [`Other`](Content::Other) part, such as a server tool's query.
    pub fn streamed_input(&self) -> Option<&str> {
        (self.lane == Lane::Other && !self.text.is_empty()).then_some(&self.text)
    }

    pub(crate) fn call_data(&self) -> Option<&CallData> {
        self.call.as_ref().map(CallData::of)
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.call.is_none() && self.text.is_empty() && self.kept.is_empty()
    }
}

//! What a provider sends beside text and calls, kept as raw JSON.

use alloc::{string::String, vec::Vec};

use crate::buffer::reserve;

/// What an [`Extra`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExtraKind {
    /// Log probabilities of tokens.
    Logprobs,
    /// OpenAI's annotations on text.
    Annotations,
    /// Citations, search results or grounding.
    Citations,
    /// Audio, and its transcript.
    Audio,
    /// Generated images.
    Images,
    /// OpenRouter's `reasoning_details`.
    ReasoningDetails,
    /// Reports of tools that the provider ran, where those are not parts.
    ServerTools,
    /// Anthropic's code-execution container.
    Container,
    /// LiteLLM's `thinking_blocks`.
    ThinkingBlocks,
    /// Why the model stopped, or how to go on: Anthropic's `stop_details`, or Gemini's `continuationToken`.
    FinishDetails,
    /// The error that stopped one choice of a whole reply.
    Error,
}

impl ExtraKind {
    /// Whether it is worth a message in the next request, even with no part beside it.
    pub(crate) fn is_content(self) -> bool {
        matches!(self, Self::Audio | Self::ReasoningDetails | Self::ThinkingBlocks)
    }
}

/// One piece of raw JSON, as one payload held it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extra<'a> {
    /// What it holds.
    pub kind: ExtraKind,
    /// The [number](super::Part::number) of the part that it is about, where the dialect says.
    pub part: Option<u32>,
    /// The JSON text.
    pub json: &'a str,
    /// Whether it is from a whole message, and so may state earlier ones again.
    pub(crate) is_whole: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Entry {
    kind: ExtraKind,
    part: Option<u32>,
    is_whole: bool,
    end: usize,
}

/// All of a choice's extras in one buffer, since logprobs come with every token.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extras {
    json: String,
    entries: Vec<Entry>,
}

impl Extras {
    pub(crate) const BYTES_EACH: usize = size_of::<Entry>();

    /// Returns the new extra's place.
    #[inline]
    pub(crate) fn push(&mut self, Extra { kind, part, json, is_whole }: Extra<'_>) -> usize {
        reserve(&mut self.json, json.len());
        self.json.push_str(json);
        self.entries.push(Entry { kind, part, is_whole, end: self.json.len() });
        self.entries.len() - 1
    }

    pub(crate) fn get(&self, place: usize) -> Extra<'_> {
        let Entry { kind, part, is_whole, end } = self.entries[place];
        let start = place.checked_sub(1).map_or(0, |before| self.entries[before].end);
        Extra { kind, part, json: &self.json[start..end], is_whole }
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = Extra<'_>> {
        (0..self.entries.len()).map(|place| self.get(place))
    }

    pub(crate) fn of_kind(&self, kind: ExtraKind) -> impl Iterator<Item = Extra<'_>> {
        self.iter().filter(move |extra| extra.kind == kind)
    }
}

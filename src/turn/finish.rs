//! Why the model stopped.

use alloc::borrow::Cow;

/// Why the model stopped, in our word and in the provider's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finish {
    pub(crate) reason: FinishReason,
    pub(crate) word: Cow<'static, str>,
}

impl Finish {
    /// The reason, which means the same in every dialect.
    pub fn reason(&self) -> FinishReason {
        self.reason
    }

    /// What the provider called it, such as `end_turn`. Empty if it reported an error and no reason.
    pub fn word(&self) -> &str {
        &self.word
    }
}

/// Why the model stopped, whatever the dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FinishReason {
    /// It said what it had to say, or met a stop sequence.
    Stop,
    /// It waits for the answers to its calls, even if the provider's word is `stop`.
    ToolCalls,
    /// The provider paused a long turn. Send the turn back to continue it.
    Paused,
    /// It ran out of output tokens or of context.
    TokenLimit,
    /// A filter stopped the answer, or blocked the prompt.
    Filtered,
    /// The provider could not parse the model's call, or found that its output broke a strict schema.
    MalformedCall,
    /// The provider failed while it wrote. In a whole chat reply, [`ExtraKind::Error`](super::ExtraKind::Error) says how.
    Failed,
    /// Any other word.
    Other,
}

impl FinishReason {
    /// Whether the model stopped where it meant to.
    pub(crate) fn is_normal(self) -> bool {
        matches!(self, Self::Stop | Self::ToolCalls | Self::Paused)
    }

    /// Whether something stopped the model wherever it was.
    pub(crate) fn interrupts(self) -> bool {
        matches!(self, Self::TokenLimit | Self::Filtered | Self::MalformedCall | Self::Failed)
    }
}

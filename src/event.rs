//! What a decoder reports while a response streams.

use alloc::borrow::{Cow, ToOwned};

use crate::turn::{BrokenCall, CallKind, ExtraKind, Finish, ToolCall, Usage};

/// Something that happened in a response. It borrows the decoder's buffers; see [`into_owned`](Self::into_owned).
///
/// `choice` is a [choice's index](crate::Choice::index) and `part` a [part's number](crate::Part::number).
/// The events are the same however the input is chunked. A part that is [`Other`](crate::Content::Other) has none.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)] // A plain tag is cheaper to test and to drop than one hidden in a `Cow`.
pub enum Event<'a> {
    /// The response began. It comes once, before any content.
    #[non_exhaustive]
    Start {
        /// The provider's id for the response.
        id: Option<Cow<'a, str>>,
        /// The model that begins the answer.
        model: Option<Cow<'a, str>>,
    },
    /// More text for the user. If a server then [states it otherwise](crate::Quirk::FragmentsReplaced), the turn
    /// has that.
    #[non_exhaustive]
    Text {
        /// The choice.
        choice: u32,
        /// The part.
        part: u32,
        /// What is new.
        text: Cow<'a, str>,
    },
    /// More reasoning. As for text, the turn has the last word.
    #[non_exhaustive]
    Reasoning {
        /// The choice.
        choice: u32,
        /// The part.
        part: u32,
        /// What is new.
        text: Cow<'a, str>,
    },
    /// More of a refusal.
    #[non_exhaustive]
    Refusal {
        /// The choice.
        choice: u32,
        /// The part.
        part: u32,
        /// What is new.
        text: Cow<'a, str>,
    },
    /// A call began. It comes once, as soon as the call has a name, and is a preview: a quirk can change the id
    /// or the name later.
    #[non_exhaustive]
    ToolCallStart {
        /// The choice.
        choice: u32,
        /// The part, which ties the call's events together.
        part: u32,
        /// The kind of tool.
        kind: CallKind,
        /// The call's id.
        id: Cow<'a, str>,
        /// The tool's name.
        name: Cow<'a, str>,
        /// The [group](ToolCall::namespace) that the tool is in.
        namespace: Option<Cow<'a, str>>,
    },
    /// More of a call's arguments. It is a preview: never run a call from its fragments. A good call with no
    /// arguments gets `{}`.
    #[non_exhaustive]
    ToolCallFragment {
        /// The choice.
        choice: u32,
        /// The part.
        part: u32,
        /// What is new.
        text: Cow<'a, str>,
    },
    /// A call ended. It comes once, and is the truth unless the provider [withdraws](Self::ToolCallWithdrawn) the call.
    #[non_exhaustive]
    ToolCallEnd {
        /// The choice.
        choice: u32,
        /// The part.
        part: u32,
        /// The whole call, and whether it may run.
        call: Result<ToolCall, BrokenCall>,
    },
    /// A call that had ended does not stand, as when Anthropic's fallback model takes over. The turn does not have
    /// it, and it needs no reply.
    #[non_exhaustive]
    ToolCallWithdrawn {
        /// The choice.
        choice: u32,
        /// The part.
        part: u32,
    },
    /// Logprobs, citations, audio and the like.
    #[non_exhaustive]
    Extra {
        /// The choice.
        choice: u32,
        /// The part that it is about, where the dialect says.
        part: Option<u32>,
        /// What it holds.
        kind: ExtraKind,
        /// The JSON text, as it came.
        json: Cow<'a, str>,
    },
    /// Why a choice stopped, if the server said. It comes once, at the end of the stream, since a server may send more
    /// after a reason. An error can still follow.
    #[non_exhaustive]
    Finish {
        /// The choice.
        choice: u32,
        /// The reason.
        finish: Cow<'a, Finish>,
    },
    /// The final token counts, if the server sent any. They come once, last.
    #[non_exhaustive]
    Usage {
        /// The counts.
        usage: Cow<'a, Usage>,
    },
    /// A comment or a ping: the server is still there.
    KeepAlive,
    /// A payload, ahead of the events that it causes. Only from [`with_payloads`](crate::Decoder::with_payloads).
    #[non_exhaustive]
    Payload {
        /// The JSON text, as it came.
        json: Cow<'a, str>,
    },
}

impl Event<'_> {
    /// The same event, with its own copy of the text.
    #[inline(always)]
    pub fn into_owned(self) -> Event<'static> {
        fn own<T: ToOwned + ?Sized>(value: Cow<'_, T>) -> Cow<'static, T> {
            Cow::Owned(value.into_owned())
        }
        match self {
            Self::Start { id, model } => Event::Start { id: id.map(own), model: model.map(own) },
            Self::Text { choice, part, text } => Event::Text { choice, part, text: own(text) },
            Self::Reasoning { choice, part, text } => Event::Reasoning { choice, part, text: own(text) },
            Self::Refusal { choice, part, text } => Event::Refusal { choice, part, text: own(text) },
            Self::ToolCallStart { choice, part, id, name, namespace, kind } => {
                Event::ToolCallStart { choice, part, id: own(id), name: own(name), namespace: namespace.map(own), kind }
            }
            Self::ToolCallFragment { choice, part, text } => Event::ToolCallFragment { choice, part, text: own(text) },
            Self::ToolCallEnd { choice, part, call } => Event::ToolCallEnd { choice, part, call },
            Self::ToolCallWithdrawn { choice, part } => Event::ToolCallWithdrawn { choice, part },
            Self::Extra { choice, part, kind, json } => Event::Extra { choice, part, kind, json: own(json) },
            Self::Finish { choice, finish } => Event::Finish { choice, finish: own(finish) },
            Self::Usage { usage } => Event::Usage { usage: own(usage) },
            Self::KeepAlive => Event::KeepAlive,
            Self::Payload { json } => Event::Payload { json: own(json) },
        }
    }
}

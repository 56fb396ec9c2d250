//! The wire formats. Each is a reader, which turns one payload into deltas and keeps no state, and a writer.

mod anthropic;
mod bedrock;
mod chat;
mod cohere;
mod gemini;
mod ollama;
mod responses;
mod write;

use alloc::vec::Vec;

pub(crate) use write::{Offer, Unsupported};

use crate::{
    delta::Reader,
    json::node::{Node, Object},
    request::Answer,
    turn::{Choice, Dialect},
};

/// How a stream says that it is whole.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EndMarker {
    /// `[DONE]`. Servers of other dialects may add it, but there it shows nothing.
    Done,
    /// A payload that the reader knows.
    Payload,
    None,
}

pub(crate) struct Wire {
    /// Reads one payload, which is an object.
    pub(crate) read: fn(&mut Reader<'_>),
    pub(crate) end_marker: EndMarker,
    /// The assistant's turn, as messages or items of the next request.
    pub(crate) replay: fn(&Choice) -> Vec<Node<'_>>,
    /// The messages or items that carry the answers, which are in call order. `Err` is an answer that goes out as it is.
    pub(crate) answers: for<'a> fn(Vec<Result<Answer<'a>, Node<'a>>>) -> Vec<Node<'a>>,
    /// The request's fields for an offer of at least one tool.
    pub(crate) tools: for<'a> fn(&Offer<'a>) -> Result<Object<'a>, Unsupported>,
}

impl Dialect {
    pub(crate) const fn wire(self) -> &'static Wire {
        match self {
            Self::Chat => &chat::WIRE,
            Self::Responses => &responses::WIRE,
            Self::Anthropic => &anthropic::WIRE,
            Self::Gemini => &gemini::WIRE,
            Self::Ollama => &ollama::WIRE,
            Self::Cohere => &cohere::WIRE,
            Self::Bedrock => &bedrock::WIRE,
        }
    }
}

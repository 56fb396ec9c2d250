//! The answer to a call.

use alloc::{boxed::Box, format, string::String};
use core::fmt::{self, Display};

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::turn::{BrokenCall, CallData, Part, ToolCall};

/// How much of a broken call's text its reply quotes.
const QUOTE_CHARS: usize = 500;

/// The answer to one call, for [`Turn::follow_up`](crate::Turn::follow_up). The call's methods make it.
#[derive(Clone, Debug)]
#[must_use = "a reply does nothing until it is passed to `follow_up`"]
pub struct Reply {
    pub(crate) call_id: Option<String>,
    pub(crate) status: Status,
    pub(crate) output: Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Succeeded,
    Failed,
    /// The output is a whole message, item or block in the dialect's own format.
    Verbatim,
}

#[derive(Clone, Debug)]
pub(crate) enum Output {
    Text(String),
    Json(Box<RawValue>),
}

impl Output {
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Json(json) => json.get(),
        }
    }

    /// The JSON, if it is JSON that starts with `opener`.
    pub(crate) fn json_starting(&self, opener: char) -> Option<&str> {
        matches!(self, Self::Json(json) if json.get().starts_with(opener)).then(|| self.as_str())
    }
}

/// A reply beside its call, as a dialect's writer gets it.
pub(crate) struct Answer<'a> {
    pub(crate) part: &'a Part,
    pub(crate) call: &'a CallData,
    pub(crate) is_failure: bool,
    pub(crate) output: &'a Output,
}

impl Reply {
    /// A message or item that answers no call, such as an MCP approval. It goes out as it is, after the others.
    ///
    /// # Errors
    ///
    /// `message` does not serialize as an object.
    pub fn raw(message: &(impl Serialize + ?Sized)) -> Result<Self, serde_json::Error> {
        let output = Output::Json(to_raw_value(message)?);
        if output.json_starting('{').is_none() {
            return Err(serde::ser::Error::custom("a raw reply must be a JSON object"));
        }
        Ok(Self { call_id: None, status: Status::Verbatim, output })
    }

    /// The id of the call that it answers.
    pub fn call_id(&self) -> Option<&str> {
        self.call_id.as_deref()
    }

    fn to(id: &str, status: Status, output: Output) -> Self {
        Self { call_id: Some(id.into()), status, output }
    }
}

impl ToolCall {
    /// Answers with the tool's result.
    pub fn reply(&self, result: impl Into<String>) -> Reply {
        Reply::to(self.id(), Status::Succeeded, Output::Text(result.into()))
    }

    /// Answers with a result that stays JSON where the dialect allows that, and is its text elsewhere.
    ///
    /// # Errors
    ///
    /// `result` does not serialize.
    pub fn reply_json(&self, result: &(impl Serialize + ?Sized)) -> Result<Reply, serde_json::Error> {
        Ok(Reply::to(self.id(), Status::Succeeded, Output::Json(to_raw_value(result)?)))
    }

    /// Answers in the dialect's own format, to send an image, say. That is a content block for Anthropic and Bedrock,
    /// a part for Gemini, an item for Responses, and else a message.
    ///
    /// # Errors
    ///
    /// `answer` does not serialize as an object.
    pub fn reply_raw(&self, answer: &(impl Serialize + ?Sized)) -> Result<Reply, serde_json::Error> {
        Ok(Reply { call_id: Some(self.id().into()), ..Reply::raw(answer)? })
    }

    /// Answers that the call failed.
    pub fn fail(&self, why: impl Display) -> Reply {
        Reply::to(self.id(), Status::Failed, Output::Text(format!("Error: {why}")))
    }

    /// Answers that you chose not to run the call.
    pub fn decline(&self, why: impl Display) -> Reply {
        Reply::to(self.id(), Status::Failed, Output::Text(format!("The call was declined and did not run: {why}")))
    }
}

impl BrokenCall {
    /// Tells the model what was wrong, and quotes the start of the text that arrived.
    pub fn reply(&self) -> Reply {
        let raw = self.raw_arguments();
        let (quote, more) = raw.char_indices().nth(QUOTE_CHARS).map_or((raw, ""), |(end, _)| (&raw[..end], " […]"));
        let quote = if quote.is_empty() { "(nothing)" } else { quote };
        let text = format!("Error: the call did not run, because {}. Received: {quote}{more}", self.reason());
        Reply::to(self.id(), Status::Failed, Output::Text(text))
    }
}

/// Replies that do not match the calls one for one, which a server would refuse.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FollowUpError {
    /// A call has no reply.
    #[non_exhaustive]
    Missing {
        /// The call's id.
        id: String,
        /// The tool's name.
        name: String,
    },
    /// A call has two replies.
    #[non_exhaustive]
    Repeated {
        /// The call's id.
        id: String,
        /// The tool's name.
        name: String,
    },
    /// A reply answers a call that this choice does not have.
    #[non_exhaustive]
    Unknown {
        /// The id in the reply.
        id: String,
    },
}

impl Display for FollowUpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing { id, name } => write!(f, "the call {id:?} to {name:?} has no reply"),
            Self::Repeated { id, name } => write!(f, "the call {id:?} to {name:?} has more than one reply"),
            Self::Unknown { id } => write!(f, "a reply answers {id:?}, which is not a call of this turn"),
        }
    }
}

impl core::error::Error for FollowUpError {}

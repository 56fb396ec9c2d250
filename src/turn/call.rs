//! A call that may run, and one that must not.

use alloc::{string::String, sync::Arc};
use core::fmt;

use serde::Deserialize;

pub(crate) type Verdict = Result<ToolCall, BrokenCall>;

/// What kind of tool is called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CallKind {
    /// A function, whose arguments are a JSON object.
    #[default]
    Function,
    /// A `custom` tool, whose input is free text.
    FreeText,
    /// A tool that the provider defines and the client runs. Its name is its item type, such as `shell_call`.
    BuiltIn,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum WireId {
    #[default]
    Missing,
    /// `CallHead::id` is the server's.
    Used,
    /// Another call had it first.
    Duplicate(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct CallHead {
    pub(crate) id: String,
    pub(crate) wire_id: WireId,
    pub(crate) name: String,
    pub(crate) namespace: Option<String>,
    pub(crate) kind: CallKind,
}

impl CallHead {
    pub(crate) fn wire_id(&self) -> Option<&str> {
        match &self.wire_id {
            WireId::Missing => None,
            WireId::Used => Some(&self.id),
            WireId::Duplicate(id) => Some(id),
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct CallData {
    pub(crate) head: CallHead,
    /// The fragments, joined. Queued events still point into it.
    pub(crate) streamed: String,
    /// The arguments, where they are not what was streamed.
    pub(crate) corrected: Option<String>,
}

impl CallData {
    #[inline]
    pub(crate) fn of(verdict: &Verdict) -> &Self {
        match verdict {
            Ok(ToolCall { data }) | Err(BrokenCall { data, .. }) => data,
        }
    }

    pub(crate) fn arguments(&self) -> &str {
        self.corrected.as_ref().unwrap_or(&self.streamed)
    }
}

/// A whole call, with a name and good arguments. Cloning it copies no text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall {
    pub(crate) data: Arc<CallData>,
}

/// A call that must not run. It still needs an answer: see [`reply`](Self::reply).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BrokenCall {
    pub(crate) data: Arc<CallData>,
    pub(crate) reason: BrokenReason,
}

macro_rules! head_accessors {
    () => {
        /// The id to answer to. It is never empty, and distinct within the turn: the server's or, where that is
        /// missing or a duplicate, nine letters and digits.
        pub fn id(&self) -> &str {
            &self.data.head.id
        }

        /// The id that the server sent.
        pub fn wire_id(&self) -> Option<&str> {
            self.data.head.wire_id()
        }

        /// The tool's name. Only a broken call's can be empty.
        pub fn name(&self) -> &str {
            &self.data.head.name
        }

        /// The group that the tool belongs to: a Responses namespace or an Anthropic toolset.
        pub fn namespace(&self) -> Option<&str> {
            self.data.head.namespace.as_deref()
        }

        /// The kind of tool.
        pub fn kind(&self) -> CallKind {
            self.data.head.kind
        }
    };
}

impl ToolCall {
    head_accessors!();

    /// The text of a JSON object or, for a [free-text](CallKind::FreeText) tool, its input.
    pub fn arguments(&self) -> &str {
        self.data.arguments()
    }

    /// Reads the arguments as a `T`, which may borrow from them. Free text reads as a string.
    ///
    /// ```
    /// # let body = br#"{"choices":[{"message":{"tool_calls":[{"function":{"name":"get_weather","arguments":"{\"city\":\"Ankara\"}"}}]}}]}"#;
    /// # let turn = toolstream::Decoder::new(toolstream::Dialect::Chat).decode(body)?;
    /// # let call = turn.tool_calls().next().unwrap().unwrap();
    /// #[derive(serde::Deserialize)]
    /// struct Weather {
    ///     city: String,
    /// }
    /// assert_eq!(call.parse::<Weather>()?.city, "Ankara");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The arguments do not fit `T`.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, serde_json::Error> {
        match self.kind() {
            CallKind::FreeText => T::deserialize(serde::de::value::BorrowedStrDeserializer::new(self.arguments())),
            CallKind::Function | CallKind::BuiltIn => self.parse_with(serde_json::from_str),
        }
    }

    /// serde reads a unit struct only from `null`, so that stands in for no arguments.
    fn parse_with<'a, T, E>(&'a self, parse: impl Fn(&'a str) -> Result<T, E>) -> Result<T, E> {
        parse(self.arguments()).or_else(|error| match self.arguments() {
            "{}" if size_of::<T>() == 0 => parse("null").map_err(|_| error),
            _ => Err(error),
        })
    }

    /// As [`parse`](Self::parse), with simd-json, which works on a copy of the arguments.
    /// `docs/performance.md` says where that pays.
    ///
    /// # Errors
    ///
    /// The arguments do not fit `T`, or hold a whole number that 64 bits cannot.
    #[cfg(feature = "simd-json")]
    pub fn parse_simd<T: serde::de::DeserializeOwned>(&self) -> Result<T, simd_json::Error> {
        match self.kind() {
            CallKind::FreeText => T::deserialize(serde::de::value::StrDeserializer::new(self.arguments())),
            CallKind::Function | CallKind::BuiltIn => {
                self.parse_with(|json| simd_json::from_slice(&mut json.as_bytes().to_vec()))
            }
        }
    }
}

impl BrokenCall {
    head_accessors!();

    /// The argument text that arrived.
    pub fn raw_arguments(&self) -> &str {
        self.data.arguments()
    }

    /// What is wrong with it.
    pub fn reason(&self) -> BrokenReason {
        self.reason
    }
}

impl fmt::Display for BrokenCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the call to {:?} cannot run: {}", self.name(), self.reason)
    }
}

impl core::error::Error for BrokenCall {}

/// Why a call must not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BrokenReason {
    /// The arguments stop early, or nothing shows that they are whole.
    CutOff,
    /// The arguments are not JSON.
    Malformed,
    /// The arguments are JSON, but not an object.
    NotAnObject,
    /// The text holds several different objects, or may be another call's.
    Ambiguous,
    /// The arguments are nested more than 127 deep.
    TooDeep,
    /// No name ever arrived.
    NoName,
    /// The provider took it back or said that it was something else, such as a tool that it ran itself, or it only
    /// repeated the start of another. Only the end event has such a call: the turn does not, and it needs no reply.
    Withdrawn,
}

impl fmt::Display for BrokenReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CutOff => "its arguments were cut off",
            Self::Malformed => "its arguments are not valid JSON",
            Self::NotAnObject => "its arguments are not a JSON object",
            Self::Ambiguous => "it is not clear which arguments are meant for it",
            Self::TooDeep => "its arguments are nested too deeply",
            Self::NoName => "it names no tool",
            Self::Withdrawn => "the provider withdrew it",
        })
    }
}

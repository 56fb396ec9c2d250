//! Why a stream failed.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::fmt;

use crate::{
    frame::{Malformed, excerpt},
    json::{MAX_DEPTH, node},
    limits::{Limit, Limits},
    turn::{Dialect, Turn},
};

/// A failed stream. The one from [`finish`](crate::Decoder::finish) carries what had arrived.
///
/// It displays on one line, with the stream's control characters escaped.
///
/// ```
/// use toolstream::{Decoder, Dialect};
///
/// let body = br#"{"error": {"message": "No such choice.", "code": "unsupported_tool_choice"}}"#;
/// let error = Decoder::new(Dialect::Chat).decode(body).unwrap_err();
/// assert_eq!(error.provider().unwrap().code(), Some("unsupported_tool_choice"));
/// assert_eq!(error.to_string(), "provider error: No such choice. (unsupported_tool_choice)");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Inner>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Inner {
    cause: Cause,
    partial: Option<Turn>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Cause {
    Provider(ProviderError),
    Truncated(&'static str),
    Malformed { cause: String, offset: Option<u64>, excerpt: String, looks_like: Option<Dialect> },
    Limit(Limit, usize),
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The provider reported an error: see [`Error::provider`].
    Provider,
    /// The input ended before the response did.
    Truncated,
    /// The input is not a response in this dialect.
    Malformed,
    /// The input passed a limit.
    Limit(Limit),
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        match self.0.cause {
            Cause::Provider(_) => ErrorKind::Provider,
            Cause::Truncated(_) => ErrorKind::Truncated,
            Cause::Malformed { .. } => ErrorKind::Malformed,
            Cause::Limit(limit, _) => ErrorKind::Limit(limit),
        }
    }

    /// What the provider said, if this is its error.
    pub fn provider(&self) -> Option<&ProviderError> {
        if let Cause::Provider(error) = &self.0.cause { Some(error) } else { None }
    }

    /// Bytes from the start of the body to the fault, if malformed input has one place that is wrong.
    pub fn offset(&self) -> Option<u64> {
        if let Cause::Malformed { offset, .. } = self.0.cause { offset } else { None }
    }

    /// Up to 160 bytes of malformed input, from near the fault.
    pub fn excerpt(&self) -> Option<&str> {
        if let Cause::Malformed { excerpt, .. } = &self.0.cause { Some(excerpt) } else { None }
    }

    /// The dialect that the input seems to be in, if it was fed to the decoder of another.
    pub fn looks_like(&self) -> Option<Dialect> {
        if let Cause::Malformed { looks_like, .. } = self.0.cause { looks_like } else { None }
    }

    /// What had arrived. An error among the events has none, as the decoder still holds it.
    pub fn partial_turn(&self) -> Option<&Turn> {
        self.0.partial.as_ref()
    }

    /// As [`partial_turn`](Self::partial_turn), by value.
    pub fn into_partial_turn(self) -> Option<Turn> {
        self.0.partial
    }

    fn new(cause: Cause) -> Self {
        Self(Box::new(Inner { cause, partial: None }))
    }

    pub(crate) fn with_partial(mut self, turn: Turn) -> Self {
        self.0.partial = Some(turn);
        self
    }

    pub(crate) fn truncated(how: &'static str) -> Self {
        Self::new(Cause::Truncated(how))
    }

    pub(crate) fn malformed(Malformed { cause, offset, excerpt }: Malformed) -> Self {
        Self::new(Cause::Malformed { cause, offset: Some(offset), excerpt, looks_like: None })
    }

    /// For JSON that is sound, but is not what the dialect sends.
    pub(crate) fn foreign(cause: String, payload: &[u8], looks_like: Option<Dialect>) -> Self {
        Self::new(Cause::Malformed { cause, offset: None, excerpt: excerpt(payload), looks_like })
    }

    pub(crate) fn limit(limit: Limit, limits: &Limits) -> Self {
        let value = match limit {
            Limit::PayloadBytes => limits.payload_bytes,
            Limit::TurnBytes => limits.turn_bytes,
            Limit::Parts => limits.parts,
            Limit::Choices => limits.choices,
            Limit::Depth => MAX_DEPTH.into(),
        };
        Self::new(Cause::Limit(limit, value))
    }

    /// `error` is the value in `body` that describes the error, and `kind` what the framing called it.
    pub(crate) fn from_provider(body: &str, error: Option<&str>, kind: Option<String>) -> Self {
        Self::new(Cause::Provider(ProviderError::read(body, error, kind)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.cause {
            Cause::Provider(error) => write!(f, "provider error: {error}"),
            Cause::Truncated(how) => write!(f, "truncated response: {how}"),
            Cause::Malformed { cause, offset, excerpt, .. } => {
                f.write_str("malformed response")?;
                offset.iter().try_for_each(|offset| write!(f, " at byte {offset}"))?;
                write!(f, ": {cause}")?;
                if excerpt.is_empty() { Ok(()) } else { write!(f, ": {}", Inert(excerpt)) }
            }
            Cause::Limit(limit, value) => write!(f, "limit exceeded: more than {value} {limit}"),
        }
    }
}

impl core::error::Error for Error {}

/// An error in the provider's own words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderError {
    message: String,
    code: Option<String>,
    kind: Option<String>,
    body: String,
}

impl ProviderError {
    /// Its message or, where it has none, the start of its body.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Its `code`, such as `invalid_messages` or `429`.
    pub fn code(&self) -> Option<&str> {
        self.code.as_deref()
    }

    /// Its `type`, Gemini's `status`, or the name of a Bedrock exception.
    pub fn kind(&self) -> Option<&str> {
        self.kind.as_deref()
    }

    /// The whole payload that reported it.
    pub fn body(&self) -> &str {
        &self.body
    }

    fn read(body: &str, error: Option<&str>, kind: Option<String>) -> Self {
        let holders: Vec<_> = error.or_else(|| node::member(body, "error")).into_iter().chain([body]).collect();
        // The `type` of an event that holds an error is not the error's.
        let kind = kind.or_else(|| find(&holders[..1], ["type", "status"]));
        let message = node::text(holders[0])
            .map(String::from)
            .or_else(|| find(&holders, ["message", "Message", "detail", "msg", "error_msg", "status_msg"]))
            .unwrap_or_else(|| excerpt(body.trim().as_bytes()));
        let code = find(&holders, ["code", "error_code", "status_code", "statusCode"]);
        Self { message, code, kind, body: body.into() }
    }
}

/// The first value that says something, under any of `keys` in any of `holders`.
fn find<const N: usize>(holders: &[&str], keys: [&str; N]) -> Option<String> {
    let values = holders.iter().flat_map(|holder| node::pick(holder, keys)).flatten();
    values.map(plain).find(|value| !value.is_empty() && value != "error")
}

/// A string's text, or any other value as it is written.
fn plain(raw: &str) -> String {
    node::text(raw).unwrap_or(raw.into()).into()
}

impl fmt::Display for ProviderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = self.code().or(self.kind()).map_or_default(|label| format!(" ({label})"));
        write!(f, "{}{}", Inert(if self.message.is_empty() { "no message" } else { &self.message }), Inert(&label))
    }
}

impl core::error::Error for ProviderError {}

/// Displays text from a stream so that it cannot drive a terminal, or forge or reorder a log line.
pub(crate) struct Inert<'a>(pub(crate) &'a str);

impl fmt::Display for Inert<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_active = |c: char| {
            c.is_control()
                || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        self.0
            .chars()
            .try_for_each(|c| if is_active(c) { c.escape_default().fmt(f) } else { fmt::Write::write_char(f, c) })
    }
}

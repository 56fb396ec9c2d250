//! The names of the wire formats.

use core::{fmt, str::FromStr};

/// A wire format.
///
/// ```
/// use toolstream::Dialect;
///
/// assert_eq!("anthropic".parse(), Ok(Dialect::Anthropic));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Dialect {
    /// OpenAI Chat Completions, and the many servers that copy it.
    Chat,
    /// OpenAI Responses.
    Responses,
    /// Anthropic Messages.
    Anthropic,
    /// Gemini's `generateContent` and `streamGenerateContent`, on Vertex AI too.
    Gemini,
    /// Ollama's own `/api/chat`.
    Ollama,
    /// Cohere's v2 chat.
    Cohere,
    /// Amazon Bedrock's Converse and ConverseStream.
    Bedrock,
}

impl Dialect {
    /// Every dialect.
    pub const ALL: &[Self] =
        &[Self::Chat, Self::Responses, Self::Anthropic, Self::Gemini, Self::Ollama, Self::Cohere, Self::Bedrock];

    /// The name that [`str::parse`] reads.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Responses => "responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
            Self::Cohere => "cohere",
            Self::Bedrock => "bedrock",
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Dialect {
    type Err = ParseDialectError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.iter().copied().find(|dialect| dialect.name() == name).ok_or(ParseDialectError)
    }
}

/// A name that is not a [`Dialect`]'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParseDialectError;

impl fmt::Display for ParseDialectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("unknown dialect; expected one of:")?;
        Dialect::ALL.iter().try_for_each(|dialect| write!(f, " {dialect}"))
    }
}

impl core::error::Error for ParseDialectError {}

//! Where and why a text is not JSON.

use core::fmt;

/// A fault in a JSON text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) offset: usize,
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text stops before its value does.
    UnexpectedEnd,
    /// A character that JSON does not allow at this place.
    UnexpectedCharacter,
    /// A raw line break, tab or other control character inside a string.
    ControlCharacter,
    /// A backslash that starts no escape.
    InvalidEscape,
    /// More than 127 arrays and objects inside one another.
    TooDeep,
    /// [`PartialValue`](super::PartialValue) only: a number that serde_json cannot hold.
    NumberOutOfRange,
    /// [`PartialValue`](super::PartialValue) only: a repeated key, which would change what was already shown.
    DuplicateKey,
    /// [`PartialValue`](super::PartialValue) only: a key of more than 4,096 bytes.
    KeyTooLong,
}

impl ErrorKind {
    #[inline]
    pub(crate) fn at(self, offset: usize) -> Error {
        Error { kind: self, offset }
    }
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Bytes from the start of the text to the fault.
    pub fn offset(&self) -> usize {
        self.offset
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UnexpectedEnd => "the JSON stops before it is whole",
            Self::UnexpectedCharacter => "unexpected character in JSON",
            Self::ControlCharacter => "unescaped control character in a JSON string",
            Self::InvalidEscape => "invalid escape in a JSON string",
            Self::TooDeep => "JSON nested more than 127 deep",
            Self::NumberOutOfRange => "JSON number out of range",
            Self::DuplicateKey => "repeated key in a JSON object",
            Self::KeyTooLong => "JSON key longer than 4096 bytes",
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at byte {}", self.kind, self.offset)
    }
}

impl core::error::Error for Error {}

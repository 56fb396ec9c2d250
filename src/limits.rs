//! How much a stream may ask of the decoder.

use core::fmt;

/// Bounds on a stream. They are on by default, and do not depend on how the input is chunked.
///
/// ```
/// use toolstream::{Decoder, Dialect, ErrorKind, Limit, Limits};
///
/// let mut limits = Limits::default();
/// limits.payload_bytes = 8;
/// let error = Decoder::new(Dialect::Chat).with_limits(limits).decode(br#"{"choices": []}"#).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Limit(Limit::PayloadBytes));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes of JSON in one payload: 64 MiB. At most 1 GiB is used.
    pub payload_bytes: usize,
    /// Bytes kept for the turn, in text, arguments, ids and raw JSON: 256 MiB. At most 1 GiB is used.
    pub turn_bytes: usize,
    /// Parts in the turn: 16,384.
    pub parts: usize,
    /// Choices in the turn: 128.
    pub choices: usize,
}

impl Limits {
    pub(crate) const DEFAULT: Self =
        Self { payload_bytes: 64 << 20, turn_bytes: 256 << 20, parts: 16_384, choices: 128 };

    /// Offsets are 32 bits, and U+FFFD can make a payload three times as long.
    pub(crate) fn clamped(self) -> Self {
        const MOST: usize = (1 << 30) - 1;
        Self { payload_bytes: self.payload_bytes.min(MOST), turn_bytes: self.turn_bytes.min(MOST), ..self }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// Which limit a stream passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::payload_bytes`]
    PayloadBytes,
    /// [`Limits::turn_bytes`]
    TurnBytes,
    /// [`Limits::parts`]
    Parts,
    /// [`Limits::choices`]
    Choices,
    /// JSON nested more than 127 deep, outside a call's arguments.
    Depth,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PayloadBytes => "bytes in one payload",
            Self::TurnBytes => "bytes kept for one turn",
            Self::Parts => "parts in one turn",
            Self::Choices => "choices in one turn",
            Self::Depth => "levels of JSON nesting",
        })
    }
}

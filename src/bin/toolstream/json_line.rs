//! Writes a value as one line of JSON that cannot drive the terminal.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use serde::{Serialize, Serializer};
use serde_json::{ser::Formatter, value::RawValue};

use crate::{Output, visible::find_active};

/// JSON that the decoder has checked. Making a `RawValue` of it would scan it twice more.
pub enum Checked<'a> {
    Json(Cow<'a, str>),
    /// It has a key that serde_json reserves, and so goes in a string.
    Text(Cow<'a, str>),
}

impl<'a> Checked<'a> {
    pub fn new(json: impl Into<Cow<'a, str>>) -> Self {
        let json = json.into();
        // Any letter of the key may be an escape.
        let may_be_refused = json.contains("$serde_json") || json.contains(r"\u00");
        let is_refused = may_be_refused && serde_json::from_str::<&RawValue>(&json).is_err();
        if is_refused { Self::Text(json) } else { Self::Json(json) }
    }
}

impl Serialize for Checked<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Json(json) => serializer.serialize_bytes(json.trim_ascii().as_bytes()),
            Self::Text(json) => serializer.serialize_str(json),
        }
    }
}

pub fn write_line(value: &impl Serialize, out: &mut Output) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, OneInertLine))?;
    out.write_all(b"\n")
}

/// Keeps raw JSON on one line, and escapes the control characters that JSON lets stand.
struct OneInertLine;

impl Formatter for OneInertLine {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, mut rest: &str) -> io::Result<()> {
        while let Some((start, c)) = find_active(rest) {
            out.write_all(&rest.as_bytes()[..start])?;
            match c {
                // Valid JSON has these only between its values.
                '\n' | '\r' | '\t' => out.write_all(b" ")?,
                _ => write!(out, "\\u{:04x}", u32::from(c))?,
            }
            rest = &rest[start + c.len_utf8()..];
        }
        out.write_all(rest.as_bytes())
    }

    fn write_raw_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        self.write_string_fragment(out, fragment)
    }

    /// Only [`Checked`] gives bytes.
    fn write_byte_array<W: ?Sized + Write>(&mut self, out: &mut W, json: &[u8]) -> io::Result<()> {
        self.write_string_fragment(out, simdutf8::basic::from_utf8(json).map_err(io::Error::other)?)
    }
}

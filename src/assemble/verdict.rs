//! Whether a function's argument text is good. Nothing is guessed, and nothing is invented or dropped to make it parse.

use alloc::{format, string::String};

use super::restart::{self, Boundaries, InString};
use crate::{
    json::{self, ErrorKind, node},
    turn::{BrokenReason, Quirk, Quirks},
};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Reading {
    /// Good, byte for byte.
    AsItIs,
    /// Good, as this text.
    Repaired(String),
    /// No arguments. That is good only if none were lost.
    Empty,
    Broken(BrokenReason),
}

pub(super) fn is_empty_object(text: &str) -> bool {
    text.trim_ascii().strip_prefix('{').is_some_and(|rest| rest.trim_ascii_start() == "}")
}

/// Whether it holds no arguments. It looks only at short text, since any number of snapshots may ask.
pub(super) fn is_placeholder(text: &str) -> bool {
    text.len() <= 16 && (is_empty_object(text) || matches!(text.trim_ascii(), "" | "null"))
}

/// `boundaries` are where the fragments of `text` began.
pub(super) fn judge(text: &str, boundaries: Option<&Boundaries>, quirks: &mut Quirks) -> Reading {
    let fault = match plain_reading(text, quirks) {
        Ok(reading) => return reading,
        Err(fault) => fault,
    };
    if fault == ErrorKind::ControlCharacter {
        let escaped = escape_control_characters(text);
        if let Ok(reading) = plain_reading(&escaped, quirks) {
            quirks.insert(Quirk::ArgumentsControlCharacters);
            return if reading == Reading::AsItIs { Reading::Repaired(escaped) } else { reading };
        }
    }
    let object = match restart::read(text, boundaries) {
        Ok(object) => object.unwrap_or_default(),
        Err(reason) => return Reading::Broken(reason),
    };
    quirks.insert(Quirk::ArgumentsRestarted);
    match plain_reading(object, quirks) {
        Ok(Reading::AsItIs) => Reading::Repaired(object.into()),
        other => other.unwrap_or(Reading::Broken(BrokenReason::Malformed)),
    }
}

/// `Err` if the text is not even the start of JSON.
#[inline(always)]
fn plain_reading(text: &str, quirks: &mut Quirks) -> Result<Reading, ErrorKind> {
    let value = text.trim_ascii();
    Ok(match json::validate(text).map_err(|fault| fault.kind) {
        Err(ErrorKind::UnexpectedEnd) if value.is_empty() => Reading::Empty,
        Err(ErrorKind::UnexpectedEnd) => Reading::Broken(BrokenReason::CutOff),
        Err(ErrorKind::TooDeep) => Reading::Broken(BrokenReason::TooDeep),
        Err(fault) => return Err(fault),
        Ok(()) if is_empty_object(value) => Reading::Empty,
        Ok(()) if value.starts_with('{') => Reading::AsItIs,
        Ok(()) if value == "null" => {
            quirks.insert(Quirk::ArgumentsNull);
            Reading::Empty
        }
        Ok(()) => match node::text(value)
            .filter(|inner| inner.trim_ascii().starts_with('{') && json::validate(inner).is_ok())
        {
            Some(inner) => {
                quirks.insert(Quirk::ArgumentsDoubleEncoded);
                if is_empty_object(&inner) { Reading::Empty } else { Reading::Repaired(inner.into()) }
            }
            None => Reading::Broken(BrokenReason::NotAnObject),
        },
    })
}

fn escape_control_characters(text: &str) -> String {
    let (mut escaped, mut place) = (String::with_capacity(text.len()), InString::No);
    for c in text.chars() {
        match (place, c) {
            (InString::Yes, '\n') => escaped.push_str("\\n"),
            (InString::Yes, '\t') => escaped.push_str("\\t"),
            (InString::Yes, ..' ') => escaped.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => escaped.push(c),
        }
        place = place.after(c);
    }
    escaped
}

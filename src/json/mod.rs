//! JSON that is still arriving, for showing a call's arguments while the model writes them.
//!
//! [`Parser`] turns fragments into events with a path. [`PartialValue`] keeps a
//! [`serde_json::Value`] up to date. Both take fragments cut anywhere and never look at a byte twice.
//! What they show is a preview: run a call only from its [`ToolCall`](crate::ToolCall).

// There is one grammar. `string` and `number` hold its scalars; `skip` and `cursor` walk a text that
// is whole, and `tokenizer` one that comes in pieces. `braces` only finds where such a text ends.
pub(crate) mod braces;
pub(crate) mod cursor;
mod error;
mod long_text;
pub(crate) mod node;
pub(crate) mod number;
mod parser;
mod partial;
pub(crate) mod reserved;
pub(crate) mod scan;
pub(crate) mod skip;
pub(crate) mod string;
pub(crate) mod text;
pub(crate) mod tokenizer;

pub use error::{Error, ErrorKind};
pub use parser::{Event, Parser, Path, Step};
pub use partial::PartialValue;

/// How many arrays and objects may be open at once: as many as serde_json reads.
pub(crate) const MAX_DEPTH: u8 = 127;

#[inline(always)]
pub(crate) fn is_space(byte: u8) -> bool {
    skip::Spaces::Any.contains(byte)
}

/// Checks that `text` is one JSON value, without allocating.
///
/// ```
/// use toolstream::json::{ErrorKind, validate};
///
/// assert!(validate(r#"{"city": "Ankara"}"#).is_ok());
/// assert_eq!(validate(r#"{"city": "Ank"#).unwrap_err().kind(), ErrorKind::UnexpectedEnd);
/// ```
///
/// # Errors
///
/// The first fault. [`ErrorKind::UnexpectedEnd`] means that more text could still make it JSON.
pub fn validate(text: &str) -> Result<(), Error> {
    let mut cursor = cursor::Cursor::new(text.as_bytes());
    cursor.skip();
    cursor.expect_end();
    cursor.result().map(drop).map_err(|fault| fault.diagnose(cursor.bytes))
}

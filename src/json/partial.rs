//! A `serde_json::Value` that grows in place as its text arrives.

use alloc::{string::String, vec::Vec};

use serde_json::{Map, Value, map::Entry};

use super::{Error, ErrorKind, Event, Parser, Path, Step};

/// Each fragment looks up the keys on its path, so their length bounds its cost.
const MAX_KEY_BYTES: usize = 4096;
const LONG_FRAGMENT: usize = 128;

/// The value of a JSON text so far.
///
/// It only grows: a type never changes, a number appears only when it is whole, and a string only lengthens.
///
/// ```
/// use serde_json::json;
/// use toolstream::json::PartialValue;
///
/// let mut partial = PartialValue::new();
/// partial.feed(r#"{"command": "ls -"#)?;
/// assert_eq!(partial.value(), Some(&json!({"command": "ls -"})));
/// partial.feed(r#"la", "timeout": 3"#)?;
/// assert_eq!(partial.value(), Some(&json!({"command": "ls -la"})));
/// partial.feed("0}")?;
/// assert!(partial.is_whole());
/// assert_eq!(partial.finish()?, json!({"command": "ls -la", "timeout": 30}));
/// # Ok::<(), toolstream::json::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct PartialValue {
    parser: Parser,
    root: Option<Value>,
}

impl PartialValue {
    /// A value with no text yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads the next fragment.
    ///
    /// # Errors
    ///
    /// The text is not JSON, or the value could not follow it by growing. The value stays as it was at the
    /// fault, and every later call returns the same error.
    pub fn feed(&mut self, fragment: &str) -> Result<(), Error> {
        if fragment.len() >= LONG_FRAGMENT {
            return self.feed_long(fragment);
        }
        self.parser.try_feed(fragment, |path, event| apply(&mut self.root, path, event))
    }

    /// Each escape is a piece of its string, so this gathers them before it looks that up.
    #[inline(never)]
    fn feed_long(&mut self, fragment: &str) -> Result<(), Error> {
        let (root, mut pieces) = (&mut self.root, String::new());
        let result = self.parser.try_feed(fragment, |path, event| {
            match event {
                Event::StringPiece(piece) => pieces.push_str(piece),
                Event::StringEnd => append(root, path, pieces.drain(..).as_str()),
                _ => return apply(root, path, event),
            }
            Ok(())
        });
        if !pieces.is_empty() {
            append(root, self.parser.path(), &pieces);
        }
        result
    }

    /// The value so far, or `None` before it has begun.
    pub fn value(&self) -> Option<&Value> {
        self.root.as_ref()
    }

    /// Whether the root value has closed.
    pub fn is_whole(&self) -> bool {
        self.parser.is_whole()
    }

    /// Says that the text is over, and takes the value.
    ///
    /// # Errors
    ///
    /// The text is not one whole JSON value.
    pub fn finish(mut self) -> Result<Value, Error> {
        self.feed(self.parser.closing_fragment())?;
        self.parser.expect_whole().map(|()| self.root.unwrap_or_default())
    }
}

#[inline(always)]
fn apply(root: &mut Option<Value>, path: &Path, event: Event<'_>) -> Result<(), ErrorKind> {
    let value = match event {
        Event::StringPiece(piece) => {
            append(root, path, piece);
            return Ok(());
        }
        Event::StringEnd | Event::ObjectEnd | Event::ArrayEnd => return Ok(()),
        Event::ObjectStart => Value::Object(Map::new()),
        Event::ArrayStart => Value::Array(Vec::new()),
        Event::StringStart => Value::String(String::new()),
        Event::Number(text) => Value::Number(text.parse().map_err(|_| ErrorKind::NumberOutOfRange)?),
        Event::Bool(value) => Value::Bool(value),
        Event::Null => Value::Null,
    };
    insert(root, path, value)
}

#[inline(always)]
fn append(root: &mut Option<Value>, path: &Path, piece: &str) {
    if let Some(Value::String(text)) = descend(root, path.steps()) {
        text.push_str(piece);
    }
}

fn insert(root: &mut Option<Value>, path: &Path, value: Value) -> Result<(), ErrorKind> {
    let mut steps = path.steps();
    match (steps.next_back(), descend(root, steps)) {
        (Some(Step::Key(key)), _) if key.len() > MAX_KEY_BYTES => return Err(ErrorKind::KeyTooLong),
        (Some(Step::Key(key)), Some(Value::Object(members))) => match members.entry(key) {
            Entry::Vacant(entry) => _ = entry.insert(value),
            Entry::Occupied(_) => return Err(ErrorKind::DuplicateKey),
        },
        (_, Some(Value::Array(elements))) => elements.push(value),
        _ => *root = Some(value),
    }
    Ok(())
}

#[inline]
fn descend<'v, 'p>(root: &'v mut Option<Value>, mut steps: impl Iterator<Item = Step<'p>>) -> Option<&'v mut Value> {
    steps.try_fold(root.as_mut()?, |value, step| match (value, step) {
        (Value::Object(members), Step::Key(key)) => members.get_mut(key),
        (Value::Array(elements), _) => elements.last_mut(),
        _ => None,
    })
}

//! JSON members that are kept as they came, to be sent back.

use alloc::{borrow::Cow, boxed::Box, string::String};

use crate::json::node::{self, Node, Object};

/// Empty, or a JSON object. Members are only ever appended, so a key may repeat: merging waits until someone reads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kept {
    json: String,
    may_repeat: bool,
}

impl Kept {
    pub(crate) fn of(object: String) -> Self {
        Self { json: object, may_repeat: false }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.json.is_empty()
    }

    pub(crate) fn may_repeat(&self) -> bool {
        self.may_repeat
    }

    /// The object with its repeats, or nothing.
    pub(crate) fn as_str(&self) -> &str {
        &self.json
    }

    #[inline]
    pub(crate) fn replace(&mut self, object: &str) {
        *self = Self::of(if inside(object).trim_ascii_start().is_empty() { "{}" } else { object }.into());
    }

    /// Appends `members`, one or more `"key": value`, unless they are what was appended last.
    #[inline(always)]
    pub(crate) fn add(&mut self, members: &str) {
        let before = inside(&self.json).strip_suffix(members);
        if !members.is_empty() && !before.is_some_and(|before| before.is_empty() || before.ends_with(',')) {
            self.add_piece(members);
        }
    }

    /// As `add`, for a piece of something, which may well equal the one before.
    pub(crate) fn add_piece(&mut self, members: &str) {
        self.may_repeat = !inside(&self.json).is_empty();
        self.json.truncate(if self.may_repeat { self.json.len() - 1 } else { 0 });
        self.json.reserve(members.len() + 2);
        self.json.push(if self.may_repeat { ',' } else { '{' });
        self.json.push_str(members);
        self.json.push('}');
    }

    pub(crate) fn add_all(&mut self, object: &str) {
        self.add(inside(object).trim_ascii());
    }

    /// The object, with the last value of each key.
    pub(crate) fn object(&self) -> Object<'_> {
        Object::parse(&self.json)
    }

    pub(crate) fn member(&self, key: &str) -> Option<&str> {
        node::member(&self.json, key)
    }

    pub(crate) fn merged(&self) -> Option<Cow<'_, str>> {
        match self.may_repeat {
            true => Some(Box::<str>::from(Node::from(self.object()).to_raw()).into_string().into()),
            false => (!self.is_empty()).then_some(self.as_str().into()),
        }
    }
}

fn inside(object: &str) -> &str {
    object.strip_circumfix("{", "}").unwrap_or_default()
}

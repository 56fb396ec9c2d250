//! A borrowed tree for writing JSON in which some parts must stay exactly as they came.
//!
//! `serde_json::Value` would reorder their keys and round their numbers.

use alloc::{borrow::Cow, boxed::Box, collections::BTreeMap, string::String, vec::Vec};

use serde::{Serialize, Serializer, ser::Error as _};
use serde_json::value::RawValue;

use super::{cursor::Cursor, reserved, text::unescape};

#[derive(Clone, Debug)]
pub(crate) enum Node<'a> {
    /// JSON text that one of our scanners accepted.
    Raw(&'a str),
    /// As `Raw`, with some keys renamed.
    Renamed(String),
    String(Cow<'a, str>),
    Array(Vec<Node<'a>>),
    Object(Object<'a>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Object<'a>(Vec<(Cow<'a, str>, Node<'a>)>);

/// An [`Object`] from `"key": value` pairs. A value is anything that converts into a [`Node`].
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::json::node::Object::default()$(.with($key, $value))*
    };
}
pub(crate) use object;

impl<'a> Object<'a> {
    /// The members in order of first appearance, each with its last value. A null erases nothing.
    pub(crate) fn merged(members: impl IntoIterator<Item = (Cow<'a, str>, &'a str)>) -> Self {
        let (mut merged, mut places) = (Vec::new(), BTreeMap::new());
        for (key, value) in members {
            let place = *places.entry(key.clone()).or_insert(merged.len());
            match merged.get_mut(place) {
                Some(_) if value == "null" => {}
                Some((_, earlier)) => *earlier = Node::Raw(value),
                None => merged.push((key, Node::Raw(value))),
            }
        }
        Self(merged)
    }

    pub(crate) fn parse(raw: &'a str) -> Self {
        Self::merged(members(raw))
    }

    /// Sets a member, in its old place if it has one.
    pub(crate) fn with(mut self, key: impl Into<Cow<'a, str>>, value: impl Into<Node<'a>>) -> Self {
        let key = key.into();
        match self.0.iter_mut().find(|(name, _)| *name == key) {
            Some((_, old)) => *old = value.into(),
            None => self.0.push((key, value.into())),
        }
        self
    }

    /// Adds the members of `other`, which win over any of the same name.
    pub(crate) fn and(mut self, other: Self) -> Self {
        self.0.retain(|(name, _)| other.0.iter().all(|(key, _)| key != name));
        self.0.extend(other.0);
        self
    }

    pub(crate) fn with_some(self, key: &'a str, value: Option<impl Into<Node<'a>>>) -> Self {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }

    /// Sets a member to an array, unless that would be empty.
    pub(crate) fn with_any(self, key: &'a str, elements: impl IntoIterator<Item: Into<Node<'a>>>) -> Self {
        let elements: Vec<_> = elements.into_iter().map(Into::into).collect();
        self.with_some(key, (!elements.is_empty()).then_some(Node::Array(elements)))
    }

    pub(crate) fn without(mut self, key: &str) -> Self {
        self.0.retain(|(name, _)| name != key);
        self
    }

    pub(crate) fn into_members(self) -> impl Iterator<Item = (Cow<'a, str>, Node<'a>)> {
        self.0.into_iter()
    }
}

impl<'a> Node<'a> {
    pub(crate) fn array(elements: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::Array(elements.into_iter().map(Into::into).collect())
    }

    pub(crate) fn to_raw(&self) -> Box<RawValue> {
        // Serialising would scan it once more.
        if let Self::Raw(raw) = *self
            && let Ok(value) = RawValue::from_string(raw.into())
        {
            return value;
        }
        serde_json::value::to_raw_value(self).expect("raw parts were checked when they were read")
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Raw(raw) => match serde_json::from_str::<&RawValue>(raw) {
                Ok(raw) => raw.serialize(serializer),
                Err(_) => RawValue::from_string(reserved::rename_all(raw, reserved::by_serde_json))
                    .map_err(S::Error::custom)?
                    .serialize(serializer),
            },
            Self::Renamed(raw) => Node::Raw(raw).serialize(serializer),
            Self::String(text) => serializer.serialize_str(text),
            Self::Array(elements) => serializer.collect_seq(elements),
            Self::Object(object) => {
                serializer.collect_map(object.0.iter().map(|(key, value)| (reserved::rename(key), value)))
            }
        }
    }
}

impl<'a> From<&'a str> for Node<'a> {
    fn from(text: &'a str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Node<'_> {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl<'a> From<Cow<'a, str>> for Node<'a> {
    fn from(text: Cow<'a, str>) -> Self {
        Self::String(text)
    }
}

impl From<bool> for Node<'_> {
    fn from(value: bool) -> Self {
        Self::Raw(if value { "true" } else { "false" })
    }
}

impl<'a> From<Object<'a>> for Node<'a> {
    fn from(object: Object<'a>) -> Self {
        Self::Object(object)
    }
}

/// The members of a raw object, repeats included. Anything else has none.
pub(crate) fn members(raw: &str) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
    children(raw, *b"{}", |cursor| unescape(cursor.key()))
}

/// The elements of a raw array. Anything else has none.
pub(crate) fn elements(raw: &str) -> impl Iterator<Item = &str> {
    children(raw, *b"[]", |_| ()).map(|((), element)| element)
}

/// Every value of `key` in a raw object.
pub(crate) fn values_of<'a>(raw: &'a str, key: &str) -> impl Iterator<Item = &'a str> {
    members(raw).filter_map(move |(name, value)| (name == key).then_some(value))
}

/// The last value of `key` in a raw object that is not null.
pub(crate) fn member<'a>(raw: &'a str, key: &str) -> Option<&'a str> {
    pick(raw, [key])[0]
}

/// The [`member`] for each of `keys`, in one walk.
pub(crate) fn pick<'a, const N: usize>(raw: &'a str, keys: [&str; N]) -> [Option<&'a str>; N] {
    let mut picked = [None; N];
    for (name, value) in members(raw).filter(|(_, value)| *value != "null") {
        if let Some(place) = keys.iter().position(|key| *key == name) {
            picked[place] = Some(value);
        }
    }
    picked
}

/// What a raw string stands for.
pub(crate) fn text(raw: &str) -> Option<Cow<'_, str>> {
    Some(unescape(raw.strip_circumfix('"', '"')?.as_bytes()))
}

fn children<'a, K>(
    raw: &'a str,
    [opener, closer]: [u8; 2],
    read_key: impl Fn(&mut Cursor<'a>) -> K,
) -> impl Iterator<Item = (K, &'a str)> {
    let mut cursor = Cursor::new(raw.as_bytes());
    let mut more = cursor.peek() == opener && cursor.enter(closer);
    core::iter::from_fn(move || {
        core::mem::take(&mut more).then_some(())?;
        let key = read_key(&mut cursor);
        let (start, _) = cursor.skip_any_depth();
        let value = &raw[start..cursor.result().ok()?];
        more = cursor.more(closer);
        Some((key, value))
    })
}

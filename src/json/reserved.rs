//! Finds and renames keys that a reader of our JSON refuses or reinterprets. A model can write any.

use alloc::{borrow::Cow, string::String, vec::Vec};

use super::{string::find_end, text::unescape};

/// serde_json keeps such keys for itself.
const PREFIX: &str = "$serde_json::private::";
/// It goes before a reserved key.
const MARK: &str = "_";

pub(crate) fn by_serde_json(key: &str) -> bool {
    key.starts_with(PREFIX)
}

/// Whether `json`, which is valid, has a reserved key at any depth.
pub(crate) fn is_in(json: &str, is_reserved: fn(&str) -> bool) -> bool {
    !keys(json, is_reserved).is_empty()
}

/// Where the content of each reserved key starts in `json`, which is valid.
fn keys(json: &str, is_reserved: fn(&str) -> bool) -> Vec<usize> {
    let (bytes, mut at, mut starts) = (json.as_bytes(), 0, Vec::new());
    while let Some(start) = memchr::memchr(b'"', &bytes[at..]).map(|quote| at + quote + 1)
        && let Some(end) = find_end(bytes, start)
    {
        at = end + 1;
        if json[at..].trim_ascii_start().starts_with(':') && is_reserved(&unescape(&bytes[start..end])) {
            starts.push(start);
        }
    }
    starts
}

pub(super) fn rename(key: &str) -> Cow<'_, str> {
    if by_serde_json(key) { [MARK, key].concat().into() } else { key.into() }
}

#[cold]
pub(crate) fn rename_all(json: &str, is_reserved: fn(&str) -> bool) -> String {
    let cuts = [&[0][..], &keys(json, is_reserved), &[json.len()]].concat();
    Vec::from_iter(cuts.array_windows().map(|&[start, end]| &json[start..end])).join(MARK)
}

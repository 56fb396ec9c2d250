//! Keys that serde_json keeps for itself. It refuses or reinterprets an object that has one, and a model can write any.

use alloc::{borrow::Cow, string::String, vec::Vec};

use super::{string::find_end, text::unescape};

const PREFIX: &str = "$serde_json::private::";
/// It goes before such a key.
const MARK: &str = "_";

/// Where the content of each such key starts in `json`, which is valid.
pub(crate) fn keys(json: &str) -> Vec<usize> {
    let (bytes, mut at, mut starts) = (json.as_bytes(), 0, Vec::new());
    while let Some(start) = memchr::memchr(b'"', &bytes[at..]).map(|quote| at + quote + 1)
        && let Some(end) = find_end(bytes, start)
    {
        at = end + 1;
        if json[at..].trim_ascii_start().starts_with(':') && unescape(&bytes[start..end]).starts_with(PREFIX) {
            starts.push(start);
        }
    }
    starts
}

pub(super) fn rename(key: &str) -> Cow<'_, str> {
    if key.starts_with(PREFIX) { [MARK, key].concat().into() } else { key.into() }
}

#[cold]
pub(super) fn rename_all(json: &str) -> String {
    let cuts = [&[0][..], &keys(json), &[json.len()]].concat();
    Vec::from_iter(cuts.array_windows().map(|&[start, end]| &json[start..end])).join(MARK)
}

//! serde_json as an oracle, with the places where it is meant to differ.

use serde::de::IgnoredAny;
use serde_json::Value;

/// By the grammar alone: any depth, any size of number, and lone surrogates.
pub fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// The value, with U+FFFD for each lone surrogate. `None` also if a number is out of range or the nesting too deep.
pub fn value(text: &str) -> Option<Value> {
    serde_json::from_str(&without_lone_surrogates(text)).ok()
}

/// serde_json gives keys such as `$serde_json::private::RawValue` a meaning of its own, however they are escaped.
pub fn has_private_key(text: &str) -> bool {
    let text = without_lone_surrogates(text);
    let starts_private_key = |(at, _)| {
        let first = serde_json::Deserializer::from_str(&text[at..]).into_iter::<String>().next();
        first.is_some_and(|key| key.is_ok_and(|key| key.starts_with("$serde_json::")))
    };
    text.match_indices("\"$").chain(text.match_indices("\"\\u0024")).any(starts_private_key)
}

/// Whether `text` has more members than its `value`, in which the last of a repeated key wins.
pub fn has_repeated_key(text: &str, value: &Value) -> bool {
    let colons = |text: &str| structure(text).filter(|&c| c == ':').count();
    colons(text) > colons(&value.to_string())
}

/// The characters of valid JSON that are outside its strings.
fn structure(text: &str) -> impl Iterator<Item = char> {
    let (mut is_in_string, mut is_escaped) = (false, false);
    text.chars().filter(move |&c| {
        is_in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        !is_in_string
    })
}

/// How many arrays and objects valid JSON has open at most.
pub fn depth(text: &str) -> i32 {
    let steps = structure(text).map(|c| i32::from("[{".contains(c)) - i32::from("]}".contains(c)));
    steps.fold((0, 0), |(open, most), step| (open + step, most.max(open + step))).1
}

fn without_lone_surrogates(mut text: &str) -> String {
    let mut mended = String::new();
    while let Some(at) = text.find('\\') {
        mended += &text[..at];
        text = &text[at..];
        let (len, replacement) = match (code_unit(text), text.get(6..).and_then(code_unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, None),
            (Some(0xd800..0xe000), _) => (6, Some("\\ufffd")),
            _ => (if text.starts_with("\\\\") { 2 } else { 1 }, None),
        };
        mended += replacement.unwrap_or(&text[..len]);
        text = &text[len..];
    }
    mended + text
}

fn code_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok()
}

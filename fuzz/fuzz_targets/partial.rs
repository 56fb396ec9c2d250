//! The partial value against serde_json. It may only grow, so each state is a prefix of the final one.

#![no_main]

use serde_json::Value;
use toolstream::json::{ErrorKind, PartialValue};
use toolstream_fuzz::{cuts, json};

/// Bounds the copies that one input costs.
const MAX_SNAPSHOTS: usize = 200;
const MAX_KEY_BYTES: usize = 4096;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = &String::from_utf8_lossy(input);
    let fragments = cuts::fragments(text, &mut cuts::rng_for(input));
    let (mut partial, mut shown, mut first_error) = (PartialValue::new(), None, None);
    for batch in fragments.chunks(fragments.len() / MAX_SNAPSHOTS + 1) {
        for fragment in batch {
            let error = partial.feed(fragment).err();
            assert!(first_error.is_none() || error == first_error, "an error must stick");
            first_error = error;
        }
        assert_grows(shown.as_ref(), partial.value());
        shown = partial.value().cloned();
    }
    let (was_whole, outcome) = (partial.is_whole(), partial.finish());
    if let Ok(value) = &outcome {
        assert_grows(shown.as_ref(), Some(value));
        assert!(value.is_number() || (was_whole && shown.as_ref() == Some(value)), "only a number needs `finish`");
    }
    if json::has_private_key(text) {
        return;
    }
    match (outcome.map_err(|error| error.kind()), json::value(text)) {
        (Err(ErrorKind::KeyTooLong), _) => assert!(text.len() > MAX_KEY_BYTES),
        (outcome, Some(value)) if json::has_repeated_key(text, &value) => {
            assert_eq!(outcome, Err(ErrorKind::DuplicateKey))
        }
        (outcome, expected) => assert_eq!(outcome.ok(), expected),
    }
});

fn assert_grows(earlier: Option<&Value>, later: Option<&Value>) {
    let grows = earlier.is_none_or(|earlier| later.is_some_and(|later| is_prefix(earlier, later)));
    assert!(grows, "{earlier:?} became {later:?}");
}

fn is_prefix(earlier: &Value, later: &Value) -> bool {
    match (earlier, later) {
        (Value::String(earlier), Value::String(later)) => later.starts_with(earlier),
        (Value::Array(earlier), Value::Array(later)) => earlier.split_last().is_none_or(|(last, settled)| {
            later.starts_with(settled) && later.get(settled.len()).is_some_and(|grown| is_prefix(last, grown))
        }),
        // Only one member can have been unfinished.
        (Value::Object(earlier), Value::Object(later)) => {
            let mut changed = earlier.iter().filter(|&(key, value)| later.get(key) != Some(value));
            changed.next().is_none_or(|(key, value)| later.get(key).is_some_and(|grown| is_prefix(value, grown)))
                && changed.next().is_none()
        }
        _ => earlier == later,
    }
}

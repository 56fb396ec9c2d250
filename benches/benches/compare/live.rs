//! Following arguments as they arrive in 5-byte fragments, as events with a path and as a value that grows.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use jiter::{JsonValue, PartialMode};
use jsonmodem::{ParseEvent, ParserOptions, StreamingParser};
use serde_json::Value;
use toolstream::json::{Event, Parser, PartialValue};
use toolstream_benches::{
    contest::Contest,
    documents::{file_write, fragments, table_rows},
};

/// jiter reads the whole prefix again for each fragment, so a megabyte is out of its reach.
const JITER_MAX_BYTES: usize = 100_000;
const JITER_MAX_FRAGMENTS: usize = 250;

pub fn run(criterion: &mut Criterion) {
    for (size, len) in [("1kb", 1000), ("100kb", 100_000), ("1mb", 1_000_000)] {
        for (kind, text) in [("file-write", file_write(len)), ("table-rows", table_rows(len))] {
            let (name, fragments) = (format!("{kind}-{size}"), &fragments(&text, || 5));
            let expected: Value = serde_json::from_str(&text).expect("JSON");
            let is_all_text = |len| len == string_bytes(&expected);
            let count = Throughput::Elements(fragments.len() as u64);

            let mut events = Contest::new(criterion, "live-events", &name, count.clone());
            events.time_checked("toolstream", || our_events(fragments), is_all_text);
            events.time_checked("jsonmodem", || jsonmodem(fragments, false), is_all_text);
            drop(events);

            let mut values = Contest::new(criterion, "live-value", &name, count);
            values.time_checked("toolstream", || our_value(fragments), |value| value == expected);
            values.time_checked("jsonmodem", || jsonmodem(fragments, true), is_all_text);
            drop(values);
            if len <= JITER_MAX_BYTES {
                jiter_values(criterion, &name, text.as_bytes(), fragments, &expected);
            }
        }
    }
}

/// Returns how many bytes of strings were shown.
fn our_events(fragments: &[&str]) -> usize {
    let (mut parser, mut shown) = (Parser::new(), 0);
    for fragment in fragments {
        let fed = parser.feed(fragment, |path, event| {
            if let (_, Event::StringPiece(piece)) = black_box((path, event)) {
                shown += piece.len();
            }
        });
        fed.expect("JSON");
    }
    shown
}

fn our_value(fragments: &[&str]) -> Value {
    let mut partial = PartialValue::new();
    for fragment in fragments {
        partial.feed(fragment).expect("JSON");
        black_box(partial.value());
    }
    partial.finish().expect("whole JSON")
}

/// With `builds_value` it keeps a value up to date, though it shows that only at the end. It has no cheaper way.
fn jsonmodem(fragments: &[&str], builds_value: bool) -> usize {
    let mut parser = StreamingParser::new(ParserOptions { emit_completed_values: builds_value, ..Default::default() });
    let mut shown = 0;
    for fragment in fragments {
        parser.feed(fragment);
        for event in parser.by_ref() {
            if let ParseEvent::String { fragment, .. } = black_box(&event.expect("JSON")) {
                shown += fragment.len();
            }
        }
    }
    shown
}

/// jiter keeps nothing between fragments, so evenly spaced ones give its mean cost in much less time than all would.
fn jiter_values(criterion: &mut Criterion, name: &str, text: &[u8], fragments: &[&str], expected: &Value) {
    let ends = fragments.iter().scan(0, |end, fragment| {
        *end += fragment.len();
        Some(*end)
    });
    let prefixes: Vec<_> =
        ends.step_by(fragments.len().div_ceil(JITER_MAX_FRAGMENTS)).map(|end| &text[..end]).collect();
    let parse = |prefix| JsonValue::parse_with_config(prefix, false, PartialMode::TrailingStrings);
    Contest::new(criterion, "live-value", name, Throughput::Elements(prefixes.len() as u64)).time(
        "jiter",
        || parse(text).is_ok_and(|value| jiter_string_bytes(&value) == string_bytes(expected)),
        || prefixes.iter().for_each(|prefix| drop(black_box(parse(prefix)))),
    );
}

fn string_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(elements) => elements.iter().map(string_bytes).sum(),
        Value::Object(members) => members.values().map(string_bytes).sum(),
        _ => 0,
    }
}

fn jiter_string_bytes(value: &JsonValue<'_>) -> usize {
    match value {
        JsonValue::Str(text) => text.len(),
        JsonValue::Array(elements) => elements.iter().map(jiter_string_bytes).sum(),
        JsonValue::Object(members) => members.iter().map(|(_, value)| jiter_string_bytes(value)).sum(),
        _ => 0,
    }
}

//! The cursor, the resumable parser and unescaping, against serde_json.

#![no_main]

use serde_json::Value;
use toolstream::{
    Decoder, Dialect,
    json::{Error, ErrorKind, Event, Parser, Path, validate},
};
use toolstream_fuzz::{cuts, json};

const MAX_DEPTH: i32 = 127;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = &String::from_utf8_lossy(input);
    let is_valid = json::is_json(text) && json::depth(text) <= MAX_DEPTH;
    let verdict = validate(text);
    assert_eq!(verdict.is_ok(), is_valid, "the cursor says {verdict:?}");

    let (whole, cut) = (parse(&[text]), parse(&cuts::fragments(text, &mut cuts::rng_for(input))));
    assert_eq!(whole, cut, "fragments changed the result");
    assert_eq!(whole.as_ref().err().map(Error::kind), verdict.err().map(|error| error.kind()), "the two disagree");
    if let (Ok(found), false) = (&whole, json::has_private_key(text)) {
        check_events(found, text);
    }
    if is_valid {
        check_prefix(text, cuts::rng_for(input).usize(..text.len()));
    }
    check_unescaping(input);
});

/// An event, with the pieces of a string joined.
#[derive(Debug, PartialEq)]
enum Found {
    Object,
    Array,
    End,
    String(String),
    Scalar(String),
}

/// Each event with its JSON Pointer.
fn parse(fragments: &[&str]) -> Result<Vec<(String, Found)>, Error> {
    let (mut parser, mut found, mut string) = (Parser::new(), Vec::new(), String::new());
    let mut record = |path: &Path, event: Event<'_>| {
        let item = match event {
            Event::StringStart => return,
            Event::StringPiece(piece) => {
                assert!(!piece.is_empty(), "an empty piece");
                return string.push_str(piece);
            }
            Event::StringEnd => Found::String(std::mem::take(&mut string)),
            Event::ObjectStart => Found::Object,
            Event::ArrayStart => Found::Array,
            Event::Number(text) => Found::Scalar(text.into()),
            Event::Bool(value) => Found::Scalar(value.to_string()),
            Event::Null => Found::Scalar("null".into()),
            _ => Found::End,
        };
        found.push((path.to_string(), item));
    };
    fragments.iter().try_for_each(|fragment| parser.feed(fragment, &mut record))?;
    parser.finish(record).map(|()| found)
}

/// Each event must be what serde_json has at its path, and no value may lack an event.
fn check_events(found: &[(String, Found)], text: &str) {
    let Some(root) = json::value(text).filter(|root| !json::has_repeated_key(text, root)) else { return };
    for (pointer, item) in found {
        let value = root.pointer(pointer).unwrap_or_else(|| panic!("there is nothing at {pointer}"));
        let is_same = match item {
            Found::Object => value.is_object(),
            Found::Array => value.is_array(),
            Found::End => value.is_object() || value.is_array(),
            Found::String(text) => value == text,
            Found::Scalar(text) => json::value(text).as_ref() == Some(value),
        };
        assert!(is_same, "{item:?} at {pointer} should be {value}");
    }
    assert_eq!(found.len(), event_count(&root), "the number of events");
}

fn event_count(value: &Value) -> usize {
    match value {
        Value::Array(elements) => 2 + elements.iter().map(event_count).sum::<usize>(),
        Value::Object(members) => 2 + members.values().map(event_count).sum::<usize>(),
        _ => 1,
    }
}

/// The start of valid JSON is never called wrong, since that decides between a cut call and a malformed one.
fn check_prefix(text: &str, len: usize) {
    if let Some(Err(error)) = text.get(..len).map(validate) {
        assert_eq!(error.kind(), ErrorKind::UnexpectedEnd, "for the first {len} bytes");
    }
}

/// The input as the content of a string, sent often enough that the fast path reads it too.
fn check_unescaping(content: &[u8]) {
    let Some(Value::String(expected)) = json::value(&format!("\"{}.\"", String::from_utf8_lossy(content))) else {
        return;
    };
    let event = [br#"data: {"choices":[{"delta":{"content":""#, content, b".\"}}]}\n\n"].concat();
    let body = [event.repeat(6), b"data: [DONE]\n\n".into()].concat();
    assert_eq!(Decoder::new(Dialect::Chat).decode(&body).expect("a valid stream").text(), expected.repeat(6));
}

//! The public SSE parser follows the WHATWG algorithm.

use std::{assert_matches, borrow::Cow};

use base64::prelude::*;
use serde_json::{Value, json};
use toolstream::sse::Parser;

/// The events and the reconnection time, as the vectors write them.
fn parse<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Value {
    let (mut parser, mut all) = (Parser::new(), Vec::new());
    for chunk in chunks {
        let mut events = parser.feed(chunk);
        while let Some(event) = events.next().transpose().unwrap() {
            all.push(json!({"event": event.name, "data": event.data, "id": events.last_event_id()}));
        }
    }
    json!([all, parser.retry().map(|retry| retry.as_millis() as u64)])
}

#[test]
fn the_vectors_pass_whole_bytewise_and_at_every_split() {
    let vectors: Vec<Value> = serde_json::from_str(include_str!("../fixtures/sse-vectors.json")).unwrap();
    assert_eq!(vectors.len(), 41);
    for vector in vectors {
        let input = BASE64_STANDARD.decode(vector["input_base64"].as_str().unwrap()).unwrap();
        let (name, expected) = (&vector["name"], json!([vector["events"], vector["retry"]]));
        assert_eq!(parse([&*input]), expected, "{name}");
        assert_eq!(parse(input.chunks(1)), expected, "{name} bytewise");
        for at in 0..=input.len() {
            assert_eq!(parse([&input[..at], &input[at..]]), expected, "{name} at {at}");
        }
    }
}

#[test]
fn an_event_within_one_chunk_borrows_from_it() {
    let event = Parser::new().feed(b"event: tick\ndata: one\n\n").next().unwrap().unwrap();
    assert_matches!((event.name, event.data), (Cow::Borrowed("tick"), Cow::Borrowed("one")));
}

#[test]
fn dropping_the_events_early_keeps_the_parser_in_step() {
    let mut parser = Parser::new();
    parser.feed(b"data: a\n\nid: 7\ndata: b\n\ndata: c").next();
    assert_eq!(parser.feed(b"d\n\n").next().unwrap().unwrap().data, "cd");
    assert_eq!(parser.last_event_id(), "7");
}

#[test]
fn the_limit_bounds_a_line_and_an_events_data_and_its_error_sticks() {
    for (body, needed) in [("data: 1234\n\n", 10), ("data:123\ndata:456\ndata:789\n\n", 11)] {
        for size in [1, 5, usize::MAX] {
            let outcomes = |limit| {
                let mut parser = Parser::with_limit(limit);
                let chunks = body.as_bytes().chunks(size).chain([&b"data:\n\n"[..]]);
                chunks
                    .flat_map(|chunk| parser.feed(chunk).map(|event| event.is_ok()).collect::<Vec<_>>())
                    .collect::<Vec<_>>()
            };
            assert_eq!(outcomes(needed), [true, true]);
            assert!(outcomes(needed - 1).len() >= 2 && !outcomes(needed - 1).contains(&true));
        }
    }
}

//! The public SSE parser, in any chunking, against the WHATWG algorithm written out plainly.

#![no_main]

use std::{mem, time::Duration};

use toolstream::sse::Parser;
use toolstream_fuzz::cuts;

#[derive(Debug, Default, PartialEq)]
struct Stream {
    /// The name, data and last event id of each.
    events: Vec<[String; 3]>,
    last_event_id: String,
    retry: Option<Duration>,
    is_too_long: bool,
}

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let rng = &mut cuts::rng_for(body);
    let (chunks, expected) = (cuts::chunks(body, rng), reference(body));
    assert_eq!(parse(Parser::new(), &[body]), expected, "whole");
    assert_eq!(parse(Parser::new(), &chunks), expected, "in chunks");

    let limit = rng.usize(..64);
    let limited = parse(Parser::with_limit(limit), &[body]);
    assert_eq!(parse(Parser::with_limit(limit), &chunks), limited, "in chunks, with a limit of {limit}");
    assert!(if limited.is_too_long { expected.events.starts_with(&limited.events) } else { limited == expected });

    let mut unread = Parser::new();
    chunks.iter().for_each(|chunk| drop(unread.feed(chunk)));
    assert_eq!((unread.last_event_id(), unread.retry()), (&*expected.last_event_id, expected.retry), "events dropped");
});

fn parse(mut parser: Parser, chunks: &[&[u8]]) -> Stream {
    let mut stream = Stream::default();
    for chunk in chunks {
        let mut events = parser.feed(chunk);
        while let Some(event) = events.next() {
            match event {
                Ok(event) => stream.events.push([event.name.into(), event.data.into(), events.last_event_id().into()]),
                Err(_) => stream.is_too_long = true,
            }
        }
    }
    Stream { last_event_id: parser.last_event_id().into(), retry: parser.retry(), ..stream }
}

/// "Interpreting an event stream", from the HTML standard.
fn reference(body: &[u8]) -> Stream {
    let text = String::from_utf8_lossy(body);
    let text = text.trim_prefix('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let (mut stream, mut name, mut data, mut id) = (Stream::default(), "", String::new(), "");
    for line in text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
        if line.is_empty() {
            stream.last_event_id = id.into();
            if data.pop().is_some() {
                let name = if name.is_empty() { "message" } else { name };
                stream.events.push([name.into(), mem::take(&mut data), id.into()]);
            }
            name = "";
            continue;
        }
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.trim_prefix(' ');
        match field {
            "event" => name = value,
            "data" => data.extend([value, "\n"]),
            "id" if !value.contains('\0') => id = value,
            "retry" if value.bytes().all(|byte| byte.is_ascii_digit()) => {
                stream.retry = value.parse().map(Duration::from_millis).ok().or(stream.retry);
            }
            _ => {}
        }
    }
    stream
}

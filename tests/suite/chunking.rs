//! How a body is delivered changes nothing: not the events, the turn or the error.

use toolstream::{Decoder, Dialect, ErrorKind, Event};

use crate::support::{
    case::{Case, test_each_dialect},
    run::{Run, run, run_payloads},
};

test_each_dialect!(any_chunk_size_with_the_fast_path_on_or_off);
fn any_chunk_size_with_the_fast_path_on_or_off(dialect: Dialect) {
    for case in Case::of(dialect) {
        let whole = case.whole();
        for size in [1, 2, 7, 61, 1460, usize::MAX] {
            for is_fast in [true, false] {
                let chunked = run(case.decoder().with_fast_path(is_fast), case.body.chunks(size));
                assert_eq!(chunked, whole, "{} in chunks of {size}, fast path {is_fast}", case.name);
            }
        }
        let lines = case.body.split_inclusive(|&byte| byte == b'\n');
        assert_eq!(run(case.decoder(), lines.flat_map(|line| [line, b""])), whole, "{} by lines", case.name);
    }
}

test_each_dialect!(every_two_way_split);
fn every_two_way_split(dialect: Dialect) {
    for case in Case::of(dialect) {
        let whole = case.whole();
        for at in case.offsets() {
            assert_eq!(run(case.decoder(), [&case.body[..at], &case.body[at..]]), whole, "{} at {at}", case.name);
        }
    }
}

#[test]
fn dropping_the_events_loses_nothing_from_the_turn() {
    for case in Case::all() {
        let mut decoder = case.decoder();
        case.body.chunks(100).for_each(|chunk| _ = decoder.feed(chunk));
        assert_eq!(decoder.finish(), case.whole().outcome, "{}", case.name);
        assert_eq!(case.decoder().decode(&case.body), case.whole().outcome, "{}", case.name);
    }
}

#[test]
fn payload_events_add_to_the_others_on_either_path() {
    for case in Case::all() {
        let reporting = |is_fast| run(case.decoder().with_payloads(true).with_fast_path(is_fast), [&case.body]);
        let mut reported = reporting(true);
        assert_eq!(reported, reporting(false), "{}", case.name);
        reported.events.retain(|event| !matches!(event, Event::Payload { .. }));
        assert_eq!(reported, case.whole(), "{}", case.name);
    }
}

#[test]
fn a_host_may_do_its_own_framing() {
    // Each bends the framing itself, which is then the host's business.
    let reframed =
        ["chat/error-field.sse", "chat/html-body.sse", "chat/single-newline.sse", "gemini/error-unframed.sse"];
    for case in Case::all().filter(|case| !reframed.contains(&&*case.name)) {
        let payloads = match case.path.extension().unwrap().to_str().unwrap() {
            "sse" => sse_data(&case.body),
            "ndjson" => case.body.split_inclusive(|&byte| byte == b'\n').map(Vec::from).collect(),
            "bin" if case.is_complete() => named_aws_payloads(&case.body),
            "json" if case.is_complete() && case.body[0] == b'{' => vec![case.body.clone()],
            _ => continue,
        };
        let hosted = run_payloads(case.decoder(), &payloads);
        assert_eq!(hosted, run_payloads(case.decoder().with_fast_path(false), &payloads), "{}", case.name);
        assert_eq!(content(&hosted), content(&case.whole()), "{}", case.name);
        assert_eq!(hosted.turn().choices(), case.whole().turn().choices(), "{}", case.name);
        assert_eq!(hosted.outcome.is_ok(), case.is_complete(), "{}", case.name);
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let has_lines = |case: &Case| case.name.ends_with(".sse") || case.name.ends_with(".ndjson");
    for case in Case::all().filter(|case| has_lines(case) && case.is_complete()) {
        let whole = case.whole();
        let body = String::from_utf8(case.body.clone()).unwrap().replace("\r\n", "\n").replace('\u{feff}', "");
        let variants = [
            ("CRLF", body.replace('\n', "\r\n")),
            ("CR", body.replace('\n', "\r")),
            ("a byte-order mark", format!("\u{feff}{body}")),
            ("no last line end", body.trim_end().into()),
            ("no space after the colon", body.replace("\ndata: ", "\ndata:")),
        ];
        for (variant, body) in variants {
            for size in [1, 61, usize::MAX] {
                let varied = run(case.decoder(), body.as_bytes().chunks(size));
                assert_eq!(varied, whole, "{} with {variant}, in chunks of {size}", case.name);
            }
        }
    }
}

/// A host's SSE layer keeps comments to itself.
fn content(run: &Run) -> Vec<&Event<'static>> {
    run.events.iter().filter(|event| **event != Event::KeepAlive).collect()
}

fn sse_data(body: &[u8]) -> Vec<Vec<u8>> {
    let body = [body, b"\n\n"].concat();
    toolstream::sse::Parser::new().feed(&body).map(|event| event.unwrap().data.as_bytes().into()).collect()
}

/// Each frame's payload under its event type, which the fixtures put first among the headers.
fn named_aws_payloads(mut body: &[u8]) -> Vec<Vec<u8>> {
    let number = |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte));
    let mut payloads = Vec::new();
    while !body.is_empty() {
        let (frame, rest) = body.split_at(number(&body[..4]));
        let (headers, payload) = frame[12..frame.len() - 4].split_at(number(&frame[4..8]));
        let (len, name) = headers.strip_prefix(b"\x0b:event-type\x07").unwrap().split_at(2);
        payloads.push([b"{\"", &name[..number(len)], b"\":", payload, b"}"].concat());
        body = rest;
    }
    payloads
}

#[test]
fn a_cut_reply_is_read_at_its_last_brace_whatever_its_strings_hold() {
    for (padding, tricky) in (0..140).flat_map(|len| ["}}", "{", r#"\"}"#, r"\\", r#"\\\"}"#].map(|text| (len, text))) {
        let content = format!("{}{tricky}", "a".repeat(padding)) + &r#"\"}\n"#.repeat(padding % 2 * 40);
        let body = format!(r#"{{"message":{{"content":"{content}"}},"more":[{{"{tricky}":{{}}}}],"done":true}}"#);
        let text: String = serde_json::from_str(&format!("\"{content}\"")).unwrap();
        for size in [1, 63, 64, 65, 200, 300] {
            let mut decoder = Decoder::new(Dialect::Ollama);
            for chunk in body.as_bytes().chunks(size) {
                assert!(!decoder.is_done(), "{body} in chunks of {size}");
                decoder.feed(chunk);
            }
            assert!(decoder.is_done(), "{body} in chunks of {size}");
            assert_eq!(decoder.finish().unwrap().text(), text);
        }
    }
}

#[test]
fn a_line_that_breaks_off_in_a_string_fails_at_once() {
    let mut decoder = Decoder::new(Dialect::Ollama);
    assert_eq!(decoder.feed(br#"{"message":{"content":"a"#).len(), 0);
    assert_eq!(decoder.feed(b"\n").last().unwrap().unwrap_err().kind(), ErrorKind::Malformed);
}

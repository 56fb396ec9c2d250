//! The fast path changes no result, so only a count of full reads can show that each kind of stream takes it.

use alloc::{format, string::String, vec::Vec};

use super::{Decoder, Dialect};
use crate::delta::{MAX_TEMPLATE_BYTES, Repeat};

const EVENTS: usize = 200;

fn chat(choice: usize, delta: &str, before: &str, after: &str) -> String {
    format!(r#"{{"id":"chatcmpl-1",{before}"choices":[{{"index":{choice},"delta":{delta}}}]{after}}}"#)
}

fn text(n: usize) -> String {
    format!(r#"{{"content":"{}"}}"#, ["a", "longer than one block of bytes", r#"\"\n"#, "é"][n % 4])
}

fn sse(payload: impl Fn(usize) -> String) -> Vec<String> {
    (0..EVENTS).map(|n| format!("data: {}\n\n", payload(n))).collect()
}

fn full_reads(dialect: Dialect, chunks: impl IntoIterator<Item = impl AsRef<[u8]>>) -> usize {
    let mut decoder = Decoder::new(dialect);
    chunks.into_iter().for_each(|chunk| assert!(decoder.feed(chunk.as_ref()).all(|event| event.is_ok())));
    decoder.pipeline.full_reads
}

#[test]
fn streams_that_defeat_a_naive_template_are_still_matched() {
    let padding = |n: usize| &"Zk3fLp9xQ7mW2"[n % 13..];
    let call = |index| format!(r#"{{"tool_calls":[{{"index":{index},"function":{{"arguments":"1"}}}}]}}"#);
    let details = |n| format!(r#"{{"reasoning":"r{n}","reasoning_details":[{{"text":"r{n}","index":0}}]}}"#);
    let named_entry = r#"{"tool_calls":[{"index":0,"id":"c","function":{"name":"f","arguments":" "}}]}"#;
    type Payloads<'a> = &'a dyn Fn(usize) -> String;
    let kinds: [(&str, usize, Payloads<'_>); 16] = [
        ("plain", 2, &|n| chat(0, &text(n), "", "")),
        ("padding last", 2, &|n| chat(0, &text(n), "", &format!(r#","obfuscation":"{}""#, padding(n)))),
        ("padding inside", 3, &|n| chat(0, &text(n), "", &format!(r#","pad":"{}","usage":null"#, padding(n)))),
        ("a timestamp", 3, &|n| chat(0, &text(n), &format!(r#""created":{},"#, n / 10), "")),
        ("a counter", 3, &|n| chat(0, &text(n), "", &format!(r#","token_id":{}"#, n * 37))),
        ("a varying object", 3, &|n| chat(0, &text(n), "", &format!(r#","timings":{{"n":[{n}]}}"#))),
        ("running usage", 2, &|n| chat(0, &text(n), "", &format!(r#","usage":{{"completion_tokens":{n}}}"#))),
        ("repeated reasoning", 2, &|n| chat(0, &details(n), "", "")),
        ("empty reasoning", 2, &|n| chat(0, &format!(r#"{{"reasoning_content":"","content":"{n}"}}"#), "", "")),
        ("logprobs", 2, &|n| chat(0, &format!(r#"{},"logprobs":{{"content":[{n}]}}"#, text(n)), "", "")),
        ("the same sources", 2, &|n| chat(0, &text(n), r#""citations":["a","b"],"#, "")),
        ("long events", 2, &|n| chat(0, &text(n), "", &format!(r#","note":"{}""#, "a".repeat(1200)))),
        ("empty events", 5, &|_| chat(0, "{}", "", "")),
        ("two choices", 4, &|n| chat(n % 2, &text(n), "", "")),
        ("a name in every entry", 3, &|_| chat(0, named_entry, "", "")),
        ("interleaved calls", 3, &|n| chat(0, &call(n % 7), "", "")),
    ];
    let reads = kinds.map(|(kind, _, payload)| (kind, full_reads(Dialect::Chat, sse(payload))));
    assert_eq!(reads, kinds.map(|(kind, expected, _)| (kind, expected)));
}

#[test]
fn so_are_other_dialects() {
    let anthropic = sse(|n| {
        let padding = " ".repeat((n + 15) % 16);
        format!(r#"{{"type":"content_block_delta","index":0,"delta":{{"type":"text_delta","text":"{n}"}}{padding}}}"#)
    });
    let responses = sse(|n| {
        format!(
            r#"{{"type":"response.output_text.delta","item_id":"m","output_index":0,"delta":"a","sequence_number":{n}}}"#
        )
    });
    let unused = sse(|n| {
        format!(
            r#"{{"type":"response.mcp_call_arguments.delta","output_index":0,"delta":"{n}","sequence_number":{n}}}"#
        )
    });
    let ollama =
        (0..EVENTS).map(|n| format!(r#"{{"created_at":"T{n}","message":{{"content":"a"}},"done":false}}"#) + "\n");
    assert_eq!(full_reads(Dialect::Anthropic, anthropic), 3);
    assert_eq!(full_reads(Dialect::Responses, responses), 2);
    assert_eq!(full_reads(Dialect::Responses, unused), 3);
    let bedrock = sse(|n| {
        format!(
            r#"{{"contentBlockDelta":{{"contentBlockIndex":0,"delta":{{"text":"a"}},"p":"{}"}}}}"#,
            "a".repeat(n % 9)
        )
    });
    assert_eq!(full_reads(Dialect::Bedrock, bedrock), 2);
    assert_eq!(full_reads(Dialect::Ollama, ollama), 2);
}

#[test]
fn so_are_events_that_chunks_cut_or_that_a_host_frames() {
    let body = sse(|n| chat(0, &text(n), "", "")).concat();
    for (size, most) in [(1, 2), (7, 2), (300, 12), (1460, 12)] {
        let reads = full_reads(Dialect::Chat, body.as_bytes().chunks(size));
        assert!(reads <= most, "{reads} full reads in chunks of {size}");
    }
    let mut decoder = Decoder::new(Dialect::Chat);
    decoder.feed(&body.as_bytes()[..body.len() - 9]);
    assert!(decoder.pipeline.streak.is_some());

    let mut decoder = Decoder::new(Dialect::Chat);
    (0..EVENTS).for_each(|n| drop(decoder.feed_payload(chat(0, &text(n), "", "").as_bytes())));
    assert_eq!(decoder.pipeline.full_reads, 2);
    assert!(decoder.pipeline.streak.is_some());
}

#[test]
fn so_are_events_with_an_id_and_a_comment() {
    let event = |n| format!("id:{n}\nevent:result\n:HTTP_STATUS/200\ndata:{}\n\n", chat(0, &text(n), "", ""));
    let mut decoder = Decoder::new(Dialect::Chat);
    (0..EVENTS).for_each(|n| drop(decoder.feed(event(n).as_bytes())));
    assert_eq!(decoder.pipeline.full_reads, 2);
    // Only a template that holds the framing can take the shortcut.
    assert!(decoder.pipeline.follow_streak(event(0).trim_prefix("id:0\n").as_bytes()).is_empty());
}

#[test]
fn what_responses_says_again_is_known() {
    let (response, item) = (r#"{"id":"r"}"#, r#"{"id":"m","type":"message"}"#);
    let mut decoder = Decoder::new(Dialect::Responses);
    decoder.feed_payload(format!(r#"{{"type":"response.created","response":{response}}}"#).as_bytes());
    decoder.feed_payload(format!(r#"{{"type":"response.output_item.done","item":{item}}}"#).as_bytes());
    for (kind, value) in [(Repeat::Echo, response), (Repeat::Part(0), item)] {
        assert_eq!(decoder.pipeline.find_repeat(kind, format!("{value},").as_bytes()), Some(value.len()));
    }
}

#[test]
fn templates_rest_while_nothing_repeats_and_then_return() {
    let changing = sse(|n| chat(0, &text(n), "", &format!(r#","key{n}":0"#)));
    let steady = sse(|n| chat(0, &text(n), "", ""));
    let mut decoder = Decoder::new(Dialect::Chat);
    let with_templates = changing.iter().filter(|event| {
        decoder.feed(event.as_bytes());
        decoder.pipeline.templates.has_any()
    });
    assert!(with_templates.count() < EVENTS / 10);
    assert!(full_reads(Dialect::Chat, changing.iter().chain(&steady)) < EVENTS + 70);
}

#[test]
fn no_template_is_made_of_an_event_that_is_huge_or_seldom_repeats() {
    let huge = chat(0, &format!(r#"{{"content":"{}"}}"#, "a".repeat(MAX_TEMPLATE_BYTES)), "", "");
    let finish = chat(0, r#"{"content":"a"},"finish_reason":"stop""#, "", "");
    let head = chat(0, r#"{"content":"a","tool_calls":[{"index":0,"id":"c","function":{"name":"f"}}]}"#, "", "");
    let reply = r#"{"choices":[{"message":{"content":"a"}}]}"#.into();
    for payload in [huge, finish, head, reply, chat(0, "{}", "", "")] {
        let mut decoder = Decoder::new(Dialect::Chat);
        for _ in 0..3 {
            assert!(decoder.feed(format!("data: {payload}\n\n").as_bytes()).all(|event| event.is_ok()));
            assert!(!decoder.pipeline.templates.has_any(), "{payload:.120}");
        }
    }
}

#[test]
fn an_adapter_that_feeds_many_segments_after_a_failure_queues_the_error_once() {
    let mut decoder = Decoder::new(Dialect::Chat);
    (0..100).for_each(|_| decoder.feed_bytes(b"data: {]\n\n"));
    assert_eq!(decoder.pipeline.assembler.records.len(), 1);
}

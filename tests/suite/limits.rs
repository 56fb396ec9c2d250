//! Each limit holds at its value and refuses one past it. `decode_with` tries several chunkings and both paths.

use serde_json::{Value, json};
use toolstream::{Decoder, Dialect, ErrorKind, Limit, Limits};

use crate::{
    generated::{call_events, last_events, text_event},
    support::{
        case::test_each_dialect,
        run::{Run, decode, decode_with, run_payloads},
        wire::{aws_prelude, chat, frame, sse},
    },
};

fn limits(limit: Limit, value: usize) -> Limits {
    let mut limits = Limits::default();
    *match limit {
        Limit::PayloadBytes => &mut limits.payload_bytes,
        Limit::TurnBytes => &mut limits.turn_bytes,
        Limit::Parts => &mut limits.parts,
        Limit::Choices => &mut limits.choices,
        _ => unreachable!("{limit:?} is not adjustable"),
    } = value;
    limits
}

fn limited(dialect: Dialect, body: impl AsRef<[u8]>, limit: Limit, value: usize) -> Run {
    decode_with(|| Decoder::new(dialect).with_limits(limits(limit, value)), body)
}

/// Asserts that `body` needs exactly `value` of `limit`, and returns the run that had one less.
#[track_caller]
fn assert_needs(dialect: Dialect, body: impl AsRef<[u8]>, limit: Limit, value: usize) -> Run {
    assert_eq!(limited(dialect, &body, limit, value), decode(dialect, &body), "at the limit");
    let refused = limited(dialect, &body, limit, value - 1);
    assert_eq!(refused.error_kind(), Some(ErrorKind::Limit(limit)));
    assert_eq!(refused.error().to_string(), format!("limit exceeded: more than {} {limit}", value - 1));
    refused
}

#[test]
fn the_defaults() {
    let Limits { payload_bytes, turn_bytes, parts, choices, .. } = Limits::default();
    assert_eq!((payload_bytes, turn_bytes, parts, choices), (64 << 20, 256 << 20, 16_384, 128));
}

test_each_dialect!(payload_bytes);
fn payload_bytes(dialect: Dialect) {
    let large = text_event(dialect, &"x".repeat(300));
    let len = if dialect == Dialect::Bedrock { &large["contentBlockDelta"] } else { &large }.to_string().len();
    // First on the full read, then after a template has formed.
    for before in [0, 6] {
        let events = [vec![text_event(dialect, "a"); before], vec![large.clone()], last_events(dialect)].concat();
        let refused = assert_needs(dialect, frame(dialect, &events), Limit::PayloadBytes, len);
        assert_eq!(refused.turn().text(), "a".repeat(before));

        let hosted = |value| {
            let decoder = Decoder::new(dialect).with_limits(limits(Limit::PayloadBytes, value));
            run_payloads(decoder, events.iter().map(Value::to_string)).error_kind()
        };
        let len = large.to_string().len();
        assert_eq!((hosted(len), hosted(len - 1)), (None, Some(ErrorKind::Limit(Limit::PayloadBytes))));
    }
}

#[test]
fn payload_bytes_of_a_whole_reply_and_of_several_data_lines() {
    let reply = r#"{"choices":[{"message":{"content":"Hi"}}]}"#;
    assert_needs(Dialect::Chat, reply, Limit::PayloadBytes, reply.len());
    let payload = "{\"choices\":\n[{\"delta\":\n{\"content\":\"Hi\"}}]}";
    assert_needs(
        Dialect::Chat,
        sse([payload.replace('\n', "\ndata: ")]) + chat::DONE,
        Limit::PayloadBytes,
        payload.len(),
    );
}

#[test]
fn endless_input_is_refused_before_it_ends() {
    let endless = [
        ("data: {\"a\":\"", "xxxxxxxx"),
        ("data: {\"a\":[\n", "data: 1,\n"),
        ("{\"a\":[", "1,\n"),
        ("data: {", " "),
        (": ", "xxxxxxxx"),
    ];
    for (start, repeated) in endless {
        let mut decoder = Decoder::new(Dialect::Chat).with_limits(limits(Limit::PayloadBytes, 1000));
        decoder.feed(start.as_bytes());
        let error = (0..2000).find_map(|_| decoder.feed(repeated.as_bytes()).find_map(Result::err));
        assert_eq!(error.map(|error| error.kind()), Some(ErrorKind::Limit(Limit::PayloadBytes)), "{start}");
    }
    let claims_4_gb = decode(Dialect::Bedrock, aws_prelude(u32::MAX, 0));
    assert_eq!(claims_4_gb.error_kind(), Some(ErrorKind::Limit(Limit::PayloadBytes)));
}

test_each_dialect!(turn_bytes_of_text);
fn turn_bytes_of_text(dialect: Dialect) {
    let events = [vec![text_event(dialect, "ab\né"); 10], last_events(dialect)].concat();
    let refused = assert_needs(dialect, frame(dialect, &events), Limit::TurnBytes, 50);
    assert_eq!(refused.turn().text(), "ab\né".repeat(9));
}

#[test]
fn turn_bytes_count_ids_names_and_arguments() {
    let chunks = [json!({"id": "12", "model": "345", "choices": []}), chat::entry(0, "6789", "01234", r#"{"a":1}"#)];
    assert_needs(Dialect::Chat, chat::stream(chunks), Limit::TurnBytes, 14 + 7);
    let events = [call_events(Dialect::Cohere, 0, &Value::Null, &[r#"{"a":1}"#]), last_events(Dialect::Cohere)];
    assert_needs(Dialect::Cohere, sse(events.concat()), Limit::TurnBytes, "id_0tool_0".len() + 7);
}

#[test]
fn turn_bytes_count_whatever_else_piles_up() {
    type Event = fn(usize) -> Value;
    let piles: [(Dialect, Event); 6] = [
        (Dialect::Chat, |_| json!({"choices": [{"delta": {}, "logprobs": [1]}]})),
        (Dialect::Chat, |n| chat::delta(json!({"extra_content": n}))),
        (Dialect::Chat, |n| chat::delta(json!({"tool_calls": [{"index": 0, "signature": n}]}))),
        (Dialect::Chat, |n| chat::entry(0, "a", &format!("piece_{n}"), "")),
        (Dialect::Anthropic, |n| json!({"type": "message_delta", "usage": {format!("key_{n}"): 1}})),
        (Dialect::Gemini, |n| {
            let call =
                json!({"partialArgs": [{"jsonPath": format!("$.a[{n}]"), "numberValue": 1}], "willContinue": true});
            json!({"candidates": [{"content": {"parts": [{"functionCall": call}]}}]})
        }),
    ];
    for (dialect, event) in piles {
        let run = limited(dialect, sse((0..100).map(event)), Limit::TurnBytes, 700);
        assert_eq!(run.error_kind(), Some(ErrorKind::Limit(Limit::TurnBytes)), "{}", event(0));
    }
}

#[test]
fn turn_bytes_do_not_count_what_was_replaced_or_repeated() {
    let usage = json!({"choices": [], "usage": {"prompt_tokens": 1}});
    assert_needs(Dialect::Chat, chat::stream(vec![usage; 50]), Limit::TurnBytes, r#"{"prompt_tokens":1}"#.len());

    let signed = chat::delta(json!({"tool_calls": [{"index": 0, "signature": "s"}]}));
    assert_eq!(limited(Dialect::Chat, chat::stream(vec![signed; 50]), Limit::TurnBytes, 50).error_kind(), None);

    let snapshot = |n| json!({"type": "response.function_call_arguments.done", "arguments": format!("{{\"n\":{n}}}")});
    let events = (0..50).map(snapshot).chain(last_events(Dialect::Responses));
    assert_eq!(limited(Dialect::Responses, sse(events), Limit::TurnBytes, 50).error_kind(), None);
}

test_each_dialect!(parts);
fn parts(dialect: Dialect) {
    let calls = (0..8).flat_map(|place| call_events(dialect, place, &json!({"a": 1}), &[r#"{"a":1}"#]));
    let events: Vec<_> = [text_event(dialect, "a")].into_iter().chain(calls).chain(last_events(dialect)).collect();
    assert_eq!(assert_needs(dialect, frame(dialect, &events), Limit::Parts, 9).calls().len(), 7);
}

#[test]
fn choices() {
    let text = |index: usize| json!({"choices": [{"index": index * 1000, "delta": {"content": "a"}}]});
    assert_eq!(
        assert_needs(Dialect::Chat, chat::stream((0..9).map(text)), Limit::Choices, 9).turn().choices().len(),
        8
    );
    assert_eq!(decode(Dialect::Chat, chat::stream((0..128).map(text))).error_kind(), None);
    assert_eq!(
        decode(Dialect::Chat, chat::stream((0..129).map(text))).error_kind(),
        Some(ErrorKind::Limit(Limit::Choices))
    );
}

#[test]
fn depth() {
    let event = |depth: usize| {
        let nested = "[".repeat(depth - 1) + &"]".repeat(depth - 1);
        format!(r#"{{"choices":[{{"delta":{{"content":"a"}}}}],"x":{nested}}}"#)
    };
    for before in [0, 6] {
        let outcome =
            |depth| decode(Dialect::Chat, sse((2..2 + before).chain([depth]).map(event)) + chat::DONE).error_kind();
        assert_eq!((outcome(127), outcome(128)), (None, Some(ErrorKind::Limit(Limit::Depth))));
    }
    let brackets = format!("data: {{\"x\":{}\n\n", "[".repeat(1_000_000));
    let error = Decoder::new(Dialect::Chat).decode(brackets.as_bytes()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit(Limit::Depth));
}

#[test]
fn object_arguments_that_are_too_deep_break_the_call_and_not_the_stream() {
    for (depth, is_good) in [(127, true), (128, false)] {
        let arguments = format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
        let line = format!(
            r#"{{"message":{{"tool_calls":[{{"function":{{"name":"f","arguments":{arguments}}}}}]}},"done":true}}"#
        );
        let run = decode(Dialect::Ollama, line);
        assert_eq!((run.error_kind(), run.verdicts()[0].is_ok()), (None, is_good));
    }
}

#[test]
fn any_value_is_a_usable_limit() {
    for limit in [Limit::PayloadBytes, Limit::TurnBytes, Limit::Parts, Limit::Choices] {
        let outcome = |value| limited(Dialect::Chat, chat::stream([chat::text("a")]), limit, value).error_kind();
        assert_eq!((outcome(0), outcome(usize::MAX)), (Some(ErrorKind::Limit(limit)), None));
    }
}

#[test]
fn indexes_ids_and_finish_words_count_towards_the_turn() {
    let header = chat::entry(0, "a", "f", "");
    let new_indexes = (1..200).map(|index| chat::entry(index, "a", "", ""));
    let long_words = (0..5).map(|index| json!({"choices": [{"index": index, "finish_reason": "x".repeat(1000)}]}));
    for chunks in [[header].into_iter().chain(new_indexes).collect::<Vec<_>>(), long_words.collect()] {
        let run = limited(Dialect::Chat, chat::stream(chunks), Limit::TurnBytes, 4000);
        assert_eq!(run.error_kind(), Some(ErrorKind::Limit(Limit::TurnBytes)));
    }
}

#[test]
fn the_pieces_of_one_payload_are_counted_alike_on_both_paths() {
    let event = |members: &str| format!(r#"{{"id":"x","a":1,"choices":[{{"delta":{{"content":"a"}}}}]{members}}}"#);
    let outcome = |members: String| {
        limited(Dialect::Chat, sse([event(""), event(&members)]) + chat::DONE, Limit::Parts, 4).error_kind()
    };
    let refused = Some(ErrorKind::Limit(Limit::Parts));
    // With the text, these make 4,096 pieces, and one more.
    assert_eq!([4095, 4096].map(|count| outcome(r#","images":1"#.repeat(count))), [None, refused]);
    // A value that is looked at counts for a quarter, after the first 1,536 bytes.
    let padding = format!(r#","b":"{}""#, "x".repeat(1536));
    assert_eq!(
        [16_384, 16_385].map(|count| outcome(padding.clone() + &r#","model":"m""#.repeat(count))),
        [None, refused]
    );
}

#[test]
fn an_extra_costs_its_length_and_a_fixed_amount() {
    let logprobs = |len| json!({"choices": [{"delta": {}, "logprobs": "x".repeat(len)}]});
    let overhead = 2 + size_of::<(u8, Option<u32>, usize)>();
    assert_needs(Dialect::Chat, chat::stream([logprobs(100)]), Limit::TurnBytes, 100 + overhead);
}

#[test]
fn each_index_and_id_is_counted_once() {
    let calls = (0..200).map(|index| chat::entry(index, &format!("c{index}"), "f", "{}"));
    assert_eq!(limited(Dialect::Chat, chat::stream(calls), Limit::TurnBytes, 200 * 128).error_kind(), None);
}

//! Events that nearly match a template read just as they do in full. `decode` compares the two paths.

use toolstream::{Dialect, ErrorKind, Event, Limit};

use crate::support::{
    run::{Run, decode, run_payloads},
    wire::{
        aws_frame,
        chat::{self, DONE},
        sse,
    },
};

/// Values of every type, and texts that would escape a careless hole.
const ODD_VALUES: &[&str] = &[
    r#""""#,
    r#""x""#,
    r#""1""#,
    r#""\"""#,
    r#""\\""#,
    r#""\u0041""#,
    r#""\ud83d""#,
    r#""\u12""#,
    r#""\q""#,
    "\"\t\"",
    "\"\n\"",
    r#""a","content":"b""#,
    r#""a"}"#,
    r#""a"#,
    " \"a\"",
    "\"a\" ",
    "0",
    "1",
    "-1",
    "01",
    "1.0",
    "1e2",
    "-",
    "99999999999999999999",
    "",
    "null",
    " null",
    "\t{}",
    "nul",
    "true",
    "false",
    "{}",
    "[]",
    "[ ]",
    "[1]",
    "[1,]",
    "[\n]",
    "[1,\r2]",
    r#"{"a":{"b":[]}}"#,
    r#"{"content":[2]}"#,
];

/// An event with `@` for one value, and usual values to put there.
const SHAPES: &[(Dialect, &str, [&str; 2])] = &[
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":@}}]}"#, STRINGS),
    (Dialect::Chat, r#"{"id":@,"choices":[{"delta":{"content":"a"}}]}"#, STRINGS),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a"}}],"p":@}"#, STRINGS),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a"}}],"unknown":@}"#, STRINGS),
    (Dialect::Chat, r#"{"created":@,"choices":[{"delta":{"content":"a"}}]}"#, NUMBERS),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a"}}],"p":@}"#, ["[1]", "[2,3]"]),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a"}}],"unknown":@}"#, ["[1]", "[2,3]"]),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a"}}],"error":@}"#, ["null", "null"]),
    (Dialect::Chat, r#"{"choices":[{"index":@,"delta":{"content":"a"}}]}"#, NUMBERS),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a"},"finish_reason":@}]}"#, ["null", r#""""#]),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a"},"logprobs":@}]}"#, [r#"{"a":1}"#, r#"{"a":22}"#]),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a"},"logprobs":@}]}"#, STRINGS),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a"},"logprobs":@}]}"#, ["-0.5", "true"]),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a"}}],"p":@}"#, NUMBERS),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a"}}],"unknown":@}"#, NUMBERS),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a"}}],"usage":{"completion_tokens":@,"cost":1}}"#, NUMBERS),
    (Dialect::Chat, r#"{"choices":[{"delta":{"reasoning":@,"reasoning_details":[{"text":@}]}}]}"#, STRINGS),
    (Dialect::Chat, r#"{"choices":[{"delta":{"tool_calls":[{"index":@,"function":{"arguments":"a"}}]}}]}"#, NUMBERS),
    (
        Dialect::Chat,
        r#"{"choices":[{"delta":{"tool_calls":[{"id":@,"function":{"name":"f","arguments":@}}]}}]}"#,
        STRINGS,
    ),
    (Dialect::Chat, r#"{"choices":[{"delta":{"content":"a","reasoning_opaque":@}}]}"#, STRINGS),
    (Dialect::Responses, r#"{"type":"response.output_text.delta","item_id":@,"delta":"a"}"#, STRINGS),
    (Dialect::Responses, r#"{"type":@,"output_index":0,"delta":"a"}"#, [r#""response.output_text.delta""#; 2]),
    (Dialect::Anthropic, r#"{"type":"content_block_delta","delta":{"type":"text_delta","text":"a"}@}"#, [" ", "   "]),
    (Dialect::Gemini, r#"{"candidates":[{"content":{"parts":[{"text":"a","thought":@}]}}]}"#, ["true", "false"]),
    (Dialect::Gemini, r#"{"candidates":[{"content":{"parts":[{"text":"a"},{"text":@}]}}]}"#, ["[1]", "[2,3]"]),
    (Dialect::Gemini, r#"{"candidates":[{"content":{"parts":[{"text":"a"}]},"groundingMetadata":@}]}"#, STRINGS),
    (Dialect::Ollama, r#"{"message":{"content":"a"},"done":@}"#, ["false"; 2]),
    (Dialect::Cohere, r#"{"type":"content-delta","index":@,"delta":{"message":{"content":{"text":"a"}}}}"#, NUMBERS),
];
const STRINGS: [&str; 2] = [r#""a""#, r#""bc""#];
const NUMBERS: [&str; 2] = ["1", "23"];

fn texts(run: &Run) -> usize {
    run.events.iter().filter(|event| matches!(event, Event::Text { .. })).count()
}

#[test]
fn any_value_may_stand_where_a_template_has_a_hole() {
    for &(dialect, shape, usual) in SHAPES {
        for odd in ODD_VALUES {
            let values = usual.iter().cycle().take(7).chain([odd]).chain(&usual);
            let payloads: Vec<_> = values.map(|value| shape.replace('@', value)).collect();
            let framed = |payload| {
                if dialect == Dialect::Ollama { format!("{payload}\n") } else { format!("data: {payload}\n\n") }
            };
            decode(dialect, payloads.iter().map(framed).collect::<String>());

            let hosted = |is_fast| run_payloads(toolstream::Decoder::new(dialect).with_fast_path(is_fast), &payloads);
            assert_eq!(hosted(true), hosted(false), "{odd} in {shape}");
        }
    }
}

#[test]
fn a_change_to_any_byte_of_an_event_is_noticed() {
    change_each_byte(|_| "event: e\n".into());
    change_each_byte(|n| format!("id: {n}\nevent: e\n:c\n"));
}

fn change_each_byte(fields: fn(u32) -> String) {
    let event = |n: u32| {
        let data = format!(r#"{{"n":{n},"choices":[{{"index":0,"delta":{{"content":"a{n}"}}}}] }}"#);
        format!("{}data: {data}\n\n", fields(n))
    };
    let warm_up: String = (0..6).map(event).collect();
    for at in 0..event(6).len() {
        for byte in *b"x\"\n\r :\xff" {
            let mut changed = event(6).into_bytes();
            changed[at] = byte;
            let run =
                decode(Dialect::Chat, [warm_up.as_bytes(), &changed, event(7).as_bytes(), DONE.as_bytes()].concat());
            assert!(texts(&run) >= 6);
        }
    }
}

#[test]
fn a_match_starts_only_between_events() {
    let event = "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n";
    for (before, count) in [(": ", 6), ("event: error\n", 7), ("data: {\"x\":\n", 6), ("id: 1\n", 7)] {
        assert_eq!(texts(&decode(Dialect::Chat, event.repeat(6) + before + event + DONE)), count, "{before:?}");
    }
}

#[test]
fn a_comment_is_a_keep_alive_unless_it_is_inside_a_named_event() {
    let data = "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n";
    for (before, count) in [(":c\n", 6), ("event:\n:c\n", 6), ("event:e\n:c\n", 0), ("event:ping\n:c\n\n", 6)] {
        let run = decode(Dialect::Chat, [before, data].concat().repeat(6) + DONE);
        let keep_alives = run.events.iter().filter(|event| **event == Event::KeepAlive).count();
        assert_eq!((texts(&run), keep_alives), (6, count), "{before:?}");
    }
}

#[test]
fn an_error_is_noticed_though_it_starts_as_the_chunks_before_it_do() {
    let (chunk, error) = (r#"{"code":500,"choices":[{"delta":{}}]}"#, r#"{"code":500,"message":"No."}"#);
    assert_eq!(decode(Dialect::Chat, sse([chunk, chunk, error]) + DONE).error_kind(), Some(ErrorKind::Provider));
}

#[test]
fn a_run_of_fragments_ends_when_its_index_changes() {
    let heads = (0..2).map(|index| chat::entry(index, &format!("c{index}"), "f", r#"{"a":""#));
    let indexes = [0, 0, 1, 1, 1, 1, 0, 0, 0, 0, 1, 0, 1, 1, 1];
    let fragments = indexes.map(|index| chat::fragment(index, &index.to_string()));
    let ends = (0..2).map(|index| chat::fragment(index, r#""}"#));
    let run = decode(Dialect::Chat, chat::stream(heads.chain(fragments).chain(ends)));
    assert_eq!(run.verdicts(), [Ok(r#"{"a":"0000000"}"#), Ok(r#"{"a":"11111111"}"#)]);
}

#[test]
fn a_fragment_leaves_nothing_behind_if_the_rest_of_its_event_differs() {
    let event = |text: &str, index| format!(r#"{{"choices":[{{"delta":{{"content":"{text}"}},"index":{index}}}]}}"#);
    let long = "x".repeat(300);
    for other in ["b", r"b\n", "bé", r"b\ud83d", r"\ude00", &long] {
        for (before, after, joined) in [("a", "c", "ac"), (r"\ud83d", r"\ude00", "😀")] {
            let events = [("1", 0), ("2", 0), ("3", 0), (before, 0), (other, 1), (after, 0)];
            let run = decode(Dialect::Chat, sse(events.map(|(text, index)| event(text, index))) + DONE);
            assert_eq!(run.turn().text(), format!("123{joined}"), "{other}");
        }
    }
}

#[test]
fn a_hole_takes_only_the_kind_of_value_that_was_peeked_at() {
    let event = |call: &str| format!(r#"{{"candidates":[{{"content":{{"parts":[{{"functionCall":{call}}}]}}}}]}}"#);
    let set = |key: &str, value: &str| {
        let entry = format!(r#"{{"jsonPath":"$.{key}","stringValue":{value},"willContinue":true}}"#);
        event(&format!(r#"{{"partialArgs":[{entry}],"willContinue":true}}"#))
    };
    let numbers = ["a", "b", "c"].map(|key| set(key, "1.5"));
    let strings = [r#""x""#, r#""y""#].map(|value| set("d", value));
    let events = [event(r#"{"name":"f","willContinue":true}"#)].into_iter().chain(numbers).chain(strings);
    let run = decode(Dialect::Gemini, sse(events));
    let call = run.turn().tool_calls().next().unwrap().unwrap_err();
    assert_eq!(call.raw_arguments(), r#"{"a":1.5,"b":1.5,"c":1.5,"d":"xy"#);
}

#[test]
fn a_hosts_payload_is_matched_to_its_last_byte() {
    let payload = r#"{"choices":[{"delta":{"content":"a"}}]}"#;
    for (tail, count) in [(" \n", 7), ("x", 6), (payload, 6)] {
        let payloads = vec![payload.to_owned(); 6].into_iter().chain([payload.to_owned() + tail]);
        assert_eq!(texts(&run_payloads(toolstream::Decoder::new(Dialect::Chat), payloads)), count, "{tail:?}");
    }
}

#[test]
fn a_list_of_sources_is_passed_unread_only_if_it_is_the_same_and_on_one_line() {
    let event = |sources: &str, text: &str| {
        format!(r#"data: {{"citations":{sources},"choices":[{{"delta":{{"content":"{text}"}}}}]}}"#)
    };
    let cases = [
        (r#"["a"]"#, r#"["a"]"#, (2, 1)),
        (r#"["a"]"#, r#"["a","b"]"#, (2, 2)),
        (r#"["a"]"#, r#"["a"]]"#, (1, 1)),
        ("1", "12", (2, 2)),
        ("[1,\ndata: 2]", "[1,\n2]", (1, 1)),
    ];
    // The long text keeps a template from being made.
    for text in ["x", &"x".repeat(2000)] {
        for (first, second, expected) in cases {
            let (first, second) = (event(first, text), event(second, text));
            let run = decode(Dialect::Chat, [&first, &first, &first, &second, DONE].join("\n\n"));
            assert_eq!((texts(&run) - 2, run.turn().choices()[0].extras().count()), expected, "{second:.40}");
        }
    }
}

#[test]
fn so_is_a_response_that_is_announced_twice() {
    let deepest = format!(r#"{{"a":{}{}}}"#, "[".repeat(125), "]".repeat(125));
    let cases = [
        (r#"{"id":"r"}"#, r#"{"id":"r"}"#, true),
        (r#"{"id":"r"}"#, r#"{"id":"r","a":1}"#, true),
        (r#"{"id":"r"}"#, r#"{"id":"r"}}"#, false),
        (r#"{"id":"r"}"#, r#"{"id":"r",}"#, false),
        ("1", "12", true),
        ("{\ndata: }", "{\ndata: }", true),
        ("{\ndata: }", "{\n}", false),
        (&deepest, &deepest, true),
    ];
    for (first, second, is_sound) in cases {
        let event = |(name, response)| format!(r#"{{"type":"response.{name}","response":{response}}}"#);
        let events = [("created", first), ("in_progress", second), ("completed", "{}")].map(event);
        assert_eq!(decode(Dialect::Responses, sse(events)).outcome.is_ok(), is_sound, "{second}");
    }
}

#[test]
fn so_is_a_done_item_in_the_summary() {
    for (listed, is_sound) in [("{\"id\":\"i\"\ndata: }", true), ("{\"id\":\"i\"\n}", false)] {
        let done = "{\"type\":\"response.output_item.done\",\"item\":{\"id\":\"i\"\ndata: }}".into();
        let last = format!(r#"{{"type":"response.completed","response":{{"output":[{listed}]}}}}"#);
        assert_eq!(decode(Dialect::Responses, sse([done, last])).outcome.is_ok(), is_sound, "{listed}");
    }
}

#[test]
fn events_of_any_size_and_in_ever_new_shapes_are_read() {
    let event = |key: usize, padding: usize| {
        format!(
            "data: {{\"k{key}\":\"{}\",\"choices\":[{{\"delta\":{{\"content\":\"a\"}}}}]}}\n\n",
            "x".repeat(padding)
        )
    };
    let never_alike = (0..300).map(|key| event(key, 1));
    let growing = (0..=16).flat_map(|power| vec![event(0, 1 << power); 4]);
    assert_eq!(texts(&decode(Dialect::Chat, never_alike.chain(growing).collect::<String>() + DONE)), 300 + 17 * 4);
}

#[test]
fn the_same_payload_under_another_event_name_is_another_event() {
    let payload = r#"{"contentBlockIndex":0,"delta":{"text":"a"}}"#;
    let names = ["contentBlockDelta"; 5].into_iter().chain(["contentBlockStart", "contentBlockStop"]);
    let body: Vec<u8> = names.flat_map(|name| aws_frame(&[(":event-type", name)], payload)).collect();
    assert_eq!(decode(Dialect::Bedrock, body).turn().text(), "aaaaa");
}

#[test]
fn a_repeated_list_that_stands_deeper_is_checked_again() {
    let candidate = format!(r#"{{"citationMetadata":{}1{},"finishReason":"STOP"}}"#, "[".repeat(125), "]".repeat(125));
    let events = [format!(r#"{{"candidates":{candidate}}}"#), format!(r#"{{"candidates":[{candidate}]}}"#)];
    assert_eq!(decode(Dialect::Gemini, sse(&events[..1])).error_kind(), None);
    assert_eq!(decode(Dialect::Gemini, sse(&events)).error_kind(), Some(ErrorKind::Limit(Limit::Depth)));
}

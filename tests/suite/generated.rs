//! Generated turns, fragmented and interleaved in varying envelopes, come back byte for byte.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use serde_json::{Value, json};
use toolstream::{Decoder, Dialect, Event};

use crate::support::{
    case::test_each_dialect,
    run::run,
    wire::{self, chat},
};

/// Runs `test` on the same cases every time.
pub fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let passes = |value| {
        test(value);
        Ok(())
    };
    runner.run(&strategy, passes).unwrap_or_else(|failure| panic!("{failure}"));
}

/// Text that is rich in what JSON, SSE and the restart reading give a meaning to.
fn text() -> impl Strategy<Value = String> {
    let words = &["a", "word", " ", "\"", "\\", "\n", "\0", "{}", "{\"a\":", "}", "é", "語", "😀", "data: [DONE]"];
    vec(select(&words[..]), 0..8).prop_map(|words| words.concat())
}

pub fn json_object() -> impl Strategy<Value = Value> {
    let object = |members| vec((text(), members), 1..4).prop_map(Value::from_iter);
    let scalar = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-1e9..1e9).prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    let nest =
        move |inner: BoxedStrategy<Value>| prop_oneof![vec(inner.clone(), 0..4).prop_map(Value::from), object(inner)];
    object(scalar.prop_recursive(3, 12, 3, nest).boxed())
}

/// `text`, cut at `cuts` into pieces that may be empty.
pub fn pieces<'a>(text: &'a str, cuts: &[Index]) -> Vec<&'a str> {
    let places: Vec<_> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let mut ends: Vec<_> = cuts.iter().map(|cut| *cut.get(&places)).chain([0, text.len()]).collect();
    ends.sort_unstable();
    ends.array_windows().map(|&[start, end]| &text[start..end]).collect()
}

#[derive(Clone, Debug)]
struct Plan {
    text: Vec<String>,
    /// The arguments of each call, and where to cut them.
    calls: Vec<(Value, Vec<Index>)>,
    /// Chooses, in a cycle, which call sends its next event.
    order: Vec<Index>,
    /// The values, in a cycle, of a field that means nothing.
    padding: Vec<Value>,
    is_pretty: bool,
    chunk_size: usize,
}

fn plan() -> impl Strategy<Value = Plan> {
    let calls = vec((json_object(), vec(any::<Index>(), 0..24)), 1..5);
    let padding = prop_oneof![
        vec(text().prop_map(Value::from), 1..6),
        vec(any::<u32>().prop_map(Value::from), 1..6),
        vec(prop_oneof![Just(Value::Null), text().prop_map(Value::from), json_object()], 1..6),
    ];
    (vec(text(), 0..12), calls, vec(any::<Index>(), 1..16), padding, any::<bool>(), 1..400_usize).prop_map(
        |(text, calls, order, padding, is_pretty, chunk_size)| Plan {
            text,
            calls,
            order,
            padding,
            is_pretty,
            chunk_size,
        },
    )
}

impl Plan {
    fn arguments(&self, dialect: Dialect) -> Vec<String> {
        let is_pretty = self.is_pretty && streams_arguments(dialect);
        self.calls.iter().map(|(value, _)| if is_pretty { format!("{value:#}") } else { value.to_string() }).collect()
    }

    fn body(&self, dialect: Dialect) -> Vec<u8> {
        let mut payloads: Vec<_> = self.text.iter().map(|text| text_event(dialect, text)).collect();
        let mut waiting: Vec<_> = (self.calls.iter().zip(self.arguments(dialect)).enumerate())
            .map(|(place, ((value, cuts), text))| call_events(dialect, place, value, &pieces(&text, cuts)).into_iter())
            .collect();
        // The calls start in order, and then take turns.
        payloads.extend(waiting.iter_mut().filter_map(Iterator::next));
        let mut order = self.order.iter().cycle();
        while !waiting.is_empty() {
            let place = order.next().unwrap().index(waiting.len());
            match waiting[place].next() {
                Some(payload) => payloads.push(payload),
                None => drop(waiting.remove(place)),
            }
        }
        payloads.extend(last_events(dialect));
        for (payload, padding) in payloads.iter_mut().zip(self.padding.iter().cycle()) {
            let envelope = match dialect {
                Dialect::Bedrock => payload.as_object_mut().unwrap().values_mut().next().unwrap(),
                _ => payload,
            };
            envelope["padding"] = padding.clone();
        }
        let marker = if dialect == Dialect::Chat { chat::DONE } else { "" };
        [wire::frame(dialect, &payloads), marker.into()].concat()
    }
}

fn streams_arguments(dialect: Dialect) -> bool {
    !matches!(dialect, Dialect::Gemini | Dialect::Ollama)
}

pub fn text_event(dialect: Dialect, text: &str) -> Value {
    match dialect {
        Dialect::Chat => chat::text(text),
        Dialect::Responses => json!({"type": "response.output_text.delta", "output_index": 0, "delta": text}),
        Dialect::Anthropic => {
            json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}})
        }
        Dialect::Gemini => json!({"candidates": [{"content": {"parts": [{"text": text}]}}]}),
        Dialect::Ollama => json!({"message": {"content": text}, "done": false}),
        Dialect::Cohere => {
            json!({"type": "content-delta", "index": 0, "delta": {"message": {"content": {"text": text}}}})
        }
        Dialect::Bedrock => json!({"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": text}}}),
        _ => unreachable!("{dialect} needs a generator"),
    }
}

/// The events of the call `id_{place}` to `tool_{place}`.
pub fn call_events(dialect: Dialect, place: usize, value: &Value, fragments: &[&str]) -> Vec<Value> {
    let (index, id, name) = (place as i64 + 1, format!("id_{place}"), format!("tool_{place}"));
    let around = |start: Value, fragment: &dyn Fn(&str) -> Value, stop: Option<Value>| {
        [start].into_iter().chain(fragments.iter().map(|text| fragment(text))).chain(stop).collect()
    };
    match dialect {
        Dialect::Chat => around(chat::entry(index, &id, &name, ""), &|text| chat::fragment(index, text), None),
        Dialect::Responses => {
            let item = |kind: &str, arguments: &str| {
                let item = json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments});
                json!({"type": kind, "output_index": index, "item": item})
            };
            around(
                item("response.output_item.added", ""),
                &|text| json!({"type": "response.function_call_arguments.delta", "output_index": index, "delta": text}),
                Some(item("response.output_item.done", &fragments.concat())),
            )
        }
        Dialect::Anthropic => {
            let block = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
            let delta = |text: &str| json!({"type": "input_json_delta", "partial_json": text});
            around(
                json!({"type": "content_block_start", "index": index, "content_block": block}),
                &|text| json!({"type": "content_block_delta", "index": index, "delta": delta(text)}),
                Some(json!({"type": "content_block_stop", "index": index})),
            )
        }
        Dialect::Gemini => {
            let part = json!({"functionCall": {"id": id, "name": name, "args": value}});
            vec![json!({"candidates": [{"content": {"parts": [part]}}]})]
        }
        Dialect::Ollama => {
            let call = json!({"id": id, "function": {"name": name, "arguments": value}});
            vec![json!({"message": {"tool_calls": [call]}, "done": false})]
        }
        Dialect::Cohere => {
            let event = |kind: &str, call: Value| json!({"type": kind, "index": index, "delta": {"message": {"tool_calls": call}}});
            around(
                event("tool-call-start", json!({"id": id, "function": {"name": name, "arguments": ""}})),
                &|text| event("tool-call-delta", json!({"function": {"arguments": text}})),
                Some(json!({"type": "tool-call-end", "index": index})),
            )
        }
        Dialect::Bedrock => {
            let start = json!({"toolUse": {"toolUseId": id, "name": name}});
            around(
                json!({"contentBlockStart": {"contentBlockIndex": index, "start": start}}),
                &|text| json!({"contentBlockDelta": {"contentBlockIndex": index, "delta": {"toolUse": {"input": text}}}}),
                Some(json!({"contentBlockStop": {"contentBlockIndex": index}})),
            )
        }
        _ => unreachable!("{dialect} needs a generator"),
    }
}

/// A clean end, but for chat's `[DONE]`.
pub fn last_events(dialect: Dialect) -> Vec<Value> {
    match dialect {
        Dialect::Chat => vec![chat::finish("tool_calls")],
        Dialect::Responses => vec![json!({"type": "response.completed", "response": {"status": "completed"}})],
        Dialect::Anthropic => {
            vec![
                json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
                json!({"type": "message_stop"}),
            ]
        }
        Dialect::Gemini => vec![json!({"candidates": [{"finishReason": "STOP"}]})],
        Dialect::Ollama => vec![json!({"done": true, "done_reason": "stop"})],
        Dialect::Cohere => vec![json!({"type": "message-end", "delta": {"finish_reason": "TOOL_CALL"}})],
        Dialect::Bedrock => vec![json!({"messageStop": {"stopReason": "tool_use"}})],
        _ => unreachable!("{dialect} needs a generator"),
    }
}

test_each_dialect!(calls_come_back_byte_for_byte);
fn calls_come_back_byte_for_byte(dialect: Dialect) {
    check(64, plan(), |plan| {
        let (body, sent) = (plan.body(dialect), plan.arguments(dialect));
        let whole = run(Decoder::new(dialect), [&body]);
        assert_eq!((whole.error_kind(), whole.quirks()), (None, vec![]));
        assert_eq!(whole.turn().text(), plan.text.concat());
        assert_eq!(whole.calls().len(), sent.len());
        for (place, (call, sent)) in whole.calls().into_iter().zip(&sent).enumerate() {
            assert_eq!(call, (&*format!("id_{place}"), &*format!("tool_{place}"), Ok(&**sent)));
        }
        assert_eq!(previews(&whole.events), sent);
        assert_eq!(run(Decoder::new(dialect), body.chunks(plan.chunk_size)), whole);
        assert_eq!(run(Decoder::new(dialect).with_fast_path(false), [&body]), whole);
    });
}

test_each_dialect!(a_damaged_stream_reads_the_same_on_either_path);
fn a_damaged_stream_reads_the_same_on_either_path(dialect: Dialect) {
    let damage = vec((any::<Index>(), select(&b"\"\\{}[],: \n\r\0\xff0-1.etn"[..])), 8);
    check(32, (plan(), damage), |(plan, damage)| {
        let intact = plan.body(dialect);
        for (at, byte) in damage {
            let mut body = intact.clone();
            *at.get_mut(&mut body) = byte;
            let plain = run(Decoder::new(dialect).with_fast_path(false), [&body]);
            assert_eq!(run(Decoder::new(dialect), [&body]), plain);
            assert_eq!(run(Decoder::new(dialect), body.chunks(plan.chunk_size)), plain);
        }
    });
}

/// The fragments of each call, joined.
fn previews(events: &[Event<'_>]) -> Vec<String> {
    let mut previews = std::collections::BTreeMap::<_, String>::new();
    for event in events {
        if let Event::ToolCallFragment { part, text, .. } = event {
            previews.entry(part).or_default().push_str(text);
        }
    }
    previews.into_values().collect()
}

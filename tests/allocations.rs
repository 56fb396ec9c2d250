//! What a decoder allocates. It is a binary of its own, since it replaces the global allocator.

use allocation_counter::{AllocationInfo, measure};
use serde_json::{Value, json};
use toolstream::{Decoder, Dialect};

const DONE: &str = "data: [DONE]\n\n";
/// What an open decoder may hold beyond its content.
const OVERHEAD_BYTES: usize = 4096;

/// An event as OpenAI sends it, of 300 to 600 bytes.
fn chat_event(number: usize, delta: Value) -> String {
    let chunk = json!({
        "id": "chatcmpl-9x8AbCdEfGhIjKlMnOpQrStUvWxYz",
        "object": "chat.completion.chunk",
        "created": 1_700_000_000 + number / 50,
        "model": "a-large-model-2025-01-01",
        "service_tier": "default",
        "system_fingerprint": "fp_0123456789",
        "choices": [{"index": 0, "delta": delta, "logprobs": null, "finish_reason": null}],
        "usage": null,
        "obfuscation": &"Zk3fLp9xQ7mW2"[number % 13..],
    });
    format!("data: {chunk}\n\n")
}

/// One call whose arguments hold `fragment`, `count` times.
fn chat_call(fragment: &str, count: usize) -> Vec<String> {
    let function = json!({"name": "write_file", "arguments": r#"{"content":""#});
    let header = json!({"tool_calls": [{"index": 0, "id": "call_0123456789abcdefghijklmn", "function": function}]});
    let more = |text| json!({"tool_calls": [{"index": 0, "function": {"arguments": text}}]});
    let deltas = [header].into_iter().chain(vec![more(fragment); count]).chain([more(r#""}"#)]);
    deltas.enumerate().map(|(number, delta)| chat_event(number, delta)).collect()
}

fn feed(decoder: &mut Decoder, chunks: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    for chunk in chunks {
        decoder.feed(chunk.as_ref()).for_each(|event| drop(event.unwrap()));
    }
}

/// The bytes that a decoder holds after `chunks`, its own size included.
fn held(mut decoder: Decoder, chunks: impl IntoIterator<Item = impl AsRef<[u8]>>) -> usize {
    let heap = measure(|| feed(&mut decoder, chunks)).bytes_current;
    size_of::<Decoder>() + usize::try_from(heap).unwrap()
}

/// Decodes a whole call of `argument_bytes` or a little more.
fn measure_call(chunks: impl IntoIterator<Item = impl AsRef<[u8]>>, argument_bytes: usize) -> AllocationInfo {
    measure(|| {
        let mut decoder = Decoder::new(Dialect::Chat);
        feed(&mut decoder, chunks);
        feed(&mut decoder, [DONE]);
        assert!(decoder.finish().unwrap().tool_calls().next().unwrap().unwrap().arguments().len() > argument_bytes);
    })
}

#[test]
fn a_new_decoder_allocates_nothing() {
    let allocations = measure(|| {
        Dialect::ALL.iter().for_each(|&dialect| drop(Decoder::new(dialect).with_seed(1)));
        drop(Decoder::detecting());
        drop((toolstream::sse::Parser::new(), toolstream::json::Parser::new()));
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn a_long_call_allocates_only_to_grow_its_buffers() {
    let (short, long) = (chat_call(r"ab\n", 100), chat_call(r"ab\n", 10_000));
    for is_fast in [true, false] {
        let count = |events: &[String]| {
            measure(|| feed(&mut Decoder::new(Dialect::Chat).with_fast_path(is_fast), events)).count_total
        };
        // Two buffers, the text and its fragment boundaries, each grow a hundredfold.
        let (short, long) = (count(&short), count(&long));
        assert!(long <= short + 24, "{short} allocations for 100 fragments, and {long} for 10,000");
    }
    let allocations = measure_call(long.concat().as_bytes().chunks(1460), 40_000).count_total;
    assert!(allocations < 100, "{allocations} allocations in network-sized chunks");
}

#[test]
fn an_open_chat_decoder_holds_little_beyond_its_content() {
    let prose = ["reasoning_content", "content"].into_iter().flat_map(|field| vec![json!({field: "word"}); 20]);
    let mut events: Vec<_> = prose.enumerate().map(|(number, delta)| chat_event(number, delta)).collect();
    events.extend(chat_call("word", 20));
    assert!(events.iter().all(|event| (300..600).contains(&event.len())));

    // Three buffers, each with room to grow.
    let content_bytes = 3 * 128;
    let most = (1..=events.len()).map(|count| held(Decoder::new(Dialect::Chat), &events[..count])).max().unwrap();
    assert!(most < OVERHEAD_BYTES + content_bytes, "{most} bytes, {} of them inline", size_of::<Decoder>());
}

#[test]
fn so_does_one_that_keeps_two_templates() {
    let event = |n| chat_event(n, json!({"content": "a"})).replace(r#""index":0"#, &format!(r#""index":{}"#, n % 2));
    let bytes = held(Decoder::new(Dialect::Chat), (0..40).map(event).collect::<Vec<_>>().iter());
    assert!(bytes < OVERHEAD_BYTES + 2 * 128, "{bytes} bytes");
}

#[test]
fn so_does_one_whose_events_vary_in_many_places() {
    for (members, shapes) in (0..90).step_by(3).flat_map(|members| [(members, 1), (members, 2)]) {
        let event = |n: usize| {
            let rest: String = (0..members).map(|member| format!(r#","t{member}":{}"#, n + member)).collect();
            let key = ["content", "reasoning"][n % shapes];
            format!("data: {{\"id\":\"c\",\"choices\":[{{\"delta\":{{\"{key}\":\"a\"}}}}]{rest}}}\n\n")
        };
        let events: Vec<_> = (0..12).map(event).collect();
        let most = (1..=events.len()).map(|count| held(Decoder::new(Dialect::Chat), &events[..count])).max().unwrap();
        assert!(most < OVERHEAD_BYTES, "{most} bytes for {members} members in {shapes} shapes");
    }
}

#[test]
fn so_does_one_whose_first_event_is_long() {
    let long = format!("data: {}\n\n", json!({"choices": [], "prompt": "word ".repeat(8000)}));
    let event = |n| chat_event(n, json!({"content": "a"})).replace(r#""index":0"#, &format!(r#""index":{}"#, n % 2));
    let events: Vec<_> = [long].into_iter().chain((0..40).map(event)).collect();
    let bytes = held(Decoder::new(Dialect::Chat), &events);
    assert!(bytes < OVERHEAD_BYTES + 2 * 128, "{bytes} bytes");
}

#[test]
fn so_does_one_of_another_dialect() {
    let streams = [
        (Dialect::Responses, include_str!("fixtures/responses/live-call.sse"), "\n\n"),
        (Dialect::Anthropic, include_str!("fixtures/anthropic/tool-turn.sse"), "\n\n"),
        (Dialect::Gemini, include_str!("fixtures/gemini/tool-turn.sse"), "\n\n"),
        (Dialect::Ollama, include_str!("fixtures/ollama/tool-turn.ndjson"), "\n"),
        (Dialect::Cohere, include_str!("fixtures/cohere/tool-turn.sse"), "\n\n"),
    ];
    let sizes = streams.map(|(dialect, body, separator)| {
        let events = body.split_inclusive(separator);
        (dialect, held(Decoder::new(dialect), events.clone().take(events.count() - 2)))
    });
    // Up to four buffers, each with room to grow.
    let content_bytes = 4 * 128;
    assert!(sizes.iter().all(|&(_, bytes)| bytes < OVERHEAD_BYTES + content_bytes), "{sizes:?}");
}

#[test]
fn so_does_one_that_expects_a_response_to_be_announced_again() {
    let delta = json!({"type": "response.output_text.delta", "item_id": "m".repeat(800), "delta": "a"});
    for size in (0..6000).step_by(250) {
        let created = json!({"type": "response.created", "response": {"instructions": "x".repeat(size)}});
        for order in [[&created, &delta, &delta], [&delta, &delta, &created]] {
            let events = order.map(|event| format!("data: {event}\n\n"));
            let most = (1..=3).map(|count| held(Decoder::new(Dialect::Responses), &events[..count])).max().unwrap();
            assert!(most < OVERHEAD_BYTES, "{most} bytes for instructions of {size}");
        }
    }
}

#[test]
fn the_peak_for_a_large_call_is_under_three_times_its_size() {
    const SIZE: usize = 10_000_000;
    for fragment_bytes in [1_000, SIZE] {
        let body = chat_call(&"x".repeat(fragment_bytes), SIZE / fragment_bytes).concat();
        for chunk_bytes in [16 * 1024, usize::MAX] {
            let peak = measure_call(body.as_bytes().chunks(chunk_bytes), SIZE).bytes_max;
            assert!(peak < 3 * SIZE as u64, "{peak} bytes for fragments of {fragment_bytes}, chunks of {chunk_bytes}");
        }
    }
}

#[test]
fn a_huge_event_pins_nothing() {
    let small = chat_event(0, json!({"content": "a"}));
    let huge = chat_event(0, json!({"content": "a", "ignored": "x".repeat(1 << 20)}));
    let body = small.repeat(5) + &huge;
    for (chunk_bytes, reports_payloads) in [(16 * 1024, false), (usize::MAX, false), (usize::MAX, true)] {
        let decoder = Decoder::new(Dialect::Chat).with_payloads(reports_payloads);
        let bytes = held(decoder, body.as_bytes().chunks(chunk_bytes).chain([small.as_bytes()]));
        assert!(bytes < 2 * OVERHEAD_BYTES, "{bytes} bytes after chunks of {chunk_bytes}");
    }
}

#[test]
fn a_huge_string_that_starts_like_a_fragment_and_is_dropped_pins_nothing() {
    let event = |members: &str| format!("data: {{\"choices\":[{{\"delta\":{{\"content\":{members}}}}}]}}\n\n");
    for text in ["x", "é"] {
        let dropped = event(&format!(r#""{}","content":null"#, text.repeat(1 << 20)));
        let bytes = held(Decoder::new(Dialect::Chat), [&event(r#""a""#).repeat(5), &dropped]);
        assert!(bytes < OVERHEAD_BYTES, "{bytes} bytes");
    }
}

#[test]
fn a_huge_chunk_pins_no_event_queue() {
    const EVENTS: usize = 20_000;
    let bytes = held(Decoder::new(Dialect::Chat), [&chat_event(0, json!({"content": "a"})).repeat(EVENTS)]);
    assert!(bytes < 2 * EVENTS + OVERHEAD_BYTES, "{bytes} bytes");
}

#[test]
fn comments_take_no_memory() {
    let body = ": waiting\n\n".repeat(50_000);
    let peak = measure(|| feed(&mut Decoder::new(Dialect::Chat), body.as_bytes().chunks(256))).bytes_max;
    assert!(peak < OVERHEAD_BYTES as u64, "{peak} bytes");
}

#[test]
fn a_number_in_the_input_is_never_a_size_to_allocate() {
    let call = json!({"name": "f", "partialArgs": [{"jsonPath": "$.a[4000000000]", "numberValue": 1}]});
    let gemini = json!({"candidates": [{"content": {"parts": [{"functionCall": call}]}}]}).to_string();
    let chat = chat_event(0, json!({"tool_calls": [{"index": 4_000_000_000_u32, "function": {"name": "f"}}]}));
    // A frame that claims 60 MB, which is within the limit.
    let mut prelude = [60_000_000_u32.to_be_bytes(), [0; 4]].concat();
    prelude.extend(crc32fast::hash(&prelude).to_be_bytes());

    let bodies = [(Dialect::Gemini, gemini.as_bytes()), (Dialect::Chat, chat.as_bytes()), (Dialect::Bedrock, &prelude)];
    for (dialect, body) in bodies {
        let peak = measure(|| feed(&mut Decoder::new(dialect), [body])).bytes_max;
        assert!(peak < 16 * 1024, "{peak} bytes in {dialect}");
    }
}

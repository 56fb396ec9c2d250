//! Responses in each provider's envelope, with the values that it varies from event to event.

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message as Frame};
use fastrand::Rng;
use serde_json::Value;
use toolstream::Dialect;

use crate::{
    documents::{file_write, fragments, letters, prose, rng, tokens},
    message::{Call, Message},
    workload::{Body, Workload},
};

pub(crate) const LONG_BYTES: usize = 40_000;
const CHAT_HEAD: &str = r#""id":"chatcmpl-Zk3vQ8mT1xLw5RbN7cYd2HsJ9aPe4","object":"chat.completion.chunk","created":1790000000,"model":"gpt-4.1-2025-04-14","service_tier":"default","system_fingerprint":"fp_51e1070cf2""#;

/// The longest thing that a dialect streams: a 40 KB call, or as much text where calls arrive whole.
pub fn long(dialect: Dialect) -> Workload {
    let (arguments, text) = (&file_write(LONG_BYTES), &prose(LONG_BYTES));
    let (kind, body) = match dialect {
        Dialect::Responses => ("call", responses_call(arguments)),
        Dialect::Anthropic => ("call", anthropic_call(arguments)),
        Dialect::Cohere => ("call", cohere_call(arguments)),
        Dialect::Bedrock => ("call", bedrock_call(arguments)),
        Dialect::Gemini => ("text", gemini_text(text)),
        Dialect::Ollama => ("text", ollama_text(text)),
        _ => ("call", chat_calls(arguments, 1)),
    };
    Workload::generated(format!("{dialect}-long-{kind}"), body)
}

pub fn short_chat() -> Workload {
    Workload::generated("chat-short-call", chat_calls(r#"{"path":"notes.txt","content":"Hi"}"#, 1))
}

/// `count` calls whose fragments take turns.
pub fn chat_calls(arguments: &str, count: usize) -> Body {
    let starts = (0..count).map(|index| {
        format!(
            r#"{{"tool_calls":[{{"index":{index},"id":"call_{index}","type":"function","function":{{"name":"write_file","arguments":""}}}}]}}"#
        )
    });
    let fragments = tokens(arguments).flat_map(|token| {
        (0..count)
            .map(move |index| format!(r#"{{"tool_calls":[{{"index":{index},"function":{{"arguments":{token}}}}}]}}"#))
    });
    Body::new(Dialect::Chat, chat_stream(starts.chain(fragments), "tool_calls"), calls(arguments, count))
}

/// Each event has a key that no other has, so no template ever matches. The key comes early or late in the event.
pub fn chat_without_repeats(is_key_late: bool) -> Body {
    let (text, rng) = (prose(LONG_BYTES), &mut rng());
    let event = |(number, token)| {
        let (odd_member, padding) = (format!(r#""x{number}":0"#), letters(rng, 0..16));
        let usual = format!(
            r#"{CHAT_HEAD},"choices":[{{"index":0,"delta":{{"content":{token}}},"finish_reason":null}}],"obfuscation":"{padding}""#
        );
        let (first, second) = if is_key_late { (usual, odd_member) } else { (odd_member, usual) };
        format!("data: {{{first},{second}}}\n\n")
    };
    let events: String = tokens(&text).enumerate().map(event).collect();
    Body::new(Dialect::Chat, events + &chat_stream([], "stop"), said(&text))
}

/// A reply that was not streamed.
pub fn chat_reply(content: Message) -> Body {
    let reply = format!(
        r#"{{{},"choices":[{{"index":0,"message":{},"logprobs":null,"finish_reason":"stop"}}],"usage":{{"prompt_tokens":52,"completion_tokens":17,"total_tokens":69}}}}"#,
        CHAT_HEAD.replace(".chunk", ""),
        chat_message(&content),
    );
    Body::new(Dialect::Chat, reply, content)
}

/// A stream with all its content in one event.
pub fn chat_single_event(content: Message) -> Body {
    Body::new(Dialect::Chat, chat_stream([chat_message(&content)], "stop"), content)
}

pub fn said(text: &str) -> Message {
    Message { text: text.into(), ..Message::default() }
}

pub fn calls(arguments: &str, count: usize) -> Message {
    let call = |index| Call { id: format!("call_{index}"), name: "write_file".into(), arguments: arguments.into() };
    Message { calls: (0..count).map(call).collect(), ..Message::default() }
}

fn chat_message(Message { text, calls, .. }: &Message) -> String {
    if calls.is_empty() {
        return format!(r#"{{"role":"assistant","content":{},"refusal":null}}"#, Value::from(&**text));
    }
    let entry = |(index, Call { id, name, arguments }): (usize, &Call)| {
        let arguments = Value::from(&**arguments);
        format!(
            r#"{{"index":{index},"id":"{id}","type":"function","function":{{"name":"{name}","arguments":{arguments}}}}}"#
        )
    };
    let entries: Vec<_> = calls.iter().enumerate().map(entry).collect();
    format!(r#"{{"role":"assistant","content":null,"tool_calls":[{}],"refusal":null}}"#, entries.join(","))
}

pub(crate) fn chat_stream(deltas: impl IntoIterator<Item = String>, finish_reason: &str) -> String {
    let rng = &mut rng();
    let event = |(delta, finish): (String, Value)| {
        let padding = letters(rng, 0..16);
        format!(
            r#"data: {{{CHAT_HEAD},"choices":[{{"index":0,"delta":{delta},"logprobs":null,"finish_reason":{finish}}}],"usage":null,"obfuscation":"{padding}"}}"#
        ) + "\n\n"
    };
    let choices = deltas.into_iter().map(|delta| (delta, Value::Null)).chain([("{}".into(), finish_reason.into())]);
    choices.map(event).collect::<String>() + "data: [DONE]\n\n"
}

/// An event's type, and its other members.
type Typed = (&'static str, String);

/// Events that state their type twice. `ending` makes what stands before the last brace of each.
fn typed_stream(events: impl Iterator<Item = Typed>, ending: impl Fn(usize, &mut Rng) -> String) -> String {
    let rng = &mut rng();
    let event = |(number, (kind, members)): (usize, Typed)| {
        let comma = if members.is_empty() { "" } else { "," };
        format!("event: {kind}\ndata: {{\"type\":\"{kind}\"{comma}{members}{}}}\n\n", ending(number, rng))
    };
    events.enumerate().map(event).collect()
}

fn responses_call(arguments: &str) -> Body {
    const ITEM_ID: &str = "fc_68c9f1d2a4b08190a7e35c6d0b12f4e80c5d7a9b3e1f2468";
    let item = |arguments: &str, status| {
        let arguments = Value::from(arguments);
        format!(
            r#"{{"id":"{ITEM_ID}","type":"function_call","status":"{status}","arguments":{arguments},"call_id":"call_0","name":"write_file"}}"#
        )
    };
    let (added, done) = (item("", "in_progress"), item(arguments, "completed"));
    let place = format!(r#""item_id":"{ITEM_ID}","output_index":0"#);
    let start = [
        ("response.created", r#""response":{"id":"resp_1","model":"gpt-5","status":"in_progress","output":[]}"#.into()),
        ("response.output_item.added", format!(r#""output_index":0,"item":{added}"#)),
    ];
    let deltas = tokens(arguments)
        .map(|token| ("response.function_call_arguments.delta", format!(r#"{place},"delta":{token}"#)));
    let end = [
        ("response.function_call_arguments.done", format!(r#"{place},"arguments":{}"#, Value::from(arguments))),
        ("response.output_item.done", format!(r#""output_index":0,"item":{done}"#)),
        ("response.completed", format!(r#""response":{{"id":"resp_1","status":"completed","output":[{done}]}}"#)),
    ];
    let stream = typed_stream(start.into_iter().chain(deltas).chain(end), |number, rng| {
        format!(r#","sequence_number":{number},"obfuscation":"{}""#, letters(rng, 0..16))
    });
    Body::new(Dialect::Responses, stream, calls(arguments, 1))
}

fn anthropic_call(arguments: &str) -> Body {
    let events = around(
        &[
            (
                "message_start",
                r#""message":{"id":"msg_1","role":"assistant","content":[],"usage":{"input_tokens":52}}"#,
            ),
            (
                "content_block_start",
                r#""index":0,"content_block":{"type":"tool_use","id":"call_0","name":"write_file","input":{}}"#,
            ),
        ],
        tokens(arguments).map(|token| {
            (
                "content_block_delta",
                format!(r#""index":0,"delta":{{"type":"input_json_delta","partial_json":{token}}}"#),
            )
        }),
        &[
            ("content_block_stop", r#""index":0"#),
            ("message_delta", r#""delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":8900}"#),
            ("message_stop", ""),
        ],
    );
    Body::new(Dialect::Anthropic, typed_stream(events, |_, rng| " ".repeat(rng.usize(..16))), calls(arguments, 1))
}

fn cohere_call(arguments: &str) -> Body {
    let events = around(
        &[
            ("message-start", r#""id":"reply_1","delta":{"message":{"role":"assistant"}}"#),
            (
                "tool-call-start",
                r#""index":0,"delta":{"message":{"tool_calls":{"id":"call_0","type":"function","function":{"name":"write_file","arguments":""}}}}"#,
            ),
        ],
        tokens(arguments).map(|token| {
            let call = format!(r#"{{"function":{{"arguments":{token}}}}}"#);
            ("tool-call-delta", format!(r#""index":0,"delta":{{"message":{{"tool_calls":{call}}}}}"#))
        }),
        &[("tool-call-end", r#""index":0"#), ("message-end", r#""delta":{"finish_reason":"TOOL_CALL"}"#)],
    );
    Body::new(Dialect::Cohere, typed_stream(events, |_, _| String::new()), calls(arguments, 1))
}

fn bedrock_call(arguments: &str) -> Body {
    const PADDING: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    let events = around(
        &[
            ("messageStart", r#""role":"assistant""#),
            (
                "contentBlockStart",
                r#""contentBlockIndex":0,"start":{"toolUse":{"name":"write_file","toolUseId":"call_0"}}"#,
            ),
        ],
        tokens(arguments).map(|token| {
            ("contentBlockDelta", format!(r#""contentBlockIndex":0,"delta":{{"toolUse":{{"input":{token}}}}}"#))
        }),
        &[
            ("contentBlockStop", r#""contentBlockIndex":0"#),
            ("messageStop", r#""stopReason":"tool_use""#),
            ("metadata", r#""usage":{"inputTokens":52,"outputTokens":8900}"#),
        ],
    );
    let (mut rng, mut stream) = (rng(), Vec::new());
    for (kind, members) in events {
        let headers = [(":event-type", kind), (":content-type", "application/json"), (":message-type", "event")]
            .map(|(name, value)| Header::new(name, HeaderValue::String(value.into())));
        let payload = format!(r#"{{{members},"p":"{}"}}"#, &PADDING[..rng.usize(1..PADDING.len())]);
        write_message_to(&Frame::new_from_parts(headers.into(), payload), &mut stream).expect("a small frame");
    }
    Body::new(Dialect::Bedrock, stream, calls(arguments, 1))
}

fn around(
    start: &[(&'static str, &str)],
    middle: impl Iterator<Item = Typed>,
    end: &[(&'static str, &str)],
) -> impl Iterator<Item = Typed> {
    let owned = |&(kind, members): &(&'static str, &str)| (kind, members.to_owned());
    start.iter().map(owned).chain(middle).chain(end.iter().map(owned))
}

/// Gemini sends a sentence or so at a time, with running usage.
fn gemini_text(text: &str) -> Body {
    let mut rng = rng();
    let pieces = fragments(text, || rng.usize(20..200));
    let event = |(number, &piece): (usize, &&str)| {
        let finish = if number + 1 == pieces.len() { r#","finishReason": "STOP""# } else { "" };
        let (piece, count) = (Value::from(piece), number * 25);
        format!(
            r#"data: {{"candidates": [{{"content": {{"parts": [{{"text": {piece}}}],"role": "model"}}{finish},"index": 0}}],"usageMetadata": {{"promptTokenCount": 52,"candidatesTokenCount": {count},"totalTokenCount": {}}},"modelVersion": "gemini-2.5-flash","responseId": "q3XJaO2pLcGm1MkP"}}"#,
            count + 52
        ) + "\r\n\r\n"
    };
    Body::new(Dialect::Gemini, pieces.iter().enumerate().map(event).collect::<String>(), said(text))
}

fn ollama_text(text: &str) -> Body {
    let mut rng = rng();
    let line = |(token, state): (Value, &str)| {
        let nanoseconds = rng.u32(..1_000_000_000);
        format!(
            r#"{{"model":"qwen3:8b","created_at":"2026-03-01T12:00:00.{nanoseconds}Z","message":{{"role":"assistant","content":{token}}},{state}}}"#
        ) + "\n"
    };
    let last = ("".into(), r#""done":true,"done_reason":"stop","eval_count":8900"#);
    let lines = tokens(text).map(|token| (token, r#""done":false"#)).chain([last]).map(line);
    Body::new(Dialect::Ollama, lines.collect::<String>(), said(text))
}

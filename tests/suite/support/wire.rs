//! Writes response bodies.

use std::fmt::Display;

use serde_json::{Value, json};
use toolstream::Dialect;

pub fn sse(payloads: impl IntoIterator<Item = impl Display>) -> String {
    payloads.into_iter().map(|payload| format!("data: {payload}\n\n")).collect()
}

/// Frames payloads as `dialect` streams them. Bedrock's go under their names, as in `{"messageStop": {…}}`.
pub fn frame(dialect: Dialect, payloads: &[Value]) -> Vec<u8> {
    let framed = |payload: &Value| match (dialect, payload["type"].as_str()) {
        (Dialect::Bedrock, _) => {
            let (name, event) = payload.as_object().unwrap().iter().next().unwrap();
            aws_frame(&[(":event-type", name), (":message-type", "event")], &event.to_string())
        }
        (Dialect::Ollama, _) => format!("{payload}\n").into_bytes(),
        (_, Some(name)) => format!("event: {name}\ndata: {payload}\n\n").into_bytes(),
        (_, None) => sse([payload]).into_bytes(),
    };
    payloads.iter().flat_map(framed).collect()
}

pub fn aws_frame(headers: &[(&str, &str)], payload: &str) -> Vec<u8> {
    const STRING_TYPE: u8 = 7;
    let header = |(name, value): &(&str, &str)| {
        let value_len = (value.len() as u16).to_be_bytes();
        [&[name.len() as u8], name.as_bytes(), &[STRING_TYPE], &value_len, value.as_bytes()].concat()
    };
    let headers: Vec<_> = headers.iter().flat_map(header).collect();
    let prelude = aws_prelude((16 + headers.len() + payload.len()) as u32, headers.len() as u32);
    with_crc([&prelude, &headers, payload.as_bytes()].concat())
}

pub fn aws_prelude(frame_len: u32, headers_len: u32) -> Vec<u8> {
    with_crc([frame_len.to_be_bytes(), headers_len.to_be_bytes()].concat())
}

fn with_crc(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
    bytes
}

/// Chat Completions chunks.
pub mod chat {
    use super::{Value, json};

    pub const DONE: &str = "data: [DONE]\n\n";

    pub fn delta(delta: Value) -> Value {
        json!({"choices": [{"index": 0, "delta": delta}]})
    }

    pub fn text(text: &str) -> Value {
        delta(json!({"content": text}))
    }

    /// A tool-call entry. An empty id or name counts as absent.
    pub fn entry(index: impl Into<Option<i64>>, id: &str, name: &str, arguments: &str) -> Value {
        let function = json!({"name": name, "arguments": arguments});
        delta(json!({"tool_calls": [{"index": index.into(), "id": id, "function": function}]}))
    }

    pub fn fragment(index: i64, arguments: &str) -> Value {
        delta(json!({"tool_calls": [{"index": index, "function": {"arguments": arguments}}]}))
    }

    pub fn finish(reason: &str) -> Value {
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
    }

    /// The chunks, and a clean end.
    pub fn stream(chunks: impl IntoIterator<Item = Value>) -> String {
        super::sse(chunks.into_iter().chain([finish("stop")])) + DONE
    }
}

//! Long streams whose events take more than a comparison and a copy.

use serde_json::{Value, json};
use toolstream::Dialect;

use crate::{
    documents::{file_write, fragments, rng, table_rows},
    generated::{LONG_BYTES, calls, chat_stream, said},
    workload::{Body, Workload},
};

pub fn workloads() -> [Workload; 3] {
    [
        Workload::generated("chat-escaped-text", escaped_text()),
        Workload::generated("gemini-paths-file", gemini_paths(&file_write(LONG_BYTES))),
        Workload::generated("gemini-paths-rows", gemini_paths(&table_rows(LONG_BYTES))),
    ]
}

/// Chinese, as Python's `json.dumps` writes it.
fn escaped_text() -> Body {
    let mut rng = rng();
    let text: String = (0..LONG_BYTES / 3).map(|_| rng.char('一'..='龥')).collect();
    let deltas = fragments(&text, || rng.usize(1..=9)).into_iter().map(|token| {
        let escapes: String = token.encode_utf16().map(|unit| format!(r"\u{unit:04x}")).collect();
        format!(r#"{{"content":"{escapes}"}}"#)
    });
    Body::new(Dialect::Chat, chat_stream(deltas, "stop"), said(&text))
}

/// A call whose values come one by one at their paths, as from Vertex AI.
fn gemini_paths(arguments: &str) -> Body {
    let arguments: Value = serde_json::from_str(arguments).expect("generated JSON");
    let event = |call: String, finish: &str| {
        format!(
            r#"data: {{"candidates": [{{"content": {{"role": "model","parts": [{{"functionCall": {call}}}]}}{finish}}}],"usageMetadata": {{"trafficType": "ON_DEMAND"}},"modelVersion": "gemini-3-pro","responseId": "q3XJaO2pLcGm1MkP"}}"#
        ) + "\r\n\r\n"
    };
    let mut stream = event(r#"{"name": "write_file","willContinue": true}"#.into(), "");
    for entry in entries("$", &arguments) {
        stream += &event(format!(r#"{{"partialArgs": [{entry}],"willContinue": true}}"#), "");
    }
    stream += &event("{}".into(), r#","finishReason": "STOP""#);
    Body::new(Dialect::Gemini, stream, calls(&arguments.to_string(), 1))
}

fn entries(path: &str, value: &Value) -> Vec<Value> {
    match value {
        Value::Object(members) => {
            members.iter().flat_map(|(key, value)| entries(&format!("{path}.{key}"), value)).collect()
        }
        Value::Array(elements) => {
            (0..).zip(elements).flat_map(|(index, value)| entries(&format!("{path}[{index}]"), value)).collect()
        }
        Value::String(text) => {
            let piece = |piece| json!({"jsonPath": path, "stringValue": piece, "willContinue": true});
            let end = json!({"jsonPath": path, "stringValue": ""});
            fragments(text, || 60).into_iter().map(piece).chain([end]).collect()
        }
        Value::Bool(_) => vec![json!({"jsonPath": path, "boolValue": value})],
        _ => vec![json!({"jsonPath": path, "numberValue": value})],
    }
}

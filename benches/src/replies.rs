//! A whole reply with one call, in each dialect but chat.

use serde_json::Value;
use toolstream::Dialect;

use crate::{generated::calls, workload::Body};

/// Each is on one line, with its members in the provider's order.
pub fn with_call(arguments: &str) -> [Body; 6] {
    let quoted = Value::from(arguments);
    let replies = [
        (
            Dialect::Responses,
            format!(
                r#"{{"id":"resp_1","object":"response","created_at":1790000000,"status":"completed","model":"gpt-5","output":[{{"id":"fc_1","type":"function_call","status":"completed","arguments":{quoted},"call_id":"call_0","name":"write_file"}}],"usage":{{"input_tokens":52,"output_tokens":17,"total_tokens":69}}}}"#
            ),
        ),
        (
            Dialect::Anthropic,
            format!(
                r#"{{"model":"claude-sonnet-4-5","id":"msg_1","type":"message","role":"assistant","content":[{{"type":"tool_use","id":"call_0","name":"write_file","input":{arguments}}}],"stop_reason":"tool_use","usage":{{"input_tokens":52,"output_tokens":17}}}}"#
            ),
        ),
        (
            Dialect::Gemini,
            format!(
                r#"{{"candidates":[{{"content":{{"parts":[{{"functionCall":{{"name":"write_file","args":{arguments}}}}}],"role":"model"}},"finishReason":"STOP","index":0}}],"usageMetadata":{{"promptTokenCount":52,"candidatesTokenCount":17,"totalTokenCount":69}},"modelVersion":"gemini-2.5-flash","responseId":"q3XJaO2pLcGm1MkP"}}"#
            ),
        ),
        (
            Dialect::Ollama,
            format!(
                r#"{{"model":"qwen3:8b","created_at":"2026-03-01T12:00:00Z","message":{{"role":"assistant","content":"","tool_calls":[{{"function":{{"name":"write_file","arguments":{arguments}}}}}]}},"done":true,"done_reason":"stop","prompt_eval_count":52,"eval_count":17}}"#
            ),
        ),
        (
            Dialect::Cohere,
            format!(
                r#"{{"id":"reply_1","message":{{"role":"assistant","tool_calls":[{{"id":"call_0","type":"function","function":{{"name":"write_file","arguments":{quoted}}}}}]}},"finish_reason":"TOOL_CALL","usage":{{"tokens":{{"input_tokens":52,"output_tokens":17}}}}}}"#
            ),
        ),
        (
            Dialect::Bedrock,
            format!(
                r#"{{"output":{{"message":{{"content":[{{"toolUse":{{"input":{arguments},"name":"write_file","toolUseId":"call_0"}}}}],"role":"assistant"}}}},"stopReason":"tool_use","usage":{{"inputTokens":52,"outputTokens":17,"totalTokens":69}}}}"#
            ),
        ),
    ];
    replies.map(|(dialect, reply)| Body::new(dialect, reply + "\n", calls(arguments, 1)))
}

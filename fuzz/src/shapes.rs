//! The events of each dialect, as a name, a space and a payload with holes.
//!
//! A hole is `$` and a letter: `S` string content, `A` argument text, `I` index, `N` count, `D` id, `M` tool name,
//! `T` block type, `F` finish reason, `J` JSON path, `B` flag, `O` whole arguments, `V` any value,
//! `W` whitespace.

use toolstream::Dialect;

pub fn of(dialect: Dialect) -> &'static [&'static str] {
    match dialect {
        Dialect::Responses => RESPONSES,
        Dialect::Anthropic => ANTHROPIC,
        Dialect::Gemini => GEMINI,
        Dialect::Ollama => OLLAMA,
        Dialect::Cohere => COHERE,
        Dialect::Bedrock => BEDROCK,
        _ => CHAT,
    }
}

const CHAT: &[&str] = &[
    r#" {"id":"$D","created":$N,"model":"$M","choices":[{"index":$I,"delta":{"content":"$S"},"finish_reason":null}],"p":"$S"$W}"#,
    r#" {"choices":[{"index":0,"delta":{"tool_calls":[{"index":$I,"function":{"arguments":"$A"}}]}}],"x":$V}"#,
    r#" {"choices":[{"index":$I,"delta":{"tool_calls":[{"index":$I,"id":"$D","type":"function","function":{"name":"$M","arguments":"$A"}}]}}]}"#,
    r#" {"choices":[{"delta":{"tool_calls":[{"id":"$D","function":{"arguments":$O,"name":"$M"},"extra_content":$V}]}}]}"#,
    r#" {"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"$A"},"index":$I},{"index":$I,"function":{"arguments":"$A"}}]}}]}"#,
    r#" {"choices":[{"delta":{"tool_calls":[{"index":$I,"id":"$D","type":"custom","custom":{"name":"$M","input":"$S"}}]}}]}"#,
    r#" {"choices":[{"delta":{"function_call":{"name":"$M","arguments":"$A"}}}]}"#,
    r#" {"choices":[{"delta":{"reasoning":"$S","reasoning_details":[{"type":"reasoning.text","text":"$S","index":$I,"signature":$V}]}}]}"#,
    r#" {"choices":[{"delta":{"content":$V,"reasoning_content":"$S","refusal":$V,"tool_calls":$V},"finish_reason":$F}],"error":null}"#,
    r#" {"choices":[{"delta":{"content":"$S"}}],"usage":{"prompt_tokens":$N,"completion_tokens":$N,"cost":$V}}"#,
    r#" {"choices":[{"delta":{"content":"$S","annotations":$V},"logprobs":{"content":[{"token":"$S","logprob":$V}]}}],"usage":$V}"#,
    r#" {"choices":[{"delta":{"content":[{"type":"text","text":"$S"}],"audio":$V},"message":{"content":"$S"}}]}"#,
    r#" {"choices":[{"index":$I,"delta":{},"finish_reason":$F}],"error":$V}"#,
    " [DONE]",
];

const RESPONSES: &[&str] = &[
    r#"response.created {"type":"response.created","response":{"id":"$D","model":"$M","output":[]}}"#,
    r#" {"type":"response.created","response":{"a":$V}}"#,
    r#" {"type":"response.in_progress","response":{"a":$V}}"#,
    r#" {"type":"response.output_item.done","output_index":$I,"item":{"id":"i","type":"$T","name":"f"$W}}"#,
    r#" {"type":"response.completed","response":{"output":[{"id":"i","type":"$T","name":"f"$W}]}}"#,
    r#"response.output_item.added {"type":"response.output_item.added","output_index":$I,"item":{"type":"function_call","id":"$D","call_id":"$D","name":"$M","arguments":"$A"}}"#,
    r#"response.output_item.added {"type":"response.output_item.added","output_index":$I,"item":{"type":"$T","id":"$D","name":"$M","content":$V}}"#,
    r#"response.function_call_arguments.delta {"type":"response.function_call_arguments.delta","sequence_number":$N,"item_id":"$D","output_index":$I,"delta":"$A","obfuscation":"$S"}"#,
    r#" {"type":"response.function_call_arguments.delta","item_id":"$D","delta":"$A"$W}"#,
    r#"response.output_text.delta {"type":"response.output_text.delta","output_index":$I,"content_index":$I,"delta":"$S","logprobs":$V}"#,
    r#"response.reasoning_summary_text.delta {"delta":"$S","output_index":$I,"summary_index":$I,"type":"response.reasoning_summary_text.delta"}"#,
    r#" {"type":"response.custom_tool_call_input.delta","output_index":$I,"delta":"$S","x":$V}"#,
    r#" {"type":"response.output_text.annotation.added","output_index":$I,"annotation":$V}"#,
    r#" {"type":"response.function_call_arguments.done","output_index":$I,"arguments":$O}"#,
    r#" {"type":"response.output_item.done","output_index":$I,"item":{"type":"$T","id":"$D","call_id":"$D","name":"$M","arguments":$O,"action":$V,"status":$F}}"#,
    r#" {"type":"response.completed","response":{"status":$F,"output":[{"type":"$T","id":"$D","call_id":"$D","name":"$M","arguments":$O}],"usage":{"input_tokens":$N}}}"#,
];

const ANTHROPIC: &[&str] = &[
    r#"message_start {"type":"message_start","message":{"id":"$D","model":"$M","content":[],"usage":{"input_tokens":$N}}$W}"#,
    r#"content_block_start {"type":"content_block_start","index":$I,"content_block":{"type":"tool_use","id":"$D","name":"$M","input":$O}$W}"#,
    r#"content_block_start {"type":"content_block_start","index":$I,"content_block":{"type":"$T","text":"$S","x":$V}}"#,
    r#"content_block_delta {"type":"content_block_delta","index":$I,"delta":{"type":"input_json_delta","partial_json":"$A"}$W}"#,
    r#"content_block_delta {"type":"content_block_delta","index":$I,"delta":{"type":"text_delta","text":"$S"},"x":$V$W}"#,
    r#"content_block_delta {"delta":{"thinking":"$S","type":"thinking_delta"},"index":$I,"type":"content_block_delta"}"#,
    r#"content_block_delta {"type":"content_block_delta","index":$I,"delta":{"type":"signature_delta","signature":"$S"}}"#,
    r#"content_block_delta {"type":"content_block_delta","index":$I,"delta":{"type":"citations_delta","citation":$V}}"#,
    r#"content_block_delta {"type":"content_block_delta","index":$I,"delta":{"type":"compaction_delta","content":$V}}"#,
    r#"content_block_stop {"type":"content_block_stop","index":$I$W}"#,
    r#"ping {"type":"ping"}"#,
    r#"message_delta {"type":"message_delta","delta":{"stop_reason":$F,"container":$V},"usage":{"output_tokens":$N}}"#,
    r#"message_stop {"type":"message_stop"}"#,
];

const GEMINI: &[&str] = &[
    r#" {"candidates":[{"content":{"parts":[{"text":"$S"}]},"index":$I}],"usageMetadata":{"promptTokenCount":$N,"x":$V},"responseId":"$D","createTime":$V}"#,
    r#" {"candidates":[{"content":{"parts":[{"text":"$S","thought":$B},{"text":"$S","thoughtSignature":"$S"}]}}]}"#,
    r#" {"candidates":[{"content":{"parts":[{"functionCall":{"id":"$D","name":"$M","args":$O,"willContinue":$B}}]}}]}"#,
    r#" {"candidates":[{"content":{"parts":[{"functionCall":{"name":"$M","willContinue":true},"thoughtSignature":$V}]}}]}"#,
    r#" {"candidates":[{"content":{"parts":[{"functionCall":{"partialArgs":[{"jsonPath":"$J","stringValue":"$S","willContinue":$B}],"willContinue":true}}]}}]}"#,
    r#" {"candidates":[{"content":{"parts":[{"functionCall":{"partialArgs":[{"jsonPath":"$J","numberValue":$N},{"jsonPath":"$J","nullValue":$V}],"willContinue":$B}}]}}]}"#,
    r#" {"candidates":[{"content":{"parts":[{"text":"$S"}]},"groundingMetadata":$V,"logprobsResult":$V}]$W}"#,
    r#" {"candidates":[{"content":{"parts":[{"inlineData":$V}]},"finishReason":$F}]}"#,
];

const OLLAMA: &[&str] = &[
    r#" {"model":"$M","created_at":"$S","message":{"role":"assistant","content":"$S"},"done":false$W}"#,
    r#" {"message":{"content":"$S","thinking":"$S","images":$V},"logprobs":$V,"done":false}"#,
    r#" {"message":{"tool_calls":[{"id":"$D","function":{"index":$I,"name":"$M","arguments":$O}}]},"done":false}"#,
    r#" {"message":{"content":"$S"},"eval_count":$N,"total_duration":$V,"done":false}"#,
    r#" {"message":{"content":"$S"},"done":$B,"done_reason":$F,"prompt_eval_count":$N}"#,
];

const COHERE: &[&str] = &[
    r#"message-start {"id":"$D","type":"message-start","delta":{"message":{"role":"assistant"}}}"#,
    r#"content-delta {"type":"content-delta","index":$I,"delta":{"message":{"content":{"text":"$S"}}},"logprobs":$V}"#,
    r#"content-delta {"type":"content-delta","index":$I,"delta":{"message":{"content":{"thinking":"$S"}}}$W}"#,
    r#"tool-plan-delta {"type":"tool-plan-delta","delta":{"message":{"tool_plan":"$S"}},"x":$V}"#,
    r#"tool-call-start {"type":"tool-call-start","index":$I,"delta":{"message":{"tool_calls":{"id":"$D","function":{"name":"$M","arguments":"$A"}}}}}"#,
    r#"tool-call-delta {"type":"tool-call-delta","index":$I,"delta":{"message":{"tool_calls":{"function":{"arguments":"$A"}}}}}"#,
    r#"tool-call-end {"type":"tool-call-end","index":$I}"#,
    r#"citation-start {"type":"citation-start","index":$I,"delta":{"message":{"citations":$V}}}"#,
    r#"message-end {"type":"message-end","delta":{"finish_reason":$F,"usage":{"tokens":{"input_tokens":$N}}}}"#,
];

const BEDROCK: &[&str] = &[
    r#"messageStart {"role":"assistant","p":"$S"}"#,
    r#"contentBlockStart {"contentBlockIndex":$I,"start":{"toolUse":{"toolUseId":"$D","name":"$M"}}}"#,
    r#"contentBlockDelta {"contentBlockIndex":$I,"delta":{"toolUse":{"input":"$A"}},"p":"$S"}"#,
    r#"contentBlockDelta {"contentBlockIndex":$I,"delta":{"text":"$S"},"p":$V$W}"#,
    r#"contentBlockDelta {"delta":{"reasoningContent":{"text":"$S","signature":$V}},"contentBlockIndex":$I}"#,
    r#"contentBlockDelta {"contentBlockIndex":$I,"delta":{"citation":$V,"toolResult":$V}}"#,
    r#"somethingNew {"contentBlockIndex":$I,"delta":{"text":"$S"},"p":$V$W}"#,
    r#"contentBlockStop {"contentBlockIndex":$I}"#,
    r#"messageStop {"stopReason":$F}"#,
    r#"metadata {"usage":{"inputTokens":$N,"outputTokens":$N}}"#,
];

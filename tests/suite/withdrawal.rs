//! What a provider takes back or cuts short: calls that must not run, and blocks that must not go back.

use serde_json::{Value, json};
use toolstream::{BrokenReason::*, Dialect, Event, FinishReason, Quirk};

use crate::support::{
    run::{Run, decode},
    wire::{chat, sse},
};

const X: &str = r#"{"x":1}"#;

fn call(id: &str) -> Value {
    json!({"type": "tool_use", "id": id, "name": "f", "input": {"x": 1}})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn thinking() -> Value {
    json!({"type": "thinking", "thinking": "Hm.", "signature": "c2ln"})
}

fn search(id: &str) -> Value {
    json!({"type": "server_tool_use", "id": id, "name": "web_search", "input": {}})
}

fn fallback(model: &str) -> Value {
    json!({"type": "fallback", "from": {"model": "other"}, "to": {"model": model}})
}

/// Each block starts whole. Those at the places in `cut` stop as incomplete.
fn streamed(blocks: &[Value], cut: &[usize], reason: &str) -> Run {
    let mut events = vec![json!({"type": "message_start", "message": {"id": "m", "model": "first"}})];
    for (index, block) in blocks.iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_stop", "index": index, "incomplete": cut.contains(&index)}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}}));
    decode(Dialect::Anthropic, sse(events))
}

fn whole(blocks: &[Value], reason: &str) -> Run {
    decode(Dialect::Anthropic, json!({"type": "message", "content": blocks, "stop_reason": reason}).to_string())
}

fn replayed(run: &Run) -> Value {
    serde_json::to_value(run.turn().replay()).unwrap()[0]["content"].take()
}

fn reason(run: &Run) -> FinishReason {
    run.turn().finish().unwrap().reason()
}

#[test]
fn the_calls_of_a_model_that_declined_leave_the_turn() {
    let empty = json!({"type": "tool_use", "id": "b", "name": "f", "input": {}});
    let run = streamed(&[call("a"), fallback("second"), empty, fallback("third"), call("c")], &[], "tool_use");
    assert_eq!(run.calls(), [("c", "f", Ok(X))]);
    assert_eq!(run.turn().model(), Some("third"));
    let withdrawn = run.events.iter().filter_map(|event| match event {
        Event::ToolCallWithdrawn { part, .. } => Some(("after its end", *part)),
        Event::ToolCallEnd { part, call: Err(broken), .. } if broken.reason() == Withdrawn => {
            Some(("at its end", *part))
        }
        _ => None,
    });
    assert_eq!(Vec::from_iter(withdrawn), [("after its end", 0), ("at its end", 2)]);

    let run = streamed(&[call("a"), fallback("second"), text("No.")], &[0], "end_turn");
    assert_eq!((run.calls(), reason(&run)), (vec![], FinishReason::Stop));
}

#[test]
fn of_a_model_that_declined_only_text_and_answered_server_tools_go_back() {
    let result = json!({"type": "web_search_tool_result", "tool_use_id": "s1", "content": []});
    let left_out = [
        thinking(),
        json!({"type": "redacted_thinking", "data": "ZGF0YQ=="}),
        json!({"type": "connector_text", "text": "So"}),
        search("s0"),
        call("a"),
    ];
    let kept = [text("Well"), search("s1"), result, fallback("second"), thinking(), call("b"), search("s2")];
    assert_eq!(replayed(&streamed(&[&left_out[..], &kept].concat(), &[], "tool_use")), json!(kept));
}

#[test]
fn no_call_stands_after_a_schema_failure() {
    let (blocks, word) = ([call("a"), call("b")], "schema_enforcement_failed");
    for run in [streamed(&blocks, &[], word), whole(&blocks, word)] {
        assert_eq!((run.calls(), reason(&run)), (vec![], FinishReason::MalformedCall));
    }
    assert!(!whole(&blocks, word).events.iter().any(|event| matches!(event, Event::ToolCallEnd { call: Ok(_), .. })));
}

#[test]
fn a_response_with_another_id_takes_the_place_of_the_first() {
    let begin = |id| json!({"type": "message_start", "message": {"id": id}});
    let start = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let empty = json!({"type": "tool_use", "id": "a", "name": "f", "input": {}});
    let limit = json!({"type": "message_delta", "delta": {"stop_reason": "max_tokens"}});
    let first = [begin("m1"), start(0, thinking()), start(1, text("Well")), start(2, empty), limit];
    let second = [begin("m2"), start(0, thinking()), start(1, call("b")), begin("m2"), json!({"type": "message_stop"})];
    let run = decode(Dialect::Anthropic, sse(first.iter().chain(&second)));
    assert_eq!((run.calls(), run.turn().id()), (vec![("b", "f", Ok(X))], Some("m2")));
    assert_eq!(replayed(&run), json!([text("Well"), thinking(), call("b")]));
    assert_eq!(run.quirks(), [Quirk::FinishReasonMissing, Quirk::ResponseRestarted]);
}

#[test]
fn a_streamed_call_that_ends_in_the_chunk_which_interrupts_the_model_is_cut_off() {
    let ending = |mut chunk: Value, word: &str| {
        chunk["choices"][0]["finish_reason"] = word.into();
        chunk
    };
    let begun = [chat::entry(0, "a", "f", X), chat::entry(1, "b", "f", r#"{"x":1"#)];
    for (word, last) in [("length", Err(CutOff)), ("abort", Err(CutOff)), ("tool_calls", Ok(X))] {
        let closed =
            chat::stream(begun.iter().cloned().chain([ending(chat::fragment(1, "}"), word), chat::finish(word)]));
        assert_eq!(decode(Dialect::Chat, closed).verdicts(), [Ok(X), last]);

        let call = |id| json!({"id": id, "function": {"name": "f", "arguments": X}});
        let at_once = ending(chat::delta(json!({"tool_calls": [call("a"), call("b")]})), word);
        assert_eq!(decode(Dialect::Chat, sse([at_once]) + chat::DONE).verdicts(), [Ok(X), last]);
    }
}

#[test]
fn the_last_call_of_the_ollama_line_that_interrupts_the_model_is_cut_off() {
    let call = json!({"function": {"name": "f", "arguments": {"x": 1}}});
    let line = format!(r#""message":{{"tool_calls":[{call},{call}]}}"#);
    for (word, last) in [("length", Err(CutOff)), ("stop", Ok(X))] {
        let end = format!(r#""done":true,"done_reason":"{word}""#);
        assert_eq!(decode(Dialect::Ollama, format!("{{{end},{line}}}")).verdicts(), [Ok(X), last]);
        assert_eq!(decode(Dialect::Ollama, format!("{{{line},{end}}}")).verdicts(), [Ok(X), last]);
        assert_eq!(decode(Dialect::Ollama, format!("{{{line},\"done\":false}}\n{{{end}}}")).verdicts(), [Ok(X); 2]);
    }
}

#[test]
fn an_incomplete_block_does_not_go_back() {
    for block in [thinking(), search("s"), text("And")] {
        assert_eq!(replayed(&streamed(&[text("Well"), block], &[1], "pause_turn")), json!([text("Well")]));
    }
}

#[test]
fn a_call_that_ends_a_whole_reply_which_was_interrupted_is_cut_off() {
    for word in ["max_tokens", "refusal"] {
        assert_eq!(whole(&[call("a"), call("b")], word).verdicts(), [Ok(X), Err(CutOff)]);
        let resumable =
            json!({"type": "message", "content": [call("a")], "stop_reason": word, "incomplete_content": []});
        assert_eq!(decode(Dialect::Anthropic, resumable.to_string()).verdicts(), [Ok(X)]);
    }
    let run = whole(&[call("a"), text("And")], "max_tokens");
    assert_eq!((run.verdicts(), replayed(&run)), (vec![Ok(X)], json!([call("a"), text("And")])));

    let call = |id| json!({"toolUse": {"toolUseId": id, "name": "f", "input": {"x": 1}}});
    for (word, last) in [("max_tokens", Err(CutOff)), ("content_filtered", Err(CutOff)), ("tool_use", Ok(X))] {
        let reply = json!({"output": {"message": {"content": [call("a"), call("b")]}}, "stopReason": word});
        assert_eq!(decode(Dialect::Bedrock, reply.to_string()).verdicts(), [Ok(X), last]);
    }

    let call = |id| json!({"id": id, "function": {"name": "f", "arguments": X}});
    let reply = json!({"message": {"tool_calls": [call("a"), call("b")]}, "finish_reason": "MAX_TOKENS"});
    assert_eq!(decode(Dialect::Cohere, reply.to_string()).verdicts(), [Ok(X), Err(CutOff)]);
}

#[test]
fn free_text_in_a_whole_reply_needs_its_status_or_a_clean_end() {
    let cases = [
        (Some("completed"), "incomplete", Ok("rm")),
        (None, "completed", Ok("rm")),
        (Some("in_progress"), "completed", Ok("rm")),
        (None, "incomplete", Err(CutOff)),
        (Some("in_progress"), "cancelled", Err(CutOff)),
        (Some("in_progress"), "in_progress", Err(CutOff)),
    ];
    for (status, end, verdict) in cases {
        let item = json!({"type": "custom_tool_call", "call_id": "a", "name": "sh", "input": "rm", "status": status});
        let run = decode(Dialect::Responses, json!({"status": end, "output": [item]}).to_string());
        assert_eq!(run.verdicts(), [verdict], "{status:?} in {end}");
    }
}

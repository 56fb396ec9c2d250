//! Blocks that a dialect opens and closes, and parts that arrive whole.

use serde_json::{Value, json};
use toolstream::{BrokenReason::*, Content, Decoder, Dialect, ErrorKind, Event, Quirk::*};

use crate::support::{
    run::{Run, decode},
    wire::sse,
};

const X: &str = r#"{"x":1}"#;
const Y: &str = r#"{"y":2}"#;

fn start(index: u32, id: &str) -> Value {
    let block = json!({"type": "tool_use", "id": id, "name": "f", "input": {}});
    json!({"type": "content_block_start", "index": index, "content_block": block})
}

fn delta(index: u32, delta: Value) -> Value {
    json!({"type": "content_block_delta", "index": index, "delta": delta})
}

fn input(index: u32, text: &str) -> Value {
    delta(index, json!({"type": "input_json_delta", "partial_json": text}))
}

fn stop(index: u32) -> Value {
    json!({"type": "content_block_stop", "index": index})
}

fn anthropic(events: &[Value], reason: &str) -> Run {
    let end = [json!({"type": "message_delta", "delta": {"stop_reason": reason}}), json!({"type": "message_stop"})];
    decode(Dialect::Anthropic, sse(events.iter().chain(&end)))
}

fn contents(run: &Run) -> Vec<Content<'_>> {
    run.turn().choices()[0].parts().map(|part| part.content()).collect()
}

#[test]
fn a_call_ends_at_its_stop_only_if_its_verdict_is_certain() {
    for (text, ends_there) in [(X, true), ("[]", true), ("{", false), ("", false), ("{}", false)] {
        let mut decoder = Decoder::new(Dialect::Anthropic);
        let mut events = decoder.feed(sse([start(0, "a"), input(0, text), stop(0)]).as_bytes());
        assert_eq!(events.any(|event| matches!(event, Ok(Event::ToolCallEnd { .. }))), ends_there, "{text}");
    }
    assert_eq!(anthropic(&[start(0, "a"), stop(0)], "tool_use").verdicts(), [Ok("{}")]);
    assert_eq!(anthropic(&[start(0, "a"), stop(0)], "max_tokens").verdicts(), [Err(CutOff)]);
}

#[test]
fn a_bedrock_delta_may_name_its_call() {
    let named = |input: Value| json!({"toolUseId": "a", "name": "f", "input": input});
    let delta = |tool| json!({"contentBlockDelta": {"contentBlockIndex": 1, "delta": {"toolUse": tool}}});
    let end = json!({"messageStop": {"stopReason": "tool_use"}});
    let cases = [
        (vec![named(X.into())], X),
        (vec![named(Value::Null)], "{}"),
        (vec![named(X[..3].into()), named(X[3..].into())], X),
        (vec![named(Value::Null), json!({"input": {"x": 1}})], X),
    ];
    for (tools, arguments) in cases {
        let events = tools.into_iter().map(delta).chain([end.clone()]);
        assert_eq!(decode(Dialect::Bedrock, sse(events)).calls(), [("a", "f", Ok(arguments))]);
    }
    let (stop, next) =
        (json!({"contentBlockStop": {"contentBlockIndex": 1}}), json!({"toolUseId": "b", "name": "f", "input": Y}));
    let run = decode(
        Dialect::Bedrock,
        sse([delta(named(Value::Null)), stop.clone(), delta(next.clone()), stop, delta(next), end]),
    );
    assert_eq!(run.calls(), [("a", "f", Ok("{}")), ("b", "f", Ok(Y))]);
}

#[test]
fn a_start_on_a_closed_key_opens_a_new_part() {
    let run = anthropic(&[start(0, "a"), input(0, X), stop(0), start(0, "a"), input(0, Y), stop(0)], "tool_use");
    assert_eq!((run.verdicts(), run.quirks()), (vec![Ok(X), Ok(Y)], vec![IdDuplicated]));
}

#[test]
fn an_empty_call_is_cut_off_if_its_arguments_seem_to_have_gone_to_another() {
    let at_old_index = [start(0, "a"), input(0, X), stop(0), start(1, "b"), input(0, Y), stop(1)];
    assert_eq!(anthropic(&at_old_index, "tool_use").verdicts(), [Ok(X), Err(CutOff)]);
    let before_the_stop = [start(0, "a"), input(0, X), start(1, "b"), input(0, Y), stop(0), stop(1)];
    assert_eq!(anthropic(&before_the_stop, "tool_use").verdicts(), [Err(Ambiguous), Err(CutOff)]);
    let repeated = [start(0, "a"), input(0, X), stop(0), start(1, "b"), input(0, &X[..3]), input(0, &X[3..]), stop(1)];
    assert_eq!(anthropic(&repeated, "tool_use").verdicts(), [Ok(X), Ok("{}")]);
    let pieces = [r#"{"x":"#, " ", "null", "}"].map(|text| input(0, text));
    let repeated = [&[start(0, "a")], &pieces[..], &[stop(0), start(1, "b")], &pieces, &[stop(1)]].concat();
    assert_eq!(anthropic(&repeated, "tool_use").verdicts(), [Ok(r#"{"x": null}"#), Ok("{}")]);
    let begin = |id| json!({"type": "message_start", "message": {"id": id}});
    let retried = [begin("m"), start(0, "a"), input(0, X), input(0, Y), begin("n"), start(0, "b"), stop(0)];
    assert_eq!(anthropic(&retried, "tool_use").verdicts(), [Ok("{}")]);
    let sent_again = [start(0, "a"), stop(0), start(0, "a"), input(0, X), stop(0)];
    assert_eq!(anthropic(&sent_again, "tool_use").verdicts(), [Err(CutOff), Ok(X)]);
}

#[test]
fn a_delta_counts_in_the_forms_that_gateways_give_it() {
    let object = json!({"type": "input_json_delta", "partial_json": {"x": 1}});
    for (fragment, quirks) in [(object, vec![]), (json!({"partial_json": X}), vec![UnknownDelta])] {
        let run = anthropic(&[start(0, "a"), delta(0, fragment), stop(0)], "tool_use");
        assert_eq!((run.verdicts(), run.quirks()), (vec![Ok(X)], quirks));
    }
    let deltas = [
        json!({"type": "thinking_delta", "thinking": "a", "reasoning_content": "a"}),
        json!({"reasoning_content": "b", "content": "c"}),
        json!({"content": "d", "text": "d"}),
    ];
    let run = anthropic(&deltas.map(|members| delta(0, members)), "end_turn");
    assert_eq!((&*run.turn().reasoning(), &*run.turn().text()), ("ab", "cd"));
}

#[test]
fn a_late_fragment_completes_a_call_but_changes_no_verdict() {
    let begun = [start(0, "a"), input(0, r#"{"x""#), stop(0), start(1, "b"), input(1, Y), stop(1)];
    assert_eq!(anthropic(&begun, "tool_use").verdicts(), [Err(CutOff), Ok(Y)]);
    assert_eq!(anthropic(&[&begun[..], &[input(0, ":1}")]].concat(), "tool_use").verdicts(), [Ok(X), Ok(Y)]);

    let filled = anthropic(&[start(0, "a"), stop(0), input(0, X)], "tool_use");
    assert_eq!(filled.verdicts(), [Ok(X)]);
    assert_eq!(filled.trace()[2], r#"0.0 fragment `{"x":1}`"#);

    let ended = anthropic(&[start(0, "a"), input(0, X), stop(0), input(0, Y)], "tool_use");
    assert_eq!((ended.verdicts(), ended.quirks()), (vec![Ok(X)], vec![FragmentAfterEnd]));
}

#[test]
fn a_block_with_no_start_may_hold_the_rest_of_the_call_before_it() {
    for (first, rest) in [X.split_at(0), X.split_at(5)] {
        let events = [start(0, "a"), input(0, first), stop(0), input(2, rest), stop(2)];
        let run = anthropic(&events, "tool_use");
        assert_eq!((run.verdicts(), run.quirks()), (vec![Ok(X)], vec![IndexChanged]));
        assert_eq!(anthropic(&events, "max_tokens").verdicts(), [Err(CutOff), Err(NoName)]);
    }
}

#[test]
fn a_block_opens_on_first_use() {
    assert_eq!(anthropic(&[input(0, X), start(0, "a"), stop(0)], "tool_use").calls(), [("a", "f", Ok(X))]);
    assert_eq!(anthropic(&[input(0, X), stop(0)], "tool_use").verdicts(), [Err(NoName)]);
    let text = |index, text| delta(index, json!({"type": "text_delta", "text": text}));
    let run = anthropic(&[stop(7), text(0, "a"), text(1, "b"), text(0, "c")], "end_turn");
    assert_eq!(contents(&run), [Content::Text("ac"), Content::Text("b")]);
}

#[test]
fn blocks_of_different_kinds_may_share_an_index() {
    let text = delta(0, json!({"type": "text_delta", "text": "a"}));
    let thought = delta(0, json!({"type": "thinking_delta", "thinking": "b"}));
    let run = anthropic(&[start(0, "a"), text.clone(), thought, input(0, X), text], "tool_use");
    assert_eq!((&*run.turn().text(), &*run.turn().reasoning(), run.verdicts()), ("aa", "b", vec![Ok(X)]));
}

#[test]
fn a_server_tools_input_is_kept_without_events() {
    let block = json!({"type": "server_tool_use", "id": "s", "name": "search"});
    let open = json!({"type": "content_block_start", "index": 0, "content_block": block});
    let run = anthropic(&[open, input(0, r#"{"x""#), input(0, ":1"), input(0, "}"), stop(0)], "end_turn");
    assert_eq!(run.trace(), ["start - -", "0 finish Stop `end_turn`"]);
    let part = run.turn().choices()[0].part(0).unwrap();
    assert_eq!((part.content(), part.streamed_input()), (Content::Other, Some(X)));
    assert_eq!(part.raw().unwrap(), block.to_string());
}

#[test]
fn unknown_events_pass_and_an_unknown_delta_is_a_quirk() {
    assert_eq!(anthropic(&[start(0, "a"), json!({"type": "brand_new", "index": 0})], "tool_use").quirks(), []);
    let run = anthropic(&[start(0, "a"), delta(0, json!({"type": "brand_new", "text": "x"}))], "tool_use");
    assert_eq!((run.quirks(), &*run.turn().text()), (vec![UnknownDelta], ""));
}

#[test]
fn a_gemini_or_ollama_call_is_good_as_it_arrives_even_with_no_arguments() {
    let gemini = json!({"candidates": [{"content": {"parts": [{"functionCall": {"name": "f"}}]}}]});
    let ollama = json!({"message": {"tool_calls": [{"function": {"name": "f"}}]}, "done": false});
    for (dialect, body) in
        [(Dialect::Gemini, sse([&gemini, &gemini])), (Dialect::Ollama, format!("{ollama}\n{ollama}\n"))]
    {
        let cut = decode(dialect, body);
        assert_eq!((cut.outcome.is_ok(), cut.verdicts(), cut.quirks()), (false, vec![Ok("{}"); 2], vec![]));
    }
}

#[test]
fn gemini_merges_only_adjacent_unsigned_parts_of_one_kind() {
    let parts = json!([
        {"text": "a"}, {"text": "b"}, {"text": "c", "thoughtSignature": "s"}, {"text": "d"},
        {"text": "e", "thought": true}, {"text": "f"}, {"inlineData": {"data": "AA=="}}, {"text": "g"},
    ]);
    let run = decode(Dialect::Gemini, sse([json!({"candidates": [{"content": {"parts": parts}}]})]));
    use Content::{Other, Reasoning, Text};
    assert_eq!(contents(&run), [Text("ab"), Text("c"), Text("d"), Reasoning("e"), Text("f"), Other, Text("g")]);
}

#[test]
fn a_start_at_the_index_of_an_open_block_begins_another() {
    let text =
        |text| json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": text}});
    assert_eq!(contents(&anthropic(&[text("a"), text("b")], "end_turn")), [Content::Text("a"), Content::Text("b")]);
    let calls = anthropic(&[start(0, "a"), input(0, X), start(0, "b"), input(0, Y), stop(0)], "tool_use");
    assert_eq!(calls.calls(), [("a", "f", Ok(X)), ("b", "f", Ok(Y))]);
}

#[test]
fn a_start_that_only_repeats_an_open_calls_name_continues_it() {
    for id in ["a", ""] {
        let events = [start(0, id), start(0, ""), input(0, r#"{"x":"#), start(0, ""), input(0, "1}"), stop(0)];
        let run = anthropic(&events, "tool_use");
        assert_eq!(run.verdicts(), [Ok(X)]);
        assert!(run.quirks().contains(&NameRepeated));
    }
    for id in ["a", ""] {
        let placeholder = [start(0, id), input(0, "{}"), start(0, ""), input(0, X), stop(0)];
        assert_eq!(anthropic(&placeholder, "tool_use").verdicts(), [Ok(X)]);
        let whole = [start(0, id), input(0, X), start(0, "")];
        assert_eq!(anthropic(&[&whole[..], &[stop(0)]].concat(), "tool_use").verdicts(), [Ok(X)]);
        let run = anthropic(&[&whole[..], &[input(0, Y), stop(0)]].concat(), "tool_use");
        assert_eq!(run.verdicts(), [Ok(X), Ok(Y)]);
    }
}

#[test]
fn a_line_that_ends_in_an_inner_type_does_not_decide_how_deep_arguments_are_read() {
    let deep = "[".repeat(130) + &"]".repeat(130);
    let block = format!(r#"{{"id":"t","name":"f","input":{{"a":{deep}}},"type":"tool_use"}}"#);
    let line = format!("data: {{\"index\":0,\"type\":\"content_block_start\",\"content_block\":{block}\n");
    assert_eq!(decode(Dialect::Anthropic, &line).error_kind(), Some(ErrorKind::Truncated));
    let run = decode(Dialect::Anthropic, line + "data: }\n\ndata: {\"type\":\"message_stop\"}\n\n");
    assert_eq!(run.verdicts(), [Err(TooDeep)]);
}

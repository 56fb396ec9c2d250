//! The messages that continue a conversation, in each dialect.

use std::assert_matches;

use serde_json::{Value, json};
use toolstream::{Dialect, FollowUpError, Reply, ToolCall, Turn};

use crate::{
    generated::{call_events, last_events},
    support::{
        case::{Case, test_each_dialect},
        run::decode,
        wire::{chat, frame, sse},
    },
    tools::call_to,
};

const THOUGHT: &str = "Two cities, two calls.";
const TEXT: &str = "Let me check \"both\".\n";
const SIGNATURE: &str = "c2lnbmVkLXRob3VnaHQ=";
const NAME: &str = "get_weather";
const FAILURE: &str = "Error: no data";

fn turn(name: &str) -> Turn {
    Case::named(name).whole().turn().clone()
}

fn calls(turn: &Turn) -> Vec<&ToolCall> {
    turn.tool_calls().map(Result::unwrap).collect()
}

fn follow_up(turn: &Turn, replies: impl IntoIterator<Item = Reply>) -> Value {
    serde_json::to_value(turn.follow_up(replies).unwrap()).unwrap()
}

fn replay(turn: &Turn) -> Value {
    serde_json::to_value(turn.replay()).unwrap()
}

/// The first call succeeds and the second fails, and their replies are given in the wrong order.
fn answered(dialect: Dialect) -> Value {
    let turn = Case::tool_turn(dialect).whole().outcome.unwrap();
    follow_up(&turn, [calls(&turn)[1].fail("no data"), calls(&turn)[0].reply("sunny")])
}

fn chat_calls() -> Value {
    let call =
        |id, arguments| json!({"id": id, "type": "function", "function": {"name": NAME, "arguments": arguments}});
    json!([call("call_a", r#"{"city":"Ankara"}"#), call("call_b", r#"{"city":"İzmir"}"#)])
}

#[test]
fn chat() {
    let expected = json!([
        {"role": "assistant", "content": TEXT, "reasoning_content": THOUGHT, "tool_calls": chat_calls()},
        {"role": "tool", "tool_call_id": "call_a", "content": "sunny"},
        {"role": "tool", "tool_call_id": "call_b", "content": FAILURE},
    ]);
    assert_eq!(answered(Dialect::Chat), expected);
}

#[test]
fn responses() {
    let call = |id, city| {
        let (item_id, id, arguments) = (format!("fc_{id}"), format!("call_{id}"), json!({"city": city}).to_string());
        json!({"id": item_id, "type": "function_call", "status": "completed", "call_id": id, "name": NAME, "arguments": arguments})
    };
    let summary = json!([{"type": "summary_text", "text": THOUGHT}]);
    let content = json!([{"type": "output_text", "text": TEXT, "annotations": []}]);
    let expected = json!([
        {"id": "rs_1", "type": "reasoning", "summary": summary, "encrypted_content": "ZW5jcnlwdGVkLXRob3VnaHQ="},
        {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed", "phase": "commentary", "content": content},
        call("a", "Ankara"),
        call("b", "İzmir"),
        {"type": "function_call_output", "call_id": "call_a", "output": "sunny"},
        {"type": "function_call_output", "call_id": "call_b", "output": FAILURE},
    ]);
    assert_eq!(answered(Dialect::Responses), expected);
}

#[test]
fn anthropic() {
    let expected = json!([
        {"role": "assistant", "content": [
            {"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE},
            {"type": "text", "text": TEXT},
            {"type": "tool_use", "id": "toolu_a", "name": NAME, "input": {"city": "Ankara"}},
            {"type": "tool_use", "id": "toolu_b", "name": NAME, "input": {"city": "İzmir"}},
        ]},
        {"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "toolu_a", "content": "sunny"},
            {"type": "tool_result", "tool_use_id": "toolu_b", "content": FAILURE, "is_error": true},
        ]},
    ]);
    assert_eq!(answered(Dialect::Anthropic), expected);
}

#[test]
fn gemini() {
    let expected = json!([
        {"role": "model", "parts": [
            {"text": THOUGHT, "thought": true},
            {"text": TEXT},
            {"functionCall": {"name": NAME, "args": {"city": "Ankara"}}, "thoughtSignature": SIGNATURE},
            {"functionCall": {"name": NAME, "args": {"city": "İzmir"}}},
        ]},
        {"role": "user", "parts": [
            {"functionResponse": {"name": NAME, "response": {"output": "sunny"}}},
            {"functionResponse": {"name": NAME, "response": {"error": FAILURE}}},
        ]},
    ]);
    assert_eq!(answered(Dialect::Gemini), expected);
}

#[test]
fn ollama() {
    let call = |city| json!({"function": {"name": NAME, "arguments": {"city": city}}});
    let expected = json!([
        {"role": "assistant", "content": TEXT, "thinking": THOUGHT, "tool_calls": [call("Ankara"), call("İzmir")]},
        {"role": "tool", "tool_name": NAME, "content": "sunny"},
        {"role": "tool", "tool_name": NAME, "content": FAILURE},
    ]);
    assert_eq!(answered(Dialect::Ollama), expected);
}

#[test]
fn cohere() {
    let expected = json!([
        {"role": "assistant", "tool_plan": THOUGHT, "tool_calls": chat_calls()},
        {"role": "tool", "tool_call_id": "call_a", "content": "sunny"},
        {"role": "tool", "tool_call_id": "call_b", "content": FAILURE},
    ]);
    assert_eq!(answered(Dialect::Cohere), expected);
}

#[test]
fn bedrock() {
    let expected = json!([
        {"role": "assistant", "content": [
            {"reasoningContent": {"reasoningText": {"text": THOUGHT, "signature": SIGNATURE}}},
            {"text": TEXT},
            {"toolUse": {"toolUseId": "tooluse_a", "name": NAME, "input": {"city": "Ankara"}}},
            {"toolUse": {"toolUseId": "tooluse_b", "name": NAME, "input": {"city": "İzmir"}}},
        ]},
        {"role": "user", "content": [
            {"toolResult": {"toolUseId": "tooluse_a", "content": [{"text": "sunny"}]}},
            {"toolResult": {"toolUseId": "tooluse_b", "content": [{"text": FAILURE}], "status": "error"}},
        ]},
    ]);
    assert_eq!(answered(Dialect::Bedrock), expected);
}

#[test]
fn a_whole_reply_replays_as_its_stream_does() {
    for dialect in Dialect::ALL.iter().copied().filter(|&dialect| dialect != Dialect::Chat) {
        let streamed = Case::tool_turn(dialect).whole();
        assert_eq!(replay(&turn(&format!("{dialect}/reply.json"))), replay(streamed.turn()), "{dialect}");
    }
}

/// A turn with one call, whose arguments are `text` as it is written.
fn turn_with_arguments(dialect: Dialect, text: &str) -> Turn {
    let events = [call_events(dialect, 0, &"OBJECT".into(), &[text]), last_events(dialect)].concat();
    let mut decoder = toolstream::Decoder::new(dialect);
    events.iter().for_each(|event| _ = decoder.feed_payload(event.to_string().replace("\"OBJECT\"", text).as_bytes()));
    decoder.finish().unwrap()
}

test_each_dialect!(argument_text_keeps_its_key_order_and_big_numbers);
fn argument_text_keeps_its_key_order_and_big_numbers(dialect: Dialect) {
    const TEXT: &str = r#"{"z":123456789012345678901234567890,"a":1.10}"#;
    let replay = serde_json::to_string(&turn_with_arguments(dialect, TEXT).replay()).unwrap();
    assert!(replay.replace("\\\"", "\"").contains(TEXT), "{replay}");
}

test_each_dialect!(a_key_that_serde_json_refuses_is_renamed: anthropic gemini ollama bedrock);
fn a_key_that_serde_json_refuses_is_renamed(dialect: Dialect) {
    for key in ["$serde_json::private::RawValue", r"\u0024serde_json::private::RawValu\u0065"] {
        let text = |mark| format!(r#"{{"a":"{key}","b\"":[{{"{mark}{key}" :"1"}}]}}"#);
        let turn = turn_with_arguments(dialect, &text(""));
        assert_eq!(calls(&turn)[0].arguments(), text(""));
        assert!(turn.replay()[0].get().contains(&text("_")), "{:?}", turn.replay());
    }
}

#[test]
fn so_is_such_a_key_of_a_part_that_is_put_together_again() {
    let reply = r#"{"candidates":[{"content":{"parts":[{"$serde_json::private::RawValue":"1"}]}}]}"#;
    let parts = &replay(decode(Dialect::Gemini, reply).turn())[0]["parts"];
    assert_eq!(*parts, json!([{"_$serde_json::private::RawValue": "1"}]));
}

test_each_dialect!(a_broken_call_goes_back_as_an_empty_object: chat responses anthropic cohere bedrock);
fn a_broken_call_goes_back_as_an_empty_object(dialect: Dialect) {
    let turn_with = |text| {
        let events = [call_events(dialect, 0, &Value::Null, &[text]), last_events(dialect)].concat();
        decode(dialect, frame(dialect, &events)).outcome.unwrap()
    };
    let broken = turn_with("{oops}");
    assert_eq!(replay(&broken), replay(&turn_with("{}")));
    let messages = follow_up(&broken, [broken.tool_calls().next().unwrap().unwrap_err().reply()]).to_string();
    assert!(messages.contains("did not run, because its arguments are not valid JSON. Received: {oops}"), "{messages}");
}

#[test]
fn a_broken_calls_reply_quotes_only_the_start_and_a_nameless_one_gets_a_name() {
    let turn = decode(Dialect::Chat, chat::stream([chat::entry(0, "a", "", &"é".repeat(501))])).outcome.unwrap();
    let messages = follow_up(&turn, turn.tool_calls().map(|call| call.unwrap_err().reply()));
    assert_eq!(messages[0]["tool_calls"][0]["function"], json!({"name": "unnamed_tool", "arguments": "{}"}));
    assert!(messages[1]["content"].as_str().unwrap().ends_with(&format!(": {} […]", "é".repeat(500))));
}

#[test]
fn replies_must_match_the_calls_one_for_one() {
    let turn = turn("chat/tool-turn.sse");
    let (a, b) = (calls(&turn)[0].reply(""), calls(&turn)[1].decline("not allowed"));
    let refusal = |replies: &[&Reply]| turn.follow_up(replies.iter().copied().cloned()).unwrap_err();
    assert_matches!(refusal(&[&a]), FollowUpError::Missing { id, name, .. } if id == "call_b" && name == NAME);
    assert_eq!(refusal(&[&a, &b, &a]).to_string(), r#"the call "call_a" to "get_weather" has more than one reply"#);
    assert_matches!(refusal(&[&a, &b, &call_to("f", "").reply("")]), FollowUpError::Unknown { id, .. } if id == "a");
    assert_eq!(follow_up(&turn, [a, b])[2]["content"], "The call was declined and did not run: not allowed");
}

#[test]
fn a_raw_reply_must_be_an_object() {
    assert!(Reply::raw(r#"{"role":"user"}"#).is_err() && call_to("f", "{}").reply_raw(&[1]).is_err());
}

#[test]
fn a_made_id_ties_a_call_to_its_reply_and_each_choice_has_its_own_follow_up() {
    let duplicated = turn("chat/id-duplicated.sse");
    let messages = follow_up(&duplicated, calls(&duplicated).iter().map(|call| call.reply("")));
    let id = calls(&duplicated)[1].id();
    assert!(messages[0]["tool_calls"][1]["id"] == id && messages[2]["tool_call_id"] == id);

    let two = turn("chat/multi-choice.sse");
    let reply = two.choices()[1].tool_calls().next().unwrap().unwrap().reply("");
    assert!(two.choices()[1].follow_up([reply.clone()]).is_ok() && two.follow_up([reply]).is_err());
}

#[test]
fn a_json_result_stays_json_where_the_dialect_allows() {
    let places = [
        (Dialect::Chat, "/1/content", json!(r#"{"c":21}"#)),
        (Dialect::Gemini, "/1/parts/0/functionResponse/response/output", json!({"c": 21})),
        (Dialect::Bedrock, "/1/content/0/toolResult/content/0", json!({"json": {"c": 21}})),
    ];
    for (dialect, pointer, expected) in places {
        let turn = Case::tool_turn(dialect).whole().outcome.unwrap();
        let replies = calls(&turn).into_iter().map(|call| call.reply_json(&json!({"c": 21})).unwrap());
        assert_eq!(follow_up(&turn, replies).pointer(pointer), Some(&expected), "{dialect}");
    }
}

#[test]
fn each_kind_of_responses_call_has_its_own_output_item_and_raw_replies_come_last() {
    let turn = turn("responses/free-text-and-built-in.sse");
    let approval = json!({"type": "mcp_approval_response", "approval_request_id": "r", "approve": true});
    let replies = [Reply::raw(&approval).unwrap(), calls(&turn)[0].reply("1"), calls(&turn)[1].fail("no data")];
    let run = json!({"stdout": "", "stderr": FAILURE, "outcome": {"type": "exit", "exit_code": 1}});
    let expected = [
        json!({"id": "fu_1", "type": "future_item", "payload": "kept-as-it-came"}),
        json!({"type": "custom_tool_call_output", "call_id": "call_a", "output": "1"}),
        json!({"type": "shell_call_output", "call_id": "call_b", "output": [run]}),
        approval,
    ];
    assert_eq!(follow_up(&turn, replies).as_array().unwrap()[3..], expected);

    for kind in ["local_shell_call", "apply_patch_call", "computer_call"] {
        let reply = json!({"status": "completed", "output": [{"type": kind, "call_id": "a", "action": {"x": 1}}]});
        let turn = decode(Dialect::Responses, reply.to_string()).outcome.unwrap();
        assert_eq!(follow_up(&turn, [calls(&turn)[0].reply("done")])[1]["type"], format!("{kind}_output"));
        assert_eq!(follow_up(&turn, [calls(&turn)[0].reply_raw(&json!({"my": 1})).unwrap()])[1], json!({"my": 1}));
    }
}

#[test]
fn chat_keeps_unknown_fields_empty_reasoning_and_reasoning_details() {
    let detail = |detail: Value| chat::delta(json!({"reasoning_details": [detail]}));
    let function = json!({"name": "f", "arguments": "{}"});
    let chunks = [
        chat::delta(json!({"reasoning_content": "", "extra_content": {"k": 1}})),
        detail(json!({"type": "reasoning.text", "index": 0, "text": "a"})),
        detail(json!({"type": "reasoning.text", "index": 0, "text": "b", "signature": "s"})),
        detail(json!({"type": "reasoning.encrypted", "data": "x"})),
        detail(json!({"type": "reasoning.encrypted", "data": "y"})),
        chat::delta(json!({"tool_calls": [{"index": 0, "id": "a", "function": function, "vendor": [1]}]})),
        chat::delta(json!({"tool_calls": [{"index": 1, "extra_content": {"signature": "t"}}]})),
    ];
    let expected = json!([{
        "role": "assistant", "content": null, "reasoning_content": "", "extra_content": {"k": 1},
        "reasoning_details": [
            {"type": "reasoning.text", "index": 0, "text": "ab", "signature": "s"},
            {"type": "reasoning.encrypted", "data": "x"},
            {"type": "reasoning.encrypted", "data": "y"},
        ],
        "tool_calls": [
            {"id": "a", "type": "function", "function": function, "vendor": [1], "extra_content": {"signature": "t"}},
        ],
    }]);
    assert_eq!(replay(decode(Dialect::Chat, chat::stream(chunks)).turn()), expected);
}

#[test]
fn a_video_call_is_answered_only_if_the_client_is_to_run_it() {
    let item = |kind, id, execution: Option<&str>| json!({"type": kind, "call_id": id, "execution": execution});
    let items = [
        item("video_read_call", "a", Some("client")),
        item("video_metadata_call", "b", Some("client")),
        item("video_read_call", "c", Some("server")),
        item("video_read_call", "d", None),
    ];
    let turn = decode(Dialect::Responses, json!({"status": "completed", "output": items}).to_string()).outcome.unwrap();
    let [read, metadata] = calls(&turn)[..] else { panic!("{turn:?}") };
    assert_eq!((read.name(), &read.parse::<Value>().unwrap()), ("video_read_call", &items[0]));
    let answers = [
        json!({"type": "video_read_call_output", "call_id": "a", "execution": "client", "status": "completed", "output": FAILURE}),
        json!({"type": "video_metadata_call_output", "call_id": "b", "execution": "client", "output": {"fps": 30}}),
    ];
    let replies = [read.fail("no data"), metadata.reply_json(&json!({"fps": 30})).unwrap()];
    assert_eq!(follow_up(&turn, replies), json!([&items[..], &answers].concat()));
}

#[test]
fn chat_keeps_the_signed_reasoning_of_gateways() {
    let replayed = |deltas: &[Value]| {
        let run = decode(Dialect::Chat, chat::stream(deltas.iter().cloned().map(chat::delta)));
        assert_eq!(run.turn().reasoning(), "ab");
        replay(run.turn())[0].take()
    };
    let block = |text, signature| json!({"type": "thinking", "thinking": text, "signature": signature});
    let piece = |text, signature| json!({"reasoning_content": text, "thinking_blocks": [block(text, signature)]});
    let redacted = json!({"type": "redacted_thinking", "data": SIGNATURE});
    let pieces = [piece("a", ""), piece("b", ""), piece("", SIGNATURE), json!({"thinking_blocks": [redacted]})];
    assert_eq!(replayed(&pieces)["thinking_blocks"], json!([block("ab", SIGNATURE), redacted]));
    let restated = [piece("a", ""), piece("b", ""), json!({"thinking_blocks": [block("ab", SIGNATURE)]})];
    assert_eq!(replayed(&restated)["thinking_blocks"], json!([block("ab", SIGNATURE)]));
    let items = json!([{"type": "reasoning", "encrypted_content": SIGNATURE}]);
    assert_eq!(replayed(&[json!({"reasoning": "ab", "reasoning_items": items})])["reasoning_items"], items);

    let content = |text, signature: Option<&str>| json!({"content": [{"type": "thinking", "thinking": [{"type": "text", "text": text}], "signature": signature}]});
    let message = replayed(&[content("a", None), content("b", Some(SIGNATURE))]);
    assert_eq!(message["content"], content("ab", Some(SIGNATURE))["content"]);

    let summary = |text, signature| json!({"content": [{"type": "reasoning", "summary": [{"type": "summary_text", "text": text, "signature": signature}]}]});
    let message = replayed(&[summary("a", ""), summary("b", ""), summary("", SIGNATURE)]);
    assert_eq!(message["content"], summary("ab", SIGNATURE)["content"]);

    let message = replayed(&[json!({"reasoning_text": "a"}), json!({"reasoning_text": "b", "reasoning_opaque": "c"})]);
    assert_eq!(message, json!({"role": "assistant", "content": "", "reasoning_text": "ab", "reasoning_opaque": "c"}));

    let message = replayed(&[json!({"cot_summary": "a"}), json!({"cot_summary": "b"}), json!({"cot_id": "c"})]);
    assert_eq!(message, json!({"role": "assistant", "content": "", "cot_summary": "ab", "cot_id": "c"}));
}

#[test]
fn reasoning_details_at_one_index_end_at_another_type_or_signature() {
    let summary = |text| json!({"type": "reasoning.summary", "index": 0, "summary": text});
    let encrypted = |data| json!({"type": "reasoning.encrypted", "index": 0, "data": data});
    let signed = |signature| json!({"type": "reasoning.text", "index": 0, "text": "", "signature": signature});
    let entries = [summary("a"), encrypted("1"), summary("b"), encrypted("2"), signed("3"), signed("4")];
    let chunks = entries.iter().map(|entry| chat::delta(json!({"reasoning_details": [entry]})));
    assert_eq!(replay(decode(Dialect::Chat, chat::stream(chunks)).turn())[0]["reasoning_details"], json!(entries));
}

#[test]
fn reasoning_that_a_final_message_states_again_goes_back_once() {
    let text = |text, signature| json!({"type": "reasoning.text", "text": text, "signature": signature});
    let encrypted = |data| json!({"type": "reasoning.encrypted", "data": data});
    let cases = [
        (vec![text("a", ""), text("a", "")], json!([text("aa", "")])),
        (vec![text("a", "")], json!([text("ab", "S"), encrypted("1")])),
        (vec![text("a", ""), text("", "S"), encrypted("1")], json!([text("a", "S"), encrypted("1"), encrypted("2")])),
    ];
    for key in ["reasoning_details", "thinking_blocks"] {
        for (pieces, whole) in &cases {
            let chunks = pieces.iter().map(|piece| chat::delta(json!({key: [piece]})));
            let last = json!({"choices": [{"delta": {}, "message": {key: whole}}]});
            assert_eq!(replay(decode(Dialect::Chat, chat::stream(chunks.chain([last]))).turn())[0][key], *whole);
        }
    }
}

#[test]
fn a_signature_in_a_final_message_goes_to_the_entry_at_its_index() {
    let entry = |index, key: &str, value| json!({"type": "reasoning.text", "index": index, key: value});
    let first = chat::delta(json!({"reasoning_details": [entry(0, "text", "a"), entry(1, "text", "b")]}));
    let last = json!({"choices": [{"message": {"reasoning_details": [entry(1, "signature", "S")]}}]});
    let signed = json!({"type": "reasoning.text", "index": 1, "text": "b", "signature": "S"});
    let message = replay(decode(Dialect::Chat, chat::stream([first, last])).turn())[0].take();
    assert_eq!(message["reasoning_details"], json!([entry(0, "text", "a"), signed]));
}

#[test]
fn blank_text_that_a_server_would_refuse_does_not_go_back() {
    let anthropic = |texts: &[&str]| {
        let blocks: Vec<_> = texts.iter().map(|text| json!({"type": "text", "text": text})).collect();
        let run = decode(Dialect::Anthropic, json!({"type": "message", "content": blocks}).to_string());
        replay(run.turn())[0]["content"].as_array().map_or(0, Vec::len)
    };
    assert_eq!((anthropic(&["\n", " "]), anthropic(&["a", " ", "b"])), (0, 3));
    let text = |index, text| json!({"type": "content_block_start", "index": index, "content_block": {"type": "text", "text": text}});
    let cut = json!({"type": "content_block_stop", "index": 1, "incomplete": true});
    let events = [text(0, " "), text(1, "a"), cut, json!({"type": "message_stop"})];
    assert_eq!(replay(decode(Dialect::Anthropic, sse(events)).turn()), json!([]));

    let call = json!({"toolUse": {"toolUseId": "a", "name": NAME, "input": {"x": 1}}});
    let reply = json!({"output": {"message": {"content": [{"text": "\n\n"}, call]}}, "stopReason": "tool_use"});
    let turn = decode(Dialect::Bedrock, reply.to_string()).outcome.unwrap();
    let messages = follow_up(&turn, [calls(&turn)[0].reply("")]);
    assert_eq!(messages[0]["content"], json!([call]));
    assert_eq!(messages[1]["content"][0]["toolResult"]["content"], json!([{"text": "(no output)"}]));
}

/// The content that goes back of a whole Anthropic or Bedrock reply.
fn replayed_blocks(dialect: Dialect, blocks: &Value, reason: &str) -> Value {
    let reply = match dialect {
        Dialect::Anthropic => json!({"type": "message", "content": blocks, "stop_reason": reason}),
        _ => json!({"output": {"message": {"content": blocks}}, "stopReason": reason}),
    };
    replay(decode(dialect, reply.to_string()).turn())[0]["content"].take()
}

#[test]
fn blank_text_stays_between_two_thoughts() {
    let thought = json!({"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE});
    let blocks = json!([thought, {"type": "text", "text": "\n"}, thought]);
    assert_eq!(replayed_blocks(Dialect::Anthropic, &blocks, "end_turn"), blocks);
    let thought = json!({"reasoningContent": {"reasoningText": {"text": THOUGHT, "signature": SIGNATURE}}});
    let blocks = json!([thought, {"text": "\n"}, thought]);
    assert_eq!(replayed_blocks(Dialect::Bedrock, &blocks, "end_turn"), blocks);
    let blocks = json!([thought, {"text": "\n"}, {"text": " "}, thought]);
    assert_eq!(replayed_blocks(Dialect::Bedrock, &blocks, "end_turn"), blocks);
    let blocks = json!([thought, {"text": "\n"}, {"reasoningContent": {"reasoningText": {"text": THOUGHT}}}]);
    assert_eq!(replayed_blocks(Dialect::Bedrock, &blocks, "max_tokens"), json!([thought]));
}

#[test]
fn a_block_that_an_interruption_left_unfinished_does_not_go_back() {
    let (text, thought) = (json!({"type": "text", "text": TEXT}), json!({"reasoningText": {"text": THOUGHT}}));
    let search = |id| json!({"type": "server_tool_use", "id": id, "name": "search", "input": {}});
    let cases = [
        (Dialect::Anthropic, json!([text, {"type": "thinking", "thinking": THOUGHT, "signature": ""}])),
        (Dialect::Anthropic, json!([text, search("a"), search("b")])),
        (Dialect::Bedrock, json!([{"text": TEXT}, {"reasoningContent": thought}])),
    ];
    for (dialect, blocks) in cases {
        assert_eq!(replayed_blocks(dialect, &blocks, "end_turn"), blocks);
        assert_eq!(replayed_blocks(dialect, &blocks, "max_tokens"), json!([blocks[0]]));
    }
    let signed = json!([{"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}]);
    assert_eq!(replayed_blocks(Dialect::Anthropic, &signed, "max_tokens"), signed);

    let cases = [("added", None, 0), ("added", Some(SIGNATURE), 0), ("done", None, 0), ("done", Some(SIGNATURE), 1)];
    for (stage, encrypted, count) in cases {
        let item = json!({"type": "reasoning", "id": "r", "summary": [], "encrypted_content": encrypted});
        let event = json!({"type": format!("response.output_item.{stage}"), "item": item});
        assert_eq!(decode(Dialect::Responses, sse([event])).turn().replay().len(), count);
    }
}

#[test]
fn nor_does_an_empty_compaction() {
    let blocks = json!([{"type": "compaction", "content": ""}, {"type": "text", "text": TEXT}]);
    assert_eq!(replayed_blocks(Dialect::Anthropic, &blocks, "end_turn"), json!([blocks[1]]));
}

#[test]
fn chat_keeps_signed_server_tools() {
    let steps = json!([{"index": 0, "calls": [{"id": "w", "signature": SIGNATURE}]}]);
    let deltas = [json!({"server_tool_calls": []}), json!({"content": TEXT, "server_tool_calls": steps})];
    let turn = decode(Dialect::Chat, chat::stream(deltas.map(chat::delta))).outcome.unwrap();
    assert_eq!(replay(&turn), json!([{"role": "assistant", "content": TEXT, "server_tool_calls": steps}]));
    assert_eq!(Vec::from_iter(turn.choices()[0].extras().map(|extra| extra.json)), [steps.to_string()]);
}

#[test]
fn an_empty_choice_gives_no_message() {
    let replies = [
        (Dialect::Chat, r#"{"choices":[{"message":{"content":""},"finish_reason":"length"}]}"#),
        (Dialect::Chat, r#"{"choices":[{"message":{"content":""},"logprobs":{"content":[]}}]}"#),
        (Dialect::Cohere, r#"{"message":{},"finish_reason":"MAX_TOKENS"}"#),
        (Dialect::Ollama, r#"{"message":{"content":""},"done":true,"done_reason":"length"}"#),
    ];
    for (dialect, body) in replies {
        assert_eq!(replay(decode(dialect, body).turn()), json!([]), "{dialect}");
    }
}

#[test]
fn bedrock_gets_back_only_names_that_it_allows() {
    let call =
        json!({"toolUse": {"toolUseId": "a", "name": format!("tabs.open-{}", "é".repeat(60)), "input": {"x": 1}}});
    let run = decode(Dialect::Bedrock, json!({"output": {"message": {"content": [call]}}}).to_string());
    assert_eq!(replay(run.turn())[0]["content"][0]["toolUse"]["name"], format!("tabs_open-{}", "_".repeat(54)));
}

#[test]
fn anthropic_gets_back_no_name_over_200_bytes() {
    let blocks = json!([{"type": "tool_use", "id": "a", "name": format!("a{}", "é".repeat(200)), "input": {"x": 1}}]);
    assert_eq!(replayed_blocks(Dialect::Anthropic, &blocks, "tool_use")[0]["name"], format!("a{}", "é".repeat(99)));
}

#[test]
fn bedrock_gets_no_key_that_it_refuses() {
    let call = |key: &str| json!([{"toolUse": {"toolUseId": "a", "name": "f", "input": {"edits": [{key: "", "x": "\"\":"}]}}}]);
    assert_eq!(replayed_blocks(Dialect::Bedrock, &call(""), "tool_use"), call("_"));

    let turn = Case::tool_turn(Dialect::Bedrock).whole().outcome.unwrap();
    for (result, is_json) in
        [(json!({"a": {"__type": 1}}), false), (json!({"": 1}), false), (json!({"a": "__type"}), true)]
    {
        let messages = follow_up(&turn, calls(&turn).iter().map(|call| call.reply_json(&result).unwrap()));
        let expected = if is_json { json!({"json": result}) } else { json!({"text": result.to_string()}) };
        assert_eq!(messages[1]["content"][0]["toolResult"]["content"][0], expected);
    }
}

#[test]
fn gemini_gets_a_result_that_holds_a_reference_as_text() {
    let turn = Case::tool_turn(Dialect::Gemini).whole().outcome.unwrap();
    let output_for = |result: &Value| {
        let messages = follow_up(&turn, calls(&turn).iter().map(|call| call.reply_json(result).unwrap()));
        messages[1]["parts"][0]["functionResponse"]["response"]["output"].clone()
    };
    let (schema, mention) = (json!({"items": {"$ref": "#/a"}}), json!({"keyword": "$ref"}));
    assert_eq!(output_for(&schema), schema.to_string());
    assert_eq!(output_for(&mention), mention);
}

#[test]
fn responses_items_lose_their_creator_and_a_shell_gets_its_output_limit_back() {
    let items = [
        json!({"type": "compaction", "encrypted_content": SIGNATURE}),
        json!({"type": "shell_call", "call_id": "a", "action": {"commands": [], "max_output_length": 80}}),
    ];
    let mut output = items.clone();
    output.iter_mut().for_each(|item| item["created_by"] = "model".into());
    let turn =
        decode(Dialect::Responses, json!({"status": "completed", "output": output}).to_string()).outcome.unwrap();
    let messages = follow_up(&turn, [calls(&turn)[0].reply("")]);
    assert_eq!(messages.as_array().unwrap()[..2], items);
    assert_eq!(messages[2]["max_output_length"], 80);
}

#[test]
fn a_legacy_call_is_answered_in_the_legacy_form() {
    let turn = turn("chat/legacy-function-call.sse");
    let expected = json!([
        {"role": "assistant", "content": null, "function_call": {"name": "fire_kiln", "arguments": r#"{"cone":6}"#}},
        {"role": "function", "name": "fire_kiln", "content": "hot"},
    ]);
    assert_eq!(follow_up(&turn, [calls(&turn)[0].reply("hot")]), expected);

    let calls = ["f", "g"].map(|name| json!({"name": name, "arguments": r#"{"x":1}"#}));
    let run = decode(Dialect::Chat, chat::stream(calls.iter().map(|call| chat::delta(json!({"function_call": call})))));
    let messages = calls.map(|call| json!({"role": "assistant", "content": null, "function_call": call}));
    assert_eq!(replay(run.turn()), json!(messages));
}

#[test]
fn anthropic_keeps_server_tools_citations_compactions_and_unknown_blocks() {
    let blocks = follow_up(&turn("anthropic/citations-pause.sse"), [])[0]["content"].take();
    let search =
        json!({"type": "server_tool_use", "id": "srvtoolu_a", "name": "web_search", "input": {"query": "kilns"}});
    assert_eq!(blocks[0], search);
    assert_eq!(blocks[1]["content"][0]["encrypted_content"], "cmVzdWx0");
    assert_eq!(blocks[2]["citations"][0]["encrypted_index"], "aW5kZXg=");
    assert_eq!(blocks[3], json!({"type": "compaction", "content": "summary-so-far"}));
    assert_eq!(blocks[4], json!({"type": "future_block", "payload": "kept-as-it-came"}));
}

#[test]
fn gemini_keeps_each_signature_on_its_own_part() {
    let parts = json!([
        {"text": "a"},
        {"text": "b", "thoughtSignature": "s"},
        {"text": "", "thoughtSignature": "t"},
        {"executableCode": {"code": "1"}},
        {"functionCall": {"name": "f", "args": {}, "id": "a"}, "thoughtSignature": "u"},
    ]);
    let run =
        decode(Dialect::Gemini, sse([json!({"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]})]));
    assert_eq!(replay(run.turn()), json!([{"role": "model", "parts": parts}]));
}

#[test]
fn bedrock_keeps_server_tools_and_their_results() {
    let start = |index, start| json!({"contentBlockStart": {"contentBlockIndex": index, "start": start}});
    let delta = |index, delta| json!({"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}});
    let events = [
        start(0, json!({"toolUse": {"toolUseId": "s", "name": "search", "type": "server_tool_use"}})),
        delta(0, json!({"toolUse": {"input": r#"{"q":1}"#}})),
        start(1, json!({"toolResult": {"toolUseId": "s", "status": "success"}})),
        delta(1, json!({"toolResult": [{"text": "found"}]})),
        delta(1, json!({"toolResult": [{"text": "found"}]})),
        json!({"messageStop": {"stopReason": "end_turn"}}),
    ];
    let expected = json!([{"role": "assistant", "content": [
        {"toolUse": {"toolUseId": "s", "name": "search", "type": "server_tool_use", "input": {"q": 1}}},
        {"toolResult": {"toolUseId": "s", "status": "success", "content": [{"text": "found"}, {"text": "found"}]}},
    ]}]);
    assert_eq!(follow_up(decode(Dialect::Bedrock, frame(Dialect::Bedrock, &events)).turn(), []), expected);
}

#[test]
fn bedrock_gets_back_a_blob_that_came_in_pieces_as_one() {
    let delta = |index, delta| json!({"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}});
    let redacted = |bytes| json!({"reasoningContent": {"redactedContent": bytes}});
    let image = |bytes| json!({"image": {"source": {"bytes": bytes}}});
    let events = [
        delta(0, redacted("YQ==")),
        delta(0, redacted("YmM=")),
        json!({"contentBlockStart": {"contentBlockIndex": 1, "start": {"image": {"format": "png"}}}}),
        delta(1, image("YWI=")),
        delta(1, image("Yw==")),
        json!({"messageStop": {"stopReason": "end_turn"}}),
    ];
    let run = decode(Dialect::Bedrock, frame(Dialect::Bedrock, &events));
    let expected = json!([redacted("YWJj"), {"image": {"format": "png", "source": {"bytes": "YWJj"}}}]);
    assert_eq!((replay(run.turn())[0]["content"].take(), run.quirks()), (expected, vec![]));
}

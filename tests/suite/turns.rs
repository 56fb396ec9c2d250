//! Text, choices, extras and usage.

use serde_json::{Value, json};
use toolstream::{Decoder, Dialect, Error, Event, ExtraKind, Turn, Usage};

use crate::support::{
    case::Case,
    run::{decode, decode_with},
    wire::{chat, sse},
};

fn chat_turn(chunks: impl IntoIterator<Item = Value>) -> Turn {
    decode(Dialect::Chat, chat::stream(chunks)).outcome.unwrap()
}

fn raw(usage: &Usage) -> Value {
    serde_json::from_str(&usage.raw().unwrap()).unwrap()
}

#[test]
fn the_public_types_cross_threads() {
    const fn assert_shareable<T: Send + Sync + 'static>() {}
    assert_shareable::<(Decoder, Turn, Error, Event<'static>, toolstream::Reply, toolstream::Tools)>();
}

#[test]
fn the_first_id_and_model_stay() {
    let identity = |id, model| json!({"id": id, "model": model, "choices": []});
    let run = decode(
        Dialect::Chat,
        chat::stream([identity("", ""), identity("a", ""), identity("b", "m"), identity("c", "n")]),
    );
    assert_eq!((run.turn().id(), run.turn().model()), (Some("a"), Some("m")));
    assert_eq!(run.trace()[0], "start a -");
}

#[test]
fn the_start_waits_for_an_id_that_comes_before_any_content() {
    let chunks = [json!({"id": "", "model": "m", "choices": []}), json!({"id": "r", "choices": [{"delta": {}}]})];
    assert_eq!(decode(Dialect::Chat, chat::stream(chunks)).trace()[0], "start r m");
}

#[test]
fn choices_are_sorted_and_the_turns_methods_mean_the_first() {
    let text = |index, text| json!({"choices": [{"index": index, "delta": {"content": text}}]});
    let turn = chat_turn([text(9, "c"), text(0, "a"), text(4, "b"), text(9, "d")]);
    let choices: Vec<_> = turn.choices().iter().map(|choice| (choice.index(), choice.text())).collect();
    assert_eq!(choices, [(0, "a".into()), (4, "b".into()), (9, "cd".into())]);
    assert_eq!(turn.text(), "a");
    assert!(turn.choices()[0].part(1).is_some() && turn.choices()[0].part(0).is_none());
}

#[test]
fn the_choices_of_a_whole_reply_are_one_if_they_have_no_index() {
    let call = |id| json!({"message": {"tool_calls": [{"id": id, "function": {"name": "f", "arguments": "{}"}}]}});
    let reply = json!({"choices": [{"message": {"content": "Hi"}}, call("a"), call("b")]});
    let run = decode(Dialect::Chat, reply.to_string());
    assert_eq!((run.turn().choices().len(), run.turn().text()), (1, "Hi".into()));
    assert_eq!(run.calls(), [("a", "f", Ok("{}")), ("b", "f", Ok("{}"))]);

    let (mut first, mut second) = (call("a"), call("b"));
    (first["finish_reason"], second["finish_reason"]) = ("length".into(), "tool_calls".into());
    let run = decode(Dialect::Chat, json!({"choices": [first, second]}).to_string());
    assert_eq!(run.verdicts(), [Err(toolstream::BrokenReason::CutOff); 2]);
}

#[test]
fn a_gemini_payload_may_be_wrapped() {
    let chunk = |text| json!({"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}]});
    let wrapped = sse(["a", "b"].map(|text| json!({"response": chunk(text), "traceId": "t"})));
    assert_eq!(decode(Dialect::Gemini, wrapped), decode(Dialect::Gemini, sse(["a", "b"].map(chunk))));
}

#[test]
fn a_delta_has_one_reasoning_source() {
    let details = json!([{"type": "reasoning.text", "text": "c"}]);
    let deltas = [
        (json!({"reasoning_content": "a", "reasoning": "b", "reasoning_details": details}), "a"),
        (json!({"reasoning_content": "", "reasoning": "b", "reasoning_details": details}), "b"),
        (json!({"reasoning": null, "reasoning_details": details}), "c"),
    ];
    for (delta, reasoning) in deltas {
        assert_eq!(chat_turn([chat::delta(delta)]).reasoning(), reasoning);
    }
}

#[test]
fn a_messages_text_counts_only_if_none_was_streamed() {
    let message = |text| json!({"choices": [{"delta": {}, "message": {"content": text}}]});
    assert_eq!(chat_turn([chat::text("a"), message(json!("abc"))]).text(), "a");
    assert_eq!(chat_turn([message(json!("a")), message(json!("ab")), message(json!("ab"))]).text(), "ab");
    assert_eq!(chat_turn([message(json!([{"text": "la"}, {"text": "la"}]))]).text(), "lala");
}

#[test]
fn a_thought_that_comes_again_with_its_signature_goes_back_once() {
    let signed = json!([{"type": "reasoning.text", "text": "a", "signature": "s"}]);
    let streamed = chat::delta(json!({"reasoning_details": [{"type": "reasoning.text", "text": "a"}]}));
    let turn = chat_turn([streamed, json!({"choices": [{"message": {"reasoning_details": signed}}]})]);
    assert_eq!(serde_json::to_value(turn.replay()).unwrap()[0]["reasoning_details"], signed);
}

#[test]
fn a_token_that_came_without_its_quotes_is_text() {
    let tokens = json!(["a", "b", true, true, false, 6, " ", 0.5, null, "c"]);
    let deltas = tokens.as_array().unwrap().iter().map(|token| chat::delta(json!({"content": token})));
    assert_eq!(chat_turn(deltas).text(), "abtruetruefalse6 0.5c");
}

#[test]
fn reasoning_may_come_in_an_object() {
    let delta = |reasoning| chat::delta(json!({"reasoning_content": reasoning}));
    let pieces = ["a", "b", "c", "d"].map(|text| delta(json!({"text": text})));
    let streamed = chat_turn(pieces.into_iter().chain([delta(json!({"signature": "s"}))]));
    let wrapped = json!({"reasoningContent": {"reasoningText": {"text": "abcd", "signature": "s"}}});
    let reply = json!({"choices": [{"message": {"reasoning_content": wrapped}}]});
    for turn in [&streamed, decode(Dialect::Chat, reply.to_string()).turn()] {
        assert_eq!(turn.reasoning(), "abcd");
        assert_eq!(turn.choices()[0].part(0).unwrap().raw().unwrap(), r#"{"signature":"s"}"#);
    }
}

#[test]
fn invalid_utf8_and_lone_surrogates_become_replacement_characters() {
    let cases: [(&[&[u8]], &str); 6] = [
        (&[b"a\xffb\xe2\x82"], "a\u{fffd}b\u{fffd}"),
        (&[br"\ud83d", br"\ude00"], "😀"),
        (&[br"\ud83d", b"a"], "\u{fffd}a"),
        (&[br"\ud83d", br"\ud83d\ude00"], "\u{fffd}😀"),
        (&[br"\ude00"], "\u{fffd}"),
        (&[br"\ud83d"], "\u{fffd}"),
    ];
    for (pieces, text) in cases {
        // The first events let a template form, so that both paths meet the pieces.
        let pieces = [&b"."[..]; 5].into_iter().chain(pieces.iter().copied());
        let events =
            pieces.flat_map(|piece| [br#"data: {"choices":[{"delta":{"content":""#, piece, b"\"}}]}\n\n"].concat());
        let run = decode(Dialect::Chat, events.chain(chat::DONE.bytes()).collect::<Vec<_>>());
        assert_eq!(run.turn().text(), format!(".....{text}"));
    }
}

#[test]
fn a_cumulative_extra_is_kept_once_and_logprobs_every_time() {
    let chunk = |url| {
        let choice = json!({"delta": {"content": "a"}, "logprobs": {"content": [1]}});
        json!({"citations": [url], "search_results": [1], "images": [2], "choices": [choice]})
    };
    let turn = chat_turn(["a", "a", "a", "a", "a"].map(chunk));
    let of_kind = |turn: &Turn, kind| turn.choices()[0].extras().filter(|extra| extra.kind == kind).count();
    let counts = [ExtraKind::Citations, ExtraKind::Images, ExtraKind::Logprobs].map(|kind| of_kind(&turn, kind));
    assert_eq!(counts, [2, 1, 5]);
    let changed = chat_turn(["a", "b"].map(chunk));
    assert!(changed.choices()[0].extras().any(|extra| extra.json == r#"["b"]"#));
}

#[test]
fn a_paused_turn_exposes_its_container() {
    assert_eq!(
        Case::named("anthropic/citations-pause.sse").whole().turn().container(),
        Some(r#"{"id":"container_1"}"#)
    );
}

#[test]
fn each_payload_is_reported_ahead_of_its_events_on_request() {
    let chunks = ["a", "b", "c", "d", "e"].map(chat::text);
    let run = decode_with(|| Decoder::new(Dialect::Chat).with_payloads(true), sse(&chunks) + chat::DONE);
    let seen = run.events.iter().filter_map(|event| match event {
        Event::Payload { json: text, .. } | Event::Text { text, .. } => Some(text.to_string()),
        _ => None,
    });
    let sent = chunks.iter().zip("abcde".chars()).flat_map(|(chunk, text)| [chunk.to_string(), text.into()]);
    assert_eq!(seen.collect::<Vec<_>>(), sent.collect::<Vec<_>>());
}

#[test]
fn the_last_value_of_each_count_wins() {
    let usage = |usage| json!({"choices": [], "usage": usage});
    let turn =
        chat_turn([usage(json!({"prompt_tokens": 9, "completion_tokens": 5})), usage(json!({"completion_tokens": 2}))]);
    assert_eq!((turn.usage().unwrap().input_tokens(), turn.usage().unwrap().output_tokens()), (Some(9), Some(2)));
    assert_eq!(chat_turn([usage(Value::Null)]).usage(), None);
}

#[test]
fn totals_mean_the_same_in_every_dialect() {
    // Input, output, cache read, cache write and reasoning, as each provider counts them, and then the totals.
    let cases = [
        (
            Dialect::Chat,
            r#"{"choices":[{"message":{}}],"usage":{"prompt_tokens":100,"completion_tokens":30,"total_tokens":130,
            "prompt_tokens_details":{"cached_tokens":60},"completion_tokens_details":{"reasoning_tokens":20}}}"#,
            [Some(100), Some(30), Some(60), None, Some(20)],
        ),
        (
            Dialect::Chat,
            r#"{"choices":[{"message":{}}],"usage":{"prompt_tokens":100,"completion_tokens":10,"total_tokens":130}}"#,
            [Some(100), Some(10), None, None, None],
        ),
        (
            Dialect::Chat,
            r#"{"choices":[{"message":{}}],"usage":{"prompt_tokens":40,"completion_tokens":10,"total_tokens":130,
            "prompt_tokens_details":{"cached_tokens":60},"reasoning_tokens":20}}"#,
            [Some(40), Some(10), Some(60), None, Some(20)],
        ),
        (
            Dialect::Chat,
            r#"{"choices":[{"message":{}}],"usage":{"prompt_tokens":40,"completion_tokens":30,"total_tokens":130,
            "prompt_tokens_details":{"audio_tokens":60}}}"#,
            [Some(40), Some(30), None, None, None],
        ),
        (
            Dialect::Chat,
            r#"{"choices":[{"message":{}}],"usage":{"prompt_tokens":100,"completion_tokens":30,"num_cached_tokens":60}}"#,
            [Some(100), Some(30), Some(60), None, None],
        ),
        (
            Dialect::Chat,
            r#"{"choices":[{"message":{}}],"usage":{"prompt_tokens":100,"completion_tokens":30,
            "prompt_token_details":{"cached_tokens":60}}}"#,
            [Some(100), Some(30), Some(60), None, None],
        ),
        (
            Dialect::Responses,
            r#"{"output":[],"usage":{"input_tokens":100,"output_tokens":30,
            "input_tokens_details":{"cached_tokens":60},"output_tokens_details":{"reasoning_tokens":20}}}"#,
            [Some(100), Some(30), Some(60), None, Some(20)],
        ),
        (
            Dialect::Anthropic,
            r#"{"type":"message","usage":{"input_tokens":15,"output_tokens":30,
            "cache_read_input_tokens":60,"cache_creation_input_tokens":25}}"#,
            [Some(15), Some(30), Some(60), Some(25), None],
        ),
        (
            Dialect::Chat,
            r#"{"choices":[{"message":{}}],"usage":{"prompt_tokens":100,"completion_tokens":30,
            "cache_read_input_tokens":60,"cache_creation_input_tokens":25}}"#,
            [Some(100), Some(30), Some(60), Some(25), None],
        ),
        (
            Dialect::Ollama,
            r#"{"done":true,"prompt_eval_count":100,"prompt_eval_cached_count":60,"eval_count":30}"#,
            [Some(100), Some(30), Some(60), None, None],
        ),
        (
            Dialect::Bedrock,
            r#"{"output":{"message":{}},"usage":{"inputTokens":15,"outputTokens":30,
            "cacheReadInputTokens":60,"cacheWriteInputTokens":25}}"#,
            [Some(15), Some(30), Some(60), Some(25), None],
        ),
        (
            Dialect::Gemini,
            r#"{"candidates":[{}],"usageMetadata":{"promptTokenCount":90,"toolUsePromptTokenCount":10,
            "cachedContentTokenCount":60,"candidatesTokenCount":10,"thoughtsTokenCount":20}}"#,
            [Some(90), Some(10), Some(60), None, Some(20)],
        ),
    ];
    for (dialect, body, counts) in cases {
        let run = decode(dialect, body);
        let usage = run.turn().usage().unwrap();
        let cache = [usage.cache_read_tokens(), usage.cache_write_tokens()];
        assert_eq!([usage.input_tokens(), usage.output_tokens(), cache[0], cache[1], usage.reasoning_tokens()], counts);
        assert_eq!((usage.total_input_tokens(), usage.total_output_tokens()), (100, 30), "{body}");
    }
}

#[test]
fn anthropics_totals_include_the_iterations_that_its_counts_leave_out() {
    let compaction =
        json!({"type": "compaction", "input_tokens": 5, "cache_read_input_tokens": 900, "output_tokens": 70});
    let message = json!({"type": "message", "input_tokens": 80, "output_tokens": 8});
    for (iterations, totals) in [(json!([compaction, message]), (985, 78)), (json!([]), (80, 8))] {
        let usage = json!({"input_tokens": 80, "output_tokens": 8, "iterations": iterations});
        let events = [
            json!({"type": "message_start", "message": {"usage": {"input_tokens": 5, "output_tokens": 1}}}),
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}),
        ];
        let run = decode(Dialect::Anthropic, sse(events));
        let usage = run.turn().usage().unwrap();
        assert_eq!((usage.total_input_tokens(), usage.total_output_tokens()), totals);
        assert_eq!((usage.input_tokens(), usage.output_tokens()), (Some(80), Some(8)));
    }
}

#[test]
fn what_continues_a_response_is_among_its_extras() {
    let anthropic = r#"{"type":"message","stop_reason":"server_timeout","stop_details":{"resumption":1}}"#;
    let gemini = r#"{"candidates":[{"finishReason":"CONTINUATION","continuationToken":"dG9r"}]}"#;
    let cases = [(Dialect::Anthropic, anthropic, r#"{"resumption":1}"#), (Dialect::Gemini, gemini, r#""dG9r""#)];
    for (dialect, body, json) in cases {
        let run = decode(dialect, body);
        let extras: Vec<_> = run.turn().choices()[0].extras().map(|extra| (extra.kind, extra.json)).collect();
        assert_eq!(extras, [(ExtraKind::FinishDetails, json)]);
    }
}

#[test]
fn raw_usage_is_put_together_where_it_comes_in_pieces() {
    let usage_of = |dialect| raw(Case::tool_turn(dialect).whole().turn().usage().unwrap());
    assert_eq!(
        usage_of(Dialect::Anthropic),
        json!({"input_tokens": 22, "cache_read_input_tokens": 8, "output_tokens": 12})
    );
    assert_eq!(usage_of(Dialect::Ollama), json!({"total_duration": 9000, "prompt_eval_count": 30, "eval_count": 12}));
    assert_eq!(
        usage_of(Dialect::Gemini),
        json!({"promptTokenCount": 30, "candidatesTokenCount": 12, "thoughtsTokenCount": 5})
    );
}

#[test]
fn a_null_erases_no_count_from_raw_usage() {
    let start = json!({"type": "message_start", "message": {"usage": {"input_tokens": 10}}});
    let end = json!({"type": "message_delta", "usage": {"input_tokens": null, "output_tokens": 2}});
    let run = decode(Dialect::Anthropic, sse([start, end]));
    assert_eq!(raw(run.turn().usage().unwrap()), json!({"input_tokens": 10, "output_tokens": 2}));
}

#[test]
fn coheres_totals_are_its_billed_units_if_it_reports_no_tokens() {
    let usage = json!({"billed_units": {"input_tokens": 5, "output_tokens": 7.0}});
    let run = decode(Dialect::Cohere, sse([json!({"type": "message-end", "delta": {"usage": usage}})]));
    let usage = run.turn().usage().unwrap();
    assert_eq!((usage.input_tokens(), usage.total_input_tokens(), usage.total_output_tokens()), (None, 5, 7));
}

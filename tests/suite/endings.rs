//! When a stream is complete, when its end is clean, and what its finish reason means.

use std::assert_matches;

use serde_json::{Value, json};
use toolstream::{BrokenReason::CutOff, Decoder, Dialect, ErrorKind, FinishReason, Quirk::*};

use crate::support::{
    run::decode,
    wire::{
        chat::{self, DONE, entry, finish, fragment},
        frame, sse,
    },
};

const CLOSED: &str = r#"{"x":1}"#;
const OPEN: &str = r#"{"x":"#;
const TRUNCATED: Option<ErrorKind> = Some(ErrorKind::Truncated);

#[test]
fn a_marker_a_reason_or_both() {
    let endings = [
        (CLOSED, "stop", DONE, None, Ok(CLOSED), None),
        (OPEN, "stop", DONE, None, Err(CutOff), None),
        ("", "stop", DONE, None, Ok("{}"), None),
        (CLOSED, "", DONE, None, Ok(CLOSED), Some(FinishReasonMissing)),
        (OPEN, "", DONE, TRUNCATED, Err(CutOff), None),
        ("", "", DONE, None, Ok("{}"), Some(FinishReasonMissing)),
        (CLOSED, "stop", "", None, Ok(CLOSED), Some(EndMarkerMissing)),
        (OPEN, "stop", "", TRUNCATED, Err(CutOff), None),
        ("", "stop", "", None, Ok("{}"), Some(EndMarkerMissing)),
        (OPEN, "length", "", None, Err(CutOff), Some(EndMarkerMissing)),
        ("", "length", "", None, Err(CutOff), Some(EndMarkerMissing)),
        (CLOSED, "", "", TRUNCATED, Ok(CLOSED), None),
        ("{}", "", "", TRUNCATED, Err(CutOff), None),
        ("", "stop", "data: {\"cho", TRUNCATED, Err(CutOff), None),
    ];
    for (arguments, reason, tail, error, verdict, quirk) in endings {
        let run = decode(Dialect::Chat, sse([entry(0, "a", "f", arguments), finish(reason)]) + tail);
        let expected = (error, vec![verdict], Vec::from_iter(quirk));
        assert_eq!((run.error_kind(), run.verdicts(), run.quirks()), expected, "{arguments:?} {reason:?} {tail:?}");
    }
}

#[test]
fn with_no_marker_the_reason_must_not_come_before_the_calls_last_entry() {
    let mut together = entry(0, "a", "f", "");
    together["choices"][0]["finish_reason"] = "tool_calls".into();
    assert_eq!(decode(Dialect::Chat, sse([&together])).verdicts(), [Ok("{}")]);

    for later in [fragment(0, "{}"), entry(0, "a", "", "")] {
        let early = sse([&together, &later]);
        let run = decode(Dialect::Chat, &early);
        assert_eq!((run.error_kind(), run.verdicts()), (TRUNCATED, vec![Err(CutOff)]));
        assert_eq!(decode(Dialect::Chat, early + DONE).verdicts(), [Ok("{}")]);
    }
}

#[test]
fn with_no_marker_every_choice_needs_a_reason() {
    let second = |reason| json!({"choices": [{"index": 1, "delta": {"content": "b"}, "finish_reason": reason}]});
    assert_eq!(decode(Dialect::Chat, sse([finish("stop"), second("")])).error_kind(), TRUNCATED);
    assert_eq!(decode(Dialect::Chat, sse([finish("stop"), second("stop")])).error_kind(), None);
    assert_eq!(decode(Dialect::Chat, sse([json!({"object": "chat.completion.chunk"})])).error_kind(), TRUNCATED);
}

#[test]
fn a_call_that_was_closed_while_open_needs_a_reason_too() {
    let block = json!({"type": "tool_use", "id": "a", "name": "f"});
    for (text, error) in [(OPEN, TRUNCATED), ("[]", None)] {
        let events = [
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": text}}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_stop"}),
        ];
        assert_eq!(decode(Dialect::Anthropic, sse(events)).error_kind(), error, "{text}");
    }
}

#[test]
fn a_whole_reply_is_complete_without_a_reason() {
    for (arguments, verdict) in [("", Ok("{}")), (OPEN, Err(CutOff))] {
        let call = json!({"id": "a", "function": {"name": "f", "arguments": arguments}});
        let run = decode(Dialect::Chat, json!({"choices": [{"message": {"tool_calls": [call]}}]}).to_string());
        assert_eq!((run.error_kind(), run.verdicts(), run.quirks()), (None, vec![verdict], vec![]));
    }
}

#[test]
fn the_last_reason_wins_except_that_stop_replaces_none() {
    for (reasons, kept) in [(["length", "stop"], "length"), (["stop", "length"], "length"), (["tool_calls", "x"], "x")]
    {
        let run = decode(Dialect::Chat, sse(reasons.map(finish)) + &sse([finish("")]) + DONE);
        assert_eq!(run.turn().finish().unwrap().word(), kept);
    }
}

#[test]
fn a_later_reason_does_not_vouch_for_a_call_that_was_interrupted() {
    for (arguments, verdict) in [("", Err(CutOff)), (r#"{"x":1}"#, Ok(r#"{"x":1}"#))] {
        let chunks =
            [entry(0, "a", "f", arguments), entry(1, "b", "f", arguments), finish("length"), finish("tool_calls")];
        assert_eq!(decode(Dialect::Chat, sse(chunks) + DONE).verdicts(), [verdict; 2]);
    }
}

#[test]
fn a_quoted_null_is_no_reason() {
    let chunks = sse(vec![json!({"choices": [{"delta": {"content": "a"}, "finish_reason": "null"}]}); 3]);
    assert_eq!(decode(Dialect::Chat, &chunks).error_kind(), Some(ErrorKind::Truncated));
    let last = json!({"choices": [{"delta": {"content": "a"}, "finish_reason": "stop"}]});
    assert_eq!(decode(Dialect::Chat, chunks + &sse([last])).turn().finish().unwrap().word(), "stop");
}

#[test]
fn stop_means_tool_calls_only_in_the_choice_that_has_them() {
    let other = json!({"choices": [{"index": 1, "delta": {"content": "b"}, "finish_reason": "stop"}]});
    let run = decode(Dialect::Chat, chat::stream([other, entry(0, "a", "f", CLOSED)]));
    let reasons: Vec<_> = run.turn().choices().iter().map(|choice| choice.finish().unwrap().reason()).collect();
    assert_eq!(reasons, [FinishReason::ToolCalls, FinishReason::Stop]);
}

#[test]
fn each_dialects_words_mean_the_same() {
    use FinishReason::*;
    let check = |dialect, event: fn(&str) -> Value, words: &[(&str, FinishReason)]| {
        for &(word, reason) in words.iter().chain(&[("brand_new", Other)]) {
            let turn = decode(dialect, frame(dialect, &[event(word)])).outcome.unwrap();
            assert_eq!(turn.finish().map(|finish| (finish.word(), finish.reason())), Some((word, reason)));
        }
    };
    check(
        Dialect::Chat,
        finish,
        &[
            ("stop", Stop),
            ("eos", Stop),
            ("end", Stop),
            ("length", TokenLimit),
            ("content_filter", Filtered),
            ("RECITATION", Filtered),
            ("function_call_filter: MALFORMED_FUNCTION_CALL", MalformedCall),
        ],
    );
    check(
        Dialect::Responses,
        |word| json!({"type": "response.incomplete", "response": {"incomplete_details": {"reason": word}}}),
        &[("max_output_tokens", TokenLimit), ("content_filter", Filtered)],
    );
    check(
        Dialect::Anthropic,
        |word| json!({"type": "message_delta", "delta": {"stop_reason": word}}),
        &[
            ("stop_sequence", Stop),
            ("pause_turn", Paused),
            ("compaction", Paused),
            ("max_tokens", TokenLimit),
            ("refusal", Filtered),
            ("sensitive", Filtered),
        ],
    );
    check(
        Dialect::Gemini,
        |word| json!({"candidates": [{"finishReason": word.parse::<u8>().map_or(json!(word), Value::from)}]}),
        &[
            ("STOP", Stop),
            ("1", Stop),
            ("2", TokenLimit),
            ("MAX_TOKENS", TokenLimit),
            ("CONTINUATION", TokenLimit),
            ("SAFETY", Filtered),
            ("ESCALATION", Filtered),
            ("MALFORMED_RESPONSE", Failed),
            ("MISSING_THOUGHT_SIGNATURE", Failed),
        ],
    );
    check(
        Dialect::Ollama,
        |word| json!({"done": true, "done_reason": word}),
        &[("stop", Stop), ("length", TokenLimit)],
    );
    check(
        Dialect::Cohere,
        |word| json!({"type": "message-end", "delta": {"finish_reason": word}}),
        &[("COMPLETE", Stop), ("STOP_SEQUENCE", Stop), ("MAX_TOKENS", TokenLimit), ("TIMEOUT", Failed)],
    );
    check(
        Dialect::Bedrock,
        |word| json!({"messageStop": {"stopReason": word}}),
        &[
            ("end_turn", Stop),
            ("guardrail_intervened", Filtered),
            ("malformed_tool_use", MalformedCall),
            ("malformed_model_output", MalformedCall),
        ],
    );
}

#[test]
fn a_gemini_prompt_is_blocked_only_for_a_stated_reason() {
    for (word, reason) in [("SAFETY", FinishReason::Filtered), ("BLOCKED_REASON_UNSPECIFIED", FinishReason::Stop)] {
        let reply = json!({"candidates": [{"finishReason": "STOP"}], "promptFeedback": {"blockReason": word}});
        assert_eq!(decode(Dialect::Gemini, reply.to_string()).turn().finish().unwrap().reason(), reason);
    }
}

#[test]
fn a_word_for_a_servers_own_failure_completes_the_stream_but_not_cleanly() {
    for word in ["abort", "network_error", "insufficient_system_resource", "overloaded_error"] {
        let run = decode(Dialect::Chat, sse([entry(0, "a", "f", ""), finish(word)]) + DONE);
        assert_eq!((run.error_kind(), run.verdicts()), (None, vec![Err(CutOff)]));
        assert_eq!(run.turn().finish().unwrap().reason(), FinishReason::Failed);
    }
}

#[test]
fn a_native_interruption_outranks_a_gateways_normal_word() {
    let cases = [
        ("max_output_tokens", FinishReason::TokenLimit, Err(CutOff)),
        ("network_error", FinishReason::Failed, Err(CutOff)),
        ("MALFORMED_RESPONSE", FinishReason::Failed, Err(CutOff)),
        ("SAFETY", FinishReason::Filtered, Err(CutOff)),
        ("MALFORMED_FUNCTION_CALL", FinishReason::MalformedCall, Err(CutOff)),
        ("completed", FinishReason::ToolCalls, Ok("{}")),
    ];
    for (native, reason, verdict) in cases {
        for (word, repeats) in [("tool_calls", 0), ("tool_calls", 1), ("stop", 0), ("stop", 1)] {
            let last = json!({"choices": [{"delta": {}, "finish_reason": word, "native_finish_reason": native}]});
            let run =
                decode(Dialect::Chat, sse([entry(0, "a", "f", ""), last]) + &sse(vec![finish(word); repeats]) + DONE);
            assert_eq!(run.turn().finish().map(|finish| (finish.word(), finish.reason())), Some((word, reason)));
            assert_eq!(run.verdicts(), [verdict]);
        }
    }
}

#[test]
fn an_error_counts_under_the_other_names_that_servers_give_it() {
    let body = |last: Value| {
        let mut sound = entry(0, "a", "f", "");
        (sound["error_code"], sound["error_message"]) = (0.into(), Value::Null);
        sound["base_resp"] = json!({"status_code": 0, "status_msg": ""});
        sse([&sound, &sound, &sound, &last]) + DONE
    };
    let cases = [
        (json!({"message": "No.", "error_code": 7}), Some("7")),
        (json!({"type": "error", "message": "No."}), None),
        (json!({"choices": null, "error_message": "No."}), None),
        (json!({"base_resp": {"status_code": 7, "status_msg": "No."}}), Some("7")),
        (json!({"statusCode": 429, "message": "No."}), Some("429")),
        (json!({"code": 500, "message": "No."}), Some("500")),
        (json!({"choices": null, "status_code": "50507", "msg": "No."}), Some("50507")),
        (json!({"choices": [], "code": 500, "message": "No."}), Some("500")),
        (json!({"base_resp": {"status_code": "7", "status_msg": "No."}}), Some("7")),
        (json!({"text": "[DONE]", "error_code": "Arts.429", "error_msg": "No."}), Some("Arts.429")),
        (json!({"message": "No.", "code": "Throttling"}), Some("Throttling")),
        (json!({"detail": "No."}), None),
        (json!({"choices": [{"finish_reason": "error_finish"}], "message": "No."}), None),
    ];
    for (last, code) in cases {
        let run = decode(Dialect::Chat, body(last));
        assert_eq!(run.error().provider().map(|error| (error.message(), error.code())), Some(("No.", code)));
        assert_eq!(run.verdicts(), [Err(CutOff)]);
    }
    let harmless = [
        json!({"status": 200}),
        json!({"code": 500, "choices": [{}]}),
        json!({"a": 1, "detail": "Wait."}),
        json!({"code": "print(1)"}),
        json!({"code": "Success", "message": "Done."}),
        json!({"error_code": "0000", "error_msg": "Done."}),
        json!({"error_code": "200", "error_msg": "Done."}),
        json!({"error_code": "fine", "error_msg": ""}),
        json!({"status": "queued", "message": "Wait."}),
    ];
    for last in harmless.into_iter().chain([finish("stop")]) {
        assert_eq!(decode(Dialect::Chat, body(last)).verdicts(), [Ok("{}")]);
    }
}

#[test]
fn a_response_that_does_not_end_the_turn_is_paused_unless_it_has_calls() {
    let call = json!([{"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}]);
    let cases = [
        (json!(false), json!([]), FinishReason::Paused),
        (json!(false), call, FinishReason::ToolCalls),
        (json!(null), json!([]), FinishReason::Stop),
    ];
    for (end_turn, output, reason) in cases {
        let reply = json!({"status": "completed", "end_turn": end_turn, "output": output});
        assert_eq!(decode(Dialect::Responses, reply.to_string()).turn().finish().unwrap().reason(), reason);
    }
}

#[test]
fn a_reason_may_be_spelled_with_escapes() {
    let run = decode(Dialect::Chat, sse([entry(0, "a", "f", ""), finish("stop")]).replace("stop", r"st\u006fp") + DONE);
    assert_eq!((run.error_kind(), run.verdicts()), (None, vec![Ok("{}")]));
}

#[test]
fn a_payload_counts_as_soon_as_it_is_whole_and_nothing_counts_after_the_end() {
    let mut decoder = Decoder::new(Dialect::Chat);
    assert_eq!(decoder.feed(format!("data: {}\n", chat::text("a")).as_bytes()).len(), 2);
    assert!(!decoder.is_done());
    decoder.feed(DONE.as_bytes());
    assert!(decoder.is_done());
    assert_eq!(decoder.feed(sse([chat::text("b")]).as_bytes()).len(), 0);
    assert_eq!(decoder.feed(b"data: \xff{\n\n").len(), 0);
    assert_eq!(decoder.finish().unwrap().text(), "a");
}

#[test]
fn an_errors_own_payload_counts_and_nothing_after_it() {
    let mut failing = chat::text("a");
    failing["error"] = json!({"message": "no"});
    let run = decode(Dialect::Chat, chat::stream([entry(0, "a", "f", ""), failing, chat::text("b")]));
    assert_eq!((run.error_kind(), &*run.turn().text()), (Some(ErrorKind::Provider), "a"));
    assert_eq!(run.verdicts(), [Err(CutOff)]);

    let mut sound = chat::text("a");
    sound["error"] = Value::Null;
    assert_eq!(decode(Dialect::Chat, chat::stream([sound])).error_kind(), None);
}

#[test]
fn the_error_counts_as_the_last_event_of_every_later_call() {
    let mut decoder = Decoder::new(Dialect::Chat);
    let events = decoder.feed((sse([chat::text("a")]) + "data: {]\n\n").as_bytes());
    assert_eq!((events.len(), events.map(|event| event.is_ok()).collect()), (3, vec![true, true, false]));
    assert_matches!(decoder.feed(b"").collect::<Vec<_>>()[..], [Err(_)]);
    assert_matches!(decoder.feed_payload(b"{}").collect::<Vec<_>>()[..], [Err(_)]);
    assert_matches!(decoder.feed_eof().collect::<Vec<_>>()[..], [Err(_)]);
}

#[test]
fn azures_first_chunk_counts_as_any_chunk_without_a_choice() {
    for chunk in [json!({"choices": [], "prompt_filter_results": []}), json!({"object": "chat.completion.chunk"})] {
        let body = sse([chunk]);
        assert_eq!(Dialect::detect(body.as_bytes()), Some(Dialect::Chat));
        assert_eq!(decode(Dialect::Chat, &body).error_kind(), TRUNCATED);
        assert_eq!(decode(Dialect::Chat, body + DONE).error_kind(), None);
    }
    let error = r#"{"message":"blocked","prompt_filter_results":[]}"#;
    assert_eq!(decode(Dialect::Chat, error).error_kind(), Some(ErrorKind::Provider));
    let reply = br#"{"status":"completed","output":[],"prompt_filter_results":[]}"#;
    assert_eq!(Dialect::detect(reply), Some(Dialect::Responses));
}

#[test]
fn a_whole_reply_may_hold_an_empty_delta() {
    let run = decode(Dialect::Chat, r#"{"choices":[{"delta":{"content":""},"message":{"content":"Hi"}}]}"#);
    assert_eq!((run.error_kind(), run.quirks()), (None, vec![]));
    assert_eq!(run.turn().text(), "Hi");
}

#[test]
fn a_whole_message_does_not_complete_a_stream_that_goes_on() {
    let reply = json!({"choices": [{"message": {"content": "Hi"}}]});
    let run = decode(Dialect::Chat, sse([reply, entry(0, "a", "f", "")]));
    assert_eq!((run.error_kind(), run.verdicts()), (TRUNCATED, vec![Err(CutOff)]));
}

#[test]
fn a_reply_that_more_payloads_follow_is_a_stream_and_needs_an_end() {
    let reply = r#"{"choices":[{"message":{"content":"a"}}]}"#;
    assert_eq!(decode(Dialect::Chat, reply).error_kind(), None);
    let longer = format!("{reply}\n{}\n", chat::text("b"));
    assert_eq!(decode(Dialect::Chat, longer).error_kind(), Some(ErrorKind::Truncated));
}

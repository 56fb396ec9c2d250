//! Bad input gets an error that names its cause, and never an empty success.

use toolstream::{Decoder, Dialect, ErrorKind};

use crate::support::{
    case::{Case, test_each_dialect},
    run::{decode, run},
    wire::{aws_frame, aws_prelude, chat, sse},
};

test_each_dialect!(a_body_that_is_no_response_is_named);
fn a_body_that_is_no_response_is_named(dialect: Dialect) {
    let bodies: [(&[u8], ErrorKind, &str); 9] = [
        (b"", ErrorKind::Truncated, "no events"),
        (b" \r\n", ErrorKind::Truncated, "no events"),
        (b": waiting\n\n", ErrorKind::Truncated, "no events"),
        (b"\n<html><title>502 Bad Gateway</title></html>", ErrorKind::Malformed, "502 Bad Gateway"),
        (b"upstream connect error", ErrorKind::Malformed, "upstream connect error"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x03\0\0\0\0\0\0\0\0\0", ErrorKind::Malformed, "gzip"),
        (b"\xff\xfed\0a\0t\0a\0:\0 \0", ErrorKind::Malformed, "UTF-16"),
        (b"data: {\"unheard\":1}\n\ndata: [DONE]\n\n", ErrorKind::Malformed, "unheard"),
        (br#"{"detail":"Not Found"}"#, ErrorKind::Provider, "Not Found"),
    ];
    for (body, kind, words) in bodies {
        let run = decode(dialect, body);
        assert_eq!(run.error_kind(), Some(kind), "{}", body.escape_ascii());
        assert!(run.error().to_string().contains(words), "{}", run.error());
        assert_eq!(run.turn().choices(), []);
    }
    for body in ["{}", "[]", "null", "data: {}\n\n"] {
        assert!(decode(dialect, body).outcome.is_err(), "{body}");
    }
}

test_each_dialect!(another_dialects_response_is_named);
fn another_dialects_response_is_named(dialect: Dialect) {
    for case in Case::all().filter(|case| case.dialect != dialect && case.is_complete()) {
        let error = Decoder::new(dialect).decode(&case.body).expect_err(&case.name);
        assert_eq!((error.kind(), error.looks_like()), (ErrorKind::Malformed, Some(case.dialect)), "{}", case.name);
        assert!(error.to_string().contains(&format!("looks like the {} dialect", case.dialect)), "{error}");
    }
}

#[test]
fn the_dialect_is_recognised_from_the_body() {
    for case in Case::all().filter(Case::is_complete) {
        assert_eq!(Dialect::detect(&case.body), Some(case.dialect), "{}", case.name);
        assert_eq!(run(Decoder::detecting(), case.body.chunks(61)), case.whole(), "{}", case.name);
    }
    for body in ["", "data: {\"cho", "<html>", r#"{"error":{"message":"no"}}"#] {
        assert_eq!(Dialect::detect(body.as_bytes()), None, "{body}");
    }
}

#[test]
fn dialects_are_parsed_by_name() {
    assert!(Dialect::ALL.iter().all(|&dialect| dialect.to_string().parse() == Ok(dialect)));
    assert!("openai".parse::<Dialect>().unwrap_err().to_string().contains("chat responses anthropic"));
}

#[test]
fn a_provider_error_keeps_its_message_code_type_and_body() {
    let refused = "The request was refused.";
    let errors = [
        (
            "chat/error-unsupported-tool-choice.json",
            refused,
            Some("unsupported_tool_choice"),
            Some("invalid_request_error"),
        ),
        ("chat/error-invalid-messages.json", refused, Some("invalid_messages"), Some("invalid_request_error")),
        ("responses/error-event.sse", "Try again.", Some("server_error"), None),
        ("anthropic/error-in-stream.sse", "Overloaded", None, Some("overloaded_error")),
        ("gemini/error-body.json", "The model is overloaded.", Some("503"), Some("UNAVAILABLE")),
        ("ollama/error-in-stream.ndjson", "the model runner stopped", None, None),
        ("cohere/error-body.json", "invalid request: no messages", None, None),
        ("bedrock/exception.bin", "Too many tokens.", None, Some("throttlingException")),
    ];
    for (name, message, code, kind) in errors {
        let run = Case::named(name).whole();
        let error = run.error().provider().unwrap();
        assert_eq!((error.message(), error.code(), error.kind()), (message, code, kind), "{name}");
        assert!(error.body().starts_with('{') && error.body().contains(message), "{name}");
    }
}

#[test]
fn a_payload_that_does_not_parse_is_never_skipped() {
    let good = sse([chat::entry(0, "a", "pay", r#"{"cents":1"#), chat::fragment(0, "0"), chat::fragment(0, "0")]);
    let body = format!("{good}data: {{\"choices\":?}}\n\n{}", chat::stream([chat::fragment(0, "}")]));
    let run = decode(Dialect::Chat, &body);
    assert_eq!(
        (run.error_kind(), run.error().offset()),
        (Some(ErrorKind::Malformed), body.find('?').map(|at| at as u64))
    );
    assert_eq!(run.error().excerpt(), Some("{\"choices\":?"));
    assert!(run.verdicts()[0].is_err());
}

#[test]
fn a_choice_index_must_be_usable() {
    for index in ["-1", "4294967296"] {
        let body = sse([format!(r#"{{"choices":[{{"index":{index},"delta":{{"content":"a"}}}}]}}"#)]) + chat::DONE;
        assert_eq!(decode(Dialect::Chat, body).error_kind(), Some(ErrorKind::Malformed), "{index}");
    }
}

#[test]
fn an_error_is_short_and_cannot_drive_a_terminal() {
    let page = decode(Dialect::Chat, format!("<html>\x1b[2J\n{}", "x".repeat(5000)));
    assert_eq!(page.error().excerpt().unwrap().len(), 160);
    let provider = decode(Dialect::Chat, r#"{"error":{"message":"\u001b[2J\nforged","code":"\u009b"}}"#);
    assert!(![page, provider].iter().any(|run| run.error().to_string().contains(char::is_control)));
}

#[test]
fn no_flipped_bit_gets_past_bedrocks_checksums() {
    let case = Case::named("bedrock/block-stop-missing.bin");
    for at in 0..case.body.len() {
        let mut body = case.body.clone();
        body[at] ^= 1 << (at % 8);
        assert_eq!(case.decoder().decode(&body).map_err(|error| error.kind()), Err(ErrorKind::Malformed), "at {at}");
    }
}

#[test]
fn bedrock_frames_that_make_no_sense_are_malformed() {
    let not_json = aws_frame(&[(":event-type", "messageStop")], "{?}");
    for body in [aws_prelude(15, 0), aws_prelude(20, 5), aws_prelude(200_000, 150_000), not_json] {
        assert_eq!(decode(Dialect::Bedrock, body).error_kind(), Some(ErrorKind::Malformed));
    }
    let failure = aws_frame(&[(":message-type", "error"), (":error-code", "Internal"), (":error-message", "Oops")], "");
    assert_eq!(decode(Dialect::Bedrock, failure).error().to_string(), "provider error: Oops (Internal)");
}

#[test]
fn a_payload_does_not_go_on_past_its_line() {
    let deep = "[".repeat(200) + "\n" + &"]".repeat(200);
    for (before, after) in [
        ("{\n", r#""choices":[]}"#),
        (r#"{"choices":[],"x":[1,"#, "\r2]}"),
        (r#"{"choices":[],"x":{"a""#, "\n:1}}"),
        (r#"{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"#, &format!("{deep}}}}}]}}}}]}}")),
        (r#"{"choices":[]}"#, "x"),
    ] {
        let run = decode(Dialect::Chat, format!("data: {before}{after}\n\ndata: [DONE]\n\n"));
        assert_eq!(run.error_kind(), Some(ErrorKind::Malformed), "{before}{after}");
    }
}

#[test]
fn a_leading_type_needs_its_comma() {
    let run = decode(Dialect::Anthropic, "data: {\"type\":\"message_stop\"{\"a\":1}\n\n");
    assert_eq!(run.error_kind(), Some(ErrorKind::Malformed));
}

#[test]
fn members_that_once_spanned_two_data_lines_still_need_both() {
    let event = |field| format!("data: {{\"id\":\"x\",\n{field}\"model\":\"m\",\"choices\":[{{\"delta\":{{}}}}]}}\n\n");
    let run = decode(Dialect::Chat, event("data: ") + &event("") + "data: [DONE]\n\n");
    assert_eq!(run.error_kind(), Some(ErrorKind::Malformed));
}

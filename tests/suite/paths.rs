//! Gemini's `partialArgs`: arguments that arrive as values at JSON paths.

use serde_json::{Value, json};
use toolstream::{BrokenReason, BrokenReason::*, Dialect, ErrorKind, Quirk::*};

use crate::support::{
    run::{Run, decode},
    wire::sse,
};

fn event(call: Value) -> Value {
    json!({"candidates": [{"content": {"parts": [{"functionCall": call}]}}]})
}

fn open() -> Value {
    event(json!({"name": "f", "willContinue": true}))
}

fn close() -> Value {
    event(json!({}))
}

fn finish(reason: &str) -> Value {
    json!({"candidates": [{"finishReason": reason}]})
}

fn set_piece(path: &str, value: Value, continues: bool) -> Value {
    let field = match value {
        Value::String(_) => "stringValue",
        Value::Bool(_) => "boolValue",
        Value::Null => "nullValue",
        _ => "numberValue",
    };
    event(json!({"partialArgs": [{"jsonPath": path, field: value, "willContinue": continues}], "willContinue": true}))
}

fn set(path: &str, value: impl Into<Value>) -> Value {
    set_piece(path, value.into(), false)
}

fn end(path: &str) -> Value {
    event(json!({"partialArgs": [{"jsonPath": path}], "willContinue": true}))
}

fn call(values: &[Value]) -> Run {
    decode(Dialect::Gemini, sse([&[open()], values, &[close(), finish("STOP")]].concat()))
}

#[track_caller]
fn assert_in_order(values: &[Value], text: &str) {
    let run = call(values);
    assert_eq!((run.verdicts(), run.quirks()), (vec![Ok(text)], vec![]));
}

#[track_caller]
fn assert_reordered(values: &[Value], expected: Value) {
    let run = call(values);
    assert_eq!(run.turn().tool_calls().next().unwrap().unwrap().parse::<Value>().unwrap(), expected);
    assert_eq!(run.quirks(), [FragmentsReplaced]);
}

#[track_caller]
fn assert_broken(values: &[Value], reason: BrokenReason) {
    assert_eq!(call(values).verdicts(), [Err(reason)], "{values:?}");
}

#[test]
fn paths_in_order_give_text_in_that_order() {
    assert_in_order(&[], "{}");
    assert_in_order(&[set("$.z", 1.5), set("$.y", ""), set("$.x", false)], r#"{"z":1.5,"y":"","x":false}"#);
    assert_in_order(&[set("$.a", "x"), set("$.b", "y"), set("$.c", ())], r#"{"a":"x","b":"y","c":null}"#);
    assert_in_order(
        &[
            set("$.a[0].b", 1),
            set("$.a[0].c[0][0]", "x"),
            set("$.a[0].c[1][0]", 2),
            set("$.a[1].b", 3),
            set("$.d.b", 4),
        ],
        r#"{"a":[{"b":1,"c":[["x"],[2]]},{"b":3}],"d":{"b":4}}"#,
    );
}

#[test]
fn an_entry_with_no_value_is_an_empty_container_unless_it_ends_something() {
    assert_in_order(&[end("${}")], "{}");
    assert_in_order(&[end("$.a[]"), end("$.b{}"), end("${}")], r#"{"a":[],"b":{}}"#);
    assert_in_order(
        &[end("$.a[0][]"), set("$.a[1][0]", "x"), end("$.a[1][0]"), end("$.a[1][]"), end("$.a[2]{}"), end("$.a[]")],
        r#"{"a":[[],["x"],{}]}"#,
    );
    assert_reordered(
        &[set("$.a[0]", 1), set("$.b", "x"), end("$.a[]"), set("$.c", ()), end("$.c"), end("$.b"), end("$.d[]")],
        json!({"a": [1], "b": "x", "c": null, "d": []}),
    );
    assert_reordered(&[end("$.a[]"), set("$.a[0]", 1)], json!({"a": [1]}));
    assert_in_order(&[event(json!({"args": {"a": [1]}, "willContinue": true})), end("$.a[]")], r#"{"a":[1]}"#);
    assert_broken(&[end("$.a[1][]")], Malformed);
    assert_broken(&[end("$.a")], Malformed);
}

#[test]
fn pieces_of_a_string_are_joined_and_escaped() {
    let pieces = [set_piece("$.a", "say \"".into(), true), set_piece("$.a", "\\\n".into(), true), set("$.a", "é")];
    assert_in_order(&pieces, r#"{"a":"say \"\\\né"}"#);

    let halves = sse([open(), set_piece("$.a", "HIGH".into(), true), set("$.a", "LOW"), set("$.b", "HIGH"), close()]);
    let run = decode(Dialect::Gemini, halves.replace("HIGH", r"\ud83d").replace("LOW", r"\ude00"));
    assert_eq!(run.verdicts(), [Ok("{\"a\":\"😀\",\"b\":\"\u{fffd}\"}")]);
}

#[test]
fn keys_may_be_quoted() {
    let keys = [
        ("$['a.b[0]']", "a.b[0]"),
        (r#"$["it's"]"#, "it's"),
        (r"$['it\'s']", "it's"),
        (r#"$['"']"#, "\""),
        (r#"$["\"\n\u00e9"]"#, "\"\né"),
        ("$.['a']", "a"),
        ("$['']", ""),
        ("$.çay-saati", "çay-saati"),
    ];
    for (path, key) in keys {
        assert_in_order(&[set(path, 1)], &json!({key: 1}).to_string());
    }
    assert_in_order(&[set("$.a['b'].c", 1)], r#"{"a":{"b":{"c":1}}}"#);
}

#[test]
fn a_path_may_go_back_to_an_earlier_place() {
    assert_reordered(&[set("$.a.x", 1), set("$.b", 2), set("$.a.y", 3)], json!({"a": {"x": 1, "y": 3}, "b": 2}));
    assert_reordered(
        &[set("$.a", "x"), set("$.b", "y"), set("$.a", "z"), set("$.c", 1)],
        json!({"a": "xz", "b": "y", "c": 1}),
    );
    assert_reordered(
        &[set("$.a.x", 1), set("$.b.x", 2), set("$.a.y", 3)],
        json!({"a": {"x": 1, "y": 3}, "b": {"x": 2}}),
    );
    assert_reordered(&[set("$.a[0]", 1), set("$.a[1]", 2), set("$.a[0]", 3)], json!({"a": [3, 2]}));
    assert_reordered(&[set("$.a[0]", 1), set("$.b", 2), set("$.a[1]", 3)], json!({"a": [1, 3], "b": 2}));
    assert_reordered(&[set("$.a", 1), set("$.a", 2)], json!({"a": 2}));
    assert_reordered(&[set("$.a", 1), set("$.a", "x")], json!({"a": "x"}));
    assert_reordered(&[set("$.a", "x"), set("$.a", 1)], json!({"a": 1}));
    assert_reordered(&[set("$.a", ()), set("$.a.b", 1)], json!({"a": {"b": 1}}));
    assert_reordered(&[set("$.a.b", 1), set("$.a", 2)], json!({"a": 2}));
}

#[test]
fn a_path_that_cannot_be_followed_breaks_the_call_for_good() {
    let skipping = ["$.a[1]", "$.a[4000000000]", "$.a[99999999999999999999999]", "$.a[-1]"];
    for path in skipping.into_iter().chain(["a", "$", "$a", "$.a[", "$.a[x]", "$['a", "$['a'", r"$['\q']"]) {
        assert_broken(&[set(path, 1), set("$.b", 2)], Malformed);
    }
    assert_broken(&[set("$.a", 1), set("$.a.b", 2)], Malformed);
    assert_broken(&[set("$.a.b", 1), set("$.a[0]", 2)], Malformed);
    assert_broken(&[set("$.a", json!([1]))], Malformed);
    assert_broken(&[set("$[0]", 1)], NotAnObject);
}

#[test]
fn a_call_does_not_run_without_a_value_that_was_sent() {
    let entry = |entry: Value| event(json!({"partialArgs": [entry], "willContinue": true}));
    assert_broken(&[set("$.a", "x"), entry(json!({"stringValue": "y"}))], Malformed);
    assert_broken(&[set("$.a", "x"), entry(json!({"jsonPath": "$.b", "listValue": [1]}))], Malformed);
    assert_in_order(&[set("$.a", "x"), entry(json!({"jsonPath": "$.a", "note": 1})), entry(json!({}))], r#"{"a":"x"}"#);

    let whole = [event(json!({"args": {"c": 1}, "willContinue": true}))];
    let reordered = [set("$.a", 1), set("$.b", 2), set("$.a", 3)];
    assert_broken(&[&whole[..], &reordered].concat(), Ambiguous);
    assert_broken(&[&reordered[..], &whole].concat(), Ambiguous);
    assert_broken(&[whole[0].clone(), set("$.b[1]", 1)], Ambiguous);
    assert_broken(&[&[set("$.o['$serde_json::private::RawValue']", "1")], &reordered[..]].concat(), Malformed);

    let half = sse([open(), set_piece("$.a", "HIGH".into(), true), set("$.b", "y"), close(), finish("STOP")]);
    assert_eq!(decode(Dialect::Gemini, half.replace("HIGH", r"\ud83d")).verdicts(), [Err(Malformed)]);
}

#[test]
fn a_lone_line_that_leaves_a_call_open_is_no_whole_reply() {
    for line in [open(), json!({"response": open()}), json!({"candidates": open()["candidates"], "response": null})] {
        let run = decode(Dialect::Gemini, format!("{line}\n"));
        assert_eq!((run.error_kind(), run.verdicts()), (Some(ErrorKind::Truncated), vec![Err(CutOff)]));
    }
}

#[test]
fn a_call_that_ended_empty_gives_way_to_a_broken_one_if_its_arguments_follow() {
    let part = json!({"functionCall": {"name": "f", "id": "a", "args": {}}, "thoughtSignature": "S"});
    let whole = json!({"candidates": [{"content": {"parts": [part]}}]});
    let cases = [
        (set("$.a", 1), Err(Malformed)),
        (event(json!({"name": "", "args": {"a": 1}})), Err(Malformed)),
        (event(json!({"args": "{}"})), Ok("{}")),
        (event(json!({"args": "null"})), Ok("{}")),
        (end("$.a[]"), Err(Malformed)),
        (end("${}"), Ok("{}")),
        (end("$.a"), Ok("{}")),
    ];
    for (late, verdict) in cases {
        let run = decode(Dialect::Gemini, sse([&whole, &late, &late, &finish("STOP")]));
        assert_eq!(
            (run.error_kind(), run.calls(), run.quirks()),
            (None, vec![("a", "f", verdict)], vec![FragmentAfterEnd])
        );
        assert_eq!(serde_json::to_value(run.turn().replay()).unwrap()[0]["parts"], json!([part]));
    }
}

#[test]
fn a_path_may_be_as_deep_as_arguments_may() {
    let path = |depth| format!("${}", ".a".repeat(depth));
    assert!(call(&[set(&path(127), 1)]).verdicts()[0].is_ok());
    assert_broken(&[set(&path(128), 1)], TooDeep);
}

#[test]
fn a_call_is_open_until_a_closing_part_the_next_call_or_a_clean_end() {
    let after = |rest: &[Value]| decode(Dialect::Gemini, sse([&[open(), set("$.a", 1)], rest].concat()));
    let good = Ok(r#"{"a":1}"#);
    assert_eq!(after(&[]).verdicts(), [Err(CutOff)]);
    assert_eq!(after(&[finish("MAX_TOKENS")]).verdicts(), [Err(CutOff)]);
    assert_eq!(after(&[finish("STOP")]).verdicts(), [good]);
    assert_eq!(after(&[close()]).verdicts(), [good]);
    assert_eq!(after(&[open()]).verdicts(), [good, Err(CutOff)]);

    let late = after(&[close(), set("$.b", 2)]);
    assert_eq!((late.verdicts(), late.quirks()), (vec![good], vec![FragmentAfterEnd]));
}

#[test]
fn an_unfinished_string_waits_for_a_clean_end() {
    let ending = |value: Value, reason| {
        decode(Dialect::Gemini, sse([open(), set_piece("$.a", value, true), close(), finish(reason)]))
    };
    assert_eq!(ending("x".into(), "MAX_TOKENS").verdicts(), [Err(CutOff)]);
    assert_eq!(ending("x".into(), "STOP").verdicts(), [Ok(r#"{"a":"x"}"#)]);
    assert_eq!(ending(1.into(), "MAX_TOKENS").verdicts(), [Ok(r#"{"a":1}"#)]);
}

#[test]
fn a_new_key_in_an_object_that_was_left_joins_the_old_ones() {
    let run = call(&[set("$.a.x", 1), set("$.b", 2), set("$.a.y", 3)]);
    assert_eq!((run.verdicts(), run.quirks()), (vec![Ok(r#"{"a":{"x":1,"y":3},"b":2}"#)], vec![FragmentsReplaced]));
}

//! Each fixture gives its expected result, events and quirks.

use std::{env, fs};

use serde_json::{Value, json};
use toolstream::{BrokenCall, CallKind, Choice, Dialect, ErrorKind, ToolCall};

use crate::support::case::{Case, test_each_dialect};

test_each_dialect!(results_are_as_expected);
fn results_are_as_expected(dialect: Dialect) {
    for case in Case::of(dialect) {
        let (run, Case { name, expected, .. }) = (case.whole(), &case);
        let outcome = match run.error_kind() {
            None => "complete",
            Some(ErrorKind::Provider) => "provider_error",
            Some(ErrorKind::Truncated) => "truncated",
            Some(ErrorKind::Malformed) => "malformed",
            Some(other) => panic!("{name}: {other:?}"),
        };
        assert_eq!(outcome, expected["outcome"], "{name}");

        let choices = run.turn().choices().iter().map(choice_json);
        assert_eq!(filled(choices), filled(expected["choices"].as_array().unwrap().iter().cloned()), "{name}");

        let usage = run.turn().usage().map_or_default(|usage| [usage.input_tokens(), usage.output_tokens()]);
        assert_eq!(usage, ["input_tokens", "output_tokens"].map(|count| expected["usage"][count].as_u64()), "{name}");

        let replay = serde_json::to_string(&run.turn().replay()).unwrap();
        for value in expected["replayed"].as_array().into_iter().flatten() {
            assert!(replay.contains(value.as_str().unwrap()), "{name}: {value} is not in {replay}");
        }
    }
}

test_each_dialect!(events_and_quirks_match_their_snapshots);
fn events_and_quirks_match_their_snapshots(dialect: Dialect) {
    for case in Case::of(dialect) {
        let (trace, path) = (case.whole().trace(), case.path.with_extension("events"));
        if env::var_os("UPDATE_EVENTS").is_some() {
            fs::write(&path, trace.join("\n") + "\n").unwrap();
        }
        let snapshot = fs::read_to_string(&path).unwrap_or_default();
        assert_eq!(trace, snapshot.lines().collect::<Vec<_>>(), "{}; UPDATE_EVENTS=1 rewrites it", case.name);
    }
}

fn choice_json(choice: &Choice) -> Value {
    json!({
        "index": choice.index(),
        "text": choice.text(),
        "reasoning": choice.reasoning(),
        "refusal": choice.refusal(),
        "tool_calls": choice.tool_calls().map(call_json).collect::<Value>(),
        "finish_reason": choice.finish().map(|finish| finish.word()).filter(|word| !word.is_empty()),
    })
}

fn call_json(call: Result<&ToolCall, &BrokenCall>) -> Value {
    match call {
        Ok(call) if call.kind() == CallKind::FreeText => {
            json!({"id": call.wire_id(), "name": call.name(), "arguments_raw": call.arguments()})
        }
        Ok(call) => json!({"id": call.wire_id(), "name": call.name(), "arguments": call.parse::<Value>().unwrap()}),
        Err(call) => json!({"id": call.wire_id(), "name": call.name(), "arguments_raw": call.raw_arguments()}),
    }
}

/// A choice with nothing in it counts as absent.
fn filled(choices: impl Iterator<Item = Value>) -> Vec<Value> {
    let has_content = |choice: &Value| {
        ["text", "reasoning", "refusal"].iter().any(|key| choice[key] != "")
            || choice["tool_calls"] != json!([])
            || !choice["finish_reason"].is_null()
    };
    choices.filter(has_content).collect()
}

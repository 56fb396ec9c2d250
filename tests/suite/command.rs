//! The `toolstream` command.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};
use toolstream::Dialect;

use crate::support::{
    case::Case,
    wire::{chat, sse},
};

const EXAMPLE: &str = "examples/parallel-calls.sse";
const X: &str = r#"{"x":1}"#;

struct Output {
    status: i32,
    stdout: String,
    stderr: String,
}

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_toolstream"));
    command.args(arguments).current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

fn spawn(arguments: &[&str]) -> Child {
    command(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn toolstream(arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
    let mut child = spawn(arguments);
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn json_lines(output: &Output) -> Vec<Value> {
    output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn arguments_that_serde_json_cannot_hold_are_shown_as_text() {
    for arguments in [r#"{"$serde_json::private::RawValue":"1"}"#, r#"{"\u0024serde_json::private::RawValue":"1"}"#] {
        let output = toolstream(&["--json"], chat::stream([chat::entry(0, "a", "f", arguments)]));
        assert_eq!(json_lines(&output)[0]["choices"][0]["tool_calls"][0]["arguments_raw"], arguments);
    }
}

#[test]
fn so_are_extras_and_usage() {
    let object = r#"{"$serde_json::private::RawValue":"1"}"#;
    let body = format!(r#"{{"choices":[{{"message":{{}},"logprobs":{object}}}],"usage":{object}}}"#);
    let lines = json_lines(&toolstream(&["--events"], body));
    assert_eq!([&lines[1]["json"], &lines[2]["raw"]], [object; 2]);
}

#[test]
fn the_default_format_shows_a_call_again_if_it_ends_otherwise() {
    let shown = toolstream(&[], chat::stream([chat::entry(0, "a", "get_", ""), chat::entry(0, "", "time", X)])).stdout;
    assert!(shown.starts_with(&format!("[call get_ a] {X}\n[get_time, corrected] {X}\n")), "{shown}");
    let shown = toolstream(&[], chat::stream([chat::entry(0, "a", "f", "{}"), chat::fragment(0, X)])).stdout;
    assert!(shown.starts_with(&format!("[call f a] {{}}{X}\n[f, corrected] {X}\n")), "{shown}");
}

#[test]
fn the_default_format_shows_text_calls_and_usage() {
    let output = toolstream(&[EXAMPLE], "");
    let expected = [
        "Checking both.",
        "[call get_weather call_a] ",
        "[call get_weather call_b] ",
        r#"[get_weather, continued] {"city":"#,
        r#"[get_weather, continued] {"city":"#,
        r#"[get_weather, continued] "Ankara"}"#,
        r#"[get_weather, continued] "Lima"}"#,
        "[finish] tool_calls",
        "[usage] 52 in, 31 out",
    ];
    assert_eq!((output.status, &*output.stderr), (0, ""));
    assert_eq!(output.stdout.lines().collect::<Vec<_>>(), expected);
    assert!(toolstream(&[], Case::named("chat/id-late.sse").body).stdout.ends_with("[quirk] id_late\n"));
}

#[test]
fn json_prints_the_turn() {
    let summary = json_lines(&toolstream(&["--json", EXAMPLE], "")).remove(0);
    assert_eq!(
        [&summary["outcome"], &summary["error"], &summary["quirks"]],
        [&json!("complete"), &json!(null), &json!([])]
    );
    assert_eq!([&summary["usage"]["input_tokens"], &summary["usage"]["output_tokens"]], [52, 31]);
    let choice = &summary["choices"][0];
    assert_eq!([&choice["text"], &choice["finish_reason"]], ["Checking both.", "tool_calls"]);
    let call = json!({"id": "call_b", "wire_id": "call_b", "name": "get_weather", "arguments": {"city": "Lima"}});
    assert_eq!(choice["tool_calls"][1], call);
    assert_eq!(choice["replay"][0]["tool_calls"][0]["id"], "call_a");
}

#[test]
fn events_prints_a_line_for_each_even_from_pretty_json() {
    let lines = json_lines(&toolstream(&["--events", "-"], Case::named("anthropic/reply.json").body));
    let types: Vec<_> = lines.iter().map(|line| line["type"].as_str().unwrap()).collect();
    let call = ["tool_call_start", "tool_call_fragment", "tool_call_end"];
    assert_eq!(types, [&["start", "reasoning", "text"][..], &call, &call, &["finish", "usage", "end"]].concat());
    assert_eq!(lines[5]["call"]["arguments"], json!({"city": "Ankara"}));
}

#[test]
fn the_dialect_and_the_chunk_size_need_not_be_given() {
    for &dialect in Dialect::ALL {
        let body = Case::tool_turn(dialect).body;
        let told = toolstream(&["--json", "--dialect", dialect.name(), "--chunk", "1"], &body);
        assert_eq!((told.status, told.stdout), (0, toolstream(&["--json"], &body).stdout));
    }
}

#[test]
fn a_failed_stream_exits_with_1_and_still_prints_what_arrived() {
    let too_deep = format!("data: {{\"x\":{}\n\n", "[".repeat(200));
    let endings =
        [("", "truncated"), ("data: {?}\n\n", "malformed"), ("data: {\"error\":\"no\"}\n\n", "provider_error")];
    for (ending, outcome) in endings.into_iter().chain([(&*too_deep, "limit")]) {
        let output = toolstream(&["--json"], sse([chat::entry(0, "a", "f", "{")]) + ending);
        let summary = json_lines(&output).remove(0);
        assert_eq!((output.status, &summary["outcome"]), (1, &json!(outcome)));
        assert_eq!(summary["choices"][0]["tool_calls"][0]["arguments_raw"], "{");
        assert!(output.stderr.contains(summary["error"]["message"].as_str().unwrap()));
    }
    let wrong = toolstream(&["--dialect", "gemini", EXAMPLE], "");
    assert!(wrong.status == 1 && wrong.stderr.contains("looks like the chat dialect"));
}

#[test]
fn bad_usage_exits_with_2() {
    for arguments in
        [&["--dialect", "morse"][..], &["--json", "--events"], &["--chunk", "0"], &["no-such-file"], &["tests"]]
    {
        let output = toolstream(arguments, "");
        assert_eq!((output.status, &*output.stdout, output.stderr.is_empty()), (2, "", false), "{arguments:?}");
    }
}

#[test]
fn nothing_from_the_stream_can_drive_the_terminal() {
    const ACTIVE: &str = "\u{1b}[2J\r\u{7}\u{7f}\u{9b}\u{202e}\u{2028}\u{200f}";
    let chunks = [
        chat::delta(json!({"content": ACTIVE, "reasoning": ACTIVE, "refusal": ACTIVE})),
        chat::entry(0, ACTIVE, ACTIVE, ACTIVE),
        chat::entry(1, "b", "f", &json!({"a": ACTIVE}).to_string()),
        chat::fragment(0, ACTIVE),
        chat::finish(ACTIVE),
        json!({"error": {"message": ACTIVE, "code": ACTIVE}}),
    ];
    for format in [&[][..], &["--events"], &["--json"]] {
        let Output { stdout, stderr, .. } = toolstream(format, sse(&chunks));
        for shown in [stdout, stderr] {
            let is_active = |c: char| c != '\n' && (c.is_control() || !c.is_ascii());
            assert!(shown.contains("[2J") && !shown.contains(is_active), "{format:?}: {shown:?}");
        }
    }
    assert_eq!(json_lines(&toolstream(&["--json"], sse(&chunks)))[0]["choices"][0]["text"], ACTIVE);
}

#[test]
fn a_name_an_id_or_a_reason_stays_on_its_line() {
    let output = toolstream(&[], sse([chat::entry(0, "a\nb", "f\ng", X), chat::finish("x\ny")]) + chat::DONE);
    assert_eq!(output.stdout, format!("[call f\\ng a\\nb] {X}\n[finish] x\\ny\n"));
}

#[test]
fn the_dialect_is_null_unless_it_is_given_or_shown() {
    let dialect = |arguments, body| json_lines(&toolstream(arguments, body))[0]["dialect"].take();
    assert_eq!(dialect(&["--json"], r#"{"error":"no"}"#), Value::Null);
    assert_eq!(dialect(&["--json", "--dialect", "gemini"], r#"{"error":"no"}"#), "gemini");
    assert_eq!(dialect(&["--json"], r#"{"type":"message"}"#), "anthropic");
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_write_is_blamed_on_the_output() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let output = command(&[EXAMPLE]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(output.stderr.starts_with(b"toolstream: standard output: "));
}

#[test]
fn output_appears_while_the_input_is_still_open() {
    let mut child = spawn(&[]);
    let (mut input, mut line) = (child.stdin.take().unwrap(), String::new());
    let mut output = BufReader::new(child.stdout.take().unwrap());
    input.write_all(sse([chat::text("first\n")]).as_bytes()).unwrap();
    output.read_line(&mut line).unwrap();
    assert_eq!(line, "first\n");
    input.write_all(chat::DONE.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
}

//! The JSON formats: `--json` and `--events`.

use std::{borrow::Cow, io};

use serde::Serialize;
use serde_json::value::RawValue;
use toolstream::{BrokenCall, CallKind, Choice, Dialect, Error, ErrorKind, Event, Finish, ToolCall, Turn, Usage};

use crate::{
    Ending, Output, Report,
    json_line::{Checked, write_line},
};

pub struct Summary;

impl Report for Summary {
    fn event(&mut self, _: &Event<'_>, _: &mut Output) -> io::Result<()> {
        Ok(())
    }

    fn end(&mut self, Ending { turn, error, dialect }: Ending<'_>, out: &mut Output) -> io::Result<()> {
        // A turn that passed a limit is too large to copy once more.
        let has_replay = outcome(error) != "limit";
        let summary = TurnJson {
            outcome: outcome(error),
            error: error.map(ErrorJson::from),
            dialect: dialect.map(Dialect::name),
            id: turn.id(),
            model: turn.model(),
            quirks: quirks(turn),
            usage: turn.usage().map(UsageJson::from),
            choices: turn.choices().iter().map(|choice| ChoiceJson::new(choice, has_replay)).collect(),
        };
        write_line(&summary, out)
    }
}

pub struct EventLines;

impl Report for EventLines {
    fn event(&mut self, event: &Event<'_>, out: &mut Output) -> io::Result<()> {
        let line = match *event {
            Event::Start { ref id, ref model, .. } => Line::Start { id: id.as_deref(), model: model.as_deref() },
            Event::Text { choice, part, ref text, .. } => Line::Text { choice, part, text },
            Event::Reasoning { choice, part, ref text, .. } => Line::Reasoning { choice, part, text },
            Event::Refusal { choice, part, ref text, .. } => Line::Refusal { choice, part, text },
            Event::ToolCallStart { choice, part, ref id, ref name, ref namespace, .. } => {
                Line::ToolCallStart { choice, part, id, name, namespace: namespace.as_deref() }
            }
            Event::ToolCallFragment { choice, part, ref text, .. } => Line::ToolCallFragment { choice, part, text },
            Event::ToolCallEnd { choice, part, ref call, .. } => {
                Line::ToolCallEnd { choice, part, call: call.as_ref().into() }
            }
            Event::ToolCallWithdrawn { choice, part, .. } => Line::ToolCallWithdrawn { choice, part },
            Event::Extra { choice, part, kind, ref json, .. } => {
                Line::Extra { choice, part, kind: snake_case(kind), json: Checked::new(&**json) }
            }
            Event::Finish { choice, ref finish, .. } => {
                Line::Finish { choice, reason: snake_case(finish.reason()), finish_reason: finish.word() }
            }
            Event::Usage { ref usage, .. } => Line::Usage(UsageJson::from(&**usage)),
            Event::KeepAlive => Line::KeepAlive,
            _ => return Ok(()),
        };
        write_line(&line, out)
    }

    fn end(&mut self, Ending { turn, error, .. }: Ending<'_>, out: &mut Output) -> io::Result<()> {
        write_line(&Line::End { outcome: outcome(error), error: error.map(ErrorJson::from), quirks: quirks(turn) }, out)
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line<'a> {
    Start { id: Option<&'a str>, model: Option<&'a str> },
    Text { choice: u32, part: u32, text: &'a str },
    Reasoning { choice: u32, part: u32, text: &'a str },
    Refusal { choice: u32, part: u32, text: &'a str },
    ToolCallStart { choice: u32, part: u32, id: &'a str, name: &'a str, namespace: Option<&'a str> },
    ToolCallFragment { choice: u32, part: u32, text: &'a str },
    ToolCallEnd { choice: u32, part: u32, call: CallJson<'a> },
    ToolCallWithdrawn { choice: u32, part: u32 },
    Extra { choice: u32, part: Option<u32>, kind: String, json: Checked<'a> },
    Finish { choice: u32, reason: String, finish_reason: &'a str },
    Usage(UsageJson<'a>),
    KeepAlive,
    End { outcome: &'a str, error: Option<ErrorJson<'a>>, quirks: Vec<&'a str> },
}

#[derive(Serialize)]
struct TurnJson<'a> {
    outcome: &'a str,
    error: Option<ErrorJson<'a>>,
    dialect: Option<&'a str>,
    id: Option<&'a str>,
    model: Option<&'a str>,
    quirks: Vec<&'a str>,
    usage: Option<UsageJson<'a>>,
    choices: Vec<ChoiceJson<'a>>,
}

#[derive(Serialize)]
struct ChoiceJson<'a> {
    index: u32,
    text: Cow<'a, str>,
    reasoning: Cow<'a, str>,
    refusal: Cow<'a, str>,
    finish_reason: Option<&'a str>,
    tool_calls: Vec<CallJson<'a>>,
    replay: Vec<Box<RawValue>>,
}

impl<'a> ChoiceJson<'a> {
    fn new(choice: &'a Choice, has_replay: bool) -> Self {
        Self {
            index: choice.index(),
            text: choice.text(),
            reasoning: choice.reasoning(),
            refusal: choice.refusal(),
            finish_reason: choice.finish().map(Finish::word).filter(|word| !word.is_empty()),
            tool_calls: choice.tool_calls().map(CallJson::from).collect(),
            replay: if has_replay { choice.replay() } else { Vec::new() },
        }
    }
}

#[derive(Serialize)]
struct CallJson<'a> {
    id: &'a str,
    wire_id: Option<&'a str>,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<&'a str>,
    #[serde(flatten)]
    verdict: Verdict<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Verdict<'a> {
    Object { arguments: Checked<'a> },
    Text { arguments_raw: &'a str },
    Broken { arguments_raw: &'a str, broken: String },
}

impl<'a> From<Result<&'a ToolCall, &'a BrokenCall>> for CallJson<'a> {
    fn from(call: Result<&'a ToolCall, &'a BrokenCall>) -> Self {
        match call {
            Ok(call) => {
                let verdict = match (call.kind() != CallKind::FreeText).then(|| Checked::new(call.arguments())) {
                    Some(arguments @ Checked::Json(_)) => Verdict::Object { arguments },
                    _ => Verdict::Text { arguments_raw: call.arguments() },
                };
                Self { id: call.id(), wire_id: call.wire_id(), name: call.name(), namespace: call.namespace(), verdict }
            }
            Err(call) => {
                let verdict =
                    Verdict::Broken { arguments_raw: call.raw_arguments(), broken: snake_case(call.reason()) };
                Self { id: call.id(), wire_id: call.wire_id(), name: call.name(), namespace: call.namespace(), verdict }
            }
        }
    }
}

#[derive(Serialize)]
struct UsageJson<'a> {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    total_input_tokens: u64,
    total_output_tokens: u64,
    raw: Option<Checked<'a>>,
}

impl<'a> From<&'a Usage> for UsageJson<'a> {
    fn from(usage: &'a Usage) -> Self {
        Self {
            input_tokens: usage.input_tokens(),
            output_tokens: usage.output_tokens(),
            total_input_tokens: usage.total_input_tokens(),
            total_output_tokens: usage.total_output_tokens(),
            raw: usage.raw().map(Checked::new),
        }
    }
}

#[derive(Serialize)]
struct ErrorJson<'a> {
    message: String,
    code: Option<&'a str>,
    #[serde(rename = "type")]
    kind: Option<&'a str>,
    offset: Option<u64>,
}

impl<'a> From<&'a Error> for ErrorJson<'a> {
    fn from(error: &'a Error) -> Self {
        match error.provider() {
            Some(provider) => {
                Self { message: provider.message().into(), code: provider.code(), kind: provider.kind(), offset: None }
            }
            None => Self { message: error.to_string(), code: None, kind: None, offset: error.offset() },
        }
    }
}

fn outcome(error: Option<&Error>) -> &'static str {
    match error.map(Error::kind) {
        None => "complete",
        Some(ErrorKind::Provider) => "provider_error",
        Some(ErrorKind::Truncated) => "truncated",
        Some(ErrorKind::Limit(_)) => "limit",
        Some(_) => "malformed",
    }
}

fn quirks(turn: &Turn) -> Vec<&'static str> {
    turn.quirks().map(|quirk| quirk.name()).collect()
}

/// The name of an enum's variant.
fn snake_case(variant: impl std::fmt::Debug) -> String {
    let mut name = String::new();
    for c in format!("{variant:?}").chars() {
        name.extend((c.is_uppercase() && !name.is_empty()).then_some('_'));
        name.push(c.to_ascii_lowercase());
    }
    name
}

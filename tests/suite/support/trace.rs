//! Events as short lines, for snapshots and for tests of their order.

use toolstream::Event;

use super::run::Run;

impl Run {
    /// A line for each event, then for each quirk, then for the error. `0.2` is part 2 of choice 0.
    pub fn trace(&self) -> Vec<String> {
        let quirks = self.turn().quirks().map(|quirk| format!("quirk {quirk}"));
        let error = self.outcome.as_ref().err().map(|error| format!("error {error}"));
        self.events.iter().map(|event| self.line(event)).chain(quirks).chain(error).collect()
    }

    fn line(&self, event: &Event<'_>) -> String {
        match event {
            Event::Start { id, model, .. } => {
                format!("start {} {}", id.as_deref().unwrap_or("-"), model.as_deref().unwrap_or("-"))
            }
            Event::Text { choice, part, text, .. } => format!("{choice}.{part} text {}", quote(text)),
            Event::Reasoning { choice, part, text, .. } => format!("{choice}.{part} reasoning {}", quote(text)),
            Event::Refusal { choice, part, text, .. } => format!("{choice}.{part} refusal {}", quote(text)),
            Event::ToolCallStart { choice, part, id, name, kind, .. } => {
                format!("{choice}.{part} call {} {name} {kind:?}", self.shown_id(id))
            }
            Event::ToolCallFragment { choice, part, text, .. } => format!("{choice}.{part} fragment {}", quote(text)),
            Event::ToolCallEnd { choice, part, call: Ok(call), .. } => {
                format!("{choice}.{part} good {} {} {}", self.shown_id(call.id()), call.name(), quote(call.arguments()))
            }
            Event::ToolCallEnd { choice, part, call: Err(call), .. } => {
                format!("{choice}.{part} broken {:?} {}", call.reason(), quote(call.raw_arguments()))
            }
            Event::Extra { choice, part, kind, json, .. } => {
                format!("{choice}{} {kind:?} {}", part.map_or_default(|part| format!(".{part}")), quote(json))
            }
            Event::Finish { choice, finish, .. } => {
                format!("{choice} finish {:?} {}", finish.reason(), quote(finish.word()))
            }
            Event::Usage { usage, .. } => {
                format!("usage {} {}", usage.total_input_tokens(), usage.total_output_tokens())
            }
            Event::KeepAlive => "keep-alive".into(),
            other => format!("{other:?}"),
        }
    }

    /// Hides the ids that the decoder made, so that snapshots do not depend on its hash.
    fn shown_id<'a>(&self, id: &'a str) -> &'a str {
        let mut calls = self.turn().choices().iter().flat_map(|choice| choice.tool_calls());
        let is_sent = calls.any(|call| call.map_or_else(|broken| broken.wire_id(), |call| call.wire_id()) == Some(id));
        if is_made_id(id) && !is_sent { "(made)" } else { id }
    }
}

pub fn is_made_id(id: &str) -> bool {
    id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn quote(text: &str) -> String {
    if text.len() > 500 {
        return format!("({} bytes)", text.len());
    }
    let is_hidden = |c: char| c.is_control() || (c.is_whitespace() && c != ' ');
    let shown = text.chars().map(|c| if is_hidden(c) { c.escape_default().to_string() } else { c.to_string() });
    format!("`{}`", shown.collect::<String>())
}

//! The answer that every contender must reach.

use toolstream::{BrokenCall, ToolCall, Turn};

#[derive(Debug, Default)]
pub struct Message {
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<Call>,
}

#[derive(Debug, Default)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

impl Message {
    pub fn call_at(&mut self, index: usize) -> &mut Call {
        if index >= self.calls.len() {
            self.calls.resize_with(index + 1, Call::default);
        }
        &mut self.calls[index]
    }

    /// Ids and reasoning are left out: toolstream makes up missing ids, and some rivals have no field for reasoning.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.text == other.text && self.invocations().eq(other.invocations())
    }

    fn invocations(&self) -> impl Iterator<Item = (&str, &str)> {
        self.calls.iter().filter(|call| !call.name.is_empty()).map(|call| (&*call.name, &*call.arguments))
    }
}

impl Call {
    pub fn append(&mut self, id: Option<&str>, name: Option<&str>, arguments: Option<&str>) {
        self.id.extend(id);
        self.name.extend(name);
        self.arguments.extend(arguments);
    }
}

impl From<Turn> for Message {
    fn from(turn: Turn) -> Self {
        let call = |call: Result<&ToolCall, &BrokenCall>| {
            let (id, name, arguments) = match call {
                Ok(call) => (call.id(), call.name(), call.arguments()),
                Err(call) => (call.id(), call.name(), call.raw_arguments()),
            };
            Call { id: id.into(), name: name.into(), arguments: arguments.into() }
        };
        Self {
            text: turn.text().into(),
            reasoning: turn.reasoning().into(),
            calls: turn.tool_calls().map(call).collect(),
        }
    }
}

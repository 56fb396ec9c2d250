//! The tools of a request: offering them, and checking a call against them.

#[cfg(feature = "schema")]
mod problems;
#[cfg(feature = "schema")]
mod recursion;
#[cfg(feature = "schema")]
mod validator;

use alloc::{
    boxed::Box,
    collections::{BTreeMap, BTreeSet},
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use serde_json::value::RawValue;
#[cfg(feature = "schema")]
pub use validator::Validator;

use crate::{
    dialect::{Offer, Unsupported},
    json,
    request::{Definition, Tool, ToolChoice, ToolsError},
    turn::{Dialect, ToolCall},
};

/// The tools that a request offers, and how the model may use them.
///
/// ```
/// use serde_json::json;
/// use toolstream::{Dialect, Tool, ToolChoice, Tools};
///
/// let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}});
/// let tools = Tools::new([Tool::new("get_weather", "Today's weather", schema)])?.with_choice(ToolChoice::Required);
///
/// let fields = tools.request_fields(Dialect::Anthropic)?;
/// assert_eq!(fields["tool_choice"].get(), r#"{"type":"any"}"#);
/// assert!(tools.request_fields(Dialect::Ollama).is_err());
/// # Ok::<(), toolstream::ToolsError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tools {
    tools: Vec<Tool>,
    choice: Option<ToolChoice>,
    parallel: Option<bool>,
}

impl Tools {
    /// Collects the tools. The choice and parallel calls stay at the server's defaults until you set them.
    ///
    /// # Errors
    ///
    /// A name is empty or repeated, or a schema or raw definition is not a JSON object.
    pub fn new(tools: impl IntoIterator<Item = Tool>) -> Result<Self, ToolsError> {
        let (tools, mut names) = (Vec::from_iter(tools), BTreeSet::new());
        for tool in &tools {
            let text = match &tool.0 {
                Definition::Function(function) => &function.schema,
                Definition::Raw { json, .. } => json,
            };
            let problem = match json::validate(text) {
                _ if tool.name().is_empty() => "it has no name".into(),
                _ if !names.insert(tool.name()) => "another tool has its name".into(),
                Err(fault) => fault.to_string(),
                Ok(()) if !text.trim_start().starts_with('{') => "its JSON is not an object".into(),
                Ok(()) => continue,
            };
            return Err(ToolsError::InvalidTool { name: tool.name().into(), problem });
        }
        Ok(Self { tools, choice: None, parallel: None })
    }

    /// Says whether the model must call a tool.
    #[must_use]
    pub fn with_choice(self, choice: ToolChoice) -> Self {
        Self { choice: Some(choice), ..self }
    }

    /// Says whether the model may make several calls in one turn.
    #[must_use]
    pub fn with_parallel_calls(self, is_allowed: bool) -> Self {
        Self { parallel: Some(is_allowed), ..self }
    }

    /// The tools, in their order.
    pub fn as_slice(&self) -> &[Tool] {
        &self.tools
    }

    /// The fields to put in the request's body, such as `tools` and `tool_choice`. With no tools there are none,
    /// since servers refuse an empty list.
    ///
    /// # Errors
    ///
    /// The choice needs a function that is not declared, or `dialect` cannot express a setting.
    pub fn request_fields(&self, dialect: Dialect) -> Result<BTreeMap<String, Box<RawValue>>, ToolsError> {
        let can_be_met = |choice: &&ToolChoice| match choice {
            ToolChoice::Auto | ToolChoice::None => true,
            ToolChoice::Required => !self.tools.is_empty(),
            ToolChoice::Function(name) => self.tools.iter().any(|tool| tool.name() == name && tool.schema().is_some()),
        };
        if let Some(choice) = self.choice.as_ref().filter(|choice| !can_be_met(choice)) {
            return Err(ToolsError::InvalidChoice { choice: choice.clone() });
        }
        if self.tools.is_empty() {
            return Ok(BTreeMap::new());
        }
        let offer = Offer { tools: &self.tools, choice: self.choice.as_ref(), parallel: self.parallel };
        let fields =
            (dialect.wire().tools)(&offer).map_err(|Unsupported(what)| ToolsError::Unsupported { dialect, what })?;
        Ok(fields.into_members().map(|(key, value)| (key.into(), value.to_raw())).collect())
    }

    /// The declared tool that `call` names. With the `schema` feature, `Validator` checks its arguments too.
    ///
    /// # Errors
    ///
    /// No tool has its name, or its namespace is not declared. Pass the error to [`ToolCall::fail`].
    pub fn check(&self, call: &ToolCall) -> Result<&Tool, InvalidCall> {
        self.position(call).map(|place| &self.tools[place])
    }

    fn position(&self, call: &ToolCall) -> Result<usize, InvalidCall> {
        let holds_namespace = |tool: &Tool| tool.schema().is_none() && call.namespace() == Some(tool.name());
        // A function is declared at the top level. OpenAI gives one that it loaded late a namespace of its own name.
        let namespace = call.namespace().filter(|&namespace| namespace != call.name());
        let has_name = |tool: &Tool| tool.name() == call.name() && (namespace.is_none() || tool.schema().is_none());
        let place = self.tools.iter().position(holds_namespace);
        place.or_else(|| self.tools.iter().position(has_name)).ok_or_else(|| {
            let names: Vec<_> = self.tools.iter().map(Tool::name).collect();
            let known = if names.is_empty() {
                "There are no tools".into()
            } else {
                format!("The tools are: {}", names.join(", "))
            };
            let within = namespace.map_or_default(|namespace| format!(" in {namespace:?}"));
            InvalidCall { message: format!("there is no tool named {:?}{within}. {known}", call.name()), path: None }
        })
    }
}

/// A call that does not fit the declared tools. It displays in words that the model can act on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidCall {
    message: String,
    path: Option<String>,
}

impl InvalidCall {
    /// A JSON Pointer to the first argument that is wrong: empty for the whole object, `None` for an unknown tool.
    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }
}

impl fmt::Display for InvalidCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl core::error::Error for InvalidCall {}

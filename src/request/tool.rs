//! Tool definitions, and which of them the model may call.

use alloc::string::{String, ToString};
use core::fmt::{self, Display};

use crate::turn::Dialect;

/// A tool to offer to the model. See [`Tools`](crate::Tools).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool(pub(crate) Definition);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Definition {
    Function(Function),
    Raw { name: String, json: String },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) schema: String,
    pub(crate) is_strict: bool,
}

impl Function {
    /// Several servers refuse an empty one.
    pub(crate) fn description(&self) -> Option<&str> {
        Some(&*self.description).filter(|description| !description.is_empty())
    }
}

impl Tool {
    /// A function. `schema` is the JSON Schema of its arguments, as text or as a `serde_json::Value`.
    /// Text is sent as it is, so its properties keep their order.
    pub fn new(name: impl Into<String>, description: impl Into<String>, schema: impl Display) -> Self {
        let (name, description, schema) = (name.into(), description.into(), schema.to_string());
        Self(Definition::Function(Function { name, description, schema, is_strict: false }))
    }

    /// A function whose arguments are a `T`: a struct, such as `struct Nothing {}` for none. Several providers
    /// refuse an enum here, so put that in a field.
    ///
    /// ```
    /// #[derive(schemars::JsonSchema)]
    /// struct Weather {
    ///     /// The city's name in English.
    ///     city: String,
    /// }
    /// let tool = toolstream::Tool::of::<Weather>("get_weather", "Today's weather");
    /// assert!(tool.schema().unwrap().contains(r#""required":["city"]"#));
    /// ```
    #[cfg(feature = "schema")]
    pub fn of<T: schemars::JsonSchema>(name: impl Into<String>, description: impl Into<String>) -> Self {
        let schema = super::schema::of::<T>();
        Self::new(name, description, serde_json::to_string(&schema).expect("a schema is a JSON value"))
    }

    /// A definition that you wrote in the dialect's own format, for a free-text, built-in or server tool.
    /// `name` is the [name](crate::ToolCall::name) that its calls will have or, for a group of tools, their
    /// [namespace](crate::ToolCall::namespace).
    pub fn raw(name: impl Into<String>, definition: impl Display) -> Self {
        Self(Definition::Raw { name: name.into(), json: definition.to_string() })
    }

    /// Asks the provider to hold the model to a function's schema. The schema is not altered, and a provider
    /// refuses one outside its subset: OpenAI wants every property required and `"additionalProperties": false`,
    /// and Anthropic takes no `minimum`. A derived schema seldom fits, so write it for [`Tool::new`].
    #[must_use]
    pub fn strict(mut self, is_strict: bool) -> Self {
        if let Definition::Function(function) = &mut self.0 {
            function.is_strict = is_strict;
        }
        self
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        match &self.0 {
            Definition::Function(Function { name, .. }) | Definition::Raw { name, .. } => name,
        }
    }

    /// A function's JSON Schema.
    pub fn schema(&self) -> Option<&str> {
        self.function().map(|function| &*function.schema)
    }

    pub(crate) fn function(&self) -> Option<&Function> {
        if let Definition::Function(function) = &self.0 { Some(function) } else { None }
    }
}

/// Whether the model must call a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ToolChoice {
    /// The model decides.
    #[default]
    Auto,
    /// It must not call any.
    None,
    /// It must call at least one.
    Required,
    /// It must call the function of this name.
    Function(String),
}

/// Tools that cannot be offered as they are.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolsError {
    /// A tool's name or schema is unusable.
    #[non_exhaustive]
    InvalidTool {
        /// The tool's name.
        name: String,
        /// What is wrong.
        problem: String,
    },
    /// The choice needs a function that is not among the tools.
    #[non_exhaustive]
    InvalidChoice {
        /// The choice.
        choice: ToolChoice,
    },
    /// The dialect has no way to say this.
    #[non_exhaustive]
    Unsupported {
        /// The dialect.
        dialect: Dialect,
        /// What it cannot say.
        what: &'static str,
    },
}

impl Display for ToolsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidTool { name, problem } => write!(f, "the tool {name:?} is invalid: {problem}"),
            Self::InvalidChoice { choice } => write!(f, "no declared function meets the tool choice {choice:?}"),
            Self::Unsupported { dialect, what } => write!(f, "the {dialect} dialect cannot express {what}"),
        }
    }
}

impl core::error::Error for ToolsError {}

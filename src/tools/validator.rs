//! Checks a call's arguments against its tool's JSON Schema.

use alloc::{
    boxed::Box,
    format,
    string::{String, ToString},
    sync::Arc,
    vec::Vec,
};
use std::sync::OnceLock;

use jsonschema::{Retrieve, Uri, ValidationOptions, ValidatorMap};
use serde_json::Value;

use super::{InvalidCall, Tools, problems, recursion};
use crate::{
    error::Inert,
    request::{Tool, ToolsError},
    turn::ToolCall,
};

/// The schemas of some [`Tools`], compiled once. It never fetches a `$ref` from a file or the network.
///
/// ```
/// use toolstream::{Tool, Tools, Validator};
///
/// # let body = br#"{"choices":[{"message":{"tool_calls":[{"function":{"name":"get_weather","arguments":"{\"city\":6}"}}]}}]}"#;
/// # let turn = toolstream::Decoder::new(toolstream::Dialect::Chat).decode(body)?;
/// # let call = turn.tool_calls().next().unwrap().unwrap();
/// let schema = r#"{"type": "object", "properties": {"city": {"type": "string"}}}"#;
/// let validator = Validator::new(&Tools::new([Tool::new("get_weather", "", schema)])?)?;
///
/// let invalid = validator.check(call).unwrap_err();
/// assert_eq!(invalid.to_string(), r#"invalid arguments for "get_weather": at /city: 6 is not of type "string""#);
/// let reply = call.fail(invalid);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Validator {
    tools: Tools,
    /// One for each tool that has a schema.
    schemas: Vec<Option<Arc<Compiled>>>,
}

#[derive(Debug)]
struct Compiled {
    validator: jsonschema::Validator,
    source: Value,
    /// The form that explains a refusal, compiled at the first one.
    sealed: OnceLock<Option<ValidatorMap>>,
}

impl Compiled {
    fn sealed(&self) -> Option<&ValidatorMap> {
        let compile = || options().build_map(&recursion::sealed(&self.source)).ok();
        self.sealed.get_or_init(compile).as_ref()
    }
}

/// Needed even with jsonschema's default features off, since another crate in the build may turn them on.
struct NoFetching;

impl Retrieve for NoFetching {
    fn retrieve(&self, _: &Uri<String>) -> Result<Value, Box<dyn core::error::Error + Send + Sync>> {
        Err("a tool's schema may refer only to itself".into())
    }
}

fn options() -> ValidationOptions<'static> {
    jsonschema::options().with_retriever(NoFetching)
}

impl Validator {
    /// Compiles each function's schema.
    ///
    /// # Errors
    ///
    /// A schema is invalid, or refers to a file or a URL.
    pub fn new(tools: &Tools) -> Result<Self, ToolsError> {
        let compile = |tool: &Tool, schema| {
            let invalid = |problem: String| ToolsError::InvalidTool { name: tool.name().into(), problem };
            let source = serde_json::from_str(schema).map_err(|error| invalid(error.to_string()))?;
            let validator = options().build(&source).map_err(|error| invalid(error.to_string()))?;
            Ok(Arc::new(Compiled { validator, source, sealed: OnceLock::new() }))
        };
        let schemas = tools.as_slice().iter().map(|tool| tool.schema().map(|schema| compile(tool, schema)).transpose());
        Ok(Self { schemas: schemas.collect::<Result<_, _>>()?, tools: tools.clone() })
    }

    /// Checks a call's name and arguments, and returns the arguments, so that they need not be parsed again.
    ///
    /// # Errors
    ///
    /// The tool is unknown, or the arguments break its schema. Pass the error to [`ToolCall::fail`].
    pub fn check(&self, call: &ToolCall) -> Result<Value, InvalidCall> {
        let invalid = |path: &str, problems: String| InvalidCall {
            message: format!("invalid arguments for {:?}: {}", call.name(), Inert(&problems)),
            path: Some(path.into()),
        };
        let schema = &self.schemas[self.tools.position(call)?];
        let arguments: Value = call.parse().map_err(|error| invalid("", error.to_string()))?;
        let Some(schema) = schema.as_ref().filter(|schema| !schema.validator.is_valid(&arguments)) else {
            return Ok(arguments);
        };
        let problems =
            schema.sealed().map_or_default(|sealed| problems::find(sealed, &arguments, call.arguments().len()));
        let Some(first) = problems.first() else { return Err(invalid("", "they do not fit the schema".into())) };
        Err(invalid(&first.path, Vec::from_iter(problems.iter().map(|problem| &*problem.words)).join("; ")))
    }
}

//! Checks a call's arguments against its tool's JSON Schema.

use alloc::{
    boxed::Box,
    format,
    string::{String, ToString},
    vec::Vec,
};

use jsonschema::{Retrieve, Uri, ValidationError, error::ValidationErrorKind};
use serde_json::Value;

use super::{InvalidCall, Tools};
use crate::{
    error::Inert,
    request::{Tool, ToolsError},
    turn::ToolCall,
};

const MAX_PROBLEMS: usize = 5;
const MAX_ALTERNATIVES: usize = 8;
/// A problem quotes the wrong value, which may be a whole file.
const MAX_PROBLEM_CHARS: usize = 300;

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
    schemas: Vec<Option<jsonschema::Validator>>,
}

/// Needed even with jsonschema's default features off, since another crate in the build may turn them on.
struct NoFetching;

impl Retrieve for NoFetching {
    fn retrieve(&self, _: &Uri<String>) -> Result<Value, Box<dyn core::error::Error + Send + Sync>> {
        Err("a tool's schema may refer only to itself".into())
    }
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
            let schema = serde_json::from_str(schema).map_err(|error| invalid(error.to_string()))?;
            jsonschema::options().with_retriever(NoFetching).build(&schema).map_err(|error| invalid(error.to_string()))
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
        let Some(schema) = schema.as_ref().filter(|schema| !schema.is_valid(&arguments)) else { return Ok(arguments) };
        let errors: Vec<_> = schema.iter_errors(&arguments).take(MAX_PROBLEMS).collect();
        let path = errors.first().map_or("", |error| error.instance_path().as_str());
        Err(invalid(path, errors.iter().map(describe).collect::<Vec<_>>().join("; ")))
    }
}

fn describe(error: &ValidationError<'_>) -> String {
    let mut reasons = Vec::new();
    collect_reasons(error, &mut reasons);
    reasons.join(", or ")
}

/// Where no alternative fits, the model needs to know what each one wants.
fn collect_reasons(error: &ValidationError<'_>, reasons: &mut Vec<String>) {
    match error.kind() {
        _ if reasons.len() == MAX_ALTERNATIVES => {}
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context }
            if !context.is_empty() =>
        {
            let mut closest: Vec<_> = context.iter().collect();
            closest.sort_by_key(|errors| errors.len());
            closest.iter().filter_map(|errors| errors.first()).for_each(|error| collect_reasons(error, reasons));
        }
        _ => reasons.push(reason(error)),
    }
}

fn reason(error: &ValidationError<'_>) -> String {
    let path = Some(error.instance_path().as_str()).filter(|path| !path.is_empty()).unwrap_or("the top level");
    let text = format!("at {path}: {error}");
    // The path is at its start, and the rule at its end.
    let mut offsets = text.char_indices().map(|(offset, _)| offset);
    match (offsets.nth(MAX_PROBLEM_CHARS / 2), offsets.nth_back(MAX_PROBLEM_CHARS / 2)) {
        (Some(head), Some(tail)) => format!("{}…{}", &text[..head], &text[tail..]),
        _ => text,
    }
}

//! Writes contents and tools.

use alloc::vec::Vec;

use crate::{
    dialect::write::{Call, Offer, Unsupported, declaration, each_answer, id_if_sent, message_of, name},
    json::{
        node::{self, Node, Object, object},
        reserved,
    },
    request::{Answer, Definition, Output, ToolChoice},
    turn::{Choice, Lane, Part},
};

pub(super) fn replay(choice: &Choice) -> Vec<Node<'_>> {
    message_of("model", "parts", choice.parts().map(part).collect())
}

fn part(part: &Part) -> Node<'_> {
    let content = match (Call::of(part), part.lane) {
        (Some(call), _) => {
            let body = object! { "name": call.name, "args": Node::Raw(call.arguments) };
            object! { "functionCall": body.with_some("id", id_if_sent(call.data)) }
        }
        (None, Lane::Other) => object! {},
        (None, lane) => object! { "text": &*part.text }.with_some("thought", (lane == Lane::Reasoning).then_some(true)),
    };
    content.and(part.kept.object()).into()
}

pub(super) fn answers<'a>(answers: Vec<Result<Answer<'a>, Node<'a>>>) -> Vec<Node<'a>> {
    let parts = each_answer(answers, |Answer { call, is_failure, output, .. }| {
        let value = match output {
            // The API takes a `$ref` for the name of an attached file.
            Output::Json(json) if !reserved::is_in(json.get(), |key| key == "$ref") => Node::Raw(json.get()),
            _ => Node::from(output.as_str()),
        };
        let response = Object::default().with(if is_failure { "error" } else { "output" }, value);
        let body = object! { "name": name(call), "response": response };
        object! { "functionResponse": body.with_some("id", id_if_sent(call)) }
    });
    message_of("user", "parts", parts)
}

pub(super) fn tools<'a>(offer: &Offer<'a>) -> Result<Object<'a>, Unsupported> {
    offer.expect_parallel()?;
    let declarations: Vec<_> =
        offer.functions().map(|function| declaration(function, "parametersJsonSchema")).collect();
    let functions =
        (!declarations.is_empty()).then(|| object! { "functionDeclarations": Node::array(declarations) }.into());
    let others = offer.tools.iter().filter_map(|tool| match &tool.0 {
        Definition::Raw { json, .. } => Some(Node::Raw(json)),
        Definition::Function(_) => None,
    });
    let has_functions = offer.tools.iter().any(|tool| match &tool.0 {
        Definition::Raw { json, .. } => node::members(json).any(|(key, _)| key.starts_with("function")),
        Definition::Function(_) => true,
    });
    let config = match offer.choice {
        // The API refuses a mode beside built-in tools alone, and it would not govern them.
        Some(ToolChoice::Auto | ToolChoice::None) if !has_functions => None,
        Some(ToolChoice::Required) if !has_functions => {
            return Err(Unsupported("a required call without a function"));
        }
        // `ANY` holds the model to the schemas too.
        None | Some(ToolChoice::Auto) if offer.functions().any(|f| f.is_strict) => {
            Some(object! { "mode": "VALIDATED" })
        }
        None => None,
        Some(ToolChoice::Auto) => Some(object! { "mode": "AUTO" }),
        Some(ToolChoice::None) => Some(object! { "mode": "NONE" }),
        Some(ToolChoice::Required) => Some(object! { "mode": "ANY" }),
        Some(ToolChoice::Function(name)) => {
            Some(object! { "mode": "ANY", "allowedFunctionNames": Node::array([&**name]) })
        }
    };
    Ok(object! { "tools": Node::array(functions.into_iter().chain(others)) }
        .with_some("toolConfig", config.map(|config| object! { "functionCallingConfig": config })))
}

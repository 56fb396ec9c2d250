//! Writes messages and tools.

use alloc::{vec, vec::Vec};

use super::TOOL_PLAN;
use crate::{
    dialect::{
        chat::{function_tool, tool_call},
        write::{Call, Offer, Unsupported, citations_by_part, declaration, each_answer, reasoning_at},
    },
    json::node::{Node, Object, object},
    request::{Answer, ToolChoice},
    turn::{Choice, Lane},
};

pub(super) fn replay(choice: &Choice) -> Vec<Node<'_>> {
    let content = choice.parts().filter_map(|part| match part.lane {
        Lane::Text => Some(object! { "type": "text", "text": &*part.text }),
        Lane::Reasoning if part.wire_index != i64::from(TOOL_PLAN) => {
            Some(object! { "type": "thinking", "thinking": &*part.text })
        }
        _ => None,
    });
    let message = object! { "role": "assistant" }
        .with_any("content", content)
        .with_some("tool_plan", reasoning_at(choice, TOOL_PLAN))
        .with_any("tool_calls", Call::all(choice).map(|call| tool_call(&call)))
        .with_any("citations", citations_by_part(choice).into_values().flatten());
    vec![message.into()]
}

pub(super) fn answers<'a>(answers: Vec<Result<Answer<'a>, Node<'a>>>) -> Vec<Node<'a>> {
    each_answer(answers, |Answer { call, output, .. }| {
        object! { "role": "tool", "tool_call_id": &*call.head.id, "content": output.as_str() }
    })
}

pub(super) fn tools<'a>(offer: &Offer<'a>) -> Result<Object<'a>, Unsupported> {
    offer.expect_parallel()?;
    let choice = match offer.choice {
        None | Some(ToolChoice::Auto) => None,
        Some(ToolChoice::None) => Some("NONE"),
        Some(ToolChoice::Required) => Some("REQUIRED"),
        Some(ToolChoice::Function(_)) => return Err(Unsupported("a tool choice that names a function")),
    };
    let is_strict = offer.functions().any(|function| function.is_strict);
    if is_strict && !offer.functions().all(|function| function.is_strict) {
        return Err(Unsupported("a mix of strict and other tools"));
    }
    Ok(object! { "tools": offer.definitions(|function| function_tool(declaration(function, "parameters"))) }
        .with_some("tool_choice", choice)
        .with_some("strict_tools", is_strict.then_some(true)))
}

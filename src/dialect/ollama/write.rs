//! Writes messages and tools.

use alloc::{vec, vec::Vec};

use crate::{
    dialect::{
        chat::function_tool,
        write::{Call, Offer, Unsupported, declaration, each_answer, id_if_sent, name, reasoning_at},
    },
    json::node::{Node, Object, object},
    request::{Answer, ToolChoice},
    turn::Choice,
};

pub(super) fn replay(choice: &Choice) -> Vec<Node<'_>> {
    let calls = Call::all(choice).map(|call| {
        let function = object! { "name": call.name, "arguments": Node::Raw(call.arguments) };
        object! { "function": function }.with_some("id", id_if_sent(call.data))
    });
    let message = object! { "role": "assistant", "content": choice.text() };
    vec![message.with_some("thinking", reasoning_at(choice, 0)).with_any("tool_calls", calls).into()]
}

pub(super) fn answers<'a>(answers: Vec<Result<Answer<'a>, Node<'a>>>) -> Vec<Node<'a>> {
    each_answer(answers, |Answer { call, output, .. }| {
        object! { "role": "tool", "tool_name": name(call), "content": output.as_str() }
            .with_some("tool_call_id", id_if_sent(call))
    })
}

pub(super) fn tools<'a>(offer: &Offer<'a>) -> Result<Object<'a>, Unsupported> {
    offer.expect_parallel()?;
    if !matches!(offer.choice, None | Some(ToolChoice::Auto)) {
        return Err(Unsupported("a tool choice other than auto"));
    }
    if offer.functions().any(|function| function.is_strict) {
        return Err(Unsupported("a strict tool"));
    }
    Ok(object! { "tools": offer.definitions(|function| function_tool(declaration(function, "parameters"))) })
}

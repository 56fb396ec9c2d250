//! Writes messages and tools.

use alloc::vec::Vec;

use super::{
    COT_SUMMARY, LEGACY_CALL, REASONING, REASONING_CONTENT, REASONING_TEXT, SUMMARY, THINKING, details::entries,
};
use crate::{
    dialect::write::{Call, Offer, Unsupported, declaration, each_answer, name, reasoning_at, reasoning_part},
    json::node::{self, Node, Object, object},
    request::{Answer, Function},
    turn::{CallKind, Choice, ExtraKind, Part},
};

pub(super) fn replay(choice: &Choice) -> Vec<Node<'_>> {
    let (mut legacy, calls): (Vec<_>, Vec<_>) = Call::all(choice).partition(|call| is_legacy(call.part));
    let (text, refusal) = (choice.text(), choice.refusal());
    let content = match thought_element(choice) {
        Some(thought) => {
            let text = (!text.is_empty()).then(|| object! { "type": "text", "text": text });
            Node::array([thought].into_iter().chain(text))
        }
        None if text.is_empty() && choice.tool_calls().next().is_some() => Node::Raw("null"),
        None => text.into(),
    };
    let audio_id = choice
        .extras
        .of_kind(ExtraKind::Audio)
        .filter_map(|audio| node::member(audio.json, "id"))
        .find(|id| *id != "\"\"");
    let message = object! { "role": "assistant", "content": content }
        .and(choice.kept.object())
        .with_some("refusal", (!refusal.is_empty()).then_some(refusal))
        .with_some("reasoning_content", reasoning_at(choice, REASONING_CONTENT))
        .with_some("reasoning", reasoning_at(choice, REASONING))
        .with_some("reasoning_text", reasoning_at(choice, REASONING_TEXT))
        .with_some("cot_summary", reasoning_at(choice, COT_SUMMARY))
        .with_any("reasoning_details", entries(choice, ExtraKind::ReasoningDetails))
        .with_any("thinking_blocks", entries(choice, ExtraKind::ThinkingBlocks))
        .with_some("audio", audio_id.map(|id| object! { "id": Node::Raw(id) }))
        .with_some("function_call", legacy.pop().as_ref().map(function))
        .with_any("tool_calls", calls.iter().map(tool_call));
    // A message has room for one legacy call.
    let earlier = legacy
        .iter()
        .map(|call| object! { "role": "assistant", "content": Node::Raw("null"), "function_call": function(call) });
    earlier.chain([message]).map(Node::from).collect()
}

/// The reasoning that came as elements of `content`, in that form.
fn thought_element(choice: &Choice) -> Option<Object<'_>> {
    if let Some(part) = reasoning_part(choice, THINKING) {
        let thinking = Node::array([object! { "type": "text", "text": &*part.text }]);
        return Some(object! { "type": "thinking", "thinking": thinking }.and(part.kept.object()));
    }
    let part = reasoning_part(choice, SUMMARY)?;
    let summary = object! { "type": "summary_text", "text": &*part.text }.and(part.kept.object());
    Some(object! { "type": "reasoning", "summary": Node::array([summary]) })
}

fn is_legacy(part: &Part) -> bool {
    part.wire_index == i64::from(LEGACY_CALL)
}

fn function<'a>(call: &Call<'a>) -> Object<'a> {
    let unknown = node::values_of(call.part.kept.as_str(), "function").flat_map(node::members);
    Object::merged(unknown).with("name", call.name).with("arguments", call.arguments)
}

pub(in crate::dialect) fn tool_call<'a>(call: &Call<'a>) -> Object<'a> {
    let (kind, body) = match call.data.head.kind {
        CallKind::FreeText => ("custom", object! { "name": call.name, "input": call.arguments }),
        _ => ("function", function(call)),
    };
    object! { "id": call.id, "type": kind }.with(kind, body).and(call.part.kept.object().without("function"))
}

pub(super) fn answers<'a>(answers: Vec<Result<Answer<'a>, Node<'a>>>) -> Vec<Node<'a>> {
    each_answer(answers, |Answer { part, call, output, .. }| match is_legacy(part) {
        true => object! { "role": "function", "name": name(call), "content": output.as_str() },
        false => object! { "role": "tool", "tool_call_id": &*call.head.id, "content": output.as_str() },
    })
}

pub(in crate::dialect) fn function_tool(declaration: Object<'_>) -> Object<'_> {
    object! { "type": "function", "function": declaration }
}

pub(super) fn tools<'a>(offer: &Offer<'a>) -> Result<Object<'a>, Unsupported> {
    let tool =
        |f: &'a Function| function_tool(declaration(f, "parameters").with_some("strict", f.is_strict.then_some(true)));
    Ok(offer.openai_fields(tool, |name| function_tool(object! { "name": name })))
}

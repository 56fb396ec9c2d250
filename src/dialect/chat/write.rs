//! Writes messages and tools.

use alloc::{borrow::Cow, collections::BTreeMap, string::String, vec, vec::Vec};

use super::{LEGACY_CALL, REASONING, REASONING_CONTENT, THINKING};
use crate::{
    dialect::write::{Call, Offer, Unsupported, declaration, each_answer, name, reasoning_at},
    json::node::{self, Node, Object, object},
    request::{Answer, Function},
    turn::{CallKind, Choice, ExtraKind, Part},
};

pub(super) fn replay(choice: &Choice) -> Vec<Node<'_>> {
    let (legacy, calls): (Vec<_>, Vec<_>) = Call::all(choice).partition(|call| is_legacy(call.part));
    let (text, refusal) = (choice.text(), choice.refusal());
    let content = match reasoning_at(choice, THINKING) {
        Some(thought) => {
            let thinking = Node::array([object! { "type": "text", "text": thought }]);
            let text = (!text.is_empty()).then(|| object! { "type": "text", "text": text });
            Node::array([object! { "type": "thinking", "thinking": thinking }].into_iter().chain(text))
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
        .with_any("reasoning_details", reasoning_details(choice))
        .with_some("audio", audio_id.map(|id| object! { "id": Node::Raw(id) }))
        .with_some("function_call", legacy.first().map(function))
        .with_any("tool_calls", calls.iter().map(tool_call));
    vec![message.into()]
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

/// One entry of `reasoning_details`, from the pieces that it streamed in.
#[derive(Default)]
struct Detail<'a> {
    members: Vec<(Cow<'a, str>, &'a str)>,
    /// The key of its text, and the text.
    text: Option<(&'static str, String)>,
    id: Option<&'a str>,
    is_signed: bool,
}

fn reasoning_details(choice: &Choice) -> impl Iterator<Item = Object<'_>> {
    let (mut details, mut latest) = (Vec::<Detail>::new(), BTreeMap::new());
    for list in choice.extras.of_kind(ExtraKind::ReasoningDetails) {
        let earlier = details.len();
        for piece in node::elements(list.json) {
            let filled = |key| node::member(piece, key).filter(|value| *value != "\"\"");
            let (key, id) = ((filled("type"), filled("index")), filled("id"));
            let has_text = filled("text").or(filled("summary")).is_some();
            let continues = |&place: &usize| {
                let detail = &details[place];
                let is_another = id.zip(detail.id).is_some_and(|(a, b)| a != b) || (detail.is_signed && has_text);
                place < earlier && !is_another && filled("data").is_none()
            };
            let place = latest.get(&key).copied().filter(continues).unwrap_or(details.len());
            if place == details.len() {
                details.push(Detail::default());
                latest.insert(key, place);
            }
            details[place].id = details[place].id.or(id);
            details[place].is_signed |= filled("signature").is_some();
            details[place].add(piece);
        }
    }
    details.into_iter().map(|detail| match detail.text {
        Some((key, text)) => Object::merged(detail.members).with(key, text),
        None => Object::merged(detail.members),
    })
}

impl<'a> Detail<'a> {
    fn add(&mut self, piece: &'a str) {
        let is_first = self.members.is_empty();
        for (key, value) in node::members(piece) {
            match (["text", "summary"].into_iter().find(|text_key| *text_key == key), node::text(value)) {
                (Some(key), Some(text)) => self.text.get_or_insert((key, String::new())).1 += &text,
                _ if is_first || !matches!(value, "null" | "\"\"") => self.members.push((key, value)),
                _ => {}
            }
        }
    }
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

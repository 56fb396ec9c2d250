//! Writes input items and tools.

use alloc::{string::String, vec::Vec};

use crate::{
    dialect::write::{Call, Offer, Unsupported, declaration, drop_unfinished, each_answer},
    json::node::{self, Node, Object, object},
    request::{Answer, Function},
    turn::{CallKind, Choice, Lane, Part},
};

pub(super) fn replay(choice: &Choice) -> Vec<Node<'_>> {
    let mut parts = Vec::from_iter(&choice.parts);
    // The API refuses a reference to stored reasoning without the item that followed it.
    let stands_alone = |part: &Part| part.is_closed && part.kept.member("encrypted_content").is_some();
    drop_unfinished(choice, &mut parts, |part| part.lane == Lane::Reasoning && !stands_alone(part));
    parts.into_iter().filter_map(item).collect()
}

/// Only an output item may have it.
const CREATOR: &str = "created_by";

fn item(part: &Part) -> Option<Node<'_>> {
    if let Some(call) = Call::of(part) {
        let item = part.kept.object().without(CREATOR).with("call_id", call.id);
        return Some(Node::from(match call.data.head.kind {
            CallKind::Function => {
                item.with("type", "function_call").with("name", call.name).with("arguments", call.arguments)
            }
            CallKind::FreeText => {
                item.with("type", "custom_tool_call").with("name", call.name).with("input", call.arguments)
            }
            CallKind::BuiltIn => item,
        }));
    }
    let [content, creator] = node::pick(part.kept.as_str(), ["content", CREATOR]);
    match part.lane {
        // Its text never reached an item.
        Lane::Text if !part.is_closed => {
            (!part.text.is_empty()).then(|| object! { "role": "assistant", "content": &*part.text }.into())
        }
        Lane::Text if let Some(content) = completed_content(part, content.unwrap_or("[]")) => {
            Some(part.kept.object().without(CREATOR).with("content", content).into())
        }
        _ if part.kept.may_repeat() || creator.is_some() => Some(part.kept.object().without(CREATOR).into()),
        _ => (!part.kept.is_empty()).then(|| Node::Raw(part.kept.as_str())),
    }
}

/// The content of a message whose done item left out its text, or what came before or after the part that it states.
fn completed_content<'a>(message: &'a Part, content: &'a str) -> Option<Node<'a>> {
    let pieces = || node::elements(content);
    let has_text = |piece| node::values_of(piece, "text").any(|text| text.starts_with('"') && text != "\"\"");
    if !content.starts_with('[') || !(message.is_resumed || message.has_late_text) && pieces().any(has_text) {
        return None;
    }
    let stated: String = pieces().filter_map(|piece| node::text(node::member(piece, "text")?)).collect();
    let piece = |text| Node::from(object! { "type": "output_text", "text": text, "annotations": Node::Raw("[]") });
    let mut content = Vec::from_iter(pieces().map(Node::Raw));
    // Fragments that trail the done item may only say it, or its end, again.
    let is_missing = |&before: &&str| !before.is_empty() && (before != stated || message.is_resumed);
    match message.text.strip_suffix(&stated).filter(is_missing) {
        Some(before) => content.insert(0, piece(before)),
        None => content.push(piece(message.text.strip_prefix(&stated).filter(|after| !stated.ends_with(after))?)),
    }
    Some(Node::Array(content))
}

pub(super) fn answers<'a>(answers: Vec<Result<Answer<'a>, Node<'a>>>) -> Vec<Node<'a>> {
    let mut notes = Vec::new();
    let mut items = each_answer(answers, |answer| {
        let (item, holds_output) = output_item(&answer);
        if !holds_output {
            notes.push(object! { "role": "user", "content": answer.output.as_str() }.into());
        }
        item.with("call_id", &*answer.call.head.id)
            .with_some("caller", answer.part.kept.member("caller").map(Node::Raw))
    });
    items.append(&mut notes);
    items
}

/// The item that answers a call, and whether it has a place for this output. If not, a message has to carry it.
fn output_item<'a>(answer: &Answer<'a>) -> (Object<'a>, bool) {
    let Answer { call, is_failure, output, .. } = *answer;
    let text = output.as_str();
    let (list, fields) = (output.json_starting('[').map(Node::Raw), output.json_starting('{').map(Node::Raw));
    let item = match (call.head.kind, &*call.head.name) {
        (CallKind::Function, _) => object! { "type": "function_call_output", "output": text },
        (CallKind::FreeText, _) => object! { "type": "custom_tool_call_output", "output": text },
        // OpenAI's types require `id`, and its Agents SDK sends `call_id`, so this gets both.
        (_, "local_shell_call") => object! { "type": "local_shell_call_output", "id": &*call.head.id, "output": text },
        (_, "apply_patch_call") => {
            let status = if is_failure { "failed" } else { "completed" };
            object! { "type": "apply_patch_call_output", "status": status, "output": text }
        }
        (_, "shell_call") => {
            let (stdout, stderr, code) = if is_failure { ("", text, "1") } else { (text, "", "0") };
            let outcome = object! { "type": "exit", "exit_code": Node::Raw(code) };
            let run = object! { "stdout": stdout, "stderr": stderr, "outcome": outcome };
            object! { "type": "shell_call_output", "output": list.unwrap_or_else(|| Node::array([run])) }
                .with_some("max_output_length", node::member(call.arguments(), "max_output_length").map(Node::Raw))
        }
        (_, "tool_search_call") => {
            let item = object! { "type": "tool_search_output", "execution": "client", "tools": Node::Raw("[]") };
            return (item.with_some("tools", list.clone()), list.is_some());
        }
        (_, name @ ("video_read_call" | "video_metadata_call")) => {
            let item = object! { "type": [name, "_output"].concat(), "execution": "client" };
            item.with("output", fields.unwrap_or(text.into()))
                .with_some("status", (name == "video_read_call").then_some("completed"))
        }
        _ => {
            let screenshot =
                object! { "type": "computer_screenshot" }.with_some("image_url", (!is_failure).then_some(text));
            let item = object! { "type": "computer_call_output", "output": fields.unwrap_or(screenshot.into()) };
            return (item.with_some("status", is_failure.then_some("incomplete")), !is_failure);
        }
    };
    (item, true)
}

pub(super) fn tools<'a>(offer: &Offer<'a>) -> Result<Object<'a>, Unsupported> {
    // `strict` is always written, since this API's default is true.
    let tool =
        |f: &'a Function| object! { "type": "function" }.and(declaration(f, "parameters")).with("strict", f.is_strict);
    Ok(offer.openai_fields(tool, |name| object! { "type": "function", "name": name }))
}

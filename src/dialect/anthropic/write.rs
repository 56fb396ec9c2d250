//! Writes messages and tools.

use alloc::vec::Vec;

use super::fallback::{kind, standing_parts};
use crate::{
    dialect::write::{
        Call, Offer, Unsupported, citations_by_part, declaration, drop_blank_text, drop_unfinished, each_answer,
        is_blank, joined, message_of, whole_input,
    },
    json::node::{Node, Object, object},
    request::{Answer, Function, ToolChoice},
    turn::{Choice, Lane, Part},
};

/// A model can run its arguments into the name, and the API refuses a longer one in the history too.
const MAX_NAME_BYTES: usize = 200;

pub(super) fn replay(choice: &Choice) -> Vec<Node<'_>> {
    let mut citations = citations_by_part(choice);
    let mut parts = Vec::from_iter(standing_parts(choice).filter(|part| !is_void(part)));
    drop_unfinished(choice, &mut parts, is_unfinished);
    // The API refuses a message whose text is all whitespace.
    if parts.iter().all(|part| part.lane != Lane::Text || is_blank(&part.text)) {
        drop_blank_text(&mut parts);
    }
    let blocks = parts.iter().filter_map(|part| block(part, citations.remove(&Some(part.number)).unwrap_or_default()));
    message_of("assistant", "content", blocks.map(Node::from).collect())
}

/// A block that stopped as incomplete, or an empty compaction.
fn is_void(part: &Part) -> bool {
    let is_empty = || part.kept.member("content") == Some("\"\"") && lacks(part, ["signature", "encrypted_content"]);
    part.is_cut && part.call.is_none() || kind(part) == "compaction" && is_empty()
}

fn is_unfinished(part: &Part) -> bool {
    match part.lane {
        Lane::Reasoning => lacks(part, ["signature", "data"]),
        _ => matches!(&*kind(part), "server_tool_use" | "mcp_tool_use"),
    }
}

fn lacks(part: &Part, keys: [&str; 2]) -> bool {
    keys.iter().all(|key| part.kept.member(key).is_none())
}

fn block<'a>(part: &'a Part, citations: Vec<Node<'a>>) -> Option<Object<'a>> {
    let kept = part.kept.object();
    if let Some(call) = Call::of(part) {
        let name = &call.name[..call.name.floor_char_boundary(MAX_NAME_BYTES)];
        let block = object! { "type": "tool_use", "id": call.id, "name": name, "input": Node::Raw(call.arguments) };
        return Some(block.with_some("toolset_name", call.data.head.namespace.as_deref()).and(kept));
    }
    Some(match part.lane {
        Lane::Reasoning if part.kept.member("data").is_some() => object! { "type": "redacted_thinking" }.and(kept),
        Lane::Reasoning => object! { "type": "thinking", "thinking": &*part.text }
            .and(kept)
            .with("signature", joined(part, "signature").unwrap_or("".into())),
        Lane::Other if !part.kept.is_empty() => kept.with_some("input", whole_input(part)),
        Lane::Text if !part.text.is_empty() => {
            object! { "type": "text", "text": &*part.text }.and(kept).with_any("citations", citations)
        }
        _ => return None,
    })
}

pub(super) fn answers<'a>(answers: Vec<Result<Answer<'a>, Node<'a>>>) -> Vec<Node<'a>> {
    let results = each_answer(answers, |Answer { call, is_failure, output, .. }| {
        object! { "type": "tool_result", "tool_use_id": &*call.head.id, "content": output.as_str() }
            .with_some("is_error", is_failure.then_some(true))
            .with_some("toolset_name", call.head.namespace.as_deref())
    });
    message_of("user", "content", results)
}

pub(super) fn tools<'a>(offer: &Offer<'a>) -> Result<Object<'a>, Unsupported> {
    let tool = |f: &'a Function| declaration(f, "input_schema").with_some("strict", f.is_strict.then_some(true));
    let is_serial = (offer.parallel == Some(false)).then_some(true);
    let choice = match offer.choice {
        None => is_serial.map(|_| object! { "type": "auto" }),
        Some(ToolChoice::Auto) => Some(object! { "type": "auto" }),
        Some(ToolChoice::None) => Some(object! { "type": "none" }),
        Some(ToolChoice::Required) => Some(object! { "type": "any" }),
        Some(ToolChoice::Function(name)) => Some(object! { "type": "tool", "name": &**name }),
    };
    let is_serial = is_serial.filter(|_| offer.choice != Some(&ToolChoice::None));
    let choice = choice.map(|choice| choice.with_some("disable_parallel_tool_use", is_serial));
    Ok(object! { "tools": offer.definitions(tool) }.with_some("tool_choice", choice))
}

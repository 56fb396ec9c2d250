//! Writes messages and tools.

use alloc::vec::Vec;

use super::fallback::{kind, standing_parts};
use crate::{
    dialect::write::{
        Call, Offer, Unsupported, citations_by_part, declaration, each_answer, is_blank, is_interrupted, joined,
        message_of, separates_reasoning, whole_input,
    },
    json::node::{Node, Object, object},
    request::{Answer, Function, ToolChoice},
    turn::{Choice, Lane, Part},
};

pub(super) fn replay(choice: &Choice) -> Vec<Node<'_>> {
    let mut citations = citations_by_part(choice);
    // The API refuses a message whose text is all whitespace.
    let has_words = choice.parts().any(|part| part.lane == Lane::Text && !part.is_cut && !is_blank(&part.text));
    let blocks = standing_parts(choice)
        .filter(|part| has_words || part.lane != Lane::Text || separates_reasoning(choice, part))
        .filter(|part| !is_unfinished(choice, part))
        .filter_map(|part| block(part, citations.remove(&Some(part.number)).unwrap_or_default()));
    message_of("assistant", "content", blocks.map(Node::from).collect())
}

/// The API refuses a thought with no signature, a server tool with no result, and a compaction that is empty.
fn is_unfinished(choice: &Choice, part: &Part) -> bool {
    let lacks = |keys: [&str; 2]| keys.iter().all(|key| part.kept.member(key).is_none());
    match part.lane {
        Lane::Reasoning => is_interrupted(choice, part) && lacks(["signature", "data"]),
        Lane::Other => match &*kind(part) {
            "server_tool_use" | "mcp_tool_use" => is_interrupted(choice, part),
            "compaction" => part.kept.member("content") == Some("\"\"") && lacks(["signature", "encrypted_content"]),
            _ => false,
        },
        _ => false,
    }
}

fn block<'a>(part: &'a Part, citations: Vec<Node<'a>>) -> Option<Object<'a>> {
    let kept = part.kept.object();
    if let Some(call) = Call::of(part) {
        let block =
            object! { "type": "tool_use", "id": call.id, "name": call.name, "input": Node::Raw(call.arguments) };
        return Some(block.with_some("toolset_name", call.data.head.namespace.as_deref()).and(kept));
    }
    Some(match part.lane {
        _ if part.is_cut => return None,
        Lane::Reasoning if part.kept.member("data").is_some() => object! { "type": "redacted_thinking" }.and(kept),
        Lane::Reasoning => object! { "type": "thinking", "thinking": &*part.text }
            .and(kept)
            .with("signature", joined(part, "signature").unwrap_or_default()),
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

//! Writes messages and tools.

use alloc::{borrow::Cow, string::String, vec::Vec};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::{
    dialect::write::{
        Call, Offer, Unsupported, citations_by_part, drop_blank_text, drop_unfinished, each_answer, is_blank, joined,
        message_of, whole_input,
    },
    json::{
        node::{self, Node, Object, object},
        reserved,
    },
    request::{Answer, Function, ToolChoice},
    turn::{Choice, Lane, Part},
};

pub(super) fn replay(choice: &Choice) -> Vec<Node<'_>> {
    let mut citations = citations_by_part(choice);
    let mut parts = Vec::from_iter(choice.parts());
    drop_unfinished(choice, &mut parts, |part| part.lane == Lane::Reasoning && part.kept.is_empty());
    drop_blank_text(&mut parts);
    let blocks = parts.iter().map(|part| block(part, citations.remove(&Some(part.number))).into());
    message_of("assistant", "content", blocks.collect())
}

fn block<'a>(part: &'a Part, citations: Option<Vec<Node<'a>>>) -> Object<'a> {
    if let Some(call) = Call::of(part) {
        return object! { "toolUse": object! { "toolUseId": call.id, "name": allowed_name(call.name), "input": input(call.arguments) } };
    }
    let text = object! { "text": &*part.text };
    match (part.lane, citations) {
        (Lane::Other, _) => other_block(part),
        (Lane::Reasoning, _) if let Some(redacted) = blob(node::values_of(part.kept.as_str(), "redactedContent")) => {
            object! { "reasoningContent": object! { "redactedContent": redacted } }
        }
        (Lane::Reasoning, _) => {
            object! { "reasoningContent": object! { "reasoningText": text.with_some("signature", joined(part, "signature")) } }
        }
        (_, Some(citations)) => {
            object! { "citationsContent": object! { "content": Node::array([text]), "citations": Node::Array(citations) } }
        }
        _ => text,
    }
}

/// Joins the pieces of a blob. Each is in Base64, with padding of its own.
fn blob<'a>(pieces: impl Iterator<Item = &'a str>) -> Option<Cow<'a, str>> {
    let mut pieces: Vec<_> = pieces.filter_map(node::text).collect();
    if pieces.len() < 2 {
        return pieces.pop();
    }
    let mut bytes = Vec::new();
    let decoded = pieces.iter().try_for_each(|piece| BASE64_STANDARD.decode_vec(&**piece, &mut bytes));
    Some(if decoded.is_ok() { BASE64_STANDARD.encode(bytes) } else { pieces.concat() }.into())
}

/// A model can make up a name that no tool may have, and the API then refuses it in the history too.
fn allowed_name(name: &str) -> String {
    name.chars().take(64).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

/// The API refuses an empty key, though its own model wrote it.
fn input(arguments: &str) -> Node<'_> {
    match arguments.contains(r#""""#) {
        true => Node::Renamed(reserved::rename_all(arguments, str::is_empty)),
        false => Node::Raw(arguments),
    }
}

/// Whether the API takes a result as JSON. It reads a `__type` as the name of one of its own types.
fn is_document(json: &str) -> bool {
    !reserved::is_in(json, |key| matches!(key, "" | "__type"))
}

/// A block that the provider made. It has one key; its start and its deltas each kept a value of that key.
fn other_block(part: &Part) -> Object<'_> {
    let kept = part.kept.as_str();
    let Some((key, _)) = node::members(kept).next().filter(|(_, first)| first.starts_with(['{', '['])) else {
        return part.kept.object();
    };
    let values = Vec::from_iter(node::values_of(kept, &key));
    let values = || values.iter().copied();
    let mut body = Object::merged(values().flat_map(node::members));
    if key == "toolUse" && !values().any(|value| node::member(value, "input").is_some()) {
        body = body.with("input", whole_input(part).unwrap_or(Node::Raw("{}")));
    }
    let sources = values().filter_map(|value| node::member(value, "source"));
    let bytes = blob(sources.filter_map(|source| node::member(source, "bytes")));
    let body = body
        .with_some("source", bytes.map(|bytes| object! { "bytes": bytes }))
        .with_any("content", values().flat_map(node::elements).map(Node::Raw));
    part.kept.object().with(key, body)
}

pub(super) fn answers<'a>(answers: Vec<Result<Answer<'a>, Node<'a>>>) -> Vec<Node<'a>> {
    let results = each_answer(answers, |Answer { call, is_failure, output, .. }| {
        let content = match output.json_starting('{').filter(|json| is_document(json)) {
            Some(json) => object! { "json": Node::Raw(json) },
            None if is_blank(output.as_str()) => object! { "text": "(no output)" },
            None => object! { "text": output.as_str() },
        };
        let result = object! { "toolUseId": &*call.head.id, "content": Node::array([content]) };
        object! { "toolResult": result.with_some("status", is_failure.then_some("error")) }
    });
    message_of("user", "content", results)
}

pub(super) fn tools<'a>(offer: &Offer<'a>) -> Result<Object<'a>, Unsupported> {
    offer.expect_parallel()?;
    let tool = |f: &'a Function| {
        let spec = object! { "name": &*f.name, "inputSchema": object! { "json": Node::Raw(&f.schema) } };
        object! { "toolSpec": spec.with_some("description", f.description()).with_some("strict", f.is_strict.then_some(true)) }
    };
    let choice = match offer.choice {
        None => None,
        Some(ToolChoice::Auto) => Some(object! { "auto": object! {} }),
        Some(ToolChoice::None) => return Err(Unsupported("a tool choice of none")),
        Some(ToolChoice::Required) => Some(object! { "any": object! {} }),
        Some(ToolChoice::Function(name)) => Some(object! { "tool": object! { "name": &**name } }),
    };
    Ok(object! { "toolConfig": object! { "tools": offer.definitions(tool) }.with_some("toolChoice", choice) })
}

//! What the dialects' writers share.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use crate::{
    json::{
        self,
        node::{self, Node, Object, object},
    },
    request::{Answer, Definition, Function, Tool, ToolChoice},
    turn::{CallData, CallKind, Choice, ExtraKind, Lane, Part},
};

/// Servers refuse a call with no name, even in the history.
const NAMELESS: &str = "unnamed_tool";

/// The tools of a request, and how the model may use them.
pub(crate) struct Offer<'a> {
    pub(crate) tools: &'a [Tool],
    pub(crate) choice: Option<&'a ToolChoice>,
    pub(crate) parallel: Option<bool>,
}

/// What a dialect cannot express.
pub(crate) struct Unsupported(pub(crate) &'static str);

impl<'a> Offer<'a> {
    /// Each function as `write` has it, and each raw definition as it is.
    pub(super) fn definitions(&self, write: impl Fn(&'a Function) -> Object<'a>) -> Node<'a> {
        Node::array(self.tools.iter().map(|tool| match &tool.0 {
            Definition::Function(function) => write(function).into(),
            Definition::Raw { json, .. } => Node::Raw(json),
        }))
    }

    /// The fields of both OpenAI dialects, which differ in how they write a `tool` and a `named` choice.
    pub(super) fn openai_fields(
        &self,
        tool: impl Fn(&'a Function) -> Object<'a>,
        named: impl Fn(&'a str) -> Object<'a>,
    ) -> Object<'a> {
        let choice = self.choice.map(|choice| match choice {
            ToolChoice::Auto => "auto".into(),
            ToolChoice::None => "none".into(),
            ToolChoice::Required => "required".into(),
            ToolChoice::Function(name) => Node::from(named(name)),
        });
        object! { "tools": self.definitions(tool) }
            .with_some("tool_choice", choice)
            .with_some("parallel_tool_calls", self.parallel)
    }

    pub(super) fn functions(&self) -> impl Iterator<Item = &'a Function> + use<'a> {
        self.tools.iter().filter_map(Tool::function)
    }

    /// For a dialect in which the model may always make several calls.
    pub(super) fn expect_parallel(&self) -> Result<(), Unsupported> {
        if self.parallel == Some(false) { Err(Unsupported("a ban on parallel calls")) } else { Ok(()) }
    }
}

/// A function's name, description and schema, the last under `schema_key`.
pub(super) fn declaration<'a>(function: &'a Function, schema_key: &'a str) -> Object<'a> {
    object! { "name": &*function.name }
        .with_some("description", function.description())
        .with(schema_key, Node::Raw(&function.schema))
}

/// A call as it goes back to the server.
pub(super) struct Call<'a> {
    pub(super) part: &'a Part,
    pub(super) data: &'a CallData,
    pub(super) id: &'a str,
    pub(super) name: &'a str,
    /// A broken function's are `{}`, since several servers refuse text that is not JSON.
    pub(super) arguments: &'a str,
}

impl<'a> Call<'a> {
    pub(super) fn of(part: &'a Part) -> Option<Self> {
        let (data, is_good) = (part.call_data()?, part.call.as_ref()?.is_ok());
        let arguments = if is_good || data.head.kind == CallKind::FreeText { data.arguments() } else { "{}" };
        Some(Self { part, data, id: &data.head.id, name: name(data), arguments })
    }

    pub(super) fn all(choice: &'a Choice) -> impl Iterator<Item = Self> {
        choice.parts.iter().filter_map(Self::of)
    }
}

pub(super) fn name(call: &CallData) -> &str {
    if call.head.name.is_empty() { NAMELESS } else { &call.head.name }
}

/// The id, for a dialect in which a call that came without one goes back without one.
pub(super) fn id_if_sent(call: &CallData) -> Option<&str> {
    call.head.wire_id().map(|_| &*call.head.id)
}

/// The input that was streamed into a server tool's block, if it is whole.
pub(super) fn whole_input(part: &Part) -> Option<Node<'_>> {
    part.streamed_input().filter(|input| json::validate(input).is_ok()).map(Node::Raw)
}

/// Anthropic and Bedrock refuse such text.
pub(super) fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

/// If something stopped the model, takes off the last parts that it left unfinished, which servers refuse.
pub(super) fn drop_unfinished(choice: &Choice, parts: &mut Vec<&Part>, is_unfinished: impl Fn(&Part) -> bool) {
    let is_interrupted = choice.finish().is_none_or(|finish| finish.reason.interrupts());
    while parts.pop_if(|part| is_interrupted && is_unfinished(part)).is_some() {}
}

/// Takes out blank text, but for any between two thoughts: Claude refuses those side by side, as altered.
pub(super) fn drop_blank_text(parts: &mut Vec<&Part>) {
    let is_blank_text = |part: &Part| part.lane == Lane::Text && is_blank(&part.text);
    let others = Vec::from_iter(parts.iter().copied().filter(|part| !is_blank_text(part)));
    parts.retain(|part| {
        let (before, after) = others.split_at(others.partition_point(|other| other.number < part.number));
        let is_thought = |part: Option<&&Part>| part.is_some_and(|part| part.lane == Lane::Reasoning);
        !is_blank_text(part) || is_thought(before.last()) && is_thought(after.first())
    });
}

/// The reasoning at one of a reader's fixed indexes.
pub(super) fn reasoning_part(choice: &Choice, index: i32) -> Option<&Part> {
    choice.parts.iter().find(|part| part.lane == Lane::Reasoning && part.wire_index == i64::from(index))
}

pub(super) fn reasoning_at(choice: &Choice, index: i32) -> Option<&str> {
    reasoning_part(choice, index).map(|part| &*part.text)
}

/// The pieces of a kept string, joined.
pub(super) fn joined<'a>(part: &'a Part, key: &str) -> Option<Node<'a>> {
    match *Vec::from_iter(node::values_of(part.kept.as_str(), key).filter(|piece| piece.starts_with('"'))) {
        [] => None,
        [whole] => Some(Node::Raw(whole)),
        ref pieces => Some(String::from_iter(pieces.iter().copied().filter_map(node::text)).into()),
    }
}

pub(super) fn citations_by_part(choice: &Choice) -> BTreeMap<Option<u32>, Vec<Node<'_>>> {
    let mut citations = BTreeMap::<_, Vec<_>>::new();
    for citation in choice.extras.of_kind(ExtraKind::Citations) {
        citations.entry(citation.part).or_default().push(Node::Raw(citation.json));
    }
    citations
}

/// Each answer as `write` has it, or as the caller wrote it.
pub(super) fn each_answer<'a>(
    answers: Vec<Result<Answer<'a>, Node<'a>>>,
    mut write: impl FnMut(Answer<'a>) -> Object<'a>,
) -> Vec<Node<'a>> {
    answers.into_iter().map(|answer| answer.map_or_else(|verbatim| verbatim, |answer| write(answer).into())).collect()
}

/// One message that holds `blocks`, or none if there are none: servers refuse an empty message.
pub(super) fn message_of<'a>(role: &'a str, key: &'a str, blocks: Vec<Node<'a>>) -> Vec<Node<'a>> {
    Vec::from_iter((!blocks.is_empty()).then(|| object! { "role": role }.with(key, Node::Array(blocks)).into()))
}

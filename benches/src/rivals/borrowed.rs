//! memchr, and serde_json or simd-json into structs that borrow their strings and have only the fields needed.

use std::borrow::Cow;

use serde::Deserialize;

use crate::{message::Message, workload::Body};

/// serde borrows a `Cow` only where it is a field by itself, and never inside an `Option`.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

pub fn text<'a>(field: &'a Option<Text<'_>>) -> Option<&'a str> {
    field.as_ref().map(|text| &*text.0)
}

/// A chunk, or a whole reply.
#[derive(Deserialize)]
pub struct Completion<'a> {
    #[serde(borrow, default)]
    choices: Vec<Choice<'a>>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow, alias = "message")]
    delta: Option<Delta<'a>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Delta<'a> {
    content: Option<Text<'a>>,
    reasoning: Option<Text<'a>>,
    reasoning_content: Option<Text<'a>>,
    tool_calls: Option<Vec<Entry<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Entry<'a> {
    #[serde(default)]
    index: usize,
    id: Option<Text<'a>>,
    #[serde(default)]
    function: Function<'a>,
}

#[derive(Default, Deserialize)]
#[serde(bound = "'de: 'a")]
struct Function<'a> {
    name: Option<Text<'a>>,
    arguments: Option<Text<'a>>,
}

impl Completion<'_> {
    pub fn add_to(&self, message: &mut Message) {
        for delta in self.choices.iter().filter_map(|choice| choice.delta.as_ref()) {
            message.text.extend(text(&delta.content));
            message.reasoning.extend(text(&delta.reasoning_content).or(text(&delta.reasoning)));
            for Entry { index, id, function } in delta.tool_calls.iter().flatten() {
                message.call_at(*index).append(text(id), text(&function.name), text(&function.arguments));
            }
        }
    }
}

pub fn parse(payload: &[u8]) -> Option<Completion<'_>> {
    serde_json::from_slice(payload).ok()
}

pub fn assemble_with_serde_json(body: &Body) -> Message {
    let mut message = Message::default();
    body.objects().filter_map(parse).for_each(|chunk| chunk.add_to(&mut message));
    message
}

/// simd-json writes to its input, so each payload is copied. Its buffers are reused.
pub fn assemble_with_simd_json(body: &Body) -> Message {
    let (mut message, mut copy, mut buffers) = (Message::default(), Vec::new(), simd_json::Buffers::default());
    for payload in body.objects() {
        payload.clone_into(&mut copy);
        if let Ok(chunk) = simd_json::serde::from_slice_with_buffers::<Completion<'_>>(&mut copy, &mut buffers) {
            chunk.add_to(&mut message);
        }
    }
    message
}

/// Gathers lines from chunks, looking at each byte once, and parses each as it ends.
pub fn parse_chunked<'a>(chunks: impl Iterator<Item = &'a [u8]>, mut on_payload: impl FnMut(Completion<'_>)) {
    let mut line = Vec::new();
    for mut chunk in chunks {
        while let Some(end) = memchr::memchr(b'\n', chunk) {
            line.extend_from_slice(&chunk[..end]);
            line.strip_prefix(b"data: ").and_then(parse).into_iter().for_each(&mut on_payload);
            line.clear();
            chunk = &chunk[end + 1..];
        }
        line.extend_from_slice(chunk);
    }
}

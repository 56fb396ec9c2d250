//! memchr and jiter's pull parser, with no structs between the bytes and the buffers.

use jiter::{Jiter, JiterResult, NumberInt, Peek};

use crate::{message::Message, workload::Body};

/// A floor for any decoder built on jiter. Returns how many payloads it stepped over.
pub fn skip(body: &Body) -> usize {
    body.objects().filter(|payload| Jiter::new(*payload).next_skip().is_ok()).count()
}

pub fn assemble_chat(body: &Body) -> Message {
    let mut message = Message::default();
    for payload in body.objects() {
        _ = chunk(&mut Jiter::new(payload), &mut message);
    }
    message
}

/// The keys that matter. Telling them apart first ends the borrow of the parser without a copy.
enum Key {
    Choices,
    Delta,
    Content,
    Reasoning,
    ToolCalls,
    Index,
    Id,
    Function,
    Name,
    Arguments,
    Other,
}

impl Key {
    #[inline(always)]
    fn of(name: &[u8]) -> Self {
        match name {
            b"choices" => Self::Choices,
            b"delta" => Self::Delta,
            b"content" => Self::Content,
            b"reasoning" | b"reasoning_content" => Self::Reasoning,
            b"tool_calls" => Self::ToolCalls,
            b"index" => Self::Index,
            b"id" => Self::Id,
            b"function" => Self::Function,
            b"name" => Self::Name,
            b"arguments" => Self::Arguments,
            _ => Self::Other,
        }
    }
}

fn chunk(json: &mut Jiter<'_>, message: &mut Message) -> JiterResult<()> {
    members(json, |json, key| match key {
        Key::Choices => elements(json, |json| {
            members(json, |json, key| if let Key::Delta = key { delta(json, message) } else { json.next_skip() })
        }),
        _ => json.next_skip(),
    })
}

fn delta(json: &mut Jiter<'_>, message: &mut Message) -> JiterResult<()> {
    members(json, |json, key| match key {
        Key::Content => push_string(json, &mut message.text),
        Key::Reasoning => push_string(json, &mut message.reasoning),
        Key::ToolCalls => elements(json, |json| entry(json, message)),
        _ => json.next_skip(),
    })
}

/// It counts on the index coming first, which saves it a copy.
fn entry(json: &mut Jiter<'_>, message: &mut Message) -> JiterResult<()> {
    let mut index = 0;
    members(json, |json, key| match key {
        Key::Index => json.next_int().map(|number| {
            if let NumberInt::Int(number) = number {
                index = number.try_into().unwrap_or(0);
            }
        }),
        Key::Id => push_string(json, &mut message.call_at(index).id),
        Key::Function => members(json, |json, key| match key {
            Key::Name => push_string(json, &mut message.call_at(index).name),
            Key::Arguments => push_string(json, &mut message.call_at(index).arguments),
            _ => json.next_skip(),
        }),
        _ => json.next_skip(),
    })
}

#[inline(always)]
fn members<'j>(json: &mut Jiter<'j>, mut read: impl FnMut(&mut Jiter<'j>, Key) -> JiterResult<()>) -> JiterResult<()> {
    let first = json.peek()?;
    if first != Peek::Object {
        return json.known_skip(first);
    }
    let mut next = json.next_object_bytes()?.map(Key::of);
    while let Some(key) = next {
        read(json, key)?;
        next = json.next_key_bytes()?.map(Key::of);
    }
    Ok(())
}

#[inline(always)]
fn elements<'j>(json: &mut Jiter<'j>, mut read: impl FnMut(&mut Jiter<'j>) -> JiterResult<()>) -> JiterResult<()> {
    let first = json.peek()?;
    if first != Peek::Array {
        return json.known_skip(first);
    }
    let mut has_more = json.known_array()?.is_some();
    while has_more {
        read(json)?;
        has_more = json.array_step()?.is_some();
    }
    Ok(())
}

#[inline(always)]
fn push_string(json: &mut Jiter<'_>, buffer: &mut String) -> JiterResult<()> {
    let first = json.peek()?;
    if first != Peek::String {
        return json.known_skip(first);
    }
    buffer.push_str(json.known_str()?);
    Ok(())
}

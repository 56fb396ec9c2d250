//! Reads a frame's payload, a whole reply or an error body.

use crate::{
    delta::{Closing, Delta, Ending, Head, Index, Reader, Words, members, words},
    turn::{Count, FinishReason::*, Lane, Quirk},
};

const WORDS: Words = &[
    ("end_turn", Stop),
    ("tool_use", ToolCalls),
    ("stop_sequence", Stop),
    ("max_tokens", TokenLimit),
    ("model_context_window_exceeded", TokenLimit),
    ("guardrail_intervened", Filtered),
    ("content_filtered", Filtered),
    ("malformed_tool_use", MalformedCall),
    ("malformed_model_output", MalformedCall),
];

#[derive(Clone, Copy, PartialEq)]
enum Event {
    MessageStart,
    BlockStart,
    BlockDelta,
    BlockStop,
    MessageStop,
    Metadata,
}

impl Event {
    fn named(name: &[u8]) -> Option<Self> {
        Some(words!(name, {
            "contentBlockDelta" => Self::BlockDelta,
            "contentBlockStart" => Self::BlockStart,
            "contentBlockStop" => Self::BlockStop,
            "messageStart" => Self::MessageStart,
            "messageStop" => Self::MessageStop,
            "metadata" => Self::Metadata,
            _ => return None,
        }))
    }
}

pub(super) fn payload(r: &mut Reader) {
    if let Some(kind) = Event::named(r.frame.name) {
        return event(r, kind);
    }
    // A whole reply, or an event under its name, as the AWS SDKs present it.
    members!(r, {
        "output" => members!(r, {
            "message" => {
                r.recognise();
                r.end(Ending::Last);
                members!(r, { "content" => r.each(|r, position| block(r, Index::Fixed(position))), });
            },
        }),
        "stopReason" => _ = r.finish(WORDS),
        "usage" => usage(r),
        "error" => r.error(),
        _ => {
            let key = r.key();
            match Event::named(key.as_bytes()) {
                Some(kind) => event(r, kind),
                None if key.ends_with("Exception") => r.error(),
                None => r.ignore(),
            }
        },
    });
    if r.finish_since(0).is_some_and(|word| word.reason().interrupts()) {
        r.cut_last_call(0);
    }
}

fn event(r: &mut Reader, kind: Event) {
    let (mark, mut index) = (r.mark(), None);
    members!(r, {
        "contentBlockIndex" => index = r.integer(),
        "delta" if kind == Event::BlockDelta => block_delta(r),
        "start" if kind == Event::BlockStart => block(r, Index::Same),
        "p" => r.ignore_varying(),
        "stopReason" => _ = r.finish(WORDS),
        "usage" => usage(r),
    });
    let index = Index::wire_or_latest(index);
    match kind {
        Event::MessageStart => {}
        Event::BlockStart => r.set_opened_index(mark, index),
        Event::BlockDelta => r.set_index(mark, index),
        Event::BlockStop => r.push(Delta::Close { lane: Lane::Call, index, closing: Closing::Stop }),
        Event::MessageStop => r.end(Ending::Marker),
        Event::Metadata => r.end(Ending::Trailer),
    }
    // Other providers' error bodies have a `metadata` too.
    if kind != Event::Metadata {
        r.recognise();
    }
}

/// A whole block, or the start of one, which has the same shape.
fn block(r: &mut Reader, index: Index) {
    let (mark, start, mut head, mut lane) = (r.mark(), r.value_start(), Head::default(), None);
    members!(r, {
        "text" => r.append(*lane.insert(Lane::Text), Index::Same),
        "citationsContent" => {
            lane = Some(Lane::Text);
            members!(r, {
                "content" => r.each(|r, _| members!(r, { "text" => r.append(Lane::Text, Index::Same), })),
                "citations" => r.citations(Some(Index::Same)),
            });
        },
        "reasoningContent" => {
            reasoning(r);
            lane = Some(Lane::Reasoning);
        },
        "toolUse" => {
            lane = Some(Lane::Call);
            members!(r, {
                "toolUseId" => head.id = r.text(),
                "name" => head.name = r.text(),
                "input" => r.whole_input(),
                "type" => if *r.word() == *b"server_tool_use" {
                    lane = Some(Lane::Other);
                },
            });
        },
        _ => {
            r.pass();
            lane = lane.or(Some(Lane::Other));
        },
    });
    let Some(lane) = lane else { return };
    if lane == Lane::Other {
        r.retain(mark, |_, _| false);
        r.keep_since(start, lane);
    }
    r.insert(mark, Delta::start(lane, index, head));
}

fn block_delta(r: &mut Reader) {
    members!(r, {
        "text" => r.append(Lane::Text, Index::Same),
        "toolUse" => tool_delta(r),
        "reasoningContent" => reasoning(r),
        "citation" => r.citations(Some(Index::Same)),
        "toolResult" | "image" => r.keep(Lane::Other),
        _ => {
            r.push(Delta::Quirk(Quirk::UnknownDelta));
            r.keep(Lane::Other);
        },
    })
}

/// Some models name their call here, and send no start.
fn tool_delta(r: &mut Reader) {
    let (mut head, mut arguments) = (Head::default(), None);
    members!(r, {
        "input" => arguments = r.arguments(),
        "toolUseId" => head.id = r.text(),
        "name" => head.name = r.text(),
    });
    r.push_entry(r.mark(), Some(Index::Same), head, arguments, false);
}

fn reasoning(r: &mut Reader) {
    members!(r, {
        "text" => r.append(Lane::Reasoning, Index::Same),
        "signature" | "redactedContent" => r.keep(Lane::Reasoning),
        "reasoningText" => reasoning(r),
    })
}

fn usage(r: &mut Reader) {
    r.usage(false, |r| {
        members!(r, {
            "inputTokens" => r.count(Count::Input),
            "outputTokens" => r.count(Count::Output),
            "cacheReadInputTokens" => r.count(Count::CacheRead),
            "cacheWriteInputTokens" => r.count(Count::CacheWrite),
        })
    })
}

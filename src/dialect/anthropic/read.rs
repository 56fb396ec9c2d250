//! Reads an event, a whole message or an error body.

use crate::{
    delta::{Closing, Delta, Ending, Head, Index, Reader, SlotId, Words, members, words},
    turn::{Count, ExtraKind, FinishReason::*, Lane, Quirk},
};

const WORDS: Words = &[
    ("end_turn", Stop),
    ("tool_use", ToolCalls),
    ("stop_sequence", Stop),
    ("pause_turn", Paused),
    ("compaction", Paused),
    ("max_tokens", TokenLimit),
    ("model_context_window_exceeded", TokenLimit),
    ("refusal", Filtered),
    ("sensitive", Filtered),
    ("schema_enforcement_failed", MalformedCall),
];

#[derive(Clone, Copy, PartialEq)]
enum Event {
    MessageStart,
    MessageDelta,
    MessageStop,
    BlockStart,
    BlockDelta,
    BlockStop,
    Ping,
    Error,
    Other,
}

pub(super) fn payload(r: &mut Reader) {
    let tag = r.take_tag();
    if tag.starts_with(b"content_block_") || tag.starts_with(b"message_") {
        r.recognise();
    }
    let kind = words!(tag, {
        "content_block_delta" => Event::BlockDelta,
        "content_block_start" => Event::BlockStart,
        "content_block_stop" => Event::BlockStop,
        "message_start" => Event::MessageStart,
        "message_delta" => Event::MessageDelta,
        "message_stop" => Event::MessageStop,
        "ping" => Event::Ping,
        "error" => Event::Error,
        "message" => {
            r.recognise();
            r.end(Ending::Last);
            return message(r, false);
        },
        _ => Event::Other,
    });
    if kind != Event::BlockDelta {
        r.expect_no_repeat();
    }
    let (mut index, mut is_cut) = (None, false);
    members!(r, {
        "type" => r.pass_tag(),
        "index" => index = r.integer(),
        "delta" if kind == Event::BlockDelta => block_delta(r),
        "content_block" if kind == Event::BlockStart => block(r, Index::Same),
        "message" if kind == Event::MessageStart => message(r, true),
        "delta" if kind == Event::MessageDelta => message(r, false),
        "usage" if kind == Event::MessageDelta => usage(r),
        "incomplete" => is_cut = r.flag(),
        "error" => r.error(),
    });
    let index = Index::wire_or_latest(index);
    match kind {
        Event::BlockDelta => r.set_index(0, index),
        Event::BlockStart => r.set_opened_index(0, index),
        Event::BlockStop if is_cut => cut_block(r, index),
        Event::BlockStop => r.push(Delta::Close { lane: Lane::Call, index, closing: Closing::Stop }),
        Event::MessageStop => r.end(Ending::Last),
        Event::Ping => r.push(Delta::KeepAlive),
        Event::Error => r.end(Ending::Error(None)),
        Event::MessageStart | Event::MessageDelta | Event::Other => {}
    }
}

/// The event does not say what kind of block it is, so only an index can lead to a text.
#[cold]
fn cut_block(r: &mut Reader, index: Index) {
    let lanes: &[_] = if index == Index::Latest { &[Lane::Call] } else { &[Lane::Call, Lane::Text, Lane::Reasoning] };
    lanes.iter().for_each(|&lane| r.push(Delta::Close { lane, index, closing: Closing::Cut }));
}

/// A message, or a change to it.
fn message(r: &mut Reader, is_start: bool) {
    let (mark, mut id, mut model, mut omits_cut_block) = (r.mark(), None, None, false);
    members!(r, {
        "type" => r.pass_tag(),
        "id" => id = r.text(),
        "model" => model = r.text(),
        "content" => r.each(|r, position| {
            block(r, Index::Fixed(position));
            r.push(Delta::Close { lane: Lane::Call, index: Index::Same, closing: Closing::Stop });
        }),
        "stop_reason" => _ = r.finish(WORDS),
        "stop_details" => r.extra(ExtraKind::FinishDetails),
        "incomplete_content" => {
            omits_cut_block = r.peek() == b'[';
            r.pass();
        },
        "container" => r.cumulative_extra(ExtraKind::Container),
        "usage" => usage(r),
        "error" => r.error(),
    });
    r.identity(id, model, None);
    if let Some(id) = id.filter(|_| is_start) {
        r.insert(mark, Delta::Begin(id));
    }
    match r.finish_since(mark) {
        // No call of such a response may run.
        Some(word) if word.reason() == MalformedCall => {
            r.retain(mark, |_, delta| !matches!(delta, Delta::Close { .. }));
            r.push(Delta::Withdraw { next_model: None });
        }
        Some(word) if word.reason().interrupts() && !omits_cut_block => r.cut_last_call(mark),
        _ => {}
    }
}

#[inline(always)]
fn block(r: &mut Reader, index: Index) {
    let tag = r.tag();
    let lane = words!(tag, {
        "text" => Lane::Text,
        "thinking" | "redacted_thinking" => Lane::Reasoning,
        "tool_use" => Lane::Call,
        _ => Lane::Other,
    });
    let (mark, start, mut head) = (r.mark(), r.value_start(), Head::default());
    if lane == Lane::Other {
        words!(tag, { "fallback" => fallback(r), _ => r.pass(), });
        r.keep_since(start, lane);
    } else {
        r.skip_tag(&tag);
        members!(r, {
            "type" => r.pass_tag(),
            "text" if lane == Lane::Text => r.append(lane, Index::Same),
            "thinking" if lane == Lane::Reasoning => r.append(lane, Index::Same),
            "citations" if lane == Lane::Text => r.citations(Some(Index::Same)),
            "id" if lane == Lane::Call => head.id = r.text(),
            "name" if lane == Lane::Call => head.name = r.text(),
            "toolset_name" if lane == Lane::Call => head.namespace = r.text(),
            "input" if lane == Lane::Call => r.whole_input(),
            _ => r.keep(lane),
        });
    }
    r.insert(mark, Delta::start(lane, index, head));
}

/// The model declined to go on, and another takes over.
#[cold]
fn fallback(r: &mut Reader) {
    let mut next_model = None;
    members!(r, { "to" => members!(r, { "model" => next_model = r.text(), }), });
    r.push(Delta::Withdraw { next_model });
}

fn block_delta(r: &mut Reader) {
    let tag = r.tag();
    let is = |name: &str| *tag == *name.as_bytes();
    if !["text_delta", "input_json_delta", "thinking_delta", "signature_delta", "citations_delta", "compaction_delta"]
        .into_iter()
        .any(is)
    {
        r.push(Delta::Quirk(Quirk::UnknownDelta));
        if !is("") {
            return r.pass();
        }
    }
    r.skip_tag(&tag);
    let (mark, mut content, mut reasoning) = (r.mark(), None, None);
    members!(r, {
        "type" => r.pass_tag(),
        "text" => r.append(Lane::Text, Index::Same),
        "partial_json" => r.whole_input(),
        "thinking" => r.append(Lane::Reasoning, Index::Same),
        "signature" if is("signature_delta") || is("") => r.keep(Lane::Reasoning),
        "citation" => r.citations(Some(Index::Same)),
        "content" if is("") => content = r.text(),
        "reasoning_content" => reasoning = r.text(),
        _ => if is("compaction_delta") { r.keep(Lane::Other) } else { r.ignore() },
    });
    for (lane, text) in [(Lane::Reasoning, reasoning), (Lane::Text, content)] {
        text.into_iter().for_each(|text| append_if_first(r, mark, lane, text));
    }
}

/// Some gateways pass on a chat delta's members. One counts unless the lane has had text since `mark`.
#[cold]
fn append_if_first(r: &mut Reader, mark: usize, lane: Lane, text: SlotId) {
    if !r.since(mark).iter().any(|delta| matches!(*delta, Delta::Append { lane: own, .. } if own == lane)) {
        r.push(Delta::Append { lane, index: Index::Same, text });
    }
}

fn usage(r: &mut Reader) {
    r.usage(true, |r| {
        members!(r, {
            "input_tokens" => r.count(Count::Input),
            "output_tokens" => r.count(Count::Output),
            "cache_read_input_tokens" => r.count(Count::CacheRead),
            "cache_creation_input_tokens" => r.count(Count::CacheWrite),
            "output_tokens_details" => members!(r, { "thinking_tokens" => r.count(Count::Reasoning), }),
        })
    })
}

//! Reads an event, a whole response or an error body.

use super::item::{item, listed_item};
use crate::{
    delta::{Delta, Ending, Index, Opening, Reader, Repeat, Word, Words, members, words},
    turn::{Count, ExtraKind, FinishReason, FinishReason::*, Lane},
};

const INCOMPLETE: (&str, FinishReason) = ("incomplete", Other);
const WORDS: Words = &[
    ("completed", Stop),
    ("requires_action", ToolCalls),
    ("max_output_tokens", TokenLimit),
    ("max_tokens", TokenLimit),
    ("content_filter", Filtered),
    ("failed", Failed),
    INCOMPLETE,
];

#[derive(Clone, Copy, PartialEq)]
enum Event {
    Created,
    Ended,
    Item(Opening),
    Fragment(Lane),
    TextDone,
    ArgumentsDone,
    Annotation,
    /// Something failed that the response goes on without, such as steering input.
    Setback,
    Other,
}

pub(super) fn payload(r: &mut Reader) {
    if r.read_if_untagged(|r| response(r, None)) {
        return;
    }
    let tag = r.take_tag();
    let Some(name) = tag.strip_prefix(b"response.") else { return untyped(r, &tag) };
    r.recognise();
    let kind = words!(name, {
        "output_text.delta" | "content_part.delta" => Event::Fragment(Lane::Text),
        "refusal.delta" => Event::Fragment(Lane::Refusal),
        "reasoning_summary_text.delta" | "reasoning_text.delta" | "reasoning.delta" => Event::Fragment(Lane::Reasoning),
        "function_call_arguments.delta" | "custom_tool_call_input.delta" => Event::Fragment(Lane::Call),
        "output_text.done" => Event::TextDone,
        "function_call_arguments.done" | "custom_tool_call_input.done" => Event::ArgumentsDone,
        "output_text.annotation.added" => Event::Annotation,
        "output_item.added" => Event::Item(Opening::Added),
        "output_item.done" => Event::Item(Opening::Done),
        "created" => Event::Created,
        "completed" | "incomplete" | "failed" | "done" => Event::Ended,
        _ => if name.ends_with(b".failed") { Event::Setback } else { Event::Other },
    });
    words!(name, {
        // In case the response itself has no status.
        "incomplete" => r.push(Delta::Finish(Word::Known(&INCOMPLETE.0, INCOMPLETE.1))),
        "failed" => r.end(Ending::Error(None)),
        _ => {},
    });
    if kind == Event::Other && name.ends_with(b".delta") {
        r.push(Delta::Unused);
    } else if !matches!(kind, Event::Fragment(_) | Event::Annotation) {
        r.expect_no_repeat();
    }
    event(r, kind)
}

fn untyped(r: &mut Reader, tag: &[u8]) {
    match tag {
        b"" | b"response" => return response(r, None),
        b"error" => r.end(Ending::Error(None)),
        b"keepalive" | b"ping" => r.push(Delta::KeepAlive),
        _ => {}
    }
    event(r, Event::Other)
}

fn event(r: &mut Reader, kind: Event) {
    let (mark, mut output_index, mut item_id, mut text) = (r.mark(), None, None, None);
    members!(r, {
        "type" => r.pass_tag(),
        "sequence_number" | "obfuscation" => r.ignore_varying(),
        "output_index" => output_index = r.integer(),
        "item_id" => item_id = r.text(),
        "delta" if matches!(kind, Event::Fragment(_)) => text = r.text(),
        "logprobs" if matches!(kind, Event::Fragment(_)) => r.extra(ExtraKind::Logprobs),
        "text" if kind == Event::TextDone => text = r.text(),
        "arguments" | "input" if kind == Event::ArgumentsDone => text = r.arguments(),
        "annotation" if kind == Event::Annotation => r.extra(ExtraKind::Annotations),
        "item" => match kind {
            Event::Item(opening) => item(r, opening, Index::Latest, false),
            _ => r.ignore(),
        },
        "response" => match kind {
            Event::Created => {
                let start = r.value_start();
                response(r, Some(kind));
                // `response.in_progress` says it all again.
                r.expect_echo(start);
            }
            Event::Ended => response(r, Some(kind)),
            _ if r.pass_repeat(Repeat::Echo) => {}
            _ => r.ignore(),
        },
        "error" if kind != Event::Setback => r.error(),
    });
    if output_index.is_some() {
        r.release(item_id);
    }
    let index = output_index.map(Index::Wire).or(item_id.map(Index::Named)).unwrap_or(Index::Latest);
    let address = |r: &mut Reader, lane| {
        if let Some(index) = output_index.filter(|_| r.script.wants_address) {
            r.insert(mark, Delta::Address { lane, index, item: item_id });
        }
    };
    match (kind, text) {
        (Event::Fragment(lane), Some(text)) => {
            r.insert(mark, Delta::Append { lane, index, text });
            address(r, lane);
        }
        (Event::TextDone, Some(text)) => {
            address(r, Lane::Text);
            r.push(Delta::Fallback { lane: Lane::Text, index, text });
        }
        (Event::ArgumentsDone, Some(text)) => {
            address(r, Lane::Call);
            r.push(Delta::Piece(text));
            r.push(Delta::Snapshot { lane: Lane::Call, index });
        }
        (Event::Item(_), _) => r.set_opened_index(mark, index),
        (Event::Ended, _) => r.end(Ending::Last),
        _ => {}
    }
}

/// The response `within` an event, or a whole reply.
fn response(r: &mut Reader, within: Option<Event>) {
    r.expect_no_repeat();
    let is_final = within != Some(Event::Created);
    let (mut id, mut model, mut created, mut status, mut reason) = (None, None, None, None, None);
    let mut goes_on = false;
    members!(r, {
        "id" => id = r.text(),
        "model" => model = r.text(),
        "type" => r.pass_tag(),
        "created_at" => created = r.raw(),
        "error" => r.error(),
        "status" if is_final => status = r.finish_word(WORDS),
        "incomplete_details" if is_final => members!(r, { "reason" => reason = r.finish_word(WORDS), }),
        "output" if is_final && r.peek() == b'[' => {
            r.recognise();
            r.end(Ending::Last);
            r.each(|r, position| listed_item(r, position, within.is_none()));
        },
        "output" => r.pass(),
        "usage" if is_final => usage(r),
        // Codex's server says so when the model has more to do.
        "end_turn" if r.peek() == b'f' => goes_on = !r.flag(),
    });
    r.identity(id, model, created);
    if status.is_some_and(|word| word.reason() == Failed) {
        r.end(Ending::Error(None));
    }
    match reason.or(status) {
        Some(Word::Known(word, Stop)) if goes_on => r.push(Delta::Finish(Word::Known(word, Paused))),
        Some(word) => r.push(Delta::Finish(word)),
        None => {}
    }
}

fn usage(r: &mut Reader) {
    r.usage(false, |r| {
        members!(r, {
            "input_tokens" => r.count(Count::Input),
            "output_tokens" => r.count(Count::Output),
            "total_tokens" => r.count(Count::Total),
            "input_tokens_details" => members!(r, {
                "cached_tokens" => r.count(Count::CacheRead),
                "cache_write_tokens" => r.count(Count::CacheWrite),
            }),
            "output_tokens_details" => members!(r, { "reasoning_tokens" => r.count(Count::Reasoning), }),
        })
    })
}

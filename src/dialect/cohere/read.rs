//! Reads an event, a whole reply or an error body.

use super::TOOL_PLAN;
use crate::{
    delta::{Closing, Delta, Ending, Index, Reader, Words, members, words},
    turn::{Count, ExtraKind, FinishReason::*, Lane},
};

const WORDS: Words = &[
    ("COMPLETE", Stop),
    ("TOOL_CALL", ToolCalls),
    ("STOP_SEQUENCE", Stop),
    ("MAX_TOKENS", TokenLimit),
    ("TIMEOUT", Failed),
    ("ERROR", Failed),
];

pub(super) fn payload(r: &mut Reader) {
    if r.read_if_untagged(reply) {
        return;
    }
    let tag = r.take_tag();
    if tag.is_empty() {
        return reply(r);
    }
    if [&b"content-"[..], b"tool-", b"message-", b"citation-"].iter().any(|family| tag.starts_with(family)) {
        r.recognise();
    }
    let (mut id, mut index) = (None, None);
    members!(r, {
        "type" => r.pass_tag(),
        "index" => index = r.integer(),
        "id" => id = r.text(),
        "delta" => members!(r, {
            "message" => message(r, false),
            "finish_reason" => r.finish_or_fail(WORDS, &["ERROR"]),
            "usage" => usage(r),
            "error" => r.error(),
        }),
        "logprobs" => r.extra(ExtraKind::Logprobs),
        "error" => r.error(),
    });
    let index = Index::wire_or_latest(index);
    r.set_index(0, index);
    r.identity(id, None, None);
    words!(tag, {
        "tool-call-end" => r.push(Delta::Close { lane: Lane::Call, index, closing: Closing::Stop }),
        "message-end" => r.end(Ending::Last),
        _ => {},
    })
}

fn reply(r: &mut Reader) {
    let (mut id, mut has_message, mut has_reason) = (None, false, false);
    members!(r, {
        "type" => r.pass_tag(),
        "id" => id = r.text(),
        "message" => {
            has_message = r.peek() == b'{';
            message(r, true);
        },
        "finish_reason" => {
            r.finish_or_fail(WORDS, &["ERROR"]);
            has_reason = true;
        },
        "usage" => usage(r),
        "logprobs" => r.extra(ExtraKind::Logprobs),
        "error" => r.error(),
    });
    r.identity(id, None, None);
    if has_message && has_reason {
        r.recognise();
        r.end(Ending::Last);
    }
}

/// An event holds one element of each list, whose index is beside it. A reply holds the lists.
#[inline(always)]
fn message(r: &mut Reader, is_reply: bool) {
    let index_at = |position| if is_reply { Index::Fixed(position) } else { Index::Same };
    members!(r, {
        "content" => r.each(|r, position| {
            members!(r, {
                "text" => r.append(Lane::Text, index_at(position)),
                "thinking" => r.append(Lane::Reasoning, index_at(position)),
            })
        }),
        "tool_plan" => r.append(Lane::Reasoning, Index::Fixed(TOOL_PLAN)),
        "tool_calls" => r.each(|r, position| {
            let (lane, index) = (Lane::Call, index_at(position));
            let (head, arguments) = r.function_call();
            if head.name.is_some() {
                r.push(Delta::start(lane, index, head));
            }
            r.push_with(arguments, |text| Delta::Append { lane, index, text });
        }),
        "citations" => r.citations(None),
    })
}

fn usage(r: &mut Reader) {
    r.usage(false, |r| {
        members!(r, {
            "tokens" => members!(r, {
                "input_tokens" => r.count(Count::Input),
                "output_tokens" => r.count(Count::Output),
                "reasoning_tokens" => r.count(Count::Reasoning),
            }),
            "cached_tokens" => r.count(Count::CacheRead),
        })
    })
}

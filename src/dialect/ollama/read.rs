//! Reads a line, a whole reply or an error body.

use crate::{
    delta::{Closing, Delta, Ending, Index, Reader, Words, members},
    turn::{Count, ExtraKind, FinishReason::*, Lane},
};

const WORDS: Words = &[("stop", Stop), ("length", TokenLimit)];

pub(super) fn payload(r: &mut Reader) {
    let (mut model, mut created, mut reason) = (None, None, None);
    members!(r, {
        "model" => model = r.text(),
        "created_at" => created = r.raw(),
        "message" => message(r),
        "done" => {
            r.recognise();
            if r.flag() {
                r.end(Ending::Last);
            }
        },
        "done_reason" => reason = r.finish(WORDS),
        "prompt_eval_count" => metric(r, |r| r.count(Count::Input)),
        "prompt_eval_cached_count" => metric(r, |r| r.count(Count::CacheRead)),
        "eval_count" => metric(r, |r| r.count(Count::Output)),
        "total_duration" | "load_duration" | "prompt_eval_duration" | "eval_duration" => metric(r, Reader::pass),
        "logprobs" => r.extra(ExtraKind::Logprobs),
        // `/api/generate` would otherwise read as an empty success.
        "response" => r.append(Lane::Text, Index::Fixed(0)),
        "thinking" => r.append(Lane::Reasoning, Index::Fixed(0)),
        "error" => r.error(),
    });
    r.identity(None, model, created);
    if reason.is_some_and(|word| word.reason().interrupts()) {
        r.cut_last_call(0);
    }
}

/// There is no usage object, so one is made of these members.
fn metric<'a>(r: &mut Reader<'a>, read: impl FnOnce(&mut Reader<'a>)) {
    let start = r.member_start;
    read(r);
    let json = r.member_since(start);
    r.push(Delta::Usage { json, is_partial: true });
}

fn message(r: &mut Reader) {
    let (mark, mut thinking) = (r.mark(), None);
    members!(r, {
        "content" => r.append(Lane::Text, Index::Fixed(0)),
        "thinking" => thinking = r.text().or(thinking),
        "tool_calls" => r.each(|r, _| tool_call(r)),
        "images" => r.extra(ExtraKind::Images),
    });
    if let Some(text) = thinking {
        r.insert(mark, Delta::Append { lane: Lane::Reasoning, index: Index::Fixed(0), text });
    }
}

fn tool_call(r: &mut Reader) {
    let (lane, index) = (Lane::Call, Index::Same);
    let (head, arguments) = r.function_call();
    if head.name.or(arguments).is_some() {
        r.push(Delta::start(lane, Index::New, head));
        r.push_with(arguments, |text| Delta::Append { lane, index, text });
        r.push(Delta::Close { lane, index, closing: Closing::Whole });
    }
}

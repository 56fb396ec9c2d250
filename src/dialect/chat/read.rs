//! Reads a chunk, a whole completion or an error body.

use super::{
    ending::{Failure, WORDS, base_resp, native_reason, reveal},
    message::message,
};
use crate::{
    delta::{Delta, Ending, Index, Reader, Word, members, words},
    frame::Carrier,
    turn::{Count, ExtraKind, FinishReason::Failed, Lane, Quirk},
};

pub(super) fn payload(r: &mut Reader) {
    let (mut id, mut model, mut created) = (None, None, None);
    let (mut has_list, mut has_choice, mut has_filter_results, mut failure) = (false, false, false, Failure::default());
    members!(r, {
        "id" => id = r.text().or(id),
        "model" => model = r.text().or(model),
        "created" => created = r.raw().or(created),
        "object" => words!(r.word(), {
            "chat.completion.chunk" => r.recognise(),
            "error" => r.end(Ending::Error(None)),
            _ => {},
        }),
        "choices" => {
            if failure == Failure::default() {
                r.end_preamble();
            }
            has_list = r.peek() != b'n';
            r.each(|r, position| {
                has_choice = true;
                choice(r, position);
            });
        },
        "usage" => usage(r),
        "obfuscation" | "p" => r.ignore_varying(),
        // A known key is quicker to pass.
        "service_tier" | "system_fingerprint" => r.ignore(),
        "x_groq" => members!(r, { "usage" => usage(r), "error" => r.error(), }),
        "citations" | "search_results" => r.cumulative_extra(ExtraKind::Citations),
        "images" => r.cumulative_extra(ExtraKind::Images),
        "prompt_filter_results" => {
            r.ignore();
            has_filter_results = true;
        },
        "error" | "error_message" => r.error(),
        "type" => words!(r.word(), { "error" => r.end(Ending::Error(None)), _ => {}, }),
        "error_code" => failure.error_code(r),
        "base_resp" => base_resp(r),
        "status" | "statusCode" | "status_code" => failure.status(r),
        "code" => failure.code(r),
        "message" | "error_msg" => failure.message(r),
        "detail" => failure.detail(r),
    });
    // A gateway may write its own error body into the stream.
    if !has_choice && failure.is_shown() {
        r.end(Ending::Error(None));
    }
    r.identity(id, model, created);
    // Azure's first chunk has an empty `object`, and no choice yet.
    if has_list && has_filter_results {
        r.recognise();
    }
}

fn choice(r: &mut Reader, position: i32) {
    r.recognise();
    let (mark, mut index, mut text, mut error) = (r.mark(), None, None, None);
    let (mut has_delta, mut delta_is_empty, mut message_marks, mut native) = (false, true, None, None);
    members!(r, {
        "index" => index = r.choice_index(),
        "delta" => {
            let start = r.mark();
            message(r, false);
            has_delta = true;
            delta_is_empty = r.since(start).iter().all(|delta| matches!(delta, Delta::Touch { .. }));
        },
        "message" => {
            let start = r.mark();
            message(r, true);
            message_marks = Some(start..r.mark());
        },
        "finish_reason" => r.finish_or_fail(WORDS, &["error", "error_finish"]),
        "native_finish_reason" => native = native_reason(r),
        "logprobs" => r.extra(ExtraKind::Logprobs),
        "text" => text = r.text(),
        "usage" => usage(r),
        "error" => error = r.error_value(),
    });
    if let Some(reason) = native.filter(|reason| reason.interrupts()) {
        reveal(r, mark, reason);
    }
    // Some servers put an empty delta in a whole reply. From a host's own framing, that could be a chunk.
    let is_reply = message_marks.is_some()
        && match r.frame.carrier {
            Carrier::Body => delta_is_empty,
            Carrier::Host => !has_delta,
            Carrier::Event => false,
        };
    match error {
        // The reply is whole, and its other choices stand. This one stopped short, as at a token limit.
        Some(json) if is_reply => {
            r.push(Delta::extra(ExtraKind::Error, json));
            r.insert(mark, Delta::Finish(Word::Known(&"", Failed)));
        }
        Some(json) => r.end(Ending::Error(Some(json))),
        None => {}
    }
    if has_delta || message_marks.is_some() {
        r.release(text);
    }
    match message_marks {
        // The legacy completions API. Beside a delta, `text` only repeats it.
        None if !has_delta => {
            r.push_with(text, |text| Delta::Append { lane: Lane::Text, index: Index::Fixed(0), text })
        }
        None => {}
        Some(marks) if !delta_is_empty => r.retain(marks.start, |place, _| place >= marks.end),
        Some(_) if is_reply => r.end(Ending::Reply),
        Some(marks) if !has_delta && !marks.is_empty() => r.push(Delta::Quirk(Quirk::MessageInsteadOfDelta)),
        Some(_) => {}
    }
    match index {
        // Copilot gives a reply's text and each of its calls a choice of their own.
        None if is_reply && position > 0 => r.push(Delta::Quirk(Quirk::IndexMissing)),
        _ => r.set_choice(mark, index.unwrap_or(Index::Fixed(position))),
    }
}

#[inline(never)]
fn usage(r: &mut Reader) {
    r.usage(false, |r| {
        members!(r, {
            "prompt_tokens" => r.count(Count::Input),
            "completion_tokens" => r.count(Count::Output),
            "total_tokens" => r.count(Count::Total),
            "prompt_cache_hit_tokens" | "cached_tokens" | "num_cached_tokens" | "cache_read_input_tokens" => {
                r.count(Count::CacheRead)
            },
            "cache_creation_input_tokens" => r.count(Count::CacheWrite),
            "reasoning_tokens" => r.count(Count::Reasoning),
            "prompt_tokens_details" | "prompt_token_details" => members!(r, {
                "cached_tokens" => r.count(Count::CacheRead),
                "cache_write_tokens" | "cache_creation_input_tokens" => r.count(Count::CacheWrite),
            }),
            "completion_tokens_details" => members!(r, { "reasoning_tokens" => r.count(Count::Reasoning), }),
        })
    })
}

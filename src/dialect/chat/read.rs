//! Reads a chunk, a whole completion or an error body.

use super::{
    LEGACY_CALL, REASONING, REASONING_CONTENT, REASONING_DETAILS, REASONING_TEXT, SUMMARY, THINKING,
    ending::{WORDS, error_code, is_token_limit, reveal_token_limit, status},
};
use crate::{
    delta::{Delta, Ending, Head, Index, Reader, SlotId, Word, members, words},
    frame::Carrier,
    turn::{CallKind, Count, ExtraKind, FinishReason::Failed, Lane, Quirk},
};

pub(super) fn payload(r: &mut Reader) {
    let (mut id, mut model, mut created) = (None, None, None);
    let (mut has_choices, mut has_filter_results) = (false, false);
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
            r.end_preamble();
            r.each(choice);
            has_choices = true;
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
        "error_code" => error_code(r),
        "base_resp" => status(r),
    });
    r.identity(id, model, created);
    // Azure's first chunk has an empty `object`, and no choice yet.
    if has_choices && has_filter_results {
        r.recognise();
    }
}

fn choice(r: &mut Reader, position: i32) {
    r.recognise();
    let (mark, mut index, mut text, mut error) = (r.mark(), None, None, None);
    let (mut has_delta, mut delta_is_empty, mut message_marks, mut is_cut) = (false, true, None, false);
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
        "finish_reason" => r.finish(WORDS),
        "native_finish_reason" => is_cut = is_token_limit(r),
        "logprobs" => r.extra(ExtraKind::Logprobs),
        "text" => text = r.text(),
        "usage" => usage(r),
        "error" => error = r.error_value(),
    });
    if is_cut {
        reveal_token_limit(r, mark);
    }
    // Some servers put an empty delta in a whole reply. From a host's own framing, that could be a chunk.
    let is_reply = message_marks.is_some()
        && match r.carrier {
            Carrier::Body => delta_is_empty,
            Carrier::Host => !has_delta,
            Carrier::Event => false,
        };
    match error {
        // The reply is whole, and its other choices stand. This one stopped short, as at a token limit.
        Some(json) if is_reply => {
            r.push(Delta::Extra { kind: ExtraKind::Error, about: None, json, is_cumulative: false });
            r.insert(mark, Delta::Finish(Word::Known(&("", Failed))));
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
    r.set_choice(mark, index.unwrap_or(Index::Fixed(position)));
}

/// Text for a delta, or for a whole message, which counts only if none was streamed.
#[inline]
fn text(lane: Lane, index: i32, text: SlotId, is_whole: bool) -> Delta {
    let index = Index::Fixed(index);
    if is_whole { Delta::Fallback { lane, index, text } } else { Delta::Append { lane, index, text } }
}

#[inline(never)]
fn message(r: &mut Reader, is_whole: bool) {
    let mark = r.mark();
    let (mut content, mut refusal, mut reasoning_content, mut reasoning) = (None, None, None, None);
    let (mut has_details, mut has_entries, mut legacy_marks) = (false, false, 0..0);
    members!(r, {
        "content" if r.peek() == b'[' => r.each(|r, _| content_element(r, None, is_whole)),
        "content" => content = r.text(),
        "role" => r.ignore(),
        "refusal" => refusal = r.text(),
        "reasoning_content" => reasoning_content = reasoning_text(r, REASONING_CONTENT),
        "reasoning" => reasoning = reasoning_text(r, REASONING).or(reasoning),
        "reasoning_text" => reasoning = reasoning.or(reasoning_text(r, REASONING_TEXT)),
        "reasoning_details" => has_details = reasoning_details(r, is_whole),
        "tool_calls" => {
            let start = r.mark();
            r.each(|r, position| entry(r, is_whole.then_some(position)));
            has_entries = r.mark() > start;
        },
        "function_call" => {
            let (start, mut head) = (r.mark(), Head::default());
            let arguments = function(r, &mut head);
            push_entry(r, start, Some(Index::Fixed(LEGACY_CALL)), head, arguments, is_whole);
            legacy_marks = start..r.mark();
        },
        "thinking_blocks" => r.extra(ExtraKind::ThinkingBlocks),
        "annotations" => r.extra(ExtraKind::Annotations),
        "audio" => r.extra(ExtraKind::Audio),
        "images" => r.extra(ExtraKind::Images),
        "executed_tools" => r.extra(ExtraKind::ServerTools),
        "extra_content" | "thought_signature" | "reasoning_opaque" | "reasoning_items" => {
            let member = r.member();
            r.push_with(member, Delta::KeepOnMessage);
        },
    });
    if has_entries && !legacy_marks.is_empty() {
        // The same call, mirrored for old clients.
        r.retain(mark, |place, _| !legacy_marks.contains(&place));
    }
    let reasoning = reasoning_content.or(reasoning);
    if has_details && reasoning.is_some() {
        r.retain(mark, |_, delta| {
            !matches!(delta, Delta::Append { lane: Lane::Reasoning, index, .. } | Delta::Fallback { index, .. }
                if *index == Index::Fixed(REASONING_DETAILS))
        });
    }
    // Each goes to the front, so that reasoning ends up first and calls last.
    if let Some(slot) = refusal {
        r.insert(mark, text(Lane::Refusal, 0, slot, is_whole));
    }
    if let Some(slot) = content {
        r.insert(mark, text(Lane::Text, 0, slot, is_whole));
    }
    if let Some((index, slot)) = reasoning {
        r.insert(mark, text(Lane::Reasoning, index, slot, is_whole));
    }
}

/// Even an empty one must go back: some servers refuse a call whose message lacks the key.
#[inline]
fn reasoning_text(r: &mut Reader, index: i32) -> Option<(i32, SlotId)> {
    let is_string = r.peek() == b'"';
    let text = r.text();
    if is_string && text.is_none() {
        r.push(Delta::Touch { lane: Lane::Reasoning, index: Index::Fixed(index) });
    }
    text.map(|text| (index, text))
}

/// Whether there are any.
#[inline(never)]
fn reasoning_details(r: &mut Reader, is_whole: bool) -> bool {
    if r.peek() != b'[' {
        r.pass();
        return false;
    }
    let (start, mut has_any) = (r.value_start(), false);
    r.each(|r, _| {
        has_any = true;
        members!(r, {
            "text" | "summary" => {
                let slot = r.text();
                r.push_with(slot, |slot| text(Lane::Reasoning, REASONING_DETAILS, slot, is_whole));
            },
        })
    });
    if has_any {
        let json = r.value_since(start);
        r.push(Delta::Extra { kind: ExtraKind::ReasoningDetails, about: None, json, is_cumulative: false });
    }
    has_any
}

/// One element of a `content` array. Reasoning holds such an array in turn, and `thought` is then its index.
#[inline(never)]
fn content_element(r: &mut Reader, thought: Option<i32>, is_whole: bool) {
    let push = |r: &mut Reader, lane, index| {
        let slot = r.text();
        r.push_with(slot, |slot| text(lane, index, slot, is_whole));
    };
    let (lane, index) = thought.map_or((Lane::Text, 0), |index| (Lane::Reasoning, index));
    if r.peek() == b'"' {
        return push(r, lane, index);
    }
    members!(r, {
        "text" => push(r, lane, index),
        "refusal" => push(r, Lane::Refusal, 0),
        "thinking" if r.peek() == b'"' => push(r, Lane::Reasoning, THINKING),
        "thinking" => r.each(|r, _| content_element(r, Some(THINKING), is_whole)),
        "summary" => r.each(|r, _| content_element(r, Some(SUMMARY), is_whole)),
        "signature" => {
            let (member, index) = (r.member(), Index::Fixed(thought.unwrap_or(THINKING)));
            r.push_with(member, |json| Delta::Keep { lane: Lane::Reasoning, index, json });
        },
        "image_url" => r.extra(ExtraKind::Images),
    })
}

/// A tool-call entry. In a whole message, its `position` tells it from the others, whatever its index says.
#[inline(never)]
fn entry(r: &mut Reader, position: Option<i32>) {
    let (mark, mut index, mut head, mut arguments) = (r.mark(), None, Head::default(), None);
    members!(r, {
        "index" => index = r.integer().map(Index::Wire),
        "id" => head.id = r.text(),
        "function" => arguments = function(r, &mut head).or(arguments),
        "custom" => {
            let (mut name, mut input) = (None, None);
            members!(r, { "name" => name = r.text(), "input" => input = r.text(), });
            if name.or(input).is_some() {
                (head.kind, head.name, arguments) = (CallKind::FreeText, name.or(head.name), input.or(arguments));
            }
        },
        "type" => {
            let start = r.member_start;
            words!(r.word(), { "function" | "custom" | "" => {}, _ => keep_member(r, start), })
        },
        _ => r.keep(Lane::Call),
    });
    push_entry(r, mark, position.map(Index::Fixed).or(index), head, arguments, position.is_some());
}

/// Returns the arguments.
#[inline]
fn function(r: &mut Reader, head: &mut Head) -> Option<SlotId> {
    let (start, mut arguments, mut has_more) = (r.member_start, None, false);
    members!(r, {
        "name" => head.name = r.text().or(head.name),
        "arguments" => arguments = r.arguments(),
        _ => has_more |= r.raw().is_some(),
    });
    if has_more {
        keep_member(r, start);
    }
    arguments
}

#[inline(never)]
fn keep_member(r: &mut Reader, start: usize) {
    let json = r.member_since(start);
    r.push(Delta::Keep { lane: Lane::Call, index: Index::Same, json });
}

#[inline]
fn push_entry(
    r: &mut Reader,
    mark: usize,
    index: Option<Index>,
    head: Head,
    arguments: Option<SlotId>,
    is_listed: bool,
) {
    let has_only_arguments = head.id.is_none() && head.name.is_none() && r.mark() == mark;
    match (has_only_arguments, index, arguments) {
        (true, _, None) => {}
        (true, Some(index), Some(text)) => r.push(Delta::Append { lane: Lane::Call, index, text }),
        _ => r.insert(mark, Delta::Entry { index: index.unwrap_or(Index::Latest), head, arguments, is_listed }),
    }
}

#[inline(never)]
fn usage(r: &mut Reader) {
    r.usage(false, |r| {
        members!(r, {
            "prompt_tokens" => r.count(Count::Input),
            "completion_tokens" => r.count(Count::Output),
            "total_tokens" => r.count(Count::Total),
            "prompt_cache_hit_tokens" | "cached_tokens" | "cache_read_input_tokens" => r.count(Count::CacheRead),
            "cache_creation_input_tokens" => r.count(Count::CacheWrite),
            "reasoning_tokens" => r.count(Count::Reasoning),
            "prompt_tokens_details" => members!(r, {
                "cached_tokens" => r.count(Count::CacheRead),
                "cache_write_tokens" | "cache_creation_input_tokens" => r.count(Count::CacheWrite),
            }),
            "completion_tokens_details" => members!(r, { "reasoning_tokens" => r.count(Count::Reasoning), }),
        })
    })
}

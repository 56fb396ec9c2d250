//! Reads a delta or a whole message.

use super::{
    COT_SUMMARY, LEGACY_CALL, REASONING, REASONING_CONTENT, REASONING_DETAILS, REASONING_TEXT, SUMMARY, THINKING,
    entry::{entry, function},
};
use crate::{
    delta::{Delta, Head, Index, Novelty, Reader, SlotId, members},
    turn::{ExtraKind, Lane},
};

/// Text for a delta, or for a whole message, which counts only if none was streamed.
#[inline]
fn text(lane: Lane, index: i32, text: SlotId, is_whole: bool) -> Delta {
    let index = Index::Fixed(index);
    if is_whole { Delta::Fallback { lane, index, text } } else { Delta::Append { lane, index, text } }
}

#[inline]
fn reasoning_list(kind: ExtraKind, json: SlotId, is_whole: bool) -> Delta {
    Delta::Extra { kind, about: None, json, novelty: if is_whole { Novelty::Whole } else { Novelty::New } }
}

#[inline(never)]
pub(super) fn message(r: &mut Reader, is_whole: bool) {
    let mark = r.mark();
    let (mut content, mut refusal, mut reasoning_content, mut reasoning) = (None, None, None, None);
    let (mut has_details, mut has_entries, mut legacy_marks) = (false, false, 0..0);
    members!(r, {
        "content" => match r.peek() {
            b'[' => r.each(|r, _| content_element(r, None, is_whole)),
            // Workers AI writes a token that reads as JSON without its quotes.
            b't' | b'f' if !is_whole => content = r.raw(),
            _ => content = r.text(),
        },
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
            r.push_entry(start, Some(Index::Fixed(LEGACY_CALL)), head, arguments, is_whole);
            legacy_marks = start..r.mark();
        },
        "thinking_blocks" => {
            let json = r.raw();
            r.push_with(json, |json| reasoning_list(ExtraKind::ThinkingBlocks, json, is_whole));
        },
        "annotations" => r.extra(ExtraKind::Annotations),
        "audio" => r.extra(ExtraKind::Audio),
        "images" => r.extra(ExtraKind::Images),
        "executed_tools" => r.extra(ExtraKind::ServerTools),
        "server_tool_calls" => signed_server_tools(r),
        "cot_summary" => reasoning = reasoning.or(reasoning_text(r, COT_SUMMARY)),
        "extra_content" | "thought_signature" | "reasoning_opaque" | "reasoning_items" | "cot_id" => {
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

/// DeepSeek's searches, whose results go back.
#[cold]
fn signed_server_tools(r: &mut Reader) {
    let start = r.member_start;
    if let Some(json) = r.raw() {
        let member = r.member_since(start);
        r.push(Delta::extra(ExtraKind::ServerTools, json));
        r.push(Delta::KeepOnMessage(member));
    }
}

/// Even an empty one must go back: some servers refuse a call whose message lacks the key.
#[inline]
fn reasoning_text(r: &mut Reader, index: i32) -> Option<(i32, SlotId)> {
    let first = r.peek();
    let text = if first == b'{' { wrapped_reasoning(r, index) } else { r.text() };
    if first == b'"' && text.is_none() {
        r.push(Delta::Touch { lane: Lane::Reasoning, index: Index::Fixed(index) });
    }
    text.map(|text| (index, text))
}

/// Reasoning in Bedrock's form, which Envoy's gateway passes on.
#[cold]
fn wrapped_reasoning(r: &mut Reader, index: i32) -> Option<SlotId> {
    let mut text = None;
    members!(r, {
        "text" => text = r.text(),
        "reasoningContent" | "reasoningText" => text = wrapped_reasoning(r, index).or(text),
        "signature" | "redactedContent" => keep_on_reasoning(r, index),
    });
    text
}

fn keep_on_reasoning(r: &mut Reader, index: i32) {
    let member = r.member();
    r.push_with(member, |json| Delta::Keep { lane: Lane::Reasoning, index: Index::Fixed(index), json });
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
        r.push(reasoning_list(ExtraKind::ReasoningDetails, json, is_whole));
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
        "signature" => keep_on_reasoning(r, thought.unwrap_or(THINKING)),
        "image_url" => r.extra(ExtraKind::Images),
    })
}

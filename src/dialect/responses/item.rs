//! Reads an output item, whether it is announced, done or listed.

use crate::{
    delta::{Closing, Delta, Head, Index, Opening, Reader, Repeat, members, words},
    turn::{CallKind, ExtraKind, Lane},
};

pub(super) fn listed_item(r: &mut Reader, position: i32, is_reply: bool) {
    // One that is just as its `output_item.done` had it says nothing new. Its position is mostly its part's number.
    if r.pass_repeat(Repeat::Part(position as u32)) {
        return r.push(Delta::Listed(position as u32));
    }
    r.script.has_summary = true;
    item(r, Opening::Summary, Index::Fixed(position), is_reply);
}

pub(super) fn item(r: &mut Reader, opening: Opening, index: Index, is_reply: bool) {
    if r.peek() != b'{' {
        return r.pass();
    }
    let tag = r.tag();
    let (mut lane, kind) = classify(&tag);
    r.expect_no_repeat();
    let (is_done, is_built_in) = (opening != Opening::Added, kind == CallKind::BuiltIn);
    let (mark, start) = (r.mark(), r.value_start());
    // A video call is the client's only if it says so.
    let is_video = is_built_in && tag.starts_with(b"video_");
    let (mut head, mut id, mut arguments, mut is_hosted) = (Head { kind, ..Head::default() }, None, None, is_video);
    // Free text does not show whether it is whole, so its status or the end of the stream must.
    let is_free_text = kind == CallKind::FreeText;
    let mut closing = (!is_free_text || opening == Opening::Done).then_some(Closing::Done);
    let mut is_search = false;
    members!(r, {
        "type" if is_built_in => head.name = r.text(),
        "type" => r.pass_tag(),
        "id" => id = r.text(),
        "call_id" if lane == Lane::Call => {
            // xAI reports the searches that it runs itself as free-text calls, and only their ids differ.
            is_search = is_free_text && r.starts_with("\"xs_call");
            head.id = r.text();
        },
        "name" if lane == Lane::Call && !is_built_in => head.name = r.text(),
        "namespace" => head.namespace = r.text(),
        "status" => closing = words!(r.word(), {
            "completed" => Some(if is_free_text { Closing::Whole } else { Closing::Done }),
            "incomplete" => Some(Closing::Cut),
            "in_progress" => closing.filter(|_| !is_free_text),
            _ => closing,
        }),
        "arguments" | "input" | "action" | "operation" if lane == Lane::Call => arguments = r.arguments().or(arguments),
        "actions" if is_built_in => arguments = r.member().or(arguments),
        "execution" => is_hosted = words!(r.word(), { "server" => true, "client" => false, _ => is_hosted, }),
        "environment" => {
            is_hosted |= !matches!(&*r.tag(), b"local" | b"");
            r.pass();
        },
        // Azure may leave it out of the done item.
        "encrypted_content" if opening == Opening::Summary && !is_reply => r.keep(lane),
        "content" | "summary" if is_done && matches!(lane, Lane::Text | Lane::Reasoning) => content(r, lane, is_reply),
    });
    if is_built_in && is_hosted || is_search {
        lane = Lane::Other;
    } else if is_video {
        // Its arguments are members of the item itself.
        arguments = Some(r.value_since(start));
    }
    r.insert(mark, Delta::Open { lane, index, opening, head, item: id });
    // Until it is done, a built-in call holds placeholders.
    if lane == Lane::Call && (is_done || !is_built_in) {
        r.push_with(arguments, Delta::Piece);
    }
    r.push(Delta::Snapshot { lane, index: Index::Same });
    r.keep_since(start, lane);
    if is_done && let Some(closing) = closing {
        r.push(Delta::Close { lane, index: Index::Same, closing });
    }
}

#[inline(always)]
fn classify(tag: &[u8]) -> (Lane, CallKind) {
    words!(tag, {
        "message" => (Lane::Text, CallKind::Function),
        "reasoning" => (Lane::Reasoning, CallKind::Function),
        "function_call" => (Lane::Call, CallKind::Function),
        "custom_tool_call" => (Lane::Call, CallKind::FreeText),
        "shell_call" | "local_shell_call" | "apply_patch_call" | "computer_call" | "tool_search_call" => (Lane::Call, CallKind::BuiltIn),
        "video_read_call" | "video_metadata_call" => (Lane::Call, CallKind::BuiltIn),
        _ => (Lane::Other, CallKind::Function),
    })
}

/// In a stream, annotations and logprobs have come as events.
fn content(r: &mut Reader, lane: Lane, is_reply: bool) {
    let piece = |r: &mut Reader| {
        let text = r.text();
        r.push_with(text, Delta::Piece);
    };
    if r.peek() == b'"' {
        return piece(r);
    }
    r.each(|r, _| {
        members!(r, {
            "text" => piece(r),
            "refusal" if lane == Lane::Text => {
                let text = r.text();
                r.push_with(text, |text| Delta::Fallback { lane: Lane::Refusal, index: Index::Fixed(0), text });
            },
            "annotations" if is_reply => r.each(|r, _| r.extra(ExtraKind::Annotations)),
            "logprobs" if is_reply => r.extra(ExtraKind::Logprobs),
        })
    })
}

//! Reads a chunk, a whole response or an error body.

use crate::{
    delta::{Closing, Delta, Ending, Head, Index, PathValue, Reader, SlotId, Word, Words, members},
    frame::Carrier,
    turn::{Count, ExtraKind, FinishReason::*, Lane},
};

/// Vertex AI can send the numbers of its enum.
const WORDS: Words = &[
    ("STOP", Stop),
    ("MAX_TOKENS", TokenLimit),
    ("CONTINUATION", TokenLimit),
    ("SAFETY", Filtered),
    ("RECITATION", Filtered),
    ("BLOCKLIST", Filtered),
    ("PROHIBITED_CONTENT", Filtered),
    ("SPII", Filtered),
    ("IMAGE_SAFETY", Filtered),
    ("IMAGE_PROHIBITED_CONTENT", Filtered),
    ("IMAGE_RECITATION", Filtered),
    ("MODEL_ARMOR", Filtered),
    ("LANGUAGE", Filtered),
    ("ESCALATION", Filtered),
    ("PUP_LIMITED_DISABLED", Filtered),
    ("MALFORMED_FUNCTION_CALL", MalformedCall),
    ("UNEXPECTED_TOOL_CALL", MalformedCall),
    ("MALFORMED_RESPONSE", Failed),
    ("MISSING_THOUGHT_SIGNATURE", Failed),
    ("FINISH_REASON_UNSPECIFIED", Other),
    ("0", Other),
    ("1", Stop),
    ("2", TokenLimit),
    ("3", Filtered),
    ("4", Filtered),
];

const NO_BLOCK: Words = &[("BLOCKED_REASON_UNSPECIFIED", Other), ("BLOCK_REASON_UNSPECIFIED", Other)];

pub(super) fn payload(r: &mut Reader) {
    // From a host's own framing, a chunk looks just like a whole reply.
    if r.frame.carrier == Carrier::Body {
        r.end(Ending::Reply);
    }
    response(r);
}

fn response(r: &mut Reader) {
    let (mut id, mut model, mut created) = (None, None, None);
    members!(r, {
        "candidates" => r.each(candidate),
        "usageMetadata" => usage(r),
        "responseId" => id = r.text(),
        "modelVersion" => model = r.text(),
        "createTime" => created = r.raw(),
        "promptFeedback" => members!(r, {
            "blockReason" => if let Some(Word::Unknown(word, _)) = r.finish_word(NO_BLOCK) {
                r.recognise();
                r.push(Delta::Finish(Word::Unknown(word, Filtered)));
            },
        }),
        // Code Assist wraps each payload.
        "response" => response(r),
        "error" => r.error(),
    });
    r.identity(id, model, created);
}

fn candidate(r: &mut Reader, position: i32) {
    r.recognise();
    let (mark, mut index) = (r.mark(), None);
    members!(r, {
        "content" => members!(r, { "parts" => r.each(|r, _| part(r)), }),
        "index" => index = r.choice_index(),
        "finishReason" => match r.finish_word(WORDS) {
            Some(word) if !word.is("FINISH_REASON_UNSPECIFIED") && !word.is("0") => r.push(Delta::Finish(word)),
            _ => {}
        },
        "groundingMetadata" | "citationMetadata" | "urlContextMetadata" => r.cumulative_extra(ExtraKind::Citations),
        "continuationToken" => r.extra(ExtraKind::FinishDetails),
        "logprobsResult" => r.extra(ExtraKind::Logprobs),
    });
    r.set_choice(mark, index.unwrap_or(Index::Fixed(position)));
}

#[derive(Default)]
struct FunctionCall {
    head: Head,
    arguments: Option<SlotId>,
    continues: bool,
}

fn part(r: &mut Reader) {
    let (mark, start) = (r.mark(), r.value_start());
    let (mut text, mut is_thought, mut call) = (None, false, None);
    members!(r, {
        "text" if r.peek() == b'"' => text = Some(r.text()),
        "thought" => is_thought = r.flag(),
        "functionCall" if r.peek() == b'{' => call = Some(function_call(r)),
        _ => r.keep(Lane::Other),
    });
    let lane = if is_thought { Lane::Reasoning } else { Lane::Text };
    let is_plain = r.mark() == mark;
    match (call, text) {
        (Some(call), text) => {
            push_call(r, mark, call);
            if let Some(Some(text)) = text {
                r.insert(mark, Delta::Append { lane, index: Index::Adjacent, text });
            }
        }
        (None, text) if is_plain => {
            r.push_with(text.flatten(), |text| Delta::Append { lane, index: Index::Adjacent, text })
        }
        // A signed part is never merged with its neighbours.
        (None, Some(text)) => {
            r.insert(mark, Delta::start(lane, Index::New, Head::default()));
            r.push_with(text, |text| Delta::Append { lane, index: Index::Same, text });
            r.push(Delta::Close { lane, index: Index::Same, closing: Closing::Whole });
        }
        (None, None) => {
            r.retain(mark, |_, _| false);
            r.push(Delta::start(Lane::Other, Index::New, Head::default()));
            r.keep_since(start, Lane::Other);
        }
    }
}

fn function_call(r: &mut Reader) -> FunctionCall {
    let mut call = FunctionCall::default();
    members!(r, {
        "name" => call.head.name = r.text(),
        "id" => call.head.id = r.text(),
        "args" => call.arguments = r.filled_arguments(),
        "partialArgs" => r.each(|r, _| partial_argument(r)),
        "willContinue" => call.continues = r.flag(),
    });
    call
}

fn push_call(r: &mut Reader, mark: usize, FunctionCall { head, arguments, continues }: FunctionCall) {
    let (lane, index) = (Lane::Call, Index::Latest);
    let close = Delta::Close { lane, index, closing: Closing::Whole };
    for delta in r.since(mark) {
        if let Delta::Keep { json, .. } = *delta {
            *delta = Delta::Keep { lane, index, json };
        }
    }
    r.push_with(arguments, |text| Delta::Append { lane, index, text });
    if head.name.is_some() {
        r.insert(mark, Delta::start(lane, Index::New, head));
        r.insert(mark, close);
    }
    // A payload that says that more will come is no whole reply.
    if continues { r.end(Ending::None) } else { r.push(close) }
}

fn partial_argument(r: &mut Reader) {
    let (mut path, mut value, mut continues) = (None, None, false);
    members!(r, {
        "jsonPath" => path = r.text(),
        "stringValue" if r.peek() == b'"' => value = Some(PathValue::String(r.text())),
        "numberValue" | "boolValue" | "stringValue" => value = r.raw().map(PathValue::Scalar).or(value),
        "nullValue" => {
            r.pass();
            value = value.or(Some(PathValue::Null));
        },
        "willContinue" => continues = r.flag(),
        _ => {
            let is_value = r.key().ends_with("Value");
            value = value.or(r.raw().filter(|_| is_value).map(|_| PathValue::Unknown));
        },
    });
    if path.is_some() || value.is_some() {
        r.push(Delta::SetPath { path, value: value.unwrap_or(PathValue::Missing), continues });
    }
}

fn usage(r: &mut Reader) {
    r.usage(false, |r| {
        members!(r, {
            "promptTokenCount" => r.count(Count::Input),
            "candidatesTokenCount" => r.count(Count::Output),
            "totalTokenCount" => r.count(Count::Total),
            "thoughtsTokenCount" => r.count(Count::Reasoning),
            "cachedContentTokenCount" => r.count(Count::CacheRead),
            "toolUsePromptTokenCount" => r.count(Count::ToolInput),
        })
    })
}

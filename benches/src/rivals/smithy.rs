//! Bedrock with the AWS SDK's frame reader, and serde_json into borrowed structs.

use aws_smithy_eventstream::{frame::read_message_from, smithy::parse_response_headers};
use serde::Deserialize;

use super::borrowed::{Text, text};
use crate::{message::Message, workload::Body};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BlockEvent<'a> {
    #[serde(default)]
    content_block_index: usize,
    #[serde(borrow, alias = "start")]
    delta: Block<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
struct Block<'a> {
    text: Option<Text<'a>>,
    tool_use: Option<ToolUse<'a>>,
    reasoning_content: Option<Reasoning<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "'de: 'a")]
struct ToolUse<'a> {
    tool_use_id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    input: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Reasoning<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
}

/// It gets whole frames in `Bytes`, so that it need not buffer them, and parses only the events that have content.
pub fn assemble(body: &Body) -> Message {
    let mut message = Message::default();
    for frame in body.events.iter().flat_map(|event| read_message_from(event.clone())) {
        let Ok(headers) = parse_response_headers(&frame) else { continue };
        if !matches!(headers.smithy_type.as_str(), "contentBlockDelta" | "contentBlockStart") {
            continue;
        }
        let Ok(BlockEvent { content_block_index, delta }) = serde_json::from_slice(frame.payload()) else { continue };
        message.text.extend(text(&delta.text));
        message.reasoning.extend(delta.reasoning_content.as_ref().and_then(|reasoning| text(&reasoning.text)));
        if let Some(ToolUse { tool_use_id, name, input }) = &delta.tool_use {
            message.call_at(content_block_index).append(text(tool_use_id), text(name), text(input));
        }
    }
    message
}

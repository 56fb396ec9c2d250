//! The usual stack: eventsource-stream, and async-openai's types.

use std::convert::Infallible;

use async_openai::types::chat::CreateChatCompletionStreamResponse;
use eventsource_stream::Eventsource;
use futures::{StreamExt, executor::block_on, stream};

use crate::{message::Message, workload::Body};

/// One task reads the whole stream, so the executor is entered only once.
pub fn assemble_chat(body: &Body) -> Message {
    block_on(assemble(body))
}

async fn assemble(body: &Body) -> Message {
    let mut message = Message::default();
    let mut events = stream::iter(body.by_event().map(Ok::<_, Infallible>)).eventsource();
    while let Some(event) = events.next().await {
        let Ok(event) = event else { continue };
        let Ok(chunk) = serde_json::from_str::<CreateChatCompletionStreamResponse>(&event.data) else { continue };
        for choice in chunk.choices {
            message.text.extend(choice.delta.content);
            for entry in choice.delta.tool_calls.unwrap_or_default() {
                let (name, arguments) = entry.function.map_or_default(|f| (f.name, f.arguments));
                message.call_at(entry.index as usize).append(
                    entry.id.as_deref(),
                    name.as_deref(),
                    arguments.as_deref(),
                );
            }
        }
    }
    message
}

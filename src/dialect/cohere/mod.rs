//! Cohere's v2 chat.

mod read;
mod write;

use super::{EndMarker, Wire};

pub(super) const WIRE: Wire = Wire {
    read: read::payload,
    end_marker: EndMarker::Payload,
    replay: write::replay,
    answers: write::answers,
    tools: write::tools,
};

/// The index of the reasoning that came as `tool_plan`.
const TOOL_PLAN: i32 = -1;

//! OpenAI Chat Completions.

mod details;
mod ending;
mod entry;
mod message;
mod read;
mod write;

pub(super) use write::{function_tool, tool_call};

use super::{EndMarker, Wire};

pub(super) const WIRE: Wire = Wire {
    read: read::payload,
    end_marker: EndMarker::Done,
    replay: write::replay,
    answers: write::answers,
    tools: write::tools,
};

// Reasoning goes back under the name that it came with, so each name is a part of its own, at one of these indexes.
const REASONING_CONTENT: i32 = 0;
const REASONING: i32 = 1;
const REASONING_DETAILS: i32 = 2;
/// Mistral's `thinking` elements in `content`.
const THINKING: i32 = 3;
/// GitHub Copilot's.
const REASONING_TEXT: i32 = 4;
/// Databricks' `reasoning` elements in `content`.
const SUMMARY: i32 = 5;
/// Azure's.
const COT_SUMMARY: i32 = 6;

/// The index of the legacy `function_call`, which has none.
const LEGACY_CALL: i32 = i32::MIN;

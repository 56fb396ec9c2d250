//! Gemini's `generateContent` and `streamGenerateContent`.

mod read;
mod write;

use super::{EndMarker, Wire};

pub(super) const WIRE: Wire = Wire {
    read: read::payload,
    end_marker: EndMarker::None,
    replay: write::replay,
    answers: write::answers,
    tools: write::tools,
};

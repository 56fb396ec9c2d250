//! OpenAI Responses.

mod item;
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

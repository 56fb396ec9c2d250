//! What a caller puts into a request: tools before a turn, and replies after it.

mod reply;
#[cfg(feature = "schema")]
mod schema;
mod tool;

pub use reply::{FollowUpError, Reply};
pub use tool::{Tool, ToolChoice, ToolsError};
pub(crate) use {
    reply::{Answer, Output, Status},
    tool::{Definition, Function},
};

#![doc = include_str!("../README.md")]
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

// Data moves down this list, and no module imports one below it.
mod buffer;
pub mod json;

pub mod sse;

mod frame;

mod limits;
mod turn;

mod error;
mod event;
mod request;

mod delta;

mod dialect;
mod template;

mod assemble;
mod follow_up;

mod decoder;

#[cfg(any(feature = "std", feature = "stream"))]
mod adapter;
mod tools;

#[cfg(feature = "std")]
pub use adapter::ReadUpdates;
#[cfg(feature = "stream")]
pub use adapter::StreamUpdates;
#[cfg(any(feature = "std", feature = "stream"))]
pub use adapter::{Failure, Update};
pub use decoder::{Decoder, Events};
pub use error::{Error, ErrorKind, ProviderError};
pub use event::Event;
pub use limits::{Limit, Limits};
pub use request::{FollowUpError, Reply, Tool, ToolChoice, ToolsError};
#[cfg(feature = "schema")]
pub use tools::Validator;
pub use tools::{InvalidCall, Tools};
pub use turn::{
    BrokenCall, BrokenReason, CallKind, Choice, Content, Dialect, Extra, ExtraKind, Finish, FinishReason,
    ParseDialectError, Part, Quirk, ToolCall, Turn, Usage,
};

//! Turns the bytes of an LLM API response into tool-call events and a finished turn.
//!
//! Feed a [`Decoder`] the body in any chunking. It yields [`Event`]s as they complete, and then a [`Turn`]. Each call
//! in the turn is a [`ToolCall`], which has a name and whole arguments, or a [`BrokenCall`], which cannot be parsed by
//! accident. Answer each with a [`Reply`], and [`Turn::follow_up`] writes the messages for the next request.
//!
//! ```
//! use toolstream::{Decoder, Dialect};
//!
//! let body = br#"{"type": "message", "stop_reason": "tool_use",
//!     "content": [{"type": "tool_use", "id": "t1", "name": "get_time", "input": {"zone": "UTC"}}]}"#;
//! let turn = Decoder::new(Dialect::Anthropic).decode(body)?;
//!
//! let replies = turn.tool_calls().map(|call| match call {
//!     Ok(call) => call.reply("12:00"),
//!     Err(broken) => broken.reply(),
//! });
//! assert_eq!(turn.follow_up(replies)?.len(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Tools`] writes a request's tool fields, [`json`] shows arguments while they stream, and [`sse`] parses any event
//! stream. The crate does no networking and never runs a tool. The manual is in the package's `docs` folder.
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` (default) | `Decoder::read` |
//! | `stream` | `Decoder::stream` |
//! | `schema` | `Tool::of` and `Validator` |
//! | `simd-json` | `ToolCall::parse_simd` |
//! | `cli` | The `toolstream` command |

#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

// Data moves down this list, and no module imports one below it.
mod hint;

mod buffer;
mod list;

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
mod tools;

mod decoder;

#[cfg(any(feature = "std", feature = "stream"))]
mod adapter;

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

/// Makes the manual's examples into tests.
#[cfg(all(doctest, feature = "stream", feature = "schema"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/tool-loop.md")]
struct Manual;

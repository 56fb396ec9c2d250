//! The integration tests, as one binary so that they link once.

mod layers;
mod support;

// Any body, however it arrives.
mod bad_input;
mod chunking;
mod cuts;
mod fast_path;
mod fixtures;
mod generated;
mod limits;
mod strings;

// The rules of assembly.
mod blocks;
mod endings;
mod entries;
mod ids;
mod item_faults;
mod items;
mod paths;
mod turns;
mod verdicts;
mod withdrawal;

// The tool loop.
mod follow_up;
mod loopback;
mod tools;
#[cfg(feature = "schema")]
mod validator;

// The other ways in.
#[cfg(feature = "cli")]
mod command;
mod json;
#[cfg(feature = "std")]
mod read;
mod sse;
#[cfg(feature = "stream")]
mod stream;

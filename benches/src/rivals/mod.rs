//! What a Rust programmer would use instead, written to be as fast as each crate allows.
//!
//! The rivals do less than toolstream: they emit no events and check no arguments, and those built on memchr get the
//! whole body at once.

pub mod borrowed;
pub mod jiter;
pub mod openai;
pub mod smithy;

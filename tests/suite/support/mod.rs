//! What the tests share.

pub mod case;
pub mod run;
pub mod trace;
pub mod wire;

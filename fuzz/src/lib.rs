//! What the fuzz targets share: ways to make input, and oracles to judge the output.

pub mod aws;
pub mod cuts;
pub mod decoding;
pub mod dice;
pub mod invariants;
pub mod json;
pub mod runs;
mod shapes;

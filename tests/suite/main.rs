//! The integration tests, as one binary so that they link once.

mod support;

mod chunking;
mod cuts;
mod fixtures;
mod generated;

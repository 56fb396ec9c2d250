//! The inputs, rivals and harness of the benchmarks in `benches/compare`.

pub mod awkward;
pub mod contest;
pub mod documents;
pub mod generated;
pub mod message;
pub mod ours;
pub mod recordings;
pub mod replies;
pub mod rivals;
pub mod workload;

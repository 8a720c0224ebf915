//! The benchmarks' workloads. `docs/performance.md` has the method.

pub mod data;
pub mod suites;
mod workload;

pub use workload::{Cells, Peer, Splits, Timed, Workload};

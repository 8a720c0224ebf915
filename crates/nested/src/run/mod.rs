//! The jobs, which make every fit.
//!
//! They come in two stages. Those of the first are independent, and each gives a [`Record`]. Those
//! of the second fit the final candidate, which is known only when the first is done.

mod alone;
pub(crate) mod baseline;
mod family;
mod fold;
mod job;
mod progress;
mod record;
pub(crate) mod refit;
mod reruns;
mod third;
mod work;

pub(crate) use alone::{AloneFold, AloneWork};
pub(crate) use fold::outer_loop;
pub(crate) use job::Job;
pub use record::Record;
pub(crate) use third::ThirdWork;
pub(crate) use work::{FirstStage, FoldWork, Work};

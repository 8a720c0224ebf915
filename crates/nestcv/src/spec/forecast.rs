use nestcv_core::catalog::{Cost, Shape};
use serde::Serialize;

/// The rough time and memory of a run. Expect it to be out by a factor of two or three.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Forecast {
    /// The time on one core of a recent processor.
    pub core_seconds: f64,
    /// The memory that does not depend on the number of threads.
    pub shared_bytes: f64,
    /// What each thread adds to that.
    pub thread_bytes: f64,
}

impl Forecast {
    /// For so many sweeps of a table of this shape, each with the given cost.
    pub(super) fn new(shape: &Shape, sweeps: f64, sweep: Cost) -> Self {
        const PROGRAM_BYTES: f64 = 2e7;
        let table_bytes =
            8.0 * shape.rows as f64 * shape.sparse_row.unwrap_or(shape.columns) as f64;
        Self {
            core_seconds: sweeps * sweep.seconds,
            shared_bytes: PROGRAM_BYTES + 2.0 * table_bytes,
            thread_bytes: sweep.bytes,
        }
    }

    /// The memory on so many threads.
    pub fn bytes(&self, threads: usize) -> f64 {
        self.shared_bytes + threads as f64 * self.thread_bytes
    }

    /// As in "about 30 s and 200 MB on 2 threads".
    pub fn describe(&self, threads: usize) -> String {
        let seconds = self.core_seconds / threads as f64;
        let time = match seconds {
            ..1.0 => "under a second".into(),
            ..90.0 => format!("about {} s", rough(seconds)),
            ..5400.0 => format!("about {} min", rough(seconds / 60.0)),
            _ => format!("about {} h", rough(seconds / 3600.0)),
        };
        let megabytes = self.bytes(threads) / 1e6;
        let memory = match megabytes {
            ..950.0 => format!("{} MB", rough(megabytes)),
            _ => format!("{} GB", rough(megabytes / 1e3)),
        };
        format!("{time} and {memory} on {}", nestcv_core::count(threads, "thread"))
    }
}

/// A whole number with one significant digit, which is all that a forecast has.
fn rough(number: f64) -> f64 {
    let unit = 10_f64.powf(number.log10().floor().max(0.0));
    (number / unit).round() * unit
}

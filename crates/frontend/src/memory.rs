//! Refuses, at the start, a run that cannot fit in memory.

use nestcv::spec::Forecast;
use nestcv::{Error, ErrorKind, Result};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// A run that needs less than this is not worth asking the system about.
const SMALL_BYTES: f64 = 2e8;

/// Fails if the `forecast`, for the threads of the current rayon pool, is more than this process
/// may ever have. What other programs hold at the moment does not count.
pub fn check_memory(forecast: Option<Forecast>) -> Result<()> {
    let threads = rayon::current_num_threads();
    let Some(forecast) = forecast.filter(|it| it.bytes(threads) > SMALL_BYTES) else {
        return Ok(());
    };
    let limits = system_limits().into_iter().chain(address_space());
    match limits.min_by_key(|limit| limit.bytes) {
        Some(limit) if forecast.bytes(threads) > limit.bytes as f64 => {
            Err(refusal(forecast, threads, limit))
        }
        _ => Ok(()),
    }
}

struct Limit {
    bytes: u64,
    /// What sets it, as the start of a clause.
    source: &'static str,
}

/// The machine's memory, and the share of it that a container or a cluster's scheduler allows.
fn system_limits() -> Vec<Limit> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_memory();
    let mut limits = Vec::new();
    // It is 0 where the system cannot be asked.
    if system.total_memory() > 0 {
        let bytes = system.total_memory() + system.total_swap();
        limits.push(Limit { bytes, source: "this machine has" });
    }
    if let Ok(pid) = sysinfo::get_current_pid() {
        let (own, nothing) = (ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing());
        system.refresh_processes_specifics(own, false, nothing);
        if let Some(group) = system.process(pid).and_then(|process| process.cgroup_limits()) {
            let bytes = group.total_memory + group.free_swap;
            limits.push(Limit { bytes, source: "its container or job is allowed" });
        }
    }
    limits
}

#[cfg(unix)]
fn address_space() -> Option<Limit> {
    let bytes = rlimit::Resource::AS.get_soft().ok()?;
    Some(Limit { bytes, source: "`ulimit -v` allows" })
}

#[cfg(not(unix))]
fn address_space() -> Option<Limit> {
    None
}

fn refusal(forecast: Forecast, threads: usize, Limit { bytes, source }: Limit) -> Error {
    let problem = format!(
        "the run would need about {:.1} GB of memory, but {source} {:.1} GB",
        forecast.bytes(threads) / 1e9,
        bytes as f64 / 1e9,
    );
    let mut remedy = "use a linear model or boosting, which never fill in the zeros of a \
                      category's levels, or fewer rows or columns"
        .to_string();
    if let Some(fewer) = (1..threads).rev().find(|&it| forecast.bytes(it) <= bytes as f64) {
        remedy = format!("lower the threads from {threads} to {fewer}; or {remedy}");
    }
    Error::new(ErrorKind::LimitExceeded, problem, remedy)
}

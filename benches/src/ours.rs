//! Times nestcv, in a process of its own so that the peak memory is this job's.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::Result;
use nestcv::{Context, Dataset};
use nestcv_benches::Workload;
use nestcv_table::{Roles, Source, read_dataset};
use serde::{Deserialize, Serialize};

use crate::timing::{Outcome, fastest};

#[derive(Serialize, Deserialize)]
pub(crate) struct Ours {
    /// The design check and the nested loop.
    pub(crate) nested_loop: Outcome,
    /// With the final search, the baseline and the statistics too.
    pub(crate) whole_run: f64,
    pub(crate) one_thread: f64,
    /// Total work over the longest chain of tasks.
    pub(crate) parallelism: f64,
}

pub(crate) fn measure(folder: &Path) -> Result<Ours> {
    #[derive(Deserialize)]
    struct Job {
        workload: Workload,
    }
    let Job { workload } = serde_json::from_slice(&std::fs::read(folder.join("job.json"))?)?;
    let (data, cx) = (workload.dataset(), Context::new());
    let nested_loop = || workload.plan(&data)?.fold_scores(&cx);
    let (whole_run, result) = fastest(|| workload.plan(&data)?.run(&cx));
    let (seconds, scores) = fastest(nested_loop);
    let chosen: Vec<_> = result?.folds.iter().map(|fold| fold.candidate).collect();
    let refit = lone_refit(&workload, &data, chosen[0])?;
    let outcome = Outcome {
        seconds,
        peak_megabytes: peak_megabytes(),
        scores: scores?,
        chosen,
        inner: vec![],
    };
    let alone = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let (one_thread, parallelism) =
        fastest(|| alone.install(|| parallelism(&workload, &data, refit)));
    Ok(Ours { nested_loop: outcome, whole_run, one_thread, parallelism: parallelism? })
}

/// Reads a table into a dataset, with all its guards.
pub(crate) fn read(table: &Path) -> Result<Outcome> {
    let read = || read_dataset(&Source::path(table), &Roles::new("x0")).map(|it| it.rows.len());
    let (seconds, rows) = fastest(read);
    rows?;
    Ok(Outcome { seconds, peak_megabytes: peak_megabytes(), ..Outcome::default() })
}

fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(kilobytes.trim_end_matches("kB").trim().parse::<f64>().ok()? / 1024.0)
}

/// The seconds of the first outer fold's refit when it has all the cores. A fit that divides itself
/// into tasks has no longer a chain than this.
fn lone_refit(workload: &Workload, data: &Dataset, chosen: usize) -> Result<f64> {
    let (space, plan) = (workload.spec().space(data)?, workload.plan(data)?);
    let train = || data.subset(&plan.splits()[0].train);
    let (seconds, fitted) = fastest(|| space.fit(chosen, &train(), &Context::new()).map(drop));
    Ok(fitted.map(|()| seconds)?)
}

/// Runs the nested loop on the one thread, timing its tasks by their progress reports.
///
/// An outer fold's chain is its longest inner fold and then the refit, or `lone_refit` if that is
/// shorter. The first inner fold is not counted as the longest, since alone it also sums the blocks
/// of rows that the others would. What a sweep divides among threads by itself is not counted.
fn parallelism(workload: &Workload, data: &Dataset, lone_refit: f64) -> Result<f64> {
    let plan = workload.plan(data)?;
    let (candidates, inner) = (plan.outline().candidates.len(), plan.outline().design.inner_splits);
    let ends = Arc::new(Mutex::new(vec![Instant::now()]));
    let log = ends.clone();
    plan.fold_scores(
        &Context::new().on_progress(move |_| log.lock().unwrap().push(Instant::now())),
    )?;
    let ends = ends.lock().unwrap();
    let fits: Vec<f64> = ends.windows(2).map(|pair| (pair[1] - pair[0]).as_secs_f64()).collect();
    let chain = |fold: &[f64]| {
        let (refit, sweeps) = fold.split_last().expect("a fold has fits");
        let tasks =
            sweeps.chunks(candidates).map(|sweep| sweep.iter().sum()).skip(usize::from(inner > 1));
        tasks.fold(0.0, f64::max) + refit.min(lone_refit)
    };
    Ok(fits.iter().sum::<f64>()
        / fits.chunks(inner * candidates + 1).map(chain).fold(0.0, f64::max))
}

//! Times nestcv, in a process of its own so that the peak memory is this job's.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::Result;
use nestcv::{Context, Dataset, metrics};
use nestcv_benches::{Timed, Workload};
use nestcv_table::{Roles, Source, read_dataset};
use serde::{Deserialize, Serialize};

use crate::timing::{Outcome, timed};

#[derive(Serialize, Deserialize)]
pub(crate) struct Ours {
    /// The design check and the nested loop, or the one fit.
    pub(crate) outcome: Outcome,
    pub(crate) other_ways: Option<OtherWays>,
}

/// The further times of a workload that is timed in every way.
#[derive(Serialize, Deserialize)]
pub(crate) struct OtherWays {
    /// With the final search, the baseline and the statistics too.
    pub(crate) whole_run: f64,
    pub(crate) one_thread: f64,
    /// Total work over the longest chain of tasks.
    pub(crate) parallelism: f64,
}

pub(crate) fn measure(folder: &Path, every_way: bool) -> Result<Ours> {
    #[derive(Deserialize)]
    struct Job {
        workload: Workload,
    }
    let Job { workload } = serde_json::from_slice(&std::fs::read(folder.join("job.json"))?)?;
    let data = workload.dataset();
    let outcome = match workload.timed {
        Timed::NestedLoop => nested_loop(&workload, &data)?,
        Timed::OneFit => one_fit(&workload, &data, 0)?,
    };
    let other_ways =
        if every_way { Some(other_ways(&workload, &data, outcome.chosen[0])?) } else { None };
    Ok(Ours { outcome, other_ways })
}

fn nested_loop(workload: &Workload, data: &Dataset) -> Result<Outcome> {
    // A whole run gives the choices for the peers to check, and warms the process as their trials
    // do theirs. Trees take too long for that, and their answers are not compared.
    let mut chosen = Vec::new();
    if !workload.has_trees() {
        let result = workload.plan(data)?.run(&Context::new())?;
        chosen = result.folds.iter().map(|fold| fold.candidate).collect();
    }
    let (times, scores) = timed(|| workload.plan(data)?.fold_scores(&Context::new()));
    let peak_megabytes = peak_megabytes();
    Ok(Outcome { times, peak_megabytes, scores: scores?, chosen, ..Outcome::default() })
}

fn other_ways(workload: &Workload, data: &Dataset, first_choice: usize) -> Result<OtherWays> {
    let (whole_run, result) = timed(|| workload.plan(data)?.run(&Context::new()));
    result?;
    let refit = one_fit(workload, data, first_choice)?.times.fastest();
    let alone = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let (one_thread, parallelism) = timed(|| alone.install(|| parallelism(workload, data, refit)));
    Ok(OtherWays {
        whole_run: whole_run.fastest(),
        one_thread: one_thread.fastest(),
        parallelism: parallelism?,
    })
}

/// Reads a table into a dataset, with all its guards.
pub(crate) fn read(table: &Path) -> Result<Outcome> {
    let read = || read_dataset(&Source::path(table), &Roles::new("x0")).map(|it| it.rows.len());
    let (times, rows) = timed(read);
    rows?;
    Ok(Outcome { times, peak_megabytes: peak_megabytes(), ..Outcome::default() })
}

fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(kilobytes.trim_end_matches("kB").trim().parse::<f64>().ok()? / 1024.0)
}

/// A candidate's fit to the first outer fold when it has all the cores. Scoring it is not timed.
fn one_fit(workload: &Workload, data: &Dataset, candidate: usize) -> Result<Outcome> {
    let (space, plan, cx) = (workload.spec().space(data)?, workload.plan(data)?, Context::new());
    let split = &plan.splits()[0];
    let (times, fitted) = timed(|| space.fit(candidate, &data.subset(&split.train), &cx));
    let test = data.subset(&split.test);
    let prediction = fitted?.predict_features(test.features())?;
    let scores = vec![metrics::by_name(&workload.metric)?.score(test.target(), &prediction)?];
    Ok(Outcome { times, peak_megabytes: peak_megabytes(), scores, ..Outcome::default() })
}

/// Runs the nested loop on the one thread, timing its tasks by their progress reports.
///
/// An outer fold's chain is its longest inner fold and then the refit, or `lone_refit`, its time on
/// all cores, if that is shorter. The first inner fold is not counted as the longest, since alone it
/// also sums the blocks of rows that the others would. What a sweep divides among threads by itself
/// is not counted.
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

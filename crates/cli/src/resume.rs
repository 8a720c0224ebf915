//! Runs the jobs that a folder has no record of, and saves each as it ends.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{iter, thread};

use nestcv::nested::{NestedResult, Plan, Record};
use nestcv::{Result, printable};
use rayon::prelude::*;

use crate::folder::Folder;
use crate::terminal::Progress;

/// Jobs that end this soon after a save share the next one, so tiny jobs cost few syncs.
const BETWEEN_SAVES: Duration = Duration::from_millis(50);

pub(crate) fn run(plan: &Plan, folder: &Folder) -> Result<NestedResult> {
    let stored = folder.records().filter(|record| plan.owns(record));
    let stored: BTreeMap<usize, Record> = stored.map(|record| (record.job(), record)).collect();
    let pending: Vec<usize> = (0..plan.jobs()).filter(|job| !stored.contains_key(job)).collect();
    let fits_done: usize = stored.keys().map(|&job| plan.fits_in(job)).sum();
    let progress = Progress::new(plan.outline().design.fits - fits_done);
    if !stored.is_empty() {
        progress.tell(format_args!("Resuming: {} of {} jobs are done.", stored.len(), plan.jobs()));
    }

    let cx = progress.context();
    let (sender, finished) = mpsc::channel();
    let fresh = thread::scope(|scope| {
        let saver = scope.spawn(|| save_all(finished, folder, &progress));
        let outcome: Result<()> =
            pending.par_iter().with_max_len(1).try_for_each_with(sender, |sender, &job| {
                sender.send(plan.run_job(job, &cx)?).expect("the saver is listening");
                Ok(())
            });
        outcome.map(|()| saver.join().expect("the saver does not panic"))
    })?;
    plan.assemble(stored.into_values().chain(fresh), &cx)
}

/// Saves records as they arrive, and gives them all back. If the disk is full, the run goes on.
fn save_all(finished: Receiver<Record>, folder: &Folder, progress: &Progress) -> Vec<Record> {
    let (mut all, mut next_save, mut warned) = (Vec::new(), Instant::now(), false);
    while let Ok(first) = finished.recv() {
        let wait = || next_save.saturating_duration_since(Instant::now());
        let more = iter::from_fn(|| finished.recv_timeout(wait()).ok());
        let batch: Vec<Record> = iter::once(first).chain(more).collect();
        if let Err(error) = folder.save_records(&batch)
            && !warned
        {
            let problem = printable(error.problem());
            progress
                .tell(format_args!("warning: {problem}; going on, but a rerun may repeat work"));
            warned = true;
        }
        next_save = Instant::now() + BETWEEN_SAVES;
        all.extend(batch);
    }
    all
}

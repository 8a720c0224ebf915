//! Jobs can run apart, be stored, report progress and be cancelled.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use nestcv::ErrorKind::{Cancelled, InvalidFile};
use nestcv::nested::{Findings, Plan, Record};
use nestcv::prelude::*;
use nestcv::{Result, model_file};

use crate::common::*;

fn plan(data_seed: u64, seed: u32) -> Result<Plan> {
    let cv =
        NestedCv::new(ridges().or(neighbours()).after(Standardize)).outer_folds(3).inner_folds(2);
    cv.interval(IntervalMethod::Bates).permutations(10).seed(seed).plan(&linear(40, 3, data_seed))
}

fn records(plan: &Plan) -> Result<Vec<Record>> {
    let stored = |job| Record::from_bytes(&plan.run_job(job, &Context::new())?.to_bytes());
    (0..plan.jobs()).rev().map(stored).collect()
}

#[test]
fn stored_records_give_the_bytes_of_one_run() -> Result<()> {
    let cx = Context::new();
    let (whole, pieced) =
        (plan(1, 0)?.run(&cx)?, plan(1, 0)?.assemble(records(&plan(1, 0)?)?, &cx)?);
    assert_eq!(pieced.to_json(), whole.to_json());
    assert_eq!(model_file::to_json(pieced.model())?, model_file::to_json(whole.model())?);
    assert_eq!(Findings::from_json(&whole.to_json())?, *whole);
    assert_eq!(plan(1, 0)?.fold_scores(&cx)?, whole.estimate.scores);
    Ok(())
}

#[test]
fn missing_repeated_foreign_and_damaged_records_are_refused() -> Result<()> {
    let (ours, cx) = (plan(1, 0)?, Context::new());
    let all = records(&ours)?;
    assert_refused(ours.assemble(all[1..].to_vec(), &cx), InvalidFile, "no record");
    assert_refused(ours.assemble([&all[..], &all[..1]].concat(), &cx), InvalidFile, "two records");
    for other in [plan(2, 0)?, plan(1, 1)?] {
        assert_refused(other.assemble(all.clone(), &cx), InvalidFile, "other data or settings");
    }
    let bytes = all[0].to_bytes();
    for position in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[position] ^= 1;
        assert_refused(Record::from_bytes(&changed), InvalidFile, "damaged");
        assert_refused(Record::from_bytes(&bytes[..position]), InvalidFile, "damaged");
    }
    Ok(())
}

#[test]
fn progress_adds_up_to_the_planned_fits() -> Result<()> {
    let plan = plan(1, 0)?;
    let (done, _) = reported(|cx| plan.run(cx))?;
    // Each search is 5 candidates in 2 folds and a refit; each outer fold refits the other family.
    let searches = 1 + 3 + 10 * 15 + 10 * 3;
    // So few folds leave each third one candidate of each family, in one split and a refit.
    assert_eq!([done, plan.outline().design.fits], [searches * 11 + 3 + 3 * 4; 2]);
    Ok(())
}

/// The fits that `work` reports.
fn reported<T>(work: impl FnOnce(&Context) -> Result<T>) -> Result<(usize, T)> {
    let done = Arc::new(AtomicUsize::new(0));
    let counter = done.clone();
    let cx = Context::new().on_progress(move |fits| _ = counter.fetch_add(fits, Ordering::Relaxed));
    let outcome = work(&cx)?;
    Ok((done.load(Ordering::Relaxed), outcome))
}

#[test]
fn progress_ends_at_its_total_with_other_metrics_failures_and_stored_records() -> Result<()> {
    // No training set has the rows for the second family.
    let space = Space::grid([1.0, 1.5, 2.0, 3.0].map(Ridge::new)).or(Space::grid([Knn::new(99)]));
    let cv = NestedCv::new(space).also_report(Mae).outer_folds(6).inner_folds(2);
    let plan = cv.plan(&linear(30, 8, 1))?;
    // Seven searches, the other family in each outer fold, the final candidate in each, and on each
    // third a search of one split with the other family.
    let total = 7 * (5 * 2 + 1) + 6 + 6 + 3 * (5 + 1 + 1);
    assert_eq!(plan.outline().design.fits, total);
    let (fits, whole) = reported(|cx| plan.run(cx))?;
    assert_eq!(fits, total);
    assert!(whole.folds.iter().any(|fold| fold.candidate != whole.flat.candidate));

    let (mut stored, mut in_jobs) = (Vec::new(), 0);
    for job in 0..plan.jobs() {
        let (fits, record) = reported(|cx| plan.run_job(job, cx))?;
        assert_eq!(fits, plan.fits_in(job));
        in_jobs += fits;
        stored.push(Record::from_bytes(&record.to_bytes())?);
    }
    let (fits, pieced) = reported(|cx| plan.assemble(stored, cx))?;
    assert_eq!(in_jobs + fits, total);
    assert_eq!(pieced.to_json(), whole.to_json());
    Ok(())
}

#[test]
fn a_job_that_is_cancelled_on_the_way_leaves_no_record() -> Result<()> {
    let plan = plan(1, 0)?;
    for job in 0..plan.jobs() {
        let handle = Context::new();
        let cx = handle.clone().on_progress(move |_| handle.cancel());
        assert_refused(plan.run_job(job, &cx), Cancelled, "cancelled");
    }
    Ok(())
}

//! How often each interval holds the true score: that of the final model on a large fresh sample.

use std::collections::BTreeMap;

use anyhow::Result;
use nestcv::metrics::by_name;
use nestcv::ndarray::Array2;
use nestcv::nested::{Estimate, Fold};
use nestcv::prelude::*;
use rand_mt::Mt64;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use crate::cells::{Cell, cells};
use crate::study::{Failures, Study, mean, percent, table};

const DATASETS: u64 = 1000;
const LEAST_COVERAGE: f64 = 0.92;
/// The widest that accuracy intervals may be, on average, on 1,000 balanced rows.
const WIDEST: f64 = 0.12;
/// The name of an interval that nestcv does not give. It is measured to show why.
const WITHHELD: &str = "withheld";

/// An interval on one dataset.
struct Check {
    /// A metric, or for the tuned metric a family or the baseline.
    name: String,
    interval: Option<[f64; 2]>,
    truth: f64,
}

/// The intervals of one name, over a cell's datasets.
struct Tally {
    name: String,
    coverage: f64,
    width: f64,
}

pub(crate) fn run(study: &Study) -> Result<Failures> {
    let mut failures = Vec::new();
    for (classes, shown) in [(true, ["accuracy", "roc_auc"]), (false, ["rmse", "r2"])] {
        let columns = [&["Data and design", "Rows"], &shown[..], &["Lowest of all intervals"]];
        table("Coverage of 95% intervals, and their mean width", &columns.concat());
        for cell in cells().iter().filter(|cell| cell.has_classes() == classes) {
            let label = format!("{}, {} rows", cell.name, cell.rows);
            let checks = study.repeat(&label, DATASETS, |rng| trial(cell, rng))?;
            let tallies = tallies(&checks);
            let [first, second] = shown.map(|name| {
                let tally = tallies.iter().find(|tally| tally.name == name);
                tally.map_or("-".into(), |t| format!("{} ({:.3})", percent(t.coverage), t.width))
            });
            let lowest = tallies.iter().min_by(|a, b| a.coverage.total_cmp(&b.coverage));
            let lowest =
                lowest.map_or("-".into(), |t| format!("{} ({})", percent(t.coverage), t.name));
            println!("| {} | {} | {first} | {second} | {lowest} |", cell.name, cell.rows);
            for Tally { name, coverage, width } in tallies {
                if coverage < LEAST_COVERAGE && name != WITHHELD {
                    failures.push(format!("{label}: {name} covers {}", percent(coverage)));
                }
                if label == "balanced, 1000 rows" && name == "accuracy" && width >= WIDEST {
                    failures.push(format!("{label}: {name} is {width:.3} wide"));
                }
            }
        }
    }
    Ok(failures)
}

fn trial(cell: &Cell, rng: &mut Mt64) -> Result<Vec<Check>> {
    let (data, fresh) = (cell.world.sample(cell.rows, rng)?, cell.world.fresh(rng)?);
    let result = cell.procedure(&data, rng.next_u32())?.run(&data)?;
    let check = |name: &str, interval, metric: &str, prediction: &Prediction| -> Result<Check> {
        let truth = by_name(metric)?.score(fresh.target(), prediction)?;
        Ok(Check { name: name.into(), interval, truth })
    };
    let (mut checks, tuned) = (Vec::new(), &result.estimate);
    let prediction = result.model().predict(fresh.x())?;
    for estimate in [tuned].into_iter().chain(&result.other_metrics) {
        checks.push(check(&estimate.metric, estimate.interval, &estimate.metric, &prediction)?);
    }
    if tuned.interval.is_none() {
        checks.push(check(WITHHELD, corrected_t(&result), &tuned.metric, &prediction)?);
    }
    for family in result.families.iter().filter(|_| result.families.len() > 1) {
        let model = cell.space().fit(best_of(&family.model, &result), &data, &Context::new())?;
        let prediction = model.predict(fresh.x())?;
        checks.push(check(&family.model, family.interval, &tuned.metric, &prediction)?);
    }
    if let Some(baseline) = &result.baseline {
        let prediction = constant(&data, fresh.nrows());
        checks.push(check("baseline", baseline.interval, &tuned.metric, &prediction)?);
    }
    Ok(checks)
}

/// The corrected t interval of one repeat's scores, with no range rules.
fn corrected_t(result: &NestedResult) -> Option<[f64; 2]> {
    let (Estimate { scores, mean: centre, .. }, folds) = (&result.estimate, &result.folds);
    let student = StudentsT::new(0.0, 1.0, scores.len() as f64 - 1.0).ok()?;
    let size = |side: fn(&Fold) -> usize| mean(folds.iter().map(|fold| side(fold) as f64));
    let factor = 1.0 / scores.len() as f64 + size(|f| f.test.len()) / size(|f| f.train_rows);
    let margin = student.inverse_cdf(0.975) * (factor * scores.variance()).sqrt();
    Some([centre - margin, centre + margin])
}

/// The candidate that the search on all rows would have chosen from this family alone.
fn best_of(family: &str, result: &NestedResult) -> usize {
    let members = (0..result.candidates.len()).filter(|&i| result.candidates[i].model == family);
    let score =
        |i: usize| result.flat.trials[i].mean().map(|m| result.estimate.direction.orient(m));
    members.reduce(|best, i| if score(i) > score(best) { i } else { best }).expect("it has members")
}

/// The baseline's prediction for so many `rows`.
fn constant(data: &Dataset, rows: usize) -> Prediction {
    let counts = data.target().class_counts();
    let share = |(_, class): (usize, usize)| counts[class] as f64 / data.nrows() as f64;
    match data.target().values() {
        Some(values) => Prediction::from_values(vec![mean(values.iter().copied()); rows]),
        None => Prediction::from_probabilities(Array2::from_shape_fn((rows, counts.len()), share)),
    }
}

/// A tally for each name that had an interval on most datasets.
fn tallies(datasets: &[Vec<Check>]) -> Vec<Tally> {
    let mut given: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for check in datasets.iter().flatten() {
        let entry = check.interval.map(|bounds| (bounds, check.truth));
        given.entry(&check.name).or_default().extend(entry);
    }
    given.retain(|_, given| 2 * given.len() > datasets.len());
    let tally = |(name, given): (&str, Vec<([f64; 2], f64)>)| Tally {
        name: name.into(),
        coverage: mean(given.iter().map(|&([low, high], truth)| low <= truth && truth <= high)),
        width: mean(given.iter().map(|([low, high], _)| high - low)),
    };
    given.into_iter().map(tally).collect()
}

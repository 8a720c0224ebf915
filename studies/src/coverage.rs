//! How often each interval holds the true score: that of the final model on a large fresh sample.

use std::collections::BTreeMap;

use anyhow::Result;
use nestcv::metrics::by_name;
use nestcv::ndarray::Array2;
use nestcv::nested::{Estimate, Fold, ModelScores, NoteKind};
use nestcv::prelude::*;
use rand_mt::Mt64;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::{Data, OrderStatistics, Statistics};

use crate::cells::{Cell, cells};
use crate::study::{Failures, Study, mean, percent, redrawn_if_refused, table};

const DATASETS: u64 = 2000;
const LEAST_COVERAGE: f64 = 0.92;
const LEAST_UNDER_EXTREME_NOISE: f64 = 0.85;
/// The most for the headline of the median cell: its coverage, and its width over the ideal.
const MOST_COVERAGE: f64 = 0.975;
const MOST_WIDTH: f64 = 1.15;
const ROUNDING: f64 = 1e-12;
/// The name of an interval that nestcv does not give. It is measured to show why.
const WITHHELD: &str = "withheld";

/// An interval on one dataset.
struct Check {
    /// A metric, or for the headline metric a family or the baseline.
    name: String,
    estimate: f64,
    interval: Option<[f64; 2]>,
    truth: f64,
}

/// What one dataset gave. The headline's check is first.
struct Trial {
    checks: Vec<Check>,
    notes_heavy_tails: bool,
}

/// The intervals of one name, over a cell's datasets.
#[derive(Clone)]
struct Tally {
    name: String,
    coverage: f64,
    /// The mean width, over that of the central 95% of estimate minus truth.
    width: f64,
}

pub(crate) fn run(study: &Study) -> Result<Failures> {
    let columns =
        ["Data and design", "Rows", "Headline", "Covers", "Width", "Lowest of all", "Noted"];
    table("Coverage of 95% intervals, and their width over the ideal", &columns);
    let (mut failures, mut headlines, mut all) = (Vec::new(), Vec::new(), Vec::new());
    for cell in cells() {
        let label = format!("{}, {} rows", cell.name, cell.rows);
        if !study.includes(&label) {
            continue;
        }
        let trials = study.repeat(&label, DATASETS, |rng| trial(&cell, rng))?;
        let mut tallies = tallies(&trials);
        let headline = tallies.iter().find(|tally| tally.name == trials[0].checks[0].name).cloned();
        print_row(&cell, headline.as_ref(), &tallies, &trials);

        tallies.retain(|tally| cell.is_default() && tally.name != WITHHELD);
        let least =
            if cell.has_extreme_noise() { LEAST_UNDER_EXTREME_NOISE } else { LEAST_COVERAGE };
        for Tally { name, coverage, .. } in tallies.iter().filter(|tally| tally.coverage < least) {
            failures.push(format!("{label}: {name} covers {}", percent(*coverage)));
        }
        headlines.extend(headline.filter(|_| cell.is_default()));
        all.extend(tallies);
    }
    println!();
    for (which, tallies) in [("headline", headlines), ("interval of any kind", all)] {
        let coverage = quantile(tallies.iter().map(|tally| tally.coverage), 0.5);
        let width = quantile(tallies.iter().map(|tally| tally.width), 0.5);
        let line = format!(
            "The median {which} covers {}, at {width:.2} times the ideal width.",
            percent(coverage)
        );
        println!("{line}");
        if which == "headline" && (coverage > MOST_COVERAGE || width > MOST_WIDTH) {
            failures.push(line);
        }
    }
    Ok(failures)
}

fn print_row(cell: &Cell, headline: Option<&Tally>, tallies: &[Tally], trials: &[Trial]) {
    let headline = headline.map_or("- | - | -".into(), |Tally { name, coverage, width }| {
        format!("{name} | {} | {width:.2}", percent(*coverage))
    });
    let lowest = tallies.iter().min_by(|a, b| a.coverage.total_cmp(&b.coverage));
    let lowest =
        lowest.map_or("-".into(), |tally| format!("{} ({})", percent(tally.coverage), tally.name));
    let noted = percent(mean(trials.iter().map(|trial| trial.notes_heavy_tails)));
    let noted = if cell.has_values() { &noted } else { "-" };
    println!("| {} | {} | {headline} | {lowest} | {noted} |", cell.name, cell.rows);
}

fn trial(cell: &Cell, rng: &mut Mt64) -> Result<Trial> {
    let attempt = || -> Result<_> {
        let data = cell.world.sample(cell.rows, rng)?;
        let result = cell.procedure(&data, rng.next_u32())?.run(&data)?;
        Ok((data, result))
    };
    let (data, result) = redrawn_if_refused(attempt)?;
    // Each has its own, since one heavy-tailed sample would mislead all the datasets that shared it.
    let fresh = cell.world.fresh(rng)?;
    let truth =
        |metric: &str, prediction: &Prediction| by_name(metric)?.score(fresh.target(), prediction);
    let (mut checks, headline) = (Vec::new(), &result.estimate);
    let prediction = result.model().predict(fresh.x())?;
    for Estimate { metric, mean, interval, .. } in
        [headline].into_iter().chain(&result.other_metrics)
    {
        let truth = truth(metric, &prediction)?;
        checks.push(Check { name: metric.clone(), estimate: *mean, interval: *interval, truth });
    }
    if headline.interval.is_none() {
        let (interval, truth) = (corrected_t(&result), checks[0].truth);
        checks.push(Check { name: WITHHELD.into(), estimate: headline.mean, interval, truth });
    }
    let mut check = |name: &str, scores: &ModelScores, prediction: Prediction| -> Result<()> {
        let truth = truth(&headline.metric, &prediction)?;
        checks.push(Check {
            name: name.into(),
            estimate: scores.mean,
            interval: scores.interval,
            truth,
        });
        Ok(())
    };
    for family in result.families.iter().filter(|_| result.families.len() > 1) {
        let model = cell.space().fit(best_of(&family.model, &result), &data, &Context::new())?;
        check(&family.model, family, model.predict(fresh.x())?)?;
    }
    if let Some(baseline) = &result.baseline {
        check("baseline", baseline, constant(&data, fresh.nrows()))?;
    }
    let notes_heavy_tails = result.notes.iter().any(|note| note.kind == NoteKind::HeavyTails);
    Ok(Trial { checks, notes_heavy_tails })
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
        |i: usize| result.flat.trials[i].mean().map(|m| result.tuned_metric().direction.orient(m));
    members.reduce(|best, i| if score(i) > score(best) { i } else { best }).expect("it has members")
}

/// The baseline's prediction for so many `rows`.
fn constant(data: &Dataset, rows: usize) -> Prediction {
    let counts = data.target().class_counts();
    let share = |(_, class): (usize, usize)| counts[class] as f64 / data.nrows() as f64;
    match data.target() {
        Target::Classes { .. } => {
            Prediction::from_probabilities(Array2::from_shape_fn((rows, counts.len()), share))
        }
        Target::Values(values) => Prediction::from_values(vec![mean(values.iter().copied()); rows]),
        Target::Survival { .. } => Prediction::from_risk_scores(vec![0.0; rows]),
    }
}

/// A tally for each name that had an interval on most datasets.
fn tallies(trials: &[Trial]) -> Vec<Tally> {
    let mut given: BTreeMap<&str, Vec<(&Check, [f64; 2])>> = BTreeMap::new();
    for check in trials.iter().flat_map(|trial| &trial.checks) {
        given.entry(&check.name).or_default().extend(check.interval.map(|bounds| (check, bounds)));
    }
    let mut tallies = Vec::new();
    for (name, given) in given.into_iter().filter(|(_, given)| 2 * given.len() > trials.len()) {
        let errors = || given.iter().map(|(check, _)| check.estimate - check.truth);
        let ideal = quantile(errors(), 0.975) - quantile(errors(), 0.025);
        let holds = |(check, [low, high]): &(&Check, [f64; 2])| {
            (low - ROUNDING..=high + ROUNDING).contains(&check.truth)
        };
        tallies.push(Tally {
            name: name.into(),
            coverage: mean(given.iter().map(holds)),
            width: mean(given.iter().map(|(_, [low, high])| high - low)) / ideal,
        });
    }
    tallies
}

/// Of the values that are finite: a constant's AUC has no error, and so no ideal width.
fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    Data::new(values.filter(|value| value.is_finite()).collect::<Vec<_>>()).quantile(share)
}

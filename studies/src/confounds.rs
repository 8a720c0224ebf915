//! Whether features that follow only a confound score at chance, and whether real signal survives.
//!
//! The default families run on the plain linear residuals of each table, and with the confound
//! declared. "At best" is their score on features that the confound never touched.

use anyhow::Result;
use nestcv::ndarray::{Array1, Array2, Axis, concatenate};
use nestcv::nested::{NoteKind, Shuffles};
use nestcv::prelude::*;
use rand::RngExt;
use rand_distr::Poisson;
use rand_mt::Mt64;

use crate::outcomes::{normal, target};
use crate::study::{Failures, Study, mean, percent, table};

const DATASETS: u64 = 20;
const ROWS: usize = 300;
const FEATURES: usize = 12;
/// The most for the mean AUC of features that hold nothing of their own.
const MOST_AUC: f64 = 0.53;
/// The least that is kept of what the features' own parts score above chance.
const LEAST_KEPT: f64 = 0.7;

/// Makes cells of one kind from a number that follows the confound, and one that does not.
type Cells = fn(shift: f64, own: f64, &mut Mt64) -> Vec<f64>;

const KINDS: [(&str, Cells); 9] = [
    ("normal", |shift, own, _| vec![shift + own]),
    ("log-normal", |shift, own, _| vec![(shift + own).exp()]),
    ("skewed noise added", |shift, own, _| vec![shift + own.exp()]),
    ("half zeros", |shift, own, _| vec![(shift + own).max(0.0)]),
    ("binary", |shift, own, _| vec![f64::from(shift + own > 0.5)]),
    ("binary, unrelated", |_, own, _| vec![f64::from(own > 0.5)]),
    ("counts", |shift, own, rng| {
        vec![rng.sample(Poisson::new((0.6 * (shift + own)).exp()).expect("a positive mean"))]
    }),
    ("one-hot", |shift, own, _| {
        let level = usize::from(shift + own > -0.5) + usize::from(shift + own > 0.5);
        (0..3).map(|each| f64::from(each == level)).collect()
    }),
    ("missing by the confound", |shift, own, rng| {
        vec![if shift + normal(rng) > 1.0 { f64::NAN } else { shift + own }]
    }),
];

struct Table {
    confound: Array1<f64>,
    features: Array2<f64>,
    /// The features as they would be if the confound had no effect on them.
    unaffected: Array2<f64>,
    target: Target,
}

/// The classes follow the confound, and by `signal` the own parts of the first three features.
fn draw(cells: Cells, is_site: bool, signal: f64, rng: &mut Mt64) -> Result<Table> {
    let (mut confound, mut features, mut unaffected, mut scores) = (vec![], vec![], vec![], vec![]);
    for _ in 0..ROWS {
        let value = if is_site { normal(rng).signum() } else { normal(rng) };
        let mut score = 1.2 * value;
        for j in 0..FEATURES {
            let own = normal(rng);
            features.extend(cells(0.8 * value, own, rng));
            unaffected.extend(cells(0.0, own, rng));
            score += if j < 3 { signal * own } else { 0.0 };
        }
        confound.push(value);
        scores.push(score);
    }
    let shape = (ROWS, features.len() / ROWS);
    Ok(Table {
        confound: confound.into(),
        features: Array2::from_shape_vec(shape, features)?,
        unaffected: Array2::from_shape_vec(shape, unaffected)?,
        target: target(Task::Classification, &scores, rng)?,
    })
}

impl Table {
    fn run(&self, x: Array2<f64>, has_confound: bool) -> Result<NestedResult> {
        let mut data = Dataset::new(Features::new(x)?, self.target.clone())?;
        if has_confound {
            data = data.with_confounds(["x0"])?;
        }
        let cv = SpaceSpec::new().nested_cv(&data)?.importance(Shuffles::Exactly(0)).unaudited();
        Ok(cv.outer_folds(3).inner_folds(3).interval(IntervalMethod::Corrected).run(&data)?)
    }

    fn declared(&self) -> Result<NestedResult> {
        let confound = self.confound.view().insert_axis(Axis(1));
        self.run(concatenate![Axis(1), confound, self.features], true)
    }

    /// What is left of each feature after a linear regression on the confound.
    fn residuals(&self) -> Array2<f64> {
        let mut residuals = self.features.clone();
        for mut column in residuals.columns_mut() {
            let known: Vec<usize> = (0..ROWS).filter(|&row| !column[row].is_nan()).collect();
            let confound = self.confound.select(Axis(0), &known);
            let centred = &confound - confound.sum() / known.len() as f64;
            let slope = centred.dot(&column.select(Axis(0), &known)) / centred.dot(&centred);
            column.scaled_add(-slope, &self.confound);
        }
        residuals
    }
}

pub(crate) fn run(study: &Study) -> Result<Failures> {
    let columns = [
        "Features",
        "Confound",
        "Linear residuals",
        "nestcv",
        "Cautioned",
        "With signal",
        "At best",
    ];
    table("Mean AUC of the default families", &columns);
    let mut failures = Vec::new();
    for (kind, cells) in KINDS {
        for (confound, is_site) in [("age", false), ("site", true)] {
            let label = format!("{kind}, {confound}");
            if !study.includes(&label) {
                continue;
            }
            let trials = study.repeat(&label, DATASETS, |rng| {
                let (null, real) =
                    (draw(cells, is_site, 0.0, rng)?, draw(cells, is_site, 0.7, rng)?);
                let declared = null.declared()?;
                let is_cautioned =
                    declared.notes.iter().any(|it| it.kind == NoteKind::PossibleLeak);
                Ok([
                    null.run(null.residuals(), false)?.estimate.mean,
                    declared.estimate.mean,
                    f64::from(is_cautioned),
                    real.declared()?.estimate.mean,
                    real.run(real.unaffected.clone(), false)?.estimate.mean,
                ])
            })?;
            let [plain, ours, cautioned, signal, best] =
                [0, 1, 2, 3, 4].map(|at| mean(trials.iter().map(|trial| trial[at])));
            let cautioned = percent(cautioned);
            println!(
                "| {kind} | {confound} | {plain:.2} | {ours:.2} | {cautioned} | {signal:.2} | {best:.2} |"
            );
            if ours > MOST_AUC || signal - 0.5 < LEAST_KEPT * (best - 0.5) {
                failures.push(format!("{label}: {ours:.3} with no signal, {signal:.3} with"));
            }
        }
    }
    Ok(failures)
}

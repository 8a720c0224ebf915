//! Whether features that follow only a confound score at chance, and whether real signal survives.
//!
//! The default families run on the plain linear residuals of each table, and with the confound
//! declared. "At best" is their score on features that the confound never touched.

use anyhow::Result;
use nestcv::ndarray::{Array1, Array2, Axis, concatenate};
use nestcv::prelude::*;
use rand::RngExt;
use rand_distr::Poisson;
use rand_mt::Mt64;

use crate::outcomes::target;
use crate::study::{Failures, Study, mean, normal, table};

const DATASETS: u64 = 20;
const ROWS: usize = 300;
const FEATURES: usize = 12;
/// The most for the mean AUC of features that hold nothing of their own.
const MOST_AUC: f64 = 0.53;
/// The least that is kept of what the features' own parts score above chance.
const LEAST_KEPT: f64 = 0.7;

/// Makes cells of one kind from a number that follows the confound, and one that does not.
type Cells = fn(shift: f64, own: f64, &mut Mt64) -> Vec<f64>;

const KINDS: [(&str, Cells); 11] = [
    ("normal", |shift, own, _| vec![shift + own]),
    ("log-normal", |shift, own, _| vec![(shift + own).exp()]),
    ("skewed noise added", |shift, own, _| vec![shift + own.exp()]),
    ("changing spread", |shift, own, _| vec![shift + own * (0.4 * shift).exp()]),
    ("half zeros", |shift, own, _| vec![(shift + own).max(0.0)]),
    ("binary", |shift, own, _| vec![f64::from(shift + own > 0.5)]),
    ("binary, unrelated", |_, own, _| vec![f64::from(own > 0.5)]),
    ("counts", |shift, own, rng| {
        vec![rng.sample(Poisson::new((0.6 * (shift + own)).exp()).expect("a positive mean"))]
    }),
    (CATEGORY, |shift, own, _| vec![third(shift + own)]),
    ("one-hot", |shift, own, _| {
        [0.0, 1.0, 2.0].map(|it| f64::from(it == third(shift + own))).into()
    }),
    ("missing by the confound", |shift, own, rng| {
        vec![if shift + normal(rng) > 1.0 { f64::NAN } else { shift + own }]
    }),
];

/// The kind whose cells are levels.
const CATEGORY: &str = "category";

/// 0, 1 or 2, which are about equally common for a standard normal `value`.
fn third(value: f64) -> f64 {
    f64::from(value > -0.45) + f64::from(value > 0.45)
}

#[derive(Clone, Copy)]
struct Design {
    cells: Cells,
    are_categories: bool,
    /// Whether the confound is one of three sites, and not an age.
    is_site: bool,
}

struct Table {
    design: Design,
    confound: Array1<f64>,
    features: Array2<f64>,
    /// The features as they would be if the confound had no effect on them.
    unaffected: Array2<f64>,
    target: Target,
}

/// The classes follow the confound, and by `signal` the own parts of the first three features.
fn draw(design: Design, signal: f64, rng: &mut Mt64) -> Result<Table> {
    let (mut confound, mut features, mut unaffected, mut scores) = (vec![], vec![], vec![], vec![]);
    for _ in 0..ROWS {
        let age = normal(rng);
        let (cell, effect) =
            if design.is_site { (third(age), 1.2 * (third(age) - 1.0)) } else { (age, age) };
        let mut score = 1.2 * effect;
        for j in 0..FEATURES {
            let own = normal(rng);
            features.extend((design.cells)(0.8 * effect, own, rng));
            unaffected.extend((design.cells)(0.0, own, rng));
            score += if j < 3 { signal * own } else { 0.0 };
        }
        confound.push(cell);
        scores.push(score);
    }
    let shape = (ROWS, features.len() / ROWS);
    Ok(Table {
        design,
        confound: confound.into(),
        features: Array2::from_shape_vec(shape, features)?,
        unaffected: Array2::from_shape_vec(shape, unaffected)?,
        target: target(Task::Classification, &scores, rng)?,
    })
}

fn column(name: String, is_category: bool) -> Column {
    if is_category { Column::categorical(name, ["a", "b", "c"]) } else { Column::numeric(name) }
}

impl Table {
    fn columns(&self) -> Vec<Column> {
        let own = |j| column(format!("x{j}"), self.design.are_categories);
        (0..self.features.ncols()).map(own).collect()
    }

    fn with(&self, x: Array2<f64>) -> Result<Dataset> {
        Ok(Dataset::new(Features::new(x)?, self.target.clone())?)
    }

    fn declared(&self) -> Result<Dataset> {
        let x = concatenate![Axis(1), self.features, self.confound.view().insert_axis(Axis(1))];
        let mut columns = self.columns();
        columns.push(column("confound".into(), self.design.is_site));
        Ok(self.with(x)?.with_columns(columns)?.with_confounds(["confound"])?)
    }

    /// What is left of each feature after a linear regression on the confound. Levels count by
    /// their order.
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

/// The score of the default families, on few folds.
fn auc(data: &Dataset) -> Result<f64> {
    let cv = SpaceSpec::new().nested_cv(data)?.unaudited().outer_folds(3).inner_folds(2);
    Ok(mean(cv.plan(data)?.fold_scores(&Context::new())?))
}

pub(crate) fn run(study: &Study) -> Result<Failures> {
    let columns = ["Features", "Confound", "Linear residuals", "nestcv", "With signal", "At best"];
    table("Mean AUC of the default families", &columns);
    let mut failures = Vec::new();
    for (kind, cells) in KINDS {
        for (confound, is_site) in [("age", false), ("site", true)] {
            let label = format!("{kind}, {confound}");
            if !study.includes(&label) {
                continue;
            }
            let design = Design { cells, are_categories: kind == CATEGORY, is_site };
            let trials = study.repeat(&label, DATASETS, |rng| {
                let (null, real) = (draw(design, 0.0, rng)?, draw(design, 0.7, rng)?);
                Ok([
                    auc(&null.with(null.residuals())?)?,
                    auc(&null.declared()?)?,
                    auc(&real.declared()?)?,
                    auc(&real.with(real.unaffected.clone())?.with_columns(real.columns())?)?,
                ])
            })?;
            let [plain, ours, signal, best] =
                [0, 1, 2, 3].map(|at| mean(trials.iter().map(|trial| trial[at])));
            println!("| {kind} | {confound} | {plain:.2} | {ours:.2} | {signal:.2} | {best:.2} |");
            if ours > MOST_AUC || signal - 0.5 < LEAST_KEPT * (best - 0.5) {
                failures.push(format!("{label}: {ours:.3} with no signal, {signal:.3} with"));
            }
        }
    }
    Ok(failures)
}

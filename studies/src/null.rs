//! How often the paired and the permutation test reject, at 5%, a null that is true.

use anyhow::{Context as _, Result};
use nestcv::Features;
use nestcv::ndarray::{ArrayView2, s};
use nestcv::prelude::*;

use crate::study::{Failures, Study, mean, percent, table};
use crate::world::Noise::{Normal, Skewed};
use crate::world::Shares::{Even, Matched, Rare, Thirds};
use crate::world::Ties::{Groups, Subjects};
use crate::world::World;

const DATASETS: u64 = 2000;
const LEVEL: f64 = 0.05;
const MOST_REJECTED: f64 = 0.075;

pub(crate) fn run(study: &Study) -> Result<Failures> {
    table("Rejections of a true null at the 5% level", &["Test", "Data", "Rows", "Rejected"]);
    let mut failures = Vec::new();
    for (test, name, rows, world, cv) in cells() {
        let label = format!("{test}, {name}, {rows} rows");
        let p_values = study.repeat(&label, DATASETS, |rng| {
            let result = cv.clone().seed(rng.next_u32()).run(&world.sample(rows, rng)?)?;
            if let Some(permutation) = &result.permutation {
                return Ok(Some(permutation.p_value));
            }
            // Unadjusted, so this is stricter than what a reader is shown.
            let mut pairs = result.comparisons.iter();
            let pair = pairs.find(|pair| result.families.len() == 1 || pair.second == "second");
            Ok(pair.context("there is no comparison")?.p_value)
        })?;
        let rejected = mean(p_values.iter().map(|p| p.is_some_and(|p| p <= LEVEL)));
        println!("| {test} | {name} | {rows} | {} |", percent(rejected));
        if rejected > MOST_REJECTED {
            failures.push(format!("{label}: {} rejected", percent(rejected)));
        }
    }
    Ok(failures)
}

fn cells() -> Vec<(&'static str, &'static str, usize, World, NestedCv)> {
    let (noise, signal) = (World::classes(Even, 0.0), World::classes(Even, 1.5));
    let (matched, rare) = (World::classes(Matched, 0.0), World::classes(Rare, 0.0));
    let values = World::values(Skewed(0.5), 1.0);
    let (subjects, groups) = (Subjects(5), Groups(10));

    let logistic = [0.1, 10.0].map(Logistic::new);
    let alone = NestedCv::new(Space::grid(logistic.clone())).inner_folds(3);
    let by_precision = alone.clone().metric(AveragePrecision);
    let one_out = alone.clone().split(Scheme::LeaveOneOut);
    let (classes, numbers) = (twins(&logistic), twins(&[30.0, 1.0].map(Ridge::new)));
    let hold_out = NestedCv::new(twin_space(&logistic)).split(Scheme::HoldOut);
    let small = |space| NestedCv::new(space).outer_folds(3).inner_folds(2).permutations(19);
    let knn = small(Space::grid([7, 3].map(Knn::new)));
    let (baseline, families, permutation) = ("baseline", "families", "permutation");
    vec![
        (baseline, "noise", 60, noise, alone.clone()),
        (baseline, "noise", 200, noise, alone.clone()),
        (baseline, "noise, accuracy", 60, matched, alone.clone().metric(Accuracy)),
        (baseline, "noise, average precision", 60, noise, by_precision.clone()),
        (baseline, "noise, average precision, groups", 200, noise.tied(subjects), by_precision),
        (baseline, "noise, three classes", 60, World::classes(Thirds, 0.0), alone.clone()),
        (baseline, "noise, leave-one-out", 40, matched, one_out),
        (baseline, "noise, 10% positive", 200, rare, alone.clone()),
        (baseline, "noise, groups of one class", 200, noise.tied(subjects), alone.clone()),
        (baseline, "noise, mixed groups", 200, noise.tied(groups), alone),
        (families, "classes", 60, signal, classes.clone()),
        (families, "classes, 5 repeats", 60, signal, classes.clone().repeats(5)),
        (families, "classes, hold-out", 200, signal, hold_out),
        (families, "groups of one class", 200, signal.tied(subjects), classes.clone()),
        (families, "mixed groups", 200, signal.tied(groups), classes),
        (families, "values", 60, values, numbers.clone()),
        (families, "values in groups", 200, values.tied(groups), numbers),
        (permutation, "noise", 40, matched, knn.clone()),
        (permutation, "noise, groups of one class", 80, matched.tied(subjects), knn.clone()),
        (permutation, "noise, mixed groups", 80, noise.tied(groups), knn.clone()),
        (permutation, "noise, values in groups", 80, World::values(Normal, 0.0).tied(groups), knn),
    ]
}

fn twins<L: Learner>(grid: &[L]) -> NestedCv {
    NestedCv::new(twin_space(grid)).inner_folds(3)
}

/// Two families that are equally good: each sees one of two equally telling features.
fn twin_space<L: Learner>(grid: &[L]) -> Space {
    let family = |column| Space::grid(grid.iter().map(|one| OneColumn(column, one.clone())));
    family(0).or(family(1))
}

/// A learner, or its model, that sees only this column.
#[derive(Clone)]
struct OneColumn<T>(usize, T);

impl<L: Learner> Learner for OneColumn<L> {
    type Model = OneColumn<L::Model>;

    fn fit(&self, train: &Dataset, cx: &Context) -> nestcv::Result<Self::Model> {
        let x = Features::new(train.x().slice(s![.., self.0..=self.0]).to_owned())?;
        Ok(OneColumn(self.0, self.1.fit(&train.with_features(x)?, cx)?))
    }

    fn describe(&self) -> Description {
        Description::new(["first", "second"][self.0])
    }
}

impl<M: Model> Model for OneColumn<M> {
    fn predict(&self, x: ArrayView2<f64>) -> nestcv::Result<Prediction> {
        self.1.predict(x.slice(s![.., self.0..=self.0]))
    }
}

//! How often the paired and the permutation test reject, at 5%, a null that is true and one that
//! is false.

use anyhow::{Context as _, Result};
use nestcv::Features;
use nestcv::ndarray::{ArrayView2, s};
use nestcv::prelude::*;
use rand_mt::Mt64;

use crate::study::{Failures, Study, mean, percent, redrawn_if_refused, table};
use crate::survival;
use crate::world::Censoring::{Heavy, Light};
use crate::world::Noise::{Normal, Skewed};
use crate::world::Shares::{Even, Matched, Rare, Thirds};
use crate::world::Ties::{Groups, Subjects, UnequalGroups};
use crate::world::{Outcome, World};

const DATASETS: u64 = 2000;
const DATASETS_FOR_POWER: u64 = 500;
const LEVEL: f64 = 0.05;
const MOST_REJECTED: f64 = 0.075;

/// A test on some data, where its null is true and where it is false.
struct Cell {
    label: [&'static str; 2],
    rows: usize,
    null: (World, NestedCv),
    alternative: (World, NestedCv),
}

pub(crate) fn run(study: &Study) -> Result<Failures> {
    table("Rejections at the 5% level", &["Test", "Data", "Rows", "Size", "Power"]);
    let mut failures = Vec::new();
    for Cell { label: [test, name], rows, null, alternative } in cells() {
        let label = format!("{test}, {name}, {rows} rows");
        if !study.includes(&label) {
            continue;
        }
        let rejected = |datasets, (world, cv): (World, NestedCv)| -> Result<f64> {
            let p_values =
                study.repeat(&label, datasets, |rng| p_value(&run_once(&cv, world, rows, rng)?))?;
            Ok(mean(p_values.iter().map(|p| p.is_some_and(|p| p <= LEVEL))))
        };
        let (size, power) = (rejected(DATASETS, null)?, rejected(DATASETS_FOR_POWER, alternative)?);
        println!("| {test} | {name} | {rows} | {} | {} |", percent(size), percent(power));
        if size > MOST_REJECTED {
            failures.push(format!("{label}: {} rejected", percent(size)));
        }
    }
    Ok(failures)
}

fn run_once(cv: &NestedCv, world: World, rows: usize, rng: &mut Mt64) -> Result<NestedResult> {
    redrawn_if_refused(|| Ok(cv.clone().seed(rng.next_u32()).run(&world.sample(rows, rng)?)?))
}

/// Unadjusted, so this is stricter than what a reader is shown of families.
fn p_value(result: &NestedResult) -> Result<Option<f64>> {
    if let Some(permutation) = &result.permutation {
        return Ok(Some(permutation.p_value));
    }
    let mut pairs = result.comparisons.iter();
    let pair = pairs.find(|pair| result.families.len() == 1 || pair.second == "other");
    Ok(pair.context("there is no comparison")?.p_value)
}

fn cells() -> Vec<Cell> {
    let mut cells = against_the_baseline();
    cells.extend(between_families());
    cells.extend(permutations());
    cells.extend(survival::against_the_baseline().map(|cell| of_signal("baseline", cell)));
    cells.extend(survival::permutations().map(|cell| of_signal("permutation", cell)));
    cells
}

/// The null is the same world with no signal.
fn of_signal(
    test: &'static str,
    (name, rows, world, cv): (&'static str, usize, World, NestedCv),
) -> Cell {
    Cell {
        label: [test, name],
        rows,
        null: (world.without_signal(), cv.clone()),
        alternative: (world, cv),
    }
}

fn against_the_baseline() -> Vec<Cell> {
    let (clear, faint) = (World::classes(Even, 1.0), World::classes(Even, 0.6));
    let matched = World::classes(Matched, 1.2);
    let space = Space::grid([0.1, 10.0].map(Logistic::new));
    let cv = NestedCv::new(space.clone()).inner_folds(3);
    let by_precision = cv.clone().metric(AveragePrecision);
    let by_f1 = NestedCv::new(Space::grid([Knn::new(1)])).metric(F1).inner_folds(3);
    let ridge = NestedCv::new(Space::grid([1000.0, 30.0].map(Ridge::new))).inner_folds(3);
    let cells = [
        ("classes", 60, clear, cv.clone()),
        ("classes", 200, faint, cv.clone()),
        ("accuracy", 60, matched, cv.clone().metric(Accuracy)),
        ("average precision", 60, clear, by_precision.clone()),
        ("average precision, groups", 200, clear.tied(Subjects(5)), by_precision),
        ("F1 of one neighbour", 200, World::classes(Rare, 2.5), by_f1),
        ("three classes", 60, World::classes(Thirds, 1.2), cv.clone()),
        ("leave-one-out", 40, matched, cv.clone().split(Scheme::LeaveOneOut)),
        ("hold-out", 200, clear, NestedCv::new(space).split(Scheme::HoldOut)),
        ("10% positive", 200, World::classes(Rare, 1.0), cv.clone()),
        ("groups of one class", 200, clear.tied(Subjects(5)), cv.clone()),
        ("mixed groups", 200, clear.tied(Groups(10)), cv.clone()),
        ("unequal groups", 300, clear.tied(UnequalGroups(30)), cv),
        ("values", 200, World::values(Normal, 0.4), ridge),
    ];
    cells.map(|cell| of_signal("baseline", cell)).into()
}

/// One family sees the first feature. The other sees one that is as telling, or else noise.
fn between_families() -> Vec<Cell> {
    let (classes, values) = (World::classes(Even, 1.5), World::values(Skewed(0.5), 1.0));
    let plain: fn(NestedCv) -> NestedCv = |cv| cv.inner_folds(3);
    let cells = [
        ("classes", 60, classes, plain),
        ("classes, 5 repeats", 60, classes, |cv| cv.inner_folds(3).repeats(5)),
        ("classes, hold-out", 200, classes, |cv| cv.split(Scheme::HoldOut)),
        ("groups of one class", 200, classes.tied(Subjects(5)), plain),
        ("mixed groups", 200, classes.tied(Groups(10)), plain),
        ("unequal groups", 300, classes.tied(UnequalGroups(30)), plain),
        ("values", 60, values, plain),
        ("values in groups", 200, values.tied(Groups(10)), plain),
        ("survival", 60, World::survival(Light, 1.0), plain),
        ("survival, Uno's C", 200, World::survival(Heavy, 1.0), |cv| {
            cv.inner_folds(3).metric(UnoC)
        }),
        ("survival, groups", 200, World::survival(Light, 1.0).tied(Groups(10)), plain),
    ];
    let cell = |(name, rows, world, design): (_, _, World, fn(NestedCv) -> NestedCv)| {
        let against = |column: usize| {
            let space = match world.outcome {
                Outcome::Classes(..) => two_families(&[0.1, 10.0].map(Logistic::new), column),
                Outcome::Values(..) => two_families(&[30.0, 1.0].map(Ridge::new), column),
                Outcome::Survival(..) => two_families(&survival::ridges()[1..], column),
            };
            (world, design(NestedCv::new(space)))
        };
        Cell { label: ["families", name], rows, null: against(1), alternative: against(2) }
    };
    cells.map(cell).into()
}

fn permutations() -> Vec<Cell> {
    let knn = NestedCv::new(Space::grid([7, 3].map(Knn::new)));
    let cv = knn.outer_folds(3).inner_folds(2).permutations(19);
    let matched = World::classes(Matched, 1.5);
    let cells = [
        ("classes", 40, matched, cv.clone()),
        ("groups of one class", 80, matched.tied(Subjects(5)), cv.clone()),
        ("mixed groups", 80, World::classes(Even, 1.5).tied(Groups(10)), cv.clone()),
        ("values in groups", 80, World::values(Normal, 1.0).tied(Groups(10)), cv),
    ];
    cells.map(|cell| of_signal("permutation", cell)).into()
}

/// Two families that each see one feature: the first, and this `column`.
fn two_families<L: Learner>(grid: &[L], column: usize) -> Space {
    let family = |column| Space::grid(grid.iter().map(|one| OneColumn(column, one.clone())));
    family(0).or(family(column))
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

    fn gives_log_hazards(&self) -> bool {
        self.1.gives_log_hazards()
    }

    fn describe(&self) -> Description {
        Description::new(if self.0 == 0 { "first" } else { "other" })
    }
}

impl<M: Model> Model for OneColumn<M> {
    fn predict(&self, x: ArrayView2<f64>) -> nestcv::Result<Prediction> {
        self.1.predict(x.slice(s![.., self.0..=self.0]))
    }
}

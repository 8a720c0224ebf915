//! The cells of the coverage study: each factor that could break an interval, but not their product.

use std::sync::Arc;

use nestcv::metrics::{NAMES, by_name};
use nestcv::prelude::*;

use crate::survival;
use crate::world::Noise::{Heavy, Normal, Skewed};
use crate::world::Shares::{Even, Matched, Rare, Thirds};
use crate::world::Ties::{Groups, Subjects, Time, UnequalGroups};
use crate::world::{Outcome, World};

#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub(crate) name: &'static str,
    pub(crate) rows: usize,
    pub(crate) world: World,
    pub(crate) design: Design,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Design {
    /// The default splits, around logistic, ridge or Cox regression.
    Plain,
    /// The same, tuned by a metric other than the default.
    TunedBy(&'static str),
    FiveRepeats,
    FiveFolds,
    HoldOut,
    FiveHoldOuts,
    LeaveOneOut,
    /// kNN and an SVM compete with the linear model.
    Families,
    /// kNN alone, whose probabilities can be 0, tuned by log loss.
    Neighbours,
    /// A tree, a forest and boosting compete, on 5 outer and 3 inner folds.
    Trees,
    Corrected,
    Bates,
}

pub(crate) fn cells() -> Vec<Cell> {
    use Design::*;
    let (balanced, rare) = (World::classes(Even, 1.5), World::classes(Rare, 1.5));
    let (separable, noise) = (World::classes(Even, 4.65), World::classes(Matched, 0.0));
    let normal = World::values(Normal, 1.0);
    let (skewed, heavy) = (World::values(Skewed(0.5), 1.0), World::values(Heavy(5.0), 1.0));
    let kinds: &[(_, _, _, &[usize])] = &[
        ("balanced", balanced, Plain, &[60, 200, 1000]),
        ("balanced, 5 repeats", balanced, FiveRepeats, &[60, 200]),
        ("balanced, 5 folds", balanced, FiveFolds, &[60]),
        ("balanced, hold-out", balanced, HoldOut, &[60, 200, 1000]),
        ("balanced, 5 hold-outs", balanced, FiveHoldOuts, &[200]),
        ("balanced, tuned by accuracy", balanced, TunedBy("accuracy"), &[60, 200]),
        ("balanced, kNN tuned by log loss", balanced, Neighbours, &[200]),
        ("balanced, leave-one-out", balanced, LeaveOneOut, &[60]),
        ("balanced, with kNN and SVC", balanced, Families, &[60, 200]),
        ("balanced, 40 features", balanced.with_features(40), Plain, &[60]),
        ("balanced, tree families", balanced, Trees, &[200]),
        ("no signal, tree families", noise, Trees, &[100]),
        ("balanced, corrected t", balanced, Corrected, &[200]),
        ("balanced, Bates", balanced, Bates, &[60]),
        ("three classes", World::classes(Thirds, 2.0), Plain, &[60]),
        ("no signal", noise, Plain, &[60]),
        ("no signal, leave-one-out", noise, LeaveOneOut, &[60]),
        ("10% positive", rare, Plain, &[60, 200, 1000]),
        ("10% positive, 5 repeats", rare, FiveRepeats, &[200]),
        ("10% positive, tuned by F1", rare, TunedBy("f1"), &[200]),
        ("10% positive, hold-out", rare, HoldOut, &[200, 1000]),
        ("nearly separable", separable, Plain, &[60, 200, 1000]),
        ("nearly separable, 5 repeats", separable, FiveRepeats, &[60]),
        ("nearly separable, tuned by log loss", separable, TunedBy("log_loss"), &[60, 200]),
        ("nearly separable, hold-out", separable, HoldOut, &[200]),
        ("nearly separable, with kNN and SVC", separable, Families, &[60]),
        ("groups of 5, one class each", balanced.tied(Subjects(5)), Plain, &[60, 200]),
        ("groups of 5, one class each, separable", separable.tied(Subjects(5)), Plain, &[200]),
        ("groups of 5, one class each, hold-out", balanced.tied(Subjects(5)), HoldOut, &[1000]),
        ("groups of 10, mixed", balanced.tied(Groups(10)), Plain, &[60, 200]),
        ("groups of 50, mixed", balanced.tied(Groups(50)), Plain, &[200, 1000]),
        ("groups of 20, mixed, separable", separable.tied(Groups(20)), Plain, &[200]),
        ("groups of 20, mixed, hold-out", balanced.tied(Groups(20)), HoldOut, &[1000]),
        ("30 unequal groups, mixed", balanced.tied(UnequalGroups(30)), Plain, &[400]),
        ("100 unequal groups, mixed", balanced.tied(UnequalGroups(100)), Plain, &[600]),
        ("normal noise", normal, Plain, &[60, 200, 1000]),
        ("normal noise, 5 repeats", normal, FiveRepeats, &[60, 1000]),
        ("normal noise, hold-out", normal, HoldOut, &[60, 200, 1000]),
        ("normal noise, tuned by R²", normal, TunedBy("r2"), &[60]),
        ("normal noise, leave-one-out", normal, LeaveOneOut, &[60]),
        ("normal noise, with kNN and SVR", normal, Families, &[60]),
        ("normal noise, 40 features", normal.with_features(40), Plain, &[60]),
        ("normal noise, tree families", normal, Trees, &[100]),
        ("normal noise, corrected t", normal, Corrected, &[200]),
        ("normal noise, Bates", normal, Bates, &[60]),
        ("normal noise, no signal", World::values(Normal, 0.0), Plain, &[60, 200]),
        ("skewed noise", skewed, Plain, &[60, 200, 1000]),
        ("skewed noise, 5 repeats", skewed, FiveRepeats, &[60]),
        ("skewed noise, hold-out", skewed, HoldOut, &[60, 200]),
        ("heavy-tailed noise", heavy, Plain, &[60, 200, 1000]),
        ("heavy-tailed noise, hold-out", heavy, HoldOut, &[200]),
        ("heavy-tailed noise, leave-one-out", heavy, LeaveOneOut, &[60]),
        ("very skewed noise", World::values(Skewed(1.0), 2.0), Plain, &[60, 200, 1000]),
        ("very heavy-tailed noise", World::values(Heavy(3.0), 1.5), Plain, &[60, 200, 1000]),
        ("groups of 10", normal.tied(Groups(10)), Plain, &[60, 200]),
        ("groups of 50", normal.tied(Groups(50)), Plain, &[200, 1000]),
        ("groups of 20, hold-out", normal.tied(Groups(20)), HoldOut, &[1000]),
        ("30 unequal groups", normal.tied(UnequalGroups(30)), Plain, &[400]),
        ("100 unequal groups", normal.tied(UnequalGroups(100)), Plain, &[600]),
        ("time-ordered, short memory", normal.tied(Time(0.5)), Plain, &[60, 200]),
        ("time-ordered, long memory", normal.tied(Time(0.98)), Plain, &[200]),
    ];
    let mut cells = in_each_size(kinds);
    cells.extend(survival::coverage_cells());
    cells
}

/// A cell for each number of rows of each kind.
pub(crate) fn in_each_size(kinds: &[(&'static str, World, Design, &[usize])]) -> Vec<Cell> {
    let mut cells = Vec::new();
    for &(name, world, design, sizes) in kinds {
        cells.extend(sizes.iter().map(|&rows| Cell { name, rows, world, design }));
    }
    cells
}

impl Cell {
    pub(crate) fn has_values(&self) -> bool {
        matches!(self.world.outcome, Outcome::Values(..))
    }

    /// Whether its intervals are the default ones, which the study holds to its criteria.
    pub(crate) fn is_default(&self) -> bool {
        !matches!(self.design, Design::Corrected | Design::Bates)
    }

    /// Whether its squared errors are too skewed for any interval to keep its level.
    pub(crate) fn has_extreme_noise(&self) -> bool {
        matches!(self.world.outcome, Outcome::Values(Skewed(1.0..) | Heavy(..=3.0), _))
    }

    pub(crate) fn space(&self) -> Space {
        let (linear, svm) = match self.world.outcome {
            Outcome::Survival(..) => return Space::grid(survival::ridges()),
            Outcome::Classes(..) => (
                Space::grid([0.01, 0.3, 10.0].map(Logistic::new)),
                Space::grid(Svc::rbf().grid(&[0.3, 3.0], &[0.1])),
            ),
            Outcome::Values(..) => (
                Space::grid([1000.0, 30.0, 1.0].map(Ridge::new)),
                Space::grid([0.3, 3.0].map(|c| Svr::rbf().c(c))),
            ),
        };
        match self.design {
            Design::Families => linear.or(Space::grid([15, 5, 1].map(Knn::new))).or(svm),
            Design::Neighbours => Space::grid([35, 15, 5].map(Knn::new)),
            Design::Trees => {
                let trees = [2, 6].map(|depth| DecisionTree::new().max_depth(depth));
                let boosting =
                    Boosting::new(20).learning_rate(0.2).max_depth(2).min_samples_leaf(5);
                let forest = Forest::new(20).min_samples_leaf(3);
                Space::grid(trees).or(Space::grid([forest])).or(Space::grid([boosting]))
            }
            _ => linear,
        }
    }

    /// The procedure, tuned by its default metric and reporting every other one that it can.
    pub(crate) fn procedure(&self, data: &Dataset, seed: u32) -> nestcv::Result<NestedCv> {
        let cv = NestedCv::new(self.space()).seed(seed);
        let cv = match self.design {
            Design::Plain | Design::Families => cv,
            Design::TunedBy(name) => cv.metric(by_name(name)?),
            Design::Neighbours => cv.metric(LogLoss),
            Design::FiveHoldOuts => cv.split(Scheme::HoldOut).repeats(5),
            Design::FiveRepeats => cv.repeats(5),
            Design::FiveFolds => cv.outer_folds(5),
            Design::Trees => cv.outer_folds(5).inner_folds(3),
            Design::Corrected => return Ok(cv.interval(IntervalMethod::Corrected)),
            Design::HoldOut => cv.split(Scheme::HoldOut),
            Design::LeaveOneOut => cv.split(Scheme::LeaveOneOut),
            Design::Bates => return Ok(cv.interval(IntervalMethod::Bates)),
        };
        let (plan, space) = (cv.plan(data)?, self.space());
        let others = NAMES.iter().filter(|&&name| name != plan.outline().design.metrics[0]);
        let gradable = |metric: &Arc<dyn Metric>| {
            space.supports(metric).is_ok()
                && plan.splits().iter().all(|split| {
                    (split.test.len() > 1 || metric.is_row_mean())
                        && metric.check(&data.target().subset(&split.test)).is_ok()
                })
        };
        Ok(others.flat_map(|name| by_name(name)).filter(gradable).fold(cv, NestedCv::also_report))
    }
}

//! The three families: their parameters by name, and their default grids.

use nestcv_core::catalog::{
    self, Competes, Cost, DefaultGrid, Effort, Family, FromValue, Needs, ParamSpec, Shape, one_of,
};
use nestcv_core::{Result, Task, Value};

use super::learners::{DecisionTree, ExtraTrees, Forest};
use super::model::ForestModel;
use super::settings::ForestSettings;
use crate::{MaxFeatures, RowCount};

/// scikit-learn's default, for a candidate that is made without a grid.
const USUAL_TREES: usize = 100;

pub(super) const MAX_DEPTH: ParamSpec = ParamSpec::new("max_depth").whole().cheap();
pub(super) const MIN_SAMPLES_SPLIT: ParamSpec = ParamSpec::new("min_samples_split").whole().cheap();
pub(super) const MIN_SAMPLES_LEAF: ParamSpec = ParamSpec::new("min_samples_leaf").whole();
pub(super) const MAX_FEATURES: ParamSpec = ParamSpec::new("max_features");
pub(super) const CRITERION: ParamSpec = ParamSpec::new("criterion");
pub(super) const CLASS_WEIGHT: ParamSpec = ParamSpec::new("class_weight");
pub(super) const SEED: ParamSpec = ParamSpec::new("seed").whole();

pub(crate) static TREE: Family = Family {
    name: "tree",
    params: &[
        MAX_DEPTH,
        MIN_SAMPLES_SPLIT,
        MIN_SAMPLES_LEAF,
        MAX_FEATURES,
        CRITERION,
        CLASS_WEIGHT,
        SEED,
    ],
    make: |all| {
        catalog::Settings::learners(all, |given| {
            read(given, DecisionTree::new().0).map(DecisionTree)
        })
    },
    cost: |shape, all| cost(shape, all, &DecisionTree::new().0),
    competes: |_| Competes::OnRequest,
    default_grids: |_, _| {
        vec![DefaultGrid::new("max_depth=1,2,3,4,6,8,12,none min_samples_leaf=20,5,1")]
    },
    ..FOREST
};

pub(crate) static FOREST: Family = Family {
    name: "forest",
    tasks: &[Task::Classification, Task::Regression],
    params: &[
        ParamSpec::new("trees").whole().cheap(),
        MAX_DEPTH,
        MIN_SAMPLES_SPLIT,
        MIN_SAMPLES_LEAF,
        MAX_FEATURES,
        CRITERION,
        CLASS_WEIGHT,
        SEED,
        ParamSpec::new("bootstrap"),
        ParamSpec::new("max_samples"),
        ParamSpec::new("weighting"),
    ],
    make: |all| {
        catalog::Settings::learners(all, |given| {
            read(given, Forest::new(USUAL_TREES).0).map(Forest)
        })
    },
    needs: Needs::Nothing,
    default_grids: ensemble_grids,
    cost: |shape, all| cost(shape, all, &Forest::new(USUAL_TREES).0),
    competes: |_| Competes::Yes,
    saved_as: ForestModel::KIND,
    load: |saved, features, classes| Ok(Box::new(ForestModel::load(saved, features, classes)?)),
};

pub(crate) static EXTRA_TREES: Family = Family {
    name: "extra_trees",
    make: |all| {
        catalog::Settings::learners(all, |given| {
            read(given, ExtraTrees::new(USUAL_TREES).0).map(ExtraTrees)
        })
    },
    competes: |_| Competes::OnRequest,
    ..FOREST
};

/// Tuning gains a forest most through the features of a split. Time grows with those, so wide
/// tables get smaller shares.
fn ensemble_grids(shape: &Shape, effort: Effort) -> Vec<DefaultGrid> {
    let [fewer, more] = match (shape.columns, shape.task) {
        (..=100, Task::Classification) => ["sqrt", "0.6"],
        (..=100, Task::Regression) => ["0.33", "1"],
        (..=1000, _) => ["sqrt", "0.2"],
        _ => ["sqrt", "0.03"],
    };
    // With single rows for leaves, the model of a long table would take hundreds of megabytes.
    let [large, small] = if shape.rows <= 20_000 { [5, 1] } else { [20, 5] };
    vec![DefaultGrid::new(match effort {
        Effort::Full => {
            format!("trees=300 min_samples_leaf={large},{small} max_features={fewer},{more}")
        }
        Effort::Reduced => {
            format!("trees=150 min_samples_leaf={small} max_features={fewer},{more} {SPLIT_SIZES}")
        }
        Effort::Least => {
            format!("trees=100 min_samples_leaf={small} max_features={fewer} {SPLIT_SIZES}")
        }
    })]
}

/// One forest serves all of these, which do much the same as larger leaves.
const SPLIT_SIZES: &str = "min_samples_split=40,12,2";

/// Every level of every tree passes over the rows, for each feature drawn.
fn cost(shape: &Shape, all: &[catalog::Settings], defaults: &ForestSettings) -> Result<Cost> {
    let (rows, cells) = (shape.rows as f64, shape.rows as f64 * shape.columns as f64);
    let (mut trees, mut levels, mut drawn) = (0, 1.0_f64, 0);
    for given in all {
        let settings = read(given, defaults.clone())?;
        let limits = settings.limits(shape.rows, shape.columns, shape.task);
        let deepest = (rows / limits.min_samples_leaf as f64).log2();
        levels = levels.max(deepest.min(settings.max_depth.unwrap_or(usize::MAX) as f64));
        trees = trees.max(settings.trees);
        drawn = limits.max_features;
    }
    let tree = rows * levels * (1.2e-8 + 2.2e-9 * drawn as f64);
    Ok(Cost { seconds: 3e-8 * cells + trees as f64 * tree, bytes: 24.0 * cells })
}

/// A `max_features`, or `auto` as results show the default.
struct OrAuto(Option<MaxFeatures>);

impl FromValue for OrAuto {
    const WANTED: &str = MaxFeatures::WANTED;

    fn from_value(value: &Value) -> Option<Self> {
        one_of(value, [("auto", None)]).or(MaxFeatures::from_value(value).map(Some)).map(Self)
    }
}

/// The `settings`, overwritten by those that are `given`.
pub(super) fn read(
    given: &catalog::Settings,
    mut settings: ForestSettings,
) -> Result<ForestSettings> {
    given.read("trees", &mut settings.trees)?;
    given.read("max_depth", &mut settings.max_depth)?;
    given.read("min_samples_split", &mut settings.min_samples_split)?;
    given.read("min_samples_leaf", &mut settings.min_samples_leaf)?;
    if let Some(OrAuto(Some(max_features))) = given.get("max_features")? {
        settings.max_features = Some(max_features);
    }
    given.read("criterion", &mut settings.method.criterion)?;
    given.read("class_weight", &mut settings.method.bag.class_weight)?;
    given.read("seed", &mut settings.method.seed)?;
    given.read("bootstrap", &mut settings.method.bag.bootstrap)?;
    // As for the features, 1 means all.
    settings.method.bag.max_samples =
        given.get("max_samples")?.filter(|&it| it != RowCount::Count(1));
    given.read("weighting", &mut settings.method.bag.weighting)?;
    Ok(settings)
}

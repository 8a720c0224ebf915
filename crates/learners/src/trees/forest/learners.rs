//! The three learners. They differ in their defaults, and in how a feature's split is chosen.

use ndarray::ArrayView2;
use nestcv_core::{Context, Dataset, Description, Emit, Learner, Param, Raw, Result, Side, Task};

use super::bagging::Weighting;
use super::model::ForestModel;
use super::settings::{Criterion, CutRule, ForestSettings};
use super::sweep::sweep;
use crate::methods;
use crate::trees::params::{depth_param, seed_param};
use crate::{ClassWeight, MaxFeatures, RowCount};

/// One decision tree, for classes or values. It takes missing cells and categories as they are.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::DecisionTree;
///
/// let train = Dataset::regression(array![[0.0], [2.0], [f64::NAN]], [10.0, 20.0, 90.0])?;
/// let model = DecisionTree::new().max_depth(1).fit(&train, &Context::new())?;
/// assert_eq!(model.predict(array![[5.0], [f64::NAN]].view())?.values(), Some(&[15.0, 90.0][..]));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct DecisionTree(pub(super) ForestSettings);

/// A random forest: the mean of trees that each see a bootstrap sample of the rows, and a random
/// draw of features at every split. It takes missing cells and categories as they are.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::{Forest, MaxFeatures};
///
/// let train = Dataset::classification(array![[1.0], [2.0], [8.0], [9.0]], ["a", "a", "b", "b"])?;
/// let model = Forest::new(200).max_features(MaxFeatures::Sqrt).fit(&train, &Context::new())?;
/// assert_eq!(model.predict(array![[0.0], [10.0]].view())?.labels(), Some(&[0, 1][..]));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Forest(pub(super) ForestSettings);

/// Extremely randomised trees: a [`Forest`] that tries one random split of each feature drawn, and
/// by default gives every tree all the rows.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::ExtraTrees;
///
/// let train = Dataset::regression(array![[0.0], [10.0]], [0.0, 100.0])?;
/// let model = ExtraTrees::new(1000).fit(&train, &Context::new())?;
/// let prediction = model.predict(array![[3.0]].view())?;
/// assert!((prediction.values().unwrap()[0] - 30.0).abs() < 5.0);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct ExtraTrees(pub(super) ForestSettings);

impl DecisionTree {
    /// A fully grown tree that tries every feature at every split.
    pub fn new() -> Self {
        Self(ForestSettings::new(1, CutRule::Best, false)).max_features(1.0)
    }
}

impl Default for DecisionTree {
    fn default() -> Self {
        Self::new()
    }
}

impl Forest {
    /// This many fully grown trees. Each split draws the root of the number of features for
    /// classes, and all features for values.
    pub fn new(trees: usize) -> Self {
        Self(ForestSettings::new(trees, CutRule::Best, true))
    }
}

impl ExtraTrees {
    /// This many fully grown trees. Each split draws the root of the number of features for
    /// classes, and all features for values.
    pub fn new(trees: usize) -> Self {
        Self(ForestSettings::new(trees, CutRule::Random, false))
    }
}

/// The methods that only an ensemble has.
macro_rules! ensemble {
    ($learner:ident) => {
        impl $learner {
            /// Sets the number of trees.
            #[must_use]
            pub fn trees(mut self, trees: usize) -> Self {
                self.0.trees = trees;
                self
            }

            /// Sets whether each tree gets a bootstrap sample of the rows, or all of them.
            #[must_use]
            pub fn bootstrap(mut self, bootstrap: bool) -> Self {
                self.0.method.bag.bootstrap = bootstrap;
                self
            }

            /// Sets the size of a bootstrap sample, which is otherwise that of the training set.
            #[must_use]
            pub fn max_samples(mut self, rows: impl Into<RowCount>) -> Self {
                self.0.method.bag.max_samples = Some(rows.into());
                self
            }

            /// Sets where class weights act, if there is a bootstrap.
            #[must_use]
            pub fn weighting(mut self, weighting: Weighting) -> Self {
                self.0.method.bag.weighting = weighting;
                self
            }
        }
    };
}

/// The methods that all three have.
macro_rules! learner {
    ($learner:ident, $name:literal, $method:expr, is_ensemble: $is_ensemble:literal) => {
        impl $learner {
            /// Sets the most splits between the root and a leaf. `None` is no limit.
            #[must_use]
            pub fn max_depth(mut self, depth: impl Into<Option<usize>>) -> Self {
                self.0.max_depth = depth.into();
                self
            }

            /// Sets the fewest distinct rows that a node must have to be split.
            #[must_use]
            pub fn min_samples_split(mut self, rows: impl Into<RowCount>) -> Self {
                self.0.min_samples_split = rows.into();
                self
            }

            /// Sets the fewest distinct rows that a split may leave on either side.
            #[must_use]
            pub fn min_samples_leaf(mut self, rows: impl Into<RowCount>) -> Self {
                self.0.min_samples_leaf = rows.into();
                self
            }

            /// Sets how many features are drawn for each split. A number is a share of them.
            #[must_use]
            pub fn max_features(mut self, features: impl Into<MaxFeatures>) -> Self {
                self.0.max_features = Some(features.into());
                self
            }

            /// Sets the impurity that splits reduce.
            #[must_use]
            pub fn criterion(mut self, criterion: Criterion) -> Self {
                self.0.method.criterion = criterion;
                self
            }

            /// Sets how much the rows of each class count. With a bootstrap, that is by default
            /// their chance of being drawn.
            #[must_use]
            pub fn class_weight(mut self, class_weight: ClassWeight) -> Self {
                self.0.method.bag.class_weight = class_weight;
                self
            }

            /// Sets the seed of the random draws.
            #[must_use]
            pub fn seed(mut self, seed: u64) -> Self {
                self.0.method.seed = seed;
                self
            }
        }

        impl Learner for $learner {
            type Model = ForestModel;

            fn fit(&self, train: &Dataset, cx: &Context) -> Result<ForestModel> {
                ForestModel::fit(&self.0, train, cx)
            }

            fn sweep(
                grid: &[Self],
                train: &Dataset,
                x: ArrayView2<f64>,
                cx: &Context,
                emit: &Emit,
            ) -> Result<()> {
                let grid: Vec<_> = grid.iter().map(|learner| &learner.0).collect();
                sweep(&grid, train, x, cx, emit)
            }

            fn describe(&self) -> Description {
                describe($name, &self.0, $is_ensemble).known_as($method)
            }

            fn validate(&self, task: Task) -> Result<()> {
                self.0.validate(task)
            }

            fn gives_votes(&self) -> bool {
                true
            }

            fn accepts(&self) -> Raw {
                Raw::ALL
            }
        }
    };
}

ensemble!(Forest);
ensemble!(ExtraTrees);
learner!(DecisionTree, "tree", methods::TREE, is_ensemble: false);
learner!(Forest, "forest", methods::FOREST, is_ensemble: true);
learner!(ExtraTrees, "extra_trees", methods::EXTRA_TREES, is_ensemble: true);

fn describe(name: &str, settings: &ForestSettings, is_ensemble: bool) -> Description {
    let method = &settings.method;
    let leaf = ["at least {} row(s) in a leaf", "a share of at least {} of the rows in a leaf"];
    let split = [
        "at least {} rows in a node that is split",
        "a share of at least {} of the rows in a node that is split",
    ];
    let split = settings.min_samples_split.param("min_samples_split", 2, split);
    let max_features = match settings.max_features {
        Some(max_features) => max_features.param(),
        None => Param::new("max_features", "auto")
            .worded("the default number of predictors tried at a split")
            .usual_if(true),
    };
    let mut description = Description::new(name)
        .with(depth_param(settings.max_depth))
        .with(settings.min_samples_leaf.param("min_samples_leaf", 1, leaf))
        .with(split.usual_if(settings.min_samples_split == RowCount::Count(2)))
        .with(max_features);
    if is_ensemble {
        let trees = Param::new("trees", settings.trees).within(1.0..=f64::INFINITY);
        let rows =
            if method.bag.bootstrap { "bootstrap samples" } else { "all rows for every tree" };
        description = description
            .with(trees.simpler_when(Side::Lower).worded("{} tree(s)"))
            .with(Param::new("bootstrap", method.bag.bootstrap).worded(rows));
    }
    if let Some(rows) = method.bag.max_samples {
        let words = ["{} rows drawn for a tree", "a share of {} of the rows drawn for a tree"];
        description =
            description.with(rows.param("max_samples", 2, words).simpler_when(Side::Lower));
    }
    if method.bag.weighting != Weighting::Draws {
        description = description.with(method.bag.weighting.param());
    }
    let criterion =
        Param::new("criterion", method.criterion.name()).worded(match method.criterion {
            Criterion::Auto => "the default impurity",
            Criterion::Gini => "splits by Gini impurity",
            Criterion::Entropy => "splits by entropy",
            Criterion::SquaredError => "splits by squared error",
        });
    let mut seed = seed_param(method.seed);
    if is_ensemble {
        // Whoever repeats the study with the same seed in scikit-learn gets another forest.
        let words = "nestcv's own random draws, which differ from scikit-learn's (seed {})";
        seed = seed.worded(words).usual_if(false);
    }
    description
        .with(criterion.usual_if(method.criterion == Criterion::Auto))
        .with(method.bag.class_weight.param())
        .with(seed)
}

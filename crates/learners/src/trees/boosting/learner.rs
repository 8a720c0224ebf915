//! The learner: its parameters, and what its candidates share.

use ndarray::ArrayView2;
use nestcv_core::{
    Context, Dataset, Description, Emit, Error, Learner, Param, Prediction, Raw, Result, Side, Task,
};
use rayon::prelude::*;

use super::bins::Bins;
use super::loss::Loss;
use super::model::BoostingModel;
use super::rounds::{Objective, Wanted};
use super::settings::{RoundSettings, Ties};
use crate::input::{check_raw_rows, check_raw_training, check_uncensored};
use crate::methods;
use crate::trees::params::{TREES, depth_param, leaves_param, require_at_least, seed_param};
use crate::{Amount, ClassWeight, MaxFeatures};

/// Gradient-boosted trees, for classes or values, with the conventions and defaults of
/// scikit-learn's `HistGradientBoosting`. It takes missing cells and categories as they are.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::Boosting;
///
/// let train = Dataset::regression(array![[1.0], [2.0], [f64::NAN]], [10.0, 20.0, 90.0])?;
/// let boosting = Boosting::new(200).learning_rate(0.2).min_samples_leaf(1);
/// let prediction = boosting.fit(&train, &Context::new())?.predict(array![[f64::NAN]].view())?;
/// assert!((prediction.values().unwrap()[0] - 90.0).abs() < 1e-6);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Boosting {
    pub(super) trees: usize,
    pub(super) learning_rate: f64,
    pub(super) max_leaves: Option<usize>,
    pub(super) max_depth: Option<usize>,
    pub(super) min_samples_leaf: usize,
    pub(super) l2: f64,
    pub(super) subsample: f64,
    pub(super) max_features: MaxFeatures,
    pub(super) class_weight: ClassWeight,
    pub(super) seed: u64,
    pub(super) ties: Ties,
}

impl Default for Boosting {
    /// 100 rounds.
    fn default() -> Self {
        Self::new(100)
    }
}

impl Boosting {
    /// This many rounds at a rate of 0.1, with up to 31 leaves of at least 20 rows. A round adds one
    /// tree, or one for each class if there are more than two.
    pub fn new(trees: usize) -> Self {
        Self {
            trees,
            learning_rate: 0.1,
            max_leaves: Some(31),
            max_depth: None,
            min_samples_leaf: 20,
            l2: 0.0,
            subsample: 1.0,
            max_features: MaxFeatures::Share(1.0),
            class_weight: ClassWeight::None,
            seed: 0,
            ties: Ties::First,
        }
    }

    /// Sets the number of rounds.
    #[must_use]
    pub fn trees(self, trees: usize) -> Self {
        Self { trees, ..self }
    }

    /// Sets what every leaf is multiplied by, above 0 and at most 1.
    #[must_use]
    pub fn learning_rate(self, learning_rate: f64) -> Self {
        Self { learning_rate, ..self }
    }

    /// Sets the most leaves in a tree. `None` is no limit.
    #[must_use]
    pub fn max_leaves(self, leaves: impl Into<Option<usize>>) -> Self {
        Self { max_leaves: leaves.into(), ..self }
    }

    /// Sets the most splits between the root and a leaf. `None` is no limit.
    #[must_use]
    pub fn max_depth(self, depth: impl Into<Option<usize>>) -> Self {
        Self { max_depth: depth.into(), ..self }
    }

    /// Sets the fewest rows that a split may leave on either side.
    #[must_use]
    pub fn min_samples_leaf(self, rows: usize) -> Self {
        Self { min_samples_leaf: rows, ..self }
    }

    /// Sets the penalty on the squares of the leaves.
    #[must_use]
    pub fn l2(self, l2: f64) -> Self {
        Self { l2, ..self }
    }

    /// Sets the share of the rows that is drawn, without replacement, for each round.
    #[must_use]
    pub fn subsample(self, share: f64) -> Self {
        Self { subsample: share, ..self }
    }

    /// Sets how many features are drawn for each split. A number is a share of them.
    #[must_use]
    pub fn max_features(self, features: impl Into<MaxFeatures>) -> Self {
        Self { max_features: features.into(), ..self }
    }

    /// Sets how much the rows of each class count.
    #[must_use]
    pub fn class_weight(self, class_weight: ClassWeight) -> Self {
        Self { class_weight, ..self }
    }

    /// Sets the seed for drawing rows and features.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets how splits that are equally good are chosen between.
    #[must_use]
    pub fn ties(self, ties: Ties) -> Self {
        Self { ties, ..self }
    }

    fn settings(&self, train: &Dataset) -> RoundSettings {
        let (rows, features) = (train.nrows(), train.ncols());
        let settings = RoundSettings {
            max_leaves: self.max_leaves.unwrap_or(usize::MAX),
            max_depth: self.max_depth.unwrap_or(usize::MAX),
            min_samples_leaf: self.min_samples_leaf,
            learning_rate: self.learning_rate,
            l2: self.l2,
            sampled_rows: ((self.subsample * rows as f64) as usize).max(1),
            drawn_features: match self.max_features {
                MaxFeatures::Share(share) => (share * features as f64).ceil() as usize,
                named => named.of(features),
            },
            seed: self.seed,
            ties: self.ties,
        };
        settings.canonical(rows, features)
    }

    /// The weight of a row of each class, if the candidate is valid.
    fn class_weights(&self, train: &Dataset) -> Result<Vec<f64>> {
        self.validate(train.task())?;
        train.features().require(self.accepts())?;
        self.class_weight.weights(train.target())
    }
}

/// A valid member of a grid.
struct SweptBooster {
    class_weights: Vec<f64>,
    settings: RoundSettings,
    rounds: usize,
    position: usize,
}

impl Learner for Boosting {
    type Model = BoostingModel;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<BoostingModel> {
        check_raw_training(train)?;
        let loss = Loss::new(train.target(), &self.class_weights(train)?);
        BoostingModel::fit(train.features(), &loss, self.settings(train), self.trees, cx)
    }

    fn sweep(
        grid: &[Self],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        check_raw_training(train)?;
        check_raw_rows(x, train.ncols())?;
        let mut candidates = Vec::new();
        for (position, boosting) in grid.iter().enumerate() {
            match boosting.class_weights(train) {
                Ok(class_weights) => {
                    let (settings, rounds) = (boosting.settings(train), boosting.trees);
                    candidates.push(SweptBooster { class_weights, settings, rounds, position });
                }
                Err(error) => emit(position, Err(error)),
            }
        }
        candidates.sort_by(|a, b| {
            let [a, b] = [a, b].map(|it| (&it.class_weights, it.settings, it.rounds));
            a.partial_cmp(&b).expect("valid numbers are not NaN")
        });
        // Class weights move the edges of the bins, and nothing else does.
        for weighted_alike in candidates.chunk_by(|a, b| a.class_weights == b.class_weights) {
            let loss = Loss::new(train.target(), &weighted_alike[0].class_weights);
            let bins = Bins::new(train.features(), x, &loss, cx)?;
            let problem = Objective { loss: &loss, tables: bins.tables(), new_rows: x.nrows() };
            let paths: Vec<_> = weighted_alike.chunk_by(|a, b| a.settings == b.settings).collect();
            paths
                .par_iter()
                .with_max_len(1)
                .try_for_each(|path| follow(path, &problem, cx, emit))?;
        }
        Ok(())
    }

    fn describe(&self) -> Description {
        let trees = Param::new("trees", self.trees).within(1.0..=f64::INFINITY);
        let rate = Param::new("learning_rate", self.learning_rate).within(0.0..=1.0);
        let leaf = Param::new("min_samples_leaf", self.min_samples_leaf);
        let leaf = leaf.simpler_when(Side::Higher).within(1.0..=f64::INFINITY);
        let l2 = Param::new("l2", self.l2).worded("a ridge penalty of {} on the leaves");
        let subsample = Param::new("subsample", self.subsample).within(0.0..=1.0);
        let subsample = subsample.worded("a share of {} of the rows for each tree");
        let description = Description::new("boosting")
            .known_as(methods::BOOSTING)
            .with(trees.simpler_when(Side::Lower).worded("{} round(s)"))
            .with(rate.simpler_when(Side::Lower).worded("a learning rate of {}"))
            .with(leaves_param(self.max_leaves))
            .with(depth_param(self.max_depth))
            .with(leaf.worded("at least {} row(s) in a leaf"))
            .with(l2.simpler_when(Side::Higher).usual_if(self.l2 == 0.0))
            .with(subsample.usual_if(self.subsample == 1.0))
            .with(self.max_features.param())
            .with(self.class_weight.param())
            .with(seed_param(self.seed));
        if !self.ties.follow_scikit_learn() {
            return description;
        }
        let ties = Param::new("ties", self.ties.name());
        description.with(ties.worded("ties between splits settled as in scikit-learn"))
    }

    fn validate(&self, task: Task) -> Result<()> {
        check_uncensored(task)?;
        require_at_least("trees", self.trees, 1)?;
        TREES.check(self.trees)?;
        require_at_least("max_leaves", self.max_leaves.unwrap_or(usize::MAX), 2)?;
        require_at_least("max_depth", self.max_depth.unwrap_or(usize::MAX), 1)?;
        require_at_least("min_samples_leaf", self.min_samples_leaf, 1)?;
        for (name, share) in [("learning_rate", self.learning_rate), ("subsample", self.subsample)]
        {
            if !(share > 0.0 && share <= 1.0) {
                let remedy = "use a number above 0 and at most 1";
                return Err(Error::setting(format!("{name} is {share}"), remedy));
            }
        }
        Amount::from(self.l2).require_not_negative("l2")?;
        self.max_features.validate()?;
        self.class_weight.validate(task)
    }

    fn accepts(&self) -> Raw {
        if self.ties.follow_scikit_learn() { Raw::MISSING } else { Raw::ALL }
    }
}

/// Boosts once for candidates that differ only in their rounds, which are in rising order.
fn follow(path: &[SweptBooster], problem: &Objective, cx: &Context, emit: &Emit) -> Result<()> {
    let mut waiting = path.iter().peekable();
    let mut report = |rounds: usize, predict: &dyn Fn() -> Prediction| {
        while let Some(candidate) = waiting.next_if(|candidate| candidate.rounds == rounds) {
            emit(candidate.position, Ok(predict()));
        }
    };
    let longest = &path[path.len() - 1];
    problem.boost(longest.settings, longest.rounds, Wanted::Predictions(&mut report), cx)
}

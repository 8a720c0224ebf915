//! The learner, its declaration, and what its candidates share.

use ndarray::ArrayView2;
use nestcv_core::catalog::{Family, Needs, ParamSpec, Settings};
use nestcv_core::{
    Context, Dataset, Description, Emit, Error, Learner, Model, Param, Raw, Result, Side, Task,
};
use rayon::prelude::*;

use super::arithmetic::rounded;
use super::grow::{GrownTree, Growth};
use super::nodes::Nodes;
use crate::Amount;
use crate::chain::chains;
use crate::input::{check_raw_rows, check_raw_training};
use crate::trees::forest::family::{
    CLASS_WEIGHT, CRITERION, MAX_DEPTH, MAX_FEATURES, MIN_SAMPLES_LEAF, MIN_SAMPLES_SPLIT, SEED,
    TREE, read,
};
use crate::trees::forest::learners::DecisionTree;
use crate::trees::forest::model::ForestModel;
use crate::trees::forest::training::Training;
use crate::trees::params::{leaves_param, require_at_least};

pub(crate) static CART: Family = Family {
    name: "cart",
    params: &[
        MAX_DEPTH,
        ParamSpec::new("ccp_alpha").cheap(),
        ParamSpec::new("max_leaves").whole().cheap(),
        ParamSpec::new("min_impurity_decrease").cheap(),
        MIN_SAMPLES_SPLIT,
        MIN_SAMPLES_LEAF,
        MAX_FEATURES,
        CRITERION,
        CLASS_WEIGHT,
        SEED,
    ],
    make: |all| Settings::learners(all, Cart::from_settings),
    needs: Needs::ScaledNumbers,
    ..TREE
};

const ACCEPTS: Raw = Raw::MISSING;

/// scikit-learn's decision tree. For the same seed it breaks ties as that does, and it can be
/// pruned or held to a number of leaves. Unlike a [`DecisionTree`], it rounds cells to single
/// precision and takes no categories.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::{Cart, DecisionTree};
///
/// let train = Dataset::regression(array![[0.0], [1.0], [2.0]], [10.0, 11.0, 90.0])?;
/// let pruned = Cart::new(DecisionTree::new().seed(7)).ccp_alpha(1.0);
/// let prediction = pruned.fit(&train, &Context::new())?.predict(train.x())?;
/// assert_eq!(prediction.values(), Some(&[10.5, 10.5, 90.0][..]));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cart {
    tree: DecisionTree,
    max_leaves: Option<usize>,
    min_impurity_decrease: f64,
    ccp_alpha: f64,
}

impl Cart {
    /// With the settings of this `tree`, and no pruning.
    pub fn new(tree: DecisionTree) -> Self {
        Self { tree, ..Self::default() }
    }

    /// Sets the most leaves. The splits that gain most are then made first. `None` is no limit.
    #[must_use]
    pub fn max_leaves(self, leaves: impl Into<Option<usize>>) -> Self {
        Self { max_leaves: leaves.into(), ..self }
    }

    /// Sets the least that a split must lower the tree's mean impurity.
    #[must_use]
    pub fn min_impurity_decrease(self, min_impurity_decrease: f64) -> Self {
        Self { min_impurity_decrease, ..self }
    }

    /// Sets what a leaf costs in mean impurity, when the grown tree is pruned.
    #[must_use]
    pub fn ccp_alpha(self, ccp_alpha: f64) -> Self {
        Self { ccp_alpha, ..self }
    }

    fn from_settings(given: &Settings) -> Result<Self> {
        let mut cart = Self::new(DecisionTree(read(given, DecisionTree::new().0)?));
        given.read("max_leaves", &mut cart.max_leaves)?;
        given.read("min_impurity_decrease", &mut cart.min_impurity_decrease)?;
        given.read("ccp_alpha", &mut cart.ccp_alpha)?;
        Ok(cart)
    }

    fn growth(&self, train: &Dataset) -> Growth {
        Growth {
            limits: self.tree.0.limits(train.nrows(), train.ncols(), train.task()),
            max_leaves: self.max_leaves,
            min_impurity_decrease: self.min_impurity_decrease,
            seed: self.tree.0.method.seed as u32,
        }
    }

    fn shares_nodes_with(&self, other: &Self) -> bool {
        let (one, other) = (&self.tree.0, &other.tree.0);
        one.method.criterion == other.method.criterion
            && one.method.bag == other.method.bag
            && one.min_samples_leaf == other.min_samples_leaf
    }
}

impl Learner for Cart {
    type Model = ForestModel;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<ForestModel> {
        self.validate(train.task())?;
        let mut fitted = None;
        fit_all(&[self], train, &training(train, cx)?, cx, |_, model| fitted = Some(model))?;
        Ok(fitted.expect("there is one candidate"))
    }

    fn sweep(
        grid: &[Self],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        let training = training(train, cx)?;
        check_raw_rows(x, train.ncols())?;
        let chains = chains(grid, train.task(), emit, Self::shares_nodes_with);
        chains.par_iter().try_for_each(|chain| {
            chain.run(emit, |emit| {
                let found = |at, model: ForestModel| emit(at, model.predict(x));
                fit_all(&chain.candidates, train, &training, cx, found)
            })
        })
    }

    fn describe(&self) -> Description {
        let amount = |name: &str, amount: f64| {
            Param::new(name, amount).simpler_when(Side::Higher).usual_if(amount == 0.0)
        };
        let alpha = amount("ccp_alpha", self.ccp_alpha);
        let decrease = amount("min_impurity_decrease", self.min_impurity_decrease);
        let mut description = self
            .tree
            .describe()
            .with(alpha.worded("cost-complexity pruning at {}"))
            .with(leaves_param(self.max_leaves).usual_if(self.max_leaves.is_none()))
            .with(decrease.worded("a fall in impurity of at least {} at a split"));
        description.name = CART.name.into();
        description
    }

    fn validate(&self, task: Task) -> Result<()> {
        require_at_least("max_leaves", self.max_leaves.unwrap_or(usize::MAX), 2)?;
        Amount::from(self.min_impurity_decrease).require_not_negative("min_impurity_decrease")?;
        Amount::from(self.ccp_alpha).require_not_negative("ccp_alpha")?;
        let seed = self.tree.0.method.seed;
        if u32::try_from(seed).is_err() {
            return Err(Error::setting(format!("seed is {seed}"), "use one below 2^32"));
        }
        self.tree.validate(task)
    }

    fn gives_votes(&self) -> bool {
        true
    }

    fn accepts(&self) -> Raw {
        ACCEPTS
    }
}

fn training<'a>(train: &'a Dataset, cx: &Context) -> Result<Training<'a>> {
    check_raw_training(train)?;
    train.features().require(ACCEPTS)?;
    let cells = train.features().clone().into_array().mapv_into(rounded);
    Training::new(&train.features().with_cells(cells)?, train.target(), cx)
}

/// Fits candidates that share their nodes. `found` gets each one's position and its model.
fn fit_all(
    candidates: &[&Cart],
    train: &Dataset,
    training: &Training,
    cx: &Context,
    mut found: impl FnMut(usize, ForestModel),
) -> Result<()> {
    let growths: Vec<_> = candidates.iter().map(|cart| cart.growth(train)).collect();
    let (method, min_leaf) = (&candidates[0].tree.0.method, growths[0].limits.min_samples_leaf);
    let mut nodes = Nodes::new(training, method, min_leaf, cx)?;
    let mut waiting: Vec<_> = (0..candidates.len()).collect();
    while let Some(&next) = waiting.first() {
        cx.check()?;
        if nodes.is_full() {
            nodes = Nodes::new(training, method, min_leaf, cx)?;
        }
        let grown = GrownTree::new(&mut nodes, growths[next])?;
        for at in waiting.extract_if(.., |at| growths[*at] == growths[next]) {
            let tree = grown.pruned(&nodes, candidates[at].ccp_alpha);
            found(at, ForestModel::new(train, vec![tree]));
        }
    }
    Ok(())
}

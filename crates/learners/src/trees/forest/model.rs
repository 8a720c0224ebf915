//! A fitted forest.

use ndarray::{Array2, ArrayView2};
use nestcv_core::{Context, Dataset, Model, Prediction, Result, Saved, Target};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bagging::Bagging;
use super::grow::{ShapeSet, TreeGrower, Visitor};
use super::settings::ForestSettings;
use super::training::Training;
use crate::input::{check_raw_rows, check_raw_training};
use crate::trees::tree::{Node, Question, Term, Tree, add_trees};

/// What the leaves of a forest add up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outputs {
    /// One mean.
    Values,
    /// The share of each of this many classes, or of the second alone if there are two.
    Classes(usize),
}

impl Outputs {
    pub(super) fn of(target: &Target) -> Self {
        match target {
            Target::Values(_) => Self::Values,
            Target::Classes { classes, .. } => Self::Classes(classes.names.len()),
            Target::Survival { .. } => unreachable!("censored times were refused"),
        }
    }

    /// The number of sums for each row.
    pub(super) fn width(self) -> usize {
        match self {
            Self::Values | Self::Classes(2) => 1,
            Self::Classes(classes) => classes,
        }
    }

    /// The mean of this many `trees`, given their `sums` for one row after another.
    pub(super) fn prediction(self, sums: &[f64], trees: usize) -> Prediction {
        let means = sums.iter().map(|sum| sum / trees as f64);
        let (shares, classes) = match self {
            Self::Values => return Prediction::from_values(means.collect()),
            Self::Classes(2) => (means.flat_map(|second| [1.0 - second, second]).collect(), 2),
            Self::Classes(classes) => (means.collect(), classes),
        };
        let shape = (sums.len() / self.width(), classes);
        Prediction::from_probabilities(Array2::from_shape_vec(shape, shares).expect("whole rows"))
    }
}

/// A fitted [`DecisionTree`](crate::DecisionTree), [`Cart`](crate::Cart),
/// [`Forest`](crate::Forest) or [`ExtraTrees`](crate::ExtraTrees).
#[derive(Clone, Debug)]
pub struct ForestModel(State);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct State {
    features: usize,
    outputs: Outputs,
    trees: Vec<Tree>,
}

impl ForestModel {
    pub(crate) const KIND: &str = "forest";

    pub(super) fn fit(settings: &ForestSettings, train: &Dataset, cx: &Context) -> Result<Self> {
        check_raw_training(train)?;
        settings.validate(train.task())?;
        let method = &settings.method;
        let bagging = Bagging::new(train.target(), &method.bag)?;
        let training = Training::new(train.features(), train.target(), cx)?;
        let shapes = [settings.limits(train.nrows(), train.ncols(), train.task())];
        let grow = |grower: &mut TreeGrower, number: usize| {
            let mut tree = Tree::new();
            grower.grow(number, &shapes, ShapeSet::first(1), &mut tree, Tree::ROOT)?;
            tree.shrink_to_fit();
            Ok(tree)
        };
        let trees = (0..settings.trees)
            .into_par_iter()
            .map_init(|| TreeGrower::new(&training, method, &bagging, cx), grow)
            .collect::<Result<_>>()?;
        Ok(Self::new(train, trees))
    }

    pub(super) fn new(train: &Dataset, trees: Vec<Tree>) -> Self {
        Self(State { features: train.ncols(), outputs: Outputs::of(train.target()), trees })
    }

    pub(crate) fn load(saved: &Saved, features: usize, classes: Option<usize>) -> Result<Self> {
        let state: State = saved.state()?;
        if state.features != features
            || state.outputs != classes.map_or(Outputs::Values, Outputs::Classes)
        {
            return Err(saved.damaged("it does not suit the features and the target"));
        }
        if state.trees.is_empty() {
            return Err(saved.damaged("it has no trees"));
        }
        for tree in &state.trees {
            tree.check(features, state.outputs.width()).map_err(|why| saved.damaged(why))?;
            if classes.is_some() && !holds_shares(tree, state.outputs) {
                return Err(saved.damaged("a leaf's class shares are not probabilities"));
            }
        }
        Ok(Self(state))
    }
}

fn holds_shares(tree: &Tree, outputs: Outputs) -> bool {
    let is_leaf = |&node: &usize| matches!(tree.nodes()[node], Node::Leaf(_));
    (0..tree.nodes().len()).filter(is_leaf).all(|leaf| {
        let terms = tree.terms(leaf);
        let total: f64 = terms.iter().map(|term| term.amount).sum();
        let is_whole =
            if outputs == Outputs::Classes(2) { total <= 1.0 } else { (total - 1.0).abs() < 1e-9 };
        is_whole && terms.iter().all(|term| term.amount >= 0.0)
    })
}

impl Model for ForestModel {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        let State { features, outputs, trees } = &self.0;
        check_raw_rows(x, *features)?;
        let mut sums = vec![0.0; x.nrows() * outputs.width()];
        add_trees(trees, x, &mut sums);
        Ok(outputs.prediction(&sums, trees.len()))
    }

    fn save(&self) -> Result<Saved> {
        Saved::new(Self::KIND, &self.0)
    }
}

/// Keeps the whole tree of a single shape.
impl Visitor for Tree {
    type Node = usize;

    fn leaf(&mut self, node: &usize, _: ShapeSet, terms: &[Term]) {
        self.set_leaf(*node, terms);
    }

    fn split(&mut self, node: usize, question: Question) -> [Option<usize>; 2] {
        Tree::split(self, node, question).map(Some)
    }

    fn copy(&mut self, _: &usize) -> usize {
        unreachable!("a single shape agrees with itself")
    }
}

//! A fitted booster.

use ndarray::{Array2, ArrayView2, CowArray};
use nestcv_core::{Context, Features, Model, Prediction, Result, Saved};
use serde::{Deserialize, Serialize};

use super::bins::Bins;
use super::encoding::Encoding;
use super::link::Link;
use super::loss::Loss;
use super::rounds::{Objective, Wanted};
use super::settings::RoundSettings;
use crate::input::check_raw_rows;
use crate::trees::tree::{Tree, add_trees};

/// A fitted [`Boosting`](crate::Boosting).
#[derive(Clone, Debug)]
pub struct BoostingModel(State);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct State {
    features: usize,
    link: Link,
    outputs: Vec<OutputTrees>,
}

/// The trees whose sum is one value, or one class's score.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct OutputTrees {
    /// What replaces the cells of some columns before the trees see them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    encodings: Vec<Encoding>,
    trees: Vec<Tree>,
}

impl BoostingModel {
    pub(super) const KIND: &str = "boosting";

    pub(super) fn fit(
        train: &Features,
        loss: &Loss,
        settings: RoundSettings,
        rounds: usize,
        cx: &Context,
    ) -> Result<Self> {
        let features = train.ncols();
        let bins = Bins::new(train, Array2::zeros((0, features)).view(), loss, cx)?;
        let problem = Objective { loss, tables: bins.tables(), new_rows: 0 };
        let mut trees = vec![Vec::new(); loss.outputs()];
        problem.boost(settings, rounds, Wanted::Trees(&mut trees), cx)?;
        let output = |(at, trees)| OutputTrees { encodings: bins.encodings(at), trees };
        let outputs = trees.into_iter().enumerate().map(output).collect();
        Ok(Self(State { features, link: loss.link.clone(), outputs }))
    }

    pub(super) fn load(saved: &Saved, features: usize, classes: Option<usize>) -> Result<Self> {
        let state: State = saved.state()?;
        if state.features != features
            || !state.link.suits(classes)
            || state.link.baselines().len() != state.outputs.len()
        {
            return Err(saved.damaged("it does not suit the features and the target"));
        }
        for output in &state.outputs {
            if !output.encodings.iter().all(|encoding| encoding.suits(features)) {
                return Err(saved.damaged("a category's encoding is not sound"));
            }
            for tree in &output.trees {
                tree.check(features, 1).map_err(|why| saved.damaged(why))?;
            }
        }
        Ok(Self(state))
    }
}

impl Model for BoostingModel {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        let State { features, link, outputs } = &self.0;
        check_raw_rows(x, *features)?;
        // Every output encodes the same columns, so one copy serves them in turn.
        let mut encoded = CowArray::from(x);
        let mut sums = vec![vec![0.0; x.nrows()]; outputs.len()];
        for (output, sums) in outputs.iter().zip(&mut sums) {
            for encoding in &output.encodings {
                let column = x.column(encoding.column).mapv(|cell| encoding.encode(cell));
                encoded.column_mut(encoding.column).assign(&column);
            }
            add_trees(&output.trees, encoded.view(), sums);
        }
        Ok(link.predict(&sums.iter().map(Vec::as_slice).collect::<Vec<_>>()))
    }

    fn save(&self) -> Result<Saved> {
        Saved::new(Self::KIND, &self.0)
    }
}

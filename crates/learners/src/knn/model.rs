//! A fitted model: the training rows, and an index of them.

use ndarray::{Array2, ArrayView2};
use nestcv_core::{Context, Dataset, Model, Prediction, Result, Saved};
use serde::{Deserialize, Serialize};

use super::index::Index;
use super::settings::{Distance, Weights};
use super::vote::Poll;
use super::voters::{Outcomes, Voters};
use crate::input::{check_rows, is_usable};

/// A fitted [`Knn`](crate::Knn). It holds the training rows, and so does a file that it is saved
/// to.
#[derive(Clone, Debug)]
pub struct KnnModel {
    state: State,
    voters: Voters,
    index: Index,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct State {
    k: usize,
    weights: Weights,
    distance: Distance,
    rows: Array2<f64>,
    outcomes: Outcomes,
}

impl KnnModel {
    pub(crate) const KIND: &str = "knn";

    pub(super) fn new(
        k: usize,
        weights: Weights,
        distance: Distance,
        train: &Dataset,
        cx: &Context,
    ) -> Result<Self> {
        let (rows, outcomes) = (train.features().par_to_array(), Outcomes::of(train.target()));
        Self::indexed(State { k, weights, distance, rows, outcomes }, cx)
    }

    fn indexed(state: State, cx: &Context) -> Result<Self> {
        let voters = Voters::new(state.rows.view(), &state.outcomes);
        let index =
            Index::new(voters.rows(state.rows.view()), state.distance, state.k, usize::MAX, cx)?;
        Ok(Self { state, voters, index })
    }

    pub(crate) fn load(saved: &Saved, features: usize, classes: Option<usize>) -> Result<Self> {
        let state: State = saved.state()?;
        let State { k, rows, outcomes, .. } = &state;
        if rows.ncols() != features || rows.is_empty() || !rows.iter().all(|&x| is_usable(x)) {
            return Err(saved.damaged(format!("its rows are not {features} numbers below 1e100")));
        }
        if !outcomes.suit(rows.nrows(), classes) {
            return Err(saved.damaged("its outcomes do not suit its rows and the target"));
        }
        if !(1..=rows.nrows()).contains(k) {
            return Err(saved.damaged(format!("k is {k} for {} rows", rows.nrows())));
        }
        Self::indexed(state, &Context::new())
    }
}

impl Model for KnnModel {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        let State { k, weights, ref rows, .. } = self.state;
        check_rows(x, rows.ncols())?;
        let poll = Poll::new([(weights, k)], &self.voters);
        Ok(poll.take(&self.index, rows.view(), x, &Context::new())?.prediction(0))
    }

    fn save(&self) -> Result<Saved> {
        Saved::new(Self::KIND, &self.state)
    }
}

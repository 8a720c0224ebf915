//! What the jobs of the first stage give. The names of the fields are those in stored records.

use indexmap::IndexMap;
use nestcv_core::{Prediction, Result};
use nestcv_search::{Pipeline, Trial, UsedFeatures};
use serde::{Deserialize, Serialize};

use super::alone::{AloneFold, AloneWork};
use super::third::ThirdWork;
use crate::explain::Drops;
use crate::statistics::bates::BatesFold;
use crate::statistics::{Graded, OfOthers};

/// What one job gives.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Work {
    #[serde(rename = "final")]
    FinalSearch(Box<FinalSearch>),
    #[serde(rename = "fold")]
    OuterFold(Box<FoldWork>),
    /// There is none if the search failed.
    #[serde(rename = "third")]
    Third(Option<Box<ThirdWork>>),
    #[serde(rename = "bates")]
    BatesRepeat(Vec<BatesFold>),
    /// The mean score of each rerun, unless it failed.
    #[serde(rename = "permutations")]
    Permutations(Vec<Option<f64>>),
    /// Each of these two comes with the position of its search.
    #[serde(rename = "alone-fold")]
    AloneFold(usize, Box<Result<AloneFold>>),
    #[serde(rename = "alone-third")]
    AloneThird(usize, Option<Box<OfOthers>>),
}

/// The search on all rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FinalSearch {
    pub(crate) trials: Vec<Trial>,
    pub(crate) chosen: usize,
    /// The chosen candidate, fitted. Not every model can be stored, so storage drops it.
    #[serde(skip)]
    pub(crate) model: Option<Pipeline>,
}

/// All that was learned in one outer fold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FoldWork {
    pub(crate) trials: Vec<Trial>,
    pub(crate) chosen: usize,
    pub(crate) used_features: Option<UsedFeatures>,
    /// The numbers that the chosen candidate's relative settings came to.
    #[serde(default)]
    pub(crate) resolved: IndexMap<String, f64>,
    /// What shuffling each column costs, if that was asked for.
    pub(crate) drops: Option<Result<Drops>>,
    pub(crate) prediction: Prediction,
    /// The chosen model, by each metric.
    pub(crate) by_metric: Vec<Graded>,
    /// Each family's own choice, by the headline metric.
    pub(crate) families: Vec<Result<Graded>>,
    /// Each baseline, by the headline metric.
    pub(crate) baselines: Vec<Result<Graded>>,
    /// The chosen model, if it is to be kept. Storage drops it.
    #[serde(skip)]
    pub(crate) model: Option<Pipeline>,
}

/// What all the jobs gave, by kind.
pub(crate) struct FirstStage {
    pub(crate) final_search: FinalSearch,
    pub(crate) folds: Vec<FoldWork>,
    pub(crate) thirds: Vec<Option<Box<ThirdWork>>>,
    pub(crate) bates: Vec<BatesFold>,
    pub(crate) permutations: Vec<Option<f64>>,
    /// The searches on the columns of one role, of which there are at most two.
    pub(crate) alone: [AloneWork; 2],
}

impl FirstStage {
    /// Takes the work of every job, in order.
    pub(crate) fn new(all: Vec<Work>) -> Self {
        let mut final_search = None;
        let (mut folds, mut bates, mut permutations) = (Vec::new(), Vec::new(), Vec::new());
        let mut thirds = Vec::new();
        let mut alone: [AloneWork; 2] = Default::default();
        for work in all {
            match work {
                Work::FinalSearch(search) => final_search = Some(*search),
                Work::OuterFold(fold) => folds.push(*fold),
                Work::Third(third) => thirds.push(third),
                Work::BatesRepeat(more) => bates.extend(more),
                Work::Permutations(more) => permutations.extend(more),
                Work::AloneFold(search, fold) => alone[search].folds.push(*fold),
                Work::AloneThird(search, third) => alone[search].thirds.push(third),
            }
        }
        let final_search = final_search.expect("the final search is a job");
        Self { final_search, folds, thirds, bates, permutations, alone }
    }
}

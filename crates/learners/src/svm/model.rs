//! Fitted machines and their predictions.

use std::slice;

use ndarray::{Array1, Array2, ArrayView2, Axis, array, aview1, s};
use nestcv_core::{Context, Equation, Linear, Model, Prediction, Result, Saved};
use nestcv_numeric::vectorized;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::kernel::{KernelFunction, LANES, Lanes};
use super::points::{BLOCK, Points, grain, weighted_sum};
use crate::amount::Resolved;
use crate::input::check_rows;
use crate::output::{UNSEEN_MARGIN, finite, seen_classes};

/// One decision function: an intercept plus a weighted sum of kernel values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Machine {
    /// Row numbers among the support vectors.
    pub(super) support: Vec<usize>,
    pub(super) weights: Vec<f64>,
    pub(super) intercept: f64,
}

/// What one candidate learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct DualSolution {
    pub(super) kernel: KernelFunction,
    /// One for regression. Otherwise one for each of the [`pairs`], positive for its later class.
    pub(super) machines: Vec<Machine>,
    pub(super) converged: bool,
}

/// What the solutions on one training set have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Basis {
    /// What is subtracted from every row before the kernel sees it.
    pub(super) origin: Vec<f64>,
    pub(super) vectors: Points,
    /// For a classifier, whether each class of the dataset had training rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) classes_seen: Option<Vec<bool>>,
}

/// A fitted [`Svc`](crate::Svc) or [`Svr`](crate::Svr).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SvmModel {
    #[serde(flatten)]
    basis: Basis,
    #[serde(flatten)]
    solution: DualSolution,
    #[serde(skip)]
    pub(super) resolved: Resolved,
}

/// Every two of that many classes, in the order (0, 1), (0, 2), .., (1, 2), ..
pub(super) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |earlier| (earlier + 1..classes).map(move |later| (earlier, later)))
}

impl SvmModel {
    pub(crate) const KIND: &str = "svm";

    /// Keeps the rows of `basis` that carry weight.
    pub(super) fn new(basis: Basis, mut solution: DualSolution) -> Self {
        let used = basis.support(slice::from_ref(&solution));
        let basis = basis.narrowed(&used, slice::from_mut(&mut solution));
        Self { basis, solution, resolved: Resolved::default() }
    }

    pub(crate) fn load(saved: &Saved, features: usize, classes: Option<usize>) -> Result<Self> {
        let model: Self = saved.state()?;
        let Self { basis, solution, .. } = &model;
        let is_sound = |machine: &Machine| {
            machine.support.len() == machine.weights.len()
                && machine.support.iter().all(|&row| row < basis.vectors.norms.len())
        };
        let machines = basis.seen().map_or(1, |seen| pairs(seen.len()).count());
        let fault = if basis.classes_seen.as_ref().map(Vec::len) != classes {
            "its classes are not those of the target"
        } else if basis.origin.len() != features || basis.vectors.x.ncols() != features {
            "its support vectors have other features"
        } else if basis.seen().is_some_and(|seen| seen.is_empty())
            || solution.machines.len() != machines
        {
            "it does not have one machine for each pair of classes"
        } else if !solution.machines.iter().all(is_sound) {
            "its weights do not match its support vectors"
        } else {
            return Ok(model);
        };
        Err(saved.damaged(fault))
    }
}

impl Model for SvmModel {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        check_rows(x, self.basis.origin.len())?;
        let solutions = slice::from_ref(&self.solution);
        self.basis.predict(solutions, x, &Context::new())?.next().expect("one for each solution")
    }

    fn linear(&self) -> Option<&dyn Linear> {
        // With more classes, the machines vote.
        let is_one_sum = self.solution.machines.len() == 1;
        (self.solution.kernel == KernelFunction::Linear && is_one_sum).then_some(self)
    }

    fn resolved(&self, setting: &str) -> Option<f64> {
        self.resolved.get(setting)
    }

    fn save(&self) -> Result<Saved> {
        Saved::new(Self::KIND, self)
    }
}

impl Linear for SvmModel {
    fn equation(&self) -> Equation {
        let (basis, machine) = (&self.basis, &self.solution.machines[0]);
        let mut weights = Array1::zeros(basis.origin.len());
        for (&row, &weight) in machine.support.iter().zip(&machine.weights) {
            weights.scaled_add(weight, &basis.vectors.x.row(row));
        }
        let intercept = machine.intercept - weights.dot(&aview1(&basis.origin));
        Equation::new(weights.insert_axis(Axis(0)), array![intercept])
    }

    fn predict_sums(&self, sums: ArrayView2<f64>) -> Prediction {
        let prediction = self.basis.prediction(sums.nrows(), |row, _| sums[[row, 0]]);
        prediction.with_converged(self.solution.converged)
    }
}

impl Basis {
    fn seen(&self) -> Option<Vec<usize>> {
        self.classes_seen.as_deref().map(seen_classes)
    }

    /// The rows that carry weight in any of the `solutions`, in order.
    pub(super) fn support(&self, solutions: &[DualSolution]) -> Vec<usize> {
        let mut is_used = vec![false; self.vectors.norms.len()];
        for machine in solutions.iter().flat_map(|solution| &solution.machines) {
            machine.support.iter().for_each(|&row| is_used[row] = true);
        }
        (0..is_used.len()).filter(|&row| is_used[row]).collect()
    }

    /// Keeps only the rows of the [`support`](Self::support), and renumbers the `solutions` to match.
    pub(super) fn narrowed(&self, support: &[usize], solutions: &mut [DualSolution]) -> Self {
        let mut new_number = vec![0; self.vectors.norms.len()];
        support.iter().enumerate().for_each(|(number, &row)| new_number[row] = number);
        for machine in solutions.iter_mut().flat_map(|solution| &mut solution.machines) {
            machine.support.iter_mut().for_each(|row| *row = new_number[*row]);
        }
        let (origin, classes_seen) = (self.origin.clone(), self.classes_seen.clone());
        Self { origin, vectors: self.vectors.select(support), classes_seen }
    }

    /// Predicts with each solution. Neighbours that have the same kernel share its values.
    pub(super) fn predict(
        &self,
        solutions: &[DualSolution],
        x: ArrayView2<f64>,
        cx: &Context,
    ) -> Result<impl Iterator<Item = Result<Prediction>>> {
        // A row's scores: one machine's value, or else each class's votes and summed values.
        let seen = self.seen().unwrap_or_default();
        let voters = if seen.len() > 2 { seen.len() } else { 0 };
        let width = (2 * voters).max(1);
        let per_strip = solutions.len() * width;
        let mut scores = vec![[0.0; LANES]; x.nrows().div_ceil(LANES) * per_strip];
        let work = BLOCK * self.vectors.norms.len() * (x.ncols() + 4 * per_strip);
        let blocks = scores.par_chunks_mut(BLOCK / LANES * per_strip).with_min_len(grain(work));
        blocks.enumerate().try_for_each(|(block, scores)| {
            let rows = block * BLOCK..x.nrows().min((block + 1) * BLOCK);
            let queries = Points::from(&x.slice(s![rows, ..]) - &aview1(&self.origin));
            let mut products = self.vectors.against(&queries);
            for (strip, scores) in scores.chunks_mut(per_strip).enumerate() {
                let mut scores = scores.chunks_mut(width);
                for alike in solutions.chunk_by(|a, b| a.kernel == b.kernel) {
                    cx.check()?;
                    let values = products.kernel(alike[0].kernel, strip);
                    for (solution, scores) in alike.iter().zip(&mut scores) {
                        vectorized(
                            #[inline(always)]
                            || solution.score(values, voters, scores),
                        );
                    }
                }
            }
            Ok(())
        })?;
        let rows = x.nrows();
        Ok(solutions.iter().enumerate().map(move |(index, solution)| {
            let score = |row: usize, slot: usize| {
                scores[row / LANES * per_strip + index * width + slot][row % LANES]
            };
            finite(self.prediction(rows, score).with_converged(solution.converged))
        }))
    }

    fn prediction(&self, rows: usize, score: impl Fn(usize, usize) -> f64) -> Prediction {
        match &self.classes_seen {
            Some(all) => classify((rows, all.len()), &seen_classes(all), score),
            None => Prediction::from_values((0..rows).map(|row| score(row, 0)).collect()),
        }
    }
}

impl DualSolution {
    /// Writes the only machine's decision, or the votes and then the summed decisions of `voters`.
    #[inline(always)]
    fn score(&self, kernel: &[Lanes], voters: usize, scores: &mut [Lanes]) {
        if let [only] = &self.machines[..] {
            scores[0] = only.decide(kernel);
        }
        let (votes, sums) = scores.split_at_mut(voters);
        for ((earlier, later), machine) in pairs(voters).zip(&self.machines) {
            let decision = machine.decide(kernel);
            let [earlier_votes, later_votes] =
                votes.get_disjoint_mut([earlier, later]).expect("a pair");
            let [earlier_sums, later_sums] =
                sums.get_disjoint_mut([earlier, later]).expect("a pair");
            for lane in 0..LANES {
                let vote = if decision[lane] >= 0.0 { 1.0 } else { 0.0 };
                later_votes[lane] += vote;
                earlier_votes[lane] += 1.0 - vote;
                later_sums[lane] += decision[lane];
                earlier_sums[lane] -= decision[lane];
            }
        }
    }
}

impl Machine {
    #[inline(always)]
    fn decide(&self, kernel: &[Lanes]) -> Lanes {
        let mut decision = weighted_sum(kernel, &self.support, &self.weights);
        decision.iter_mut().for_each(|value| *value += self.intercept);
        decision
    }
}

/// Labels and margins of this `shape`, from the scores of the classes that were `seen`.
fn classify(
    shape: (usize, usize),
    seen: &[usize],
    score: impl Fn(usize, usize) -> f64,
) -> Prediction {
    let mut margins = Array2::from_elem(shape, UNSEEN_MARGIN);
    let labels = margins.rows_mut().into_iter().enumerate().map(|(row, mut margin)| match *seen {
        [only] => {
            margin[only] = -UNSEEN_MARGIN;
            only
        }
        [earlier, later] => {
            let decision = score(row, 0);
            (margin[earlier], margin[later]) = (-decision, decision);
            if decision >= 0.0 { later } else { earlier }
        }
        _ => {
            let mut best = 0;
            for (i, &class) in seen.iter().enumerate() {
                let (votes, sum) = (score(row, i), score(row, seen.len() + i));
                // The sum is squeezed under a third of a vote, so that it only breaks ties.
                margin[class] = votes + sum / (3.0 * (sum.abs() + 1.0));
                best = if votes > score(row, best) { i } else { best };
            }
            seen[best]
        }
    });
    Prediction::from_labels(labels.collect()).with_margins(margins)
}

//! What the elastic net and logistic regression share: a [`Loss`] on a [`Design`], plus a
//! [`Penalty`], solved for one penalty after another from the strongest down.
//!
//! A [`Problem`] gives gradients and Hessians to both solvers: [`SparsePath`] here, for penalties
//! with an L1 term, and the smooth one in `logistic`.

mod cholesky;
mod descent;
mod design;
mod face;
mod gradient;
mod hessian;
mod loss;
mod problem;
mod sparse;

use std::ops::Range;

use ndarray::{Array2, ArrayRef2, ArrayView2, aview1};
use nestcv_core::catalog::Settings;
use nestcv_core::{
    Description, Emit, Error, ErrorKind, Learner, Param, Prediction, Result, Side, Task,
};
use nestcv_numeric::linalg;

pub(crate) use cholesky::{Cholesky, LARGEST_FACTOR, Root};
pub(crate) use design::{Design, Precision};
pub(crate) use loss::{Loss, Point};
pub(crate) use problem::Problem;
pub(crate) use sparse::SparsePath;

/// Charges `l1 |w| + l2 w² / 2` for each coefficient `w`, against a loss that is summed over rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Penalty {
    pub(crate) l1: f64,
    pub(crate) l2: f64,
}

impl Penalty {
    const NONE: Self = Self { l1: 0.0, l2: 0.0 };

    pub(crate) fn mixed(strength: f64, l1_ratio: f64) -> Self {
        // This zeroes every coefficient as surely as infinity does, and keeps the sums finite.
        let strength = strength.min(1e300);
        Self { l1: strength * l1_ratio, l2: strength * (1.0 - l1_ratio) }
    }

    /// Numbers the candidates' penalties, and puts the strongest first.
    pub(crate) fn in_order(penalties: impl Iterator<Item = Self>) -> Vec<(usize, Self)> {
        let mut path: Vec<_> = penalties.enumerate().collect();
        path.sort_by(|(_, a), (_, b)| b.l1.total_cmp(&a.l1).then(b.l2.total_cmp(&a.l2)));
        path
    }
}

/// When a solver stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stop {
    pub(crate) tol: f64,
    pub(crate) max_iter: usize,
}

impl Stop {
    pub(crate) const DEFAULT: Self = Self { tol: 1e-4, max_iter: 1000 };

    pub(crate) fn read(&mut self, settings: &Settings) -> Result<()> {
        settings.read("tol", &mut self.tol)?;
        settings.read("max_iter", &mut self.max_iter)
    }

    pub(crate) fn validate(self) -> Result<()> {
        crate::Amount::from(self.tol).require_positive("tol")?;
        match self.max_iter {
            0 => Err(Error::setting("max_iter is 0", "use at least 1")),
            _ => Ok(()),
        }
    }

    /// Adds the settings that are not the default.
    pub(crate) fn describe(self, mut description: Description) -> Description {
        if self.tol != Self::DEFAULT.tol {
            description = description.with(Param::new("tol", self.tol));
        }
        if self.max_iter != Self::DEFAULT.max_iter {
            description = description.with(Param::new("max_iter", self.max_iter));
        }
        description
    }
}

pub(crate) fn validate_l1_ratio(l1_ratio: f64) -> Result<()> {
    match l1_ratio {
        0.0..=1.0 => Ok(()),
        _ => Err(Error::setting(format!("l1_ratio is {l1_ratio}"), "use a number from 0 to 1")),
    }
}

pub(crate) fn l1_ratio_param(l1_ratio: f64) -> Param {
    Param::new("l1_ratio", l1_ratio).simpler_when(Side::Higher).within(0.0..=1.0)
}

/// The coefficient of one column of the design in one output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Variable {
    pub(crate) output: usize,
    pub(crate) column: usize,
}

/// The coefficients that are not 0, and an intercept for each output.
pub(crate) struct Solution {
    pub(crate) terms: Vec<(Variable, f64)>,
    pub(crate) intercepts: Vec<f64>,
    pub(crate) converged: bool,
}

impl Solution {
    /// All coefficients, outputs by features.
    pub(crate) fn coefficients(&self, width: usize) -> Array2<f64> {
        let mut coefficients = Array2::zeros((self.intercepts.len(), width));
        for &(Variable { output, column }, value) in &self.terms {
            coefficients[[output, column]] = value;
        }
        coefficients
    }

    /// The margins or values of `x`, rows by outputs.
    pub(crate) fn outputs(&self, x: ArrayView2<f64>) -> Array2<f64> {
        let intercepts = aview1(&self.intercepts);
        if 8 * self.terms.len() > x.ncols() * intercepts.len() {
            return linalg::product(x, self.coefficients(x.ncols()).t()) + intercepts;
        }
        let mut outputs = Array2::zeros((x.nrows(), intercepts.len()));
        for (mut sums, cells) in outputs.rows_mut().into_iter().zip(x.rows()) {
            self.terms.iter().for_each(|(v, value)| sums[v.output] += value * cells[v.column]);
        }
        outputs + intercepts
    }
}

/// Candidates that follow one path, and their places in the grid.
pub(crate) struct Chain<'a, L> {
    pub(crate) places: Vec<usize>,
    pub(crate) candidates: Vec<&'a L>,
}

/// Sorts the valid candidates into chains that are each `alike`, and emits the errors of the rest.
pub(crate) fn chains<'a, L: Learner>(
    grid: &'a [L],
    task: Task,
    emit: &Emit,
    alike: impl Fn(&L, &L) -> bool,
) -> Vec<Chain<'a, L>> {
    let mut chains: Vec<Chain<L>> = Vec::new();
    for (place, candidate) in grid.iter().enumerate() {
        if let Err(error) = candidate.validate(task) {
            emit(place, Err(error));
        } else if let Some(chain) = chains.iter_mut().find(|c| alike(c.candidates[0], candidate)) {
            chain.places.push(place);
            chain.candidates.push(candidate);
        } else {
            chains.push(Chain { places: vec![place], candidates: vec![candidate] });
        }
    }
    chains
}

impl<L> Chain<'_, L> {
    /// Runs `walk`, which emits by position in the chain. If it fails, so do the candidates that it
    /// did not reach.
    pub(crate) fn run(
        &self,
        emit: &Emit,
        walk: impl FnOnce(&mut dyn FnMut(usize, Result<Prediction>)) -> Result<()>,
    ) -> Result<()> {
        let mut waiting: Vec<_> = self.places.iter().copied().map(Some).collect();
        match walk(&mut |at, outcome| emit(waiting[at].take().expect("emitted once"), outcome)) {
            Err(error) if error.kind() != ErrorKind::Cancelled => {
                waiting.into_iter().flatten().for_each(|place| emit(place, Err(error.clone())));
                Ok(())
            }
            ended => ended,
        }
    }
}

/// Whether two mixes of penalties are close enough that each is a good start for the other.
pub(crate) fn similar_mix(one: f64, other: f64) -> bool {
    (20.0 * one).ceil() == (20.0 * other).ceil()
}

/// Cuts a range into pieces of `size`, of which the last may be shorter.
pub(crate) fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}

fn center(numbers: &mut [f64]) {
    let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
    numbers.iter_mut().for_each(|number| *number -= mean);
}

#[inline(always)]
fn row(matrix: &ArrayRef2<f64>, index: usize) -> &[f64] {
    matrix.row(index).to_slice().expect("row-major")
}

#[inline(always)]
fn row_mut(matrix: &mut ArrayRef2<f64>, index: usize) -> &mut [f64] {
    matrix.row_mut(index).into_slice().expect("row-major")
}

//! Minimises `hinge loss + l2 |w|² / 2`, for one `l2 > 0` after another.
//!
//! The loss has a corner, so this is the method of multipliers (Hestenes, 1969). Each round solves a
//! smooth problem in which the corner is rounded off, and is moved so that each row would have its
//! latest slope right on the margin. Once the slopes stay as they are, that is the exact optimum.

use nestcv_core::{Context, Result};

use super::design_matrix::DesignMatrix;
use super::hinge::Hinge;
use super::loss::Loss;
use super::penalty::Penalty;
use super::problem::Problem;
use super::smooth::SmoothPath;
use super::solution::Solution;
use super::stop::Stop;

/// The width of the first round's corner. A narrower one is slower to solve, but gains more.
const FIRST_WIDTH: f64 = 0.2;

/// Each round's width, as a share of the one before.
const NARROWING: f64 = 0.25;

/// A solution that moves from penalty to penalty.
pub(crate) struct HingePath<'a> {
    problem: Problem<'a>,
    hinge: Hinge,
    values: Vec<f64>,
    /// The slope of each row's loss, from 0 to 1.
    slopes: Vec<f64>,
}

impl<'a> HingePath<'a> {
    /// For the rows of this `hinge`, whatever its shape.
    pub(crate) fn new(design: &'a DesignMatrix, mut hinge: Hinge, cx: &'a Context) -> Result<Self> {
        let problem = Problem::new(design, Loss::Hinge(hinge.clone()), cx)?;
        hinge.steepest = 1.0;
        let (values, slopes) = (vec![0.0; design.width() + 1], vec![0.0; design.rows()]);
        Ok(Self { problem, hinge, values, slopes })
    }

    /// Solves until no row's margin is further than `tol` from one that suits its slope.
    pub(crate) fn solve(&mut self, penalty: Penalty, stop: Stop) -> Result<Solution> {
        let mut width = FIRST_WIDTH;
        loop {
            self.hinge.width = width;
            self.hinge.reaches = self.slopes.iter().map(|slope| 1.0 + width * slope).collect();
            self.problem.loss = Loss::Hinge(self.hinge.clone());
            let mut path = SmoothPath::resume(&self.problem, std::mem::take(&mut self.values));
            let solution = path.solve(penalty, Stop { tol: stop.tol / 2.0, ..stop })?;
            let (values, point) = path.into_position();
            self.values = values;

            let mut violation = 0.0_f64;
            let rows = point.residuals.iter().zip(&self.hinge.weights);
            for (slope, (residual, weight)) in self.slopes.iter_mut().zip(rows) {
                let latest = residual.abs() / weight;
                violation = violation.max(width * (latest - *slope).abs());
                *slope = latest;
            }
            if violation <= stop.tol || !solution.converged {
                return Ok(solution);
            }
            width *= NARROWING;
        }
    }
}

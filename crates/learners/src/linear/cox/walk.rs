//! Solves a cohort for one penalty after another.

use ndarray::Array2;
use nestcv_core::{Context, Features, Result};

use super::baseline::Baseline;
use super::cohort::Cohort;
use super::ties::TiedTimes;
use crate::amount::Amount;
use crate::linear::path::{
    DesignMatrix, Intercept, L1Path, Loss, Penalty, Problem, SmoothPath, Solution, Stop,
    resolve_alpha,
};
use crate::linear::row_space::RowSpace;

/// The likelihood is the same whatever is added to every score.
const NO_INTERCEPT: Intercept = Intercept::Penalized { scaling: 0.0 };

/// What one fit is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Candidate {
    pub(super) alpha: Amount,
    pub(super) l1_ratio: f64,
    pub(super) ties: TiedTimes,
    pub(super) stop: Stop,
}

impl Candidate {
    pub(super) fn is_penalized(&self) -> bool {
        self.alpha.resolve(|| 1.0) > 0.0
    }

    pub(super) fn has_l1_term(&self) -> bool {
        self.l1_ratio > 0.0 && self.is_penalized()
    }
}

/// What one fit found.
pub(super) struct Found {
    pub(super) alpha: f64,
    pub(super) solution: Solution,
    pub(super) baseline: Baseline,
}

/// A cohort's features in the forms that the solvers read, which all candidates share.
pub(super) struct Walker<'a> {
    cohort: &'a Cohort,
    design: DesignMatrix<'a>,
    /// Serves the candidates without an L1 term, if the table is wide.
    row_space: Option<RowSpace<'a>>,
    cx: &'a Context,
}

impl<'a> Walker<'a> {
    /// For these `candidates`, and rows `x` to predict.
    pub(super) fn new(
        cohort: &'a Cohort,
        candidates: &[Candidate],
        x: &Features,
        cx: &'a Context,
    ) -> Result<Self> {
        let Cohort { features, moments, .. } = cohort;
        let smooth = candidates.iter().filter(|it| !it.has_l1_term()).count();
        let mut row_space = None;
        if RowSpace::pays(features, smooth) && x.check_dense().is_ok() {
            row_space = Some(RowSpace::new(features, moments, x, cx)?);
        }
        let design = DesignMatrix::for_few_columns(features, moments, cx)?;
        Ok(Self { cohort, design: design.with_intercept(NO_INTERCEPT), row_space, cx })
    }

    /// The space in which the solutions of this candidate are given, unless it is the features'.
    pub(super) fn row_space(&self, candidate: &Candidate) -> Option<&RowSpace<'a>> {
        self.row_space.as_ref().filter(|_| !candidate.has_l1_term())
    }

    /// The coefficients of the features in a `solution` of this candidate, in one row.
    pub(super) fn coefficients(
        &self,
        candidate: &Candidate,
        solution: &Solution,
    ) -> Result<Array2<f64>> {
        match self.row_space(candidate) {
            Some(space) => space.expand(solution.coefficients(space.new_rows.ncols()), self.cx),
            None => Ok(solution.coefficients(self.design.width())),
        }
    }

    /// Solves candidates that have the same `ties`, and an L1 term or none. Each is reported with
    /// its position.
    pub(super) fn walk(
        &self,
        candidates: &[Candidate],
        mut report: impl FnMut(usize, Found),
    ) -> Result<()> {
        let first = &candidates[0];
        let likelihood = self.cohort.likelihood(first.ties);
        let problem_on = |design| Problem::new(design, Loss::Cox(likelihood.clone()), self.cx);
        let mut finish = |design: &DesignMatrix, at: usize, alpha: f64, solution: Solution| {
            let baseline = self.cohort.baseline(&likelihood, &design.scores(&solution))?;
            report(at, Found { alpha, solution, baseline });
            Result::Ok(())
        };

        let problem = problem_on(&self.design)?;
        let mut l1_path = L1Path::new(&problem);
        let alphas: Vec<_> = candidates.iter().map(|it| self.alpha(it, l1_path.l1())).collect();
        let penalties = Penalty::in_order(
            candidates
                .iter()
                .zip(&alphas)
                .map(|(it, alpha)| Penalty::mixed(self.cohort.all_rows * alpha, it.l1_ratio)),
        );
        if first.has_l1_term() {
            for (at, penalty) in penalties {
                let solution = l1_path.solve(penalty, candidates[at].stop)?;
                finish(&self.design, at, alphas[at], solution)?;
            }
            return Ok(());
        }

        let narrow = self.row_space.as_ref().map(|it| it.design().with_intercept(NO_INTERCEPT));
        let problem = problem_on(narrow.as_ref().unwrap_or(&self.design))?;
        let strongest = (penalties[0].1, candidates[penalties[0].0].stop);
        let mut path = SmoothPath::new(&problem, candidates.len(), strongest);
        for (at, penalty) in penalties {
            let solution = solve_smooth(&mut path, &problem, penalty, candidates[at].stop)?;
            finish(problem.design, at, alphas[at], solution)?;
        }
        Ok(())
    }

    /// A candidate's alpha as a number, given the `steepest` slope of the summed loss at 0.
    fn alpha(&self, candidate: &Candidate, steepest: f64) -> f64 {
        resolve_alpha(candidate.alpha, candidate.l1_ratio, steepest, self.cohort.all_rows)
    }
}

/// Takes a path without an L1 term to one `penalty`.
fn solve_smooth(
    path: &mut SmoothPath,
    problem: &Problem,
    penalty: Penalty,
    stop: Stop,
) -> Result<Solution> {
    // A lone row is compared with nothing, so the loss has no curvature to measure steps by.
    if problem.design.rows() == 1 {
        return Ok(problem.solution(&[], &[], true));
    }
    // The solver guesses what way is left from the total curvature. That understates it here, as
    // strong predictors make the rows that are at risk together alike.
    let fine = Stop { tol: stop.tol / 10.0, ..stop };
    if penalty.l2 > 0.0 {
        return path.solve(penalty, fine);
    }
    // Where the likelihood rises for ever, a finer tolerance takes the scores much further.
    let rough = path.solve(penalty, Stop { tol: 100.0 * fine.tol, ..stop })?;
    if !rough.converged {
        return Ok(rough);
    }
    let mut solution = path.solve(penalty, fine)?;
    let (before, after) = (problem.design.scores(&rough), problem.design.scores(&solution));
    solution.converged &=
        before.iter().zip(after).all(|(before, after)| (after - before).abs() < 1.0);
    Ok(solution)
}

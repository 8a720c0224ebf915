//! Minimises `log loss + l2 |w|² / 2` on a wide sparse design, for many `l2` at once, by dual
//! coordinate ascent (Shalev-Shwartz and Zhang, 2013).
//!
//! At the optimum, `w = -Σ residual · row / l2`. So each row keeps a guess of its margin, and `w` is
//! made of the residuals at those guesses. A step changes one row's guess until `w` gives that very
//! margin. Rows of word counts are nearly orthogonal, so a dozen rounds make all guesses true,
//! however weak the penalty.
//!
//! Each output of each penalty has a lane of a vector, so one reading of a row serves them all. A
//! free intercept needs residuals that sum to 0, which the method of multipliers enforces.

mod ascent;
mod rows;
mod step;

use nestcv_core::Result;
use nestcv_numeric::padded::LINE;
use rand_mt::Mt;

use self::ascent::Ascent;
use self::rows::Rows;
use super::penalty::Penalty;
use super::problem::Problem;
use super::stop::Stop;

/// In this many rounds the error must fall to a quarter, or the rows are too alike for this method.
const PATIENCE: usize = 8;

/// Rows that are nearly orthogonal are solved within this many rounds.
const EASY_ROUNDS: f64 = 16.0;

/// Gives `found` the values of all variables for each of the `steps` in turn, until it comes to one
/// that this method does not suit or does not solve.
pub(super) fn walk(
    problem: &Problem,
    steps: &[(Penalty, Stop)],
    mut found: impl FnMut(Vec<f64>),
) -> Result<()> {
    let Some(rows) = Rows::of(problem) else { return Ok(()) };
    // Single precision has no room for a finer tolerance, and `max_iter` counts Newton's steps.
    let suits = |(penalty, stop): &&(Penalty, Stop)| {
        (1e-12..1e12).contains(&penalty.l2)
            && stop.tol >= Stop::DEFAULT.tol
            && stop.max_iter >= Stop::DEFAULT.max_iter
    };
    let steps = &steps[..steps.iter().take_while(suits).count()];
    for group in steps.chunks((LINE / rows.outputs).max(1)) {
        let mut ascent = Ascent::new(&rows, group);
        let solved = solve(problem, &mut ascent, group)?;
        (0..solved).for_each(|at| found(ascent.values(at)));
        if solved < group.len() {
            break;
        }
    }
    Ok(())
}

/// Returns how many of the `steps`, from the first on, are solved. A step is solved when a round
/// finds the guesses within `tol / 4` of the margins.
fn solve(problem: &Problem, ascent: &mut Ascent, steps: &[(Penalty, Stop)]) -> Result<usize> {
    let mut order: Vec<usize> = (0..problem.design.rows()).collect();
    let mut random = Mt::new(0);
    let mut round = || {
        // In a fixed order, the rows take four times as many rounds.
        for last in 1..order.len() {
            order.swap(last, random.next_u32() as usize % (last + 1));
        }
        ascent.round(&order)
    };
    // The first guesses have no residuals yet, so their error says nothing.
    round();
    let mut history: Vec<Vec<f64>> = Vec::new();
    loop {
        problem.cx.check()?;
        let errors = round();
        // The slower the progress, the more one round understates the way that is left.
        let doubt = (history.len() as f64 / EASY_ROUNDS).max(1.0).powi(2);
        let is_solved = |&at: &usize| doubt * errors[at] <= steps[at].1.tol / 4.0;
        let solved = (0..steps.len()).take_while(is_solved).count();
        if solved == steps.len() {
            return Ok(solved);
        }
        let earlier = history.len().checked_sub(PATIENCE).map(|round| history[round][solved]);
        let is_falling = errors[solved] < earlier.unwrap_or(f64::INFINITY) / 4.0;
        if !is_falling {
            return Ok(solved);
        }
        history.push(errors);
    }
}

#[cfg(test)]
mod tests {
    use nestcv_core::{Column, Context, Features};

    use super::super::{DesignMatrix, Intercept, Loss, SmoothPath};
    use super::*;

    const ROWS: usize = 200;

    /// Documents of 20 words each, in runs of so many `copies`.
    fn documents(copies: usize) -> Features {
        let mut entries = Vec::new();
        for row in 0..ROWS {
            let mut random = Mt::new((row / copies) as u32);
            let word = |part: usize| 100 * part + random.next_u32() as usize % (5 + 5 * part);
            entries.extend((0..20).map(word).map(|word| (row, word, 0.25)));
        }
        let columns: Vec<_> = (0..2000).map(|j| Column::numeric(format!("x{j}"))).collect();
        Features::from_entries(ROWS, columns, entries).unwrap()
    }

    /// Checks the margins of each penalty that is solved against Newton's, and counts those.
    fn solved_of_twenty(x: &Features, classes: usize, intercept: Intercept) -> usize {
        let (mut moments, cx) = (x.moments(), Context::new());
        if intercept != Intercept::Free {
            moments.mean.fill(0.0);
        }
        let design = DesignMatrix::for_all_columns(x, &moments).with_intercept(intercept);
        let labels: Vec<f64> = (0..ROWS).map(|row| (row % classes) as f64).collect();
        let weights: Vec<f64> = labels.iter().map(|label| 0.5 + label).collect();
        let totals = (0..classes).map(|k| (0.5 + k as f64) * (ROWS / classes) as f64).collect();
        let problem = Problem::new(&design, Loss::Log { labels, weights, totals }, &cx).unwrap();
        let step = |at| (Penalty::mixed(100.0 / 2_f64.powi(at), 0.0), Stop::DEFAULT);
        let steps: Vec<_> = (0..20).map(step).collect();

        let mut found = Vec::new();
        walk(&problem, &steps, |values| found.push(values)).unwrap();
        let tight = Stop { tol: 1e-8, ..Stop::DEFAULT };
        let mut newton = SmoothPath::new(&problem, steps.len(), (steps[0].0, tight));
        for (values, &(penalty, _)) in found.iter().zip(&steps) {
            let expected = newton.solve(penalty, tight).unwrap().outputs_of(x);
            let margins = problem.solution(&problem.all_variables(), values, true).outputs_of(x);
            let error = (margins - expected).pow2().mean().unwrap().sqrt();
            assert!(error < 3e-5, "{error:e} with {classes} classes at {:e}", penalty.l2);
        }
        found.len()
    }

    #[test]
    fn distinct_documents_are_solved_at_every_penalty() {
        let x = documents(1);
        // Five classes leave a lane over, and twenty need two vectors.
        for classes in [2, 5, 20] {
            assert_eq!(solved_of_twenty(&x, classes, Intercept::Free), 20);
        }
        for scaling in [0.0, 1.0] {
            assert_eq!(solved_of_twenty(&x, 2, Intercept::Penalized { scaling }), 20);
        }
    }

    #[test]
    fn copies_with_other_labels_are_given_up_once_the_penalty_is_weak() {
        let solved = solved_of_twenty(&documents(4), 2, Intercept::Free);
        assert!((5..20).contains(&solved), "{solved}");
    }
}

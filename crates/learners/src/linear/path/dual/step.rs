//! Finds the guess of one row's margins that its own residuals make true, by Newton's method.

use nestcv_numeric::exp::exp_single;

use crate::linear::path::loss::sigmoid;

/// The most Newton steps in one row's guess. Each moves it by 1 at most, so as not to overshoot.
const MOST_STEPS: usize = 16;

/// One row's step, with a cell for each lane in every vector.
pub(super) struct Step {
    /// The row's margins before the step.
    pub(super) margins: Vec<f32>,
    /// How far the margin falls for each unit by which the row's residual rises.
    pub(super) reaches: Vec<f32>,
    /// The loss's derivatives at the guesses.
    pub(super) residuals: Vec<f32>,
    pub(super) curvatures: Vec<f32>,
    /// Room to work in.
    probabilities: Vec<f32>,
    moves: Vec<f32>,
}

impl Step {
    pub(super) fn new(lanes: usize) -> Self {
        let [margins, reaches, residuals, curvatures, probabilities, moves] =
            [(); 6].map(|()| vec![0.0; lanes]);
        Self { margins, reaches, residuals, curvatures, probabilities, moves }
    }

    /// Moves the `guesses` to where they equal the margins, once their residuals replace the `old`.
    #[inline(always)]
    pub(super) fn take(
        &mut self,
        outputs: usize,
        label: usize,
        weight: f32,
        guesses: &mut [f32],
        old: &[f32],
    ) {
        let lanes = guesses.len();
        self.derive(outputs, label, weight, guesses);
        for _ in 0..MOST_STEPS {
            let (margins, reaches) = (&self.margins[..lanes], &self.reaches[..lanes]);
            let (residuals, moves) = (&self.residuals[..lanes], &mut self.moves[..lanes]);
            for k in 0..lanes {
                moves[k] = margins[k] - guesses[k] - reaches[k] * (residuals[k] - old[k]);
            }
            self.divide_by_slope(outputs, weight, lanes);
            let mut is_far = false;
            for (guess, by) in guesses.iter_mut().zip(&self.moves[..lanes]) {
                *guess += by.clamp(-1.0, 1.0);
                is_far |= by.abs() > 0.5;
            }
            self.derive(outputs, label, weight, guesses);
            if !is_far {
                break;
            }
        }
    }

    /// Turns the `moves` from what the guesses lack into Newton's step.
    #[inline(always)]
    fn divide_by_slope(&mut self, outputs: usize, weight: f32, lanes: usize) {
        let (reaches, moves) = (&self.reaches[..lanes], &mut self.moves[..lanes]);
        if outputs == 1 {
            for ((by, reach), curvature) in
                moves.iter_mut().zip(reaches).zip(&self.curvatures[..lanes])
            {
                *by /= 1.0 + reach * curvature;
            }
            return;
        }
        // A softmax's Hessian is a diagonal less an outer product (Sherman and Morrison, 1950).
        let given = reaches.chunks_exact(outputs).zip(self.probabilities.chunks_exact(outputs));
        for (moves, (reaches, probabilities)) in moves.chunks_exact_mut(outputs).zip(given) {
            let share = |k: usize| 1.0 / (1.0 + weight * reaches[k] * probabilities[k]);
            let (mut sum, mut total) = (0.0, 0.0);
            for k in 0..outputs {
                sum += probabilities[k] * share(k) * moves[k];
                total += probabilities[k] * share(k);
            }
            for (k, by) in moves.iter_mut().enumerate() {
                *by = share(k) * *by + (1.0 - share(k)) * sum / total;
            }
        }
    }

    /// Sets the derivatives at the `guesses`. The chance of being wrong is never taken from 1, which
    /// would lose its digits.
    #[inline(always)]
    fn derive(&mut self, outputs: usize, label: usize, weight: f32, guesses: &[f32]) {
        let [residuals, curvatures, probabilities] =
            [&mut self.residuals, &mut self.curvatures, &mut self.probabilities]
                .map(|cells| &mut cells[..guesses.len()]);
        if outputs == 1 {
            for ((&guess, residual), curvature) in guesses.iter().zip(residuals).zip(curvatures) {
                (*residual, *curvature) = sigmoid(label as f32, weight, guess);
            }
            return;
        }
        for (first, guesses) in (0..).step_by(outputs).zip(guesses.chunks_exact(outputs)) {
            let top = guesses.iter().copied().fold(f32::MIN, f32::max);
            probabilities[first..].iter_mut().zip(guesses).for_each(|(to, it)| *to = it - top);
        }
        // Lanes that are left over hold the last call's results, which must not grow.
        probabilities.iter_mut().for_each(|cell| *cell = exp_single(cell.min(0.0)));
        for first in (0..guesses.len() / outputs).map(|at| at * outputs) {
            let odds = &mut probabilities[first..first + outputs];
            let wrong: f32 = odds[..label].iter().chain(&odds[label + 1..]).sum();
            let share = 1.0 / (wrong + odds[label]);
            for (k, probability) in (first..).zip(odds) {
                *probability *= share;
                residuals[k] = weight * *probability;
                curvatures[k] = residuals[k] * (1.0 - *probability);
            }
            residuals[first + label] = -weight * wrong * share;
        }
    }
}

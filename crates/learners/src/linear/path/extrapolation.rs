//! Guesses the solution for a penalty from those for the last few.

use std::collections::VecDeque;

use nestcv_numeric::vectors::add_columns;

/// The solutions that a guess is extrapolated from.
const SOLUTIONS: usize = 4;

/// Recent solutions, latest first, each with its position: the logarithm of its penalty.
#[derive(Default)]
pub(super) struct Trail(VecDeque<(f64, Vec<f64>)>);

impl Trail {
    pub(super) fn remember(&mut self, l2: f64, solution: &[f64]) {
        // Solutions that are close together would magnify their own errors.
        self.0.retain(|(earlier, _)| (earlier - l2.ln()).abs() > 0.05);
        self.0.truncate(SOLUTIONS - 1);
        self.0.push_front((l2.ln(), solution.to_vec()));
    }

    /// The value at `l2` of a polynomial through the solutions that are near enough to trust.
    pub(super) fn extrapolate(&self, l2: f64) -> Option<Vec<f64>> {
        let near = self.0.iter().take_while(|(at, _)| at - l2.ln() < 5.0).count();
        let power = self.power();
        // The Box-Cox transform, which is 0 at the new penalty.
        let place = |i: usize| {
            let distance = self.0[i].0 - l2.ln();
            if power == 0.0 { distance } else { (power * distance).exp_m1() / power }
        };
        let through = |count: usize| {
            let lagrange = |own: usize| -> f64 {
                let others = (0..count).filter(|&other| other != own);
                others.map(|other| place(other) / (place(other) - place(own))).product()
            };
            (0..count).map(|i| (&self.0[i].1[..], [lagrange(i)])).collect::<Vec<_>>()
        };
        // Large weights would magnify the solutions' errors, so a lower degree is then tried.
        let mut fits = (2..=near).rev().map(through);
        let terms = fits.find(|terms| terms.iter().all(|(_, [weight])| weight.abs() < 25.0))?;
        let mut guess = vec![0.0; self.0[0].1.len()];
        add_columns([&mut guess], 0, &terms);
        Some(guess)
    }

    /// The power of the penalty in which the solutions have lately moved at an even pace.
    ///
    /// It is -1 under a strong penalty. Under a weak one it is 1 as they near an unpenalised
    /// optimum, and 0, for the logarithm, if there is none.
    fn power(&self) -> f64 {
        if self.0.len() < 3 {
            return 0.0;
        }
        let pace = |i: usize| {
            let ((late, to), (early, from)) = (&self.0[i], &self.0[i + 1]);
            let squares: f64 = to.iter().zip(from).map(|(to, from)| (to - from).powi(2)).sum();
            squares.sqrt() / (late - early).abs()
        };
        let power = 2.0 * (pace(0) / pace(1)).ln() / (self.0[0].0 - self.0[2].0);
        if power.is_finite() { power.clamp(-1.0, 1.0) } else { 0.0 }
    }
}

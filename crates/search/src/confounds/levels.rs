//! Removes the confounds from a category.
//!
//! A level is read as a series of answers: is it the first level; if not, is it the second; and so
//! on. Each answer is a feature of 0 and 1, which is adjusted as an [`Ordinal`] one. So a row changes
//! its level about as often as it takes to make the levels equally common whatever the confounds.

use std::cmp::Reverse;

use ndarray::{ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::draws::Draws;
use super::ordinal::Ordinal;

/// The most levels that are told apart. Rarer ones count as missing: too little is known of how
/// they depend on the confounds.
const MOST_LEVELS: usize = 100;

/// The level that a categorical cell holds, unless it is missing.
pub(super) fn level_of(cell: f64) -> Option<usize> {
    (!cell.is_nan()).then_some(cell as usize)
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Levels {
    /// In the order in which they are asked about. Having no level is one of them.
    levels: Vec<Option<usize>>,
    /// The question for each but the last.
    questions: Vec<Ordinal>,
}

impl Levels {
    /// Fits the training rows' levels, which are among these `choices`. Their order breaks ties.
    pub(super) fn fit(of_rows: &[Option<usize>], choices: &[usize], axes: ArrayView2<f64>) -> Self {
        let mut counts = vec![0; choices.len()];
        for &level in of_rows.iter().flatten().filter(|&&level| level < choices.len()) {
            counts[level] += 1;
        }
        let mut common: Vec<usize> = choices.iter().copied().filter(|&it| counts[it] > 0).collect();
        common.sort_by_key(|&level| Reverse(counts[level]));
        common.truncate(MOST_LEVELS);
        let of_rows: Vec<_> =
            of_rows.iter().map(|it| it.filter(|it| common.contains(it))).collect();

        // A level in the middle of a confound's range is not linear in it until the others are gone.
        let mut by_distance = Vec::new();
        for level in common.iter().copied().map(Some).chain([None]) {
            let rows: Vec<usize> =
                (0..of_rows.len()).filter(|&row| of_rows[row] == level).collect();
            if let Some(mean) = axes.select(Axis(0), &rows).mean_axis(Axis(0)) {
                by_distance.push((mean.dot(&mean), level));
            }
        }
        by_distance.sort_by(|a, b| b.0.total_cmp(&a.0));
        let levels: Vec<_> = by_distance.into_iter().map(|(_, level)| level).collect();

        let (mut answers, mut questions) = (vec![0.0; of_rows.len()], Vec::new());
        for &level in &levels[..levels.len() - 1] {
            for (answer, &own) in answers.iter_mut().zip(&of_rows) {
                // A row that has said yes is asked no more.
                *answer = if *answer == 0.0 { f64::from(own == level) } else { f64::NAN };
            }
            questions.push(Ordinal::fit(&answers, axes));
        }
        Self { levels, questions }
    }

    /// What a row's level becomes. One that training never saw counts as missing.
    pub(super) fn adjust(&self, level: Option<usize>, axes: &[f64], draws: Draws) -> Option<usize> {
        let position = |level| self.levels.iter().position(|&it| it == level);
        let own = position(level).or(position(None));
        for (asked, question) in self.questions.iter().enumerate() {
            let answer = match own {
                Some(own) if own >= asked => f64::from(own == asked),
                _ => f64::NAN,
            };
            if question.adjust(answer, axes, draws.branch(asked).uniform()) > 0.5 {
                return self.levels[asked];
            }
        }
        self.levels[self.questions.len()]
    }

    /// Whether a loaded one can be applied to a category of so many levels, with so many axes.
    pub(super) fn is_sound(&self, levels: usize, rank: usize) -> bool {
        self.levels.len() == self.questions.len() + 1
            && self.levels.iter().flatten().all(|&level| level < levels)
            && self.questions.iter().all(|question| question.is_sound(rank))
    }
}

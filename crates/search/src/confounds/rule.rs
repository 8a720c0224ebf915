//! Which way the confounds are removed from each feature.

use ndarray::{Array1, ArrayView2, aview1};
use nestcv_core::Column;
use nestcv_numeric::order::sort_key;
use nestcv_numeric::slices::row;
use serde::{Deserialize, Serialize};

use super::draws::Draws;
use super::levels::{Levels, level_of};
use super::linear::Regression;
use super::ordinal::Ordinal;
use super::spread::Spread;

/// A learner can pick out the rows that shared a value, once there are this many, and this share.
const TIED_ROWS: usize = 8;
const TIED_SHARE: f64 = 0.005;

/// With less than this share of its sum of squares left, a feature only repeats the confounds.
const NOTHING_LEFT: f64 = 1e-18;

/// How one feature, or one run of indicators, is adjusted.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Rule {
    /// By subtracting these multiples of the axes.
    Linear(Vec<f64>),
    /// By subtracting these multiples of the axes, and then evening out the spread.
    Scaled(Vec<f64>, Spread),
    /// To this value, as the confounds settle it.
    Constant(f64),
    Ordinal(Ordinal),
    /// By subtracting these multiples of the axes, and then as an ordinal feature.
    Shifted(Vec<f64>, Ordinal),
    Category(Levels),
    /// As one category, for this many neighbouring columns that are its one-hot code.
    Indicators(usize, Levels),
}

impl Rule {
    /// Fits the training `cells` of one of the [runs](super::runs). They have a row a column.
    pub(super) fn fit(cells: ArrayView2<f64>, column: &Column, axes: ArrayView2<f64>) -> Self {
        if cells.nrows() > 1 {
            let marked = cells.columns().into_iter().map(|it| it.iter().position(|&it| it == 1.0));
            let choices: Vec<usize> = (0..cells.nrows()).collect();
            let levels = Levels::fit(&marked.collect::<Vec<_>>(), &choices, axes);
            return Self::Indicators(cells.nrows(), levels);
        }
        let cells = row(&cells, 0);
        let Some(names) = &column.levels else { return Self::for_numbers(cells, axes) };
        // The list of levels was made from all rows, so not even its order may count.
        let mut choices: Vec<usize> = (0..names.len()).collect();
        choices.sort_by_key(|&level| &names[level]);
        let of_rows: Vec<_> = cells.iter().map(|&cell| level_of(cell)).collect();
        Self::Category(Levels::fit(&of_rows, &choices, axes))
    }

    fn for_numbers(cells: &[f64], axes: ArrayView2<f64>) -> Self {
        if cells.iter().any(|cell| cell.is_nan()) {
            return Self::Ordinal(Ordinal::fit(cells, axes));
        }
        let regression = Regression::new(cells, axes);
        let explained = cells.len() as f64 * regression.slopes.dot(&regression.slopes);
        if regression.residuals.dot(&regression.residuals) < NOTHING_LEFT * explained {
            // The rounding error that is left would be standardised into a feature.
            return Self::Constant(cells.iter().sum::<f64>() / cells.len() as f64);
        }
        if has_ties(cells) {
            return Self::Ordinal(Ordinal::fit(cells, axes));
        }
        if regression.looks_free() {
            return Self::Linear(regression.slopes.to_vec());
        }
        // Skewed noise may be added to the confounds' effect, or may multiply it.
        let ordinal = Ordinal::fit(cells, axes);
        let adjusted = |i| ordinal.quantile(cells[i], row(&axes, i), 0.5);
        let if_ordinal = regression.dependence(&Array1::from_shape_fn(cells.len(), adjusted));
        if regression.dependence(&regression.residuals) < if_ordinal {
            let shifted = aview1(cells).to_owned() - axes.dot(&regression.slopes);
            return Self::Shifted(
                regression.slopes.to_vec(),
                Ordinal::fit(&shifted.to_vec(), axes),
            );
        }
        Self::Ordinal(ordinal)
    }

    /// The number of columns that it adjusts.
    pub(super) fn width(&self) -> usize {
        match self {
            Self::Indicators(width, _) => *width,
            Self::Linear(_)
            | Self::Scaled(..)
            | Self::Constant(_)
            | Self::Ordinal(_)
            | Self::Shifted(..)
            | Self::Category(_) => 1,
        }
    }

    /// Adjusts one row's `cells` of its columns.
    pub(super) fn apply(&self, cells: &mut [f64], axes: &[f64], draws: Draws) {
        let shift = |slopes: &[f64]| slopes.iter().zip(axes).map(|(a, b)| a * b).sum::<f64>();
        match self {
            Self::Linear(slopes) => cells[0] -= shift(slopes),
            Self::Scaled(slopes, spread) => {
                cells[0] = spread.even_out(cells[0] - shift(slopes), axes)
            }
            Self::Shifted(slopes, ordinal) => {
                cells[0] = ordinal.adjust(cells[0] - shift(slopes), axes, draws.uniform());
            }
            Self::Constant(value) => cells[0] = *value,
            Self::Ordinal(ordinal) => cells[0] = ordinal.adjust(cells[0], axes, draws.uniform()),
            Self::Category(levels) => {
                let level = levels.adjust(level_of(cells[0]), axes, draws);
                cells[0] = level.map_or(f64::NAN, |level| level as f64);
            }
            Self::Indicators(_, levels) => {
                let level = levels.adjust(cells.iter().position(|&cell| cell == 1.0), axes, draws);
                for (index, cell) in cells.iter_mut().enumerate() {
                    *cell = f64::from(level == Some(index));
                }
            }
        }
    }

    /// Whether a loaded one can be applied from this `column` on, with this many axes.
    pub(super) fn is_sound(&self, column: &Column, rank: usize) -> bool {
        match (self, &column.levels) {
            (Self::Linear(slopes), None) => slopes.len() == rank,
            (Self::Scaled(slopes, spread), None) => slopes.len() == rank && spread.is_sound(rank),
            (Self::Constant(_), None) => true,
            (Self::Ordinal(ordinal), None) => ordinal.is_sound(rank),
            (Self::Shifted(slopes, ordinal), None) => {
                slopes.len() == rank && ordinal.is_sound(rank)
            }
            (Self::Category(levels), Some(names)) => levels.is_sound(names.len(), rank),
            (Self::Indicators(width, levels), None) => *width > 1 && levels.is_sound(*width, rank),
            _ => false,
        }
    }
}

fn has_ties(cells: &[f64]) -> bool {
    let mut sorted: Vec<i64> = cells.iter().copied().map(sort_key).collect();
    sorted.sort_unstable();
    // In a very short table, half of the rows are many.
    let many = TIED_ROWS.min(cells.len() / 2).max((TIED_SHARE * cells.len() as f64) as usize);
    sorted.chunk_by(|a, b| a == b).any(|equal| equal.len() >= many)
}

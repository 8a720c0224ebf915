//! The training columns in sorted order, which is all that a tree needs of them.

use nestcv_core::{Context, Features, Result};
use nestcv_numeric::order::sorted_rows;
use rayon::prelude::*;

/// The columns that are copied out of the row-major table together: one cache line of each row.
const COLUMNS_IN_TILE: usize = 8;

/// One training column, sorted. The values of a categorical column are the levels that occur.
pub(super) struct Ranks {
    /// The distinct values, in rising order, without NaN.
    pub(super) values: Vec<f64>,
    /// Each row's index in `values`, or [`missing`](Self::missing).
    pub(super) ranks: Vec<u32>,
    /// The rows in order of rank.
    pub(super) order: Vec<u32>,
    pub(super) is_categorical: bool,
}

impl Ranks {
    /// The rank of a missing cell, which is above all others.
    pub(super) fn missing(&self) -> u32 {
        self.values.len() as u32
    }

    pub(super) fn new(cells: &[f64], is_categorical: bool) -> Self {
        let order = sorted_rows(cells);
        let mut values = Vec::with_capacity(cells.len());
        let mut ranks = vec![0; cells.len()];
        for &row in &order {
            let cell = cells[row as usize];
            if !cell.is_nan() && values.last() != Some(&cell) {
                values.push(cell);
            }
            ranks[row as usize] = values.len() as u32 - u32::from(!cell.is_nan());
        }
        values.shrink_to_fit();
        Self { values, ranks, order, is_categorical }
    }
}

/// Ranks the columns in parallel, and returns what `keep` makes of each and its number.
pub(super) fn rank_columns<T: Send>(
    features: &Features,
    cx: &Context,
    keep: impl Fn(usize, Ranks) -> T + Sync,
) -> Result<Vec<T>> {
    let rank_tile = |buffer: &mut Vec<f64>, first: usize| {
        let columns = first..features.ncols().min(first + COLUMNS_IN_TILE);
        let tile = features.tile(0..features.nrows(), columns.clone(), buffer);
        let mut kept = Vec::new();
        for (offset, column) in features.columns()[columns.clone()].iter().enumerate() {
            cx.check()?;
            let cells: Vec<_> = tile.chunks_exact(columns.len()).map(|row| row[offset]).collect();
            kept.push(keep(first + offset, Ranks::new(&cells, column.levels.is_some())));
        }
        Ok(kept)
    };
    let firsts = (0..features.ncols()).into_par_iter().step_by(COLUMNS_IN_TILE);
    let tiles: Vec<Vec<T>> = firsts.map_init(Vec::new, rank_tile).collect::<Result<_>>()?;
    Ok(tiles.into_iter().flatten().collect())
}

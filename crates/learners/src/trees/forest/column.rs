//! A training column, as the search for a split reads it.

use crate::trees::ranks::Ranks;

/// A column whose cells are sorted once, so that nodes compare small whole numbers.
pub(super) struct SortedColumn {
    /// The cells in rising order, with the missing ones last.
    cells: Vec<f64>,
    /// Each row's index in `cells`. No two rows share one.
    places: Vec<u32>,
    /// Each row's first index in `cells` that has the same value, unless no two cells are equal.
    tied_ranks: Option<Vec<u32>>,
    has_two_values: bool,
    /// The rank of a missing cell, which is the number of other cells.
    pub(super) missing: u32,
    /// The number of levels that occur, if the column is categorical.
    pub(super) levels: Option<usize>,
}

impl SortedColumn {
    pub(super) fn new(column: Ranks) -> Self {
        let missing_rank = column.missing();
        let Ranks { values, mut ranks, order, is_categorical } = column;
        // A rule lists levels as `u32`. Any other cells can only be cut as numbers.
        let is_level = |&value: &f64| f64::from(value as u32) == value;
        let levels = (is_categorical && values.iter().all(is_level)).then_some(values.len());
        let rows = ranks.len();
        let has_two_values = values.len() == 2 && !ranks.contains(&missing_rank);
        if values.len() == rows {
            return Self {
                cells: values,
                places: ranks,
                tied_ranks: None,
                has_two_values,
                missing: rows as u32,
                levels,
            };
        }
        let mut cells = Vec::with_capacity(rows);
        let mut places = vec![0; rows];
        let (mut previous, mut first_equal) = (0, 0);
        for (place, row) in (0_u32..).zip(order) {
            let rank = ranks[row as usize];
            if rank != previous {
                (previous, first_equal) = (rank, place);
            }
            cells.push(if rank == missing_rank { f64::NAN } else { values[rank as usize] });
            places[row as usize] = place;
            ranks[row as usize] = first_equal;
        }
        let missing = cells.partition_point(|cell| !cell.is_nan()) as u32;
        Self { cells, places, tied_ranks: Some(ranks), has_two_values, missing, levels }
    }

    /// Each row's place in sorted order, with ties broken.
    #[inline(always)]
    pub(super) fn places(&self) -> &[u32] {
        &self.places
    }

    /// Each row's rank: the number of cells below its own.
    #[inline(always)]
    pub(super) fn ranks(&self) -> &[u32] {
        self.tied_ranks.as_ref().unwrap_or(&self.places)
    }

    /// The lower and the upper value, if the column has just two and no missing cell.
    pub(super) fn two_values(&self) -> Option<[f64; 2]> {
        self.has_two_values.then(|| [self.cells[0], self.cells[self.cells.len() - 1]])
    }

    /// Whether these rows differ. There are at least two.
    #[inline(always)]
    pub(super) fn varies_in(&self, rows: &[u32]) -> bool {
        let Some(ranks) = &self.tied_ranks else { return true };
        let first = ranks[rows[0] as usize];
        rows.iter().any(|&row| ranks[row as usize] != first)
    }

    /// Whether any of these rows has a missing cell.
    #[inline(always)]
    pub(super) fn is_missing_in(&self, rows: &[u32]) -> bool {
        let ranks = self.ranks();
        self.missing < ranks.len() as u32
            && rows.iter().any(|&row| ranks[row as usize] == self.missing)
    }

    /// The cells of each rank.
    #[inline(always)]
    pub(super) fn cells(&self) -> &[f64] {
        &self.cells
    }
}

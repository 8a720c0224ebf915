//! Gathering and scaling the cells, all at once or a tile at a time.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView2};
use nestcv_numeric::{prefer_huge_pages, prefetch, vectorized};
use rayon::prelude::*;

use super::{Features, Source};

/// The cells that are worth a task of their own.
pub(super) const TASK_CELLS: usize = 1 << 19;

/// The cells of a table, once they have been asked for.
#[derive(Default)]
pub(super) struct Gathered {
    is_begun: AtomicBool,
    pub(super) cells: OnceLock<Array2<f64>>,
}

impl Features {
    /// The cells, in row-major order. For a sparse table, [check](Self::check_dense) first that
    /// they fit.
    pub fn view(&self) -> ArrayView2<'_, f64> {
        self.whole_source()
            .unwrap_or_else(|| self.gathered.cells.get_or_init(|| self.gather()))
            .view()
    }

    /// The same, gathered by all idle threads. A thread that waits for others takes on other tasks
    /// meanwhile, so the caller must hold no lock.
    #[doc(hidden)]
    pub fn par_view(&self) -> ArrayView2<'_, f64> {
        let Gathered { is_begun, cells } = &*self.gathered;
        // Those tasks may ask for these very cells. Only the first to ask may leave the lock open.
        if self.is_large()
            && self.whole_source().is_none()
            && cells.get().is_none()
            && !is_begun.swap(true, Ordering::Relaxed)
        {
            let gathered = self.par_to_array();
            cells.get_or_init(|| gathered);
        }
        self.view()
    }

    /// A row-major copy of the cells, gathered by all idle threads.
    #[doc(hidden)]
    pub fn par_to_array(&self) -> Array2<f64> {
        if !self.is_large() {
            return self.gather();
        }
        let (rows, columns) = (self.nrows(), self.ncols());
        let height = TASK_CELLS.div_ceil(columns);
        self.new_array(|cells| {
            let tasks = cells.par_chunks_mut(height * columns).enumerate();
            tasks.for_each(|(task, cells)| self.copy_to(cells, task * height..rows, 0..columns));
        })
    }

    fn is_large(&self) -> bool {
        self.nrows() * self.ncols() > 2 * TASK_CELLS
    }

    /// The cells as an owned row-major matrix, copied only if they are shared.
    pub fn into_array(self) -> Array2<f64> {
        if self.whole_source().is_none() {
            return self.gather();
        }
        let Source::Dense(cells) = Arc::unwrap_or_clone(self.source) else { unreachable!() };
        cells
    }

    /// The source, if it is just the cells of this table.
    fn whole_source(&self) -> Option<&Array2<f64>> {
        match &*self.source {
            Source::Dense(cells) if self.rows.is_none() && self.scaling.is_none() => Some(cells),
            _ => None,
        }
    }

    pub(super) fn gather(&self) -> Array2<f64> {
        self.new_array(|cells| self.copy_to(cells, 0..self.nrows(), 0..self.ncols()))
    }

    fn new_array(&self, fill: impl FnOnce(&mut [f64])) -> Array2<f64> {
        let mut cells = vec![0.0; self.nrows() * self.ncols()];
        prefer_huge_pages(&mut cells);
        fill(&mut cells);
        Array2::from_shape_vec((self.nrows(), self.ncols()), cells).expect("whole rows")
    }

    /// A row-major piece of the table, copied into `buffer` from the start of a cache line.
    /// Working through pieces that fit in the cache is faster than a [`view`](Self::view) of a
    /// large table, and needs less memory.
    ///
    /// # Panics
    /// If a range is out of bounds.
    pub fn tile<'a>(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        buffer: &'a mut Vec<f64>,
    ) -> &'a mut [f64] {
        const LINE: usize = 8;
        let len = rows.len() * columns.len();
        buffer.resize(buffer.len().max(len + LINE), 0.0);
        let start = buffer.as_ptr().align_offset(LINE * size_of::<f64>()) % LINE;
        let cells = &mut buffer[start..start + len];
        self.copy_to(cells, rows, columns);
        cells
    }

    /// The same as `dense_row`, for a caller that goes through these `columns` of the rows in turn.
    #[inline(always)]
    pub(super) fn next_row(&self, row: usize, columns: Range<usize>) -> &[f64] {
        // Along a longer row, the processor sees what is coming.
        if columns.len() <= 512 {
            let later = row + if columns.len() <= 64 { 16 } else { 4 };
            if later < self.nrows() {
                prefetch(&self.dense_row(later)[columns.clone()]);
            }
        }
        &self.dense_row(row)[columns]
    }

    /// Writes a row of a table that has no scaling, less the `means`.
    #[inline(always)]
    pub(crate) fn write_centred(&self, row: usize, means: &[f64], centred: &mut [f64]) {
        if self.is_sparse() {
            centred.iter_mut().zip(means).for_each(|(to, mean)| *to = -mean);
            self.sparse_row(row).iter().for_each(|(j, cell)| centred[j] += cell);
            return;
        }
        let cells = self.next_row(row, 0..self.ncols());
        for (to, (cell, mean)) in centred.iter_mut().zip(cells.iter().zip(means)) {
            *to = cell - mean;
        }
    }

    fn copy_to(&self, cells: &mut [f64], rows: Range<usize>, columns: Range<usize>) {
        let copies = cells.chunks_exact_mut(columns.len().max(1)).zip(rows);
        if self.is_sparse() {
            let zeros: Vec<f64> = columns.clone().map(|j| self.scale(j, 0.0)).collect();
            for (copy, row) in copies {
                copy.copy_from_slice(&zeros);
                let stored = self.sparse_row(row);
                let first = stored.indices.partition_point(|&j| (j as usize) < columns.start);
                for (&j, &cell) in stored.indices[first..].iter().zip(&stored.values[first..]) {
                    let Some(to) = copy.get_mut(j as usize - columns.start) else { break };
                    *to = self.scale(j as usize, cell);
                }
            }
            return;
        }
        let Some(scaling) = &self.scaling else {
            for (copy, row) in copies {
                copy.copy_from_slice(self.next_row(row, columns.clone()));
            }
            return;
        };
        let (center, factor) = (&scaling.center[columns.clone()], &scaling.factor[columns.clone()]);
        vectorized(
            #[inline(always)]
            || {
                for (copy, row) in copies {
                    scale(copy, self.next_row(row, columns.clone()), center, factor);
                }
            },
        );
    }
}

#[inline(always)]
fn scale(scaled: &mut [f64], cells: &[f64], center: &[f64], factor: &[f64]) {
    for ((scaled, cell), (center, factor)) in
        scaled.iter_mut().zip(cells).zip(center.iter().zip(factor))
    {
        *scaled = (cell - center) * factor;
    }
}

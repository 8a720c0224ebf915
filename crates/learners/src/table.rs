//! Matrices laid out for vector code.

use nestcv_core::prefer_huge_pages;

use crate::real::Real;

/// The single-precision numbers in a cache line, which is also the widest vector.
pub(crate) const LINE: usize = 16;

/// A matrix whose rows start on a cache line and are padded to whole lines, so that loops over a
/// row have no remainder. The padding is finite and has no meaning.
#[derive(Default)]
pub(crate) struct Table<T = f32> {
    cells: Vec<T>,
    start: usize,
    rows: usize,
    stride: usize,
}

impl<T: Real> Table<T> {
    pub(crate) fn zeros(rows: usize, columns: usize) -> Self {
        let mut table = Self::default();
        table.reshape(rows, columns);
        table
    }

    /// Changes the shape, keeping the memory if it is enough. The cells are left to be overwritten.
    pub(crate) fn reshape(&mut self, rows: usize, columns: usize) {
        (self.rows, self.stride) = (rows, columns.next_multiple_of(LINE));
        let needed = rows * self.stride + LINE;
        if self.cells.len() < needed {
            // Free first, so that the two are never held together.
            self.cells = Vec::new();
            self.cells = vec![T::zero(); needed];
            prefer_huge_pages(&mut self.cells);
            self.start = self.cells.as_ptr().align_offset(LINE * size_of::<f32>()) % LINE;
        }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// The length of a row with its padding.
    pub(crate) fn stride(&self) -> usize {
        self.stride
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> &[T] {
        &self.cells[self.start + row * self.stride..][..self.stride]
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [T] {
        &mut self.cells[self.start + row * self.stride..][..self.stride]
    }

    /// All rows, one after another.
    pub(crate) fn cells_mut(&mut self) -> &mut [T] {
        &mut self.cells[self.start..][..self.rows * self.stride]
    }
}

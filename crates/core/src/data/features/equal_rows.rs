use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Features;
use super::copy::TASK_CELLS;

const FIRST_CELLS: usize = 32;

impl Features {
    /// Each set of two or more rows that have the same bits in every cell. The rows of a set
    /// are in ascending order.
    ///
    /// ```
    /// use nestcv_core::{Features, ndarray::array};
    ///
    /// let x = Features::new(array![[1.0, 2.0], [1.0, 3.0], [1.0, 2.0]])?;
    /// assert_eq!(x.equal_rows(), [[0, 2]]);
    /// # Ok::<(), nestcv_core::Error>(())
    /// ```
    pub fn equal_rows(&self) -> Vec<Vec<usize>> {
        // Long rows mostly differ in their first cells, which spares reading the rest.
        if !self.is_sparse()
            && self.ncols() > 16 * FIRST_CELLS
            && self.select_columns(&Vec::from_iter(0..FIRST_CELLS)).equal_rows().is_empty()
        {
            return Vec::new();
        }
        let hashes = self.row_hashes();

        // Most rows have a slot of this sieve to themselves, which spares them the sorting.
        let mut sieve = vec![[0_u64; 2]; (hashes.len() / 4).next_power_of_two()];
        let last = sieve.len() - 1;
        let slot = |hash: u64| ((hash >> 6) as usize & last, 1 << (hash % 64));
        for (word, bit) in hashes.iter().copied().map(slot) {
            let [once, twice] = &mut sieve[word];
            *twice |= *once & bit;
            *once |= bit;
        }
        let is_shared = |(word, bit): (usize, u64)| sieve[word][1] & bit != 0;
        let mut suspects: Vec<_> =
            hashes.into_iter().zip(0..).filter(|&(hash, _)| is_shared(slot(hash))).collect();
        suspects.sort_unstable();

        let sets = suspects.chunk_by(|a, b| a.0 == b.0 && self.bytes(a.1) == self.bytes(b.1));
        sets.filter(|set| set.len() > 1)
            .map(|set| set.iter().map(|&(_, row)| row).collect())
            .collect()
    }

    /// A hash of the bits of each row. Those of a sparse table are of what it stores, so they
    /// differ from those of the same rows in a dense one.
    pub fn row_hashes(&self) -> Vec<u64> {
        if !self.is_sparse() {
            // Gathered here, and not while other threads wait for it.
            self.view();
        }
        let hash = |row| match self.bytes(row) {
            [[], cells] => xxh3_64(cells),
            [places, cells] => xxh3_64_with_seed(cells, xxh3_64(places)),
        };
        let rows_in_task = (TASK_CELLS / self.ncols().max(1)).clamp(1, 4096);
        (0..self.nrows()).into_par_iter().with_min_len(rows_in_task).map(hash).collect()
    }

    /// The places of a row's cells, if it is sparse, and the cells.
    fn bytes(&self, row: usize) -> [&[u8]; 2] {
        if self.is_sparse() {
            let stored = self.sparse_row(row);
            return [bytemuck::cast_slice(stored.indices), bytemuck::cast_slice(stored.values)];
        }
        let cells = self.view().to_slice().expect("row-major");
        [&[], bytemuck::cast_slice(&cells[row * self.ncols()..][..self.ncols()])]
    }
}

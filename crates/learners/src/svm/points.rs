//! Rows of features, and the distances and kernel values between them.

use ndarray::{Array2, ArrayView2, s};
use nestcv_core::{Context, Features, Result};
use nestcv_numeric::padded::Padded;
use nestcv_numeric::{linalg, prefer_huge_pages, vectorized};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::kernel::{KernelFunction, LANES, Lanes};

/// The rows that go into one matrix product.
pub(super) const BLOCK: usize = 4 * LANES;

/// Rows, measured from an origin, with their squared norms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Array2<f64>", into = "Array2<f64>")]
pub(super) struct Points {
    pub(super) x: Array2<f64>,
    pub(super) norms: Vec<f64>,
}

impl From<Points> for Array2<f64> {
    fn from(points: Points) -> Self {
        points.x
    }
}

impl From<Array2<f64>> for Points {
    fn from(x: Array2<f64>) -> Self {
        let x = if x.is_standard_layout() { x } else { x.as_standard_layout().into_owned() };
        Self { norms: x.rows().into_iter().map(|row| row.dot(&row)).collect(), x }
    }
}

impl Points {
    /// The `rows` of `features` in that order, less the `origin`.
    pub(super) fn gather(features: &Features, rows: &[usize], origin: &[f64]) -> Self {
        let (mut cells, mut buffer) = (Vec::with_capacity(rows.len() * origin.len()), Vec::new());
        prefer_huge_pages(&mut cells);
        for &row in rows {
            let line = features.tile(row..row + 1, 0..origin.len(), &mut buffer);
            cells.extend(line.iter().zip(origin).map(|(cell, origin)| cell - origin));
        }
        Self::from(Array2::from_shape_vec((rows.len(), origin.len()), cells).expect("rectangular"))
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let norms = rows.iter().map(|&row| self.norms[row]).collect();
        let mut x = Array2::zeros((rows.len(), self.x.ncols()));
        for (mut copy, &row) in x.rows_mut().into_iter().zip(rows) {
            copy.assign(&self.x.row(row));
        }
        Self { x, norms }
    }

    /// A typical squared norm. Distances in this unit fit single precision at any scale.
    pub(super) fn unit(&self) -> f64 {
        let mut norms: Vec<f64> = self.norms.iter().copied().filter(|n| n.is_normal()).collect();
        match norms.len() {
            0 => 1.0,
            len => *norms.select_nth_unstable_by(len / 2, f64::total_cmp).1,
        }
    }

    /// Fills `table` with the squared distances between the rows, in multiples of `unit`, as tasks
    /// of at least `grain` blocks.
    pub(super) fn distances(
        &self,
        table: &mut Padded,
        unit: f64,
        grain: usize,
        cx: &Context,
    ) -> Result<()> {
        table.reshape(self.norms.len(), self.norms.len());
        let stride = table.stride();
        let blocks = table.cells_mut().par_chunks_mut(BLOCK * stride).with_min_len(grain);
        blocks.enumerate().try_for_each(|(block, cells)| {
            cx.check()?;
            let (first, end) = (block * BLOCK, block * BLOCK + cells.len() / stride);
            let products = linalg::product(self.rows(first..end), self.rows(0..end).t());
            let products = products.as_slice().expect("row-major").chunks_exact(end);
            vectorized(
                #[inline(always)]
                || {
                    for (i, (row, products)) in
                        (first..).zip(cells.chunks_mut(stride).zip(products))
                    {
                        let (norm, factor) = (self.norms[i], 1.0 / unit);
                        for ((cell, product), other) in
                            row.iter_mut().zip(products).zip(&self.norms)
                        {
                            let distance = ((norm + other - 2.0 * product) * factor) as f32;
                            *cell = if distance > 0.0 { distance } else { 0.0 };
                        }
                        row[i] = 0.0;
                    }
                },
            );
            Ok(())
        })?;
        table.mirror();
        Ok(())
    }

    fn rows(&self, rows: std::ops::Range<usize>) -> ArrayView2<'_, f64> {
        self.x.slice(s![rows, ..])
    }

    /// Prepares to evaluate kernels between these rows and a block of `queries`.
    pub(super) fn against<'a>(&'a self, queries: &Self) -> Products<'a> {
        let (count, mut padded) = (queries.norms.len(), queries.norms.clone());
        padded.resize(count.next_multiple_of(LANES), 0.0);
        let mut products = Array2::zeros((self.norms.len(), padded.len()));
        let unpadded = linalg::as_faer_mut(&mut products).get_mut(.., ..count);
        linalg::write_product(unpadded, self.x.view(), queries.x.t());
        Products {
            products,
            norms: &self.norms,
            query_norms: padded,
            values: vec![[0.0; LANES]; self.norms.len()],
        }
    }
}

/// The dot products of some points with a block of queries, which serve any kernel.
pub(super) struct Products<'a> {
    products: Array2<f64>,
    norms: &'a [f64],
    query_norms: Vec<f64>,
    values: Vec<Lanes>,
}

impl Products<'_> {
    /// The kernel of each point with the queries from `strip * LANES` on.
    pub(super) fn kernel(&mut self, function: KernelFunction, strip: usize) -> &[Lanes] {
        let query_norms = &self.query_norms.as_chunks().0[strip];
        let strips = self.query_norms.len() / LANES;
        let all = self.products.as_slice().expect("row-major").as_chunks().0;
        let products = |point: usize| all[point * strips + strip];
        vectorized(
            #[inline(always)]
            || function.values(products, self.norms, query_norms, &mut self.values),
        );
        &self.values
    }
}

/// The sum of the kernel `values` of the `support` points, each times its weight.
#[inline(always)]
pub(super) fn weighted_sum(values: &[Lanes], support: &[usize], weights: &[f64]) -> Lanes {
    let mut sums = [0.0; LANES];
    for (&point, weight) in support.iter().zip(weights) {
        for (sum, value) in sums.iter_mut().zip(&values[point]) {
            *sum += weight * value;
        }
    }
    sums
}

/// How many tasks of about this many multiplications are worth handing to another thread.
pub(super) fn grain(work: usize) -> usize {
    (1_000_000 / work.max(1)).max(1)
}

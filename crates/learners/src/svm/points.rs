//! Rows of features, and the distances and kernel values between them.

use std::ops::Range;

use faer::MatMut;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, aview1, s};
use nestcv_core::{Context, Features, Result};
use nestcv_numeric::padded::Padded;
use nestcv_numeric::slices::{pieces, row, row_mut};
use nestcv_numeric::{lanes, linalg, prefer_huge_pages, prefetch, vectorized};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::kernel::{KernelFunction, LANES, Lanes};

/// The rows that go into one matrix product.
pub(super) const BLOCK: usize = 4 * LANES;

/// The points that a block is multiplied by at a time, so that the products stay in the cache.
pub(super) const TILE_POINTS: usize = 384;

/// From this many columns for each lane of a vector, a distance takes longer to work out than to
/// copy from across the diagonal. With 8 lanes, copying saved 6% of a fit in 20 columns.
const MIRROR_COLUMNS: usize = 2;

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
        let mut x = features.subset(rows).par_to_array();
        let rows = x.as_slice_mut().expect("row-major").par_chunks_mut(origin.len());
        let centre = |row: &mut [f64]| {
            row.iter_mut().zip(origin).for_each(|(cell, origin)| *cell -= origin);
            aview1(row).dot(&aview1(row))
        };
        let norms = rows.with_min_len(grain(4 * origin.len())).map(centre).collect();
        Self { x, norms }
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let norms = rows.iter().map(|&row| self.norms[row]).collect();
        let mut cells = Vec::with_capacity(rows.len() * self.x.ncols());
        prefer_huge_pages(&mut cells);
        rows.iter().for_each(|&at| cells.extend_from_slice(row(&self.x, at)));
        let x = Array2::from_shape_vec((rows.len(), self.x.ncols()), cells).expect("whole rows");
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

    /// Fills `table` with the squared distances between the rows, in multiples of `unit`, and lets
    /// `finish` change the start of each row, in a way that keeps the table symmetric. `grain` says
    /// how many tasks of a given work to keep together.
    pub(super) fn distances(
        &self,
        table: &mut Padded,
        unit: f64,
        grain: fn(usize) -> usize,
        finish: impl Fn(usize, &mut [f32]) + Sync,
        cx: &Context,
    ) -> Result<()> {
        let (n, p) = self.x.dim();
        table.reshape(n, n);
        let stride = table.stride();
        let mirrors = p >= MIRROR_COLUMNS * lanes();
        // Each task takes the bottom rows of what is left. If they stop at the diagonal, it also
        // takes the columns above them for their mirror image, and leaves the top left square.
        let mut rest =
            ArrayViewMut2::from_shape((n, stride), table.cells_mut()).expect("its shape");
        let mut tasks = Vec::new();
        for first in (0..n).step_by(BLOCK).rev() {
            let (above, band) = rest.split_at(Axis(0), first);
            let (left, image) = above.split_at(Axis(1), if mirrors { first } else { stride });
            tasks.push((first, band, image));
            rest = left;
        }
        let tasks = tasks.into_par_iter().with_min_len(grain(BLOCK * n * p));
        tasks.try_for_each_init(Vec::new, |buffer, (first, mut band, image)| {
            cx.check()?;
            let (rows, end) = (first..first + band.nrows(), band.ncols().min(n));
            for columns in pieces(0..end, TILE_POINTS) {
                self.write_distances(&mut band, rows.clone(), columns, unit, buffer);
            }
            for (i, row) in rows.zip(band.rows_mut()) {
                let row = row.into_slice().expect("row-major");
                row[i] = 0.0;
                row[end..].fill(0.0);
                finish(i, row);
            }
            if mirrors {
                write_transposed(band.view(), image);
            }
            Ok(())
        })
    }

    /// Writes some `columns` of a `band` of `rows` of a table of distances.
    fn write_distances(
        &self,
        band: &mut ArrayViewMut2<f32>,
        rows: Range<usize>,
        columns: Range<usize>,
        unit: f64,
        buffer: &mut Vec<f64>,
    ) {
        buffer.resize(buffer.len().max(rows.len() * columns.len()), 0.0);
        let products = &mut buffer[..rows.len() * columns.len()];
        let matrix = MatMut::from_column_major_slice_mut(products, columns.len(), rows.len());
        linalg::write_product(matrix, self.rows(columns.clone()), self.rows(rows.clone()).t());
        let (lines, factor) = (band.rows_mut().into_iter(), 1.0 / unit);
        let lines = lines.zip(products.chunks_exact(columns.len())).zip(&self.norms[rows]);
        let others = &self.norms[columns.clone()];
        vectorized(
            #[inline(always)]
            || {
                for ((line, products), norm) in lines {
                    let cells = &mut line.into_slice().expect("row-major")[columns.clone()];
                    for ((cell, product), other) in cells.iter_mut().zip(products).zip(others) {
                        let distance = ((norm + other - 2.0 * product) * factor) as f32;
                        *cell = if distance > 0.0 { distance } else { 0.0 };
                    }
                }
            },
        );
    }

    fn rows(&self, rows: Range<usize>) -> ArrayView2<'_, f64> {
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

/// Fills each row of `image` with a column of the `band`, and then with zeros.
fn write_transposed(band: ArrayView2<f32>, mut image: ArrayViewMut2<f32>) {
    let rows: Vec<&[f32]> = (0..band.nrows()).map(|i| row(&band, i)).collect();
    for j in 0..image.nrows() {
        // Its rows are short and far apart, so the processor does not see the next ones coming.
        prefetch(row(&image, (j + 8).min(image.nrows() - 1)));
        let (cells, padding) = row_mut(&mut image, j).split_at_mut(rows.len());
        cells.iter_mut().zip(&rows).for_each(|(cell, row)| *cell = row[j]);
        padding.fill(0.0);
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

//! The training features as the solvers read them: centred, and column by column.

use std::sync::OnceLock;

use ndarray::ArrayView2;
use nestcv_core::{Context, Features, Moments, Result, vectorized};

use super::kernels::{dot, dots};

/// Columns in a panel of the sketch. Their sums fill half of the vector registers.
const PANEL: usize = 64;

/// Centred feature columns, followed by a column of ones for the intercept.
pub(crate) struct Design<'a> {
    rows: usize,
    columns: Vec<OnceLock<Vec<f64>>>,
    /// The length of each column.
    pub(crate) norms: Vec<f64>,
    /// The mean that was taken off each feature.
    pub(crate) means: &'a [f64],
    sketch: Option<Sketch<'a>>,
}

/// All of a wide table in single precision. It shows which few columns are worth gathering.
struct Sketch<'a> {
    features: &'a Features,
    /// Columns of length 1, in panels that are stored row by row.
    panels: Vec<[f32; PANEL]>,
}

impl<'a> Design<'a> {
    /// Takes a row of `columns` for each feature, as it is.
    pub(crate) fn of_columns(columns: ArrayView2<f64>, means: &'a [f64]) -> Self {
        Self::complete(
            columns.ncols(),
            columns.rows().into_iter().map(|c| c.to_vec()).collect(),
            means,
        )
    }

    fn complete(rows: usize, mut columns: Vec<Vec<f64>>, means: &'a [f64]) -> Self {
        columns.push(vec![1.0; rows]);
        let norms = columns.iter().map(|column| dot(column, column).sqrt()).collect();
        let columns = columns.into_iter().map(OnceLock::from).collect();
        Self { rows, columns, norms, means, sketch: None }
    }

    /// Gathers every column.
    pub(crate) fn dense(features: &Features, means: &'a [f64], cx: &Context) -> Result<Self> {
        let (rows, width) = (features.nrows(), features.ncols());
        let mut columns: Vec<_> = (0..width).map(|_| Vec::with_capacity(rows)).collect();
        let mut tile = Vec::new();
        for down in super::pieces(0..rows, 64) {
            cx.check()?;
            for across in super::pieces(0..width, 200) {
                features.tile(down.clone(), across.clone(), &mut tile);
                for (offset, j) in across.clone().enumerate() {
                    let (cells, mean) = (tile.chunks_exact(across.len()), means[j]);
                    columns[j].extend(cells.map(|row| row[offset] - mean));
                }
            }
        }
        Ok(Self::complete(rows, columns, means))
    }

    /// For models that use few columns: those of a wide table are gathered when first asked for.
    pub(crate) fn sparse(
        features: &'a Features,
        moments: &'a Moments,
        cx: &Context,
    ) -> Result<Self> {
        let (rows, width, means) = (features.nrows(), features.ncols(), &moments.mean);
        if width <= rows.max(PANEL) {
            return Self::dense(features, means, cx);
        }
        let mut norms: Vec<f64> = moments.squares.iter().map(|squares| squares.sqrt()).collect();
        let factors: Vec<f64> =
            norms.iter().map(|&n| if n > 0.0 { 1.0 / n } else { 0.0 }).collect();
        let mut panels = Vec::with_capacity(rows * width.div_ceil(PANEL));
        let mut tile = Vec::new();
        for across in super::pieces(0..width, 4 * PANEL) {
            cx.check()?;
            features.tile(0..rows, across.clone(), &mut tile);
            for panel in super::pieces(across.clone(), PANEL) {
                let (means, factors) = (&means[panel.clone()], &factors[panel.clone()]);
                vectorized(
                    #[inline(always)]
                    || {
                        for row in tile.chunks_exact(across.len()) {
                            let mut narrow = [0.0; PANEL];
                            let cells = row[panel.start - across.start..].iter().zip(means);
                            for ((to, (cell, mean)), factor) in
                                narrow.iter_mut().zip(cells).zip(factors)
                            {
                                *to = ((cell - mean) * factor) as f32;
                            }
                            panels.push(narrow);
                        }
                    },
                );
            }
        }
        norms.push((rows as f64).sqrt());
        let mut columns = vec![OnceLock::new(); width];
        columns.push(vec![1.0; rows].into());
        Ok(Self { rows, columns, norms, means, sketch: Some(Sketch { features, panels }) })
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// The number of features, which is also the index of the column of ones.
    pub(crate) fn width(&self) -> usize {
        self.columns.len() - 1
    }

    pub(crate) fn column(&self, j: usize) -> &[f64] {
        self.columns[j].get_or_init(|| {
            let sketch = self.sketch.as_ref().expect("only a sketched design lacks columns");
            let mut cells = Vec::new();
            sketch.features.tile(0..self.rows, j..j + 1, &mut cells);
            cells.iter_mut().for_each(|cell| *cell -= self.means[j]);
            cells
        })
    }

    /// For each feature, a close upper bound on the size of its dot product with `vector`.
    pub(crate) fn bound_products(&self, vector: &[f64], bounds: &mut [f64]) {
        let Some(sketch) = &self.sketch else {
            let columns: Vec<_> = (0..self.width()).map(|j| self.column(j)).collect();
            return dots(&columns, [vector], |j, [product]| bounds[j] = product.abs());
        };
        let length = dot(vector, vector).sqrt();
        // Cells too small to matter become 0, because denormal numbers are slow.
        let narrow =
            |&cell: &f64| if cell.abs() > 1e-20 * length { (cell / length) as f32 } else { 0.0 };
        let unit: Vec<f32> = vector.iter().map(narrow).collect();
        // Twice the most that rounding can do to a dot product of two unit vectors.
        let slack = (self.rows + 2) as f32 * f32::EPSILON;
        let outputs = bounds.chunks_mut(PANEL).zip(self.norms.chunks(PANEL));
        vectorized(
            #[inline(always)]
            || {
                for (panel, (bounds, norms)) in sketch.panels.chunks_exact(self.rows).zip(outputs) {
                    let mut sums = [0.0; PANEL];
                    for (row, weight) in panel.iter().zip(&unit) {
                        sums.iter_mut().zip(row).for_each(|(sum, cell)| *sum += weight * cell);
                    }
                    let cosines = sums.map(|sum| sum.abs() + slack);
                    for ((bound, cosine), norm) in bounds.iter_mut().zip(cosines).zip(norms) {
                        *bound = f64::from(cosine) * norm * length;
                    }
                }
            },
        );
    }
}

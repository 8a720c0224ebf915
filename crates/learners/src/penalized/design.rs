//! The training features as the solvers read them: centred, and column by column.

use std::sync::OnceLock;

use faer::Mat;
use ndarray::ArrayView2;
use nestcv_core::{Context, Features, Moments, Result, vectorized};

use super::kernels::{dot, dots};

/// Columns in a panel of the sketch. Their sums fill half of the vector registers.
const PANEL: usize = 64;

/// Centred feature columns, followed by a column of ones for the intercept.
pub(crate) struct Design<'a> {
    /// Every column, or with a sketch only the ones. faer aligns them for vector loads.
    columns: Mat<f64>,
    sketch: Option<Sketch<'a>>,
    /// The length of each column.
    pub(crate) norms: Vec<f64>,
    /// The mean that was taken off each feature.
    pub(crate) means: &'a [f64],
}

/// All of a wide table in single precision. It shows which few columns are worth gathering.
struct Sketch<'a> {
    features: &'a Features,
    /// Columns of length 1, in panels that are stored row by row.
    panels: Vec<PanelRow>,
    gathered: Vec<OnceLock<Box<Mat<f64>>>>,
}

#[repr(align(64))]
struct PanelRow([f32; PANEL]);

impl<'a> Design<'a> {
    /// Takes a row of `columns` for each feature, as it is.
    pub(crate) fn of_columns(columns: ArrayView2<f64>, means: &'a [f64]) -> Self {
        let (width, rows) = columns.dim();
        let cell = |i, j| if j < width { columns[[j, i]] } else { 1.0 };
        Self::complete(Mat::from_fn(rows, width + 1, cell), means)
    }

    fn complete(columns: Mat<f64>, means: &'a [f64]) -> Self {
        let all = (0..columns.ncols()).map(|j| columns.col_as_slice(j));
        let norms = all.map(|column| dot(column, column).sqrt()).collect();
        Self { columns, sketch: None, norms, means }
    }

    /// Gathers every column.
    pub(crate) fn dense(features: &Features, means: &'a [f64], cx: &Context) -> Result<Self> {
        let (rows, width) = (features.nrows(), features.ncols());
        let mut columns = Mat::ones(rows, width + 1);
        let mut tile = Vec::new();
        for down in super::pieces(0..rows, 128) {
            cx.check()?;
            for across in super::pieces(0..width, 200) {
                features.tile(down.clone(), across.clone(), &mut tile);
                for (offset, j) in across.clone().enumerate() {
                    let (column, mean) = (&mut columns.col_as_slice_mut(j)[down.clone()], means[j]);
                    for (cell, row) in column.iter_mut().zip(tile.chunks_exact(across.len())) {
                        *cell = row[offset] - mean;
                    }
                }
            }
        }
        Ok(Self::complete(columns, means))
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
                            panels.push(PanelRow(narrow));
                        }
                    },
                );
            }
        }
        norms.push((rows as f64).sqrt());
        let sketch = Sketch { features, panels, gathered: vec![OnceLock::new(); width] };
        Ok(Self { columns: Mat::ones(rows, 1), sketch: Some(sketch), norms, means })
    }

    pub(crate) fn rows(&self) -> usize {
        self.columns.nrows()
    }

    /// The number of features, which is also the index of the column of ones.
    pub(crate) fn width(&self) -> usize {
        self.means.len()
    }

    #[inline]
    pub(crate) fn column(&self, j: usize) -> &[f64] {
        let Some(sketch) = &self.sketch else { return self.columns.col_as_slice(j) };
        let Some(gathered) = sketch.gathered.get(j) else { return self.columns.col_as_slice(0) };
        let gather = || {
            let mut cells = Vec::new();
            sketch.features.tile(0..self.rows(), j..j + 1, &mut cells);
            Box::new(Mat::from_fn(cells.len(), 1, |i, _| cells[i] - self.means[j]))
        };
        gathered.get_or_init(gather).col_as_slice(0)
    }

    /// For each feature, a close upper bound on the size of its dot product with `vector`.
    pub(crate) fn bound_products(&self, vector: &[f64], bounds: &mut [f64]) {
        let Some(sketch) = &self.sketch else {
            let columns: Vec<_> = (0..self.width()).map(|j| self.column(j)).collect();
            return dots(&columns, 0, [vector], |j, [product]| bounds[j] = product.abs());
        };
        let length = dot(vector, vector).sqrt();
        // Cells too small to matter become 0, because denormal numbers are slow.
        let narrow =
            |&cell: &f64| if cell.abs() > 1e-20 * length { (cell / length) as f32 } else { 0.0 };
        let unit: Vec<f32> = vector.iter().map(narrow).collect();
        // Twice the most that rounding can do to a dot product of two unit vectors.
        let slack = (self.rows() + 2) as f32 * f32::EPSILON;
        let outputs = bounds.chunks_mut(PANEL).zip(self.norms.chunks(PANEL));
        vectorized(
            #[inline(always)]
            || {
                for (panel, (bounds, norms)) in sketch.panels.chunks_exact(self.rows()).zip(outputs)
                {
                    let mut sums = [0.0; PANEL];
                    for (row, weight) in panel.iter().zip(&unit) {
                        sums.iter_mut().zip(&row.0).for_each(|(sum, cell)| *sum += weight * cell);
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

//! The training features as the solvers read them: centred, and column by column.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use ndarray::{ArrayView2, ArrayViewMut2, Axis};
use nestcv_core::{Context, Features, Moments, Result};
use nestcv_numeric::Real;
use nestcv_numeric::padded::Padded;
use nestcv_numeric::slices::pieces;
use nestcv_numeric::sparse::SparseMatrix;
use nestcv_numeric::vectors::{add_columns, add_scaled, convert, dot, dots};
use nestcv_numeric::{prefer_huge_pages, vectorized};

use super::arrow::Levels;
use super::free_columns::FreeColumns;
use super::intercept::Intercept;
use super::slabs::{each, slab_rows};
use super::solution::Solution;
use crate::linear::nonzeros::centred_sparse;

/// Columns in a panel of the sketch. Their sums fill half of the vector registers.
const PANEL: usize = 64;

/// How finely a pass reads the features. Single precision takes half the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precision {
    Single,
    Double,
}

/// Feature columns less their `means`, followed by a constant column for the intercept.
pub(crate) struct DesignMatrix<'a> {
    /// Where the columns come from, unless they were given as `doubles`.
    features: Option<&'a Features>,
    /// Every column as a row of a table, gathered when first asked for.
    doubles: OnceLock<Padded<f64>>,
    singles: OnceLock<Padded<f32>>,
    /// Whether threads have shared the gathering of one of those.
    has_had_help: AtomicBool,
    sketch: Option<Sketch>,
    /// Every column of a table that is mostly zeros. None is then ever gathered.
    pub(super) sparse: Option<SparseMatrix>,
    levels: OnceLock<Option<Levels>>,
    rows: usize,
    /// The length of each column.
    pub(crate) norms: Vec<f64>,
    /// The mean that was taken off each feature.
    pub(crate) means: &'a [f64],
    pub(super) intercept: Intercept,
    pub(super) free: FreeColumns,
}

/// A type in which a design keeps its columns.
pub(super) trait ColumnType: Real {
    fn column<'a>(design: &'a DesignMatrix, j: usize) -> &'a [Self];
}

impl ColumnType for f32 {
    #[inline]
    fn column<'a>(design: &'a DesignMatrix, j: usize) -> &'a [f32] {
        let table = design.singles.get().unwrap_or_else(|| design.gather_all(&design.singles));
        &table.row(j)[..design.rows]
    }
}

impl ColumnType for f64 {
    #[inline]
    fn column<'a>(design: &'a DesignMatrix, j: usize) -> &'a [f64] {
        let column = match &design.sketch {
            Some(sketch) => sketch.gathered[j]
                .get_or_init(|| design.gather(j..j + 1, design.rows).into())
                .row(0),
            None => {
                design.doubles.get().unwrap_or_else(|| design.gather_all(&design.doubles)).row(j)
            }
        };
        &column[..design.rows]
    }
}

/// All of a wide table in single precision. It shows which few columns are worth gathering.
struct Sketch {
    /// Columns of length 1, in panels that are stored row by row.
    panels: Vec<PanelRow>,
    gathered: Vec<OnceLock<Box<Padded<f64>>>>,
}

#[repr(align(64))]
struct PanelRow([f32; PANEL]);

impl<'a> DesignMatrix<'a> {
    /// Takes a row of `columns` for each feature, as it is.
    pub(crate) fn of_columns(columns: ArrayView2<f64>, means: &'a [f64]) -> Self {
        let (width, rows) = columns.dim();
        let mut doubles = Padded::zeros(width + 1, rows);
        for (j, column) in columns.rows().into_iter().enumerate() {
            doubles.row_mut(j).iter_mut().zip(column).for_each(|(to, from)| *to = *from);
        }
        doubles.row_mut(width)[..rows].fill(1.0);
        let norms = (0..=width).map(|j| dot(doubles.row(j), doubles.row(j)).sqrt()).collect();
        Self { doubles: doubles.into(), ..Self::empty(rows, norms, means) }
    }

    fn empty(rows: usize, norms: Vec<f64>, means: &'a [f64]) -> Self {
        Self {
            features: None,
            doubles: OnceLock::new(),
            singles: OnceLock::new(),
            has_had_help: AtomicBool::new(false),
            sketch: None,
            sparse: None,
            levels: OnceLock::new(),
            rows,
            norms,
            means,
            intercept: Intercept::Free,
            free: FreeColumns::default(),
        }
    }

    /// Puts `free` columns in their places, in a design that was made [`of_columns`](Self::of_columns).
    pub(crate) fn with_free(mut self, free: FreeColumns) -> Self {
        let doubles = self.doubles.get_mut().expect("the columns were given");
        for (index, &place) in free.places.iter().enumerate() {
            free.write(index, doubles.row_mut(place));
        }
        free.write_norms(&mut self.norms);
        Self { free, ..self }
    }

    /// For models that use every column.
    pub(crate) fn for_all_columns(features: &'a Features, moments: &'a Moments) -> Self {
        let mut design = Self::ungathered(features, moments);
        design.sparse = centred_sparse(features, moments).map(|table| {
            let (rows, mut offsets) = design.free.written_into(table);
            offsets.push(design.intercept.cell());
            SparseMatrix::new(rows, offsets)
        });
        design
    }

    fn ungathered(features: &'a Features, moments: &'a Moments) -> Self {
        let (rows, means) = (features.nrows(), &moments.mean);
        let mut norms: Vec<_> =
            moments.squares.iter().chain([&(rows as f64)]).map(|sum| sum.sqrt()).collect();
        let free = FreeColumns::of(features, means);
        free.write_norms(&mut norms);
        Self { features: Some(features), free, ..Self::empty(rows, norms, means) }
    }

    /// Every column, which the first thread to ask for it puts in `kept`.
    fn gather_all<'k, T: Real>(&self, kept: &'k OnceLock<Padded<T>>) -> &'k Padded<T> {
        // A thread that waits for helpers takes up other work, which may ask for this very table.
        // So it must hold no lock meanwhile, and any who come after it get no help.
        let all = || 0..self.width() + 1;
        let height = slab_rows(4 * self.width());
        let has_help = height < self.rows && !self.has_had_help.swap(true, Ordering::Relaxed);
        let early = has_help.then(|| self.gather(all(), height));
        kept.get_or_init(|| early.unwrap_or_else(|| self.gather(all(), self.rows)))
    }

    /// Some `columns`, in slabs of this `height`.
    fn gather<T: Real>(&self, columns: Range<usize>, height: usize) -> Padded<T> {
        let mut table = Padded::zeros(columns.len(), self.rows);
        let Some(features) = self.features else {
            for (at, j) in columns.enumerate() {
                convert(f64::column(self, j), table.row_mut(at));
            }
            return table;
        };
        let shape = (columns.len(), table.stride());
        let cells = ArrayViewMut2::from_shape(shape, table.cells_mut()).expect("whole rows");
        let mut cells = cells.split_at(Axis(1), self.rows).0;
        let slabs = pieces(0..self.rows, height).zip(cells.axis_chunks_iter_mut(Axis(1), height));
        each(slabs.collect(), |(rows, mut slab)| {
            let mut buffer = Vec::new();
            for down in pieces(rows.clone(), 64) {
                for across in pieces(columns.start..columns.end.min(self.width()), 400) {
                    let tile = features.tile(down.clone(), across.clone(), &mut buffer);
                    for (offset, j) in across.clone().enumerate() {
                        let column = slab.row_mut(j - columns.start).into_slice().expect("a row");
                        let (cells, mean) = (&mut column[down.start - rows.start..], self.means[j]);
                        for (cell, row) in cells.iter_mut().zip(tile.chunks_exact(across.len())) {
                            *cell = T::nearest(row[offset] - mean);
                        }
                    }
                }
            }
        });
        for (index, place) in self.free.places.iter().enumerate() {
            if columns.contains(place) {
                self.free.write(index, table.row_mut(place - columns.start));
            }
        }
        if columns.end > self.width() {
            table.row_mut(columns.len() - 1).fill(T::nearest(self.intercept.cell()));
        }
        table
    }

    /// For models that use few columns: those of a wide table are gathered when first asked for.
    pub(crate) fn for_few_columns(
        features: &'a Features,
        moments: &'a Moments,
        cx: &Context,
    ) -> Result<Self> {
        let (rows, width, means) = (features.nrows(), features.ncols(), &moments.mean);
        if width <= rows.max(PANEL) || features.is_mostly_zeros() {
            return Ok(Self::for_all_columns(features, moments));
        }
        let plain = Self::ungathered(features, moments);
        let factors: Vec<f64> =
            plain.norms.iter().map(|&n| if n > 0.0 { 1.0 / n } else { 0.0 }).collect();
        let mut panels = Vec::with_capacity(rows * width.div_ceil(PANEL));
        prefer_huge_pages(&mut panels);
        let mut buffer = Vec::new();
        for across in pieces(0..width, 4 * PANEL) {
            cx.check()?;
            let tile = features.tile(0..rows, across.clone(), &mut buffer);
            for panel in pieces(across.clone(), PANEL) {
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
        let sketch = Sketch { panels, gathered: (0..=width).map(|_| OnceLock::new()).collect() };
        Ok(Self { sketch: Some(sketch), ..plain })
    }

    /// With this kind of intercept. One that is penalised needs `means` of 0.
    pub(crate) fn with_intercept(mut self, intercept: Intercept) -> Self {
        if intercept != Intercept::Free {
            let width = self.width();
            if let Some(doubles) = self.doubles.get_mut() {
                doubles.row_mut(width)[..self.rows].fill(intercept.cell());
            }
            self.norms[width] *= intercept.cell();
            if let Some(table) = &mut self.sparse {
                table.offsets[width] = intercept.cell();
            }
        }
        Self { intercept, ..self }
    }

    /// The number of columns, from the first on, whose coefficients are penalised unless they are
    /// `free`.
    pub(super) fn penalized_columns(&self) -> usize {
        self.width() + usize::from(self.intercept != Intercept::Free)
    }

    /// Its split into levels and other columns, if its Hessian is an arrow.
    pub(super) fn levels(&self) -> Option<&Levels> {
        let table = self.sparse.as_ref()?;
        self.levels.get_or_init(|| Levels::of(table, (self.rows, self.width()))).as_ref()
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// The number of features, which is also the index of the constant column.
    pub(crate) fn width(&self) -> usize {
        self.means.len()
    }

    #[inline]
    pub(crate) fn column(&self, j: usize) -> &[f64] {
        ColumnType::column(self, j)
    }

    /// The margins of the rows under a `solution` with one output, without its intercept.
    pub(crate) fn scores(&self, solution: &Solution) -> Vec<f64> {
        let mut scores = vec![0.0; self.rows];
        let (mut dense, mut of_sparse) = (Vec::new(), vec![0.0; self.width() + 1]);
        for &(variable, value) in &solution.terms {
            match self.free.centred_at(variable.column) {
                Some(centred) => dense.push((centred, [value])),
                None if self.sparse.is_some() => of_sparse[variable.column] = value,
                None => dense.push((self.column(variable.column), [value])),
            }
        }
        add_columns([&mut scores], 0, &dense);
        if let Some(table) = &self.sparse {
            add_scaled(&mut scores, 1.0, &table.times(&of_sparse));
        }
        scores
    }

    /// For each feature, a close upper bound on the size of its dot product with `vector`.
    /// Those that are `known` may be left as they were.
    pub(crate) fn bound_products(&self, vector: &[f64], known: &[bool], bounds: &mut [f64]) {
        if let Some(table) = &self.sparse {
            let products = table.weighted_sum(vector);
            return bounds.iter_mut().zip(products).for_each(|(to, product)| *to = product.abs());
        }
        let Some(sketch) = &self.sketch else {
            let wanted: Vec<_> = (0..self.width()).filter(|&j| !known[j]).collect();
            let columns: Vec<_> = wanted.iter().map(|&j| self.column(j)).collect();
            return dots(&columns, 0, [vector], |at, [product]| bounds[wanted[at]] = product.abs());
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

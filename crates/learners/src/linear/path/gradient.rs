//! One pass over the design: the margins, what the loss makes of them, and the gradient.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{Array2, ArrayViewMut2, Axis};
use nestcv_numeric::Real;
use nestcv_numeric::padded::Padded;
use nestcv_numeric::slices::{pieces, row, row_mut};
use nestcv_numeric::vectors::{Term, add_columns, add_scaled, convert, dots};

use super::design_matrix::{ColumnType, Precision};
use super::loss::{Loss, Point, TILE, Tile};
use super::partial_likelihood::Coupling;
use super::problem::{OutputColumns, Problem};
use super::slabs::{EXPONENTIAL, each, slab_rows};
use super::solution::Variable;

impl Problem<'_> {
    /// The loss where `variables` have these `values` and all others are 0.
    pub(crate) fn evaluate(
        &self,
        variables: &[Variable],
        values: &[f64],
        precision: Precision,
    ) -> Point {
        if self.design.sparse.is_some() || matches!(self.loss, Loss::Cox(_)) {
            return self.evaluate_in_turn(variables, values);
        }
        // Writing the derivatives out can take as long as the pass, and few steps need them.
        let is_brief = precision == Precision::Single && matches!(self.loss, Loss::Log { .. });
        let (outputs, rows) = (self.loss.outputs(), self.design.rows());
        let kept = if is_brief { 0 } else { outputs };
        let mut arrays = [outputs, kept, kept].map(|outputs| Array2::zeros((outputs, rows)));
        let whole = (0..rows, arrays.each_mut().map(|array| array.view_mut()));
        let (gradient, curvature) = match precision {
            Precision::Single => self.pass::<f32>(variables, values, whole),
            Precision::Double => self.pass::<f64>(variables, values, whole),
        };
        let ([margins, residuals, curvatures], coupling) = (arrays, Coupling::default());
        Point { margins, residuals, curvatures, coupling, curvature, gradient, precision }
    }

    /// The `point` with its residuals and curvatures, if its pass left them out.
    pub(super) fn with_derivatives<'p>(&self, point: &'p Point) -> Cow<'p, Point> {
        if !point.curvatures.is_empty() {
            return Cow::Borrowed(point);
        }
        let mut point = point.clone();
        [point.residuals, point.curvatures] = self.derivatives(&mut point.margins);
        Cow::Owned(point)
    }

    /// First all the margins, and then the gradient. A sparse design has no tiles to keep in the
    /// cache, and Cox's loss has no residual until every margin is known.
    fn evaluate_in_turn(&self, variables: &[Variable], values: &[f64]) -> Point {
        let mut margins = self.margins(variables, values);
        let mut coupling = Coupling::default();
        let [residuals, curvatures] = if let Loss::Cox(likelihood) = &self.loss {
            let mut arrays = [(); 2].map(|()| Array2::zeros(margins.dim()));
            let [residuals, curvatures] = arrays.each_mut().map(|array| row_mut(array, 0));
            coupling = likelihood.derive(row(&margins, 0), residuals, curvatures);
            arrays
        } else {
            self.derivatives(&mut margins)
        };
        Point {
            gradient: self.products(variables, &residuals),
            margins,
            residuals,
            curvature: curvatures.sum(),
            curvatures,
            coupling,
            precision: Precision::Double,
        }
    }

    /// The residuals and the curvatures at these `margins`.
    fn derivatives(&self, margins: &mut Array2<f64>) -> [Array2<f64>; 2] {
        let (outputs, rows) = margins.dim();
        let [mut residuals, mut curvatures] = [(); 2].map(|()| Array2::zeros((outputs, rows)));
        let mut all = (0..rows, [margins.view_mut(), residuals.view_mut(), curvatures.view_mut()]);
        each(split(&mut all, slab_rows(EXPONENTIAL * outputs)).collect(), |mut slab| {
            let mut tile = Tile::<f64>::new(outputs, TILE);
            for (rows, mut kept) in split(&mut slab, TILE) {
                for output in 0..outputs {
                    convert(row(&kept[0], output), tile.margins.row_mut(output));
                }
                self.loss.derive(rows, &mut tile);
                keep(&tile, &mut kept);
            }
        });
        [residuals, curvatures]
    }

    /// Reads each tile of rows for the margins, and again for the gradient while it is still in
    /// the cache. Returns the gradient and the total curvature.
    fn pass<T: ColumnType>(
        &self,
        variables: &[Variable],
        values: &[f64],
        mut all: Piece,
    ) -> (Vec<f64>, f64) {
        let groups = self.groups::<T>(variables);
        let alike = groups.windows(2).all(|pair| pair[0].has_columns_of(&pair[1]));
        let (trios, rest) = groups.split_at(if alike { groups.len() / 3 * 3 } else { 0 });
        let singles = Bundle::<T, 1>::each(rest.as_chunks().0, trios.len(), values);
        let trios = Bundle::<T, 3>::each(trios.as_chunks().0, 0, values);
        let tile_rows = self.tile_rows::<T>(variables.len());
        let slabs = split(&mut all, slab_rows(variables.len())).collect();
        let parts = each(slabs, |mut slab| {
            let (mut gradient, mut curvature) = (vec![0.0; variables.len()], 0.0);
            let mut tile = Tile::<T>::new(groups.len(), tile_rows.min(slab.0.len()));
            for (rows, mut kept) in split(&mut slab, tile_rows) {
                tile.margins.cells_mut().fill(T::zero());
                for trio in &trios {
                    trio.add_margins(&rows, &mut tile.margins);
                }
                for single in &singles {
                    single.add_margins(&rows, &mut tile.margins);
                }
                self.loss.derive(rows.clone(), &mut tile);
                for trio in &trios {
                    trio.add_gradient(&rows, &tile.residuals, &mut gradient);
                }
                for single in &singles {
                    single.add_gradient(&rows, &tile.residuals, &mut gradient);
                }
                curvature += tile.curvature(rows.len());
                keep(&tile, &mut kept);
            }
            (gradient, curvature)
        });
        let add = |mut sum: (Vec<f64>, f64), (gradient, curvature): (Vec<f64>, f64)| {
            add_scaled(&mut sum.0, 1.0, &gradient);
            (sum.0, sum.1 + curvature)
        };
        parts.into_iter().reduce(add).expect("there are rows")
    }
}

fn keep<T: Real>(tile: &Tile<T>, kept: &mut [ArrayViewMut2<f64>; 3]) {
    for (from, to) in [&tile.margins, &tile.residuals, &tile.curvatures].into_iter().zip(kept) {
        for output in 0..to.nrows() {
            convert(from.row(output), row_mut(to, output));
        }
    }
}

/// `N` outputs in a row that have the same columns, which are then read once for all of them.
struct Bundle<'a, T, const N: usize> {
    first: usize,
    groups: &'a [OutputColumns<'a, T>; N],
    terms: Vec<Term<'a, T, N>>,
}

impl<'a, T: Real, const N: usize> Bundle<'a, T, N> {
    fn each(groups: &'a [[OutputColumns<'a, T>; N]], first: usize, values: &[f64]) -> Vec<Self> {
        let bundle = |(index, groups): (usize, &'a [OutputColumns<'a, T>; N])| {
            let term = |(i, &column): (usize, &&'a [T])| {
                (column, groups.each_ref().map(|group| T::nearest(values[group.places[i]])))
            };
            let mut terms: Vec<_> = groups[0].columns.iter().enumerate().map(term).collect();
            terms.retain(|(_, weights)| *weights != [T::zero(); N]);
            Self { first: first + index * N, groups, terms }
        };
        groups.iter().enumerate().map(bundle).collect()
    }

    fn add_margins(&self, rows: &Range<usize>, margins: &mut Padded<T>) {
        let stride = margins.stride();
        let mut outputs = margins.cells_mut()[self.first * stride..].chunks_exact_mut(stride);
        let sums = [(); N].map(|()| &mut outputs.next().expect("a row an output")[..rows.len()]);
        add_columns(sums, rows.start, &self.terms);
    }

    fn add_gradient(&self, rows: &Range<usize>, residuals: &Padded<T>, gradient: &mut [f64]) {
        let residuals: [_; N] =
            std::array::from_fn(|k| &residuals.row(self.first + k)[..rows.len()]);
        dots(
            &self.groups[0].columns,
            rows.start,
            residuals,
            #[inline(always)]
            |i, sums| {
                for (group, sum) in self.groups.iter().zip(sums) {
                    gradient[group.places[i]] += sum;
                }
            },
        );
    }
}

/// Some rows, with their margins, residuals and curvatures.
type Piece<'a> = (Range<usize>, [ArrayViewMut2<'a, f64>; 3]);

fn split<'a>((rows, arrays): &'a mut Piece, size: usize) -> impl Iterator<Item = Piece<'a>> {
    let mut chunks = arrays.each_mut().map(|array| array.axis_chunks_iter_mut(Axis(1), size));
    let mut next = move || chunks.each_mut().map(|chunks| chunks.next().expect("rows are left"));
    pieces(rows.clone(), size).map(move |rows| (rows, next()))
}

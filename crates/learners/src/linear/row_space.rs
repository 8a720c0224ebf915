//! Fewer rows than features: with an L2 penalty the coefficients are a combination of the training
//! rows, so the problem is solved in coordinates of the space that those span (Hastie and
//! Tibshirani, 2004). Always-kept columns have no penalty, so they stay as they are, before the axes.

use faer::Par;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use ndarray::{Array2, ArrayView2, Axis, aview1, concatenate};
use nestcv_core::{ColumnRole, Context, Features, Moments, Result};
use nestcv_numeric::cholesky::{LARGEST_FACTOR, PivotedCholesky};
use nestcv_numeric::linalg::{as_faer_mut, with_faer};
use nestcv_numeric::slices::select_columns;

use crate::linear::path::{DesignMatrix, FreeColumns, breakdown};
use crate::linear::wide::{Rotation, Wide};

pub(super) struct RowSpace<'a> {
    axes: Axes<'a>,
    free: FreeColumns,
    /// The coordinates of the training rows, an axis a row, after room for the free columns.
    coordinates: Array2<f64>,
    /// What the design takes off each coordinate, which is 0.
    origin: Vec<f64>,
    /// The coordinates of the rows to predict, an axis a column.
    pub(super) new_rows: Array2<f64>,
}

enum Axes<'a> {
    /// Those that Gram-Schmidt makes of the `pivots` rows, whose coordinates are the `triangle`.
    /// They are never formed: the rows' dot products are enough.
    Implied { wide: Wide<'a>, pivots: Vec<usize>, triangle: Array2<f64> },
    /// For columns so unequal that dot products would lose the small ones.
    Formed(Rotation),
}

impl<'a> RowSpace<'a> {
    /// Whether it takes less time to find than it saves on so many coefficient vectors.
    pub(super) fn pays(features: &Features, vectors: usize) -> bool {
        let rows = features.nrows();
        // Sparse passes soon beat the products of rows, which are dense.
        let is_cheap = !features.is_mostly_zeros() || rows * rows * features.ncols() <= 1 << 26;
        is_cheap
            && rows < features.positions(ColumnRole::Ordinary).len()
            && rows <= LARGEST_FACTOR.min(500 * vectors)
    }

    pub(super) fn new(
        features: &'a Features,
        moments: &Moments,
        x: &Features,
        cx: &Context,
    ) -> Result<Self> {
        let free = FreeColumns::of(features, &moments.mean);
        let wide = Wide::about(features, moments.clone()).ignoring(&free.places)?;
        let (axes, mut coordinates, mut new_rows) = if wide.is_badly_scaled(&[0.0]) {
            let rotation = wide.rotation();
            let (coordinates, new_rows) =
                (rotation.apply(features.view()), rotation.apply(x.view()));
            (Axes::Formed(rotation), coordinates.reversed_axes(), new_rows)
        } else {
            let [products, new_products] = wide.products(x, cx)?;
            let PivotedCholesky { coordinates, pivots } =
                PivotedCholesky::of(products.view()).map_err(breakdown)?;
            let (triangle, mut new_rows) =
                (select_columns(&coordinates, &pivots), select_columns(&new_products, &pivots));
            with_faer(triangle.t(), |lower| {
                solve_lower_triangular_in_place(
                    lower,
                    as_faer_mut(&mut new_rows).transpose_mut(),
                    Par::Seq,
                );
            });
            (Axes::Implied { wide, pivots, triangle }, coordinates, new_rows)
        };
        if !free.places.is_empty() {
            let room = Array2::zeros((free.places.len(), features.nrows()));
            coordinates = concatenate![Axis(0), room, coordinates];
            let means = aview1(&moments.mean).select(Axis(0), &free.places);
            new_rows =
                concatenate![Axis(1), x.view().select(Axis(1), &free.places) - means, new_rows];
        }
        Ok(Self { axes, free, origin: vec![0.0; coordinates.nrows()], coordinates, new_rows })
    }

    /// Those of the training rows, an axis a row, after a row of zeros for each always-kept column.
    pub(super) fn coordinates(&self) -> ArrayView2<'_, f64> {
        self.coordinates.view()
    }

    pub(super) fn design(&self) -> DesignMatrix<'_> {
        DesignMatrix::of_columns(self.coordinates.view(), &self.origin)
            .with_free(self.free.moved_to_front())
    }

    /// Turns rows of coefficients of the axes into coefficients of the features.
    pub(super) fn expand(&self, of_design: Array2<f64>, cx: &Context) -> Result<Array2<f64>> {
        let (of_free, of_axes) = of_design.view().split_at(Axis(1), self.free.places.len());
        let mut coefficients = self.expand_axes(of_axes.as_standard_layout().into_owned(), cx)?;
        for (&place, values) in self.free.places.iter().zip(of_free.columns()) {
            coefficients.column_mut(place).assign(&values);
        }
        Ok(coefficients)
    }

    fn expand_axes(&self, mut of_axes: Array2<f64>, cx: &Context) -> Result<Array2<f64>> {
        match &self.axes {
            Axes::Formed(rotation) => Ok(rotation.coefficients(of_axes.view())),
            Axes::Implied { wide, pivots, triangle } => {
                with_faer(triangle.view(), |upper| {
                    solve_upper_triangular_in_place(
                        upper,
                        as_faer_mut(&mut of_axes).transpose_mut(),
                        Par::Seq,
                    );
                });
                let mut of_rows = Array2::zeros((of_axes.nrows(), self.coordinates.ncols()));
                for (weights, &row) in of_axes.axis_iter(Axis(1)).zip(pivots) {
                    of_rows.column_mut(row).assign(&weights);
                }
                wide.coefficients(of_rows.view(), cx)
            }
        }
    }
}

//! Principal axes: the right singular vectors of the centred training rows.
//!
//! They come from the smaller of the two matrices of cross-products, which is fast but squares the
//! condition number. A few axes of a large table are found without forming that matrix. The rare
//! axes that are too faint come from a singular value decomposition of the rows themselves.

use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::{Par, diag::Diag};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut1, s};
use nestcv_core::{Centred, Context, Dataset, Error, Result};
use nestcv_numeric::lanczos;
use nestcv_numeric::linalg::{self, Eigen, as_faer_mut, with_faer, with_stack};

/// Below this share of the first axis's variance, cross-products keep under half the digits.
const FAINT: f64 = 1e-8;

/// Loadings this close in size are tied, so that rounding error does not decide a sign.
const TIED: f64 = 1e-9;

/// The origin and the leading directions of a table.
pub(crate) struct Axes {
    pub(crate) mean: Array1<f64>,
    /// A unit vector in each row, or zeros for a direction in which the table does not vary.
    pub(crate) components: Array2<f64>,
}

/// How many of the leading axes to keep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Size {
    Count(usize),
    /// The fewest that explain more than this share of the variance.
    Share(f64),
}

impl Size {
    /// The number, given the variance along every axis, from the largest down.
    fn of(self, variances: &[f64]) -> usize {
        let share = match self {
            Self::Count(count) => return count,
            Self::Share(share) => share,
        };
        let wanted = share * variances.iter().map(|variance| variance.max(0.0)).sum::<f64>();
        let mut explained = 0.0;
        for (count, variance) in (1..).zip(variances) {
            explained += variance;
            if explained > wanted {
                return count;
            }
        }
        variances.iter().filter(|&&variance| variance > 0.0).count().max(1)
    }
}

impl Axes {
    /// Enough axes for all the `sizes`, and the number that each stands for. There must be at least
    /// as many rows and columns as any count.
    pub(crate) fn new(train: &Dataset, sizes: &[Size], cx: &Context) -> Result<(Self, Vec<usize>)> {
        let mean = train.moments().mean;
        let centred = Centred { features: train.features(), origin: &mean };
        let most =
            |variances: &[f64]| sizes.iter().map(|size| size.of(variances)).max().unwrap_or(0);
        // A share can only be told from all the variances, which iterating does not give.
        let are_counts = sizes.iter().all(|size| matches!(size, Size::Count(_)));
        let mut found = None;
        if are_counts && lanczos::pays(train.nrows(), train.ncols(), most(&[])) {
            let shape = (train.nrows(), train.ncols());
            found = lanczos::leading(shape, most(&[]), |block| centred.times_scatter(block, cx))?;
        }
        let variances;
        let mut components = if found.is_some() || train.nrows() >= train.ncols() {
            let found = found.map_or_else(|| of_scatter(train, cx), Ok)?;
            variances = found.0.to_vec();
            clear(found, most(&variances))
        } else {
            let found = of_gram(centred, cx)?;
            variances = found.0.to_vec();
            let mut axes = centred.mixes(clear(found, most(&variances)).view(), cx)?;
            axes.rows_mut().into_iter().for_each(|mut axis| axis /= axis.dot(&axis).sqrt());
            axes
        };
        let mean = Array1::from(mean);
        let count = most(&variances);
        if components.nrows() < count {
            cx.check()?;
            // The clear axes stay as they are, so that an axis does not depend on `count`.
            let mut all = from_rows(&(train.features().clone().into_array() - &mean), count)?;
            all.slice_mut(s![..components.nrows(), ..]).assign(&components);
            components = all;
        }
        components.rows_mut().into_iter().for_each(orient);
        Ok((Self { mean, components }, sizes.iter().map(|size| size.of(&variances)).collect()))
    }
}

fn eigen(matrix: ArrayView2<f64>) -> Result<Eigen> {
    let failed =
        || Error::fit("an eigendecomposition did not converge", "standardise the features");
    linalg::eigen(matrix).ok_or_else(failed)
}

/// The leading eigenvectors, at most `count`, that are not faint.
fn clear((values, vectors): Eigen, count: usize) -> Array2<f64> {
    let clear = values.iter().take(count).take_while(|&&value| value > FAINT * values[0]).count();
    vectors.slice(s![..clear, ..]).to_owned()
}

fn of_scatter(train: &Dataset, cx: &Context) -> Result<Eigen> {
    let (features, products) = (train.ncols(), train.scatter(cx)?.products);
    cx.check()?;
    eigen(products.slice(s![..features, ..features]))
}

fn of_gram(centred: Centred, cx: &Context) -> Result<Eigen> {
    let [gram, _] = centred.row_products(&centred.features.subset(&[]), cx)?;
    cx.check()?;
    eigen(gram.view())
}

fn from_rows(centred: &Array2<f64>, count: usize) -> Result<Array2<f64>> {
    let (rows, columns) = centred.dim();
    let mut values = Diag::zeros(rows.min(columns));
    let mut axes = Array2::zeros((rows.min(columns), columns));
    let (no, thin) = (ComputeSvdVectors::No, ComputeSvdVectors::Thin);
    let scratch = svd::svd_scratch::<f64>(rows, columns, no, thin, Par::Seq, Default::default());
    with_faer(centred.view(), |centred| {
        with_stack(scratch, |stack| {
            let axes = Some(as_faer_mut(&mut axes).transpose_mut());
            svd::svd(centred, values.as_mut(), None, axes, Par::Seq, stack, Default::default())
        })
    })
    .map_err(|_| Error::fit("the principal axes were not found", "standardise the features"))?;
    // Centring uses up one row. Past the rank, a direction would be arbitrary.
    let noise = values[0] * rows.max(columns) as f64 * f64::EPSILON;
    let rank = (0..count.min(rows - 1)).take_while(|&axis| values[axis] > noise).count();
    axes.slice_mut(s![rank.., ..]).fill(0.0);
    Ok(axes.slice(s![..count, ..]).to_owned())
}

/// Makes the largest loading positive, or the first of several.
fn orient(mut axis: ArrayViewMut1<f64>) {
    let largest = axis.fold(0.0, |largest, loading| loading.abs().max(largest));
    let leading = axis.iter().find(|loading| loading.abs() >= largest * (1.0 - TIED));
    if leading.is_some_and(|&loading| loading < 0.0) {
        axis *= -1.0;
    }
}

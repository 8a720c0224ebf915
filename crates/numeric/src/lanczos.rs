//! The leading eigenvectors of `AᵀA` without forming it, by block Lanczos with full
//! reorthogonalisation (Golub and Underwood, 1977). It runs until they are exact to rounding.

use ndarray::{Array2, ArrayView2, Axis, s};

use crate::linalg::{Eigen, eigen, product, with_faer};

/// Vectors in a block beyond those wanted. They hasten the last of those.
const SPARE: usize = 4;

/// Whether `count` eigenvectors are likely to come sooner this way than from a full decomposition.
pub fn pays(rows: usize, columns: usize, count: usize) -> bool {
    let (short, long) = (rows.min(columns), rows.max(columns));
    short >= 25 * (count + SPARE) && long <= 20 * short
}

/// The `count` largest eigenvalues and a row for each one's vector, unless they are slow to settle.
/// Nor does it choose between tied ones, as its choice would depend on `count`.
///
/// `A` has so many `rows` and columns, and `multiply` gives a block of row vectors times `AᵀA`.
pub fn leading<E>(
    (rows, size): (usize, usize),
    count: usize,
    multiply: impl Fn(ArrayView2<f64>) -> Result<Array2<f64>, E>,
) -> Result<Option<Eigen>, E> {
    // Any start will do that has a part along every eigenvector.
    let scrambled = |(i, j)| ((i * size + j + 1) as f64).powi(2).sin();
    let mut block = Array2::from_shape_fn((count + SPARE, size), scrambled);
    let (mut basis, mut images) = (Array2::zeros((0, size)), Array2::zeros((0, size)));
    let mut next_trial = 3 * block.nrows();
    while basis.nrows() < rows.min(size) / 2 {
        // The second time removes what rounding left of the first.
        block = orthonormal(&orthonormal(&block, &basis), &basis);
        if product(block.view(), basis.t()).iter().any(|overlap| overlap.abs() > 1e-13) {
            break;
        }
        basis.append(Axis(0), block.view()).expect("rows of one length");
        block = multiply(block.view())?;
        images.append(Axis(0), block.view()).expect("rows of one length");
        if basis.nrows() < next_trial {
            continue;
        }
        next_trial = basis.nrows() * 5 / 4;
        let Some((values, mixes)) = eigen(product(basis.view(), images.t()).view()) else { break };
        let mixes = mixes.slice(s![..count, ..]);
        let (vectors, mapped) = (product(mixes, basis.view()), product(mixes, images.view()));
        let is_settled = |i: usize| {
            let error = (&mapped.row(i) - &vectors.row(i) * values[i]) / values[0];
            error.dot(&error).sqrt() <= (1e-11 * values[i] / values[0]).max(1e-14)
        };
        if (0..count).all(is_settled) {
            let are_apart = (0..count).all(|i| values[i + 1] < (1.0 - 1e-5) * values[i]);
            return Ok(are_apart.then(|| (values.slice_move(s![..count]), vectors)));
        }
    }
    Ok(None)
}

/// Orthonormal rows that span what the `block` adds to the `basis`.
fn orthonormal(block: &Array2<f64>, basis: &Array2<f64>) -> Array2<f64> {
    let new = block - product(product(block.view(), basis.t()).view(), basis.view());
    let q = with_faer(new.t(), |columns| columns.qr().compute_thin_Q());
    Array2::from_shape_fn(new.dim(), |(i, j)| q[(j, i)])
}

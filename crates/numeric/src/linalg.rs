//! Matrix products and decompositions on ndarray's types, by faer.
//!
//! All of them run on the calling thread: folds are the unit of parallel work, and the bits of a
//! result must not depend on the number of threads.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par};
use ndarray::{Array1, Array2, ArrayRef2, ArrayView2};

/// The worst condition number at which double precision still gives eight digits: times the
/// machine epsilon, it is 2e-9.
pub const WORST_CONDITION: f64 = 1e7;

/// Eigenvalues, largest first, and an eigenvector a row.
pub type Eigen = (Array1<f64>, Array2<f64>);

/// Calls `with` on faer's view of `matrix`, which is copied only if it is not contiguous.
pub fn with_faer<T>(matrix: ArrayView2<f64>, with: impl FnOnce(MatRef<f64>) -> T) -> T {
    let (rows, columns) = matrix.dim();
    if let Some(cells) = matrix.reversed_axes().to_slice() {
        return with(MatRef::from_column_major_slice(cells, rows, columns));
    }
    let row_major = matrix.as_standard_layout();
    with(MatRef::from_row_major_slice(row_major.as_slice().expect("row-major"), rows, columns))
}

/// faer's mutable view of a row-major matrix.
///
/// # Panics
/// If the matrix has another layout.
pub fn as_faer_mut(matrix: &mut ArrayRef2<f64>) -> MatMut<'_, f64> {
    let (rows, columns) = matrix.dim();
    let cells = matrix.as_slice_mut().expect("row-major");
    MatMut::from_column_major_slice_mut(cells, columns, rows).transpose_mut()
}

/// Calls `work` with scratch memory of the size that a faer routine asks for.
pub fn with_stack<T>(size: StackReq, work: impl FnOnce(&mut MemStack) -> T) -> T {
    work(MemStack::new(&mut MemBuffer::new(size)))
}

/// The row-major matrix product `a b`.
///
/// ```
/// use ndarray::array;
/// use nestcv_numeric::linalg::product;
///
/// let a = array![[1.0, 2.0], [3.0, 4.0]];
/// assert_eq!(product(a.view(), a.t()), array![[5.0, 11.0], [11.0, 25.0]]);
/// ```
pub fn product(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
    let mut result = Array2::zeros((a.nrows(), b.ncols()));
    write_product(as_faer_mut(&mut result), a, b);
    result
}

/// Overwrites `result` with `a b`.
pub fn write_product(result: MatMut<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    multiply(result, Accum::Replace, a, b);
}

/// Adds `a b` to the row-major `sum`.
pub fn add_product(sum: &mut ArrayRef2<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    multiply(as_faer_mut(sum), Accum::Add, a, b);
}

fn multiply(result: MatMut<f64>, how: Accum, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    with_faer(a, |a| with_faer(b, |b| matmul(result, how, a, b, 1.0, Par::Seq)));
}

/// Adds `a aᵀ` to the lower triangle of the row-major `sum`, in half the time of a full product.
pub fn add_gram(sum: &mut ArrayRef2<f64>, a: ArrayView2<f64>) {
    use BlockStructure::{Rectangular, TriangularUpper};
    // faer is fastest on column-major results, and the transpose of `sum` is one.
    let sum = as_faer_mut(sum).transpose_mut();
    with_faer(a, |a| {
        let (add, b) = (Accum::Add, a.transpose());
        triangular::matmul(
            sum,
            TriangularUpper,
            add,
            a,
            Rectangular,
            b,
            Rectangular,
            1.0,
            Par::Seq,
        );
    });
}

/// The products of the `rows` with each other.
pub fn gram(rows: ArrayView2<f64>) -> Array2<f64> {
    let mut gram = Array2::zeros((rows.nrows(), rows.nrows()));
    add_gram(&mut gram, rows);
    mirror(&mut gram);
    gram
}

/// Copies the lower triangle of a square matrix onto the upper one.
pub fn mirror(matrix: &mut Array2<f64>) {
    for i in 0..matrix.nrows() {
        for j in 0..i {
            matrix[[j, i]] = matrix[[i, j]];
        }
    }
}

/// The eigendecomposition of a symmetric matrix, unless it does not converge. Only the lower
/// triangle is read.
pub fn eigen(matrix: ArrayView2<f64>) -> Option<Eigen> {
    use faer::linalg::evd;

    let n = matrix.nrows();
    let mut values = faer::diag::Diag::zeros(n);
    let mut vectors = faer::Mat::zeros(n, n);
    let wanted = evd::ComputeEigenvectors::Yes;
    let scratch = evd::self_adjoint_evd_scratch::<f64>(n, wanted, Par::Seq, Default::default());
    with_faer(matrix, |matrix| {
        with_stack(scratch, |stack| {
            let (values, vectors) = (values.as_mut(), Some(vectors.as_mut()));
            evd::self_adjoint_evd(matrix, values, vectors, Par::Seq, stack, Default::default())
        })
    })
    .ok()?;
    Some((
        Array1::from_shape_fn(n, |i| values[n - 1 - i]),
        Array2::from_shape_fn((n, n), |(i, j)| vectors[(j, n - 1 - i)]),
    ))
}

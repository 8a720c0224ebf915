//! The forms in which programs hold their numbers.
//!
//! An owned `Array2` and an owned list of values have one impl each, for `f64`. That is what lets
//! the compiler infer the type of `cells.push(text.parse()?)` from the call that takes the cells.

use ndarray::{Array2, ArrayBase, ArrayView1, ArrayView2, Data, Ix2};

use crate::{Error, Result, limits};

/// Rows of features. The cells are `f64`, or a type that fits it such as `f32` or `i32`.
///
/// | Form | |
/// |---|---|
/// | `Array2<f64>` | Taken as it is, with no copy |
/// | `&array`, `array.view()` | Any layout. Pass an array of `f32` in this way |
/// | `Vec<Vec<_>>`, a reference to one, `[[_; N]; M]` | A list of rows |
/// | `(&cells, (rows, columns))` | A slice, or whatever else lends its cells row by row, such as an array of another ndarray |
///
/// ```
/// use nestcv_core::{IntoMatrix, ndarray::array};
///
/// let flat: &[f32] = &[1.0, 2.0, 3.0, 4.0];
/// assert_eq!((flat, (2, 2)).into_matrix()?, array![[1.0, 2.0], [3.0, 4.0]]);
/// assert!(vec![vec![1.0, 2.0], vec![3.0]].into_matrix().is_err());
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    note = "lend an array whose cells are not `f64`: `&x`",
    note = "for another version of ndarray, give `(&x, x.dim())`"
)]
pub trait IntoMatrix {
    /// The cells in double precision, or an error if they do not make whole rows.
    fn into_matrix(self) -> Result<Array2<f64>>;
}

impl IntoMatrix for Array2<f64> {
    fn into_matrix(self) -> Result<Array2<f64>> {
        Ok(self)
    }
}

impl<T: Copy + Into<f64>> IntoMatrix for ArrayView2<'_, T> {
    fn into_matrix(self) -> Result<Array2<f64>> {
        limits::CELLS.check(self.len())?;
        Ok(self.mapv(T::into))
    }
}

impl<S: Data<Elem: Copy + Into<f64>>> IntoMatrix for &ArrayBase<S, Ix2> {
    fn into_matrix(self) -> Result<Array2<f64>> {
        self.view().into_matrix()
    }
}

impl<T: Copy + Into<f64>> IntoMatrix for &[Vec<T>] {
    fn into_matrix(self) -> Result<Array2<f64>> {
        let columns = self.first().map_or(0, Vec::len);
        if let Some(row) = self.iter().position(|row| row.len() != columns) {
            let problem =
                format!("row {row} has length {}, but row 0 has {columns}", self[row].len());
            return Err(Error::data(problem, "give every cell, with NaN for a missing one"));
        }
        limits::CELLS.check(self.len() * columns)?;
        Ok(Array2::from_shape_fn((self.len(), columns), |(row, j)| self[row][j].into()))
    }
}

impl<T: Copy + Into<f64>> IntoMatrix for &Vec<Vec<T>> {
    fn into_matrix(self) -> Result<Array2<f64>> {
        self.as_slice().into_matrix()
    }
}

impl<T: Copy + Into<f64>> IntoMatrix for Vec<Vec<T>> {
    fn into_matrix(self) -> Result<Array2<f64>> {
        self.as_slice().into_matrix()
    }
}

impl<T: Copy + Into<f64>, const N: usize, const M: usize> IntoMatrix for [[T; N]; M] {
    fn into_matrix(self) -> Result<Array2<f64>> {
        (self.as_flattened(), (M, N)).into_matrix()
    }
}

impl<'a, C: ?Sized, T: Copy + Into<f64> + 'a> IntoMatrix for (&'a C, (usize, usize))
where
    &'a C: IntoIterator<Item = &'a T>,
{
    fn into_matrix(self) -> Result<Array2<f64>> {
        let (cells, (rows, columns)) = self;
        limits::CELLS.check(rows.saturating_mul(columns))?;
        let cells = cells.into_values();
        let problem = format!("{} cells are not {rows} rows by {columns} columns", cells.len());
        Array2::from_shape_vec((rows, columns), cells)
            .map_err(|_| Error::data(problem, "give the shape as (rows, columns)"))
    }
}

/// A number for each row: anything that yields `f64`, or a borrowed slice, vector or array of a
/// type that fits `f64`. `Item` is what it yields, and is inferred.
///
/// ```
/// use nestcv_core::IntoValues;
///
/// assert_eq!((&[1.0_f32, 2.0]).into_values(), (1..3).map(f64::from).into_values());
/// ```
#[diagnostic::on_unimplemented(note = "lend values that are not `f64`: `&y`")]
pub trait IntoValues<Item> {
    /// The numbers in double precision.
    fn into_values(self) -> Vec<f64>;
}

impl<I: IntoIterator<Item = f64>> IntoValues<f64> for I {
    fn into_values(self) -> Vec<f64> {
        self.into_iter().collect()
    }
}

impl<'a, C: ?Sized, T: Copy + Into<f64>> IntoValues<&'a T> for &'a C
where
    &'a C: IntoIterator<Item = &'a T>,
{
    fn into_values(self) -> Vec<f64> {
        self.into_iter().map(|&value| value.into()).collect()
    }
}

impl<'a, T: Copy + Into<f64>> IntoValues<&'a T> for ArrayView1<'a, T> {
    fn into_values(self) -> Vec<f64> {
        self.iter().map(|&value| value.into()).collect()
    }
}

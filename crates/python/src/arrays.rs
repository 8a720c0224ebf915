//! Matrices, targets and splits, to and from NumPy arrays.

use std::sync::Arc;

use nestcv::ndarray::{
    Array2, ArrayView, ArrayView1, ArrayView2, ArrayViewMut2, Dimension, Ix1, Ix2, s,
};
use nestcv::{Column, Error, Features, Result, Split, Target, limits};
use nestcv_numeric::prefer_huge_pages;
use numpy::{Element, PyArray1, PyReadonlyArray, PyUntypedArrayMethods, ToPyArray};
use pyo3::prelude::*;
use rayon::prelude::*;

/// Rows copied by one task: enough to use whole cache lines of a column-major source.
const COPY_ROWS: usize = 32;

pub(crate) type Cells<'py> = Aligned<'py, f64, Ix2>;
pub(crate) type Numbers<'py> = Aligned<'py, f64, Ix1>;
pub(crate) type Positions<'py> = Aligned<'py, isize, Ix1>;

/// An array that Rust may read. One that came over a network can lie at any address, and is copied.
pub(crate) struct Aligned<'py, T: Element, D: Dimension>(PyReadonlyArray<'py, T, D>);

impl<'a, 'py, T: Element + 'py, D: Dimension + 'py> FromPyObject<'a, 'py> for Aligned<'py, T, D> {
    type Error = PyErr;

    fn extract(given: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        let array: PyReadonlyArray<T, D> = given.extract()?;
        Ok(Self(if array.is_aligned() { array } else { given.call_method0("copy")?.extract()? }))
    }
}

impl<T: Element, D: Dimension> Aligned<'_, T, D> {
    pub(crate) fn as_array(&self) -> ArrayView<'_, T, D> {
        self.0.as_array()
    }
}

/// Python's `Cells`: an array, or SciPy's compressed rows.
#[derive(FromPyObject)]
pub(crate) enum Matrix<'py> {
    Dense(Cells<'py>),
    Sparse {
        shape: (usize, usize),
        indptr: Indices<'py>,
        indices: Indices<'py>,
        data: Numbers<'py>,
    },
}

/// SciPy keeps indices in 32 bits where they fit.
#[derive(FromPyObject)]
pub(crate) enum Indices<'py> {
    Narrow(Aligned<'py, i32, Ix1>),
    Wide(Aligned<'py, i64, Ix1>),
}

impl Indices<'_> {
    fn to_vec(&self) -> Vec<usize> {
        match self {
            Self::Narrow(all) => all.as_array().iter().map(|&index| index as usize).collect(),
            Self::Wide(all) => all.as_array().iter().map(|&index| index as usize).collect(),
        }
    }
}

impl Matrix<'_> {
    /// What can be read while Python goes on.
    pub(crate) fn lend(&self) -> LentMatrix<'_> {
        match self {
            Self::Dense(cells) => LentMatrix::Dense(cells.as_array()),
            Self::Sparse { shape, indptr, indices, data } => {
                let (starts, indices) = (indptr.to_vec(), indices.to_vec());
                LentMatrix::Sparse { shape: *shape, starts, indices, values: data.as_array() }
            }
        }
    }
}

pub(crate) enum LentMatrix<'a> {
    Dense(ArrayView2<'a, f64>),
    Sparse {
        shape: (usize, usize),
        starts: Vec<usize>,
        indices: Vec<usize>,
        values: ArrayView1<'a, f64>,
    },
}

impl LentMatrix<'_> {
    /// A copy with these `columns`, or else with those called `x0`, `x1` and so on. `copy` makes
    /// that of dense cells.
    pub(crate) fn features(
        self,
        columns: Option<Arc<[Column]>>,
        copy: fn(ArrayView2<f64>) -> Result<Array2<f64>>,
    ) -> Result<Features> {
        let numbered = |width| (0..width).map(|j| Column::numeric(format!("x{j}"))).collect();
        match self {
            Self::Dense(cells) => {
                let columns = columns.unwrap_or_else(|| numbered(cells.ncols()));
                Features::from_columns(copy(cells)?, columns)
            }
            Self::Sparse { shape: (rows, width), starts, indices, values } => {
                let columns = columns.unwrap_or_else(|| numbered(width));
                if columns.len() != width {
                    let problem = format!("there are {width} columns, not {}", columns.len());
                    return Err(Error::data(problem, "give the columns of the training data"));
                }
                let spans = starts.windows(2).enumerate();
                let places =
                    spans.flat_map(|(row, span)| (span[0]..span[1]).map(move |at| (row, at)));
                let entries = places.map(|(row, at)| (row, indices[at], values[at]));
                Features::from_entries(rows, columns, entries)
            }
        }
    }
}

/// A row-major copy. It is made in parallel, as it can take as long as a whole ridge search.
pub(crate) fn copy(cells: ArrayView2<f64>) -> Result<Array2<f64>> {
    limits::CELLS.check(cells.len())?;
    let (mut copied, width) = (vec![0.0; cells.len()], cells.ncols().max(1));
    prefer_huge_pages(&mut copied);
    copied.par_chunks_mut(COPY_ROWS * width).enumerate().for_each(|(index, block)| {
        let (start, rows) = (index * COPY_ROWS, block.len() / width);
        let mut block = ArrayViewMut2::from_shape((rows, width), block).expect("whole rows");
        block.assign(&cells.slice(s![start..start + rows, ..]));
    });
    Ok(Array2::from_shape_vec(cells.dim(), copied).expect("the same shape"))
}

/// A class index or a value for each row.
#[derive(FromPyObject)]
pub(crate) enum Answers<'py> {
    Labels(Positions<'py>),
    Values(Numbers<'py>),
}

/// The same or, for a time to an event, a row of the time and of 1 or 0.
#[derive(FromPyObject)]
enum Outcomes<'py> {
    Answers(Answers<'py>),
    FollowUp(Cells<'py>),
}

/// Python's `Target`.
#[derive(FromPyObject)]
pub(crate) struct Truth<'py> {
    answers: Outcomes<'py>,
    names: Vec<String>,
    positive: Option<String>,
}

impl Truth<'_> {
    pub(crate) fn read(self) -> Result<Target> {
        let target = match self.answers {
            Outcomes::Answers(Answers::Labels(labels)) => {
                Target::from_indices(positions(&labels), self.names)?
            }
            Outcomes::Answers(Answers::Values(values)) => {
                Target::from_values(values.as_array().iter().copied())?
            }
            Outcomes::FollowUp(rows) => {
                let rows = rows.as_array();
                let (times, events) = (rows.column(0), rows.column(1));
                Target::from_events(
                    times.iter().copied(),
                    events.iter().map(|&event| event == 1.0),
                )?
            }
        };
        match self.positive {
            Some(name) => target.with_positive(name),
            None => Ok(target),
        }
    }
}

pub(crate) fn positions(array: &Positions) -> Vec<usize> {
    array.as_array().iter().map(|&position| position as usize).collect()
}

pub(crate) fn index_array<'py>(py: Python<'py>, positions: &[usize]) -> Bound<'py, PyAny> {
    PyArray1::from_iter(py, positions.iter().map(|&position| position as isize)).into_any()
}

/// The target as Python's `Target` holds it, which [`Truth`] reads back.
pub(crate) fn target_array<'py>(py: Python<'py>, target: &Target) -> Bound<'py, PyAny> {
    match target {
        Target::Classes { labels, .. } => index_array(py, labels),
        Target::Values(values) => values.to_pyarray(py).into_any(),
        Target::Survival { times, events } => {
            let rows: Vec<_> =
                times.iter().zip(events).map(|(&time, &event)| [time, f64::from(event)]).collect();
            Array2::from(rows).to_pyarray(py).into_any()
        }
    }
}

/// Python's `Split`.
#[derive(FromPyObject)]
pub(crate) struct SplitSpec<'py> {
    train: Positions<'py>,
    test: Positions<'py>,
}

pub(crate) fn splits(specs: &[SplitSpec]) -> Vec<Split> {
    specs.iter().map(|spec| Split::new(positions(&spec.train), positions(&spec.test))).collect()
}

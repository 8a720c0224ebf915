//! What every rule of the audit starts from.

use ndarray::{ArrayView1, ArrayView2, Axis};
use nestcv_core::{Column, ColumnRole, Dataset};
use nestcv_folds::Shuffler;
use rayon::prelude::*;

use super::outcomes::Outcomes;
use super::values::{ByValue, SAMPLE_ROWS, are_whole};

/// A first look at a column takes few rows, which keeps wide tables cheap. Codes get more than
/// measurements, to show how many values they have.
const GLANCE_ROWS: usize = 64;
const PEEK_ROWS: usize = 20;

pub(super) struct Evidence<'a> {
    pub(super) data: &'a Dataset,
    /// Row after row.
    cells: &'a [f64],
    columns: &'a [Column],
    pub(super) outcomes: Outcomes<'a>,
    /// All rows in a fixed random order, so that no finding depends on how the table is sorted.
    pub(super) shuffled: Vec<usize>,
    /// A few rows of each class.
    pub(super) glance: Vec<usize>,
    /// Fewer still.
    pub(super) peek: Vec<usize>,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(data: &'a Dataset) -> Self {
        let (outcomes, shuffled) = rayon::join(
            || Outcomes::of(data.target()),
            || Shuffler::new(0).permutation(data.nrows()),
        );
        let glance = outcomes.balanced(&shuffled, GLANCE_ROWS);
        let peek = outcomes.balanced(&glance, PEEK_ROWS);
        let cells = data.contents().view().to_slice().expect("row-major");
        let columns = data.contents().columns();
        Self { data, cells, columns, outcomes, shuffled, glance, peek }
    }

    pub(super) fn x(&self) -> ArrayView2<'a, f64> {
        self.data.contents().view()
    }

    pub(super) fn column(&self, j: usize) -> &Column {
        &self.columns[j]
    }

    pub(super) fn cells(&self, j: usize) -> ArrayView1<'_, f64> {
        self.x().index_axis_move(Axis(1), j)
    }

    pub(super) fn row(&self, row: usize) -> &[f64] {
        &self.cells[row * self.columns.len()..][..self.columns.len()]
    }

    /// All rows, or a few thousand of a long table.
    pub(super) fn sample(&self) -> &[usize] {
        &self.shuffled[..self.shuffled.len().min(SAMPLE_ROWS)]
    }

    /// The columns that the user has not vouched for.
    pub(super) fn unvouched(&self) -> impl Iterator<Item = usize> {
        (0..self.x().ncols()).filter(|&j| !self.is_vouched(j))
    }

    /// A confound is no feature, so it may give the target away, or name a site.
    pub(super) fn is_vouched(&self, j: usize) -> bool {
        let column = self.column(j);
        column.role == ColumnRole::Confound || self.data.kept().contains(&column.name)
    }

    /// Whether a column holds levels, whole numbers or dates, as codes and identifiers do.
    pub(super) fn is_discrete(&self, j: usize) -> bool {
        self.column(j).is_date || are_whole(self.cells(j), &self.glance)
    }

    /// The `columns` apart from those of a few values, such as the eye or the replicate.
    pub(super) fn without_labels(&self, columns: &[usize]) -> Vec<usize> {
        let is_label = |j: usize| {
            self.is_discrete(j) && ByValue::new(self.cells(j), &self.glance).values() <= 6
        };
        columns.iter().copied().filter(|&j| !is_label(j)).collect()
    }

    /// The columns by which rows are compared: all but names and reference numbers, which differ
    /// even between a row and its copy. Many columns of that look are measurements after all.
    pub(super) fn measurements(&self) -> Vec<usize> {
        let names_rows = |&j: &usize| {
            self.is_discrete(j)
                && ByValue::new(self.cells(j), &self.glance).is_nearly_unique()
                && ByValue::sampled(self.cells(j), &self.shuffled).is_nearly_unique()
        };
        let references: Vec<usize> =
            (0..self.x().ncols()).into_par_iter().filter(names_rows).collect();
        let mut columns: Vec<usize> = (0..self.x().ncols()).collect();
        if references.len() <= 2 && references.len() < columns.len() {
            columns.retain(|j| !references.contains(j));
        }
        columns
    }
}

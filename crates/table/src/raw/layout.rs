//! Where each column of a table is kept.

use std::ops::Range;

/// The part for the columns that may be features. It becomes their matrix without a copy.
pub(super) const MATRIX: usize = 0;

/// The part for the others, such as the target.
const ASIDE: usize = 1;

/// Shares the columns between two row-major parts.
pub(super) struct Layout {
    /// Each column's part, and its place in that part's rows.
    places: Vec<(usize, usize)>,
    pub(super) widths: [usize; 2],
    /// Neighbouring columns that go to the same part.
    pub(super) runs: Vec<(usize, Range<usize>)>,
}

impl Layout {
    pub(super) fn new(may_be_feature: impl Iterator<Item = bool>) -> Self {
        let mut layout = Self { places: Vec::new(), widths: [0; 2], runs: Vec::new() };
        for (column, may_be_feature) in may_be_feature.enumerate() {
            let part = if may_be_feature { MATRIX } else { ASIDE };
            layout.places.push((part, layout.widths[part]));
            layout.widths[part] += 1;
            match layout.runs.last_mut() {
                Some((last, run)) if *last == part => run.end += 1,
                _ => layout.runs.push((part, column..column + 1)),
            }
        }
        layout
    }

    /// A column's part, the width of that part's rows, and its place in them.
    pub(super) fn locate(&self, column: usize) -> (usize, usize, usize) {
        let (part, place) = self.places[column];
        (part, self.widths[part], place)
    }
}

//! The searches on thirds of the table, which measure the instability of the procedure.

use std::sync::Arc;

use nestcv_core::Dataset;
use nestcv_folds::Splitter;
use nestcv_metrics::Metric;
use nestcv_search::{Search, Selection, Space};
use rayon::prelude::*;

use super::check;
use super::defaults::Loops;
use super::splitting::{Scheme, Splitting};
use crate::rows::scarcest;
use crate::statistics::Thirds;

/// The inner splits of a third's search. More would cost more, and change little.
const MOST_SPLITS: usize = 3;
/// The thirds make at most this share of the fits that the other searches do. Counting fits, and
/// not rows, keeps the promise for learners whose time goes on starting up.
const MOST_WORK: f64 = 0.3;
/// To keep within that, they may try as few as one in so many of a family's candidates.
const MOST_STRIDE: usize = 4;

/// A third needs no more rows than this, or than this of each class. Instability falls as rows are
/// added, so to measure it on fewer is cautious.
const ENOUGH_ROWS: usize = 10_000;

/// The thirds, and the search that runs on each.
pub(crate) struct ThirdSearches {
    pub(crate) thirds: Thirds,
    pub(crate) search: Search,
    pub(crate) inner_splits: usize,
    /// That search has one in so many candidates.
    stride: usize,
}

impl ThirdSearches {
    /// There are none if thirds are too small for a search, or if the run is too small to afford
    /// them.
    pub(super) fn new(
        data: &Dataset,
        loops: &Loops,
        search: &Search,
        tuned: &Arc<dyn Metric>,
        given: &Splitting,
    ) -> Option<Self> {
        // Splitters of the user's own may know only the whole table.
        let automatic = Splitting {
            seed: given.seed,
            groups_are_copies: given.groups_are_copies,
            ..Splitting::default()
        };
        let splits = automatic.outer(3, data.rows()).split(data.rows()).ok()?;
        let parts: Vec<_> = splits.into_iter().map(|split| thinned(split.test, data)).collect();
        let thirds = Thirds(parts.try_into().ok()?);
        if thirds.0.iter().any(|rows| loops.headline().check(&data.target().subset(rows)).is_err())
        {
            return None;
        }
        let splits_at = |stride| affordable_splits(loops, search, &strided(search, stride));
        let stride = (1..=MOST_STRIDE).find(|&stride| splits_at(stride) > 0)?;
        for inner_splits in (1..=splits_at(stride)).rev() {
            let scheme = if inner_splits == 1 { Scheme::HoldOut } else { Scheme::Auto };
            let inner = Splitting { scheme, ..automatic.clone() }.inner(inner_splits, data.rows());
            if suits(&inner, data, &thirds, tuned) {
                let mut search = strided(search, stride).splitter(inner);
                if inner_splits == 1 {
                    // One score has no standard error to choose by.
                    search = search.selection(Selection::Best);
                }
                return Some(Self { thirds, search, inner_splits, stride });
            }
        }
        None
    }

    /// The search that a third would have for other candidates.
    pub(super) fn over(&self, space: Space) -> Search {
        strided(&self.search.clone().with_space(space), self.stride)
    }
}

/// The search over one in so many of each family's candidates, taken from the middle of each run.
fn strided(search: &Search, stride: usize) -> Search {
    if stride == 1 {
        return search.clone();
    }
    let mut kept = Vec::new();
    for (_, members) in search.families() {
        kept.extend(members.iter().skip(stride.min(members.len()) / 2).step_by(stride));
    }
    search.clone().with_space(search.space().clone().pick(&kept))
}

/// Every so many of a large third's rows. Groups stay whole, so they are not thinned.
fn thinned(rows: Vec<usize>, data: &Dataset) -> Vec<usize> {
    if data.rows().groups().is_some() {
        return rows;
    }
    let step = scarcest(&data.target().subset(&rows)) / ENOUGH_ROWS;
    rows.into_iter().step_by(step.max(1)).collect()
}

fn affordable_splits(loops: &Loops, search: &Search, in_third: &Search) -> usize {
    let fits = |search: &Search, splits: usize| {
        (splits * search.space().len() + search.families().len()) as f64
    };
    let splits = &loops.inner_splits;
    let all_splits = splits.by_outer_fold.iter().chain([&splits.on_all_rows]);
    let others: f64 = all_splits.map(|&splits| fits(search, splits)).sum();
    (1..=MOST_SPLITS).filter(|&splits| 3.0 * fits(in_third, splits) <= MOST_WORK * others).count()
}

fn suits(inner: &dyn Splitter, data: &Dataset, thirds: &Thirds, tuned: &Arc<dyn Metric>) -> bool {
    let has_every_class = |rows: &[usize]| !data.target().subset(rows).class_counts().contains(&0);
    let can_search = |rows: &[usize]| check::inner_splits(data, rows, inner, tuned).is_ok();
    thirds.0.par_iter().all(|rows| has_every_class(rows) && can_search(rows))
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn a_large_third_is_thinned_unless_a_class_is_scarce_or_it_has_groups() {
        let (rows, x) = (0..40_000, Array2::zeros((40_000, 1)));
        let kept = |data: Dataset| thinned(rows.clone().collect(), &data).len();
        let values = Dataset::regression(x.clone(), rows.clone().map(|row| row as f64)).unwrap();
        assert_eq!(kept(values.clone()), 10_000);
        assert_eq!(kept(values.with_groups(rows.clone().map(|row| row / 2)).unwrap()), 40_000);
        let classes = Dataset::classification(x, rows.clone().map(|row| row < 100));
        assert_eq!(kept(classes.unwrap()), 40_000);
    }
}

//! The folds of the Bates interval, held to the same check as any others.

use std::sync::Arc;

use nestcv_core::{Dataset, Error, Result, RunSetting};
use nestcv_metrics::Metric;

use super::check::{inner_splits, outer_splits};
use super::defaults::Loops;
use super::splitting::{Scheme, Splitting};
use crate::statistics::bates::{Bates, FOLDS, REPEATS, pairs};
use crate::statistics::units;

const REMEDY: &str = "use the default interval";

pub(super) fn checked_folds(
    data: &Dataset,
    loops: &Loops,
    tuned: &Arc<dyn Metric>,
    splitting: &Splitting,
) -> Result<Bates> {
    let rows = data.rows();
    if splitting.outer.is_some() {
        // Given folds may be sites or batches, which its own folds would mix.
        let problem = "the Bates interval draws its own folds, so it cannot follow the given ones";
        let error = Error::setting(problem, REMEDY).about(RunSetting::Interval);
        return Err(error
            .or("declare what must stay together, in place of the folds")
            .about(RunSetting::Group));
    }
    if loops.splits.len() == 1 {
        let problem = "the Bates interval is not for a single test set";
        return Err(Error::setting(problem, REMEDY).about(RunSetting::Interval));
    }
    if rows.times().is_some() || units(rows).len() < 2 * FOLDS {
        let problem = "the Bates interval needs 10 or more rows or groups, not ordered by time";
        return Err(Error::design(problem, REMEDY).about(RunSetting::Interval));
    }
    let blamed = |error: Error| {
        error.within("the Bates interval").with_remedy(REMEDY).about(RunSetting::Interval)
    };
    let scheme = match splitting.scheme {
        Scheme::KFold | Scheme::Stratified => splitting.scheme,
        Scheme::Auto | Scheme::LeaveOneOut | Scheme::HoldOut => Scheme::Auto,
    };
    let splitter = Splitting { scheme, repeats: REPEATS, ..splitting.clone() }.outer(FOLDS, rows);
    let splits =
        outer_splits(data, &splitter, &loops.metrics[..1]).map_err(|flaw| blamed(flaw.error))?;
    let bates = Bates::new(&splits, data);
    for repeat in 0..REPEATS {
        for pair in pairs() {
            inner_splits(data, &bates.rows_outside(repeat, pair), &loops.inner, tuned)
                .map_err(|flaw| blamed(flaw.error))?;
        }
    }
    Ok(bates)
}

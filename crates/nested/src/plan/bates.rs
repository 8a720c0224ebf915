//! The folds of the Bates interval, held to the same check as any others.

use std::sync::Arc;

use nestcv_core::{Dataset, Error, Result, RunSetting};
use nestcv_metrics::Metric;

use super::check::count_inner_splits;
use super::defaults::Loops;
use super::splitting::{Scheme, Splitting};
use crate::statistics::bates::{Bates, FOLDS, REPEATS};
use crate::statistics::units;

const REMEDY: &str = "use the default interval";

pub(super) fn checked_folds(
    data: &Dataset,
    loops: &Loops,
    tuned: &Arc<dyn Metric>,
    splitting: &Splitting,
) -> Result<Bates> {
    let (metric, rows) = (loops.headline(), data.rows());
    if splitting.outer.is_some() {
        // Given folds may be sites or batches, which its own folds would mix.
        let problem = "the Bates interval draws its own folds, so it cannot follow the given ones";
        let error = Error::setting(problem, REMEDY).about(RunSetting::Interval);
        return Err(error
            .or("declare what must stay together, in place of the folds")
            .about(RunSetting::Group));
    }
    if !metric.is_row_mean() {
        let problem =
            format!("the Bates interval needs per-row losses, which {} lacks", metric.name());
        let error = Error::setting(problem, REMEDY).about(RunSetting::Interval);
        return Err(error.or("accuracy, log_loss, brier, mse or mae").about(RunSetting::Metric));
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
    let bates = Bates::new(&splitter.split(rows).map_err(blamed)?, rows.len());
    for split in (0..REPEATS).flat_map(|repeat| bates.splits(repeat)) {
        count_inner_splits(data, &split.train, &loops.inner, tuned)
            .map_err(|flaw| blamed(flaw.error))?;
    }
    Ok(bates)
}

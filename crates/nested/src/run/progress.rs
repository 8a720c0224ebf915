use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use nestcv_core::{Context, Result};

/// Runs a job so that, if it succeeds, it has reported exactly the fits that were planned for it.
///
/// It may make fewer, as when a family fails or a fitted model is already at hand.
pub(super) fn counted<T>(
    planned: usize,
    cx: &Context,
    job: impl FnOnce(&Context) -> Result<T>,
) -> Result<T> {
    let made = Arc::new(AtomicUsize::new(0));
    let (counter, whole_run) = (made.clone(), cx.clone());
    let outcome = job(&cx.clone().on_progress(move |fits| {
        let earlier = counter.fetch_add(fits, Ordering::Relaxed);
        if earlier < planned {
            whole_run.advance(fits.min(planned - earlier));
        }
    }))?;
    let skipped = planned.saturating_sub(made.load(Ordering::Relaxed));
    if skipped > 0 {
        cx.advance(skipped);
    }
    Ok(outcome)
}

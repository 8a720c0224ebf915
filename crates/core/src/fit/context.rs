use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, ErrorKind, Result};

/// Carries cancellation and progress through a run. Clones share both.
///
/// ```
/// use nestcv_core::Context;
///
/// let cx = Context::new().on_progress(|fits| eprintln!("{fits} more fits done"));
/// assert!(cx.check().is_ok());
/// cx.clone().cancel();
/// assert!(cx.check().is_err());
/// ```
#[derive(Clone, Default)]
pub struct Context {
    cancelled: Arc<AtomicBool>,
    progress: Option<Arc<dyn Fn(usize) + Send + Sync>>,
}

impl Context {
    /// A context that reports to nobody.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `report`, from any thread, with the number of fits that have just finished.
    #[must_use]
    pub fn on_progress(self, report: impl Fn(usize) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(report)), ..self }
    }

    /// Asks the work to stop soon.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Fails once cancelled. Long loops call this now and then.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Cancelled, "the run was cancelled", "run it again"));
        }
        Ok(())
    }

    /// Reports finished fits. The search calls this, so learners need not.
    pub fn advance(&self, fits: usize) {
        if let Some(report) = &self.progress {
            report(fits);
        }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("cancelled", &self.cancelled).finish_non_exhaustive()
    }
}

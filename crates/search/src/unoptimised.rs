//! Tells a user, once, that a slow search is slow because nestcv was built without optimisation.

use std::sync::Mutex;
use std::time::{Duration, Instant};

const NOTICEABLE: Duration = Duration::from_secs(2);

const WARNING: &str = "\
warning: nestcv was built without optimisation, which makes it tens of times slower.
Run with --release, or add this to the Cargo.toml at the root of your project:

[profile.dev.package.\"*\"]
opt-level = 3
";

static WAIT: Mutex<Wait> = Mutex::new(Wait::NONE);

/// Does `work`. In an optimised build it does nothing else, and reads no clock.
pub(crate) fn warn_if_slow<T>(work: impl FnOnce() -> T) -> T {
    // WebAssembly may have no clock.
    if env!("NESTCV_OPT_LEVEL") != "0" || cfg!(target_family = "wasm") {
        return work();
    }
    let start = Instant::now();
    let outcome = work();
    if WAIT.lock().is_ok_and(|mut wait| wait.becomes_noticeable(start, Instant::now())) {
        eprintln!("{WARNING}");
    }
    outcome
}

/// How long the program has waited for searches. Work on several threads at once counts once.
struct Wait {
    total: Duration,
    counted_until: Option<Instant>,
}

impl Wait {
    const NONE: Self = Self { total: Duration::ZERO, counted_until: None };

    /// Counts some work, and says whether that is what made the wait noticeable.
    fn becomes_noticeable(&mut self, start: Instant, end: Instant) -> bool {
        let was_noticeable = self.total >= NOTICEABLE;
        let from = self.counted_until.map_or(start, |until| until.max(start));
        self.total += end.saturating_duration_since(from);
        self.counted_until = Some(end);
        !was_noticeable && self.total >= NOTICEABLE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_warning_comes_once_and_ignores_parallel_work_and_idle_time() {
        let (zero, mut wait) = (Instant::now(), Wait::NONE);
        let at = |millis| zero + Duration::from_millis(millis);
        let spans = [(0, 900), (0, 950), (0, 1000), (9000, 9900), (9900, 10_100), (10_100, 20_000)];
        let warned = spans.map(|(start, end)| wait.becomes_noticeable(at(start), at(end)));
        assert_eq!(warned, [false, false, false, false, true, false]);
    }
}

//! Keeps what Python's scorers need of a prediction, for as long as the prediction lives.

use std::sync::{Arc, Mutex};

use pyo3::prelude::*;

/// Python's `Source` of each prediction that is still in use, for Python's scorers to read.
#[derive(Clone, Default)]
pub(crate) struct Sources(Arc<Mutex<Vec<Kept>>>);

struct Kept {
    key: Arc<u64>,
    source: Py<PyAny>,
}

impl Sources {
    pub(crate) fn keep(&self, source: Py<PyAny>) -> Arc<u64> {
        let mut all = self.0.lock().expect("not poisoned");
        let key = Arc::new(all.last().map_or(0, |latest| *latest.key + 1));
        // A source may hold a fitted estimator, so it goes soon after its prediction does.
        all.retain(|kept| Arc::strong_count(&kept.key) > 1);
        all.push(Kept { key: key.clone(), source });
        key
    }

    pub(crate) fn find(&self, py: Python, key: u64) -> Option<Py<PyAny>> {
        let all = self.0.lock().expect("not poisoned");
        all.iter().find(|kept| *kept.key == key).map(|kept| kept.source.clone_ref(py))
    }
}

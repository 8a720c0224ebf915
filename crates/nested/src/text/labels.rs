//! Short names for candidates, and for the grids that they come from.

use indexmap::IndexMap;
use nestcv_core::Value;
use nestcv_search::Candidate;

use super::{count, short};
use crate::Findings;

/// The distinct values of each parameter of each family.
pub struct Labels<'a> {
    families: IndexMap<&'a str, IndexMap<&'a str, IndexMap<String, &'a Value>>>,
}

impl<'a> Labels<'a> {
    /// Labels for these candidates.
    pub fn new(candidates: &'a [Candidate]) -> Self {
        let mut labels = Self { families: IndexMap::new() };
        for candidate in candidates {
            let params = labels.families.entry(&candidate.model).or_default();
            for (name, value) in &candidate.params {
                params.entry(name).or_default().insert(value.to_string(), value);
            }
        }
        labels
    }

    /// The family and the parameters that tell the candidate from the rest of it.
    ///
    /// # Panics
    /// If it is not one of the candidates.
    pub fn of(&self, candidate: &Candidate) -> String {
        let params = &self.families[candidate.model.as_str()];
        let tuned = params.values().any(|values| values.len() > 1);
        let telling = |name: &str| params[name].len() > 1 || !(tuned || name.contains('.'));
        let shown = candidate.params.iter().filter(|(name, _)| telling(name));
        shown.fold(candidate.model.clone(), |text, (name, value)| {
            format!("{text} {name}={}", short(value))
        })
    }

    /// Each family, with the values of each of its parameters.
    pub(super) fn grids(&self) -> impl Iterator<Item = (&str, String)> {
        self.families.iter().map(|(&family, params)| {
            let axes = params.iter().map(|(name, values)| format!("{name} = {}", axis(values)));
            (family, axes.collect::<Vec<_>>().join("; "))
        })
    }
}

/// A few values in full, or many by their ends.
fn axis(values: &IndexMap<String, &Value>) -> String {
    let mut values: Vec<&Value> = values.values().copied().collect();
    if values.len() <= 8 || values.iter().any(|value| value.number().is_none()) {
        return values.iter().map(|value| short(value).to_string()).collect::<Vec<_>>().join(", ");
    }
    values.sort_by(|a, b| a.number().partial_cmp(&b.number()).unwrap_or(std::cmp::Ordering::Equal));
    let (lowest, highest) = (short(values[0]), short(values[values.len() - 1]));
    format!("{} from {lowest} to {highest}", count(values.len(), "value"))
}

impl Findings {
    /// The candidate at `index` in short: its family and the parameters that were tuned.
    ///
    /// # Panics
    /// If the index is out of range.
    pub fn label(&self, index: usize) -> String {
        Labels::new(&self.candidates).of(&self.candidates[index])
    }
}

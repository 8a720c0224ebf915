//! Short names for candidates, and for the grids that they come from.

use indexmap::{IndexMap, IndexSet};
use nestcv_core::Value;
use nestcv_search::Candidate;

use super::{count, short};
use crate::Findings;

/// The distinct values of each parameter of each family.
pub struct Labels<'a> {
    families: IndexMap<&'a str, IndexMap<&'a str, IndexMap<String, &'a Value>>>,
    steps: IndexSet<&'a str>,
}

impl<'a> Labels<'a> {
    /// Labels for these candidates.
    pub fn new(candidates: &'a [Candidate]) -> Self {
        let mut labels = Self { families: IndexMap::new(), steps: IndexSet::new() };
        for candidate in candidates {
            labels.steps.extend(candidate.steps.iter().map(String::as_str));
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

    /// Each family, with the values of its parameters and of the steps' that were tuned.
    pub(super) fn grids(&self) -> impl Iterator<Item = (&str, String)> {
        self.families.iter().map(|(&family, params)| {
            let own = params.iter().filter(|(name, _)| self.fixed_step(name).is_none());
            let axes = own.map(|(name, values)| format!("{name} = {}", axis(values)));
            (family, axes.collect::<Vec<_>>().join("; "))
        })
    }

    /// A candidate's steps, each with the settings that no candidate changes.
    pub(super) fn steps(&self, candidate: &Candidate) -> String {
        let described = |step: &String| {
            let fixed =
                candidate.params.iter().filter(|(name, _)| self.fixed_step(name) == Some(step));
            let settings =
                fixed.map(|(name, value)| format!(" {}={value}", &name[step.len() + 1..]));
            step.clone() + &settings.collect::<String>()
        };
        candidate.steps.iter().map(described).collect::<Vec<_>>().join(", ")
    }

    /// The step that a parameter belongs to, if it has one value throughout the space.
    fn fixed_step<'n>(&self, name: &'n str) -> Option<&'n str> {
        let (step, _) = name.split_once('.').filter(|(step, _)| self.steps.contains(step))?;
        let mut values = self.families.values().filter_map(|params| params.get(name)).flatten();
        let first = values.next();
        values.all(|value| Some(value) == first).then_some(step)
    }
}

/// A few values in full, or many by their ends. Multiples of different units stay apart.
fn axis(values: &IndexMap<String, &Value>) -> String {
    let mut by_unit: IndexMap<Option<&str>, Vec<&Value>> = IndexMap::new();
    for &value in values.values() {
        by_unit.entry(value.unit()).or_default().push(value);
    }
    let described = |(unit, mut values): (Option<&str>, Vec<&Value>)| {
        if values.len() <= 8 || unit.is_none() {
            return values.iter().map(|value| short(value).to_string()).collect();
        }
        values.sort_by(|a, b| a.number().unwrap_or(0.0).total_cmp(&b.number().unwrap_or(0.0)));
        let (lowest, highest) = (short(values[0]), short(values[values.len() - 1]));
        vec![format!("{} from {lowest} to {highest}", count(values.len(), "value"))]
    };
    by_unit.into_iter().flat_map(described).collect::<Vec<_>>().join(", ")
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

//! Short names for candidates, and for the grids that they come from.

use indexmap::{IndexMap, IndexSet};
use nestcv_search::Candidate;

use super::{count, short};
use crate::results::{Findings, GridAxis};

/// An axis with more numbers than this is described by its ends.
const MOST_LISTED: usize = 8;

/// Names candidates by what tells them apart.
#[derive(Debug)]
pub struct Labels<'a> {
    families: IndexMap<&'a str, AxesByName<'a>>,
    steps: IndexSet<&'a str>,
}

/// Each parameter's axes: one for each unit that it is given in.
type AxesByName<'a> = IndexMap<&'a str, Vec<GridAxis<'a>>>;

impl<'a> Labels<'a> {
    /// Labels for these candidates.
    pub fn new(candidates: &'a [Candidate]) -> Self {
        let mut members: IndexMap<&str, Vec<&Candidate>> = IndexMap::new();
        let mut steps = IndexSet::new();
        for candidate in candidates {
            members.entry(&candidate.model).or_default().push(candidate);
            steps.extend(candidate.steps.iter().map(String::as_str));
        }
        let mut families = IndexMap::new();
        for (family, members) in members {
            let mut params = AxesByName::new();
            for axis in GridAxis::all(members) {
                params.entry(axis.name).or_default().push(axis);
            }
            families.insert(family, params);
        }
        Self { families, steps }
    }

    /// The family and the parameters that tell the candidate from the rest of it. If nothing was
    /// tuned, those are all the learner's own.
    ///
    /// # Panics
    /// If it is not one of the candidates.
    pub fn of(&self, candidate: &Candidate) -> String {
        let params = &self.families[candidate.model.as_str()];
        let is_tuned = params.values().any(|axes| varies(axes));
        let mut label = candidate.model.clone();
        for (name, value) in &candidate.params {
            let is_shown =
                if is_tuned { varies(&params[name.as_str()]) } else { !name.contains('.') };
            if is_shown {
                label += &format!(" {name}={}", short(value));
            }
        }
        label
    }

    /// Each family, with the values of its parameters and of the steps' that were tuned.
    pub(super) fn grids(&self) -> impl Iterator<Item = (&str, String)> {
        self.families.iter().map(|(&family, params)| {
            let mut parts = Vec::new();
            for (name, axes) in params {
                if self.fixed_step(name).is_none() {
                    let values: Vec<String> = axes.iter().map(described).collect();
                    parts.push(format!("{name} = {}", values.join(", ")));
                }
            }
            (family, parts.join("; "))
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
        let axes = self.families.values().filter_map(|params| params.get(name)).flatten();
        let mut values = axes.flat_map(|axis| &axis.points).map(|point| point.value);
        let first = values.next();
        values.all(|value| Some(value) == first).then_some(step)
    }
}

/// Whether a parameter with these axes has more than one value.
fn varies(axes: &[GridAxis]) -> bool {
    axes.len() > 1 || axes[0].points.len() > 1
}

/// A few values in full, or many by their ends.
fn described(axis: &GridAxis) -> String {
    if axis.points.len() <= MOST_LISTED || !axis.is_numeric() {
        let values = axis.points.iter().map(|point| short(point.value).to_string());
        return values.collect::<Vec<_>>().join(", ");
    }
    let points = axis.clone().sorted().points;
    let (lowest, highest) = (short(points[0].value), short(points[points.len() - 1].value));
    format!("{} from {lowest} to {highest}", count(points.len(), "value"))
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

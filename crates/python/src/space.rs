//! Builds a space from a list of candidates, so that they share the steps they have in common.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use nestcv::prep::STEPS;
use nestcv::search::Space;
use nestcv::{Description, Method, Param, Result, Side, Value, spec};
use pyo3::prelude::*;

use crate::metrics::output;
use crate::objects::{Estimator, Objects};

/// Python's `Part`: a step or a learner, with its settings as text.
#[derive(FromPyObject, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    name: String,
    settings: Vec<(String, String)>,
}

impl Part {
    fn values(&self) -> impl Iterator<Item = (String, Value)> {
        self.settings.iter().map(|(name, text)| (name.clone(), Value::parse(text)))
    }
}

/// The candidates, each given as its steps and then its learner.
pub(crate) fn native(candidates: &[Vec<Part>]) -> Result<Space> {
    native_pipelines(&candidates.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

fn native_pipelines(pipelines: &[&[Part]]) -> Result<Space> {
    by_group(pipelines, |&parts| parts[0].name.as_str(), |name, alike| starting_with(name, alike))
}

/// Pipelines whose first part is the step or the family called `name`.
fn starting_with(name: &str, pipelines: &[&[Part]]) -> Result<Space> {
    let Some(step) = STEPS.iter().find(|step| step.name == name) else {
        let settings: Vec<_> = pipelines.iter().map(|parts| parts[0].values().collect()).collect();
        return spec::candidates(name, &settings);
    };
    // Each distinct first step is put before each distinct rest, and the wanted pairs are picked.
    let firsts: IndexSet<&Part> = pipelines.iter().map(|parts| &parts[0]).collect();
    let rests: IndexSet<&[Part]> = pipelines.iter().map(|parts| &parts[1..]).collect();
    let mut wanted = Vec::new();
    for parts in pipelines {
        let first = firsts.get_index_of(&parts[0]).expect("it was just listed");
        let rest = rests.get_index_of(&parts[1..]).expect("it was just listed");
        wanted.push(first * rests.len() + rest);
    }
    let settings: Vec<_> = firsts.iter().map(|first| first.values().collect()).collect();
    let space = native_pipelines(&Vec::from_iter(rests))?;
    Ok(space.after_each(step.candidates(&settings)?).pick(&wanted))
}

/// Python's `PythonLearner`.
#[derive(FromPyObject)]
pub(crate) struct PythonLearner {
    offers: u8,
    twin: Option<String>,
    gives_log_hazards: bool,
    /// Whether a lower value makes the candidate simpler, for each setting that is known to matter.
    lower_is_simpler: HashMap<String, bool>,
}

impl PythonLearner {
    /// A paper must say so if the inner loop's random draws are not scikit-learn's.
    fn method(&self) -> Option<Method> {
        let title = match self.twin.as_deref()? {
            "forest" => {
                "scikit-learn's random forest (tuned with nestcv's, which has other random draws)"
            }
            "extra_trees" => {
                "scikit-learn's extremely randomised trees (tuned with nestcv's, which have other \
                 random draws)"
            }
            _ => return None,
        };
        Some(Method::new(title))
    }
}

/// Python estimators, each described by the names of its steps and then by itself.
pub(crate) fn foreign(
    candidates: &[Vec<Part>],
    learners: &[PythonLearner],
    objects: &Objects,
) -> Result<Space> {
    let (mut estimators, mut step_names) = (Vec::new(), Vec::new());
    for (index, parts) in candidates.iter().enumerate() {
        let (learner, steps) = parts.split_last().expect("there is a learner");
        let mut description = Description::new(&learner.name);
        for (name, value) in learner.values() {
            let is_lower = learners[index].lower_is_simpler.get(&name);
            let simpler = is_lower.map(|&lower| if lower { Side::Lower } else { Side::Higher });
            description = description.with(Param { simpler, ..param(name, value) });
        }
        description.method = learners[index].method();
        estimators.push(Estimator {
            objects: objects.clone(),
            index,
            description,
            output: output(learners[index].offers),
            gives_log_hazards: learners[index].gives_log_hazards,
        });
        step_names.push(steps.iter().map(|step| step.name.clone()).collect());
    }
    Ok(Space::grid(estimators).with_own_steps(step_names))
}

/// Nothing is known of a foreign parameter's range, except that 1 is so often a bound, of a count
/// or of a share, that nobody should be told to extend a grid past it.
fn param(name: String, value: Value) -> Param {
    let param = Param::new(name, value);
    if param.value.factor() == Some(1.0) { param.within(1.0..=1.0) } else { param }
}

/// One candidate for each item, in order, where `build` makes those that have the same key.
fn by_group<T: Clone, K: std::hash::Hash + Eq>(
    items: &[T],
    key: impl Fn(&T) -> K,
    build: impl Fn(&K, &[T]) -> Result<Space>,
) -> Result<Space> {
    let mut groups: IndexMap<K, Vec<usize>> = IndexMap::new();
    for (position, item) in items.iter().enumerate() {
        groups.entry(key(item)).or_default().push(position);
    }
    let (mut space, mut order) = (Space::default(), vec![0; items.len()]);
    for (key, members) in &groups {
        let mut alike = Vec::new();
        for &member in members {
            order[member] = space.len() + alike.len();
            alike.push(items[member].clone());
        }
        space = space.or(build(key, &alike)?);
    }
    Ok(space.pick(&order))
}

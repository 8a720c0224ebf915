//! Builds a space from a list of candidates, so that they share the steps they have in common.

use indexmap::{IndexMap, IndexSet};
use nestcv::prep::STEPS;
use nestcv::search::Space;
use nestcv::{Description, Param, Result, Value, spec};
use pyo3::prelude::*;

use crate::metrics::output;
use crate::objects::{Estimator, NamedStep, Objects};

/// Python's `Part`: a step or a learner, with its settings as text.
#[derive(FromPyObject, PartialEq, Eq, Hash)]
pub(crate) struct Part(String, Vec<(String, String)>);

impl Part {
    fn values(&self) -> impl Iterator<Item = (String, Value)> {
        self.1.iter().map(|(name, text)| (name.clone(), Value::parse(text)))
    }
}

/// The candidates, each given as its steps and then its learner.
pub(crate) fn native(candidates: &[Vec<Part>]) -> Result<Space> {
    native_tails(&candidates.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

fn native_tails(candidates: &[&[Part]]) -> Result<Space> {
    by_group(
        candidates,
        |&parts| parts[0].0.as_str(),
        |name, alike| {
            if alike[0].len() == 1 {
                let settings: Vec<_> =
                    alike.iter().map(|parts| parts[0].values().collect()).collect();
                return spec::candidates(name, &settings);
            }
            let (mut steps, mut tails) = (IndexSet::new(), IndexSet::new());
            let pairs: Vec<_> = (alike.iter())
                .map(|parts| (steps.insert_full(&parts[0]).0, tails.insert_full(&parts[1..]).0))
                .collect();
            let wanted: Vec<_> =
                pairs.iter().map(|(step, tail)| step * tails.len() + tail).collect();
            let space = native_tails(&Vec::from_iter(tails))?;
            Ok(after(space, name, &steps)?.pick(&wanted))
        },
    )
}

fn after(space: Space, name: &str, steps: &IndexSet<&Part>) -> Result<Space> {
    let step = STEPS.iter().find(|step| step.name == name).expect("a rule names a built-in step");
    let settings: Vec<_> = steps.iter().map(|step| step.values().collect()).collect();
    Ok(space.after_each(step.candidates(&settings)?))
}

/// Python estimators, each described by the names of its steps and then by itself. `offers` says
/// what each one's predictions hold.
pub(crate) fn foreign(candidates: &[Vec<Part>], offers: &[u8], objects: &Objects) -> Result<Space> {
    let split = |index: usize| candidates[index].split_last().expect("there is a learner");
    let estimator = |&index: &usize| {
        let params = split(index).0.values().map(|(name, value)| param(name, value));
        let description = params.fold(Description::new(&split(index).0.0), Description::with);
        Estimator { objects: objects.clone(), index, description, output: output(offers[index]) }
    };
    by_group(
        &Vec::from_iter(0..candidates.len()),
        |&index| split(index).1,
        |steps, alike| {
            let space = Space::grid(alike.iter().map(estimator));
            Ok(steps.iter().rev().fold(space, |space, step| space.after(NamedStep(step.0.clone()))))
        },
    )
}

/// Nothing is known of a foreign parameter's range, except that 1 is so often a bound, of a count
/// or of a share, that nobody should be told to extend a grid past it.
fn param(name: String, value: Value) -> Param {
    let param = Param::new(name, value);
    if param.value.number() == Some(1.0) { param.within(1.0..=1.0) } else { param }
}

/// One candidate for each item, in order, where `build` makes those that have the same key.
fn by_group<T: Copy, K: std::hash::Hash + Eq>(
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
        members.iter().zip(space.len()..).for_each(|(&member, place)| order[member] = place);
        space = space.or(build(key, &members.iter().map(|&at| items[at]).collect::<Vec<_>>())?);
    }
    Ok(space.pick(&order))
}

//! The candidates: their families, their preprocessing, and what they do with missing values.

use indexmap::{IndexMap, IndexSet};
use nestcv_core::{Classes, Description, Target, Task, Value};
use nestcv_search::{Candidate, Space};

use super::paragraph::{Paragraph, spaced};
use super::references::BERGSTRA;
use super::settings::settings;
use crate::results::MissingCells;
use crate::text::{count, listed};

/// The candidates of a search, as they describe themselves.
pub(super) struct Models<'a> {
    candidates: Vec<Described>,
    classes: Option<&'a Classes>,
}

struct Described {
    steps: Vec<Description>,
    learner: Description,
}

impl<'a> Models<'a> {
    pub(super) fn of(space: &Space, all: &[Candidate], target: &'a Target) -> Self {
        let described = |(index, candidate): (usize, &Candidate)| {
            let mut steps = space.descriptions(index);
            if target.task() == Task::Survival {
                for method in steps.iter_mut().flat_map(|part| &mut part.method) {
                    method.title = method.survival_title.unwrap_or(method.title);
                }
            }
            let learner = steps.pop().expect("a candidate ends in its learner");
            // Steps that the learner fits for itself, as a Python pipeline does, have only names.
            let own_steps = &candidate.steps[steps.len()..];
            steps.extend(own_steps.iter().map(Description::new));
            Described { steps, learner }
        };
        Self {
            candidates: all.iter().enumerate().map(described).collect(),
            classes: target.classes(),
        }
    }

    pub(super) fn describe_search(&self, text: &mut Paragraph, draws: Option<usize>) {
        let mut families = Vec::new();
        for (title, members) in self.families() {
            let learners: Vec<&Description> = members.iter().map(|it| &it.learner).collect();
            let mut family = title + &cite(text, learners[0]) + &settings(&learners, self.classes);
            if members.len() > 1 && learners[0].params.is_empty() && learners[0].method.is_none() {
                family += &format!(", in {}", count(members.len(), "variant"));
            }
            families.push(family);
        }
        if let [.., _, last] = &mut families[..] {
            last.insert_str(0, "and ");
        }
        let (families, total) = (families.join("; "), self.candidates.len());
        let search = match draws {
            _ if total == 1 => return text.say(format!("The only candidate was {families}.")),
            None => format!("A grid search compared {total} candidates"),
            Some(draws) if draws == total => {
                let source = text.cite(&[BERGSTRA]);
                format!("A random search{source} drew {total} distinct candidates")
            }
            Some(draws) => {
                let source = text.cite(&[BERGSTRA]);
                format!(
                    "The search compared {total} candidates, {draws} of them drawn at random{source}"
                )
            }
        };
        text.say(format!("{search}: {families}."));
    }

    /// Steps that deal with missing values are told of with those.
    pub(super) fn describe_steps(&self, text: &mut Paragraph) {
        let families = self.families();
        let mut by_steps: IndexMap<String, Vec<String>> = IndexMap::new();
        for (title, members) in &families {
            let steps = self.steps(text, members);
            if !steps.is_empty() {
                by_steps.entry(steps).or_default().push(title.clone());
            }
        }
        for (steps, titles) in &by_steps {
            if titles.len() == families.len() {
                text.say(format!("Preprocessing consisted of {steps}."));
            } else {
                text.say(format!("For {}, preprocessing consisted of {steps}.", listed(titles)));
            }
        }
        if self.candidates.iter().any(|candidate| !candidate.steps.is_empty()) {
            text.say("All preprocessing was fitted to the training rows of each split alone.");
        }
    }

    pub(super) fn describe_handling(&self, text: &mut Paragraph, missing: MissingCells) {
        let Some(handling) = self.handling_of_missing() else {
            return text.say("Missing values were left to the preprocessing and the models.");
        };
        if missing.numeric_features > 0 {
            text.say(format!("Missing numeric values were {handling}."));
        }
        if missing.categorical_features > 0 {
            text.say("A missing category was treated as a level of its own.");
        }
    }

    /// What follows "Missing numeric values were", if every candidate declares it.
    fn handling_of_missing(&self) -> Option<String> {
        let mut titles_by_way: IndexMap<&str, IndexSet<String>> = IndexMap::new();
        for Described { steps, learner } in &self.candidates {
            // A step that says nothing of itself may have dealt with them first.
            let mut methods = steps.iter().chain([learner]).map_while(|part| part.method);
            let way = methods.find_map(|method| method.missing_cells)?;
            titles_by_way.entry(way).or_default().insert(title(learner));
        }
        let mut ways = String::new();
        for (&way, titles) in &titles_by_way {
            let is_everywhere = titles_by_way.values().all(|others| others == titles);
            if is_everywhere && !ways.is_empty() {
                ways += " or ";
            } else if !ways.is_empty() {
                ways += &format!(" or, for {}, ", listed(&Vec::from_iter(titles.clone())));
            }
            ways += way;
        }
        Some(ways)
    }

    /// One candidate, with those of its steps that were tuned.
    pub(super) fn one(&self, index: usize, resolved: &IndexMap<String, f64>) -> String {
        let Described { steps, learner } = &self.candidates[index];
        let is_tuned = |step: &&Description| {
            let mut all = self.candidates.iter().flat_map(|candidate| &candidate.steps);
            all.any(|other| other.name == step.name && other != *step)
        };
        let worded = |step| step_title(step) + &settings(&[step], self.classes);
        let tuned: Vec<String> = steps.iter().filter(is_tuned).map(worded).collect();
        let mut chosen = in_plain_numbers(learner, resolved);
        // A usual value is worth saying if it was chosen over others.
        for (position, param) in chosen.params.iter_mut().enumerate() {
            let learners = self.candidates.iter().map(|candidate| &candidate.learner);
            let mut family =
                learners.filter(|it| it.name == learner.name && it.method == learner.method);
            param.is_usual &= family.all(|it| it.params.get(position).is_none_or(|it| it.is_usual));
        }
        let model = title(learner) + &settings(&[&chosen], self.classes);
        if tuned.is_empty() { model } else { format!("{model}, after {}", listed(&tuned)) }
    }

    fn families(&self) -> IndexMap<String, Vec<&Described>> {
        let mut families: IndexMap<_, Vec<_>> = IndexMap::new();
        for candidate in &self.candidates {
            families.entry(title(&candidate.learner)).or_default().push(candidate);
        }
        families
    }

    fn steps(&self, text: &mut Paragraph, members: &[&Described]) -> String {
        let mut chains: IndexMap<Vec<&str>, Vec<&Described>> = IndexMap::new();
        for &member in members {
            let names = member.steps.iter().map(|step| step.name.as_str()).collect();
            chains.entry(names).or_default().push(member);
        }
        let mut worded = IndexSet::new();
        for alike in chains.values() {
            let mut steps = Vec::new();
            for (position, step) in alike[0].steps.iter().enumerate() {
                if step.method.is_none_or(|method| method.missing_cells.is_none()) {
                    let all: Vec<_> = alike.iter().map(|member| &member.steps[position]).collect();
                    steps
                        .push(step_title(step) + &cite(text, step) + &settings(&all, self.classes));
                }
            }
            if !steps.is_empty() {
                worded.insert(steps.join(", then "));
            }
        }
        Vec::from_iter(worded).join("; or of ")
    }
}

/// The learner with the number that each relative setting came to.
fn in_plain_numbers(learner: &Description, resolved: &IndexMap<String, f64>) -> Description {
    let mut learner = learner.clone();
    for param in &mut learner.params {
        let Some(&number) = resolved.get(&param.name) else { continue };
        param.value = Value::Number(number);
        // What follows the value says what it is a multiple of.
        param.words = param.words.map(|words| match words.find("{}") {
            Some(start) => &words[..start + "{}".len()],
            None => words,
        });
    }
    learner
}

fn cite(text: &mut Paragraph, description: &Description) -> String {
    text.cite(description.method.map_or(&[], |method| method.references))
}

fn title(learner: &Description) -> String {
    match learner.method {
        Some(method) => method.title.into(),
        None => format!("the {} model", spaced(&learner.name)),
    }
}

fn step_title(step: &Description) -> String {
    match step.method {
        Some(method) => method.title.into(),
        None => format!("the {} step", spaced(&step.name)),
    }
}

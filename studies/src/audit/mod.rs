//! How often the audit misses a leak, and how often it objects to a sound table.

mod leaks;
mod sound;
mod table;

use anyhow::Result;
use nestcv::nested::{NoteKind, Plan};
use nestcv::prelude::*;
use nestcv::{ErrorKind, Task};

use crate::study::{Failures, Study, percent, table};

/// A leak counts if it lifts AUC or R² by this much.
const LIFT: f64 = 0.1;
const LEAST_CAUGHT: f64 = 0.95;
const MOST_REFUSED: f64 = 0.01;

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Refused,
    Named,
    /// Some rows were kept together as copies.
    Tied,
    Silent,
}

pub(crate) fn run(study: &Study) -> Result<Failures> {
    let mut failures = Failures::new();
    let caught = leaks(study)?;
    if caught < LEAST_CAUGHT {
        failures.push(format!("the audit caught {} of the leaks", percent(caught)));
    }
    let refused = false_alarms(study)?;
    if refused >= MOST_REFUSED {
        failures.push(format!("the audit refused {} of the sound tables", percent(refused)));
    }
    Ok(failures)
}

/// Prints what became of each kind of leak, and gives the share that was caught.
fn leaks(study: &Study) -> Result<f64> {
    table(
        "Leaks that lift the score by 0.1",
        &["Leak", "Tables", "Prevented", "Refused", "Named", "Missed"],
    );
    let mut all = Vec::new();
    for (name, make) in leaks::KINDS {
        let outcomes = study.repeat(name, 60, |random| {
            let leaks::Leak { leaky, honest } = make(random)?;
            let truth = score(&quick_search(&honest)?.unaudited(), &honest)?;
            let search = quick_search(&leaky)?;
            if score(&search.clone().unaudited(), &leaky)? < truth + LIFT {
                return Ok(None);
            }
            Ok(Some(match outcome(&search, &leaky)? {
                Outcome::Tied
                    if parts_groups(&search.plan(&leaky)?, &honest)
                        && score(&search, &leaky)? >= truth + LIFT =>
                {
                    Outcome::Silent
                }
                outcome => outcome,
            }))
        })?;
        let outcomes: Vec<Outcome> = outcomes.into_iter().flatten().collect();
        print_row(name, &outcomes);
        all.extend(outcomes);
    }
    print_row("All", &all);
    Ok(1.0 - share(&all, Outcome::Silent))
}

/// Prints what became of each kind of sound table, and gives the share that was refused.
fn false_alarms(study: &Study) -> Result<f64> {
    table("Sound tables", &["Table", "Tables", "Rows tied", "Refused", "Cautioned", "Passed"]);
    let mut all = Vec::new();
    for (name, make) in sound::KINDS {
        let outcomes = study.repeat(name, 100, |random| {
            let data = make(random)?;
            outcome(&quick_search(&data)?, &data)
        })?;
        print_row(name, &outcomes);
        all.extend(outcomes);
    }
    print_row("All", &all);
    Ok(share(&all, Outcome::Refused))
}

/// A linear model and nearest neighbours, which between them exploit every kind of leak here.
fn quick_search(data: &Dataset) -> Result<NestedCv> {
    let knn = "knn k=1,4,15 weights=distance";
    let cv = match data.task() {
        Task::Classification => {
            SpaceSpec::new().model("logistic c=0.1").model(knn).nested_cv(data)?.metric(RocAuc)
        }
        Task::Regression => {
            SpaceSpec::new().model("ridge alpha=10").model(knn).nested_cv(data)?.metric(R2)
        }
        Task::Survival => unreachable!("no table of this study is censored"),
    };
    Ok(cv.outer_folds(4).inner_folds(2))
}

/// The mean score, or that of a model that knows nothing if that is higher.
fn score(cv: &NestedCv, data: &Dataset) -> Result<f64> {
    let scores = cv.plan(data)?.fold_scores(&Context::new())?;
    let chance = match data.task() {
        Task::Classification | Task::Survival => 0.5,
        Task::Regression => 0.0,
    };
    Ok(crate::study::mean(scores).max(chance))
}

fn outcome(cv: &NestedCv, data: &Dataset) -> Result<Outcome> {
    let plan = match cv.plan(data) {
        Ok(plan) => plan,
        Err(error) if error.kind() == ErrorKind::UnsoundDesign => return Ok(Outcome::Refused),
        Err(error) => return Err(error.into()),
    };
    let has_note = |kind| plan.outline().notes.iter().any(|note| note.kind == kind);
    Ok(if has_note(NoteKind::PossibleLeak) {
        Outcome::Named
    } else if has_note(NoteKind::RepeatedRows) {
        Outcome::Tied
    } else {
        Outcome::Silent
    })
}

/// Whether the plan parts any of the true groups. If not, a lift in the score is noise.
fn parts_groups(plan: &Plan, honest: &Dataset) -> bool {
    honest.rows().groups().is_none()
        || plan.splits().iter().any(|split| split.check(honest.rows()).is_err())
}

fn share(outcomes: &[Outcome], wanted: Outcome) -> f64 {
    let count = outcomes.iter().filter(|&&outcome| outcome == wanted).count();
    count as f64 / outcomes.len().max(1) as f64
}

fn print_row(name: &str, outcomes: &[Outcome]) {
    let shares = [Outcome::Tied, Outcome::Refused, Outcome::Named, Outcome::Silent]
        .map(|outcome| percent(share(outcomes, outcome)));
    println!("| {name} | {} | {} |", outcomes.len(), shares.join(" | "));
}

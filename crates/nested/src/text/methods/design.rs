//! The two loops, and how a candidate was chosen.

use std::collections::BTreeSet;

use nestcv_metrics::Direction;
use nestcv_search::Selection;

use super::models::Models;
use super::paragraph::{Paragraph, quoted};
use super::references::{HASTIE, PLATT, VARMA};
use super::run::Run;
use super::scores::MetricNames;
use crate::results::Findings;
use crate::text::{count, listed};

/// More test periods than this are given by their ends.
const MOST_PERIODS: usize = 3;

pub(super) fn describe_loops(text: &mut Paragraph, findings: &Findings) {
    let Findings { data, design, .. } = findings;
    let source = text.cite(&[VARMA]);
    text.say(format!(
        "Performance was estimated by nested cross-validation{source}, with nestcv {}.",
        env!("CARGO_PKG_VERSION")
    ));
    text.say(format!("The outer loop was {}, and the inner loop {}.", design.outer, design.inner));
    if let Some(column) = &data.provenance.folds {
        text.say(format!("The outer folds were given by {}.", quoted(column)));
    }
    if data.target.follow_up().is_some() && design.outer.contains("stratified") {
        text.say("Stratification was by whether a row had the event.");
    }
    if data.groups.is_some() {
        text.say("In both loops, no group had rows on both sides of a split.");
    }
    if data.times.is_some() {
        text.say("In both loops, every model was trained on earlier times than it was tested on.");
    }
    match &design.test_periods[..] {
        [] => {}
        [only] => text.say(format!("The test period was {}.", period(only))),
        few if few.len() <= MOST_PERIODS => {
            let periods: Vec<String> = few.iter().map(period).collect();
            text.say(format!("The test periods were {}.", listed(&periods)));
        }
        all @ [first, .., last] => text.say(format!(
            "Of the {} test periods, the first was {} and the last {}.",
            all.len(),
            period(first),
            period(last)
        )),
    }
    if design.untested_rows > 0 {
        describe_tested_rows(text, findings);
    }
}

fn describe_tested_rows(text: &mut Paragraph, Findings { data, folds, .. }: &Findings) {
    let tested: BTreeSet<usize> = folds.iter().flat_map(|fold| &fold.test).copied().collect();
    let events = data.events_among(&Vec::from_iter(tested.iter().copied()));
    let events =
        events.map_or(String::new(), |events| format!(", with {}", count(events, "event")));
    text.say(format!("The outer loop tested {} of the {} rows{events}.", tested.len(), data.rows));
}

fn period([first, last]: &[String; 2]) -> String {
    if first == last { first.clone() } else { format!("{first} to {last}") }
}

pub(super) fn describe_choice(
    text: &mut Paragraph,
    findings: &Findings,
    run: &Run,
    names: &mut MetricNames,
) {
    let mut choice = "the model was fitted".to_string();
    if findings.candidates.len() > 1 {
        let tuned = findings.tuned_metric();
        let best = match tuned.direction {
            Direction::Maximize => "highest",
            Direction::Minimize => "lowest",
        };
        let metric = names.mention(text, run.tuned, tuned.positive.as_deref());
        let score = format!("the {best} average {metric} in the inner loop");
        choice = match findings.design.selection {
            Selection::Best => format!("the candidate with {score} was refitted"),
            Selection::OneSe => format!(
                "the simplest candidate of the leading family that was within one standard error \
                 of {score}{} was refitted",
                text.cite(&[HASTIE])
            ),
        };
    }
    let each = if findings.design.outer_splits == 1 { "the" } else { "each" };
    text.say(format!(
        "In {each} outer training set, {choice} and then scored once on the held-out rows."
    ));
    if run.calibrates_folds {
        let source = text.cite(&[PLATT]);
        text.say(format!(
            "Margins and votes were turned into probabilities by a logistic map{source}, fitted to \
             the inner loop's held-out predictions."
        ));
    }
}

pub(super) fn describe_final_model(
    text: &mut Paragraph,
    findings: &Findings,
    run: &Run,
    models: &Models,
) {
    let calibrated =
        if run.calibrates_final { " and calibrated on held-out predictions" } else { "" };
    if findings.candidates.len() == 1 {
        return text.say(format!("The final model was fitted to all rows{calibrated}."));
    }
    let model = models.one(findings.flat.candidate, &findings.flat.resolved);
    text.say(format!(
        "The final model, chosen by the same search on all rows{calibrated}, was {model}."
    ));
}

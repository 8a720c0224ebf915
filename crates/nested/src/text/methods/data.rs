//! The outcome, the rows, and what was missing.

use nestcv_core::{EventColumn, KaplanMeier, Target, Value};

use super::paragraph::{Paragraph, quoted};
use crate::results::DataSummary;
use crate::text::{count, listed, short};

/// More predictors or classes than this are counted, and not named.
const MOST_PREDICTORS: usize = 15;
const MOST_CLASSES: usize = 6;

pub(super) fn describe(text: &mut Paragraph, data: &DataSummary) {
    let outcome = data.provenance.outcome.as_deref().map_or("the outcome".into(), quoted);
    let mut predictors = count(data.features.len(), "predictor");
    // The columns of a bare matrix are only numbered.
    let mut numbered = data.features.iter().enumerate();
    let has_names = numbered.any(|(index, name)| *name != format!("x{index}"));
    if has_names && data.features.len() <= MOST_PREDICTORS {
        let names: Vec<String> = data.features.iter().map(|name| quoted(name)).collect();
        predictors += &format!(" ({})", listed(&names));
    }
    text.say(format!("We developed a model to predict {outcome} from {predictors}."));
    describe_rows(text, data);
}

/// The rows and their outcomes, groups and times, and the rows that were left out.
pub(super) fn describe_rows(text: &mut Paragraph, data: &DataSummary) {
    let provenance = &data.provenance;
    let rows = count(data.rows, "row");
    text.say(format!("The analysis included {rows}, {}.", outcomes(&data.target)));
    describe_follow_up(text, data);
    match provenance.rows_without_outcome {
        0 => {}
        1 => text.say("One further row was left out because its outcome was missing."),
        rows => text
            .say(format!("A further {rows} rows were left out because their outcome was missing.")),
    }

    let by = |column: &Option<String>| {
        column.as_deref().map(|name| format!(", given by {}", quoted(name))).unwrap_or_default()
    };
    if let Some(groups) = data.groups {
        text.say(format!(
            "The rows belonged to {}{}.",
            count(groups, "group"),
            by(&provenance.group)
        ));
    }
    if let Some(times) = data.times {
        let times = count(times, "distinct time");
        text.say(format!("The rows were observed at {times}{}.", by(&provenance.time)));
    }
}

/// For a time to an event: what marked the events, and how long the rows were followed.
fn describe_follow_up(text: &mut Paragraph, data: &DataSummary) {
    let Some((times, events)) = data.target.follow_up() else { return };
    if let Some(EventColumn { name: Some(name), event, .. }) = &data.provenance.event {
        let values: Vec<String> = event.iter().map(|value| quoted(value)).collect();
        let marked = match values.as_slice() {
            [] => format!("was given by {}", quoted(name)),
            _ => format!("was where {} was {}", quoted(name), values.join(" or ")),
        };
        text.say(format!("An event {marked}, and all other times were censored."));
    }
    if let Some(median) = KaplanMeier::of_censoring(times, events).median() {
        let median = short(&Value::Number(median));
        text.say(format!(
            "The median follow-up, by the reverse Kaplan–Meier method, was {median}."
        ));
    }
}

fn outcomes(target: &Target) -> String {
    match target {
        Target::Classes { classes, .. } => {
            let (names, counts) = (&classes.names, target.class_counts());
            if names.len() == 2 {
                let (event, other) = (classes.positive, 1 - classes.positive);
                return format!(
                    "with {} ({}; {} as against {})",
                    count(counts[event], "event"),
                    share(counts[event], target.len()),
                    quoted(&names[event]),
                    quoted(&names[other]),
                );
            }
            if names.len() > MOST_CLASSES {
                let least = counts.iter().min().unwrap_or(&0);
                return format!("in {} classes, of which the smallest had {least}", names.len());
            }
            let each =
                names.iter().zip(counts).map(|(name, rows)| format!("{rows} {}", quoted(name)));
            format!("in {} classes ({})", names.len(), listed(&each.collect::<Vec<_>>()))
        }
        Target::Values(_) => "with a numeric outcome".into(),
        Target::Survival { .. } => {
            let events = target.event_count();
            let share = share(events, target.len());
            format!("with a right-censored time to an event ({}, {share})", count(events, "event"))
        }
    }
}

/// "3.4%". A rare event is never rounded to none.
fn share(part: usize, whole: usize) -> String {
    let percent = 100.0 * part as f64 / whole as f64;
    if part > 0 && percent < 0.1 { "under 0.1%".into() } else { format!("{percent:.1}%") }
}

pub(super) fn describe_missing(text: &mut Paragraph, data: &DataSummary) {
    let Some(missing) = data.missing else {
        return text.say("No predictor had missing values.");
    };
    text.say(format!(
        "Values were missing for {}, in {} ({}); no row was excluded for this reason.",
        count(missing.numeric_features + missing.categorical_features, "predictor"),
        count(missing.rows, "row"),
        share(missing.rows, data.rows),
    ));
}

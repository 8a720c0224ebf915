//! The paragraph for a fitted model that was scored on another table.

use std::sync::Arc;

use nestcv_metrics::Metric;

use super::paragraph::{Paragraph, quoted};
use super::scores::{self, MetricNames};
use super::{assessment, data};
use crate::results::{Evaluation, NoteKind};
use crate::text::risks::risk;
use crate::text::{count, p_value, percent};

/// `metrics` are those of the evaluation, the headline first.
pub(crate) fn validation_methods(evaluation: &Evaluation, metrics: &[Arc<dyn Metric>]) -> String {
    let Evaluation { data, risks, shift, level, .. } = evaluation;
    let mut paragraph = Paragraph::default();
    let text = &mut paragraph;

    let mut model = String::from("The model");
    if let Some(outcome) = &data.provenance.outcome {
        model += &format!(" for {}", quoted(outcome));
    }
    if let Some(shift) = shift {
        model += &format!(", developed on {},", count(shift.training_rows, "row"));
    }
    let version = env!("CARGO_PKG_VERSION");
    text.say(format!(
        "{model} was applied to a validation data set without refitting, with nestcv {version}."
    ));
    data::describe_rows(text, data);
    if evaluation.rows_seen_in_training > 0 {
        text.say("Some or all of these rows had been used to develop the model.");
    }
    data::describe_missing(text, data);
    if data.missing.is_some() {
        text.say("The model dealt with them as in its development.");
    }

    let estimates = Vec::from_iter(evaluation.estimates());
    let mut scores = scores::worded(text, &estimates, metrics, *level, &mut MetricNames::default());
    text.say(format!("In these data, {}.", scores.remove(0)));
    scores::describe_other_metrics(text, &scores);
    describe_interval(text, evaluation);
    if evaluation.risk_groups.is_some() {
        assessment::describe_risk_groups(text);
    }
    if let Some(risks) = risks {
        assessment::describe_risks(text, risks);
        if let Some(threshold) = &risks.threshold {
            let value = risk(threshold.value);
            text.say(format!("The risk threshold of {value} was fixed before this validation."));
        }
    }
    assessment::describe_subgroups(text, &evaluation.subgroups);
    if shift.is_some() {
        text.say("The development and validation data were compared by standardised differences.");
    }
    paragraph.finish()
}

fn describe_interval(text: &mut Paragraph, evaluation: &Evaluation) {
    let Evaluation { estimate, data, level, notes, verdict, .. } = evaluation;
    if estimate.interval.is_none() {
        let why = notes.iter().find(|note| note.kind == NoteKind::NoInterval);
        return text.say(why.map_or("There is no interval.", |note| &note.message));
    }
    let unit = if data.groups.is_some_and(|groups| groups > 1) { "group" } else { "row" };
    let p = verdict.as_ref().and_then(|verdict| verdict.comparison.p_value).map(p_value);
    let test = p.map(|p| format!(", as was a paired test against a constant prediction ({p})"));
    text.say(format!(
        "The {} confidence intervals were computed from the jackknife influence of each {unit}{}.",
        percent(*level),
        test.unwrap_or_default()
    ));
}

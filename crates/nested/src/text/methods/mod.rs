//! A methods paragraph as a journal would print it, written from what was run.
//!
//! It holds no name from the program. Each learner, step, parameter and metric declares its own
//! words, and the names from the user's table stand in quotation marks. Each file here says one
//! part, through [`Paragraph`].

mod assessment;
mod covariates;
mod data;
mod design;
mod models;
mod paragraph;
mod references;
mod run;
mod scores;
mod settings;
mod validation;

pub use self::paragraph::REFERENCES;
pub(crate) use self::run::Run;
pub(crate) use self::validation::validation_methods;

use self::models::Models;
use self::paragraph::Paragraph;
use self::scores::MetricNames;
use crate::results::Findings;

pub(crate) fn methods(findings: &Findings, run: &Run) -> String {
    let mut paragraph = Paragraph::default();
    let text = &mut paragraph;
    let models = Models::of(run.space, &findings.candidates, &findings.data.target);
    let names = &mut MetricNames::default();

    data::describe(text, &findings.data);
    data::describe_missing(text, &findings.data);
    covariates::describe_roles(text, &findings.data);
    models.describe_search(text, findings.design.draws);
    if let Some(missing) = findings.data.missing.filter(|_| findings.data.confounds.is_empty()) {
        models.describe_handling(text, missing);
    }
    models.describe_steps(text);
    design::describe_loops(text, findings);
    design::describe_choice(text, findings, run, names);
    scores::describe_estimates(text, findings, run, names);
    covariates::describe_scores(text, findings);
    scores::describe_interval(text, findings, run);
    scores::describe_tests(text, findings);
    if findings.risk_groups.is_some() {
        assessment::describe_risk_groups(text);
    }
    if let Some(risks) = &findings.risks {
        assessment::describe_risks(text, risks);
        if let Some(threshold) = &risks.threshold {
            assessment::describe_threshold(text, threshold);
        }
    }
    assessment::describe_subgroups(text, &findings.subgroups);
    if findings.importance.is_some() {
        assessment::describe_importance(text);
    }
    design::describe_final_model(text, findings, run, &models);
    paragraph.finish()
}

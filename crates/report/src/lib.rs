#![doc = include_str!("../README.md")]

mod draw;
mod page;
mod sections;
mod words;

use nestcv_nested::rounded;
pub use nestcv_nested::{self as nested, Evaluation, Findings};
pub use page::{FigureFile, Report};

use page::Page;
use sections::validation;

/// The findings as a complete HTML page, and each of its figures as a file.
///
/// Each of `details` is a heading and its plain text, such as how the table was read. They come
/// last, with their line breaks kept.
pub fn render(findings: &Findings, details: &[(&str, &str)]) -> Report {
    let (metric, score) = (words::metric(&findings.estimate), rounded(findings.estimate.mean));
    let title = format!("{}: {metric} {score}", sections::title(findings));
    let mut page = Page::new(title, sections::headline(findings));
    page.add(sections::covariates(findings));
    page.add(sections::families(findings));
    page.add(sections::predictions(findings));
    let level = findings.design.level;
    page.add(sections::risk_groups(findings.risk_groups.as_ref(), &findings.data, level, true));
    page.add(sections::calibration_of_run(findings));
    page.add(sections::decisions(findings.risks.as_ref()));
    let (estimates, has_folds) = (Vec::from_iter(findings.estimates()), findings.folds.len() > 1);
    for section in sections::subgroups(&findings.subgroups, &estimates, level, has_folds) {
        page.add(section);
    }
    page.add(sections::features(findings));
    page.add(sections::flat_against_nested(findings));
    page.add(sections::permutation(findings));
    page.add(sections::choices(findings));
    page.add(sections::tuning(findings));
    page.add(sections::failures(findings));
    page.add(sections::splits(findings));
    page.add(sections::methods(&findings.methods));
    page.add_details(details);
    page.finish()
}

/// As [`render`], for a fitted model's evaluation on another table.
pub fn render_evaluation(evaluation: &Evaluation, details: &[(&str, &str)]) -> Report {
    let Evaluation { estimate, risks, risk_groups, subgroups, level, data, .. } = evaluation;
    let (metric, score) = (words::metric(estimate), rounded(estimate.mean));
    let title = format!("{}: {metric} {score}", validation::title(evaluation));
    let mut page = Page::new(title, validation::headline(evaluation));
    page.add(validation::predictions(evaluation));
    page.add(sections::risk_groups(risk_groups.as_ref(), data, *level, false));
    page.add(sections::calibration(risks.as_ref(), risk_groups.as_ref()));
    page.add(sections::decisions(risks.as_ref()));
    let estimates = Vec::from_iter(evaluation.estimates());
    for section in sections::subgroups(subgroups, &estimates, *level, false) {
        page.add(section);
    }
    page.add(sections::shift(evaluation));
    page.add(sections::methods(&evaluation.methods));
    page.add_details(details);
    page.finish()
}

/// The page of [`render`] alone. It holds its figures, and needs no other file.
pub fn html(findings: &Findings, details: &[(&str, &str)]) -> String {
    render(findings, details).html
}

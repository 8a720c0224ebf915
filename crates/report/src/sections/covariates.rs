//! The models of the always-kept columns alone and of the confounds alone.

use maud::html;
use nestcv_nested::Findings;
use nestcv_nested::text::covariates::columns;
use nestcv_nested::text::{percent, rounded};

use super::scores::{estimate_row, fold_scores, model_row};
use crate::draw::{GREY, Row};
use crate::page::{Section, table};
use crate::words::{self, interval, name};

pub(crate) fn covariates(findings: &Findings) -> Section {
    let Findings { estimate, data, added_value, confounds_alone, .. } = findings;
    let mut section = Section::new(match (added_value, confounds_alone) {
        (Some(_), Some(_)) => "Added value and confounds",
        (Some(_), None) => "Added value",
        (None, _) => "Confounds",
    });
    let alone = |names: &[String], scores| Row {
        name: format!("{} alone", columns(names)),
        ..model_row(scores, GREY)
    };
    let whole = if confounds_alone.is_some() { "all features, adjusted" } else { "all features" };
    let mut rows = vec![estimate_row(whole, estimate)];
    rows.extend(added_value.iter().map(|added| alone(&data.always, &added.alone)));
    rows.extend(confounds_alone.iter().map(|scores| alone(&data.confounds, scores)));
    if rows.len() == 1 {
        return section;
    }

    section.across(html! {
        @if added_value.is_some() {
            p {
                "Every model has " (name(&columns(&data.always))) ". The paired test at the top asks "
                "what the other features add. A large p-value does not show that they add nothing: "
                "the interval of the difference says how much they could."
            }
        }
        @if confounds_alone.is_some() {
            p {
                "The effect of " (name(&columns(&data.confounds))) " was removed from every feature, "
                "as measured on each set of training rows. The score of the confounds alone shows "
                "how much they could otherwise have lent to the features."
            }
        }
    });
    let axis = words::scores_of(estimate);
    section.figure(fold_scores(findings, ("covariates", "Fold scores"), &axis, &rows));
    let cells = rows.iter().map(|row| {
        html! {
            td.name { (name(&row.name)) }
            td { (rounded(row.value)) }
            td { (interval(row.interval)) }
        }
    });
    let level = format!("{} interval", percent(findings.design.level));
    let means = table(&["Model of", &words::metric(estimate), &level], usize::MAX, cells);
    section.table("Mean scores", means, "Each is chosen by its own search, on the same folds.");
    section
}

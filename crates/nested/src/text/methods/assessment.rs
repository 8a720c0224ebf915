//! What was assessed besides the scores: risks, a threshold, subgroups and importance.

use nestcv_search::Threshold;

use super::paragraph::{Paragraph, quoted};
use super::references::{BREIMAN, CLEVELAND, KAPLAN, MCLERNON, VAN_CALSTER, VICKERS, YOUDEN};
use crate::risks::{AtThreshold, Risks};
use crate::subgroups::Subgroup;
use crate::text::risks::{risk, threshold_aim, time};
use crate::text::subgroups::by_column;
use crate::text::{count, listed};

pub(super) fn describe_risk_groups(text: &mut Paragraph) {
    let source = text.cite(&[KAPLAN]);
    text.say(format!("Kaplan-Meier curves{source} were drawn for thirds of the predicted risk."));
}

pub(super) fn describe_risks(text: &mut Paragraph, risks: &Risks) {
    if let Some(horizon) = risks.horizon {
        let source = text.cite(&[MCLERNON]);
        return text.say(format!(
            "Calibration{source} of the risk of an event by time {} was assessed by Kaplan-Meier \
             estimates in groups of similar risk, the calibration slope and the ratio of observed \
             to expected risk.",
            time(horizon)
        ));
    }
    let scope = if risks.classes.len() > 1 { " of each class against the rest" } else { "" };
    let (source, smoother) = (text.cite(&[VAN_CALSTER]), text.cite(&[CLEVELAND]));
    text.say(format!(
        "Calibration{scope}{source} was assessed by a locally weighted calibration \
         curve{smoother}, the calibration slope, calibration in the large and the ratio of \
         observed to expected events."
    ));
    match &risks.classes[..] {
        [class] if class.agreement.certain_rows > 0 => text.say(format!(
            "The slope and calibration in the large left out {} with a risk of exactly 0 or 1.",
            count(class.agreement.certain_rows, "row")
        )),
        classes if classes.iter().any(|class| class.agreement.certain_rows > 0) => {
            text.say("The slope and calibration in the large left out risks of exactly 0 or 1.");
        }
        _ => {}
    }
    if !risks.decision_curve.is_empty() {
        let source = text.cite(&[VICKERS]);
        text.say(format!("Net benefit was assessed by decision curve analysis{source}."));
    }
}

/// How the threshold of a nested run was set.
pub(super) fn describe_threshold(text: &mut Paragraph, threshold: &AtThreshold) {
    let value = risk(threshold.value);
    let Some(aim) = threshold_aim(threshold.rule) else {
        return text
            .say(format!("A risk of at least {value}, set in advance, counted as positive."));
    };
    let source = text.cite(if threshold.rule == Threshold::Youden { &[YOUDEN] } else { &[] });
    text.say(format!(
        "The risk threshold was chosen within each outer training set, for {aim}{source} in the \
         inner loop's held-out predictions; that of the final model was {value}."
    ));
}

pub(super) fn describe_subgroups(text: &mut Paragraph, subgroups: &[Subgroup]) {
    let columns: Vec<String> = by_column(subgroups).map(|all| quoted(&all[0].column)).collect();
    if !columns.is_empty() {
        text.say(format!(
            "The same predictions were also scored in subgroups, by {}.",
            listed(&columns)
        ));
    }
}

pub(super) fn describe_importance(text: &mut Paragraph) {
    let source = text.cite(&[BREIMAN]);
    text.say(format!(
        "The importance of a predictor was measured by the loss of performance when it was \
         permuted among the outer test rows{source}."
    ));
}

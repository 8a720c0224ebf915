//! The outer folds' risks, assessed together.

use nestcv_core::{Output, Target, Task};

use crate::plan::Procedure;
use crate::results::{Findings, Note, NoteKind};
use crate::risks::{NoSlope, RiskGroups, Risks, Thresholds, assess_survival, shrinkage};
use crate::statistics::Sampling;

/// At a calibration slope of 2, the log-odds are only half as spread as they should be.
const SHRUNK: f64 = 2.0;

pub(super) fn assess(
    procedure: &Procedure,
    findings: &Findings,
    final_threshold: Option<f64>,
) -> (Option<Risks>, Option<RiskGroups>) {
    let Findings { design, folds, .. } = findings;
    let mut sampling = Sampling::new(design.level)
        .with_groups(procedure.data.rows().groups())
        .with_instability(findings.instability());
    if procedure.uncertainty.is_withheld() {
        sampling = sampling.withheld(procedure.uncertainty.why_none());
    }
    let (truth, tested) = (procedure.data.target(), findings.tested());
    if truth.task() == Task::Survival {
        return assess_survival(truth, &tested, design.horizon, &sampling);
    }
    let thresholds = design.threshold.zip(final_threshold).map(|(rule, of_final_model)| {
        let by_fold = folds.iter().filter_map(|fold| fold.threshold).collect();
        Thresholds { rule, by_fold, of_final_model }
    });
    (Risks::of_folds(truth, &tested, thresholds.as_ref(), &sampling), None)
}

/// Widens the slopes of the whole table and of its subgroups, for a final model that is shrunk more
/// or less than the folds' models.
pub(super) fn allow_for_final_model(truth: &Target, findings: &mut Findings) {
    let (Some(classes), Some(risks)) = (truth.classes(), &findings.risks) else { return };
    let (all, mut alike) = (findings.tested(), Vec::new());
    for (part, fold) in all.iter().zip(&findings.folds) {
        if fold.candidate == findings.flat.candidate {
            alike.push(*part);
        }
    }
    if alike.len() == all.len() {
        return;
    }
    let first = if classes.names.len() == 2 { classes.positive } else { 0 };
    let of_class = |index| shrinkage(truth, &all, &alike, first + index).unwrap_or(1.0);
    let by_class: Vec<f64> = (0..risks.classes.len()).map(of_class).collect();
    for (class, &shrinkage) in
        findings.risks.iter_mut().flat_map(|it| &mut it.classes).zip(&by_class)
    {
        class.agreement.allow_for(shrinkage);
    }
    for agreement in findings.subgroups.iter_mut().filter_map(|it| it.calibration.as_mut()) {
        agreement.allow_for(by_class[0]);
    }
}

/// A metric that reads only the order of the rows, or their labels, does not mind a model that is
/// shrunk until its risks are all alike. A threshold does.
pub(super) fn note(procedure: &Procedure, risks: &Risks) -> Option<Note> {
    risks.threshold.as_ref()?;
    let (tuned, agreement) = (&procedure.tuning.metric, &risks.classes[0].agreement);
    let lowest_slope = agreement.slope.as_ref().and_then(|slope| Some(slope.interval?[0]));
    let is_shrunk = agreement.why_no_slope == Some(NoSlope::ConstantRisks)
        || lowest_slope.is_some_and(|slope| slope >= SHRUNK);
    let message = format!(
        "The risks are too much alike for a threshold to be steady. Candidates were chosen by {}, \
         which does not mind that; tune log loss instead.",
        tuned.title()
    );
    (is_shrunk && tuned.needs() < Output::Probabilities)
        .then(|| Note::new(NoteKind::Risks, message))
}

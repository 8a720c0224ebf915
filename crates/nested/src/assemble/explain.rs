//! Sums up what the models use.

use std::cmp::Reverse;
use std::collections::HashMap;

use nestcv_core::Result;

use crate::explain::{Drops, Importance};
use crate::plan::Procedure;
use crate::results::{Findings, Note, NoteKind};
use crate::run::FoldWork;

/// The importance over the folds in which it could be measured. If there is none, a note says why.
pub(super) fn importance(
    procedure: &Procedure,
    folds: &[FoldWork],
    notes: &mut Vec<Note>,
) -> Option<Importance> {
    let attempts: Vec<&Result<Drops>> = folds.iter().flat_map(|fold| &fold.drops).collect();
    let measured: Vec<&Drops> = attempts.iter().copied().flatten().collect();
    if !measured.is_empty() {
        let mut importance = Importance::of(&procedure.data.feature_names(), &measured);
        let confounds = &procedure.outline.data.confounds;
        importance.columns.retain(|column| !confounds.contains(&column.name));
        return Some(importance);
    }
    let error = attempts.first()?.as_ref().err()?.clone().worded(procedure.wording);
    let message = format!("The importance of the columns was not measured: {error}.");
    notes.push(Note::new(NoteKind::Failed, message));
    None
}

/// Among the features that equally many folds used, puts the strongest first.
pub(super) fn order_used_features(findings: &mut Findings) {
    let Some(features) = &mut findings.stability.features else { return };
    let mut ranks: HashMap<String, usize> = HashMap::new();
    let columns = findings.importance.iter().flat_map(|importance| &importance.columns);
    let terms = findings.coefficients.iter().flat_map(|coefficients| &coefficients.terms);
    for name in terms.map(|term| term.name()).chain(columns.map(|column| column.name.clone())) {
        let rank = ranks.len();
        ranks.entry(name).or_insert(rank);
    }
    let rank = |name: &str| ranks.get(name).copied().unwrap_or(usize::MAX);
    features.used.sort_by_cached_key(|tally| (Reverse(tally.folds), rank(&tally.name)));
}

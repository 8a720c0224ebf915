//! Whether a peer's answers are nestcv's.

use nestcv_benches::{Splits, Workload};

use crate::timing::Outcome;

/// How far apart two contestants' answers are, at the worst of the outer folds.
pub(crate) struct Agreement {
    /// Between the outer scores of one candidate, or the peer's inner scores of the two choices.
    pub(crate) distance: f64,
    pub(crate) holds: bool,
    /// The folds in which the peer chose another candidate.
    other_choices: usize,
    /// Between the outer scores of each contestant's own choice.
    own_distance: f64,
}

impl Agreement {
    /// The peer must grade nestcv's choice as nestcv did. It may choose another candidate only if
    /// the two are nearly tied by its own inner scores.
    pub(crate) fn between(ours: &Outcome, theirs: &Outcome, tolerance: f64) -> Self {
        let mut distances = Vec::new();
        let (mut other_choices, mut own_distance) = (0, 0.0_f64);
        for (fold, (our_score, their_score)) in ours.scores.iter().zip(&theirs.scores).enumerate() {
            let of_our_choice = theirs.scores_of_our_choices.get(fold).unwrap_or(their_score);
            distances.push((our_score - of_our_choice).abs());
            own_distance = own_distance.max((our_score - their_score).abs());
            if let Some(&choice) = theirs.chosen.get(fold)
                && choice != ours.chosen[fold]
            {
                let inner = &theirs.inner[fold];
                distances.push((inner[choice] - inner[ours.chosen[fold]]).abs());
                other_choices += 1;
            }
        }
        let distance = distances.into_iter().max_by(f64::total_cmp).unwrap_or(f64::NAN);
        let holds = distance <= tolerance && ours.scores.len() == theirs.scores.len();
        Self { distance, holds, other_choices, own_distance }
    }

    pub(crate) fn remarks(&self) -> String {
        let Self { distance, holds, other_choices, own_distance } = self;
        if !holds {
            return format!("**answers differ by {distance:.0e}**");
        }
        let same = format!("same answers to {distance:.0e}");
        if *other_choices == 0 {
            return same;
        }
        format!("{same}, but for {other_choices} near ties that move a score by {own_distance:.0e}")
    }
}

/// Two solvers that both meet their tolerance can still class one borderline row apart.
pub(crate) fn tolerance(workload: &Workload) -> f64 {
    let is_exact =
        ["ridge", "pls", "lda", "knn"].iter().any(|family| workload.model.starts_with(family));
    if is_exact && workload.step.is_none() { 1e-8 } else { (1.001 * one_row(workload)).max(5e-3) }
}

/// What one row of an outer fold is worth, if the metric counts rows.
fn one_row(workload: &Workload) -> f64 {
    match (workload.metric.as_str(), workload.splits, workload.shape) {
        ("accuracy", Splits::Folds(folds), Some((rows, _))) => 1.0 / (rows / folds) as f64,
        _ => 0.0,
    }
}

#[test]
fn another_choice_needs_both_a_near_tie_and_the_same_score_for_ours() {
    let ours = Outcome { scores: vec![0.8], chosen: vec![0], ..Outcome::default() };
    let holds = |inner_score: f64, score_of_our_choice: f64| {
        let theirs = Outcome {
            scores: vec![0.7],
            chosen: vec![1],
            inner: vec![vec![inner_score, 0.9]],
            scores_of_our_choices: vec![score_of_our_choice],
            ..Outcome::default()
        };
        Agreement::between(&ours, &theirs, 0.005).holds
    };
    assert!(holds(0.899, 0.8));
    assert!(!holds(0.85, 0.8));
    assert!(!holds(0.899, 0.75));
}

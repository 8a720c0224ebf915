//! Censored times, against scikit-survival and R, and against counting every pair.

use std::collections::BTreeMap;
use std::sync::Arc;

use nestcv_core::{CumulativeHazard, KaplanMeier};
use nestcv_metrics::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::Deserialize;

use crate::assert_close;

#[derive(Deserialize)]
pub(crate) struct Case {
    times: Vec<f64>,
    events: Vec<bool>,
    risks: Vec<f64>,
    training_times: Vec<f64>,
    training_events: Vec<bool>,
    censoring: Vec<f64>,
    pub(crate) scores: BTreeMap<String, f64>,
    uno_by_own_rows: Option<f64>,
    median: Option<f64>,
    /// Each time, with the rows at risk, the survival and its standard error.
    curve: Vec<(f64, f64, f64, Option<f64>)>,
}

pub(crate) fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("../fixtures/survival.json")).unwrap()
}

fn censoring(times: &[f64], events: &[bool]) -> Arc<CumulativeHazard> {
    Arc::new(KaplanMeier::of_censoring(times, events).cumulative_hazard())
}

#[test]
fn the_scores_agree() -> Result<()> {
    for case in cases() {
        let truth = Target::from_events(case.times, case.events)?;
        let bare = Prediction::from_risk_scores(case.risks);
        let of_training = censoring(&case.training_times, &case.training_events);
        let prediction = bare.clone().with_censoring(of_training);
        for (name, expected) in case.scores {
            assert_close(by_name(&name)?.score(&truth, &prediction)?, expected, &name);
        }
        if let Some(expected) = case.uno_by_own_rows {
            assert_close(UnoC.score(&truth, &bare)?, expected, "with no training rows");
        }
    }
    Ok(())
}

#[test]
fn the_kaplan_meier_curves_agree() {
    for case in cases() {
        let curve = KaplanMeier::new(&case.times, &case.events);
        assert_eq!((curve.median(), curve.steps().len()), (case.median, case.curve.len()));
        for (time, at_risk, survival, error) in case.curve {
            assert_eq!(curve.at_risk(time) as f64, at_risk);
            assert_close(curve.at(time), survival, "survival");
            assert_close((-curve.cumulative_hazard().at(time)).exp(), survival, "as a hazard");
            assert_close(curve.standard_error(time), error.unwrap_or(0.0), "its error");
        }
        let reverse = KaplanMeier::of_censoring(&case.training_times, &case.training_events);
        assert_eq!(reverse.steps().len(), case.censoring.len());
        for (step, expected) in reverse.steps().iter().zip(case.censoring) {
            assert_close(step.survival, expected, "censoring");
        }
    }
}

#[test]
fn what_cannot_be_scored_is_refused_with_its_cause() -> Result<()> {
    let cause = |metric: &dyn Metric, truth: &Target| metric.check(truth).unwrap_err().to_string();
    let truth = Target::from_events([1.0, 2.0, 2.0, 3.0], [false, true, true, false])?;
    for metric in [&CIndex as &dyn Metric, &UnoC, &PartialLikelihood] {
        assert!(cause(metric, &truth.subset(&[0, 3])).contains("no row has the event"));
        assert!(cause(metric, &truth.subset(&[0, 1, 2])).contains("no pair of rows is comparable"));
        assert!(cause(metric, &Target::from_values([1.0])?).contains("for times to an event"));
    }
    assert_eq!(cause(&Rmse, &truth), "rmse cannot take censored times; use c_index or uno_c");

    let ended_early = censoring(&[0.5, 1.0], &[true, false]);
    let prediction = Prediction::from_risk_scores(vec![0.0; 4]).with_censoring(ended_early);
    let error = UnoC.score(&truth, &prediction).unwrap_err();
    assert!(error.problem().contains("the training rows were followed"), "{error}");
    Ok(())
}

#[test]
fn the_partial_likelihood_takes_risk_scores_of_any_size() -> Result<()> {
    let gain =
        |scores: [f64; 2]| PartialLikelihood.of_risk_scores(&[1.0, 2.0], &[true; 2], &scores);
    assert_eq!(gain([1e9, 1e9])?, 0.0);
    assert_close(gain([5000.0, 0.0])?, 2_f64.ln() / 2.0, "sure and right");
    assert_close(gain([0.0, 5000.0])?, (2_f64.ln() - 5000.0) / 2.0, "sure and wrong");
    Ok(())
}

/// A time, an event and a risk score.
type Row = (f64, bool, f64);

/// The index by its definition, if any pair has a weight.
fn by_pairs(rows: &[Row], weight: impl Fn(f64) -> f64) -> Option<f64> {
    let (mut right, mut all) = (0.0, 0.0);
    for &(time, _, risk) in rows.iter().filter(|row| row.1) {
        for other in rows.iter().filter(|other| other.0 > time || (other.0 == time && !other.1)) {
            right += weight(time) * (f64::from(risk > other.2) + f64::from(risk >= other.2)) / 2.0;
            all += weight(time);
        }
    }
    (all > 0.0).then(|| right / all)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn both_indices_count_the_pairs_with_and_without_each_row(
        rows in vec((0..6_u8, any::<bool>(), -3..3_i8), 1..16),
        training in vec((0..8_u8, any::<bool>()), 1..12),
    ) {
        let rows: Vec<Row> = rows.iter().map(|row| (row.0.into(), row.1, row.2.into())).collect();
        let (times, events): (Vec<f64>, Vec<bool>) =
            training.iter().map(|&(time, event)| (f64::from(time), event)).unzip();
        let followed = KaplanMeier::of_censoring(&times, &events);
        let prediction = Prediction::from_risk_scores(rows.iter().map(|row| row.2).collect())
            .with_censoring(censoring(&times, &events));
        let (times, events) = rows.iter().map(|row| (row.0, row.1)).unzip();
        let truth = Target::Survival { times, events };

        for (metric, power) in [(&CIndex as &dyn Metric, 0), (&UnoC, -2)] {
            let weight = |time| Some(followed.at(time).powi(power)).filter(|it| it.is_finite());
            let expected = |rows: &[Row]| by_pairs(rows, |time| weight(time).unwrap_or(0.0));
            let mut pairs = vec![(metric.score(&truth, &prediction).ok(), expected(&rows))];
            let without = metric.leave_one_out(&truth, &prediction).unwrap().unwrap_or_default();
            for (row, score) in without.into_iter().enumerate() {
                pairs.push((score, expected(&[&rows[..row], &rows[row + 1..]].concat())));
            }
            for (actual, expected) in pairs {
                assert_close(actual.unwrap_or(-1.0), expected.unwrap_or(-1.0), metric.name());
            }
        }
    }
}

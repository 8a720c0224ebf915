//! Risk groups, and calibration at a horizon. `horizon.R` made the expected values.

use std::sync::Arc;

use nestcv::ndarray::Array2;
use nestcv::nested::risks::NoSlope;
use nestcv::nested::{Evaluation, Evaluator, Findings, Scored};
use nestcv::prelude::*;
use nestcv::{CumulativeHazard, ErrorKind, Result, SurvivalCurves, report};
use serde_json::Value;

use crate::assessment::list;
use crate::common::*;

fn from_r() -> Value {
    serde_json::from_slice(&std::fs::read(fixture_path("horizon.json")).unwrap()).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// The one feature is the score.
fn cohort() -> Dataset {
    let r = from_r();
    let events: Vec<bool> = serde_json::from_value(r["event"].clone()).unwrap();
    let x = Array2::from_shape_vec((events.len(), 1), list(&r["score"])).unwrap();
    Dataset::survival(x, list(&r["time"]), events).unwrap()
}

/// The baseline hazard is 0.15 in each of 20 units of time.
fn predicted(scores: Vec<f64>) -> Prediction {
    let times: Vec<f64> = (1..=20).map(f64::from).collect();
    let hazard = CumulativeHazard::new(times.clone(), times.iter().map(|t| 0.15 * t).collect());
    let curves = SurvivalCurves::proportional(Arc::new(hazard.unwrap()), scores.clone());
    Prediction::from_risk_scores(scores).with_curves(curves)
}

fn evaluated(data: &Dataset, scores: Vec<f64>) -> Evaluation {
    Evaluator::new().horizon(6.0).score(data, predicted(scores), None).unwrap()
}

fn coxes() -> Space {
    Space::grid([Cox::new(0.0), Cox::new(0.1)])
}

/// Its width over that of the normal interval with this standard error.
fn relative_width(scored: &Scored, error: &Value) -> f64 {
    let [low, high] = scored.interval.unwrap();
    (high - low) / (2.0 * 1.959964 * number(error))
}

#[test]
fn calibration_at_a_horizon_is_that_of_r() {
    let r = from_r();
    let risks = evaluated(&cohort(), list(&r["score"])).risks.unwrap();
    assert_eq!(risks.horizon, Some(6.0));
    let event = &risks.classes[0];
    let slope = event.agreement.slope.as_ref().unwrap();
    assert_near(slope.score, number(&r["slope"]["value"]), 1e-8);
    assert_near(relative_width(slope, &r["slope"]["error"]), 1.015, 0.015);
    let ratio = event.agreement.observed_over_expected.as_ref().unwrap();
    assert_near(ratio.score, number(&r["observed_over_expected"]), 1e-12);

    assert_eq!(event.bins.len(), 6);
    for (bin, expected) in event.bins.iter().zip(r["bins"].as_array().unwrap()) {
        assert_near(bin.risk, number(&expected["expected"]), 1e-12);
        assert_near(bin.observed.score, number(&expected["risk"]), 1e-12);
    }
}

#[test]
fn the_curves_of_the_risk_groups_are_those_of_r() {
    let r = from_r();
    let found = evaluated(&cohort(), list(&r["score"])).risk_groups.unwrap();
    assert_eq!(found.groups.len(), 3);
    for (group, expected) in found.groups.iter().zip(r["thirds"].as_array().unwrap()) {
        assert_eq!(
            [group.rows, group.events],
            ["rows", "events"].map(|it| expected[it].as_u64().unwrap() as usize)
        );
        assert_eq!(group.median, expected["median"].as_f64());
        let at_risk: Vec<f64> = group.at_risk.iter().map(|&rows| rows as f64).collect();
        assert_eq!(
            (&found.counted_at[..3], &at_risk[..3]),
            (&[0.0, 5.0, 10.0][..], &*list(&expected["at_risk"]))
        );

        let risk = group.risk.as_ref().unwrap();
        assert_near(risk.score, number(&expected["risk"]), 1e-12);
        assert_near(relative_width(risk, &expected["error"]), 1.0, 0.05);
        let [_, drawn] = group.curve.iter().rfind(|[time, _]| *time <= 6.0).unwrap();
        assert_near(1.0 - drawn, risk.score, 1e-12);
    }
}

#[test]
fn scores_that_allow_no_slope_say_why() {
    let data = cohort();
    let why =
        |data, scores| evaluated(data, scores).risks.unwrap().classes[0].agreement.why_no_slope;
    assert_eq!(why(&data, vec![0.3; 120]), Some(NoSlope::ConstantRisks));
    assert_eq!(evaluated(&data, vec![0.3; 120]).risk_groups.unwrap().groups.len(), 1);

    let times = (1..=40).map(|row| f64::from(row) / 4.0);
    let in_order = Dataset::survival(normal(40, 1, 0), times.clone(), [true; 40]).unwrap();
    assert_eq!(why(&in_order, times.map(|time| -time / 10.0).collect()), Some(NoSlope::Separation));
}

#[test]
fn a_run_has_both_and_its_model_remembers_the_horizon() -> Result<()> {
    let data = cohort();
    let result = NestedCv::new(coxes()).outer_folds(5).repeats(2).horizon(7.5).run(&data)?;
    let groups = &result.risk_groups.as_ref().unwrap().groups;
    assert_eq!(groups.iter().map(|group| group.rows).sum::<usize>(), 120);
    let risk = |group: usize| groups[group].risk.as_ref().unwrap().score;
    assert!(risk(0) < risk(2));
    // The model is of the right form, so its own risks are right on average.
    let ratio = &result.risks.as_ref().unwrap().classes[0].agreement.observed_over_expected;
    assert_near(ratio.as_ref().unwrap().score, 1.0, 0.05);

    assert!(result.to_string().contains("by time 7.5") && result.methods.contains("Kaplan"));
    let read = Findings::from_json(&result.to_json())?;
    let figures: Vec<_> =
        report::render(&read, &[]).figures.into_iter().map(|it| it.name).collect();
    assert!(figures.contains(&"kaplan-meier".into()) && figures.contains(&"calibration".into()));

    let evaluation = Evaluator::new().run(result.model(), &data)?;
    assert_eq!(evaluation.risks.unwrap().horizon, Some(7.5));
    Ok(())
}

#[test]
fn a_horizon_at_which_nothing_is_known_is_refused() {
    let plan = |horizon| NestedCv::new(coxes()).horizon(horizon).plan(&cohort()).map(|_| ());
    assert_refused(plan(365.0), ErrorKind::InvalidSetting, "no row was followed until");
    assert_refused(plan(0.5), ErrorKind::InvalidSetting, "no event has happened");
    assert_refused(plan(f64::NAN), ErrorKind::InvalidSetting, "give a time from 1 to");
    let of_values = NestedCv::new(ridges()).horizon(1.0).plan(&linear(40, 2, 0)).map(|_| ());
    assert_refused(of_values, ErrorKind::InvalidSetting, "for a time to an event");
}

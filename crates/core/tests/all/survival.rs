//! Times to an event, and the curves that predict them.

use nestcv_core::ndarray::{Array2, array};
use nestcv_core::*;

#[test]
fn bad_times_are_refused_with_their_cause() {
    let cause = |times: &[f64], events: &[bool]| {
        Target::from_events(times.to_vec(), events.to_vec()).unwrap_err().problem().to_string()
    };
    assert_eq!(cause(&[0.0, -2.0], &[true; 2]), "the time is negative in row 1: -2");
    assert_eq!(cause(&[f64::NAN], &[true]), "the time is NaN in row 0");
    assert_eq!(cause(&[f64::INFINITY], &[true]), "the time is inf in row 0");
    assert_eq!(cause(&[1.0, 2.0], &[true]), "there are 1 events for 2 times");
    assert_eq!(cause(&[1.0], &[false]), "no row has the event, so every time is censored");
}

#[test]
fn a_dataset_is_stratified_by_its_events_and_has_no_classes_or_values() -> Result<()> {
    let data = Dataset::survival([[1.0], [2.0], [3.0]], [4.0, 0.0, 6.0], [true, false, true])?;
    let part = data.subset(&[2, 1]);
    assert_eq!(part.follow_up()?, (&[6.0, 0.0][..], &[true, false][..]));
    assert_eq!(part.rows().labels(), Some(&[1, 0][..]));
    assert!(data.labels().is_err() && data.values().unwrap_err().remedy().contains("censored"));
    assert!(Prediction::from_values(vec![0.0; 3]).check(data.target()).is_err());
    assert!(Prediction::from_risk_scores(vec![f64::NAN; 3]).check(data.target()).is_err());
    Ok(())
}

#[test]
fn curves_of_both_kinds_outlast_joining_subsetting_and_storing() -> Result<()> {
    let baseline = CumulativeHazard::new(vec![1.0, 3.0], vec![2_f64.ln(), 4_f64.ln()])?;
    let cox = SurvivalCurves::proportional(baseline.into(), vec![2_f64.ln(), 1e6]);
    let forest = array![[0.9, 0.6], [0.3, 0.0]];
    let forest = SurvivalCurves::from_probabilities(&[1.0, 2.0], forest.view())?;
    let curves = SurvivalCurves::joined([&cox, &forest]).subset(&[3, 0, 2, 1]);
    let prediction = Prediction::from_risk_scores(vec![0.0; 4]).with_curves(curves);
    let stored: Prediction =
        serde_json::from_str(&serde_json::to_string(&prediction).unwrap()).unwrap();
    assert_eq!(stored, prediction);
    assert_eq!(stored.curves().unwrap().last_time(), Some(2.0));
    let expected = [(0.5, [1.0; 4]), (1.0, [0.3, 0.25, 0.9, 0.0]), (9.0, [0.0, 0.0625, 0.6, 0.0])];
    for (time, expected) in expected {
        for (actual, expected) in stored.survival_at(time).unwrap().into_iter().zip(expected) {
            assert!((actual - expected).abs() < 1e-12, "{actual} at {time}");
        }
    }
    Ok(())
}

#[test]
fn long_curves_are_thinned_and_keep_their_end() -> Result<()> {
    let times = Vec::from_iter((1..=10_000).map(f64::from));
    let falling = Array2::from_shape_fn((1, 10_000), |(_, at)| 1.0 - times[at] / 2e4);
    let curves = SurvivalCurves::from_probabilities(&times, falling.view())?;
    assert!(serde_json::to_string(&curves).unwrap().len() < 30 * SurvivalCurves::MOST_TIMES);
    assert!((curves.at(0, 1e4) - 0.5).abs() < 1e-12);
    assert!((curves.at(0, 4321.0) - falling[[0, 4320]]).abs() <= 0.5 / 200.0);
    Ok(())
}

#[test]
fn damaged_curves_are_refused() {
    let load = |times: &str, values: &str, hazard_of: usize| {
        let hazard = format!(r#"{{"times":{times},"values":{values}}}"#);
        let json =
            format!(r#"{{"hazards":[{hazard}],"hazard_of":[{hazard_of}],"log_ratios":[0]}}"#);
        serde_json::from_str::<SurvivalCurves>(&json).is_ok()
    };
    assert!(load("[1,2]", "[0,1]", 0));
    assert!(!load("[1,2]", "[0,1]", 1) && !load("[1,2]", "[0]", 0));
    assert!(!load("[2,1]", "[0,1]", 0) && !load("[1,2]", "[1,0]", 0));
    assert!(SurvivalCurves::from_probabilities(&[1.0], array![[1.5]].view()).is_err());
}

//! The verdict, the tests and the intervals never contradict each other.

use nestcv::Result;
use nestcv::metrics::{NAMES, by_name};
use nestcv::nested::{Findings, NoteKind, Outcome, Sampling, Tested, Verdict};
use nestcv::prelude::*;

use crate::common::*;

fn verdict(findings: &Findings) -> &Verdict {
    findings.verdict.as_ref().unwrap()
}

#[test]
fn an_interval_leaves_out_0_exactly_when_its_p_value_is_significant() -> Result<()> {
    let mut outcomes = Vec::new();
    for (seed, name) in (0..).zip(NAMES.iter().chain(NAMES)) {
        let (metric, values) = (by_name(name)?, linear(60, 2, seed));
        let signal = 0.4 * (seed % 5) as f64;
        let (data, space) = match metric.check(values.target()) {
            Ok(()) => (values, ridges().or(neighbours())),
            Err(_) if is_for_survival(&metric) => (censored(60, 2, signal, seed), coxes()),
            Err(_) => (two_classes(60, 2, signal, seed), logistic().or(neighbours())),
        };
        let level = [0.95, 0.8][seed as usize % 2];
        let cv = NestedCv::new(space).metric(metric).outer_folds(5).level(level);
        let result = cv.run(&data)?;
        for pair in &result.comparisons {
            let (Some([low, high]), Some(p)) = (pair.interval, pair.adjusted_p_value) else {
                continue;
            };
            assert_eq!(low > 0.0 || high < 0.0, p < 1.0 - level, "{name}: {pair:?}");
            assert!(low - 1e-12 <= pair.difference && pair.difference <= high + 1e-12, "{name}");
        }
        assert_eq!(verdict(&result).comparison, result.comparisons[0]);
        outcomes.push(verdict(&result).outcome);
    }
    assert!(outcomes.contains(&Outcome::Better) && outcomes.contains(&Outcome::Unclear));
    Ok(())
}

#[test]
fn the_interval_of_auc_ends_at_a_half_at_the_level_of_its_p_value() -> Result<()> {
    let data = two_classes(100, 2, 1.0, 3);
    for method in [IntervalMethod::Influence, IntervalMethod::Corrected, IntervalMethod::Bates] {
        let cv = NestedCv::new(Space::grid([Logistic::new(1.0)])).inner_folds(2).interval(method);
        let p_value = verdict(&*cv.run(&data)?).comparison.p_value.unwrap();
        assert_near(cv.level(1.0 - p_value).run(&data)?.estimate.interval.unwrap()[0], 0.5, 1e-6);
    }
    Ok(())
}

#[test]
fn the_families_do_not_dilute_it() -> Result<()> {
    let result = NestedCv::new(logistic().or(neighbours())).run(&two_classes(80, 2, 1.2, 1))?;
    let Verdict { outcome, sentence, comparison, .. } = verdict(&result);
    assert_eq!((*outcome, comparison.adjusted_p_value), (Outcome::Better, comparison.p_value));
    assert!(sentence.starts_with("The model is better than the class prior baseline: ROC AUC"));
    assert!(result.to_string().contains("Verdict      The model is better"));
    assert!(result.comparisons[1..].iter().any(|pair| pair.adjusted_p_value > pair.p_value));
    Ok(())
}

#[test]
fn a_model_that_loses_to_the_baseline_is_called_worse() -> Result<()> {
    let far_off = Space::grid([Constant("far off", |_| Ok(9.0))]);
    for metric in ["rmse", "r2"] {
        let result =
            NestedCv::new(far_off.clone()).metric(by_name(metric)?).run(&linear(60, 2, 0))?;
        assert_eq!(verdict(&result).outcome, Outcome::Worse);
        assert!(verdict(&result).sentence.contains("is worse than the mean baseline"));
    }
    Ok(())
}

#[test]
fn leaving_one_out_of_even_classes_does_not_make_noise_significant() -> Result<()> {
    let result = NestedCv::new(neighbours()).split(Scheme::LeaveOneOut).run(&rare(40, 20))?;
    let baseline = result.baseline.as_ref().unwrap();
    assert_eq!(baseline.mean, 0.0);
    assert!(baseline.interval.unwrap()[1] > 0.5 && result.comparisons[0].p_value.unwrap() > 0.05);
    assert_eq!(verdict(&result).outcome, Outcome::Unclear);
    assert!(verdict(&result).sentence.contains("0.000, which counts as the 0.500 of guessing"));
    assert!(note(&result, NoteKind::BelowChance).contains("because of the splits"));
    Ok(())
}

#[test]
fn noise_does_not_win_by_predicting_the_class_that_the_baseline_never_does() -> Result<()> {
    let noise = Dataset::classification(normal(200, 2, 5), (0..200).map(|row| row % 3 == 0))?;
    let signal = two_classes(200, 2, 2.5, 5);
    for name in ["f1", "precision", "recall", "f1_macro"] {
        let cv = NestedCv::new(Space::grid([Knn::new(1)])).metric(by_name(name)?).outer_folds(5);
        let result = cv.run(&noise)?;
        let Verdict { outcome, comparison, .. } = verdict(&result);
        assert_eq!((*outcome, &*comparison.second), (Outcome::Unclear, "guessing"), "{name}");
        assert_eq!(result.comparisons, std::slice::from_ref(comparison));
        assert_eq!(verdict(&*cv.run(&signal)?).outcome, Outcome::Better, "{name}");
    }
    Ok(())
}

#[test]
fn r2_is_tested_by_its_own_interval_against_a_baseline_of_0() -> Result<()> {
    let values: Vec<f64> = normal(30, 1, 1).into_iter().collect();
    let model = Prediction::from_values(values.iter().map(|value| value / 3.0).collect());
    let mean = Prediction::from_values(vec![values.iter().sum::<f64>() / 30.0; 30]);
    let (truth, sampling) = (Target::Values(values), Sampling::new(0.95));
    let verdict = sampling.verdict(&R2, &truth, &model, "mean", &mean)?;
    assert!(verdict.sentence.contains("against 0.000 ("), "{}", verdict.sentence);
    let own = sampling.score(&R2, &truth, &model)?.interval.unwrap();
    assert_near(verdict.comparison.interval.unwrap()[0], own[0], 1e-9);
    Ok(())
}

#[test]
fn a_subgroups_auc_rests_only_on_the_folds_that_have_both_classes() -> Result<()> {
    // Four folds have a case and a control, in order. The fifth has 20 cases, and the sixth none.
    let truth =
        Target::from_labels((0..48).map(|row| if row < 8 { row % 2 == 1 } else { row < 28 }))?;
    let rows = Vec::from_iter(0..48);
    let folds: Vec<_> = rows[..8].chunks(2).chain(rows[8..].chunks(20)).collect();
    let predict = |rows: &&[usize]| {
        let shares = rows
            .iter()
            .map(|&row| if truth.labels().unwrap()[row] == 1 { [0.1, 0.9] } else { [0.9, 0.1] });
        Prediction::from_probabilities(Vec::from_iter(shares).into())
    };
    let predictions: Vec<_> = folds.iter().map(predict).collect();
    let pairs = folds.iter().zip(&predictions);
    let tested: Vec<_> =
        pairs.map(|(rows, prediction)| Tested { repeat: 0, rows, prediction }).collect();
    let scored = Sampling::new(0.95).score_of_rows(&RocAuc, &truth, &tested, &rows)?;
    assert!(scored.score == 1.0 && scored.interval.unwrap()[0] < 0.7);
    Ok(())
}

#[test]
fn a_design_with_no_test_says_why() -> Result<()> {
    let data = linear(90, 2, 0).with_groups((0..90).map(|row| row % 9))?;
    let result = NestedCv::new(ridges()).run(&data)?;
    assert_eq!(verdict(&result).outcome, Outcome::Untested);
    assert!(
        verdict(&result).sentence.ends_with("no test, because fewer than 10 groups are tested.")
    );
    Ok(())
}

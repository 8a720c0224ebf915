//! Intervals and tests, through whole runs. Their coverage is measured by `cargo xtask study`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use nestcv::Result;
use nestcv::metrics::{NAMES, by_name};
use nestcv::ndarray::Array2;
use nestcv::nested::risks::Risks;
use nestcv::nested::{NoteKind, Sampling};
use nestcv::prelude::*;
use serde::Deserialize;

use crate::common::*;

#[derive(Deserialize)]
struct Bates {
    x: Vec<[f64; 4]>,
    values: Vec<f64>,
    mse: [f64; 2],
    accuracy: [f64; 2],
}

#[test]
fn the_bates_interval_matches_one_built_on_scikit_learn() -> Result<()> {
    let expected: Bates = serde_json::from_str(include_str!("../fixtures/bates.json")).unwrap();
    let x = Array2::from(expected.x);
    let classes = Dataset::classification(x.clone(), expected.values.iter().map(|&y| y > 0.0))?;
    let values = Dataset::regression(x, expected.values)?;
    for (data, space, metric, expected) in [
        (values, Space::grid([30.0, 1.0].map(Ridge::new)), "mse", expected.mse),
        (classes, Space::grid([Knn::new(3)]), "accuracy", expected.accuracy),
    ] {
        let cv = NestedCv::new(space)
            .metric(by_name(metric)?)
            .inner_folds(2)
            .interval(IntervalMethod::Bates);
        let [low, high] = cv.uncalibrated().run(&data)?.estimate.interval.unwrap();
        assert_near(low, expected[0], 1e-9);
        assert_near(high, expected[1], 1e-9);
    }
    Ok(())
}

#[test]
fn the_bates_interval_takes_any_metric() -> Result<()> {
    let run = |metric: Arc<dyn Metric>| -> Result<[f64; 2]> {
        let cv = NestedCv::new(Space::grid([Ridge::new(1.0)])).metric(metric).inner_folds(2);
        Ok(cv.interval(IntervalMethod::Bates).run(&linear(150, 2, 0))?.estimate.interval.unwrap())
    };
    // The root of a mean has about the root of its interval, and a closure that of the built-in.
    let own = FnMetric::new("own", Direction::Minimize, |truth, p| Rmse.score(truth, p));
    let expected = run(Arc::new(Mse))?.map(f64::sqrt);
    for bounds in [run(Arc::new(Rmse))?, run(Arc::new(own.with_range(Rmse.range())))?] {
        assert_near(bounds[0], expected[0], 0.02);
        assert_near(bounds[1], expected[1], 0.02);
    }
    Ok(())
}

/// The bounds are those that `fixtures/influence.R` prints.
#[test]
fn influences_give_the_variances_of_delong_and_of_a_sandwich() -> Result<()> {
    let rows = || (0..300).map(f64::from);
    let truth = Target::from_labels(rows().map(|row| row % 3.0 == 0.0))?;
    let cases = truth.labels().unwrap();
    let margin = |(row, &case): (f64, &usize)| (1.7 * row).sin() + 0.8 * case as f64 - 0.4;
    let margins: Vec<f64> = rows().zip(cases).map(|row| (10.0 * margin(row)).round()).collect();
    let scores = Array2::from(Vec::from_iter(margins.iter().map(|&margin| [-margin, margin])));
    let ranked = Prediction::from_labels(vec![0; 300]).with_margins(scores);
    let auc = Sampling::new(0.95).score(&RocAuc, &truth, &ranked)?;

    let groups: Vec<usize> = rows().map(|row| (2.0 * row.sqrt()) as usize).collect();
    let label = |row: usize| match groups[row] % 4 {
        0 => 1 - cases[row],
        _ => usize::from(margins[row] > 0.0),
    };
    let labels = Prediction::from_labels((0..300).map(label).collect());
    let sampling = Sampling::new(0.95).with_groups(Some(&groups));
    let accuracy = sampling.score(&Accuracy, &truth, &labels)?;

    for (scored, expected) in
        [(auc, [0.7057495611, 0.8162342477]), (accuracy, [0.3573128419, 0.6051477383])]
    {
        assert_near(scored.interval.unwrap()[0], expected[0], 1e-8);
        assert_near(scored.interval.unwrap()[1], expected[1], 1e-8);
    }
    Ok(())
}

#[test]
fn a_perfect_score_has_the_exact_binomial_bound() -> Result<()> {
    let truth = Target::from_labels((0..1000).map(|row| row < 100))?;
    let perfect = Prediction::from_labels(truth.labels().unwrap().to_vec());
    for (name, rows) in [("accuracy", 1000.0), ("recall", 100.0), ("specificity", 900.0)] {
        let scored = Sampling::new(0.95).score(&by_name(name)?, &truth, &perfect)?;
        let [low, high] = scored.interval.unwrap();
        assert_near(low, 0.025_f64.powf(1.0 / rows), 1e-9);
        assert_eq!(high, 1.0);
    }
    Ok(())
}

#[test]
fn a_hold_out_interval_rests_on_the_noise_of_its_test_rows() -> Result<()> {
    // With 20 test rows the jackknife leaves out one at a time, which gives the textbook error. The
    // upper bound also allows for the skew of the losses.
    let data = linear(100, 2, 0);
    let mse = FnMetric::new("plain", Direction::Minimize, |truth, p| Mse.score(truth, p));
    let result = NestedCv::new(ridges()).metric(mse).split(Scheme::HoldOut).run(&data)?;
    let fold = &result.folds[0];
    let losses = Mse.row_losses(&data.target().subset(&fold.test), &fold.prediction).unwrap()?;
    let margin = 2.093024 * nestcv::ndarray::arr1(&losses).std(1.0) * (1.0625_f64 / 20.0).sqrt();
    let [low, high] = result.estimate.interval.unwrap();
    assert_near(low, fold.score - margin, 1e-6);
    assert!(high > fold.score + margin);
    Ok(())
}

#[test]
fn the_interval_of_r2_holds_both_the_biased_mean_and_the_pooled_score() -> Result<()> {
    let result = NestedCv::new(ridges()).metric(R2).outer_folds(20).run(&linear(60, 2, 0))?;
    let (estimate, [low, high]) = (&result.estimate, result.estimate.interval.unwrap());
    // The best R² that this data allows is 2 / 2.25.
    for score in [estimate.mean, estimate.pooled.unwrap(), 2.0 / 2.25] {
        assert!(low <= score && score <= high, "{score} is outside {low} to {high}");
    }
    assert!(estimate.mean < 0.7 && high < 0.97);
    assert_eq!(result.families[0].interval, estimate.interval);
    Ok(())
}

#[test]
fn an_untuned_metric_allows_for_the_final_candidate() -> Result<()> {
    // These rank almost alike, but the first predicts the common class for every row.
    let grid = [1e-4, 10.0].map(Logistic::new);
    let rows: Vec<usize> = (0..300).filter(|row| row % 2 == 0 || row % 6 == 1).collect();
    let mut widened = 0;
    for seed in 0..10 {
        let data = two_classes(300, 4, 2.0, seed).subset(&rows);
        let run = |grid: &[Logistic]| {
            NestedCv::new(Space::grid(grid.to_vec())).metric(RocAuc).also_report(Recall).run(&data)
        };
        let both = run(&grid)?;
        let alone = run(&grid[both.flat.candidate..][..1])?;
        let [ours, own] = [&both, &alone].map(|run| run.other_metrics[0].interval.unwrap());
        assert!(ours[0] <= own[0] && own[1] <= ours[1]);
        widened += usize::from(ours != own && (ours[0] == own[0] || ours[1] == own[1]));
    }
    assert!(widened > 0);
    Ok(())
}

#[test]
fn instability_is_0_for_a_fixed_model_and_high_for_one_that_fits_noise() -> Result<()> {
    let instability = |space, data| -> Result<f64> {
        Ok(NestedCv::new(space).metric(Mse).run(&data)?.estimate.instability.unwrap())
    };
    assert_eq!(instability(Space::grid([Constant("zero", |_| Ok(0.0))]), linear(90, 2, 0))?, 0.0);
    // The nearest neighbour's error is the row's noise minus another's. The square of that has a
    // variance of 8, of which 2 come from the row alone.
    let noise = Dataset::regression(normal(3000, 2, 1), normal(3000, 1, 2))?;
    assert_near(instability(Space::grid([Knn::new(1)]), noise)?, 0.75, 0.08);
    Ok(())
}

#[test]
fn the_interval_allows_for_whole_models_that_differ() -> Result<()> {
    // On noise, each stump calls another share of the rows positive, and that is its true recall.
    let cv = NestedCv::new(Space::grid([DecisionTree::new().max_depth(1)])).metric(Recall);
    let (fresh, rows) = (two_classes(2000, 3, 0.0, 100), Vec::from_iter(0..100));
    let (mut covered, mut by_rows_alone) = (0, 0);
    for seed in 0..60 {
        let data = two_classes(100, 3, 0.0, seed);
        let result = cv.clone().inner_folds(2).run(&data)?;
        let truth = Recall.score(fresh.target(), &result.model().predict(fresh.x())?)?;
        let holds = |[low, high]: [f64; 2]| usize::from(low <= truth && truth <= high);
        let cautious = Sampling::new(0.95).with_instability(1.0);
        let by_rows = cautious.score_of_rows(&Recall, data.target(), &result.tested(), &rows)?;
        covered += holds(result.estimate.interval.unwrap());
        by_rows_alone += holds(by_rows.interval.unwrap());
    }
    assert!(covered >= by_rows_alone + 6, "{covered} and {by_rows_alone} of 60");
    Ok(())
}

#[test]
fn a_model_that_agrees_with_the_baseline_on_every_tested_row_may_still_differ() -> Result<()> {
    let result =
        NestedCv::new(Space::grid([Logistic::new(1e-6)])).metric(Accuracy).run(&rare(100, 20))?;
    let pair = &result.comparisons[0];
    let ([low, high], [least, most]) = (pair.interval.unwrap(), result.estimate.interval.unwrap());
    assert_eq!((pair.difference, pair.p_value), (0.0, Some(1.0)));
    assert!(low < 0.0 && 0.0 < high && high - low < (most - least) / 2.0);
    Ok(())
}

#[test]
fn the_slopes_interval_allows_for_a_final_model_that_is_shrunk_more_than_most_folds() -> Result<()>
{
    let cv = NestedCv::new(Space::grid([0.01, 3.0].map(Logistic::new))).inner_folds(3);
    let (fresh, mut checked) = (two_classes(5000, 5, 0.8, 100), 0);
    for seed in 0..30 {
        let result = cv.run(&two_classes(80, 5, 0.8, seed))?;
        let shrunk = result.folds.iter().filter(|fold| fold.candidate == 0).count();
        if result.flat.candidate == 0 && (1..5).contains(&shrunk) {
            let slope = |risks: &Risks| risks.classes[0].agreement.slope.clone().unwrap();
            let prediction = result.model().predict(fresh.x())?;
            let truth = Risks::of(fresh.target(), &prediction, None, &Sampling::new(0.95));
            let (truth, found) = (slope(&truth.unwrap()), slope(result.risks.as_ref().unwrap()));
            assert!(truth.score > 3.0 && truth.score < found.interval.unwrap()[1], "{seed}");
            checked += 1;
        }
    }
    assert!(checked > 0);
    Ok(())
}

#[test]
fn thirds_that_cannot_be_fitted_make_the_interval_cautious() -> Result<()> {
    let result = NestedCv::new(Space::grid([Knn::new(30)])).run(&linear(60, 2, 0))?;
    assert_eq!((result.estimate.instability, result.instability()), (None, 1.0));
    assert!(result.estimate.interval.is_some() && note(&result, NoteKind::Failed).is_empty());
    Ok(())
}

#[test]
fn the_interval_adds_at_most_a_third_to_the_fits() -> Result<()> {
    let data = linear(90, 2, 0);
    for (outer, inner) in [(10, 5), (5, 5), (5, 3), (5, 2), (3, 3), (2, 2)] {
        for space in [Space::grid([Ridge::new(1.0)]), ridges().or(neighbours())] {
            let cv = NestedCv::new(space).outer_folds(outer).inner_folds(inner);
            let fits = |cv: NestedCv| Ok(cv.plan(&data)?.outline().design.fits);
            let (with, without) =
                (fits(cv.clone())?, fits(cv.interval(IntervalMethod::Corrected))?);
            assert!(3 * with <= 4 * without, "{outer} by {inner}");
            assert!(with > without || outer * inner < 15, "{outer} by {inner}");
        }
    }
    Ok(())
}

#[test]
fn repeated_hold_outs_measure_instability_on_fewer_candidates() -> Result<()> {
    let data = linear(200, 2, 0);
    let cv = NestedCv::new(ridges().or(neighbours())).split(Scheme::HoldOut).repeats(8);
    let result = cv.run(&data)?;
    assert!(result.estimate.instability.unwrap() < 0.5);
    let without = cv.interval(IntervalMethod::Corrected).plan(&data)?.outline().design.fits;
    assert!(3 * result.design.fits <= 4 * without);
    Ok(())
}

#[test]
fn a_metric_of_your_own_is_called_no_more_often_on_more_rows() -> Result<()> {
    let calls = |rows: usize| -> Result<usize> {
        let calls = Arc::new(AtomicUsize::new(0));
        let counter = calls.clone();
        let own = FnMetric::new("own", Direction::Minimize, move |truth, prediction| {
            counter.fetch_add(1, Ordering::Relaxed);
            Mae.score(truth, prediction)
        });
        let cv = NestedCv::new(Space::grid([Ridge::new(1.0)])).metric(own).repeats(2);
        assert!(cv.run(&linear(rows, 2, 0))?.estimate.instability.is_some());
        Ok(calls.load(Ordering::Relaxed))
    };
    assert_eq!(calls(150)?, calls(1500)?);
    assert!(calls(150)? < 450);
    Ok(())
}

#[test]
fn given_folds_that_are_sites_get_the_interval_of_their_scores() -> Result<()> {
    let site = |row: usize| row % 5;
    let cv = NestedCv::new(ridges()).outer(Predefined::new((0..500).map(site)));
    let alike = linear(500, 2, 0);
    assert_eq!(cv.run(&alike)?.design.interval, IntervalMethod::Influence);

    let values = alike.target().values().unwrap().iter().enumerate();
    let shifted = values.map(|(row, value)| value + site(row) as f64);
    let sites = alike.with_target(Target::from_values(shifted)?)?;
    let result = cv.run(&sites)?;
    assert!(note(&result, NoteKind::IntervalMethod).contains("sites"));
    let corrected = cv.interval(IntervalMethod::Corrected).run(&sites)?;
    assert_eq!(result.estimate.interval, corrected.estimate.interval);
    assert_eq!(result.verdict, corrected.verdict);
    Ok(())
}

#[test]
fn a_few_huge_errors_get_a_note() -> Result<()> {
    let (cv, data) = (NestedCv::new(ridges()), linear(200, 2, 0));
    assert_eq!(note(&*cv.run(&data)?, NoteKind::HeavyTails), "");
    let mut values = data.target().values().unwrap().to_vec();
    values[7] += 10.0;
    let result = cv.run(&data.with_target(Target::from_values(values)?)?)?;
    assert!(note(&result, NoteKind::HeavyTails).contains("2 rows of 200"));
    Ok(())
}

#[test]
fn time_order_and_few_groups_get_a_reason_in_place_of_an_interval() -> Result<()> {
    let grouped = |groups| linear(90, 2, 0).with_groups((0..90).map(|row| row % groups));
    let cv = NestedCv::new(ridges());
    let ordered = linear(90, 2, 0).with_times(0..90)?;
    for (data, reason) in [(ordered, "successive periods"), (grouped(9)?, "fewer than 10 groups")] {
        let result = cv.run(&data)?;
        assert_eq!((result.estimate.interval, result.comparisons[0].p_value), (None, None));
        assert!(note(&result, NoteKind::NoInterval).contains(reason));
    }
    assert!(cv.run(&grouped(10)?)?.estimate.interval.is_some());
    Ok(())
}

#[test]
fn a_higher_level_is_wider_by_every_metric() -> Result<()> {
    for name in NAMES {
        let (metric, values) = (by_name(name)?, linear(60, 2, 0));
        let numeric = metric.check(values.target()).is_ok();
        let data = if numeric { values } else { two_classes(60, 2, 1.5, 0) };
        let (data, space) = if is_for_survival(&metric) {
            (censored(60, 2, 1.0, 0), coxes())
        } else {
            (data, neighbours())
        };
        let cv = NestedCv::new(space).metric(metric.clone());
        let [narrow, wide] = [0.8, 0.99].map(|level| cv.clone().level(level).run(&data));
        let (narrow, wide) = (narrow?.estimate.interval.unwrap(), wide?.estimate.interval.unwrap());
        assert!(wide[0] < narrow[0] && narrow[1] < wide[1], "{name}");
        assert!(wide.iter().all(|bound| metric.range().contains(bound)), "{name}");
    }
    Ok(())
}

#[test]
fn reruns_that_tie_or_fail_count_against_the_procedure() -> Result<()> {
    // It fails only if a large target comes first, which takes a shuffle.
    let picky = Constant("picky", |train| match train.values()?[0] < 10.0 {
        true => Ok(0.0),
        false => Err(nestcv::Error::fit("it is too large", "use less")),
    });
    let data = Dataset::regression(normal(20, 1, 0), (0..20).map(|row| f64::from(row / 16 * 10)))?;
    let cv = NestedCv::new(Space::grid([picky])).metric(Mse).outer_folds(5).permutations(30);
    let test = cv.run(&data)?.permutation.clone().unwrap();
    assert!(test.scores.contains(&None) && test.scores.contains(&Some(20.0)));
    assert_eq!(test.p_value, 1.0);
    Ok(())
}

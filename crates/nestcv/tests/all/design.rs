//! Designs that go wrong in silence elsewhere are put right, or refused before any fit.

use nestcv::ErrorKind::{InvalidData, InvalidSetting, UnsoundDesign};
use nestcv::ndarray::{Array2, Axis};
use nestcv::nested::NoteKind;
use nestcv::prelude::*;
use nestcv::{Result, Rows, Split};

use crate::common::*;

/// Five near-identical visits from each of 60 patients, whose labels are noise.
fn visits() -> (Dataset, Vec<usize>) {
    let patients: Vec<usize> = (0..300).map(|row| row / 5).collect();
    let x = normal(60, 6, 1).select(Axis(0), &patients) + 0.05 * normal(300, 6, 2);
    (Dataset::classification(x, patients.iter().map(|patient| patient % 2)).unwrap(), patients)
}

/// A splitter that does not check its own splits.
struct Careless;

impl Splitter for Careless {
    fn split(&self, rows: &Rows) -> Result<Vec<Split>> {
        let (train, test) = (0..rows.len()).partition(|row| row % 3 > 0);
        Ok(vec![Split::new(train, test)])
    }
}

#[test]
fn groups_bind_both_loops_and_the_final_search() -> Result<()> {
    let (data, patients) = visits();
    let cv = NestedCv::new(neighbours());
    assert!(cv.clone().unaudited().run(&data)?.estimate.mean > 0.95);
    let result = cv.run(&data.with_groups(patients)?)?;
    let inner = result.folds.iter().map(|fold| fold.trials[fold.candidate].mean().unwrap());
    for score in inner.chain([result.estimate.mean, result.flat.score]) {
        assert_near(score, 0.5, 0.25);
    }
    Ok(())
}

#[test]
fn a_splitter_that_ignores_groups_or_times_is_refused_in_either_loop() -> Result<()> {
    let ((data, patients), cv) = (visits(), NestedCv::new(neighbours()));
    for (data, leak) in
        [(data.clone().with_groups(patients)?, "group"), (data.with_times(0..300)?, "earlier")]
    {
        let cv = || cv.clone();
        for cv in
            [cv().outer(KFold::new(5)), cv().inner(KFold::new(5)), cv().split(Scheme::Stratified)]
        {
            assert_refused(cv.plan(&data), UnsoundDesign, leak);
            assert_refused(cv.plan(&data), UnsoundDesign, "automatic splits");
        }
        assert_refused(cv().outer(Careless).plan(&data), UnsoundDesign, leak);
        assert_refused(cv().inner(Careless).plan(&data), UnsoundDesign, leak);
        let search = Search::new(neighbours(), Careless, Accuracy);
        assert_refused(search.fit(&data, &Context::new()), UnsoundDesign, leak);
    }
    Ok(())
}

#[test]
fn three_uneven_groups_fill_three_folds_and_no_more() -> Result<()> {
    let data = two_classes(60, 3, 1.0, 1)
        .with_groups((0..60).map(|row| [4, 14].partition_point(|&end| end <= row)))?;
    let plan = NestedCv::new(logistic()).plan(&data)?;
    let mut sizes: Vec<_> = plan.splits().iter().map(|split| split.test.len()).collect();
    sizes.sort();
    assert_eq!(sizes, [4, 10, 46]);
    assert_refused(
        NestedCv::new(logistic()).outer_folds(5).plan(&data),
        UnsoundDesign,
        "3 outer and 2 inner",
    );
    Ok(())
}

#[test]
fn five_positive_groups_go_one_to_a_fold_for_any_seed() -> Result<()> {
    let data = rare(80, 20).with_groups((0..80).map(|row| row / 4))?;
    for seed in 0..50 {
        let plan = NestedCv::new(logistic()).outer_folds(5).seed(seed).plan(&data)?;
        let positives = |split: &Split| split.test.iter().filter(|&&row| row < 20).count();
        assert!(plan.splits().iter().all(|split| positives(split) == 4));
    }
    Ok(())
}

#[test]
fn unsorted_times_are_cut_between_distinct_times_and_untested_rows_are_counted() -> Result<()> {
    let times: Vec<usize> = (0..120).map(|row| row * 7 % 40).collect();
    let result = NestedCv::new(ridges())
        .outer_folds(3)
        .run(&linear(120, 3, 1).with_times(times.clone())?)?;
    for (index, fold) in result.folds.iter().enumerate() {
        let period: Vec<_> = (0..120).filter(|&row| times[row] / 10 == index + 1).collect();
        assert_eq!((&fold.test, fold.train_rows), (&period, 30 * (index + 1)));
    }
    assert!(note(&result, NoteKind::UntestedRows).contains("30 rows"));
    Ok(())
}

#[test]
fn subjects_seen_throughout_cannot_be_both_new_and_in_the_future() -> Result<()> {
    let data = linear(120, 3, 1)
        .with_groups((0..120).map(|row| row % 4))?
        .with_times((0..120).map(|row| row / 4))?;
    assert_refused(NestedCv::new(ridges()).plan(&data), UnsoundDesign, "groups alone");
    Ok(())
}

#[test]
fn too_few_positives_are_refused_with_fold_counts_that_work() -> Result<()> {
    let cv = NestedCv::new(logistic());
    let five_by_five = cv.clone().outer_folds(5).inner_folds(5);
    assert_refused(five_by_five.plan(&rare(60, 5)), UnsoundDesign, "5 outer and 4 inner folds");
    let balanced = cv.clone().outer_folds(5).metric(BalancedAccuracy);
    assert_refused(balanced.plan(&rare(60, 3)), UnsoundDesign, "3 outer and 2 inner folds");

    let result = cv.run(&rare(60, 5))?;
    assert_eq!((result.design.outer_splits, result.design.inner_splits), (5, 4));
    assert!(note(&result, NoteKind::FewerFolds).contains("5 outer and 4 inner"));
    assert_refused(cv.plan(&rare(60, 2)), UnsoundDesign, "the metric accuracy");
    Ok(())
}

#[test]
fn one_row_folds_take_only_means_of_row_losses() -> Result<()> {
    let (classes, values) = (two_classes(20, 2, 1.0, 1), linear(20, 2, 1));
    let cv = NestedCv::new(neighbours()).split(Scheme::LeaveOneOut);
    for (name, data, works) in [
        ("roc_auc", &classes, "accuracy"),
        ("f1", &classes, "accuracy"),
        ("r2", &values, "mse"),
        ("rmse", &values, "mse"),
    ] {
        let metric = nestcv::metrics::by_name(name)?;
        assert_refused(cv.clone().metric(metric.clone()).plan(data), UnsoundDesign, works);
        assert_refused(
            cv.clone().also_report(metric).plan(data),
            UnsoundDesign,
            "automatic splits",
        );
        assert_eq!(cv.run(data)?.estimate.metric, works);
    }
    assert_refused(
        NestedCv::new(ridges()).metric(Rmse).inner(LeaveOneOut).plan(&values),
        UnsoundDesign,
        "single test row",
    );
    Ok(())
}

#[test]
fn log_loss_is_refused_for_margins_that_are_not_calibrated() {
    let cv = NestedCv::new(logistic().or(Space::grid([Svc::rbf()])));
    assert_refused(
        cv.uncalibrated().metric(LogLoss).plan(&rare(60, 30)),
        InvalidSetting,
        "probabilities, which svc",
    );
}

#[test]
fn a_k_above_the_smallest_inner_training_set_is_out_with_its_reason() -> Result<()> {
    let space = Space::grid([50, 5].map(|k| Knn::new(k).distance(Distance::Manhattan)));
    let result = NestedCv::new(space).outer_folds(5).run(&two_classes(62, 3, 1.0, 1))?;
    assert!(result.folds.iter().all(|fold| fold.candidate == 1 && fold.trials[0].mean().is_none()));
    assert!(note(&result, NoteKind::Failed).contains("k=50"));
    Ok(())
}

#[test]
fn a_candidate_that_no_outer_fold_could_try_is_not_the_final_model() -> Result<()> {
    // The final search trains on 48 rows, and those in the outer folds on 44 at most.
    let result = NestedCv::new(Space::grid([1, 45].map(Knn::new)))
        .metric(RocAuc)
        .run(&two_classes(60, 3, 1.5, 1))?;
    assert!(result.flat.trials[1].scores.iter().flatten().sum::<f64>() > 5.0 * result.flat.score);
    assert_eq!(result.flat.candidate, 0);
    Ok(())
}

#[test]
fn a_few_distinct_times_get_as_many_forward_splits_as_they_allow() -> Result<()> {
    let data = linear(80, 2, 1).with_times((0..80).map(|row| row / 20))?;
    let design = NestedCv::new(ridges()).plan(&data)?.outline().design.clone();
    assert_eq!((design.outer_splits, design.inner_splits), (2, 1));
    Ok(())
}

#[test]
fn rows_that_agree_in_a_few_coarse_features_are_no_copies() -> Result<()> {
    let data = Dataset::classification(normal(200, 2, 1).round(), (0..200).map(|row| row % 2))?;
    assert_eq!(note(&*NestedCv::new(logistic()).run(&data)?, NoteKind::RepeatedRows), "");
    Ok(())
}

#[test]
fn rows_sorted_by_their_target_are_shuffled_with_a_recorded_seed() -> Result<()> {
    let result = NestedCv::new(neighbours())
        .split(Scheme::KFold)
        .outer_folds(3)
        .metric(Accuracy)
        .run(&table("iris"))?;
    assert!(result.estimate.mean > 0.9 && result.design.outer.contains("seed 0"));
    let x = Array2::from_shape_fn((100, 1), |(row, _)| row as f64);
    let sorted = Dataset::regression(x, (0..100).map(f64::from))?;
    assert!(NestedCv::new(neighbours()).metric(R2).run(&sorted)?.estimate.mean > 0.9);
    Ok(())
}

#[test]
fn a_cell_that_is_not_a_number_is_named_unless_a_step_imputes_it() -> Result<()> {
    let with = |cell: f64| {
        let mut x = normal(40, 3, 1);
        x[[17, 2]] = cell;
        Dataset::regression(x, (0..40).map(f64::from))
    };
    let place = "row 17 of column \"x2\"";
    assert_refused(with(f64::INFINITY), InvalidData, place);
    assert_refused(
        NestedCv::new(ridges().after(Standardize)).plan(&with(f64::NAN)?),
        InvalidData,
        place,
    );
    assert!(
        NestedCv::new(ridges().after(Impute::mean()))
            .run(&with(f64::NAN)?)?
            .estimate
            .mean
            .is_finite()
    );
    Ok(())
}

#[test]
fn hold_out_is_sixty_twenty_twenty() -> Result<()> {
    let rows = Constant("rows", |train| Ok(train.nrows() as f64));
    let data = Dataset::regression(normal(100, 1, 1), [0.0; 100])?;
    let result =
        NestedCv::new(Space::grid([rows])).metric(Mae).split(Scheme::HoldOut).run(&data)?;
    let [fold] = result.folds.as_slice() else { panic!("there is one split") };
    assert_eq!((fold.trials[0].mean(), fold.score, fold.test.len()), (Some(60.0), 80.0, 20));
    Ok(())
}

#[test]
fn a_setting_that_would_be_ignored_is_refused() -> Result<()> {
    let (data, cv) = (linear(60, 2, 1), || NestedCv::new(ridges()));
    assert_refused(cv().split(Scheme::HoldOut).outer_folds(3).plan(&data), InvalidSetting, "folds");
    assert_refused(cv().inner(KFold::new(3)).inner_folds(4).plan(&data), InvalidSetting, "folds");
    assert_refused(cv().gap(1).plan(&data), InvalidSetting, "no times");
    assert_refused(
        cv().split(Scheme::HoldOut).selection(Selection::OneSe).plan(&data),
        InvalidSetting,
        "standard error",
    );
    let timed = data.with_times(0..60)?;
    assert_refused(cv().repeats(2).plan(&timed), InvalidSetting, "every repeat");
    assert_refused(cv().gap(1).inner(Forward::new(2)).plan(&timed), InvalidSetting, "this gap");
    Ok(())
}

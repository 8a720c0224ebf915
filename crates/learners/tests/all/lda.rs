//! Linear discriminant analysis against scikit-learn, closed forms and its own sweep.

use ndarray::{Array2, Axis, array, s};
use nestcv_core::{Context, Dataset, Learner, Model, Prediction, Task, check_sweep};
use nestcv_learners::{Lda, Shrinkage};

use crate::common::*;

fn grid() -> Vec<Lda> {
    let shares = [0.5, 0.0, 1.0, 0.01, 1.5, 0.5].map(Lda::new);
    shares.into_iter().chain([Lda::new(Shrinkage::Auto)]).collect()
}

/// The log-odds of each later class against the first, row by row.
fn log_odds(prediction: &Prediction) -> Vec<f64> {
    let margins = prediction.margins().unwrap();
    if margins.ncols() == 2 {
        return margins.column(1).to_vec();
    }
    (&margins.slice(s![.., 1..]) - &margins.slice(s![.., ..1])).iter().copied().collect()
}

#[test]
fn matches_scikit_learn() {
    let fixture = fixture("latent");
    let shrinkages = fixture["shrinkages"].as_array().unwrap().iter();
    let grid: Vec<_> =
        shrinkages.map(|it| Lda::new(it.as_f64().map_or(Shrinkage::Auto, Into::into))).collect();
    for case in fixture["lda"].as_object().unwrap().values() {
        let (plain, x) = problem(case);
        let kept = plain.clone().with_always(["x0", "x1"]).unwrap();
        for (name, train) in [("plain", &plain), ("always", &kept)] {
            let swept = sweep(&grid, train, x.view());
            for ((lda, swept), expected) in
                grid.iter().zip(swept).zip(case[name].as_array().unwrap())
            {
                assert_close(&log_odds(&predict(lda, train, x.view())), &numbers(expected), 1e-7);
                assert_close(&log_odds(&swept.unwrap()), &numbers(expected), 1e-7);
            }
        }
        let (prediction, expected) =
            (predict(&Lda::new(0.3), &plain, x.view()), numbers(&case["probabilities at 0.3"]));
        assert_close(prediction.probabilities().unwrap(), &expected, 1e-10);
    }
}

#[test]
fn a_sweep_agrees_with_fits() {
    for (rows, columns) in [(60, 4), (30, 90), (25, 25), (20, 1), (6, 9), (3, 2)] {
        for classes in [2, 3] {
            let (train, x) = (classification(rows, columns, classes, 1), normal(5, columns, 2));
            check_sweep(&grid(), &train, x.view(), 1e-7).unwrap();
            if columns > 3 {
                let train = train.with_always(["x1", "x3"]).unwrap();
                check_sweep(&grid(), &train, x.view(), 1e-7).unwrap();
            }
        }
    }
    // These are more than one batch.
    let many: Vec<_> = (1..30).map(|step| Lda::new(f64::from(step) / 30.0)).collect();
    let (train, x) = (classification(20, 50, 4, 3), normal(5, 50, 4));
    check_sweep(&many, &train, x.view(), 1e-8).unwrap();
    assert_threads_agree(&grid(), &train, x.view());
}

/// A matrix of columns by columns would take 80 GB.
#[test]
fn a_very_wide_table_is_solved_in_the_space_of_its_rows() {
    let train = classification(8, 100_000, 2, 1);
    for lda in [Lda::new(0.5), Lda::new(Shrinkage::Auto)] {
        assert_eq!(predict(&lda, &train, train.x()).labels(), train.labels().ok());
    }
}

#[test]
fn a_column_that_all_but_separates_the_classes_keeps_its_digits() {
    // The variance within classes is 1, and their means are 1e9 apart.
    let x = array![[-1.0], [1.0], [1e9 - 1.0], [1e9 + 1.0]];
    let train = Dataset::classification(x, [0, 0, 1, 1]).unwrap();
    for lda in [Lda::new(0.0), Lda::new(0.5), Lda::new(Shrinkage::Auto)] {
        let model = lda.fit(&train, &Context::new()).unwrap();
        assert_close(model.coefficients().unwrap(), &[1e9], 1e-3);
    }
}

#[test]
fn with_no_spread_within_classes_it_gives_their_shares() {
    for columns in [2, 9] {
        let train = Dataset::classification(Array2::from_elem((4, columns), 0.1), [0, 1, 1, 1]);
        let (train, x) = (train.unwrap(), normal(1, columns, 1));
        for lda in [Lda::new(0.0), Lda::new(0.5), Lda::new(Shrinkage::Auto)] {
            let prediction = predict(&lda, &train, x.view());
            assert_close(prediction.probabilities().unwrap(), &[0.25, 0.75], 1e-12);
        }
    }
}

#[test]
fn a_class_with_no_training_rows_has_no_probability_and_changes_nothing() {
    let (all, x) = (classification(40, 5, 4, 9), normal(6, 5, 10));
    for seen in [&[0, 2, 3][..], &[1, 3], &[2]] {
        let rows: Vec<usize> = (0..40).filter(|row| seen.contains(&(row % 4))).collect();
        let train = all.subset(&rows);
        check_sweep(&grid(), &train, x.view(), 1e-9).unwrap();
        let mut expected = vec![1.0; x.nrows()];
        if seen.len() > 1 {
            let alone = Dataset::classification(train.x().to_owned(), train.labels().unwrap());
            let prediction = predict(&Lda::new(0.2), &alone.unwrap(), x.view());
            expected = prediction.probabilities().unwrap().iter().copied().collect();
        }
        let prediction = predict(&Lda::new(0.2), &train, x.view());
        assert_close(&prediction.probabilities().unwrap().select(Axis(1), seen), &expected, 1e-12);
    }
}

#[test]
fn the_coding_of_always_kept_columns_does_not_matter() {
    // The same two columns in other units and mixed, with a third that repeats them.
    let recoded = |x: &Array2<f64>| {
        let mixes = array![[1e4, 1.0, 2.0], [0.0, 1.0, -1.0]];
        ndarray::concatenate![Axis(1), x.slice(s![.., ..2]).dot(&mixes), x.slice(s![.., 2..])]
    };
    for (rows, columns) in [(40, 6), (15, 30)] {
        let (train, x) = (classification(rows, columns, 3, 1), normal(4, columns, 2));
        let other =
            Dataset::classification(recoded(&train.x().to_owned()), train.labels().unwrap());
        let other = other.unwrap().with_always(["x0", "x1", "x2"]).unwrap();
        let train = train.with_always(["x0", "x1"]).unwrap();
        for lda in [Lda::new(0.0), Lda::new(0.7), Lda::new(Shrinkage::Auto)] {
            let expected = log_odds(&predict(&lda, &train, x.view()));
            assert_close(&log_odds(&predict(&lda, &other, recoded(&x).view())), &expected, 1e-7);
        }
    }
}

#[test]
fn always_kept_columns_alone_are_not_shrunk() {
    let (train, x) = (classification(30, 3, 2, 1), normal(4, 2, 2));
    let alone = train.with_always(["x0", "x1"]).unwrap().alone(nestcv_core::ColumnRole::Always);
    let alone = alone.unwrap();
    let plain = Dataset::classification(alone.x().to_owned(), alone.labels().unwrap()).unwrap();
    let expected = log_odds(&predict(&Lda::new(0.0), &plain, x.view()));
    for lda in [Lda::new(1.0), Lda::new(Shrinkage::Auto)] {
        assert_close(&log_odds(&predict(&lda, &alone, x.view())), &expected, 1e-10);
    }
}

#[test]
fn it_is_saved_and_refuses_what_it_cannot_fit() {
    for classes in [2, 3] {
        let train = classification(20, 30, classes, 1);
        assert_survives_saving(&Lda::new(0.4), &train, normal(3, 30, 2).view());
    }
    for share in [-0.1, 1.5, f64::NAN] {
        let error = Lda::new(share).validate(Task::Classification).unwrap_err();
        assert_eq!(error.problem(), format!("shrinkage is {share}"));
    }
    assert!(Lda::new(0.0).validate(Task::Regression).is_err());
}

//! Spaces share work without changing any candidate's answer.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use nestcv::prelude::*;
use nestcv::{Mapping, Result, Transform};

use crate::common::*;

/// How far a family's sweep may be from its fit. Solvers that stop at a tolerance start from
/// different points in the two, so they agree only as closely as they are asked to converge.
fn tolerance(family: &str) -> f64 {
    match family {
        "knn" | "cart" => 0.0,
        // A closed form, but a grid and a single fit factorise differently.
        "ridge" | "ridge_classifier" | "pls" | "lda" => 1e-12,
        // Their `tol`.
        "enet" | "logistic" | "linear_svc" => 1e-4,
        // Their `tol` of 1e-3 bounds the error at the training rows, and new rows can be further out.
        "svc" | "svr" => 5e-3,
        _ => panic!("{family} needs a tolerance"),
    }
}

#[track_caller]
fn assert_agree(swept: &Prediction, fitted: &Prediction, tolerance: f64) {
    assert_eq!(swept.len(), fitted.len());
    assert_eq!(swept.labels(), fitted.labels());
    assert_eq!(swept.converged(), fitted.converged());
    let outputs = |prediction: &Prediction| -> [Vec<f64>; 3] {
        [
            prediction.values().unwrap_or_default().to_vec(),
            prediction.probabilities().into_iter().flatten().copied().collect(),
            prediction.margins().into_iter().flatten().copied().collect(),
        ]
    };
    for (swept, fitted) in outputs(swept).into_iter().zip(outputs(fitted)) {
        assert_eq!(swept.len(), fitted.len());
        for (swept, fitted) in swept.into_iter().zip(fitted) {
            assert_near(swept, fitted, tolerance);
        }
    }
}

#[test]
fn a_sweep_of_a_space_agrees_with_fitting_each_candidate() -> Result<()> {
    for data in [two_classes(70, 5, 1.5, 1), linear(70, 5, 1)].map(|data| untidy(&data)) {
        let (space, cx) =
            (after_every_step(every_learner(data.task())).sample(60, 1), Context::new());
        let train = data.subset(&Vec::from_iter(0..50));
        let x = data.features().subset(&Vec::from_iter(50..70));
        let swept = Mutex::new(Vec::new());
        space.sweep(&train, &x, &cx, &|index, outcome| {
            swept.lock().unwrap().push((index, outcome))
        })?;
        let mut swept = swept.into_inner().unwrap();
        swept.sort_by_key(|(index, _)| *index);
        assert!(swept.iter().map(|(index, _)| *index).eq(0..60), "each is emitted once");
        for (index, swept) in swept {
            let fitted = space.fit(index, &train, &cx)?.predict_features(&x)?;
            assert_eq!(fitted.len(), 20);
            assert_agree(&swept?, &fitted, tolerance(&space.candidate(index).model));
        }
    }
    Ok(())
}

#[test]
fn a_step_is_fitted_once_a_fold_for_all_families() -> Result<()> {
    static FITS: AtomicUsize = AtomicUsize::new(0);
    #[derive(Clone)]
    struct Counted;
    impl Transform for Counted {
        fn fit(&self, train: &Dataset, cx: &Context) -> Result<Box<dyn Mapping>> {
            FITS.fetch_add(1, Ordering::Relaxed);
            Standardize.fit(train, cx)
        }
    }
    let space = ridges().or(neighbours()).after_each([1, 2].map(SelectBest::new)).after(Counted);
    Search::new(space, KFold::new(4), Mse).fit(&linear(40, 3, 1), &Context::new())?;
    assert_eq!(FITS.load(Ordering::Relaxed), 4 + 1);
    Ok(())
}

#[test]
fn a_search_is_a_learner_like_any_other() -> Result<()> {
    let (data, search) = (linear(50, 3, 1), Search::new(ridges(), KFold::new(5), Rmse));
    let of_search = NestedCv::new(Space::grid([search])).run(&data)?;
    assert_eq!(of_search.estimate.scores, NestedCv::new(ridges()).run(&data)?.estimate.scores);
    Ok(())
}

#[test]
fn random_draws_are_seeded_cover_their_range_and_repeat_on_the_costly_axis() {
    let drawn = |seed, name: &str| -> Vec<f64> {
        let space = Space::random(400, seed, |draw| {
            Svc::rbf().c(draw.log_uniform(0.01..=100.0)).gamma(draw.costly().uniform(1.0..=2.0))
        });
        (0..400).map(|index| space.candidate(index).params[name].factor().unwrap()).collect()
    };
    assert!(drawn(1, "c") == drawn(1, "c") && drawn(1, "c") != drawn(2, "c"));
    for decade in [0.01..0.1, 0.1..1.0, 1.0..10.0, 10.0..100.0] {
        assert_near(
            drawn(1, "c").iter().filter(|c| decade.contains(*c)).count() as f64,
            100.0,
            30.0,
        );
    }
    let mut gammas = drawn(1, "gamma");
    gammas.dedup();
    assert!(gammas.len() == 40 && gammas.iter().all(|gamma| (1.0..=2.0).contains(gamma)));
}

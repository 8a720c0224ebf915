//! Always-kept columns and confounds, through whole runs.

use nestcv::ndarray::{Array2, Axis, s, stack};
use nestcv::nested::{Findings, NoteKind, Outcome, Record};
use nestcv::prelude::*;
use nestcv::search::ConfoundRemoval;
use nestcv::{ColumnRole, ErrorKind, Features, Mapping, model_file};

use crate::common::*;

const ROWS: usize = 300;

fn quick(cv: NestedCv) -> NestedCv {
    cv.outer_folds(4).inner_folds(2).unaudited()
}

/// `x0` is a confound, and each feature is a `cell` of it and of noise of its own. The classes follow
/// the confound, and by `signal` the noise of the first feature.
fn confounded(cell: impl Fn(f64, f64) -> f64, signal: f64, seed: u64) -> Dataset {
    let noise = normal(ROWS, 10, seed);
    let x = Array2::from_shape_fn((ROWS, 9), |(row, j)| match j {
        0 => noise[[row, 0]],
        _ => cell(noise[[row, 0]], noise[[row, j]]),
    });
    let class = |row| 2.0 * noise[[row, 0]] + signal * noise[[row, 1]] + noise[[row, 9]] > 0.0;
    Dataset::classification(x, (0..ROWS).map(class)).unwrap().with_confounds(["x0"]).unwrap()
}

fn adjusted(train: &Dataset, x: &Features) -> Array2<f64> {
    let (removal, _) = ConfoundRemoval::fit(train.features(), &Context::new()).unwrap();
    removal.apply(x).unwrap().into_array()
}

fn forest() -> NestedCv {
    quick(NestedCv::new(Space::grid([Forest::new(30)])))
}

/// Holds a forest and boosting to chance on a `table` with no signal, and above it on one with some.
/// The standard error of an AUC at chance is 0.033.
#[track_caller]
fn assert_only_signal_scores(table: impl Fn(f64) -> Dataset) {
    for space in [Space::grid([Forest::new(30)]), Space::grid([Boosting::new(20)])] {
        let [null, real] = [0.0, 4.0].map(|signal| {
            let (cv, data) = (quick(NestedCv::new(space.clone())), table(signal));
            let scores = cv.plan(&data).unwrap().fold_scores(&Context::new()).unwrap();
            scores.iter().sum::<f64>() / scores.len() as f64
        });
        assert!(null < 0.58 && real > 0.6, "{null} with no signal, and {real} with");
    }
}

#[test]
fn the_columns_alone_score_as_in_a_run_of_their_own() {
    let data = linear(80, 5, 1);
    let alone = data.with_features(data.features().select_columns(&[0, 2])).unwrap();
    // As many candidates as `ridges` has, so that both runs afford the same thirds.
    let own = quick(NestedCv::new(Space::grid([0.0; 3].map(Ridge::new)))).run(&alone).unwrap();
    let run = |data: Dataset| quick(NestedCv::new(ridges())).run(&data).unwrap();

    let kept = run(data.clone().with_always(["x0", "x2"]).unwrap());
    let added = kept.added_value.as_ref().unwrap();
    let removed = run(data.with_confounds(["x0", "x2"]).unwrap());
    for scores in [&added.alone, removed.confounds_alone.as_ref().unwrap()] {
        assert_near(scores.mean, own.estimate.mean, 1e-10);
        assert_near(scores.interval.unwrap()[1], own.estimate.interval.unwrap()[1], 1e-8);
    }
    assert_near(added.verdict.comparison.difference, kept.estimate.mean - own.estimate.mean, 1e-10);
    assert_eq!(added.verdict.outcome, Outcome::Better);
    assert_eq!(removed.data.features, ["x1", "x3", "x4"]);
    assert!(kept.to_string().contains("The other features improve on x0 and x2 alone"));
    assert!(kept.methods.contains("Every model included “x0” and “x2”"));
    assert!(removed.methods.contains("every predictor was adjusted for “x0” and “x2”"));
    for findings in [kept, removed] {
        assert!(nestcv::report::html(&findings, &[]).contains("x0 and x2 alone"));
        assert_eq!(Findings::from_json(&findings.to_json()).unwrap(), *findings);
    }
}

#[test]
fn flexibility_alone_is_no_added_value() {
    // One tree overfits age. Beside other columns it does so less, although they hold nothing new.
    let noise = normal(ROWS, 8, 2);
    let age = noise.column(0);
    let x = Array2::from_shape_fn((ROWS, 7), |(row, j)| age[row] + 0.1 * noise[[row, j]]);
    let run = |y, model: &str| {
        let data = Dataset::regression::<f64>(x.clone(), y).unwrap().with_always(["x0"]).unwrap();
        let result = quick(SpaceSpec::new().model(model).nested_cv(&data).unwrap()).run(&data);
        result.unwrap().added_value.clone().unwrap()
    };
    let straight = run(&age + &noise.column(7), "forest trees=20 min_samples_leaf=1");
    assert!(straight.verdict.outcome != Outcome::Better && straight.alone.mean < 1.1);
    // A straight line in age would score about 1.7.
    let curved = run(age.pow2() + noise.column(7), "knn k=15");
    assert!(curved.verdict.outcome != Outcome::Better && curved.alone.mean < 1.3);
}

#[test]
fn a_normal_feature_gets_its_linear_residual_from_the_training_rows() {
    let data = confounded(|age, own| 3.0 * age + own + 5.0, 0.0, 3);
    let (train, test) = (data.subset(&Vec::from_iter(0..200)), data.subset(&[250, 251, 252]));
    let [age, feature] = [0, 4].map(|j| train.x().column(j).to_owned());
    let centred = &age - age.mean().unwrap();
    let slope = centred.dot(&feature) / centred.dot(&centred);
    for (row, left) in test.x().rows().into_iter().zip(adjusted(&train, test.features()).rows()) {
        assert_near(left[3], row[4] - slope * (row[0] - age.mean().unwrap()), 1e-10);
    }
}

#[test]
fn trees_find_real_signal_and_nothing_of_the_confound() {
    let kinds: [fn(f64, f64) -> f64; 8] = [
        |age, own| age + own,
        |age, own| (age + own).exp(),
        |age, own| f64::from(age + own > 0.5),
        |_, own| f64::from(own > 0.5),
        |age, own| age + own.exp(),
        |age, own| age + own * (0.4 * age).exp(),
        |age, own| (age + own).max(0.0),
        |age, own| if age > 0.5 && (own * 1e4).sin() > 0.0 { f64::NAN } else { own },
    ];
    for (seed, cell) in (10..).zip(kinds) {
        assert_only_signal_scores(|signal| confounded(cell, signal, seed));
    }
}

#[test]
fn trees_find_real_signal_in_categories_and_nothing_of_the_site() {
    let third = |value: f64| f64::from(value > -0.45) + f64::from(value > 0.45);
    assert_only_signal_scores(|signal| {
        let noise = normal(ROWS, 8, 18);
        let site = noise.column(0).mapv(third);
        let x = Array2::from_shape_fn((ROWS, 7), |(row, j)| match j {
            0 => site[row],
            _ => third(site[row] - 1.0 + noise[[row, j]]),
        });
        let score = |row| 2.0 * (site[row] - 1.0) + signal * noise[[row, 1]] + noise[[row, 7]];
        let data = Dataset::classification(x, (0..ROWS).map(|row| score(row) > 0.0)).unwrap();
        let columns = (0..7).map(|j| Column::categorical(format!("x{j}"), ["a", "b", "c"]));
        data.with_columns(columns).unwrap().with_confounds(["x0"]).unwrap()
    });
}

#[test]
fn a_site_that_is_a_little_noisier_in_many_features_scores_at_chance() {
    let noise = normal(ROWS, 102, 3);
    let is_far = |row: usize| noise[[row, 0]] > 0.0;
    let x = Array2::from_shape_fn((ROWS, 101), |(row, j)| match j {
        0 => f64::from(is_far(row)),
        _ if is_far(row) => 1.0 + 1.2 * noise[[row, j]],
        _ => noise[[row, j]],
    });
    let class = |row| f64::from(is_far(row)) + 0.4 * noise[[row, 101]] > 0.5;
    let data = Dataset::classification(x, (0..ROWS).map(class)).unwrap();
    let cv = quick(NestedCv::new(Space::grid(Svc::rbf().grid(&[1.0], &[0.01]))));
    let result = cv.run(&data.with_confounds(["x0"]).unwrap()).unwrap();
    assert!(result.confounds_alone.as_ref().unwrap().mean > 0.8);
    assert_near(result.estimate.mean, 0.5, 0.08);
}

#[test]
fn copies_of_a_row_give_no_site_away() {
    // At each site, most rows are alike in every feature.
    let data = confounded(|age, own| f64::from(2.5 * age.signum() + own > 0.0), 0.0, 16);
    let mut x = data.x().to_owned();
    x.column_mut(0).mapv_inplace(f64::signum);
    let data = data.with_features(data.features().with_cells(x).unwrap()).unwrap();
    assert!(forest().run(&data).unwrap().estimate.mean < 0.58);
}

#[test]
fn linear_residuals_of_binary_features_would_leak() {
    let data = confounded(|age, own| f64::from(age + own > 0.5), 0.0, 12);
    let residuals = &data.x().slice(s![.., 1..]) - 0.26 * &data.x().slice(s![.., ..1]);
    let leaky = data.with_features(Features::new(residuals).unwrap()).unwrap();
    assert!(forest().run(&leaky).unwrap().estimate.mean > 0.8);
}

#[test]
fn categories_and_their_indicators_give_no_site_away() {
    let noise = normal(2000, 3, 4);
    let site = |row: usize| row % 2;
    let level = |row: usize| (1.5 * site(row) as f64 + noise[[row, 0]]).clamp(0.0, 2.5).floor();
    let cell = |(row, j): (usize, usize)| match j {
        0 => site(row) as f64,
        1 => level(row),
        _ => f64::from(level(row) == (j - 2) as f64),
    };
    let columns =
        [Column::categorical("site", ["a", "b"]), Column::categorical("kind", ["p", "q", "r"])];
    let columns = columns.into_iter().chain(["p", "q", "r"].map(Column::numeric));
    let data =
        Dataset::regression(Array2::from_shape_fn((2000, 5), cell), noise.column(1).to_vec());
    let data = data.unwrap().with_columns(columns).unwrap().with_confounds(["site"]).unwrap();
    let left = adjusted(&data, data.features());
    assert!(left.slice(s![.., 1..]).sum_axis(Axis(1)).iter().all(|&ones| ones == 1.0));
    for column in left.columns() {
        let [a, b] = [0, 1].map(|site| column.slice(s![site..;2]).mean().unwrap());
        assert_near(a, b, 0.08);
    }
}

#[test]
fn an_unseen_site_and_a_missing_confound_count_as_the_average() {
    let noise = normal(90, 2, 5);
    let x = Array2::from_shape_fn((90, 3), |(row, j)| {
        [(row % 3) as f64, noise[[row, 0]], (row % 3) as f64 + noise[[row, 0]] + noise[[row, 1]]][j]
    });
    let columns = [
        Column::categorical("site", ["a", "b", "c", "d"]),
        Column::numeric("age"),
        Column::numeric("size"),
    ];
    let data = Dataset::regression(x, noise.column(1).to_vec()).unwrap().with_columns(columns);
    let data = data.unwrap().with_confounds(["site", "age"]).unwrap();
    let new = data.features().with_cells(Array2::from(vec![[3.0, f64::NAN, 7.0]])).unwrap();
    assert_eq!(adjusted(&data, &new)[[0, 0]], 7.0);
}

#[test]
fn what_removal_leaves_in_is_cautioned_against() {
    // Each feature alone is free of the confound, but their product has its sign.
    let noise = normal(ROWS, 3, 6);
    let (age, own) = (noise.column(0), noise.column(1));
    let x = stack![Axis(1), age, own, &own * &age.signum()];
    let data = Dataset::regression(x, 2.0 * &age + noise.column(2)).unwrap();
    let result = forest().run(&data.with_confounds(["x0"]).unwrap()).unwrap();
    assert!(note(&result, NoteKind::PossibleLeak).contains("still follow the confounds"));
    let sound = forest().run(&confounded(|age, own| age + own, 2.0, 7)).unwrap();
    assert_eq!(note(&sound, NoteKind::PossibleLeak), "");
}

#[test]
fn models_and_records_keep_the_roles() {
    let data = untidy(&two_classes(70, 7, 1.5, 8));
    let data = data.with_always(["x1"]).unwrap().with_confounds(["x2", "kind"]).unwrap();
    let spec = SpaceSpec::new().model("logistic c=1").step("pca components=2");
    let (plan, cx) = (quick(spec.nested_cv(&data).unwrap()).plan(&data).unwrap(), Context::new());
    let result = plan.run(&cx).unwrap();
    let stored = |job| Record::from_bytes(&plan.run_job(job, &cx).unwrap().to_bytes()).unwrap();
    assert_eq!(
        plan.assemble((0..plan.jobs()).map(stored), &cx).unwrap().to_json(),
        result.to_json()
    );

    let json = model_file::to_json(result.model()).unwrap();
    assert!(json.starts_with(r#"{"format":5,"#));
    let loaded = model_file::from_json(json.as_bytes()).unwrap();
    assert_eq!(loaded.predict(data.x()).unwrap(), result.model().predict(data.x()).unwrap());
    let damaged = json.replacen(r#""role":"confound""#, r#""role":"always""#, 1);
    assert_refused(model_file::from_json(damaged.as_bytes()), ErrorKind::InvalidFile, "damaged");
    assert!(json.contains(r#""level":0"#));
    let unknown_level = json.replacen(r#""level":0"#, r#""level":99"#, 1);
    assert_refused(
        model_file::from_json(unknown_level.as_bytes()),
        ErrorKind::InvalidFile,
        "damaged",
    );

    let other = data.clone().with_always(["x3"]).unwrap();
    let other = quick(spec.nested_cv(&other).unwrap()).plan(&other).unwrap();
    assert_ne!(other.fingerprint(), plan.fingerprint());
}

#[test]
fn columns_that_cannot_play_a_role_are_refused() {
    let (data, setting) = (linear(40, 3, 9), ErrorKind::InvalidSetting);
    assert_refused(data.clone().with_always(["age"]), setting, "no feature is called \"age\"");
    let kept = data.clone().with_always(["x0"]).unwrap();
    assert_refused(kept.clone().with_confounds(["x0"]), setting, "both always kept and a confound");
    assert_refused(kept.clone().with_confounds(["x1", "x2"]), setting, "no other feature is left");
    assert_refused(
        SpaceSpec::new().model("svr kernel=linear").space(&kept),
        setting,
        "linear kernel",
    );

    let removed = data.clone().with_confounds(["x0"]).unwrap();
    assert_refused(Ridge::new(1.0).fit(&removed, &Context::new()), setting, "given confounds");
    assert!(removed.alone(ColumnRole::Always).is_none());

    let mut x = data.x().to_owned();
    x.slice_mut(s![..5, 0]).fill(f64::NAN);
    let gappy = removed.with_features(removed.features().with_cells(x).unwrap()).unwrap();
    assert_refused(
        NestedCv::new(ridges()).plan(&gappy),
        ErrorKind::InvalidData,
        "missing in 5 rows",
    );

    let names = Column::categorical("name", (0..40).map(|row| row.to_string()));
    let x = Array2::from_shape_fn((40, 2), |(row, _)| row as f64);
    let named =
        data.with_features(Features::from_columns(x, [names, Column::numeric("x")]).unwrap());
    let named = named.unwrap().with_confounds(["name"]).unwrap();
    assert_refused(NestedCv::new(ridges()).plan(&named), setting, "40 of them in \"name\"");
}

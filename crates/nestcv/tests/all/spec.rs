//! Spaces from text, and the defaults.

use nestcv::ErrorKind::{InvalidSetting, LimitExceeded};
use nestcv::ndarray::Array2;
use nestcv::nested::NoteKind;
use nestcv::prelude::*;
use nestcv::spec::Forecast;
use nestcv::{Features, Result, Target};

use crate::common::*;

/// The values of one parameter over all candidates.
fn values(spec: SpaceSpec, name: &str) -> String {
    let space = spec.space(&two_classes(30, 3, 1.0, 1)).unwrap();
    let value =
        |index| space.candidate(index).params.get(name).map_or("-".into(), ToString::to_string);
    (0..space.len()).map(value).collect::<Vec<_>>().join(" ")
}

fn model(text: &str) -> SpaceSpec {
    SpaceSpec::new().model(text)
}

#[test]
fn lists_and_ranges() {
    for (text, name, expected) in [
        ("SVC C = 0.1, 1 ,10", "c", "0.1 1 10"),
        ("knn k=1..9:2", "k", "1 3 5 7 9"),
        ("knn k=9..2:3,1..2", "k", "9 6 3 1 2"),
        ("knn k=4..4", "k", "4"),
        ("knn k=log:1..4:5", "k", "1 2 3 4"),
        ("svc c=0.1..0.7:0.2", "c", "0.1 0.3 0.5 0.7"),
        ("svc c=log:1e-3..1e3:7", "c", "0.001 0.01 0.1 1 10 100 1000"),
        ("svc c=1 gamma=scale,log:0.01..0.1:2*scale", "gamma", "1*scale 0.01*scale 0.1*scale"),
        ("logistic c=1,inf", "c", "1 inf"),
    ] {
        assert_eq!(values(model(text), name), expected, "{text}");
    }
}

#[test]
fn candidates_come_in_the_order_typed_with_the_last_name_fastest() {
    let spec = || model("svc gamma=1,2 c=3,4").model("knn k=5").step("select k=1,2");
    assert_eq!(values(spec(), "c"), "3 4 3 4 - 3 4 3 4 -");
    assert_eq!(values(spec(), "select.k"), "1 1 1 1 1 2 2 2 2 2");
    let space =
        spec().step("pca components=1").space(&untidy(&two_classes(30, 3, 1.0, 1))).unwrap();
    assert_eq!(space.candidate(0).steps, ["impute", "one-hot", "standardize", "select", "pca"]);
}

#[test]
fn a_family_without_its_first_parameter_is_filled_in_from_the_defaults() {
    assert_eq!(values(model("svc kernel=linear"), "c"), "0.1 0.3 1 3 10 30 100 300");
    assert!(values(model("logistic l1_ratio=1"), "c").split(' ').all(|c| c.ends_with("*min")));
    assert!(values(model("logistic l1_ratio=0"), "c").split(' ').all(|c| c.ends_with("*scale")));
}

#[test]
fn faults_name_their_cause() {
    let data = two_classes(30, 3, 1.0, 1);
    for (text, words) in [
        ("", "no model"),
        ("oracle", "use ridge, enet"),
        ("svc cost=1", "use c, gamma"),
        ("svc c", "name=VALUES"),
        ("svc c=1,,2", "missing"),
        ("svc c=1 c=2", "twice"),
        ("svc c=big", "a number"),
        ("svc c=-1", "above 0"),
        ("svc c=1 gamma=2*max", "multiple of scale"),
        ("svc kernel=sigmoid", "rbf, linear or poly"),
        ("svc c=log:0..1:3", "above 0"),
        ("svc c=log:1..10", "number of points"),
        ("svc c=0.5..1", "no step"),
        ("svc c=1..2:0", "no step"),
        ("knn k=1.5", "whole number"),
        ("ridge", "ridge"),
    ] {
        assert_refused(model(text).space(&data), InvalidSetting, words);
    }
    assert_refused(model("knn").step("select").space(&data), InvalidSetting, "k is missing");
    for text in ["knn k=1..1000000000000", "svc c=1..1000 gamma=1..1000", "svc c=1..1e100:1e-300"] {
        assert_refused(model(text).space(&data), LimitExceeded, "candidates");
    }
}

#[test]
fn a_random_search_has_the_number_of_candidates_asked_for() -> Result<()> {
    let data = two_classes(30, 3, 1.0, 1);
    for spec in [
        SpaceSpec::new(),
        model("svc c=log:0.1..10 gamma=0.1..1").model("logistic c=1..9"),
        model("svc c=1..1000:1 gamma=1..1000:1").step("select k=1..3"),
    ] {
        let drawn = |seed| spec.clone().random(25, seed).space(&data);
        assert_eq!(drawn(1)?.len(), 25);
        assert_eq!(format!("{:?}", drawn(1)?), format!("{:?}", drawn(1)?));
        assert_ne!(format!("{:?}", drawn(1)?), format!("{:?}", drawn(2)?));
    }
    assert_eq!(values(model("knn k=1").step("select k=1..3").random(9, 0), "select.k"), "1 2 3");
    assert!(values(model("knn k=log:1..3").random(25, 0), "k").len() <= "1 2 3".len());
    assert_eq!(values(model("knn k=3,5").random(25, 0), "k"), "3 5");
    Ok(())
}

#[test]
fn the_default_families_follow_the_table_and_the_rest_are_named() -> Result<()> {
    let left_out = |spec: SpaceSpec, data: Dataset| -> Result<String> {
        let plan = spec.nested_cv(&data)?.plan(&data)?;
        let notes =
            plan.outline().notes.iter().filter(|note| note.kind == NoteKind::FamiliesLeftOut);
        Ok(notes.map(|note| note.message.clone()).collect())
    };
    assert_eq!(left_out(SpaceSpec::new(), linear(50, 3, 1))?, "");
    assert!(left_out(SpaceSpec::new(), linear(50, 60, 1))?.contains("knn"));
    assert!(left_out(SpaceSpec::new(), linear(30_000, 2, 1))?.contains("svr"));
    Ok(())
}

#[test]
fn lda_is_a_default_family_only_on_wide_tables() -> Result<()> {
    for (columns, competes) in [(30, false), (31, true)] {
        let space = SpaceSpec::new().space(&two_classes(30, columns, 1.0, 1))?;
        assert_eq!((0..space.len()).any(|index| space.candidate(index).model == "lda"), competes);
    }
    Ok(())
}

#[test]
fn the_default_penalties_stay_strong_where_two_categories_have_many_levels() -> Result<()> {
    let weakest = |levels: [usize; 2]| -> Result<String> {
        let cells = Array2::from_shape_fn((2000, 2), |(row, j)| (row % levels[j]) as f64);
        let category = |j: usize| {
            Column::categorical(format!("c{j}"), (0..levels[j]).map(|level| level.to_string()))
        };
        let features = Features::from_columns(cells, [0, 1].map(category))?;
        let target = Target::from_labels((0..2000).map(|row| row % 7 < 3))?;
        let space = model("logistic l1_ratio=0").space(&Dataset::new(features, target)?)?;
        Ok(space.candidate(space.len() - 1).params["c"].to_string())
    };
    assert_eq!(weakest([600, 5])?, "10000*scale");
    assert_eq!(weakest([600, 200])?, "1*scale");
    Ok(())
}

#[test]
fn trees_take_cells_as_they_are_unless_a_step_comes_first() -> Result<()> {
    let data = untidy(&two_classes(30, 3, 1.0, 1));
    let spec = model("knn k=1").model("forest trees=5").model("logistic c=1");
    let steps = |spec: &SpaceSpec| -> Result<Vec<usize>> {
        let space = spec.space(&data)?;
        Ok((0..space.len()).map(|index| space.candidate(index).steps.len()).collect())
    };
    assert_eq!(steps(&spec)?, [3, 0, 3]);
    assert_eq!(steps(&spec.step("select k=2"))?, [4, 4, 4]);
    Ok(())
}

#[test]
fn default_grids_shrink_as_the_table_grows_and_typed_ones_do_not() -> Result<()> {
    let zeros =
        |rows| Dataset::regression(Array2::zeros((rows, 20)), (0..rows).map(|row| row as f64));
    let (small, large) = (zeros(300)?, zeros(300_000)?);
    assert!(model("boosting").space(&large)?.len() < model("boosting").space(&small)?.len());
    assert_eq!(model("boosting trees=800 max_leaves=2..9").space(&large)?.len(), 8);
    let families = |data| -> Result<Vec<String>> {
        let space = SpaceSpec::new().space(data)?;
        let mut names: Vec<_> =
            (0..space.len()).map(|index| space.candidate(index).model).collect();
        names.dedup();
        Ok(names)
    };
    assert_eq!(families(&small)?, ["ridge", "enet", "knn", "svr", "forest", "boosting"]);
    assert_eq!(families(&large)?, ["ridge", "enet", "boosting"]);
    Ok(())
}

#[test]
fn a_forecast_follows_the_work() -> Result<()> {
    let data = linear(200, 5, 1);
    let seconds = |text: &str, repeats| -> Result<f64> {
        let plan = model(text).nested_cv(&data)?.repeats(repeats).plan(&data)?;
        Ok(model(text).forecast(&data, &plan).unwrap().core_seconds)
    };
    let one_forest = seconds("forest trees=400", 1)?;
    // Two repeats make 21 searches of 6 fits in place of 11, beside the thirds' 12 fits. Smaller
    // forests are nearly free.
    assert_near(seconds("forest trees=400", 2)? / one_forest, 138.0 / 78.0, 0.01);
    assert_near(seconds("forest trees=100,400", 1)? / one_forest, 1.0, 0.1);
    assert_near(seconds("forest trees=400 seed=1,2", 1)? / one_forest, 2.0, 0.2);

    let forecast = Forecast { core_seconds: 530.0, shared_bytes: 4e7, thread_bytes: 9e7 };
    assert_eq!(forecast.describe(2), "about 4 min and 200 MB on 2 threads");
    Ok(())
}

#[test]
fn a_forecast_fills_in_zeros_only_for_a_step_that_does() -> Result<()> {
    let (rows, levels) = (20_000, 2_000);
    let cells = Array2::from_shape_fn((rows, 1), |(row, _)| (row % levels) as f64);
    let site = Column::categorical("site", (0..levels).map(|level| level.to_string()));
    let values = Target::from_values((0..rows).map(|row| (row as f64).sin()))?;
    let data = Dataset::new(Features::from_columns(cells, [site])?, values)?;
    let bytes = |step: &str| -> Result<f64> {
        let spec = model("ridge alpha=1").step(step);
        let plan = spec.nested_cv(&data)?.unaudited().plan(&data)?;
        Ok(spec.forecast(&data, &plan).unwrap().bytes(1))
    };
    let filled_in = (8 * rows * levels) as f64;
    assert!(bytes("select k=10")? < filled_in / 4.0);
    assert!(bytes("pca components=10")? > filled_in);
    Ok(())
}

#[test]
fn a_forecast_counts_the_cells_that_a_sparse_table_stores() -> Result<()> {
    let (rows, width, stored) = (2_000, 4_000, 500);
    let entries = (0..rows * stored).map(|at| (at / stored, 7 * at % width, 1.0));
    let columns = Vec::from_iter((0..width).map(|j| Column::numeric(format!("x{j}"))));
    let values = Target::from_values((0..rows).map(|row| (row as f64).sin()))?;
    let data = Dataset::new(Features::from_entries(rows, columns, entries)?, values)?;
    let spec = model("ridge alpha=1");
    let forecast = spec.forecast(&data, &spec.nested_cv(&data)?.unaudited().plan(&data)?).unwrap();
    // Each thread copies most of the rows, with a value and a column for each cell.
    assert!(forecast.thread_bytes > (12 * rows * stored) as f64, "{forecast:?}");
    Ok(())
}

#[test]
fn the_default_grids_suit_data_of_any_scale() -> Result<()> {
    let data = linear(60, 3, 1);
    let rescaled = Dataset::new(
        Features::new(&data.x() * 1e-4)?,
        nestcv::Target::from_values(data.values()?.iter().map(|value| value * 1e6))?,
    )?;
    let run = |data: &Dataset| {
        SpaceSpec::new().unscaled().nested_cv(data)?.metric(R2).outer_folds(3).run(data)
    };
    for (ours, theirs) in run(&data)?.families.iter().zip(&run(&rescaled)?.families) {
        assert!(ours.mean > 0.6);
        assert_near(ours.mean, theirs.mean, 0.02);
    }
    Ok(())
}

//! The final model knows what it was trained on.

use nestcv::ndarray::Array2;
use nestcv::prelude::*;
use nestcv::search::Profile;
use nestcv::{Features, model_file};
use rand_mt::Mt;

/// Narrow, skewed, signed, mostly zero, and often missing.
fn rows(count: usize, seed: u32) -> Array2<f64> {
    let mut random = Mt::new(seed);
    Array2::from_shape_fn((count, 5), |(_, column)| {
        let u = f64::from(random.next_u32()) / 2f64.powi(32);
        match column {
            0 => 36.0 + 4.0 * u,
            1 => (1.0 - u).powf(-0.7),
            2 => u - 0.5,
            3 => (100.0 * u - 85.0).max(0.0),
            _ if u < 0.6 => f64::NAN,
            _ => u,
        }
    })
}

fn features(cells: Array2<f64>) -> Features {
    Features::new(cells).unwrap()
}

#[test]
fn rows_of_the_same_kind_pass_in_any_number() {
    for seed in 0..100 {
        let profile = Profile::of(&features(rows(30 + 10 * seed as usize, seed)));
        for count in [1, 2, 5, 10, 100] {
            profile.check(&features(rows(count, 1000 + seed))).unwrap();
        }
    }
}

#[test]
fn the_saved_model_refuses_another_unit_in_any_column() {
    let x = rows(300, 0);
    let data = Dataset::regression(x.clone(), rows(300, 2).column(0).to_vec()).unwrap();
    let cv = SpaceSpec::new().model("ridge alpha=1").nested_cv(&data).unwrap();
    let json = model_file::to_json(cv.run(&data).unwrap().model()).unwrap();
    let model = model_file::from_json(json.as_bytes()).unwrap();
    model.check(&features(rows(100, 1))).unwrap();
    for (index, column) in model.columns().iter().enumerate() {
        for factor in [1e-3, 1e3] {
            let mut new = rows(100, 1);
            new.column_mut(index).mapv_inplace(|cell| cell * factor);
            let error = model.check(&features(new)).unwrap_err();
            assert!(error.problem().contains(&format!("\"{}\"", column.name)), "{error}");
        }
    }
    let mut fahrenheit = rows(100, 1);
    fahrenheit.column_mut(0).mapv_inplace(|celsius| 1.8 * celsius + 32.0);
    assert!(model.check(&features(fahrenheit)).is_err());
}

#[test]
fn a_series_may_go_on_growing_but_not_leap() {
    let years = |range: std::ops::Range<i32>, unit: f64| {
        let values: Vec<_> = range.map(|year| unit * 1.1_f64.powi(year)).collect();
        features(Array2::from_shape_vec((values.len(), 1), values).unwrap())
    };
    let profile = Profile::of(&years(0..40, 1.0));
    profile.check(&years(40..120, 1.0)).unwrap();
    assert!(profile.check(&years(40..50, 1000.0)).is_err());
}

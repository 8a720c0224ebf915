use ndarray::{Array2, array};
use nestcv_core::Column;
use nestcv_prep::Standardize;

use crate::common::*;

#[test]
fn matches_scikit_learn_on_gaps_and_constant_and_tiny_columns() {
    let case = Case::named("standardize");
    case.check(&*fit(Standardize, &dataset(case.train())), 1e-13);
}

#[test]
fn an_offset_changes_nothing() {
    let scaled = |x: Array2<f64>| map(&*fit(Standardize, &dataset(x.clone())), x);
    let x = noise(50, 4, 1);
    assert_close(scaled(&x + 1e9).view(), scaled(x).view(), 1e-7);
}

#[test]
fn a_long_column_with_an_offset_is_not_taken_for_constant() {
    let x = Array2::from_shape_fn((50_000, 1), |(row, _)| 1e9 + (row % 2) as f64 / 64.0);
    let scaled = map(&*fit(Standardize, &dataset(x)), array![[1e9]]);
    assert_close(scaled.view(), array![[-1.0]].view(), 1e-12);
}

#[test]
fn categories_and_empty_columns_pass_through() {
    let columns = [Column::categorical("a", ["x", "y"]), Column::numeric("b"), Column::date("c")];
    let train = dataset(array![[0.0, NAN, 2.0], [1.0, NAN, 6.0]]).with_columns(columns).unwrap();
    let scaled = fit(Standardize, &train).apply(train.features()).unwrap();
    assert_close(scaled.view(), array![[0.0, NAN, -1.0], [1.0, NAN, 1.0]].view(), 0.0);
    assert_eq!(scaled.columns(), train.features().columns());
}

//! Bad input gets an error that says what is wrong and where.

use std::fmt::Debug;
use std::sync::Arc;

use nestcv_core::ndarray::{Array2, array};
use nestcv_core::{Column, Dataset, ErrorKind, Features, Raw, Result, Scaling, Target};

#[track_caller]
fn assert_refused(outcome: Result<impl Debug>, kind: ErrorKind, words: &str) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), kind);
    assert!(error.to_string().contains(words), "{error}");
}

#[track_caller]
fn assert_invalid(outcome: Result<impl Debug>, words: &str) {
    assert_refused(outcome, ErrorKind::InvalidData, words);
}

fn two_rows() -> Dataset {
    Dataset::classification(array![[0.0, 1.5], [1.0, f64::NAN]], ["a", "b"]).unwrap()
}

#[test]
fn empty_or_mismatched_data() {
    assert_invalid(Dataset::regression(Array2::zeros((0, 2)), []), "0 rows by 2");
    assert_invalid(Dataset::regression(Array2::zeros((1, 0)), [1.0]), "by 0 features");
    assert_invalid(Dataset::regression(Array2::zeros((2, 1)), [1.0]), "1 targets for 2 rows");
    assert_invalid(two_rows().with_names(["a"]), "2 columns, not 1");
    assert_invalid(two_rows().with_groups([1, 2, 3]), "3 groups for 2 rows");
    assert_invalid(two_rows().with_times([1.0, f64::NAN]), "the time of row 1 is missing");
    let too_short = Arc::new(Scaling { center: vec![0.0], factor: vec![1.0] });
    assert_invalid(two_rows().features().scaled(too_short), "2 columns");
}

#[test]
fn unusable_targets() {
    assert_invalid(Dataset::classification(Array2::zeros((2, 1)), ["a", "a"]), "one class only");
    assert_invalid(Target::from_values([1.0, f64::NAN]), "NaN in row 1");
    assert_invalid(Target::from_values([f64::INFINITY]), "inf in row 0");
    assert_invalid(Target::from_indices(vec![0, 2], vec!["a".into(), "b".into()]), "row 1");
    assert_refused(Target::from_labels(0..1_001), ErrorKind::LimitExceeded, "1001 classes");
    assert_refused(two_rows().with_positive("c"), ErrorKind::InvalidSetting, r#"["a", "b"]"#);
    assert_refused(two_rows().values(), ErrorKind::InvalidSetting, "use a classifier");
}

#[test]
fn unusable_cells() {
    assert_invalid(Features::new(array![[0.0, f64::NEG_INFINITY]]), r#"row 0 of column "x1""#);
    assert_invalid(Features::new(array![[0.0], [1e101]]), r#"row 1 of column "x0""#);
    let category = |cell, levels: usize| {
        let column = Column::categorical("site", (0..levels).map(|level| level.to_string()));
        Features::from_columns(array![[cell]], [column])
    };
    assert_invalid(category(0.5, 2), "indices of its levels");
    assert_invalid(category(-1.0, 2), "indices of its levels");
    assert_refused(category(0.0, 20_001), ErrorKind::LimitExceeded, r#"column "site""#);
}

#[test]
fn raw_cells_are_refused_only_where_they_occur() {
    let columns = [Column::categorical("site", ["x", "y"]), Column::numeric("dose")];
    let data = two_rows().with_columns(columns).unwrap();
    assert!(data.features().require(Raw::ALL).is_ok());
    assert_invalid(data.features().require(Raw::MISSING), r#""site" is categorical"#);
    assert_invalid(data.features().require(Raw::CATEGORIES), r#"row 1 of column "dose" is NaN"#);
    assert!(data.subset(&[0]).features().require(Raw::CATEGORIES).is_ok());
}

#[test]
fn long_rows_are_equal_only_if_their_last_cells_are_too() {
    let equal_rows = |firsts: [f64; 3], lasts: [f64; 3]| {
        let cell = |(row, j): (usize, usize)| if j < 999 { firsts[row] } else { lasts[row] };
        Features::new(Array2::from_shape_fn((3, 1000), cell)).unwrap().equal_rows()
    };
    assert_eq!(equal_rows([1.0; 3], [2.0, 3.0, 2.0]), [[0, 2]]);
    assert!(equal_rows([1.0, 2.0, 3.0], [2.0; 3]).is_empty());
}

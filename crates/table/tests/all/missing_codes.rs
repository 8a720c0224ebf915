//! Codes such as -999.

use nestcv_core::Task;
use nestcv_table::{Roles, read_dataset, read_features};

use crate::common::*;

/// Makes a usual cell from a number in 0..1.
type Usual = fn(f64) -> f64;

/// 200 rows of `usual` cells, of which the eighth is `odd`.
fn table_with(odd: &str, usual: Usual) -> String {
    let mut cells: Vec<_> = (0..200).map(|row| usual(noise(row, 3)).to_string()).collect();
    cells[7] = odd.into();
    with_x(&cells.iter().map(String::as_str).collect::<Vec<_>>())
}

fn suspects(text: String, roles: &Roles) -> Vec<String> {
    read_with(text, roles).unwrap().reading.suspect_codes.iter().map(ToString::to_string).collect()
}

#[test]
fn a_code_that_stands_apart_is_named_in_a_feature_or_the_target() {
    let cases: [(_, Usual); 6] = [
        ("-999", |u| 6.0 * u - 3.0),
        ("-9", |u| 14.0 * u - 7.0),
        ("-9", |u| (300.0 * u).round()),
        ("999", |u| (80.0 + 400.0 * u).round()),
        ("99.9", |u| 15.0 + 25.0 * u),
        ("9", |u| (1.0 + 4.0 * u).round()),
    ];
    let as_target = Roles { task: Some(Task::Regression), ..Roles::new("x") };
    for (code, usual) in cases {
        for roles in [&outcome(), &as_target] {
            let expected = format!("column \"x\" has {code} in row 9");
            assert_eq!(suspects(table_with(code, usual), roles), [expected]);
        }
    }
    let open_ended = with_x(&["2020-01-01", "9999-12-31", "2021-05-05", "9999-12-31"]);
    let expected = "column \"x\" has a date in the year 9999 in row 3 and 1 other row";
    assert_eq!(suspects(open_ended, &outcome()), [expected]);
}

#[test]
fn a_value_that_ends_its_range_is_no_code() {
    let cases: [(_, Usual); 4] = [
        ("99", |u| (18.0 + 72.0 * u).round()),
        ("9", |u| (5.0 + 4.0 * u).round()),
        ("-9", |u| (30.0 * u - 7.0).round()),
        ("-1234", |u| u),
    ];
    for (value, usual) in cases {
        assert!(suspects(table_with(value, usual), &outcome()).is_empty(), "{value}");
    }
}

#[test]
fn declared_codes_are_missing_in_training_and_in_new_rows() {
    let text =
        "a,b,c,outcome\n-999,99,red,ill\n99,-999.0,Unknown,well\n1.5,3,red,-999\n2,4,tan,ill\n";
    let mut training = source(text);
    training.missing = ["-999", "B=99", "unknown"].map(String::from).into();
    let loaded = read_dataset(&training, &outcome()).unwrap();
    assert_eq!(loaded.rows, [0, 1, 3]);
    assert_eq!(column(&loaded, 0), [None, Some(99.0), Some(2.0)]);
    assert_eq!(column(&loaded, 1), [None, None, Some(4.0)]);
    assert_eq!(column(&loaded, 2), [Some(0.0), None, Some(1.0)]);

    let new = read_features(&source(text), loaded.dataset.features().columns()).unwrap();
    let same_rows = new.features.subset(&loaded.rows).into_array();
    assert_eq!(same_rows.mapv(f64::to_bits), loaded.dataset.x().mapv(f64::to_bits));

    training.missing = vec!["d=9".into()];
    assert_refused(read_dataset(&training, &outcome()), &["\"d\"", "<Missing>"]);
}

//! New numbers in a column that training had in bands.

use nestcv_core::Column;
use nestcv_table::read_features;

use crate::common::{source, table};

/// The level of each cell, where one past the last is unseen.
fn levels_of(bands: [&str; 3], cells: &[&str]) -> Vec<f64> {
    let text = table("size,other", cells.len(), |row| format!("{},a", cells[row]));
    let new = read_features(&source(text), &[Column::categorical("size", bands)]).unwrap();
    new.features.view().iter().copied().collect()
}

#[test]
fn a_number_gets_the_band_that_holds_it() {
    let cells = ["3", "20", "20.5", "50", "120"];
    for (bands, expected) in [
        (["<=20", "20-50", ">50"], [0.0, 0.0, 1.0, 1.0, 2.0]),
        (["< 20", "20 to 50", "50+"], [0.0, 1.0, 1.0, 2.0, 2.0]),
        (["(0,20]", "(20,50]", "(50,Inf]"], [0.0, 0.0, 1.0, 1.0, 2.0]),
        (["[5, 20)", "[20, 50)", "≥50"], [3.0, 1.0, 1.0, 2.0, 2.0]),
        (["0-20", "20-50", "unknown"], [0.0, 3.0, 1.0, 1.0, 3.0]),
        (["small", "large", "1-500"], [3.0; 5]),
    ] {
        assert_eq!(levels_of(bands, &cells), expected, "{bands:?}");
    }
}

#[test]
fn numbers_that_may_be_the_codes_of_the_bands_stay_unseen() {
    assert_eq!(levels_of(["<=20", "20-50", ">50"], &["1", "3", "2", ">50"]), [3.0, 3.0, 3.0, 2.0]);
}

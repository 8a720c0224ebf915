//! Files that would take more memory than their size suggests.

use nestcv_core::ErrorKind;
use nestcv_table::{Roles, read_dataset};

use crate::common::*;

#[test]
fn a_stray_cell_in_the_far_corner_is_named() {
    let result = read_dataset(&fixture("stray-cell.xlsx"), &outcome());
    assert_refused(result, &["row 1048576, column XFD"]);
}

#[test]
fn a_zip_bomb_is_refused() {
    let error = assert_refused(read_dataset(&fixture("bomb.xlsx"), &outcome()), &["unpacked"]);
    assert_eq!(error.kind(), ErrorKind::LimitExceeded);
}

#[test]
fn too_many_levels_or_classes_are_refused() {
    let text = table("code,outcome", 20_001, |i| format!("c{i},{}", label(i)));
    let kept = Roles { keep: vec!["code".into()], ..outcome() };
    assert_refused(read_with(&*text, &kept), &["column \"code\"", "20001 levels", "<Drop>"]);
    assert_refused(read_with(text, &Roles::new("code")), &["\"code\"", "20001 classes"]);
}

#[test]
fn too_many_columns_are_refused() {
    assert_refused(read("x,".repeat(1_000_001)), &["columns is over the limit"]);
}

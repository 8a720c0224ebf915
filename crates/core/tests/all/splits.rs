use nestcv_core::{ErrorKind, Rows, Split};

/// What is wrong with a split, or "" if it is sound.
fn problem(rows: &Rows, train: &[usize], test: &[usize]) -> String {
    let Err(error) = Split::new(train.to_vec(), test.to_vec()).check(rows) else {
        return String::new();
    };
    assert_eq!(error.kind(), ErrorKind::UnsoundDesign);
    error.problem().into()
}

#[test]
fn both_sides_need_rows_of_their_own() {
    let rows = Rows::new(3);
    assert_eq!(problem(&rows, &[2, 0], &[1]), "");
    assert!(problem(&rows, &[], &[1]).contains("no training rows"));
    assert!(problem(&rows, &[1], &[]).contains("no test rows"));
    assert!(problem(&rows, &[0], &[3]).contains("names row 3"));
    assert!(problem(&rows, &[0, 1], &[2, 1]).contains("row 1 is both"));
}

#[test]
fn a_group_stays_on_one_side_in_subsets_too() {
    let rows = Rows::new(5).with_groups(["c", "a", "c", "b", "b"]).unwrap();
    assert_eq!(problem(&rows, &[0, 2], &[1, 3]), "");
    assert!(problem(&rows, &[0, 1], &[3, 2]).contains("group of row 2"));
    let inner = rows.subset(&[2, 4, 0]);
    assert_eq!(problem(&inner, &[0, 2], &[1]), "");
    assert!(problem(&inner, &[0, 1], &[2]).contains("group of row 2"));
}

#[test]
fn training_ends_strictly_before_testing_starts() {
    let rows = Rows::new(4).with_times([2021, 2019, 2020, 2020]).unwrap();
    assert_eq!(problem(&rows, &[1], &[0, 2, 3]), "");
    assert!(problem(&rows, &[1, 2], &[0, 3]).contains("not earlier"));
    assert!(problem(&rows, &[0, 1], &[2, 3]).contains("not earlier"));
}

#[test]
fn groups_and_times_bind_together() {
    let rows = Rows::new(3).with_times([1, 2, 3]).unwrap().with_groups([7, 8, 7]).unwrap();
    assert_eq!(problem(&rows, &[1], &[2]), "");
    assert!(problem(&rows, &[0, 1], &[2]).contains("group of row 2"));
}

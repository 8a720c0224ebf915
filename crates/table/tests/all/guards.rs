//! Identifiers, copies of the target and repeated rows, and the ordinary data that resembles them.

use nestcv_core::{ErrorKind, Result, Task};
use nestcv_table::{Loaded, Reason, Roles, Source, read_dataset};

use crate::common::*;

/// 200 rows with one more column in front.
fn beside(name: &str, cell: impl Fn(usize) -> String, roles: &Roles) -> Result<Loaded> {
    let row = |i| format!("{},{},{}", cell(i), noise(i, 0), label(i));
    read_with(table(&format!("{name},x,outcome"), 200, row), roles)
}

fn keeping(name: &str) -> Roles {
    Roles { keep: vec![name.into()], ..outcome() }
}

type Cells = fn(usize) -> String;

#[test]
fn columns_that_name_the_rows_are_left_out_unless_kept() {
    let cases: [(&str, Cells, Reason); 10] = [
        ("", |i| (i % 7).to_string(), Reason::Unnamed),
        ("Unnamed: 0", |i| (i * i).to_string(), Reason::Unnamed),
        ("n", |i| (i + 1).to_string(), Reason::Counter),
        ("shuffled", |i| (i * 77 % 200).to_string(), Reason::Counter),
        ("filtered", |i| (i + i / 3).to_string(), Reason::Counter),
        ("name", |i| format!("Person {i}"), Reason::Identifier),
        ("name", |i| format!("Person {}", i % 199), Reason::Identifier),
        ("sampleId", |i| (i * i).to_string(), Reason::Identifier),
        ("id", |i| ((1 << 60) + i).to_string(), Reason::Identifier),
        ("id", |i| format!("{i}{}", if i == 5 { "b" } else { "" }), Reason::Identifier),
    ];
    for (name, cells, reason) in cases {
        let loaded = beside(name, cells, &outcome()).unwrap();
        assert_eq!(names(&loaded), ["x"], "{name}");
        assert_eq!(loaded.reading.left_out[0].1, reason, "{name}");
    }
    assert_eq!(names(&beside("n", |i| i.to_string(), &keeping("n")).unwrap()), ["n", "x"]);
    assert_refused(read(table("n,outcome", 9, |i| format!("{i},{}", label(i)))), &["<Keep>"]);
}

#[test]
fn groups_excuse_an_identifier_only_if_they_keep_its_rows_together() {
    let grouped_by = |batch: fn(usize) -> usize| {
        let row = |i| format!("P{},{},{},{}", i / 4, batch(i), i * 37 % 11, label(i));
        let text = table("patient,batch,x,outcome", 100, row);
        let roles = Roles { group: Some("batch".into()), ..outcome() };
        nestcv_table::read_dataset(&nestcv_table::Source::bytes("visits.csv", text), &roles)
    };
    assert_eq!(names(&grouped_by(|i| i / 20).unwrap()), ["x"]);
    assert_refused(grouped_by(|i| i % 4), &["patient", "<Group>"]);
}

#[test]
fn an_identifier_that_repeats_needs_a_decision() {
    let cases: [(&str, Cells); 4] = [
        ("patient", |i| (i / 10).to_string()),
        ("Subject No.", |i| (i / 4).to_string()),
        ("eye_ID", |i| (i / 2).to_string()),
        ("who", |i| format!("P{}", i / 5)),
    ];
    for (name, cells) in cases {
        let refusal = beside(name, cells, &outcome());
        let error = assert_refused(refusal, &[name, "<Group>", "<Drop>", "<Keep>"]);
        assert_eq!(error.kind(), ErrorKind::UnsoundDesign);
        let ncols = |roles| beside(name, cells, &roles).unwrap().dataset.ncols();
        assert_eq!(ncols(Roles { group: Some(name.into()), ..outcome() }), 1);
        assert_eq!(ncols(Roles { drop: vec![name.into()], ..outcome() }), 1);
        assert_eq!(ncols(keeping(name)), 2);
    }
}

#[test]
fn ordinary_columns_pass_every_guard() {
    let cases: [(&str, Cells); 9] = [
        ("salary", |i| (30_000 + 17 * i).to_string()),
        ("age", |i| (20 + i % 60).to_string()),
        ("patient_age", |i| (20 + i % 60).to_string()),
        ("lipid", |i| (i / 4).to_string()),
        ("site_id", |i| (i % 4).to_string()),
        ("county", |i| format!("County {}", i % 16)),
        ("day", |i| format!("{}-01-01", 1800 + i)),
        ("sign", |i| (i + 1000 * usize::from(label(i) == "ill")).pow(2).to_string()),
        ("test", |i| if i == 7 { "ill" } else { label(i + usize::from(i == 0)) }.into()),
    ];
    for (name, cells) in cases {
        assert_eq!(names(&beside(name, cells, &outcome()).unwrap()), [name, "x"]);
    }
}

#[test]
fn the_example_tables_pass_every_guard() {
    for (file, target, features) in
        [("iris", "species", 4), ("breast-cancer", "diagnosis", 30), ("penguins", "sex", 7)]
    {
        let path = format!("{}/../../data/{file}.csv", env!("CARGO_MANIFEST_DIR"));
        let loaded = read_dataset(&Source::path(path), &Roles::new(target)).unwrap();
        assert_eq!(loaded.dataset.ncols(), features);
        assert_eq!(loaded.dataset.rows().groups(), None);
    }
}

#[test]
fn a_relabelled_class_is_refused_unless_kept() {
    let cases: [Cells; 4] = [
        |i| label(i).into(),
        |i| label(i).len().to_string(),
        |i| if i % 9 == 0 { "" } else { label(i) }.to_uppercase(),
        |i| if label(i) == "ill" { ["mild", "severe"][i % 2] } else { "none" }.into(),
    ];
    for cells in cases {
        assert_refused(beside("status", cells, &outcome()), &["\"status\"", "<Drop>", "<Keep>"]);
        assert_eq!(beside("status", cells, &keeping("status")).unwrap().dataset.ncols(), 2);
    }
}

#[test]
fn a_rescaled_value_is_refused_but_a_close_predictor_is_not() {
    let read = |feature: fn(f64, usize) -> f64| {
        let row = |i| (50.0 + 40.0 * noise(i, 0), i);
        read(table("x,outcome", 100, |i| format!("{:.4},{}", feature(row(i).0, i), row(i).0)))
    };
    assert_refused(read(|y, _| y), &["\"x\"", "<Drop>"]);
    assert_refused(read(|y, _| 32.0 - 2.2046 * y), &["\"x\""]);
    assert_refused(read(|y, _| y.log10()), &["\"x\""]);
    assert_eq!(read(|y, i| y + noise(i, 1)).unwrap().dataset.task(), Task::Regression);
}

#[test]
fn a_match_that_chance_explains_is_not_a_copy() {
    // Every pattern of ten bits is there, so two of them match the target.
    let header: String = (0..1024).map(|j| format!("g{j},")).collect();
    let row = |i| (0..1024).map(|j| format!("{},", (j >> i) & 1)).collect::<String>() + label(i);
    assert_eq!(read(table(&(header + "outcome"), 10, row)).unwrap().dataset.ncols(), 1024);
}

#[test]
fn repeated_measurements_are_tied_into_groups() {
    let text = table("n,x,outcome", 100, |i| format!("{i},{},{}", noise(i % 50, 0), label(i % 50)));
    let loaded = read(text.clone()).unwrap();
    assert_eq!((loaded.reading.repeated_rows, loaded.reading.repeats_tied), (50, true));
    assert!(loaded.dataset.rows().groups().unwrap().iter().copied().eq((0..100).map(|i| i % 50)));

    let loose = read_with(text, &Roles { tie_repeats: false, ..outcome() }).unwrap();
    assert_eq!((loose.reading.repeated_rows, loose.reading.repeats_tied), (50, false));
    assert_eq!(loose.dataset.rows().groups(), None);
}

#[test]
fn groups_that_share_a_repeated_row_are_merged() {
    let row = |i| {
        let original = if i == 39 { 0 } else { i };
        format!("{},{},{},{}", i / 10, noise(original, 0), noise(original, 1), label(original))
    };
    let roles = Roles { group: Some("site".into()), ..outcome() };
    let loaded = read_with(table("site,x,z,outcome", 40, row), &roles).unwrap();
    let groups = loaded.dataset.rows().groups().unwrap();
    assert_eq!([groups[0], groups[10], groups[20], groups[30]], [0, 1, 2, 0]);
}

#[test]
fn rows_that_agree_by_chance_stay_independent() {
    for values in [2.0, 5.0, 40.0] {
        let cell = |i, j| (noise(i, j) * values).floor();
        let row = |i| format!("{},{},{},{}", cell(i, 0), cell(i, 1), cell(i, 2), label(i));
        let loaded = read(table("a,b,c,outcome", 2000, row)).unwrap();
        assert_eq!((loaded.reading.repeated_rows, loaded.dataset.rows().groups()), (0, None));
    }
}

//! Columns that only label the rows, and the ordinary data that resembles them.

use nestcv_core::Result;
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
    let cases: [(&str, Cells, Reason); 9] = [
        ("", |i| (i % 7).to_string(), Reason::Unnamed),
        ("Unnamed: 0", |i| (i * i).to_string(), Reason::Unnamed),
        ("n", |i| (i + 1).to_string(), Reason::Counter),
        ("No", |i| if i == 17 { String::new() } else { i.to_string() }, Reason::Counter),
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
fn an_identifier_is_left_out_if_the_groups_keep_its_rows_together() {
    let grouped_by = |batch: fn(usize) -> usize| {
        let row = |i| format!("P{},{},{},{}", i / 4, batch(i), i * 37 % 11, label(i));
        let text = table("patient,batch,x,outcome", 100, row);
        let roles = Roles { group: Some("batch".into()), ..outcome() };
        nestcv_table::read_dataset(&nestcv_table::Source::bytes("visits.csv", text), &roles)
    };
    assert_eq!(names(&grouped_by(|i| i / 20).unwrap()), ["x"]);
    assert_eq!(names(&grouped_by(|i| i % 4).unwrap()), ["patient", "x"]);
}

#[test]
fn a_counter_that_predicts_is_used_unless_its_name_or_the_sorting_explains_that() {
    let features = |name: &str, outcome: fn(usize) -> String| {
        let row = |i| format!("{},{},{}", i + 1, noise(i, 0), outcome(i));
        names(&read(table(&format!("{name},x,outcome"), 60, row)).unwrap()).join(" ")
    };
    let rising = |i| (i as f64 + 20.0 * noise(i, 1)).to_string();
    assert_eq!(features("week", rising), "week x");
    assert_eq!(features("row", rising), "x");
    assert_eq!(features("week", |i| (i < 30).to_string()), "x");
}

#[test]
fn a_word_among_a_few_whole_numbers_is_one_more_level() {
    let cylinders =
        |i: usize| if i == 57 { "rotary".into() } else { (4 + 2 * (i % 3)).to_string() };
    assert_eq!(levels(&beside("c", cylinders, &outcome()).unwrap(), 0).len(), 4);
    let unit_first = |i: usize| if i == 0 { "count".into() } else { (i % 3).to_string() };
    assert_refused(beside("c", unit_first, &outcome()), &["\"count\""]);
    let measured = |i: usize| if i == 57 { "high".into() } else { (i % 40).to_string() };
    assert_refused(beside("c", measured, &outcome()), &["\"high\""]);
}

#[test]
fn the_dataset_remembers_what_was_dropped_and_kept() {
    let cells = |i| if i == 2 { String::new() } else { format!("P{}", i / 2) };
    let roles = Roles { drop: vec!["who".into()], ..keeping("X") };
    let dataset = beside("who", cells, &roles).unwrap().dataset;
    assert_eq!(dataset.kept(), ["x"]);
    let [column] = dataset.left_out() else { panic!("one column was left out") };
    assert!(column.name == "who" && column.is_dropped && column.cells[2].is_nan());
    assert!(column.cells[0] == column.cells[1] && column.cells[1] != column.cells[3]);
}

#[test]
fn ordinary_columns_pass_every_guard() {
    let cases: [(&str, Cells); 10] = [
        ("rank", |i| (1 + i * 77 % 200).to_string()),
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

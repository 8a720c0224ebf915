use nestcv_core::{Error, Result};
use nestcv_table::{Loaded, Roles, Source, read_dataset};

/// The table that the workbooks and Parquet files hold too.
pub(crate) const PATIENTS: &str = "\
weight,income,sex,seen,outcome
61.5,12500,male,2024-01-15,ill
72.25,48000,female,2024-02-03,well
,1250,male,2024-03-28,well
55.75,930,female,2024-04-09,ill
80.5,7000,male,2024-05-01,well
";

pub(crate) fn source(text: impl Into<Vec<u8>>) -> Source {
    Source::bytes("table.csv", text)
}

pub(crate) fn fixture(name: &str) -> Source {
    Source::path(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR")))
}

pub(crate) fn outcome() -> Roles {
    Roles::new("outcome")
}

pub(crate) fn read(text: impl Into<Vec<u8>>) -> Result<Loaded> {
    read_with(text, &outcome())
}

pub(crate) fn read_with(text: impl Into<Vec<u8>>, roles: &Roles) -> Result<Loaded> {
    read_dataset(&source(text), roles)
}

/// A table of the given rows.
pub(crate) fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, i| text + &row(i) + "\n")
}

/// A table with these cells in column `x`, beside a measurement and an unrelated outcome.
pub(crate) fn with_x(cells: &[&str]) -> String {
    let row = |i| format!("\"{}\",{},{}", cells[i], noise(i, 0), label(i));
    table("x,noise,outcome", cells.len(), row)
}

/// A number in 0..1 that looks random.
pub(crate) fn noise(row: usize, column: usize) -> f64 {
    (((row + 1) as f64 * 12.9898 + column as f64 * 78.233).sin() * 43758.5453).fract().abs()
}

/// Both classes within the first two rows, and no pattern after them.
pub(crate) fn label(row: usize) -> &'static str {
    if row == 0 || (row > 1 && noise(row, 99) < 0.5) { "ill" } else { "well" }
}

/// A feature's cells, with `None` for the missing ones.
pub(crate) fn column(loaded: &Loaded, index: usize) -> Vec<Option<f64>> {
    loaded.dataset.x().column(index).iter().map(|&cell| (!cell.is_nan()).then_some(cell)).collect()
}

pub(crate) fn names(loaded: &Loaded) -> Vec<&str> {
    loaded.dataset.features().columns().iter().map(|column| column.name.as_str()).collect()
}

pub(crate) fn levels(loaded: &Loaded, index: usize) -> Vec<String> {
    loaded.dataset.features().columns()[index].levels.clone().expect("a categorical column")
}

#[track_caller]
pub(crate) fn assert_patients(loaded: Result<Loaded>) {
    let loaded = loaded.unwrap();
    assert_eq!(names(&loaded), ["weight", "income", "sex", "seen"]);
    assert_eq!(column(&loaded, 0), [Some(61.5), Some(72.25), None, Some(55.75), Some(80.5)]);
    assert_eq!(column(&loaded, 1), [12500.0, 48000.0, 1250.0, 930.0, 7000.0].map(Some));
    assert_eq!(levels(&loaded, 2), ["female", "male"]);
    assert_eq!(column(&loaded, 2), [1.0, 0.0, 1.0, 0.0, 1.0].map(Some));
    // 2024 began on day 19723: 54 years, 13 of them leap years.
    assert_eq!(column(&loaded, 3), [14.0, 33.0, 87.0, 99.0, 121.0].map(|day| Some(19723.0 + day)));
    assert_eq!(loaded.dataset.labels().unwrap(), [0, 1, 1, 0, 1]);
    assert_eq!(loaded.rows, [0, 1, 2, 3, 4]);
    assert_eq!(loaded.reading.left_out, []);
}

/// Checks that the result is an error that has every one of `parts`, in its message or among its
/// settings, which are written as in `<Drop>`.
#[track_caller]
pub(crate) fn assert_refused<T>(result: Result<T>, parts: &[&str]) -> Error {
    let Err(error) = result else { panic!("accepted, though {parts:?} was expected") };
    let mut message = error.to_string();
    assert!(!message.contains("--"), "a library spells no flag: {message}");
    for setting in error.settings() {
        message += &format!(" <{setting:?}>");
    }
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} is not in: {message}");
    error
}

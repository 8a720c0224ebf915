//! Files on disk, workbooks and Parquet.

use nestcv_core::{Column, ErrorKind};
use nestcv_table::{Source, read_dataset, read_features};

use crate::common::*;

#[test]
fn the_contents_decide_the_format() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["PATIENTS.CSV", "patients.xlsx"] {
        let path = folder.path().join(name);
        let error = assert_refused(read_dataset(&Source::path(&path), &outcome()), &[name]);
        assert_eq!(error.kind(), ErrorKind::Io);
        std::fs::write(&path, PATIENTS).unwrap();
        assert_patients(read_dataset(&Source::path(&path), &outcome()));
    }
    assert_refused(read(*b"\x1f\x8b\x08\0"), &["gzip"]);
    assert_refused(read(*b"\xd0\xcf\x11\xe0"), &[".xls "]);
}

#[test]
fn a_workbook_is_read_from_the_sheet_that_has_the_target() {
    let loaded = read_dataset(&fixture("patients.xlsx"), &outcome());
    assert_eq!(loaded.as_ref().unwrap().reading.sheet.as_deref(), Some("Visits"));
    assert_patients(loaded);
}

#[test]
fn sheets_that_both_fit_need_the_option() {
    let mut source = fixture("two-sheets.xlsx");
    assert_refused(read_dataset(&source, &outcome()), &["\"First\", \"Second\"", "<Sheet>"]);
    source.sheet = Some("second".into());
    assert_patients(read_dataset(&source, &outcome()));
    source.sheet = Some("Secnd".into());
    assert_refused(read_dataset(&source, &outcome()), &["<Sheet>", "\"Second\""]);
}

#[test]
fn parquet_is_read_across_codecs_and_row_groups() {
    assert_patients(read_dataset(&fixture("patients.parquet"), &outcome()));
}

#[test]
fn every_cell_of_a_long_and_wide_parquet_file_finds_its_place() {
    let columns: Vec<_> = (1..35).rev().map(|j| Column::numeric(format!("c{j}"))).collect();
    let x = read_features(&fixture("long.parquet"), &columns).unwrap().features.into_array();
    assert_eq!(x.dim(), (2200, 34));
    for ((row, place), &cell) in x.indexed_iter() {
        let column = 34 - place;
        let expected = ((row + column) % 11 != 0).then_some((row % 7 + 10 * column) as f64);
        assert_eq!(Some(cell).filter(|cell| !cell.is_nan()), expected);
    }
}

#[test]
fn parquet_types_keep_their_meaning() {
    let mut columns = ["half", "single", "unsigned", "price"].map(Column::numeric).to_vec();
    columns.push(Column::date("moment"));
    columns.push(Column::categorical("flag", ["false", "true"]));
    columns.push(Column::categorical("long", ["1152921504606846976", "1152921504606846977"]));
    let x = read_features(&fixture("types.parquet"), &columns).unwrap().features.into_array();
    assert_eq!(x.row(0).to_vec(), [0.5, 1.5, 4e9, -1.234, 1.5, 1.0, 0.0]);
    assert_eq!(format!("{:?}", x.row(1).to_vec()), "[-2.0, NaN, 1.0, 20.5, NaN, 0.0, 1.0]");

    let list = [Column::numeric("list.list.element")];
    assert_refused(read_features(&fixture("types.parquet"), &list), &["holds lists"]);
}

#[test]
fn truncated_files_are_refused() {
    assert_refused(read(&include_bytes!("../fixtures/patients.xlsx")[..2000]), &[".xlsx"]);
    assert_refused(read(&include_bytes!("../fixtures/patients.parquet")[..900]), &["Parquet"]);
}

#[test]
fn no_damaged_byte_of_a_parquet_page_is_a_panic() {
    let whole = include_bytes!("../fixtures/patients.parquet");
    let is_refused = |&(at, byte): &(usize, u8)| {
        let mut damaged = whole.to_vec();
        damaged[at] = byte;
        read(damaged).is_err()
    };
    let damages = (5..450).flat_map(|at| [(at, 0), (at, 2), (at, 0x7f)]);
    assert!(damages.filter(is_refused).count() > 100);
}

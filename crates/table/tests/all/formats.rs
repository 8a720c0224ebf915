//! Files on disk, workbooks and Parquet.

use std::io::Write;

use nestcv_core::ndarray::array;
use nestcv_core::{Column, ErrorKind, Notation};
use nestcv_table::{Reason, Roles, Source, read_dataset, read_features};
use parquet::data_type::FixedLenByteArrayType;
use parquet::file::writer::SerializedFileWriter;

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
    assert_refused(read(*b"\xfd7zXZ\0"), &["xz", "gzip"]);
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

    let list = [Column::numeric("list")];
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

#[test]
fn gzip_is_unpacked_in_any_number_of_parts() {
    let packed = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let parts = [packed(&PATIENTS[..50]), packed(&PATIENTS[50..])].concat();
    assert_patients(read(&*parts));
    assert_refused(read(&parts[..parts.len() - 20]), &["cut short"]);
}

#[test]
fn formulas_count_only_if_they_were_computed() {
    for name in ["formulas-without-results.xlsx", "formulas-with-zeros.xlsx"] {
        let refusal = read_dataset(&fixture(name), &outcome());
        assert_refused(refusal, &["row 2, column \"double\"", "formula has no saved result"]);
        let without = Roles { drop: vec!["double".into()], ..outcome() };
        assert_eq!(names(&read_dataset(&fixture(name), &without).unwrap()), ["x"]);
    }
    let computed = read_dataset(&fixture("formulas-with-results.xlsx"), &outcome()).unwrap();
    assert_eq!(column(&computed, 1), [0.0, 5.0, 3.0].map(Some));
}

#[test]
fn each_merged_cell_has_the_value() {
    let loaded = read_dataset(&fixture("merged.xlsx"), &outcome()).unwrap();
    assert_eq!(names(&loaded), ["site", "before", "after"]);
    assert_eq!(column(&loaded, 0), [0.0, 0.0, 0.0, 1.0, 1.0].map(Some));
    assert_eq!(column(&loaded, 2), [Some(2.5), Some(4.5), None, Some(0.5), Some(1.5)]);
    // The footnote, which is merged across the table, has no target.
    assert_eq!((loaded.reading.title_rows, loaded.reading.rows_without_target), (1, 1));
}

#[test]
fn durations_and_times_of_day_have_one_unit_in_every_file() {
    let in_days = |name: &str| Column {
        notation: Notation { is_duration: true, ..Notation::default() },
        ..Column::numeric(name)
    };
    let days = |file, name| read_features(&fixture(file), &[in_days(name)]).unwrap().features;
    for name in ["s", "ms", "us", "ns", "time_ms", "time_us", "time_ns"] {
        assert_eq!(days("more-types.parquet", name).view(), array![[0.25], [0.75]], "{name}");
    }
    for name in ["duration", "time"] {
        assert_eq!(days("durations.xlsx", name).view(), array![[0.25], [0.75]], "{name}");
    }

    assert_refused(read_features(&source("x\n62.9\n"), &[in_days("x")]), &["not a duration"]);
    let as_plain = |file, name| read_features(&fixture(file), &[Column::numeric(name)]);
    assert_refused(as_plain("more-types.parquet", "us"), &["holds durations"]);
    assert_eq!(as_plain("durations.xlsx", "time").unwrap().features.view()[[0, 0]], 0.25);
}

#[test]
fn parquet_decimals_lists_and_indices_are_what_their_writer_meant() {
    let file = fixture("more-types.parquet");
    assert_refused(read_dataset(&file, &Roles::new("grade")), &["\"v\" holds lists", "<Drop>"]);
    let roles = Roles { drop: vec!["v".into(), "pairs".into()], ..Roles::new("grade") };
    let loaded = read_dataset(&file, &roles).unwrap();
    assert_eq!(loaded.dataset.target().classes().unwrap().names, ["-0.05", "1.00"]);
    assert_eq!(column(&loaded, 0), [Some(1e45), Some(-2.5)]);
    let unnamed = loaded.reading.left_out.iter().filter(|(_, reason)| *reason == Reason::Unnamed);
    assert!(unnamed.map(|(name, _)| name).eq(["__index_level_0__", "__index_level_1__"]));
}

#[test]
fn a_parquet_interval_is_a_duration_unless_it_has_months() {
    let file = |months: u32| {
        let schema = "message m { required fixed_len_byte_array(12) wait (INTERVAL); }";
        let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
        let mut writer =
            SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        let value = [months, 2, 43_200_000].map(u32::to_le_bytes).concat();
        column.typed::<FixedLenByteArrayType>().write_batch(&[value.into()], None, None).unwrap();
        column.close().unwrap();
        group.close().unwrap();
        source(writer.into_inner().unwrap())
    };
    let mut wait = [Column::numeric("wait")];
    wait[0].notation.is_duration = true;
    assert_eq!(read_features(&file(0), &wait).unwrap().features.view(), array![[2.5]]);
    assert_refused(read_features(&file(1), &wait), &["\"wait\"", "months"]);
}

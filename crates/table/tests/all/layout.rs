//! Separators, encodings, and what stands around the table.

use nestcv_table::{Reason, read_dataset};

use crate::common::*;

fn each_line(change: impl Fn(&str) -> String) -> String {
    PATIENTS.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn separators_quotes_and_line_ends_change_nothing() {
    for separator in [",", ";", "\t", "|"] {
        for line_end in ["\n", "\r\n", "\r"] {
            let plain = PATIENTS.replace(',', separator);
            let quoted = each_line(|line| format!("\"{}\"", line.replace(',', "\",\"")));
            let declared = format!("sep={separator}\n{plain}");
            let marked = format!("\u{feff}{}", plain.trim_end());
            for text in [plain, quoted.replace(',', separator), declared, marked] {
                assert_patients(read(text.replace('\n', line_end)));
            }
        }
    }
}

#[test]
fn blank_rows_spaces_and_an_empty_last_column_change_nothing() {
    assert_patients(read(each_line(|line| format!("\n{line}\n  ")) + ",,,,\n"));
    assert_patients(read(each_line(|line| format!("{line},"))));
    assert_patients(read(each_line(|line| format!(",{line}"))));
    assert_patients(read(each_line(|line| format!(" {} ", line.replace(',', " , ")))));
    assert_patients(read(each_line(|line| format!("\"{}\"", line.replace(',', "\", \"")))));
}

#[test]
fn titles_and_export_details_are_passed_over_and_counted() {
    for (above, rows) in [
        ("Spring study\n\n", 1),
        ("Spring study,,,,\n,,,,\n", 1),
        ("Exported by,Clinic\nDate,2024-06-01\nRows,5\nTarget,outcome\n", 4),
        ("# units: kg; euros\n", 1),
        ("Body,Money,Person,Visit,Result\n", 1),
    ] {
        let loaded = read(format!("{above}{PATIENTS}"));
        assert_eq!(loaded.as_ref().unwrap().reading.title_rows, rows);
        assert_patients(loaded);
    }
}

#[test]
fn utf16_needs_a_mark_and_other_encodings_need_the_option() {
    let marked = format!("\u{feff}{PATIENTS}");
    let little: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<_> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_refused(read(&little[2..]), &["<Encoding>"]);
    assert_patients(read(little));
    assert_patients(read(big));

    let mut latin = source(*b"city,outcome\nK\xf6ln,ill\nK\xf6ln,well\nUlm,ill\n");
    assert_refused(read_dataset(&latin, &outcome()), &["row 2, column 1", "<Encoding>"]);
    latin.encoding = Some("latin1".into());
    assert_eq!(levels(&read_dataset(&latin, &outcome()).unwrap(), 0), ["Köln", "Ulm"]);
    latin.encoding = Some("klingon".into());
    assert_refused(read_dataset(&latin, &outcome()), &["klingon", "<Encoding>"]);
}

#[test]
fn tables_without_a_shape_are_refused() {
    assert_refused(read(""), &["table.csv", "empty"]);
    assert_refused(read("x,outcome\n\n"), &["no data rows"]);
    assert_refused(read("x,outcome"), &["no data rows"]);
    assert_refused(read(PATIENTS.replace(",930", "")), &["row 5 has 4 cells", "5"]);
    assert_refused(read(PATIENTS.replace(",930", ",9,30")), &["row 5 has 6 cells"]);
    assert_refused(read(PATIENTS.replace("income", "sex")), &["columns 2 and 3", "\"sex\""]);
    assert_refused(read(PATIENTS.replace(",930", ",\"930")), &["row 5", "quote"]);
}

#[test]
fn a_quote_inside_a_cell_is_text() {
    let loaded = read("pipe,outcome\n2\" steel,ill\n2\" steel,well\nlead,ill\n").unwrap();
    assert_eq!(levels(&loaded, 0), ["2\" steel", "lead"]);
}

#[test]
fn rows_of_units_names_and_totals_are_refused() {
    let below_header = |row: &str| read(PATIENTS.replacen('\n', &format!("\n{row}\n"), 1));
    assert_refused(below_header("kg,EUR,,,"), &["row 2, column \"weight\"", "units"]);
    assert_refused(below_header("Mass,Pay,Sex,Day,Result"), &["row 2, column \"weight\""]);
    assert_refused(read(PATIENTS.repeat(2)), &["row 7, column \"weight\"", "header"]);
    assert_refused(read("a,outcome\nu,ill\na,outcome\nu,well\n"), &["row 3", "header"]);

    let at_foot = |row: &str| read(format!("{PATIENTS}{row}\n"));
    assert_refused(at_foot("Total,69680,,,"), &["row 7, column \"weight\"", "totals"]);
    assert_refused(at_foot("270,69680,,,"), &["row 7, column \"weight\"", "totals"]);
    assert_eq!(at_foot("270,5000,male,2024-06-01,ill").unwrap().reading.rows, 6);
}

#[test]
fn rows_are_numbered_across_the_pieces_of_a_large_file() {
    let note = format!("\"{}\r\n, \"\"b\"\"\"", "a".repeat(500));
    let row = |i| format!("{i}.5,{note},{}\r\n\r", label(i));
    let text = table("x,note,outcome\r", 7000, row);
    let loaded = read(text.clone()).unwrap();
    assert!(column(&loaded, 0).into_iter().eq((0..7000).map(|i| Some(f64::from(i) + 0.5))));
    assert_eq!(levels(&loaded, 1).len(), 1);
    assert_refused(read(text.replace("6500.5", "6500 g")), &["row 13002, column \"x\"", "6500 g"]);
    assert_refused(read(text.replace("6500.5,", "")), &["row 13002 has 2 cells"]);
}

/// As R's `write.table` writes it: text in quotes, and no name above the row names.
fn as_r_writes(separator: &str, row_names: bool) -> String {
    let mut text = String::new();
    for (row, line) in PATIENTS.lines().enumerate() {
        let as_written = |cell: &str| match cell.chars().next() {
            None => "NA".to_owned(),
            Some('0'..='9') => cell.to_owned(),
            Some(_) => format!("\"{cell}\""),
        };
        if row > 0 && row_names {
            text += &format!("\"row, {row}\"{separator}");
        }
        text += &(line.split(',').map(as_written).collect::<Vec<_>>().join(separator) + "\n");
    }
    text
}

#[test]
fn r_s_tables_are_read_with_or_without_row_names() {
    let clean = read(PATIENTS).unwrap().dataset;
    for separator in [" ", "\t", ",", ";"] {
        assert_patients(read(as_r_writes(separator, false)));
        let loaded = read(as_r_writes(separator, true)).unwrap();
        assert_eq!(loaded.reading.left_out, [("column 1".to_owned(), Reason::Unnamed)]);
        assert_eq!(names(&loaded), ["weight", "income", "sex", "seen"]);
        assert_eq!(loaded.dataset.x().mapv(f64::to_bits), clean.x().mapv(f64::to_bits));
    }
}

#[test]
fn a_separator_within_a_cell_does_not_pass_for_row_names() {
    assert_refused(read("n,mass,outcome\n1,61,5,ill\n2,72,25,well\n"), &["row 2 has 4 cells"]);
    let times = "n seen outcome\n1 2024-01-15 10:00:00 ill\n2 2024-01-16 11:00:00 well\n";
    assert_refused(read(times), &["row 2 has 4 cells"]);
    assert_refused(read("a  b outcome\n1 10 ill\n10  1 well\n"), &["no column named"]);
}

#[test]
fn every_level_of_an_unnamed_index_is_left_out() {
    for header in [",", "Unnamed: 0,Unnamed: 1"] {
        let text = format!("{header},x,outcome\na,1,0.5,ill\na,2,0.7,well\nb,1,0.1,well\n");
        assert_eq!(names(&read(text).unwrap()), ["x"]);
    }
}

#[test]
fn rows_of_empty_cells_keep_their_place_and_empty_lines_have_none() {
    let loaded = read("x,outcome\n1.5,ill\n\n2.5,well\n,\n,\n0.5,ill\n,\n").unwrap();
    assert_eq!(loaded.rows, [0, 1, 4]);
    assert_eq!(loaded.reading.rows_without_target, 0);
}

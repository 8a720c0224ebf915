//! Numbers, dates, words and missing values.

use nestcv_table::{DateOrder, DecimalMark, Roles, read_dataset};

use crate::common::*;

fn values(cells: &[&str]) -> Vec<Option<f64>> {
    column(&read(with_x(cells)).unwrap(), 0)
}

fn as_typed() -> Roles {
    Roles { categorical: vec!["x".into()], ..outcome() }
}

#[test]
fn numbers_are_read_in_every_notation() {
    let typed = ["1,234.5", "1.2345e3", "+1 234.50", "1'234.5", "１２３４.５", "12345E-1"];
    assert_eq!(values(&typed), [Some(1234.5); 6]);
    assert_eq!(values(&["\u{2212}3", "1,000,000", "1,250"]), [-3.0, 1e6, 1250.0].map(Some));

    let german = PATIENTS.replace(',', ";").replace('.', ",");
    assert_patients(read(german.clone()));
    assert_patients(read(german.replace("12500", "12.500").replace("7000", "7\u{a0}000")));
    assert_patients(read(german.replace(';', "\t").replace("61,5", "6,15E+01")));
}

#[test]
fn numbers_that_read_both_ways_need_the_option() {
    for (text, point, comma) in [
        ("x;outcome\n1.250;ill\n2;well\n", 1.25, 1250.0),
        ("x,outcome\n\"1,250\",ill\n2,well\n", 1250.0, 1.25),
    ] {
        let mut source = source(text);
        assert_refused(read_dataset(&source, &outcome()), &["row 2, column \"x\"", "<Decimal>"]);
        for (mark, value) in [(DecimalMark::Point, point), (DecimalMark::Comma, comma)] {
            source.decimal = Some(mark);
            assert_eq!(read_dataset(&source, &outcome()).unwrap().dataset.x()[[0, 0]], value);
        }
    }
    assert_refused(read(with_x(&["1.5", "2,5", "3.5"])), &["row 3", "decimal mark"]);
}

#[test]
fn missing_markers_are_missing_and_counted() {
    let cells = ["4", "", "NA", "N/A", "NaN", "null", "?", "#N/A", "#DIV/0!", "na", ".", "5"];
    let loaded = read(with_x(&cells)).unwrap();
    assert_eq!(column(&loaded, 0).into_iter().flatten().collect::<Vec<_>>(), [4.0, 5.0]);
    assert_eq!(loaded.reading.missing, [("x".to_owned(), 10)]);
}

#[test]
fn among_words_a_marker_can_be_a_level() {
    let levels = |cells: &[&str]| levels(&read(with_x(cells)).unwrap(), 0);
    assert_eq!(levels(&["red", "NA", "", "red", "None"]), ["None", "red"]);
    assert_eq!(levels(&["Na", "Cl", "Cl", "NA"]), ["Cl", "Na"]);
    assert_eq!(levels(&["EU", "NA", "AS", "EU"]), ["AS", "EU", "NA"]);
}

#[test]
fn an_odd_cell_among_numbers_is_refused_wherever_it_is() {
    for odd in ["12 mg", "<0.5", "inf", "-Infinity", "1e999", "1e200", "10²", "1,23,4", "see note"]
    {
        for row in [0, 3, 299] {
            let mut cells = ["1.5", "2.5", "4"].repeat(100);
            cells[row] = odd;
            let place = format!("row {}, column \"x\"", row + 2);
            assert_refused(read(with_x(&cells)), &["table.csv", &place, odd]);
        }
    }
}

#[test]
fn measurements_never_become_categories() {
    let with_units = |i| format!("{} mg,{}", i % 20, label(i));
    assert_refused(read(table("x,outcome", 400, with_units)), &["row 2", "0 mg"]);
    let seldom_detected = |i| match i % 5 {
        0 => format!("{},{}", noise(i, 0), label(i)),
        _ => format!("ND,{}", label(i)),
    };
    assert_refused(read(table("x,outcome", 400, seldom_detected)), &["row 3", "ND"]);
}

#[test]
fn ordinary_levels_may_hold_digits() {
    for cells in [["18-24", "25-34", "65+"], ["1st", "2nd", "3rd"], ["none", "some", "3"]] {
        assert_eq!(levels(&read(with_x(&cells.repeat(9))).unwrap(), 0).len(), 3);
    }
    let text = with_x(&["0", "1", "3+", "1"]);
    assert_refused(read(text.clone()), &["3+", "<Categorical>"]);
    assert_eq!(levels(&read_with(text, &as_typed()).unwrap(), 0), ["0", "1", "3+"]);
}

#[test]
fn codes_are_levels_in_order_of_size() {
    let loaded =
        read_with(with_x(&["10", "9", "9.0", "007", "7", "NA", "9"]), &as_typed()).unwrap();
    assert_eq!(levels(&loaded, 0), ["007", "7", "9", "10"]);
}

#[test]
fn spellings_of_a_word_are_one_level() {
    let cells = ["Male", "male", " male", "MALE", "caf\u{e9}", "cafe\u{301}", "No", "no", "no"];
    let loaded = read(with_x(&cells)).unwrap();
    assert_eq!(levels(&loaded, 0), ["caf\u{e9}", "male", "no"]);
    assert_eq!(column(&loaded, 0), [1., 1., 1., 1., 0., 0., 2., 2., 2.].map(Some));
}

#[test]
fn short_codes_that_differ_in_case_need_the_option() {
    for cells in [["F", "M", "m", "M"], ["AA", "Aa", "aa", "Aa"], ["AABB", "AaBb", "aabb", "AaBb"]]
    {
        assert_refused(read(with_x(&cells)), &["column \"x\"", "letter case", "<Categorical>"]);
        assert_eq!(levels(&read_with(with_x(&cells), &as_typed()).unwrap(), 0), cells[..3]);
    }
}

#[test]
fn dates_are_days_since_1970() {
    for cells in [
        ["1970-01-31", "1970-02-01T12:00:00"],
        ["1970-01-31T02:00+02:00", "1970-02-01 12:00:00Z"],
        ["31/01/1970", "01/02/1970 12:00"],
        ["1/31/70", "2/1/70 12:00 PM"],
        ["31.01.1970", "1.2.1970 12:00:00"],
        ["31 Jan 1970", "February 1, 1970 12:00"],
        ["1970/01/31", "1970/2/1 12:00"],
    ] {
        let loaded = read(with_x(&cells)).unwrap();
        assert!(loaded.dataset.features().columns()[0].is_date, "{cells:?}");
        assert_eq!(column(&loaded, 0), [Some(30.0), Some(31.5)], "{cells:?}");
    }
}

#[test]
fn an_unsettled_date_order_needs_the_option() {
    let mut source = source(with_x(&["01/01/1970", "01/02/1970"]));
    assert_refused(read_dataset(&source, &outcome()), &["row 3, column \"x\"", "<DateOrder>"]);
    for (order, day) in [(DateOrder::DayFirst, 31.0), (DateOrder::MonthFirst, 1.0)] {
        source.date_order = Some(order);
        assert_eq!(read_dataset(&source, &outcome()).unwrap().dataset.x()[[1, 0]], day);
    }
    assert_refused(read(with_x(&["13/01/2024", "01/14/2024"])), &["row 3", "not a date"]);
    assert_refused(read(with_x(&["2024-01-05", "2024-02-30", "2024-03-01"])), &["row 3"]);
}

//! Dates and times, which must never come out in the wrong order.

use jiff::Span;
use jiff::civil::{Date, date};
use nestcv_core::Result;
use nestcv_table::{DateOrder, Roles, Source, read_dataset, read_times};

use crate::common::*;

fn series(first: Date, step: Span, length: usize, format: &str) -> Vec<String> {
    first.series(step).take(length).map(|day| day.strftime(format).to_string()).collect()
}

fn daily(format: &str) -> Vec<String> {
    series(date(2021, 1, 1), Span::new().days(1), 900, format)
}

fn monthly(format: &str) -> Vec<String> {
    series(date(2019, 1, 1), Span::new().months(1), 36, format)
}

/// The ranks of times that are given in order. The table has them in another.
fn ranks(cells: &[impl AsRef<str>], settle: impl Fn(&mut Source)) -> Result<Vec<usize>> {
    let mut order: Vec<_> = (0..cells.len()).collect();
    order.sort_by(|&a, &b| noise(a, 7).total_cmp(&noise(b, 7)));
    let shuffled: Vec<_> = order.iter().map(|&row| cells[row].as_ref()).collect();
    let mut source = source(with_x(&shuffled));
    settle(&mut source);
    let loaded = read_dataset(&source, &Roles { time: Some("x".into()), ..outcome() })?;
    let mut ranks = vec![0; cells.len()];
    for (&row, &rank) in order.iter().zip(loaded.dataset.rows().times().unwrap()) {
        ranks[row] = rank;
    }
    Ok(ranks)
}

#[track_caller]
fn assert_in_order(cells: &[impl AsRef<str>], order: Option<DateOrder>) {
    let ranks = ranks(cells, |source| source.date_order = order).unwrap();
    assert!(ranks.into_iter().eq(0..cells.len()), "{} is misread", cells[0].as_ref());
}

#[test]
fn the_column_settles_whether_the_year_or_the_day_comes_first() {
    for format in ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d", "%d-%m-%y", "%d/%m/%y", "%m/%d/%y"] {
        assert_in_order(&daily(format), None);
        assert_in_order(&series(date(2021, 1, 4), Span::new().weeks(1), 100, format), None);
    }
    // 2021 began on day 18628: 51 years, 13 of them leap years.
    assert_eq!(read_times(daily("%y-%m-%d")).unwrap()[..2], [18628.0, 18629.0]);
}

#[test]
fn what_the_column_leaves_open_is_asked_for() {
    for (cells, order) in [
        (monthly("%y-%m-%d"), DateOrder::YearFirst),
        (monthly("%d/%m/%y"), DateOrder::DayFirst),
        (monthly("%m.%Y"), DateOrder::MonthFirst),
        (monthly("%m%Y"), DateOrder::MonthFirst),
        (monthly("%-m%Y"), DateOrder::MonthFirst),
        (monthly("%m.%y"), DateOrder::MonthFirst),
        (monthly("%Y.%-m"), DateOrder::YearFirst),
        (monthly("%Y%-m"), DateOrder::YearFirst),
        (daily("%d%m%Y"), DateOrder::DayFirst),
        (daily("%-m%d%Y"), DateOrder::MonthFirst),
        (daily("%d%m%y"), DateOrder::DayFirst),
        (series(date(1999, 1, 1), Span::new().days(1), 700, "%y%m%d"), DateOrder::YearFirst),
        (series(date(2021, 1, 4), Span::new().weeks(1), 80, "%V.%G"), DateOrder::MonthFirst),
    ] {
        assert_refused(ranks(&cells, |_| {}), &["column \"x\"", "year-first", "<DateOrder>"]);
        assert_refused(read_times(&cells), &["<DateOrder>"]);
        assert_in_order(&cells, Some(order));
    }
    // A spreadsheet took the months for numbers, and dropped their zeros.
    let as_numbers = ["9.2019", "1.202", "10.202", "2.2021"];
    assert_refused(read_times(as_numbers), &["a number or a date"]);
    assert_in_order(&as_numbers, Some(DateOrder::MonthFirst));
    assert_in_order(&["1.202", "2.2021", "9.2019", "10.202"], Some(DateOrder::YearFirst));
}

#[test]
fn years_that_look_like_days_are_not_taken_for_them() {
    let quarters = series(date(2005, 1, 15), Span::new().months(3), 104, "%d/%m/%y");
    assert_refused(read_times(quarters), &["day-first or year-first"]);
}

#[test]
fn numbers_that_are_in_order_stay_numbers() {
    let numbers = |first: f64, step: f64| -> Vec<_> {
        (0..400).map(|i| (first + step * f64::from(i)).to_string()).collect()
    };
    for cells in [
        daily("%Y%m%d"),
        daily("%y%m%d"),
        monthly("%Y%m"),
        monthly("%Y.%m"),
        series(date(2008, 1, 1), Span::new().months(1), 48, "%Y%m"),
        numbers(1451606400.0, 3600.0),
        numbers(40101.0, 1.0),
        numbers(1990.0, 0.25),
        numbers(100101.0, 1.0),
        numbers(-5.0, 0.125),
    ] {
        assert_in_order(&cells, None);
        assert_eq!(read_times(&cells).unwrap()[0], cells[0].parse::<f64>().unwrap());
    }
}

#[test]
fn periods_are_read_as_their_first_day() {
    for (cell, day) in [
        ("1970 Q2", 90.0),
        ("1970Q2", 90.0),
        ("Q2-1970", 90.0),
        ("1970 Feb", 31.0),
        ("1970-February", 31.0),
        ("1970M02", 31.0),
        ("Feb-70", 31.0),
        ("1970-W02", 4.0),
        ("02JAN1970", 1.0),
        // 8030 years, 1947 of them leap years, less a day.
        ("9999-12-31", 2_932_896.0),
        ("31/12/9999", 2_932_896.0),
    ] {
        assert_eq!(read_times([cell]).unwrap(), [day], "{cell}");
    }
    assert_in_order(&monthly("%b-%y"), None);
    assert_in_order(&series(date(2001, 1, 1), Span::new().months(1), 288, "%b-%y"), None);
}

#[test]
fn days_with_no_year_are_not_taken_for_months() {
    let days = series(date(2021, 11, 25), Span::new().days(1), 20, "%b-%d");
    assert_refused(read_times(&days), &["no year", "<CenturyStart>"]);
    let years = ["Dec-01", "Jan-15", "Mar-28"];
    assert_refused(read_times(years), &["no year"]);
    assert_eq!(ranks(&years, |source| source.century_start = Some(2000)).unwrap(), [0, 1, 2]);
}

#[test]
fn births_with_two_digit_years_need_their_century() {
    let births = series(date(1935, 1, 20), Span::new().days(149), 99, "%d/%m/%y");
    let mut source = source(with_x(&births.iter().map(String::as_str).collect::<Vec<_>>()));
    assert_refused(read_dataset(&source, &outcome()), &["1941 or 2041", "<CenturyStart>"]);
    source.century_start = Some(1925);
    let days = column(&read_dataset(&source, &outcome()).unwrap(), 0);
    // 1935 began 12784 days before 1970.
    assert!(days.into_iter().eq((0..99).map(|i| Some(f64::from(149 * i - 12784 + 19)))));
}

#[test]
fn a_month_with_a_point_proves_no_decimal_mark() {
    let roles = Roles { time: Some("when".into()), ..outcome() };
    let text = "when;x;outcome\n11.2021;1.250;ill\n12.2021;2.500;well\n01.2022;950;ill\n";
    assert_refused(read_with(text, &roles), &["\"1.250\"", "<Decimal>"]);
    let loaded = read_with(text.replace("950", "9,5"), &roles).unwrap();
    assert_eq!(loaded.dataset.rows().times().unwrap(), [0, 1, 2]);
    assert_eq!(column(&loaded, 0), [1250.0, 2500.0, 9.5].map(Some));
}

#[test]
fn durations_and_times_of_day_are_days() {
    let cells = ["06:00:00", "1 days 12:00:00", "6:00:00 PM", "-12:00:00", "-1 days +18:00:00"];
    let loaded = read(with_x(&cells)).unwrap();
    assert_eq!(column(&loaded, 0), [0.25, 1.5, 0.75, -0.5, -0.25].map(Some));
    assert_eq!(loaded.reading.durations, ["x"]);

    assert_refused(read(with_x(&["1:02:10", "19:30", "1:15:00"])), &["row 3", "19:30"]);
    let dilutions = read(with_x(&["1:10", "1:20", "1:40"].repeat(9))).unwrap();
    assert_eq!(levels(&dilutions, 0), ["1:10", "1:20", "1:40"]);
}

#[test]
fn days_with_no_year_or_a_packed_time_are_not_taken_for_numbers() {
    for cells in [["30.01", "31.01", "01.02"], ["300120211200", "310120211200", "010220211200"]] {
        let error = nestcv_table::read_times(cells).unwrap_err();
        assert!(error.problem().contains("looks like a date"), "{error}");
    }
    assert_eq!(nestcv_table::read_times(["1.5", "2.5", "3.1"]).unwrap(), [1.5, 2.5, 3.1]);
    assert_eq!(nestcv_table::read_times(["202101301200"]).unwrap(), [202_101_301_200.0]);
}

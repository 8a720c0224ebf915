//! Whether a column holds numbers, dates or words, and the values of the first two.

use foldhash::{HashMap, HashSet};
use nestcv_core::{Error, Result, RunSetting, limits};

use crate::cells::date::{self, DateOrder};
use crate::cells::number::{self, DecimalMark};
use crate::raw::{RawTable, Stored};

/// A column's kind is judged from about this many cells. Every cell is then held to it.
const JUDGED_CELLS: usize = 1000;

/// Where nearly all texts differ, remembering more than this takes longer than reading them.
const REMEMBERED_TEXTS: usize = 50_000;

/// More different numbers than this are measurements, not the names of levels.
pub(crate) const FEW_NUMBERS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColumnKind {
    Numbers,
    Dates,
    Words,
}

/// What most of the column is. One that is meant as numbers is `Numbers`, however untidy.
pub(crate) fn kind(table: &RawTable, column: usize) -> ColumnKind {
    if !table.has_text(column) {
        return ColumnKind::Numbers;
    }
    let present = || table.column(column).filter(|&cell| !table.is_missing(cell));
    let mut tally = HashMap::<Stored, usize>::default();
    for cell in present().step_by(1 + present().count() / JUDGED_CELLS) {
        *tally.entry(cell).or_default() += 1;
    }

    let (mut numbers, mut dates, mut quantities) = (Share::default(), 0, Share::default());
    let mut units = HashSet::default();
    for (&cell, &count) in &tally {
        match table.text(cell) {
            Some(text) if !number::is_number(text) => {
                if date::is_date(text) {
                    dates += count;
                } else if let Some(unit) = number::unit(text) {
                    quantities.add(count);
                    units.insert(unit);
                }
            }
            _ => numbers.add(count),
        }
    }
    let all: usize = tally.values().sum();
    let mostly_numbers = 2 * numbers.cells >= all
        || (numbers.distinct > FEW_NUMBERS && 2 * numbers.distinct > tally.len());
    let mostly_quantities = 2 * (numbers.cells + quantities.cells) > all
        && numbers.distinct + quantities.distinct > FEW_NUMBERS
        && units.len() <= 3;
    if 2 * dates > all {
        ColumnKind::Dates
    } else if mostly_numbers || mostly_quantities {
        ColumnKind::Numbers
    } else {
        ColumnKind::Words
    }
}

#[derive(Default)]
struct Share {
    cells: usize,
    distinct: usize,
}

impl Share {
    fn add(&mut self, cells: usize) {
        self.cells += cells;
        self.distinct += 1;
    }
}

/// Adds to an error about an odd cell the remedies that depend on the column's role.
pub(crate) type Otherwise = fn(Error) -> Error;

/// Replaces a column's text by numbers or dates.
pub(crate) fn convert(
    table: &mut RawTable,
    column: usize,
    kind: ColumnKind,
    otherwise: Otherwise,
) -> Result<()> {
    let values = match kind {
        ColumnKind::Numbers if table.has_text(column) => numbers(table, column, otherwise)?,
        ColumnKind::Dates => dates(table, column, otherwise)?,
        ColumnKind::Numbers | ColumnKind::Words => return Ok(()),
    };
    table.set_column(column, values);
    Ok(())
}

pub(crate) fn numbers(table: &RawTable, column: usize, otherwise: Otherwise) -> Result<Vec<f64>> {
    let texts = || table.column(column).filter_map(|cell| table.text(cell));
    let marks = table.marks();
    let proven = marks.proven.or_else(|| texts().find_map(number::proven_mark));
    let mark = marks.assumed.or(proven).unwrap_or(DecimalMark::Point);
    let parse = |text: &str| number::parse(text, mark).filter(|n| n.abs() <= limits::MAGNITUDE);
    let values = read(table, column, Some, parse).map_err(|row| {
        let text = table.spelling(table.cell(row, column));
        if number::parse(&text, mark).is_some() {
            table.fault(row, column, "is too large", "use numbers below 1e100")
        } else if number::is_number(&text) {
            let problem = "has another decimal mark than the rest of the table";
            let remedy = "use one decimal mark throughout, and name it";
            otherwise(table.fault(row, column, problem, remedy).about(RunSetting::Decimal))
        } else {
            otherwise(table.fault(row, column, "is not a number", repair(row, "a plain number")))
        }
    })?;

    let reads_both_ways = |text: &str| {
        let [point, comma] = DecimalMark::BOTH.map(|mark| number::parse(text, mark));
        point != comma && (marks.assumed.is_none() || text.contains(','))
    };
    let is_unclear = |cell| table.text(cell).is_some_and(reads_both_ways);
    if proven.is_none()
        && let Some(row) = table.column(column).position(is_unclear)
    {
        let problem = "could have a decimal mark or a mark between thousands";
        let remedy = "say whether the decimal mark is point or comma";
        return Err(table.fault(row, column, problem, remedy).about(RunSetting::Decimal));
    }
    Ok(values)
}

fn dates(table: &RawTable, column: usize, otherwise: Otherwise) -> Result<Vec<f64>> {
    let in_order = |order| read(table, column, |_| None, |text| date::parse(text, order));
    let not_a_date = |row| -> Error {
        let remedy = repair(row, "a date such as 2024-01-31");
        otherwise(table.fault(row, column, "is not a date like the others", remedy))
    };
    let [one, other] = DateOrder::BOTH;
    match rayon::join(|| in_order(one), || in_order(other)) {
        // The order that fits for longer is the one that was meant.
        (Err(first), Err(second)) => Err(not_a_date(first.max(second))),
        (Ok(days), Err(_)) | (Err(_), Ok(days)) => Ok(days),
        (Ok(day_first), Ok(month_first)) => {
            let differ = |(a, b): (&f64, &f64)| a.total_cmp(b).is_ne();
            match (day_first.iter().zip(&month_first).position(differ), table.date_order) {
                (None, _) | (_, Some(DateOrder::DayFirst)) => Ok(day_first),
                (_, Some(DateOrder::MonthFirst)) => Ok(month_first),
                (Some(row), None) => Err(table
                    .fault(
                        row,
                        column,
                        "could have the day or the month first",
                        "say whether the order is day-first or month-first",
                    )
                    .about(RunSetting::DateOrder)),
            }
        }
    }
}

/// The value of every cell, or the first row that has none.
fn read(
    table: &RawTable,
    column: usize,
    from_number: impl Fn(f64) -> Option<f64>,
    from_text: impl Fn(&str) -> Option<f64>,
) -> Result<Vec<f64>, usize> {
    let mut known = HashMap::default();
    let mut value = |cell: Stored| match table.text(cell) {
        _ if table.is_missing(cell) => Some(f64::NAN),
        Some(text) if known.len() > REMEMBERED_TEXTS => {
            known.get(&cell).copied().unwrap_or_else(|| from_text(text))
        }
        Some(text) => *known.entry(cell).or_insert_with(|| from_text(text)),
        None => from_number(cell.value()),
    };
    table.column(column).enumerate().map(|(row, cell)| value(cell).ok_or(row)).collect()
}

fn repair(row: usize, wanted: &str) -> String {
    let header = if row == 0 { "delete the row if it holds units or more names, or " } else { "" };
    format!("{header}write {wanted} or leave the cell empty")
}

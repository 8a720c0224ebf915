//! Whether a column holds numbers, dates, durations or words, and the values of all but words.

use foldhash::{HashMap, HashSet};
use nestcv_core::{Error, Result, RunSetting, limits};

use crate::cells::number::{self, DecimalMark};
use crate::cells::{date, duration};
use crate::dates::DateColumn;
use crate::raw::{DistinctCells, RawTable, Stored};

/// A column's kind is judged from about this many cells. Every cell is then held to it.
const JUDGED_CELLS: usize = 1000;

/// More different numbers than this are measurements, not the names of levels.
pub(crate) const FEW_NUMBERS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColumnKind {
    Numbers,
    Dates,
    /// Durations and times of day.
    Durations,
    Words,
}

/// What most of the column is. One that is meant as numbers is `Numbers`, however untidy.
pub(crate) fn kind(table: &RawTable, column: usize) -> ColumnKind {
    if !table.has_text(column) {
        return ColumnKind::Numbers;
    }
    let mut tally = HashMap::<Stored, usize>::default();
    for cell in table.present(column).step_by(1 + table.present(column).count() / JUDGED_CELLS) {
        *tally.entry(cell).or_default() += 1;
    }

    if are_durations(table, &tally) {
        return ColumnKind::Durations;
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

/// Whether a long column has a few whole numbers and a few words, as in 4, 6, 8 and `rotary`. Those
/// are all levels, and reading them so loses nothing.
pub(crate) fn mixes_codes_and_words(table: &RawTable, column: usize) -> bool {
    const FEWEST_ROWS: usize = 50;
    if !table.has_text(column) || table.rows() < FEWEST_ROWS {
        return false;
    }
    let (mut seen, mut has_word) = (HashSet::default(), false);
    // A word that stands only in the first row may be a unit.
    for cell in table.column(column).skip(1).filter(|&cell| !table.is_missing(cell)) {
        if !seen.insert(cell) {
            continue;
        }
        let is_word = table.text(cell).is_some_and(|text| !number::is_number(text));
        if seen.len() > FEW_NUMBERS
            || !(is_word || table.number(cell).is_some_and(number::is_whole))
        {
            return false;
        }
        has_word |= is_word;
    }
    has_word
}

/// `01:02:54` can be nothing else. `1:10` and `7 days` may be the names of levels, so they count
/// only if they take many values and fill the whole column.
fn are_durations(table: &RawTable, tally: &HashMap<Stored, usize>) -> bool {
    let (mut full, mut short) = (Share::default(), Share::default());
    for (&cell, &count) in tally {
        match table.text(cell).filter(|text| duration::parse(text).is_some()) {
            Some(text) if duration::has_seconds(text) => full.add(count),
            Some(_) => short.add(count),
            None => {}
        }
    }
    let all: usize = tally.values().sum();
    2 * full.cells > all || (short.cells == all && short.distinct > FEW_NUMBERS)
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

/// Replaces a column's text by its values.
pub(crate) fn convert(
    table: &mut RawTable,
    column: usize,
    kind: ColumnKind,
    otherwise: Otherwise,
) -> Result<()> {
    let values = match kind {
        ColumnKind::Numbers if table.has_text(column) => numbers(table, column, otherwise)?,
        ColumnKind::Dates => dates(table, column, otherwise)?,
        ColumnKind::Durations => durations(table, column, otherwise)?,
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
    let values = read(table, column, parse).map_err(|row| {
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

/// Whether the column has numbers such as `3.899` whose point stands between thousands.
pub(crate) fn has_points_between_thousands(table: &RawTable, column: usize) -> bool {
    let texts = || table.column(column).filter_map(|cell| table.text(cell));
    let has_point = |text: &str| text.contains('.') && number::is_number(text);
    let mark = || table.marks().assumed.or_else(|| texts().find_map(number::proven_mark));
    table.has_text(column) && mark() == Some(DecimalMark::Comma) && texts().any(has_point)
}

pub(crate) fn dates(table: &RawTable, column: usize, otherwise: Otherwise) -> Result<Vec<f64>> {
    let cells = DistinctCells::of(table, column);
    match DateColumn::new(&cells, &cells.texts) {
        Ok(dates) => dates.settle(),
        Err(row) => {
            let remedy = repair(row, "a date such as 2024-01-31");
            Err(otherwise(table.fault(row, column, "is not a date like the others", remedy)))
        }
    }
}

pub(crate) fn durations(table: &RawTable, column: usize, otherwise: Otherwise) -> Result<Vec<f64>> {
    let cells = DistinctCells::of(table, column);
    let some_have_seconds = cells.texts.iter().any(|text| duration::has_seconds(text));
    let mut days = Vec::new();
    for (cell, text) in cells.texts.iter().enumerate() {
        // Beside 1:02:10, 19:30 may be minutes and seconds.
        let is_unclear = some_have_seconds && text.matches(':').count() == 1;
        let Some(value) = duration::parse(text).filter(|_| !is_unclear) else {
            let problem = "is not a duration or a time of day like the others";
            let remedy =
                repair(cells.first_rows[cell], "hours, minutes and seconds as in 01:02:54");
            return Err(otherwise(cells.fault(cell, problem, remedy)));
        };
        days.push(value);
    }
    Ok(cells.spread(&days))
}

/// The number in every cell, or the first row that has none.
fn read(
    table: &RawTable,
    column: usize,
    parse: impl Fn(&str) -> Option<f64>,
) -> Result<Vec<f64>, usize> {
    let value = |cell: Stored| match table.text(cell) {
        _ if table.is_missing(cell) => Some(f64::NAN),
        Some(text) => parse(text),
        None => Some(cell.value()),
    };
    table.column(column).enumerate().map(|(row, cell)| value(cell).ok_or(row)).collect()
}

fn repair(row: usize, wanted: &str) -> String {
    let header = if row == 0 { "delete the row if it holds units or more names, or " } else { "" };
    format!("{header}write {wanted} or leave the cell empty")
}

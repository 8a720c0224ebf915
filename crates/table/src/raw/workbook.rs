//! Excel workbooks, streamed cell by cell so that a sheet's empty expanse costs nothing.

use std::fmt::Display;
use std::io::{self, Read};
use std::ops::ControlFlow;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use jiff::civil::{Date, Time};
use nestcv_core::limits::CELLS;
use nestcv_core::{Error, Result};
use zip::ZipArchive;

use super::Format;
use super::grid::{Cell, Grid, Plan};
use super::sample::{Sample, Wanted};
use crate::cells::date;
use crate::message::{listed, quoted, unreadable};
use crate::names::Names;
use crate::source::{Contents, ReadSeek};
use crate::{Source, limits};

const SHEET_ROWS: usize = 1_048_576;
const SHEET_COLUMNS: usize = 16_384;

pub(super) struct Workbook {
    book: Xlsx<Box<dyn ReadSeek>>,
    sheet: String,
    /// The number of each row of the sample.
    lines: Vec<u32>,
}

impl Workbook {
    pub(super) fn open(contents: &Contents, source: &Source, wanted: &Wanted) -> Result<Self> {
        check_unpacked_size(contents)?;
        let book = Xlsx::new(contents.reader().map_err(unreadable)?).map_err(damaged)?;
        let mut workbook = Self { book, sheet: String::new(), lines: Vec::new() };
        workbook.sheet = match &source.sheet {
            Some(name) => {
                let sheets = workbook.book.sheet_names();
                sheets[Names::new("sheet", &sheets).find(name, "--sheet")?].clone()
            }
            None => workbook.sheet_with(wanted)?,
        };
        Ok(workbook)
    }

    /// The visible sheet whose header has the most wanted names, or else the fullest.
    fn sheet_with(&mut self, wanted: &Wanted) -> Result<String> {
        let mut sheets = Vec::new();
        for sheet in self.book.sheets_metadata().to_vec() {
            if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
                self.sheet = sheet.name;
                let sample = self.sample()?;
                sheets.push((sample.header(wanted).1, sample.rows.len(), self.sheet.clone()));
            }
        }
        let Some((found, _, best)) = sheets.iter().rev().max_by_key(|sheet| (sheet.0, sheet.1))
        else {
            return Err(Error::data(
                "the workbook has no visible sheet",
                "name a sheet with --sheet",
            ));
        };
        let equals: Vec<_> =
            sheets.iter().filter(|sheet| sheet.0 == *found).map(|sheet| &sheet.2).collect();
        if *found > 0 && equals.len() > 1 {
            let problem = format!("the sheets {} could each be the table", listed(&equals));
            return Err(Error::data(problem, "choose one with --sheet"));
        }
        Ok(best.clone())
    }

    /// Calls `visit` with the number of each row that is not blank, and its cells by column.
    fn for_each_row(
        &mut self,
        mut visit: impl FnMut(u32, &[(usize, Cell)]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut cells = self.book.worksheet_cells_reader(&self.sheet).map_err(damaged)?;
        let (mut line, mut row) = (0, Vec::new());
        loop {
            let next = cells.next_cell().map_err(damaged)?;
            let next_line = next.as_ref().map(|cell| cell.get_position().0.saturating_add(1));
            if next_line != Some(line) && !row.is_empty() {
                if visit(line, &row)?.is_break() {
                    return Ok(());
                }
                row.clear();
            }
            let (Some(next), Some(next_line)) = (next, next_line) else {
                return Ok(());
            };
            let (column, cell) = (next.get_position().1 as usize, to_cell(next.get_value()));
            if next_line < line || column >= SHEET_COLUMNS {
                return Err(damaged("its cells are out of order"));
            }
            line = next_line;
            if !cell.is_empty() {
                row.push((column, cell));
            }
        }
    }
}

impl Format for Workbook {
    fn sample(&mut self) -> Result<Sample> {
        let (mut sample, mut lines) = (Sample::default(), Vec::new());
        self.for_each_row(|line, cells| {
            let mut row = Vec::new();
            for (column, cell) in cells {
                row.resize(row.len().max(column + 1), Cell::EMPTY);
                row[*column] = match cell {
                    Cell::Number(value) => Cell::Number(*value),
                    Cell::Text(text) => Cell::Text(text.to_string().into()),
                };
            }
            sample.push(row);
            lines.push(line);
            Ok(if sample.is_full() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        self.lines = lines;
        Ok(sample)
    }

    fn scan(&mut self, plan: &Plan) -> Result<Grid> {
        let (header_line, width) = (self.lines[plan.header], plan.storage.len());
        // A sparse sheet is small on disk, so the rows of a wide one are counted first.
        if width * SHEET_ROWS > CELLS.most {
            let mut cells = 0;
            self.for_each_row(|_, _| {
                cells += width;
                CELLS.check(cells).map(ControlFlow::Continue)
            })?;
        }
        let mut grid = Grid::new(plan);
        self.for_each_row(|line, cells| {
            if line > header_line {
                let mut row = vec![f64::NAN; width];
                for &(column, ref cell) in cells {
                    if column >= width {
                        return Err(outside_table(line, column, cell));
                    }
                    row[column] = grid.encode(plan, column, cell);
                }
                grid.reserve(plan, 1)?;
                grid.push(plan, &row, line);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(grid)
    }

    fn sheet(&self) -> Option<String> {
        Some(self.sheet.clone())
    }
}

/// Unpacks the workbook into nothing, since the sizes that an archive declares may be false.
fn check_unpacked_size(contents: &Contents) -> Result<()> {
    const STEP_BYTES: u64 = 8 << 20;
    let packed = contents.len().map_err(unreadable)?.max(100_000) as usize;
    let mut archive = ZipArchive::new(contents.reader().map_err(unreadable)?).map_err(damaged)?;
    let (mut sheets, mut rest) = (0, 0);
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(damaged)?;
        let is_sheet = part.name_raw().starts_with(b"xl/worksheets/sheet");
        while let bytes @ 1.. =
            io::copy(&mut part.by_ref().take(STEP_BYTES), &mut io::sink()).map_err(damaged)?
        {
            *(if is_sheet { &mut sheets } else { &mut rest }) += bytes as usize;
            limits::SHEET_BYTES.check(sheets)?;
            limits::WORKBOOK_TEXT_BYTES.check(rest)?;
            limits::WORKBOOK_EXPANSION.check((sheets + rest) / packed)?;
        }
    }
    Ok(())
}

fn to_cell<'a>(value: &DataRef<'a>) -> Cell<'a> {
    match value {
        DataRef::Empty | DataRef::Error(_) => Cell::EMPTY,
        DataRef::Int(value) => Cell::Number(*value as f64),
        DataRef::Float(value) => Cell::Number(*value),
        DataRef::Bool(value) => Cell::Text(if *value { "TRUE" } else { "FALSE" }.into()),
        DataRef::SharedString(text) => Cell::Text((*text).into()),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            Cell::Text(text.clone().into())
        }
        DataRef::DateTime(moment) => match iso_date(moment) {
            Some(text) => Cell::Text(text.into()),
            None => Cell::Number(moment.as_f64()),
        },
    }
}

/// Durations and times of day have no date, and stay numbers of days.
fn iso_date(moment: &ExcelDateTime) -> Option<String> {
    if moment.is_duration() || !(1.0..2_958_466.0).contains(&moment.as_f64()) {
        return None;
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = Date::new(year as i16, month as i8, day as i8).ok()?;
    let time =
        Time::new(hour as i8, minute as i8, second as i8, i32::from(milli) * 1_000_000).ok()?;
    Some(date::to_iso(date, time))
}

fn outside_table(line: u32, column: usize, cell: &Cell) -> Error {
    Error::data(
        format!(
            "row {line}, column {}: {} lies to the right of the header",
            letters(column),
            quoted(&cell.text())
        ),
        "delete the cell, or give its column a name",
    )
}

/// A column's name in a spreadsheet: A to Z, then AA.
fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.into() } else { format!("{}{last}", letters(column / 26 - 1)) }
}

fn damaged(cause: impl Display) -> Error {
    Error::data(
        format!("the file cannot be read as an .xlsx workbook ({})", quoted(&cause.to_string())),
        "open it in a spreadsheet program and save it as .xlsx or CSV",
    )
}

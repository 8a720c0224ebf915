//! Excel workbooks, streamed cell by cell so that a sheet's empty expanse costs nothing.

mod formulas;
mod merges;

use std::cmp::Reverse;
use std::fmt::Display;
use std::io::{self, Read};
use std::ops::ControlFlow;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};
use jiff::civil::{Date, Time};
use nestcv_core::limits::CELLS;
use nestcv_core::{Error, Result, RunSetting};
use zip::ZipArchive;

use self::formulas::{FormulaResult, Formulas};
use self::merges::{Merges, SheetCell};
use super::format::Format;
use super::preview::{Preview, Wanted};
use super::schema::Schema;
use super::store::Store;
use super::stored::RawCell;
use crate::cells::{date, duration};
use crate::limits;
use crate::message::{listed, quoted, unreadable};
use crate::names::NameIndex;
use crate::source::{Input, ReadSeek, Source};

const SHEET_ROWS: usize = 1_048_576;
const SHEET_COLUMNS: usize = 16_384;

pub(super) struct Workbook {
    book: Xlsx<Box<dyn ReadSeek>>,
    sheet: String,
    merges: Merges,
    /// Whether its writer asks for the formulas to be computed on opening, having not done so.
    is_uncomputed: bool,
    /// The number of each row of the preview.
    lines: Vec<u32>,
}

impl Workbook {
    pub(super) fn open(input: &Input, source: &Source, wanted: &Wanted) -> Result<Self> {
        check_unpacked_size(input)?;
        let is_uncomputed = asks_for_recalculation(input)?;
        let book = Xlsx::new(input.reader().map_err(unreadable)?).map_err(damaged)?;
        let mut workbook = Self {
            book,
            sheet: String::new(),
            merges: Merges::default(),
            is_uncomputed,
            lines: Vec::new(),
        };
        workbook.sheet = match &source.sheet {
            Some(name) => {
                let sheets = workbook.book.sheet_names();
                sheets[NameIndex::new("sheet", &sheets).find(name, RunSetting::Sheet)?].clone()
            }
            None => workbook.sheet_with(wanted)?,
        };
        let merged = workbook.book.merge_cells_by_sheet_name(&workbook.sheet).map_err(damaged)?;
        workbook.merges = Merges::new(&merged);
        Ok(workbook)
    }

    /// The visible sheet whose header has the most wanted names, or else the fullest.
    fn sheet_with(&mut self, wanted: &Wanted) -> Result<String> {
        struct Candidate {
            name: String,
            names_found: usize,
            rows: usize,
        }
        let mut sheets = Vec::new();
        for sheet in self.book.sheets_metadata().to_vec() {
            if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
                self.sheet.clone_from(&sheet.name);
                let preview = self.preview(wanted)?;
                let names_found = preview.header(wanted).names_found;
                sheets.push(Candidate { name: sheet.name, names_found, rows: preview.rows.len() });
            }
        }
        let best = sheets.iter().min_by_key(|sheet| Reverse((sheet.names_found, sheet.rows)));
        let Some(best) = best else {
            let error = Error::data("the workbook has no visible sheet", "name a sheet");
            return Err(error.about(RunSetting::Sheet));
        };
        let tied = sheets.iter().filter(|sheet| sheet.names_found == best.names_found);
        let tied: Vec<_> = tied.map(|sheet| &sheet.name).collect();
        if best.names_found > 0 && tied.len() > 1 {
            let problem = format!("the sheets {} could each be the table", listed(&tied));
            return Err(Error::data(problem, "choose one").about(RunSetting::Sheet));
        }
        Ok(best.name.clone())
    }

    /// Calls `visit` with the number of each row that is not blank, and its cells.
    fn for_each_row(
        &mut self,
        mut visit: impl FnMut(u32, &[SheetCell]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut cells = self.book.worksheet_cells_reader(&self.sheet).map_err(damaged)?;
        let mut filler = self.merges.filler();
        let (mut line, mut row) = (0, Vec::new());
        loop {
            let next = cells.next_cell_with_formula_metadata().map_err(damaged)?;
            let next_line = next.as_ref().map(|cell| cell.pos.0.saturating_add(1));
            if next_line != Some(line) && !row.is_empty() {
                filler.fill(line, &mut row);
                if visit(line, &row)?.is_break() {
                    return Ok(());
                }
                row.clear();
            }
            let (Some(next), Some(next_line)) = (next, next_line) else {
                return Ok(());
            };
            let column = next.pos.1 as usize;
            if next_line < line || next_line as usize > SHEET_ROWS || column >= SHEET_COLUMNS {
                return Err(damaged("its cells are out of order"));
            }
            line = next_line;
            let formula = next.formula.map(|_| FormulaResult::of(&next.value));
            let value = to_cell(&next.value);
            if !value.is_empty() || formula == Some(FormulaResult::Absent) {
                row.push(SheetCell { column, value, formula });
            }
        }
    }
}

impl Format for Workbook {
    fn preview(&mut self, _: &Wanted) -> Result<Preview> {
        let (mut preview, mut lines) = (Preview::default(), Vec::new());
        self.for_each_row(|line, cells| {
            let mut row = Vec::new();
            for SheetCell { column, value, .. } in cells {
                row.resize(row.len().max(column + 1), RawCell::EMPTY);
                row[*column] = match value {
                    RawCell::Number(value) => RawCell::Number(*value),
                    RawCell::Text(text) => RawCell::Text(text.to_string().into()),
                };
            }
            if !row.iter().all(RawCell::is_empty) {
                preview.push(row);
                lines.push(line);
            }
            Ok(if preview.is_full() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        self.lines = lines;
        Ok(preview)
    }

    fn scan(&mut self, schema: &Schema) -> Result<Store> {
        let (header_line, width) = (self.lines[schema.header], schema.storage.len());
        // A sparse sheet is small on disk, so the rows of a wide one are counted first.
        if width * SHEET_ROWS > CELLS.most {
            let mut cells = 0;
            self.for_each_row(|_, _| {
                cells += width;
                CELLS.check(cells).map(ControlFlow::Continue)
            })?;
        }
        self.merges.fill_across_below(header_line, width);
        let (mut store, mut formulas) = (Store::new(schema), Formulas::new(width));
        self.for_each_row(|line, cells| {
            if line <= header_line {
                return Ok(ControlFlow::Continue(()));
            }
            let mut row = vec![f64::NAN; width];
            for &SheetCell { column, ref value, formula } in cells {
                if column >= width {
                    return Err(outside_table(line, column, value));
                }
                if let Some(result) = formula.filter(|_| schema.storage[column].is_needed()) {
                    formulas.add(line, column, result);
                }
                row[column] = store.encode(schema, column, value);
            }
            let previous = store.lines.last().copied().unwrap_or(header_line);
            store.empty_rows.extend(previous + 1..line);
            store.reserve(schema, 1)?;
            store.push(schema, &row, line);
            Ok(ControlFlow::Continue(()))
        })?;
        formulas.check(&schema.names, self.is_uncomputed)?;
        Ok(store)
    }

    fn sheet(&self) -> Option<String> {
        Some(self.sheet.clone())
    }
}

/// Unpacks the workbook into nothing, since the sizes that an archive declares may be false.
fn check_unpacked_size(input: &Input) -> Result<()> {
    const STEP_BYTES: u64 = 8 << 20;
    let packed = input.len().map_err(unreadable)?.max(100_000) as usize;
    let mut archive = ZipArchive::new(input.reader().map_err(unreadable)?).map_err(damaged)?;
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

/// A spreadsheet program computes the formulas and then saves the workbook without this request.
fn asks_for_recalculation(input: &Input) -> Result<bool> {
    let mut archive = ZipArchive::new(input.reader().map_err(unreadable)?).map_err(damaged)?;
    let mut settings = String::new();
    if let Ok(mut part) = archive.by_name("xl/workbook.xml") {
        part.read_to_string(&mut settings).map_err(damaged)?;
    }
    Ok(settings.contains(r#"fullCalcOnLoad="1""#) || settings.contains(r#"fullCalcOnLoad="true""#))
}

fn to_cell<'a>(value: &DataRef<'a>) -> RawCell<'a> {
    match value {
        DataRef::Empty | DataRef::Error(_) => RawCell::EMPTY,
        DataRef::Int(value) => RawCell::Number(*value as f64),
        DataRef::Float(value) => RawCell::Number(*value),
        DataRef::Bool(value) => RawCell::Text(if *value { "TRUE" } else { "FALSE" }.into()),
        DataRef::SharedString(text) => RawCell::Text((*text).into()),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            RawCell::Text(text.clone().into())
        }
        DataRef::DateTime(moment) if moment.is_duration() || moment.as_f64() < 1.0 => {
            // The last digits of a fraction of a day are noise.
            let microseconds = (moment.as_f64() * 86_400e6).round() as i64;
            RawCell::Text(duration::to_text(i128::from(microseconds) * 1000).into())
        }
        DataRef::DateTime(moment) => match iso_date(moment) {
            Some(text) => RawCell::Text(text.into()),
            None => RawCell::Number(moment.as_f64()),
        },
    }
}

fn iso_date(moment: &ExcelDateTime) -> Option<String> {
    if !(1.0..2_958_466.0).contains(&moment.as_f64()) {
        return None;
    }
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let date = Date::new(year as i16, month as i8, day as i8).ok()?;
    let time =
        Time::new(hour as i8, minute as i8, second as i8, i32::from(milli) * 1_000_000).ok()?;
    Some(date::to_iso(date, time))
}

fn outside_table(line: u32, column: usize, cell: &RawCell) -> Error {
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

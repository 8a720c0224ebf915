//! From bytes to a matrix of cells under a header, with no opinion yet on what the columns mean.

mod chunks;
mod decimals;
mod delimited;
mod grid;
mod layout;
mod parquet;
mod sample;
mod table;
mod tidy;
mod workbook;

use std::io::Read;

use nestcv_core::{Error, Result};

use self::grid::{Grid, Plan};
pub(crate) use self::grid::{Storage, Stored};
use self::layout::Layout;
use self::sample::{Sample, Wanted};
pub(crate) use self::table::Table;
use crate::cells::{self, word};
use crate::message::unreadable;
use crate::{Source, limits};

/// A file format.
trait Format {
    fn sample(&mut self) -> Result<Sample>;

    /// Reads every row below the header.
    fn scan(&mut self, plan: &Plan) -> Result<Grid>;

    fn sheet(&self) -> Option<String> {
        None
    }
}

/// A table of which only the first rows have been read.
pub(crate) struct Header<'a> {
    source: &'a Source,
    format: Box<dyn Format>,
    sample: Sample,
    /// The header's place among the rows of the sample.
    row: usize,
    names: Vec<String>,
}

impl<'a> Header<'a> {
    /// The names that the caller expects tell the header from the titles above it.
    pub(crate) fn find<'n>(
        source: &'a Source,
        expected: impl Iterator<Item = &'n str>,
    ) -> Result<Self> {
        let wanted: Wanted = expected.map(word::folded).collect();
        let mut format = open(source, &wanted)?;
        let sample = format.sample()?;
        if sample.rows.is_empty() {
            return Err(Error::data(
                "the table is empty",
                "give a header row with data rows below it",
            ));
        }
        let (row, _) = sample.header(&wanted);
        let names = sample.names(row);
        limits::COLUMNS.check(names.len())?;
        Ok(Self { source, format, sample, row, names })
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    pub(crate) fn read_rows(
        self,
        storage: impl Fn(usize) -> Storage,
        may_be_feature: impl Fn(usize) -> bool,
    ) -> Result<Table> {
        let Self { source, mut format, sample, row, names } = self;
        let layout = Layout::new((0..names.len()).map(may_be_feature));
        let plan = sample.plan(row, names, storage, layout, source.decimal);
        let grid = format.scan(&plan)?;
        if grid.lines.is_empty() {
            return Err(Error::data("the table has no data rows", "add rows below the header"));
        }
        let (sheet, date_order) = (format.sheet(), source.date_order);
        let is_missing = grid.texts.iter().map(|text| cells::is_missing_value(text)).collect();
        Ok(Table { plan, grid, is_missing, sheet, title_rows: row, date_order })
    }
}

fn open(source: &Source, wanted: &Wanted) -> Result<Box<dyn Format>> {
    let contents = source.open().map_err(unreadable)?;
    let mut start = Vec::new();
    contents
        .reader()
        .and_then(|reader| reader.take(8).read_to_end(&mut start))
        .map_err(unreadable)?;
    match start[..] {
        [b'P', b'K', 3, 4, ..] => {
            Ok(Box::new(workbook::Workbook::open(&contents, source, wanted)?))
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Err(Error::data(
            "this is an old .xls workbook, or one with a password",
            "save it as .xlsx without a password, or as CSV",
        )),
        [0x1f, 0x8b, ..] => Err(Error::data(
            "the file is compressed with gzip",
            "unpack it, or pipe it in with `gzip -dc FILE |` and give - as the table",
        )),
        _ if source.sheet.is_some() => {
            Err(Error::data("this is not a workbook, so it has no sheets", "leave out --sheet"))
        }
        // A header may start with PAR1 too, but not with a control character after it.
        [b'P', b'A', b'R', b'1', next, ..] if next < b' ' && !next.is_ascii_whitespace() => {
            Ok(Box::new(parquet::Parquet::open(contents)?))
        }
        _ => Ok(Box::new(delimited::Delimited::open(contents, source)?)),
    }
}

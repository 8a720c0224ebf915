//! Opens a table and finds its header, so that the caller can say what to keep of each column.

use std::io::Read;

use nestcv_core::{Error, Result, RunSetting};

use super::delimited::Delimited;
use super::format::Format;
use super::layout::Layout;
use super::parquet::Parquet;
use super::preview::{Preview, Wanted};
use super::schema::Storage;
use super::table::RawTable;
use super::workbook::Workbook;
use crate::cells::{self, word};
use crate::limits;
use crate::message::unreadable;
use crate::source::Source;

/// A table of which only the first rows have been read.
pub(crate) struct Header<'a> {
    source: &'a Source,
    format: Box<dyn Format>,
    preview: Preview,
    /// The header's place among the rows of the preview.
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
        let preview = format.preview()?;
        if preview.rows.is_empty() {
            let remedy = "give a header row with data rows below it";
            return Err(Error::data("the table is empty", remedy));
        }
        let row = preview.header(&wanted).row;
        let names = preview.names(row);
        limits::COLUMNS.check(names.len())?;
        Ok(Self { source, format, preview, row, names })
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    pub(crate) fn read_rows(
        self,
        storage: impl Fn(usize) -> Storage,
        may_be_feature: impl Fn(usize) -> bool,
    ) -> Result<RawTable> {
        let Self { source, mut format, preview, row, names } = self;
        let layout = Layout::new((0..names.len()).map(may_be_feature));
        let schema = preview.schema(row, names, storage, layout, source.decimal);
        let store = format.scan(&schema)?;
        if store.lines.is_empty() {
            return Err(Error::data("the table has no data rows", "add rows below the header"));
        }
        Ok(RawTable {
            is_missing: store.texts.iter().map(|text| cells::is_missing_value(text)).collect(),
            schema,
            store,
            sheet: format.sheet(),
            title_rows: row,
            date_order: source.date_order,
        })
    }
}

/// Recognises the format by the first bytes.
fn open(source: &Source, wanted: &Wanted) -> Result<Box<dyn Format>> {
    let input = source.open().map_err(unreadable)?;
    let mut start = Vec::new();
    input.reader().map_err(unreadable)?.take(8).read_to_end(&mut start).map_err(unreadable)?;
    match start[..] {
        [b'P', b'K', 3, 4, ..] => Ok(Box::new(Workbook::open(&input, source, wanted)?)),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Err(Error::data(
            "this is an old .xls workbook, or one with a password",
            "save it as .xlsx without a password, or as CSV",
        )),
        [0x1f, 0x8b, ..] => Err(Error::data(
            "the file is compressed with gzip",
            "unpack it, or pipe it in with `gzip -dc FILE |` and give - as the table",
        )),
        _ if source.sheet.is_some() => {
            let problem = "this is not a workbook, so it has no sheets";
            Err(Error::data(problem, "name no sheet").about(RunSetting::Sheet))
        }
        // A header may start with PAR1 too, but not with a control character after it.
        [b'P', b'A', b'R', b'1', next, ..] if next < b' ' && !next.is_ascii_whitespace() => {
            Ok(Box::new(Parquet::open(input)?))
        }
        _ => Ok(Box::new(Delimited::open(input, source)?)),
    }
}

//! Opens one file and finds its header.

use std::io::Read;

use nestcv_core::{Error, Result, RunSetting};

use super::delimited::Delimited;
use super::format::Format;
use super::frame::Frame;
use super::layout::Layout;
#[cfg(feature = "binary-formats")]
use super::parquet::Parquet;
use super::preview::{INDEX_NAMES, Preview, Wanted, placeholder_name};
use super::schema::Storage;
use super::table::RawTable;
use super::transposed::Turned;
#[cfg(feature = "binary-formats")]
use super::workbook::Workbook;
use crate::cells::number;
use crate::limits;
use crate::message::unreadable;
use crate::source::{Opened, Source};

/// A file of which only the first rows have been read.
pub(super) struct Part<'a> {
    pub(super) source: &'a Source,
    format: Box<dyn Format>,
    pub(super) preview: Preview,
    /// The header's place among the rows of the preview.
    row: usize,
    pub(super) names: Vec<String>,
    /// The column that names the samples, if the file is transposed or joined.
    pub(super) sample_names: Option<usize>,
    pub(super) turned: Option<Turned>,
}

impl<'a> Part<'a> {
    pub(super) fn open(source: &'a Source, wanted: &Wanted) -> Result<Self> {
        Self::of(source, open(source, wanted)?, wanted)
    }

    pub(super) fn of(
        source: &'a Source,
        mut format: Box<dyn Format>,
        wanted: &Wanted,
    ) -> Result<Self> {
        let preview = format.preview(wanted)?;
        if preview.rows.is_empty() {
            let remedy = "give a header row with data rows below it";
            return Err(Error::data("the table is empty", remedy));
        }
        let row = preview.header(wanted).row;
        let names = preview.names(row);
        limits::COLUMNS.check(names.len())?;
        Ok(Self { source, format, preview, row, names, sample_names: None, turned: None })
    }

    /// The first row of the preview that is no title.
    pub(super) fn top_row(&self) -> usize {
        self.preview.header(&Wanted::default()).row
    }

    /// Whether the first column has no name, as R and pandas save the names of rows.
    pub(super) fn has_unnamed_index(&self) -> bool {
        self.names.first().is_some_and(|name| {
            *name == placeholder_name(0) || INDEX_NAMES.contains(&name.as_str())
        })
    }

    /// Whether the first column holds words, or numbers such as `007`. Others may be mere positions.
    pub(super) fn starts_with_names(&self) -> bool {
        let is_padded = |text: &str| text.len() > 1 && text.starts_with('0') && !text.contains('.');
        let mut cells = self.preview.rows[self.row + 1..].iter().map(|row| row[0].text());
        cells.any(|text| !number::is_number(&text) || is_padded(&text))
    }

    /// The cells of the first column, below the top row.
    pub(super) fn first_column(&mut self) -> Result<Vec<String>> {
        self.column_below(self.top_row(), 0)
    }

    /// The cells of one column, below the header.
    pub(super) fn column(&mut self, column: usize) -> Result<Vec<String>> {
        self.column_below(self.row, column)
    }

    fn column_below(&mut self, row: usize, column: usize) -> Result<Vec<String>> {
        let storage = |other| if other == column { Storage::Spelling } else { Storage::Skip };
        Ok(self.scan(row, storage, |_| false)?.spellings(column))
    }

    pub(super) fn expect_decimal_commas(&mut self) {
        self.preview.may_have_decimal_commas |= self.preview.is_text;
    }

    pub(super) fn read_rows(
        mut self,
        storage: impl Fn(usize) -> Storage,
        may_be_feature: impl Fn(usize) -> bool,
    ) -> Result<RawTable> {
        let mut table = self.scan(self.row, storage, may_be_feature)?;
        table.sheet = self.format.sheet();
        table.title_rows = self.row;
        table.date_order = self.source.date_order;
        table.century_start = self.source.century_start;
        if let Some(turned) = self.turned {
            table.title_rows = turned.title_rows;
            table.annotations = turned.annotations;
            table.is_transposed = true;
        }
        Ok(table)
    }

    fn scan(
        &mut self,
        header: usize,
        storage: impl Fn(usize) -> Storage,
        may_be_feature: impl Fn(usize) -> bool,
    ) -> Result<RawTable> {
        let names = self.preview.names(header);
        let layout = Layout::new((0..names.len()).map(may_be_feature));
        let mut schema = self.preview.schema(header, names, storage, layout, self.source.decimal);
        if let Some(turned) = &self.turned {
            schema.marks = turned.marks;
        }
        let store = self.format.scan(&schema)?;
        if store.lines.is_empty() {
            return Err(Error::data("the table has no data rows", "add rows below the header"));
        }
        Ok(RawTable::new(schema, store))
    }
}

/// Recognises the format by the first bytes.
#[cfg_attr(not(feature = "binary-formats"), expect(unused_variables))]
fn open(source: &Source, wanted: &Wanted) -> Result<Box<dyn Format>> {
    let input = match source.open().map_err(unreadable)? {
        Opened::Bytes(input) => input,
        Opened::Frame(columns) => return Ok(Box::new(Frame(columns))),
    };
    let mut start = Vec::new();
    input.reader().map_err(unreadable)?.take(8).read_to_end(&mut start).map_err(unreadable)?;
    let unsupported = |problem: &str, remedy: &str| Err(Error::data(problem, remedy));
    match start[..] {
        #[cfg(feature = "binary-formats")]
        [b'P', b'K', 3, 4, ..] => Ok(Box::new(Workbook::open(&input, source, wanted)?)),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => unsupported(
            "this is an old .xls workbook, or one with a password",
            "save it as .xlsx without a password, or as CSV",
        ),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..]
        | [0xfd, b'7', b'z', b'X', b'Z', ..]
        | [0x28, 0xb5, 0x2f, 0xfd, ..] => unsupported(
            "the file is compressed with bzip2, xz or Zstandard",
            "unpack it, or compress it with gzip",
        ),
        _ if source.sheet.is_some() => {
            let problem = "this is not a workbook, so it has no sheets";
            Err(Error::data(problem, "name no sheet").about(RunSetting::Sheet))
        }
        // A header may start with PAR1 too, but not with a control character after it.
        #[cfg(feature = "binary-formats")]
        [b'P', b'A', b'R', b'1', next, ..] if next < b' ' && !next.is_ascii_whitespace() => {
            Ok(Box::new(Parquet::open(input)?))
        }
        _ => {
            let is_gzip = start.starts_with(&[0x1f, 0x8b]);
            Ok(Box::new(Delimited::open(input, is_gzip, source)?))
        }
    }
}

//! CSV and its relatives, streamed in chunks that are parsed on every core.

use std::io::{self, Read};

use csv::ByteRecord;
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use nestcv_core::limits::CELLS;
use nestcv_core::{Error, Result, RunSetting};
use rayon::prelude::*;

use super::chunks::{Chunk, Chunks, whole_rows};
use super::dialect::{declared_separator, has_row_names, likeliest_separator};
use super::format::Format;
use super::preview::{Preview, Wanted};
use super::records::Records;
use super::schema::Schema;
use super::store::Store;
use super::stored::RawCell;
use crate::limits;
use crate::message::{count, quoted, unreadable};
use crate::source::{Input, Source};

/// The most bytes that gzip can unpack from one.
const GZIP_EXPANSION: u64 = 1032;

pub(super) struct Delimited {
    input: Input,
    is_gzip: bool,
    encoding: Option<&'static Encoding>,
    separator: u8,
    /// Where each row of the preview lies.
    places: Vec<RowPlace>,
}

#[derive(Clone, Copy)]
struct RowPlace {
    line: u32,
    /// The offset of the byte after it.
    end: u64,
    starts_with_quote: bool,
}

impl Delimited {
    pub(super) fn open(input: Input, is_gzip: bool, source: &Source) -> Result<Self> {
        let encoding = source.encoding.as_deref().map(encoding_named).transpose()?;
        let encoding = encoding.filter(|&encoding| encoding != UTF_8);
        Ok(Self { input, is_gzip, encoding, separator: b',', places: Vec::new() })
    }

    fn text(&self) -> Result<impl Read + Send + use<>> {
        let file = self.input.reader().map_err(unreadable)?;
        let bytes: Box<dyn Read + Send> =
            if self.is_gzip { Box::new(MultiGzDecoder::new(file)) } else { file };
        Ok(DecodeReaderBytesBuilder::new()
            .encoding(self.encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes))
    }

    /// Each cell takes a byte at least, so only a huge file needs its cells counted first.
    fn check_size(&self) -> Result<()> {
        let expansion = if self.is_gzip { GZIP_EXPANSION } else { 1 };
        if self.input.len().map_err(unreadable)?.saturating_mul(expansion) <= CELLS.most as u64 {
            return Ok(());
        }
        let mut cells = 0;
        for chunk in Chunks::new(self.text()?, self.separator) {
            cells += chunk?.bytes.iter().filter(|&&b| b == self.separator || b == b'\n').count();
            CELLS.check(cells)?;
        }
        Ok(())
    }

    /// Enough text for a preview, even if each row takes megabytes, and whether that is all of it.
    fn head(&self) -> Result<(Vec<u8>, bool)> {
        let (mut text, mut head) = (self.text()?, Vec::new());
        loop {
            let more = head.len().max(1 << 18);
            let read =
                text.by_ref().take(more as u64).read_to_end(&mut head).map_err(unreadable)?;
            let longest_line =
                head.split(|&byte| byte == b'\n' || byte == b'\r').map(<[u8]>::len).max();
            let longest_line = longest_line.unwrap_or(0);
            limits::ROW_BYTES.check(longest_line)?;
            if read < more || 3 * longest_line < head.len() {
                return Ok((head, read < more));
            }
        }
    }

    /// The first rows, as they are under this separator.
    fn split(&mut self, head: &[u8], at_end: bool, separator: u8) -> Result<Preview> {
        (self.separator, self.places) = (separator, Vec::new());
        let mut head = head.to_vec();
        let (end, stray) = whole_rows(&mut head, separator, at_end);
        let mut preview = Preview::default();
        preview.is_text = true;
        // Semicolons are what spreadsheets write where the comma is the decimal mark.
        preview.may_have_decimal_commas = separator == b';';
        let mut rows = Records::new(&head[..end], separator);
        if declared_separator(&head).is_some() {
            rows.advance();
        }
        let mut start = rows.reader.position().byte();
        while !preview.is_full() && rows.advance() {
            limits::COLUMNS.check(rows.record.len())?;
            let cell = |(column, bytes)| match std::str::from_utf8(bytes) {
                Ok(text) => Ok(RawCell::Text(text.to_owned().into())),
                Err(_) => Err(RowFault::Encoding { column }.at(rows.line, &[])),
            };
            let cells: Vec<_> = rows.record.iter().enumerate().map(cell).collect::<Result<_>>()?;
            let end = rows.reader.position().byte();
            if !cells.iter().all(RawCell::is_empty) {
                preview.push(cells);
                let starts_with_quote =
                    head[start as usize..].trim_ascii_start().starts_with(b"\"");
                self.places.push(RowPlace { line: rows.line, end, starts_with_quote });
            }
            start = end;
        }
        if stray && !preview.is_full() {
            return Err(RowFault::StrayQuote.at(rows.line + 1, &[]));
        }
        Ok(preview)
    }

    /// Spaces are in all kinds of text, so they separate cells only if that brings out the header,
    /// or if the header cannot be known by its names and nothing else separates them.
    fn split_at_spaces(&mut self, head: &[u8], at_end: bool, wanted: &Wanted) -> Option<Preview> {
        let is_one_column = !head.contains(&self.separator);
        let preview = self.split(head, at_end, b' ').ok()?;
        let header = preview.header(wanted);
        let names = preview.rows.get(header.row)?;
        // Columns that are lined up with runs of spaces cannot be told from empty cells.
        let is_lined_up = names[1..].iter().rev().skip(1).any(RawCell::is_empty);
        let is_table = preview.rows[header.row..].iter().all(|row| row.len() >= names.len());
        ((header.names_found > 0 || is_one_column) && is_table && !is_lined_up).then_some(preview)
    }
}

impl Format for Delimited {
    fn preview(&mut self, wanted: &Wanted) -> Result<Preview> {
        let (head, at_end) = self.head()?;
        if head.iter().take(100).filter(|&&byte| byte == 0).count() > head.len().min(100) / 4 {
            return Err(not_text("the file is not UTF-8 text".into(), "utf-16le"));
        }
        let separator =
            declared_separator(&head).unwrap_or_else(|| likeliest_separator(&head, at_end));
        let mut preview = self.split(&head, at_end, separator)?;
        if preview.header(wanted).names_found == 0 {
            preview = match self.split_at_spaces(&head, at_end, wanted) {
                Some(preview) => preview,
                None => self.split(&head, at_end, separator)?,
            };
        }

        let header = preview.header(wanted).row;
        if let Some(first) = self.places.get(header + 1) {
            let (names, rows) = (&preview.rows[header], &preview.rows[header + 1..]);
            if has_row_names(names, rows, self.separator, first.starts_with_quote) {
                preview.rows[header].insert(0, RawCell::EMPTY);
            }
        }
        Ok(preview)
    }

    fn scan(&mut self, schema: &Schema) -> Result<Store> {
        self.check_size()?;
        // Start on the header's line end, so that a CRLF is never cut in two.
        let RowPlace { end: header_end, line: header_line, .. } = self.places[schema.header];
        let mut text = self.text()?;
        io::copy(&mut text.by_ref().take(header_end - 1), &mut io::sink()).map_err(unreadable)?;
        let mut last_byte = [0];
        text.read_exact(&mut last_byte).map_err(unreadable)?;
        if !matches!(last_byte, [b'\r' | b'\n']) {
            return Ok(Store::new(schema));
        }

        let separator = self.separator;
        let mut chunks = Chunks::new(last_byte.as_slice().chain(text), separator);
        let batch_size = (4 * rayon::current_num_threads()).min(32);
        let (mut store, mut lines_before) = (Store::new(schema), header_line - 1);
        let (mut batch, mut parsed) = (Vec::new(), Vec::new());
        // While one batch is parsed, the one before it is stored and the one after it is read.
        loop {
            let store_and_read = || -> Result<Vec<Chunk>> {
                for Parsed { rows, lines, fault } in parsed {
                    lines_before = lines_before.saturating_add(lines);
                    if let Some(fault) = fault {
                        return Err(RowFault::at(fault, lines_before, &schema.names));
                    }
                    store.append(schema, rows, lines_before - lines)?;
                }
                chunks.by_ref().take(batch_size).collect()
            };
            let parse_batch =
                || batch.into_par_iter().map(|chunk| parse(&chunk, separator, schema)).collect();
            let (next, done): (_, Vec<_>) = rayon::join(store_and_read, parse_batch);
            (batch, parsed) = (next?, done);
            if batch.is_empty() && parsed.is_empty() {
                return Ok(store);
            }
        }
    }
}

/// A chunk's rows, and the number of lines up to its end or its fault.
struct Parsed {
    rows: Store,
    lines: u32,
    fault: Option<RowFault>,
}

fn parse(chunk: &Chunk, separator: u8, schema: &Schema) -> Parsed {
    let (mut store, mut row) = (Store::new(schema), vec![f64::NAN; schema.storage.len()]);
    let mut rows = Records::new(&chunk.bytes, separator);
    // A row takes a byte for each cell at least. If there is no room, appending will say so.
    let lines = memchr::memchr_iter(b'\n', &chunk.bytes).count();
    let _ = store.reserve(schema, lines.min(chunk.bytes.len() / row.len()));
    while rows.advance() {
        // With a single column, a row of `""` is the only way to write a missing value.
        let is_lone_missing = schema.storage.len() == 1 && rows.record.as_slice().is_empty();
        if !is_lone_missing && rows.record.iter().all(is_blank) {
            if rows.record.len() > 1 {
                store.empty_rows.push(rows.line);
            }
            continue;
        }
        if let Err(fault) = encode(&rows.record, schema, &mut store, &mut row) {
            return Parsed { rows: store, lines: rows.line, fault: Some(fault) };
        }
        store.push(schema, &row, rows.line);
    }
    let fault = chunk.ends_at_stray_quote.then_some(RowFault::StrayQuote);
    Parsed { rows: store, lines: rows.line + u32::from(fault.is_some()), fault }
}

fn is_blank(cell: &[u8]) -> bool {
    std::str::from_utf8(cell).is_ok_and(|text| RawCell::Text(text.into()).is_empty())
}

fn encode(
    record: &ByteRecord,
    schema: &Schema,
    store: &mut Store,
    row: &mut [f64],
) -> Result<(), RowFault> {
    let (cells, width) = (record.len(), schema.storage.len());
    if cells < width || (cells > width && !record.iter().skip(width).all(is_blank)) {
        return Err(RowFault::Ragged { cells, expected: width });
    }
    for (column, bytes) in record.iter().take(width).enumerate() {
        row[column] = if let Some(number) = schema.plain_number(column, bytes) {
            number.value()
        } else {
            let text = std::str::from_utf8(bytes).map_err(|_| RowFault::Encoding { column })?;
            store.encode(schema, column, &RawCell::Text(text.into()))
        };
    }
    Ok(())
}

/// What is wrong with a row. Its number is known only once the chunks before it are counted.
enum RowFault {
    Ragged { cells: usize, expected: usize },
    Encoding { column: usize },
    StrayQuote,
}

impl RowFault {
    fn at(self, line: u32, names: &[String]) -> Error {
        match self {
            Self::Ragged { cells, expected } => Error::data(
                format!("row {line} has {} but the header names {expected}", count(cells, "cell")),
                "give each row one cell for each name in the header, quote cells that hold the \
                 separator, and delete notes below the table",
            ),
            Self::Encoding { column } => {
                let column =
                    names.get(column).map_or((column + 1).to_string(), |name| quoted(name));
                not_text(format!("row {line}, column {column} is not UTF-8 text"), "windows-1252")
            }
            Self::StrayQuote => Error::data(
                format!("row {line} opens a quote that is never closed"),
                "close the quote or delete it, and check that the file is complete",
            ),
        }
    }
}

fn not_text(problem: String, likely_encoding: &str) -> Error {
    Error::data(problem, "save the table as UTF-8")
        .or(format_args!("name its encoding, such as {likely_encoding}"))
        .about(RunSetting::Encoding)
}

fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let problem = format!("there is no encoding named {}", quoted(label));
        let remedy = "give a name such as utf-8, windows-1252, latin1, utf-16le, shift_jis or gbk";
        Error::data(problem, remedy).about(RunSetting::Encoding)
    })
}

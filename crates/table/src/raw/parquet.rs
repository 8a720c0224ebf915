//! Parquet files, read a few columns at a time.

use std::fmt::Display;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jiff::Timestamp;
use jiff::tz::Offset;
use nestcv_core::{Error, Result};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::format::Format;
use super::preview::Preview;
use super::schema::{Schema, Storage};
use super::store::Store;
use super::stored::RawCell;
use crate::cells::date;
use crate::message::quoted;
use crate::source::Input;

/// So many columns and rows are read at a time, so that their cells stay in the cache.
const BAND_COLUMNS: usize = 32;
const BATCH_ROWS: usize = 1024;

const NANOSECONDS_PER_DAY: i128 = 86_400_000_000_000;

pub(super) struct Parquet(Box<dyn FileReader>);

impl Parquet {
    pub(super) fn open(input: Input) -> Result<Self> {
        Ok(Self(match input {
            Input::File(file) => Box::new(SerializedFileReader::new(file).map_err(damaged)?),
            Input::Memory(bytes) => Box::new(SerializedFileReader::new(bytes).map_err(damaged)?),
        }))
    }

    fn read_rows(&self, schema: &Schema) -> Result<Store> {
        let mut sizes = Vec::new();
        for group in self.0.metadata().row_groups() {
            sizes.push(usize::try_from(group.num_rows()).map_err(damaged)?);
        }
        let mut store = Store::new(schema);
        store.reserve(schema, sizes.iter().fold(0, |sum, &size| size.saturating_add(sum)))?;
        let width = schema.storage.len();
        let empty_row = vec![f64::NAN; width];
        let columns = self.0.metadata().file_metadata().schema_descr();
        let is_wanted = |&j: &usize| match schema.storage[j] {
            Storage::Skip => false,
            Storage::ValueIfAny => columns.column(j).max_rep_level() == 0,
            _ => true,
        };
        let wanted: Vec<_> = (0..width).filter(is_wanted).collect();

        for (index, size) in sizes.into_iter().enumerate() {
            let group = self.0.get_row_group(index).map_err(damaged)?;
            let rows = store.lines.len()..store.lines.len() + size;
            for row in rows.clone() {
                store.push(schema, &empty_row, row as u32 + 1);
            }
            for band in wanted.chunks(BAND_COLUMNS) {
                read_band(&*group, band, rows.clone(), schema, &mut store)?;
            }
        }
        Ok(store)
    }
}

/// Fills in a few columns of the `rows` that a row group holds.
fn read_band(
    group: &dyn RowGroupReader,
    band: &[usize],
    rows: Range<usize>,
    schema: &Schema,
    store: &mut Store,
) -> Result<()> {
    let mut readers = Vec::new();
    for &column in band {
        readers.push(group.get_column_reader(column).map_err(damaged)?);
    }
    for start in rows.clone().step_by(BATCH_ROWS) {
        let count = BATCH_ROWS.min(rows.end - start);
        for (&column, reader) in band.iter().zip(&mut readers) {
            let mut values = Vec::with_capacity(count);
            read_cells(
                reader,
                group.metadata().column(column).column_descr(),
                count,
                #[inline(always)]
                |cell| values.push(store.encode(schema, column, &cell)),
            )?;
            store.set_column(schema, column, start, values);
        }
    }
    Ok(())
}

impl Format for Parquet {
    fn preview(&mut self) -> Result<Preview> {
        let columns = self.0.metadata().file_metadata().schema_descr().columns();
        let mut preview = Preview::default();
        preview.push(
            columns.iter().map(|column| RawCell::Text(column.path().string().into())).collect(),
        );
        Ok(preview)
    }

    fn scan(&mut self, schema: &Schema) -> Result<Store> {
        // The decoder asserts on some damaged pages, where it should return an error.
        catch_unwind(AssertUnwindSafe(|| self.read_rows(schema)))
            .unwrap_or_else(|_| Err(damaged("a page is damaged")))
    }
}

/// Visits the column's cells in the next so many `rows`.
fn read_cells(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    rows: usize,
    visit: impl FnMut(RawCell),
) -> Result<()> {
    if column.max_rep_level() > 0 {
        return Err(Error::data(
            format!("column {} holds lists", quoted(&column.path().string())),
            "save the table with one value in each cell",
        ));
    }
    let values = Values { column, rows };
    match reader {
        ColumnReader::BoolColumnReader(reader) => values.each(reader, visit, |&value| {
            RawCell::Text(if value { "True" } else { "False" }.into())
        }),
        ColumnReader::Int32ColumnReader(reader) => {
            let unsigned = column.converted_type() == ConvertedType::UINT_32;
            values.each(reader, visit, |&value| {
                integer(if unsigned { (value as u32).into() } else { value.into() }, column)
            })
        }
        ColumnReader::Int64ColumnReader(reader) => {
            let unsigned = column.converted_type() == ConvertedType::UINT_64;
            values.each(reader, visit, |&value| {
                integer(if unsigned { (value as u64).into() } else { value.into() }, column)
            })
        }
        ColumnReader::Int96ColumnReader(reader) => {
            values.each(reader, visit, |value| instant(i128::from(value.to_micros()) * 1000))
        }
        ColumnReader::FloatColumnReader(reader) => {
            values.each(reader, visit, |&value| RawCell::Number(value.into()))
        }
        ColumnReader::DoubleColumnReader(reader) => {
            values.each(reader, visit, |&value| RawCell::Number(value))
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            values.each(reader, visit, |value| bytes(value, column))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            values.each(reader, visit, |value| bytes(value, column))
        }
    }
}

struct Values<'a> {
    column: &'a ColumnDescriptor,
    rows: usize,
}

impl Values<'_> {
    fn each<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        mut visit: impl FnMut(RawCell),
        to_cell: impl Fn(&T::T) -> RawCell,
    ) -> Result<()> {
        let (mut depths, mut values) = (Vec::new(), Vec::new());
        let (read, ..) = reader
            .read_records(self.rows, Some(&mut depths), None, &mut values)
            .map_err(damaged)?;
        if read != self.rows {
            return Err(damaged("a column is shorter than the table"));
        }
        // Only cells at the full depth have a value, and a column without nulls has no depths.
        let full = self.column.max_def_level();
        depths.resize(self.rows, full);
        let mut values = values.iter();
        for depth in depths {
            match if depth == full { values.next() } else { None } {
                Some(value) => visit(to_cell(value)),
                None => visit(RawCell::EMPTY),
            }
        }
        Ok(())
    }
}

fn integer(value: i128, column: &ColumnDescriptor) -> RawCell<'static> {
    match (column.converted_type(), column.logical_type_ref()) {
        (ConvertedType::DECIMAL, _) => {
            RawCell::Text(format!("{value}e{}", -column.type_scale()).into())
        }
        (ConvertedType::DATE, _) => instant(value * NANOSECONDS_PER_DAY),
        (ConvertedType::TIMESTAMP_MILLIS, _) => instant(value * 1_000_000),
        (ConvertedType::TIMESTAMP_MICROS, _) => instant(value * 1000),
        (_, Some(LogicalType::Timestamp(stamp))) => instant(match stamp.unit {
            TimeUnit::MILLIS => value * 1_000_000,
            TimeUnit::MICROS => value * 1000,
            TimeUnit::NANOS => value,
        }),
        // Long identifiers must not be rounded into one another.
        _ if value.unsigned_abs() > 1 << 53 => RawCell::Text(value.to_string().into()),
        _ => RawCell::Number(value as i64 as f64),
    }
}

fn instant(nanoseconds: i128) -> RawCell<'static> {
    RawCell::Text(
        match Timestamp::from_nanosecond(nanoseconds)
            .map(|instant| Offset::UTC.to_datetime(instant))
        {
            Ok(moment) => date::to_iso(moment.date(), moment.time()).into(),
            Err(_) => "a date out of range".into(),
        },
    )
}

fn bytes<'a>(value: &'a ByteArray, column: &ColumnDescriptor) -> RawCell<'a> {
    let bytes = value.data();
    match (column.converted_type(), column.logical_type_ref(), bytes) {
        (ConvertedType::DECIMAL, _, [first, rest @ ..]) if rest.len() < 16 => integer(
            rest.iter().fold((*first as i8).into(), |sum: i128, &byte| sum << 8 | i128::from(byte)),
            column,
        ),
        (_, Some(LogicalType::Float16), &[low, high]) => {
            RawCell::Number(half::f16::from_le_bytes([low, high]).into())
        }
        _ => RawCell::Text(match std::str::from_utf8(bytes) {
            Ok(text) => text.into(),
            Err(_) => bytes.escape_ascii().to_string().into(),
        }),
    }
}

fn damaged(cause: impl Display) -> Error {
    Error::data(
        format!("the file cannot be read as Parquet ({})", quoted(&cause.to_string())),
        "check that it is complete, or save it again with Snappy, Zstandard, gzip or LZ4 compression",
    )
}

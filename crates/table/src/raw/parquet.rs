//! Parquet files, read a few columns at a time.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jiff::Timestamp;
use jiff::tz::Offset;
use nestcv_core::{Error, Result};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::Format;
use super::grid::{Cell, Grid, Plan, Storage};
use super::sample::Sample;
use crate::cells::date;
use crate::message::quoted;
use crate::source::Contents;

/// So many columns and rows are read at a time, so that their cells stay in the cache.
const BAND_COLUMNS: usize = 32;
const BATCH_ROWS: usize = 1024;

const NANOSECONDS_PER_DAY: i128 = 86_400_000_000_000;

pub(super) struct Parquet(Box<dyn FileReader>);

impl Parquet {
    pub(super) fn open(contents: Contents) -> Result<Self> {
        Ok(Self(match contents {
            Contents::File(file) => Box::new(SerializedFileReader::new(file).map_err(damaged)?),
            Contents::Memory(bytes) => Box::new(SerializedFileReader::new(bytes).map_err(damaged)?),
        }))
    }

    fn read_rows(&self, plan: &Plan) -> Result<Grid> {
        let metadata = self.0.metadata();
        let sizes = metadata.row_groups().iter().map(|group| usize::try_from(group.num_rows()));
        let sizes: Vec<_> = sizes.collect::<Result<_, _>>().map_err(damaged)?;
        let (rows, width) =
            (sizes.iter().fold(0, |sum, &size| size.saturating_add(sum)), plan.storage.len());
        let mut grid = Grid::new(plan);
        grid.reserve(plan, rows)?;
        let (empty, schema) = (vec![f64::NAN; width], metadata.file_metadata().schema_descr());
        let wanted: Vec<_> = (0..width).filter(|&j| plan.storage[j] != Storage::Skip).collect();

        for (index, size) in sizes.into_iter().enumerate() {
            let group = self.0.get_row_group(index).map_err(damaged)?;
            let (first, end) = (grid.lines.len(), grid.lines.len() + size);
            (first..end).for_each(|row| grid.push(plan, &empty, row as u32 + 1));
            for band in wanted.chunks(BAND_COLUMNS) {
                let readers = band.iter().map(|&column| group.get_column_reader(column));
                let mut readers: Vec<_> = readers.collect::<Result<_, _>>().map_err(damaged)?;
                for start in (first..end).step_by(BATCH_ROWS) {
                    let rows = start..end.min(start + BATCH_ROWS);
                    for (&column, reader) in band.iter().zip(&mut readers) {
                        let mut values = Vec::with_capacity(rows.len());
                        read_cells(
                            reader,
                            &schema.column(column),
                            rows.len(),
                            #[inline(always)]
                            |cell| {
                                values.push(grid.encode(plan, column, &cell));
                            },
                        )?;
                        grid.set_column(plan, column, start, values);
                    }
                }
            }
        }
        Ok(grid)
    }
}

impl Format for Parquet {
    fn sample(&mut self) -> Result<Sample> {
        let columns = self.0.metadata().file_metadata().schema_descr().columns();
        let mut sample = Sample::default();
        sample
            .push(columns.iter().map(|column| Cell::Text(column.path().string().into())).collect());
        Ok(sample)
    }

    fn scan(&mut self, plan: &Plan) -> Result<Grid> {
        // The decoder asserts on some damaged pages, where it should return an error.
        catch_unwind(AssertUnwindSafe(|| self.read_rows(plan)))
            .unwrap_or_else(|_| Err(damaged("a page is damaged")))
    }
}

/// Visits the column's cells in the next so many `rows`.
fn read_cells(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    rows: usize,
    visit: impl FnMut(Cell),
) -> Result<()> {
    if column.max_rep_level() > 0 {
        return Err(Error::data(
            format!("column {} holds lists", quoted(&column.path().string())),
            "save the table with one value in each cell",
        ));
    }
    let values = Values { column, rows };
    match reader {
        ColumnReader::BoolColumnReader(reader) => values
            .each(reader, visit, |&value| Cell::Text(if value { "True" } else { "False" }.into())),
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
            values.each(reader, visit, |&value| Cell::Number(value.into()))
        }
        ColumnReader::DoubleColumnReader(reader) => {
            values.each(reader, visit, |&value| Cell::Number(value))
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
        mut visit: impl FnMut(Cell),
        to_cell: impl Fn(&T::T) -> Cell,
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
                None => visit(Cell::EMPTY),
            }
        }
        Ok(())
    }
}

fn integer(value: i128, column: &ColumnDescriptor) -> Cell<'static> {
    match (column.converted_type(), column.logical_type_ref()) {
        (ConvertedType::DECIMAL, _) => {
            Cell::Text(format!("{value}e{}", -column.type_scale()).into())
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
        _ if value.unsigned_abs() > 1 << 53 => Cell::Text(value.to_string().into()),
        _ => Cell::Number(value as i64 as f64),
    }
}

fn instant(nanoseconds: i128) -> Cell<'static> {
    Cell::Text(
        match Timestamp::from_nanosecond(nanoseconds)
            .map(|instant| Offset::UTC.to_datetime(instant))
        {
            Ok(moment) => date::to_iso(moment.date(), moment.time()).into(),
            Err(_) => "a date out of range".into(),
        },
    )
}

fn bytes<'a>(value: &'a ByteArray, column: &ColumnDescriptor) -> Cell<'a> {
    let bytes = value.data();
    match (column.converted_type(), column.logical_type_ref(), bytes) {
        (ConvertedType::DECIMAL, _, [first, rest @ ..]) if rest.len() < 16 => integer(
            rest.iter().fold((*first as i8).into(), |sum: i128, &byte| sum << 8 | i128::from(byte)),
            column,
        ),
        (_, Some(LogicalType::Float16), &[low, high]) => {
            Cell::Number(half::f16::from_le_bytes([low, high]).into())
        }
        _ => Cell::Text(match std::str::from_utf8(bytes) {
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

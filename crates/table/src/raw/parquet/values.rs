//! From Parquet's stored values to cells.

use std::borrow::Cow;
use std::fmt::Display;

use jiff::SignedDuration;
use nestcv_core::{Error, Result};
use num_bigint::BigInt;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{DataType, FixedLenByteArrayType};

use super::columns::{DAY, MILLISECOND, Meaning, ParquetColumn};
use crate::cells::number::DecimalMark;
use crate::cells::{date, duration};
use crate::message::quoted;
use crate::raw::stored::RawCell;

/// A decimal of 200 digits takes fewer bytes than this, and any before them only repeat its sign.
const DECIMAL_BYTES: usize = 100;

/// Visits the column's cells in the next so many `rows`. Decimals are written with `mark`.
pub(super) fn read_cells(
    reader: &mut ColumnReader,
    column: &ParquetColumn,
    mark: DecimalMark,
    rows: usize,
    visit: impl FnMut(RawCell),
) -> Result<()> {
    let meaning = column.meaning;
    if meaning == Meaning::LongDecimal {
        let problem = format!("column {} holds decimals of over 200 digits", quoted(&column.name));
        return Err(Error::data(problem, "save it as floating-point numbers"));
    }
    let is_unsigned = meaning == Meaning::Unsigned;
    let batch = Batch { full_depth: column.full_depth, rows };
    match reader {
        ColumnReader::BoolColumnReader(reader) => {
            batch.each(reader, visit, |&value| text(if value { "True" } else { "False" }))
        }
        ColumnReader::Int32ColumnReader(reader) => batch.each(reader, visit, |&value| {
            integer(if is_unsigned { (value as u32).into() } else { value.into() }, meaning, mark)
        }),
        ColumnReader::Int64ColumnReader(reader) => batch.each(reader, visit, |&value| {
            integer(if is_unsigned { (value as u64).into() } else { value.into() }, meaning, mark)
        }),
        ColumnReader::Int96ColumnReader(reader) => {
            batch.each(reader, visit, |value| instant(i128::from(value.to_micros()) * 1000))
        }
        ColumnReader::FloatColumnReader(reader) => {
            batch.each(reader, visit, |&value| RawCell::Number(value.into()))
        }
        ColumnReader::DoubleColumnReader(reader) => {
            batch.each(reader, visit, |&value| RawCell::Number(value))
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            batch.each(reader, visit, |value| bytes(value.data(), meaning, mark))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            if meaning == Meaning::Interval {
                return batch.intervals(reader, &column.name, visit);
            }
            batch.each(reader, visit, |value| bytes(value.data(), meaning, mark))
        }
    }
}

/// The next rows of a column.
struct Batch {
    full_depth: i16,
    rows: usize,
}

impl Batch {
    fn each<T: DataType>(
        self,
        reader: &mut ColumnReaderImpl<T>,
        mut visit: impl FnMut(RawCell),
        mut to_cell: impl FnMut(&T::T) -> RawCell,
    ) -> Result<()> {
        let (mut depths, mut values) = (Vec::new(), Vec::new());
        let (read, ..) = reader
            .read_records(self.rows, Some(&mut depths), None, &mut values)
            .map_err(damaged)?;
        if read != self.rows {
            return Err(damaged("a column is shorter than the table"));
        }
        // Only cells at the full depth have a value, and a column without nulls has no depths.
        depths.resize(self.rows, self.full_depth);
        let mut values = values.iter();
        for depth in depths {
            let value = if depth == self.full_depth { values.next() } else { None };
            visit(value.map_or(RawCell::EMPTY, &mut to_cell));
        }
        Ok(())
    }

    /// Intervals are durations, unless they have months, whose length varies.
    fn intervals(
        self,
        reader: &mut ColumnReaderImpl<FixedLenByteArrayType>,
        name: &str,
        visit: impl FnMut(RawCell),
    ) -> Result<()> {
        let mut all_have_a_length = true;
        self.each(reader, visit, |value| {
            let &[[0, 0, 0, 0], days, milliseconds] = value.data().as_chunks().0 else {
                all_have_a_length = false;
                return RawCell::EMPTY;
            };
            let [days, milliseconds] = [days, milliseconds].map(u32::from_le_bytes).map(i128::from);
            text(duration::to_text(days * DAY + milliseconds * MILLISECOND))
        })?;
        if all_have_a_length {
            return Ok(());
        }
        let problem =
            format!("column {} holds intervals of months, whose length varies", quoted(name));
        Err(Error::data(problem, "save it as a number of months or days"))
    }
}

fn text<'a>(text: impl Into<Cow<'a, str>>) -> RawCell<'a> {
    RawCell::Text(text.into())
}

fn integer(value: i128, meaning: Meaning, mark: DecimalMark) -> RawCell<'static> {
    match meaning {
        Meaning::Decimal { scale } => decimal(&value.to_string(), scale, mark),
        Meaning::Instant { unit } => instant(value * unit),
        // NumPy's NaT, which some writers store as it is.
        Meaning::Duration { .. } if value == i64::MIN.into() => RawCell::EMPTY,
        Meaning::Duration { unit } => text(duration::to_text(value * unit)),
        // Long identifiers must not be rounded into one another.
        _ if value.unsigned_abs() > 1 << 53 => text(value.to_string()),
        _ => RawCell::Number(value as i64 as f64),
    }
}

/// A decimal as it was typed, which a label must stay: `-5` at a scale of 2 is `-0.05`.
fn decimal(unscaled: &str, scale: usize, mark: DecimalMark) -> RawCell<'static> {
    if scale == 0 {
        return text(unscaled.to_owned());
    }
    let (sign, digits) = unscaled.split_at(usize::from(unscaled.starts_with('-')));
    let digits = format!("{digits:0>width$}", width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    text(format!("{sign}{whole}{}{fraction}", mark.symbol()))
}

fn instant(nanoseconds: i128) -> RawCell<'static> {
    let since_epoch = SignedDuration::try_from_nanos_i128(nanoseconds);
    match since_epoch.and_then(|duration| date::EPOCH.checked_add(duration).ok()) {
        Some(moment) => text(date::to_iso(moment.date(), moment.time())),
        None => text("a date out of range"),
    }
}

fn bytes(bytes: &[u8], meaning: Meaning, mark: DecimalMark) -> RawCell<'_> {
    match (meaning, bytes) {
        (Meaning::Decimal { scale }, _) => {
            let bytes = &bytes[bytes.len().saturating_sub(DECIMAL_BYTES)..];
            decimal(&BigInt::from_signed_bytes_be(bytes).to_string(), scale, mark)
        }
        (Meaning::HalfFloat, &[low, high]) => {
            RawCell::Number(half::f16::from_le_bytes([low, high]).into())
        }
        (Meaning::Uuid, _) if bytes.len() == 16 => {
            let mut hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            for place in [20, 16, 12, 8] {
                hex.insert(place, '-');
            }
            text(hex)
        }
        _ => match std::str::from_utf8(bytes) {
            Ok(valid) => text(valid),
            Err(_) => text(bytes.escape_ascii().to_string()),
        },
    }
}

pub(super) fn damaged(cause: impl Display) -> Error {
    Error::data(
        format!("the file cannot be read as Parquet ({})", quoted(&cause.to_string())),
        "check that it is complete, or save it again with Snappy, Zstandard, gzip or LZ4 compression",
    )
}

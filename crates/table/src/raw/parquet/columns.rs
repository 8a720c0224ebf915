//! The columns of a Parquet file, and what their stored values stand for.

use base64::Engine;
use foldhash::HashMap;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::{ColumnDescriptor, Type};
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{self, MessageHeaderRef, MessageRef, TypeRef};

const MICROSECOND: i128 = 1000;
pub(super) const MILLISECOND: i128 = 1000 * MICROSECOND;
const SECOND: i128 = 1000 * MILLISECOND;
pub(super) const DAY: i128 = 86_400 * SECOND;

pub(super) struct ParquetColumn {
    pub(super) name: String,
    /// Its place among the file's leaf columns.
    pub(super) leaf: usize,
    /// The definition level of a cell that is not null.
    pub(super) full_depth: i16,
    pub(super) meaning: Meaning,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    HalfFloat,
    Decimal {
        scale: usize,
    },
    /// A decimal of over 200 digits, which cannot be read.
    LongDecimal,
    /// A time since 1970, in units of so many nanoseconds.
    Instant {
        unit: i128,
    },
    /// A duration or a time of day, in units of so many nanoseconds.
    Duration {
        unit: i128,
    },
    /// Months, days and milliseconds.
    Interval,
    Uuid,
    /// A list or a map, which cannot be read.
    List,
}

pub(super) fn of(file: &FileMetaData) -> Vec<ParquetColumn> {
    let durations = arrow_durations(file).unwrap_or_default();
    let schema = file.schema_descr();
    let mut columns = Vec::<ParquetColumn>::new();
    for (leaf, column) in schema.columns().iter().enumerate() {
        let mut name = column.path().string();
        let mut meaning = meaning(column);
        if column.max_rep_level() > 0 {
            name = list_name(schema.get_column_root(leaf), column.path().parts());
            meaning = Meaning::List;
            if columns.last().is_some_and(|last| last.name == name && last.meaning == meaning) {
                continue;
            }
        } else if let Some(&unit) = durations.get(&name) {
            meaning = Meaning::Duration { unit };
        }
        columns.push(ParquetColumn { name, leaf, full_depth: column.max_def_level(), meaning });
    }
    columns
}

/// The name that the user gave a list, without the inner levels that Parquet adds to its path.
fn list_name(root: &Type, path: &[String]) -> String {
    let (mut field, mut length) = (root, 1);
    while field.is_group() && field.get_basic_info().converted_type() == ConvertedType::NONE {
        let is_next = |child: &&_| path.get(length).is_some_and(|name| name == Type::name(child));
        let Some(child) = field.get_fields().iter().map(|child| &**child).find(is_next) else {
            break;
        };
        (field, length) = (child, length + 1);
    }
    path[..length].join(".")
}

fn meaning(column: &ColumnDescriptor) -> Meaning {
    let nanoseconds = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => MILLISECOND,
        TimeUnit::MICROS => MICROSECOND,
        TimeUnit::NANOS => 1,
    };
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Timestamp(stamp)), _) => {
            Meaning::Instant { unit: nanoseconds(&stamp.unit) }
        }
        (Some(LogicalType::Time(time)), _) => Meaning::Duration { unit: nanoseconds(&time.unit) },
        (Some(LogicalType::Float16), _) => Meaning::HalfFloat,
        (Some(LogicalType::Uuid), _) => Meaning::Uuid,
        (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Meaning::Unsigned,
        (_, ConvertedType::DECIMAL) => match (column.type_precision(), column.type_scale()) {
            (..=200, scale @ 0..=200) => Meaning::Decimal { scale: scale as usize },
            _ => Meaning::LongDecimal,
        },
        (_, ConvertedType::DATE) => Meaning::Instant { unit: DAY },
        (_, ConvertedType::TIMESTAMP_MILLIS) => Meaning::Instant { unit: MILLISECOND },
        (_, ConvertedType::TIMESTAMP_MICROS) => Meaning::Instant { unit: MICROSECOND },
        (_, ConvertedType::TIME_MILLIS) => Meaning::Duration { unit: MILLISECOND },
        (_, ConvertedType::TIME_MICROS) => Meaning::Duration { unit: MICROSECOND },
        (_, ConvertedType::INTERVAL) => Meaning::Interval,
        _ => Meaning::Plain,
    }
}

/// The unit of each column of durations. Parquet has no such type, so pandas, Polars and R store
/// plain integers, and name the unit in an Arrow schema beside them.
fn arrow_durations(file: &FileMetaData) -> Option<HashMap<String, i128>> {
    let entry = file.key_value_metadata()?.iter().find(|entry| entry.key == "ARROW:schema")?;
    let bytes = base64::prelude::BASE64_STANDARD.decode(entry.value.as_ref()?).ok()?;
    // The message comes after its length, which newer writers put after a marker.
    let message = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..)?;
    let MessageHeaderRef::Schema(schema) =
        MessageRef::read_as_root(message).ok()?.header().ok()??
    else {
        return None;
    };
    let mut units = HashMap::default();
    for field in schema.fields().ok()?? {
        let field = field.ok()?;
        if let Ok(Some(TypeRef::Duration(duration))) = field.type_() {
            let unit = match duration.unit().ok()? {
                ipc::TimeUnit::Second => SECOND,
                ipc::TimeUnit::Millisecond => MILLISECOND,
                ipc::TimeUnit::Microsecond => MICROSECOND,
                ipc::TimeUnit::Nanosecond => 1,
            };
            units.insert(field.name().ok()??.to_owned(), unit);
        }
    }
    Some(units)
}

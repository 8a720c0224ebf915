//! The sizes past which a file is refused. Cells, levels and classes are limited in
//! [`nestcv_core::limits`].

use nestcv_core::limits::Limit;

const SAVE_AS_CSV: &str = "save the sheet as CSV or Parquet";

/// Columns of a table.
pub const COLUMNS: Limit = Limit { most: 1_000_000, unit: "columns", remedy: "use fewer columns" };

/// Bytes in one row of a text file.
pub const ROW_BYTES: Limit = Limit {
    most: 32_000_000,
    unit: "bytes in one row",
    remedy: "check that the file is a table, with one row on each line",
};

/// Bytes in a workbook's sheets, once unpacked.
pub const SHEET_BYTES: Limit =
    Limit { most: 1_000_000_000, unit: "bytes of unpacked sheets", remedy: SAVE_AS_CSV };

/// Bytes in the rest of a workbook, once unpacked. Unlike the sheets, these are held in memory.
pub const WORKBOOK_TEXT_BYTES: Limit =
    Limit { most: 200_000_000, unit: "bytes of unpacked text and styles", remedy: SAVE_AS_CSV };

/// How many times larger a workbook may get when it is unpacked. Real ones stay under 30.
pub const WORKBOOK_EXPANSION: Limit =
    Limit { most: 200, unit: "unpacked bytes for each byte of the workbook", remedy: SAVE_AS_CSV };

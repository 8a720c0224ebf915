//! From bytes to a matrix of cells under a header, with no opinion yet on what the columns mean.

mod chunks;
mod delimited;
mod format;
mod header;
mod layout;
mod parquet;
mod preview;
mod schema;
mod store;
mod stored;
mod table;
mod workbook;

pub(crate) use self::header::Header;
pub(crate) use self::schema::Storage;
pub(crate) use self::stored::Stored;
pub(crate) use self::table::RawTable;

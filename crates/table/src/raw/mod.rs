//! From bytes to a matrix of cells under a header, with no opinion yet on what the columns mean.

mod chunks;
mod delimited;
mod dialect;
mod distinct;
mod format;
mod frame;
mod header;
mod join;
mod layout;
mod orientation;
#[cfg(feature = "binary-formats")]
mod parquet;
mod part;
mod preview;
mod records;
mod schema;
mod store;
mod stored;
mod table;
mod transposed;
#[cfg(feature = "binary-formats")]
mod workbook;

pub(crate) use self::distinct::DistinctCells;
pub(crate) use self::header::Header;
pub use self::join::{refuse_disagreement, refuse_misturned};
pub(crate) use self::schema::Storage;
pub(crate) use self::stored::Stored;
pub(crate) use self::table::RawTable;
pub use self::transposed::NonSamples;

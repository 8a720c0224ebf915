//! What the reader of each file format does.

use nestcv_core::Result;

use super::preview::{Preview, Wanted};
use super::schema::Schema;
use super::store::Store;

pub(super) trait Format {
    /// Reads the first rows, among which the header is.
    fn preview(&mut self, wanted: &Wanted) -> Result<Preview>;

    /// Reads every row below the header.
    fn scan(&mut self, schema: &Schema) -> Result<Store>;

    /// The sheet that is read, in a format that has sheets.
    fn sheet(&self) -> Option<String> {
        None
    }
}

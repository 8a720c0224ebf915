//! Rows to predict, read as the training rows were.

use nestcv_core::{Column, Features, Result};

use crate::guards::stray_rows;
use crate::ids::RowIds;
use crate::matching::Matching;
use crate::missing_codes::{self, SuspectCode};
use crate::model_columns::ModelColumns;
use crate::raw::{Header, Storage};
use crate::source::Source;

/// Rows that are ready to predict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewRows {
    /// The table's rows, but for any that a join left out, with the columns in the order asked for.
    pub features: Features,
    /// Each row's place below the header, from 0. Rows of empty cells are counted, but absent.
    pub rows: Vec<usize>,
    /// The cells of [`Source::id`], if it names a column, or else the names of the samples of a
    /// transposed or joined table.
    pub ids: Option<RowIds>,
    /// The columns that have levels unseen in training, each with the number of such cells.
    pub unseen: Vec<(String, usize)>,
    /// The numbers that look like codes for missing values.
    pub suspect_codes: Vec<SuspectCode>,
    /// How the samples were matched, if a table was joined.
    pub matching: Option<Matching>,
}

/// Reads the columns that a model was trained on. They may come in any order, among others.
///
/// A level that training never saw becomes the index one past the last level. If the levels are
/// bands, such as `<=20` and `20-50`, a number gets the one that holds it.
///
/// ```
/// use nestcv_core::{Column, ndarray::array};
/// use nestcv_table::{Source, read_features};
///
/// let columns = [Column::numeric("age"), Column::categorical("city", ["Oslo", "Rome"])];
/// let source = Source::bytes("new.csv", "City,name,age\nrome,Al,31\nLima,Bo,47\n");
/// let new = read_features(&source, &columns)?;
/// assert_eq!(new.features.view(), array![[31.0, 1.0], [47.0, 2.0]]);
/// assert_eq!(new.unseen, [("city".to_owned(), 1)]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
pub fn read_features(source: &Source, columns: &[Column]) -> Result<NewRows> {
    load(source, columns).map_err(|error| error.within(source.name()))
}

fn load(source: &Source, columns: &[Column]) -> Result<NewRows> {
    let mut header = Header::find(source, columns.iter().map(|column| column.name.as_str()))?;
    let model = ModelColumns::find(&mut header, columns)?;
    let id = header.id()?;
    header.allow_repeated_samples();
    let codes = missing_codes::by_column(&source.missing, header.names())?;
    let mut storage = model.storage(header.names())?;
    if let Some(id) = id {
        storage[id] = Storage::Spelling;
    }
    let mut table =
        header.read_rows(|column| storage[column], |column| storage[column] != Storage::Skip)?;
    let ids = id.map(|column| RowIds::of(&table, column));

    model.clear_missing_codes(&mut table, &codes);
    let numeric = model.convert_numbers(&mut table)?;
    stray_rows::check_sums(&table)?;
    let suspect_codes = missing_codes::suspects(&table, &numeric);
    let unseen = model.encode_levels(&mut table).unseen;
    let rows = (0..table.rows()).map(|row| table.position(row)).collect();
    let matching = table.matching.take();
    Ok(NewRows { features: model.features(table)?, rows, ids, unseen, suspect_codes, matching })
}

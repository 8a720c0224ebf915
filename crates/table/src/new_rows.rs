//! Rows to predict, read as the training rows were.

use foldhash::HashMap;
use nestcv_core::{Column, Error, Features, Result};

use crate::cells;
use crate::guards::stray_rows;
use crate::levels::Lookup;
use crate::message::{count, listed, quoted};
use crate::names::NameIndex;
use crate::raw::{Header, RawTable, Storage};
use crate::source::Source;
use crate::typing::{self, ColumnKind};

/// Rows that are ready to predict.
#[derive(Clone, Debug)]
pub struct NewRows {
    /// One row for each data row of the table, with the columns in the order asked for.
    pub features: Features,
    /// The columns that have levels unseen in training, each with the number of such cells.
    pub unseen: Vec<(String, usize)>,
}

/// Reads the columns that a model was trained on. They may come in any order, among others.
///
/// A level that training never saw becomes the index one past the last level.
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
    let header = Header::find(source, columns.iter().map(|column| column.name.as_str()))?;
    let positions = positions(header.names(), columns)?;
    let mut storage = vec![Storage::Skip; header.names().len()];
    for (column, &position) in columns.iter().zip(&positions) {
        if storage[position] != Storage::Skip {
            let name = quoted(&header.names()[position]);
            let problem = format!("column {name} fits two of the model's columns");
            return Err(Error::data(problem, "give each of them, with the same capitals"));
        }
        storage[position] =
            if column.levels.is_some() { Storage::Spelling } else { Storage::Value };
    }
    let mut table =
        header.read_rows(|column| storage[column], |column| storage[column] != Storage::Skip)?;

    let mut unseen = Vec::new();
    for (column, &position) in columns.iter().zip(&positions) {
        if column.levels.is_none() {
            let kind = if column.is_date { ColumnKind::Dates } else { ColumnKind::Numbers };
            typing::convert(&mut table, position, kind, |error| error)?;
        }
    }
    stray_rows::check_sums(&table)?;
    for (column, &position) in columns.iter().zip(&positions) {
        if let Some(levels) = &column.levels
            && let cells @ 1.. = encode(&mut table, position, levels)
        {
            unseen.push((column.name.clone(), cells));
        }
    }
    let features = Features::from_columns(table.into_matrix(&positions), columns)?;
    Ok(NewRows { features, unseen })
}

fn positions(header: &[String], columns: &[Column]) -> Result<Vec<usize>> {
    let names = NameIndex::new("column", header);
    let (mut positions, mut absent) = (Vec::new(), Vec::new());
    for column in columns {
        match names.get(&column.name)? {
            Some(position) => positions.push(position),
            None => absent.push(&column.name),
        }
    }
    let Some(first) = absent.first() else {
        return Ok(positions);
    };
    Err(Error::data(
        format!(
            "the table lacks {} of the model: {}",
            count(absent.len(), "column"),
            listed(&absent)
        ),
        format!("add or rename columns (nearest to the first: {})", listed(names.nearest(first))),
    ))
}

/// Replaces a column's words by the indices of `levels`, and counts the cells that are unseen.
fn encode(table: &mut RawTable, column: usize, levels: &[String]) -> usize {
    let (lookup, unseen) = (Lookup::new(levels), levels.len() as f64);
    let are_numbers = levels.iter().all(|level| cells::number::is_number(level));
    let is_missing = if are_numbers { cells::is_missing_value } else { cells::is_missing_word };
    let index = |text: &str| match lookup.get(text) {
        Some(level) if !is_missing(text) || levels[level] == text => level as f64,
        _ if is_missing(text) => f64::NAN,
        _ => unseen,
    };
    let mut known = HashMap::default();
    let value = |cell| *known.entry(cell).or_insert_with(|| index(&table.spelling(cell)));
    let values: Vec<_> = table.column(column).map(value).collect();
    let count = values.iter().filter(|&&value| value == unseen).count();
    table.set_column(column, values);
    count
}

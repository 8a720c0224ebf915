//! Rows to predict, read as the training rows were.

use foldhash::HashMap;
use nestcv_core::{Column, Error, Features, Result};

use crate::guards::stray_rows;
use crate::ids::RowIds;
use crate::levels::Lookup;
use crate::matching::Matching;
use crate::message::{count, listed, quoted};
use crate::missing_codes::{self, SuspectCode};
use crate::names::NameIndex;
use crate::raw::{Header, RawTable, Storage};
use crate::source::Source;
use crate::typing::{self, ColumnKind};
use crate::{bands, cells};

/// Rows that are ready to predict.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewRows {
    /// One row for each data row of the table that no join left out, with the columns in the order asked for.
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

/// What became of the cells that are none of a model's levels.
pub(crate) struct Encoded {
    /// The columns that have such cells, each with their number.
    pub(crate) unseen: Vec<(String, usize)>,
    /// The columns whose numbers were put in the bands that the levels name.
    pub(crate) banded: Vec<String>,
}

/// A model's columns, matched with a header.
pub(crate) struct ModelColumns<'a> {
    columns: &'a [Column],
    /// Where each of them is in the header.
    pub(crate) places: Vec<usize>,
}

impl<'a> ModelColumns<'a> {
    pub(crate) fn find(header: &mut Header, columns: &'a [Column]) -> Result<Self> {
        if columns.iter().any(|column| column.notation.points_between_thousands) {
            header.expect_decimal_commas();
        }
        Ok(Self { columns, places: places(header.names(), columns)? })
    }

    fn iter(&self) -> impl Iterator<Item = (&Column, usize)> {
        self.columns.iter().zip(self.places.iter().copied())
    }

    /// What the model needs of each of the table's columns.
    pub(crate) fn storage(&self, header: &[String]) -> Result<Vec<Storage>> {
        let mut storage = vec![Storage::Skip; header.len()];
        for (column, place) in self.iter() {
            if storage[place] != Storage::Skip {
                let name = quoted(&header[place]);
                let problem = format!("column {name} fits two of the model's columns");
                return Err(Error::data(problem, "give each of them, with the same capitals"));
            }
            storage[place] =
                if column.levels.is_some() { Storage::Spelling } else { Storage::Value };
        }
        Ok(storage)
    }

    /// Clears the codes that the model remembers, and those given for each column of the table.
    pub(crate) fn clear_missing_codes(&self, table: &mut RawTable, codes: &[Vec<String>]) {
        for (column, place) in self.iter() {
            missing_codes::clear(table, place, &column.notation.missing_codes);
            missing_codes::clear(table, place, &codes[place]);
        }
    }

    /// Converts the columns that have no levels, and gives the places of those of plain numbers.
    pub(crate) fn convert_numbers(&self, table: &mut RawTable) -> Result<Vec<usize>> {
        let mut numeric = Vec::new();
        for (column, place) in self.iter().filter(|(column, _)| column.levels.is_none()) {
            let kind = trained_kind(table, place, column)?;
            typing::convert(table, place, kind, |error| error)?;
            if kind == ColumnKind::Numbers {
                numeric.push(place);
            }
        }
        Ok(numeric)
    }

    /// Replaces words by the indices of their levels.
    pub(crate) fn encode_levels(&self, table: &mut RawTable) -> Encoded {
        let (mut unseen, mut banded) = (Vec::new(), Vec::new());
        for (column, place) in self.iter() {
            let Some(levels) = &column.levels else { continue };
            let mut indices = level_indices(table, place, levels);
            if bands::place_numbers(table, place, levels, &mut indices) {
                banded.push(column.name.clone());
            }
            let cells = indices.iter().filter(|&&index| index == levels.len() as f64).count();
            if cells > 0 {
                unseen.push((column.name.clone(), cells));
            }
            table.set_column(place, indices);
        }
        Encoded { unseen, banded }
    }

    /// Takes a table whose numbers are converted and whose levels are encoded.
    pub(crate) fn features(&self, table: RawTable) -> Result<Features> {
        Features::from_columns(table.into_matrix(&self.places), self.columns)
    }
}

/// What a column that has no levels must hold.
pub(crate) fn trained_kind(table: &RawTable, place: usize, column: &Column) -> Result<ColumnKind> {
    if column.is_date {
        return Ok(ColumnKind::Dates);
    }
    if column.notation.is_duration {
        return Ok(ColumnKind::Durations);
    }
    if typing::kind(table, place) != ColumnKind::Durations {
        return Ok(ColumnKind::Numbers);
    }
    // In a workbook a duration is a number of days, and only its format says more.
    if table.sheet.is_some() {
        return Ok(ColumnKind::Durations);
    }
    Err(Error::data(
        format!(
            "column {} holds durations, but the model knows it as plain numbers",
            quoted(&column.name)
        ),
        "write it as numbers in the unit of the training table, or train the model again",
    ))
}

/// Where each of the model's columns is in the header.
fn places(header: &[String], columns: &[Column]) -> Result<Vec<usize>> {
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

/// Each cell's index into `levels`: one past the last if it is unseen, and NaN if it is missing.
pub(crate) fn level_indices(table: &RawTable, column: usize, levels: &[String]) -> Vec<f64> {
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
    table.column(column).map(value).collect()
}

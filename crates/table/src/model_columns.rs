//! Finds a model's columns in a new table, and reads them as they were read in training.

use foldhash::HashMap;
use nestcv_core::{Column, Error, Features, Result, RunSetting};

use crate::levels::Lookup;
use crate::message::{count, listed, quoted};
use crate::names::NameIndex;
use crate::raw::{Header, RawTable, Storage};
use crate::typing::{self, ColumnKind};
use crate::{bands, cells, missing_codes};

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
        Ok(Self { columns, places: places(header, columns)? })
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
fn places(header: &Header, columns: &[Column]) -> Result<Vec<usize>> {
    let names = NameIndex::new("column", header.names());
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
    let error = Error::data(
        format!(
            "the table lacks {} of the model: {}",
            count(absent.len(), "column"),
            listed(&absent)
        ),
        format!("add or rename columns (nearest to the first: {})", listed(names.nearest(first))),
    );
    if !header.is_transposed_alone() {
        return Err(error);
    }
    // A matrix of measurements seldom has the age and the site that a model may also take.
    Err(error.or("take them from a table of samples").about(RunSetting::Join))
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

//! Parquet files, read a few columns at a time.

mod columns;
mod values;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use nestcv_core::{Error, Result, RunSetting};
use parquet::file::reader::{FileReader, RowGroupReader, SerializedFileReader};

use self::columns::{Meaning, ParquetColumn};
use self::values::{damaged, read_cells};
use super::format::Format;
use super::preview::{Preview, Wanted};
use super::schema::{Schema, Storage};
use super::store::Store;
use super::stored::RawCell;
use crate::cells::number::DecimalMark;
use crate::message::quoted;
use crate::source::Input;

/// So many columns and rows are read at a time, so that their cells stay in the cache.
const BAND_COLUMNS: usize = 32;
const BATCH_ROWS: usize = 1024;

pub(super) struct Parquet {
    file: Box<dyn FileReader>,
    columns: Vec<ParquetColumn>,
}

impl Parquet {
    pub(super) fn open(input: Input) -> Result<Self> {
        let file: Box<dyn FileReader> = match input {
            Input::File(file) => Box::new(SerializedFileReader::new(file).map_err(damaged)?),
            Input::Memory(bytes) => Box::new(SerializedFileReader::new(bytes).map_err(damaged)?),
        };
        let columns = columns::of(file.metadata().file_metadata());
        Ok(Self { file, columns })
    }

    fn read_rows(&self, schema: &Schema) -> Result<Store> {
        let mut sizes = Vec::new();
        for group in self.file.metadata().row_groups() {
            sizes.push(usize::try_from(group.num_rows()).map_err(damaged)?);
        }
        let mut store = Store::new(schema);
        store.reserve(schema, sizes.iter().fold(0, |sum, &size| size.saturating_add(sum)))?;
        let width = schema.storage.len();
        let empty_row = vec![f64::NAN; width];
        let is_wanted = |&column: &usize| match self.columns[column].meaning {
            Meaning::List | Meaning::Interval | Meaning::LongDecimal => {
                schema.storage[column].is_needed()
            }
            _ => schema.storage[column] != Storage::Skip,
        };
        let wanted: Vec<_> = (0..width).filter(is_wanted).collect();
        if let Some(&list) = wanted.iter().find(|&&j| self.columns[j].meaning == Meaning::List) {
            let problem = format!("column {} holds lists", quoted(&schema.names[list]));
            let error = Error::data(problem, "save the table with one value in each cell");
            return Err(error.or("leave the column out").about(RunSetting::Drop));
        }

        for (index, size) in sizes.into_iter().enumerate() {
            let group = self.file.get_row_group(index).map_err(damaged)?;
            let rows = store.lines.len()..store.lines.len() + size;
            for row in rows.clone() {
                store.push(schema, &empty_row, row as u32 + 1);
            }
            for band in wanted.chunks(BAND_COLUMNS) {
                self.read_band(&*group, band, rows.clone(), schema, &mut store)?;
            }
        }
        Ok(store)
    }

    /// Fills in a few columns of the `rows` that a row group holds.
    fn read_band(
        &self,
        group: &dyn RowGroupReader,
        band: &[usize],
        rows: Range<usize>,
        schema: &Schema,
        store: &mut Store,
    ) -> Result<()> {
        let mark = schema.marks.assumed.unwrap_or(DecimalMark::Point);
        let mut readers = Vec::new();
        for &column in band {
            readers.push(group.get_column_reader(self.columns[column].leaf).map_err(damaged)?);
        }
        for start in rows.clone().step_by(BATCH_ROWS) {
            let count = BATCH_ROWS.min(rows.end - start);
            for (&column, reader) in band.iter().zip(&mut readers) {
                let mut values = Vec::with_capacity(count);
                read_cells(
                    reader,
                    &self.columns[column],
                    mark,
                    count,
                    #[inline(always)]
                    |cell| values.push(store.encode(schema, column, &cell)),
                )?;
                store.set_column(schema, column, start, values);
            }
        }
        Ok(())
    }
}

impl Format for Parquet {
    fn preview(&mut self, _: &Wanted) -> Result<Preview> {
        let names = self.columns.iter().map(|column| RawCell::Text(column.name.clone().into()));
        let mut preview = Preview::default();
        preview.push(names.collect());
        Ok(preview)
    }

    fn scan(&mut self, schema: &Schema) -> Result<Store> {
        // The decoder asserts on some damaged pages, where it should return an error.
        catch_unwind(AssertUnwindSafe(|| self.read_rows(schema)))
            .unwrap_or_else(|_| Err(damaged("a page is damaged")))
    }
}

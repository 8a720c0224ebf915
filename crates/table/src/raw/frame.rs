//! Columns that are already in memory, as those of a data frame are.

use std::sync::Arc;

use nestcv_core::{Error, Result};

use super::format::Format;
use super::preview::{Preview, Wanted, placeholder_name};
use super::schema::Schema;
use super::store::Store;
use super::stored::RawCell;
use crate::message::{count, quoted};
use crate::source::Cells;

pub(super) struct Frame(pub(super) Arc<[(String, Cells)]>);

impl Frame {
    fn rows(&self) -> Result<usize> {
        let rows = self.0.first().map_or(0, |(_, cells)| cells.len());
        match self.0.iter().find(|(_, cells)| cells.len() != rows) {
            Some((name, cells)) => {
                let (name, cells) = (quoted(name), count(cells.len(), "row"));
                let problem = format!("column {name} has {cells}, but the first has {rows}");
                Err(Error::data(problem, "give one cell for each row"))
            }
            None => Ok(rows),
        }
    }
}

impl Format for Frame {
    fn preview(&mut self, _: &Wanted) -> Result<Preview> {
        let mut header = Vec::new();
        for (column, (name, _)) in self.0.iter().enumerate() {
            // In a file, a header ends at its last name. Here every column counts.
            let name = if name.trim().is_empty() { placeholder_name(column) } else { name.clone() };
            header.push(RawCell::Text(name.into()));
        }
        let mut preview = Preview::default();
        if !header.is_empty() {
            preview.push(header);
        }
        Ok(preview)
    }

    /// Rows are numbered from 0, as their users index them.
    fn scan(&mut self, schema: &Schema) -> Result<Store> {
        let lines: Vec<_> = (0..self.rows()? as u32).collect();
        Store::of_cells(schema, &lines, |row, column| match &self.0[column].1 {
            Cells::Numbers(numbers) => RawCell::Number(numbers[row]),
            Cells::Texts(texts) => RawCell::Text(texts[row].as_str().into()),
        })
    }
}

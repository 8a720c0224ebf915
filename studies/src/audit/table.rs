//! Random tables, built column by column.

use anyhow::Result;
use nestcv::ndarray::Array2;
use nestcv::prelude::*;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_mt::Mt64;

use crate::study::normal;

#[derive(Clone)]
pub(super) struct Table {
    columns: Vec<(Column, Vec<f64>)>,
    /// For two classes, 0 or 1.
    pub(super) target: Vec<f64>,
    pub(super) task: Task,
}

impl Table {
    /// Normal features. The first of them explains a share of the target, which may be 0.
    pub(super) fn normal(random: &mut Mt64, rows: usize, task: Task) -> Self {
        let (width, signal) = (pick(random, &[3, 6, 12, 40]), pick(random, &[0.0, 0.0, 0.6]));
        let mut table = Self { columns: Vec::new(), target: Vec::new(), task };
        for _ in 0..width {
            table.add_numbers("x", normals(random, rows));
        }
        let first = table.columns[0].1.clone();
        table.set_target(first.iter().map(|x| signal * x + normal(random)).collect());
        table
    }

    /// A table with no columns yet.
    pub(super) fn of_target(scores: Vec<f64>, task: Task) -> Self {
        let mut table = Self { columns: Vec::new(), target: Vec::new(), task };
        table.set_target(scores);
        table
    }

    /// The scores themselves, or for classes whether they are above their median.
    pub(super) fn set_target(&mut self, scores: Vec<f64>) {
        self.target = match self.task {
            Task::Regression => scores,
            Task::Survival => unreachable!("no table of this study is censored"),
            Task::Classification => {
                let mut sorted = scores.clone();
                sorted.sort_by(f64::total_cmp);
                let median = sorted[(sorted.len() - 1) / 2];
                scores.iter().map(|&score| f64::from(score > median)).collect()
            }
        };
    }

    pub(super) fn rows(&self) -> usize {
        self.target.len()
    }

    pub(super) fn add_numbers(&mut self, name: &str, cells: Vec<f64>) {
        self.columns.push((Column::numeric(self.unused(name)), cells));
    }

    /// `cells` are indices of levels, or NaN.
    pub(super) fn add_levels(&mut self, name: &str, cells: Vec<f64>) {
        let count = cells.iter().copied().fold(0.0, f64::max) as usize + 1;
        let levels = (0..count).map(|level| format!("L{level}"));
        self.columns.push((Column::categorical(self.unused(name), levels), cells));
    }

    fn unused(&self, name: &str) -> String {
        let is_used = self.columns.iter().any(|(column, _)| column.name == name);
        if is_used { format!("{name}{}", self.columns.len()) } else { name.into() }
    }

    /// Replaces each cell, given its row.
    pub(super) fn change_cells(&mut self, mut change: impl FnMut(usize, f64) -> f64) {
        for (_, cells) in &mut self.columns {
            for (row, cell) in cells.iter_mut().enumerate() {
                *cell = change(row, *cell);
            }
        }
    }

    /// The given rows, which may repeat.
    pub(super) fn take(&self, rows: &[usize]) -> Self {
        let taken = |(column, cells): &(Column, Vec<f64>)| (column.clone(), gather(cells, rows));
        let columns = self.columns.iter().map(taken).collect();
        Self { columns, target: gather(&self.target, rows), task: self.task }
    }

    /// The rows as they are, shuffled, or sorted by the target.
    pub(super) fn any_order(&self, random: &mut Mt64) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.rows()).collect();
        match random.random_range(0..3) {
            0 => rows.shuffle(random),
            1 => rows = self.order_of_target(),
            _ => {}
        }
        rows
    }

    pub(super) fn order_of_target(&self) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.rows()).collect();
        rows.sort_by(|&a, &b| self.target[a].total_cmp(&self.target[b]));
        rows
    }

    pub(super) fn dataset(&self) -> Result<Dataset> {
        let shape = (self.rows(), self.columns.len());
        let x = Array2::from_shape_fn(shape, |(row, j)| self.columns[j].1[row]);
        let data = match self.task {
            Task::Classification => {
                Dataset::classification(x, self.target.iter().map(|&y| y as u8))
            }
            Task::Regression => Dataset::regression(x, self.target.clone()),
            Task::Survival => unreachable!("no table of this study is censored"),
        };
        Ok(data?.with_columns(self.columns.iter().map(|(column, _)| column.clone()))?)
    }
}

pub(super) fn any_task(random: &mut Mt64) -> Task {
    pick(random, &[Task::Classification, Task::Regression])
}

pub(super) fn any_rows(random: &mut Mt64) -> usize {
    pick(random, &[60, 150, 400, 1500])
}

pub(super) fn pick<T: Copy>(random: &mut Mt64, options: &[T]) -> T {
    *options.choose(random).expect("there are options")
}

pub(super) fn normals(random: &mut Mt64, count: usize) -> Vec<f64> {
    (0..count).map(|_| normal(random)).collect()
}

pub(super) fn gather<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| all[row]).collect()
}

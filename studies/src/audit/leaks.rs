//! Tables that leak, over sizes, widths, names and row orders.

use anyhow::Result;
use nestcv::LeftOut;
use nestcv::prelude::*;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_mt::Mt64;

use super::table::{Table, any_rows, any_task, gather, normals, pick};
use crate::study::normal;

pub(super) struct Leak {
    pub(super) leaky: Dataset,
    /// The same rows as they should have been given.
    pub(super) honest: Dataset,
}

type Make = fn(&mut Mt64) -> Result<Leak>;

pub(super) const KINDS: [(&str, Make); 12] = [
    ("Subjects with one outcome each", |random| Visits::pure(random).with_column(random)),
    ("Subjects with an effect", |random| Visits::varying(random).with_column(random)),
    ("Subjects named on their first rows", |random| Visits::pure(random).on_first_rows(random)),
    ("Subjects whose column is dropped", |random| Visits::pure(random).dropped(random)),
    ("Subjects with no column", |random| Visits::pure(random).unnamed(random)),
    ("Replicates", replicates),
    ("Rounded or jittered copies", near_copies),
    ("Copies with new reference numbers", renumbered_copies),
    ("An oversampled minority", oversampled),
    ("A rising number in a sorted table", rising_number),
    ("A copy of the target", copy_of_target),
    ("A column that the target is cut from", source_of_target),
];

/// Names that say what the column is, and more that do not.
const NAMES: [&str; 6] = ["patient_id", "subject", "who", "Proband", "code", "v7"];

/// Several rows for each subject, whose features are alike to some degree.
struct Visits {
    table: Table,
    subject_of: Vec<usize>,
}

impl Visits {
    fn pure(random: &mut Mt64) -> Self {
        let shapes = [(12, 10), (20, 6), (20, 60), (40, 5), (100, 3), (400, 2), (500, 4)];
        let ((subjects, usual), task) = (pick(random, &shapes), any_task(random));
        let is_unequal = random.random_bool(0.5);
        let mut subject_of = Vec::new();
        for subject in 0..subjects {
            let visits = if is_unequal { random.random_range(1..2 * usual) } else { usual };
            subject_of.extend(std::iter::repeat_n(subject, visits));
        }
        let mut table = Table::normal(random, subjects, task).take(&subject_of);
        let spread = pick(random, &[0.1, 0.2, 0.4, 1.0]);
        table.change_cells(|_, cell| cell + spread * normal(random));
        Self { table, subject_of }
    }

    fn varying(random: &mut Mt64) -> Self {
        let Self { mut table, subject_of } = Self::pure(random);
        let effects = normals(random, subject_of.len());
        let noise = pick(random, &[0.3, 0.7, 1.0]);
        table.set_target(
            subject_of.iter().map(|&it| effects[it] + noise * normal(random)).collect(),
        );
        Self { table, subject_of }
    }

    fn reordered(self, random: &mut Mt64) -> Self {
        let rows = self.table.any_order(random);
        Self { table: self.table.take(&rows), subject_of: gather(&self.subject_of, &rows) }
    }

    fn codes(&self) -> Vec<f64> {
        self.subject_of.iter().map(|&subject| subject as f64).collect()
    }

    fn leak(&self, leaky: Dataset) -> Result<Leak> {
        Ok(Leak { leaky, honest: self.table.dataset()?.with_groups(&self.subject_of)? })
    }

    fn with_column(self, random: &mut Mt64) -> Result<Leak> {
        let visits = self.reordered(random);
        let (mut leaky, name) = (visits.table.clone(), pick(random, &NAMES));
        if random.random_bool(0.5) {
            leaky.add_levels(name, visits.codes());
        } else {
            leaky.add_numbers(name, visits.codes().iter().map(|code| 101.0 + 7.0 * code).collect());
        }
        visits.leak(leaky.dataset()?)
    }

    fn on_first_rows(self, random: &mut Mt64) -> Result<Leak> {
        let mut cells = self.codes();
        for row in (1..cells.len()).filter(|&row| self.subject_of[row - 1] == self.subject_of[row])
        {
            cells[row] = f64::NAN;
        }
        let column = LeftOut { name: pick(random, &NAMES).into(), cells, is_dropped: false };
        self.leak(self.table.dataset()?.with_left_out(vec![column])?)
    }

    fn dropped(self, random: &mut Mt64) -> Result<Leak> {
        let visits = self.reordered(random);
        let name = pick(random, &NAMES).into();
        let column = LeftOut { name, cells: visits.codes(), is_dropped: true };
        visits.leak(visits.table.dataset()?.with_left_out(vec![column])?)
    }

    fn unnamed(self, random: &mut Mt64) -> Result<Leak> {
        let visits = self.reordered(random);
        visits.leak(visits.table.dataset()?)
    }
}

/// A table in which some or all of the rows come two or three times.
fn copied(random: &mut Mt64) -> Visits {
    let (rows, task) = (any_rows(random), any_task(random));
    let (share, copies) = (pick(random, &[0.3, 0.6, 1.0]), pick(random, &[1, 2]));
    let mut subject_of: Vec<usize> = (0..rows).collect();
    for _ in 0..copies {
        subject_of.extend(0..(share * rows as f64) as usize);
    }
    Visits { table: Table::normal(random, rows, task).take(&subject_of), subject_of }
}

fn replicates(random: &mut Mt64) -> Result<Leak> {
    let mut visits = copied(random);
    if visits.table.task == Task::Regression {
        visits.table.target.iter_mut().for_each(|value| *value += 0.2 * normal(random));
    }
    visits.unnamed(random)
}

fn near_copies(random: &mut Mt64) -> Result<Leak> {
    let mut visits = copied(random);
    let (step, jitters) = (pick(random, &[0.001, 0.01, 0.1]), random.random_bool(0.5));
    let originals = visits.subject_of.iter().max().map_or(0, |last| last + 1);
    visits.table.change_cells(|row, cell| {
        if row < originals {
            cell
        } else if jitters {
            cell + step * normal(random)
        } else {
            (cell / step).round() * step
        }
    });
    visits.unnamed(random)
}

fn renumbered_copies(random: &mut Mt64) -> Result<Leak> {
    let visits = copied(random).reordered(random);
    let mut numbers: Vec<f64> =
        (0..visits.table.rows()).map(|row| 5e4 + 3.0 * row as f64).collect();
    numbers.shuffle(random);
    let mut leaky = visits.table.clone();
    leaky.add_numbers("ref", numbers);
    visits.leak(leaky.dataset()?)
}

fn oversampled(random: &mut Mt64) -> Result<Leak> {
    let rows = any_rows(random).max(150);
    let cases = pick(random, &[8, rows / 12, rows / 5]);
    let mut table = Table::normal(random, rows, Task::Classification);
    table.target = (0..rows).map(|row| f64::from(row < cases)).collect();
    if random.random_bool(0.5) {
        // Answers on a five-point scale.
        table.change_cells(|_, cell| (1.3 * cell).round().clamp(-2.0, 2.0));
    }
    let mut subject_of: Vec<usize> = (0..rows).collect();
    subject_of.extend((0..rows - 2 * cases).map(|_| random.random_range(0..cases)));
    let leaky = table.take(&subject_of);
    Visits { table: leaky, subject_of }.unnamed(random)
}

/// A sound table, and the same with one more column that `add` makes.
fn with_column(random: &mut Mt64, add: impl FnOnce(&mut Mt64, &mut Table)) -> Result<Leak> {
    let (rows, task) = (any_rows(random), any_task(random));
    let mut table = Table::normal(random, rows, task);
    let honest = table.dataset()?;
    add(random, &mut table);
    Ok(Leak { leaky: table.dataset()?, honest })
}

fn rising_number(random: &mut Mt64) -> Result<Leak> {
    with_column(random, |random, table| {
        *table = table.take(&table.order_of_target());
        let (most_step, mut number) = (pick(random, &[1, 30]), 0.0);
        let mut cells = Vec::new();
        for _ in 0..table.rows() {
            number += f64::from(random.random_range(1..=most_step));
            cells.push(if random.random_bool(0.01) { f64::NAN } else { number });
        }
        table.add_numbers(pick(random, &["accession", "No", "sample_id", "v7"]), cells);
    })
}

fn copy_of_target(random: &mut Mt64) -> Result<Leak> {
    with_column(random, |random, table| {
        let cells = table.target.iter().map(|y| 32.0 + 1.8 * y).collect();
        table.add_numbers("status", cells);
        *table = table.take(&table.any_order(random));
    })
}

fn source_of_target(random: &mut Mt64) -> Result<Leak> {
    with_column(random, |random, table| {
        let scale = pick(random, &[10.0, 1e4]);
        let scores: Vec<f64> =
            (0..table.rows()).map(|_| (scale * normal(random)).round()).collect();
        table.set_target(scores.iter().map(|score| score * score.abs()).collect());
        table.add_numbers("grams", scores);
        *table = table.take(&table.any_order(random));
    })
}

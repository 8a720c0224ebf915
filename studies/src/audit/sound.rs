//! Sound tables that resemble leaks.

use anyhow::Result;
use nestcv::prelude::*;
use rand::RngExt;
use rand_mt::Mt64;

use super::table::{Table, any_rows, any_task, gather, normals, pick};
use crate::study::normal;

type Make = fn(&mut Mt64) -> Result<Dataset>;

pub(super) const KINDS: [(&str, Make); 10] = [
    ("Normal features, in any order", plain),
    ("A few coarse columns", coarse),
    ("Correlated ratings", ratings),
    ("A factorial design with replicates", factorial),
    ("A category of many levels", many_levels),
    ("Whole numbers and ranks that predict", whole_numbers),
    ("Sorted by a real predictor", sorted_by_predictor),
    ("Classes in tight clusters", clustered_classes),
    ("Wide, with few rows", wide),
    ("Subjects declared as groups", declared_subjects),
];

fn in_any_order(table: &Table, random: &mut Mt64) -> Result<Dataset> {
    table.take(&table.any_order(random)).dataset()
}

/// A target that is `scores` plus noise of a random size.
fn following(scores: &[f64], random: &mut Mt64) -> Table {
    let (noise, task) = (pick(random, &[0.5, 1.0, 3.0]), any_task(random));
    Table::of_target(scores.iter().map(|score| score + noise * normal(random)).collect(), task)
}

fn plain(random: &mut Mt64) -> Result<Dataset> {
    let (rows, task) = (any_rows(random), any_task(random));
    in_any_order(&Table::normal(random, rows, task), random)
}

fn coarse(random: &mut Mt64) -> Result<Dataset> {
    let (rows, task) = (any_rows(random), any_task(random));
    let mut table = Table::normal(random, rows, task);
    let fineness = pick(random, &[0.6, 1.0, 3.0]);
    table.change_cells(|_, cell| (fineness * cell).round());
    in_any_order(&table, random)
}

fn ratings(random: &mut Mt64) -> Result<Dataset> {
    let rows = any_rows(random);
    let traits = normals(random, rows);
    let mut table = following(&traits, random);
    for _ in 0..pick(random, &[4, 8, 15]) {
        let rating = |level: &f64| (level + 0.7 * normal(random)).round().clamp(-2.0, 2.0);
        table.add_numbers("item", traits.iter().map(rating).collect());
    }
    in_any_order(&table, random)
}

fn factorial(random: &mut Mt64) -> Result<Dataset> {
    let levels = [pick(random, &[2, 3]), pick(random, &[3, 5]), pick(random, &[2, 8])];
    let rows = levels.iter().product::<usize>() * pick(random, &[3, 10]);
    let setting =
        |row: usize, j: usize| (row / levels[..j].iter().product::<usize>() % levels[j]) as f64;
    let effects: Vec<f64> = (0..rows).map(|row| setting(row, 0) + 0.3 * setting(row, 1)).collect();
    let mut table = following(&effects, random);
    table.add_levels("variety", (0..rows).map(|row| setting(row, 0)).collect());
    table.add_numbers("dose", (0..rows).map(|row| setting(row, 1).exp2()).collect());
    table.add_numbers("hours", (0..rows).map(|row| setting(row, 2)).collect());
    in_any_order(&table, random)
}

/// Makes of car, say, whose effect on the price the other features explain.
fn many_levels(random: &mut Mt64) -> Result<Dataset> {
    let rows = any_rows(random);
    let levels = rows / pick(random, &[3, 10]);
    let level_of: Vec<usize> = (0..rows).map(|_| random.random_range(0..levels)).collect();
    let usual_sizes = gather(&normals(random, levels), &level_of);
    let sizes: Vec<f64> = usual_sizes.iter().map(|size| size + 0.7 * normal(random)).collect();
    let mut table = following(&sizes, random);
    table.add_numbers("size", sizes);
    table.add_numbers("other", normals(random, rows));
    table.add_levels("Manufacturer", level_of.iter().map(|&level| level as f64).collect());
    in_any_order(&table, random)
}

fn whole_numbers(random: &mut Mt64) -> Result<Dataset> {
    let rows = any_rows(random);
    let scores = normals(random, rows);
    let mut table = following(&scores, random);
    let rank = |score: &f64| scores.iter().filter(|&other| other <= score).count() as f64;
    table.add_numbers("rank", scores.iter().map(rank).collect());
    table.add_numbers(
        "age",
        scores.iter().map(|it| (50.0 + 10.0 * (it + normal(random))).round()).collect(),
    );
    table.add_numbers("income", (0..rows).map(|_| (4e4 + 9e3 * normal(random)).round()).collect());
    in_any_order(&table, random)
}

fn sorted_by_predictor(random: &mut Mt64) -> Result<Dataset> {
    let rows = any_rows(random);
    let mut scores = normals(random, rows);
    scores.sort_by(f64::total_cmp);
    let mut table = following(&scores, random);
    let fineness = pick(random, &[10.0, 1e4]);
    table.add_numbers("weight", scores.iter().map(|score| (fineness * score).round()).collect());
    table.add_numbers("other", normals(random, rows));
    table.dataset()
}

fn clustered_classes(random: &mut Mt64) -> Result<Dataset> {
    let (rows, clusters) = (any_rows(random), pick(random, &[2, 4]));
    let classes = (0..rows).map(|row| (row % 2) as f64).collect();
    let mut table = Table::of_target(classes, Task::Classification);
    for _ in 0..pick(random, &[3, 12]) {
        let centres = normals(random, clusters);
        let cell = |row: usize| centres[row % clusters] + 0.6 * normal(random);
        table.add_numbers("x", (0..rows).map(cell).collect());
    }
    in_any_order(&table, random)
}

fn wide(random: &mut Mt64) -> Result<Dataset> {
    let rows = pick(random, &[20, 40]);
    let mut table = following(&vec![0.0; rows], random);
    for _ in 0..500 {
        table.add_numbers("snp", (0..rows).map(|_| f64::from(random.random_range(0..3))).collect());
        table.add_numbers(
            "reads",
            (0..rows).map(|_| f64::from(random.random_range(0..30))).collect(),
        );
    }
    table.dataset()
}

fn declared_subjects(random: &mut Mt64) -> Result<Dataset> {
    let (subjects, visits) = pick(random, &[(16, 12), (60, 4), (300, 3)]);
    let subject_of: Vec<usize> = (0..subjects * visits).map(|row| row / visits).collect();
    let weights = normals(random, subjects);
    let mut table = following(&weights, random);
    table.add_numbers(
        "age",
        weights.iter().map(|it| (50.0 + 10.0 * (it + normal(random))).round()).collect(),
    );
    table.add_numbers("weight", weights);
    let mut table = table.take(&subject_of);
    table.add_numbers("pulse", normals(random, subject_of.len()));
    Ok(table.dataset()?.with_groups(subject_of)?)
}

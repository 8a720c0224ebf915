//! Splits a clinic's visits for two questions: new patients, and next year.
//!
//! Run with `cargo run -p nestcv-folds --example splits`.

use nestcv_folds::{Forward, Result, Rows, Splitter, StratifiedGroupKFold};

fn main() -> Result<()> {
    let patient = ["A", "B", "C", "A", "D", "E", "C", "F", "B", "E"];
    let year = [2021, 2021, 2021, 2022, 2022, 2023, 2023, 2024, 2024, 2024];
    let relapsed = patient.map(|patient| matches!(patient, "A" | "D" | "E"));
    let visits = Rows::new(patient.len()).with_labels(relapsed)?;

    show(StratifiedGroupKFold::new(3).seed(1), &visits.clone().with_groups(patient)?)?;
    show(Forward::new(2), &visits.with_times(year)?)
}

fn show(splitter: impl Splitter, rows: &Rows) -> Result<()> {
    println!("{}", splitter.describe(rows));
    for split in splitter.split(rows)? {
        println!("  train on {:?}, test on {:?}", split.train, split.test);
    }
    Ok(())
}

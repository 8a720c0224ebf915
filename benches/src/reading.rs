//! The table reader beside pandas, on files that `peers/reading.py` writes.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use serde::Deserialize;

use crate::contest::{Contest, print_row};
use crate::programs::{ask, python};
use crate::timing::Outcome;

#[derive(Deserialize)]
struct File {
    name: String,
    path: PathBuf,
    matrix_megabytes: f64,
    /// How many times as fast as pandas nestcv has to be.
    target: f64,
    pandas: Outcome,
}

pub(crate) fn compare(contest: &mut Contest) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let files: Vec<File> = ask(python("reading.py").arg(folder.path()))?;
    for File { name, path, matrix_megabytes, target, pandas } in files {
        let ours: Outcome = ask(Command::new(std::env::current_exe()?).arg("--reader").arg(path))?;
        let remarks = format!("the matrix has {matrix_megabytes:.0} MB");
        print_row(&name, "**nestcv**", &ours, ["", ""], &remarks);
        contest.compare(&name, "pandas", &ours.times, &pandas, target, "");
    }
    Ok(())
}

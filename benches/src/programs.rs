//! The other processes that take part.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers");

/// Runs a program and reads the JSON that it prints.
pub(crate) fn ask<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    Ok(serde_json::from_str(&printed_by(command)?)?)
}

pub(crate) fn printed_by(command: &mut Command) -> Result<String> {
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("{command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}

/// A script in `peers/`, run by the interpreter that `cargo xtask bench` set up.
pub(crate) fn python(script: &str) -> Command {
    let mut command = Command::new(env::var_os("NESTCV_PYTHON").unwrap_or("python3".into()));
    command.arg(Path::new(PEERS).join(script));
    with_best_blas(command)
}

/// The script in `peers/` for an R package, if that is installed.
///
/// Debian's packages are `r-cran-glmnet`, `r-cran-pls`, `r-cran-ranger` and `r-cran-jsonlite`.
pub(crate) fn r_script(package: &str) -> Option<Command> {
    let check = format!("stopifnot(nzchar(find.package(c('{package}', 'jsonlite'))))");
    let probe = Command::new("Rscript").args(["-e", &check]).output().ok()?;
    let mut command = Command::new("Rscript");
    command.current_dir(PEERS).arg(format!("{package}.R"));
    probe.status.success().then(|| with_best_blas(command))
}

/// Some machines pin OpenBLAS to the kernel of an older CPU, which would slow the peers.
fn with_best_blas(mut command: Command) -> Command {
    command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
    command
}

/// The `nestcv` program, which is built beside this one.
pub(crate) fn program() -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(format!("nestcv{}", env::consts::EXE_SUFFIX)))
}

/// The seconds that another build of this program takes for a row, if it has that row.
///
/// They are read from its table, which is the one thing that all commits have in common.
pub(crate) fn seconds_of_build(build: &Path, suite: &[&str], row: &str) -> Result<Option<f64>> {
    let table = printed_by(Command::new(build).arg("--quick").args(suite).arg(row))?;
    let start = format!("| {row} | **nestcv** | ");
    let Some(rest) = table.lines().find_map(|line| line.strip_prefix(&start)) else {
        return Ok(None);
    };
    Ok(Some(rest.split(' ').next().unwrap_or_default().parse()?))
}

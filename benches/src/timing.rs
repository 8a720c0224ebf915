//! How every contestant is timed, and what it reports.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A contestant's time and answers. Losses are positive.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Outcome {
    pub(crate) seconds: f64,
    pub(crate) peak_megabytes: Option<f64>,
    /// Each outer fold's score, choice, and mean inner score of every candidate.
    pub(crate) scores: Vec<f64>,
    pub(crate) chosen: Vec<usize>,
    pub(crate) inner: Vec<Vec<f64>>,
    /// How a peer used the cores, and what was timed if the seconds are scaled up from a part.
    pub(crate) method: Option<String>,
}

/// The fastest of seven runs, or of as many as begin within two seconds, and the last one's value.
pub(crate) fn fastest<T>(mut run: impl FnMut() -> T) -> (f64, T) {
    let (begun, mut best) = (Instant::now(), f64::INFINITY);
    let mut runs = 0;
    loop {
        let start = Instant::now();
        let value = run();
        (best, runs) = (best.min(start.elapsed().as_secs_f64()), runs + 1);
        if runs == 7 || begun.elapsed().as_secs() >= 2 {
            return (best, value);
        }
    }
}

/// Runs a program and reads the JSON that it prints.
pub(crate) fn ask<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    let output =
        command.stderr(Stdio::inherit()).output().with_context(|| format!("{command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The interpreter that `cargo xtask bench` set up, running a script in `peers/`.
pub(crate) fn python(script: &str) -> Command {
    let mut command = Command::new(std::env::var_os("NESTCV_PYTHON").unwrap_or("python3".into()));
    command.arg(peer_script(script));
    command
}

pub(crate) fn peer_script(name: &str) -> String {
    format!("{}/peers/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The `nestcv` program, which is built beside this one.
pub(crate) fn program() -> Result<std::path::PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("nestcv"))
}

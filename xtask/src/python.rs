//! The virtual environment under `target/`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// Makes the environment if need be, installs `requirements` in it, and gives its interpreter.
pub(crate) fn with(sh: &Shell, requirements: &str) -> Result<PathBuf> {
    let folder = sh.current_dir().join("target/venv");
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        let made = cmd!(sh, "python3 -m venv {folder}").run();
        made.context("this chore needs Python 3.11 or later, with its venv module")?;
    }
    cmd!(sh, "{python} -m pip install --quiet --disable-pip-version-check -r {requirements}")
        .run()?;
    sh.set_var("VIRTUAL_ENV", folder);
    Ok(python)
}

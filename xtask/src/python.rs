//! Finds Python, and makes virtual environments.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// No minor version of Python 3 after this one is looked for.
pub(crate) const LATEST: u32 = 21;

/// Makes the environment under `target/` if need be, installs `requirements` in it, and gives its
/// interpreter.
pub(crate) fn with(sh: &Shell, requirements: &str) -> Result<PathBuf> {
    let folder = sh.current_dir().join("target/venv");
    let python = environment(sh, &folder)?;
    cmd!(sh, "{python} -m pip install --quiet --disable-pip-version-check -r {requirements}")
        .run()?;
    sh.set_var("VIRTUAL_ENV", folder);
    Ok(python)
}

/// Makes an environment in `folder` unless there is one, and gives its interpreter.
pub(crate) fn environment(sh: &Shell, folder: &Path) -> Result<PathBuf> {
    if interpreter(folder).is_none()
        && let Some(python) = installed(sh, 11..=LATEST)
    {
        cmd!(sh, "{python} -m venv {folder}").run()?;
    }
    interpreter(folder).context("this chore needs Python 3.11 or later, with its venv module")
}

/// A Python 3 on the path that has one of these minor versions, and can make an environment.
pub(crate) fn installed(sh: &Shell, minors: RangeInclusive<u32>) -> Option<String> {
    let (first, last) = (minors.start(), minors.end());
    let check = format!(
        "import ensurepip, sys; assert (3, {first}) <= sys.version_info[:2] <= (3, {last})"
    );
    let numbered = minors.rev().map(|minor| format!("python3.{minor}"));
    let mut names = ["python3", "python", "py"].map(String::from).into_iter().chain(numbered);
    names.find(|name| cmd!(sh, "{name} -c {check}").quiet().output().is_ok())
}

pub(crate) fn interpreter(environment: &Path) -> Option<PathBuf> {
    let places = ["bin/python", "Scripts/python.exe", "python.exe"];
    places.iter().map(|place| environment.join(place)).find(|python| python.exists())
}

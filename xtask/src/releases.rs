//! The Python tests again, with the oldest and the newest scikit-learn.
//!
//! Each has an environment of its own. The extension is built for every Python at once, and is
//! imported from the source folder.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::python::{self, interpreter};

/// A release of scikit-learn, which `xtask/requirements-NAME.txt` chooses.
pub(crate) struct Release {
    name: &'static str,
    /// The minor versions of Python 3 that it has wheels for.
    pythons: RangeInclusive<u32>,
}

pub(crate) const OLDEST: Release = Release { name: "oldest", pythons: 11..=13 };
pub(crate) const NEWEST: Release = Release { name: "newest", pythons: 12..=python::LATEST };

impl Release {
    /// Makes the environment if need be, brings it up to date, and gives its interpreter. There is
    /// none without a suitable Python or micromamba, which is an error in CI.
    pub(crate) fn environment(&self, root: &Path) -> Result<Option<PathBuf>> {
        let sh = shell_in(root)?;
        let (name, first, last) = (self.name, self.pythons.start(), self.pythons.end());
        let folder = root.join(format!("target/venv-{name}"));
        if interpreter(&folder).is_none() {
            if let Some(python) = python::installed(&sh, self.pythons.clone()) {
                cmd!(sh, "{python} -m venv {folder}").run()?;
            } else if cmd!(sh, "micromamba --version").quiet().output().is_ok() {
                let wanted = format!("python>=3.{first},<3.{}", last + 1);
                let channel = ["--override-channels", "--channel", "conda-forge"];
                cmd!(sh, "micromamba create -qy --prefix {folder} {channel...} {wanted} pip")
                    .run()?;
            }
        }
        let Some(python) = interpreter(&folder) else {
            let needs = format!("needs Python 3.{first} to 3.{last}, or micromamba");
            let is_ci = std::env::var("CI").as_deref() == Ok("true");
            ensure!(!is_ci, "CI must test the {name} scikit-learn, which {needs}");
            eprintln!("Skipped: testing the {name} scikit-learn {needs}.");
            return Ok(None);
        };
        let options = ["--quiet", "--disable-pip-version-check", "--no-compile", "--upgrade"];
        cmd!(sh, "{python} -m pip install {options...} -r xtask/requirements-{name}.txt").run()?;
        Ok(Some(python))
    }
}

/// The files of tests that start programs of their own, which is slow, and that would show nothing
/// more about scikit-learn.
const RUN_ONCE: [&str; 5] = ["command", "command_line", "docs", "folder", "parallel"];

/// Runs the rest of the package's tests.
pub(crate) fn test(root: &Path, python: &Path) -> Result<()> {
    let ignored = RUN_ONCE.map(|name| format!("--ignore=crates/python/tests/test_{name}.py"));
    let mut arguments = vec!["-m", "pytest", "-q", "-p", "no:cacheprovider", "--disable-warnings"];
    arguments.extend(ignored.iter().map(String::as_str));
    arguments.extend(["-k", "not dask"]);
    run(root, python, &arguments)
}

/// Runs scikit-learn's own tests of its searches, with nestcv's in their place.
pub(crate) fn conformance(root: &Path, python: &Path, options: &[&str]) -> Result<()> {
    run(root, python, &[&["crates/python/tests/conformance.py"], options].concat())
}

/// Prints the tests' output in one piece, as others run beside them.
fn run(root: &Path, python: &Path, arguments: &[&str]) -> Result<()> {
    let sh = shell_in(root)?;
    sh.set_var("PYTHONPATH", root.join("crates/python"));
    // On small tables, idle threads of OpenMP and BLAS spin, and take the time of the other tests.
    sh.set_var("OMP_NUM_THREADS", "1");
    let show_version = "from importlib.metadata import version; print(version('scikit-learn'))";
    let version = cmd!(sh, "{python} -c {show_version}").read()?;
    let output = cmd!(sh, "{python} {arguments...}").ignore_status().output()?;
    println!("With scikit-learn {version}:\n{}", String::from_utf8_lossy(&output.stdout));
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "the Python tests failed with scikit-learn {version}");
    Ok(())
}

/// A shell cannot be shared between threads.
fn shell_in(root: &Path) -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root);
    Ok(sh)
}

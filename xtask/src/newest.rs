//! The Python tests again, with the newest scikit-learn.
//!
//! That needs a newer Python than the package does, so it has an environment of its own. The
//! extension is built for every Python at once, and is imported from the source folder.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

/// The minor version of the oldest Python 3 that the newest scikit-learn supports.
const OLDEST_PYTHON: u32 = 12;

/// Makes the environment if need be, brings it up to date, and gives its interpreter. There is
/// none without a new enough Python or micromamba, which is an error in CI.
pub(crate) fn environment(root: &Path) -> Result<Option<PathBuf>> {
    let sh = shell_in(root)?;
    let folder = root.join("target/venv-newest");
    if interpreter(&folder).is_none() {
        let wanted = format!("python>=3.{OLDEST_PYTHON}");
        if let Some(python) = installed_python(&sh) {
            cmd!(sh, "{python} -m venv {folder}").run()?;
        } else if cmd!(sh, "micromamba --version").quiet().output().is_ok() {
            let channel = ["--override-channels", "--channel", "conda-forge"];
            cmd!(sh, "micromamba create -qy --prefix {folder} {channel...} {wanted} pip").run()?;
        }
    }
    let Some(python) = interpreter(&folder) else {
        ensure!(
            std::env::var("CI").as_deref() != Ok("true"),
            "CI must not skip this. {}",
            why_not()
        );
        return Ok(None);
    };
    let options = ["--quiet", "--disable-pip-version-check", "--no-compile", "--upgrade"];
    cmd!(sh, "{python} -m pip install {options...} -r xtask/requirements-newest.txt").run()?;
    Ok(Some(python))
}

/// Runs the tests, and prints their output in one piece, as others run beside them.
pub(crate) fn test(root: &Path, python: Option<&Path>) -> Result<()> {
    let Some(python) = python else {
        eprintln!("Skipped: {}", why_not());
        return Ok(());
    };
    let sh = shell_in(root)?;
    sh.set_var("PYTHONPATH", root.join("crates/python"));
    let show_version = "import sklearn; print(sklearn.__version__)";
    let version = cmd!(sh, "{python} -c {show_version}").read()?;
    // The tests that are left out need Dask or mypy.
    let chosen = ["--ignore", "crates/python/tests/test_docs.py", "-k", "not dask"];
    let tests = cmd!(sh, "{python} -m pytest -q -p no:cacheprovider {chosen...}");
    let output = tests.ignore_status().output()?;
    println!("With scikit-learn {version}:\n{}", String::from_utf8_lossy(&output.stdout));
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "the Python tests failed with scikit-learn {version}");
    Ok(())
}

fn why_not() -> String {
    format!(
        "Testing the newest scikit-learn needs Python 3.{OLDEST_PYTHON} or later, or micromamba."
    )
}

/// A shell cannot be shared between threads.
fn shell_in(root: &Path) -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root);
    Ok(sh)
}

fn interpreter(environment: &Path) -> Option<PathBuf> {
    let places = ["bin/python", "Scripts/python.exe", "python.exe"];
    places.iter().map(|place| environment.join(place)).find(|python| python.exists())
}

/// The latest Python on the path that is new enough and can make an environment.
fn installed_python(sh: &Shell) -> Option<String> {
    let check = format!("import ensurepip, sys; sys.exit(sys.version_info < (3, {OLDEST_PYTHON}))");
    let numbered =
        (OLDEST_PYTHON..OLDEST_PYTHON + 10).rev().map(|minor| format!("python3.{minor}"));
    let mut names = numbered.chain(["python3".into()]);
    names.find(|name| cmd!(sh, "{name} -c {check}").quiet().output().is_ok())
}

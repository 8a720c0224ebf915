//! Every check that CI runs.

use std::path::Path;
use std::thread;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{graph, manual, newest, python};

pub(crate) fn all(sh: &Shell) -> Result<()> {
    let root = &sh.current_dir();
    let python = python::with(sh, "xtask/requirements.txt")?;
    // The work for the newest scikit-learn runs beside the rest, which leaves a core idle at times.
    thread::scope(|scope| {
        let installing = scope.spawn(|| newest::environment(root));
        lints_and_rust_tests(sh, &python)?;
        cmd!(sh, "{python} -m maturin develop --profile dev").run()?;
        let newest_python = installing.join().expect("it does not panic")?;
        let testing = scope.spawn(move || newest::test(root, newest_python.as_deref()));
        cmd!(sh, "{python} -m pytest").run()?;
        testing.join().expect("it does not panic")
    })
}

fn lints_and_rust_tests(sh: &Shell, python: &Path) -> Result<()> {
    graph::check(sh)?;
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "{python} -m ruff check").run()?;
    cmd!(sh, "{python} -m ruff format --check").run()?;
    cmd!(sh, "{python} -m mypy").run()?;
    let extension = ["--features", "nestcv-python/extension"];
    cmd!(sh, "cargo clippy --workspace --all-targets {extension...} -- -D warnings").run()?;
    // These two must build without the features that the rest of the workspace turns on.
    cmd!(sh, "cargo check -p nestcv-folds -p nestcv-metrics").run()?;
    cmd!(sh, "cargo test --workspace --no-fail-fast").run()?;
    manual::check(sh)?;
    Ok(())
}

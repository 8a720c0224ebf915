//! Every check that CI runs.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{graph, manual, python};

pub(crate) fn all(sh: &Shell) -> Result<()> {
    let python = python::with(sh, "xtask/requirements.txt")?;
    graph::check(sh)?;
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "{python} -m ruff check").run()?;
    cmd!(sh, "{python} -m ruff format --check").run()?;
    cmd!(sh, "{python} -m mypy").run()?;
    let extension = ["--features", "nestcv-python/extension"];
    cmd!(sh, "cargo clippy --workspace --all-targets {extension...} -- -D warnings").run()?;
    cmd!(sh, "cargo test --workspace --no-fail-fast").run()?;
    manual::check(sh)?;
    cmd!(sh, "{python} -m maturin develop --profile dev").run()?;
    cmd!(sh, "{python} -m pytest").run()?;
    Ok(())
}

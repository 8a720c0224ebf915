//! Every check that CI runs.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::python;

pub(crate) fn all(sh: &Shell) -> Result<()> {
    let python = python::with(sh, "xtask/requirements.txt")?;
    cmd!(sh, "cargo fmt --all --check").run()?;
    cmd!(sh, "{python} -m ruff check").run()?;
    cmd!(sh, "{python} -m ruff format --check").run()?;
    cmd!(sh, "cargo clippy --workspace --all-targets -- -D warnings").run()?;
    cmd!(sh, "cargo test --workspace").run()?;
    Ok(())
}

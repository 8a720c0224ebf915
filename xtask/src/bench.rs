//! Builds and starts the benchmarks.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::python;

/// Naming the same packages in every build gives their dependencies one set of features, so that
/// each is compiled once.
const BUILD: &str = "build --release -p nestcv-benches -p nestcv-cli -p nestcv-python \
                     --features nestcv-python/extension";

pub(crate) fn workloads(sh: &Shell, args: &[String]) -> Result<()> {
    let has = |flag: &str| args.iter().any(|arg| arg == flag);
    if has("--quick") {
        let build = BUILD.split_whitespace();
        cmd!(sh, "cargo {build...} --bin nestcv-benches").run()?;
    } else {
        let list = if has("--all-peers") { "requirements-all" } else { "requirements" };
        let python = python::with(sh, &format!("benches/peers/{list}.txt"))?;
        build_for_python(sh, &python)?;
        sh.set_var("NESTCV_PYTHON", python);
    }
    let mut args = args.to_vec();
    if let Some(flag) = args.iter().position(|arg| arg == "--against") {
        let commit = args.get_mut(flag + 1).context("name a commit after --against")?;
        *commit = build_commit(sh, commit)?.display().to_string();
    }
    let program = benches_in(&sh.current_dir());
    Ok(cmd!(sh, "{program} {args...}").run()?)
}

pub(crate) fn scripts(sh: &Shell, options: &[String]) -> Result<()> {
    let python = python::with(sh, "benches/scripts/requirements.txt")?;
    build_for_python(sh, &python)?;
    let timing = cmd!(sh, "{python} benches/time_scripts.py {options...}");
    // Some machines pin OpenBLAS to the kernel of an older CPU, which would slow scikit-learn.
    Ok(timing.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE").run()?)
}

/// Builds all three, and makes the package importable from its source folder. maturin would
/// compile the extension's dependencies again.
fn build_for_python(sh: &Shell, python: &Path) -> Result<()> {
    let build = BUILD.split_whitespace();
    cmd!(sh, "cargo {build...}")
        .env("PYO3_PYTHON", python)
        .env("PYO3_BUILD_EXTENSION_MODULE", "1")
        .run()?;
    let name = if cfg!(windows) { "_native.pyd" } else { "_native.abi3.so" };
    let extension = format!("crates/python/nestcv/{name}");
    // A running Python may have the old file mapped, and macOS remembers its signature.
    sh.remove_path(&extension)?;
    sh.copy_file(format!("target/release/{DLL_PREFIX}nestcv_python{DLL_SUFFIX}"), extension)?;
    sh.set_var("PYTHONPATH", sh.current_dir().join("crates/python"));
    Ok(())
}

/// Builds the benchmarks of another commit, in a clone under `target/`.
fn build_commit(sh: &Shell, commit: &str) -> Result<PathBuf> {
    let hash = cmd!(sh, "git rev-parse --verify --short {commit}").read()?;
    let clone = sh.current_dir().join("target/against").join(&hash);
    if !clone.exists() {
        cmd!(sh, "git clone --quiet --shared --no-checkout . {clone}").run()?;
    }
    let _inside = sh.push_dir(&clone);
    cmd!(sh, "git checkout --quiet --detach {hash}").run()?;
    cmd!(sh, "cargo build --release -p nestcv-benches").run()?;
    Ok(benches_in(&clone))
}

fn benches_in(checkout: &Path) -> PathBuf {
    checkout.join(format!("target/release/nestcv-benches{EXE_SUFFIX}"))
}

//! Coverage-guided fuzzing on the stable toolchain.

use std::process::Command;

use anyhow::Result;
use xshell::{Shell, cmd};

/// Set while cargo calls this program in place of rustc, for the workspace's own crates.
pub(crate) const WRAPPING: &str = "XTASK_WRAPS_RUSTC";

const COVERAGE: [&str; 5] = [
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=4",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
];

/// Inputs that break something are left in `target/fuzz/NAME`.
pub(crate) fn run(sh: &Shell, name: &str, seconds: &str) -> Result<()> {
    cmd!(sh, "cargo build -p nestcv-fuzz --features fuzzer")
        .env("RUSTC_WORKSPACE_WRAPPER", std::env::current_exe()?)
        .env(WRAPPING, "1")
        .run()?;
    let fuzzer = sh.current_dir().join("target/debug/fuzz");
    sh.create_dir(format!("target/fuzz/{name}/corpus"))?;
    sh.change_dir(format!("target/fuzz/{name}"));
    let fuzz = cmd!(sh, "{fuzzer} corpus -max_total_time={seconds} -timeout=30 -rss_limit_mb=2048");
    Ok(fuzz.env("FUZZ_TARGET", name).run()?)
}

/// Only our own code guides the fuzzer, and the dependencies need no second build.
pub(crate) fn compile_with_coverage(args: &[String]) -> Result<()> {
    let mut rustc = Command::new(&args[0]);
    rustc.args(&args[1..]);
    // A build script is linked without the fuzzer, whose functions the counters call.
    if !args.iter().any(|arg| arg == "build_script_build") {
        rustc.args(COVERAGE).arg("-Copt-level=1");
    }
    let status = rustc.status()?;
    std::process::exit(status.code().unwrap_or(1))
}

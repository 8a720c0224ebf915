//! The project's chores. Run `cargo xtask` for a list.

mod bench;
mod fuzz;
mod graph;
mod install;
mod manual;
mod python;
mod releases;
mod test;

use std::path::Path;

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

const USAGE: &str = "\
cargo xtask test                               every check that CI runs
cargo xtask conformance                        scikit-learn's own tests of its searches, with ours in their place
cargo xtask bench [--shapes|--wide|--parts]    time nestcv beside its peers; --all-peers adds the slowest
cargo xtask bench --trees [--shapes]           the same for forests and boosting
cargo xtask bench --quick [--against COMMIT]   time nestcv alone, or beside another commit
cargo xtask bench --scripts [WORD...]          time whole Python scripts with only the import changed
cargo xtask study [NAME]                       rerun the simulations: audit, bias, calibration, confounds, coverage, null, published, risks, subgroups, survival
cargo xtask study defaults [--settling]        compare default runs with untuned trees on real tables
cargo xtask study families                     measure what pls and lda would add to the defaults
cargo xtask fuzz NAME [SECONDS]                fuzz a parser: syntax, cut-offs, cells, events, layouts, model, model-edits, folder
cargo xtask install [WAY...]                   try installing, outside the checkout: wheel, sdist, pip, cargo, facade, libraries, packages";

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if std::env::var_os(fuzz::WRAPPING).is_some() {
        return fuzz::compile_with_coverage(&args);
    }
    let sh = Shell::new()?;
    sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the root"));
    let Some((chore, args)) = args.split_first() else { bail!("name a chore:\n{USAGE}") };
    match (chore.as_str(), args) {
        ("test", []) => test::all(&sh),
        ("conformance", []) => test::conformance(&sh),
        ("bench", [flag, options @ ..]) if flag == "--scripts" => bench::scripts(&sh, options),
        ("bench", _) => bench::workloads(&sh, args),
        ("study", [name, options @ ..]) if name == "defaults" || name == "families" => {
            study_defaults(&sh, name, options)
        }
        ("study", _) => Ok(cmd!(sh, "cargo run --release -p nestcv-studies -- {args...}").run()?),
        ("fuzz", [name]) => fuzz::run(&sh, name, "600"),
        ("fuzz", [name, seconds]) => fuzz::run(&sh, name, seconds),
        ("install", ways) => install::try_ways(&sh, ways),
        _ => bail!("that is not a chore:\n{USAGE}"),
    }
}

/// These studies are in Python, where their peers and their tables are.
fn study_defaults(sh: &Shell, name: &str, options: &[String]) -> Result<()> {
    let python = python::with(sh, "studies/defaults/requirements.txt")?;
    cmd!(sh, "cargo build --release -p nestcv-cli").run()?;
    let folder = sh.create_dir("target/defaults")?;
    let script = format!("studies/defaults/{name}.py");
    Ok(cmd!(sh, "{python} {script} target/release/nestcv {folder} {options...}").run()?)
}

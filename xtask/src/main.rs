//! The project's chores. Run `cargo xtask` for a list.

mod python;
mod test;

use std::path::Path;

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

const USAGE: &str = "\
cargo xtask test                     every check that CI runs
cargo xtask bench [--quick|--wide]   time nestcv beside its peers
cargo xtask study [NAME]             rerun the simulations: bias, coverage, null, published";

fn main() -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    let args: Vec<String> = std::env::args().skip(1).collect();
    let Some((chore, args)) = args.split_first() else { bail!("name a chore:\n{USAGE}") };
    match chore.as_str() {
        "test" => test::all(&sh),
        "bench" => Ok(cmd!(sh, "cargo run --release --package nestcv-benches -- {args...}").run()?),
        "study" => Ok(cmd!(sh, "cargo run --release --package nestcv-studies -- {args...}").run()?),
        _ => bail!("there is no chore called {chore:?}:\n{USAGE}"),
    }
}

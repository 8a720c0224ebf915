//! `cargo xtask bench`: times nestcv and its peers on the same data, folds and grids.

mod contest;
mod folder;
mod ours;
mod parts;
mod reading;
mod smartcore_loop;
mod timing;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use nestcv_benches::suites;

use crate::contest::Contest;

#[derive(Parser)]
struct Args {
    /// Time nestcv alone
    #[arg(long)]
    quick: bool,
    /// Other shapes than the headline ones
    #[arg(long)]
    shapes: bool,
    /// Every feature, on tiny and on very large inputs
    #[arg(long, conflicts_with = "shapes")]
    wide: bool,
    /// Forests and boosting
    #[arg(long, conflicts_with = "wide")]
    trees: bool,
    /// Time a peer of the trees on a part of its job, if the whole would take longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 120.0, requires = "trees")]
    patience: f64,
    /// Only the rows whose name has one of these texts
    names: Vec<String>,
    /// Be the process that times nestcv on the job in this folder
    #[arg(long, hide = true)]
    contestant: Option<PathBuf>,
    /// Be the process that times the reading of this table
    #[arg(long, hide = true)]
    reader: Option<PathBuf>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(folder) = args.contestant {
        println!("{}", serde_json::to_string(&ours::measure(&folder)?)?);
        return Ok(());
    }
    if let Some(table) = args.reader {
        println!("{}", serde_json::to_string(&ours::read(&table)?)?);
        return Ok(());
    }
    let wanted = |name: &str| args.names.is_empty() || args.names.iter().any(|n| name.contains(n));
    let workloads = match args {
        Args { trees: true, shapes: true, .. } => suites::tree_shapes(),
        Args { trees: true, .. } => suites::trees(),
        Args { shapes: true, .. } => suites::shapes(),
        Args { wide: true, .. } => suites::wide(),
        _ => suites::main(),
    };
    let mut contest = Contest::start(args.quick, !args.shapes, args.patience);
    for workload in workloads.iter().filter(|workload| wanted(&workload.name)) {
        contest.run(workload)?;
    }
    if args.wide && !args.quick && wanted("parts") {
        parts::compare(&mut contest)?;
    }
    if args.wide && !args.quick && wanted("reading") {
        reading::compare(&mut contest)?;
    }
    ensure!(contest.finish(), "some answers differ");
    Ok(())
}

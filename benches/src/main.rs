//! `cargo xtask bench`: times nestcv and its peers on the same data, folds and grids.

mod agreement;
mod args;
mod contest;
mod folder;
mod ours;
mod parts;
mod programs;
mod reading;
mod smartcore_loop;
mod timing;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::args::Args;
use crate::contest::Contest;

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(folder) = &args.contestant {
        println!("{}", serde_json::to_string(&ours::measure(folder, args.every_way)?)?);
        return Ok(());
    }
    if let Some(table) = &args.reader {
        println!("{}", serde_json::to_string(&ours::read(table)?)?);
        return Ok(());
    }
    let mut contest = Contest::start(&args)?;
    for workload in args.workloads() {
        contest.run(&workload)?;
    }
    if args.parts && args.wants("features") {
        parts::compare(&mut contest)?;
    }
    if args.parts && args.wants("reading") {
        reading::compare(&mut contest)?;
    }
    ensure!(contest.finish(), "some answers differ");
    Ok(())
}

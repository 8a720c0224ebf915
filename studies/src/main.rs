//! The simulations behind `docs/statistics.md`. Run them with `cargo xtask study`.

mod added;
mod audit;
mod bias;
mod calibration;
mod cells;
mod confounds;
mod coverage;
mod null;
mod outcomes;
mod published;
mod risks;
mod study;
mod subgroups;
mod survival;
mod world;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};

use crate::study::Study;

/// Reruns the simulations. Each prints a Markdown table, and fails if its criterion does.
#[derive(Parser)]
struct Arguments {
    /// The study to run. By default, all of them.
    name: Option<Name>,
    #[command(flatten)]
    study: Study,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    /// How often the audit misses a leak, and how often it objects to a sound table.
    Audit,
    /// Flat, nested and true scores as the grid grows.
    Bias,
    /// How often the intervals of calibration, and at a threshold, hold the true values.
    Calibration,
    /// Whether features that follow only a confound score at chance, and real signal survives.
    Confounds,
    /// How often each interval holds the true score, and how wide it is.
    Coverage,
    /// How often the tests reject a null that is true, and one that is false.
    Null,
    /// Results from the literature.
    Published,
    /// Whether the default model gives risks that can be used.
    Risks,
    /// Whether the scores of subgroups and of a second table are right, and their intervals cover.
    Subgroups,
    /// Whether a Cox model is better tuned by its partial likelihood or by its C index.
    Survival,
}

fn main() -> Result<()> {
    let Arguments { name, study } = Arguments::parse();
    let mut failures = Vec::new();
    for name in name.as_ref().map_or(Name::value_variants(), std::slice::from_ref) {
        failures.extend(match name {
            Name::Audit => audit::run(&study),
            Name::Bias => bias::run(&study),
            Name::Calibration => calibration::run(&study),
            Name::Confounds => confounds::run(&study),
            Name::Coverage => Ok([coverage::run(&study)?, added::coverage(&study)?].concat()),
            Name::Null => Ok([null::run(&study)?, added::null(&study)?].concat()),
            Name::Published => published::run(&study),
            Name::Risks => risks::run(&study),
            Name::Subgroups => subgroups::run(&study),
            Name::Survival => survival::run(&study),
        }?);
    }
    ensure!(failures.is_empty(), "some criteria failed:\n{}", failures.join("\n"));
    Ok(())
}

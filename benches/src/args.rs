//! The options of `cargo xtask bench`.

use std::path::PathBuf;

use clap::Parser;
use nestcv_benches::{Workload, suites};

#[derive(Parser)]
pub(crate) struct Args {
    /// Other shapes than the headline ones
    #[arg(long)]
    shapes: bool,
    /// Tiny and very large jobs
    #[arg(long, conflicts_with = "shapes")]
    wide: bool,
    /// Forests and boosting
    #[arg(long, conflicts_with = "wide")]
    trees: bool,
    /// Single features, and reading tables
    #[arg(long, conflicts_with_all = ["shapes", "wide", "trees", "quick"])]
    pub(crate) parts: bool,
    /// Time nestcv without its peers
    #[arg(long)]
    pub(crate) quick: bool,
    /// Also time smartcore and scikit-learn-intelex
    #[arg(long, conflicts_with = "quick")]
    pub(crate) all_peers: bool,
    /// Also time the whole run, one thread, the command line and Python, as for the headline rows
    #[arg(long, conflicts_with = "trees")]
    pub(crate) every_way: bool,
    /// Also time this program as another commit built it. `cargo xtask bench` takes the commit
    #[arg(long, value_name = "PROGRAM")]
    pub(crate) against: Option<PathBuf>,
    /// Time a peer of the trees on a part of its job, if the whole would take longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 120.0, requires = "trees")]
    pub(crate) patience: f64,
    /// Only the rows whose name has one of these texts
    names: Vec<String>,
    /// Be the process that times nestcv on the job in this folder
    #[arg(long, hide = true)]
    pub(crate) contestant: Option<PathBuf>,
    /// Be the process that times the reading of this table
    #[arg(long, hide = true)]
    pub(crate) reader: Option<PathBuf>,
}

impl Args {
    pub(crate) fn workloads(&self) -> Vec<Workload> {
        let mut workloads = match self {
            Self { parts: true, .. } => Vec::new(),
            Self { trees: true, shapes: true, .. } => suites::tree_shapes(),
            Self { trees: true, .. } => suites::trees(),
            Self { shapes: true, .. } => suites::shapes(),
            Self { wide: true, .. } => suites::wide(),
            _ => suites::main(),
        };
        workloads.retain(|workload| self.wants(&workload.name));
        workloads
    }

    pub(crate) fn wants(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|text| name.contains(text))
    }

    /// The flags that chose the suite. The headline one has none.
    pub(crate) fn suite_flags(&self) -> Vec<&'static str> {
        let flags = [(self.shapes, "--shapes"), (self.wide, "--wide"), (self.trees, "--trees")];
        flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect()
    }

    pub(crate) fn times_every_way(&self) -> bool {
        self.every_way || self.suite_flags().is_empty()
    }
}

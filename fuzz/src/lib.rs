//! What `cargo xtask fuzz` does with each input. A parser may refuse anything, but it must not
//! panic, hang or run out of memory, and what it accepts must be fit for use.

mod data;
mod edits;
mod folder;
mod models;
mod syntax;
mod tables;

use std::fs;
use std::path::Path;

/// A parser under test.
#[derive(Debug)]
pub struct Target {
    /// Its name on the command line.
    pub name: &'static str,
    /// Tries an input, and tells whether it was accepted.
    pub accepts: fn(&[u8]) -> bool,
    /// Valid inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// Every parser that is written in this project.
pub const TARGETS: [Target; 8] = [
    Target { name: "syntax", accepts: syntax::grid, seeds: syntax::grid_seeds },
    Target { name: "cut-offs", accepts: syntax::cut_offs, seeds: syntax::cut_off_seeds },
    Target { name: "cells", accepts: tables::cells, seeds: tables::cell_seeds },
    Target { name: "events", accepts: tables::events, seeds: tables::event_seeds },
    Target { name: "layouts", accepts: tables::layouts, seeds: tables::layout_seeds },
    Target { name: "model", accepts: models::text, seeds: models::seeds },
    Target { name: "model-edits", accepts: models::edited, seeds: models::edit_seeds },
    Target { name: "folder", accepts: folder::file, seeds: folder::seeds },
];

impl Target {
    /// Puts the seeds in `folder`.
    pub fn write_seeds(&self, folder: &Path) -> std::io::Result<()> {
        let mut seeds = (self.seeds)().into_iter().enumerate();
        seeds.try_for_each(|(index, seed)| fs::write(folder.join(format!("seed-{index}")), seed))
    }
}

#[test]
fn every_seed_is_accepted_so_that_fuzzing_starts_deep() {
    for target in TARGETS {
        for seed in (target.seeds)() {
            assert!((target.accepts)(&seed), "{}", String::from_utf8_lossy(&seed));
        }
    }
}

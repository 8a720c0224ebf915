//! Short hashes of a few training rows, by which they are known again in another table.

use std::collections::HashSet;

use nestcv_core::Features;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Enough to notice a table that holds a tenth of the training rows, 99 times in 100.
const MOST_MARKS: usize = 100;

/// The outcome is no part of a hash, so a model file cannot be asked for a person's outcome.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Marks {
    /// Those of some rows that were like no other.
    hashes: Vec<u32>,
    /// The chance that a fresh row from the same source equals a given one of them.
    chance: f64,
}

impl Marks {
    pub(super) fn of(train: &Features) -> Self {
        let mut all = row_hashes(train);
        all.sort_unstable();
        let (mut lone, mut pairs) = (Vec::new(), 0);
        for equals in all.chunk_by(|a, b| a == b) {
            match equals {
                [only] => lone.push(*only),
                [_, _] => pairs += 1,
                _ => {}
            }
        }
        // Good and Turing: what was seen once is expected 2 N2 / N1 times in as many fresh rows.
        let expected = (2 * pairs + 1) as f64 / lone.len().max(1) as f64;
        // The high bits gave the order, and so chose the rows. The low bits are still random.
        let hashes = lone.iter().take(MOST_MARKS).map(|&hash| hash as u32).collect();
        Self { hashes, chance: expected / all.len() as f64 }
    }

    /// The share of the marked rows that are in `new`, or 0 if chance could explain it.
    pub(super) fn share_found_in(&self, new: &Features) -> f64 {
        let present: HashSet<u32> = row_hashes(new).into_iter().map(|hash| hash as u32).collect();
        let found = self.hashes.iter().filter(|hash| present.contains(hash)).count() as f64;
        let marks = self.hashes.len() as f64;
        let by_chance = marks * self.chance * new.nrows() as f64;
        // A Poisson count passes this less than once in 300 times, whatever its mean.
        if found < 2.5 + 3.0 * by_chance + 2.0 * by_chance.sqrt() {
            return 0.0;
        }
        found / marks
    }
}

/// The same on every machine, and for every way to hold zero or a missing cell.
fn row_hashes(features: &Features) -> Vec<u64> {
    if features.is_sparse() {
        return features.row_hashes();
    }
    let mut bytes = vec![[0; 8]; features.ncols()];
    let mut hashes = Vec::with_capacity(features.nrows());
    for row in features.view().rows() {
        for (bytes, &cell) in bytes.iter_mut().zip(row) {
            *bytes = if cell.is_nan() { [u8::MAX; 8] } else { (cell + 0.0).to_le_bytes() };
        }
        hashes.push(xxh3_64(bytes.as_flattened()));
    }
    hashes
}

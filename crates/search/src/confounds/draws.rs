//! The random numbers that spread tied values, which a row's own cells settle.

use std::collections::HashMap;

use nestcv_core::Features;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::levels::level_of;

/// A source of numbers between 0 and 1.
#[derive(Clone, Copy)]
pub(super) struct Draws(u64);

impl Draws {
    /// One for each row of `x`.
    ///
    /// Equal rows get different ones, by their order. If they did not, a table of a few discrete
    /// columns would have only a few draws, and each would give its row's confounds away.
    pub(super) fn for_rows(x: &Features) -> Vec<Self> {
        let (mut copies, mut bytes, mut all) = (HashMap::new(), Vec::new(), Vec::new());
        for row in x.view().rows() {
            bytes.clear();
            for (&cell, column) in row.iter().zip(x.columns().iter()) {
                match (&column.levels, level_of(cell)) {
                    (_, None) => bytes.push(0),
                    // A level counts by its name, since its index depends on the other rows.
                    (Some(names), Some(level)) => {
                        bytes.extend(names.get(level).map_or("", String::as_str).bytes());
                        bytes.push(0);
                    }
                    (None, _) => bytes.extend((cell + 0.0).to_le_bytes()),
                }
            }
            let hash = xxh3_64(&bytes);
            let earlier: &mut usize = copies.entry(hash).or_default();
            all.push(Self(hash).branch(*earlier));
            *earlier += 1;
        }
        all
    }

    /// Another source, which is independent of this one and of its other branches.
    pub(super) fn branch(self, index: usize) -> Self {
        Self(xxh3_64_with_seed(&(index as u64).to_le_bytes(), self.0))
    }

    pub(super) fn uniform(self) -> f64 {
        ((self.0 >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    }
}

//! Folds that keep each repeated row with its original.

use std::collections::HashMap;
use std::sync::Arc;

use nestcv_core::{Result, Rows, Split};
use nestcv_folds::Splitter;

/// Splits the originals as `Self::0` would split a table without the copies, and lets each copy
/// follow its original. The rows of an original and its copies come as a group.
pub(super) struct Tied(pub(super) Arc<dyn Splitter>);

impl Splitter for Tied {
    fn split(&self, rows: &Rows) -> Result<Vec<Split>> {
        let (originals, original_of) = originals(rows)?;
        let mut splits = self.0.split(&originals)?;
        for split in &mut splits {
            for side in [&mut split.train, &mut split.test] {
                let mut is_on_side = vec![false; originals.len()];
                for &original in side.iter() {
                    is_on_side[original] = true;
                }
                *side = (0..rows.len()).filter(|&row| is_on_side[original_of[row]]).collect();
            }
        }
        Ok(splits)
    }

    fn describe(&self, rows: &Rows) -> String {
        let plain = self.0.describe(&Rows::new(rows.len()));
        format!("{plain} with repeated rows kept together")
    }
}

/// The first row of each group, and the position of each row's group among those.
fn originals(rows: &Rows) -> Result<(Rows, Vec<usize>)> {
    let groups = rows.groups().expect("copies are tied as groups");
    let (mut firsts, mut positions) = (Vec::new(), HashMap::new());
    let mut original_of = Vec::with_capacity(rows.len());
    for (row, &group) in groups.iter().enumerate() {
        original_of.push(*positions.entry(group).or_insert_with(|| {
            firsts.push(row);
            firsts.len() - 1
        }));
    }
    let mut originals = Rows::new(firsts.len());
    if let Some(labels) = rows.labels() {
        originals = originals.with_labels(firsts.iter().map(|&row| labels[row]))?;
    }
    Ok((originals, original_of))
}

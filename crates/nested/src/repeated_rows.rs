//! Finds rows that are tested although an exact copy of them was trained on.

use nestcv_core::{Dataset, Split, Target};
use xxhash_rust::xxh3::xxh3_64;

/// The number of rows whose twin, in features and target, is on the other side of some split.
pub(crate) fn parted_by(splits: &[Split], data: &Dataset) -> usize {
    let x = data.x();
    let key = |row: usize| {
        let cells = x.row(row).to_slice().expect("the cells are row-major");
        let target = match data.target() {
            Target::Classes { labels, .. } => labels[row] as u64,
            Target::Values(values) => values[row].to_bits(),
        };
        (xxh3_64(bytemuck::cast_slice(cells)), target, row)
    };
    let mut keys: Vec<_> = (0..data.nrows()).map(key).collect();
    keys.sort_unstable();
    let mut first_twin: Vec<usize> = (0..data.nrows()).collect();
    let (mut repeated, mut contradicted) = (0, 0);
    for alike in keys.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
        repeated += 1;
        contradicted += usize::from(alike[0].1 != alike[alike.len() - 1].1);
        for twins in alike.chunk_by(|a, b| a.1 == b.1) {
            twins.iter().for_each(|twin| first_twin[twin.2] = twins[0].2);
        }
    }
    // Copies agree on the target. Where equal features often do not, they are merely coarse.
    if 5 * contradicted >= repeated {
        return 0;
    }
    let mut parted = vec![false; data.nrows()];
    for split in splits {
        let mut trained = vec![false; data.nrows()];
        split.train.iter().for_each(|&row| trained[first_twin[row]] = true);
        split.test.iter().for_each(|&row| parted[row] |= trained[first_twin[row]]);
    }
    parted.into_iter().filter(|&parted| parted).count()
}

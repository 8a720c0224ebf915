//! Finds rows that are tested although an exact copy of them was trained on.

use nestcv_core::{Dataset, Split, Target};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The number of rows whose twin, in features and target, is on the other side of some split.
pub(crate) fn parted_by(splits: &[Split], data: &Dataset) -> usize {
    let (x, target) = (data.x(), data.target());
    let hash = |row: usize| {
        let seed = match target {
            Target::Classes { labels, .. } => labels[row] as u64,
            Target::Values(values) => values[row].to_bits(),
        };
        let cells = x.row(row).to_slice().expect("the cells are row-major");
        (xxh3_64_with_seed(bytemuck::cast_slice(cells), seed), row)
    };
    let mut hashes: Vec<_> = (0..data.nrows()).map(hash).collect();
    hashes.sort_unstable();
    let mut first_twin: Vec<usize> = (0..data.nrows()).collect();
    let mut any = false;
    for twins in hashes.chunk_by(|a, b| a.0 == b.0).filter(|twins| twins.len() > 1) {
        twins.iter().for_each(|&(_, row)| first_twin[row] = twins[0].1);
        any = true;
    }
    let mut parted = vec![false; data.nrows()];
    for split in splits.iter().filter(|_| any) {
        let mut trained = vec![false; data.nrows()];
        split.train.iter().for_each(|&row| trained[first_twin[row]] = true);
        split.test.iter().for_each(|&row| parted[row] |= trained[first_twin[row]]);
    }
    parted.into_iter().filter(|&parted| parted).count()
}

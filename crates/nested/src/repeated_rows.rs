//! Finds rows that are tested although an exact copy of them was trained on.

use nestcv_core::{Dataset, Split, Target};

/// The number of rows whose twin, in features and target, is on the other side of some split.
pub(crate) fn parted_by(splits: &[Split], data: &Dataset) -> usize {
    let target = |row: usize| match data.target() {
        Target::Classes { labels, .. } => labels[row] as u64,
        Target::Values(values) => values[row].to_bits(),
    };
    let mut repeated = data.contents().equal_rows();
    let mut first_twin: Vec<usize> = (0..data.nrows()).collect();
    let mut contradicted = 0;
    for alike in &mut repeated {
        alike.sort_by_key(|&row| target(row));
        contradicted += usize::from(target(alike[0]) != target(alike[alike.len() - 1]));
        for twins in alike.chunk_by(|&a, &b| target(a) == target(b)) {
            twins.iter().for_each(|&twin| first_twin[twin] = twins[0]);
        }
    }
    // Copies agree on the target. Where equal features often do not, they are merely coarse.
    if 5 * contradicted >= repeated.len() {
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

//! How closely two columns go together.

/// In standard errors. Chance gives this about once in 15,000.
pub(super) const CONVINCING: f64 = 4.0;

/// The correlation of some pairs of numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Association {
    /// 0 if either number never varies.
    pub(super) correlation: f64,
    pairs: usize,
}

impl Association {
    /// Pearson's. Pairs with a missing number are passed over.
    pub(super) fn of_values(pairs: impl Iterator<Item = [f64; 2]>) -> Self {
        Self::of(&complete(pairs))
    }

    /// Spearman's. With a flag as one of the numbers, it is the rank-sum test.
    pub(super) fn of_ranks(pairs: impl Iterator<Item = [f64; 2]>) -> Self {
        let mut pairs = complete(pairs);
        for side in 0..2 {
            pairs.sort_unstable_by(|a, b| a[side].total_cmp(&b[side]));
            let mut below = 0.0;
            for equal in pairs.chunk_by_mut(|a, b| a[side] == b[side]) {
                let count = equal.len() as f64;
                for pair in equal {
                    pair[side] = below + count / 2.0;
                }
                below += count;
            }
        }
        Self::of(&pairs)
    }

    fn of(pairs: &[[f64; 2]]) -> Self {
        let sum = |side: usize| pairs.iter().map(|pair| pair[side]).sum::<f64>();
        let means = [0, 1].map(|side| sum(side) / pairs.len() as f64);
        let product = |one: usize, other: usize| -> f64 {
            pairs.iter().map(|pair| (pair[one] - means[one]) * (pair[other] - means[other])).sum()
        };
        let spread = product(0, 0).sqrt() * product(1, 1).sqrt();
        let correlation = if spread > 0.0 { product(0, 1) / spread } else { 0.0 };
        Self { correlation, pairs: pairs.len() }
    }

    /// Its size in the standard errors of chance.
    pub(super) fn errors(self) -> f64 {
        self.correlation.abs() * (self.pairs.saturating_sub(1) as f64).sqrt()
    }
}

fn complete(pairs: impl Iterator<Item = [f64; 2]>) -> Vec<[f64; 2]> {
    pairs.filter(|pair| !pair[0].is_nan() && !pair[1].is_nan()).collect()
}

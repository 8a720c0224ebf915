//! Summing a node's rows into bins, for a few features at a time.

use nestcv_numeric::dispatch;
use pulp::{Simd, WithSimd};

use super::bins::{BinBlock, LANES, most_bins};
use super::feature::{Feature, VALUE_BINS};
use super::sums::Packed;

/// More rows than this are summed in halves, which other threads can take.
const ROWS_IN_TASK: usize = 1 << 15;

/// The sums in one bin, for each of some features.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Bin<const WORDS: usize>(pub(super) [[u64; WORDS]; LANES]);

impl<const WORDS: usize> Bin<WORDS> {
    pub(super) const EMPTY: Self = Self([[0; WORDS]; LANES]);

    #[inline(always)]
    fn add(&mut self, lane: usize, Packed(words): Packed<WORDS>) {
        for (sum, word) in self.0[lane].iter_mut().zip(words) {
            *sum = sum.wrapping_add(word);
        }
    }
}

/// Room for a histogram. It has every bin that a byte can name, so no index needs a check, and it is
/// used over and over, so it stays in the cache.
pub(super) struct Histogram<const WORDS: usize>(Box<[Bin<WORDS>; VALUE_BINS + 1]>);

impl<const WORDS: usize> Histogram<WORDS> {
    pub(super) fn new() -> Self {
        let bins = vec![Bin::EMPTY; VALUE_BINS + 1];
        Self(bins.try_into().ok().expect("the length is right"))
    }

    /// Sums `rows` for the features of a block, and returns the bins in use.
    pub(super) fn of_block(
        &mut self,
        block: &BinBlock,
        rows: &[u32],
        packed: &[Packed<WORDS>],
    ) -> &[Bin<WORDS>] {
        // For a few features, their own columns take less of the cache than the block's rows.
        if block.features.len() <= 6 {
            return self.of_features(&block.features, rows, packed);
        }
        self.sum(block.bin_count, rows, &|histogram, rows| match block.features.len() {
            ..=8 => histogram.add_rows::<8>(&block.rows, rows, packed),
            9..=12 => histogram.add_rows::<12>(&block.rows, rows, packed),
            _ => histogram.add_rows::<LANES>(&block.rows, rows, packed),
        })
    }

    /// Sums `rows` for up to [`LANES`] features from any blocks, and returns the bins in use.
    pub(super) fn of_features(
        &mut self,
        features: &[&Feature],
        rows: &[u32],
        packed: &[Packed<WORDS>],
    ) -> &[Bin<WORDS>] {
        self.sum(most_bins(features), rows, &|histogram, rows| {
            for (first, few) in (0..).step_by(6).zip(features.chunks(6)) {
                match few.len() {
                    1 => histogram.add_columns::<1>(first, few, rows, packed),
                    2 => histogram.add_columns::<2>(first, few, rows, packed),
                    3 => histogram.add_columns::<3>(first, few, rows, packed),
                    4 => histogram.add_columns::<4>(first, few, rows, packed),
                    5 => histogram.add_columns::<5>(first, few, rows, packed),
                    _ => histogram.add_columns::<6>(first, few, rows, packed),
                }
            }
        })
    }

    /// Starts afresh, and has `add` add the rows.
    fn sum(
        &mut self,
        bin_count: usize,
        rows: &[u32],
        add: &(impl Fn(&mut Self, &[u32]) + Sync),
    ) -> &[Bin<WORDS>] {
        if rows.len() > ROWS_IN_TASK {
            let (first, second) = rows.split_at(rows.len() / 2);
            let mut other = Self::new();
            let (_, others) = rayon::join(
                || self.sum(bin_count, first, add),
                || other.sum(bin_count, second, add),
            );
            dispatch(Combine { bins: &mut *self.0, others, subtracts: false });
        } else {
            self.0[..bin_count].fill(Bin::EMPTY);
            add(self, rows);
        }
        &self.0[..bin_count]
    }

    /// The loop that takes most of the time on a long table. A constant width unrolls it.
    #[inline(never)]
    fn add_rows<const WIDTH: usize>(
        &mut self,
        table: &[[u8; LANES]],
        rows: &[u32],
        packed: &[Packed<WORDS>],
    ) {
        let (histogram, packed) = (&mut *self.0, &packed[..table.len()]);
        for &row in rows {
            let (bins, sums) = (&table[row as usize], packed[row as usize]);
            for lane in 0..WIDTH {
                histogram[usize::from(bins[lane])].add(lane, sums);
            }
        }
    }

    /// The same for features that are stored apart, which take the lanes from the `first` on.
    #[inline(never)]
    fn add_columns<const WIDTH: usize>(
        &mut self,
        first: usize,
        features: &[&Feature],
        rows: &[u32],
        packed: &[Packed<WORDS>],
    ) {
        assert!(first <= LANES - WIDTH);
        let histogram = &mut *self.0;
        let columns: [_; WIDTH] = std::array::from_fn(|at| &features[at].bins[..packed.len()]);
        for &row in rows {
            let sums = packed[row as usize];
            for (at, bins) in columns.iter().enumerate() {
                histogram[usize::from(bins[row as usize])].add(first + at, sums);
            }
        }
    }
}

/// Turns a parent's histogram into that of its other child.
pub(super) fn subtract<const WORDS: usize>(parent: &mut [Bin<WORDS>], child: &[Bin<WORDS>]) {
    dispatch(Combine { bins: parent, others: child, subtracts: true });
}

/// Adds or subtracts histograms. Left to itself, the compiler would gather across the bins.
struct Combine<'a, const WORDS: usize> {
    bins: &'a mut [Bin<WORDS>],
    others: &'a [Bin<WORDS>],
    subtracts: bool,
}

impl<const WORDS: usize> WithSimd for Combine<'_, WORDS> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for (bin, other) in self.bins.iter_mut().zip(self.others) {
            let (sums, _) = S::as_mut_simd_u64s(bin.0.as_flattened_mut());
            let (parts, _) = S::as_simd_u64s(other.0.as_flattened());
            for (sum, &part) in sums.iter_mut().zip(parts) {
                *sum = if self.subtracts {
                    simd.sub_u64s(*sum, part)
                } else {
                    simd.add_u64s(*sum, part)
                };
            }
        }
    }
}

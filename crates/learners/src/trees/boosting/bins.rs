//! A whole table in bins, laid out for summing histograms.

use std::sync::Arc;

use ndarray::ArrayView2;
use nestcv_core::{Context, Features, Result};
use rayon::prelude::*;

use super::encoding::Encoding;
use super::feature::{Feature, VALUE_BINS};
use super::loss::Loss;
use crate::trees::ranks::{Ranks, rank_columns};

/// The features that are summed and searched side by side. Their histogram fills 32 kB, which the
/// fastest cache holds, and their scores fill the widest vector.
pub(super) const LANES: usize = 16;

/// The bins of the training rows and of the rows to predict. Only the former place the edges.
pub(super) struct Bins {
    rows: usize,
    /// The features that all outputs share.
    plain: Vec<Feature>,
    /// Each output's own features, for the categories with many levels.
    encoded: Vec<Vec<(Encoding, Feature)>>,
}

enum Ranked {
    Binned(Feature),
    ManyLevels(usize, Ranks),
}

impl Bins {
    pub(super) fn new(
        train: &Features,
        x: ArrayView2<f64>,
        loss: &Loss,
        cx: &Context,
    ) -> Result<Self> {
        let columns = rank_columns(train, cx, |column, ranks| {
            if ranks.is_categorical && ranks.values.len() > VALUE_BINS {
                return Ranked::ManyLevels(column, ranks);
            }
            let mut feature = Feature::new(column, &ranks, loss.weights());
            feature.extend(x.column(column).into_iter().copied());
            Ranked::Binned(feature)
        })?;
        let (mut plain, mut many_levels) = (Vec::new(), Vec::new());
        for ranked in columns {
            match ranked {
                Ranked::Binned(feature) => plain.push(feature),
                Ranked::ManyLevels(column, ranks) => many_levels.push((column, ranks)),
            }
        }
        let encode = |output: usize| {
            let mut encoded = Vec::new();
            for (column, ranks) in &many_levels {
                cx.check()?;
                let (encoding, cells) = Encoding::fit(*column, ranks, &loss.centered(output));
                let mut feature = Feature::new(*column, &Ranks::new(&cells, false), loss.weights());
                feature.extend(x.column(*column).into_iter().map(|&cell| encoding.encode(cell)));
                encoded.push((encoding, feature));
            }
            Ok(encoded)
        };
        let encoded = (0..loss.outputs()).into_par_iter().map(encode).collect::<Result<_>>()?;
        Ok(Self { rows: train.nrows(), plain, encoded })
    }

    /// The table that each output's trees are grown on.
    pub(super) fn tables(&self) -> Vec<BinnedTable<'_>> {
        let shared = BinBlock::all(self.plain.iter().collect(), self.rows);
        let tables = self.encoded.iter().map(|encoded| {
            let own: Vec<_> = encoded.iter().map(|(_, feature)| feature).collect();
            let mut features: Vec<_> = self.plain.iter().chain(own.iter().copied()).collect();
            features.sort_by_key(|feature| feature.column);
            let blocks = shared.iter().cloned().chain(BinBlock::all(own, self.rows)).collect();
            BinnedTable { features, blocks }
        });
        tables.collect()
    }

    pub(super) fn encodings(&self, output: usize) -> Vec<Encoding> {
        self.encoded[output].iter().map(|(encoding, _)| encoding.clone()).collect()
    }
}

/// The features of one output, both one by one and in blocks.
pub(super) struct BinnedTable<'a> {
    /// In the order of the columns.
    pub(super) features: Vec<&'a Feature>,
    pub(super) blocks: Vec<Arc<BinBlock<'a>>>,
}

/// Up to [`LANES`] features, with each training row's bins side by side.
pub(super) struct BinBlock<'a> {
    pub(super) features: Vec<&'a Feature>,
    pub(super) rows: Vec<[u8; LANES]>,
    /// The most bins that any of them has.
    pub(super) bin_count: usize,
}

impl<'a> BinBlock<'a> {
    /// Blocks of all the features that vary.
    fn all(mut features: Vec<&'a Feature>, rows: usize) -> Vec<Arc<Self>> {
        features.retain(|feature| feature.bin_count() > 2 || feature.has_missing);
        // A block costs as much to search as its costliest feature, so like goes with like.
        features.sort_by_key(|feature| {
            (feature.is_categorical(), usize::MAX - feature.bin_count(), feature.has_missing)
        });
        features.par_chunks(LANES).map(|features| Arc::new(Self::new(features, rows))).collect()
    }

    fn new(features: &[&'a Feature], rows: usize) -> Self {
        let mut rows = vec![[0; LANES]; rows];
        for (lane, feature) in features.iter().enumerate() {
            for (row, &bin) in rows.iter_mut().zip(&feature.bins) {
                row[lane] = bin;
            }
        }
        Self { features: features.to_vec(), rows, bin_count: most_bins(features) }
    }
}

pub(super) fn most_bins(features: &[&Feature]) -> usize {
    features.iter().map(|feature| feature.bin_count()).max().unwrap_or(0)
}

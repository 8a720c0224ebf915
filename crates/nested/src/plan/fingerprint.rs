//! What must be equal for the jobs of two plans to be interchangeable.

use nestcv_core::{Column, Features, Moments, Rows, Side, Split, Target};
use nestcv_folds::Splitter;
use nestcv_metrics::{Direction, Metric};
use nestcv_search::{Calibrate, Candidate, Selection, Space, Threshold};
use serde::Serialize;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::procedure::Procedure;
use crate::explain::Shuffles;
use crate::results::IntervalMethod;

/// The version of the arithmetic. Records of different versions are never assembled together.
///
/// It rises in any release in which the same data and settings can give a job another record, if
/// only in the last bit: after a change to a solver, a step, a metric, a splitter or the list of jobs.
pub const ARITHMETIC_VERSION: u32 = 3;

/// Long lists of numbers are here as their hashes.
#[derive(Serialize)]
struct Fingerprint<'a> {
    arithmetic_version: u32,

    feature_names: &'a [String],
    columns: &'a [Column],
    cells: u128,
    target: &'a Target,
    groups: Option<&'a [usize]>,
    times: Option<&'a [usize]>,

    outer_splits: u128,
    /// Those of each outer training set, and then those of all rows.
    inner_splits: Vec<u128>,
    /// The outer and inner splits for a shuffled target. Two splitters that agree on the real
    /// target, such as stratified folds and a copy of them, may not agree on that.
    shuffled_splits: Option<[u128; 2]>,
    /// The rows of each third, and the number of inner splits in its search.
    thirds: Option<(&'a [Vec<usize>; 3], usize)>,
    /// It sets how far back the "no change" baseline looks.
    gap: usize,

    candidates: &'a [Candidate],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    undescribed: Vec<u64>,
    /// Those for the always-kept columns alone and for the confounds alone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    alone: Vec<(Vec<Candidate>, Vec<u64>)>,
    /// For each candidate, whether each parameter makes it simpler by being lower.
    simpler_when_lower: Vec<Vec<Option<bool>>>,
    selection: Selection,
    metrics: Vec<MetricFacts<'a>>,
    tuned: MetricFacts<'a>,
    /// In the outer folds, and in the final search.
    calibrate: [Calibrate; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    threshold: Option<Threshold>,
    interval: IntervalMethod,
    level: f64,
    permutations: usize,
    shuffles: Shuffles,
    seed: u32,
}

#[derive(Serialize)]
struct MetricFacts<'a> {
    name: &'a str,
    direction: Direction,
    needs: u8,
    range: [f64; 2],
    is_row_mean: bool,
}

impl<'a> MetricFacts<'a> {
    fn of(metric: &'a dyn Metric) -> Self {
        Self {
            name: metric.name(),
            direction: metric.direction(),
            needs: metric.needs() as u8,
            range: metric.range().into_inner().into(),
            is_row_mean: metric.is_row_mean(),
        }
    }
}

/// It makes the inner splits again, since a plan does not keep them. So only a run that stores its
/// jobs pays for it.
pub(crate) fn fingerprint(procedure: &Procedure) -> String {
    let Procedure { data, loops, tuning, outline, .. } = procedure;
    let (rows, design) = (data.rows(), &outline.design);
    let mut inner_splits = Vec::new();
    for split in &loops.splits {
        inner_splits.push(hash_splitter(&loops.inner, &rows.subset(&split.train)));
    }
    inner_splits.push(hash_splitter(&loops.inner, rows));

    let fingerprint = Fingerprint {
        arithmetic_version: ARITHMETIC_VERSION,
        feature_names: &outline.data.features,
        columns: data.contents().columns(),
        cells: hash_cells(data.contents()),
        target: data.target(),
        groups: rows.groups(),
        times: rows.times(),
        outer_splits: hash_splits(&loops.splits),
        inner_splits,
        shuffled_splits: shuffled_splits(procedure),
        thirds: procedure.thirds.as_ref().map(|it| (&it.thirds.0, it.inner_splits)),
        gap: loops.outer.gap(),
        candidates: &outline.candidates,
        undescribed: procedure.search.space().undescribed_ids(),
        alone: procedure.alone.iter().map(|it| identity(it.search.space())).collect(),
        simpler_when_lower: simpler_when_lower(procedure),
        selection: design.selection,
        metrics: loops.metrics.iter().map(|metric| MetricFacts::of(metric)).collect(),
        tuned: MetricFacts::of(&tuning.metric),
        calibrate: [tuning.in_folds, tuning.in_final],
        threshold: design.threshold,
        interval: design.interval,
        level: design.level,
        permutations: design.permutations,
        shuffles: procedure.shuffles,
        seed: design.seed,
    };
    let json = serde_json::to_vec(&fingerprint).expect("a fingerprint is plain data");
    format!("{:032x}", xxh3_128(&json))
}

fn identity(space: &Space) -> (Vec<Candidate>, Vec<u64>) {
    ((0..space.len()).map(|index| space.candidate(index)).collect(), space.undescribed_ids())
}

fn shuffled_splits(Procedure { data, loops, permuter, .. }: &Procedure) -> Option<[u128; 2]> {
    let shuffled = data.with_target(permuter.as_ref()?.shuffled(data.target(), 0, 0)).ok()?;
    Some([&loops.outer, &loops.inner].map(|splitter| hash_splitter(splitter, shuffled.rows())))
}

fn simpler_when_lower(procedure: &Procedure) -> Vec<Vec<Option<bool>>> {
    let space = procedure.search.space();
    let of_candidate = |index| {
        let sides = space.params(index).into_iter().map(|param| param.simpler);
        sides.map(|side| side.map(|side| side == Side::Lower)).collect()
    };
    (0..space.len()).map(of_candidate).collect()
}

fn hash_cells(features: &Features) -> u128 {
    if features.is_sparse() {
        // The rows' hashes are of the cells before any scaling, which the moments show.
        let Moments { mean, squares, .. } = features.moments();
        let mut parts = features.row_hashes();
        parts.extend(mean.iter().chain(&squares).map(|number| number.to_bits()));
        return xxh3_128(bytemuck::cast_slice(&parts));
    }
    xxh3_128(bytemuck::cast_slice(features.view().to_slice().expect("the cells are row-major")))
}

/// A splitter that refuses the rows counts as giving no splits.
fn hash_splitter(splitter: &dyn Splitter, rows: &Rows) -> u128 {
    hash_splits(&splitter.split(rows).unwrap_or_default())
}

fn hash_splits(splits: &[Split]) -> u128 {
    let mut hasher = Xxh3::new();
    for Split { train, test, repeat } in splits {
        hasher.update(bytemuck::cast_slice(&[*repeat, train.len(), test.len()]));
        hasher.update(bytemuck::cast_slice(train));
        hasher.update(bytemuck::cast_slice(test));
    }
    hasher.digest128()
}

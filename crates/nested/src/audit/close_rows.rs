//! Rows that are far closer to one another than neighbours usually are: rounded or jittered copies,
//! and the visits of subjects whom no column names.
//!
//! Such a row's neighbours come in two lots, its cluster and then the rest, with a jump in distance
//! between them. That matters only if the cluster knows the row's outcome better than the rest do.

use nestcv_folds::Shuffler;
use rayon::prelude::*;

use super::evidence::Evidence;
use super::points::{Points, nearest};
use super::regions::{self, REGION_ROWS, halves};

/// The regions of a large table that are searched for a sign of clusters.
const REGIONS: usize = 4;
/// The rows whose neighbours are looked at first, and then if they show a sign.
const QUERIES: [usize; 2] = [48, 384];
/// A boundary between regions can part a cluster, so tying goes over the table this many times.
const PASSES: u32 = 3;
const LARGEST_CLUSTER: usize = 150;

/// Jumps, as ratios of distances. The least that marks a cluster at all:
const FAINT: f32 = 1.15;
/// The least for which the triangle inequality makes its rows each other's cluster too:
const CLEAR: f32 = 2.0;
/// The least at which they are as good as copies, differing by a quarter of the usual distance:
const TIGHT: f32 = 4.0;

/// Clusters matter if this much likeness is lost just outside them, and if that loss times their
/// share of the rows is this much.
pub(super) const LEAST_LOSS: f64 = 0.3;
pub(super) const LEAST_EFFECT: f64 = 0.12;

/// What the clusters of a table say of the target.
#[derive(Clone, Debug)]
pub(super) struct Clusters {
    /// The share of the rows that are in one.
    pub(super) share: f64,
    /// The likeness of their outcomes to that of the nearest row inside it, and outside it.
    pub(super) inside: f64,
    pub(super) outside: f64,
    pub(super) are_copies: bool,
    /// Some rows, each with its nearest neighbour.
    pub(super) pairs: Vec<(usize, usize)>,
}

/// One row's cluster.
struct Cluster {
    row: usize,
    /// The other rows in it, nearest first.
    others: Vec<usize>,
    /// The nearest row outside it.
    next: usize,
    jump: f32,
}

pub(super) struct CloseRows<'a> {
    pub(super) evidence: &'a Evidence<'a>,
    /// Rows that all differ, in random order.
    pub(super) rows: &'a [usize],
    pub(super) columns: &'a [usize],
}

impl CloseRows<'_> {
    /// The clusters, if they give away enough of the target to matter.
    pub(super) fn detect(&self) -> Option<Clusters> {
        let regions: Vec<(Vec<usize>, Points)> = (self.sample_regions().into_par_iter())
            .map(|rows| {
                let points = Points::new(self.evidence, &rows, self.columns);
                (rows, points)
            })
            .collect();
        let look = |queries: usize| {
            let (mut asked, mut clusters) = (0, Vec::new());
            for (rows, points) in &regions {
                let chosen = self.evidence.outcomes.balanced(rows, queries / regions.len());
                asked += chosen.len();
                let position = |row| rows.iter().position(|&known| known == row).expect("chosen");
                let cluster = |&row: &usize| self.cluster_of(position(row), rows, points);
                clusters.par_extend(chosen.par_iter().filter_map(cluster));
            }
            if let Some(groups) = self.evidence.data.rows().groups() {
                clusters.retain(|cluster| groups[cluster.row] != groups[cluster.others[0]]);
            }
            (asked, clusters)
        };
        let verdict = |queries: usize, errors: f64| {
            let (asked, clusters) = look(queries);
            [TIGHT, CLEAR, FAINT]
                .into_iter()
                .find_map(|jump| self.judge(&clusters, asked, jump, errors))
        };
        verdict(QUERIES[0], 0.8)?;
        verdict(QUERIES[1], 2.75)
    }

    /// Every pair of rows that share a clear cluster.
    pub(super) fn pairs(&self) -> Vec<(usize, usize)> {
        let passes = if self.rows.len() > REGION_ROWS { PASSES } else { 1 };
        let mut regions = Vec::new();
        for pass in 0..passes {
            let (mut shuffler, mut waiting) = (Shuffler::new(pass), vec![self.rows.to_vec()]);
            while let Some(rows) = waiting.pop() {
                if rows.len() <= REGION_ROWS {
                    regions.push(rows);
                } else {
                    waiting.extend(halves(self.evidence, &rows, self.columns, &mut shuffler));
                }
            }
        }
        let pairs_in = |rows: &Vec<usize>| {
            let points = Points::new(self.evidence, rows, self.columns);
            let mut pairs = Vec::new();
            for cluster in (0..rows.len()).filter_map(|at| self.cluster_of(at, rows, &points)) {
                if cluster.jump >= CLEAR {
                    pairs.extend(cluster.others.iter().map(|&other| (cluster.row, other)));
                }
            }
            pairs
        };
        regions.par_iter().flat_map_iter(pairs_in).collect()
    }

    /// What the clusters with at least this `jump` say, if the loss of likeness across the jump
    /// matters and is `errors` standard errors.
    fn judge(&self, all: &[Cluster], asked: usize, jump: f32, errors: f64) -> Option<Clusters> {
        let clusters: Vec<&Cluster> = all.iter().filter(|cluster| cluster.jump >= jump).collect();
        let likeness = |partner: fn(&Cluster) -> usize| {
            let pairs = clusters.iter().map(|cluster| (cluster.row, partner(cluster)));
            self.evidence.outcomes.likeness(pairs).value()
        };
        let inside = likeness(|cluster| cluster.others[0]);
        let outside = likeness(|cluster| cluster.next).max(0.0);
        let (share, loss) = (clusters.len() as f64 / asked as f64, inside - outside);
        // The rows of one cluster all tell the same, so it is clusters that count as evidence.
        let mut firsts: Vec<usize> = (clusters.iter())
            .map(|cluster| cluster.others.iter().fold(cluster.row, |first, &row| first.min(row)))
            .collect();
        firsts.sort_unstable();
        firsts.dedup();
        // Copies have the same outcome too. Tying them costs nothing, so a small effect is enough.
        let are_copies = jump >= TIGHT && inside >= 0.9;
        let (least_loss, least_effect) =
            if are_copies { (0.15, 0.03) } else { (LEAST_LOSS, LEAST_EFFECT) };
        let matters = loss >= least_loss && share * loss >= least_effect;
        let is_sure = loss * (firsts.len() as f64).sqrt() >= errors;
        let pairs = clusters.iter().map(|cluster| (cluster.row, cluster.others[0])).collect();
        (matters && is_sure).then_some(Clusters { share, inside, outside, are_copies, pairs })
    }

    fn cluster_of(&self, at: usize, rows: &[usize], points: &Points) -> Option<Cluster> {
        let row = rows[at];
        let mut largest = LARGEST_CLUSTER.min(rows.len() / 6);
        if self.evidence.outcomes.classes().is_some() {
            // A class may well be a cluster or two. That is signal.
            let class_rows = self.evidence.outcomes.share(row) * self.evidence.x().nrows() as f64;
            largest = largest.min(class_rows as usize / 3);
        }
        let near = nearest(points.distances_from(at), largest);
        let mut best: Option<(f32, usize)> = None;
        for size in 1..near.len() {
            let jump = (near[size].0 / near[size - 1].0).sqrt();
            if jump.is_finite() && jump >= best.map_or(FAINT, |(highest, _)| highest) {
                best = Some((jump, size));
            }
        }
        let (jump, size) = best?;
        let others = near[..size].iter().map(|&(_, other)| rows[other]).collect();
        Some(Cluster { row, others, next: rows[near[size].1], jump })
    }

    /// The whole of a small table, or else the regions around a few rows of each class.
    fn sample_regions(&self) -> Vec<Vec<usize>> {
        if self.rows.len() <= REGION_ROWS {
            return vec![self.rows.to_vec()];
        }
        let mut anchors = self.evidence.outcomes.balanced(self.rows, REGIONS);
        // The rarest classes come last, and are the likeliest to have been copied.
        anchors.drain(..anchors.len().saturating_sub(REGIONS));
        regions::around(self.evidence, self.rows, self.columns, &anchors)
    }
}

//! Finds the nearest training rows, exactly, by whichever method suits the data.
//!
//! Until they are handed out, Euclidean distances are kept squared.

use ndarray::ArrayView2;
use nestcv_core::{Context, Result};
use nestcv_numeric::dispatch;
use nestcv_numeric::slices::{pieces, row};
use pulp::{Simd, WithSimd};

use super::kd_tree::{KdTree, in_leaf_order};
use super::neighbour::{Neighbour, keep_nearest};
use super::screen::{self, Screen};
use super::settings::Distance;

/// The most rows to search for at a time.
const BATCH: usize = 24;

/// The columns of long rows that are measured at a time: few enough to stay in the cache.
const SPAN: usize = 512;

/// Among so few long rows, the screen saves less than it costs to prepare.
const FEW_ROWS: usize = 256;

/// Memory that one search leaves for the next.
#[derive(Default)]
pub(super) struct Scratch {
    screen: screen::Scratch,
    found: Vec<Neighbour>,
}

/// What is worked out from the training rows to make searching them fast.
#[derive(Clone, Debug)]
pub(super) struct Index {
    distance: Distance,
    method: Method,
}

#[derive(Clone, Debug)]
enum Method {
    /// Measures every row.
    Scan,
    /// The same for a few long rows, which are read once for all the queries of a batch.
    LongScan,
    Screen(Screen),
    Tree(KdTree),
}

impl Index {
    /// Prepares to find about `k` neighbours for each of so many `queries`.
    pub(super) fn new(
        rows: ArrayView2<f64>,
        distance: Distance,
        k: usize,
        queries: usize,
        cx: &Context,
    ) -> Result<Self> {
        let method = if queries <= 4 {
            Method::Scan
        } else if rows.ncols() > SPAN && rows.nrows() <= FEW_ROWS {
            Method::LongScan
        } else if let Some(tree) = KdTree::if_faster(rows, distance, k, queries, cx)? {
            Method::Tree(tree)
        } else {
            Method::Screen(Screen::new(rows, distance))
        };
        Ok(Self { distance, method })
    }

    /// How many of so many `queries` to search for at a time.
    pub(super) fn batch(&self, queries: usize) -> usize {
        let Method::LongScan = self.method else { return BATCH };
        // There are few and each is slow, so make an even number of equal batches.
        let pairs = queries.div_ceil(2 * BATCH).max(1);
        queries.div_ceil(2 * pairs).max(1)
    }

    /// A faster order for the `queries`, if there is one. Near ones walk the same part of a tree,
    /// which then stays in the cache.
    pub(super) fn order_for(
        &self,
        queries: ArrayView2<f64>,
        cx: &Context,
    ) -> Result<Option<Vec<usize>>> {
        let has_tree = matches!(self.method, Method::Tree(_));
        has_tree.then(|| in_leaf_order(queries.as_standard_layout().view(), cx)).transpose()
    }

    /// Visits each query's `k` nearest `rows` and all that tie with the last, nearest first.
    pub(super) fn search(
        &self,
        rows: ArrayView2<f64>,
        queries: ArrayView2<f64>,
        k: usize,
        Scratch { screen: scratch, found }: &mut Scratch,
        mut visit: impl FnMut(usize, &[Neighbour]),
    ) {
        let k = k.min(rows.nrows());
        let (rows, queries) = (rows.to_slice().expect("row-major"), queries.as_standard_layout());
        let (distance, width) = (self.distance, queries.ncols());
        let unmeasured = |row| Neighbour { distance: 0.0, row };
        let mut measured = Vec::new();
        match &self.method {
            Method::Screen(screen) => screen.estimate(queries.view(), scratch),
            Method::LongScan => measured = self.scan_long(rows, queries.view()),
            Method::Scan | Method::Tree(_) => {}
        }
        for (at, query) in queries.rows().into_iter().enumerate() {
            let query = query.to_slice().expect("row-major");
            found.clear();
            match &self.method {
                Method::Scan => found.extend((0..rows.len() / width).map(unmeasured)),
                Method::LongScan => found.append(&mut measured[at]),
                Method::Screen(screen) => {
                    screen.shortlist(at, k, scratch, |row| found.push(unmeasured(row)));
                }
                Method::Tree(tree) => _ = tree.search(query, k, found),
            }
            if matches!(self.method, Method::Scan | Method::Screen(_)) {
                dispatch(Measure { distance, rows, width, query, found });
            }
            if found.len() > 2 * k {
                keep_nearest(found, k);
            }
            found.sort_unstable_by_key(Neighbour::key);
            if self.distance == Distance::Euclidean {
                found.iter_mut().for_each(|found| found.distance = found.distance.sqrt());
            }
            visit(at, found);
        }
    }

    /// For each query, every row with its distance.
    fn scan_long(&self, rows: &[f64], queries: ArrayView2<f64>) -> Vec<Vec<Neighbour>> {
        let (distance, width) = (self.distance, queries.ncols());
        let all = (0..rows.len() / width).map(|row| Neighbour { distance: 0.0, row });
        let mut found = vec![Vec::from_iter(all); queries.nrows()];
        for columns in pieces(0..width, SPAN) {
            for four in pieces(0..rows.len() / width, 4) {
                for (at, found) in found.iter_mut().enumerate() {
                    let (rows, query) =
                        (&rows[columns.start..], &row(&queries, at)[columns.clone()]);
                    dispatch(Measure {
                        distance,
                        rows,
                        width,
                        query,
                        found: &mut found[four.clone()],
                    });
                }
            }
        }
        found
    }
}

/// Adds to the distances of the rows `found`. Differences come first, so that an offset costs no
/// digits and identical rows are exactly 0 apart.
struct Measure<'a> {
    distance: Distance,
    rows: &'a [f64],
    /// How far apart the rows start. The query may have only their first cells.
    width: usize,
    query: &'a [f64],
    found: &'a mut [Neighbour],
}

impl WithSimd for Measure<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.distance {
            Distance::Euclidean => self.run(simd, Distance::Euclidean),
            Distance::Manhattan => self.run(simd, Distance::Manhattan),
        }
    }
}

impl Measure<'_> {
    /// Four rows at a time, so that no sum waits for another.
    #[inline(always)]
    fn run<S: Simd>(self, simd: S, distance: Distance) {
        let (width, len) = (self.width, self.query.len());
        let (query, query_tail) = S::as_simd_f64s(self.query);
        for four in self.found.chunks_mut(4) {
            let (mut rows, mut tails) = ([query; 4], [0.0; 4]);
            let mut sums = [simd.splat_f64s(0.0); 4];
            for i in 0..4 {
                let start = four[i.min(four.len() - 1)].row * width;
                let (row, tail) = S::as_simd_f64s(&self.rows[start..start + len]);
                rows[i] = &row[..query.len()];
                tails[i] = tail.iter().zip(query_tail).map(|(a, b)| distance.term(a - b)).sum();
            }
            for (j, &cells) in query.iter().enumerate() {
                for i in 0..4 {
                    sums[i] = add(simd, distance, sums[i], cells, rows[i][j]);
                }
            }
            for ((neighbour, sum), tail) in four.iter_mut().zip(sums).zip(tails) {
                neighbour.distance += simd.reduce_sum_f64s(sum) + tail;
            }
        }
    }
}

#[inline(always)]
fn add<S: Simd>(simd: S, distance: Distance, sum: S::f64s, a: S::f64s, b: S::f64s) -> S::f64s {
    let difference = simd.sub_f64s(a, b);
    match distance {
        Distance::Euclidean => simd.mul_add_e_f64s(difference, difference, sum),
        Distance::Manhattan => simd.add_f64s(sum, simd.abs_f64s(difference)),
    }
}

//! Predictions for a grid of forests, without keeping any tree.
//!
//! The rows to predict go down each tree as it grows, and a subtree that none of them enters is not
//! grown. Trees are summed in order, so a smaller forest is a stage on the way to a larger one.

use std::cmp::Reverse;
use std::ops::Range;

use ndarray::ArrayView2;
use nestcv_core::{Context, Dataset, Emit, Result};
use rayon::prelude::*;

use super::bagging::Bagging;
use super::grow::{ShapeSet, TreeGrower, Visitor};
use super::model::Outputs;
use super::row_lists::RowLists;
use super::settings::{ForestSettings, GrowthLimits, TreeMethod};
use super::training::Training;
use crate::input::{check_raw_rows, check_raw_training};
use crate::trees::tree::{Question, Term};

/// The most sums that are held at a time, unless one shape needs more.
const MOST_SUMS: usize = 1 << 24;

/// The trees that each thread grows before they are summed.
const TREES_PER_THREAD: usize = 16;

/// A candidate of the grid.
#[derive(Clone, Copy)]
struct SweptForest {
    position: usize,
    shape: GrowthLimits,
    trees: usize,
}

pub(super) fn sweep(
    grid: &[&ForestSettings],
    train: &Dataset,
    x: ArrayView2<f64>,
    cx: &Context,
    emit: &Emit,
) -> Result<()> {
    check_raw_training(train)?;
    check_raw_rows(x, train.ncols())?;
    let mut by_method: Vec<(&TreeMethod, Vec<SweptForest>)> = Vec::new();
    for (position, settings) in grid.iter().enumerate() {
        if let Err(error) = settings.validate(train.task()) {
            emit(position, Err(error));
            continue;
        }
        let shape = settings.limits(train.nrows(), train.ncols(), train.task());
        let candidate = SweptForest { position, shape, trees: settings.trees };
        match by_method.iter_mut().find(|(method, _)| **method == settings.method) {
            Some((_, candidates)) => candidates.push(candidate),
            None => by_method.push((&settings.method, vec![candidate])),
        }
    }

    let training = Training::new(train.features(), train.target(), cx)?;
    let (x, outputs) = (x.as_standard_layout(), Outputs::of(train.target()));
    let shapes_at_once =
        (MOST_SUMS / (x.nrows() * outputs.width()).max(1)).clamp(1, ShapeSet::CAPACITY);
    for (method, mut candidates) in by_method {
        let bagging = match Bagging::new(train.target(), &method.bag) {
            Ok(bagging) => bagging,
            Err(error) => {
                for candidate in candidates {
                    emit(candidate.position, Err(error.clone()));
                }
                continue;
            }
        };
        // The least limited shapes come first, so that the others can take their splits.
        candidates.sort_by_key(|&SweptForest { shape, .. }| {
            (
                Reverse(shape.max_features),
                shape.min_samples_leaf,
                shape.max_depth,
                shape.min_samples_split,
            )
        });
        let by_shape: Vec<_> = candidates.chunk_by(|a, b| a.shape == b.shape).collect();
        let forests = Forests { training: &training, method, bagging, x: x.view(), outputs, cx };
        for together in by_shape.chunks(shapes_at_once) {
            forests.predict(together, emit)?;
        }
    }
    Ok(())
}

/// The forests of one method.
struct Forests<'a> {
    training: &'a Training<'a>,
    method: &'a TreeMethod,
    bagging: Bagging<'a>,
    x: ArrayView2<'a, f64>,
    outputs: Outputs,
    cx: &'a Context,
}

impl Forests<'_> {
    /// Emits the predictions of these candidates, which are listed by shape.
    fn predict(&self, by_shape: &[&[SweptForest]], emit: &Emit) -> Result<()> {
        let shapes: Vec<_> = by_shape.iter().map(|candidates| candidates[0].shape).collect();
        let mut stages: Vec<_> =
            by_shape.concat().iter().map(|candidate| candidate.trees).collect();
        stages.sort_unstable();
        stages.dedup();
        let width = self.outputs.width();
        let mut sums = vec![vec![0.0; self.x.nrows() * width]; shapes.len()];
        let mut grown = 0;
        for stage in stages {
            let is_unfinished =
                |shape: usize| by_shape[shape].iter().any(|candidate| candidate.trees >= stage);
            let (wanted, _) = ShapeSet::first(shapes.len()).partition(is_unfinished);
            while grown < stage {
                let trees =
                    grown..stage.min(grown + TREES_PER_THREAD * rayon::current_num_threads());
                grown = trees.end;
                for arrivals in self.grow(trees, &shapes, wanted)? {
                    arrivals.add_to(&mut sums, width);
                }
            }
            by_shape.par_iter().zip(&sums).for_each(|(candidates, sums)| {
                for candidate in candidates.iter().filter(|candidate| candidate.trees == stage) {
                    emit(candidate.position, Ok(self.outputs.prediction(sums, stage)));
                }
            });
        }
        Ok(())
    }

    fn grow(
        &self,
        trees: Range<usize>,
        shapes: &[GrowthLimits],
        wanted: ShapeSet,
    ) -> Result<Vec<Arrivals<'_>>> {
        let grow = |grower: &mut TreeGrower, tree: usize| {
            let mut arrivals = Arrivals {
                cells: self.x.as_slice().expect("row-major"),
                features: self.x.ncols(),
                rows: RowLists::default(),
                leaves: Vec::new(),
                terms: Vec::new(),
            };
            let root = arrivals.rows.restart(self.x.nrows(), |_| true);
            grower.grow(tree, shapes, wanted, &mut arrivals, root)?;
            Ok(arrivals)
        };
        let new_grower = || TreeGrower::new(self.training, self.method, &self.bagging, self.cx);
        trees.into_par_iter().map_init(new_grower, grow).collect()
    }
}

/// Where the rows to predict end up in one tree.
struct Arrivals<'a> {
    cells: &'a [f64],
    features: usize,
    rows: RowLists,
    leaves: Vec<Leaf>,
    terms: Vec<Term>,
}

struct Leaf {
    shapes: ShapeSet,
    /// Later splits shuffle this range, but no row leaves it.
    rows: Range<usize>,
    terms: Range<usize>,
}

impl Arrivals<'_> {
    /// Adds the tree to each shape's sums, which have `width` outputs for each row.
    fn add_to(&self, sums: &mut [Vec<f64>], width: usize) {
        for leaf in &self.leaves {
            for term in &self.terms[leaf.terms.clone()] {
                for shape in leaf.shapes.iter() {
                    let sums = &mut sums[shape][term.output as usize..];
                    for &row in self.rows.get(&leaf.rows) {
                        sums[row as usize * width] += term.amount;
                    }
                }
            }
        }
    }
}

impl Visitor for Arrivals<'_> {
    type Node = Range<usize>;

    fn leaf(&mut self, rows: &Range<usize>, shapes: ShapeSet, terms: &[Term]) {
        if !rows.is_empty() {
            let start = self.terms.len();
            self.terms.extend_from_slice(terms);
            self.leaves.push(Leaf { shapes, rows: rows.clone(), terms: start..self.terms.len() });
        }
    }

    fn split(&mut self, rows: Range<usize>, question: Question) -> [Option<Range<usize>>; 2] {
        let (cells, features, feature) = (self.cells, self.features, question.feature as usize);
        let sides =
            self.rows.split(rows, |row| question.goes_left(cells[row * features + feature]));
        sides.map(|rows| (!rows.is_empty()).then_some(rows))
    }

    fn copy(&mut self, rows: &Range<usize>) -> Range<usize> {
        self.rows.copy(rows)
    }
}

//! A fitted tree, and prediction with it.

use std::ops::Range;

use ndarray::{ArrayView2, s};
use rayon::prelude::*;

/// The rows that walk down a tree in step, so that the CPU overlaps their loads.
const ROWS_IN_STEP: usize = 8;

/// The rows that one thread takes through all the trees at a time.
const ROWS_IN_BLOCK: usize = 1024;

/// Which of the cells that are not missing go left.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Rule {
    /// Numbers up to this finite threshold. `f64::MAX` parts all numbers from the missing cells.
    AtMost(f64),
    /// These levels, in rising order. Unseen levels go right, so list those of the smaller side.
    Among(Box<[u32]>),
}

impl Rule {
    pub(super) fn between(lower: f64, upper: f64) -> Self {
        Self::AtMost(threshold_between(lower, upper))
    }
}

/// The threshold midway between two neighbouring values, or at the lower if none lies between.
pub(super) fn threshold_between(lower: f64, upper: f64) -> f64 {
    let middle = lower.midpoint(upper);
    if middle < upper { middle } else { lower }
}

/// The question that a node asks of a row.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Question {
    pub(super) feature: u32,
    pub(super) rule: Rule,
    pub(super) missing_left: bool,
}

impl Question {
    /// Whether a row with this cell in the feature goes left.
    #[inline(always)]
    pub(super) fn goes_left(&self, cell: f64) -> bool {
        let by_rule = match &self.rule {
            Rule::AtMost(threshold) => cell <= *threshold,
            Rule::Among(levels) => level_index(cell, levels).is_some(),
        };
        by_rule | (cell.is_nan() & self.missing_left)
    }
}

/// The place of a categorical cell among some levels, which are in rising order.
pub(super) fn level_index(cell: f64, levels: &[u32]) -> Option<usize> {
    let level = cell as u32;
    levels.binary_search(&level).ok().filter(|_| f64::from(level) == cell)
}

/// What a leaf adds to one output of the model, such as one class's share or score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Term {
    pub(super) output: u32,
    pub(super) amount: f64,
}

/// What a tree holds at one place.
#[derive(Clone, Debug)]
pub(super) enum Node {
    /// The right child follows the `left` one.
    Branch { question: Question, left: u32 },
    /// A range of the tree's terms.
    Leaf(Range<u32>),
}

/// A binary tree whose leaves add to some of a model's outputs. It is grown in any order, by
/// [`split`](Self::split)ting leaves, starting from the [`ROOT`](Self::ROOT).
///
/// It is serialised compactly. A tree that was read is well formed, but must be
/// [`check`](Self::check)ed against the model's features and outputs.
#[derive(Clone, Debug)]
pub(super) struct Tree {
    nodes: Vec<Node>,
    terms: Vec<Term>,
}

impl Tree {
    pub(super) const ROOT: usize = 0;

    /// A single leaf that adds nothing.
    pub(super) fn new() -> Self {
        Self { nodes: vec![Node::Leaf(0..0)], terms: Vec::new() }
    }

    /// Turns a leaf into a branch, and returns its left and right children, which are empty leaves.
    pub(super) fn split(&mut self, leaf: usize, question: Question) -> [usize; 2] {
        let left = self.nodes.len();
        self.nodes[leaf] = Node::Branch { question, left: left as u32 };
        self.nodes.extend([Node::Leaf(0..0), Node::Leaf(0..0)]);
        [left, left + 1]
    }

    /// Says what a leaf adds to the outputs.
    pub(super) fn set_leaf(&mut self, leaf: usize, terms: &[Term]) {
        let start = self.terms.len() as u32;
        self.terms.extend_from_slice(terms);
        self.nodes[leaf] = Node::Leaf(start..self.terms.len() as u32);
    }

    /// Gives back the spare memory of a tree that is fully grown.
    pub(super) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.terms.shrink_to_fit();
    }

    pub(super) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The terms of a node. A branch has none.
    pub(super) fn terms(&self, node: usize) -> &[Term] {
        match &self.nodes[node] {
            Node::Branch { .. } => &[],
            Node::Leaf(range) => &self.terms[range.start as usize..range.end as usize],
        }
    }

    /// Says what is wrong, if the tree does not suit a model of this many features and outputs.
    pub(super) fn check(&self, features: usize, outputs: usize) -> Result<(), String> {
        for node in &self.nodes {
            if let Node::Branch { question, .. } = node
                && question.feature as usize >= features
            {
                return Err(format!("a tree uses feature {} of {features}", question.feature));
            }
        }
        match self.terms.iter().find(|term| term.output as usize >= outputs) {
            Some(term) => Err(format!("a tree adds to output {} of {outputs}", term.output)),
            None => Ok(()),
        }
    }

    /// Adds the terms of each row's leaf to `sums`, which has the outputs of one row after another.
    pub(super) fn add_to(&self, x: ArrayView2<f64>, sums: &mut [f64]) {
        if x.is_empty() {
            return;
        }
        let (features, outputs) = (x.ncols(), sums.len() / x.nrows());
        let x = x.as_standard_layout();
        let groups = x.as_slice().expect("row-major").chunks(ROWS_IN_STEP * features);
        for (rows, sums) in groups.zip(sums.chunks_mut(ROWS_IN_STEP * outputs)) {
            let leaves = self.leaves(rows, features);
            for (leaf, sums) in leaves.into_iter().zip(sums.chunks_exact_mut(outputs)) {
                for term in self.terms(leaf) {
                    sums[term.output as usize] += term.amount;
                }
            }
        }
    }

    /// The leaves that a few rows reach.
    fn leaves(&self, rows: &[f64], features: usize) -> [usize; ROWS_IN_STEP] {
        let mut places = [Self::ROOT; ROWS_IN_STEP];
        let mut moved = true;
        while moved {
            moved = false;
            for (place, row) in places.iter_mut().zip(rows.chunks(features)) {
                if let Node::Branch { question, left } = &self.nodes[*place] {
                    let goes_left = question.goes_left(row[question.feature as usize]);
                    *place = *left as usize + usize::from(!goes_left);
                    moved = true;
                }
            }
        }
        places
    }
}

/// [`Tree::add_to`] for each tree in turn, with the rows divided between threads.
pub(super) fn add_trees(trees: &[Tree], x: ArrayView2<f64>, sums: &mut [f64]) {
    if x.is_empty() {
        return;
    }
    let outputs = sums.len() / x.nrows();
    sums.par_chunks_mut(ROWS_IN_BLOCK * outputs).enumerate().for_each(|(block, sums)| {
        let start = block * ROWS_IN_BLOCK;
        let rows = x.slice(s![start..start + sums.len() / outputs, ..]);
        let rows = rows.as_standard_layout();
        for tree in trees {
            tree.add_to(rows.view(), sums);
        }
    });
}

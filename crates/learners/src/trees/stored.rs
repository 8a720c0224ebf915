//! A tree as it stands in a model file.
//!
//! Nodes are listed level by level, from left to right. That order implies each branch's children,
//! so no file can describe a cycle.

use std::collections::VecDeque;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::tree::{Node, Question, Rule, Term, Tree};

/// The largest amount in a leaf. Targets stay below 1e100, and any sum of such amounts is finite.
const LARGEST_AMOUNT: f64 = 1e200;

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    /// A character for each node: `.` for a leaf, `l` or `r` for a threshold, and `L` or `R` for a
    /// set of levels. The letter is the side that missing cells take.
    nodes: String,
    /// The feature of each branch.
    features: Vec<u32>,
    thresholds: Vec<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    levels: Vec<Box<[u32]>>,
    /// The number of terms in each leaf, left out if all have one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    terms: Vec<usize>,
    /// The output of each term, left out if all are 0.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    outputs: Vec<u32>,
    /// The amount of each term.
    amounts: Vec<f64>,
}

impl Stored {
    fn of(tree: &Tree) -> Self {
        let mut stored = Self::default();
        let mut queue = VecDeque::from([Tree::ROOT]);
        while let Some(node) = queue.pop_front() {
            match &tree.nodes()[node] {
                Node::Leaf(_) => stored.push_leaf(tree.terms(node)),
                Node::Branch { question, left } => {
                    stored.push_branch(question);
                    queue.extend([*left as usize, *left as usize + 1]);
                }
            }
        }
        if stored.terms.iter().all(|&count| count == 1) {
            stored.terms.clear();
        }
        if stored.outputs.iter().all(|&output| output == 0) {
            stored.outputs.clear();
        }
        stored
    }

    fn push_leaf(&mut self, terms: &[Term]) {
        self.nodes.push('.');
        self.terms.push(terms.len());
        self.outputs.extend(terms.iter().map(|term| term.output));
        self.amounts.extend(terms.iter().map(|term| term.amount));
    }

    fn push_branch(&mut self, question: &Question) {
        let side = if question.missing_left { 'l' } else { 'r' };
        self.features.push(question.feature);
        match &question.rule {
            Rule::AtMost(threshold) => {
                self.nodes.push(side);
                self.thresholds.push(*threshold);
            }
            Rule::Among(levels) => {
                self.nodes.push(side.to_ascii_uppercase());
                self.levels.push(levels.clone());
            }
        }
    }

    fn check(&self) -> Result<(), &'static str> {
        let count = |kinds: &str| self.nodes.chars().filter(|&kind| kinds.contains(kind)).count();
        let (leaves, thresholds, sets) = (count("."), count("lr"), count("LR"));
        if leaves + thresholds + sets != self.nodes.len() || leaves != thresholds + sets + 1 {
            return Err("a tree's nodes do not form a tree");
        }
        if self.features.len() != thresholds + sets
            || self.thresholds.len() != thresholds
            || self.levels.len() != sets
        {
            return Err("a tree does not have one feature and one rule for each branch");
        }
        if !self.levels.iter().all(|levels| levels.is_sorted()) {
            return Err("a tree's levels are out of order");
        }
        let terms = if self.terms.is_empty() {
            leaves
        } else {
            self.terms.iter().copied().fold(0, usize::saturating_add)
        };
        if ![0, leaves].contains(&self.terms.len())
            || ![0, terms].contains(&self.outputs.len())
            || self.amounts.len() != terms
        {
            return Err("a tree's amounts do not match its leaves");
        }
        if !self.amounts.iter().all(|amount| amount.abs() <= LARGEST_AMOUNT) {
            return Err("a tree has an amount that is too large");
        }
        Ok(())
    }

    fn into_tree(self) -> Result<Tree, &'static str> {
        self.check()?;
        let output = |term: usize| self.outputs.get(term).copied().unwrap_or(0);
        let amounts = self.amounts.iter().enumerate();
        let terms: Vec<_> =
            amounts.map(|(at, &amount)| Term { output: output(at), amount }).collect();
        let mut terms = terms.as_slice();
        let mut term_counts = self.terms.into_iter();
        let mut features = self.features.into_iter();
        let mut thresholds = self.thresholds.into_iter().map(Rule::AtMost);
        let mut sets = self.levels.into_iter().map(Rule::Among);

        let mut tree = Tree::new();
        for (node, kind) in self.nodes.chars().enumerate() {
            if node >= tree.nodes().len() {
                return Err("a tree has a node with no parent");
            }
            if kind == '.' {
                let own = terms.split_off(..term_counts.next().unwrap_or(1));
                tree.set_leaf(node, own.expect("counted"));
            } else {
                let rule = if kind.is_lowercase() { thresholds.next() } else { sets.next() };
                let question = Question {
                    feature: features.next().expect("counted"),
                    rule: rule.expect("counted"),
                    missing_left: kind.eq_ignore_ascii_case(&'l'),
                };
                tree.split(node, question);
            }
        }
        tree.shrink_to_fit();
        Ok(tree)
    }
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::of(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Stored::deserialize(deserializer)?.into_tree().map_err(de::Error::custom)
    }
}

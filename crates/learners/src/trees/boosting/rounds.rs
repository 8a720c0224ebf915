//! The rounds of boosting. Each adds a tree to every output.

use std::sync::Mutex;

use nestcv_core::{Context, Prediction, Result};
use rayon::prelude::*;

use super::bins::BinnedTable;
use super::grow::Grower;
use super::loss::Loss;
use super::partition::RoundRows;
use super::settings::RoundSettings;
use super::sums::{Layout, MOST_ROWS_IN_ONE_WORD};
use crate::trees::draws::Draws;
use crate::trees::tree::Tree;

/// What is boosted: a loss, and a table for each of its outputs.
pub(super) struct Objective<'a> {
    pub(super) loss: &'a Loss,
    pub(super) tables: Vec<BinnedTable<'a>>,
    /// The number of rows to predict, whose bins follow the training rows'.
    pub(super) new_rows: usize,
}

/// What is wanted of the rounds.
pub(super) enum Wanted<'w> {
    /// Each output's trees.
    Trees(&'w mut [Vec<Tree>]),
    /// After each round, a call with the rounds so far and a way to predict the new rows.
    Predictions(&'w mut dyn FnMut(usize, &dyn Fn() -> Prediction)),
}

impl Objective<'_> {
    pub(super) fn boost(
        &self,
        settings: RoundSettings,
        rounds: usize,
        wanted: Wanted,
        cx: &Context,
    ) -> Result<()> {
        if self.loss.has_unit_hessians() || self.loss.rows() <= MOST_ROWS_IN_ONE_WORD {
            self.boost_in::<1>(settings, rounds, wanted, cx)
        } else {
            self.boost_in::<2>(settings, rounds, wanted, cx)
        }
    }

    fn boost_in<const WORDS: usize>(
        &self,
        settings: RoundSettings,
        rounds: usize,
        mut wanted: Wanted,
        cx: &Context,
    ) -> Result<()> {
        let (loss, rows) = (self.loss, self.loss.rows());
        let layout = Layout::<WORDS>::new(rows, loss.has_unit_hessians());
        let new_grower = || Grower::new(settings, layout, rows, self.tables[0].features.len());
        // There are only ever as many growers as trees that grow at once.
        let idle_growers = Mutex::new(Vec::new());
        let wants_trees = matches!(wanted, Wanted::Trees(_));

        let mut scores = vec![vec![0.0; rows + self.new_rows]; loss.outputs()];
        for round in 0..rounds {
            let draws = Draws::new(settings.seed).branch(round);
            let sample = RoundRows::draw(settings.sampled_rows, rows, rows + self.new_rows, draws);
            let normalizers = loss.normalizers(&scores);
            let add_tree = |(output, scores): (usize, &mut Vec<f64>)| {
                let idle = idle_growers.lock().expect("not poisoned").pop();
                let mut grower = idle.unwrap_or_else(new_grower);
                loss.derive(output, scores, &normalizers, &mut grower.derivatives);
                if settings.ties.follow_scikit_learn() {
                    grower.derivatives.round_to_single();
                }
                grower.grow(&self.tables[output], &sample, draws.branch(output), cx)?;
                grower.add_to(scores);
                let tree = wants_trees.then(|| grower.tree());
                idle_growers.lock().expect("not poisoned").push(grower);
                Ok(tree)
            };
            let grown: Vec<_> =
                scores.par_iter_mut().enumerate().map(add_tree).collect::<Result<_>>()?;
            match &mut wanted {
                Wanted::Trees(outputs) => {
                    for (trees, tree) in outputs.iter_mut().zip(grown) {
                        trees.extend(tree);
                    }
                }
                Wanted::Predictions(report) => report(round + 1, &|| {
                    let sums: Vec<_> = scores.iter().map(|scores| &scores[rows..]).collect();
                    loss.link.predict(&sums)
                }),
            }
        }
        Ok(())
    }
}

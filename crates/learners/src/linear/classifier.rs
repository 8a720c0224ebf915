//! Fitting and sweeping for the classifiers that follow a [path](super::path) of penalties.

use ndarray::aview1;
use nestcv_core::{Context, Dataset, Emit, Features, Learner, Moments, Output, Result};
use rayon::prelude::*;

use super::model::LinearModel;
use super::path::{DesignMatrix, Intercept, Solution};
use super::row_space::RowSpace;
use crate::chain::{Chain, chains};
use crate::input::{check_sparse_training, check_table};
use crate::output::{class_margins, class_prediction, finite};

/// All that decides how the features are laid out for a candidate.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Layout {
    pub(super) has_l1: bool,
    pub(super) intercept: Intercept,
}

/// Gets a candidate's position, its C as a number if that can be relative, and its solution.
pub(super) type Found<'a> = dyn FnMut(usize, Option<f64>, Solution) + 'a;

/// A linear classifier whose candidates warm-start each other.
pub(super) trait PathClassifier: Learner {
    fn layout(&self) -> Layout;

    /// Whether two candidates of one layout differ in little but the strength of their penalty.
    fn shares_path_with(&self, other: &Self) -> bool;

    /// Solves candidates that share a path.
    fn walk(
        candidates: &[&Self],
        rows: &LabelledRows,
        design: &DesignMatrix,
        found: &mut Found,
    ) -> Result<()>;
}

pub(super) fn fit<L: PathClassifier>(
    learner: &L,
    train: &Dataset,
    cx: &Context,
) -> Result<LinearModel> {
    learner.validate(train.task())?;
    check_sparse_training(train)?;
    let rows = LabelledRows::new(train, learner.layout(), cx);
    let row_space = rows.row_space(1, &train.features().subset(&[]))?;
    let design = rows.design(&row_space)?;
    let mut solved = None;
    L::walk(&[learner], &rows, &design, &mut |_, c, solution| solved = Some((c, solution)))?;
    let (c, solution) = solved.expect("the path has one candidate");
    let mut coefficients = solution.coefficients(design.width());
    let mut intercepts = solution.intercepts;
    if let Some(row_space) = &row_space {
        coefficients = row_space.expand(coefficients, cx)?;
        intercepts =
            (&aview1(&intercepts) - coefficients.dot(&aview1(&rows.moments.mean))).to_vec();
    }
    let mut model =
        LinearModel::for_classes(coefficients, intercepts, train.target(), learner.output());
    if let Some(c) = c {
        model = model.with_resolved("c", c);
    }
    Ok(model.with_converged(solution.converged))
}

pub(super) fn sweep<L: PathClassifier>(
    grid: &[L],
    train: &Dataset,
    x: &Features,
    cx: &Context,
    emit: &Emit,
) -> Result<()> {
    let mut waiting =
        chains(grid, train.task(), emit, |a, b| a.layout() == b.layout() && a.shares_path_with(b));
    check_sparse_training(train)?;
    check_table(x, train.ncols())?;
    while let Some(first) = waiting.first().map(|chain| chain.candidates[0]) {
        let is_alike = |chain: &mut Chain<L>| chain.candidates[0].layout() == first.layout();
        let chains: Vec<_> = waiting.extract_if(.., is_alike).collect();
        let rows = LabelledRows::new(train, first.layout(), cx);
        let row_space = rows.row_space(chains.iter().map(|chain| chain.places.len()).sum(), x)?;
        let design = rows.design(&row_space)?;
        let predict =
            if first.output() == Output::Margins { class_margins } else { class_prediction };
        chains.into_par_iter().try_for_each(|chain| {
            chain.run(emit, |emit| {
                L::walk(&chain.candidates, &rows, &design, &mut |at, _, solution| {
                    let outputs = match &row_space {
                        Some(space) => solution.outputs(space.new_rows.view()),
                        None => solution.outputs_of(x),
                    };
                    let prediction = predict(outputs.view(), &rows.seen);
                    emit(at, finite(prediction.with_converged(solution.converged)));
                })
            })
        })?;
    }
    Ok(())
}

/// A training set with its classes counted, which all candidates of one layout share.
pub(super) struct LabelledRows<'a> {
    pub(super) train: &'a Dataset,
    layout: Layout,
    /// About the columns' means or, if the intercept is penalised, about 0.
    moments: Moments,
    /// The training rows of each class of the dataset, and whether there are any.
    pub(super) counts: Vec<usize>,
    pub(super) seen: Vec<bool>,
    pub(super) cx: &'a Context,
}

impl<'a> LabelledRows<'a> {
    fn new(train: &'a Dataset, layout: Layout, cx: &'a Context) -> Self {
        let counts = train.target().class_counts();
        let seen = counts.iter().map(|&count| count > 0).collect();
        let mut moments = train.moments();
        // Centring moves the intercept, so it changes a model that is charged for that.
        if layout.intercept != Intercept::Free {
            for (squares, mean) in moments.squares.iter_mut().zip(&mut moments.mean) {
                *squares += train.nrows() as f64 * *mean * *mean;
                *mean = 0.0;
            }
        }
        Self { train, layout, moments, counts, seen, cx }
    }

    fn row_space(&self, candidates: usize, x: &Features) -> Result<Option<RowSpace<'_>>> {
        let (features, outputs) = (self.train.features(), candidates * (self.counts.len() - 1));
        let suits = !self.layout.has_l1 && RowSpace::pays(features, outputs);
        let suits = suits && x.check_dense().is_ok();
        suits.then(|| RowSpace::new(features, &self.moments, x, self.cx)).transpose()
    }

    fn design<'b>(&'b self, row_space: &'b Option<RowSpace>) -> Result<DesignMatrix<'b>> {
        let (features, moments) = (self.train.features(), &self.moments);
        let design = match row_space {
            Some(row_space) => row_space.design(),
            None if self.layout.has_l1 => {
                DesignMatrix::for_few_columns(features, moments, self.cx)?
            }
            None => DesignMatrix::for_all_columns(features, moments),
        };
        Ok(design.with_intercept(self.layout.intercept))
    }
}

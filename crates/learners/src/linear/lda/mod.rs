//! Linear discriminant analysis takes each class to be normal, with its own mean and a common
//! covariance `Σ`. The log-odds of one class against another are then linear in the features, with
//! weights of `Σ⁻¹` times the difference of their means.
//!
//! `Σ` is the pooled covariance within the classes, shrunk towards a multiple of the identity
//! (Friedman, 1989). `within` solves for a given shrinkage, `ledoit_wolf` chooses one, and `always`
//! spares the columns that are always kept.

mod always;
mod discriminants;
mod ledoit_wolf;
mod shrinkage;
mod within;

use ndarray::{ArrayView2, aview1};
use nestcv_core::catalog::{
    Competes, Cost, DefaultGrid, Effort, Family, Needs, ParamSpec, Settings, Shape,
};
use nestcv_core::{Context, Dataset, Description, Emit, Learner, Output, Result, Task};
use nestcv_numeric::linalg::product;

use self::discriminants::Discriminants;
pub use self::shrinkage::Shrinkage;
use crate::chain::chains;
use crate::input::{check_rows, check_task, check_training};
use crate::linear::model::LinearModel;
use crate::methods;
use crate::output::{class_prediction, classes_seen, finite};

pub(crate) static LDA: Family = Family {
    name: "lda",
    tasks: &[Task::Classification],
    params: &[ParamSpec::new("shrinkage").cheap()],
    make: |all| Settings::learners(all, Lda::from_settings),
    needs: Needs::ScaledNumbers,
    default_grids,
    cost,
    competes,
    saved_as: LinearModel::KIND,
    load: |saved, features, classes| Ok(Box::new(LinearModel::load(saved, features, classes)?)),
};

/// On spectra it finds faint directions that the other families miss. The study of defaults shows no
/// gain on tables that are not wide.
fn competes(shape: &Shape) -> Competes {
    if shape.columns > shape.rows { Competes::Yes } else { Competes::OnRequest }
}

/// Without shrinkage, a wide table loses the very directions in which the classes part most cleanly.
fn default_grids(shape: &Shape, _: Effort) -> Vec<DefaultGrid> {
    let none = if 2 * shape.encoded_columns < shape.rows { ",0" } else { "" };
    vec![DefaultGrid::new(format!(
        "shrinkage=1,0.99,0.9,0.7,0.5,0.3,0.1,0.03,0.01,1e-3,1e-4,1e-5,1e-6{none}"
    ))]
}

/// The products of the columns or of the rows, whichever are fewer, serve every shrinkage.
fn cost(shape: &Shape, all: &[Settings]) -> Result<Cost> {
    let (cells, side) = (shape.encoded_cells(), shape.rows.min(shape.encoded_columns) as f64);
    let outputs = shape.outputs() * all.len() as f64;
    let fitting = cells * (8e-9 + 4e-11 * side) + 1e-10 * side.powi(3);
    let scoring = outputs * (1e-10 * cells + 2e-8 * shape.rows as f64);
    Ok(Cost { seconds: fitting + scoring, bytes: 16.0 * cells + 24.0 * side * side })
}

/// Linear discriminant analysis, with a covariance that can be shrunk.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::{Lda, Shrinkage};
///
/// let x = array![[1.0, 0.0], [2.0, 1.0], [8.0, 1.0], [9.0, 0.0]];
/// let train = Dataset::classification(x, ["a", "a", "b", "b"])?;
/// for lda in [Lda::new(0.1), Lda::new(Shrinkage::Auto)] {
///     let model = lda.fit(&train, &Context::new())?;
///     assert_eq!(model.predict(array![[0.0, 0.5], [7.0, 0.5]].view())?.labels(), Some(&[0, 1][..]));
/// }
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Lda {
    shrinkage: Shrinkage,
}

impl Lda {
    /// With this shrinkage: a share from 0 to 1, or [`Shrinkage::Auto`].
    pub fn new(shrinkage: impl Into<Shrinkage>) -> Self {
        Self { shrinkage: shrinkage.into() }
    }

    fn from_settings(settings: &Settings) -> Result<Self> {
        let mut lda = Self::new(0.0);
        settings.read("shrinkage", &mut lda.shrinkage)?;
        Ok(lda)
    }
}

impl Learner for Lda {
    type Model = LinearModel;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<LinearModel> {
        self.validate(train.task())?;
        check_training(train)?;
        let mut model = None;
        Discriminants::new(train)?.solve(
            &[self.shrinkage],
            cx,
            &mut |_, weights, intercepts| {
                let (weights, output) = (weights.to_owned(), Output::Probabilities);
                model = Some(LinearModel::for_classes(weights, intercepts, train.target(), output));
            },
        )?;
        Ok(model.expect("there is one shrinkage"))
    }

    fn sweep(
        grid: &[Self],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        let chains =
            chains(grid, train.task(), emit, |a, b| a.shrinkage.shares_work_with(b.shrinkage));
        check_training(train)?;
        check_rows(x, train.ncols())?;
        if chains.is_empty() {
            return Ok(());
        }
        let discriminants = Discriminants::new(train)?;
        let seen = classes_seen(train.target());
        for chain in chains {
            let shrinkages: Vec<_> = chain.candidates.iter().map(|lda| lda.shrinkage).collect();
            chain.run(emit, |emit| {
                discriminants.solve(&shrinkages, cx, &mut |at, weights, intercepts| {
                    let outputs = product(x, weights.t()) + aview1(&intercepts);
                    emit(at, finite(class_prediction(outputs.view(), &seen)));
                })
            })?;
        }
        Ok(())
    }

    fn describe(&self) -> Description {
        Description::new(LDA.name).known_as(methods::LDA).with(self.shrinkage.param())
    }

    fn validate(&self, task: Task) -> Result<()> {
        check_task(LDA.name, Task::Classification, task)?;
        self.shrinkage.validate()
    }

    /// Its probabilities are not fitted to the labels, and with many features nearly all are 0 or 1.
    /// So they need calibrating as votes do.
    fn gives_votes(&self) -> bool {
        true
    }
}

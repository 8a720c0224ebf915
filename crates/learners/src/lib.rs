//! Linear models, nearest neighbours, SVMs and trees that share work across a grid.
//!
//! Each learner minimises the objective that scikit-learn's does, or for Cox's model glmnet's.

mod amount;
mod chain;
mod class_weight;
mod input;
mod knn;
mod linear;
mod methods;
mod origin;
mod output;
mod svm;
mod trees;

pub use amount::Amount;
pub use class_weight::ClassWeight;
pub use knn::{Distance, Knn, KnnModel, Weights};
pub use linear::{
    Cox, CoxModel, ElasticNet, Lda, LinearModel, LinearSvc, Logistic, MarginLoss, Pls, Ridge,
    RidgeClassifier, Shrinkage, TiedTimes,
};
pub use nestcv_core::catalog::Family;
pub use nestcv_core::{
    Column, Context, Dataset, Description, Emit, Error, ErrorKind, Features, Learner, Model,
    Output, Param, PerClass, Prediction, Raw, Result, Saved, Target, Task, Value, ndarray,
};
pub use svm::{Kernel, Svc, SvmModel, Svr};
pub use trees::boosting::{Boosting, BoostingModel, Ties};
pub use trees::forest::{
    Cart, Criterion, DecisionTree, ExtraTrees, Forest, ForestModel, Weighting,
};
pub use trees::{MaxFeatures, RowCount};

/// The built-in families, simplest first, since the earlier default family wins a tie.
pub static FAMILIES: &[&Family] = &[
    &linear::RIDGE,
    &linear::ENET,
    &linear::LASSO,
    &linear::LOGISTIC,
    &linear::RIDGE_CLASSIFIER,
    &linear::LINEAR_SVC,
    &linear::PLS,
    &linear::LDA,
    &linear::COX,
    &knn::KNN,
    &svm::SVC,
    &svm::SVR,
    &trees::forest::TREE,
    &trees::forest::CART,
    &trees::forest::FOREST,
    &trees::forest::EXTRA_TREES,
    &trees::boosting::BOOSTING,
];

/// Restores a model that one of this crate's learners fitted.
///
/// The state must suit that many `features` and `classes` (`None` for regression), and is checked
/// throughout, so a damaged file gives an error here and never a panic later.
///
/// The state does not say which class is positive, so a logistic model of two classes comes back
/// signed for the later one. [`LinearModel::with_positive`] changes that.
pub fn load_model(
    saved: &Saved,
    features: usize,
    classes: Option<usize>,
) -> Result<Box<dyn Model>> {
    let Some(family) = FAMILIES.iter().find(|family| family.saved_as == saved.kind()) else {
        let problem = format!("{:?} is not a known kind of model", saved.kind());
        let remedy = "load it with the program that saved it";
        return Err(Error::new(ErrorKind::InvalidFile, problem, remedy));
    };
    (family.load)(saved, features, classes)
}

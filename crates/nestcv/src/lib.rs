#![doc = include_str!("../README.md")]

pub mod model_file;
pub mod spec;

pub use ndarray;
pub use nestcv_core::{
    Classes, Column, ColumnRole, Context, CumulativeHazard, Dataset, Description, Emit,
    EmitMapping, Equation, Error, ErrorKind, EventColumn, Features, IntoMatrix, IntoValues,
    KaplanMeier, KaplanMeierStep, Learner, LeftOut, LevelWeights, Linear, Mapping, Method, Model,
    Moments, Notation, Output, Param, PerClass, Prediction, Provenance, Raw, Reference, Result,
    Rows, RunSetting, Saved, Scaling, Side, Split, Subgroups, SurvivalCurves, Target, Task,
    Transform, Value, check_sweep, limits, printable,
};
pub use nestcv_folds as folds;
pub use nestcv_learners as learners;
pub use nestcv_metrics as metrics;
pub use nestcv_nested as nested;
pub use nestcv_prep as prep;
#[cfg(feature = "report")]
pub use nestcv_report as report;
pub use nestcv_search as search;
#[cfg(feature = "table")]
pub use nestcv_table as table;

/// All that most programs need, learners and steps of their own included: `use nestcv::prelude::*;`.
pub mod prelude {
    pub use ndarray::ArrayView2;
    pub use nestcv_core::{
        Column, Context, Dataset, Description, Emit, EmitMapping, Error, Features, Learner,
        Mapping, Model, Output, Param, Prediction, Raw, Result, Rows, Saved, Side, Split,
        Subgroups, Target, Task, Transform,
    };
    pub use nestcv_folds::{
        Forward, GroupKFold, HoldOut, KFold, LeaveOneGroupOut, LeaveOneOut, Predefined,
        ShuffleSplit, Splitter, StratifiedGroupKFold, StratifiedKFold,
    };
    pub use nestcv_learners::{
        Amount, Boosting, Cart, ClassWeight, Cox, CoxModel, Criterion, DecisionTree, Distance,
        ElasticNet, ExtraTrees, Forest, Kernel, Knn, Lda, LinearModel, LinearSvc, Logistic,
        MaxFeatures, Pls, Ridge, RidgeClassifier, Shrinkage, Svc, Svr, TiedTimes, Weights,
    };
    pub use nestcv_metrics::{
        Accuracy, AveragePrecision, BalancedAccuracy, Brier, CIndex, Direction, F1, FnMetric,
        LogLoss, Mae, Mcc, Metric, Mse, PartialLikelihood, Precision, R2, Recall, Rmse, RocAuc,
        Specificity, UnoC,
    };
    pub use nestcv_nested::{Evaluator, IntervalMethod, NestedCv, NestedResult, Scheme};
    pub use nestcv_prep::{Impute, OneHot, Pca, SelectBest, Standardize};
    pub use nestcv_search::{Pipeline, Search, Selection, Space, Steps, Threshold};

    pub use crate::spec::SpaceSpec;
}

/// Runs the Rust in the manual, and in the READMEs of the crates beneath this one.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/library.md")]
#[doc = include_str!("../../../docs/metrics.md")]
#[doc = include_str!("../../../docs/report.md")]
#[doc = include_str!("../../../docs/splitters.md")]
#[doc = include_str!("../../../docs/survival.md")]
#[doc = include_str!("../../../docs/validation.md")]
#[doc = include_str!("../../core/README.md")]
#[doc = include_str!("../../learners/README.md")]
#[doc = include_str!("../../prep/README.md")]
struct Manual;

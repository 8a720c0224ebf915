//! The native half of the `nestcv` Python package. `nestcv/_native.pyi` declares what it exports.
#![cfg(feature = "extension")]

mod arrays;
mod catalog;
mod command;
mod covariates;
mod evaluate;
mod follow_up;
mod frames;
mod metrics;
mod model;
mod nested;
mod objects;
mod options;
mod outputs;
mod progress;
mod refit;
mod results;
mod run;
mod samples;
mod search;
mod session;
mod sources;
mod space;
mod splitters;
mod sweep;
mod table;
mod times;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::catalog::{Declaration, catalog};
    #[pymodule_export]
    use crate::command::command;
    #[pymodule_export]
    use crate::covariates::{fit_confounds, remove_confounds};
    #[pymodule_export]
    use crate::evaluate::{
        Evaluation, ReadCohort, evaluate_model, evaluate_prediction, positive_of,
    };
    #[pymodule_export]
    use crate::follow_up::read_follow_up;
    #[pymodule_export]
    use crate::frames::ReadFrame;
    #[pymodule_export]
    use crate::metrics::built_in_metrics;
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::nested::{nested_cv, plan, run_jobs};
    #[pymodule_export]
    use crate::refit::refit;
    #[pymodule_export]
    use crate::results::Findings;
    #[pymodule_export]
    use crate::samples::{
        match_samples, non_samples, refuse_disagreement, refuse_misturned, refuse_repeated_samples,
    };
    #[pymodule_export]
    use crate::search::{Search, Trial, check_candidates, check_design, grade, rank};
    #[pymodule_export]
    use crate::session::Error;
    #[pymodule_export]
    use crate::sweep::{Sweep, Sweeper};
    #[pymodule_export]
    use crate::times::read_times;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MAX_CURVE_TIMES: usize = nestcv::SurvivalCurves::MOST_TIMES;
    #[pymodule_export]
    const MAX_LEVELS: usize = nestcv::limits::LEVELS.most;
    #[pymodule_export]
    const MAX_MAGNITUDE: f64 = nestcv::limits::MAGNITUDE;
}

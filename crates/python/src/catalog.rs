//! The built-in families and steps, as Rust declares them.

use nestcv::learners::FAMILIES;
use nestcv::prep::STEPS;
use pyo3::prelude::*;

/// A family or a step.
#[pyclass(frozen, get_all, module = "nestcv._native")]
pub(crate) struct Declaration {
    name: &'static str,
    params: Vec<&'static str>,
    /// What a family predicts. A step predicts nothing.
    tasks: Vec<String>,
}

/// Every family, and then every step.
#[pyfunction]
pub(crate) fn catalog() -> Vec<Declaration> {
    let families = FAMILIES.iter().map(|family| Declaration {
        name: family.name,
        params: family.params.iter().map(|param| param.name).collect(),
        tasks: family.tasks.iter().map(ToString::to_string).collect(),
    });
    let steps = STEPS.iter().map(|step| Declaration {
        name: step.name,
        params: step.params.iter().map(|param| param.name).collect(),
        tasks: Vec::new(),
    });
    families.chain(steps).collect()
}

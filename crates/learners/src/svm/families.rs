//! The declarations of the two learners.

use nestcv_core::catalog::{
    Competes, Cost, DefaultGrid, Effort, Family, Needs, ParamSpec, Settings, Shape,
};
use nestcv_core::{Result, Task};

use super::learners::{Svc, Svr};
use super::model::SvmModel;

const GAMMAS: [f64; 7] = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0];

pub(crate) static SVC: Family = Family {
    name: "svc",
    tasks: &[Task::Classification],
    params: &[
        ParamSpec::new("c").cheap(),
        ParamSpec::new("gamma"),
        ParamSpec::new("kernel"),
        ParamSpec::new("class_weight"),
        ParamSpec::new("degree").whole(),
        ParamSpec::new("coef0"),
        ParamSpec::new("tol"),
        ParamSpec::new("max_iter").whole(),
        ParamSpec::new("cache_size"),
    ],
    make: |all| Settings::learners(all, Svc::from_settings),
    needs: Needs::ScaledNumbers,
    default_grids: |_, effort| vec![default_grid(effort, "")],
    cost,
    competes: |_| Competes::Yes,
    saved_as: SvmModel::KIND,
    load: |saved, features, classes| Ok(Box::new(SvmModel::load(saved, features, classes)?)),
};

pub(crate) static SVR: Family = Family {
    name: "svr",
    tasks: &[Task::Regression],
    params: &[
        ParamSpec::new("c").cheap(),
        ParamSpec::new("gamma"),
        ParamSpec::new("kernel"),
        ParamSpec::new("epsilon"),
        ParamSpec::new("degree").whole(),
        ParamSpec::new("coef0"),
        ParamSpec::new("tol"),
        ParamSpec::new("max_iter").whole(),
        ParamSpec::new("cache_size"),
    ],
    make: |all| Settings::learners(all, Svr::from_settings),
    needs: Needs::ScaledNumbers,
    default_grids: |_, effort| {
        vec![DefaultGrid::new(default_grid(effort, "*sd").text + " epsilon=0.1*sd")]
    },
    cost,
    competes: |_| Competes::Yes,
    saved_as: SvmModel::KIND,
    load: |saved, features, classes| Ok(Box::new(SvmModel::load(saved, features, classes)?)),
};

/// Values of C in the given unit, and of gamma. The largest of both take the longest.
fn default_grid(effort: Effort, unit: &str) -> DefaultGrid {
    let (c, gamma): (&[f64], &[f64]) = match effort {
        Effort::Full if unit.is_empty() => {
            (&[0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0], &GAMMAS)
        }
        Effort::Full => (&[0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0], &GAMMAS),
        Effort::Reduced => (&[0.3, 1.0, 3.0, 10.0, 30.0], &[0.01, 0.03, 0.1, 0.3, 1.0]),
        Effort::Least => (&[1.0, 3.0, 10.0], &[0.1, 0.3, 1.0]),
    };
    let list = |values: &[f64], unit: &str| {
        values.iter().map(|value| format!("{value}{unit}")).collect::<Vec<_>>().join(",")
    };
    DefaultGrid::new(format!("c={} gamma={}", list(c, unit), list(gamma, "*scale")))
}

/// One kernel serves a path of C. With many classes, most of the time goes to their many pairs.
fn cost(shape: &Shape, all: &[Settings]) -> Result<Cost> {
    let (rows, cells) = (shape.rows as f64, shape.encoded_cells());
    let solving = 6e-9 * rows * rows + 1.5e-8 * rows * shape.outputs().powi(2);
    let seconds = 6e-12 * rows * cells + solving * (0.2 + 0.1 * all.len() as f64);
    Ok(Cost { seconds, bytes: 16.0 * cells + (8.0 * rows * rows).min(2e8) })
}

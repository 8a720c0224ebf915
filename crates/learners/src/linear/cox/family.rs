//! What the rest of nestcv knows of `cox`.

use nestcv_core::catalog::{
    Competes, Cost, DefaultGrid, Effort, Family, Needs, ParamSpec, Settings, Shape,
};
use nestcv_core::{Result, Task};

use super::learner::Cox;
use super::model::CoxModel;

pub(crate) static COX: Family = Family {
    name: "cox",
    tasks: &[Task::Survival],
    params: &[
        ParamSpec::new("alpha").cheap(),
        ParamSpec::new("l1_ratio"),
        ParamSpec::new("ties"),
        ParamSpec::new("tol"),
        ParamSpec::new("max_iter").whole(),
    ],
    make: |all| Settings::learners(all, Cox::from_settings),
    needs: Needs::ScaledNumbers,
    default_grids,
    cost,
    competes: |_| Competes::Yes,
    saved_as: CoxModel::KIND,
    load: |saved, features, classes| Ok(Box::new(CoxModel::load(saved, features, classes)?)),
};

fn has_l1(settings: &Settings) -> bool {
    !matches!(settings.get("l1_ratio"), Ok(Some(0.0)))
}

/// The lasso suits a few strong predictors, and ridge many weak ones.
fn default_grids(shape: &Shape, effort: Effort) -> Vec<DefaultGrid> {
    // With more features than rows, a weak penalty only puts the training rows in order.
    let (lasso, ridge) = if shape.encoded_columns >= shape.rows || effort < Effort::Full {
        ("log:1..0.05:14", "log:1..1e-4:13")
    } else {
        ("log:1..1e-3:19", "log:0.1..1e-6:16")
    };
    vec![
        DefaultGrid { text: format!("l1_ratio=1 alpha={lasso}*max"), is_for: has_l1 },
        DefaultGrid {
            text: format!("l1_ratio=0 alpha={ridge}*max"),
            is_for: |settings| !has_l1(settings),
        },
    ]
}

/// Each penalty takes a few passes over the cells and the risk sets, and now and then a Hessian.
fn cost(shape: &Shape, all: &[Settings]) -> Result<Cost> {
    let (cells, side) = (shape.encoded_cells(), shape.rows.min(shape.encoded_columns) as f64);
    let steps = 0.2 + all.len() as f64 / 20.0;
    if let Some(cost) = shape.sparse_cost(steps * 1500.0) {
        return Ok(cost);
    }
    let passes = cells * (1e-8 + 8e-11 * side) + 1e-6 * shape.rows as f64;
    Ok(Cost { seconds: steps * passes, bytes: 12.0 * cells + 128.0 * shape.rows as f64 })
}

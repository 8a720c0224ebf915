//! Newton steps by coordinate descent (Friedman, Hastie and Tibshirani, 2010), for when too many
//! coefficients are away from 0 to factor their Hessian.

use nestcv_core::Result;

use super::kernels::{add_columns, dot, zip_with};
use super::sparse::{Moving, WorkingSet};
use super::{Penalty, Problem, row, row_mut};

/// The most passes over the moving variables in one step.
const MOST_PASSES: usize = 50;

/// The values of the working set near the minimum of the loss's quadratic model plus the penalty.
/// Counts its passes in `passes`.
pub(super) fn descend(
    problem: &Problem,
    set: &WorkingSet,
    moving: &Moving,
    penalty: Penalty,
    passes: &mut f64,
) -> Result<Vec<f64>> {
    let (point, rows) = (&set.point, problem.design.rows());
    let places: Vec<_> =
        moving.free.iter().copied().chain(moving.entering.iter().map(|e| e.0)).collect();
    let variables: Vec<_> = places.iter().map(|&i| set.variables[i]).collect();
    let groups = problem.groups(&variables);
    let (mut cells, mut shift) = (vec![0.0; rows], vec![0.0; rows]);
    let curvature_of = |variable: &super::Variable| {
        let column = problem.design.column(variable.column);
        zip_with(&mut cells, column, row(&point.curvatures, variable.output), |to, x, w| {
            *to = x * w
        });
        dot(&cells, column).max(f64::MIN_POSITIVE)
    };
    let curvatures: Vec<f64> = variables.iter().map(curvature_of).collect();

    let mut values = set.values.clone();
    // The model's residuals at `values`.
    let mut residuals = point.residuals.clone();
    let mut changes = Vec::new();
    for _ in 0..MOST_PASSES {
        problem.cx.check()?;
        *passes += 1.0;
        let mut worst = 0.0_f64;
        for (output, group) in groups.iter().enumerate() {
            let (own, weights) = (row_mut(&mut residuals, output), row(&point.curvatures, output));
            changes.clear();
            for (&k, &column) in group.places.iter().zip(&group.columns) {
                let (Penalty { l1, l2 }, value) =
                    (problem.penalty_on(variables[k], penalty), &mut values[places[k]]);
                let pull = curvatures[k] * *value - dot(column, own);
                let best = (pull.abs() - l1).max(0.0).copysign(pull) / (curvatures[k] + l2);
                let change = best - std::mem::replace(value, best);
                if change != 0.0 {
                    zip_with(own, column, weights, |residual, x, w| *residual += change * x * w);
                    worst =
                        worst.max(change.abs() * (curvatures[k] + l2) / moving.allowed[places[k]]);
                    changes.push((column, [change]));
                }
            }
            if groups.len() > 1 {
                shift.fill(0.0);
                add_columns([&mut shift], 0, &changes);
                for other in (0..groups.len()).filter(|&other| other != output) {
                    problem.loss.coupling(point, [output, other], 0..rows, &mut cells);
                    zip_with(row_mut(&mut residuals, other), &shift, &cells, |r, x, w| *r += x * w);
                }
            }
        }
        if worst <= (0.05 * moving.worst).max(0.5) {
            break;
        }
    }
    Ok(values)
}

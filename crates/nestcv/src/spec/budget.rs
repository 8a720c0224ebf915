//! Fits the default families and grids to the time that a table is worth.

use nestcv_core::Result;
use nestcv_core::catalog::{Competes, Effort, Family, Shape};
use nestcv_learners::FAMILIES;
use nestcv_nested::{Note, NoteKind};

use super::defaults::FamilyGrid;
use super::syntax::Line;

/// The share of the rows in an inner training set, with ten outer and five inner folds.
const TRAINING_SHARE: f64 = 0.9 * 0.8;

/// The seconds for one sweep of all default grids. A default run has about 60 sweeps, so on two
/// cores these make 5, 35 and 100 seconds.
fn budget(shape: &Shape) -> f64 {
    let cells = shape.rows as f64 * shape.columns as f64;
    if shape.rows <= 600 && cells <= 3e4 && shape.classes <= 5 {
        0.17
    } else if shape.rows <= 10_000 && shape.classes <= 20 && cells <= 5e6 {
        1.15
    } else {
        3.3 * (cells / 4e6).max(1.0)
    }
}

/// The families that suit the table and its budget, and a note on those that were left out.
pub(super) fn default_models(shape: &Shape) -> Result<(Vec<FamilyGrid>, Option<Note>)> {
    let (mut models, mut left_out) = (Vec::new(), Vec::new());
    for &family in FAMILIES.iter().filter(|family| family.tasks.contains(&shape.task)) {
        match (family.competes)(shape) {
            Competes::Yes => models.push(FamilyGrid::new(family, Line::parse("", family.params)?)),
            Competes::NotHere(reason) => left_out.push(format!("{}, as {reason}", family.name)),
            Competes::OnRequest => {}
        }
    }
    for family in economize(&mut models, shape)? {
        left_out.push(format!("{}, as it is slow on a table of this size", family.name));
    }
    let message = format!("Left out of the default families: {}.", left_out.join("; "));
    Ok((models, (!left_out.is_empty()).then(|| Note::new(NoteKind::FamiliesLeftOut, message))))
}

/// Gives a family that was named the largest default grid that the budget allows it alone.
pub(super) fn fitted_alone(mut model: FamilyGrid, shape: &Shape) -> FamilyGrid {
    if model.typed.axes.contains_key(model.family.params[0].name) {
        return model;
    }
    // A line that cannot be listed, such as one for a random search, keeps the full grid.
    while seconds(&model, shape).is_ok_and(|seconds| seconds > budget(shape)) && lower(&mut model) {
    }
    model
}

/// Lowers the effort of the costliest family until all fit the budget, and gives the families that
/// had to go. The first and the last always stay: a linear model, and the strongest of the rest.
fn economize(models: &mut Vec<FamilyGrid>, shape: &Shape) -> Result<Vec<&'static Family>> {
    let mut left_out = Vec::new();
    loop {
        let costs: Vec<f64> = models.iter().map(|it| seconds(it, shape)).collect::<Result<_>>()?;
        let may_go = |index: usize| index > 0 && index + 1 < models.len();
        // Nothing is gained by cutting a family that takes next to none of the time.
        let may_be_cut = |&index: &usize| {
            (models[index].effort > Effort::Least || may_go(index))
                && costs[index] > 0.1 * budget(shape)
        };
        let costliest =
            (0..models.len()).filter(may_be_cut).max_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        let is_over = costs.iter().sum::<f64>() > budget(shape);
        let Some(index) = costliest.filter(|_| is_over) else { return Ok(left_out) };
        if !lower(&mut models[index]) {
            left_out.push(models.remove(index).family);
        }
    }
}

/// Whether there was a lower effort to go to.
fn lower(model: &mut FamilyGrid) -> bool {
    model.effort = match model.effort {
        Effort::Full => Effort::Reduced,
        Effort::Reduced => Effort::Least,
        Effort::Least => return false,
    };
    true
}

fn seconds(model: &FamilyGrid, shape: &Shape) -> Result<f64> {
    let settings = model.settings(shape, Line::combinations)?;
    Ok(model.family.cost_of(&shape.with_share_of_rows(TRAINING_SHARE), &settings)?.seconds)
}

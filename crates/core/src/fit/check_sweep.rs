use std::sync::Mutex;

use ndarray::ArrayView2;

use crate::{Context, Dataset, Error, Learner, Model, Prediction, Result, SurvivalCurves};

/// Checks that [`Learner::sweep`] gives, once for each candidate, what fitting and predicting do.
///
/// Values, risk scores, probabilities and margins may differ by `tolerance`. Labels must be equal,
/// except in rows where the two classes are that close to a tie. A candidate that fails must fail
/// with the same error both ways, and at least one must succeed, or nothing would have been compared.
pub fn check_sweep<L: Learner>(
    grid: &[L],
    train: &Dataset,
    x: ArrayView2<f64>,
    tolerance: f64,
) -> Result<()> {
    let cx = Context::new();
    let emitted = Mutex::new(Vec::new());
    let emit = |index, outcome| emitted.lock().expect("not poisoned").push((index, outcome));
    let ended = L::sweep(grid, train, x, &cx, &emit);

    let mut swept = vec![None; grid.len()];
    for (index, outcome) in emitted.into_inner().expect("not poisoned") {
        let Some(slot) = swept.get_mut(index) else {
            return Err(Error::index_past_grid(index, grid.len()));
        };
        if slot.replace(outcome).is_some() {
            let problem = format!("the sweep emitted {} twice", name(grid, index));
            return Err(Error::fit(problem, "emit every candidate once"));
        }
    }

    let mut compared = false;
    for (index, swept) in swept.into_iter().enumerate() {
        let Some(swept) = swept.or_else(|| ended.clone().err().map(Err)) else {
            let problem = format!("the sweep skipped {}", name(grid, index));
            return Err(Error::fit(problem, "emit every candidate once"));
        };
        let fitted = grid[index].fit(train, &cx).and_then(|model| model.predict(x));
        compared |= fitted.is_ok();
        if let Some(difference) = difference(&swept, &fitted, tolerance) {
            let problem = format!("sweep and fit disagree on {}: {difference}", name(grid, index));
            return Err(Error::fit(problem, "emit what fit and predict would give"));
        }
    }
    if !compared {
        let problem = "no candidate could be fitted, so no predictions were compared";
        return Err(Error::fit(problem, "give a grid and data that suit the learner"));
    }
    Ok(())
}

fn name<L: Learner>(grid: &[L], index: usize) -> String {
    format!("candidate {index} ({})", grid[index].describe())
}

/// The first way in which two outcomes differ.
fn difference(
    swept: &Result<Prediction>,
    fitted: &Result<Prediction>,
    tolerance: f64,
) -> Option<String> {
    match (swept, fitted) {
        (Ok(swept), Ok(fitted)) => prediction_difference(swept, fitted, tolerance),
        (Err(error), Ok(_)) => Some(format!("only the sweep failed ({})", error.problem())),
        (Ok(_), Err(error)) => Some(format!("only the fit failed ({})", error.problem())),
        (Err(swept), Err(fitted)) if swept == fitted => None,
        (Err(swept), Err(fitted)) => {
            Some(format!("they fail differently ({}, and {})", swept.problem(), fitted.problem()))
        }
    }
}

fn prediction_difference(
    swept: &Prediction,
    fitted: &Prediction,
    tolerance: f64,
) -> Option<String> {
    if swept.len() != fitted.len() {
        return Some(format!("they predict {} and {} rows", swept.len(), fitted.len()));
    }
    if layout(swept) != layout(fitted) {
        return Some("they do not give the same kinds of output".into());
    }
    for (one, other) in numbers(swept).into_iter().zip(numbers(fitted)) {
        let is_close = (one - other).abs() <= tolerance;
        if !is_close {
            return Some(format!("the sweep gives {one} where the fit gives {other}"));
        }
    }
    let labels = swept.labels().unwrap_or_default().iter().zip(fitted.labels().unwrap_or_default());
    for (row, (&one, &other)) in labels.enumerate() {
        let score = |class| swept.ranking()?.get([row, class]).copied();
        let is_tie = match (score(one), score(other)) {
            (Some(one), Some(other)) => (one - other).abs() <= 2.0 * tolerance,
            _ => false,
        };
        if one != other && !is_tie {
            return Some(format!("row {row} is given class {one} and class {other}"));
        }
    }
    None
}

/// Which kinds of output it has, and the shapes of its probabilities and margins.
fn layout(prediction: &Prediction) -> impl PartialEq {
    let scores = [prediction.probabilities(), prediction.margins()];
    let kinds = [prediction.labels().is_some(), prediction.risk_scores().is_some()];
    (
        kinds,
        prediction.curves().map(SurvivalCurves::len),
        scores.map(|scores| scores.map(|scores| scores.dim())),
    )
}

fn numbers(prediction: &Prediction) -> Vec<f64> {
    let mut numbers = prediction.values().or(prediction.risk_scores()).unwrap_or_default().to_vec();
    if let Some(last) = prediction.curves().and_then(SurvivalCurves::last_time) {
        for share in [0.1, 0.25, 0.5, 1.0] {
            numbers.extend(prediction.survival_at(share * last).unwrap_or_default());
        }
    }
    for scores in [prediction.probabilities(), prediction.margins()].into_iter().flatten() {
        numbers.extend(scores);
    }
    numbers
}

//! Errors so skewed or heavy-tailed that no interval for their squares keeps its level.

use nestcv_core::Target;

use crate::results::{Findings, Note, NoteKind};
use crate::text::count;

/// Three times the kurtosis of normal errors, which the coverage study never saw them reach.
const HEAVY_KURTOSIS: f64 = 9.0;

pub(super) fn note(findings: &Findings) -> Option<Note> {
    findings.estimate.interval?;
    let values = match &findings.data.target {
        Target::Values(values) => values,
        Target::Classes { .. } | Target::Survival { .. } => return None,
    };
    let mut squares = Vec::new();
    for fold in findings.folds.iter().filter(|fold| fold.repeat == findings.folds[0].repeat) {
        let pairs = fold.test.iter().zip(fold.prediction.values()?);
        squares.extend(pairs.map(|(&row, predicted)| (values[row] - predicted).powi(2)));
    }
    on_squared_errors(squares)
}

/// Says so if a few of these errors outweigh all the others.
pub(crate) fn on_squared_errors(mut squares: Vec<f64>) -> Option<Note> {
    let (rows, total) = (squares.len(), squares.iter().sum::<f64>());
    let kurtosis: f64 = squares.iter().map(|square| (square / total).powi(2) * rows as f64).sum();
    if total == 0.0 || kurtosis <= HEAVY_KURTOSIS {
        return None;
    }
    let worst = rows.div_ceil(100);
    squares.select_nth_unstable_by(worst, |a, b| b.total_cmp(a));
    let share = squares[..worst].iter().sum::<f64>() / total;
    let message = format!(
        "The errors are very skewed or heavy-tailed: {:.0}% of the squared error comes from {} of \
         {rows}. The intervals of RMSE, MSE and R² may then be too narrow. MAE is steadier, and so \
         is a target on a logarithmic scale.",
        100.0 * share,
        count(worst, "row"),
    );
    Some(Note::new(NoteKind::HeavyTails, message))
}

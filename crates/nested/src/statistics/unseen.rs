//! What one more row could do to a score. A small sample may lack the rows that matter most, and
//! where every tested row was right the influences are all 0. So the metric is asked.

use nestcv_core::{Prediction, Target};
use nestcv_metrics::{Direction, Metric};
use nestcv_search::grade;

use super::influence::ranks_rows;
use super::leave_out::TestSet;
use super::mean;
use super::predictions::rows_of;

/// The most that an unseen row's error counts for, over the root mean square of the tested ones.
const MOST_SURPRISE: f64 = 10.0;
/// An unseen row that is ranked wrongly seldom passes all the others, as the one that is tried does.
/// It still counts for any row's share of the range.
const SHARE_PASSED: f64 = 2.0 / 3.0;

/// The furthest that one more row could lower a `score` on these rows, and raise it.
pub(super) fn steps(metric: &dyn Metric, set: &TestSet, score: f64, instability: f64) -> [f64; 2] {
    let (low, high) = metric.range().into_inner();
    let share = 1.0 / (set.units.len() + 1) as f64;
    let finite = |distance: f64| if distance.is_finite() { distance.max(0.0) } else { 0.0 };
    let by_range = [finite(high - low) * share; 2];
    let [down, up] = match &set.truth {
        Target::Classes { labels, .. } => of_classes(metric, set, labels).unwrap_or(by_range),
        Target::Values(values) => {
            let [down, up] = of_values(metric, set, values).unwrap_or_default();
            [down.max(by_range[0]), up.max(by_range[1])]
        }
        Target::Survival { times, events } => {
            of_follow_up(metric, set, times, events).unwrap_or(by_range)
        }
    };
    let likely = |step: f64| step.min(by_range[0]).max(SHARE_PASSED * step);
    let [down, up] = if ranks_rows(metric) { [down, up].map(likely) } else { [down, up] };
    // A perfect row closes its share of the gap to the best score, and also trains the model.
    let perfect = |gap: f64| finite(gap) * share * (1.0 + instability);
    match metric.direction() {
        Direction::Maximize => [down, up.max(perfect(high - score))],
        Direction::Minimize => [down.max(perfect(score - low)), up],
    }
}

/// The rows of a group are worth more than one row, and less than their number.
pub(super) fn for_groups(steps: [f64; 2], rows_a_unit: f64) -> [f64; 2] {
    steps.map(|step| step * rows_a_unit.powf(2.0 / 3.0))
}

/// Tries a row of a typical value, predicted far too low and far too high.
fn of_values(metric: &dyn Metric, set: &TestSet, values: &[f64]) -> Option<[f64; 2]> {
    let score = grade(metric, &set.truth, &set.prediction).ok()?;
    let predicted = set.prediction.values()?;
    let (typical, error) = (mean(values), surprising_error(values, predicted));
    let truth = Target::Values([values, &[typical]].concat());
    let mut steps = [0.0_f64; 2];
    for wrong in [typical - error, typical + error] {
        let prediction = Prediction::from_values([predicted, &[wrong]].concat());
        // The metric may refuse one of them, as one of logarithms does a negative number.
        if let Ok(with_it) = grade(metric, &truth, &prediction) {
            steps = [steps[0].max(score - with_it), steps[1].max(with_it - score)];
        }
    }
    Some(steps)
}

/// 2.5 times the size of normal errors, and more where their skewness or kurtosis betrays a long
/// tail. The constants are fitted to the coverage study.
fn surprising_error(values: &[f64], predicted: &[f64]) -> f64 {
    let errors = || values.iter().zip(predicted).map(|(value, predicted)| value - predicted);
    let rows = values.len() as f64;
    let size = (errors().map(|error| error * error).sum::<f64>() / rows).sqrt();
    if size == 0.0 {
        return 0.0;
    }
    let moment = |power| errors().map(|error| (error / size).powi(power)).sum::<f64>() / rows;
    let (by_skewness, by_kurtosis) = (2.5 * (1.0 + moment(3).abs()), 2.0 * moment(4) - 7.0);
    size * by_skewness.max(by_kurtosis).min(MOST_SURPRISE)
}

/// Tries a row of the rarest and of the commonest class, predicted as either, and as boldly as any
/// tested row was.
fn of_classes(metric: &dyn Metric, set: &TestSet, labels: &[usize]) -> Option<[f64; 2]> {
    let score = grade(metric, &set.truth, &set.prediction).ok()?;
    let counts = set.truth.class_counts();
    let rarest = (0..counts.len()).min_by_key(|&class| counts[class])?;
    let commonest = (0..counts.len()).max_by_key(|&class| counts[class])?;
    let mut steps = [0.0_f64; 2];
    for predicted in [rarest, commonest] {
        let prediction = with_a_row_of(predicted, &set.prediction, metric);
        for actual in [rarest, commonest] {
            let classes = set.truth.classes()?.clone().into();
            let truth = Target::Classes { labels: [labels, &[actual]].concat(), classes };
            let change = grade(metric, &truth, &prediction).ok()? - score;
            steps = [steps[0].max(-change), steps[1].max(change)];
        }
    }
    Some(steps)
}

/// Tries a row whose event is as early as the first, with the lowest risk score and the highest.
fn of_follow_up(
    metric: &dyn Metric,
    set: &TestSet,
    times: &[f64],
    events: &[bool],
) -> Option<[f64; 2]> {
    let score = grade(metric, &set.truth, &set.prediction).ok()?;
    let (risks, rows) = (set.prediction.risk_scores()?, 0..times.len());
    let first_event =
        rows.clone().filter(|&row| events[row]).min_by(|&a, &b| times[a].total_cmp(&times[b]))?;
    let by_risk = |&a: &usize, &b: &usize| risks[a].total_cmp(&risks[b]);
    let with_a_copy_of = |row: usize| Vec::from_iter(rows.clone().chain([row]));
    let truth = set.truth.subset(&with_a_copy_of(first_event));
    let mut steps = [0.0_f64; 2];
    for boldest in [rows.clone().min_by(by_risk)?, rows.clone().max_by(by_risk)?] {
        let prediction = rows_of(&set.prediction, &with_a_copy_of(boldest), metric.needs());
        let change = grade(metric, &truth, &prediction).ok()? - score;
        steps = [steps[0].max(-change), steps[1].max(change)];
    }
    Some(steps)
}

fn with_a_row_of(class: usize, prediction: &Prediction, metric: &dyn Metric) -> Prediction {
    let rows = 0..prediction.len();
    let boldest = prediction.ranking().and_then(|scores| {
        rows.clone().max_by(|&a, &b| scores[[a, class]].total_cmp(&scores[[b, class]]))
    });
    match boldest {
        Some(row) => rows_of(prediction, &Vec::from_iter(rows.chain([row])), metric.needs()),
        None => {
            Prediction::from_labels([prediction.labels().unwrap_or_default(), &[class]].concat())
        }
    }
}

//! The logistic regressions of the outcome on the log-odds of its risk (Cox, 1958), by maximum
//! likelihood. Each gives every point's influence: what it adds to the error of the estimate. Their
//! sum of squares is the sandwich variance.

use super::case::Case;
use crate::statistics::{Sampling, Scored};

const MOST_STEPS: usize = 200;
/// Newton's method converges quadratically, so a step this short leaves an error of about its square.
const SHORT_STEP: f64 = 1e-6;

/// A risk's log-odds, and its outcome of 0 or 1.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) log_odds: f64,
    pub(super) outcome: f64,
}

pub(super) struct Coefficient {
    pub(super) value: f64,
    pub(super) influences: Vec<f64>,
}

pub(crate) fn log_odds(risk: f64) -> f64 {
    (risk / (1.0 - risk)).ln()
}

fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

fn mean(points: &[Point], of: impl Fn(&Point) -> f64) -> f64 {
    points.iter().map(of).sum::<f64>() / points.len() as f64
}

/// The mean and the standard deviation of the log-odds.
pub(super) fn moments(points: &[Point]) -> (f64, f64) {
    let centre = mean(points, |point| point.log_odds);
    (centre, mean(points, |point| (point.log_odds - centre).powi(2)).sqrt())
}

/// The `a` of logit P(outcome) = a + log-odds. The points must have both outcomes.
pub(super) fn intercept(points: &[Point]) -> Option<Coefficient> {
    // Beyond these, every shifted risk is on one side of the share of events.
    let overall = log_odds(mean(points, |point| point.outcome));
    let (mut low, mut high) = (f64::MAX, f64::MIN);
    for point in points {
        low = low.min(overall - point.log_odds);
        high = high.max(overall - point.log_odds);
    }

    let mut value = 0.0_f64.clamp(low, high);
    let mut is_settled = false;
    for _ in 0..MOST_STEPS {
        let mut residuals = Vec::with_capacity(points.len());
        let (mut surplus, mut information) = (0.0, 0.0);
        for point in points {
            let risk = sigmoid(value + point.log_odds);
            residuals.push(point.outcome - risk);
            surplus += point.outcome - risk;
            information += risk * (1.0 - risk);
        }
        if is_settled {
            residuals.iter_mut().for_each(|residual| *residual /= information);
            return Coefficient { value, influences: residuals }.if_finite();
        }
        if surplus > 0.0 {
            low = value;
        } else {
            high = value;
        }
        let newton = value + surplus / information;
        let next = if (low..=high).contains(&newton) { newton } else { low.midpoint(high) };
        is_settled = (next - value).abs() < SHORT_STEP;
        value = next;
    }
    None
}

/// The `b` of logit P(outcome) = a + b log-odds. The outcomes must overlap in their log-odds.
pub(super) fn slope(points: &[Point]) -> Option<Coefficient> {
    let (centre, spread) = moments(points);
    let standardised =
        |point: &Point| Point { log_odds: (point.log_odds - centre) / spread, ..*point };
    let points: Vec<Point> = points.iter().map(standardised).collect();

    let mut line = Line::new(&points, log_odds(mean(&points, |point| point.outcome)), 0.0);
    for _ in 0..MOST_STEPS {
        let mut step = line.solve(line.gradient);
        let is_last = step[0].abs() + step[1].abs() < SHORT_STEP * (1.0 + line.slope.abs());
        let moved =
            |[up, steeper]: [f64; 2]| Line::new(&points, line.intercept + up, line.slope + steeper);
        let mut next = moved(step);
        // Near the optimum, rounding hides the gain.
        while next.loss > line.loss * (1.0 + 1e-9) {
            step = step.map(|length| length / 2.0);
            next = moved(step);
        }
        line = next;
        if is_last {
            let influence = |point: &Point| {
                let residual = point.outcome - sigmoid(line.at(point));
                line.solve([residual, residual * point.log_odds])[1] / spread
            };
            let influences = points.iter().map(influence).collect();
            return Coefficient { value: line.slope / spread, influences }.if_finite();
        }
    }
    None
}

impl Coefficient {
    /// With its interval. The influences are those of `cases`.
    pub(super) fn scored(self, cases: &[Case], sampling: &Sampling) -> Scored {
        let by_row: Vec<_> = cases.iter().map(|case| case.row).zip(self.influences).collect();
        sampling.statistic(self.value, &by_row, f64::NEG_INFINITY..=f64::INFINITY)
    }

    pub(super) fn if_finite(self) -> Option<Self> {
        let squares: f64 = self.influences.iter().map(|influence| influence * influence).sum();
        (self.value.is_finite() && squares.is_finite()).then_some(self)
    }
}

/// A line, and the likelihood around it.
#[derive(Default)]
struct Line {
    intercept: f64,
    slope: f64,
    /// Minus the log likelihood.
    loss: f64,
    /// Of the log likelihood, by the intercept and by the slope.
    gradient: [f64; 2],
    /// The sums of each point's variance times its log-odds to the powers 0, 1 and 2.
    information: [f64; 3],
}

impl Line {
    fn new(points: &[Point], intercept: f64, slope: f64) -> Self {
        let mut line = Self { intercept, slope, ..Self::default() };
        for point in points {
            let (x, score) = (point.log_odds, line.at(point));
            let tail = (-score.abs()).exp();
            let risk = if score > 0.0 { 1.0 } else { tail } / (1.0 + tail);
            let (residual, variance) = (point.outcome - risk, risk * (1.0 - risk));
            line.loss += score.max(0.0) - point.outcome * score + tail.ln_1p();
            line.gradient[0] += residual;
            line.gradient[1] += residual * x;
            line.information[0] += variance;
            line.information[1] += variance * x;
            line.information[2] += variance * x * x;
        }
        line
    }

    fn at(&self, point: &Point) -> f64 {
        self.intercept + self.slope * point.log_odds
    }

    /// The inverse of the information matrix, times a vector.
    fn solve(&self, [first, second]: [f64; 2]) -> [f64; 2] {
        let [a, b, c] = self.information;
        let determinant = a * c - b * b;
        [(c * first - b * second) / determinant, (a * second - b * first) / determinant]
    }
}

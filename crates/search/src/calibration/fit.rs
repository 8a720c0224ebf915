//! Fits a [`Softmax`] by Newton's method. It minimises the log loss against targets that are
//! smoothed as in Platt (1999), plus a weak ridge penalty.
//!
//! There are two parameters for any number of classes: the slope, and a multiple of a fixed pattern
//! of offsets. With two classes that is an intercept. With more, the pattern is the logarithm of
//! each class's count, so that useless scores give the class shares.

use nestcv_core::limits;
use nestcv_numeric::exp::exp;
use nestcv_numeric::vectorized;

use super::map::Softmax;

/// The penalty on the slope, for scores of unit size: a prior standard deviation of 10. It stops
/// a slope from magnifying the rounding error in margins that barely vary.
const SLOPE_PENALTY: f64 = 0.01;
/// The least slope, in the same unit. Scores that point the wrong way are flattened, never reversed.
const LEAST_SLOPE: f64 = 1e-3;
/// A step that promises to lower the loss by less than this for each row is the last.
const TOLERANCE: f64 = 1e-3;
const MOST_STEPS: usize = 60;

/// One held-out row.
#[derive(Clone, Copy)]
pub(super) struct Example<'a> {
    pub(super) label: usize,
    /// The number of rows that it stands for.
    pub(super) weight: f64,
    pub(super) scores: &'a [f64],
}

/// With no examples, the scores are taken at face value.
pub(super) fn fit(examples: &[Example], classes: usize) -> Softmax {
    let mut counts = vec![0.0; classes];
    for example in examples {
        counts[example.label] += example.weight;
    }
    let pattern: Vec<f64> = match classes {
        2 => vec![0.0, 1.0],
        _ => counts.iter().map(|count| f64::ln_1p(*count)).collect(),
    };
    let Some(mut problem) = Problem::new(examples, &counts, &pattern) else {
        return Softmax { slope: 1.0, offsets: vec![0.0; classes] };
    };
    let mut best = problem.minimise([0.0, 0.0], Slope::Free);
    if best[0] < LEAST_SLOPE {
        best = problem.minimise([LEAST_SLOPE, 0.0], Slope::Fixed);
    }
    let offsets = pattern.iter().map(|offset| best[1] * offset).collect();
    Softmax { slope: best[0] / problem.unit, offsets }
}

#[derive(Clone, Copy)]
enum Slope {
    Free,
    Fixed,
}

/// Each row is held as the differences of its wrong classes from its true one.
struct Problem {
    wrong_classes: usize,
    weights: Vec<f64>,
    /// The differences in score, over `unit`, and those in the pattern of offsets.
    scores: Vec<f64>,
    offsets: Vec<f64>,
    unit: f64,
    /// The sums of both that the smoothed targets expect.
    expected: [f64; 2],
    penalties: [f64; 2],
    /// Room for the odds of each wrong class against the true one.
    odds: Vec<f64>,
}

struct Derivatives {
    gradient: [f64; 2],
    /// The second derivatives by the slope, by both, and by the offsets.
    hessian: [f64; 3],
}

impl Problem {
    fn new(examples: &[Example], counts: &[f64], pattern: &[f64]) -> Option<Self> {
        let wrong_classes = counts.len() - 1;
        // All classes together give about two rows' worth of their targets to the wrong classes.
        let doubt = |count: &f64| 1.0 / (count * counts.len() as f64 / 2.0 + 2.0);
        let doubts: Vec<f64> = counts.iter().map(|n| doubt(n) / wrong_classes as f64).collect();
        let cells = examples.len() * wrong_classes;
        let (mut scores, mut offsets) = (Vec::with_capacity(cells), Vec::with_capacity(cells));
        let (mut expected, mut squares) = ([0.0; 2], 0.0);
        for &Example { label, weight, scores: row } in examples {
            for class in (0..counts.len()).filter(|&class| class != label) {
                let (score, offset) = (row[class] - row[label], pattern[class] - pattern[label]);
                expected[0] += weight * doubts[label] * score;
                expected[1] += weight * doubts[label] * offset;
                squares += weight * score * score;
                scores.push(score);
                offsets.push(offset);
            }
        }
        if scores.is_empty() {
            return None;
        }
        let size = (squares / counts.iter().sum::<f64>() / wrong_classes as f64).sqrt();
        let unit = if size > limits::MAGNITUDE.sqrt().recip() { size } else { 1.0 };
        let per_unit = unit.recip();
        scores.iter_mut().for_each(|score| *score *= per_unit);
        // An intercept is left all but free. Equal counts say nothing about their multiple.
        let offset_penalty = if wrong_classes == 1 { 1e-6 } else { 1.0 };
        Some(Self {
            wrong_classes,
            weights: examples.iter().map(|example| example.weight).collect(),
            scores,
            offsets,
            unit,
            expected: [expected[0] * per_unit, expected[1]],
            penalties: [SLOPE_PENALTY, offset_penalty],
            odds: vec![0.0; cells],
        })
    }

    fn minimise(&mut self, start: [f64; 2], slope: Slope) -> [f64; 2] {
        let enough = TOLERANCE * self.weights.iter().sum::<f64>();
        let (mut point, mut length) = (start, 1.0);
        let mut here = self.derivatives(point);
        for _ in 0..MOST_STEPS {
            let step = here.newton_step(slope);
            let descent = -here.along(step);
            if !descent.is_finite() {
                break;
            }
            let next = [point[0] + length * step[0], point[1] + length * step[1]];
            if descent < enough {
                return next;
            }
            let there = self.derivatives(next);
            // The loss is convex, so a step went too far if the loss is rising where it ends.
            if there.along(step) <= 0.1 * descent {
                (point, here, length) = (next, there, 1.0);
            } else {
                length /= 2.0;
            }
        }
        point
    }

    fn derivatives(&mut self, [slope, multiple]: [f64; 2]) -> Derivatives {
        let Self { scores, offsets, odds, expected, penalties, .. } = self;
        vectorized(
            #[inline(always)]
            || {
                for ((odds, score), offset) in odds.iter_mut().zip(&*scores).zip(&*offsets) {
                    // The bound keeps the sums below finite.
                    *odds = exp((slope * score + multiple * offset).min(300.0));
                }
            },
        );
        let mut gradient =
            [penalties[0] * slope - expected[0], penalties[1] * multiple - expected[1]];
        let mut hessian = [penalties[0], 0.0, penalties[1]];
        if self.wrong_classes == 1 {
            // The same sums as below, at half the cost, for the commonest case.
            let rows = odds.iter().zip(&*scores).zip(&*offsets).zip(&self.weights);
            for (((odds, score), offset), weight) in rows {
                let right = 1.0 / (1.0 + odds);
                let wrong = weight * odds * right;
                gradient[0] += wrong * score;
                gradient[1] += wrong * offset;
                hessian[0] += wrong * right * score * score;
                hessian[1] += wrong * right * score * offset;
                hessian[2] += wrong * right;
            }
            return Derivatives { gradient, hessian };
        }
        for (row, weight) in self.weights.iter().enumerate() {
            let (mut total, mut sums, mut products) = (1.0, [0.0; 2], [0.0; 3]);
            for cell in row * self.wrong_classes..(row + 1) * self.wrong_classes {
                let (odds, score, offset) = (odds[cell], scores[cell], offsets[cell]);
                total += odds;
                sums[0] += odds * score;
                sums[1] += odds * offset;
                products[0] += odds * score * score;
                products[1] += odds * score * offset;
                products[2] += odds * offset * offset;
            }
            let right = 1.0 / total;
            let [score, offset] = sums.map(|sum| sum * right);
            gradient[0] += weight * score;
            gradient[1] += weight * offset;
            hessian[0] += weight * (products[0] * right - score * score);
            hessian[1] += weight * (products[1] * right - score * offset);
            hessian[2] += weight * (products[2] * right - offset * offset);
        }
        Derivatives { gradient, hessian }
    }
}

impl Derivatives {
    fn newton_step(&self, slope: Slope) -> [f64; 2] {
        let Self { gradient: [by_slope, by_offsets], hessian: [slopes, both, offsets] } = *self;
        match slope {
            Slope::Fixed => [0.0, -by_offsets / offsets],
            Slope::Free => {
                let determinant = slopes * offsets - both * both;
                [
                    (both * by_offsets - offsets * by_slope) / determinant,
                    (both * by_slope - slopes * by_offsets) / determinant,
                ]
            }
        }
    }

    /// The rate at which the loss changes along `step`.
    fn along(&self, step: [f64; 2]) -> f64 {
        self.gradient[0] * step[0] + self.gradient[1] * step[1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row of scores with each label, weighted by its probability under `truth`.
    fn fitted(rows: &[Vec<f64>], truth: &Softmax) -> Softmax {
        let mut examples = Vec::new();
        for scores in rows {
            let mut shares = ndarray::arr1(scores);
            truth.apply(shares.view_mut());
            for (label, share) in shares.into_iter().enumerate() {
                examples.push(Example { label, weight: 1e4 * share, scores });
            }
        }
        fit(&examples, truth.offsets.len())
    }

    fn margins() -> Vec<Vec<f64>> {
        [-1.5, -0.5, 0.2, 1.0].map(|margin| vec![-margin, margin]).into()
    }

    #[test]
    fn it_finds_the_sigmoid_behind_the_labels() {
        let found = fitted(&margins(), &Softmax { slope: 1.3, offsets: vec![0.0, -0.7] });
        assert!((found.slope - 1.3).abs() < 0.01 && (found.offsets[1] + 0.7).abs() < 0.01);
    }

    #[test]
    fn it_finds_the_slope_of_many_classes() {
        for classes in [3, 100] {
            let row = |top| (0..classes).map(|class| f64::from(class == top)).collect();
            let rows: Vec<Vec<f64>> = (0..classes).map(row).collect();
            let found = fitted(&rows, &Softmax { slope: 5.0, offsets: vec![0.0; classes] });
            assert!((found.slope - 5.0).abs() < 0.05, "{found:?}");
        }
    }

    #[test]
    fn scores_that_point_the_wrong_way_are_flattened() {
        let found = fitted(&margins(), &Softmax { slope: -1.0, offsets: vec![0.0; 2] });
        assert!(found.slope > 0.0 && found.slope < 1e-3);
    }

    #[test]
    fn separated_classes_get_the_targets_of_platt() {
        let rows = [[1.0, -1.0], [-1.0, 1.0]];
        let examples = [0, 1].map(|label| Example { label, weight: 8.0, scores: &rows[label] });
        let mut row = ndarray::arr1(&rows[1]);
        fit(&examples, 2).apply(row.view_mut());
        assert!((row[1] - 9.0 / 10.0).abs() < 0.005, "{row}");
    }
}

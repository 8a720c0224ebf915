//! The Cox regression of the time to an event on one score, with Breslow's ties. Each subject's
//! influence is its score residual over the information (Lin and Wei, 1989).

use super::recalibration::Coefficient;
use crate::statistics::mean;

const MOST_STEPS: usize = 100;
const SHORT_STEP: f64 = 1e-9;
/// A slope that multiplies the hazard by e to this power over the range of the scores is running
/// off to infinity. Beyond it, the weights would underflow.
const MOST_LOG_RATIO: f64 = 600.0;

pub(super) struct Subject {
    pub(super) time: f64,
    pub(super) is_event: bool,
    pub(super) score: f64,
}

/// The standard deviation of the scores.
pub(super) fn spread(subjects: &[Subject]) -> f64 {
    let scores: Vec<f64> = subjects.iter().map(|subject| subject.score).collect();
    let centre = mean(&scores);
    mean(&scores.iter().map(|score| (score - centre).powi(2)).collect::<Vec<_>>()).sqrt()
}

/// There is none if the scores order the events perfectly.
pub(super) fn slope(subjects: &[Subject]) -> Option<Coefficient> {
    let mut order = Vec::from_iter(0..subjects.len());
    order.sort_by(|&a, &b| subjects[a].time.total_cmp(&subjects[b].time));
    let tied: Vec<&[usize]> =
        order.chunk_by(|&a, &b| subjects[a].time == subjects[b].time).collect();
    let scores = subjects.iter().map(|subject| subject.score);
    let (lowest, highest) = (scores.clone().reduce(f64::min)?, scores.reduce(f64::max)?);
    let cohort = Cohort { subjects, tied, centre: lowest.midpoint(highest) };

    // The gradient falls as the slope rises, so Newton's steps are kept within a shrinking bracket.
    let most = MOST_LOG_RATIO / (highest - lowest);
    let (mut low, mut high, mut value) = (-most, most, 0.0);
    for _ in 0..MOST_STEPS {
        let sets = cohort.risk_sets(value);
        let gradient: f64 = sets.iter().map(|set| set.surplus).sum();
        let information: f64 = sets.iter().map(|set| set.events * set.variance).sum();
        let step = gradient / information;
        if step.abs() < SHORT_STEP {
            let influences = cohort.score_residuals(value, &sets);
            let influences = influences.iter().map(|residual| residual / information).collect();
            return Coefficient { value, influences }.if_finite();
        }
        if gradient > 0.0 {
            low = value;
        } else {
            high = value;
        }
        value =
            if (low..high).contains(&(value + step)) { value + step } else { low.midpoint(high) };
    }
    None
}

struct Cohort<'a> {
    subjects: &'a [Subject],
    /// The subjects of each distinct time, the earliest first.
    tied: Vec<&'a [usize]>,
    centre: f64,
}

/// Those who are at risk at one time, weighted by their hazards.
struct RiskSet {
    events: f64,
    weight: f64,
    /// The mean and the variance of their scores.
    mean: f64,
    variance: f64,
    /// How far the scores of the events are above that mean, in all.
    surplus: f64,
}

impl Cohort<'_> {
    fn score(&self, subject: usize) -> f64 {
        self.subjects[subject].score - self.centre
    }

    fn risk_sets(&self, slope: f64) -> Vec<RiskSet> {
        let [mut weight, mut sum, mut squares] = [0.0; 3];
        let mut sets = Vec::with_capacity(self.tied.len());
        for tied in self.tied.iter().rev() {
            let (mut events, mut of_events) = (0.0, 0.0);
            for &subject in *tied {
                let score = self.score(subject);
                let hazard = (slope * score).exp();
                weight += hazard;
                sum += hazard * score;
                squares += hazard * score * score;
                if self.subjects[subject].is_event {
                    events += 1.0;
                    of_events += score;
                }
            }
            let mean = sum / weight;
            let (variance, surplus) = (squares / weight - mean * mean, of_events - events * mean);
            sets.push(RiskSet { events, weight, mean, variance, surplus });
        }
        sets.reverse();
        sets
    }

    fn score_residuals(&self, slope: f64, sets: &[RiskSet]) -> Vec<f64> {
        let mut residuals = vec![0.0; self.subjects.len()];
        let (mut baseline, mut baseline_times_mean) = (0.0, 0.0);
        for (tied, set) in self.tied.iter().zip(sets) {
            baseline += set.events / set.weight;
            baseline_times_mean += set.events / set.weight * set.mean;
            for &subject in *tied {
                let score = self.score(subject);
                let expected = (slope * score).exp() * (score * baseline - baseline_times_mean);
                let observed = f64::from(self.subjects[subject].is_event) * (score - set.mean);
                residuals[subject] = observed - expected;
            }
        }
        residuals
    }
}

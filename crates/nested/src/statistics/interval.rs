//! The corrected t interval (Nadeau and Bengio, 2003), fitted to each metric.

use std::collections::{BTreeMap, HashSet};

use nestcv_core::{Dataset, Prediction, Result, Split, Target};
use nestcv_folds::Shuffler;
use nestcv_metrics::{Bias, Metric, Scale, Support};
use nestcv_search::grade;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::jackknife::{joined, pseudo_values};
use super::range::{Spread, Tail, hull};
use super::{mean, sample_variance, tested_rows, units};

/// Fewer groups than this say too little about how groups vary.
const FEWEST_GROUPS: usize = 10;

/// A score on one test set, with what else its interval needs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Graded {
    pub(crate) score: f64,
    /// The jackknife's pseudo-values, if this is the only test set.
    pub(super) parts: Vec<f64>,
    /// The predicted labels or values, for a ratio, whose interval is built on the pooled score.
    pub(super) predicted: Option<Prediction>,
    pub(super) log_losses: Option<LogLosses>,
}

/// What the log losses of single rows show, and their mean does not.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct LogLosses {
    /// Their mean square.
    squares: f64,
    /// The most that any row would have lost, had it been of another class.
    risked: f64,
}

impl LogLosses {
    fn of(metric: &dyn Metric, truth: &Target, prediction: &Prediction) -> Option<Self> {
        let least = prediction.probabilities()?.fold(1.0, |least, share| share.min(least));
        let squares = mean_square(&metric.row_losses(truth, prediction)?.ok()?);
        Some(Self { squares, risked: -least.max(f64::EPSILON).ln() })
    }
}

/// What the outer splits allow to be said about the noise in a score.
pub(crate) struct Uncertainty {
    pub(super) level: f64,
    seed: u32,
    target: Target,
    repeats: Vec<Repeat>,
    /// Splits in a repeat.
    folds: f64,
    /// How many times more the mean score varies than it would over independent folds, because
    /// their training sets overlap. Repeats reuse the same rows, so they do not shrink it.
    inflation: f64,
    /// The rows that are tested, and the independent units among them: groups, or else rows.
    rows: f64,
    units: f64,
    /// Of those units, how many have a row of each class.
    class_units: Vec<f64>,
    withheld: Option<&'static str>,
}

/// The position and the test rows of each of a repeat's splits.
type Repeat = Vec<(usize, Vec<usize>)>;

/// The best guess at the true score, and values whose variance shows the noise in it.
pub(super) struct Sample {
    pub(super) centre: f64,
    pub(super) replicates: Vec<f64>,
}

impl Sample {
    /// The scores as they are.
    pub(super) fn of(graded: &[&Graded]) -> Self {
        let replicates = if let [only] = graded { only.parts.clone() } else { scores(graded) };
        Self { centre: mean(&scores(graded)), replicates }
    }
}

impl Uncertainty {
    pub(crate) fn new(data: &Dataset, splits: &[Split], level: f64, seed: u32) -> Self {
        let mut repeats: BTreeMap<usize, Repeat> = BTreeMap::new();
        for (index, split) in splits.iter().enumerate() {
            repeats.entry(split.repeat).or_default().push((index, split.test.clone()));
        }
        let folds = splits.len() as f64 / repeats.len() as f64;
        let total = |side: fn(&Split) -> usize| splits.iter().map(side).sum::<usize>() as f64;
        let overlap = total(|split| split.test.len()) / total(|split| split.train.len());
        let rows = tested_rows(splits, data.nrows());
        let (units, class_units) = units_among(data, &rows);
        let withheld = if data.rows().times().is_some() {
            Some("the scores of successive periods are neither independent nor alike")
        } else if data.rows().groups().is_some() && units < FEWEST_GROUPS {
            Some("fewer than 10 groups are tested")
        } else {
            None
        };
        Self {
            level,
            seed,
            target: data.target().clone(),
            repeats: repeats.into_values().collect(),
            folds,
            inflation: 1.0 + folds * overlap,
            rows: rows.len() as f64,
            units: units as f64,
            class_units: class_units.into_iter().map(|count| count as f64).collect(),
            withheld,
        }
    }

    /// Whether the design rules out every interval, whatever the scores.
    pub(crate) fn is_withheld(&self) -> bool {
        self.withheld.is_some()
    }

    /// Why an interval is missing.
    pub(crate) fn why_none(&self) -> &str {
        self.withheld.unwrap_or("the test set is too small to show how its score varies")
    }

    fn is_lone_split(&self) -> bool {
        self.repeats.len() == 1 && self.repeats[0].len() == 1
    }

    /// Scores a prediction, keeping what an interval will need.
    pub(crate) fn grade(
        &self,
        metric: &dyn Metric,
        test: &Dataset,
        prediction: &Prediction,
    ) -> Result<Graded> {
        let score = grade(metric, test.target(), prediction)?;
        let mut graded = Graded { score, ..Graded::default() };
        if self.is_lone_split() && self.withheld.is_none() {
            let mut units = units(test.rows());
            Shuffler::new(self.seed).shuffle(&mut units);
            graded.parts = pseudo_values(metric, (test.target(), prediction), score, &units);
        }
        let rules = metric.interval_rules();
        if rules.bias == Bias::Ratio {
            graded.predicted = Some(joined(&self.target, [prediction]));
        }
        if rules.scale == Scale::LogProbability {
            graded.log_losses = LogLosses::of(metric, test.target(), prediction);
        }
        Ok(graded)
    }

    /// The interval of the mean of one score from each outer split. It always holds that mean.
    pub(crate) fn interval(&self, metric: &dyn Metric, graded: &[&Graded]) -> Option<[f64; 2]> {
        let (spread, _) = self.spread(&self.unbiased(metric, graded))?;
        let tail = Tail::new(self.rows, self.units, self.inflation, self.level);
        let in_range = |range| {
            let units = self.units_for(metric, graded);
            spread.in_range(range, units, units / self.inflation)
        };
        let Spread { mean: centre, error, quantile } = spread;
        let bounds = match metric.interval_rules().scale {
            Scale::AbsoluteError => tail.of_errors(spread, 1),
            Scale::SquaredError => tail.of_errors(spread, 2),
            Scale::RootSquaredError => {
                let squared =
                    Spread { mean: centre * centre, error: 2.0 * centre * error, quantile };
                tail.of_errors(squared, 2).map(f64::sqrt)
            }
            Scale::ExplainedVariance => {
                let [lower, upper] = in_range(metric.range());
                [lower, 1.0 - tail.shrunk(1.0 - upper)]
            }
            Scale::LogProbability => {
                // Stratified folds hide the noise in the class shares, which the rows still show.
                let losses: Vec<_> = graded.iter().flat_map(|graded| graded.log_losses).collect();
                let squares = mean(&losses.iter().map(|losses| losses.squares).collect::<Vec<_>>());
                let by_row = ((squares - centre * centre).max(0.0) / self.rows).sqrt();
                let worst = losses.iter().fold(0.0, |worst, losses| losses.risked.max(worst));
                tail.of_loss(Spread { error: error.max(by_row), ..spread }, worst)
            }
            Scale::UnitForTwoClasses if self.class_units.len() == 2 => in_range(0.0..=1.0),
            Scale::UnitForTwoClasses | Scale::Range => in_range(metric.range()),
        };
        Some(hull(bounds, [mean(&scores(graded)); 2]))
    }

    /// The metric's chance level on these folds, where cross-validation can put a model that
    /// knows nothing well below it.
    pub(super) fn chance(&self, metric: &dyn Metric) -> Option<f64> {
        let chance = metric.chance(&self.target)?;
        match metric.interval_rules().bias {
            Bias::ClassShares => (self.folds == self.units).then_some(chance),
            Bias::LuckyRanking => Some(1.0 - (1.0 - chance) * self.gap_left_by_luck()),
            Bias::None | Bias::Ratio | Bias::Root => Some(chance),
        }
    }

    /// The share of the gap to a perfect average precision that remains when the n rows of a test
    /// set are ranked at random: (n - H(n)) / (n - 1), with H the harmonic number.
    fn gap_left_by_luck(&self) -> f64 {
        let sizes: Vec<f64> = self.repeats[0].iter().map(|(_, test)| test.len() as f64).collect();
        let rows = (mean(&sizes) * (self.units / self.rows).sqrt()).round().max(2.0);
        let harmonic: f64 = (1..=rows as usize).map(|rank| 1.0 / rank as f64).sum();
        (rows - harmonic) / (rows - 1.0)
    }

    /// The scores, rid of the bias that small test sets give to some metrics.
    fn unbiased(&self, metric: &dyn Metric, graded: &[&Graded]) -> Sample {
        let Sample { centre, replicates } = Sample::of(graded);
        match metric.interval_rules().bias {
            Bias::ClassShares => {
                Sample { centre: self.chance(metric).unwrap_or(0.0).max(centre), replicates }
            }
            Bias::Root if centre > 0.0 && graded.len() > 1 => {
                let centre = mean_square(&replicates).sqrt();
                let linearised = replicates.iter().map(|rmse| rmse * rmse / (2.0 * centre));
                Sample { centre, replicates: linearised.collect() }
            }
            Bias::LuckyRanking => {
                Sample { centre: 1.0 - (1.0 - centre) / self.gap_left_by_luck(), replicates }
            }
            Bias::Ratio => self.pooled(metric, graded).unwrap_or(Sample { centre, replicates }),
            Bias::Root | Bias::None => Sample { centre, replicates },
        }
    }

    /// The truth and the prediction of each repeat's rows, given a prediction for each split.
    pub(crate) fn pools(
        &self,
        predictions: &[&Prediction],
    ) -> impl Iterator<Item = (Target, Prediction)> {
        self.repeats.iter().map(|repeat| {
            let rows: Vec<usize> = repeat.iter().flat_map(|(_, test)| test).copied().collect();
            let parts = repeat.iter().map(|&(index, _)| predictions[index]);
            (self.target.subset(&rows), joined(&self.target, parts))
        })
    }

    /// The score of each repeat's rows together, averaged, unless each repeat is one split.
    pub(crate) fn pooled_score(
        &self,
        metric: &dyn Metric,
        predictions: &[&Prediction],
    ) -> Option<f64> {
        let score = |(truth, prediction)| grade(metric, &truth, &prediction).ok();
        let scores = (self.folds > 1.0).then(|| self.pools(predictions).map(score))?;
        Some(mean(&scores.collect::<Option<Vec<_>>>()?))
    }

    /// The pooled score, and its pseudo-values by fold.
    fn pooled(&self, metric: &dyn Metric, graded: &[&Graded]) -> Option<Sample> {
        let predictions: Vec<_> =
            graded.iter().map(|it| it.predicted.as_ref()).collect::<Option<_>>()?;
        let (mut scores, mut replicates) = (Vec::new(), Vec::new());
        for (repeat, (truth, prediction)) in self.repeats.iter().zip(self.pools(&predictions)) {
            let mut places = 0..;
            let folds: Vec<_> =
                repeat.iter().map(|(_, test)| places.by_ref().take(test.len()).collect()).collect();
            let score = grade(metric, &truth, &prediction).ok().filter(|_| folds.len() > 1)?;
            replicates.extend(pseudo_values(metric, (&truth, &prediction), score, &folds));
            scores.push(score);
        }
        Some(Sample { centre: mean(&scores), replicates })
    }

    /// The spread of a sample's centre, and the distribution of its t statistic.
    pub(super) fn spread(&self, sample: &Sample) -> Option<(Spread, StudentsT)> {
        let count = sample.replicates.len() as f64;
        let student = StudentsT::new(0.0, 1.0, count - 1.0).ok();
        let student = student.filter(|_| self.withheld.is_none())?;
        let in_a_repeat = count / self.repeats.len() as f64;
        let error = (self.inflation * sample_variance(&sample.replicates) / in_a_repeat).sqrt();
        let quantile = student.inverse_cdf(0.5 + self.level / 2.0);
        Some((Spread { mean: sample.centre, error, quantile }, student))
    }

    /// The number of independent units that a bounded metric's precision rests on.
    fn units_for(&self, metric: &dyn Metric, graded: &[&Graded]) -> f64 {
        let positive = match &self.target {
            Target::Classes { classes, .. } => classes.positive,
            Target::Values(_) => return self.units,
        };
        let units = match (metric.interval_rules().support, self.class_units.as_slice()) {
            (Support::Positives, two @ [_, _]) => two[positive],
            (Support::Negatives, two @ [_, _]) => two[1 - positive],
            (Support::PredictedPositives, two @ [_, _]) => {
                let labels = graded.iter().flat_map(|g| g.predicted.as_ref()?.labels()).flatten();
                let calls = labels.filter(|&&label| label == positive).count();
                two[positive].min(calls as f64 / self.repeats.len() as f64 * self.units / self.rows)
            }
            (_, each @ [_, ..]) if !metric.is_row_mean() => {
                each.len().pow(2) as f64 / each.iter().map(|units| 1.0 / units).sum::<f64>()
            }
            _ => self.units,
        };
        units.min(self.units)
    }
}

pub(crate) fn scores(graded: &[&Graded]) -> Vec<f64> {
    graded.iter().map(|graded| graded.score).collect()
}

fn mean_square(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64
}

/// The number of units among `rows`, and of those with a row of each class.
fn units_among(data: &Dataset, rows: &[usize]) -> (usize, Vec<usize>) {
    let Some(groups) = data.rows().groups() else {
        return (rows.len(), data.target().subset(rows).class_counts());
    };
    let units = rows.iter().map(|&row| groups[row]).collect::<HashSet<_>>().len();
    let class_units = match data.target() {
        Target::Classes { labels, classes } => {
            let pairs: HashSet<_> = rows.iter().map(|&row| (groups[row], labels[row])).collect();
            let mut counts = vec![0; classes.names.len()];
            for (_, label) in pairs {
                counts[label] += 1;
            }
            counts
        }
        Target::Values(_) => Vec::new(),
    };
    (units, class_units)
}

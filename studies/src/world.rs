//! Populations to draw datasets from.
//!
//! Each row starts as standard normal numbers: one for each feature, and a last one that decides
//! its class, its noise or its time. Rows depend on each other only through those numbers.

use anyhow::Result;
use nestcv::ndarray::{Array2, Axis, s};
use nestcv::prelude::Dataset;
use rand::RngExt;
use rand_distr::{ChiSquared, StandardNormal};
use rand_mt::Mt64;
use statrs::distribution::{ContinuousCDF, Normal};

/// The rows on which a model's true score is measured.
const FRESH_ROWS: usize = 20_000;

#[derive(Clone, Copy)]
pub(crate) struct World {
    pub(crate) features: usize,
    pub(crate) outcome: Outcome,
    pub(crate) ties: Ties,
}

#[derive(Clone, Copy)]
pub(crate) enum Outcome {
    /// Classes whose means lie this many standard deviations apart.
    Classes(Shares, f64),
    /// The sum of the first two features, scaled to this standard deviation, plus noise.
    Values(Noise, f64),
    /// Exponential times, whose log hazard is that same sum.
    Survival(Censoring, f64),
}

/// Rows enter at an even rate, and the study ends for all at once.
#[derive(Clone, Copy)]
pub(crate) enum Censoring {
    /// About a quarter of the times are censored.
    Light,
    /// About three quarters are.
    Heavy,
    /// Light, but times are known only to a fifth of the study's length.
    Yearly,
}

#[derive(Clone, Copy)]
pub(crate) enum Shares {
    /// Two classes, equally likely.
    Even,
    /// Two classes of exactly the same size.
    Matched,
    /// A tenth of the rows are positive.
    Rare,
    /// Three classes, equally likely.
    Thirds,
}

#[derive(Clone, Copy)]
pub(crate) enum Noise {
    Normal,
    /// Log-normal, with this standard deviation of its logarithm.
    Skewed(f64),
    /// Student's t, with these degrees of freedom.
    Heavy(f64),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ties {
    None,
    /// Groups of this many rows, which share half of their variance.
    Groups(usize),
    /// The same, but with one class for a whole group.
    Subjects(usize),
    /// So many groups, of which the largest has about a fifth of the rows and most have few.
    UnequalGroups(usize),
    /// A series with this correlation between successive rows.
    Time(f64),
}

impl World {
    pub(crate) const fn classes(shares: Shares, distance: f64) -> Self {
        Self { features: 5, outcome: Outcome::Classes(shares, distance), ties: Ties::None }
    }

    pub(crate) const fn values(noise: Noise, signal: f64) -> Self {
        Self { features: 5, outcome: Outcome::Values(noise, signal), ties: Ties::None }
    }

    pub(crate) const fn survival(censoring: Censoring, signal: f64) -> Self {
        Self { features: 5, outcome: Outcome::Survival(censoring, signal), ties: Ties::None }
    }

    pub(crate) const fn tied(self, ties: Ties) -> Self {
        Self { ties, ..self }
    }

    pub(crate) const fn with_features(self, features: usize) -> Self {
        Self { features, ..self }
    }

    pub(crate) fn without_signal(self) -> Self {
        let outcome = match self.outcome {
            Outcome::Classes(shares, _) => Outcome::Classes(shares, 0.0),
            Outcome::Values(noise, _) => Outcome::Values(noise, 0.0),
            Outcome::Survival(censoring, _) => Outcome::Survival(censoring, 0.0),
        };
        Self { outcome, ..self }
    }

    /// A large sample of independent rows.
    pub(crate) fn fresh(self, rng: &mut Mt64) -> Result<Dataset> {
        self.tied(Ties::None).sample(FRESH_ROWS, rng)
    }

    /// A dataset that can be nested: one with under 4 units of some class, or under 6
    /// events, is drawn again.
    pub(crate) fn sample(self, rows: usize, rng: &mut Mt64) -> Result<Dataset> {
        let numbers = self.numbers(rows, rng);
        let (mut x, last) = (numbers.slice(s![.., ..-1]).to_owned(), numbers.column(self.features));
        let data = match self.outcome {
            Outcome::Classes(shares, distance) => {
                let unit = if let Ties::Subjects(size) = self.ties { size } else { 1 };
                let class = |row: usize| shares.class(row / unit, last[row - row % unit]);
                let labels: Vec<usize> = (0..rows).map(class).collect();
                let count = |class| labels.iter().filter(|&&label| label == class).count();
                if count(0).min(count(1)) < 4 * unit {
                    return self.sample(rows, rng);
                }
                for (row, &label) in labels.iter().enumerate() {
                    x[[row, label]] += distance / 2_f64.sqrt();
                }
                Dataset::classification(x, labels)?
            }
            Outcome::Values(noise, signal) => {
                let mean = (&x.column(0) + &x.column(1)) * (signal / 2_f64.sqrt());
                let values = mean.iter().zip(last).map(|(mean, &z)| mean + noise.of(z, rng));
                Dataset::regression(x, values)?
            }
            Outcome::Survival(censoring, signal) => {
                let log_hazards = (&x.column(0) + &x.column(1)) * (signal / 2_f64.sqrt());
                let follow = |(log_hazard, &z)| censoring.follow(log_hazard, z, rng);
                let (times, events): (Vec<_>, Vec<_>) =
                    log_hazards.into_iter().zip(last).map(follow).unzip();
                if events.iter().filter(|&&event| event).count() < 6 {
                    return self.sample(rows, rng);
                }
                Dataset::survival(x, times, events)?
            }
        };
        Ok(match self.ties {
            Ties::None => data,
            Ties::Groups(_) | Ties::Subjects(_) | Ties::UnequalGroups(_) => {
                data.with_groups(self.ties.groups(rows))?
            }
            Ties::Time(_) => data.with_times(0..rows)?,
        })
    }

    fn numbers(self, rows: usize, rng: &mut Mt64) -> Array2<f64> {
        let mut draw = |rows| -> Array2<f64> {
            Array2::from_shape_simple_fn((rows, self.features + 1), || rng.sample(StandardNormal))
        };
        let mut numbers = draw(rows);
        match self.ties {
            Ties::None => {}
            Ties::Groups(_) | Ties::Subjects(_) | Ties::UnequalGroups(_) => {
                let groups = self.ties.groups(rows);
                let shared = draw(groups[rows - 1] + 1);
                for ((row, column), own) in numbers.indexed_iter_mut() {
                    *own = (*own + shared[[groups[row], column]]) / 2_f64.sqrt();
                }
            }
            Ties::Time(memory) => numbers.accumulate_axis_inplace(Axis(0), |before, now| {
                *now = memory * before + (1.0 - memory * memory).sqrt() * *now;
            }),
        }
        numbers
    }
}

impl Ties {
    /// Each row's group, in order.
    fn groups(self, rows: usize) -> Vec<usize> {
        let group = |row: usize| match self {
            Self::Groups(size) | Self::Subjects(size) => row / size,
            // The size of the kth group falls as one over the square root of k.
            Self::UnequalGroups(count) => count * row * row / (rows * rows),
            Self::None | Self::Time(_) => row,
        };
        (0..rows).map(group).collect()
    }
}

impl Shares {
    /// The class of a unit whose standard normal number is `z`.
    fn class(self, unit: usize, z: f64) -> usize {
        match self {
            Self::Even => usize::from(z > 0.0),
            Self::Matched => unit % 2,
            Self::Rare => usize::from(z > 1.2816),
            Self::Thirds => usize::from(z > -0.4307) + usize::from(z > 0.4307),
        }
    }
}

impl Censoring {
    /// The time and the event of a row whose standard normal number is `z`.
    fn follow(self, log_hazard: f64, z: f64, rng: &mut Mt64) -> (f64, bool) {
        let event = -Normal::standard().cdf(z).ln() * (-log_hazard).exp();
        let length = match self {
            Self::Light | Self::Yearly => 5.0,
            Self::Heavy => 0.45,
        };
        let end = length * rng.random::<f64>();
        let time = event.min(end);
        (if matches!(self, Self::Yearly) { time.ceil() } else { time }, event <= end)
    }
}

impl Noise {
    fn of(self, z: f64, rng: &mut Mt64) -> f64 {
        match self {
            Self::Normal => z,
            Self::Skewed(spread) => (spread * z).exp() / spread,
            Self::Heavy(freedom) => {
                let squares = rng.sample(ChiSquared::new(freedom).expect("it is positive"));
                z * (freedom / squares).sqrt()
            }
        }
    }
}

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Stands for a survival of 0, since JSON has no infinity. Its `exp(-H)` is exactly 0.
const CERTAIN: f64 = 1000.0;

/// A cumulative hazard H, whose survival is exp(-H).
///
/// It is 0 before its first time, takes each value from that value's time on, and stays level after
/// its last.
///
/// ```
/// use nestcv_core::CumulativeHazard;
///
/// let hazard = CumulativeHazard::new(vec![2.0, 5.0], vec![0.1, 0.4])?;
/// assert_eq!([1.0, 2.0, 9.0].map(|time| hazard.at(time)), [0.0, 0.1, 0.4]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct CumulativeHazard {
    times: Vec<f64>,
    values: Vec<f64>,
}

#[derive(Deserialize)]
struct Unchecked {
    times: Vec<f64>,
    values: Vec<f64>,
}

impl TryFrom<Unchecked> for CumulativeHazard {
    type Error = Error;

    fn try_from(Unchecked { times, values }: Unchecked) -> Result<Self> {
        Self::new(times, values)
    }
}

impl CumulativeHazard {
    /// Takes rising times, and for each a value that is at least 0 and at least the one before.
    pub fn new(times: Vec<f64>, values: Vec<f64>) -> Result<Self> {
        let problem = if times.len() != values.len() {
            "has more or fewer values than times"
        } else if !times.iter().chain(&values).all(|number| number.is_finite()) {
            "is not finite"
        } else if !times.is_sorted_by(|earlier, later| earlier < later) {
            "has times that do not rise"
        } else if !values.is_sorted() || values.first().is_some_and(|&first| first < 0.0) {
            "falls"
        } else {
            return Ok(Self { times, values });
        };
        let remedy = "give rising times, and for each a finite hazard that never falls";
        Err(Error::data(format!("the cumulative hazard {problem}"), remedy))
    }

    /// That of a curve, given as times and the probability of surviving past each. Rounding may
    /// have made the curve rise a little, so it is held at its lowest value so far.
    pub(super) fn of_survival(points: impl IntoIterator<Item = (f64, f64)>) -> Result<Self> {
        let (mut times, mut values) = (Vec::new(), Vec::new());
        let mut highest = 0.0;
        let mut points = points.into_iter().peekable();
        while let Some((time, survival)) = points.next() {
            let value = (-survival.ln()).min(CERTAIN);
            let is_step = value > highest;
            if is_step {
                highest = value;
            }
            // The last time is kept even without a step, as it says how far the curve is known.
            if is_step || points.peek().is_none() {
                times.push(time);
                values.push(highest);
            }
        }
        Self::new(times, values)
    }

    /// Its value at `time`, with any step at that very time.
    pub fn at(&self, time: f64) -> f64 {
        match self.times.partition_point(|&step| step <= time) {
            0 => 0.0,
            steps => self.values[steps - 1],
        }
    }

    /// The times at which it is given.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// Its value from each of those times on.
    pub fn values(&self) -> &[f64] {
        &self.values
    }
}

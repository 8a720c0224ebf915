//! The noise in one model's score, by the default method or by the corrected t.

use std::borrow::Cow;
use std::ops::Range;

use nestcv_core::{Result, Target};
use nestcv_metrics::Metric;

use super::guessing::{GUESSING, Guess};
use super::influence::{Influences, Tested, Units, by_repeat, compares_rows, ranks_rows};
use super::instability::Instability;
use super::spread::Spread;
use super::{hull, mean, unseen};

/// The name, in comparisons, of the whole search over all families.
pub const PROCEDURE: &str = "procedure";

/// With fewer, most groups are single rows, as they are where only repeated rows are tied together.
const LEAST_ROWS_A_GROUP: f64 = 1.5;
/// The share of the way from a ranking within folds of few groups to that of all folds together.
const TOWARDS_POOLED: f64 = 1.0 / 3.0;
/// The rows of a fold in which the jackknife overstates the variance of a ranking. Fewer rows are
/// compared across folds instead, and with more the excess is lost in the rest.
const SMALL_FOLD: Range<usize> = 5..200;
/// The gain over a simpler model is uncertain by the influence of so many more typical rows. With
/// useless features the two can agree on every tested row, and still differ on new ones.
const ROWS_IN_DOUBT: f64 = 2.5;

/// A model's score, with its noise if the design shows that.
#[derive(Clone)]
pub(crate) struct Measured {
    pub(crate) name: String,
    pub(crate) score: f64,
    /// The scores of which that is the mean, in a run.
    pub(crate) by_split: Vec<f64>,
    pub(super) noise: Option<Noise>,
    /// That of the Bates interval, which is then the one that is shown.
    pub(super) bates: Option<Spread>,
    /// That of another score, whose interval this one's must hold.
    pub(super) also_held: Option<Spread>,
    pub(super) guess: Option<Guess>,
}

impl Measured {
    pub(super) fn new(score: f64, noise: Option<Noise>) -> Self {
        Self {
            name: PROCEDURE.into(),
            score,
            by_split: Vec::new(),
            noise,
            bates: None,
            also_held: None,
            guess: None,
        }
    }

    pub(crate) fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Says that the prediction is a constant, which no order of a small fold can favour.
    pub(crate) fn of_a_constant(mut self) -> Self {
        if let Some(noise) = &mut self.noise {
            noise.doubt = 0.0;
        }
        self
    }

    /// The `baseline`, or else guessing at this model's own rates, if that is harder to beat.
    pub(super) fn yardstick<'a>(&self, baseline: &'a Self) -> Cow<'a, Self> {
        let Some(guess) = self.guess.filter(|guess| guess.beats(baseline.score)) else {
            return Cow::Borrowed(baseline);
        };
        // Its noise is that of the classes' shares, which the model's own interval already holds.
        let noise = Noise::plain(Influences::default(), Spread::normal(guess.score, 0.0));
        Cow::Owned(Self::new(guess.score, Some(noise)).named(GUESSING))
    }

    pub(super) fn spread(&self) -> Option<&Spread> {
        self.bates.as_ref().or(self.noise.as_ref().map(|noise| &noise.spread))
    }

    pub(crate) fn interval(&self, level: f64) -> Option<[f64; 2]> {
        let own = self.spread()?.bounds(level);
        Some(self.also_held.as_ref().map_or(own, |other| hull(own, other.bounds(level))))
    }

    pub(crate) fn instability(&self) -> Option<f64> {
        self.noise.as_ref()?.instability.measured()
    }
}

/// A score's spread, and what it takes to pair the score with another.
#[derive(Clone, Debug)]
pub(super) struct Noise {
    pub(super) influences: Influences,
    pub(super) instability: Instability,
    pub(super) spread: Spread,
    /// The variance that is due to one typical row.
    of_a_row: f64,
    /// How far the true score of a ranking metric may lie beyond the centre.
    doubt: f64,
    /// The influences on that pooled score, if there are groups.
    pooled: Option<Influences>,
}

impl Noise {
    /// With no allowance for anything but the influences.
    fn plain(influences: Influences, spread: Spread) -> Self {
        let instability = Instability::Given(0.0);
        Self { influences, instability, spread, of_a_row: 0.0, doubt: 0.0, pooled: None }
    }

    /// A score with the noise that the influence of each unit shows, and what `instability` adds
    /// to it, unless too few units are tested. It fails if the metric cannot score these rows from
    /// their predictions alone.
    pub(super) fn of_units(
        metric: &dyn Metric,
        truth: &Target,
        units: &Units,
        tested: &[Tested],
        instability: Instability,
    ) -> Result<Measured> {
        let influences = Influences::of(metric, truth, units, tested)?;
        let (score, added) = (influences.score, instability.added());
        let Some(spread) = Spread::new(&influences, added.both_ways) else {
            return Ok(Measured::new(score, None));
        };
        let first_repeat = &first_scored_repeat(metric, truth, tested);
        let rows = || first_repeat.iter().flat_map(|part| part.rows).copied();
        let rows_a_unit = rows().count() as f64 / units.among(rows()) as f64;
        let set = units.test_set(truth, first_repeat, metric.needs());
        let steps = unseen::steps(metric, &set, score, instability.value());
        let spread = Spread {
            skew: influences.skew(),
            extremes: influences.extremes().map(|extreme| extreme * (1.0 + added.both_ways).sqrt()),
            stretches: added.stretches(metric.direction()),
            steps: unseen::for_groups(steps, rows_a_unit),
            range: metric.range(),
            ..spread
        };
        let of_a_row = influences.moment(2) / set.units.len() as f64;
        let mut noise = Self { instability, of_a_row, ..Self::plain(influences, spread) };
        let has_groups = rows_a_unit >= LEAST_ROWS_A_GROUP;
        if !compares_rows(metric) {
            if has_groups {
                noise.spread.freedom = noise.influences.effective_freedom();
            }
        } else if !noise.spread.is_fixed() {
            let pooled = || Influences::pooled(metric, truth, units, tested).ok();
            let folds = first_repeat.len();
            let is_small = ranks_rows(metric) && SMALL_FOLD.contains(&(set.units.len() / folds));
            let is_biased = noise.influences.bias.abs() > 1e-6 * noise.spread.error;
            let needs_pooled = folds > 1 && (has_groups || is_small || is_biased);
            let pooled = needs_pooled.then(pooled).flatten();
            if let Some(pooled) = pooled.as_ref().filter(|_| is_small) {
                noise.discount_pairs(pooled);
            }
            match pooled {
                Some(pooled) if has_groups => noise.allow_for_few_groups(pooled),
                pooled if is_biased => noise.allow_for_bias(pooled),
                _ => {}
            }
        }
        Ok(Measured::new(score, Some(noise)))
    }

    /// The jackknife counts the noise of each pair of rows twice (Efron and Stein, 1981). Among the
    /// many pairs of all folds together it all but vanishes.
    fn discount_pairs(&mut self, pooled: &Influences) {
        self.spread.error = self.spread.error.min(self.error_of(pooled));
    }

    fn error_of(&self, influences: &Influences) -> f64 {
        (influences.moment(2) * (1.0 + self.instability.added().both_ways)).sqrt()
    }

    /// Ranking the rows of a fold's few groups is too easy. Ranking all folds together is too hard,
    /// since each has its own model. So the truth lies between. Models on different scales can make
    /// the pooled score far too low, which is why the step towards it has a limit.
    fn allow_for_few_groups(&mut self, pooled: Influences) {
        // Only the pooled score shows how the groups of different folds compare.
        let pooled_error = self.error_of(&pooled);
        let Self { influences, spread, doubt, .. } = self;
        spread.error += TOWARDS_POOLED * (pooled_error - spread.error).max(0.0);
        *doubt =
            (TOWARDS_POOLED * (pooled.score - influences.score)).clamp(-spread.error, spread.error);
        spread.centres = [influences.score + *doubt; 2];
        self.pooled = Some(pooled);
    }

    /// Among few rows a lucky order can count for much, as in average precision. The jackknife finds
    /// only the first term of that bias, which can be a third of it. The pooled score shows more.
    fn allow_for_bias(&mut self, pooled: Option<Influences>) {
        let Influences { score, bias, .. } = self.influences;
        let terms = pooled.map_or(1.0, |pooled| ((score - pooled.score) / bias).clamp(1.0, 3.0));
        self.doubt = -terms * bias;
        self.spread.doubt = self.doubt;
    }

    /// The corrected t of Nadeau and Bengio (2003), from the `scores` of the splits. `overlap` is
    /// the number of test rows over that of training rows.
    pub(super) fn of_splits(metric: &dyn Metric, scores: &[f64], overlap: f64) -> Option<Self> {
        let (count, score) = (scores.len() as f64, mean(scores));
        let scale = ((1.0 / count + overlap) / (count - 1.0)).sqrt();
        let values = scores.iter().map(|each| (each - score) * scale).collect();
        let influences = Influences { score, values, freedom: count - 1.0, bias: 0.0 };
        let spread = Spread::new(&influences, 0.0)?;
        let spread = Spread { range: metric.range(), is_symmetric: true, ..spread };
        Some(Self::plain(influences, spread))
    }

    /// The spread of this score minus another on the same rows. The other `is_simpler` if it is a
    /// baseline, or has only some of the features.
    pub(super) fn minus(&self, other: &Self, is_simpler: bool) -> Option<Spread> {
        let (ours, theirs) = (&self.spread, &other.spread);
        let reported = ours.reported - theirs.reported;
        let centres = [ours.centres[0] - theirs.centres[1], ours.centres[1] - theirs.centres[0]];
        let instability = self.instability.of_difference(&other.instability);
        let influences = self.influences.minus(&other.influences);
        let mut spread = Spread::new(&influences, instability)?;
        if let (Some(ours), Some(theirs)) = (&self.pooled, &other.pooled) {
            let variance = ours.minus(theirs).moment(2) * (1.0 + instability);
            spread.error = spread.error.max(variance.sqrt());
        }
        if is_simpler {
            let in_doubt = ROWS_IN_DOUBT * self.of_a_row.min(other.of_a_row).sqrt();
            spread.error = spread.error.hypot(in_doubt);
        }
        if !ours.is_symmetric {
            spread.freedom = influences.effective_freedom();
        }
        Some(Spread { centres, reported, doubt: self.doubt - other.doubt, ..spread })
    }
}

/// The parts of one repeat that count towards the score. Among a few rows, a ranking metric may be
/// defined in only some folds.
fn first_scored_repeat<'a>(
    metric: &dyn Metric,
    truth: &Target,
    tested: &[Tested<'a>],
) -> Vec<Tested<'a>> {
    let mut scored = tested.to_vec();
    if compares_rows(metric) {
        scored.retain(|part| metric.check(&truth.subset(part.rows)).is_ok());
    }
    by_repeat(&scored).into_iter().next().unwrap_or_default()
}

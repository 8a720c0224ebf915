use nestcv_core::{Error, Param, Result, RunSetting, Side, Value};
use nestcv_metrics::Direction;
use serde::{Deserialize, Serialize};

use crate::{Space, Trial};

/// The rule by which a search chooses among its candidates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Selection {
    /// The best mean score, and on a tie the candidate that was declared first.
    #[default]
    Best,
    /// The simplest candidate of the best one's family that is within a standard error of it.
    OneSe,
}

impl Selection {
    /// Refuses a number of inner splits that the rule cannot work with.
    pub fn check(self, splits: usize) -> Result<()> {
        if self == Self::OneSe && splits < 2 {
            let problem = "one validation set gives no standard error";
            return Err(Error::setting(problem, "select the best candidate")
                .about(RunSetting::Selection)
                .or("use two or more inner folds")
                .about(RunSetting::Inner));
        }
        Ok(())
    }
}

/// Whether `score` is as good as `other`. Scores within 1e-12 of each other, relatively, are tied,
/// so that the order of a sum never decides a winner.
///
/// ```
/// use nestcv_metrics::Direction;
///
/// assert!(nestcv_search::at_least(Direction::Maximize, 0.3, 0.1 + 0.2));
/// ```
pub fn at_least(direction: Direction, score: f64, other: f64) -> bool {
    direction.orient(score) >= direction.orient(other) - 1e-12 * other.abs()
}

/// The first of `candidates` that ties with the best of them.
pub(crate) fn best(candidates: &[usize], trials: &[Trial], direction: Direction) -> Option<usize> {
    let means = candidates.iter().filter_map(|&index| Some((index, trials[index].mean()?)));
    let better = |a: &f64, b: &f64| direction.orient(*a).total_cmp(&direction.orient(*b));
    let top = means.clone().map(|(_, mean)| mean).max_by(better)?;
    means.filter(|&(_, mean)| at_least(direction, mean, top)).map(|(index, _)| index).next()
}

/// The simplest of `family` within one standard error of `leader`; the best of them on a tie.
pub(crate) fn simplest_near(
    leader: usize,
    family: &[usize],
    space: &Space,
    trials: &[Trial],
    direction: Direction,
) -> Option<usize> {
    let slack = direction.orient(trials[leader].standard_error().unwrap_or(0.0));
    let bar = trials[leader].mean()? - slack;
    let near = |&index: &usize| trials[index].mean().is_some_and(|m| at_least(direction, m, bar));
    // Multiples of different units, as of an L1 and an L2 penalty, have no order between them.
    let own = space.params(leader);
    let comparable = |param: &Param| {
        own.iter()
            .all(|ours| ours.name != param.name || ordered(ours).unit() == ordered(param).unit())
    };
    let near_best: Vec<_> = (family.iter().copied().filter(near))
        .map(|index| (space.params(index), index))
        .filter(|(params, _)| params.iter().all(comparable))
        .map(|(params, index)| (complexity(&params), index))
        .collect();
    let keys = near_best.iter().map(|(key, _)| key);
    let least = keys.reduce(|least, key| if key < least { key } else { least })?;
    let simplest = near_best.iter().filter(|(key, _)| key == least).map(|&(_, index)| index);
    best(&simplest.collect::<Vec<_>>(), trials, direction)
}

/// The value of a parameter, with a limit of `none` as a number above all others.
fn ordered(param: &Param) -> Value {
    match &param.value {
        Value::Text(text) if text == "none" && param.simpler.is_some() => f64::INFINITY.into(),
        value => value.clone(),
    }
}

/// Numbers that, compared in order, are lower for a simpler candidate.
fn complexity(params: &[Param]) -> Vec<f64> {
    let signed = |param: &Param| match param.simpler? {
        Side::Lower => ordered(param).factor(),
        Side::Higher => ordered(param).factor().map(|number| -number),
    };
    params.iter().filter_map(signed).collect()
}

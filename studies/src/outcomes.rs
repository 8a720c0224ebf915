//! Targets of every kind from one score for each row, for the studies of covariates.

use anyhow::Result;
use nestcv::{Target, Task};
use rand::RngExt;
use rand_distr::Exp1;
use rand_mt::Mt64;

use crate::study::normal;

/// The score plus standard normal noise, or the sign of that; or a time whose log hazard is the
/// score, of which about a third are censored.
pub(crate) fn target(task: Task, scores: &[f64], rng: &mut Mt64) -> Result<Target> {
    let mut noisy = || scores.iter().map(|score| score + normal(rng)).collect::<Vec<_>>();
    Ok(match task {
        Task::Regression => Target::from_values(noisy())?,
        Task::Classification => Target::from_labels(noisy().iter().map(|&it| it > 0.0))?,
        Task::Survival => {
            let (mut times, mut events) = (Vec::new(), Vec::new());
            for score in scores {
                let event = rng.sample::<f64, _>(Exp1) / score.exp();
                let censoring = 2.0 * rng.sample::<f64, _>(Exp1);
                times.push(event.min(censoring));
                events.push(event <= censoring);
            }
            Target::from_events(times, events)?
        }
    })
}

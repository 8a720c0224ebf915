//! A model's survival curves, read at the times that the user asks for.

use nestcv::ndarray::Array2;
use nestcv::{Error, Prediction, Result, RunSetting};

/// Each row's probability of having had no event by each of the `times`, rows by times.
///
/// A curve is known only as far as some training row was followed, so a later time is refused.
pub fn survival_at(prediction: &Prediction, times: &[f64]) -> Result<Array2<f64>> {
    let refusal =
        |problem: String, remedy: &str| Error::setting(problem, remedy).about(RunSetting::At);
    let Some(curves) = prediction.curves() else {
        let problem = if prediction.risk_scores().is_some() {
            "the model only ranks rows by risk, and has no survival curves"
        } else {
            "the model does not predict the time to an event, so it has no survival curves"
        };
        return Err(refusal(problem.into(), "ask for no times"));
    };
    let last = curves.last_time().unwrap_or(f64::INFINITY);
    for &time in times {
        if time.is_nan() || time < 0.0 {
            let remedy = "give times from 0, counted from the start of follow-up";
            return Err(refusal(format!("survival is asked for at time {time}"), remedy));
        }
        if time > last {
            let problem = format!(
                "survival at time {time} is unknown, as no training row was followed past {last}"
            );
            return Err(refusal(problem, "give earlier times, in the unit of the training table"));
        }
    }
    Ok(Array2::from_shape_fn((curves.len(), times.len()), |(row, at)| curves.at(row, times[at])))
}

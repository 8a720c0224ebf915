use std::sync::Mutex;

use ndarray::ArrayView2;

use crate::{Context, Dataset, Description, Error, Output, Prediction, Raw, Result, Saved, Task};

/// Receives a candidate's position in the grid and its prediction, or why it failed.
pub type Emit<'a> = dyn Fn(usize, Result<Prediction>) + Sync + 'a;

/// A way to fit a model. A value is one candidate: its fields are the hyperparameters.
///
/// ```
/// use nestcv_core::{ndarray::ArrayView2, *};
///
/// #[derive(Clone)]
/// struct Largest;
/// struct Constant(f64);
///
/// impl Learner for Largest {
///     type Model = Constant;
///     fn fit(&self, train: &Dataset, _: &Context) -> Result<Constant> {
///         Ok(Constant(train.values()?.iter().copied().fold(f64::MIN, f64::max)))
///     }
/// }
///
/// impl Model for Constant {
///     fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
///         Ok(Prediction::from_values(vec![self.0; x.nrows()]))
///     }
/// }
/// ```
pub trait Learner: Clone + Send + Sync + 'static {
    /// What fitting gives.
    type Model: Model;

    /// Fits this candidate.
    fn fit(&self, train: &Dataset, cx: &Context) -> Result<Self::Model>;

    /// Fits every candidate in `grid` on `train` and emits its prediction for `x`, once each, in
    /// any order and from any thread. Returning an error fails all that were not yet emitted.
    ///
    /// Override it to share work between candidates, and test it with [`check_sweep`].
    fn sweep(
        grid: &[Self],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        for (index, learner) in grid.iter().enumerate() {
            cx.check()?;
            emit(index, learner.fit(train, cx).and_then(|model| model.predict(x)));
        }
        Ok(())
    }

    /// The family name and hyperparameters. By default, the type's name alone.
    fn describe(&self) -> Description {
        Description::of_type::<Self>()
    }

    /// Refuses, before any fit, settings that are invalid or do not suit `task`.
    fn validate(&self, task: Task) -> Result<()> {
        let _ = task;
        Ok(())
    }

    /// The most that its predictions hold, so that an unsuitable metric is refused at the start.
    /// By default every metric is tried.
    fn output(&self) -> Output {
        Output::Probabilities
    }

    /// The kinds of raw cell that it can use as they are.
    fn accepts(&self) -> Raw {
        Raw::NONE
    }
}

/// A fitted model.
pub trait Model: Send + Sync + 'static {
    /// Predicts each row of `x`, which has the columns of the training data.
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction>;

    /// For linear models, a row of feature weights for each output.
    fn coefficients(&self) -> Option<ArrayView2<'_, f64>> {
        None
    }

    /// The state to put in a model file.
    fn save(&self) -> Result<Saved> {
        Err(Saved::unsupported())
    }
}

/// Checks that [`Learner::sweep`] gives, once for each candidate, what fitting and predicting do.
///
/// Values, probabilities and margins may differ by `tolerance`. Labels must be equal, except in
/// rows where the two classes are that close to a tie.
pub fn check_sweep<L: Learner>(
    grid: &[L],
    train: &Dataset,
    x: ArrayView2<f64>,
    tolerance: f64,
) -> Result<()> {
    let cx = Context::new();
    let emitted = Mutex::new(Vec::new());
    let emit = |index, outcome| emitted.lock().expect("not poisoned").push((index, outcome));
    let ended = L::sweep(grid, train, x, &cx, &emit);
    let emitted = emitted.into_inner().expect("not poisoned");
    for (index, learner) in grid.iter().enumerate() {
        let swept: Vec<_> = emitted.iter().filter(|(i, _)| *i == index).map(|(_, p)| p).collect();
        let fitted = learner.fit(train, &cx).and_then(|model| model.predict(x));
        let agrees = match (swept.as_slice(), &fitted) {
            ([Ok(swept)], Ok(fitted)) => close(swept, fitted, tolerance),
            ([Err(_)], Err(_)) => true,
            ([], Err(_)) => ended.is_err(),
            _ => false,
        };
        if !agrees {
            let problem = format!("sweep and fit disagree on {}", learner.describe());
            return Err(Error::fit(problem, "emit, once each, what fit and predict would give"));
        }
    }
    Ok(())
}

fn close(a: &Prediction, b: &Prediction, tolerance: f64) -> bool {
    let numbers = |p: &Prediction| -> Vec<f64> {
        let scores = p.probabilities().into_iter().chain(p.margins()).flatten();
        p.values().unwrap_or_default().iter().chain(scores).copied().collect()
    };
    let (ours, theirs) = (numbers(a), numbers(b));
    let nearly_tied = |row: usize, one: usize, other: usize| {
        a.ranking().is_some_and(|s| (s[[row, one]] - s[[row, other]]).abs() <= 2.0 * tolerance)
    };
    let labels = a.labels().unwrap_or_default().iter().zip(b.labels().unwrap_or_default());
    a.len() == b.len()
        && ours.len() == theirs.len()
        && ours.iter().zip(&theirs).all(|(one, other)| (one - other).abs() <= tolerance)
        && labels
            .enumerate()
            .all(|(row, (&one, &other))| one == other || nearly_tied(row, one, other))
}

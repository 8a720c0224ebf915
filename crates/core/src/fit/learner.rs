use std::any::Any;

use ndarray::ArrayView2;

use crate::{
    Context, Dataset, Description, Features, Linear, Output, Prediction, Raw, Result, Saved, Task,
};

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
    /// Override it to share work between candidates, and test it with
    /// [`check_sweep`](crate::check_sweep).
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

    /// The sweep that a search calls. By default it is [`sweep`](Self::sweep), once it is known
    /// that sparse tables fit in memory with their zeros filled in. Override it to keep them sparse.
    fn sweep_features(
        grid: &[Self],
        train: &Dataset,
        x: &Features,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        train.features().check_dense()?;
        x.check_dense()?;
        Self::sweep(grid, train, x.par_view(), cx, emit)
    }

    /// The family name and hyperparameters. By default, the type's name alone: results then tell
    /// candidates apart by position, and another process cannot use the records of their jobs.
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

    /// Whether its probabilities are shares of a vote, which can be 0 for a class that is possible.
    /// A search that calibrates then treats them as scores, as it does margins.
    fn gives_votes(&self) -> bool {
        false
    }

    /// Whether its risk scores are log hazard ratios, as those of a Cox model are. If every
    /// candidate's are, a nested run chooses among them by their partial likelihood.
    fn gives_log_hazards(&self) -> bool {
        false
    }

    /// The kinds of raw cell that it can use as they are.
    fn accepts(&self) -> Raw {
        Raw::NONE
    }
}

/// A fitted model.
pub trait Model: Any + Send + Sync {
    /// Predicts each row of `x`, which has the columns of the training data.
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction>;

    /// The same for a table, which stays sparse if the model is [`linear`](Self::linear).
    fn predict_features(&self, x: &Features) -> Result<Prediction> {
        if let Some(linear) = self.linear().filter(|_| x.is_sparse()) {
            let equation = linear.equation();
            if equation.weights.ncols() == x.ncols() {
                x.require(Raw::NONE)?;
                let sums = x.weighted_sums(equation.weights.view()) + equation.intercepts;
                return Ok(linear.predict_sums(sums.view()));
            }
        }
        x.check_dense()?;
        self.predict(x.par_view())
    }

    /// For linear models, a row of feature weights for each output. With two classes there is one
    /// row, and a weight above 0 favours the positive class.
    fn coefficients(&self) -> Option<ArrayView2<'_, f64>> {
        None
    }

    /// The model as weighted sums, if it is linear. A result then gives its coefficients in the
    /// units of the table.
    fn linear(&self) -> Option<&dyn Linear> {
        None
    }

    /// The number that the fit used for a setting that can be relative, such as `alpha`. A model
    /// file does not keep it.
    fn resolved(&self, setting: &str) -> Option<f64> {
        let _ = setting;
        None
    }

    /// The state to put in a model file.
    fn save(&self) -> Result<Saved> {
        Err(Saved::unsupported())
    }
}

impl dyn Model {
    /// The model as its own type, if that is `M`.
    pub fn downcast_ref<M: Model>(&self) -> Option<&M> {
        let any: &dyn Any = self;
        // Each erasure of a learner's type puts its model in one more box.
        match any.downcast_ref::<Box<dyn Model>>() {
            Some(boxed) => boxed.downcast_ref(),
            None => any.downcast_ref(),
        }
    }
}

impl Model for Box<dyn Model> {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        (**self).predict(x)
    }

    fn predict_features(&self, x: &Features) -> Result<Prediction> {
        (**self).predict_features(x)
    }

    fn coefficients(&self) -> Option<ArrayView2<'_, f64>> {
        (**self).coefficients()
    }

    fn linear(&self) -> Option<&dyn Linear> {
        (**self).linear()
    }

    fn resolved(&self, setting: &str) -> Option<f64> {
        (**self).resolved(setting)
    }

    fn save(&self) -> Result<Saved> {
        (**self).save()
    }
}

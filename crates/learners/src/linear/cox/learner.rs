//! The learner: its settings, and how it is fitted and swept.

use ndarray::{ArrayView2, aview1};
use nestcv_core::catalog::Settings;
use nestcv_core::{Context, Dataset, Description, Emit, Features, Learner, Result, Task};
use rayon::prelude::*;

use super::cohort::Cohort;
use super::model::CoxModel;
use super::ties::TiedTimes;
use super::walk::{Candidate, Found, Walker};
use crate::amount::{Amount, Resolved};
use crate::chain::chains;
use crate::input::{as_table, check_table, check_task};
use crate::linear::path::{self, Stop};
use crate::methods;
use crate::output::finite;

/// Cox's proportional hazards model of the time to an event, with an L1, an L2 or a mixed penalty,
/// or none.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::Cox;
///
/// let ages = array![[71.0], [64.0], [68.0], [55.0], [60.0], [49.0]];
/// let months = [3.0, 5.0, 8.0, 13.0, 21.0, 24.0];
/// let died = [true, true, true, true, false, false];
/// let model = Cox::new(0.0).fit(&Dataset::survival(ages, months, died)?, &Context::new())?;
/// let prediction = model.predict(array![[50.0], [70.0]].view())?;
/// let alive_at_a_year = prediction.survival_at(12.0).unwrap();
/// assert!(alive_at_a_year[0] > 0.9 && alive_at_a_year[1] < 0.1);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Cox(Candidate);

impl Cox {
    /// An L1 penalty of strength `alpha`, which is glmnet's `lambda`. At 0 there is none.
    ///
    /// A relative `alpha` is a multiple of `max`, the smallest that zeroes every coefficient.
    pub fn new(alpha: impl Into<Amount>) -> Self {
        let ties = TiedTimes::default();
        Self(Candidate { alpha: alpha.into(), l1_ratio: 1.0, ties, stop: Stop::DEFAULT })
    }

    /// The share of the penalty that is L1, from 0 to 1 (the default).
    #[must_use]
    pub fn l1_ratio(self, l1_ratio: f64) -> Self {
        Self(Candidate { l1_ratio, ..self.0 })
    }

    /// How events at the same time are treated. By default, by Efron's method.
    #[must_use]
    pub fn ties(self, ties: TiedTimes) -> Self {
        Self(Candidate { ties, ..self.0 })
    }

    /// How closely the optimum is found. Risk scores are within about this, which is 1e-4 by
    /// default.
    #[must_use]
    pub fn tol(mut self, tol: f64) -> Self {
        self.0.stop.tol = tol;
        self
    }

    /// The most steps before a fit is recorded as not converged: 1,000 by default.
    #[must_use]
    pub fn max_iter(mut self, max_iter: usize) -> Self {
        self.0.stop.max_iter = max_iter;
        self
    }

    pub(super) fn from_settings(settings: &Settings) -> Result<Self> {
        let Self(mut candidate) = Self::default();
        settings.read("alpha", &mut candidate.alpha)?;
        settings.read("l1_ratio", &mut candidate.l1_ratio)?;
        settings.read("ties", &mut candidate.ties)?;
        candidate.stop.read(settings)?;
        Ok(Self(candidate))
    }

    fn shares_path_with(&self, other: &Self) -> bool {
        let (one, other) = (&self.0, &other.0);
        one.ties == other.ties
            && one.has_l1_term() == other.has_l1_term()
            && path::similar_mix(one.l1_ratio, other.l1_ratio)
    }
}

impl Default for Cox {
    fn default() -> Self {
        Self::new(0.0)
    }
}

impl Learner for Cox {
    type Model = CoxModel;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<CoxModel> {
        self.validate(train.task())?;
        let cohort = Cohort::new(train)?;
        let walker = Walker::new(&cohort, &[self.0], &train.features().subset(&[]), cx)?;
        let mut only = None;
        walker.walk(&[self.0], |_, found| only = Some(found))?;
        let Found { alpha, solution, baseline } = only.expect("the path has one candidate");
        let coefficients = walker.coefficients(&self.0, &solution)?;
        Ok(CoxModel {
            offset: 0.0 - coefficients.row(0).dot(&aview1(&cohort.moments.mean)),
            coefficients,
            baseline,
            converged: solution.converged,
            resolved: Resolved(vec![("alpha", alpha)]),
        })
    }

    fn sweep(
        grid: &[Self],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        Self::sweep_features(grid, train, &as_table(x, train)?, cx, emit)
    }

    fn sweep_features(
        grid: &[Self],
        train: &Dataset,
        x: &Features,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        let chains = chains(grid, train.task(), emit, Self::shares_path_with);
        let cohort = Cohort::new(train)?;
        check_table(x, train.ncols())?;
        let valid: Vec<_> = chains.iter().flat_map(|it| &it.candidates).map(|it| it.0).collect();
        let walker = Walker::new(&cohort, &valid, x, cx)?;
        chains.par_iter().try_for_each(|chain| {
            let candidates: Vec<_> = chain.candidates.iter().map(|it| it.0).collect();
            chain.run(emit, |emit| {
                walker.walk(&candidates, |at, Found { solution, baseline, .. }| {
                    let scores = match walker.row_space(&candidates[0]) {
                        Some(space) => solution.outputs(space.new_rows.view()),
                        None => solution.outputs_of(x),
                    };
                    let prediction = baseline.predict(scores.into_raw_vec_and_offset().0);
                    emit(at, finite(prediction.with_converged(solution.converged)));
                })
            })
        })
    }

    fn describe(&self) -> Description {
        let Candidate { alpha, l1_ratio, ties, stop } = self.0;
        let is_plain = !self.0.is_penalized();
        let description = Description::new("cox")
            .known_as(if is_plain { methods::COX } else { methods::PENALISED_COX })
            .with(path::alpha_param(alpha, l1_ratio).usual_if(is_plain))
            .with(path::l1_ratio_param(l1_ratio).usual_if(is_plain))
            .with(ties.param());
        stop.describe(description)
    }

    fn validate(&self, task: Task) -> Result<()> {
        check_task("cox", Task::Survival, task)?;
        self.0.alpha.require_not_negative("alpha")?;
        path::validate_l1_ratio(self.0.l1_ratio)?;
        self.0.stop.validate()
    }

    fn gives_log_hazards(&self) -> bool {
        true
    }
}

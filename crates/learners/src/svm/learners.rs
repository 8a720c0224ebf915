//! The two learners and their settings.

use ndarray::{ArrayView2, aview1};
use nestcv_core::catalog::{FromValue, Settings};
use nestcv_core::{
    Context, Dataset, Description, Emit, Error, Learner, Output, Param, Result, Side, Target, Task,
    Value,
};

use super::dual::Budget;
use super::kernel::{Kernel, KernelFunction};
use super::model::SvmModel;
use super::train::{self, Candidate};
use crate::amount::{Amount, Resolved};
use crate::class_weight::ClassWeight;
use crate::input::{check_task, check_training, check_uncensored};
use crate::methods;

/// A support vector classifier. More than two classes are settled by a vote of all their pairs.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::Svc;
///
/// let x = array![[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]];
/// let data = Dataset::classification(x, ["same", "same", "unlike", "unlike"])?;
/// let model = Svc::rbf().c(10.0).fit(&data, &Context::new())?;
/// assert_eq!(model.predict(array![[0.9, 0.1]].view())?.labels(), Some(&[1][..]));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Svc {
    common: Common,
    class_weight: ClassWeight,
}

/// Support vector regression.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::Svr;
///
/// let data = Dataset::regression(array![[0.0], [1.0], [2.0]], [0.0, 2.0, 4.0])?;
/// let model = Svr::linear().c(100.0).epsilon(0.0).fit(&data, &Context::new())?;
/// let prediction = model.predict(array![[3.0]].view())?;
/// assert!((prediction.values().unwrap()[0] - 6.0).abs() < 0.01);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Svr {
    common: Common,
    epsilon: Amount,
}

/// What both learners have.
#[derive(Clone, Debug, PartialEq)]
struct Common {
    kernel: Kernel,
    c: Amount,
    gamma: Gamma,
    degree: u32,
    coef0: f64,
    tol: f64,
    max_iter: Option<usize>,
    cache_size: f64,
}

/// The kernel's coefficient.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Gamma {
    amount: Amount,
    /// Whether a relative amount is a multiple of `auto`, and not of `scale`.
    is_auto: bool,
}

impl FromValue for Gamma {
    const WANTED: &str = "a number, auto, or a multiple such as 0.1*scale";

    fn from_value(value: &Value) -> Option<Self> {
        let auto = |factor| Some(Self { amount: Amount::Relative(factor), is_auto: true });
        match value {
            Value::Text(unit) if unit == "auto" => auto(1.0),
            Value::Relative(factor, unit) if unit == "auto" => auto(*factor),
            _ => Some(Self { amount: Amount::from_value(value)?, is_auto: false }),
        }
    }
}

const DEFAULTS: Common = Common {
    kernel: Kernel::Rbf,
    c: Amount::Absolute(1.0),
    gamma: Gamma { amount: Amount::Relative(1.0), is_auto: false },
    degree: 3,
    coef0: 0.0,
    tol: 1e-3,
    max_iter: None,
    cache_size: 200.0,
};

/// The methods that both learners have, given the type of their C.
macro_rules! shared_methods {
    ($c:ty) => {
        /// With the [`Kernel::Rbf`] kernel.
        pub fn rbf() -> Self {
            Self::new(Kernel::Rbf)
        }

        /// With the [`Kernel::Linear`] kernel.
        pub fn linear() -> Self {
            Self::new(Kernel::Linear)
        }

        /// With the [`Kernel::Poly`] kernel.
        pub fn poly() -> Self {
            Self::new(Kernel::Poly)
        }

        /// Sets the cost of a unit of loss, 1 by default. A lower C gives a smoother model.
        #[must_use]
        pub fn c(mut self, c: $c) -> Self {
            self.common.c = c.into();
            self
        }

        /// Sets the kernel's gamma. The default, and the unit of a relative amount, is `scale`: one
        /// over the number of features times the variance of all training cells.
        #[must_use]
        pub fn gamma(mut self, gamma: impl Into<Amount>) -> Self {
            self.common.gamma = Gamma { amount: gamma.into(), is_auto: false };
            self
        }

        /// Sets the polynomial kernel's degree, 3 by default.
        #[must_use]
        pub fn degree(mut self, degree: u32) -> Self {
            self.common.degree = degree;
            self
        }

        /// Sets the polynomial kernel's constant, 0 by default.
        #[must_use]
        pub fn coef0(mut self, coef0: f64) -> Self {
            self.common.coef0 = coef0;
            self
        }

        /// Sets the largest violation of the optimality conditions to accept, 0.001 by default.
        #[must_use]
        pub fn tol(mut self, tol: f64) -> Self {
            self.common.tol = tol;
            self
        }

        /// Sets the solver's steps, after which a fit is recorded as not converged. For n rows the
        /// default is 200,000 + 5n², and at most 100 million.
        #[must_use]
        pub fn max_iter(mut self, max_iter: usize) -> Self {
            self.common.max_iter = Some(max_iter);
            self
        }

        /// Sets the memory for one thread's kernel tables, 200 MB by default. A larger problem is
        /// solved in parts, more slowly but to the same tolerance.
        #[must_use]
        pub fn cache_size(mut self, megabytes: f64) -> Self {
            self.common.cache_size = megabytes;
            self
        }

        /// This candidate with every `c` and `gamma`, the gamma varying fastest.
        pub fn grid(&self, c: &[$c], gamma: &[impl Into<Amount> + Copy]) -> Vec<Self> {
            let row = |&c| gamma.iter().map(move |&gamma| self.clone().c(c).gamma(gamma));
            c.iter().flat_map(row).collect()
        }
    };
}

impl Svc {
    /// With this kernel, and scikit-learn's defaults.
    pub fn new(kernel: Kernel) -> Self {
        Self { common: Common { kernel, ..DEFAULTS }, class_weight: ClassWeight::None }
    }

    shared_methods!(f64);

    /// Multiplies C by a weight for each class.
    #[must_use]
    pub fn class_weight(self, class_weight: ClassWeight) -> Self {
        Self { class_weight, ..self }
    }

    pub(super) fn from_settings(settings: &Settings) -> Result<Self> {
        let mut svc = Self::rbf().c(settings.get("c")?.unwrap_or(1.0));
        svc.common.read(settings)?;
        settings.read("class_weight", &mut svc.class_weight)?;
        Ok(svc)
    }

    fn candidate(&self, train: &Dataset, units: &Units) -> Result<Candidate> {
        self.validate(train.task())?;
        self.common.candidate(units, self.class_weight.weights(train.target())?)
    }
}

impl Svr {
    /// With this kernel, and scikit-learn's defaults.
    pub fn new(kernel: Kernel) -> Self {
        Self { common: Common { kernel, ..DEFAULTS }, epsilon: Amount::Absolute(0.1) }
    }

    shared_methods!(impl Into<Amount> + Copy);

    /// Sets the error that costs nothing, 0.1 by default. Relative amounts of epsilon and of C are
    /// in the unit `sd`, the standard deviation of the training target.
    #[must_use]
    pub fn epsilon(self, epsilon: impl Into<Amount>) -> Self {
        Self { epsilon: epsilon.into(), ..self }
    }

    pub(super) fn from_settings(settings: &Settings) -> Result<Self> {
        let mut svr = Self::rbf();
        settings.read("c", &mut svr.common.c)?;
        svr.common.read(settings)?;
        settings.read("epsilon", &mut svr.epsilon)?;
        Ok(svr)
    }

    fn candidate(&self, train: &Dataset, units: &Units) -> Result<Candidate> {
        self.validate(train.task())?;
        let mut candidate = self.common.candidate(units, vec![1.0])?;
        candidate.epsilon = self.epsilon.resolve(|| units.sd);
        // The violation is in the target's units, so a small target would pass with no fit at all.
        candidate.budget.tol *= match self.common.c {
            Amount::Absolute(_) => units.sd.min(1.0).max(units.sd * 1e-9),
            Amount::Relative(_) => units.sd,
        };
        Ok(candidate)
    }
}

impl Learner for Svc {
    type Model = SvmModel;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<SvmModel> {
        let units = Units::of(train)?;
        let mut model = train::fit(&self.candidate(train, &units)?, train, cx)?;
        model.resolved = self.common.resolved(&units);
        Ok(model)
    }

    fn sweep(
        grid: &[Self],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        let units = Units::of(train)?;
        train::sweep(grid.iter().map(|svc| svc.candidate(train, &units)), train, x, cx, emit)
    }

    fn describe(&self) -> Description {
        self.common.describe("svc", self.class_weight.param()).known_as(methods::SVC)
    }

    fn validate(&self, task: Task) -> Result<()> {
        check_task("svc", Task::Classification, task)?;
        self.class_weight.validate(task)?;
        self.common.validate()
    }

    fn output(&self) -> Output {
        Output::Margins
    }
}

impl Learner for Svr {
    type Model = SvmModel;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<SvmModel> {
        let units = Units::of(train)?;
        let mut model = train::fit(&self.candidate(train, &units)?, train, cx)?;
        model.resolved = self.common.resolved(&units);
        model.resolved.0.push(("epsilon", self.epsilon.resolve(|| units.sd)));
        Ok(model)
    }

    fn sweep(
        grid: &[Self],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        let units = Units::of(train)?;
        train::sweep(grid.iter().map(|svr| svr.candidate(train, &units)), train, x, cx, emit)
    }

    fn describe(&self) -> Description {
        let epsilon = Param::new("epsilon", self.epsilon.value("sd")).simpler_when(Side::Higher);
        let words = match self.epsilon {
            Amount::Absolute(_) => "no loss for errors up to {}",
            Amount::Relative(_) => {
                "no loss for errors up to {} times the outcome's standard deviation"
            }
        };
        self.common.describe("svr", epsilon.worded(words)).known_as(methods::SVR)
    }

    fn validate(&self, task: Task) -> Result<()> {
        check_task("svr", Task::Regression, task)?;
        self.epsilon.require_not_negative("epsilon")?;
        self.common.validate()
    }

    fn output(&self) -> Output {
        Output::Plain
    }
}

impl Common {
    /// Reads all but C, which only regression can take as a multiple.
    fn read(&mut self, settings: &Settings) -> Result<()> {
        settings.read("kernel", &mut self.kernel)?;
        settings.read("gamma", &mut self.gamma)?;
        settings.read("degree", &mut self.degree)?;
        settings.read("coef0", &mut self.coef0)?;
        settings.read("tol", &mut self.tol)?;
        self.max_iter = settings.get("max_iter")?;
        settings.read("cache_size", &mut self.cache_size)
    }

    fn validate(&self) -> Result<()> {
        self.c.require_positive("c")?;
        self.gamma.amount.require_positive("gamma")?;
        Amount::from(self.tol).require_positive("tol")?;
        Amount::from(self.cache_size).require_positive("cache_size")?;
        Amount::from(self.max_iter.unwrap_or(1) as f64).require_positive("max_iter")?;
        Amount::from(f64::from(self.degree)).require_positive("degree")?;
        if !self.coef0.is_finite() {
            return Err(Error::setting(format!("coef0 is {}", self.coef0), "use a finite number"));
        }
        Ok(())
    }

    fn describe(&self, family: &str, own: Param) -> Description {
        let lower = |name, value| Param::new(name, value).simpler_when(Side::Lower);
        let c = lower("c", self.c.value("sd")).worded(match self.c {
            Amount::Absolute(_) => "a cost of {}",
            Amount::Relative(_) => "a cost of {} times the outcome's standard deviation",
        });
        let Gamma { amount, is_auto } = self.gamma;
        let unit = if is_auto { "auto" } else { "scale" };
        let gamma = lower("gamma", amount.value(unit)).worded(match amount {
            Amount::Absolute(_) => "a kernel coefficient of {}",
            Amount::Relative(_) if is_auto => {
                "a kernel coefficient of {} over the number of predictors"
            }
            Amount::Relative(_) => {
                "a kernel coefficient of {} over the number of predictors times their variance"
            }
        });
        let kernel = Param::new("kernel", self.kernel.name()).worded(match self.kernel {
            Kernel::Rbf => "a Gaussian kernel",
            Kernel::Linear => "a linear kernel",
            Kernel::Poly => "a polynomial kernel",
        });

        let mut description = Description::new(family).with(c);
        if self.kernel != Kernel::Linear {
            description = description.with(gamma);
        }
        description = description.with(kernel);
        if self.kernel == Kernel::Poly {
            let degree = lower("degree", self.degree.into()).within(1.0..=f64::INFINITY);
            description = description
                .with(degree.worded("a degree of {}"))
                .with(Param::new("coef0", self.coef0).worded("a constant term of {}"));
        }
        description = description.with(own);
        if self.tol != DEFAULTS.tol {
            description = description.with(Param::new("tol", self.tol).worded("a tolerance of {}"));
        }
        if let Some(steps) = self.max_iter {
            description =
                description.with(Param::new("max_iter", steps).worded("at most {} iteration(s)"));
        }
        description
    }

    fn c_and_gamma(&self, units: &Units) -> (f64, f64) {
        let unit = if self.gamma.is_auto { units.auto } else { units.scale };
        (self.c.resolve(|| units.sd), self.gamma.amount.resolve(|| unit))
    }

    fn resolved(&self, units: &Units) -> Resolved {
        let (c, gamma) = self.c_and_gamma(units);
        Resolved(vec![("c", c), ("gamma", gamma)])
    }

    fn candidate(&self, units: &Units, mut bounds: Vec<f64>) -> Result<Candidate> {
        let (c, gamma) = self.c_and_gamma(units);
        bounds.iter_mut().for_each(|bound| *bound *= c);
        if !bounds.iter().all(|bound| bound.is_normal()) || !gamma.is_finite() {
            return Err(Error::setting(
                "c or gamma is out of range for this data",
                "use values nearer to 1",
            ));
        }
        Ok(Candidate {
            kernel: match self.kernel {
                Kernel::Rbf => KernelFunction::Rbf { gamma },
                Kernel::Linear => KernelFunction::Linear,
                Kernel::Poly => {
                    KernelFunction::Poly { gamma, coef0: self.coef0, degree: self.degree }
                }
            },
            bounds,
            epsilon: 0.0,
            budget: Budget { tol: self.tol, steps: self.max_iter.unwrap_or(units.steps) },
            cache_bytes: (self.cache_size * 1e6) as usize,
        })
    }
}

/// The quantities of a training set that settings can be relative to.
struct Units {
    scale: f64,
    auto: f64,
    sd: f64,
    /// The default limit on steps.
    steps: usize,
}

impl Units {
    fn of(train: &Dataset) -> Result<Self> {
        check_training(train)?;
        check_uncensored(train.task())?;
        let moments = train.moments();
        let within = moments.squares.iter().sum::<f64>() / train.nrows() as f64;
        let between = aview1(&moments.mean).var(0.0) * train.ncols() as f64;
        let sd = match train.target() {
            Target::Classes { .. } => 1.0,
            Target::Values(values) => aview1(values).std(0.0),
            Target::Survival { .. } => unreachable!("censored times were refused"),
        };
        let or_one = |spread: f64| if spread.is_normal() { spread } else { 1.0 };
        Ok(Self {
            scale: 1.0 / or_one(within + between),
            auto: 1.0 / train.ncols() as f64,
            sd: or_one(sd),
            steps: (2e5 + 5.0 * (train.nrows() as f64).powi(2)).min(1e8) as usize,
        })
    }
}

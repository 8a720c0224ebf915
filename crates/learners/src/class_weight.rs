use nestcv_core::catalog::FromValue;
use nestcv_core::{Error, Param, PerClass, Result, Target, Task, Value, limits};

/// How much the rows of each class count in a classifier's loss.
///
/// ```
/// use nestcv_core::Learner;
/// use nestcv_learners::{ClassWeight, Logistic};
///
/// let learner = Logistic::new(1.0).class_weight(ClassWeight::by_label([("case", 5.0)]));
/// assert!(learner.describe().to_string().ends_with("class_weight=case:5"));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ClassWeight {
    /// Every row counts once.
    #[default]
    None,
    /// Every class in the training rows counts the same in total.
    Balanced,
    /// A weight for each class, in the order of the dataset's class list.
    Given(Vec<f64>),
    /// Weights for the classes of these names, and 1 for any other.
    ByLabel(Vec<(String, f64)>),
}

impl FromValue for ClassWeight {
    const WANTED: &str = "none, balanced, or weights by label such as control:1/case:3";

    fn from_value(value: &Value) -> Option<Self> {
        match value.to_string().as_str() {
            "none" => Some(Self::None),
            "balanced" => Some(Self::Balanced),
            text => Some(match PerClass::parse(text)? {
                PerClass::InOrder(weights) => Self::Given(weights),
                PerClass::ByLabel(pairs) => Self::ByLabel(pairs),
            }),
        }
    }
}

impl ClassWeight {
    /// Weights for the classes of these names, and 1 for any other.
    pub fn by_label(weights: impl IntoIterator<Item = (impl ToString, f64)>) -> Self {
        Self::ByLabel(
            weights.into_iter().map(|(label, weight)| (label.to_string(), weight)).collect(),
        )
    }

    /// The weight of a row of each class, given the target of the training rows.
    pub(crate) fn weights(&self, target: &Target) -> Result<Vec<f64>> {
        let classes = match target {
            Target::Classes { classes, .. } => classes,
            Target::Values(_) | Target::Survival { .. } => return Ok(Vec::new()),
        };
        match self {
            Self::None => Ok(vec![1.0; classes.names.len()]),
            Self::Balanced => {
                let counts = target.class_counts();
                let present = counts.iter().filter(|&&count| count > 0).count();
                let share = target.len() as f64 / present as f64;
                Ok(counts.iter().map(|&count| share / count.max(1) as f64).collect())
            }
            Self::Given(weights) => PerClass::InOrder(weights.clone()).in_order(classes),
            Self::ByLabel(pairs) => PerClass::ByLabel(pairs.clone()).in_order(classes),
        }
    }

    /// The numbers that the user gave.
    fn given(&self) -> Vec<f64> {
        match self {
            Self::None | Self::Balanced => Vec::new(),
            Self::Given(weights) => weights.clone(),
            Self::ByLabel(pairs) => pairs.iter().map(|&(_, weight)| weight).collect(),
        }
    }

    pub(crate) fn validate(&self, task: Task) -> Result<()> {
        if task == Task::Regression && *self != Self::None {
            return Err(Error::setting(format!("class_weight is not for {task}"), "leave it out"));
        }
        let weights = self.given();
        if !weights.iter().all(|weight| weight.is_finite() && *weight > 0.0) {
            let problem = format!("the class weights are {weights:?}");
            return Err(Error::setting(problem, "use finite numbers above 0"));
        }
        if weights.iter().any(|&weight| weight > limits::MAGNITUDE) {
            return Err(Error::setting("the class weights are too large", "keep them below 1e100"));
        }
        Ok(())
    }

    pub(crate) fn param(&self) -> Param {
        let (name, given) = ("class_weight", "class weights of {}");
        match self {
            Self::None => Param::new(name, "none").worded("no class weights").usual_if(true),
            Self::Balanced => {
                Param::new(name, "balanced").worded("class weights that balance the classes")
            }
            Self::Given(weights) => {
                Param::per_class(name, PerClass::InOrder(weights.clone())).worded(given)
            }
            Self::ByLabel(pairs) => {
                Param::per_class(name, PerClass::ByLabel(pairs.clone())).worded(given)
            }
        }
    }
}

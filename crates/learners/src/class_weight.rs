use nestcv_core::catalog::FromValue;
use nestcv_core::{Error, Param, Result, Task, Value, limits};

/// How much the rows of each class count in a classifier's loss.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ClassWeight {
    /// Every row counts once.
    #[default]
    None,
    /// Every class in the training rows counts the same in total.
    Balanced,
    /// A weight for each class, in the order of the dataset's class list.
    Given(Vec<f64>),
}

impl FromValue for ClassWeight {
    const WANTED: &str = "none, balanced, or a weight for each class such as 1:3";

    fn from_value(value: &Value) -> Option<Self> {
        match value.to_string().as_str() {
            "none" => Some(Self::None),
            "balanced" => Some(Self::Balanced),
            text => {
                let weights = text.split(':').map(|weight| weight.parse().ok());
                weights.collect::<Option<_>>().map(Self::Given)
            }
        }
    }
}

impl ClassWeight {
    /// The weight of a row of each class, given the training rows that each class has.
    pub(crate) fn weights(&self, counts: &[usize]) -> Result<Vec<f64>> {
        match self {
            Self::None => Ok(vec![1.0; counts.len()]),
            Self::Balanced => {
                let present = counts.iter().filter(|&&count| count > 0).count();
                let share = counts.iter().sum::<usize>() as f64 / present as f64;
                Ok(counts.iter().map(|&count| share / count.max(1) as f64).collect())
            }
            Self::Given(weights) if weights.len() == counts.len() => Ok(weights.clone()),
            Self::Given(weights) => Err(Error::setting(
                format!("there are {} class weights for {} classes", weights.len(), counts.len()),
                "give one weight for each class",
            )),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        match self {
            Self::Given(weights) if !weights.iter().all(|w| w.is_finite() && *w > 0.0) => {
                let problem = format!("the class weights are {weights:?}");
                Err(Error::setting(problem, "use finite numbers above 0"))
            }
            _ => Ok(()),
        }
    }

    /// As [`validate`](Self::validate), for a learner that also predicts values.
    pub(crate) fn validate_for(&self, task: Task) -> Result<()> {
        if task == Task::Regression && *self != Self::None {
            return Err(Error::setting(format!("class_weight is not for {task}"), "leave it out"));
        }
        if matches!(self, Self::Given(weights) if weights.iter().any(|&w| w > limits::MAGNITUDE)) {
            return Err(Error::setting("the class weights are too large", "keep them below 1e100"));
        }
        self.validate()
    }

    pub(crate) fn param(&self) -> Param {
        let text = match self {
            Self::None => "none".into(),
            Self::Balanced => "balanced".into(),
            Self::Given(weights) => {
                weights.iter().map(f64::to_string).collect::<Vec<_>>().join(":")
            }
        };
        Param::new("class_weight", text.as_str())
    }
}

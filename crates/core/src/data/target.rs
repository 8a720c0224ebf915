use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::positive::default_positive;
use super::rows::{gather, ranks};
use crate::{Error, Result, limits};

/// Whether classes or values are predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// The target is one of a few classes.
    Classification,
    /// The target is a number.
    Regression,
}

impl Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Classification => "classification",
            Self::Regression => "regression",
        })
    }
}

/// The classes of a whole dataset. Every subset keeps the full list, so score columns line up.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Classes {
    /// The name of each class; a label is an index into this list.
    pub names: Vec<String>,
    /// The class that precision, recall and the like are about, when there are two.
    pub positive: usize,
}

/// What is to be predicted for each row.
///
/// ```
/// use nestcv_core::Target;
///
/// let target = Target::from_labels(["well", "ill", "well"])?;
/// assert_eq!(target.labels(), Some(&[1, 0, 1][..]));
/// let classes = target.classes().unwrap();
/// assert_eq!(classes.names[classes.positive], "ill");
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// A class for each row.
    Classes {
        /// Each row's index into `classes`.
        labels: Vec<usize>,
        /// All classes, whether or not these rows have them.
        classes: Arc<Classes>,
    },
    /// A number for each row.
    Values(Vec<f64>),
}

impl Target {
    /// Numbers the classes in sorted order.
    ///
    /// Of two classes, the positive one is that whose name means "yes", or the other if one means
    /// "no", as `0`, `negative`, `control` and `non-smoker` do. If the names do not tell, as with
    /// `1` and `2`, it is the rarer one (the later one on a tie).
    pub fn from_labels(labels: impl IntoIterator<Item: Ord + Display>) -> Result<Self> {
        let given: Vec<_> = labels.into_iter().collect();
        let distinct: BTreeSet<_> = given.iter().collect();
        let names = distinct.iter().map(ToString::to_string).collect();
        Self::from_indices(ranks(&given), names)
    }

    /// Takes labels that are already indices into `names`.
    pub fn from_indices(labels: Vec<usize>, names: Vec<String>) -> Result<Self> {
        limits::CLASSES.check(names.len())?;
        let positive = default_positive(&names, &count(&labels, names.len()));
        Self::Classes { labels, classes: Arc::new(Classes { names, positive }) }.checked()
    }

    /// Takes finite numbers.
    pub fn from_values(values: impl IntoIterator<Item = f64>) -> Result<Self> {
        Self::Values(values.into_iter().collect()).checked()
    }

    /// Makes the class of this name the positive one.
    pub fn with_positive(mut self, name: impl Display) -> Result<Self> {
        let name = name.to_string();
        let Self::Classes { classes, .. } = &mut self else {
            return Err(Error::setting("a numeric target has no positive class", "leave it out"));
        };
        let Some(positive) = classes.names.iter().position(|known| *known == name) else {
            let remedy = format!("use one of {:?}", classes.names);
            return Err(Error::setting(format!("no class is called {name:?}"), remedy));
        };
        Arc::make_mut(classes).positive = positive;
        Ok(self)
    }

    pub(crate) fn checked(self) -> Result<Self> {
        let fault = match &self {
            Self::Values(values) => values
                .iter()
                .position(|value| value.is_nan() || value.abs() > limits::MAGNITUDE)
                .map(|row| format!("the target is {:e} in row {row}", values[row])),
            Self::Classes { labels, classes } => labels
                .iter()
                .position(|&label| label >= classes.names.len())
                .map(|row| format!("the label in row {row} is not the index of a class")),
        };
        match fault {
            Some(problem) => Err(Error::data(problem, "correct that row or leave it out")),
            None => Ok(self),
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Classes { labels, .. } => labels.len(),
            Self::Values(values) => values.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether this is classes or values.
    pub fn task(&self) -> Task {
        match self {
            Self::Classes { .. } => Task::Classification,
            Self::Values(_) => Task::Regression,
        }
    }

    /// Each row's class index, for classification.
    pub fn labels(&self) -> Option<&[usize]> {
        match self {
            Self::Classes { labels, .. } => Some(labels),
            Self::Values(_) => None,
        }
    }

    /// The class list, for classification.
    pub fn classes(&self) -> Option<&Classes> {
        match self {
            Self::Classes { classes, .. } => Some(classes),
            Self::Values(_) => None,
        }
    }

    /// Each row's value, for regression.
    pub fn values(&self) -> Option<&[f64]> {
        match self {
            Self::Classes { .. } => None,
            Self::Values(values) => Some(values),
        }
    }

    /// The rows of each class in the class list; empty for regression.
    pub fn class_counts(&self) -> Vec<usize> {
        match self {
            Self::Classes { labels, classes } => count(labels, classes.names.len()),
            Self::Values(_) => Vec::new(),
        }
    }

    /// The targets of `rows`, in that order.
    ///
    /// # Panics
    /// If a row is out of range.
    #[must_use]
    pub fn subset(&self, rows: &[usize]) -> Self {
        match self {
            Self::Classes { labels, classes } => {
                Self::Classes { labels: gather(labels, rows), classes: classes.clone() }
            }
            Self::Values(values) => Self::Values(gather(values, rows)),
        }
    }
}

fn count(labels: &[usize], classes: usize) -> Vec<usize> {
    let mut counts = vec![0; classes];
    for &label in labels.iter().filter(|&&label| label < classes) {
        counts[label] += 1;
    }
    counts
}

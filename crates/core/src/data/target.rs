use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::positive::default_positive;
use super::rows::{gather, names_and_ranks};
use crate::{Error, Result, RunSetting, limits};

/// Whether classes, values or times to an event are predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// The target is one of a few classes.
    Classification,
    /// The target is a number.
    Regression,
    /// The target is the time to an event, which some rows were not followed long enough to have.
    Survival,
}

impl Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Classification => "classification",
            Self::Regression => "regression",
            Self::Survival => "survival",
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
    /// A time to an event for each row, which may be right-censored.
    Survival {
        /// How long each row was followed.
        times: Vec<f64>,
        /// Whether that time ended in the event. If not, it is censored.
        events: Vec<bool>,
    },
}

impl Target {
    /// Numbers the classes in sorted order.
    ///
    /// Of two classes, the positive one is that whose name means "yes", or the other if one means
    /// "no", as `0`, `negative`, `control` and `non-smoker` do. If the names do not tell, as with
    /// `1` and `2`, it is the rarer one (the later one on a tie).
    pub fn from_labels(labels: impl IntoIterator<Item: Ord + Display>) -> Result<Self> {
        let (names, labels) = names_and_ranks(labels);
        Self::from_indices(labels, names)
    }

    /// Takes labels that are already indices into `names`.
    pub fn from_indices(labels: Vec<usize>, names: Vec<String>) -> Result<Self> {
        limits::CLASSES.check(names.len())?;
        let positive = default_positive(&names, &rows_of_each(&labels, names.len()));
        Self::Classes { labels, classes: Arc::new(Classes { names, positive }) }.checked()
    }

    /// Takes finite numbers.
    pub fn from_values(values: impl IntoIterator<Item = f64>) -> Result<Self> {
        Self::Values(values.into_iter().collect()).checked()
    }

    /// Takes how long each row was followed, and whether that time ended in the event.
    ///
    /// ```
    /// let target = nestcv_core::Target::from_events([5.0, 12.0, 30.0], [true, false, true])?;
    /// assert_eq!(target.event_count(), 2);
    /// # Ok::<(), nestcv_core::Error>(())
    /// ```
    pub fn from_events(
        times: impl IntoIterator<Item = f64>,
        events: impl IntoIterator<Item = bool>,
    ) -> Result<Self> {
        let (times, events) = (times.into_iter().collect(), events.into_iter().collect());
        let target = Self::Survival { times, events }.checked()?;
        if target.event_count() == 0 {
            let problem = "no row has the event, so every time is censored";
            let error = Error::data(problem, "see that the events are marked as such");
            return Err(error.about(RunSetting::Event));
        }
        Ok(target)
    }

    /// Makes the class of this name the positive one.
    pub fn with_positive(mut self, name: impl Display) -> Result<Self> {
        let name = name.to_string();
        let Self::Classes { classes, .. } = &mut self else {
            let problem = format!("a target for {} has no positive class", self.task());
            return Err(Error::setting(problem, "leave it out"));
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
            Self::Survival { times, events } => {
                check_follow_up(times, events)?;
                None
            }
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
            Self::Survival { times, .. } => times.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether this is classes, values or times to an event.
    pub fn task(&self) -> Task {
        match self {
            Self::Classes { .. } => Task::Classification,
            Self::Values(_) => Task::Regression,
            Self::Survival { .. } => Task::Survival,
        }
    }

    /// Each row's class index, for classification.
    pub fn labels(&self) -> Option<&[usize]> {
        match self {
            Self::Classes { labels, .. } => Some(labels),
            Self::Values(_) | Self::Survival { .. } => None,
        }
    }

    /// The class list, for classification.
    pub fn classes(&self) -> Option<&Classes> {
        match self {
            Self::Classes { classes, .. } => Some(classes),
            Self::Values(_) | Self::Survival { .. } => None,
        }
    }

    /// Each row's value, for regression.
    pub fn values(&self) -> Option<&[f64]> {
        match self {
            Self::Classes { .. } | Self::Survival { .. } => None,
            Self::Values(values) => Some(values),
        }
    }

    /// Each row's time and whether it ended in the event, for survival.
    pub fn follow_up(&self) -> Option<(&[f64], &[bool])> {
        match self {
            Self::Classes { .. } | Self::Values(_) => None,
            Self::Survival { times, events } => Some((times, events)),
        }
    }

    /// The number of rows whose time ended in the event; 0 unless the task is survival.
    pub fn event_count(&self) -> usize {
        self.follow_up().map_or(0, |(_, events)| events.iter().filter(|&&event| event).count())
    }

    /// What folds are stratified by: each row's class, or 1 for an event and 0 for censoring.
    pub fn strata(&self) -> Option<Vec<usize>> {
        match self {
            Self::Classes { labels, .. } => Some(labels.clone()),
            Self::Values(_) => None,
            Self::Survival { events, .. } => Some(events.iter().map(|&it| it.into()).collect()),
        }
    }

    /// The rows of each class in the class list; empty if there are no classes.
    pub fn class_counts(&self) -> Vec<usize> {
        match self {
            Self::Classes { labels, classes } => rows_of_each(labels, classes.names.len()),
            Self::Values(_) | Self::Survival { .. } => Vec::new(),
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
            Self::Survival { times, events } => {
                Self::Survival { times: gather(times, rows), events: gather(events, rows) }
            }
        }
    }
}

fn check_follow_up(times: &[f64], events: &[bool]) -> Result<()> {
    if times.len() != events.len() {
        let problem = format!("there are {} events for {} times", events.len(), times.len());
        return Err(Error::data(problem, "say of each time whether it ended in the event"));
    }
    for (row, &time) in times.iter().enumerate() {
        if time.is_nan() || time.abs() > limits::MAGNITUDE {
            let problem = format!("the time is {time:e} in row {row}");
            return Err(Error::data(problem, "correct that row or leave it out"));
        }
        if time < 0.0 {
            let problem = format!("the time is negative in row {row}: {time}");
            let remedy = "count each time from the start of its row's follow-up";
            return Err(Error::data(problem, remedy).or("leave that row out"));
        }
    }
    Ok(())
}

fn rows_of_each(labels: &[usize], classes: usize) -> Vec<usize> {
    let mut counts = vec![0; classes];
    for &label in labels.iter().filter(|&&label| label < classes) {
        counts[label] += 1;
    }
    counts
}

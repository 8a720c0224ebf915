use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use crate::{Error, Result};

/// All that a splitter may know about the rows: labels, groups and times, but no features.
///
/// Each is held as ranks: 0 for the smallest distinct value, 1 for the next, and so on. A
/// [`subset`](Self::subset) keeps its parent's ranks, so some may be absent from it.
///
/// ```
/// use nestcv_core::Rows;
///
/// let rows = Rows::new(4).with_groups(["bo", "al", "bo", "cy"])?;
/// assert_eq!(rows.groups(), Some(&[1, 0, 1, 2][..]));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rows {
    len: usize,
    pub(crate) labels: Option<Arc<[usize]>>,
    groups: Option<Arc<[usize]>>,
    times: Option<Arc<[usize]>>,
    /// Absent until a subset is taken, as the rows are then numbered in order.
    numbers: Option<Arc<[usize]>>,
}

impl Rows {
    /// Independent rows, of which only the number is known.
    pub fn new(len: usize) -> Self {
        Self { len, labels: None, groups: None, times: None, numbers: None }
    }

    /// Gives each row's class, for stratifying.
    pub fn with_labels(self, labels: impl IntoIterator<Item: PartialOrd>) -> Result<Self> {
        Ok(Self { labels: Some(self.rank("label", labels)?), ..self })
    }

    /// Gives each row's group. No split may have a group on both sides.
    pub fn with_groups(self, groups: impl IntoIterator<Item: PartialOrd>) -> Result<Self> {
        Ok(Self { groups: Some(self.rank("group", groups)?), ..self })
    }

    /// Gives each row's time. Every split must train before it tests.
    pub fn with_times(self, times: impl IntoIterator<Item: PartialOrd>) -> Result<Self> {
        Ok(Self { times: Some(self.rank("time", times)?), ..self })
    }

    fn rank(&self, what: &str, given: impl IntoIterator<Item: PartialOrd>) -> Result<Arc<[usize]>> {
        let given: Vec<_> = given.into_iter().collect();
        let remedy = format!("give one {what} for each row");
        if given.len() != self.len {
            let problem = format!("there are {} {what}s for {} rows", given.len(), self.len);
            return Err(Error::data(problem, remedy));
        }
        match given.iter().position(|value| value.partial_cmp(value).is_none()) {
            Some(row) => Err(Error::data(format!("the {what} of row {row} is missing"), remedy)),
            None => Ok(ranks(&given).into()),
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The rank of each row's class, or for survival 1 if it had the event and 0 if not.
    pub fn labels(&self) -> Option<&[usize]> {
        self.labels.as_deref()
    }

    /// The rank of each row's group.
    pub fn groups(&self) -> Option<&[usize]> {
        self.groups.as_deref()
    }

    /// The rank of each row's time.
    pub fn times(&self) -> Option<&[usize]> {
        self.times.as_deref()
    }

    /// Each row's number before any subset was taken, by which a splitter of your own can look it
    /// up in a table of its own.
    pub fn numbers(&self) -> Vec<usize> {
        self.numbers.as_deref().map_or_else(|| (0..self.len).collect(), <[_]>::to_vec)
    }

    /// What is known of `rows`, in that order.
    ///
    /// # Panics
    /// If a row is out of range.
    #[must_use]
    pub fn subset(&self, rows: &[usize]) -> Self {
        let pick = |all: &[usize]| rows.iter().map(|&row| all[row]).collect();
        Self {
            len: rows.len(),
            labels: self.labels().map(pick),
            groups: self.groups().map(pick),
            times: self.times().map(pick),
            numbers: Some(self.numbers.as_deref().map_or_else(|| rows.into(), pick)),
        }
    }
}

pub(crate) fn gather<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| all[row]).collect()
}

/// The names of the distinct `labels` in sorted order, and each label's position among them.
pub(super) fn names_and_ranks(
    labels: impl IntoIterator<Item: Ord + Display>,
) -> (Vec<String>, Vec<usize>) {
    let labels: Vec<_> = labels.into_iter().collect();
    let distinct: BTreeSet<_> = labels.iter().collect();
    (distinct.iter().map(ToString::to_string).collect(), ranks(&labels))
}

/// The position of each value among the sorted distinct values.
fn ranks<T: PartialOrd>(values: &[T]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| {
        values[a].partial_cmp(&values[b]).unwrap_or(std::cmp::Ordering::Equal)
    });
    let mut ranks = vec![0; values.len()];
    for (rank, equals) in order.chunk_by(|&a, &b| values[a] == values[b]).enumerate() {
        for &row in equals {
            ranks[row] = rank;
        }
    }
    ranks
}

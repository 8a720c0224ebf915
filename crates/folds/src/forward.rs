use nestcv_core::RunSetting;

use crate::partition::Partition;
use crate::splitter::{check_divisible, check_size};
use crate::{Error, Result, Rows, Split, Splitter};

/// Trains on the past and tests on the period that follows, for each of the last k periods.
///
/// All lengths count distinct times, so rows of one time stay together, and the rows need not be
/// sorted. Rows without times are taken in their order. If the rows also have groups, a group that
/// is tested is left out of that split's training rows.
///
/// ```
/// use nestcv_folds::{Forward, Rows, Split, Splitter};
///
/// let rows = Rows::new(6).with_times([2024, 2021, 2022, 2023, 2021, 2024])?;
/// let splits = Forward::new(2).gap(1).split(&rows)?;
/// assert_eq!(splits[0], Split::new(vec![1, 4], vec![3]));
/// assert_eq!(splits[1], Split::new(vec![1, 2, 4], vec![0, 5]));
/// # Ok::<(), nestcv_folds::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Forward {
    k: usize,
    gap: usize,
    window: Option<usize>,
    test_size: Option<usize>,
}

impl Forward {
    /// `k` test periods, each trained on all that came before it.
    pub fn new(k: usize) -> Self {
        Self { k, gap: 0, window: None, test_size: None }
    }

    /// Leaves out this many times between training and testing.
    pub fn gap(self, times: usize) -> Self {
        Self { gap: times, ..self }
    }

    /// Trains on no more than this many of the latest times.
    pub fn window(self, times: usize) -> Self {
        Self { window: Some(times), ..self }
    }

    /// Tests this many times in each period. The default is all times over k + 1, rounded down.
    pub fn test_size(self, times: usize) -> Self {
        Self { test_size: Some(times), ..self }
    }

    /// The length of each of `k` test periods, if they and the gap leave a time to train on.
    fn period(&self, k: usize, times: usize) -> Option<usize> {
        let period = self.test_size.unwrap_or(times / k.saturating_add(1));
        (period > 0 && period.saturating_mul(k).saturating_add(self.gap) < times).then_some(period)
    }

    fn too_few(&self, times: usize) -> Error {
        let Self { k, gap, .. } = *self;
        let mut problem = format!("{times} distinct times are too few for {k} test periods");
        problem.extend(self.test_size.map(|size| format!(" of {size}")));
        problem.extend((gap > 0).then(|| format!(" after a gap of {gap}")));
        let fewer = (1..k.min(times)).rev().find(|&k| self.period(k, times).is_some());
        let remedy = match (fewer, Self { gap: 0, ..*self }.period(k, times)) {
            (Some(1), _) => "use 1 fold".into(),
            (Some(fewer), _) => format!("use {fewer} folds"),
            (None, Some(period)) => {
                let remedy = format!("use a gap of at most {}", times - k * period - 1);
                return Error::design(problem, remedy).about(RunSetting::Gap);
            }
            (None, None) => "use 1 fold that tests 1 time, with no gap".into(),
        };
        Error::design(problem, remedy)
    }
}

impl Splitter for Forward {
    fn split(&self, rows: &Rows) -> Result<Vec<Split>> {
        for (what, length) in [("window", self.window), ("test size", self.test_size)] {
            if length == Some(0) {
                return Err(Error::setting(format!("the {what} is 0"), "use at least 1"));
            }
        }
        let times = rows.times().map(Partition::of);
        let count = times.as_ref().map_or(rows.len(), Partition::len);
        check_divisible(count, "distinct times")?;
        let period = self.period(self.k, count).ok_or_else(|| self.too_few(count))?;
        check_size(rows, self.k, 1)?;
        let between = |start: usize, end: usize| -> Vec<usize> {
            let Some(times) = &times else { return (start..end).collect() };
            (0..rows.len()).filter(|&row| (start..end).contains(&times.part_of[row])).collect()
        };
        let groups = rows.groups().map(Partition::of);
        let split = |test_start: usize| {
            let train_end = test_start - self.gap;
            let train_start = self.window.map_or(0, |window| train_end.saturating_sub(window));
            let (train, test) = (train_start..train_end, test_start..test_start + period);
            let split = Split::new(between(train.start, train.end), between(test.start, test.end));
            match &groups {
                Some(groups) => without_tested_groups(split, groups),
                None => Ok(split),
            }
        };
        (count - self.k * period..count).step_by(period).map(split).collect()
    }

    fn describe(&self, _: &Rows) -> String {
        let mut details = match self.window {
            Some(window) => format!("sliding window of {window}"),
            None => "expanding window".into(),
        };
        details.extend(self.test_size.map(|size| format!(", test size {size}")));
        details.extend((self.gap > 0).then(|| format!(", gap {}", self.gap)));
        format!("{}-fold forward validation ({details})", self.k)
    }

    fn gap(&self) -> usize {
        self.gap
    }
}

fn without_tested_groups(mut split: Split, groups: &Partition) -> Result<Split> {
    let mut tested = vec![false; groups.len()];
    for &row in &split.test {
        tested[groups.part_of[row]] = true;
    }
    split.train.retain(|&row| !tested[groups.part_of[row]]);
    if split.train.is_empty() {
        return Err(Error::design(
            "every group seen before a test period is also in it, so no rows are left to train on",
            "declare only the groups to predict for new subjects",
        )
        .about(RunSetting::Group)
        .or("only the times to predict the future of the same subjects")
        .about(RunSetting::Time));
    }
    Ok(split)
}

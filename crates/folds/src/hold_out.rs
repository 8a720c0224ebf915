//! Splitters that set a share of the data aside.

use nestcv_core::RunSetting;

use crate::partition::Partition;
use crate::splitter::{check_divisible, check_size, checked, repeated};
use crate::{Error, Forward, Result, Rows, Shuffler, Split, Splitter};

/// Independent random splits of the rows, each its own repeat. Rows are listed in shuffled order.
///
/// ```
/// use nestcv_folds::{Rows, ShuffleSplit, Splitter};
///
/// let splits = ShuffleSplit::new(3, 0.2).seed(1).split(&Rows::new(10))?;
/// assert_eq!(splits[0].test, [2, 9]);
/// assert_eq!(splits[2].repeat, 2);
/// # Ok::<(), nestcv_folds::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct ShuffleSplit(HoldOut);

impl ShuffleSplit {
    /// This many splits, each testing `test_share` of the rows (rounded up), with seed 0.
    pub fn new(splits: usize, test_share: f64) -> Self {
        Self(HoldOut::new(test_share).repeats(splits))
    }

    /// Shuffles as scikit-learn does with `random_state=seed`.
    pub fn seed(self, seed: u32) -> Self {
        Self(self.0.seed(seed))
    }

    /// Tests the same share of every class.
    pub fn stratified(self) -> Self {
        Self(self.0.stratified())
    }
}

impl Splitter for ShuffleSplit {
    fn split(&self, rows: &Rows) -> Result<Vec<Split>> {
        check_size(rows, 1, self.0.repeats)?;
        checked(self.0.draw(rows.len(), "rows", self.0.classes(rows)?)?, rows)
    }

    fn describe(&self, rows: &Rows) -> String {
        self.0.describe(rows)
    }
}

/// One split that follows what is known of the rows.
///
/// | The rows have | It tests a share of | As scikit-learn's |
/// |---|---|---|
/// | neither groups nor times | the rows, at random | `train_test_split` |
/// | groups | the groups, at random | `GroupShuffleSplit` |
/// | times | the distinct times: the latest, as [`Forward`] does | |
///
/// ```
/// use nestcv_folds::{HoldOut, Rows, Splitter};
///
/// let rows = Rows::new(5).with_times([3, 5, 1, 4, 2])?;
/// assert_eq!(HoldOut::new(0.4).split(&rows)?[0].test, [1, 3]);
/// # Ok::<(), nestcv_folds::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct HoldOut {
    test_share: f64,
    seed: u32,
    stratified: bool,
    repeats: usize,
    gap: usize,
}

impl HoldOut {
    /// Tests `test_share` of the rows, groups or times (rounded up), with seed 0.
    pub fn new(test_share: f64) -> Self {
        Self { test_share, seed: 0, stratified: false, repeats: 1, gap: 0 }
    }

    /// Shuffles as scikit-learn does with `random_state=seed`.
    pub fn seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }

    /// Tests the same share of every class, unless times settle the split. A group counts as the
    /// rarest class that it has.
    pub fn stratified(self) -> Self {
        Self { stratified: true, ..self }
    }

    /// Makes this many independent splits, each its own repeat. Not for rows with times.
    pub fn repeats(self, repeats: usize) -> Self {
        Self { repeats, ..self }
    }

    /// Leaves out this many distinct times before the test period. Only for rows with times.
    pub fn gap(self, times: usize) -> Self {
        Self { gap: times, ..self }
    }

    /// How many of `count` units are tested.
    fn tested(&self, count: usize, units: &str) -> Result<usize> {
        let share = self.test_share;
        if !(share > 0.0 && share < 1.0) {
            let remedy = "use a share between 0 and 1, such as 0.2";
            return Err(Error::setting(format!("the test share is {share}"), remedy));
        }
        check_divisible(count, units)?;
        let tested = (share * count as f64).ceil() as usize;
        if tested >= count {
            let problem = format!("testing {share} of {count} {units} leaves none to train on");
            return Err(Error::design(problem, "use a test share of 0.5 or less"));
        }
        Ok(tested)
    }

    fn classes(&self, rows: &Rows) -> Result<Option<Partition>> {
        self.stratified.then(|| Partition::classes(rows)).transpose()
    }

    fn latest(&self, rows: &Rows, times: usize) -> Result<Vec<Split>> {
        if self.repeats > 1 {
            let problem = "holding out the latest times gives the same split in every repeat";
            return Err(Error::setting(problem, "use 1 repeat")
                .about(RunSetting::Repeats)
                .or("forward splits")
                .about(RunSetting::Split));
        }
        Forward::new(1).test_size(self.tested(times, "distinct times")?).gap(self.gap).split(rows)
    }

    /// Splits of `count` rows or groups, which `strata` sorts into classes.
    fn draw(&self, count: usize, units: &str, strata: Option<Partition>) -> Result<Vec<Split>> {
        let tested = self.tested(count, units)?;
        let mut shuffler = Shuffler::new(self.seed);
        let split = |repeat| match &strata {
            Some(strata) => Split { repeat, ..draw_stratified(strata, tested, &mut shuffler) },
            None => {
                let order = shuffler.permutation(count);
                Split { train: order[tested..].to_vec(), test: order[..tested].to_vec(), repeat }
            }
        };
        Ok((0..self.repeats).map(split).collect())
    }
}

impl Splitter for HoldOut {
    fn split(&self, rows: &Rows) -> Result<Vec<Split>> {
        check_size(rows, 1, self.repeats)?;
        if let Some(times) = rows.times() {
            return self.latest(rows, Partition::of(times).len());
        }
        if self.gap > 0 {
            return Err(Error::setting("a gap needs times", "give each row's time")
                .about(RunSetting::Time)
                .or("no gap")
                .about(RunSetting::Gap));
        }
        let classes = self.classes(rows)?;
        let Some(groups) = rows.groups().map(Partition::of) else {
            return self.draw(rows.len(), "rows", classes);
        };
        let strata = classes.map(|classes| rarest_classes(&groups, &classes));
        let to_rows = |split: Split| {
            let mut tested = vec![false; groups.len()];
            split.test.iter().for_each(|&group| tested[group] = true);
            let (test, train) = (0..rows.len()).partition(|&row| tested[groups.part_of[row]]);
            Split { train, test, ..split }
        };
        Ok(self.draw(groups.len(), "groups", strata)?.into_iter().map(to_rows).collect())
    }

    fn describe(&self, rows: &Rows) -> String {
        let Self { test_share, seed, stratified, repeats, gap } = *self;
        let percent = (test_share * 1e4).round() / 100.0;
        if rows.times().is_some() {
            return format!("hold-out validation (the latest {percent}% tested, gap {gap})");
        }
        let kind = if stratified { "stratified hold-out" } else { "hold-out" };
        let units = if rows.groups().is_some() { " of the groups" } else { "" };
        format!("{kind} validation ({percent}%{units} tested, seed {seed}){}", repeated(repeats))
    }

    fn gap(&self) -> usize {
        self.gap
    }
}

/// Sorts the groups by the rarest class that each has.
fn rarest_classes(groups: &Partition, classes: &Partition) -> Partition {
    let mut rarest = vec![(usize::MAX, 0); groups.len()];
    for (&group, &class) in groups.part_of.iter().zip(&classes.part_of) {
        rarest[group] = rarest[group].min((classes.sizes[class], class));
    }
    Partition::of(&Vec::from_iter(rarest.into_iter().map(|(_, class)| class)))
}

/// Shuffles in the same sequence as scikit-learn's `StratifiedShuffleSplit`.
fn draw_stratified(strata: &Partition, tested: usize, shuffler: &mut Shuffler) -> Split {
    let trained = apportion(&strata.sizes, strata.part_of.len() - tested, shuffler);
    // The rest are all tested, but scikit-learn may draw lots for them, moving the shuffler on.
    let rest: Vec<usize> =
        strata.sizes.iter().zip(&trained).map(|(all, some)| all - some).collect();
    apportion(&rest, tested, shuffler);
    let mut split = Split::new(Vec::new(), Vec::new());
    for (mut members, trained) in strata.members().into_iter().zip(trained) {
        shuffler.shuffle(&mut members);
        split.train.extend(&members[..trained]);
        split.test.extend(&members[trained..]);
    }
    shuffler.shuffle(&mut split.train);
    shuffler.shuffle(&mut split.test);
    split
}

/// Shares out `places` in proportion to `sizes`, by largest remainder, drawing lots on a tie.
fn apportion(sizes: &[usize], places: usize, shuffler: &mut Shuffler) -> Vec<usize> {
    let total = sizes.iter().sum::<usize>() as f64;
    let due: Vec<f64> = sizes.iter().map(|&size| size as f64 / total * places as f64).collect();
    let mut given: Vec<usize> = due.iter().map(|&due| due as usize).collect();
    let mut left = places - given.iter().sum::<usize>();
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by(|&a, &b| due[b].fract().total_cmp(&due[a].fract()));
    for tied in order.chunk_by_mut(|&a, &b| due[a].fract() == due[b].fract()) {
        if left == 0 {
            break;
        }
        shuffler.shuffle(tied);
        for &winner in tied.iter().take(left) {
            given[winner] += 1;
            left -= 1;
        }
    }
    given
}

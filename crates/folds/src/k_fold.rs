//! Splitters that divide the rows into k folds and test each fold once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use nestcv_core::RunSetting;

use crate::balance::Balancer;
use crate::partition::Partition;
use crate::splitter::{check_divisible, check_size, checked, repeated};
use crate::{Error, Result, Rows, Shuffler, Split, Splitter};

macro_rules! k_fold {
    ($(#[$doc:meta])* $name:ident, $adjectives:literal, $split:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[must_use]
        pub struct $name(FoldOptions);

        impl $name {
            /// `k` folds, shuffled with seed 0.
            pub fn new(k: usize) -> Self {
                Self(FoldOptions { k, seed: Some(0), repeats: 1 })
            }

            /// Shuffles as scikit-learn does with `shuffle=True, random_state=seed`.
            pub fn seed(self, seed: u32) -> Self {
                Self(FoldOptions { seed: Some(seed), ..self.0 })
            }

            /// Splits as scikit-learn does with `shuffle=False`.
            pub fn unshuffled(self) -> Self {
                Self(FoldOptions { seed: None, ..self.0 })
            }

            /// Makes this many passes over the rows, each with a new shuffle.
            pub fn repeats(self, repeats: usize) -> Self {
                Self(FoldOptions { repeats, ..self.0 })
            }
        }

        impl Splitter for $name {
            fn split(&self, rows: &Rows) -> Result<Vec<Split>> {
                $split(self.0, rows)
            }

            fn describe(&self, _: &Rows) -> String {
                self.0.describe($adjectives)
            }
        }
    };
}

k_fold! {
    /// Folds of equal size, give or take a row.
    ///
    /// ```
    /// use nestcv_folds::{KFold, Rows, Splitter};
    ///
    /// let splits = KFold::new(5).seed(1).split(&Rows::new(12))?;
    /// assert_eq!(splits[0].test, [2, 3, 4]);
    /// # Ok::<(), nestcv_folds::Error>(())
    /// ```
    KFold, "", plain
}

k_fold! {
    /// Folds that each get an equal share of every class, give or take a row.
    ///
    /// ```
    /// use nestcv_folds::{Rows, Splitter, StratifiedKFold};
    ///
    /// let rows = Rows::new(6).with_labels(["no", "no", "no", "no", "yes", "yes"])?;
    /// assert_eq!(StratifiedKFold::new(2).unshuffled().split(&rows)?[0].test, [0, 1, 4]);
    /// # Ok::<(), nestcv_folds::Error>(())
    /// ```
    StratifiedKFold, "stratified ", stratified
}

k_fold! {
    /// Folds of whole groups: equal numbers of groups if shuffled, and of rows if not.
    ///
    /// ```
    /// use nestcv_folds::{GroupKFold, Rows, Splitter};
    ///
    /// let rows = Rows::new(5).with_groups(["al", "bo", "al", "cy", "al"])?;
    /// assert_eq!(GroupKFold::new(2).unshuffled().split(&rows)?[0].test, [0, 2, 4]);
    /// # Ok::<(), nestcv_folds::Error>(())
    /// ```
    GroupKFold, "grouped ", grouped
}

k_fold! {
    /// Folds of whole groups that share out every class as evenly as the groups allow.
    ///
    /// ```
    /// use nestcv_folds::{Rows, Splitter, StratifiedGroupKFold};
    ///
    /// let ill = [true, true, true, false, false, false];
    /// let rows = Rows::new(6).with_labels(ill)?.with_groups([1, 1, 2, 3, 3, 4])?;
    /// for split in StratifiedGroupKFold::new(2).split(&rows)? {
    ///     assert!(split.test.iter().any(|&row| ill[row]));
    /// }
    /// # Ok::<(), nestcv_folds::Error>(())
    /// ```
    StratifiedGroupKFold, "stratified grouped ", stratified_grouped
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct FoldOptions {
    k: usize,
    seed: Option<u32>,
    repeats: usize,
}

impl FoldOptions {
    /// Refuses settings that cannot share out `count` of these `units`.
    fn check(self, rows: &Rows, count: usize, units: &str) -> Result<()> {
        let Self { k, seed, repeats } = self;
        if k < 2 {
            return Err(Error::setting(format!("the number of folds is {k}"), "use at least 2"));
        }
        if seed.is_none() && repeats > 1 {
            let problem = "unshuffled folds would be the same in every repeat";
            return Err(
                Error::setting(problem, "give a seed, or use 1 repeat").about(RunSetting::Repeats)
            );
        }
        check_divisible(count, units)?;
        if k > count {
            let problem = format!("{count} {units} cannot fill {k} folds");
            return Err(Error::design(problem, format!("use at most {count} folds")));
        }
        check_size(rows, k, repeats)
    }

    /// The classes, unless none is large enough to reach every fold.
    fn classes(self, rows: &Rows) -> Result<Partition> {
        let classes = Partition::classes(rows)?;
        let largest = classes.sizes.iter().copied().max().unwrap_or(0);
        if largest >= self.k {
            return Ok(classes);
        }
        let remedy = match classes.sizes.iter().filter(|&&size| size >= 2).min() {
            Some(smallest) => format!("use at most {smallest} folds"),
            None => "use a splitter that is not stratified".into(),
        };
        Err(Error::design(format!("no class has enough rows for {} folds", self.k), remedy))
    }

    /// Calls `assign` for each row's fold, once a repeat. One shuffler runs on through all repeats.
    fn splits(
        self,
        rows: &Rows,
        assign: impl Fn(Option<&mut Shuffler>) -> Vec<usize>,
    ) -> Result<Vec<Split>> {
        let mut shuffler = self.seed.map(Shuffler::new);
        let mut splits = Vec::with_capacity(self.k * self.repeats);
        for repeat in 0..self.repeats {
            splits.extend(Partition::of(&assign(shuffler.as_mut())).leave_each_out(repeat));
        }
        checked(splits, rows)
    }

    fn describe(self, adjectives: &str) -> String {
        let order = self.seed.map_or("unshuffled".into(), |seed| format!("shuffled, seed {seed}"));
        format!("{adjectives}{}-fold cross-validation ({order}){}", self.k, repeated(self.repeats))
    }
}

fn plain(settings: FoldOptions, rows: &Rows) -> Result<Vec<Split>> {
    settings.check(rows, rows.len(), "rows")?;
    settings.splits(rows, |shuffler| cut(&order(rows.len(), shuffler), settings.k))
}

fn stratified(settings: FoldOptions, rows: &Rows) -> Result<Vec<Split>> {
    settings.check(rows, rows.len(), "rows")?;
    let mut classes = settings.classes(rows)?.members();
    classes.sort_unstable_by_key(|members| members[0]);
    settings.splits(rows, |mut shuffler| {
        let mut fold_of = vec![0; rows.len()];
        // Each class starts at the fold where the last one stopped, so the folds stay equal in size.
        let mut next_folds = (0..settings.k).cycle();
        for members in &classes {
            let mut folds: Vec<usize> = next_folds.by_ref().take(members.len()).collect();
            folds.sort_unstable();
            if let Some(shuffler) = &mut shuffler {
                shuffler.shuffle(&mut folds);
            }
            for (&row, fold) in members.iter().zip(folds) {
                fold_of[row] = fold;
            }
        }
        fold_of
    })
}

fn grouped(settings: FoldOptions, rows: &Rows) -> Result<Vec<Split>> {
    let groups = Partition::groups(rows)?;
    settings.check(rows, groups.len(), "groups")?;
    settings.splits(rows, |shuffler| {
        groups.spread(&match shuffler {
            Some(shuffler) => cut(&shuffler.permutation(groups.len()), settings.k),
            None => pack(&groups.sizes, settings.k),
        })
    })
}

fn stratified_grouped(settings: FoldOptions, rows: &Rows) -> Result<Vec<Split>> {
    let groups = Partition::groups(rows)?;
    settings.check(rows, groups.len(), "groups")?;
    let balancer = Balancer::new(&groups, &settings.classes(rows)?, settings.k, settings.repeats)?;
    settings.splits(rows, |shuffler| groups.spread(&balancer.assign(order(groups.len(), shuffler))))
}

fn order(len: usize, shuffler: Option<&mut Shuffler>) -> Vec<usize> {
    shuffler.map_or_else(|| (0..len).collect(), |shuffler| shuffler.permutation(len))
}

/// Each item's fold when `order` is cut into `k` runs, the longer ones first.
fn cut(order: &[usize], k: usize) -> Vec<usize> {
    let mut fold_of = vec![0; order.len()];
    let mut items = order.iter();
    for fold in 0..k {
        let len = items.len().div_ceil(k - fold);
        items.by_ref().take(len).for_each(|&item| fold_of[item] = fold);
    }
    fold_of
}

/// Each group's fold when the largest group left always joins the smallest fold.
fn pack(sizes: &[usize], k: usize) -> Vec<usize> {
    let mut groups: Vec<usize> = (0..sizes.len()).collect();
    groups.sort_by_key(|&group| sizes[group]);
    let mut folds: BinaryHeap<_> = (0..k).map(|fold| Reverse((0, fold))).collect();
    let mut fold_of = vec![0; sizes.len()];
    for group in groups.into_iter().rev() {
        let Reverse((rows, fold)) = &mut *folds.peek_mut().expect("there are at least 2 folds");
        *rows += sizes[group];
        fold_of[group] = *fold;
    }
    fold_of
}

use nestcv_core::RunSetting;

use crate::{Error, Result, Rows, Split};

/// Items sorted into parts: rows into classes, groups, times or folds, or groups into classes.
#[derive(Clone, Debug)]
pub(crate) struct Partition {
    /// The part of each item.
    pub(crate) part_of: Vec<usize>,
    /// The number of items in each part, never 0.
    pub(crate) sizes: Vec<usize>,
}

impl Partition {
    /// One part for each rank that occurs, in order. The ranks of a subset may have holes.
    pub(crate) fn of(ranks: &[usize]) -> Self {
        let mut counts = vec![0; ranks.iter().max().map_or(0, |last| last + 1)];
        for &rank in ranks {
            counts[rank] += 1;
        }
        let mut sizes = Vec::new();
        let mut part_of_rank = Vec::with_capacity(counts.len());
        for count in counts {
            part_of_rank.push(sizes.len());
            if count > 0 {
                sizes.push(count);
            }
        }
        Self { part_of: ranks.iter().map(|&rank| part_of_rank[rank]).collect(), sizes }
    }

    pub(crate) fn classes(rows: &Rows) -> Result<Self> {
        rows.labels().map(Self::of).ok_or_else(|| {
            let remedy = "give each row's class, or use a splitter that is not stratified";
            Error::setting("there are no classes to stratify by", remedy).about(RunSetting::Split)
        })
    }

    pub(crate) fn groups(rows: &Rows) -> Result<Self> {
        rows.groups().map(Self::of).ok_or_else(|| {
            Error::setting("there are no groups to split by", "give each row's group")
                .about(RunSetting::Group)
                .or("use a splitter that needs no groups")
                .about(RunSetting::Split)
        })
    }

    /// The number of parts.
    pub(crate) fn len(&self) -> usize {
        self.sizes.len()
    }

    /// The items of each part, ascending.
    pub(crate) fn members(&self) -> Vec<Vec<usize>> {
        let mut members: Vec<_> = self.sizes.iter().map(|&size| Vec::with_capacity(size)).collect();
        for (item, &part) in self.part_of.iter().enumerate() {
            members[part].push(item);
        }
        members
    }

    /// Gives each item the value of its part.
    pub(crate) fn spread<T: Copy>(&self, values: &[T]) -> Vec<T> {
        self.part_of.iter().map(|&part| values[part]).collect()
    }

    /// For each part, a split that tests it and trains on the others.
    pub(crate) fn leave_each_out(&self, repeat: usize) -> impl Iterator<Item = Split> {
        self.sizes.iter().enumerate().map(move |(part, &size)| {
            // Writing to both sides and counting on one avoids branches that cannot be predicted.
            let (mut train, mut test) = (vec![0; self.part_of.len() - size + 1], vec![0; size + 1]);
            let mut tested = 0;
            for (item, &own) in self.part_of.iter().enumerate() {
                (train[item - tested], test[tested]) = (item, item);
                tested += usize::from(own == part);
            }
            train.pop();
            test.pop();
            Split { train, test, repeat }
        })
    }
}

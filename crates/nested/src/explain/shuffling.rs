//! How much one outer fold's score drops when a column is shuffled (Breiman 2001).

use nestcv_core::{
    Context, Dataset, Error, Features, Prediction, Result, RunSetting, Split, Target,
};
use nestcv_folds::Shuffler;
use nestcv_metrics::Metric;
use nestcv_search::{Pipeline, Shuffled, grade};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::rows::{is_one_unit, scarcest};

/// The most shuffles that can be asked for.
const MOST_SHUFFLES: usize = 1000;

/// Automatic shuffles predict about this many rows for each column, over all the folds. Chance then
/// moves a drop in AUC by about 0.005.
const ROWS_IN_ALL: usize = 2000;
/// They take at least one in this many of a large table's test rows...
const MOST_THINNING: usize = 5;
/// ...and shuffle a small table's up to this many times.
const MOST_AUTOMATIC_SHUFFLES: usize = 5;
/// The rarest class sets the precision, so they take this many of its rows if a fold has them.
const WANTED_OF_A_CLASS: usize = 50;
/// They take fewer rows rather than work through more cells than this in all, which takes a second
/// or two, or than each fold trained on.
const CELLS_IN_ALL: usize = 100_000_000;
/// Yet they keep this many rows of a fold, and of each class in it, where it has them.
const FEWEST_ROWS: usize = 20;
const FEWEST_OF_A_CLASS: usize = 5;
/// They leave out a model that is not linear and uses more columns than this, as the work grows
/// with their square and no one of so many matters much.
const MOST_COLUMNS: usize = 1000;

/// How often each column is shuffled in each outer fold, to measure its importance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shuffles {
    /// One to five times, and on a sample of the test rows if the table is large.
    Auto,
    /// This many times, on all the test rows. With 0, importance is not measured.
    Exactly(usize),
}

impl Shuffles {
    pub(crate) const NONE: Self = Self::Exactly(0);

    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self::Exactly(count) if count > MOST_SHUFFLES => {
                let problem = format!("importance was asked for from {count} shuffles");
                let error = Error::setting(problem, format!("use at most {MOST_SHUFFLES}"));
                Err(error.about(RunSetting::Importance))
            }
            _ => Ok(()),
        }
    }
}

/// What one outer fold measured.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Drops {
    /// The columns that its model can use.
    pub(crate) columns: Vec<usize>,
    /// For each of those, how much worse the score was after each shuffle.
    pub(crate) drops: Vec<Vec<f64>>,
}

/// The settings of the measurement, which are the same in every fold.
pub(crate) struct Shuffling<'a> {
    pub(crate) data: &'a Dataset,
    pub(crate) metric: &'a dyn Metric,
    pub(crate) shuffles: Shuffles,
    pub(crate) folds: usize,
    pub(crate) seed: u32,
}

impl Shuffling<'_> {
    /// Measures the model that was fitted to the training rows of `split`. Nothing is fitted.
    pub(crate) fn drops(&self, model: &Pipeline, split: &Split, cx: &Context) -> Result<Drops> {
        let mut shuffler = Shuffler::new(self.seed.wrapping_add(split.test[0] as u32));
        let mut test = split.test.clone();
        shuffler.shuffle(&mut test);
        let shuffles = match self.shuffles {
            Shuffles::Exactly(count) => count,
            Shuffles::Auto => {
                let rows = self.affordable_rows(model, split)?;
                test = sample(test, self.data.target(), rows);
                (rows / test.len()).clamp(1, MOST_AUTOMATIC_SHUFFLES)
            }
        };

        // The test rows come first in this table, and any other donors after them.
        let mut table = test.clone();
        let rows = Vec::from_iter(0..test.len());
        let mut donors_by_shuffle = Vec::new();
        for _ in 0..shuffles {
            // A single row or group has no others to trade cells with, and takes the training rows'.
            if is_one_unit(&test, self.data.rows()) {
                let order = shuffler.permutation(split.train.len());
                donors_by_shuffle.push(Vec::from_iter(table.len()..table.len() + test.len()));
                table.extend(order.iter().cycle().take(test.len()).map(|&at| split.train[at]));
            } else {
                donors_by_shuffle.push(derangement(test.len(), &mut shuffler));
            }
        }

        let table = self.data.subset(&table);
        let shuffled = Shuffled::new(model, &table)?;
        let constant = constant_columns(table.features());
        let truth = self.data.target().subset(&test);
        let score = |prediction: Prediction| {
            grade(self.metric, &truth, &prediction).map(|it| self.metric.direction().orient(it))
        };
        // Each row is its own donor, so that only the shuffle can change a score.
        let unshuffled = score(shuffled.predict(&rows, 0, &rows)?)?;
        let drops_of = |&column: &usize| {
            if constant.as_ref().is_some_and(|is_constant| is_constant[column]) {
                return Ok(vec![0.0; shuffles]);
            }
            let mut drops = Vec::new();
            for donors in &donors_by_shuffle {
                cx.check()?;
                drops.push(unshuffled - score(shuffled.predict(&rows, column, donors)?)?);
            }
            Ok(drops)
        };
        let columns = shuffled.used_columns();
        let drops = columns.par_iter().map(drops_of).collect::<Result<_>>()?;
        Ok(Drops { columns, drops })
    }

    /// The number of rows to predict for each column.
    fn affordable_rows(&self, model: &Pipeline, split: &Split) -> Result<usize> {
        let probe = Shuffled::new(model, &self.data.subset(&split.test[..1]))?;
        let columns = probe.used_columns().len();
        if columns > MOST_COLUMNS && probe.cells_per_row() >= columns {
            let problem = format!("the model uses {columns} columns, and is slow to shuffle");
            let error = Error::setting(problem, "ask for a number of shuffles");
            return Err(error.about(RunSetting::Importance));
        }
        let step = (scarcest(&self.data.target().subset(&split.test)) / WANTED_OF_A_CLASS)
            .clamp(1, MOST_THINNING);
        let wanted = (ROWS_IN_ALL / self.folds).max(split.test.len() / step);
        let cells_in_a_row = self.data.features().stored_cells() / self.data.nrows();
        let cells = (CELLS_IN_ALL / self.folds).max(split.train.len() * cells_in_a_row);
        Ok(wanted.min(cells / (columns * probe.cells_per_row()).max(1)))
    }
}

/// About `wanted` of the rows, which are in random order, with each class in its share.
fn sample(mut rows: Vec<usize>, target: &Target, wanted: usize) -> Vec<usize> {
    let step = rows.len() / wanted.max(FEWEST_ROWS);
    let step = step.min(scarcest(&target.subset(&rows)) / FEWEST_OF_A_CLASS).max(1);
    if let Some(strata) = target.strata() {
        rows.sort_by_key(|&row| strata[row]);
    }
    rows.into_iter().step_by(step).collect()
}

/// Whether each column of a sparse table is the same in every row, as most words are among a few
/// hundred documents. To shuffle such a column changes nothing.
fn constant_columns(x: &Features) -> Option<Vec<bool>> {
    let moments = (x.is_sparse() && !x.raw().missing).then(|| x.moments())?;
    Some(moments.squares.iter().map(|&squares| squares == 0.0).collect())
}

/// A random donor for each of `len` rows. No row is its own, which would shrink the drop.
fn derangement(len: usize, shuffler: &mut Shuffler) -> Vec<usize> {
    let order = shuffler.permutation(len);
    let mut donors = vec![0; len];
    for (position, &row) in order.iter().enumerate() {
        donors[row] = order[(position + 1) % len];
    }
    donors
}

//! What the training rows were like, so that rows of quite another kind can be refused.
//!
//! The margins were chosen on 1,400 public tables, each trained on 70% of its rows. They are wide:
//! the aim is to catch a wrong unit or a wrong column, never a shift in the population.

use ndarray::{ArrayView1, ArrayView2};
use nestcv_core::{Column, Error, Features, Result, count, printable};
use nestcv_numeric::slices::pieces;
use serde::{Deserialize, Serialize};

/// A profile is made from this many rows at most, so that it costs nothing beside a search.
const SAMPLED_ROWS: usize = 200;

/// Fewer numbers than this do not show what is usual.
const FEWEST_NUMBERS: usize = 10;

/// Missing cells or unseen levels are refused if training gives so many of them a smaller chance.
const CHANCE: f64 = 1e-6;

/// The most columns that an error describes.
const MOST_LISTED: usize = 5;

/// A summary of each column of some training rows.
///
/// ```
/// use ndarray::Array2;
/// use nestcv_core::Features;
/// use nestcv_search::Profile;
///
/// let grams = Array2::from_shape_fn((50, 1), |(row, _)| 3000.0 + (row * 37 % 50) as f64 * 40.0);
/// let profile = Profile::of(&Features::new(grams.clone())?);
/// assert!(profile.check(&Features::new(&grams * 1.2)?).is_ok());
/// assert!(profile.check(&Features::new(&grams / 1000.0)?).is_err());
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The number of rows that were looked at.
    rows: usize,
    columns: Vec<ColumnProfile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ColumnProfile {
    /// How many of the rows were missing, or had a level that no other row had. Their share
    /// estimates how often a new cell says nothing to the model (Good and Turing).
    unusable: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    magnitudes: Option<Magnitudes>,
}

/// The absolute values of a column's numbers, without its zeros. A change of unit multiplies them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Magnitudes {
    range: [f64; 2],
    /// The range of the middle 90%.
    usual: [f64; 2],
    #[serde(default, skip_serializing_if = "Option::is_none")]
    trend: Option<Trend>,
}

/// How the magnitudes change from the first rows to the last. Later rows may well go on so.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Trend {
    Rising,
    Falling,
}

impl Profile {
    /// Sums up the rows that a model is trained on.
    pub fn of(train: &Features) -> Self {
        let sample = train.subset(&spread_rows(train.nrows(), SAMPLED_ROWS));
        let mut columns = Vec::new();
        each_column(&sample, |index, cells| {
            columns.push(ColumnProfile::of(&train.columns()[index], cells));
        });
        Self { rows: sample.nrows(), columns }
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.columns.len()
    }

    /// Refuses new rows if a column is plainly not what it was in training: if nearly all of its
    /// cells are missing or of unseen levels, or if its numbers are of another order of magnitude.
    pub fn check(&self, new: &Features) -> Result<()> {
        if new.ncols() != self.ncols() {
            return Err(other_columns());
        }
        let mut findings = Vec::new();
        each_column(new, |index, cells| {
            let (known, column) = (&self.columns[index], &new.columns()[index]);
            let finding = known
                .lacks_values(column, cells, self.rows)
                .or_else(|| known.magnitudes.as_ref()?.differ_from(cells));
            if let Some(finding) = finding {
                findings.push(format!("column \"{}\" {finding}", printable(&column.name)));
            }
        });
        if findings.is_empty() {
            return Ok(());
        }
        let mut listed = findings[..findings.len().min(MOST_LISTED)].join("; ");
        if findings.len() > MOST_LISTED {
            listed += &format!("; and so on in {}", count(findings.len() - MOST_LISTED, "column"));
        }
        Err(Error::data(
            format!("the rows are not like those that the model was trained on: {listed}"),
            "give each column the units, decimal mark and labels that it had in training",
        ))
    }

    /// The position of each column of `new` whose numbers are of another order of magnitude than in
    /// training, with a clause that says so.
    pub fn other_units(&self, new: &Features) -> Vec<(usize, String)> {
        let mut found = Vec::new();
        each_column(new, |index, cells| {
            let magnitudes = self.columns.get(index).and_then(|known| known.magnitudes.as_ref());
            found.extend(magnitudes.and_then(|it| it.differ_from(cells)).map(|it| (index, it)));
        });
        found
    }
}

/// The error for rows whose columns are not those of training.
pub(crate) fn other_columns() -> Error {
    let remedy = "give the columns of the training data, in order";
    Error::data("the columns are not those that the model knows", remedy)
}

/// Visits each column with its position. Few are copied at a time, as the table may be sparse.
fn each_column(features: &Features, mut visit: impl FnMut(usize, ArrayView1<f64>)) {
    let mut buffer = Vec::new();
    for columns in pieces(0..features.ncols(), 64) {
        let shape = (features.nrows(), columns.len());
        let tile = features.tile(0..shape.0, columns.clone(), &mut buffer);
        let tile = ArrayView2::from_shape(shape, tile).expect("whole rows");
        columns.zip(tile.columns()).for_each(|(index, cells)| visit(index, cells));
    }
}

/// At `most` so many rows from all over a table, in order. Steps of the golden ratio fall in with
/// no period in it.
#[doc(hidden)]
pub fn spread_rows(rows: usize, most: usize) -> Vec<usize> {
    if rows <= most {
        return (0..rows).collect();
    }
    let place = |step: usize| (step as f64 * std::f64::consts::GOLDEN_RATIO).fract();
    let mut sample: Vec<_> = (0..most).map(|step| (place(step) * rows as f64) as usize).collect();
    sample.sort_unstable();
    sample.dedup();
    sample
}

impl ColumnProfile {
    fn of(column: &Column, cells: ArrayView1<f64>) -> Self {
        let missing = cells.iter().filter(|cell| cell.is_nan()).count();
        if column.levels.is_some() {
            let levels = sorted(cells.iter().copied().filter(|cell| !cell.is_nan()).collect());
            let lone = levels.chunk_by(|a, b| a == b).filter(|rows| rows.len() == 1).count();
            return Self { unusable: missing + lone, magnitudes: None };
        }
        // Dates have one unit, and new ones are expected to be later.
        let magnitudes = if column.is_date { None } else { Magnitudes::of(cells) };
        Self { unusable: missing, magnitudes }
    }

    /// Says so if 90% of the cells are missing or unseen, and that is far beyond chance.
    fn lacks_values(&self, column: &Column, cells: ArrayView1<f64>, rows: usize) -> Option<String> {
        let levels = column.levels.as_ref().map_or(f64::INFINITY, |levels| levels.len() as f64);
        let missing = cells.iter().filter(|cell| cell.is_nan()).count();
        let unseen = cells.iter().filter(|&&cell| cell >= levels).count();
        let (unusable, all) = (missing + unseen, cells.len());
        let usual_share = (self.unusable as f64 + 1.0) / (rows as f64 + 2.0);
        let is_chance = usual_share > 0.5 || usual_share.powf(unusable as f64) > CHANCE;
        if 10 * unusable < 9 * all || is_chance {
            return None;
        }
        if missing >= unseen {
            return Some(format!("is empty in {missing} of {all} rows"));
        }
        let known = column.levels.iter().flatten().take(3);
        let known: Vec<_> = known.map(|level| format!("\"{}\"", printable(level))).collect();
        Some(format!(
            "has a level that training never saw in {unseen} of {all} rows (its levels include {})",
            known.join(", ")
        ))
    }
}

impl Magnitudes {
    fn of(cells: ArrayView1<f64>) -> Option<Self> {
        let in_order = magnitudes(cells);
        if in_order.len() < FEWEST_NUMBERS {
            return None;
        }
        let trend = Trend::of(&in_order);
        let all = sorted(in_order);
        let (tail, last) = (all.len() / 20, all.len() - 1);
        // A flag or a constant shows no unit.
        if all[0] == all[last] {
            return None;
        }
        Some(Self { range: [all[0], all[last]], usual: [all[tail], all[last - tail]], trend })
    }

    /// Says so if the cells are far larger or smaller than these.
    fn differ_from(&self, cells: ArrayView1<f64>) -> Option<String> {
        let mut new = magnitudes(cells);
        let least = new.iter().copied().reduce(f64::min)?;
        let most = new.iter().copied().reduce(f64::max)?;
        let middle = new.len() / 2;
        let median = *new.select_nth_unstable_by(middle, f64::total_cmp).1;
        let ([smallest, largest], [low, high]) = (self.range, self.usual);

        // Any one number may lie far out, and the more so the wider the range. Numbers that come
        // near 0 have no lower bound to speak of.
        let margin = (largest / smallest).powi(2).max(10.0);
        let (mut floor, mut ceiling) = (smallest / margin, largest * margin.min(100.0));
        // The median of several different numbers is much steadier.
        if has_different(&new, 5) {
            let few = if new.len() < FEWEST_NUMBERS { 10.0 } else { 1.0 };
            let margin = few * (high / low).clamp(2.0, 10.0);
            (floor, ceiling) = (floor.max(low / margin), ceiling.min(high * margin));
        }
        // A series may run far, but it does not leap.
        let goes_on = match self.trend {
            Some(Trend::Rising) => median > high && least < 30.0 * largest,
            Some(Trend::Falling) => median < low && most > smallest / 30.0,
            None => false,
        };
        if (floor..=ceiling).contains(&median) || goes_on {
            return None;
        }
        let [median, low, high] = [median, low, high].map(three_digits);
        Some(format!("has numbers of about {median} in size, against {low} to {high} in training"))
    }
}

impl Trend {
    /// There is one if the middle halves of the first and the last third do not overlap.
    fn of(in_order: &[f64]) -> Option<Self> {
        let third = in_order.len() / 3;
        let quartiles = |part: &[f64]| {
            let part = sorted(part.to_vec());
            (part[third / 4], part[third - 1 - third / 4])
        };
        let (early_low, early_high) = quartiles(&in_order[..third]);
        let (late_low, late_high) = quartiles(&in_order[in_order.len() - third..]);
        if early_high < late_low {
            Some(Self::Rising)
        } else if late_high < early_low {
            Some(Self::Falling)
        } else {
            None
        }
    }
}

fn magnitudes(cells: ArrayView1<f64>) -> Vec<f64> {
    cells.iter().map(|cell| cell.abs()).filter(|&size| size > 0.0).collect()
}

/// Whether at least `count` of the `values` differ from each other.
fn has_different(values: &[f64], count: usize) -> bool {
    let mut different = Vec::new();
    for value in values {
        if !different.contains(&value) {
            different.push(value);
        }
        if different.len() == count {
            return true;
        }
    }
    false
}

fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values
}

fn three_digits(value: f64) -> String {
    let short = format!("{value:.2e}");
    match short.parse::<f64>() {
        Ok(rounded) if (1e-4..1e9).contains(&rounded) => rounded.to_string(),
        _ => short,
    }
}

//! Columns whose values are subjects: a model that has seen some rows of one knows the others.

use std::collections::HashSet;

use ndarray::{Array1, ArrayView1};
use nestcv_core::{Split, names_an_identifier};

use super::evidence::Evidence;
use super::finding::{Finding, Kind, Subjects};
use super::outcomes::consecutive;
use super::probe::{self, Use};
use super::values::ByValue;

/// Fewer values than this are categories, however much they say.
const FEWEST_SUBJECTS: usize = 4;
/// With this many values, a large effect of the value is worth a note without further evidence.
/// Half as many are enough if the other columns tell them apart.
const MANY_SUBJECTS: usize = 20;
/// Purity is believed if chance would give it in fewer than this share of tables.
const CHANCE: f64 = 0.01;
/// The fall in the probe's score that is worth telling. Half of it is enough beside a name.
const FALL: f64 = 0.07;

/// A column whose rows with one value have more alike outcomes than they should.
pub(super) struct Suspect {
    name: String,
    /// Its position among the features, unless it was left out.
    feature: Option<usize>,
    pub(super) is_dropped: bool,
    used_as: Use,
    cells: Array1<f64>,
    is_on_first_rows: bool,
    by_value: ByValue,
    /// Whether the target never varies within a value, beyond chance.
    pub(super) is_pure: bool,
    /// Whether neighbouring values have alike outcomes too, as those of a measurement do.
    pub(super) is_smooth: bool,
    /// The likeness within values, less that between neighbouring values.
    pub(super) excess: f64,
}

impl Suspect {
    /// Whether the split tests a value that it also trains on.
    pub(super) fn is_parted_by(&self, split: &Split) -> bool {
        let trained = value_set(self.cells.view(), split.train.iter().copied());
        split.test.iter().any(|&row| trained.contains(&self.cells[row].to_bits()))
    }
}

pub(super) struct SubjectRule<'a> {
    pub(super) evidence: &'a Evidence<'a>,
    /// The same number for rows that are not separate evidence: those of a group, and copies.
    pub(super) units: &'a [usize],
    /// Whether the units are rows with equal features but other outcomes.
    pub(super) units_are_replicates: bool,
}

impl SubjectRule<'_> {
    /// A cheap test of one column. `feature` is its position, unless it was left out.
    pub(super) fn screen(
        &self,
        name: &str,
        feature: Option<usize>,
        cells: ArrayView1<f64>,
        mut by_value: ByValue,
    ) -> Option<Suspect> {
        let Evidence { outcomes, shuffled, .. } = self.evidence;
        let mut used_as = match feature {
            Some(j) if self.evidence.column(j).levels.is_some() => Use::Levels,
            Some(_) => Use::Number,
            None => Use::Nothing,
        };
        // People often write a subject's name once, above its other rows.
        let filled = (by_value.missing.len() >= by_value.rows.len() / 2
            && 10 * by_value.values() >= 9 * by_value.rows.len()
            && !cells[0].is_nan())
        .then(|| filled_down(cells));
        if let Some(filled) = &filled {
            (by_value, used_as) = (ByValue::sampled(filled.view(), shuffled), Use::Nothing);
        }

        let pairs = self.pairs_within_values(&by_value);
        if 3 * pairs.len() < by_value.rows.len() || by_value.missing.len() > by_value.rows.len() {
            return None;
        }
        let firsts = by_value.firsts();
        let chance: f64 = pairs.iter().map(|&(_, row)| outcomes.share(row).ln()).sum();
        let is_pure = pairs.iter().all(|&(one, other)| outcomes.agree(one, other))
            && firsts.iter().any(|&row| !outcomes.agree(row, firsts[0]))
            && chance < (CHANCE / self.evidence.x().ncols() as f64).ln();
        let within = outcomes.likeness(pairs);
        let between = match used_as {
            Use::Number => outcomes.likeness_along(&firsts).value(),
            Use::Levels | Use::Nothing | Use::Position => 0.0,
        };
        let is_named = names_an_identifier(name);
        let excess = within.value() - if is_named { 0.0 } else { between.max(0.0) };
        let are_many = firsts.len() >= if is_named { FEWEST_SUBJECTS } else { MANY_SUBJECTS / 2 };
        // A strong predictor, such as age in a growth curve, hides the likeness within subjects.
        // So a column that is named or laid out as subjects are gets the probe in any case.
        let looks_the_part =
            || firsts.len() >= MANY_SUBJECTS / 2 && (is_named || comes_in_runs(cells));
        let is_alike = are_many
            && ((within.exceeds(FALL) && excess >= FALL) || (between < 0.8 && looks_the_part()));
        (is_pure || is_alike).then(|| Suspect {
            name: name.into(),
            feature,
            is_dropped: false,
            used_as: if is_named && used_as == Use::Number { Use::Levels } else { used_as },
            is_on_first_rows: filled.is_some(),
            cells: filled.unwrap_or_else(|| cells.to_owned()),
            by_value,
            is_pure,
            is_smooth: between >= 0.8,
            excess: if is_pure { f64::INFINITY } else { excess },
        })
    }

    /// Successive rows of each value. A unit counts once for each outcome that it has there.
    fn pairs_within_values(&self, by_value: &ByValue) -> Vec<(usize, usize)> {
        let mut seen = HashSet::new();
        let mut pairs = Vec::new();
        let mut kept: Vec<usize> = Vec::new();
        for (value, set) in by_value.sets().enumerate().filter(|(_, set)| set.len() > 1) {
            kept.clear();
            for &row in set {
                let unit = self.units[row];
                if seen.insert((value, unit, self.evidence.outcomes.code(row))) {
                    kept.push(row);
                }
            }
            let are_apart = |&(one, other): &(usize, usize)| self.units[one] != self.units[other];
            pairs.extend(consecutive(&kept).filter(are_apart));
        }
        pairs
    }

    /// Whether the suspect is the target under other labels.
    pub(super) fn as_copy(&self, suspect: &Suspect) -> Option<Finding> {
        let (values, classes) = (suspect.by_value.values(), self.evidence.outcomes.classes());
        let is_one_to_one = classes.is_some_and(|classes| values <= classes);
        let is_finer = values < FEWEST_SUBJECTS && (!suspect.is_smooth || classes.is_none());
        let is_copy =
            suspect.is_pure && suspect.used_as != Use::Nothing && (is_one_to_one || is_finer);
        let kind = Kind::Copy { column: suspect.name.clone() };
        is_copy.then_some(Finding { kind, is_clear: true })
    }

    /// Runs the probe.
    pub(super) fn judge(&self, suspect: &Suspect, measurements: &[usize]) -> Option<Finding> {
        let values = suspect.by_value.values();
        if values < FEWEST_SUBJECTS {
            return None;
        }
        let mut others = measurements.to_vec();
        others.retain(|&j| Some(j) != suspect.feature);
        // What looked like replicates may be the members of these very subjects, such as siblings.
        let has_members = self.units_are_replicates
            && suspect.used_as == Use::Levels
            && values >= 2 * MANY_SUBJECTS;
        let units = if has_members { &Vec::from_iter(0..self.units.len()) } else { self.units };
        let probe = probe::run(self.evidence, &suspect.by_value, suspect.used_as, &others, units);
        let (fall, is_named) = (probe.parted - probe.whole, names_an_identifier(&suspect.name));
        let is_clear = if suspect.is_dropped {
            false
        } else if suspect.is_pure && suspect.used_as != Use::Nothing {
            // A measurement that the target is cut from is pure too.
            !suspect.is_smooth || is_named || probe.is_recognisable
        } else {
            ((is_named && values >= MANY_SUBJECTS / 2) || suspect.is_pure) && fall >= FALL / 2.0
        };
        let are_subjects = is_named
            || values >= MANY_SUBJECTS
            || (probe.is_recognisable && (suspect.is_pure || values >= MANY_SUBJECTS / 2));
        // Ordinary categories, such as districts, have a few dozen values and some effect.
        let least_fall = if is_named || values >= 2 * MANY_SUBJECTS { FALL } else { 1.5 * FALL };
        if !(is_clear || (are_subjects && fall >= least_fall)) {
            return None;
        }
        let subjects = Subjects {
            column: suspect.name.clone(),
            values: distinct(suspect.cells.view()),
            is_pure: suspect.is_pure,
            is_on_first_rows: suspect.is_on_first_rows,
            is_feature: suspect.feature.is_some(),
            probe,
        };
        Some(Finding { kind: Kind::Subjects(subjects), is_clear })
    }
}

/// Whether most rows have the value of the row above.
fn comes_in_runs(cells: ArrayView1<f64>) -> bool {
    2 * (1..cells.len()).filter(|&row| cells[row] == cells[row - 1]).count() >= cells.len()
}

/// Each missing cell takes the value above it.
fn filled_down(cells: ArrayView1<f64>) -> Array1<f64> {
    let mut filled = cells.to_owned();
    for row in 1..filled.len() {
        if filled[row].is_nan() {
            filled[row] = filled[row - 1];
        }
    }
    filled
}

fn value_set(cells: ArrayView1<f64>, rows: impl Iterator<Item = usize>) -> HashSet<u64> {
    rows.map(|row| cells[row]).filter(|cell| !cell.is_nan()).map(f64::to_bits).collect()
}

fn distinct(cells: ArrayView1<f64>) -> usize {
    value_set(cells, 0..cells.len()).len()
}

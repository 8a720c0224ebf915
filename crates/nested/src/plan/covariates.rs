//! The searches on the always-kept columns alone and on the confounds alone.

use std::collections::HashSet;

use ndarray::ArrayView1;
use nestcv_core::{Column, ColumnRole, Dataset, Error, Result, RunSetting, Split, count};
use nestcv_search::{Search, Space};

use super::settings::Settings;
use super::thirds::ThirdSearches;
use crate::audit::Wording;
use crate::results::{Note, NoteKind};

/// Nothing can be removed from a row that lacks a confound. With more than this share of such rows,
/// what stays in them can lift an AUC by 0.02 or more.
const MOST_MISSING: f64 = 0.1;

/// The most numbers and levels in the columns of one role. Each takes a free coefficient.
const MOST_TERMS: usize = 500;

/// A column with more whole numbers than this is taken for a measurement without a word.
const MOST_CODES: usize = 12;

/// A rare level is bound to be unseen now and then. Above this share of the test rows, it is noted.
const MANY_UNSEEN: f64 = 0.05;

/// The search on the columns of one role. It has the folds, metric and rules of the main search.
pub(crate) struct Alone {
    pub(crate) role: ColumnRole,
    pub(crate) data: Dataset,
    pub(crate) search: Search,
    pub(crate) in_thirds: Option<Search>,
}

impl Alone {
    /// One for each role that some column has.
    pub(super) fn all(
        settings: &Settings,
        data: &Dataset,
        search: &Search,
        thirds: Option<&ThirdSearches>,
    ) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for role in [ColumnRole::Always, ColumnRole::Confound] {
            let Some(alone) = data.alone(role) else { continue };
            let space = space_for(settings, role, data)?;
            space.validate(data.task())?;
            space.check_cells(alone.features())?;
            all.push(Self {
                role,
                data: alone,
                search: search.clone().with_space(space.clone()),
                in_thirds: thirds.map(|it| it.over(space.clone())),
            });
        }
        Ok(all)
    }
}

fn space_for<'a>(settings: &'a Settings, role: ColumnRole, data: &Dataset) -> Result<&'a Space> {
    match settings.alone.iter().rev().find(|(given, _)| *given == role) {
        Some((_, space)) => Ok(space),
        None if data.is_external() => {
            let problem = "Rust can neither keep nor remove a column of external features";
            let remedy =
                "see to that in the learner, and give other candidates to `NestedCv::alone`";
            Err(Error::setting(problem, remedy))
        }
        None => Ok(&settings.space),
    }
}

/// Refuses columns that cannot play their role, and gives what to note about the others.
pub(super) fn check(data: &Dataset, wording: Wording) -> Result<Vec<Note>> {
    let contents = data.contents();
    check_terms(data, ColumnRole::Always).map_err(|error| error.about(RunSetting::Always))?;
    check_terms(data, ColumnRole::Confound).map_err(|error| error.about(RunSetting::Confounds))?;

    let mut notes = Vec::new();
    let confounds = contents.select_columns(&contents.positions(ColumnRole::Confound));
    for (column, cells) in confounds.columns().iter().zip(confounds.view().columns()) {
        if column.levels.is_none() && looks_coded(cells) {
            let message = format!(
                "The confound {:?} is taken as a measurement, so only a steady trend in it is \
                 removed. If its numbers are codes, such as those of sites, make it categorical{}.",
                column.name,
                wording(RunSetting::Categorical)
                    .map(|name| format!(" ({name})"))
                    .unwrap_or_default(),
            );
            notes.push(Note::new(NoteKind::Data, message));
        }
        let missing = cells.iter().filter(|cell| cell.is_nan()).count();
        if missing == 0 || column.levels.is_some() {
            continue;
        }
        let fact = format!("{:?} is missing in {}", column.name, count(missing, "row"));
        if missing as f64 > MOST_MISSING * data.nrows() as f64 {
            let problem = format!("the confound {fact}, from which its effect cannot be removed");
            let error = Error::data(problem, "fill it in, delete those rows");
            return Err(error.or("name other confounds").about(RunSetting::Confounds));
        }
        let message = format!("The confound {fact}, whose features keep its effect.");
        notes.push(Note::new(NoteKind::Data, message));
    }
    Ok(notes)
}

/// A note on each categorical confound of which many test rows have a level that training lacks.
pub(super) fn on_unseen_levels(data: &Dataset, splits: &[Split]) -> Vec<Note> {
    let (contents, mut notes) = (data.contents(), Vec::new());
    for j in contents.positions(ColumnRole::Confound) {
        let Column { name, levels: Some(_), .. } = &contents.columns()[j] else { continue };
        let cells = contents.select_columns(&[j]).into_array();
        let level = |&row: &usize| cells[[row, 0]].to_bits();
        let (mut unseen, mut tested) = (0, 0);
        for split in splits {
            let seen: HashSet<u64> = split.train.iter().map(level).collect();
            unseen += split.test.iter().filter(|row| !seen.contains(&level(row))).count();
            tested += split.test.len();
        }
        if unseen as f64 > MANY_UNSEEN * tested as f64 {
            let message = format!(
                "In {:.0}% of the test rows, the level of the confound {name:?} is not among the \
                 training rows. Its effect there is unknown, so those rows keep it.",
                100.0 * unseen as f64 / tested as f64,
            );
            notes.push(Note::new(NoteKind::Data, message));
        }
    }
    notes
}

/// Whether a column has only a few whole numbers. Two are the same as two levels.
fn looks_coded(cells: ArrayView1<f64>) -> bool {
    let mut values = Vec::new();
    for &cell in cells.iter().filter(|cell| !cell.is_nan()) {
        if cell.fract() != 0.0 || values.len() > MOST_CODES {
            return false;
        }
        if !values.contains(&cell) {
            values.push(cell);
        }
    }
    (3..=MOST_CODES).contains(&values.len())
}

/// With as many free coefficients as training rows, these columns would explain everything.
fn check_terms(data: &Dataset, role: ColumnRole) -> Result<()> {
    let terms = |column: &&Column| column.levels.as_ref().map_or(1, Vec::len);
    let columns = || data.contents().columns().iter().filter(|column| column.role == role);
    let total: usize = columns().map(|column| terms(&column)).sum();
    let most = MOST_TERMS.min(data.nrows() / 2);
    let Some(widest) = columns().max_by_key(terms).filter(|_| total > most) else { return Ok(()) };
    let problem = format!(
        "these columns have {total} numbers and levels to fit, {} of them in {:?}, and {} allow \
         at most {most}",
        terms(&widest),
        widest.name,
        count(data.nrows(), "row"),
    );
    Err(Error::setting(problem, "merge rare levels, or name fewer columns"))
}

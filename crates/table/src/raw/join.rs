//! Adds to a table the columns of a second one, matching their samples by name.

use foldhash::HashSet;
use nestcv_core::{Error, Result, RunSetting};

use super::layout::Layout;
use super::orientation::looks_transposed;
use super::part::Part;
use super::preview::{Wanted, placeholder_name};
use super::schema::{Marks, Schema, Storage};
use super::store::Store;
use super::table::RawTable;
use crate::cells::word;
use crate::matching::{loose_key, match_samples};
use crate::message::quoted;
use crate::names::NameIndex;
use crate::source::Join;

/// The second table, whose rows have not yet been read.
pub(super) struct Joined<'a> {
    pub(super) part: Part<'a>,
    /// Its column of sample names.
    key: usize,
    /// Its columns that the first table lacks.
    added: Vec<usize>,
    /// The wanted columns that both have: the first table's, then its own.
    shared: Vec<(usize, usize)>,
    /// The refusal, should no sample match, of a first table that looks turned the wrong way.
    misturned: Option<Error>,
}

impl<'a> Joined<'a> {
    /// Also finds the sample names of the `first` table.
    pub(super) fn open(first: &mut Part, join: &'a Join, wanted: &Wanted) -> Result<Self> {
        let mut wanted = wanted.clone();
        wanted.insert(word::folded(&join.on));
        let mut part = Part::open(&join.source, &wanted).map_err(in_joined)?;
        let key = key_column(&part, &join.on).map_err(in_joined)?;

        let samples = part.column(key).map_err(in_joined)?;
        if let Some(turned) = &first.turned
            && samples.iter().any(|name| loose_key(name) == loose_key(&turned.corner))
        {
            let problem =
                format!("{} is a sample, so the features have no names", quoted(&turned.corner));
            return Err(Error::data(problem, "name the features in the first column"));
        }
        let misturned = refuse_misturned(&first.names, &samples, first.source.transpose).err();
        let first_key =
            key_column(first, &join.on).map_err(|error| misturned.clone().unwrap_or(error))?;
        first.sample_names = Some(first_key);

        let (mut added, mut shared) = (Vec::new(), Vec::new());
        for (column, name) in part.names.iter().enumerate() {
            if column == key || *name == placeholder_name(column) {
                continue;
            }
            match first.names.iter().position(|other| other == name) {
                Some(other) if wanted.contains(&word::folded(name)) => shared.push((other, column)),
                Some(_) => {}
                None => added.push(column),
            }
        }
        Ok(Self { part, key, added, shared, misturned })
    }

    pub(super) fn added_names(&self) -> impl Iterator<Item = &String> {
        self.added.iter().map(|&column| &self.part.names[column])
    }

    /// The rows of `first` that are matched, with the columns of both tables, under `names`.
    pub(super) fn add_to(
        self,
        first: RawTable,
        first_key: usize,
        names: Vec<String>,
        storage: impl Fn(usize) -> Storage,
        may_be_feature: impl Fn(usize) -> bool,
    ) -> Result<RawTable> {
        let Self { part, key, added, mut shared, misturned } = self;
        shared.retain(|&(column, _)| storage(column).is_needed());
        let mut own_storage = vec![Storage::Skip; part.names.len()];
        own_storage[key] = Storage::Spelling;
        for (column, own) in (first.width()..).zip(added.iter().copied()).chain(shared.clone()) {
            own_storage[own] = storage(column);
        }
        let second = part.read_rows(|column| own_storage[column], |_| false);
        let second = second.map_err(in_joined)?;

        let matched = match_samples(&first.spellings(first_key), &second.spellings(key));
        let (partners, matching) = matched.map_err(|error| misturned.unwrap_or(error))?;
        let (mut pairs, mut unmatched) = (Vec::new(), Vec::new());
        for (row, partner) in partners.into_iter().enumerate() {
            match partner {
                Some(partner) => pairs.push((row, partner)),
                None => unmatched.push(row),
            }
        }
        let sample = |row| first.spelling(first.cell(row, first_key)).into_owned();
        for &columns in &shared {
            check_agreement(&first, &second, columns, &pairs, sample)?;
        }

        // Each file's plain numbers were read by its own decimal mark. The rest stay text.
        let schema = Schema {
            storage: vec![Storage::Spelling; names.len()],
            layout: Layout::new((0..names.len()).map(may_be_feature)),
            names,
            header: 0,
            marks: common_marks(first.marks(), second.marks()),
        };
        let lines: Vec<_> = pairs.iter().map(|&(row, _)| first.line(row) as u32).collect();
        let mut store = Store::of_cells(&schema, &lines, |row, column| {
            let (row, partner) = pairs[row];
            match column.checked_sub(first.width()) {
                None => first.raw_cell(row, column),
                Some(column) => second.raw_cell(partner, added[column]),
            }
        })?;
        store.empty_rows = first.lines_without(&unmatched);
        let mut table = first.with_cells(schema, store);
        table.matching = Some(matching);
        Ok(table)
    }
}

/// The column of this name, or else a first column with none, as R saves the names of rows.
fn key_column(part: &Part, on: &str) -> Result<usize> {
    let names = NameIndex::new("column", &part.names);
    match (names.get(on)?, part.sample_names) {
        (Some(column), _) | (None, Some(column)) => Ok(column),
        (None, None) if part.has_unnamed_index() => {
            if part.starts_with_names() {
                return Ok(0);
            }
            let problem = format!(
                "there is no column named {}, and the numbers in the unnamed first column may be \
                 mere positions",
                quoted(on)
            );
            let remedy = "if they name the samples, give their column that header";
            Err(Error::data(problem, remedy).or("name another column").about(RunSetting::On))
        }
        (None, None) => names.find(on, RunSetting::On),
    }
}

fn in_joined(error: Error) -> Error {
    error.within("in the joined table")
}

/// Refuses a table that has the joined table's `samples` where its features should be named. That is
/// why no sample matches, if none does.
///
/// ```
/// assert!(nestcv_table::refuse_misturned(&["gene", "S1", "S2"], &["s2", "s1"], false).is_err());
/// ```
pub fn refuse_misturned(
    columns: &[impl AsRef<str>],
    samples: &[impl AsRef<str>],
    is_transposed: bool,
) -> Result<()> {
    let samples: HashSet<_> = samples.iter().map(|name| loose_key(name.as_ref())).collect();
    let named = columns.iter().filter(|name| samples.contains(&loose_key(name.as_ref())));
    if 2 * named.count() <= samples.len().min(columns.len()) {
        return Ok(());
    }
    if !is_transposed {
        return Err(looks_transposed("the columns are named as the joined table's samples are"));
    }
    let problem = "the rows are named as the joined table's samples are";
    Err(Error::setting(problem, "do not transpose the table").about(RunSetting::Transpose))
}

/// Refuses a `column` that two tables have, unless their `cells` agree for each of the `samples`.
///
/// ```
/// let cells = [["Male", "1.0"], ["male", "1"]];
/// assert!(nestcv_table::refuse_disagreement("sex", &["S1", "S2"], [&cells[0], &cells[1]]).is_ok());
/// ```
///
/// # Panics
/// If either table has fewer cells than there are samples.
pub fn refuse_disagreement<T: AsRef<str>>(
    column: &str,
    samples: &[T],
    cells: [&[T]; 2],
) -> Result<()> {
    let [first, second] = cells.map(|cells| RawTable::of_column(column, cells));
    let pairs: Vec<_> = (0..samples.len()).map(|row| (row, row)).collect();
    check_agreement(&first, &second, (0, 0), &pairs, |row| samples[row].as_ref().into())
}

/// A column that is in both tables can be used only if they agree on it.
fn check_agreement(
    first: &RawTable,
    second: &RawTable,
    (column, own): (usize, usize),
    pairs: &[(usize, usize)],
    sample: impl Fn(usize) -> String,
) -> Result<()> {
    for &(row, partner) in pairs {
        let (a, b) = (first.cell(row, column), second.cell(partner, own));
        let agree = (first.is_missing(a) && second.is_missing(b))
            || first.number(a).is_some_and(|number| second.number(b) == Some(number))
            || word::level_key(&first.spelling(a)) == word::level_key(&second.spelling(b));
        if !agree {
            let problem = format!(
                "both tables have a column {}, with {} and {} for sample {}",
                quoted(&first.names()[column]),
                quoted(&first.spelling(a)),
                quoted(&second.spelling(b)),
                quoted(&sample(row)),
            );
            return Err(Error::data(problem, "delete or rename one of the two columns"));
        }
    }
    Ok(())
}

/// Where two files may differ, each column must show its own mark.
fn common_marks(a: Marks, b: Marks) -> Marks {
    Marks {
        proven: a.proven.filter(|_| a.proven == b.proven),
        assumed: a.assumed.filter(|_| a.assumed == b.assumed),
    }
}

//! A table with its samples in columns, served as if they were in rows.

use foldhash::{HashMap, HashSet};
use nestcv_core::{Error, Result, RunSetting};

use super::format::Format;
use super::part::Part;
use super::preview::{Preview, Wanted};
use super::schema::{Marks, Schema, Storage};
use super::store::Store;
use super::stored::RawCell;
use super::table::RawTable;
use crate::cells::{number, word};
use crate::limits;
use crate::message::{listed, quoted};
use crate::source::Source;

/// The first rows show what each column of the file holds.
const JUDGED_ROWS: usize = 200;

/// Fewer numbers than this can be in order by chance.
const FEWEST_IN_ORDER: usize = 10;

/// What the column of sample names is called, if the user has no name for it.
const SAMPLE: &str = "sample";

struct Transposed {
    file: RawTable,
    /// The columns of the file that are samples.
    samples: Vec<usize>,
    /// The name of the file's header, and then of each of its rows.
    names: Vec<String>,
}

/// The columns of a table with its samples in columns that are no samples, by position.
///
/// ```
/// use nestcv_table::{NonSamples, Source};
///
/// let genes = Source::bytes("genes.csv", "id,symbol,S1,S2,S3\n7157,TP53,0.5,1.5,2.5\n");
/// let found = NonSamples::of(&genes)?;
/// assert_eq!((found.labels, found.worded), (0, vec![1]));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NonSamples {
    /// The one that names the features.
    pub labels: usize,
    /// Those that hold words where the others hold numbers.
    pub worded: Vec<usize>,
}

impl NonSamples {
    /// What [`Source::transpose`] would find, for a caller that turns the table itself.
    pub fn of(source: &Source) -> Result<Self> {
        Ok(Self::in_file(&read_whole(Part::open(source, &Wanted::default())?)?))
    }

    fn in_file(file: &RawTable) -> Self {
        let worded = worded_columns(file);
        Self { labels: label_column(file, &worded), worded }
    }
}

/// The names of the columns to be are spread over all the rows of the file.
fn read_whole(part: Part) -> Result<RawTable> {
    let storage = |column| if column == 0 { Storage::Spelling } else { Storage::Value };
    let file = part.read_rows(storage, |_| true)?;
    limits::COLUMNS.check(file.rows())?;
    Ok(file)
}

pub(super) fn turn<'a>(part: Part<'a>, wanted: &Wanted) -> Result<Part<'a>> {
    let source = part.source;
    let file = read_whole(part)?;
    let NonSamples { labels, worded } = NonSamples::in_file(&file);
    let is_sample = |column: &usize| {
        let is_counter = *column == 0 && file.is_unnamed_index(0);
        *column != labels && !is_counter && !worded.contains(column)
    };
    let samples: Vec<_> = (0..file.width()).filter(is_sample).collect();
    let named = samples.iter().filter(|&&column| !file.is_unnamed(column));
    let header: Vec<_> = named.map(|&column| &file.names()[column]).collect();
    let features = feature_names(&file, labels)?;
    let count_wanted =
        |names: &[String]| names.iter().filter(|name| wanted.contains(&word::folded(name))).count();
    if samples.is_empty() || count_wanted(&file.names()[1..]) > count_wanted(&features) {
        let problem = "the table seems to have its samples in rows already";
        return Err(Error::setting(problem, "do not transpose it").about(RunSetting::Transpose));
    }

    // The corner usually says what the rows are, as "gene" does. It names the header only if the
    // user takes it so, or the header is a row of data.
    let corner = file.names()[labels].clone();
    let is_asked_for = wanted.contains(&word::folded(&corner));
    let has_sample_names = source.join.is_some() || (!is_asked_for && are_names(&header));
    let taken: HashSet<_> = features.iter().map(|name| word::folded(name)).collect();
    let given = source.join.iter().map(|join| join.on.as_str()).chain(source.id.as_deref());
    let free = given.chain([SAMPLE]).find(|name| !taken.contains(&word::folded(name)));
    let first = free.filter(|_| has_sample_names).map_or(corner.clone(), word::composed);

    let annotations = worded.iter().filter(|&&column| column != labels);
    let annotations = annotations.map(|&column| file.names()[column].clone()).collect();
    let (marks, title_rows) = (file.marks(), file.title_rows);
    let names = [vec![first], features].concat();
    let mut turned = Part::of(source, Box::new(Transposed { file, samples, names }), wanted)?;
    turned.sample_names = has_sample_names.then_some(0);
    turned.turned = Some(Turned { corner, marks, title_rows, annotations });
    Ok(turned)
}

/// What was learned of a file before it was transposed.
pub(super) struct Turned {
    /// The name above the names of the features.
    pub(super) corner: String,
    pub(super) marks: Marks,
    pub(super) title_rows: usize,
    /// The names of the columns that describe the features.
    pub(super) annotations: Vec<String>,
}

/// The columns that have words where the others have numbers, such as a gene's symbol.
fn worded_columns(file: &RawTable) -> Vec<usize> {
    let is_number = |row, column| file.number(file.cell(row, column)).is_some();
    let is_word = |row, column| !is_number(row, column) && !file.is_missing(file.cell(row, column));
    let columns = 0..file.width();
    let is_numeric = |&row: &usize| {
        let numbers = columns.clone().filter(|&column| is_number(row, column)).count();
        numbers >= columns.clone().filter(|&column| is_word(row, column)).count()
    };
    let numeric: Vec<_> = (0..file.rows().min(JUDGED_ROWS)).filter(is_numeric).collect();
    let is_worded = |&column: &usize| {
        2 * numeric.iter().filter(|&&row| is_word(row, column)).count() > numeric.len()
    };
    columns.clone().filter(is_worded).collect()
}

/// The column that names the features. It is the first, unless R put a row counter before it, or
/// pandas saved it last, as it does an index in Parquet.
fn label_column(file: &RawTable, worded: &[usize]) -> usize {
    match *worded {
        [1, ..] if file.is_unnamed_index(0) => 1,
        _ if has_names_after_counter(file) => 1,
        [last] if last + 1 == file.width() => last,
        _ => 0,
    }
}

/// Whether a row counter is followed by names of features: distinct words; wavelengths, which are
/// in order; or gene IDs, which are whole and distinct where a sample's cells are not.
fn has_names_after_counter(file: &RawTable) -> bool {
    let numbers = |column| -> Option<Vec<f64>> {
        (0..file.rows()).map(|row| file.number(file.cell(row, column))).collect()
    };
    let is_counter = |cells: Vec<f64>| {
        cells.first().is_some_and(|&first| first <= 1.0) && cells.is_sorted_by(|a, b| a + 1.0 == *b)
    };
    let are_ids = |cells: &[f64]| {
        let distinct: HashSet<u64> = cells.iter().map(|cell| cell.to_bits()).collect();
        distinct.len() == cells.len() && cells.iter().copied().all(number::is_whole)
    };
    if file.width() < 3 || !file.is_unnamed_index(0) || !numbers(0).is_some_and(is_counter) {
        return false;
    }
    let Some(second) = numbers(1) else {
        let is_word = |cell| file.number(cell).is_none();
        return file.column(1).all(is_word) && file.distinct_values(1) == file.rows();
    };
    let is_in_order = second.is_sorted_by(|a, b| a < b) || second.is_sorted_by(|a, b| a > b);
    (is_in_order && second.len() >= FEWEST_IN_ORDER)
        || (are_ids(&second) && !(2..file.width()).filter_map(numbers).any(|cells| are_ids(&cells)))
}

fn feature_names(file: &RawTable, labels: usize) -> Result<Vec<String>> {
    let mut names = file.spellings(labels);
    let (mut first_rows, mut repeats) = (HashMap::default(), Vec::new());
    for (row, name) in names.iter_mut().enumerate() {
        *name = match name.as_str() {
            "" => format!("row {}", file.line(row)),
            name => word::composed(name),
        };
        let first_row = *first_rows.entry(name.clone()).or_insert(row);
        if first_row != row {
            repeats.push((first_row, row));
        }
    }
    let Some(&(first, second)) = repeats.first() else { return Ok(names) };
    let (name, first, second) = (quoted(&names[first]), file.line(first), file.line(second));
    let mut problem = format!("rows {first} and {second} are both named {name}");
    if repeats.len() > 1 {
        let others = listed(repeats[1..].iter().map(|&(_, row)| &names[row]));
        problem += &format!(", and these names are repeated too: {others}");
    }
    Err(Error::data(problem, "give each feature a name of its own in the first column"))
}

/// Whether these are names, of which a few may be repeated, and not measurements or classes.
fn are_names(cells: &[&String]) -> bool {
    let numbers: Option<Vec<f64>> = cells.iter().map(|cell| number::parse_any(cell)).collect();
    let are_measured = numbers.is_some_and(|all| !all.into_iter().all(number::is_whole));
    !are_measured && 2 * cells.iter().collect::<HashSet<_>>().len() >= cells.len()
}

impl Format for Transposed {
    fn preview(&mut self, _: &Wanted) -> Result<Preview> {
        let mut preview = Preview::default();
        preview.push(self.names.iter().map(|name| RawCell::Text(name.clone().into())).collect());
        Ok(preview)
    }

    /// A sample's number is that of its column in the file.
    fn scan(&mut self, schema: &Schema) -> Result<Store> {
        let file = &self.file;
        let lines: Vec<_> = self.samples.iter().map(|&column| column as u32 + 1).collect();
        Store::of_cells(schema, &lines, |row, column| {
            let sample = self.samples[row];
            match column.checked_sub(1) {
                Some(feature) => file.raw_cell(feature, sample),
                None if file.is_unnamed(sample) => RawCell::EMPTY,
                None => RawCell::Text(file.names()[sample].as_str().into()),
            }
        })
    }

    fn sheet(&self) -> Option<String> {
        self.file.sheet.clone()
    }
}

//! The CSV files: predictions, candidates' scores and features.

use std::borrow::Cow;
use std::io::{self, Write};

use indexmap::IndexSet;
use nestcv::nested::tables::{self, Cells, Columns, Searches};
use nestcv::nested::{DataSummary, Evaluation, Findings};
use nestcv::search::Candidate;
use nestcv::{Classes, Prediction, printable};
use nestcv_table::{Loaded, NewRows, RowIds};
use serde::Serialize;

use crate::curves;

/// A column for each of the `times`, with the probability of surviving past it.
pub fn survival(prediction: &Prediction, times: &[f64]) -> nestcv::Result<Columns> {
    let mut columns = Columns::new();
    if times.is_empty() {
        return Ok(columns);
    }
    for (time, cells) in times.iter().zip(curves::survival_at(prediction, times)?.columns()) {
        let cells = cells.iter().copied().map(Some).collect();
        columns.insert(format!("survival_{time}"), Cells::Numbers(cells));
    }
    Ok(columns)
}

/// A row for each row of the table, so that the two can be laid side by side. Any columns of
/// [`survival`] come last.
pub fn new_rows(
    out: &mut dyn Write,
    prediction: &Prediction,
    classes: Option<&Classes>,
    survival: Columns,
    table: &NewRows,
) -> io::Result<()> {
    let mut columns = tables::predictions(&[prediction], classes);
    columns.extend(survival);
    if let Some(ids) = &table.ids {
        insert_ids(&mut columns, ids, 0..prediction.len());
    }
    write(out, &columns, &Legend::new(classes, &[], &[]), &table.rows)
}

/// A row for each test row of each outer fold. Rows are numbered as in the `table`, if the
/// dataset was read from one.
pub(crate) fn out_of_fold(
    out: &mut dyn Write,
    findings: &Findings,
    table: Option<&Loaded>,
) -> io::Result<()> {
    write_scored(out, tables::out_of_fold(findings), &findings.data, table)
}

/// The same for each row that a fitted model was scored on.
pub(crate) fn evaluated(
    out: &mut dyn Write,
    evaluation: &Evaluation,
    table: Option<&Loaded>,
) -> io::Result<()> {
    write_scored(out, tables::validation::evaluated(evaluation), &evaluation.data, table)
}

fn write_scored(
    out: &mut dyn Write,
    mut columns: Columns,
    data: &DataSummary,
    table: Option<&Loaded>,
) -> io::Result<()> {
    if let Some(ids) = table.and_then(|table| table.ids.as_ref())
        && let Cells::Rows(scored) = columns["row"].clone()
    {
        insert_ids(&mut columns, ids, scored.into_iter());
    }
    let rows = match table {
        Some(table) => table.rows.clone(),
        None => (0..data.rows).collect(),
    };
    write(out, &columns, &Legend::new(data.target.classes(), &[], &rows), &[])
}

/// Puts the IDs of the `rows` first, under a name that no other column has.
fn insert_ids(columns: &mut Columns, ids: &RowIds, rows: impl Iterator<Item = usize>) {
    let mut name = inert(&ids.name).into_owned();
    if columns.contains_key(&name) {
        name.insert_str(0, "id_");
    }
    let cells = rows.map(|row| Some(ids.cells[row].clone())).collect();
    columns.shift_insert(0, name, Cells::Text(cells));
}

/// A row for each candidate in each search, with its score in each inner fold.
pub(crate) fn candidates(out: &mut dyn Write, findings: &Findings) -> io::Result<()> {
    let legend = Legend::new(None, &findings.candidates, &[]);
    write(out, &tables::trials(findings, Searches::All), &legend, &[])
}

/// A row for each column, level and intercept.
pub(crate) fn features(out: &mut dyn Write, findings: &Findings) -> io::Result<()> {
    write(out, &tables::features(findings), &Legend::new(None, &[], &[]), &[])
}

/// What is written for the indices in a table.
struct Legend<'a> {
    classes: Vec<Cow<'a, str>>,
    table_rows: &'a [usize],
    /// The names of all the candidates' parameters.
    params: IndexSet<&'a str>,
    /// Each candidate's model, and then its value of each parameter.
    candidates: Vec<Vec<String>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Field<'a> {
    Integer(Option<usize>),
    Number(Option<f64>),
    Flag(bool),
    Text(Option<Cow<'a, str>>),
    Candidate(usize, &'a [String]),
}

impl<'a> Legend<'a> {
    fn new(
        classes: Option<&'a Classes>,
        candidates: &'a [Candidate],
        table_rows: &'a [usize],
    ) -> Self {
        let class_names = classes.iter().flat_map(|classes| &classes.names);
        let names = candidates.iter().flat_map(|candidate| candidate.params.keys());
        let params: IndexSet<&str> = names.map(String::as_str).collect();
        let describe = |candidate: &Candidate| {
            let mut fields = vec![candidate.model.clone()];
            for &name in &params {
                let value = candidate.params.get(name).map(ToString::to_string);
                fields.push(inert(&value.unwrap_or_default()).into_owned());
            }
            fields
        };
        Self {
            classes: class_names.map(|name| inert(name)).collect(),
            table_rows,
            candidates: candidates.iter().map(describe).collect(),
            params,
        }
    }

    /// Nothing, past the last row.
    fn field<'b>(&'b self, cells: &'b Cells, row: usize) -> Option<Field<'b>> {
        Some(match cells {
            Cells::Rows(rows) => Field::Integer(Some(self.table_rows[*rows.get(row)?])),
            Cells::Classes(labels) => {
                Field::Text(Some(Cow::Borrowed(&self.classes[*labels.get(row)?])))
            }
            Cells::Candidates(indices) => {
                let index = *indices.get(row)?;
                Field::Candidate(index, &self.candidates[index])
            }
            Cells::Integers(integers) => Field::Integer(*integers.get(row)?),
            Cells::Scores(numbers) | Cells::Numbers(numbers) => Field::Number(*numbers.get(row)?),
            Cells::Flags(flags) => Field::Flag(*flags.get(row)?),
            Cells::Text(texts) => Field::Text(texts.get(row)?.as_deref().map(inert)),
        })
    }
}

/// If the rows have `positions`, those between them are filled with rows of empty cells.
fn write(
    out: &mut dyn Write,
    table: &Columns,
    legend: &Legend,
    positions: &[usize],
) -> io::Result<()> {
    let mut header = Vec::new();
    for (name, cells) in table {
        header.push(printable(name));
        if let Cells::Candidates(_) = cells {
            header.push("model".into());
            header.extend(legend.params.iter().map(|name| printable(name)));
        }
    }
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    writer.serialize(&header).map_err(io_error)?;
    let mut written = 0;
    for row in 0.. {
        let fields = table.values().map(|cells| legend.field(cells, row));
        let Some(fields) = fields.collect::<Option<Vec<_>>>() else { break };
        while positions.get(row).is_some_and(|&position| written < position) {
            writer.write_record(header.iter().map(|_| "")).map_err(io_error)?;
            written += 1;
        }
        writer.serialize(fields).map_err(io_error)?;
        written += 1;
    }
    writer.flush()
}

/// Keeps the kind of the error, so that a closed pipe is known for one.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

/// Text that neither a spreadsheet nor a terminal will act on.
///
/// A leading apostrophe stops a formula. Labels that can compute nothing, such as `-1`, `+/-` and
/// `+ve`, stay as they are.
fn inert(text: &str) -> Cow<'_, str> {
    let text = printable(text);
    let is_formula = match text.trim_start().split_at_checked(1) {
        Some(("=" | "@", rest)) => !rest.is_empty(),
        Some(("+" | "-", rest)) => {
            let is_harmless = |c: char| c.is_alphabetic() || "+-/".contains(c);
            rest.trim_end_matches('%').parse::<f64>().is_err() && !rest.chars().all(is_harmless)
        }
        _ => false,
    };
    if is_formula { format!("'{text}").into() } else { text }
}

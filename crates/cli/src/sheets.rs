//! The CSV files: predictions and candidates' scores.

use std::borrow::Cow;
use std::io::{self, Write};

use indexmap::IndexSet;
use nestcv::ndarray::ArrayView2;
use nestcv::nested::Findings;
use nestcv::search::Trial;
use nestcv::{Classes, Prediction, Target, printable};
use serde::Serialize;

/// A row for each of a model's predictions.
pub(crate) fn new_rows(
    out: &mut dyn Write,
    prediction: &Prediction,
    classes: Option<&Classes>,
) -> io::Result<()> {
    let columns = PredictionColumns::new(classes, [prediction].into_iter());
    let mut sheet = Sheet::new(out, columns.header())?;
    (0..prediction.len()).try_for_each(|row| sheet.row(columns.cells(prediction, row)))?;
    sheet.finish()
}

/// A row for each test row of each outer fold. `table_rows` has each row's place in the table.
pub(crate) fn out_of_fold(
    out: &mut dyn Write,
    findings: &Findings,
    table_rows: &[usize],
) -> io::Result<()> {
    let target = &findings.data.target;
    let predictions = findings.folds.iter().map(|fold| &fold.prediction);
    let columns = PredictionColumns::new(target.classes(), predictions);
    let header = ["row", "repeat", "fold", "truth"].map(String::from);
    let mut sheet = Sheet::new(out, header.into_iter().chain(columns.header()))?;
    for fold in &findings.folds {
        for (position, &row) in fold.test.iter().enumerate() {
            let truth = match target {
                Target::Classes { labels, .. } => Cell::Text(&columns.labels[labels[row]]),
                Target::Values(values) => Cell::Number(Some(values[row])),
            };
            let place = (table_rows[row], fold.repeat, fold.fold);
            sheet.row((place, truth, columns.cells(&fold.prediction, position)))?;
        }
    }
    sheet.finish()
}

/// A row for each candidate in each search, with its score in each inner fold.
pub(crate) fn candidates(out: &mut dyn Write, findings: &Findings) -> io::Result<()> {
    let Findings { candidates, folds, flat, .. } = findings;
    let outer = folds
        .iter()
        .map(|fold| (("outer", Some(fold.repeat), Some(fold.fold)), &fold.trials, fold.candidate));
    let searches = outer.chain([(("final", None, None), &flat.trials, flat.candidate)]);
    let inner_folds = searches.clone().map(|(_, trials, _)| trials[0].scores.len()).max();
    let inner_folds = 0..inner_folds.unwrap_or(0);
    let params: IndexSet<&String> = candidates.iter().flat_map(|c| c.params.keys()).collect();
    let settings: Vec<Vec<Option<String>>> = (candidates.iter())
        .map(|c| params.iter().map(|&name| c.params.get(name).map(ToString::to_string)).collect())
        .collect();

    let header = (["search", "repeat", "fold", "candidate", "model"].into_iter())
        .chain(params.iter().map(|name| name.as_str()))
        .chain(["chosen", "converged", "failure", "mean"])
        .map(String::from)
        .chain(inner_folds.clone().map(|fold| format!("score_{fold}")));
    let mut sheet = Sheet::new(out, header)?;
    for (search, trials, chosen) in searches {
        for (index, trial @ Trial { scores, failure, unconverged }) in trials.iter().enumerate() {
            let candidate = (index, &candidates[index].model, &settings[index]);
            let failure = failure.as_ref().map(|error| inert(error.problem()));
            let outcome = (index == chosen, !unconverged, failure, trial.mean());
            let scores: Vec<_> = inner_folds.clone().map(|fold| *scores.get(fold)?).collect();
            sheet.row((search, candidate, outcome, scores))?;
        }
    }
    sheet.finish()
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

#[derive(Serialize)]
#[serde(untagged)]
enum Cell<'a> {
    Text(&'a str),
    Number(Option<f64>),
}

type Scores = (&'static str, fn(&Prediction) -> Option<ArrayView2<'_, f64>>);
const SCORES: [Scores; 2] =
    [("probability", Prediction::probabilities), ("margin", Prediction::margins)];

/// The prediction, and then a column a class for each kind of score that any model gave.
struct PredictionColumns<'a> {
    labels: Vec<Cow<'a, str>>,
    names: &'a [String],
    scores: Vec<Scores>,
}

impl<'a> PredictionColumns<'a> {
    fn new<'p>(
        classes: Option<&'a Classes>,
        predictions: impl Iterator<Item = &'p Prediction> + Clone,
    ) -> Self {
        let names = classes.map_or(&[][..], |classes| &classes.names);
        let is_given = |(_, scores): &Scores| predictions.clone().any(|p| scores(p).is_some());
        let labels = names.iter().map(|name| inert(name)).collect();
        Self { labels, names, scores: SCORES.into_iter().filter(is_given).collect() }
    }

    fn header(&self) -> impl Iterator<Item = String> {
        let titles = |&(kind, _): &Scores| {
            self.names.iter().map(move |name| format!("{kind}_{}", printable(name)))
        };
        ["prediction".into()].into_iter().chain(self.scores.iter().flat_map(titles))
    }

    fn cells(&self, prediction: &Prediction, row: usize) -> Vec<Cell<'_>> {
        let mut cells = vec![match prediction.labels() {
            Some(labels) => Cell::Text(&self.labels[labels[row]]),
            None => Cell::Number(prediction.values().map(|values| values[row])),
        }];
        for (_, scores) in &self.scores {
            let scores = scores(prediction);
            let cell = |class| Cell::Number(scores.map(|scores| scores[[row, class]]));
            cells.extend((0..self.labels.len()).map(cell));
        }
        cells
    }
}

/// A CSV writer whose errors keep their kind, so that a closed pipe is known for one.
struct Sheet<'a>(csv::Writer<&'a mut dyn Write>);

impl<'a> Sheet<'a> {
    fn new(out: &'a mut dyn Write, header: impl Iterator<Item = String>) -> io::Result<Self> {
        let mut sheet = Self(csv::WriterBuilder::new().has_headers(false).from_writer(out));
        sheet.row(header.collect::<Vec<_>>()).map(|()| sheet)
    }

    /// Tuples and lists within `cells` are laid end to end.
    fn row(&mut self, cells: impl Serialize) -> io::Result<()> {
        self.0.serialize(cells).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })
    }

    fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

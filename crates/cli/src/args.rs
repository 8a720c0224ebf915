//! The commands and their options. Each comment on a field is its entry in `--help`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use nestcv::learners::FAMILIES;
use nestcv::metrics::{Metric, by_name};
use nestcv::prelude::{IntervalMethod, Scheme, Selection, Task, Threshold};
use nestcv::prep::STEPS;
use nestcv_frontend::SCHEMES;
use nestcv_frontend::folder;
use nestcv_table::{DateOrder, DecimalMark, Join, Source};

const MOST_THREADS: u64 = 1024;

const EXAMPLES: &str = "\
Examples:
  nestcv run patients.xlsx --target outcome --group patient --out run/
  nestcv predict run/model.json new-patients.csv --out predictions.csv
  nestcv evaluate run/model.json second-cohort.csv --out validation/

Exit status: 0 done; 2 bad input or an unsound design; 130 interrupted; 1 anything else.";

const RUN_REFERENCE: &str = "\
Values:
  0.1,1,10 (a list) | 1..39:2 (by step, with both ends) | log:1e-3..1e3:7 (seven points)

Metrics:
  accuracy balanced_accuracy roc_auc average_precision log_loss brier f1 precision recall
  specificity mcc f1_macro f1_weighted precision_macro precision_weighted mse rmse mae r2
  c_index uno_c partial_likelihood

Examples:
  nestcv run penguins.csv --target species
  nestcv run visits.xlsx --target outcome --group patient --out run/
  nestcv run trial.csv --target months --event died
  nestcv run sales.csv --target units --time date --gap 7 --metric mae,r2
  nestcv run genes.tsv --transpose --join samples.csv --on sample --target relapse
  nestcv run genes.parquet --target relapse --step 'select k=10,50' --model logistic \\
      --model 'svc c=0.1,1,10 gamma=log:1e-3..1:4' --permutations 999";

const PREDICT_EXAMPLES: &str = "\
Examples:
  nestcv predict run/model.json new.csv
  nestcv predict run/ new.xlsx --sheet March --id patient --out predictions.csv
  nestcv predict survival-run/ new.csv --at 12,36,60";

const EVALUATE_EXAMPLES: &str = "\
Examples:
  nestcv evaluate run/model.json cohort.csv
  nestcv evaluate run/ cohort.xlsx --metric roc_auc,brier --by site --out validation/
  nestcv evaluate survival-run/ cohort.csv --target futime --event status";

/// The families and steps, as they declare themselves, and then the rest of the reference.
fn run_reference() -> String {
    let mut text = String::from("Families:\n");
    for family in FAMILIES {
        let params: Vec<&str> = family.params.iter().map(|param| param.name).collect();
        text += &format!("  {:<12} {}\n", family.name, params.join(" "));
    }
    text += "\nSteps:\n";
    for step in STEPS.iter().filter(|step| step.is_optional) {
        let params: Vec<&str> = step.params.iter().map(|param| param.name).collect();
        text += &format!("  {:<12} {}\n", step.name, params.join(" "));
    }
    format!("{text}\n{RUN_REFERENCE}")
}

/// Nested cross-validation: an inner loop chooses a model, and an outer loop grades the choice on
/// rows that it never saw.
#[derive(Parser)]
#[command(name = "nestcv", version, max_term_width = 100, after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// The number of threads, which has no bearing on the result [default: all cores]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MOST_THREADS))]
    pub(crate) threads: Option<usize>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Tune and grade models on a table, and say which number to report
    #[command(after_help = run_reference())]
    Run(Box<RunArgs>),
    /// Predict new rows with the model that a run saved
    #[command(after_help = PREDICT_EXAMPLES)]
    Predict(Box<PredictArgs>),
    /// Score the model that a run saved on another table with outcomes
    #[command(after_help = EVALUATE_EXAMPLES)]
    Evaluate(Box<EvaluateArgs>),
    /// Print the script that completes commands in a shell
    #[command(after_help = "Example:\n  source <(nestcv completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(crate) struct RunArgs {
    /// Write the result, a report and the model there; a rerun resumes
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Replace a different run in the --out folder
    #[arg(long, requires = "out")]
    pub(crate) force: bool,
    /// Print the result as JSON, and nothing else
    #[arg(long)]
    pub(crate) json: bool,
    /// Read and check, print the plan and the number of fits, and fit nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    #[command(flatten)]
    pub(crate) columns: ColumnArgs,
    #[command(flatten)]
    pub(crate) models: ModelArgs,
    #[command(flatten)]
    pub(crate) splits: SplitArgs,
    #[command(flatten)]
    pub(crate) scores: ScoreArgs,
    #[command(flatten)]
    pub(crate) table: TableArgs,
}

#[derive(Args)]
pub(crate) struct PredictArgs {
    #[command(flatten)]
    pub(crate) model: SavedModel,
    /// Write the predictions there [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    /// For a time to an event, also give the probability of surviving past each of these times
    #[arg(long, value_name = "TIMES", value_delimiter = ',', allow_hyphen_values = true, value_parser = time)]
    pub(crate) at: Vec<f64>,
    /// Predict even rows that are plainly not like those of training
    #[arg(long)]
    pub(crate) force: bool,
    #[command(flatten)]
    pub(crate) table: TableArgs,
}

#[derive(Args)]
pub(crate) struct EvaluateArgs {
    #[command(flatten)]
    pub(crate) model: SavedModel,
    /// Write the result, a report and the predictions there
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Replace a different evaluation in the --out folder
    #[arg(long, requires = "out")]
    pub(crate) force: bool,
    /// Print the result as JSON, and nothing else
    #[arg(long)]
    pub(crate) json: bool,
    /// The column of outcomes, or of times to an event [default: that of training]
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    pub(crate) target: Option<String>,
    /// The column that says whether each row had the event [default: that of training]
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    pub(crate) event: Option<String>,
    /// The values there that are the event [default: as in training, or by their names]
    #[arg(long, value_name = "A,B", allow_hyphen_values = true, help_heading = "Columns")]
    pub(crate) positive: Option<String>,
    /// Rows with the same value are not independent [default: that of training]
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    pub(crate) group: Option<String>,
    /// Use these columns even if they seem to be in another unit than in training
    #[arg(long, value_name = "A,B", value_parser = names, help_heading = "Columns")]
    pub(crate) keep: Vec<Names>,
    /// Read these columns of groups or subgroups exactly as they are typed
    #[arg(long, value_name = "A,B", value_parser = names, help_heading = "Columns")]
    pub(crate) categorical: Vec<Names>,
    /// The metrics to report, the headline first [default: those of the model's run]
    #[arg(long, value_name = "A,B", value_parser = names, help_heading = "Scores")]
    pub(crate) metric: Vec<Names>,
    /// Also score each subgroup or site in these columns
    #[arg(long, value_name = "COLUMN", value_parser = names, help_heading = "Scores")]
    pub(crate) by: Vec<Names>,
    /// For a time to an event, the time at which calibration is assessed [default: that of training]
    #[arg(long, value_name = "TIME", allow_negative_numbers = true, help_heading = "Scores")]
    pub(crate) horizon: Option<f64>,
    /// The level of the intervals [default: 0.95]
    #[arg(long, help_heading = "Scores")]
    pub(crate) level: Option<f64>,
    #[command(flatten)]
    pub(crate) table: TableArgs,
}

#[derive(Args)]
pub(crate) struct SavedModel {
    /// A model.json, or the folder that holds it
    model: PathBuf,
}

impl SavedModel {
    pub(crate) fn path(&self) -> PathBuf {
        if self.model.is_dir() { self.model.join(folder::MODEL) } else { self.model.clone() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Columns")]
pub(crate) struct ColumnArgs {
    /// The column to predict; with --event, how long each row was followed
    #[arg(long, value_name = "COLUMN")]
    pub(crate) target: String,
    /// For survival analysis: the column that says whether each row had the event or was censored
    #[arg(long, value_name = "COLUMN")]
    pub(crate) event: Option<String>,
    /// Whether the target holds classes, values or times to an event [default: from the target]
    #[arg(long, value_parser = one_of([
        ("classification", Task::Classification),
        ("regression", Task::Regression),
        ("survival", Task::Survival),
    ]))]
    pub(crate) task: Option<Task>,
    /// The positive class [default: never one that means "no"; else the rarer one]; with --event,
    /// the values that are the event [default: by their names]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    pub(crate) positive: Option<String>,
    /// Keep rows with the same value together, in both loops
    #[arg(long, value_name = "COLUMN")]
    pub(crate) group: Option<String>,
    /// Train on the past and test on the future, in both loops; for follow-up times see --event
    #[arg(long, value_name = "COLUMN")]
    pub(crate) time: Option<String>,
    /// Leave these columns out
    #[arg(long, value_name = "A,B", value_parser = names)]
    pub(crate) drop: Vec<Names>,
    /// Use these columns, whatever the reader or the audit makes of them
    #[arg(long, value_name = "A,B", value_parser = names)]
    pub(crate) keep: Vec<Names>,
    /// Keep these columns in every model, unpenalised, and test what the others add to them
    #[arg(long, value_name = "A,B", value_parser = names)]
    pub(crate) always: Vec<Names>,
    /// Remove the effect of these columns from every feature, and score them alone
    #[arg(long, value_name = "A,B", value_parser = names)]
    pub(crate) confounds: Vec<Names>,
    /// Treat the codes in these columns as levels
    #[arg(long, value_name = "A,B", value_parser = names)]
    pub(crate) categorical: Vec<Names>,
    /// Do not look for leaks, or keep repeated rows together
    #[arg(long)]
    pub(crate) no_audit: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Models")]
pub(crate) struct ModelArgs {
    /// A family to try, bare or with its grid; repeatable [default: those that suit the table]
    #[arg(long, value_name = "'FAMILY name=VALUES ...'")]
    pub(crate) model: Vec<String>,
    /// A tuned step after scaling; repeatable
    #[arg(long, value_name = "'STEP name=VALUES'")]
    pub(crate) step: Vec<String>,
    /// Do not standardise the features
    #[arg(long)]
    pub(crate) no_scale: bool,
    /// Try every candidate, or N at random
    #[arg(long, value_name = "grid|random:N", default_value = "grid", value_parser = strategy)]
    pub(crate) search: Strategy,
    /// Choose the best candidate, or the simplest within a standard error of it
    #[arg(long, value_name = "RULE", default_value = "best")]
    #[arg(value_parser = one_of([("best", Selection::Best), ("one-se", Selection::OneSe)]))]
    pub(crate) select: Selection,
}

#[derive(Args)]
#[command(next_help_heading = "Splits")]
pub(crate) struct SplitArgs {
    /// The kind of splits; auto shuffles, stratifies, and follows --group and --time
    #[arg(long, value_name = "KIND", default_value = "auto", value_parser = one_of(SCHEMES))]
    pub(crate) split: Scheme,
    /// Outer folds [default: 10, or as many as the data allows]
    #[arg(long, value_name = "K")]
    pub(crate) outer: Option<usize>,
    /// Inner folds [default: 5, or as many as the data allows]
    #[arg(long, value_name = "L")]
    pub(crate) inner: Option<usize>,
    /// Run the outer loop this many times, on new folds each time
    #[arg(long, value_name = "R", default_value_t = 1)]
    pub(crate) repeats: usize,
    /// Take each row's outer fold from this column
    #[arg(long, value_name = "COLUMN", conflicts_with = "outer")]
    pub(crate) folds: Option<String>,
    /// Leave out this many distinct times before each test period
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) gap: usize,
    /// Gives the folds of scikit-learn's random_state
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub(crate) seed: u32,
    /// The inner loop's seed [default: the same as --seed]
    #[arg(long, value_name = "S")]
    pub(crate) inner_seed: Option<u32>,
}

#[derive(Args)]
#[command(next_help_heading = "Scores")]
pub(crate) struct ScoreArgs {
    /// The metrics to report, the headline first [default: roc_auc, balanced_accuracy, rmse or c_index]
    #[arg(long, value_name = "A,B", value_parser = names)]
    pub(crate) metric: Vec<Names>,
    /// The metric that chooses [default: the first of --metric; else log_loss or rmse]
    #[arg(long, value_name = "METRIC")]
    pub(crate) tune: Option<String>,
    /// Predict the positive class from this risk up; a rule is applied within each training set
    #[arg(long, value_name = "RISK|youden|sensitivity:S", allow_negative_numbers = true)]
    pub(crate) threshold: Option<Threshold>,
    /// With --event, the time at which calibration is assessed [default: near the median]
    #[arg(long, value_name = "TIME", allow_negative_numbers = true)]
    pub(crate) horizon: Option<f64>,
    /// Also score each subgroup or site in these columns, which keep any other role
    #[arg(long, value_name = "COLUMN", value_parser = names)]
    pub(crate) by: Vec<Names>,
    /// How the interval is worked out; bates takes 150 more searches
    #[arg(long, value_name = "METHOD", default_value = "influence", value_parser = one_of([
        ("influence", IntervalMethod::Influence),
        ("corrected", IntervalMethod::Corrected),
        ("bates", IntervalMethod::Bates),
    ]))]
    pub(crate) interval: IntervalMethod,
    /// The level of the intervals [default: 0.95]
    #[arg(long)]
    pub(crate) level: Option<f64>,
    /// Test against this many reruns with shuffled targets; 999 is usual
    #[arg(long, value_name = "B")]
    pub(crate) permutations: Option<usize>,
    /// Shuffle each column this many times in each fold to measure its importance; 0 skips that
    /// [default: 1 to 5, on a sample of a large table]
    #[arg(long, value_name = "SHUFFLES")]
    pub(crate) importance: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Reading the table")]
pub(crate) struct TableArgs {
    /// A CSV, TSV, xlsx or Parquet file, or - for standard input
    #[arg(help_heading = None)]
    data: PathBuf,
    /// The sheet of a workbook [default: the one that has the columns]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The encoding of a text file, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The decimal mark, for columns that read both ways
    #[arg(long, value_name = "MARK")]
    #[arg(value_parser = one_of(DecimalMark::NAMED))]
    decimal: Option<DecimalMark>,
    /// For dates that read in several ways
    #[arg(long, value_name = "ORDER", value_parser = one_of(DateOrder::NAMED))]
    date_order: Option<DateOrder>,
    /// The first of the 100 years that two-digit years lie in [default: they are 1969 to 2040]
    #[arg(long, value_name = "YEAR", value_parser = clap::value_parser!(i16).range(1000..=2900))]
    century_start: Option<i16>,
    /// Read these codes as missing: -999 in every column, or age=99 in one
    #[arg(long, value_name = "A,B", value_parser = names, allow_hyphen_values = true)]
    missing: Vec<Names>,
    /// Copy this column to the predictions; it is no feature
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The samples are in columns, under their names, and the first column names the features
    #[arg(long)]
    transpose: bool,
    /// Take the outcomes, and any other column that is named, from this table of samples
    #[arg(long, value_name = "FILE", requires = "on")]
    join: Option<PathBuf>,
    /// The column of sample names by which the two tables are matched
    #[arg(long, value_name = "COLUMN", requires = "join")]
    on: Option<String>,
}

impl TableArgs {
    pub(crate) fn source(&self) -> Source {
        let mut source = Source::path(&self.data);
        source.sheet.clone_from(&self.sheet);
        source.encoding.clone_from(&self.encoding);
        source.decimal = self.decimal;
        source.date_order = self.date_order;
        source.century_start = self.century_start;
        source.missing = self.missing.concat();
        source.id.clone_from(&self.id);
        source.transpose = self.transpose;
        if let (Some(path), Some(on)) = (&self.join, &self.on) {
            let mut joined = Source::path(path);
            joined.encoding.clone_from(&self.encoding);
            joined.decimal = self.decimal;
            source.join = Some(Join::new(joined, on));
        }
        source
    }

    /// The files that are read, which no output may replace.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.data].into_iter().chain(&self.join).map(PathBuf::as_path)
    }
}

/// Which of the candidates are tried.
#[derive(Clone, Copy)]
pub(crate) enum Strategy {
    Grid,
    Random(usize),
}

fn strategy(text: &str) -> Result<Strategy, &'static str> {
    match text.strip_prefix("random:").map(str::parse) {
        Some(Ok(draws)) => Ok(Strategy::Random(draws)),
        _ if text == "grid" => Ok(Strategy::Grid),
        _ => Err("use grid, or random and a number of candidates, as in random:50"),
    }
}

fn time(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .map_err(|_| "give numbers in the unit of the training table, as in 12,36,60")
}

/// The names in one use of an option.
type Names = Vec<String>;

/// Reads a list as a line of CSV, so that a name in double quotes can hold a comma.
fn names(list: &str) -> csv::Result<Names> {
    let mut names = csv::StringRecord::new();
    csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(list.as_bytes())
        .read_record(&mut names)?;
    Ok(names.iter().map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect())
}

/// The metrics that the uses of `--metric` name.
pub(crate) fn metrics(lists: &[Names]) -> nestcv::Result<Vec<Arc<dyn Metric>>> {
    lists.iter().flatten().map(|name| by_name(&name.to_lowercase())).collect()
}

/// A parser for a library's enum, which knows nothing of the command line.
fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.map(|(name, _)| name)).map(move |typed| {
        choices.iter().find(|(name, _)| *name == typed).expect("only these names get here").1
    })
}

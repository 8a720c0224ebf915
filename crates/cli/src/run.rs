//! `nestcv run`: from options to a plan, and from its result to files and the screen.

use std::fmt::{self, Display};
use std::io::{self, Write};

use nestcv::nested::{Note, NoteKind, Outline, Plan};
use nestcv::prelude::*;
use nestcv::spec::Forecast;
use nestcv::{Error, Result, RunSetting, metrics, model_file, report};
use nestcv_table::{Loaded, Reading, Roles, read_dataset};
use serde::Serialize;

use crate::args::{RunArgs, Strategy};
use crate::folder::{self, Folder};
use crate::terminal::{self, Progress};
use crate::{advice, resume, sheets};

/// A run that should take fewer seconds of one core than this is over before a forecast is read.
const WORTH_ANNOUNCING: f64 = 2.0;

/// What `--dry-run` prints.
#[derive(Serialize)]
struct DryRun<'a> {
    #[serde(flatten)]
    outline: &'a Outline,
    forecast: Option<Forecast>,
}

impl Display for DryRun<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.outline)?;
        match self.forecast {
            Some(forecast) => writeln!(f, "\n{}", expectation(forecast)),
            None => Ok(()),
        }
    }
}

fn expectation(forecast: Forecast) -> String {
    format!("Expect {}.", forecast.describe(rayon::current_num_threads()))
}

pub(crate) fn run(args: &RunArgs) -> Result<()> {
    let table = read_dataset(&args.table.source(), &roles(args)).map_err(advice::on_reading)?;
    let plan = nested_cv(args, &table).and_then(|cv| cv.plan(&table.dataset));
    let plan = plan.map_err(|error| advice::on_planning(error, args))?;
    let forecast = space(args).forecast(&table.dataset, &plan);
    if args.dry_run {
        return show(args, &DryRun { outline: plan.outline(), forecast }, &table.reading);
    }
    if let Some(forecast) = forecast.filter(|it| it.core_seconds >= WORTH_ANNOUNCING) {
        terminal::tell(expectation(forecast));
    }
    let Some(path) = &args.out else {
        return show(args, &run_in_memory(&plan)?, &table.reading);
    };
    folder::refuse_to_replace(&args.table.data, path)?;
    let folder = Folder::open(path, plan.fingerprint(), args.force)?;
    let result = resume::run(&plan, &folder)?;
    // Each happens even if the other fails, so neither a full disk nor a pipe loses the result.
    let saved = save(&folder, &result, &table);
    let shown = show(args, &result, &table.reading);
    if saved.is_ok() && !args.json {
        terminal::tell(format_args!(
            "\nSaved. Open {}",
            terminal::path(&path.join(folder::REPORT))
        ));
    }
    saved.and(shown)
}

fn roles(RunArgs { columns, splits, .. }: &RunArgs) -> Roles {
    Roles {
        target: columns.target.clone(),
        task: columns.task,
        positive: columns.positive.clone(),
        group: columns.group.clone(),
        time: columns.time.clone(),
        folds: splits.folds.clone(),
        drop: columns.drop.concat(),
        keep: columns.keep.concat(),
        categorical: columns.categorical.concat(),
        tie_repeats: true,
    }
}

/// Settings that were not typed are left to the library, which fits them to the data.
fn nested_cv(args: &RunArgs, table: &Loaded) -> Result<NestedCv> {
    let RunArgs { models, splits, scores, .. } = args;
    if splits.folds.is_some() && splits.split == Scheme::LeaveOneOut {
        let problem = "--folds and --split loo both give the outer folds";
        return Err(Error::setting(problem, "leave one of them out"));
    }
    let mut metrics = Vec::new();
    for name in scores.metric.iter().flatten() {
        metrics.push(metrics::by_name(&name.to_lowercase())?);
    }

    let mut cv = space(args)
        .nested_cv(&table.dataset)?
        .selection(models.select)
        .split(splits.split)
        .repeats(splits.repeats)
        .gap(splits.gap)
        .seed(splits.seed)
        .interval(scores.interval)
        .wording(|setting| Some(advice::option(setting)));
    if args.columns.no_audit {
        cv = cv.unaudited();
    }
    if let Some((headline, others)) = metrics.split_first() {
        cv = cv.metric(headline.clone());
        for other in others {
            cv = cv.also_report(other.clone());
        }
    }
    if let Some(name) = &scores.tune {
        let metric = metrics::by_name(&name.to_lowercase());
        let blamed = |error: Error| Error::setting(error.problem(), error.remedy());
        cv = cv.tune(metric.map_err(|error| blamed(error).about(RunSetting::Tune))?);
    }
    if let Some(folds) = splits.outer {
        cv = cv.outer_folds(folds);
    }
    if let Some(folds) = splits.inner {
        cv = cv.inner_folds(folds);
    }
    if let Some(seed) = splits.inner_seed {
        cv = cv.inner_seed(seed);
    }
    if let Some(folds) = &table.folds {
        cv = cv.outer(Predefined::new(folds));
    }
    if let Some(level) = scores.level {
        cv = cv.level(level);
    }
    if let Some(permutations) = scores.permutations {
        cv = cv.permutations(permutations);
    }
    if let Some(note) = advice::on_dates(&table.reading, args) {
        cv = cv.note(note);
    }
    if let Some(message) = advice::on_suspect_codes(&table.reading.suspect_codes) {
        cv = cv.note(Note::new(NoteKind::Data, message));
    }
    Ok(cv)
}

fn space(RunArgs { models, splits, .. }: &RunArgs) -> SpaceSpec {
    let mut spec = SpaceSpec::new();
    for model in &models.model {
        spec = spec.model(model);
    }
    for step in &models.step {
        spec = spec.step(step);
    }
    if models.no_scale {
        spec = spec.unscaled();
    }
    if let Strategy::Random(draws) = models.search {
        spec = spec.random(draws, splits.seed);
    }
    spec
}

fn run_in_memory(plan: &Plan) -> Result<NestedResult> {
    let progress = Progress::new(plan.outline().design.fits);
    plan.run(&progress.context())
}

fn save(folder: &Folder, result: &NestedResult, table: &Loaded) -> Result<()> {
    let text = |name, text: String| folder.draft(name, |out| out.write_all(text.as_bytes()));
    let reading = advice::account(&table.reading);
    folder.publish(vec![
        model_file::to_json(result.model()).and_then(|json| text(folder::MODEL, json)),
        folder.draft(folder::PREDICTIONS, |out| sheets::out_of_fold(out, result, table)),
        folder.draft(folder::CANDIDATES, |out| sheets::candidates(out, result)),
        text(folder::REPORT, report::html(result, &[("How the table was read", &reading)])),
        folder.draft(folder::RESULT, |out| write_json(out, result, &table.reading)),
    ])
}

/// Prints a plan or a result, for people or for scripts.
fn show(args: &RunArgs, body: &(impl Display + Serialize), reading: &Reading) -> Result<()> {
    terminal::print(|out| {
        if args.json {
            return write_json(out, body, reading);
        }
        writeln!(out, "{body}\n{}", terminal::wrapped(&advice::account(reading)))
    })
}

fn write_json(out: &mut dyn Write, body: &impl Serialize, reading: &Reading) -> io::Result<()> {
    #[derive(Serialize)]
    struct WithReading<'a, T> {
        #[serde(flatten)]
        body: &'a T,
        reading: &'a Reading,
    }
    serde_json::to_writer(&mut *out, &WithReading { body, reading })?;
    writeln!(out)
}

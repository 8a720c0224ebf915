//! `nestcv run`: from options to a plan, and from its result to files and the screen.

use std::fmt::Display;
use std::io::{self, Write};

use nestcv::nested::Plan;
use nestcv::prelude::*;
use nestcv::{Error, Result, metrics, model_file, report};
use nestcv_table::{Loaded, Reading, Roles, read_dataset};
use serde::Serialize;

use crate::args::{RunArgs, Search};
use crate::folder::{self, Folder};
use crate::terminal::{self, Progress};
use crate::{advice, resume, sheets};

pub(crate) fn run(args: &RunArgs) -> Result<()> {
    let table = read_dataset(&args.table.source(), &roles(args)).map_err(advice::on_reading)?;
    let plan = nested_cv(args, &table).and_then(|cv| cv.plan(&table.dataset));
    let plan = plan.map_err(|error| advice::on_planning(error, args))?;
    if args.dry_run {
        return show(args, plan.outline(), &table.reading);
    }
    let Some(path) = &args.out else {
        return show(args, &run_in_memory(&plan)?, &table.reading);
    };
    folder::refuse_to_replace(&args.table.data, path)?;
    let folder = Folder::open(path, plan.fingerprint(), args.force)?;
    let result = resume::run(&plan, &folder)?;
    // Each happens even if the other fails, so neither a full disk nor a pipe loses the result.
    let saved = folder.evict_others().and_then(|()| save(&folder, &result, &table));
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
        tie_repeats: splits.split == Scheme::Auto,
    }
}

/// Settings that were not typed are left to the library, which fits them to the data.
fn nested_cv(args: &RunArgs, table: &Loaded) -> Result<NestedCv> {
    let RunArgs { models, splits, scores, .. } = args;
    if splits.folds.is_some() && splits.split == Scheme::LeaveOneOut {
        let problem = "--folds and --split loo both give the outer folds";
        return Err(Error::setting(problem, "leave one of them out"));
    }
    let metrics = scores.metric.iter().flatten().map(|name| metrics::by_name(&name.to_lowercase()));
    let metrics = metrics.collect::<Result<Vec<_>>>()?;

    let mut spec = models.model.iter().fold(SpaceSpec::new(), SpaceSpec::model);
    spec = models.step.iter().fold(spec, SpaceSpec::step);
    spec = metrics.iter().fold(spec, |spec, metric| spec.suiting(metric));
    if models.no_scale {
        spec = spec.unscaled();
    }
    if let Search::Random(draws) = models.search {
        spec = spec.random(draws, splits.seed);
    }

    let mut cv = (spec.nested_cv(&table.dataset)?.selection(models.select))
        .split(splits.split)
        .repeats(splits.repeats)
        .gap(splits.gap)
        .seed(splits.seed)
        .interval(scores.interval);
    let mut metrics = metrics.into_iter();
    cv = metrics.next().into_iter().fold(cv, NestedCv::metric);
    cv = metrics.fold(cv, NestedCv::also_report);
    cv = splits.outer.into_iter().fold(cv, NestedCv::outer_folds);
    cv = splits.inner.into_iter().fold(cv, NestedCv::inner_folds);
    cv = splits.inner_seed.into_iter().fold(cv, NestedCv::inner_seed);
    cv = table.folds.iter().map(Predefined::new).fold(cv, NestedCv::outer);
    cv = advice::on_dates(&table.reading, args).into_iter().fold(cv, NestedCv::note);
    cv = scores.level.into_iter().fold(cv, NestedCv::level);
    Ok(scores.permutations.into_iter().fold(cv, NestedCv::permutations))
}

fn run_in_memory(plan: &Plan) -> Result<NestedResult> {
    let progress = Progress::new(plan.outline().design.fits);
    plan.run(&progress.context())
}

/// Tries every file, and reports the first that failed.
fn save(folder: &Folder, result: &NestedResult, table: &Loaded) -> Result<()> {
    let text = |name, text: String| folder.write(name, |out| out.write_all(text.as_bytes()));
    let reading = advice::account(&table.reading);
    let outcomes = [
        model_file::to_json(result.model()).and_then(|json| text(folder::MODEL, json)),
        folder.write(folder::PREDICTIONS, |out| sheets::out_of_fold(out, result, &table.rows)),
        folder.write(folder::CANDIDATES, |out| sheets::candidates(out, result)),
        text(folder::REPORT, report::html(result, &[("How the table was read", &reading)])),
        folder.write(folder::RESULT, |out| write_json(out, result, &table.reading)),
    ];
    outcomes.into_iter().collect()
}

/// Prints a plan or a result, for people or for scripts.
fn show(args: &RunArgs, body: &(impl Display + Serialize), reading: &Reading) -> Result<()> {
    terminal::print(|out| match args.json {
        true => write_json(out, body, reading),
        false => writeln!(out, "{body}\n{}", terminal::wrapped(&advice::account(reading))),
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

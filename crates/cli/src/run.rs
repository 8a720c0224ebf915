//! `nestcv run`: from options to a plan, and from its result to files and the screen.

use nestcv::nested::{Plan, Shuffles};
use nestcv::prelude::*;
use nestcv::{Error, Result, RunSetting, metrics};
use nestcv_frontend::folder::{self, Folder};
use nestcv_frontend::{DryRun, Jobs, Outputs, notes};
use nestcv_table::{Loaded, Roles, read_dataset};

use crate::advice::{self, WORDING};
use crate::args::{self, RunArgs, Strategy};
use crate::terminal::{self, Progress};

/// A run that should take fewer seconds of one core than this is over before a forecast is read.
const WORTH_ANNOUNCING: f64 = 2.0;

pub(crate) fn run(args: &RunArgs) -> Result<()> {
    let mut source = args.table.source();
    source.by = args.scores.by.concat();
    let table = read_dataset(&source, &roles(args)).map_err(advice::on_reading)?;
    let plan = nested_cv(args, &table).and_then(|cv| cv.plan(&table.dataset));
    let plan = plan.map_err(|error| advice::on_planning(error, args))?;
    let forecast = space(args).forecast(&table.dataset, &plan);
    let dry_run = DryRun { outline: plan.outline(), forecast };
    if args.dry_run {
        return terminal::show(&dry_run, &table.reading, args.json);
    }
    nestcv_frontend::check_memory(forecast)?;
    if forecast.is_some_and(|forecast| forecast.core_seconds >= WORTH_ANNOUNCING)
        && let Some(expectation) = dry_run.expectation()
    {
        terminal::tell(expectation);
    }
    let Some(path) = &args.out else {
        return terminal::show(&run_jobs(&plan, None)?, &table.reading, args.json);
    };
    for file in args.table.files() {
        folder::refuse_to_replace(file, path)?;
    }
    let folder = Folder::open(path, plan.fingerprint(), args.force)?;
    let result = run_jobs(&plan, Some(&folder))?;
    let model = Some(result.model());
    let outputs = Outputs { findings: &result, model, table: Some(&table), wording: WORDING };
    // Each happens even if the other fails, so neither a full disk nor a pipe loses the result.
    let saved = outputs.save(&folder);
    let shown = terminal::show(&result, &table.reading, args.json);
    if saved.is_ok() && !args.json {
        terminal::tell_saved(path);
    }
    saved.and(shown)
}

fn roles(RunArgs { columns, splits, .. }: &RunArgs) -> Roles {
    Roles {
        target: columns.target.clone(),
        event: columns.event.clone(),
        task: columns.task,
        positive: columns.positive.clone(),
        group: columns.group.clone(),
        time: columns.time.clone(),
        folds: splits.folds.clone(),
        drop: columns.drop.concat(),
        keep: columns.keep.concat(),
        always: columns.always.concat(),
        confounds: columns.confounds.concat(),
        categorical: columns.categorical.concat(),
        joined: Vec::new(),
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
    let reported = args::metrics(&scores.metric)?;

    let mut cv = space(args)
        .nested_cv(&table.dataset)?
        .metrics(reported)
        .selection(models.select)
        .split(splits.split)
        .repeats(splits.repeats)
        .gap(splits.gap)
        .seed(splits.seed)
        .interval(scores.interval)
        .wording(WORDING);
    if args.columns.no_audit {
        cv = cv.unaudited();
    }
    if let Some(name) = &scores.tune {
        let metric = metrics::by_name(&name.to_lowercase());
        let blamed = |error: Error| Error::setting(error.problem(), error.remedy());
        cv = cv.tune(metric.map_err(|error| blamed(error).about(RunSetting::Tune))?);
    }
    if let Some(threshold) = scores.threshold {
        cv = cv.threshold(threshold);
    }
    if let Some(horizon) = scores.horizon {
        cv = cv.horizon(horizon);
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
    if let Some(shuffles) = scores.importance {
        cv = cv.importance(Shuffles::Exactly(shuffles));
    }
    Ok(notes::with_table(cv, table, WORDING))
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

fn run_jobs(plan: &Plan, folder: Option<&Folder>) -> Result<NestedResult> {
    let jobs = Jobs::new(plan, folder);
    let progress = Progress::new(jobs.fits_left());
    if let Some(resumption) = jobs.resumption() {
        progress.tell(resumption);
    }
    jobs.run(&progress.context(), |problem| progress.tell(format_args!("warning: {problem}")))
}

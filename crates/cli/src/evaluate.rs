//! `nestcv evaluate`: a saved model and a table with outcomes in, its scores there out.

use nestcv::nested::Evaluator;
use nestcv::{Result, model_file};
use nestcv_frontend::folder;
use nestcv_frontend::validation::{self, Outcome};
use nestcv_table::{Cohort, read_cohort};

use crate::advice::{self, WORDING};
use crate::args::{self, EvaluateArgs};
use crate::terminal;

pub(crate) fn evaluate(args: &EvaluateArgs) -> Result<()> {
    if let Some(path) = &args.out {
        validation::refuse_a_runs_folder(path)?;
        for file in args.table.files() {
            folder::refuse_to_replace(file, path)?;
        }
        folder::refuse_to_replace(&args.model.path(), path)?;
    }
    let evaluator = evaluator(args)?;
    let model = model_file::load(args.model.path())?;
    let outcome = Outcome {
        target: args.target.clone(),
        event: args.event.clone(),
        positive: args.positive.clone(),
    };
    let cohort = Cohort {
        group: args.group.clone(),
        categorical: args.categorical.concat(),
        ..validation::cohort(&model, outcome)?
    };
    let mut source = args.table.source();
    source.by = args.by.concat();
    let table = read_cohort(&source, &cohort).map_err(advice::on_reading)?;
    let evaluation =
        validation::with_table(evaluator, &table, WORDING).run(&model, &table.dataset)?;

    let show = || terminal::show(&evaluation, &table.reading, args.json);
    let Some(path) = &args.out else { return show() };
    let folder = validation::open(&evaluation, path, args.force)?;
    // Each happens even if the other fails, so neither a full disk nor a pipe loses the result.
    let saved = validation::save(&evaluation, Some(&table), WORDING, &folder);
    let shown = show();
    if saved.is_ok() && !args.json {
        terminal::tell_saved(path);
    }
    saved.and(shown)
}

fn evaluator(args: &EvaluateArgs) -> Result<Evaluator> {
    let mut evaluator = Evaluator::new().metrics(args::metrics(&args.metric)?);
    if let Some(level) = args.level {
        evaluator = evaluator.level(level);
    }
    if let Some(horizon) = args.horizon {
        evaluator = evaluator.horizon(horizon);
    }
    for column in args.keep.concat() {
        evaluator = evaluator.keep(column);
    }
    Ok(evaluator)
}

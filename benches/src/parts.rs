//! Each splitter, metric, step and test alone, beside its counterpart in `peers/parts.py`. That
//! script also times what the command line does with files.

use std::collections::BTreeMap;
use std::hint::black_box;

use anyhow::Result;
use nestcv::ndarray::Array2;
use nestcv::prelude::*;
use nestcv::{Rows, Transform, metrics};
use nestcv_benches::data::{synthetic, with_follow_up, with_levels};

use crate::contest::{Contest, print_row};
use crate::programs::{ask, program, python};
use crate::timing::{Outcome, Times, timed};

type TimesByPart = BTreeMap<String, Times>;

pub(crate) fn compare(contest: &mut Contest) -> Result<()> {
    let (mut small, mut large) = (ours(100_000)?, ours(1_000_000)?);
    let [more_small, more_large, theirs]: [TimesByPart; 3] =
        ask(python("parts.py").arg(program()?))?;
    small.extend(more_small);
    large.extend(more_large);
    let outcome = |times: &Times| Outcome { times: times.clone(), ..Outcome::default() };
    for (name, times) in &large {
        let growth = times.fastest() / small[name].fastest();
        let remarks = format!("{growth:.0} times a tenth of the input");
        print_row(name, "**nestcv**", &outcome(times), ["", ""], &remarks);
        if let Some(peer) = theirs.get(name) {
            contest.compare(name, "scikit-learn or pandas", times, &outcome(peer), 1.0, "");
        }
    }
    Ok(())
}

fn ours(rows: usize) -> Result<TimesByPart> {
    let mut times = TimesByPart::new();
    let mut time = |name: String, run: &dyn Fn() -> nestcv::Result<()>| {
        let (seconds, outcome) = timed(run);
        times.insert(name, seconds);
        outcome
    };
    let (classes, values, cx) = (synthetic(rows, 20, 2), synthetic(rows, 20, 0), Context::new());

    let (plain, few) = (classes.rows(), &Rows::new(rows / 500));
    let grouped = &plain.clone().with_groups((0..rows).map(|row| row / 10))?;
    let some_groups = &plain.clone().with_groups((0..rows).map(|row| row % 20))?;
    let splitters: [(&str, &dyn Splitter, &Rows); 9] = [
        ("KFold", &KFold::new(5), plain),
        ("StratifiedKFold", &StratifiedKFold::new(5), plain),
        ("GroupKFold", &GroupKFold::new(5), grouped),
        ("StratifiedGroupKFold", &StratifiedGroupKFold::new(5), grouped),
        ("LeaveOneGroupOut", &LeaveOneGroupOut, some_groups),
        ("LeaveOneOut", &LeaveOneOut, few),
        ("ShuffleSplit", &ShuffleSplit::new(5, 0.2), plain),
        ("HoldOut", &HoldOut::new(0.2).stratified(), plain),
        ("Forward", &Forward::new(5), plain),
    ];
    for (name, splitter, rows) in splitters {
        time(format!("splitter {name}"), &|| splitter.split(rows).map(keep))?;
    }

    let chance = |row| 1.0 / (1.0 + classes.x()[[row, 0]].exp());
    let scores =
        Array2::from_shape_fn((rows, 2), |(row, class)| (class as f64 - chance(row)).abs());
    let of_classes = (classes.target(), Prediction::from_probabilities(scores));
    let of_values = (values.target(), Prediction::from_values(values.x().column(0).to_vec()));
    let events = with_follow_up(&values);
    let cox = SpaceSpec::new().model("cox alpha=0.1").space(&events)?.fit(0, &events, &cx)?;
    let of_events = (events.target(), cox.predict_features(events.features())?);
    let cases = [of_values, of_classes, of_events];
    for name in metrics::NAMES {
        let metric = metrics::by_name(name)?;
        let case = cases.iter().find(|(truth, _)| metric.check(truth).is_ok());
        let (truth, prediction) = case.expect("a metric scores some kind of target");
        time(format!("metric {name}"), &|| metric.score(truth, prediction).map(keep))?;
    }

    let gaps = values.x().mapv(|cell| if cell > 2.0 { f64::NAN } else { cell });
    let gaps = values.with_features(values.features().with_cells(gaps)?)?;
    let levels = with_levels(&synthetic(rows / 100, 1, 0), 5_000);
    time("step standardize".into(), &|| fit_and_apply(Standardize, &values))?;
    time("step impute mean".into(), &|| fit_and_apply(Impute::mean(), &gaps))?;
    time("step impute median".into(), &|| fit_and_apply(Impute::median(), &gaps))?;
    time("step one-hot".into(), &|| fit_and_apply(OneHot, &levels))?;
    time("step select".into(), &|| fit_and_apply(SelectBest::new(5), &classes))?;
    time("step pca".into(), &|| fit_and_apply(Pca::new(5), &values))?;

    let data = synthetic(rows / 100, 20, 0);
    let cv = NestedCv::new(Space::grid([1.0, 100.0].map(Ridge::new))).metric(Mse).outer_folds(5);
    time("permutation test".into(), &|| {
        cv.clone().permutations(19).plan(&data)?.run(&cx).map(keep)
    })?;
    time("Bates interval".into(), &|| {
        cv.clone().interval(IntervalMethod::Bates).run(&data).map(keep)
    })?;
    Ok(times)
}

fn fit_and_apply(step: impl Transform, data: &Dataset) -> nestcv::Result<()> {
    let fresh = data.with_target(data.target().clone())?;
    keep(step.fit(&fresh, &Context::new())?.apply(fresh.features())?.view());
    Ok(())
}

/// Stops the compiler from skipping the work behind a value.
fn keep<T>(value: T) {
    black_box(value);
}

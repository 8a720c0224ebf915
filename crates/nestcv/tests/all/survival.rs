//! Times to an event, through both loops and on to another table.

use nestcv::ndarray::{Array2, Axis, concatenate};
use nestcv::nested::tables::{self, Cells};
use nestcv::nested::{Evaluation, Findings, Outcome};
use nestcv::{ErrorKind, KaplanMeier, model_file, prelude::*};

use crate::common::*;

fn quick() -> NestedCv {
    NestedCv::new(coxes()).outer_folds(4).inner_folds(3)
}

/// Noise, in which only the first rows have the event, earlier than any is censored.
fn with_events(rows: usize, events: usize) -> Dataset {
    let times = (0..rows).map(|row| 1.0 + row as f64);
    Dataset::survival(normal(rows, 2, 1), times, (0..rows).map(|row| row < events)).unwrap()
}

/// Uno's C of a prediction for `test`, by the censoring of `train`.
fn uno(train: &Target, test: &Target, prediction: &Prediction) -> f64 {
    let (times, events) = train.follow_up().unwrap();
    let censoring = KaplanMeier::of_censoring(times, events).cumulative_hazard();
    let bare = Prediction::from_risk_scores(prediction.risk_scores().unwrap().to_vec());
    let score = UnoC.score(test, &bare.clone().with_censoring(censoring.into())).unwrap();
    assert_ne!(score, UnoC.score(test, &bare).unwrap(), "the test rows' own would do as well");
    score
}

#[test]
fn a_default_run_reports_the_c_index_and_chooses_by_the_partial_likelihood() -> Result<()> {
    let data = censored(150, 4, 1.0, 1);
    let cv = SpaceSpec::new().nested_cv(&data)?.outer_folds(5).permutations(19).inner_folds(2);
    let result = cv.run(&data)?;
    assert_eq!(
        (&*result.estimate.metric, &*result.tuned_metric().name),
        ("c_index", "partial_likelihood")
    );
    // In the population, a log hazard of one standard deviation gives about 0.73.
    let [low, high] = result.estimate.interval.unwrap();
    assert!(0.6 < low && low < 0.73 && 0.73 < high && high < 0.85, "{low} to {high}");
    assert!(result.estimate.instability.is_some() && result.estimate.pooled.is_none());
    assert_eq!(result.baseline.as_ref().unwrap().mean, 0.5);
    assert_eq!(result.verdict.as_ref().unwrap().outcome, Outcome::Better);
    assert_eq!(result.permutation.as_ref().unwrap().p_value, 0.05);
    assert_eq!(result.importance.as_ref().unwrap().columns[0].name, "x0");
    assert_eq!(Findings::from_json(&result.to_json())?, *result);

    let events = format!("{} events", data.target().event_count());
    for words in [&events, "reverse Kaplan–Meier", "Harrell FE", "Stratification was by"] {
        assert!(result.methods.contains(words), "{words}: {}", result.methods);
    }
    let table = tables::out_of_fold(&result);
    assert_eq!(Vec::from_iter(table.keys()), ["row", "repeat", "fold", "time", "event", "risk"]);
    Ok(())
}

#[test]
fn stored_jobs_give_the_same_result_and_keep_their_curves() -> Result<()> {
    let (data, cx) = (censored(60, 2, 1.0, 2), Context::new());
    let plan = quick().metric(UnoC).interval(IntervalMethod::Bates).plan(&data)?;
    let mut records = Vec::new();
    for job in 0..plan.jobs() {
        records.push(nestcv::nested::Record::from_bytes(&plan.run_job(job, &cx)?.to_bytes())?);
    }
    let result = plan.assemble(records, &cx)?;
    assert_eq!(result.to_json(), plan.run(&cx)?.to_json());
    assert!(result.folds.iter().all(|fold| fold.prediction.survival_at(1.0).is_some()));
    Ok(())
}

#[test]
fn uno_weighs_by_the_training_rows_in_both_loops_and_on_another_table() -> Result<()> {
    let (data, cx) = (censored(120, 2, 1.0, 3), Context::new());
    let plan =
        NestedCv::new(coxes()).outer_folds(4).inner(KFold::new(2)).metric(UnoC).plan(&data)?;
    let result = plan.run(&cx)?;
    for (split, fold) in plan.splits().iter().zip(&result.folds) {
        let (train, test) = (data.subset(&split.train), data.subset(&split.test));
        assert_eq!(fold.score, uno(train.target(), test.target(), &fold.prediction));

        let inner = &KFold::new(2).split(train.rows())?[0];
        let (train, test) = (train.subset(&inner.train), train.subset(&inner.test));
        let prediction = coxes().fit(0, &train, &cx)?.predict(test.x())?;
        let expected = uno(train.target(), test.target(), &prediction);
        assert_near(fold.trials[0].scores[0].unwrap(), expected, 1e-12);
    }

    let model = model_file::from_json(model_file::to_json(result.model())?.as_bytes())?;
    let cohort = censored(80, 2, 1.0, 4);
    let evaluation = Evaluator::new().run(&model, &cohort)?;
    let prediction = result.model().predict(cohort.x())?;
    assert_eq!(evaluation.estimate.mean, uno(data.target(), cohort.target(), &prediction));
    assert_eq!(evaluation.verdict.as_ref().unwrap().outcome, Outcome::Better);
    assert_eq!(Evaluation::from_json(&evaluation.to_json())?, evaluation);
    let refused = Evaluator::new().run(&model, &linear(20, 2, 1));
    assert_refused(refused, ErrorKind::InvalidData, "predicts times to an event");
    Ok(())
}

#[test]
fn folds_share_out_the_events_and_are_fewer_when_those_are_few() -> Result<()> {
    let cv = NestedCv::new(coxes()).unaudited();
    for (events, outer, inner) in [(60, 10, 5), (30, 7, 5), (12, 5, 3), (4, 4, 3)] {
        let data = with_events(120, events);
        for data in [data.clone(), data.with_groups((0..120).map(|row| row % 60))?] {
            let plan = cv.plan(&data)?;
            assert_eq!((plan.splits().len(), plan.outline().design.inner_splits), (outer, inner));
            for split in plan.splits() {
                let tested = data.target().subset(&split.test).event_count();
                assert!((events / outer..=events.div_ceil(outer)).contains(&tested));
            }
        }
    }
    Ok(())
}

#[test]
fn no_censoring_or_hardly_any_suits_every_scheme() -> Result<()> {
    for events in [60, 59] {
        for scheme in [Scheme::Auto, Scheme::HoldOut] {
            let result = NestedCv::new(coxes()).split(scheme).run(&with_events(60, events))?;
            assert!(result.estimate.interval.is_some());
        }
    }
    Ok(())
}

#[test]
fn what_cannot_work_is_refused_with_its_cause_and_a_remedy() {
    let (data, unsound) = (censored(60, 2, 1.0, 1), ErrorKind::UnsoundDesign);
    let cv = NestedCv::new(coxes());
    let remedy = "no row has the event; use 5 outer and 3 inner folds";
    assert_refused(cv.clone().outer_folds(10).plan(&with_events(60, 6)), unsound, remedy);
    assert_refused(cv.plan(&with_events(60, 2)), unsound, "with 2 events, so give more");
    assert_refused(cv.clone().split(Scheme::LeaveOneOut).plan(&data), unsound, "automatic splits");
    let late = Predefined::from_splits(vec![Split::new((30..60).collect(), (0..30).collect())]);
    let untrained = cv.clone().outer(late).plan(&with_events(60, 20));
    assert_refused(untrained, unsound, "no training row has the event");
    let all_tied = Dataset::survival(normal(30, 2, 1), [5.0; 30], [true; 30]).unwrap();
    assert_refused(cv.plan(&all_tied), ErrorKind::UndefinedScore, "no pair of rows is comparable");

    let (wrong, censoring) = (ErrorKind::InvalidSetting, "cannot take censored times");
    assert_refused(cv.clone().metric(Rmse).plan(&data), wrong, censoring);
    assert_refused(cv.threshold(0.5).plan(&data), wrong, "time to an event");
    for family in nestcv::learners::FAMILIES.iter().filter(|it| !it.tasks.contains(&Task::Survival))
    {
        assert_refused(SpaceSpec::new().model(family.name).space(&data), wrong, censoring);
    }
    // Fitting or sweeping one directly is refused too.
    let spaces = [Task::Classification, Task::Regression].map(every_learner);
    let (space, cx) = (spaces.into_iter().fold(every_raw_learner(), Space::or), Context::new());
    for candidate in 0..space.len() {
        assert_refused(space.fit(candidate, &data, &cx), wrong, "censored times");
    }
    let check = |_, outcome| assert_refused(outcome, wrong, "censored times");
    space.sweep(&data, data.features(), &cx, &check).unwrap();
}

#[test]
fn hazard_ratios_are_those_of_the_predictions() -> Result<()> {
    let data = untidy(&censored(100, 3, 1.0, 5));
    let result = SpaceSpec::new().model("cox alpha=0").nested_cv(&data)?.run(&data)?;
    let rows = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 2.0]];
    let survival = result.model().predict(rows)?.survival_at(0.5).unwrap();
    let terms = &result.coefficients.as_ref().unwrap().terms;
    let ratio = |name: &str| terms.iter().find(|term| term.name() == name).unwrap().hazard_ratio;
    assert_near(ratio("x0").unwrap(), survival[1].ln() / survival[0].ln(), 1e-9);
    assert_near(ratio("kind=c").unwrap(), survival[2].ln() / survival[0].ln(), 1e-9);
    assert_eq!(ratio("kind=a"), None);
    let Cells::Numbers(listed) = &tables::features(&result)["hazard_ratio"] else { panic!() };
    assert!(listed.contains(&ratio("x0")) && result.to_string().contains("hazard ratios"));
    Ok(())
}

#[test]
fn a_subgroup_has_its_events_and_a_reason_if_it_has_no_score() -> Result<()> {
    let data = with_events(80, 30);
    let by_time = Subgroups::new("late", (0..80).map(|row| row >= 60))?;
    let result = quick().by(by_time).run(&data)?;
    let [early, late] = &result.subgroups[..] else { panic!() };
    assert_eq!((early.events, late.events, late.scores.len()), (Some(30), Some(0), 1));
    assert!(early.scores[0].interval.is_some());
    assert_eq!(late.scores[0].reason.as_deref(), Some("no row has the event"));
    Ok(())
}

#[test]
fn the_audit_finds_a_feature_that_gives_away_the_time_or_the_event() -> Result<()> {
    let data = censored(200, 3, 1.0, 6);
    let (times, events) = data.follow_up()?;
    let noise = normal(200, 1, 7);
    let plan_with = |cell: &dyn Fn(usize) -> f64| {
        let column = Array2::from_shape_fn((200, 1), |(row, _)| cell(row));
        let x = concatenate![Axis(1), data.x(), column];
        let data = Dataset::survival(x, times.to_vec(), events.to_vec())?;
        NestedCv::new(coxes().after(Impute::mean())).plan(&data)
    };
    let of_events = |row: usize, cell: f64| if events[row] { cell } else { f64::NAN };
    let giveaways: [&dyn Fn(usize) -> f64; 5] = [
        &|row| 30.4 * times[row],
        &|row| 100.0 - times[row],
        &|row| of_events(row, times[row].ln()),
        &|row| f64::from(!events[row]),
        &|row| of_events(row, noise[[row, 0]]),
    ];
    for giveaway in giveaways {
        assert_refused(plan_with(giveaway), ErrorKind::UnsoundDesign, "column \"x3\"");
    }
    assert_eq!(plan_with(&|row| noise[[row, 0]])?.outline().notes, []);
    Ok(())
}

#[test]
fn a_model_file_must_agree_with_itself_about_its_task() -> Result<()> {
    let model = coxes().fit(0, &censored(30, 2, 1.0, 1), &Context::new())?;
    let json = model_file::to_json(&model.with_censoring(None))?;
    assert_refused(model_file::from_json(json.as_bytes()), ErrorKind::InvalidFile, "another task");
    Ok(())
}

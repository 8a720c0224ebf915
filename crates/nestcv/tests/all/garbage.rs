//! A held-out row changes no bit of what is fitted without it, and nor does the thread count.

use nestcv::prelude::*;
use nestcv::{Column, Features, Split, Target, Transform, model_file};
use proptest::prelude::*;
use serde_json::Value;

use crate::common::*;

const TASKS: &[Task] = &[Task::Classification, Task::Regression, Task::Survival];

/// An untidy table for `task`, and every learner and step that suits it.
fn table_and_space(task: Task, rows: usize, columns: usize, seed: u64) -> (Dataset, Space) {
    let prepared = after_every_step(every_learner(task));
    let (data, space) = match task {
        Task::Classification => {
            (two_classes(rows, columns, 1.5, seed), every_raw_learner().or(prepared))
        }
        Task::Regression => (linear(rows, columns, seed), every_raw_learner().or(prepared)),
        // More rows, so that every small fold has a comparable pair.
        Task::Survival => (censored(2 * rows, 2 * columns, 1.0, seed), prepared),
    };
    (untidy(&data), space)
}

/// The data with other features and targets in `rows`.
fn spoiled(data: &Dataset, rows: &[usize]) -> Dataset {
    let (mut x, mut target) = (data.x().to_owned(), data.target().clone());
    for &row in rows {
        for (j, column) in data.features().columns().iter().enumerate() {
            x[[row, j]] =
                if column.levels.is_some() { 3.0 } else { 999_999_999.0 - (row * j) as f64 };
        }
        match &mut target {
            Target::Classes { labels, .. } => labels[row] = 1 - labels[row],
            Target::Values(values) => values[row] = -1e9,
            Target::Survival { times, events } => {
                // Every row keeps a time of its own, so that the fold can still be graded.
                (times[row], events[row]) = (1e-9 * row as f64, row % 2 == 0);
            }
        }
    }
    let data = data.with_features(data.features().with_cells(x).unwrap()).unwrap();
    data.with_target(target).unwrap()
}

/// One outer fold's inner scores and choice, and the saved form of some of its candidates.
fn fitted(space: &Space, data: &Dataset, split: &Split) -> (Value, Value, Vec<String>) {
    let (cx, outer) = (Context::new(), Predefined::from_splits(vec![split.clone()]));
    let cv = NestedCv::new(space.clone()).outer(outer).inner_folds(3);
    // Tuning by log loss puts each candidate's calibration among its trials, and a rule its
    // threshold.
    let cv = match data.task() {
        Task::Regression => cv.metric(Mse),
        Task::Survival => cv.metric(UnoC),
        Task::Classification => cv.metric(Accuracy).tune(LogLoss).threshold(Threshold::Youden),
    };
    let record = cv.plan(data).unwrap().run_job(1, &cx).unwrap().to_bytes();
    let json = record.splitn(2, |&byte| byte == b'\n').last().unwrap();
    let fold = serde_json::from_slice::<Value>(json).unwrap()["work"]["fold"].take();
    let chosen = fold["chosen"].as_u64().unwrap() as usize;
    // The blocks that folds share are the likeliest way for a held-out row to get in.
    let train = data.shared_between(std::slice::from_ref(split)).subset(&split.train);
    let model = |index| model_file::to_json(&space.fit(index, &train, &cx).unwrap()).unwrap();
    let models = (0..space.len()).step_by(7).chain([chosen]).map(model).collect();
    assert!(fold["trials"][0]["scores"][0].is_f64());
    let first = &fold["trials"][0];
    assert_eq!(first["calibration"].is_object(), data.task() == Task::Classification, "{first}");
    assert_eq!(first["threshold"].is_f64(), data.task() == Task::Classification, "{first}");
    (fold["trials"].clone(), fold["chosen"].clone(), models)
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn garbage_in_a_test_fold_changes_no_bit_of_its_search(
        rows in 40..70_usize, wide: bool, bound in 0..3, fold in 0..3_usize, seed: u32,
        task in prop::sample::select(TASKS),
    ) {
        let (data, space) = table_and_space(task, rows, if wide { 60 } else { 5 }, seed.into());
        let rows = data.nrows();
        let (data, outer): (_, Box<dyn Splitter>) = match bound {
            0 => (data, Box::new(KFold::new(3).seed(seed))),
            1 => (data.with_groups((0..rows).map(|row| row / 3))?, Box::new(GroupKFold::new(3).seed(seed))),
            _ => (data.with_times(0..rows)?, Box::new(Forward::new(3).test_size(rows / 10))),
        };
        let split = &outer.split(data.rows())?[fold];
        prop_assert!(fitted(&space, &data, split) == fitted(&space, &spoiled(&data, &split.test), split));
    }
}

/// The table with always-kept columns, confounds or both, each of numbers or a category.
fn with_roles(data: Dataset, choice: usize) -> Dataset {
    let (always, confounds): (&[&str], &[&str]) = match choice {
        0 => (&["x0", "kind"], &[]),
        1 => (&[], &["x1"]),
        _ => (&["x0"], &["x1", "kind"]),
    };
    data.with_always(always).unwrap().with_confounds(confounds).unwrap()
}

#[test]
fn garbage_reaches_no_always_kept_column_and_no_removal_of_confounds() {
    for (seed, &task) in TASKS.iter().enumerate() {
        for choice in 0..3 {
            let columns = if choice == seed { 60 } else { 6 };
            let (data, space) = table_and_space(task, 66, columns, seed as u64);
            let data = with_roles(data, choice);
            let split = &KFold::new(3).seed(1).split(data.rows()).unwrap()[choice];
            let dirty = spoiled(&data, &split.test);
            let is_same = fitted(&space, &data, split) == fitted(&space, &dirty, split);
            assert!(is_same, "{task:?}, roles {choice}");
        }
    }
}

#[test]
fn garbage_changes_no_bit_where_a_category_makes_the_table_sparse() {
    let numbers = normal(450, 1, 1);
    let cell = |(row, j)| if j == 0 { numbers[[row, 0]] } else { (row * 7 % 181) as f64 };
    let site = Column::categorical("site", (0..181).map(|level| format!("{level:03}")));
    let cells = nestcv::ndarray::Array2::from_shape_fn((450, 2), cell);
    let x = Features::from_columns(cells, [Column::numeric("dose"), site]).unwrap();
    let lasso = Logistic::new(1.0).l1_ratio(1.0);
    let tables = [
        (linear(450, 3, 1), ridges().or(Space::grid([0.1, 0.01].map(ElasticNet::new)))),
        (
            two_classes(450, 3, 1.0, 1),
            Space::grid([LinearSvc::new(0.1)]).or(logistic()).or(Space::grid([lasso])),
        ),
        (censored(450, 3, 1.0, 1), coxes()),
    ];
    for (data, space) in tables {
        let data = data.with_features(x.clone()).and_then(|it| it.with_kept(["site"])).unwrap();
        let split = &KFold::new(5).split(data.rows()).unwrap()[0];
        let encoder = OneHot.fit(&data.subset(&split.train), &Context::new()).unwrap();
        assert!(encoder.apply(&x).unwrap().is_mostly_zeros());
        let space = space.after(Standardize).after(OneHot);
        assert!(
            fitted(&space, &data, split) == fitted(&space, &spoiled(&data, &split.test), split)
        );
    }
}

#[test]
fn garbage_exposes_scaling_before_splitting() {
    let (data, space) = (linear(40, 3, 1), ridges());
    let split = &KFold::new(4).split(data.rows()).unwrap()[0];
    let leaky = |data: &Dataset| {
        let scaled = Standardize.fit(data, &Context::new()).unwrap().apply(data.features());
        fitted(&space, &data.with_features(scaled.unwrap()).unwrap(), split)
    };
    let (clean, dirty) = (leaky(&data), leaky(&spoiled(&data, &split.test)));
    assert!(clean.0 != dirty.0 && clean.2 != dirty.2);
}

#[test]
fn one_two_and_seven_threads_give_the_same_bytes() {
    for &task in TASKS {
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            let (data, space) = table_and_space(task, 60, 5, 1);
            let cv = NestedCv::new(space).outer_folds(3).inner_folds(3).permutations(2);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let result = pool.install(|| cv.run(&data)).unwrap();
            (result.to_json(), model_file::to_json(result.model()).unwrap())
        });
        assert!(one == two && one == seven);
    }
}

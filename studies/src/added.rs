//! The test of what other features add to always-kept ones: its interval, its size and its power.

use anyhow::{Context as _, Result};
use nestcv::ColumnRole;
use nestcv::metrics::by_name;
use nestcv::ndarray::Array2;
use nestcv::nested::{Outcome, Shuffles};
use nestcv::prelude::*;
use nestcv::search::Calibrate;
use nestcv::spec::plain_regression;
use rand::RngExt;
use rand_mt::Mt64;

use crate::outcomes::target;
use crate::study::{Failures, Study, mean, normal, percent, table};

const DATASETS: u64 = 1000;
const DATASETS_FOR_POWER: u64 = 250;
const FRESH_ROWS: usize = 5000;
const LEAST_COVERAGE: f64 = 0.92;
const MOST_CLAIMED: f64 = 0.075;

/// The outcome follows age and sex, and the first two markers by `signal`.
#[derive(Clone, Copy)]
struct Cell {
    name: &'static str,
    rows: usize,
    task: Task,
    markers: usize,
    /// Whether the outcome also rises with the square of age, which the markers then follow too.
    is_curved: bool,
    models: &'static [&'static str],
}

fn cells() -> Vec<Cell> {
    let models = &["logistic c=0.01,0.3,10"];
    let classes = Cell {
        name: "classes",
        rows: 200,
        task: Task::Classification,
        markers: 5,
        is_curved: false,
        models,
    };
    let values = Cell {
        name: "values",
        task: Task::Regression,
        models: &["ridge alpha=1000,30,1"],
        ..classes
    };
    let lasso = &["logistic l1_ratio=1 c=1,2,4*min"];
    vec![
        Cell { rows: 60, ..classes },
        classes,
        Cell {
            name: "classes, lasso on 50 markers",
            rows: 100,
            markers: 50,
            models: lasso,
            ..classes
        },
        Cell { name: "classes, a forest", models: &["forest trees=20"], ..classes },
        Cell { rows: 60, ..values },
        values,
        Cell {
            name: "values curved in age, with SVR",
            is_curved: true,
            models: &["ridge alpha=30", "svr c=1"],
            ..values
        },
        Cell {
            name: "time to event",
            task: Task::Survival,
            models: &["cox l1_ratio=0 alpha=1,0.1"],
            ..classes
        },
    ]
}

impl Cell {
    fn label(&self) -> String {
        format!("added value, {}, {} rows", self.name, self.rows)
    }

    fn sample(&self, rows: usize, signal: f64, rng: &mut Mt64) -> Result<Dataset> {
        let (mut x, mut scores) = (Array2::zeros((rows, 2 + self.markers)), Vec::new());
        for mut row in x.rows_mut() {
            let (age, sex) = (normal(rng), f64::from(rng.random_bool(0.5)));
            let curve = if self.is_curved { 0.5 * (age * age - 1.0) } else { 0.0 };
            let own: Vec<f64> = (0..self.markers).map(|_| normal(rng)).collect();
            (row[0], row[1]) = (age, sex);
            for (j, own) in own.iter().enumerate() {
                row[2 + j] = own + 0.5 * age + curve;
            }
            scores.push(0.7 * age + 0.5 * (sex - 0.5) + curve + signal * (own[0] + own[1]));
        }
        let data = Dataset::new(Features::new(x)?, target(self.task, &scores, rng)?)?;
        Ok(data.with_always(["x0", "x1"])?)
    }

    fn spec(&self) -> SpaceSpec {
        self.models.iter().fold(SpaceSpec::new(), |spec, model| spec.model(*model))
    }

    fn run(&self, signal: f64, rng: &mut Mt64) -> Result<(Dataset, NestedResult)> {
        let data = self.sample(self.rows, signal, rng)?;
        let cv = self.spec().nested_cv(&data)?.importance(Shuffles::Exactly(0)).unaudited();
        let result = cv.inner_folds(3).seed(rng.next_u32()).run(&data)?;
        Ok((data, result))
    }

    /// Whether the interval holds the difference between the two final models on `fresh` rows.
    fn covers(&self, signal: f64, fresh: &Dataset, rng: &mut Mt64) -> Result<bool> {
        let (data, result) = self.run(signal, rng)?;
        let alone = |data: &Dataset| data.alone(ColumnRole::Always).context("none is kept");
        let (train, metric) = (alone(&data)?, by_name(&result.estimate.metric)?);
        let space = plain_regression(&train)?.or(self.spec().space(&train)?);
        let search = Search::new(space, KFold::new(3), by_name(&result.tuned_metric().name)?);
        let of_alone = search.calibrate(Calibrate::MarginsAndVotes).fit(&train, &Context::new())?;
        let with = metric.score(fresh.target(), &result.model().predict(fresh.x())?)?;
        let without = metric.score(fresh.target(), &of_alone.predict(alone(fresh)?.x())?)?;
        let added = result.added_value.as_ref().context("there is no added value")?;
        let [low, high] = added.verdict.comparison.interval.context("there is no interval")?;
        Ok((low - 1e-12..=high + 1e-12).contains(&(with - without)))
    }
}

/// The part of the coverage study.
pub(crate) fn coverage(study: &Study) -> Result<Failures> {
    let columns = ["Data", "Rows", "Markers add nothing", "Markers add"];
    table("Coverage of the 95% interval of added value", &columns);
    let mut failures = Vec::new();
    for cell in cells().iter().filter(|cell| study.includes(&cell.label())) {
        let (label, mut shares) = (cell.label(), Vec::new());
        for signal in [0.0, 0.4] {
            let label = format!("{label}, signal {signal}");
            let covers = study.repeat(&label, DATASETS, |rng| {
                cell.covers(signal, &cell.sample(FRESH_ROWS, signal, rng)?, rng)
            })?;
            let share = mean(covers);
            if share < LEAST_COVERAGE {
                failures.push(format!("{label}: covers {}", percent(share)));
            }
            shares.push(percent(share));
        }
        println!("| {} | {} | {} |", cell.name, cell.rows, shares.join(" | "));
    }
    Ok(failures)
}

/// The part of the null study. Markers that add nothing do cost a little, so the verdict "worse" is
/// no error.
pub(crate) fn null(study: &Study) -> Result<Failures> {
    table("Claims of added value at the 5% level", &["Data", "Rows", "Size", "Power"]);
    let mut failures = Vec::new();
    for cell in cells().iter().filter(|cell| study.includes(&cell.label())) {
        let claimed = |datasets, signal| -> Result<f64> {
            let claims = study.repeat(&cell.label(), datasets, |rng| {
                let added = cell.run(signal, rng)?.1.added_value.clone();
                Ok(added.context("there is no added value")?.verdict.outcome == Outcome::Better)
            });
            Ok(mean(claims?))
        };
        let (size, power) = (claimed(DATASETS, 0.0)?, claimed(DATASETS_FOR_POWER, 0.6)?);
        println!("| {} | {} | {} | {} |", cell.name, cell.rows, percent(size), percent(power));
        if size > MOST_CLAIMED {
            failures.push(format!("{}: {} claimed", cell.label(), percent(size)));
        }
    }
    Ok(failures)
}

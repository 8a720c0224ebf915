//! Times to an event: their cells in the coverage and null studies, and what to tune them by.

use anyhow::{Context as _, Result};
use nestcv::ndarray::Array2;
use nestcv::prelude::*;
use rand_mt::Mt64;
use statrs::statistics::{Data, OrderStatistics};

use crate::cells::{Cell, Design, in_each_size};
use crate::study::{Failures, Study, mean, percent, table};
use crate::world::Censoring::{Heavy, Light, Yearly};
use crate::world::Ties::{Groups, UnequalGroups};
use crate::world::World;

const DATASETS: u64 = 200;
const FRESH_ROWS: usize = 2000;

pub(crate) fn coverage_cells() -> Vec<Cell> {
    use Design::*;
    let (light, heavy) = (World::survival(Light, 1.0), World::survival(Heavy, 1.0));
    let kinds: &[(_, _, _, &[usize])] = &[
        ("survival, light censoring", light, Plain, &[60, 200, 1000]),
        ("survival, heavy censoring", heavy, Plain, &[60, 200, 1000]),
        ("survival, tied times", World::survival(Yearly, 1.0), Plain, &[200]),
        ("survival, tuned by Uno's C", heavy, TunedBy("uno_c"), &[200]),
        ("survival, 5 repeats", light, FiveRepeats, &[60]),
        ("survival, hold-out", heavy, HoldOut, &[200, 1000]),
        ("survival, 40 features", light.with_features(40), Plain, &[60]),
        ("survival, strong signal", World::survival(Light, 4.0), Plain, &[60]),
        ("survival, no signal", light.without_signal(), Plain, &[60]),
        ("survival, no signal, heavy censoring", heavy.without_signal(), Plain, &[200]),
        ("survival, groups of 5", heavy.tied(Groups(5)), Plain, &[200]),
        ("survival, groups of 10", light.tied(Groups(10)), Plain, &[200]),
        ("survival, 30 unequal groups", light.tied(UnequalGroups(30)), Plain, &[400]),
        ("survival, Bates", light, Bates, &[60]),
    ];
    in_each_size(kinds)
}

/// Ridge Cox models, from a strong penalty to a weak one.
pub(crate) fn ridges() -> [Cox; 3] {
    [3.0, 0.3, 0.01].map(|alpha| Cox::new(alpha).l1_ratio(0.0))
}

/// A name, a number of rows, a world with a signal, and the procedure.
pub(crate) type NullCell = (&'static str, usize, World, NestedCv);

pub(crate) fn against_the_baseline() -> [NullCell; 7] {
    let (light, heavy) = (World::survival(Light, 0.5), World::survival(Heavy, 0.5));
    let cv = NestedCv::new(Space::grid(ridges())).inner_folds(3);
    let by_uno = cv.clone().metric(UnoC);
    [
        ("survival, light censoring", 60, light, cv.clone()),
        ("survival, light censoring", 200, light, cv.clone()),
        ("survival, heavy censoring", 60, World::survival(Heavy, 1.0), cv.clone()),
        ("survival, heavy censoring", 200, heavy, cv.clone()),
        ("survival, Uno's C, light censoring", 60, light, by_uno.clone()),
        ("survival, Uno's C, heavy censoring", 200, heavy, by_uno),
        ("survival, groups", 200, light.tied(Groups(10)), cv),
    ]
}

pub(crate) fn permutations() -> [NullCell; 2] {
    let cv = NestedCv::new(Space::grid([ridges()[1].clone()]));
    let cv = cv.outer_folds(3).inner_folds(2).permutations(19);
    let world = World::survival(Light, 1.0);
    [("survival", 40, world, cv.clone()), ("survival, groups", 80, world.tied(Groups(10)), cv)]
}

/// The final model of a search, on fresh rows.
struct Graded {
    c_index: f64,
    /// The coefficient of its risk score in a Cox model of those rows, unless all scores are equal.
    slope: Option<f64>,
}

/// Whether the default grid, tuned by each metric, ranks new rows well and gives true hazards.
pub(crate) fn run(study: &Study) -> Result<Failures> {
    let columns =
        ["Rows", "Features", "Chosen by", "C index", "Slope, quartiles", "Within 0.5 to 2"];
    table("The default Cox model on fresh rows", &columns);
    let mut failures = Vec::new();
    for (rows, features) in [(100, 5), (400, 5), (100, 200)] {
        let world = World::survival(Light, 1.0).with_features(features);
        let label = format!("{rows} rows of {features} features");
        let trials = study.repeat(&label, DATASETS, |rng| trial(world, rows, rng))?;
        let mut shares = Vec::new();
        for (index, name) in ["partial likelihood", "C index"].into_iter().enumerate() {
            let graded = || trials.iter().map(|trial| &trial[index]);
            let mut slopes = Data::new(graded().filter_map(|it| it.slope).collect::<Vec<_>>());
            let [low, median, high] = [0.25, 0.5, 0.75].map(|share| slopes.quantile(share));
            let is_fair = |it: &Graded| it.slope.is_some_and(|slope| (0.5..=2.0).contains(&slope));
            let (c_index, fair) =
                (mean(graded().map(|it| it.c_index)), mean(graded().map(is_fair)));
            let slope = format!("{median:.2} ({low:.2} to {high:.2})");
            println!(
                "| {rows} | {features} | {name} | {c_index:.3} | {slope} | {} |",
                percent(fair)
            );
            shares.push(fair);
        }
        if shares[0] < shares[1] {
            failures.push(format!("{label}: the C index chose better calibrated models"));
        }
    }
    Ok(failures)
}

fn trial(world: World, rows: usize, rng: &mut Mt64) -> Result<[Graded; 2]> {
    let (data, fresh) = (world.sample(rows, rng)?, world.sample(FRESH_ROWS, rng)?);
    let (space, cx) = (SpaceSpec::new().space(&data)?, Context::new());
    let folds = StratifiedKFold::new(5).seed(rng.next_u32());
    let graded = |search: Search| -> Result<Graded> {
        let prediction = search.fit(&data, &cx)?.pipeline.predict(fresh.x())?;
        let scores = prediction.risk_scores().context("there are no risk scores")?;
        let column = Array2::from_shape_vec((FRESH_ROWS, 1), scores.to_vec())?;
        let refitted = Cox::new(0.0).fit(&fresh.with_features(Features::new(column)?)?, &cx)?;
        let slope = refitted.coefficients().map(|weights| weights[[0, 0]]);
        let varies = scores.iter().any(|&score| score != scores[0]);
        let c_index = CIndex.score(fresh.target(), &prediction)?;
        Ok(Graded { c_index, slope: slope.filter(|_| varies) })
    };
    Ok([
        graded(Search::new(space.clone(), folds, PartialLikelihood))?,
        graded(Search::new(space, folds, CIndex))?,
    ])
}

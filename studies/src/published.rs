//! Results from the literature.

use std::ops::Range;

use anyhow::Result;
use nestcv::Transform;
use nestcv::ndarray::Array2;
use nestcv::prelude::*;
use nestcv::prep::SelectBest;

use crate::study::{Failures, Study, mean, table};
use crate::world::{Shares, World};

/// What was measured, its value, and where that should lie.
type Line = (&'static str, f64, Range<f64>);

const NOISE: World = World::classes(Shares::Matched, 0.0);

pub(crate) fn run(study: &Study) -> Result<Failures> {
    table("Published results", &["Source", "Quantity", "Measured", "Expected"]);
    let sources = [
        ("scikit-learn's Iris example", iris()?),
        ("Elements of Statistical Learning, 7.10.2", selection_before_splitting(study)?),
        ("Varma and Simon (2006), in kind", tuning_on_noise(study)?),
    ];
    let mut failures = Vec::new();
    for (source, lines) in sources {
        for (quantity, value, expected) in lines {
            let Range { start, end } = expected;
            println!("| {source} | {quantity} | {value:.6} | {start:.6} to {end:.6} |");
            if !expected.contains(&value) {
                failures.push(format!("{source}: {quantity} is {value:.6}"));
            }
        }
    }
    Ok(failures)
}

/// "Nested versus non-nested cross-validation", which fixes its own seeds.
fn iris() -> Result<Vec<Line>> {
    let mut reader = csv::Reader::from_reader(&include_bytes!("../../data/iris.csv")[..]);
    let rows: Vec<([f64; 4], String)> = reader.deserialize().collect::<Result<_, _>>()?;
    let (x, species): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let data = Dataset::classification(Array2::from(x), species)?;
    let space = Space::grid(Svc::rbf().grid(&[1.0, 10.0, 100.0], &[0.01, 0.1]));
    let cv = NestedCv::new(space).metric(Accuracy).split(Scheme::KFold);
    let cv = cv.outer_folds(4).inner_folds(4);
    let runs = (0..30).map(|seed| cv.clone().seed(seed).run(&data));
    let runs = runs.collect::<Result<Vec<_>, _>>()?;
    let gap = mean(runs.iter().map(|run| run.flat.score - run.estimate.mean));
    let near = |value: f64, tolerance: f64| value - tolerance..value + tolerance;
    Ok(vec![
        ("flat accuracy, seed 0", runs[0].flat.score, near(0.960349, 1e-6)),
        ("nested accuracy, seed 0", runs[0].estimate.mean, near(0.946835, 1e-6)),
        ("flat minus nested, 30 seeds", gap, near(0.007581, 0.0005)),
    ])
}

/// The 100 best of 5,000 noise features, chosen on all 50 rows or within each training set.
fn selection_before_splitting(study: &Study) -> Result<Vec<Line>> {
    let errors = study.repeat("selection before splitting", 50, |rng| {
        let (data, seed) = (NOISE.with_features(5000).sample(50, rng)?, rng.next_u32());
        let (select, nearest) = (SelectBest::new(100), Space::grid([Knn::new(1)]));
        let leaked = select.fit(&data, &Context::new())?.apply(data.features())?;
        let error = |space, data: &Dataset| -> Result<f64> {
            let cv = NestedCv::new(space).metric(Accuracy).outer_folds(5).inner_folds(2);
            Ok(1.0 - cv.seed(seed).run(data)?.estimate.mean)
        };
        let before = error(nearest.clone(), &data.with_features(leaked)?)?;
        Ok([before, error(nearest.after(select), &data)?])
    })?;
    let [before, inside] = [0, 1].map(|way| mean(errors.iter().map(|errors| errors[way])));
    Ok(vec![
        ("error, selecting before splitting", before, 0.0..0.1),
        ("error, selecting inside the folds", inside, 0.45..0.55),
    ])
}

/// An RBF SVC tuned on 40 rows of noise, over a small grid and a large one.
fn tuning_on_noise(study: &Study) -> Result<Vec<Line>> {
    let small = Svc::rbf().grid(&[1.0, 100.0], &[0.01, 0.1]);
    let large = Svc::rbf().grid(&[0.1, 1.0, 10.0, 100.0], &[0.003, 0.01, 0.03, 0.1, 0.3, 1.0]);
    let errors = study.repeat("tuning on noise", 200, |rng| {
        let (data, seed) = (NOISE.with_features(10).sample(40, rng)?, rng.next_u32());
        let run = |grid: &[Svc]| {
            let cv = NestedCv::new(Space::grid(grid.to_vec())).metric(Accuracy).outer_folds(5);
            cv.seed(seed).run(&data)
        };
        let (small, large) = (run(&small)?, run(&large)?);
        Ok([small.flat.score, large.flat.score, large.estimate.mean].map(|score| 1.0 - score))
    })?;
    let [small, large, nested] = [0, 1, 2].map(|way| mean(errors.iter().map(|errors| errors[way])));
    Ok(vec![
        ("flat error, 4 candidates", small, 0.0..0.47),
        ("flat error, 24 candidates", large, 0.0..small),
        ("nested error, 24 candidates", nested, 0.47..0.53),
    ])
}

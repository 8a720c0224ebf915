//! Small datasets, from which the seeds are made.

use std::sync::LazyLock;

use nestcv::ndarray::Array2;
use nestcv::prelude::*;
use nestcv::{Result, Target};

const ROWS: usize = 24;

pub(crate) static CLASSES: LazyLock<Dataset> = LazyLock::new(|| classes(2));
pub(crate) static VALUES: LazyLock<Dataset> =
    LazyLock::new(|| table(Target::from_values((0..ROWS).map(|row| row as f64))));
pub(crate) static EVENTS: LazyLock<Dataset> = LazyLock::new(|| {
    let times = (0..ROWS).map(|row| (1 + row * 7 % ROWS) as f64);
    table(Target::from_events(times, (0..ROWS).map(|row| row % 4 != 1)))
});

pub(crate) fn classes(count: usize) -> Dataset {
    let names = (0..count).map(|class| format!("class {class}")).collect::<Vec<_>>();
    table(Target::from_indices((0..ROWS).map(|row| row % count).collect(), names))
}

/// Two numbers and a category.
fn table(target: Result<Target>) -> Dataset {
    let cells = Array2::from_shape_fn((ROWS, 3), |(row, column)| match column {
        2 => (row * row % 7 % 3) as f64,
        _ => (10.0 * ((row * (column + 2)) as f64).sin()).round(),
    });
    let site = Column::categorical("site", ["a", "b", "c"]);
    let columns = [Column::numeric("dose"), Column::numeric("age"), site];
    Dataset::new(Features::from_columns(cells, columns).unwrap(), target.unwrap()).unwrap()
}

/// A run that ends at once, with subgroups.
pub(crate) fn small_run(spec: &SpaceSpec, data: &Dataset) -> Result<NestedCv> {
    let halves = Subgroups::new("half", (0..ROWS).map(|row| 2 * row / ROWS))?;
    Ok(spec.nested_cv(data)?.unaudited().outer_folds(2).inner_folds(2).by(halves))
}

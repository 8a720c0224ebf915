//! Whole runs on sparse tables.

use nestcv::ndarray::Array2;
use nestcv::nested::{NoteKind, Shuffles};
use nestcv::prelude::*;
use nestcv::{Column, Features, Target};

use crate::common::*;

/// The cells of `data`, held sparse.
fn held_sparse(data: &Dataset) -> Dataset {
    let entries =
        data.x().indexed_iter().map(|((row, j), &cell)| (row, j, cell)).collect::<Vec<_>>();
    let x = Features::from_entries(data.nrows(), data.features().columns().clone(), entries);
    data.with_features(x.unwrap()).unwrap()
}

#[test]
fn a_run_finds_what_it_finds_in_the_dense_table() {
    let dense = two_classes(90, 3, 1.0, 1);
    let noise = normal(90, 200, 2);
    let cell = |(row, j)| match j {
        ..3 => dense.x()[[row, j]],
        _ => f64::max(noise[[row, j]] - 2.0, 0.0),
    };
    let x = Features::new(Array2::from_shape_fn((90, 200), cell)).unwrap();
    let dense = dense.with_features(x).unwrap();
    for model in ["logistic c=0.01,1 tol=1e-8", "knn k=3,9", "forest trees=10"] {
        let spec = SpaceSpec::new().model(model).step("select k=4,170");
        let [ours, theirs] = [held_sparse(&dense), dense.clone()].map(|data| {
            let cv = spec.nested_cv(&data).unwrap().outer_folds(3).inner_folds(2);
            cv.importance(Shuffles::Exactly(1)).metric(Brier).run(&data).unwrap()
        });
        for (ours, theirs) in ours.folds.iter().zip(&theirs.folds) {
            assert_eq!(ours.candidate, theirs.candidate);
            assert_near(ours.score, theirs.score, 1e-6);
        }
        let [ours, theirs] = [&ours, &theirs].map(|it| &it.importance.as_ref().unwrap().columns[0]);
        assert_eq!(ours.name, theirs.name);
        assert_near(ours.mean, theirs.mean, 1e-6);
    }
}

#[test]
fn a_table_too_large_to_fill_in_is_run_and_audited_for_copies() {
    // Two billion cells. The second half of the rows repeats the first.
    let (rows, width) = (40_000, 50_000);
    let columns: Vec<_> = (0..width).map(|j| Column::numeric(format!("word {j}"))).collect();
    let entries = (0..rows).map(|row| (row, row % (rows / 2), 1.0));
    let x = Features::from_entries(rows, columns, entries).unwrap();
    let values = normal(rows / 2, 1, 1);
    let target = Target::from_values((0..rows).map(|row| values[[row % (rows / 2), 0]])).unwrap();
    let cv = NestedCv::new(Space::grid([Ridge::new(1.0)])).outer_folds(2).inner_folds(2).metric(R2);
    let result = cv.run(&Dataset::new(x, target).unwrap()).unwrap();
    assert!(note(&result, NoteKind::RepeatedRows).contains("kept with their originals"));
    assert_near(result.folds[0].score, 0.0, 0.01);
}

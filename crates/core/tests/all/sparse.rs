//! A sparse table answers every question as the same cells held dense do.

use std::sync::Arc;

use nestcv_core::ndarray::{Array2, ArrayView2, s};
use nestcv_core::{Column, Context, Dataset, Features, Raw, Scaling, Target};

type Recipe = fn(&Features) -> Features;

fn sparse(cells: ArrayView2<f64>) -> Features {
    let columns: Vec<_> = (0..cells.ncols()).map(|j| Column::numeric(format!("x{j}"))).collect();
    let entries =
        cells.t().indexed_iter().map(|((j, row), &cell)| (row, j, cell)).collect::<Vec<_>>();
    Features::from_entries(cells.nrows(), columns, entries).unwrap()
}

/// Mostly zeros, with a constant column, an empty one, and one that is far from 0.
fn cells() -> Array2<f64> {
    let irregular = |row: usize, j: usize| ((row * 200 + j).pow(2) as f64).sin();
    Array2::from_shape_fn((30, 200), |(row, j)| match j {
        3 => 0.1,
        4 => 0.0,
        7 => 1e9 + irregular(row, j),
        _ if irregular(row, j) > 0.995 => irregular(j, row),
        _ => 0.0,
    })
}

fn standardised(x: &Features) -> Features {
    let moments = Features::new(x.view()).unwrap().moments();
    let factor = moments.squares.iter().map(|squares| 1.0 / (squares / 30.0 + 0.01).sqrt());
    x.scaled(Arc::new(Scaling { factor: factor.collect(), center: moments.mean })).unwrap()
}

#[track_caller]
fn assert_close<'a, T: IntoIterator<Item = &'a f64>>(actual: T, expected: T, tolerance: f64) {
    for (actual, expected) in actual.into_iter().zip(expected) {
        let is_close = (actual - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(is_close, "{actual} is not {expected}");
    }
}

#[test]
fn cells_sums_and_products_are_those_of_the_dense_table() {
    // Each with its tolerance. Two scalings in one round the centre of the far column once more.
    let recipes: [(Recipe, f64); 6] = [
        (Features::clone, 1e-11),
        (standardised, 1e-11),
        (|x| standardised(&standardised(x)), 1e-5),
        (|x| standardised(x).subset(&[9, 2, 2, 29, 17]), 1e-11),
        (|x| standardised(x).select_columns(&[7, 0, 7]), 1e-11),
        (|x| x.select_columns(&Vec::from_iter((0..200).rev().step_by(2))), 1e-11),
    ];
    for (recipe, tolerance) in recipes {
        let (x, dense) =
            (recipe(&sparse(cells().view())), recipe(&Features::new(cells()).unwrap()));
        assert!(x.is_sparse() && !dense.is_sparse());
        assert_close(x.view(), dense.view(), tolerance);
        assert_eq!(
            x.tile(1..4, 1..3, &mut Vec::new()),
            x.view().slice(s![1..4, 1..3]).flatten().to_vec()
        );
        let weights = Array2::from_shape_fn((2, x.ncols()), |(k, j)| ((k + j) as f64).cos());
        assert_close(&x.weighted_sums(weights.view()), &dense.view().dot(&weights.t()), tolerance);

        // The mean of the far column is itself rounded by 1e-7.
        let target = Target::from_values((0..x.nrows()).map(|row| (row * row % 7) as f64)).unwrap();
        let [x, dense] = [x, dense].map(|x| Dataset::new(x, target.clone()).unwrap());
        assert_close(&x.moments().mean, &dense.moments().mean, tolerance.max(1e-6));
        assert_close(&x.moments().squares, &dense.moments().squares, tolerance);
        let [ours, theirs] = [x, dense].map(|data| data.scatter(&Context::new()).unwrap().products);
        assert_close(&ours, &theirs, 1e-5);
    }
    assert_eq!(sparse(cells().view()).moments().squares[3..5], [0.0, 0.0]);
}

#[test]
fn entries_come_in_any_order_and_are_checked() {
    let of = |entries: &[(usize, usize, f64)]| {
        Features::from_entries(4, ["a", "b"].map(Column::numeric), entries.iter().copied())
    };
    let x = of(&[(2, 1, 5.0), (0, 1, 9.0), (1, 0, 0.0), (0, 1, 5.0)]).unwrap();
    assert_eq!(x.view().as_slice().unwrap(), [0.0, 5.0, 0.0, 0.0, 0.0, 5.0, 0.0, 0.0]);
    let mut sets = x.equal_rows();
    sets.sort();
    assert_eq!((x.stored_cells(), sets), (2, vec![vec![0, 2], vec![1, 3]]));

    let problem = |entry| of(&[entry]).and_then(|x| x.require(Raw::NONE)).unwrap_err().to_string();
    assert!(problem((4, 0, 1.0)).contains("outside 4 rows by 2"));
    assert!(problem((3, 1, f64::INFINITY)).contains(r#"row 3 of column "b" is inf"#));
    assert!(problem((1, 0, f64::NAN)).contains("imputing"));
    assert_eq!(of(&[(0, 0, f64::NAN), (1, 0, 6.0)]).unwrap().moments().mean, [2.0, 0.0]);
}

#[test]
fn missing_cells_are_counted_among_those_that_a_row_stores() {
    let entries = [(0, 2, f64::NAN), (2, 0, f64::NAN), (2, 1, 4.0), (2, 2, f64::NAN)];
    let x = Features::from_entries(3, ["a", "b", "c"].map(Column::numeric), entries).unwrap();
    let reversed = x.subset(&[2, 1, 0]);
    assert_eq!([0, 1, 2].map(|row| reversed.missing_in_row(row)), [2, 0, 1]);
}

//! Sums merged from shared blocks equal sums taken directly, and owe nothing to held-out rows.

use std::sync::Arc;

use nestcv_core::ndarray::{Array1, Array2, ArrayView2, Axis};
use nestcv_core::{Centred, Context, Dataset, Features, Scaling, Split};

/// Irregular numbers between -1 and 1.
fn cells(rows: usize, columns: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, columns), |(i, j)| ((i * columns + j).pow(2) as f64).sin())
}

fn folds(rows: usize, count: usize) -> Vec<Split> {
    let split = |fold| {
        let (test, train) = (0..rows).partition(|row| row % count == fold);
        Split::new(train, test)
    };
    (0..count).map(split).collect()
}

/// The last column is the target.
fn regression(table: &Array2<f64>) -> Dataset {
    let (x, y) = table.view().split_at(Axis(1), table.ncols() - 1);
    Dataset::regression(x.to_owned(), y.iter().copied()).unwrap()
}

fn scaled(data: &Dataset) -> Dataset {
    let center = (0..data.ncols()).map(|j| j as f64 - 0.5).collect();
    let factor = (0..data.ncols()).map(|j| 0.3 + j as f64).collect();
    let features = data.features().scaled(Arc::new(Scaling { center, factor })).unwrap();
    data.with_features(features).unwrap()
}

/// Training sets that are whole blocks, that cut through blocks, and that repeat a row; each as it
/// is, scaled, and scaled twice.
fn training_sets(table: &Array2<f64>, count: usize) -> Vec<Dataset> {
    let splits = folds(table.nrows(), count);
    let data = regression(table).shared_between(&splits);
    let mut sets: Vec<_> = splits.iter().map(|split| split.train.clone()).collect();
    let mut repeating = sets[0].clone();
    repeating[0] = count + 1;
    sets.extend([vec![5, 0, 3, 4], repeating, sets[1].iter().rev().copied().collect()]);
    let versions = |train: Dataset| [scaled(&scaled(&train)), scaled(&train), train];
    sets.iter().flat_map(|rows| versions(data.subset(rows))).collect()
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    let close = (actual - expected).abs() <= 1e-11 * expected.abs().max(1.0);
    assert!(close, "{actual} is not {expected}");
}

fn check_moments(train: &Dataset) {
    let moments = train.moments();
    assert_eq!(train.features().moments().count, moments.count);
    for (j, column) in train.x().columns().into_iter().enumerate() {
        let seen: Array1<f64> = column.iter().copied().filter(|cell| !cell.is_nan()).collect();
        let mean = seen.mean().unwrap_or(0.0);
        assert_eq!(moments.count[j], seen.len() as f64);
        assert_close(moments.mean[j], mean);
        assert_close(moments.squares[j], (seen - mean).pow2().sum());
    }
}

#[test]
fn merged_moments_equal_direct_ones() {
    let mut table = cells(41, 5);
    table.column_mut(0).fill(f64::NAN);
    // Column 1 is missing in the whole of one block, and column 2 here and there.
    (0..41).step_by(4).for_each(|row| table[[row, 1]] = f64::NAN);
    (0..41).step_by(3).for_each(|row| table[[row, 2]] = f64::NAN);
    for count in [4, 35] {
        training_sets(&table, count).iter().for_each(check_moments);
    }
}

#[test]
fn an_offset_costs_only_the_rounding_of_the_means_and_a_constant_has_no_spread() {
    let table = cells(40, 3).mapv(|cell| (cell * 64.0).round());
    let mut shifted = &table + 1e9;
    shifted.column_mut(1).fill(0.1);
    let moments = |table| regression(table).shared_between(&folds(40, 5)).moments();
    let deviation = |table| (moments(table).squares[0] / 40.0).sqrt();
    // Numbers near 1e9, and so the blocks' means, are about this far apart.
    assert!((deviation(&shifted) - deviation(&table)).abs() < 1e9 * f64::EPSILON);
    assert_eq!((moments(&shifted).mean[1], moments(&shifted).squares[1]), (0.1, 0.0));
}

#[test]
fn tiles_and_chosen_columns_have_the_bits_of_the_view() {
    for train in training_sets(&cells(12, 6), 3) {
        let (x, mut buffer) = (train.features(), Vec::new());
        let tile = x.tile(1..3, 2..5, &mut buffer);
        let expected = x.view().select(Axis(0), &[1, 2]).select(Axis(1), &[2, 3, 4]);
        assert_eq!(ArrayView2::from_shape((2, 3), tile).unwrap(), expected);
        let chosen = x.select_columns(&[4, 0]);
        assert_eq!(chosen.view(), x.view().select(Axis(1), &[4, 0]));
        assert_eq!(chosen.columns()[0].name, "x4");
    }
}

/// What `work` gives, which must be the same on one thread and on three.
#[track_caller]
fn on_any_threads<T: PartialEq + Send>(work: impl Fn() -> T + Sync) -> T {
    let [alone, shared] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&work)
    });
    assert!(alone == shared, "the result depends on the number of threads");
    shared
}

#[test]
fn a_large_lone_fold_has_the_moments_of_its_own_rows_alone() {
    for (rows, columns) in [(66_000, 65), (130, 33_001)] {
        let (test, train) = (0..rows).rev().partition(|row| row % 5 == 0);
        let (split, mut table) = (Split::new(train, test), cells(rows, columns));
        let training_set = |table: &Array2<f64>| {
            regression(table).shared_between(std::slice::from_ref(&split)).subset(&split.train)
        };
        check_moments(&training_set(&table));
        let moments = training_set(&table).moments();
        split.test.iter().for_each(|&row| table.row_mut(row).fill(1e30));
        assert!(on_any_threads(|| training_set(&table).moments()) == moments);
    }
}

#[test]
fn products_by_tiles_equal_those_of_the_whole_matrix() {
    let equal = |actual: &Array2<f64>, expected: Array2<f64>| {
        let size = expected.fold(0.0, |size, cell| cell.abs().max(size));
        assert_eq!(actual.dim(), expected.dim());
        actual.iter().zip(&expected).for_each(|(a, b)| assert_close(a / size, b / size));
    };
    let (rows, columns, cx) = (170, 19_001, Context::new());
    let all = scaled(&regression(&cells(rows + 3, columns + 1)));
    let table = all.features().subset(&Vec::from_iter((3..rows + 3).rev()));
    let others = all.features().subset(&[2, 0]);
    assert!(table.clone().into_array() == table.par_view());

    let origin = cells(1, columns).remove_axis(Axis(0));
    let (x, y) = (&table.view() - &origin, &others.view() - &origin);
    let centred = Centred { features: &table, origin: origin.as_slice().unwrap() };
    let (on_rows, on_columns) = (cells(2, rows), cells(2, columns));
    equal(&on_any_threads(|| centred.weighted_sums(on_columns.view())), x.dot(&on_columns.t()));
    equal(&on_any_threads(|| centred.mixes(on_rows.view(), &cx).unwrap()), on_rows.dot(&x));
    let twice = on_any_threads(|| centred.times_scatter(on_columns.view(), &cx).unwrap());
    equal(&twice, on_columns.dot(&x.t()).dot(&x));
    let [gram, cross] = on_any_threads(|| centred.row_products(&others, &cx).unwrap());
    equal(&gram.select(Axis(0), &[0, 90]), x.select(Axis(0), &[0, 90]).dot(&x.t()));
    equal(&cross, y.dot(&x.t()));
}

#[test]
fn a_missing_cell_or_a_huge_one_or_a_huge_scaling_calls_for_a_look_at_the_cells() {
    let is_sure = |cell: f64, center: f64, factor: f64| {
        let scaling = Arc::new(Scaling { center: vec![center], factor: vec![factor] });
        let table = Features::new(Array2::from_elem((1, 1), cell)).unwrap();
        table.scaled(scaling).unwrap().is_surely_usable()
    };
    assert!(is_sure(1e30, -1e30, 1e30));
    assert!(!is_sure(f64::NAN, 0.0, 1.0) && !is_sure(-1e90, 0.0, 1e20));
    assert!(!is_sure(1.0, 1e90, 1e20) && !is_sure(1e20, 0.0, 1e90));
}

mod scatter {
    use super::*;

    fn check_scatter(train: &Dataset) {
        let mut table = train.x().to_owned();
        table.push_column(train.values().unwrap().into()).unwrap();
        let mean = table.mean_axis(Axis(0)).unwrap();
        let centred = table - &mean;
        let scatter = train.scatter(&Context::new()).unwrap();
        scatter.mean.iter().zip(&mean).for_each(|(&a, &b)| assert_close(a, b));
        let products = centred.t().dot(&centred);
        assert_eq!(scatter.products.dim(), products.dim());
        scatter.products.iter().zip(&products).for_each(|(&a, &b)| assert_close(a, b));
    }

    #[test]
    fn merged_equals_direct_for_tall_and_wide_tables() {
        for table in [cells(61, 5), cells(13, 9)] {
            training_sets(&table, 4).iter().for_each(check_scatter);
        }
    }

    #[test]
    fn a_table_large_enough_to_be_shared_between_threads_has_the_same_sums_on_any_number() {
        // Threads are used from rows × columns² = 2³¹ on. Column j is `1 + j % 7` times a pattern
        // that has a mean of 0 in the whole, but not in any block, so the products have a closed form.
        let (rows, columns) = (8192, 512);
        let pattern = |row: usize| row as f64 - (rows - 1) as f64 / 2.0;
        let factor = |column: usize| (1 + column % 7) as f64;
        let x = Array2::from_shape_fn((rows, columns), |(i, j)| pattern(i) * factor(j));
        let data = Dataset::classification(x, (0..rows).map(|row| row % 2)).unwrap();
        let scatter = || data.shared_between(&folds(rows, 4)).scatter(&Context::new()).unwrap();
        let shared = on_any_threads(scatter);
        let squares = (rows * (rows * rows - 1) / 12) as f64;
        assert_eq!(shared.products.dim(), (columns, columns));
        for ((i, j), &product) in shared.products.indexed_iter() {
            assert_close(product, squares * factor(i) * factor(j));
        }
    }

    #[test]
    fn a_cancelled_sum_is_not_remembered() {
        let (data, cx) = (regression(&cells(30, 3)), Context::new());
        cx.cancel();
        assert!(data.scatter(&cx).is_err());
        check_scatter(&data);
    }

    #[test]
    fn another_target_does_not_reuse_the_sums_of_the_first() {
        let data = regression(&cells(30, 3)).shared_between(&folds(30, 3));
        check_scatter(&data);
        check_scatter(&data.with_target(regression(&cells(30, 2)).target().clone()).unwrap());
    }

    #[test]
    fn a_huge_held_out_cell_changes_no_bit_whichever_fold_goes_first() {
        let splits = folds(60, 5);
        let sums = |table: &Array2<f64>, first: usize| {
            let data = regression(table).shared_between(&splits);
            data.subset(&splits[first].train).scatter(&Context::new()).unwrap();
            let train = scaled(&data.subset(&splits[0].train));
            (train.moments(), train.scatter(&Context::new()).unwrap())
        };
        let clean = cells(60, 4);
        let spoilt = |row| {
            let mut table = clean.clone();
            table.row_mut(row).fill(999_999_999.0);
            table
        };
        for first in 0..5 {
            assert_eq!(sums(&spoilt(splits[0].test[0]), first), sums(&clean, 0));
            assert_ne!(sums(&spoilt(splits[0].train[0]), first), sums(&clean, 0));
        }
    }
}

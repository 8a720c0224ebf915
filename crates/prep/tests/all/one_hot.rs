use ndarray::{Array2, array};
use nestcv_core::{Column, Dataset, ErrorKind, Raw, Transform};
use nestcv_prep::{Impute, OneHot};

use crate::common::*;

fn penguins() -> Dataset {
    let island = Column::categorical("island", ["Torgersen", "Dream", "Biscoe"]);
    let columns = [island, Column::numeric("mass"), Column::categorical("sex", ["f", "m"])];
    let x = array![[0., 3., 0.], [1., NAN, NAN], [1., 5., 1.], [2., 6., 2.], [NAN, NAN, NAN]];
    dataset(x).with_columns(columns).unwrap()
}

/// Each row has a level of its own in every column.
fn identifiers(rows: usize, columns: usize) -> Dataset {
    let column = Column::categorical("id", (0..rows).map(|level| format!("{level:05}")));
    let x = Array2::from_shape_fn((rows, columns), |(row, _)| row as f64);
    dataset(x).with_columns(vec![column; columns]).unwrap()
}

#[test]
fn matches_scikit_learn() {
    let case = Case::named("one-hot");
    let columns = ["a", "b"].map(|name| Column::categorical(name, ["0", "1", "2", "3"]));
    case.check(&*fit(OneHot, &dataset(case.train()).with_columns(columns).unwrap()), 0.0);
}

#[test]
fn levels_come_from_the_training_rows_whether_imputing_is_first_or_last() {
    fn after(step: impl Transform, data: &Dataset) -> Dataset {
        let mapped = fit(step.clone(), &data.subset(&[0, 1, 2])).apply(data.features()).unwrap();
        assert_eq!(mapped.raw().without(step.removes()), mapped.raw());
        data.with_features(mapped).unwrap()
    }
    let expected = array![
        [0., 1., 3., 1., 0., 0.],
        [1., 0., 4., 0., 0., 1.],
        [1., 0., 5., 0., 1., 0.],
        [0., 0., 6., 0., 0., 0.],
        [0., 0., 4., 0., 0., 1.],
    ];
    let imputed_first = after(OneHot, &after(Impute::median(), &penguins()));
    let encoded_first = after(Impute::median(), &after(OneHot, &penguins()));
    for data in [imputed_first, encoded_first] {
        assert_eq!(data.x(), expected);
        assert_eq!(data.features().raw(), Raw::NONE);
        assert_eq!(
            names(data.features()),
            ["island=Dream", "island=Torgersen", "mass", "sex=f", "sex=m", "sex=(missing)"]
        );
    }
}

#[test]
fn indices_into_another_list_of_levels_are_refused() {
    let with_levels = |levels: &[&str]| {
        let columns = [Column::categorical("sex", levels.iter().copied())];
        dataset(array![[0.0], [1.0]]).with_columns(columns).unwrap()
    };
    let mapping = fit(OneHot, &with_levels(&["f", "m"]));
    assert!(mapping.apply(with_levels(&["f", "m", "unknown"]).features()).is_ok());
    let error = mapping.apply(with_levels(&["m", "f"]).features()).unwrap_err();
    assert_eq!(error.problem(), "column \"sex\" had other levels in training");
}

#[test]
fn a_number_that_is_no_index_is_an_unseen_level() {
    let mapping = fit(OneHot, &identifiers(2, 1));
    assert_eq!(map(&*mapping, array![[-1.0], [0.5], [1e99]]), Array2::<f64>::zeros((3, 2)));
}

#[test]
fn five_thousand_levels_are_encoded() {
    let encoded = map(&*fit(OneHot, &identifiers(5_000, 1)), array![[4_999.0]]);
    assert_eq!((encoded.dim(), encoded.sum(), encoded[[0, 4_999]]), ((1, 5_000), 1.0, 1.0));
}

#[test]
fn a_billion_zeros_are_never_stored() {
    let data = identifiers(20_000, 3);
    let encoded = fit(OneHot, &data).apply(data.features()).unwrap();
    assert_eq!((encoded.ncols(), encoded.stored_cells()), (60_000, 60_000));
    assert_eq!(encoded.check_dense().unwrap_err().kind(), ErrorKind::LimitExceeded);
    let row = encoded.subset(&[7]).into_array();
    assert_eq!([7, 20_007, 40_007].map(|j| row[[0, j]]), [1.0; 3]);
}

//! Always-kept columns pass selection and PCA.

use nestcv_core::ndarray::{Array2, array, s};
use nestcv_core::{Column, ColumnRole, Context, Dataset, Equation, Features, Transform};
use nestcv_prep::{OneHot, Pca, SelectBest, load_mapping};

/// The second column is all but the target, and the third is always kept.
fn table() -> Dataset {
    let cell = |(row, j): (usize, usize)| match j {
        1 => row as f64,
        _ => ((row * (j + 2)) as f64).sin(),
    };
    let data = Dataset::regression(Array2::from_shape_fn((20, 5), cell), (0..20).map(f64::from));
    data.unwrap().with_always(["x2"]).unwrap()
}

fn names(features: &Features) -> Vec<&str> {
    features.columns().iter().map(|column| column.name.as_str()).collect()
}

#[test]
fn selection_does_not_count_them() {
    let kept = |k, data: &Dataset| {
        SelectBest::new(k).fit(data, &Context::new()).unwrap().kept().unwrap().to_vec()
    };
    assert_eq!(kept(1, &table()), [1, 2]);
    assert_eq!(kept(4, &table()), [0, 1, 2, 3, 4]);
    assert_eq!(kept(1, &table().with_always(["x1"]).unwrap()).len(), 3);
    assert_eq!(kept(1, &table().alone(ColumnRole::Always).unwrap()), [0]);
}

#[test]
fn the_components_are_those_of_the_other_columns() {
    let (data, cx) = (table(), Context::new());
    let mapping = Pca::new(2).fit(&data, &cx).unwrap();
    let made = mapping.apply(data.features()).unwrap();
    assert_eq!(names(&made), ["x2", "pc1", "pc2"]);
    assert_eq!(made.positions(ColumnRole::Always), [0]);
    assert_eq!(made.view().column(0), data.x().column(2));
    let others = data.with_features(data.features().select_columns(&[0, 1, 3, 4])).unwrap();
    let expected = Pca::new(2).fit(&others, &cx).unwrap().apply(others.features()).unwrap();
    assert_eq!(made.view().slice(s![.., 1..]), expected.view());

    let loaded = load_mapping(&mapping.save().unwrap(), data.features().columns()).unwrap();
    assert_eq!(loaded.apply(data.features()).unwrap().view(), made.view());

    let equation = Equation::new(array![[1.0, 2.0, 3.0]], array![4.0]);
    let sums = |it: &Equation, x: &Features| x.view().dot(&it.weights.row(0)) + it.intercepts[0];
    let on_input = mapping.on_input(&equation).unwrap();
    assert!((sums(&on_input, data.features()) - sums(&equation, &made)).abs().sum() < 1e-10);
}

#[test]
fn every_indicator_of_a_category_inherits_its_role() {
    let cells = array![[0.0, 1.0], [1.0, 2.0], [f64::NAN, 4.0]];
    let data = Dataset::regression(cells, [1.0, 2.0, 3.0]).unwrap();
    let columns = [Column::categorical("sex", ["f", "m"]), Column::numeric("marker")];
    let data = data.with_columns(columns).unwrap().with_always(["sex"]).unwrap();
    let made = OneHot.fit(&data, &Context::new()).unwrap().apply(data.features()).unwrap();
    assert_eq!(names(&made), ["sex=f", "sex=m", "sex=(missing)", "marker"]);
    assert_eq!(made.positions(ColumnRole::Always), [0, 1, 2]);
}

//! Data in the forms in which programs hold it.

use nestcv::ndarray::{Array2, array};
use nestcv::prelude::*;
use nestcv::{ErrorKind, Value};

use crate::common::assert_refused;

#[test]
fn every_form_gives_the_same_dataset() -> Result<()> {
    let (x, y) = (array![[1.0_f64, 2.0, 3.0], [4.0, 5.0, 6.5]], [0.5_f64, 2.0]);
    let (single, transposed) =
        (x.mapv(|cell| cell as f32), array![[1.0, 4.0], [2.0, 5.0], [3.0, 6.5]]);
    let rows = vec![vec![1.0, 2.0, 3.0], vec![4.0, 5.0, 6.5]];
    let older = ndarray_linfa::array![[1.0, 4.0], [2.0, 5.0], [3.0, 6.5]].reversed_axes();
    let all = [
        Dataset::regression(x.view(), &y[..])?,
        Dataset::regression(&single, &vec![0.5_f32, 2.0])?,
        Dataset::regression(single.view(), array![0.5_f32, 2.0].view())?,
        Dataset::regression(transposed.t(), array![0.5, 2.0])?,
        Dataset::regression(&rows, y)?,
        Dataset::regression(rows, y)?,
        Dataset::regression([[1.0, 2.0, 3.0], [4.0, 5.0, 6.5]], y)?,
        Dataset::regression((single.as_slice().unwrap(), (2, 3)), y)?,
        Dataset::regression((&older, older.dim()), &ndarray_linfa::array![0.5, 2.0])?,
    ];
    for data in all {
        assert_eq!((data.x(), data.values()?), (x.view(), &y[..]));
    }
    assert_eq!(Dataset::classification(&x, &["b", "a"][..])?.labels()?, [1, 0]);
    Ok(())
}

#[test]
fn the_call_still_tells_the_compiler_what_is_parsed() -> Result<(), Box<dyn std::error::Error>> {
    let (mut cells, mut values) = (Vec::new(), Vec::new());
    for text in ["0.1", "0.2"] {
        cells.push(text.parse()?);
        values.push(text.parse()?);
    }
    let data = Dataset::regression(Array2::from_shape_vec((2, 1), cells)?, values)?;
    assert_eq!((data.x()[[0, 0]], data.values()?[1]), (0.1, 0.2));
    Ok(())
}

#[test]
fn cells_that_make_no_whole_rows_are_refused() {
    let ragged = Dataset::regression(vec![vec![1.0, 2.0], vec![3.0]], [0.0, 1.0]);
    assert_refused(ragged, ErrorKind::InvalidData, "row 1 has length 1");
    let flat = |shape| Dataset::regression((&[1.0, 2.0, 3.0], shape), [0.0, 1.0]);
    assert_refused(flat((2, 2)), ErrorKind::InvalidData, "3 cells are not 2 rows by 2");
    assert_refused(flat((2, 1)), ErrorKind::InvalidData, "3 cells are not 2 rows by 1");
    assert!(flat((usize::MAX, 2)).is_err());
    assert_refused(
        Dataset::regression(Vec::<Vec<f64>>::new(), []),
        ErrorKind::InvalidData,
        "empty",
    );
}

#[test]
fn parameters_show_as_they_were_written() {
    let values = [0.1_f32.into(), 7_u32.into(), true.into(), String::from("gini").into()];
    assert_eq!(values.map(|value: Value| value.to_string()), ["0.1", "7", "true", "gini"]);
    assert_eq!(Value::parse("0.5*scale").number(), None);
}

#[test]
fn the_positive_label_never_depends_on_the_batch() {
    for truth in [&["spam", "spam", "ham"][..], &["spam", "spam", "ham", "ham", "ham"], &["spam"]] {
        let always_spam = vec!["spam"; truth.len()];
        assert_refused(
            Recall.of_labels(truth, &always_spam),
            ErrorKind::InvalidSetting,
            "of_class",
        );
        assert_eq!(Recall.of_class("spam", truth, &always_spam), Ok(1.0));
        assert!(Accuracy.of_labels(truth, &always_spam).is_ok());
    }
    assert_eq!(Recall.of_labels(&["yes", "yes", "no"], &["yes"; 3]), Ok(1.0));
    assert_eq!(Recall.of_labels(&[1, 1], &[1, 1]), Ok(1.0));
    assert_refused(Recall.of_labels(&[0, 0], &[0, 0]), ErrorKind::UndefinedScore, "recall");
    assert_eq!(Precision.of_class(2, &[1, 2, 3, 3], &[2, 2, 1, 3]), Ok(0.5));
}

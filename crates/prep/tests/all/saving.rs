use ndarray::array;
use nestcv_core::{Column, ErrorKind, Mapping, Result, Saved};
use nestcv_prep::{Impute, OneHot, Pca, SelectBest, Standardize, load_mapping};

use crate::common::*;

fn numeric() -> [Column; 2] {
    ["a", "b"].map(Column::numeric)
}

fn mixed() -> [Column; 2] {
    [Column::numeric("a"), Column::categorical("b", ["y", "x"])]
}

fn file(kind: &str, state: &str) -> String {
    format!(r#"{{"kind":"{kind}","state":{state}}}"#)
}

fn load(kind: &str, state: &str, input: &[Column]) -> Result<Box<dyn Mapping>> {
    load_mapping(&serde_json::from_str::<Saved>(&file(kind, state)).unwrap(), input)
}

#[test]
fn the_file_format_is_fixed() {
    let plain = dataset(array![[1.0, 7.0], [5.0, 7.0]]);
    let incomplete = dataset(array![[NAN, 7.0], [NAN, 8.0]]);
    let levels = dataset(array![[1.0, 0.0], [5.0, 1.0]]).with_columns(mixed()).unwrap();
    let one_hot = r#"{"encoded":[{"column":1,"levels":[1,0],"missing":false}]}"#;
    for (mapping, kind, state) in [
        (fit(Standardize, &plain), "standardize", r#"{"center":[3.0,7.0],"factor":[0.5,1.0]}"#),
        (fit(Impute::median(), &incomplete), "impute", r#"{"fills":[null,7.5]}"#),
        (fit(Impute::median(), &levels), "impute", r#"{"fills":[3.0,4294967295.0]}"#),
        (fit(OneHot, &levels), "one-hot", one_hot),
        (fit(SelectBest::new(1), &plain), "select", r#"{"kept":[0]}"#),
        (fit(Pca::new(1), &plain), "pca", r#"{"mean":[3.0,7.0],"components":[[1.0,0.0]]}"#),
    ] {
        assert_eq!(json(&*mapping), file(kind, state));
    }
}

#[test]
fn damaged_states_are_refused() {
    let for_numeric = [
        ("whiten", "{}"),
        ("standardize", "[]"),
        ("standardize", r#"{"center":[0],"factor":[1,1]}"#),
        ("standardize", r#"{"center":[0,0],"factor":[1]}"#),
        ("standardize", r#"{"center":[0,null],"factor":[1,1]}"#),
        ("standardize", r#"{"center":[0,1e300],"factor":[1,1]}"#),
        ("standardize", r#"{"center":[0,0],"factor":[1,0]}"#),
        ("standardize", r#"{"center":[0,0],"factor":[1,1e300]}"#),
        ("impute", r#"{"fills":[1]}"#),
        ("impute", r#"{"fills":[1,1e300]}"#),
        ("impute", r#"{"fills":[1,1e999]}"#),
        ("one-hot", r#"{"encoded":[{"column":1,"levels":[0],"missing":false}]}"#),
        ("select", r#"{"kept":[]}"#),
        ("select", r#"{"kept":[2]}"#),
        ("select", r#"{"kept":[-1]}"#),
        ("select", r#"{"kept":[1,1]}"#),
        ("select", r#"{"kept":[9,0]}"#),
        ("pca", r#"{"mean":[0,0],"components":[]}"#),
        ("pca", r#"{"mean":[0],"components":[[1,0]]}"#),
        ("pca", r#"{"mean":[0,0],"components":[[1,0],[1]]}"#),
        ("pca", r#"{"mean":[0,0],"components":[[1,0],[0,1],[1,1]]}"#),
        ("pca", r#"{"mean":[0,0],"components":[[1e300,0]]}"#),
    ];
    let for_mixed = [
        ("standardize", r#"{"center":[0,0.5],"factor":[1,1]}"#),
        ("impute", r#"{"fills":[1,0.5]}"#),
        ("one-hot", r#"{"encoded":[]}"#),
        ("one-hot", r#"{"encoded":[{"column":7,"levels":[0],"missing":false}]}"#),
        ("one-hot", r#"{"encoded":[{"column":1,"levels":[2],"missing":false}]}"#),
        ("one-hot", r#"{"encoded":[{"column":1,"levels":[0,0],"missing":false}]}"#),
    ];
    for (input, states) in [(numeric(), &for_numeric[..]), (mixed(), &for_mixed[..])] {
        for (kind, state) in states {
            let error = load(kind, state, &input).err().map(|error| error.kind());
            assert_eq!(error, Some(ErrorKind::InvalidFile), "{kind} {state}");
        }
    }
}

//! Saved models predict the same bits, now and in every later release.

use nestcv::ErrorKind::InvalidFile;
use nestcv::ndarray::Array2;
use nestcv::prelude::*;
use nestcv::{Result, model_file};
use serde_json::Value;

use crate::common::*;

fn datasets() -> [Dataset; 3] {
    let three =
        Dataset::classification(normal(15, 4, 1), (0..15).map(|row| ["a", "b", "c"][row % 3]));
    [two_classes(15, 4, 2.0, 1), three.unwrap(), linear(15, 4, 1)].map(|data| untidy(&data))
}

#[test]
fn every_learner_and_step_predicts_the_same_bits_after_loading() -> Result<()> {
    for data in datasets() {
        let space = every_raw_learner().or(after_every_step(every_learner(data.task())));
        for index in 0..space.len() {
            let model = space.fit(index, &data, &Context::new())?;
            let loaded = model_file::from_json(model_file::to_json(&model)?.as_bytes())?;
            assert_eq!(loaded.predict(data.x())?, model.predict(data.x())?);
            assert_eq!(loaded.model_columns(), model.model_columns());
            assert_eq!(loaded.classes(), model.classes());
        }
    }
    Ok(())
}

/// Each line has a model file of format 1, some rows, and what the model predicted for them.
fn stored() -> Vec<(Value, Array2<Option<f64>>, Prediction)> {
    let lines = std::fs::read_to_string(fixture_path("models-format-1.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn files_of_format_1_still_predict_what_they_did() -> Result<()> {
    for (file, x, expected) in stored() {
        let x = x.mapv(|cell| cell.unwrap_or(f64::NAN));
        let actual = model_file::from_json(file.to_string().as_bytes())?.predict(x.view())?;
        assert_eq!(actual.labels(), expected.labels());
        // Another CPU may round differently, and an SVM's kernel has single precision.
        numbers(&actual)
            .into_iter()
            .zip(numbers(&expected))
            .for_each(|(a, b)| assert_near(a, b, 1e-5));
    }
    Ok(())
}

#[test]
fn a_truncated_newer_or_foreign_file_is_refused() {
    let file = stored()[0].0.to_string();
    for end in 0..file.len() {
        assert_refused(model_file::from_json(&file.as_bytes()[..end]), InvalidFile, "model file");
    }
    assert_refused(model_file::from_json(&file.as_bytes()[..20]), InvalidFile, "cut short");
    assert_refused(model_file::from_json(br#"{"format": 99, "new": []}"#), InvalidFile, "newer");
    assert_refused(model_file::from_json(b"a,b\n1,2"), InvalidFile, "not from nestcv");
    assert_refused(model_file::load("absent.json"), InvalidFile, "absent.json");
}

/// The JSON pointer of every list in `json` that is not empty.
fn lists(json: &Value, at: String) -> Vec<String> {
    match json {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| lists(value, format!("{at}/{key}"))).collect()
        }
        Value::Array(items) if !items.is_empty() => {
            let inside =
                items.iter().enumerate().flat_map(|(i, item)| lists(item, format!("{at}/{i}")));
            inside.chain([at.clone()]).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn a_list_that_lost_an_entry_is_refused_or_harmless() {
    let mut refused = 0;
    for (file, x, _) in stored() {
        for pointer in lists(&file, String::new()) {
            let mut file = file.clone();
            file.pointer_mut(&pointer).unwrap().as_array_mut().unwrap().pop();
            match model_file::from_json(file.to_string().as_bytes()) {
                Ok(model) => {
                    let outcome = model.predict(x.mapv(|cell| cell.unwrap_or(f64::NAN)).view());
                    assert!(
                        outcome.is_ok_and(|p| p.len() == x.nrows()) || pointer == "/steps",
                        "{pointer}"
                    );
                }
                Err(error) => refused += usize::from(error.kind() == InvalidFile),
            }
        }
    }
    assert!(refused > 100);
}

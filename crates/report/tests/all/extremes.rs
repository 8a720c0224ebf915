//! Very large findings give a small page, and odd ones give a page.

use std::sync::LazyLock;

use nestcv_core::{Prediction, Target};
use nestcv_nested::{Findings, Scheme};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::common::*;

#[track_caller]
fn assert_small(findings: &Findings) {
    let bytes = page(findings).len();
    assert!(bytes < 1_000_000, "{bytes} bytes");
}

#[test]
fn many_candidates_and_features() {
    let mut findings = everything(&classes(60, &["no", "yes"]));
    let candidates = (0..10_000).map(|i| {
        let params = json!({"a": i / 10 % 10, "b": i / 100 % 10, "c": i / 1000});
        json!({"model": format!("family {}", i % 10), "params": params})
    });
    findings.candidates = serde_json::from_value(candidates.collect()).unwrap();
    let searches = findings.folds.iter_mut().map(|fold| &mut fold.trials);
    for trials in searches.chain([&mut findings.flat.trials]) {
        *trials = trials.iter().cycle().take(10_000).cloned().collect();
    }
    let used = &mut findings.stability.features.as_mut().unwrap().used;
    *used = vec![used[0].clone(); 100_000];
    assert_small(&findings);
}

#[test]
fn many_rows() {
    let mut findings = run(ridge(), &values(50));
    let noise = |step: f64| (0..200_000).map(move |row| (f64::from(row) * step).sin());
    findings.data.target = Target::from_values(noise(1.0)).unwrap();
    findings.folds[0].test = (0..200_000).collect();
    findings.folds[0].prediction = Prediction::from_values(noise(0.7311).collect());
    assert_small(&findings);
}

#[test]
fn many_folds_and_classes() {
    let names: Vec<String> = (0..100).map(|class| format!("class {class}")).collect();
    let data = classes(400, &names.iter().map(String::as_str).collect::<Vec<_>>());
    let mut findings = run(neighbours().outer_folds(2).inner_folds(2), &data);
    findings.confusion = Some(vec![vec![12_345; 100]; 100]);
    assert_small(&findings);

    let mut findings = run(neighbours().split(Scheme::LeaveOneOut), &classes(20, &["no", "yes"]));
    findings.folds = findings.folds.iter().cycle().take(2000).cloned().collect();
    findings.estimate.scores = findings.estimate.scores.repeat(100);
    assert_small(&findings);
}

static SAMPLES: LazyLock<[Value; 2]> = LazyLock::new(|| {
    [everything(&classes(24, &["no", "yes"])), run(ridge().outer_folds(2), &values(12))]
        .map(|findings| serde_json::to_value(findings).unwrap())
});

/// Follows `path` down from `node`, and there sets every number or shortens a list or a text.
fn alter(node: &mut Value, path: &[Index], numbers: &[f64], keep: Option<usize>) {
    match (node, path, keep) {
        (Value::Array(items), [step, rest @ ..], _) if !items.is_empty() => {
            alter(step.get_mut(items), rest, numbers, keep);
        }
        (Value::Object(fields), [step, rest @ ..], _) if !fields.is_empty() => {
            let field = step.index(fields.len());
            alter(fields.values_mut().nth(field).unwrap(), rest, numbers, keep);
        }
        (Value::Array(items), _, Some(keep)) => items.truncate(keep),
        (Value::String(text), _, Some(_)) => text.clear(),
        (node @ Value::Number(_), _, Some(keep)) if node.is_u64() => {
            *node = json!([0, u64::MAX][keep]);
        }
        (node, ..) => set_floats(node, &mut numbers.iter().copied().cycle()),
    }
}

fn set_floats(node: &mut Value, numbers: &mut impl Iterator<Item = f64>) {
    match node {
        Value::Array(items) => items.iter_mut().for_each(|item| set_floats(item, numbers)),
        Value::Object(fields) => fields.values_mut().for_each(|field| set_floats(field, numbers)),
        Value::Number(number) if number.is_f64() => *node = json!(numbers.next()),
        _ => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_is_accepted_from_a_file_gives_a_page(
        sample in 0..2_usize,
        changes in prop::collection::vec((
            prop::collection::vec(any::<Index>(), 0..4),
            prop::collection::vec(select(&[
                0.0, 1.0, 1.0 + f64::EPSILON, 1.0 + 2e-9, -0.5, 1e17, 1e-20, 1e-300, 5e-324,
                f64::MAX, f64::MIN,
            ]), 1..4),
            prop::option::of(0..2_usize),
        ), 1..4),
    ) {
        let mut json = SAMPLES[sample].clone();
        changes.iter().for_each(|(path, numbers, keep)| alter(&mut json, path, numbers, *keep));
        let findings = Findings::from_json(&json.to_string());
        prop_assume!(findings.is_ok());
        let page = page(&findings.unwrap());
        prop_assert!(page.ends_with("</html>") && !page.contains("NaN"));
    }
}

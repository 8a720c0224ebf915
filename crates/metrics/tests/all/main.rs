//! Tests of the metrics through their public interface.

mod edges;
mod properties;
mod scikit_learn;
mod survival;

#[track_caller]
fn assert_close(actual: f64, expected: f64, what: &str) {
    assert!((actual - expected).abs() <= 1e-12, "{what}: {actual} is not {expected}");
}

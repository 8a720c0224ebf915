use nestcv_core::ndarray::{ArrayView2, array};
use nestcv_core::{Context, Dataset, Emit, Error, Learner, Model, Prediction, Result, check_sweep};

/// Predicts its own number, fails to fit if that is negative, and sweeps as it is told to.
#[derive(Clone)]
struct Constant {
    value: f64,
    sweep: fn(&Emit) -> Result<()>,
}

fn failure() -> Error {
    Error::fit("the number is negative", "use another")
}

fn predicts(value: f64) -> Result<Prediction> {
    Ok(Prediction::from_values(vec![value]))
}

impl Learner for Constant {
    type Model = Self;

    fn fit(&self, _: &Dataset, _: &Context) -> Result<Self> {
        if self.value < 0.0 { Err(failure()) } else { Ok(self.clone()) }
    }

    fn sweep(
        grid: &[Self],
        _: &Dataset,
        _: ArrayView2<f64>,
        _: &Context,
        emit: &Emit,
    ) -> Result<()> {
        (grid[0].sweep)(emit)
    }
}

impl Model for Constant {
    fn predict(&self, _: ArrayView2<f64>) -> Result<Prediction> {
        predicts(self.value)
    }
}

fn passes(value: f64, sweep: fn(&Emit) -> Result<()>) -> bool {
    let train = Dataset::regression(array![[0.0]], [0.0]).unwrap();
    check_sweep(&[Constant { value, sweep }], &train, train.x(), 1e-6).is_ok()
}

fn emit_all(emit: &Emit, outcomes: impl IntoIterator<Item = Result<Prediction>>) -> Result<()> {
    outcomes.into_iter().for_each(|outcome| emit(0, outcome));
    Ok(())
}

#[test]
fn a_sweep_that_agrees_with_fitting_passes() {
    assert!(passes(1.0, |emit| emit_all(emit, [predicts(1.0 + 1e-7)])));
    assert!(passes(-1.0, |emit| emit_all(emit, [Err(failure())])));
    assert!(passes(-1.0, |_| Err(failure())));
}

#[test]
fn wrong_predictions_are_caught() {
    assert!(!passes(1.0, |emit| emit_all(emit, [predicts(1.0 + 1e-5)])));
    assert!(!passes(1.0, |emit| emit_all(emit, [predicts(f64::NAN)])));
    assert!(!passes(1.0, |emit| emit_all(emit, [Ok(Prediction::from_values(vec![1.0; 2]))])));
}

#[test]
fn a_candidate_that_is_skipped_or_repeated_is_caught() {
    assert!(!passes(1.0, |_| Ok(())));
    assert!(!passes(-1.0, |_| Ok(())));
    assert!(!passes(1.0, |emit| emit_all(emit, [predicts(1.0), predicts(1.0)])));
}

#[test]
fn a_failure_on_one_side_only_is_caught() {
    assert!(!passes(1.0, |_| Err(failure())));
    assert!(!passes(1.0, |emit| emit_all(emit, [Err(failure())])));
    assert!(!passes(-1.0, |emit| emit_all(emit, [predicts(-1.0)])));
}

use nestcv_core::ndarray::{ArrayView2, array};
use nestcv_core::{Context, Dataset, Emit, Error, Learner, Model, Prediction, Result, check_sweep};

/// Predicts its own number, fails to fit if that is negative, and sweeps as it is told to.
/// A second candidate is always swept rightly.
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
        if let Some(second) = grid.get(1) {
            emit(1, predicts(second.value));
        }
        (grid[0].sweep)(emit)
    }
}

impl Model for Constant {
    fn predict(&self, _: ArrayView2<f64>) -> Result<Prediction> {
        predicts(self.value)
    }
}

/// What `check_sweep` says of a candidate with this value, beside one that is sound.
fn verdict(value: f64, sweep: fn(&Emit) -> Result<()>) -> String {
    let train = Dataset::regression(array![[0.0]], [0.0]).unwrap();
    let grid = [Constant { value, sweep }, Constant { value: 5.0, sweep }];
    match check_sweep(&grid, &train, train.x(), 1e-6) {
        Ok(()) => "passes".into(),
        Err(error) => error.to_string(),
    }
}

fn emit_all(emit: &Emit, outcomes: impl IntoIterator<Item = Result<Prediction>>) -> Result<()> {
    outcomes.into_iter().for_each(|outcome| emit(0, outcome));
    Ok(())
}

#[test]
fn a_sweep_that_agrees_with_fitting_passes() {
    assert_eq!(verdict(1.0, |emit| emit_all(emit, [predicts(1.0 + 1e-7)])), "passes");
    assert_eq!(verdict(-1.0, |emit| emit_all(emit, [Err(failure())])), "passes");
    assert_eq!(verdict(-1.0, |_| Err(failure())), "passes");
}

#[test]
fn wrong_predictions_are_caught() {
    assert!(verdict(1.0, |emit| emit_all(emit, [predicts(1.00001)])).contains("gives 1.00001"));
    assert!(verdict(1.0, |emit| emit_all(emit, [predicts(f64::NAN)])).contains("gives NaN"));
    let two_rows = |emit: &Emit| emit_all(emit, [Ok(Prediction::from_values(vec![1.0; 2]))]);
    assert!(verdict(1.0, two_rows).contains("2 and 1 rows"));
    let labels = |emit: &Emit| emit_all(emit, [Ok(Prediction::from_labels(vec![1]))]);
    assert!(verdict(1.0, labels).contains("kinds of output"));
}

#[test]
fn a_candidate_that_is_skipped_repeated_or_unknown_is_caught() {
    assert!(verdict(1.0, |_| Ok(())).contains("skipped candidate 0"));
    assert!(verdict(-1.0, |_| Ok(())).contains("skipped candidate 0"));
    assert!(verdict(1.0, |emit| emit_all(emit, [predicts(1.0), predicts(1.0)])).contains("twice"));
    let past_the_end = |emit: &Emit| {
        emit(2, predicts(1.0));
        Ok(())
    };
    assert!(verdict(1.0, past_the_end).contains("index 2"));
}

#[test]
fn failures_must_be_the_same_on_both_sides() {
    assert!(verdict(1.0, |_| Err(failure())).contains("only the sweep failed"));
    assert!(verdict(1.0, |emit| emit_all(emit, [Err(failure())])).contains("only the sweep"));
    assert!(verdict(-1.0, |emit| emit_all(emit, [predicts(-1.0)])).contains("only the fit"));
    assert!(verdict(-1.0, |_| Err(Error::fit("other", "none"))).contains("fail differently"));
}

#[test]
fn a_grid_in_which_every_candidate_fails_shows_nothing() {
    let train = Dataset::regression(array![[0.0]], [0.0]).unwrap();
    let grid = [Constant { value: -1.0, sweep: |_| Err(failure()) }];
    let error = check_sweep(&grid, &train, train.x(), 1e-6).unwrap_err();
    assert!(error.problem().contains("no predictions were compared"));
}

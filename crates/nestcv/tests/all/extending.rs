//! Learners and steps of a user's own, written with the prelude alone.

use nestcv::ErrorKind;
use nestcv::model_file::{self, Loader};
use nestcv::ndarray::Array2;
use nestcv::prelude::*;

use crate::common::assert_refused;

/// As a learner it predicts its number times the first feature; as a step it scales by it. It
/// does not describe itself, and if its number is negative its sweeps end with a stray index.
#[derive(Clone, Debug, PartialEq)]
struct Times(f64);

impl Learner for Times {
    type Model = Self;

    fn fit(&self, _: &Dataset, _: &Context) -> Result<Self> {
        Ok(self.clone())
    }

    fn sweep(
        grid: &[Self],
        _: &Dataset,
        x: ArrayView2<f64>,
        _: &Context,
        emit: &Emit,
    ) -> Result<()> {
        for (index, times) in grid.iter().enumerate() {
            emit(index, times.predict(x));
        }
        if grid[0].0 < 0.0 {
            emit(grid.len(), grid[0].predict(x));
        }
        Ok(())
    }
}

impl Model for Times {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        Ok(Prediction::from_values(x.column(0).iter().map(|cell| cell * self.0).collect()))
    }

    fn save(&self) -> Result<Saved> {
        Saved::new("times", &self.0)
    }
}

impl Transform for Times {
    fn fit(&self, _: &Dataset, _: &Context) -> Result<Box<dyn Mapping>> {
        Ok(Box::new(self.clone()))
    }

    fn sweep(grid: &[Self], _: &Dataset, _: &Context, emit: &mut EmitMapping) -> Result<()> {
        for (index, times) in grid.iter().enumerate() {
            emit(index, Ok(Box::new(times.clone())));
        }
        if grid[0].0 < 0.0 {
            emit(grid.len(), Ok(Box::new(grid[0].clone())));
        }
        Ok(())
    }
}

impl Mapping for Times {
    fn apply(&self, x: &Features) -> Result<Features> {
        x.with_cells(&x.view() * self.0)
    }

    fn save(&self) -> Result<Saved> {
        Saved::new("times", &self.0)
    }
}

/// The target is about six times the feature.
fn data() -> Dataset {
    let x = Array2::from_shape_fn((40, 1), |(row, _)| (row as f64).sin());
    let y = (0..40).map(|row| 6.0 * x[[row, 0]] + 2.0 * (row as f64 * 4.1).sin());
    Dataset::regression(&x, y).unwrap()
}

#[test]
fn own_parts_win_as_their_own_types_and_are_saved_and_loaded() -> Result<()> {
    let space = Space::grid([1.0, 3.0, 9.0].map(Times)).after(Times(2.0));
    let result = NestedCv::new(space).run(&data())?;
    assert_eq!(result.model().learner_as(), Some(&Times(3.0)));

    let json = model_file::to_json(result.model())?.into_bytes();
    let load = |saved: &Saved| saved.state().map(Times);
    assert_refused(model_file::from_json(&json), ErrorKind::InvalidFile, "Loader::step");
    let loader = Loader::new().step("times", load);
    assert_refused(loader.read(&json), ErrorKind::InvalidFile, "Loader::model");
    let loaded = loader.model("times", load).read(&json)?;
    assert_eq!(loaded.model_as(), Some(&Times(3.0)));
    assert_eq!(loaded.predict([[1.0]])?.values(), Some(&[6.0][..]));
    Ok(())
}

#[test]
fn a_stray_index_fails_the_run_even_after_every_candidate_was_emitted() {
    let (faulty, sound) = ([-1.0, 6.0].map(Times), Space::grid([Ridge::new(1.0)]));
    for space in [Space::grid(faulty.clone()), sound.clone().after_each(faulty)] {
        let outcome = NestedCv::new(space.or(sound.clone())).run(&data());
        assert_refused(outcome, ErrorKind::FaultySweep, "Times");
    }
}

#[test]
fn undescribed_candidates_print_apart() {
    let space = Space::grid([Times(1.0)]).or(Space::grid([Times(2.0)]));
    assert_eq!(
        [0, 1].map(|at| space.candidate(at).to_string()),
        ["Times candidate=#0", "Times candidate=#1"]
    );
    let space = Space::grid([Ridge::new(1.0)]).after_each([1.0, 2.0].map(Times));
    assert_eq!(space.candidate(1).to_string(), "ridge Times.setting=#1 alpha=1");
}

#[test]
fn records_of_undescribed_candidates_stay_with_their_own_space() -> Result<()> {
    let (data, cx) = (data(), Context::new());
    let learners = |number| Space::grid([1.0, number].map(Times));
    let steps = |number| Space::grid([Ridge::new(1.0)]).after(Times(number));
    let search =
        |alpha| Space::grid([Search::new(Space::grid([Ridge::new(alpha)]), KFold::new(2), Rmse)]);
    let pairs =
        [(learners(2.0), learners(3.0)), (steps(2.0), steps(3.0)), (search(2.0), search(3.0))];
    for (one, other) in pairs {
        let plan = |space: &Space| NestedCv::new(space.clone()).plan(&data);
        let record = plan(&one)?.run_job(0, &cx)?;
        assert!(plan(&one)?.owns(&record));
        assert_refused(plan(&other)?.assemble([record], &cx), ErrorKind::InvalidFile, "describe");
    }
    Ok(())
}

#[test]
fn listed_steps_run_in_their_order() {
    let ridge = || Space::grid([Ridge::new(1.0)]);
    let selections = [1, 2].map(SelectBest::new);
    let steps = Steps::new().then(Standardize).then_each(selections);
    let (listed, chained) =
        (ridge().after_all(&steps), ridge().after_each(selections).after(Standardize));
    assert_eq!(listed.candidate(0).steps, ["standardize", "select"]);
    assert_eq!(format!("{listed:?}"), format!("{chained:?}"));
}

#[test]
fn a_foreign_error_comes_out_of_a_run_as_the_source() {
    let failing = crate::common::Constant("failing", |_| "x".parse().map_err(Error::foreign));
    let error = NestedCv::new(Space::grid([failing])).run(&data()).unwrap_err();
    assert!(std::error::Error::source(&error).unwrap().is::<std::num::ParseFloatError>());
}

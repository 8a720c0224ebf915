//! Search spaces from text, as the command line takes them, and the default grids.

mod alone;
mod budget;
mod defaults;
mod forecast;
mod request;
mod syntax;

pub use nestcv_core::catalog::Settings;
use nestcv_core::catalog::{Family, Shape, Step, unknown_name};
use nestcv_core::{Dataset, Result, RunSetting};
use nestcv_learners::FAMILIES;
use nestcv_nested::{NestedCv, Note, Plan, Shuffles};
use nestcv_prep::STEPS;
use nestcv_search::Space;

pub use self::alone::{check_always, plain_regression};
use self::defaults::FamilyGrid;
pub use self::forecast::Forecast;
use self::request::{Request, about_model};
use self::syntax::{Line, split_name};

/// One candidate of a built-in family for each of `settings`, all sharing work.
///
/// ```
/// use nestcv::spec::{Settings, candidates};
///
/// let space = candidates("knn", &[Settings::from_iter([("k".into(), 3.into())])])?;
/// assert_eq!(space.candidate(0).to_string(), "knn k=3 weights=uniform distance=euclidean");
/// # Ok::<(), nestcv::Error>(())
/// ```
pub fn candidates(family: &str, settings: &[Settings]) -> Result<Space> {
    Ok(Space::grid(family_named(family)?.candidates(settings)?))
}

fn family_named(name: &str) -> Result<&'static Family> {
    let found = FAMILIES.iter().copied().find(|family| family.name == name);
    found.ok_or_else(|| unknown_name("model", name, FAMILIES.iter().map(|family| family.name)))
}

fn parse_model(text: &str) -> Result<FamilyGrid> {
    let (name, values) = split_name(text);
    let family = family_named(&name)?;
    Ok(FamilyGrid::new(
        family,
        Line::parse(values, family.params).map_err(|error| error.within(name))?,
    ))
}

fn parse_step(text: &str) -> Result<(&'static Step, Line)> {
    let (name, values) = split_name(text);
    let optional = STEPS.iter().copied().filter(|step| step.is_optional);
    let Some(step) = optional.clone().find(|step| step.name == name) else {
        return Err(unknown_name("step", &name, optional.map(|step| step.name)));
    };
    Ok((step, Line::parse(values, step.params).map_err(|error| error.within(name))?))
}

/// A search space in words. Whatever is not said follows the data.
///
/// Candidates come after imputing, one-hot encoding and standardising if they need those, and then
/// after the given steps. With no model given, the families that suit the table compete on default grids.
///
/// ```
/// use nestcv::{ndarray::Array2, prelude::*};
///
/// let x = Array2::from_shape_fn((40, 8), |(row, j)| ((row * j) as f64).sin());
/// let data = Dataset::classification(x, (0..40).map(|row| row % 2))?;
/// let spec = SpaceSpec::new().model("svc c=0.1,1,10 gamma=log:1e-3..1:4").step("select k=2..6:2");
/// assert_eq!(spec.space(&data)?.len(), 3 * 4 * 3);
/// # Ok::<(), nestcv::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct SpaceSpec {
    models: Vec<String>,
    steps: Vec<String>,
    unscaled: bool,
    random: Option<(usize, u32)>,
}

impl SpaceSpec {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a family, such as `knn k=1..39:2 weights=uniform,distance`. Without its first
    /// parameter, it gets its default grid for all that is not given.
    #[must_use]
    pub fn model(mut self, text: impl Into<String>) -> Self {
        self.models.push(text.into());
        self
    }

    /// Adds a step after the earlier ones: `select k=VALUES` or `pca components=VALUES`.
    #[must_use]
    pub fn step(mut self, text: impl Into<String>) -> Self {
        self.steps.push(text.into());
        self
    }

    /// Leaves out standardising.
    #[must_use]
    pub fn unscaled(self) -> Self {
        Self { unscaled: true, ..self }
    }

    /// Draws up to `count` different candidates instead of trying all. Lists are then choices, and
    /// ranges with no step, such as `0..1` and `log:1e-3..1e3`, are continuous.
    #[must_use]
    pub fn random(self, count: usize, seed: u32) -> Self {
        Self { random: Some((count, seed)), ..self }
    }

    /// The space. Only the shape and the task of `data` bear on it, never a cell or a label.
    pub fn space(&self, data: &Dataset) -> Result<Space> {
        Ok(self.build(data)?.0)
    }

    /// Nested cross-validation of the space, with a note on any family that was left out. It measures
    /// the [importance](NestedCv::importance) of the columns.
    pub fn nested_cv(&self, data: &Dataset) -> Result<NestedCv> {
        let (space, note) = self.build(data)?;
        let cv = self.with_alone(NestedCv::new(space).importance(Shuffles::Auto), data)?;
        Ok(match note {
            Some(note) => cv.note(note),
            None => cv,
        })
    }

    /// The rough time and memory of a plan that was made from this space and `data`, unless its
    /// grids are too large to list.
    pub fn forecast(&self, data: &Dataset, plan: &Plan) -> Option<Forecast> {
        let (mut request, _) = self.request(data).ok()?;
        // A forecast decides nothing that is fitted, so it may count the cells that a shape guesses.
        let features = data.features();
        if features.is_sparse() {
            let stored = features.stored_cells().div_ceil(data.nrows());
            request.shape.sparse_row = features.is_mostly_zeros().then_some(stored);
        }
        let (design, candidates) = (&plan.outline().design, plan.outline().candidates.len());
        let outer_share = plan.splits()[0].train.len() as f64 / data.nrows() as f64;
        let inner_share = (1.0 - 1.0 / design.inner_splits as f64).max(0.7);
        let sweep = request.cost(outer_share * inner_share, candidates).ok()?;
        // After its inner sweeps a search refits each family's winner, which is about half a sweep.
        let sweeps =
            design.fits as f64 / candidates as f64 * (1.0 + 0.5 / design.inner_splits as f64);
        Some(Forecast::new(&request.shape, sweeps, sweep))
    }

    fn build(&self, data: &Dataset) -> Result<(Space, Option<Note>)> {
        let (request, note) = self.request(data)?;
        let space = self.listed(&request)?;
        space.validate(data.task())?;
        check_always(&space, data)?;
        Ok((space, note))
    }

    fn listed(&self, request: &Request) -> Result<Space> {
        match self.random {
            None => request.whole(),
            Some((count, seed)) => request.drawn(count, seed),
        }
    }

    fn request(&self, data: &Dataset) -> Result<(Request, Option<Note>)> {
        let shape = Shape::of(data);
        let (mut models, note) = if self.models.is_empty() {
            budget::default_models(&shape)?
        } else {
            (Vec::new(), None)
        };
        for text in &self.models {
            models.push(budget::fitted_alone(parse_model(text).map_err(about_model)?, &shape));
        }
        let mut steps = Vec::new();
        for text in &self.steps {
            steps.push(parse_step(text).map_err(|error| error.about(RunSetting::Step))?);
        }
        Ok((Request { models, steps, shape, is_scaled: !self.unscaled }, note))
    }
}

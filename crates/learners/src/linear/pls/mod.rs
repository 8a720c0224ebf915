//! Partial least squares (Wold, Sjöström and Eriksson, 2001) is least squares on a few components.
//! Each is the weighted sum of the features that covaries most with what the earlier ones left of
//! the target. The smaller models are thus the first terms of the largest.
//!
//! `problem` lays out a training set in the cheapest way, and `components` extracts from it.

mod components;
mod problem;

use std::borrow::Cow;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2, Axis, aview1, s};
use nestcv_core::catalog::{
    Competes, Cost, DefaultGrid, Effort, Family, Needs, ParamSpec, Settings, Shape,
};
use nestcv_core::{
    Context, Dataset, Description, Emit, Error, Learner, Output, Param, Prediction, Result,
    Scaling, Side, Task,
};
use nestcv_numeric::linalg::add_product;

use self::components::Components;
use self::problem::Problem;
use crate::chain::chains;
use crate::input::{as_table, check_rows, check_training, check_uncensored};
use crate::linear::model::LinearModel;
use crate::methods;
use crate::output::{class_margins, classes_seen, finite};

/// The most components of the default grid. Spectra can use over 20.
const MOST_BY_DEFAULT: usize = 30;

pub(crate) static PLS: Family = Family {
    name: "pls",
    tasks: &[Task::Classification, Task::Regression],
    params: &[
        ParamSpec::new("components").whole().cheap(),
        ParamSpec::new("scale"),
        ParamSpec::new("strict").cheap(),
    ],
    make: |all| Settings::learners(all, Pls::from_settings),
    needs: Needs::ScaledNumbers,
    default_grids,
    cost,
    competes: |_| Competes::OnRequest,
    saved_as: LinearModel::KIND,
    load: |saved, features, classes| Ok(Box::new(LinearModel::load(saved, features, classes)?)),
};

/// Telling `k` classes apart takes `k - 1` components. One more than there are columns changes
/// nothing, and so shows that the grid need not be extended.
fn default_grids(shape: &Shape, _: Effort) -> Vec<DefaultGrid> {
    let wanted = MOST_BY_DEFAULT.max(2 * shape.classes);
    let most = wanted.min(shape.encoded_columns + 1).min(shape.rows.max(2));
    vec![DefaultGrid::new(format!("components=1..{most}"))]
}

/// The cross-products, or a pass over the cells for each component, whichever is less. Each
/// candidate is then scored.
fn cost(shape: &Shape, all: &[Settings]) -> Result<Cost> {
    let mut most = 0;
    for settings in all {
        most = most.max(Pls::from_settings(settings)?.components);
    }
    let (cells, side) = (shape.encoded_cells(), shape.rows.min(shape.encoded_columns));
    let fitting = cells * (8e-9 + (4e-11 * side as f64).min(4e-10 * most.min(side) as f64));
    let scoring = 6e-8 * shape.rows as f64 * shape.outputs() * all.len() as f64;
    Ok(Cost { seconds: fitting + scoring, bytes: 16.0 * cells })
}

/// Partial least squares regression or, for classes, its discriminant analysis (PLS-DA).
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::Pls;
///
/// let train = Dataset::regression(array![[-1.0, -2.0], [1.0, 2.0]], [1.0, 5.0])?;
/// let model = Pls::new(1).fit(&train, &Context::new())?;
/// let prediction = model.predict(array![[2.0, 4.0]].view())?;
/// assert!((prediction.values().unwrap()[0] - 7.0).abs() < 1e-12);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Pls {
    components: usize,
    scale: bool,
    strict: bool,
}

impl Pls {
    /// With this many components, or as many as the training rows have if that is fewer.
    pub fn new(components: usize) -> Self {
        Self { components, scale: false, strict: false }
    }

    /// Whether it standardises the features itself. By default it only centres them.
    #[must_use]
    pub fn scale(self, scale: bool) -> Self {
        Self { scale, ..self }
    }

    /// Whether fitting fails, as scikit-learn's does, if there are fewer training rows or columns
    /// than components. By default it does not.
    #[must_use]
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    fn from_settings(settings: &Settings) -> Result<Self> {
        let mut pls = Self::new(2);
        settings.read("components", &mut pls.components)?;
        settings.read("scale", &mut pls.scale)?;
        settings.read("strict", &mut pls.strict)?;
        Ok(pls)
    }

    fn check_size(&self, train: &Dataset) -> Result<()> {
        let (rows, columns, wanted) = (train.nrows(), train.ncols(), self.components);
        if self.strict && wanted > rows.min(columns) {
            let problem = format!("{rows} rows by {columns} columns lack {wanted} components");
            return Err(Error::fit(problem, format!("use at most {}", rows.min(columns))));
        }
        Ok(())
    }

    /// What it does to the features first, if anything.
    fn scaling(&self, train: &Dataset) -> Option<Arc<Scaling>> {
        self.scale.then(|| {
            let moments = train.moments();
            let factor = |&squares: &f64| if squares > 0.0 { squares.sqrt().recip() } else { 0.0 };
            let factor = moments.squares.iter().map(factor).collect();
            Arc::new(Scaling { center: moments.mean, factor })
        })
    }
}

impl Learner for Pls {
    type Model = LinearModel;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<LinearModel> {
        self.validate(train.task())?;
        check_training(train)?;
        self.check_size(train)?;
        let scaling = self.scaling(train);
        let scaled = scaled_table(train, &scaling)?;
        let no_rows = train.features().subset(&[]);
        let problem = Problem::new(&scaled, &no_rows, self.components, cx)?;
        let components = Components::extract(&problem, self.components, cx)?;

        let mut coefficients = problem.expand(components.into_coefficients(), cx)?;
        if let Some(scaling) = &scaling {
            coefficients *= &aview1(&scaling.factor);
        }
        let intercepts = &problem.target_means - coefficients.dot(&aview1(&train.moments().mean));
        if train.task() == Task::Regression {
            return Ok(LinearModel::for_values(coefficients.remove_axis(Axis(0)), intercepts[0]));
        }
        let target = train.target();
        Ok(LinearModel::for_classes(coefficients, intercepts.to_vec(), target, Output::Margins))
    }

    fn sweep(
        grid: &[Self],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        let chains = chains(grid, train.task(), emit, |a, b| a.scale == b.scale);
        check_training(train)?;
        check_rows(x, train.ncols())?;
        for chain in chains {
            chain.run(emit, |emit| walk(&chain.candidates, train, x, cx, emit))?;
        }
        Ok(())
    }

    fn describe(&self) -> Description {
        let components = Param::new("components", self.components).worded("{} component(s)");
        let mut description = Description::new(PLS.name)
            .known_as(methods::PLS)
            .with(components.within(1.0..=f64::INFINITY).simpler_when(Side::Lower));
        if self.scale {
            let scale = Param::new("scale", true).worded("standardised predictors");
            description = description.with(scale);
        }
        if self.strict {
            let strict = Param::new("strict", true).worded("no more components than the table has");
            description = description.with(strict.usual_if(true));
        }
        description
    }

    fn validate(&self, task: Task) -> Result<()> {
        check_uncensored(task)?;
        if self.components == 0 {
            return Err(Error::setting("components is 0", "use at least 1"));
        }
        Ok(())
    }

    fn output(&self) -> Output {
        Output::Margins
    }
}

/// Predicts `x` for candidates that differ only in size, by adding one component after another.
fn walk(
    candidates: &[&Pls],
    train: &Dataset,
    x: ArrayView2<f64>,
    cx: &Context,
    emit: &mut dyn FnMut(usize, Result<Prediction>),
) -> Result<()> {
    let mut by_size: Vec<usize> = (0..candidates.len()).collect();
    by_size.sort_by_key(|&at| candidates[at].components);
    let largest = candidates[by_size[by_size.len() - 1]];

    let scaling = largest.scaling(train);
    let scaled = scaled_table(train, &scaling)?;
    let mut x = as_table(x, train)?;
    if let Some(scaling) = &scaling {
        x = x.scaled(scaling.clone())?;
    }
    let problem = Problem::new(&scaled, &x, largest.components, cx)?;
    let components = Components::extract(&problem, largest.components, cx)?;
    let scores = problem.scores(components.rotations(), x.view());
    let loadings = components.target_loadings();

    let seen = classes_seen(train.target());
    let means = &problem.target_means;
    let mut outputs = Array2::from_shape_fn((means.len(), x.nrows()), |(output, _)| means[output]);
    let mut added = 0;
    for at in by_size {
        let end = components.in_model_of(candidates[at].components);
        let next = s![added..end, ..];
        add_product(&mut outputs, loadings.slice(next).t(), scores.slice(next));
        added = end;
        let prediction = if train.task() == Task::Regression {
            Prediction::from_values(outputs.row(0).to_vec())
        } else {
            class_margins(outputs.t(), &seen)
        };
        emit(at, candidates[at].check_size(train).and(finite(prediction)));
    }
    Ok(())
}

fn scaled_table<'a>(
    train: &'a Dataset,
    scaling: &Option<Arc<Scaling>>,
) -> Result<Cow<'a, Dataset>> {
    let Some(scaling) = scaling else { return Ok(Cow::Borrowed(train)) };
    train.with_features(train.features().scaled(scaling.clone())?).map(Cow::Owned)
}

use std::sync::Arc;

use ndarray::{Array2, s};
use nestcv_core::catalog::{FromValue, ParamSpec, Settings, Step};
use nestcv_core::{
    Centred, Column, Context, Dataset, Description, EmitMapping, Equation, Error, Features,
    Mapping, Method, Param, Raw, Result, Saved, Side, Task, Transform, Value,
};
use nestcv_numeric::linalg::product;
use serde::{Deserialize, Serialize};

use crate::axes::{Axes, Size};
use crate::bypass::{around, ordinary_part};
use crate::checks::{
    check_saved_cells, check_saved_len, check_size, check_width, read_size, size_param,
};
use crate::select::Selection;

pub(crate) static STEP: Step = Step {
    name: "pca",
    params: &[ParamSpec::new("components").whole()],
    make: |all| Settings::steps(all, |settings| read_size::<Pca>(settings, "components")),
    is_optional: true,
    keeps_sparse: false,
    load,
};

/// Replaces the columns by their leading principal components, `pc1`, `pc2` and so on.
///
/// The columns are centred but not scaled. The decomposition is exact, and each component's largest
/// loading is positive. A component past the rank of the training rows is all zeros. Always-kept
/// columns take no part: they pass through, and come first.
///
/// ```
/// use nestcv_core::{Context, Dataset, Transform, ndarray::array};
/// use nestcv_prep::Pca;
///
/// let train = Dataset::regression(array![[0.0, 0.0], [3.0, 4.0], [6.0, 8.0]], [1.0, 2.0, 3.0])?;
/// let scores = Pca::new(1).fit(&train, &Context::new())?.apply(train.features())?;
/// assert_eq!(scores.view().round(), array![[-5.0], [0.0], [5.0]]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pca {
    components: Size,
}

impl FromValue for Pca {
    const WANTED: &str = "a whole number above 0, or a share of the variance below 1";

    fn from_value(value: &Value) -> Option<Self> {
        let share = f64::from_value(value).filter(|&share| share > 0.0 && share < 1.0);
        share.map(Self::explaining).or(usize::from_value(value).map(Self::new))
    }
}

impl Pca {
    /// Keeps this many components. Fitting fails if there are fewer training rows or columns.
    pub fn new(components: usize) -> Self {
        Self { components: Size::Count(components) }
    }

    /// Keeps the fewest components that explain more than this share of the training rows' variance.
    pub fn explaining(share: f64) -> Self {
        Self { components: Size::Share(share) }
    }

    fn check(&self, train: &Dataset) -> Result<()> {
        self.validate(train.task())?;
        train.features().require(Raw::NONE)?;
        train.features().check_dense()?;
        let (rows, columns) = (train.nrows(), train.ncols());
        if let Size::Count(wanted) = self.components
            && wanted > rows.min(columns)
        {
            let problem = format!("{rows} rows by {columns} columns lack {wanted} components");
            return Err(Error::setting(problem, format!("use at most {}", rows.min(columns))));
        }
        Ok(())
    }
}

impl Transform for Pca {
    fn fit(&self, train: &Dataset, cx: &Context) -> Result<Box<dyn Mapping>> {
        let mut fitted = None;
        Self::sweep(&[*self], train, cx, &mut |_, mapping| fitted = Some(mapping))?;
        fitted.expect("the sweep emits its one setting")
    }

    fn sweep(grid: &[Self], train: &Dataset, cx: &Context, emit: &mut EmitMapping) -> Result<()> {
        let input = train.features().columns();
        let Some(train) = &ordinary_part(train)? else {
            for index in 0..grid.len() {
                emit(index, Ok(Box::new(Selection::all(input.len()))));
            }
            return Ok(());
        };
        let mut possible = Vec::new();
        for (index, step) in grid.iter().enumerate() {
            match step.check(train) {
                Ok(()) => possible.push((index, step.components)),
                Err(error) => emit(index, Err(error)),
            }
        }
        if possible.is_empty() {
            return Ok(());
        }
        let (indices, sizes): (Vec<_>, Vec<_>) = possible.into_iter().unzip();
        let (axes, counts) = Axes::new(train, &sizes, cx)?;
        let axes = Arc::new(axes);
        for (index, count) in indices.into_iter().zip(counts) {
            cx.check()?;
            emit(index, Ok(around(Box::new(Projection { axes: axes.clone(), count }), input)));
        }
        Ok(())
    }

    fn describe(&self) -> Description {
        let components = match self.components {
            Size::Count(count) => size_param("components", count).worded("{} component(s)"),
            Size::Share(share) => Param::new("components", share)
                .simpler_when(Side::Lower)
                .within(0.0..=1.0)
                .worded("enough components to explain a share of {} of the variance"),
        };
        Description::new(STEP.name)
            .known_as(Method::new("principal component analysis"))
            .with(components)
    }

    fn validate(&self, _: Task) -> Result<()> {
        match self.components {
            Size::Count(count) => check_size("components", count),
            Size::Share(share) if share > 0.0 && share < 1.0 => Ok(()),
            Size::Share(share) => Err(Error::setting(
                format!("components is {share}"),
                format!("use {}", Self::WANTED),
            )),
        }
    }
}

/// Projects onto the first `count` axes.
struct Projection {
    axes: Arc<Axes>,
    count: usize,
}

#[derive(Serialize, Deserialize)]
struct State {
    mean: Vec<f64>,
    components: Vec<Vec<f64>>,
}

impl Mapping for Projection {
    fn apply(&self, x: &Features) -> Result<Features> {
        let origin = self.axes.mean.as_slice().expect("contiguous");
        check_width(x, origin.len())?;
        x.require(Raw::NONE)?;
        let components = self.axes.components.slice(s![..self.count, ..]);
        let scores = Centred { features: x, origin }.weighted_sums(components);
        let names = (1..=self.count).map(|number| Column::numeric(format!("pc{number}")));
        Features::from_columns(scores, names.collect::<Arc<[_]>>())
    }

    fn on_input(&self, equation: &Equation) -> Option<Equation> {
        let components = self.axes.components.slice(s![..self.count, ..]);
        let weights = product(equation.weights.view(), components);
        let intercepts = &equation.intercepts - weights.dot(&self.axes.mean);
        Some(Equation::new(weights, intercepts))
    }

    fn save(&self) -> Result<Saved> {
        let components = self.axes.components.outer_iter().take(self.count);
        let components = components.map(|axis| axis.to_vec()).collect();
        Saved::new(STEP.name, &State { mean: self.axes.mean.to_vec(), components })
    }
}

fn load(saved: &Saved, input: &[Column]) -> Result<Box<dyn Mapping>> {
    let State { mean, components } = saved.state()?;
    let count = components.len();
    let width = input.iter().filter(|column| column.role.is_ordinary()).count();
    if !(1..=width).contains(&count) {
        return Err(saved.damaged(format_args!("it has {count} components")));
    }
    for numbers in components.iter().chain([&mean]) {
        check_saved_len(saved, numbers.len(), width)?;
        check_saved_cells(saved, numbers)?;
    }
    let components = Array2::from_shape_fn((count, width), |(i, j)| components[i][j]);
    let axes = Arc::new(Axes { mean: mean.into(), components });
    Ok(around(Box::new(Projection { axes, count }), input))
}

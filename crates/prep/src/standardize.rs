use std::sync::Arc;

use ndarray::aview1;
use nestcv_core::catalog::{Settings, Step};
use nestcv_core::{
    Column, Context, Dataset, Description, Equation, Features, Mapping, Method, Raw, Result, Saved,
    Scaling, Transform,
};

use crate::checks::{check_saved_cells, check_saved_len};

pub(crate) static STEP: Step = Step {
    name: "standardize",
    params: &[],
    make: |all| Settings::steps(all, |_| Ok(Standardize)),
    is_optional: false,
    keeps_sparse: true,
    load,
};

/// The rounding allowance stops growing at this many rows. Our sums are centred and need no more,
/// and beyond it a long table with a large offset would have real variation taken for rounding.
const MOST_ROUNDED_ROWS: f64 = 1000.0;

/// Above one over the root of the smallest variance, and too small to make a cell overflow.
const LARGEST_FACTOR: f64 = 1e200;

/// Gives each numeric column a mean of 0 and a variance of 1 over the training rows.
///
/// A constant column is only centred. Missing cells and categorical columns pass through.
///
/// ```
/// use nestcv_core::{Context, Dataset, Transform, ndarray::array};
/// use nestcv_prep::Standardize;
///
/// let train = Dataset::regression(array![[10.0, 7.0], [14.0, 7.0]], [0.0, 1.0])?;
/// let scaled = Standardize.fit(&train, &Context::new())?.apply(train.features())?;
/// assert_eq!(scaled.view(), array![[-1.0, 0.0], [1.0, 0.0]]);
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standardize;

impl Transform for Standardize {
    fn fit(&self, train: &Dataset, _: &Context) -> Result<Box<dyn Mapping>> {
        let moments = train.moments();
        let (mut center, mut factor) = (moments.mean, moments.squares);
        for (j, column) in train.features().columns().iter().enumerate() {
            (center[j], factor[j]) = match column.levels {
                Some(_) => (0.0, 1.0),
                None => (center[j], unit_factor(moments.count[j], center[j], factor[j])),
            };
        }
        Ok(Box::new(Scaler(Arc::new(Scaling { center, factor }))))
    }

    fn describe(&self) -> Description {
        Description::new(STEP.name).known_as(Method::new("standardisation"))
    }

    fn accepts(&self) -> Raw {
        Raw::ALL
    }
}

/// One over the standard deviation, or 1 if rounding could explain the variance. The bound is from
/// Chan, Golub and LeVeque (1983), as in scikit-learn.
fn unit_factor(count: f64, mean: f64, squares: f64) -> f64 {
    let variance = squares / count.max(1.0);
    let rounding = count.min(MOST_ROUNDED_ROWS) * f64::EPSILON;
    let is_constant = variance <= rounding * variance + (rounding * mean).powi(2);
    if is_constant { 1.0 } else { variance.sqrt().recip() }
}

struct Scaler(Arc<Scaling>);

impl Mapping for Scaler {
    fn apply(&self, x: &Features) -> Result<Features> {
        x.scaled(self.0.clone())
    }

    fn origins(&self) -> Option<Vec<usize>> {
        Some((0..self.0.center.len()).collect())
    }

    fn on_input(&self, equation: &Equation) -> Option<Equation> {
        let weights = &equation.weights * &aview1(&self.0.factor);
        let intercepts = &equation.intercepts - weights.dot(&aview1(&self.0.center));
        Some(Equation { weights, intercepts, levels: equation.levels.clone() })
    }

    fn save(&self) -> Result<Saved> {
        Saved::new(STEP.name, &self.0)
    }
}

fn load(saved: &Saved, input: &[Column]) -> Result<Box<dyn Mapping>> {
    let scaling: Scaling = saved.state()?;
    check_saved_len(saved, scaling.center.len(), input.len())?;
    check_saved_len(saved, scaling.factor.len(), input.len())?;
    check_saved_cells(saved, &scaling.center)?;
    for ((column, &center), &factor) in input.iter().zip(&scaling.center).zip(&scaling.factor) {
        let is_possible = match column.levels {
            Some(_) => (center, factor) == (0.0, 1.0),
            None => factor > 0.0 && factor <= LARGEST_FACTOR,
        };
        if !is_possible {
            return Err(saved.damaged(format_args!("column {:?} has a bad scale", column.name)));
        }
    }
    Ok(Box::new(Scaler(Arc::new(scaling))))
}

//! The candidates for the always-kept columns alone, and for the confounds alone.

use nestcv_core::catalog::Shape;
use nestcv_core::{ColumnRole, Dataset, Error, Result, RunSetting, Task, Value};
use nestcv_nested::NestedCv;
use nestcv_search::Space;

use super::defaults::FamilyGrid;
use super::request::Request;
use super::{SpaceSpec, parse_model};

impl SpaceSpec {
    /// Gives `cv` the candidates for the always-kept columns of `data` alone, and for its confounds
    /// alone. [`nested_cv`](Self::nested_cv) does this itself.
    ///
    /// They are a plain regression and then these families, so the other features get no credit for
    /// a curve in age that only their model could follow, nor for taming a forest that overfits age.
    pub fn with_alone(&self, mut cv: NestedCv, data: &Dataset) -> Result<NestedCv> {
        for role in [ColumnRole::Always, ColumnRole::Confound] {
            if let Some(alone) = data.alone(role) {
                let (Request { models, .. }, _) = self.request(data)?;
                cv = cv.alone(role, self.for_columns(models, &alone)?);
            }
        }
        Ok(cv)
    }

    /// A plain regression and then the `models`. Selection and PCA would pass every column.
    fn for_columns(&self, models: Vec<FamilyGrid>, alone: &Dataset) -> Result<Space> {
        let (shape, is_scaled) = (Shape::of(alone), !self.unscaled);
        let families = self.listed(&Request { models, steps: Vec::new(), shape, is_scaled })?;
        Ok(plain_regression(alone)?.or(families))
    }
}

/// Refuses a linear kernel if `data` has always-kept columns. Its model is linear, but a kernel
/// cannot spare any column the penalty.
pub fn check_always(space: &Space, data: &Dataset) -> Result<()> {
    let linear = Value::Text("linear".into());
    let is_linear = |index| space.candidate(index).params.get("kernel") == Some(&linear);
    if data.contents().has(ColumnRole::Always) && (0..space.len()).any(is_linear) {
        let problem = "a linear kernel would penalise the always-kept columns";
        let error = Error::setting(problem, "use linear_svc for classes, or ridge for values");
        return Err(error.about(RunSetting::Model));
    }
    Ok(())
}

/// Linear, logistic or Cox regression on `alone`, which is a [`Dataset::alone`] and so is not
/// penalised. It imputes and encodes what it needs to.
///
/// ```
/// use nestcv::{ColumnRole, prelude::*, spec::plain_regression};
///
/// let x = nestcv::ndarray::Array2::from_shape_fn((40, 3), |(row, j)| ((row * (j + 1)) as f64).sin());
/// let data = Dataset::regression(x, (0..40).map(f64::from))?.with_always(["x0"])?;
/// let space = Space::grid([3, 9].map(Knn::new));
/// let plain = plain_regression(&data.alone(ColumnRole::Always).unwrap())?;
/// let cv = NestedCv::new(space.clone()).alone(ColumnRole::Always, plain.or(space));
/// assert!(cv.run(&data)?.added_value.is_some());
/// # Ok::<(), nestcv::Error>(())
/// ```
pub fn plain_regression(alone: &Dataset) -> Result<Space> {
    let text = match alone.task() {
        Task::Classification => "logistic c=1",
        Task::Regression => "ridge alpha=0",
        Task::Survival => "cox alpha=0",
    };
    let (models, shape) = (vec![parse_model(text)?], Shape::of(alone));
    Request { models, steps: Vec::new(), shape, is_scaled: true }.whole()
}

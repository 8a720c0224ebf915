use ndarray::Array2;
use nestcv_core::catalog::{FromValue, ParamSpec, Settings, Step, one_of};
use nestcv_core::{
    Column, ColumnRole, Context, Dataset, Description, EmitMapping, Equation, Features, Mapping,
    Method, Param, Raw, Result, Saved, Task, Transform, Value,
};
use serde::{Deserialize, Serialize};

use crate::bypass::ordinary_part;
use crate::checks::{check_size, check_width, read_size, size_param};
use crate::relevance::best_columns;

pub(crate) static STEP: Step = Step {
    name: "select",
    params: &[ParamSpec::new("k").whole().cheap()],
    make: |all| Settings::steps(all, |settings| read_size::<SelectBest>(settings, "k")),
    is_optional: true,
    keeps_sparse: true,
    load,
};

const METHOD: Method = Method::new("selection by the univariate F statistic")
    .for_survival("selection by the univariate Cox score test");

/// Keeps the `k` columns with the highest F statistic against the target, in their old order. For
/// a time to an event, the statistic is that of the Cox score test.
///
/// A perfect predictor ranks first and a constant column last. Ties favour the later column. If
/// there are no more than `k` columns, all are kept. Always-kept columns are kept too, and do not
/// count towards `k`.
///
/// ```
/// use nestcv_core::{Context, Dataset, Transform, ndarray::array};
/// use nestcv_prep::SelectBest;
///
/// let x = array![[5.0, 0.1], [1.0, 0.2], [4.0, 0.8], [2.0, 0.9]];
/// let train = Dataset::classification(x, ["no", "no", "yes", "yes"])?;
/// let mapping = SelectBest::new(1).fit(&train, &Context::new())?;
/// assert_eq!(mapping.kept(), Some(&[1][..]));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SelectBest {
    k: usize,
}

/// The `k` that keeps every column.
const ALL: usize = usize::MAX;

impl FromValue for SelectBest {
    const WANTED: &str = "a whole number above 0, or all";

    fn from_value(value: &Value) -> Option<Self> {
        one_of(value, [("all", ALL)]).or(usize::from_value(value)).map(Self::new)
    }
}

impl SelectBest {
    /// Keeps `k` columns.
    pub fn new(k: usize) -> Self {
        Self { k }
    }

    /// The ordinary columns, best first, as far as any step in `grid` needs them ranked.
    fn rank(grid: &[Self], train: &Dataset, cx: &Context) -> Result<Vec<usize>> {
        train.features().require(Raw::NONE)?;
        let ordinary = train.features().positions(ColumnRole::Ordinary);
        let most = grid.iter().map(|step| step.k).filter(|&k| k < ordinary.len()).max();
        let (Some(most), Some(part)) = (most, ordinary_part(train)?) else { return Ok(Vec::new()) };
        Ok(best_columns(&part, most, cx)?.into_iter().map(|j| ordinary[j]).collect())
    }

    fn take(&self, ranked: &[usize], train: &Dataset) -> Result<Box<dyn Mapping>> {
        self.validate(train.task())?;
        let width = train.ncols();
        let Some(best) = ranked.get(..self.k) else { return Ok(Box::new(Selection::all(width))) };
        let mut kept = train.features().positions(ColumnRole::Always);
        kept.extend(best);
        kept.sort_unstable();
        Ok(Box::new(Selection { kept, width }))
    }
}

impl Transform for SelectBest {
    fn fit(&self, train: &Dataset, cx: &Context) -> Result<Box<dyn Mapping>> {
        self.take(&Self::rank(&[*self], train, cx)?, train)
    }

    fn sweep(grid: &[Self], train: &Dataset, cx: &Context, emit: &mut EmitMapping) -> Result<()> {
        let ranked = Self::rank(grid, train, cx)?;
        for (index, step) in grid.iter().enumerate() {
            cx.check()?;
            emit(index, step.take(&ranked, train));
        }
        Ok(())
    }

    fn describe(&self) -> Description {
        let k = match self.k {
            ALL => Param::new("k", "all").worded("all predictors kept"),
            k => size_param("k", k).worded("{} predictor(s) kept"),
        };
        Description::new(STEP.name).known_as(METHOD).with(k)
    }

    fn validate(&self, _: Task) -> Result<()> {
        check_size("k", self.k)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Selection {
    pub(crate) kept: Vec<usize>,
    /// The number of input columns, which a model file already knows.
    #[serde(skip)]
    pub(crate) width: usize,
}

impl Selection {
    pub(crate) fn all(width: usize) -> Self {
        Self { kept: (0..width).collect(), width }
    }
}

impl Mapping for Selection {
    fn apply(&self, x: &Features) -> Result<Features> {
        check_width(x, self.width)?;
        Ok(if self.kept.len() == self.width { x.clone() } else { x.select_columns(&self.kept) })
    }

    fn kept(&self) -> Option<&[usize]> {
        Some(&self.kept)
    }

    fn on_input(&self, equation: &Equation) -> Option<Equation> {
        let mut weights = Array2::zeros((equation.intercepts.len(), self.width));
        for (output, &input) in self.kept.iter().enumerate() {
            weights.column_mut(input).assign(&equation.weights.column(output));
        }
        let mut levels = equation.levels.clone();
        for level in &mut levels {
            level.column = self.kept[level.column];
        }
        Some(Equation { weights, intercepts: equation.intercepts.clone(), levels })
    }

    fn save(&self) -> Result<Saved> {
        Saved::new(STEP.name, self)
    }
}

fn load(saved: &Saved, input: &[Column]) -> Result<Box<dyn Mapping>> {
    let Selection { kept, .. } = saved.state()?;
    let width = input.len();
    if !kept.is_sorted_by(|a, b| a < b) || kept.last().is_none_or(|&last| last >= width) {
        return Err(
            saved.damaged(format_args!("it does not list some of {width} columns in order"))
        );
    }
    Ok(Box::new(Selection { kept, width }))
}

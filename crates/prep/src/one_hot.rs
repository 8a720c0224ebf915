use std::sync::Arc;

use ndarray::Array2;
use nestcv_core::catalog::{Settings, Step};
use nestcv_core::{
    Column, Context, Dataset, Description, Equation, Error, Features, LevelWeights, Mapping,
    Method, Raw, Result, Saved, Transform, limits,
};
use nestcv_numeric::slices::row_mut;
use nestcv_numeric::sparse::{self, SparseRows};
use serde::{Deserialize, Serialize};

use crate::checks::{check_saved_len, check_width};

pub(crate) static STEP: Step = Step {
    name: "one-hot",
    params: &[],
    make: |all| Settings::steps(all, |_| Ok(OneHot)),
    is_optional: false,
    keeps_sparse: false,
    load,
};

/// What a missing category is imputed as: an index far past the end of any list of levels.
pub(crate) const MISSING_LEVEL: f64 = u32::MAX as f64;

/// Replaces each categorical column by a column of 0 and 1 for each level in its training rows.
///
/// The new columns are sorted by level and named like `island=Dream`. If training rows lack the
/// category, a last one, `island=(missing)`, marks such rows. Any other level is all zeros.
/// Numeric columns pass through. With many levels, the result is [sparse](Features::is_sparse).
///
/// ```
/// use nestcv_core::{Column, Context, Dataset, Transform, ndarray::array};
/// use nestcv_prep::OneHot;
///
/// let data = Dataset::regression(array![[0.0], [1.0], [2.0]], [3.7, 4.1, 3.9])?
///     .with_columns([Column::categorical("island", ["Biscoe", "Dream", "Torgersen"])])?;
/// let encoded = OneHot.fit(&data.subset(&[0, 1]), &Context::new())?.apply(data.features())?;
/// assert_eq!(encoded.view(), array![[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]]);
/// assert_eq!(encoded.columns()[1].name, "island=Dream");
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OneHot;

impl Transform for OneHot {
    fn fit(&self, train: &Dataset, cx: &Context) -> Result<Box<dyn Mapping>> {
        let x = train.features();
        let mut encoded = Vec::new();
        for (column, Column { levels, .. }) in x.columns().iter().enumerate() {
            let Some(names) = levels else { continue };
            cx.check()?;
            let mut seen = vec![false; names.len() + 1];
            x.check_dense()?;
            for &cell in x.view().column(column) {
                if let Some(slot) = slot(cell, names.len()) {
                    seen[slot] = true;
                }
            }
            // The list of levels was made from all rows, so not even its order may count.
            let mut levels: Vec<usize> = (0..names.len()).filter(|&level| seen[level]).collect();
            levels.sort_by_key(|&level| &names[level]);
            encoded.push(Encoded { column, levels, missing: seen[names.len()] });
        }
        Ok(Box::new(Encoder::new(State { encoded }, x.columns().clone())))
    }

    fn describe(&self) -> Description {
        Description::new(STEP.name).known_as(Method::new("indicator coding of categories"))
    }

    fn accepts(&self) -> Raw {
        Raw::ALL
    }

    fn removes(&self) -> Raw {
        Raw::CATEGORIES
    }
}

/// A cell's place in a list that has each of `levels` levels and then "missing", if it has one.
fn slot(cell: f64, levels: usize) -> Option<usize> {
    if cell.is_nan() || cell == MISSING_LEVEL {
        return Some(levels);
    }
    let level = cell as usize;
    (level < levels && level as f64 == cell).then_some(level)
}

fn level_name(levels: &[String], slot: usize) -> &str {
    levels.get(slot).map_or("(missing)", String::as_str)
}

#[derive(Serialize, Deserialize)]
struct State {
    /// The categorical columns, in order.
    encoded: Vec<Encoded>,
}

#[derive(Serialize, Deserialize)]
struct Encoded {
    column: usize,
    /// The levels that get an output column, in the order of those.
    levels: Vec<usize>,
    /// Whether a column for missing cells follows.
    missing: bool,
}

/// Where the cells of one input column go.
enum Route {
    /// Unchanged, into this output column.
    Number(usize),
    /// As a 1, into the output column of their [`slot`].
    Level(Vec<Option<usize>>),
}

struct Encoder {
    state: State,
    input: Arc<[Column]>,
    output: Arc<[Column]>,
    /// Empty if there is nothing to encode.
    routes: Vec<Route>,
}

impl Encoder {
    fn new(state: State, input: Arc<[Column]>) -> Self {
        if state.encoded.is_empty() {
            return Self { state, output: input.clone(), input, routes: Vec::new() };
        }
        let (mut output, mut routes) = (Vec::new(), Vec::new());
        let mut encoded = state.encoded.iter();
        for column in input.iter() {
            let Some(names) = &column.levels else {
                routes.push(Route::Number(output.len()));
                output.push(column.clone());
                continue;
            };
            let Encoded { levels, missing, .. } = encoded.next().expect("one for each category");
            let mut targets = vec![None; names.len() + 1];
            for slot in levels.iter().copied().chain(missing.then_some(names.len())) {
                targets[slot] = Some(output.len());
                let level = level_name(names, slot);
                let indicator = Column::numeric([&column.name, "=", level].concat());
                output.push(indicator.with_role(column.role));
            }
            routes.push(Route::Level(targets));
        }
        Self { state, input, output: output.into(), routes }
    }

    /// Writes those outputs of a row that are not 0, from left to right.
    fn encode(&self, cells: &[f64], mut write: impl FnMut(usize, f64)) {
        for (&cell, route) in cells.iter().zip(&self.routes) {
            match route {
                Route::Number(_) if cell == 0.0 => {}
                Route::Number(target) => write(*target, cell),
                Route::Level(targets) => {
                    if let Some(target) = slot(cell, targets.len() - 1).and_then(|at| targets[at]) {
                        write(target, 1.0);
                    }
                }
            }
        }
    }

    /// Refuses a table whose indices stand for other levels than they did in training.
    fn check_levels(&self, x: &Features) -> Result<()> {
        if Arc::ptr_eq(x.columns(), &self.input) {
            return Ok(());
        }
        for (given, fitted) in x.columns().iter().zip(self.input.iter()) {
            let Some(levels) = &given.levels else { continue };
            if !fitted.levels.as_ref().is_some_and(|fitted| levels.starts_with(fitted)) {
                let problem = format!("column {:?} had other levels in training", given.name);
                return Err(Error::data(problem, "list the same levels, and any new ones last"));
            }
        }
        Ok(())
    }
}

impl Mapping for Encoder {
    fn apply(&self, x: &Features) -> Result<Features> {
        check_width(x, self.input.len())?;
        self.check_levels(x)?;
        if self.routes.is_empty() {
            return Ok(x.clone());
        }
        x.check_dense()?;
        let (rows, width) = (x.nrows(), self.output.len());
        let given = x.view().to_slice().expect("row-major").chunks_exact(x.ncols());
        if sparse::pays(x.ncols(), width) || limits::CELLS.check(rows * width).is_err() {
            let mut table = SparseRows::new(width, rows * x.ncols());
            for cells in given {
                self.encode(cells, |j, cell| table.push(j, cell));
                table.end_row();
            }
            return Features::from_sparse_rows(table, self.output.clone());
        }
        let mut table = Array2::zeros((rows, width));
        for (row, cells) in given.enumerate() {
            let encoded = row_mut(&mut table, row);
            self.encode(cells, |j, cell| encoded[j] = cell);
        }
        Features::from_columns(table, self.output.clone())
    }

    fn origins(&self) -> Option<Vec<usize>> {
        let mut origins: Vec<usize> = (0..self.output.len()).collect();
        for (column, route) in self.routes.iter().enumerate() {
            match route {
                Route::Number(target) => origins[*target] = column,
                Route::Level(targets) => {
                    targets.iter().flatten().for_each(|&target| origins[target] = column);
                }
            }
        }
        Some(origins)
    }

    fn on_input(&self, equation: &Equation) -> Option<Equation> {
        if self.routes.is_empty() {
            return Some(equation.clone());
        }
        let mut weights = Array2::zeros((equation.intercepts.len(), self.input.len()));
        let mut levels = Vec::new();
        for (column, route) in self.routes.iter().enumerate() {
            match route {
                Route::Number(target) => {
                    weights.column_mut(column).assign(&equation.weights.column(*target));
                }
                Route::Level(targets) => {
                    let names = self.input[column].levels.as_deref()?;
                    for (slot, target) in targets.iter().enumerate() {
                        let Some(target) = *target else { continue };
                        let level = level_name(names, slot).into();
                        let weights = equation.weights.column(target).to_owned();
                        levels.push(LevelWeights { column, level, weights });
                    }
                }
            }
        }
        Some(Equation { weights, intercepts: equation.intercepts.clone(), levels })
    }

    fn save(&self) -> Result<Saved> {
        Saved::new(STEP.name, &self.state)
    }
}

fn load(saved: &Saved, input: &[Column]) -> Result<Box<dyn Mapping>> {
    let state: State = saved.state()?;
    let categorical: Vec<(usize, &Vec<String>)> =
        input.iter().enumerate().filter_map(|(j, c)| Some((j, c.levels.as_ref()?))).collect();
    check_saved_len(saved, state.encoded.len(), categorical.len())?;
    for (encoded, (column, names)) in state.encoded.iter().zip(categorical) {
        let mut unused = vec![true; names.len()];
        let is_new = |&level: &usize| unused.get_mut(level).is_some_and(std::mem::take);
        if encoded.column != column || !encoded.levels.iter().all(is_new) {
            let name = &input[column].name;
            return Err(saved.damaged(format_args!("column {name:?} has other levels")));
        }
    }
    Ok(Box::new(Encoder::new(state, input.into())))
}

//! What a fitted pipeline predicts when one column's cells are taken from other rows.

use ndarray::Array2;
use nestcv_core::{Dataset, Features, Prediction, Result};
use nestcv_numeric::slices::select_columns;

use crate::Pipeline;

/// A pipeline and a table, ready to predict with one column after another shuffled.
///
/// The steps that work column by column run only once. If a linear model follows them, a shuffled
/// column costs no more than its own cells.
pub struct Shuffled<'a> {
    pipeline: &'a Pipeline,
    /// The number of steps that have run, and what they gave.
    steps: usize,
    prepared: Features,
    /// For each column of the table, the prepared columns that come from it and can matter.
    made_from: Vec<Vec<usize>>,
    route: Route,
}

/// How a shuffled column reaches the model.
enum Route {
    /// In a copy of the prepared rows.
    Cells,
    /// As a change to the sums of a linear model.
    Sums(Sums),
    /// By its position, as the features are [external](Dataset::external).
    External,
}

/// A linear model's weights, and its sums for each prepared row.
struct Sums {
    weights: Array2<f64>,
    of_rows: Array2<f64>,
}

impl<'a> Shuffled<'a> {
    /// Prepares the rows of `data`, which has the columns of the training data.
    pub fn new(pipeline: &'a Pipeline, data: &Dataset) -> Result<Self> {
        let x = data.features();
        if data.is_external() {
            let made_from = (0..data.feature_names().len()).map(|column| vec![column]).collect();
            let prepared = x.clone();
            return Ok(Self { pipeline, steps: 0, prepared, made_from, route: Route::External });
        }
        let (mut steps, mut prepared) = (0, x.clone());
        let mut origins: Vec<usize> = (0..x.ncols()).collect();
        for mapping in pipeline.mappings() {
            let Some(inputs) = mapping.origins() else { break };
            origins = inputs.iter().map(|&input| origins[input]).collect();
            prepared = mapping.apply(&prepared)?;
            steps += 1;
        }
        let linear = pipeline.model().linear().filter(|_| steps == pipeline.mappings().len());
        let sums = linear.map(|model| {
            let equation = model.equation();
            let of_rows = prepared.weighted_sums(equation.weights.view()) + &equation.intercepts;
            Sums { weights: equation.weights, of_rows }
        });
        if sums.is_none() {
            prepared.check_dense()?;
        }
        let mut made_from = vec![Vec::new(); x.ncols()];
        for (column, &origin) in origins.iter().enumerate() {
            let has_weight = |sums: &Sums| sums.weights.column(column).iter().any(|&w| w != 0.0);
            if sums.as_ref().is_none_or(has_weight) {
                made_from[origin].push(column);
            }
        }
        Ok(Self {
            pipeline,
            steps,
            prepared,
            made_from,
            route: sums.map_or(Route::Cells, Route::Sums),
        })
    }

    /// The columns of the table that can change a prediction.
    pub fn used_columns(&self) -> Vec<usize> {
        (0..self.made_from.len()).filter(|&column| !self.made_from[column].is_empty()).collect()
    }

    /// The number of cells that are worked through for each row of a [`predict`](Self::predict).
    pub fn cells_per_row(&self) -> usize {
        match &self.route {
            Route::Cells => self.prepared.ncols(),
            Route::Sums(sums) => sums.weights.nrows(),
            Route::External => self.made_from.len(),
        }
    }

    /// Predicts the `rows` of the table, each with the cell in `column` of its row in `donors`.
    ///
    /// # Panics
    /// If a row or the column is out of range, or there are fewer donors than rows.
    pub fn predict(&self, rows: &[usize], column: usize, donors: &[usize]) -> Result<Prediction> {
        let changed = &self.made_from[column];
        match &self.route {
            Route::Cells => {
                let cells = self.prepared.view();
                let mut shuffled = self.prepared.subset(rows).into_array();
                for (mut row, &donor) in shuffled.rows_mut().into_iter().zip(donors) {
                    for &j in changed {
                        row[j] = cells[[donor, j]];
                    }
                }
                self.pipeline.predict_from(self.steps, self.prepared.with_cells(shuffled)?)
            }
            Route::Sums(Sums { weights, of_rows }) => {
                let count = weights.nrows();
                let weights = select_columns(weights, changed);
                let parts = self.prepared.select_columns(changed).weighted_sums(weights.view());
                let sums = Array2::from_shape_fn((rows.len(), count), |(position, sum)| {
                    let (row, donor) = (rows[position], donors[position]);
                    of_rows[[row, sum]] + (parts[[donor, sum]] - parts[[row, sum]])
                });
                let model = self.pipeline.model().linear().expect("it has sums");
                self.pipeline.finish(model.predict_sums(sums.view()))
            }
            Route::External => {
                let cells = self.prepared.view();
                let describe = |(&row, &donor)| [cells[[row, 0]], column as f64, cells[[donor, 0]]];
                let described: Vec<[f64; 3]> = rows.iter().zip(donors).map(describe).collect();
                self.pipeline.predict_from(0, Features::new(Array2::from(described))?)
            }
        }
    }
}

impl std::fmt::Debug for Shuffled<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Shuffled({:?}, {:?})", self.pipeline, self.prepared)
    }
}

//! Nearest neighbours (Cover and Hart, 1967), optionally weighted by distance (Dudani, 1976).
//!
//! A sweep finds each row's neighbours once, for the largest k, and counts all votes on the way out
//! from the nearest.

mod index;
mod kd_tree;
mod model;
mod neighbour;
mod screen;
mod settings;
mod vote;
mod voters;

use ndarray::ArrayView2;
use nestcv_core::catalog::{
    Competes, Cost, DefaultGrid, Effort, Family, Needs, ParamSpec, Settings, Shape,
};
use nestcv_core::{Context, Dataset, Description, Emit, Error, Learner, Param, Result, Side, Task};
use rayon::prelude::*;

use self::index::Index;
pub use self::model::KnnModel;
pub use self::settings::{Distance, Weights};
use self::vote::Poll;
use self::voters::{Outcomes, Voters};
use crate::input::{check_rows, check_training, check_uncensored};
use crate::methods;

/// The predicted numbers that a sweep holds at a time, unless the training set is larger.
const BATCH_CELLS: usize = 1 << 21;

pub(crate) static KNN: Family = Family {
    name: "knn",
    tasks: &[Task::Classification, Task::Regression],
    params: &[
        ParamSpec::new("k").whole().cheap(),
        ParamSpec::new("weights").cheap(),
        ParamSpec::new("distance"),
    ],
    make: |all| Settings::learners(all, Knn::from_settings),
    needs: Needs::ScaledNumbers,
    default_grids,
    cost,
    competes,
    saved_as: KnnModel::KIND,
    load: |saved, features, classes| Ok(Box::new(KnnModel::load(saved, features, classes)?)),
};

fn default_grids(shape: &Shape, _: Effort) -> Vec<DefaultGrid> {
    let counts = [101, 75, 51, 35, 25, 19, 15, 11, 9, 7, 5, 3, 1].into_iter();
    let counts = counts.filter(|&k| k == 1 || 3 * k <= shape.rows);
    let counts: Vec<String> = counts.map(|k| k.to_string()).collect();
    vec![DefaultGrid::new(format!("k={} weights=uniform,distance", counts.join(",")))]
}

/// One search of all pairs of rows serves every k. Each candidate then counts its votes.
fn cost(shape: &Shape, all: &[Settings]) -> Result<Cost> {
    let (rows, cells) = (shape.rows as f64, shape.encoded_cells());
    let searching = rows * (6e-10 * rows + 4e-12 * cells) + 2e-8 * cells;
    let voting = 6e-8 * rows * shape.outputs() * all.len() as f64;
    Ok(Cost { seconds: searching + voting, bytes: 24.0 * cells })
}

fn competes(shape: &Shape) -> Competes {
    if shape.encoded_columns > shape.rows {
        Competes::NotHere("there are more features than rows")
    } else {
        Competes::Yes
    }
}

/// Predicts a class by the vote of the `k` nearest training rows, or a value by their mean.
///
/// Rows tied for the last places share those places equally, so the order of the training rows does
/// not matter. Equal votes go to the lowest class.
///
/// ```
/// use nestcv_core::{Context, Dataset, Learner, Model, ndarray::array};
/// use nestcv_learners::Knn;
///
/// let train = Dataset::regression(array![[0.0], [2.0], [9.0]], [10.0, 20.0, 90.0])?;
/// let model = Knn::new(1).fit(&train, &Context::new())?;
/// assert_eq!(model.predict(array![[1.0], [8.0]].view())?.values(), Some(&[15.0, 90.0][..]));
/// # Ok::<(), nestcv_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Knn {
    k: usize,
    weights: Weights,
    distance: Distance,
}

impl Knn {
    /// `k` neighbours by Euclidean distance, with uniform weights.
    pub fn new(k: usize) -> Self {
        Self { k, weights: Weights::Uniform, distance: Distance::Euclidean }
    }

    /// Sets how much each neighbour's vote counts.
    #[must_use]
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights, ..self }
    }

    /// Sets how distance is measured.
    #[must_use]
    pub fn distance(self, distance: Distance) -> Self {
        Self { distance, ..self }
    }

    fn from_settings(settings: &Settings) -> Result<Self> {
        let mut knn = Self::new(5);
        settings.read("k", &mut knn.k)?;
        settings.read("weights", &mut knn.weights)?;
        settings.read("distance", &mut knn.distance)?;
        Ok(knn)
    }

    fn check(&self, train: &Dataset) -> Result<()> {
        self.validate(train.task())?;
        let (k, rows) = (self.k, train.nrows());
        if k > rows {
            let problem = format!("k is {k}, but there are {rows} training rows");
            return Err(Error::setting(problem, format!("use at most {rows}")));
        }
        Ok(())
    }
}

impl Learner for Knn {
    type Model = KnnModel;

    fn fit(&self, train: &Dataset, cx: &Context) -> Result<KnnModel> {
        check_training(train)?;
        self.check(train)?;
        KnnModel::new(self.k, self.weights, self.distance, train, cx)
    }

    fn sweep(
        grid: &[Self],
        train: &Dataset,
        x: ArrayView2<f64>,
        cx: &Context,
        emit: &Emit,
    ) -> Result<()> {
        check_training(train)?;
        check_uncensored(train.task())?;
        check_rows(x, train.ncols())?;
        let mut valid = Vec::new();
        for (position, knn) in grid.iter().enumerate() {
            match knn.check(train) {
                Ok(()) => valid.push(position),
                Err(error) => emit(position, Err(error)),
            }
        }
        valid.sort_by_key(|&position| (grid[position].distance, grid[position].k));
        let rows = train.features().par_view();
        let voters = Voters::new(rows, &Outcomes::of(train.target()));
        let batch = BATCH_CELLS.max(rows.len()) / (x.nrows() * voters.width()).max(1);
        for alike in valid.chunk_by(|&a, &b| grid[a].distance == grid[b].distance) {
            let largest = &grid[alike[alike.len() - 1]];
            let index = Index::new(voters.rows(rows), largest.distance, largest.k, x.nrows(), cx)?;
            for positions in alike.chunks(batch.max(1)) {
                let poll =
                    Poll::new(positions.iter().map(|&at| (grid[at].weights, grid[at].k)), &voters);
                let votes = poll.take(&index, rows, x, cx)?;
                let candidates = positions.par_iter().enumerate();
                candidates.for_each(|(at, &position)| emit(position, Ok(votes.prediction(at))));
            }
        }
        Ok(())
    }

    fn describe(&self) -> Description {
        let k = Param::new("k", self.k).simpler_when(Side::Higher).within(1.0..=f64::INFINITY);
        let weights = match self.weights {
            Weights::Uniform => Param::new("weights", "uniform").worded("equal weights"),
            Weights::Distance => {
                Param::new("weights", "distance").worded("inverse-distance weights")
            }
        };
        let distance = match self.distance {
            Distance::Euclidean => Param::new("distance", "euclidean").worded("Euclidean distance"),
            Distance::Manhattan => Param::new("distance", "manhattan").worded("Manhattan distance"),
        };
        Description::new("knn")
            .known_as(methods::NEAREST_NEIGHBOURS)
            .with(k.worded("{} neighbour(s)"))
            .with(weights)
            .with(distance)
    }

    fn gives_votes(&self) -> bool {
        true
    }

    fn validate(&self, task: Task) -> Result<()> {
        check_uncensored(task)?;
        if self.k == 0 {
            return Err(Error::setting("k is 0", "use at least 1"));
        }
        Ok(())
    }
}

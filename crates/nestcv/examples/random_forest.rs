//! smartcore's random forest competing with built-in learners, under the same loops and checks.

use nestcv::ndarray::Array2;
use nestcv::prelude::*;
use smartcore::ensemble::random_forest_classifier::{
    RandomForestClassifier, RandomForestClassifierParameters,
};
use smartcore::linalg::basic::matrix::DenseMatrix;

#[derive(Clone)]
struct Forest {
    depth: u16,
}

struct Trees(RandomForestClassifier<f64, usize, DenseMatrix<f64>, Vec<usize>>);

impl Learner for Forest {
    type Model = Trees;

    fn fit(&self, train: &Dataset, _: &Context) -> Result<Trees> {
        let settings =
            RandomForestClassifierParameters::default().with_n_trees(20).with_max_depth(self.depth);
        let labels = train.labels()?.to_vec();
        RandomForestClassifier::fit(&matrix(train.x())?, &labels, settings)
            .map(Trees)
            .map_err(Error::foreign)
    }

    fn describe(&self) -> Description {
        let depth = Param::new("depth", f64::from(self.depth)).simpler_when(Side::Lower);
        Description::new("forest").with(depth)
    }

    /// It gives labels alone, so the default metric will be one that needs no more.
    fn output(&self) -> Output {
        Output::Plain
    }
}

impl Model for Trees {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        self.0.predict(&matrix(x)?).map(Prediction::from_labels).map_err(Error::foreign)
    }
}

fn matrix(x: ArrayView2<f64>) -> Result<DenseMatrix<f64>> {
    DenseMatrix::new(x.nrows(), x.ncols(), x.iter().copied().collect(), false)
        .map_err(Error::foreign)
}

fn main() -> Result<()> {
    // The class is whether two features have the same sign, which no linear model can learn.
    let x = Array2::from_shape_fn((120, 3), |(row, j)| (row as f64 * [1.0, 2.3, 4.1][j]).sin());
    let labels: Vec<bool> = x.rows().into_iter().map(|row| row[0] * row[1] > 0.0).collect();
    let data = Dataset::classification(x, labels)?;

    let built_in = Space::grid([Logistic::new(1.0)]).or(Space::grid([15, 5].map(Knn::new)));
    let space = built_in.after(Standardize).or(Space::grid([2, 8].map(|depth| Forest { depth })));
    println!("{}", NestedCv::new(space).outer_folds(5).inner_folds(3).run(&data)?);
    Ok(())
}

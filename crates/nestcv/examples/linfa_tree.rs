//! linfa's decision tree, tuned on two parameters. The winner comes back as linfa's own type.
use linfa::traits::{Fit, Predict};
use ndarray_linfa::{Array1, Array2}; // the version of ndarray that linfa uses
use nestcv::prelude::*;
#[derive(Clone)]
struct Tree(usize, f32);
struct Fitted(linfa_trees::DecisionTree<f64, usize>);
impl Learner for Tree {
    type Model = Fitted;
    fn fit(&self, train: &Dataset, _: &Context) -> Result<Fitted> {
        let data = linfa::Dataset::new(copy(train.x()), Array1::from(train.labels()?.to_vec()));
        let tree = linfa_trees::DecisionTree::params().max_depth(Some(self.0));
        tree.min_weight_leaf(self.1).fit(&data).map(Fitted).map_err(Error::foreign)
    }
    fn describe(&self) -> Description {
        Description::new("tree").with(Param::new("depth", self.0)).with(Param::new("leaf", self.1))
    }
    fn output(&self) -> Output {
        Output::Plain // labels, with no probabilities
    }
}
impl Model for Fitted {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        Ok(Prediction::from_labels(self.0.predict(&copy(x)).to_vec()))
    }
}
fn copy(x: ArrayView2<f64>) -> Array2<f64> {
    Array2::from_shape_fn(x.dim(), |cell| x[cell])
}

fn main() -> Result<()> {
    let x = Array2::from_shape_fn((90, 2), |(row, j)| (row as f64 * [1.0, 2.3][j]).sin());
    let data = Dataset::classification((&x, x.dim()), x.outer_iter().map(|row| row.sum() > 0.0))?;
    let grid = [1, 2, 4].into_iter().flat_map(|depth| [10.0, 2.0].map(|leaf| Tree(depth, leaf)));
    let result = NestedCv::new(Space::grid(grid)).run(&data)?;
    let Fitted(tree) = result.model().model_as().expect("every candidate is a tree");
    println!("{result}\nImportances, from linfa: {:?}", tree.feature_importance());
    Ok(())
}

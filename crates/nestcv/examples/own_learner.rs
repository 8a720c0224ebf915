//! A learner of your own, tuned beside a built-in one: it predicts the mean target of the
//! training rows that lie within a radius.

use nestcv::ndarray::{Array2, ArrayView1};
use nestcv::prelude::*;

#[derive(Clone)]
struct Radius(f64);
struct Nearby(f64, Dataset);

impl Learner for Radius {
    type Model = Nearby;
    fn fit(&self, train: &Dataset, _: &Context) -> Result<Nearby> {
        Ok(Nearby(self.0, train.clone()))
    }
    fn describe(&self) -> Description {
        Description::new("radius").with(Param::new("r", self.0))
    }
}

impl Model for Nearby {
    fn predict(&self, x: ArrayView2<f64>) -> Result<Prediction> {
        let (Self(radius, train), values) = (self, self.1.values()?);
        let mean_near = |query: ArrayView1<f64>| {
            let near =
                |row: &usize| (&train.x().row(*row) - &query).pow2().sum() <= radius * radius;
            let near: Vec<f64> = (0..train.nrows()).filter(near).map(|row| values[row]).collect();
            near.iter().sum::<f64>() / near.len().max(1) as f64
        };
        Ok(Prediction::from_values(x.rows().into_iter().map(mean_near).collect()))
    }
}

fn main() -> Result<()> {
    let x = Array2::from_shape_fn((100, 1), |(row, _)| row as f64 / 10.0);
    let data = Dataset::regression(x.clone(), x.sin() + 0.3 * (x * 97.0).cos())?;
    let space = Space::grid([2.0, 0.5, 0.1].map(Radius)).or(Space::grid([Ridge::new(1.0)]));
    println!("{}", NestedCv::new(space).run(&data)?);
    Ok(())
}

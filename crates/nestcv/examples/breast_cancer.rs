//! Tunes an SVM on the Wisconsin breast cancer data, and reports a score that can be defended.
//!
//! Run it from the repository's root: `cargo run --release -p nestcv --example breast_cancer`.

use nestcv::ndarray::Array2;
use nestcv::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut cells, mut labels) = (Vec::new(), Vec::new());
    for row in csv::Reader::from_path("data/breast-cancer.csv")?.deserialize() {
        let (measurements, diagnosis): ([f64; 30], String) = row?;
        cells.push(measurements);
        labels.push(diagnosis);
    }
    let data = Dataset::classification(Array2::from(cells), labels)?;

    let space = Space::grid(Svc::rbf().grid(&[0.1, 1.0, 10.0, 100.0], &[0.001, 0.01, 0.1]));
    let result = NestedCv::new(space)
        .metric(Accuracy)
        .outer(KFold::new(5).seed(2))
        .inner(KFold::new(5).seed(1))
        .run(&data)?;
    println!("{result}");
    Ok(())
}

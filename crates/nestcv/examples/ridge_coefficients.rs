//! The penalty, coefficients and intercept of the winning ridge.

use nestcv::prelude::*;

fn main() -> Result<()> {
    let (mut rows, mut yields) = (Vec::new(), Vec::new());
    for plot in 0..80 {
        let [rain, sun, noise] = [1.0, 2.3, 4.1].map(|pace| (pace * plot as f32).sin());
        rows.push(vec![rain, sun]);
        yields.push(5.0 + 2.0 * rain - sun + 0.3 * noise);
    }
    let data = Dataset::regression(rows, &yields)?.with_names(["rain", "sun"])?;

    let ridges = [1.0, 0.1, 0.01, 0.001].map(|share| Ridge::new(Amount::Relative(share)));
    let result = NestedCv::new(Space::grid(ridges)).keep_fold_models().run(&data)?;

    let winner = result.model();
    let ridge: &LinearModel = winner.model_as().expect("every candidate is a ridge");
    let alpha = ridge.resolved("alpha").expect("it was fitted here");
    println!("{}, which came to {alpha:.4}", result.flat.chosen);
    println!("intercept: {:.3}", ridge.intercepts()[0]);
    // With steps, the coefficients are those of the columns that the steps give.
    let coefficients = ridge.coefficients().expect("it is linear");
    for (column, coefficient) in winner.model_columns().iter().zip(coefficients) {
        println!("{}: {coefficient:.3}", column.name);
    }
    for (fold, pipeline) in result.fold_models().iter().enumerate() {
        println!("fold {fold}: {:.3}", pipeline.model().coefficients().expect("it is linear"));
    }
    Ok(())
}

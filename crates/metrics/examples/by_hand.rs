//! Nested cross-validation with `nestcv-folds` and `nestcv-metrics` alone. The model predicts the
//! mean of the target within bins of one feature, and the inner loop chooses their width.
//!
//! Run with `cargo run -p nestcv-metrics --example by_hand`.

use nestcv_folds::{KFold, Rows, Splitter};
use nestcv_metrics::{Metric, Result, Rmse};

type Point = (f64, f64);

fn error(width: f64, train: &[Point], test: &[Point]) -> Result<f64> {
    let predict = |&(at, _): &Point| {
        let bin = train.iter().filter(|(x, _)| (x / width).floor() == (at / width).floor());
        bin.clone().map(|(_, y)| y).sum::<f64>() / bin.count().max(1) as f64
    };
    let truth: Vec<f64> = test.iter().map(|&(_, y)| y).collect();
    Rmse.of_values(&truth, &test.iter().map(predict).collect::<Vec<_>>())
}

fn cross_validate(all: &[Point], grade: impl Fn(&[Point], &[Point]) -> Result<f64>) -> Result<f64> {
    let pick = |rows: &[usize]| rows.iter().map(|&row| all[row]).collect::<Vec<_>>();
    let splits = KFold::new(5).split(&Rows::new(all.len()))?;
    splits.iter().map(|split| Ok(grade(&pick(&split.train), &pick(&split.test))? / 5.0)).sum()
}

fn main() -> Result<()> {
    let xs = (0..200).map(|row| f64::from(row) / 20.0);
    let points: Vec<Point> = xs.map(|x| (x, x.sin() + 0.3 * (x * 97.0).cos())).collect();
    let nested = cross_validate(&points, |train, test| {
        let mut best = (f64::INFINITY, 0.0);
        for width in [2.0, 0.5, 0.1] {
            let inner = cross_validate(train, |train, test| error(width, train, test))?;
            best = if inner < best.0 { (inner, width) } else { best };
        }
        error(best.1, train, test)
    })?;
    println!("nested rmse: {nested:.3}");
    Ok(())
}

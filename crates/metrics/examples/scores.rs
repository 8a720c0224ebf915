//! Scores predictions that were made elsewhere.
//!
//! Run with `cargo run -p nestcv-metrics --example scores`.

use nestcv_metrics::{BalancedAccuracy, Metric, Result, Rmse, RocAuc, by_name};

fn main() -> Result<()> {
    let relapsed = [false, true, false, true, true, false];
    let risk = [0.1, 0.8, 0.6, 0.55, 0.9, 0.3];
    for name in ["roc_auc", "log_loss", "recall", "specificity"] {
        println!("{name}: {:.3}", by_name(name)?.of_probabilities(&relapsed, &risk)?);
    }

    let (seen, guessed) = (["oak", "elm", "ash", "oak"], ["oak", "elm", "oak", "oak"]);
    println!("balanced_accuracy: {:.3}", BalancedAccuracy.of_labels(&seen, &guessed)?);
    println!("rmse: {:.3}", Rmse.of_values(&[2.0, 3.5, 5.0], &[2.5, 3.0, 5.0])?);

    if let Err(error) = RocAuc.of_probabilities(&[false, false], &[0.2, 0.4]) {
        println!("{error}");
    }
    Ok(())
}

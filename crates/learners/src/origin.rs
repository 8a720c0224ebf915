//! Points to measure rows and values from.

use ndarray::ArrayView1;
use nestcv_core::Features;

/// An origin inside the data, from which distances keep their digits: each column's median over a
/// few rows. Unlike the mean, it is not dragged away by one wild cell.
pub(crate) fn central_origin(features: &Features) -> Vec<f64> {
    const SAMPLE: usize = 5;
    let rows: [usize; SAMPLE] = std::array::from_fn(|i| i * features.nrows() / SAMPLE);
    let sample = features.subset(&rows).into_array();
    let median = |column: ArrayView1<f64>| {
        let mut cells: [f64; SAMPLE] = std::array::from_fn(|i| column[i]);
        cells.sort_unstable_by(f64::total_cmp);
        cells[SAMPLE / 2]
    };
    sample.columns().into_iter().map(median).collect()
}

/// The mean, summed as distances from the first value. A large offset then costs no digits, and the
/// mean of equal values is exact.
pub(crate) fn exact_mean(values: &[f64]) -> f64 {
    values[0] + values.iter().map(|value| value - values[0]).sum::<f64>() / values.len() as f64
}

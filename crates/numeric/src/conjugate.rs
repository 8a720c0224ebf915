//! Minimises `slope·s + s·As / 2` by preconditioned conjugate gradients (Hestenes and Stiefel,
//! 1952).

use crate::vectors::{add_scaled, dot};

/// When the steps end.
#[derive(Clone, Copy, Debug)]
pub struct Stopping {
    /// The share of the first squared slope that may be left.
    pub reduction: f64,
    /// The number of steps after which it gives up.
    pub most_steps: usize,
}

/// The `s` that was reached, and whether its slope has the reduction. `times` multiplies by `A`.
/// `precondition` multiplies a vector by a rough inverse of `A`, such as one over its diagonal. A
/// variable that it sets to 0 stays at 0.
pub fn minimize<E>(
    mut slope: Vec<f64>,
    precondition: impl Fn(&mut [f64]),
    mut times: impl FnMut(&[f64]) -> Vec<f64>,
    effort: Stopping,
    check_cancelled: impl Fn() -> Result<(), E>,
) -> Result<(Vec<f64>, bool), E> {
    let [mut step, mut direction, mut downhill] = [(); 3].map(|()| vec![0.0; slope.len()]);
    let (mut first, mut last) = (None, f64::INFINITY);
    for _ in 0..effort.most_steps {
        check_cancelled()?;
        downhill.iter_mut().zip(&slope).for_each(|(to, slope)| *to = -slope);
        precondition(&mut downhill);
        let size = -dot(&downhill, &slope);
        if size.abs() <= effort.reduction * *first.get_or_insert(size) {
            return Ok((step, size.is_finite()));
        }
        direction.iter_mut().zip(&downhill).for_each(|(old, new)| *old = new + size / last * *old);
        let product = times(&direction);
        let curvature = dot(&direction, &product);
        if curvature <= 0.0 {
            break;
        }
        add_scaled(&mut step, size / curvature, &direction);
        add_scaled(&mut slope, size / curvature, &product);
        last = size;
    }
    Ok((step, false))
}

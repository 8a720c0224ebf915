//! The kernels, as values for predicting and as distances for solving.
//!
//! The kernel distance of two rows is here `(K(a, a) + K(b, b)) / 2 - K(a, b)`, half their squared
//! distance in the kernel's space. For weights that sum to zero, its negative gives the same
//! objective as the kernel does. It has no large common part to waste single precision on, and it
//! does not underflow.

use nestcv_core::Value;
use nestcv_core::catalog::{FromValue, one_of};
use nestcv_numeric::exp::{exp, saturate};
use nestcv_numeric::vectorized;
use serde::{Deserialize, Serialize};

/// How a support vector machine compares two rows `a` and `b`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kernel {
    /// `exp(-gamma |a - b|²)`.
    #[default]
    Rbf,
    /// `a·b`.
    Linear,
    /// `(gamma a·b + coef0)^degree`.
    Poly,
}

impl FromValue for Kernel {
    const WANTED: &str = "rbf, linear or poly";

    fn from_value(value: &Value) -> Option<Self> {
        one_of(value, [("rbf", Self::Rbf), ("linear", Self::Linear), ("poly", Self::Poly)])
    }
}

impl Kernel {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Rbf => "rbf",
            Self::Linear => "linear",
            Self::Poly => "poly",
        }
    }
}

/// A kernel with its parameters worked out.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum KernelFunction {
    Rbf { gamma: f64 },
    Linear,
    Poly { gamma: f64, coef0: f64, degree: u32 },
}

/// The rows that are predicted together.
pub(super) const LANES: usize = 16;

/// A number for each of the rows that are predicted together.
pub(super) type Lanes = [f64; LANES];

impl KernelFunction {
    /// Whether moving the origin leaves the fitted model the same.
    pub(super) fn ignores_origin(self) -> bool {
        !matches!(self, Self::Poly { .. })
    }

    /// Whether its matrix can have negative eigenvalues, and the dual therefore local optima.
    pub(super) fn is_indefinite(self) -> bool {
        matches!(self, Self::Poly { coef0, degree, .. } if coef0 < 0.0 && degree > 1)
    }

    /// The kernel of a row with itself, given its squared norm.
    pub(super) fn diagonal(self, norm: f64) -> f64 {
        match self {
            Self::Rbf { .. } => 1.0,
            _ => self.arguments([norm], norm, &[norm])[0],
        }
    }

    /// The kernel of each of some rows with each of the queries, given their dot `products` and
    /// squared norms.
    #[inline(always)]
    pub(super) fn values(
        self,
        products: impl Fn(usize) -> Lanes,
        norms: &[f64],
        query_norms: &Lanes,
        values: &mut [Lanes],
    ) {
        for (row, (values, &norm)) in values.iter_mut().zip(norms).enumerate() {
            *values = self.arguments(products(row), norm, query_norms);
        }
        // A loop of its own is short enough for the processor to overlap its turns.
        if let Self::Rbf { .. } = self {
            for value in values.as_flattened_mut() {
                *value = exp(*value);
            }
        }
    }

    /// The kernel of one row with several, but for the RBF kernel's exponential.
    #[inline(always)]
    fn arguments<const N: usize>(
        self,
        mut products: [f64; N],
        norm: f64,
        norms: &[f64; N],
    ) -> [f64; N] {
        match self {
            Self::Rbf { gamma } => {
                for (cell, other) in products.iter_mut().zip(norms) {
                    let distance = norm + other - 2.0 * *cell;
                    *cell = -gamma * if distance > 0.0 { distance } else { 0.0 };
                }
                products
            }
            Self::Linear => products,
            Self::Poly { gamma, coef0, degree } => {
                products.iter_mut().for_each(|cell| *cell = gamma * *cell + coef0);
                power(products, degree)
            }
        }
    }

    /// Turns the squared distances of row `own`, in multiples of `unit`, into its kernel distances.
    pub(super) fn to_kernel_distances(
        self,
        cells: &mut [f32],
        unit: f64,
        own: usize,
        norms: &Norms,
    ) {
        match self {
            Self::Rbf { gamma } => saturate(cells, ((gamma * unit) as f32).max(f32::MIN_POSITIVE)),
            Self::Linear => cells.iter_mut().for_each(|cell| *cell *= (unit / 2.0) as f32),
            Self::Poly { .. } => vectorized(
                #[inline(always)]
                || self.to_poly_distances(cells, unit, own, norms),
            ),
        }
    }

    #[inline(always)]
    fn to_poly_distances(self, cells: &mut [f32], unit: f64, own: usize, norms: &Norms) {
        assert!(cells.len().is_multiple_of(LANES), "the cells are not whole vectors");
        let (norm, diagonal) = (norms.plain[own], norms.diagonal[own]);
        let others = norms.plain.as_chunks().0.iter().zip(norms.diagonal.as_chunks::<LANES>().0);
        for (cells, (others, diagonals)) in cells.as_chunks_mut::<LANES>().0.iter_mut().zip(others)
        {
            let mut products: Lanes = *others;
            for (product, &cell) in products.iter_mut().zip(&*cells) {
                *product = (norm + *product - unit * f64::from(cell)) / 2.0;
            }
            let values = self.arguments(products, norm, others);
            for lane in 0..LANES {
                cells[lane] = ((diagonal + diagonals[lane]) / 2.0 - values[lane]) as f32;
            }
        }
    }
}

/// The squared norms of some rows, padded like a row of their table.
pub(super) struct Norms {
    plain: Vec<f64>,
    /// In the kernel's space.
    pub(super) diagonal: Vec<f64>,
}

impl Norms {
    pub(super) fn new(function: KernelFunction, mut plain: Vec<f64>) -> Self {
        plain.resize(plain.len().next_multiple_of(LANES), 0.0);
        Self { diagonal: plain.iter().map(|&norm| function.diagonal(norm)).collect(), plain }
    }
}

/// `powi` by squaring, in a form that vectorises.
#[inline(always)]
fn power<const N: usize>(mut bases: [f64; N], mut exponent: u32) -> [f64; N] {
    let mut powers = [1.0; N];
    while exponent > 0 {
        if exponent % 2 == 1 {
            powers.iter_mut().zip(&bases).for_each(|(power, base)| *power *= base);
        }
        bases.iter_mut().for_each(|base| *base *= *base);
        exponent /= 2;
    }
    powers
}

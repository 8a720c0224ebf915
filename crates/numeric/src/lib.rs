//! Linear algebra and vector code that the nestcv solvers share. It knows nothing of datasets or
//! learners, and changes freely between releases.

pub mod cholesky;
pub mod conjugate;
pub mod exp;
pub mod lanczos;
pub mod linalg;
pub mod order;
pub mod padded;
mod pages;
mod real;
mod simd;
pub mod slices;
pub mod span;
pub mod sparse;
pub mod vectors;

pub use pages::{prefer_huge_pages, prefetch};
pub use real::Real;
pub use simd::{at_every_width, dispatch, lanes, vectorized};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

//! Runs the Rust examples of every release as doctests. See the README beside this crate.

#[cfg(doctest)]
#[doc = include_str!("../0.1.0/rust.md")]
struct Release0_1_0;

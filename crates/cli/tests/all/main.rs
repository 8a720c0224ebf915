//! Tests of the real `nestcv` program.

mod audit;
mod classes;
mod common;
mod covariates;
mod evaluate;
mod folder;
mod format_1;
mod options;
mod outputs;
mod predict;
mod refusals;
mod released;
mod resume;
mod samples;
mod subgroups;
mod survival;
mod tables;
mod threshold;
#[cfg(unix)]
mod unix;

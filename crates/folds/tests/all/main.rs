//! Tests of the splitters through their public interface.

mod designs;
mod properties;
mod refusals;
mod scikit_learn;

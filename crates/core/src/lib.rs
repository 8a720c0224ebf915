//! Datasets, predictions and the traits that the nestcv crates share.

//! Preprocessing steps that are fitted inside each cross-validation fold.

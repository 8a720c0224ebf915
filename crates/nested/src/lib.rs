//! The nested cross-validation procedure, its design check and its statistics.

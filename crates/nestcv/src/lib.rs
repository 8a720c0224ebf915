//! Fast, leak-proof nested cross-validation.

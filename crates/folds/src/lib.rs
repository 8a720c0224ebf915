//! Cross-validation splitters that give scikit-learn's folds for the same seed.

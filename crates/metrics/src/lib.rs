//! Classification and regression scores that are never NaN.

//! Linear models, nearest neighbours and SVMs that share work across a grid.

//! Grid and random search over competing model families.

//! Checks and descriptions of the parameters that all tree learners have.

use nestcv_core::limits::Limit;
use nestcv_core::{Error, Param, Result, Side, Value};

pub(super) const TREES: Limit =
    Limit { most: 100_000, unit: "trees", remedy: "use fewer; 500 is usual" };

pub(super) fn require_at_least(name: &str, count: usize, least: usize) -> Result<()> {
    if count < least {
        return Err(Error::setting(format!("{name} is {count}"), format!("use at least {least}")));
    }
    Ok(())
}

/// A limit on a tree's size, which can be lifted.
pub(super) fn limit_param(name: &str, limit: Option<usize>, least: u32) -> Param {
    let value = limit.map_or(Value::from("none"), Value::from);
    Param::new(name, value).simpler_when(Side::Lower).within(f64::from(least)..=f64::INFINITY)
}

/// Its range holds no other seed, so that nobody is told to try more of them.
pub(super) fn seed_param(seed: u64) -> Param {
    let seed = seed as f64;
    Param::new("seed", seed).within(seed..=seed)
}

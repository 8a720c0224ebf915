/// The rough cost of a sweep. It decides which default grids a table can afford, and lets a run
/// say how long it will take. It is a formula of the table's shape, never a measurement, so the
/// defaults are the same on every machine.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// The time on one core of a recent processor.
    pub seconds: f64,
    /// The most memory that it holds at once, beyond the table.
    pub bytes: f64,
}

impl Cost {
    /// The cost of this work and then the `next`.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        Self { seconds: self.seconds + next.seconds, bytes: self.bytes.max(next.bytes) }
    }
}

/// How large a default grid is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// The cheapest that is still worth trying.
    Least,
    /// One that gives up a little for much less time.
    Reduced,
    /// The best.
    Full,
}

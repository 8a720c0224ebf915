//! The variables of the dual problem.

/// A row's weight and its bounds.
#[derive(Clone, Copy, Default)]
pub(super) struct Weight {
    pub(super) value: f64,
    lower: f64,
    upper: f64,
}

impl Weight {
    /// A weight of `value`, or at the bound that it is within rounding of.
    #[inline(always)]
    pub(super) fn new(value: f64, (lower, upper): (f64, f64)) -> Self {
        let mut weight = Self { value: 0.0, lower, upper };
        weight.move_towards(if value > 0.0 { upper } else { lower }, value);
        weight
    }

    pub(super) fn width(self) -> f64 {
        self.upper - self.lower
    }

    /// How far it can rise before its slope changes.
    #[inline(always)]
    pub(super) fn ceiling(self) -> f64 {
        if self.value < 0.0 { 0.0 } else { self.upper }
    }

    /// How far it can fall before its slope changes.
    #[inline(always)]
    pub(super) fn floor(self) -> f64 {
        if self.value > 0.0 { 0.0 } else { self.lower }
    }

    /// What is taken off the residual to give the objective's slope above this weight.
    #[inline(always)]
    pub(super) fn rising_cost(self, epsilon: f64) -> f64 {
        let cost = if self.value < 0.0 { -epsilon } else { epsilon };
        if self.value < self.upper { cost } else { f64::INFINITY }
    }

    /// The same for the slope below it.
    #[inline(always)]
    pub(super) fn falling_cost(self, epsilon: f64) -> f64 {
        let cost = if self.value > 0.0 { epsilon } else { -epsilon };
        if self.value > self.lower { cost } else { f64::NEG_INFINITY }
    }

    /// Adds `change`, landing exactly on `limit` if only rounding would keep it away.
    #[inline(always)]
    pub(super) fn move_towards(&mut self, limit: f64, change: f64) {
        let arrives = (limit - self.value).abs() <= change.abs() * (1.0 + 1e-12);
        self.value = if arrives { limit } else { self.value + change };
    }

    /// Whether it can move either way at the same slope.
    #[inline(always)]
    pub(super) fn is_free(self) -> bool {
        (self.value != 0.0) & (self.lower < self.value) & (self.value < self.upper)
    }
}

/// The rows whose weights moved, and by how much.
pub(super) struct Changes {
    pub(super) rows: Vec<usize>,
    pub(super) amounts: Vec<f64>,
}

impl Changes {
    /// Keeps the amounts that are not zero.
    pub(super) fn of(all: impl ExactSizeIterator<Item = (usize, f64)>) -> Self {
        let (mut rows, mut amounts, mut kept) = (vec![0; all.len()], vec![0.0; all.len()], 0);
        for change in all {
            // No branch, because it could not be predicted.
            (rows[kept], amounts[kept]) = change;
            kept += usize::from(change.1 != 0.0);
        }
        rows.truncate(kept);
        amounts.truncate(kept);
        Self { rows, amounts }
    }
}

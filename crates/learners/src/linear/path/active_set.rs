//! Minimises the loss's quadratic model plus `l1 |w|₁ + l2 |w|² / 2`, which is one proximal Newton
//! step, by the active-set method (Osborne, Presnell and Turlach, 2000).
//!
//! While no coefficient changes sign the L1 penalty is linear, so one Cholesky solve finds the
//! minimum of the quadratic model, however correlated the columns are. A coefficient that reaches 0
//! on the way leaves the factor, and the step goes on without it.

use nestcv_core::Result;
use nestcv_numeric::cholesky::Cholesky;

use super::loss::{Loss, Point};
use super::penalty::Penalty;
use super::problem::{Problem, breakdown};
use super::working_set::{Moving, WorkingSet, keep_largest};

/// The factored Hessian of the variables that are away from 0, kept from step to step.
pub(super) struct ActiveSet {
    /// The factor's variables, by their places in the working set.
    members: Vec<usize>,
    factor: Cholesky,
    /// The point and the L2 penalty at which the Hessian is taken.
    anchor: Option<(Point, f64)>,
    /// The steps since the anchor was set that a newer one might have saved.
    age: usize,
}

impl ActiveSet {
    pub(super) fn new() -> Self {
        Self { members: Vec::new(), factor: Cholesky::default(), anchor: None, age: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.members.clear();
        self.factor.clear();
        (self.anchor, self.age) = (None, 0);
    }

    /// Follows the working set as it shrinks to the variables that are `kept`, adding its own.
    pub(super) fn renumber(&mut self, kept: &mut [bool]) {
        self.members.iter().for_each(|&place| kept[place] = true);
        let places: Vec<_> = (0..kept.len()).filter(|&place| kept[place]).collect();
        for member in &mut self.members {
            *member = places.partition_point(|place| place < member);
        }
    }

    /// The values of the working set after one step, when `steps` were taken at this penalty.
    pub(super) fn minimize(
        &mut self,
        problem: &Problem,
        set: &WorkingSet,
        moving: &Moving,
        penalty: Penalty,
        steps: usize,
    ) -> Result<Vec<f64>> {
        let stiffening = self.update(problem, set, moving, penalty, steps)?;
        let mut values = set.values.clone();
        // For each member, the side of 0 that it must stay on, if any, and the way downhill.
        let (mut sides, mut pulls): (Vec<f64>, Vec<f64>) = (self.members.iter())
            .map(|&i| {
                let Penalty { l1, l2 } = problem.penalty_on(set.variables[i], penalty);
                let slope = set.point.gradient[i] + l2 * values[i];
                let side = if values[i] == 0.0 { -slope.signum() } else { values[i].signum() };
                (if l1 > 0.0 { side } else { 0.0 }, -(slope + l1 * side) / stiffening)
            })
            .unzip();
        loop {
            problem.cx.check()?;
            let mut step = pulls.clone();
            self.factor.solve(&mut step);
            let share_to_zero = |k: usize| {
                let nears_zero = sides[k] * step[k] < 0.0;
                if nears_zero { -values[self.members[k]] / step[k] } else { f64::INFINITY }
            };
            let reaches: Vec<f64> = (0..step.len()).map(share_to_zero).collect();
            let share = reaches.iter().copied().fold(1.0, f64::min);
            for k in (0..step.len()).rev() {
                values[self.members[k]] += share * step[k];
                pulls[k] *= 1.0 - share;
                if reaches[k] <= share {
                    values[self.members.remove(k)] = 0.0;
                    self.factor.remove(k).map_err(breakdown)?;
                    sides.remove(k);
                    pulls.remove(k);
                }
            }
            if share == 1.0 {
                return Ok(values);
            }
        }
    }

    /// Makes the factor cover the free variables and the strongest entering ones. Returns by what
    /// factor the loss's curvature has grown since the anchor.
    fn update(
        &mut self,
        problem: &Problem,
        set: &WorkingSet,
        moving: &Moving,
        penalty: Penalty,
        steps: usize,
    ) -> Result<f64> {
        if let Some((anchor, l2)) = &self.anchor {
            // An old Hessian costs steps. It is renewed once they have taken as long as that does.
            let is_exact = matches!(problem.loss, Loss::Squares(_)) && *l2 == penalty.l2;
            let far = |now: f64, then: f64| now > 2.0 * then || then > 2.0 * now;
            let is_far = far(set.point.curvature, anchor.curvature) || far(penalty.l2, *l2);
            if is_far || (!is_exact && self.age >= (self.members.len() / 8).max(1)) {
                self.clear();
            }
        }
        // Cox's Hessian is dear, and even a new one leaves about three steps to take.
        if steps >= 3 || !matches!(problem.loss, Loss::Cox(_)) {
            self.age += 1;
        }
        let (anchor, l2) = self.anchor.get_or_insert_with(|| (set.point.clone(), penalty.l2));

        let mut entering = moving.entering.clone();
        keep_largest(&mut entering, 6 + moving.free.len() / 8);
        let mut is_member = vec![false; set.values.len()];
        self.members.iter().for_each(|&place| is_member[place] = true);
        let known = self.members.len();
        let wanted = moving.free.iter().copied().chain(entering.iter().map(|&(place, _)| place));
        self.members.extend(wanted.filter(|&place| !is_member[place]));
        if self.members.len() > known {
            let variables: Vec<_> = self.members.iter().map(|&i| set.variables[i]).collect();
            let mut rows = problem.hessian(anchor, &variables, known)?;
            for (i, &variable) in variables.iter().enumerate().skip(known) {
                rows[[i - known, i]] +=
                    problem.penalty_on(variable, Penalty { l2: *l2, ..penalty }).l2;
            }
            self.factor.extend(rows.view()).map_err(breakdown)?;
        }
        Ok(set.point.curvature / anchor.curvature)
    }
}

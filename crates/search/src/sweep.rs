//! Every candidate of a space on one fold, with whatever they have in common done once.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexMap;
use nestcv_core::{
    AnyLearner, AnyStep, ColumnRole, Context, Dataset, Emit, Error, ErrorKind, Features, Learner,
    Mapping, Prediction, Result, Transform,
};
use rayon::prelude::*;

use crate::Space;
use crate::censoring::{censoring_of, with_censoring};
use crate::confounds::ConfoundRemoval;
use crate::unoptimised::warn_if_slow;

impl Space {
    /// Fits every candidate on `train` and emits, once each, its prediction for `x` or why it
    /// failed. It fails as a whole only when cancelled, or when a sweep emits a candidate that it
    /// was not given, since the rest may then have been given each other's predictions. Any
    /// confounds are removed first, as measured on `train`.
    pub fn sweep(&self, train: &Dataset, x: &Features, cx: &Context, emit: &Emit) -> Result<()> {
        if train.features().has(ColumnRole::Confound) {
            let (removal, adjusted) = ConfoundRemoval::fit(train.features(), cx)?;
            return self.sweep(&train.with_features(adjusted)?, &removal.apply(x)?, cx, emit);
        }
        let all: Vec<usize> = (0..self.recipes.len()).collect();
        let emitted = all.iter().map(|_| AtomicBool::new(false)).collect();
        let censoring = censoring_of(train.target());
        let emit = &|candidate, outcome: Result<Prediction>| {
            emit(
                candidate,
                outcome.map(|prediction| with_censoring(prediction, censoring.as_ref())),
            );
        };
        let sweep = Sweep { space: self, cx, emit, emitted, fault: OnceLock::new() };
        warn_if_slow(|| sweep.run(&all, 0, train, x));
        cx.check()?;
        sweep.fault.into_inner().map_or(Ok(()), Err)
    }
}

struct Sweep<'a> {
    space: &'a Space,
    cx: &'a Context,
    emit: &'a Emit<'a>,
    emitted: Vec<AtomicBool>,
    fault: OnceLock<Error>,
}

impl Sweep<'_> {
    /// Carries on with `candidates`, whose first `depth` steps have made `train` and `x`.
    fn run(&self, candidates: &[usize], depth: usize, train: &Dataset, x: &Features) {
        let next_grid = |candidate: usize| {
            let recipe = &self.space.recipes[candidate];
            recipe.steps.get(depth).map_or(recipe.learner.grid_id(), |step| step.grid_id())
        };
        let branches: Vec<_> = grouped(candidates, next_grid).into_values().collect();
        branches.par_iter().for_each(|branch| {
            let ended = self.cx.check().and_then(|()| {
                if depth < self.space.recipes[branch[0]].steps.len() {
                    self.run_steps(branch, depth, train, x)
                } else {
                    self.run_learners(branch, train, x)
                }
            });
            if let Err(error) = &ended
                && error.kind() == ErrorKind::FaultySweep
            {
                self.fault.get_or_init(|| error.clone());
            }
            let skipped = || Error::fit("the sweep skipped it", "emit every candidate once");
            self.fail(branch, &ended.err().unwrap_or_else(skipped));
        });
    }

    fn run_steps(
        &self,
        branch: &[usize],
        depth: usize,
        train: &Dataset,
        x: &Features,
    ) -> Result<()> {
        let step = |candidate: usize| &self.space.recipes[candidate].steps[depth];
        // The candidates that come after each setting of the step.
        let users = grouped(branch, |candidate| step(candidate).index());
        let settings: Vec<AnyStep> = users.values().map(|users| step(users[0]).clone()).collect();
        let prepare = |mapping: Box<dyn Mapping>| {
            Ok((train.with_features(mapping.apply(train.features())?)?, mapping.apply(x)?))
        };
        AnyStep::sweep(&settings, train, self.cx, &mut |setting, mapping| {
            let users = &users[setting];
            match mapping.and_then(prepare) {
                Ok((train, x)) => self.run(users, depth + 1, &train, &x),
                Err(error) => self.fail(users, &error),
            }
        })
    }

    fn run_learners(&self, branch: &[usize], train: &Dataset, x: &Features) -> Result<()> {
        let learner = |&candidate: &usize| self.space.recipes[candidate].learner.clone();
        let learners: Vec<AnyLearner> = branch.iter().map(learner).collect();
        let emit = |position: usize, outcome| self.emit_once(branch[position], || outcome);
        AnyLearner::sweep_features(&learners, train, x, self.cx, &emit)
    }

    /// Fails those of `candidates` that have not been emitted.
    fn fail(&self, candidates: &[usize], error: &Error) {
        for &candidate in candidates {
            self.emit_once(candidate, || Err(error.clone()));
        }
    }

    fn emit_once(&self, candidate: usize, outcome: impl FnOnce() -> Result<Prediction>) {
        if !self.emitted[candidate].swap(true, Ordering::Relaxed) {
            (self.emit)(candidate, outcome());
            self.cx.advance(1);
        }
    }
}

/// The candidates that have each key, in order of first appearance.
pub(crate) fn grouped<K: std::hash::Hash + Eq>(
    candidates: &[usize],
    key: impl Fn(usize) -> K,
) -> IndexMap<K, Vec<usize>> {
    let mut groups: IndexMap<K, Vec<usize>> = IndexMap::new();
    for &candidate in candidates {
        groups.entry(key(candidate)).or_default().push(candidate);
    }
    groups
}

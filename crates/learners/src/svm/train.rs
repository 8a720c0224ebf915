//! Fits many candidates on one training set, sharing what they have in common.
//!
//! Distances serve every kernel, a kernel's table serve every C, and each C starts from the
//! solution for the one below. Kernels and pairs of classes are independent tasks.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Mutex;

use ndarray::ArrayView2;
use nestcv_core::{Context, Dataset, Emit, Result, Target};
use nestcv_numeric::padded::Padded;
use rayon::prelude::*;

use super::dual::Budget;
use super::kernel::KernelFunction;
use super::model::{Basis, DualSolution, Machine, SvmModel, pairs};
use super::points::{BLOCK, Points, grain};
use super::smo::MOST_ROWS;
use super::solver::{Geometry, Memory, Solver};
use crate::input::check_rows;
use crate::origin::central_origin;
use crate::output::classes_seen;

/// The bytes of solutions and scores that a sweep holds before it emits them.
const BATCH_BYTES: usize = 32 << 20;

/// A candidate, with its relative amounts worked out for one training set.
pub(super) struct Candidate {
    pub(super) kernel: KernelFunction,
    /// C times the weight of each class, or C alone for regression.
    pub(super) bounds: Vec<f64>,
    pub(super) epsilon: f64,
    pub(super) budget: Budget,
    pub(super) cache_bytes: usize,
}

impl Candidate {
    /// Puts candidates that share work side by side, each after its best start.
    fn order(&self, other: &Self) -> Ordering {
        let key = |c: &Self| {
            // Rounded, so that one set of class weights has one balance whatever C is.
            let balance = (c.bounds[0] / c.bounds.iter().sum::<f64>()) as f32;
            (c.cache_bytes, c.kernel, -c.epsilon, balance, c.bounds[0])
        };
        key(self).partial_cmp(&key(other)).unwrap_or(Ordering::Equal)
    }
}

pub(super) fn fit(candidate: &Candidate, train: &Dataset, cx: &Context) -> Result<SvmModel> {
    let trainer = Trainer::new(train, &[candidate], cx)?;
    let solution = trainer.solve(&[candidate], cx).remove(0)?;
    Ok(SvmModel::new(trainer.basis, solution))
}

pub(super) fn sweep(
    grid: impl Iterator<Item = Result<Candidate>>,
    train: &Dataset,
    x: ArrayView2<f64>,
    cx: &Context,
    emit: &Emit,
) -> Result<()> {
    check_rows(x, train.ncols())?;
    let mut valid = Vec::new();
    for (index, candidate) in grid.enumerate() {
        match candidate {
            Ok(candidate) => valid.push((index, candidate)),
            Err(error) => emit(index, Err(error)),
        }
    }
    valid.sort_by(|(_, a), (_, b)| a.order(b));
    let arrangement = |c: &Candidate| (c.cache_bytes, c.kernel.ignores_origin());
    for group in valid.chunk_by(|(_, a), (_, b)| arrangement(a) == arrangement(b)) {
        let candidates: Vec<&Candidate> = group.iter().map(|(_, candidate)| candidate).collect();
        let trainer = Trainer::new(train, &candidates, cx)?;
        let classes = trainer.classes.len();
        let bytes = 16 * classes * (train.nrows() + x.nrows() + 4 * classes);
        let size = (BATCH_BYTES / bytes).max(1);
        for (batch, candidates) in group.chunks(size).zip(candidates.chunks(size)) {
            let outcomes = trainer.solve(candidates, cx);
            cx.check()?;
            let (mut indices, mut solutions) = (Vec::new(), Vec::new());
            for (&(index, _), outcome) in batch.iter().zip(outcomes) {
                match outcome {
                    Ok(solution) => {
                        indices.push(index);
                        solutions.push(solution);
                    }
                    Err(error) => emit(index, Err(error)),
                }
            }
            if !solutions.is_empty() {
                // Copying the rows that carry weight pays only if it leaves out many.
                let support = trainer.basis.support(&solutions);
                let narrowed = (4 * support.len() < 3 * train.nrows())
                    .then(|| trainer.basis.narrowed(&support, &mut solutions));
                let basis = narrowed.as_ref().unwrap_or(&trainer.basis);
                let predictions = basis.predict(&solutions, x, cx)?;
                for (index, prediction) in indices.into_iter().zip(predictions) {
                    emit(index, prediction);
                }
            }
        }
    }
    Ok(())
}

/// A training set, arranged for candidates with the same origin and cache size.
struct Trainer<'a> {
    /// The rows, sorted by class.
    basis: Basis,
    /// Each class that has rows, and where they are. Regression has one.
    classes: Vec<(usize, Range<usize>)>,
    /// Each row's target, for regression.
    values: Option<&'a [f64]>,
    /// All squared distances, if they fit the cache and are needed more than once.
    distances: Option<Padded>,
    /// What distances are multiples of.
    unit: f64,
    /// The most rows whose kernel distances fit the cache.
    capacity: usize,
}

impl<'a> Trainer<'a> {
    fn new(train: &'a Dataset, candidates: &[&Candidate], cx: &Context) -> Result<Self> {
        let (first, rows, target) = (candidates[0], train.nrows(), train.target());
        let mut order: Vec<usize> = (0..rows).collect();
        let mut classes = Vec::new();
        let classes_seen = match target {
            Target::Values(_) => {
                classes.push((0, 0..rows));
                None
            }
            Target::Classes { labels, .. } => {
                order.sort_by_key(|&row| labels[row]);
                let mut start = 0;
                for members in order.chunk_by(|&a, &b| labels[a] == labels[b]) {
                    classes.push((labels[members[0]], start..start + members.len()));
                    start += members.len();
                }
                Some(classes_seen(target))
            }
            Target::Survival { .. } => unreachable!("censored times were refused"),
        };
        let origin = if first.kernel.ignores_origin() {
            central_origin(train.features())
        } else {
            vec![0.0; train.ncols()]
        };
        let vectors = Points::gather(train.features(), &order, &origin);
        let unit = vectors.unit();

        // A solver holds a table of kernel distances, and a copy of up to a quarter of it.
        let rows_within = |tables: f64| {
            ((first.cache_bytes as f64 / 4.0 / tables).sqrt() as usize).min(MOST_ROWS)
        };
        let reused = classes.len() > 2 || candidates.iter().any(|c| c.kernel != first.kernel);
        let mut distances = None;
        if reused && rows <= rows_within(2.25) {
            vectors.distances(distances.insert(Padded::default()), unit, grain, |_, _| {}, cx)?;
        }
        Ok(Self {
            basis: Basis { origin, vectors, classes_seen },
            classes,
            values: target.values(),
            distances,
            unit,
            capacity: rows_within(1.25).max(BLOCK),
        })
    }

    /// A solution for each of the candidates, which are in their [`order`](Candidate::order).
    fn solve(&self, candidates: &[&Candidate], cx: &Context) -> Vec<Result<DualSolution>> {
        let pairs: Vec<_> = match self.values {
            Some(_) => vec![(0, 0)],
            None => pairs(self.classes.len()).collect(),
        };
        let paths: Vec<_> = candidates.chunk_by(|a, b| a.kernel == b.kernel).collect();
        let rows = 2 * self.basis.vectors.norms.len() / self.classes.len();
        let tasks =
            (0..paths.len() * pairs.len()).into_par_iter().with_min_len(grain(30 * rows * rows));
        // Tasks hand their tables on, since fresh pages cost about as much as filling them.
        let spare = Mutex::new(Vec::<Memory>::new());
        let solve = |task: usize| {
            let (path, pair) = (paths[task / pairs.len()], pairs[task % pairs.len()]);
            let mut memory = spare.lock().expect("not poisoned").pop().unwrap_or_default();
            let machines = self.solve_path(path, pair, &mut memory, cx);
            spare.lock().expect("not poisoned").push(memory);
            machines
        };
        let solved: Vec<_> = tasks.map(solve).collect();

        let mut solved = solved.into_iter();
        let mut solutions = Vec::with_capacity(candidates.len());
        for path in paths {
            let empty =
                DualSolution { kernel: path[0].kernel, machines: Vec::new(), converged: true };
            let mut outcomes = vec![Ok(empty); path.len()];
            for machines in solved.by_ref().take(pairs.len()) {
                match machines {
                    Ok(machines) => {
                        for (solution, (machine, converged)) in
                            outcomes.iter_mut().flatten().zip(machines)
                        {
                            solution.machines.push(machine);
                            solution.converged &= converged;
                        }
                    }
                    Err(error) => outcomes.fill(Err(error)),
                }
            }
            solutions.append(&mut outcomes);
        }
        solutions
    }

    /// For candidates with one kernel: each one's machine for the `pair`, and whether it converged.
    fn solve_path(
        &self,
        path: &[&Candidate],
        pair: (usize, usize),
        memory: &mut Memory,
        cx: &Context,
    ) -> Result<Vec<(Machine, bool)>> {
        let ((earlier, earlier_rows), (later, later_rows)) =
            (&self.classes[pair.0], &self.classes[pair.1]);
        // Values are measured from the first, so that an offset costs no digits.
        let level = self.values.map_or(0.0, |values| values[0]);
        let targets = match self.values {
            Some(values) => values.iter().map(|value| value - level).enumerate().unzip(),
            None => {
                let earlier = earlier_rows.clone().map(|row| (row, -1.0));
                earlier.chain(later_rows.clone().map(|row| (row, 1.0))).unzip()
            }
        };
        let geometry = Geometry {
            points: &self.basis.vectors,
            distances: self.distances.as_ref(),
            unit: self.unit,
            capacity: self.capacity,
        };
        let mut solver = Solver::new(&geometry, path[0].kernel, targets, memory, cx)?;
        let solve = |candidate: &&Candidate| {
            let (low, high) = (-candidate.bounds[*earlier], candidate.bounds[*later]);
            let bounds = |target: f64| match self.values {
                Some(_) => (low, high),
                None if target < 0.0 => (low, 0.0),
                None => (0.0, high),
            };
            if candidate.kernel.is_indefinite() {
                // Which local optimum is reached depends on the start.
                solver.dual.restart();
            }
            solver.dual.restate(bounds, candidate.epsilon);
            let (machine, converged) = solver.solve(candidate.budget)?;
            Ok((Machine { intercept: machine.intercept + level, ..machine }, converged))
        };
        path.iter().map(solve).collect()
    }
}

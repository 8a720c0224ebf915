//! Fits many candidates on one training set, sharing what they have in common.
//!
//! Distances serve every kernel, a kernel's gaps serve every C, and each C starts from the solution
//! for the one below. Kernels and pairs of classes are independent tasks.

use std::cmp::Ordering;
use std::ops::Range;

use ndarray::{Array1, ArrayView2};
use nestcv_core::{Context, Dataset, Emit, Error, Result};
use rayon::prelude::*;

use super::dual::{Dual, Scratch, Stop};
use super::kernel::{Function, LANES, Norms};
use super::model::{Basis, Machine, Solution, SvmModel, pairs};
use super::points::{BLOCK, Points, central_origin, weighted_sum};
use super::smo::MOST_ROWS;
use super::table::Table;
use crate::input::check_rows;

/// The bytes of solutions and scores that a sweep holds before it emits them.
const BATCH_BYTES: usize = 32 << 20;

/// A candidate, with its relative amounts worked out for one training set.
pub(super) struct Candidate {
    pub(super) kernel: Function,
    /// C times the weight of each class, or C alone for regression.
    pub(super) bounds: Vec<f64>,
    pub(super) epsilon: f64,
    pub(super) stop: Stop,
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
    let fold = Fold::new(train, &[candidate], cx)?;
    let solution = fold.solve(&[candidate], cx).remove(0)?;
    Ok(SvmModel::new(fold.basis, solution))
}

pub(super) fn sweep(
    grid: impl Iterator<Item = Result<Candidate>>,
    train: &Dataset,
    x: ArrayView2<f64>,
    cx: &Context,
    emit: &Emit,
) -> Result<()> {
    check_rows(x, train.ncols())?;
    let report = |index, error| emit(index, Err(error));
    let valid = grid.enumerate().filter_map(|(i, c)| Some((i, c.map_err(|e| report(i, e)).ok()?)));
    let mut grid: Vec<(usize, Candidate)> = valid.collect();
    grid.sort_by(|(_, a), (_, b)| a.order(b));
    let fold_key = |c: &Candidate| (c.cache_bytes, c.kernel.ignores_origin());
    for group in grid.chunk_by(|(_, a), (_, b)| fold_key(a) == fold_key(b)) {
        let candidates: Vec<&Candidate> = group.iter().map(|(_, candidate)| candidate).collect();
        let fold = Fold::new(train, &candidates, cx)?;
        let classes = fold.classes.len();
        let bytes = 16 * classes * (train.nrows() + x.nrows() + 4 * classes);
        let size = (BATCH_BYTES / bytes).max(1);
        for (batch, candidates) in group.chunks(size).zip(candidates.chunks(size)) {
            let outcomes = fold.solve(candidates, cx);
            cx.check()?;
            let solved = batch.iter().zip(outcomes);
            let (indices, solutions): (Vec<usize>, Vec<Solution>) = solved
                .filter_map(|(&(i, _), s)| Some((i, s.map_err(|e| report(i, e)).ok()?)))
                .unzip();
            if !solutions.is_empty() {
                let predictions = fold.basis.predict(&solutions, x, cx)?;
                indices.into_iter().zip(predictions).for_each(|(index, p)| emit(index, p));
            }
        }
    }
    Ok(())
}

/// How many tasks of about this many multiplications are worth handing to another thread.
pub(super) fn grain(work: usize) -> usize {
    (1_000_000 / work.max(1)).max(1)
}

/// A training set, arranged for candidates with the same origin and memory budget.
struct Fold<'a> {
    /// The rows, sorted by class.
    basis: Basis,
    /// Each class that has rows, and where they are. Regression has one.
    classes: Vec<(usize, Range<usize>)>,
    values: Option<&'a [f64]>,
    /// All squared distances, if they fit the budget and are needed more than once.
    distances: Option<Table>,
    /// What distances are multiples of.
    unit: f64,
    /// The most rows whose gaps fit the budget.
    capacity: usize,
}

impl<'a> Fold<'a> {
    fn new(train: &'a Dataset, candidates: &[&Candidate], cx: &Context) -> Result<Self> {
        let (first, rows, target) = (candidates[0], train.nrows(), train.target());
        let mut order: Vec<usize> = (0..rows).collect();
        let mut classes = vec![(0, 0..rows)];
        if let Some(labels) = target.labels() {
            order.sort_by_key(|&row| labels[row]);
            let mut end = 0;
            let members = order.chunk_by(|&a, &b| labels[a] == labels[b]);
            classes = members
                .map(|rows| {
                    end += rows.len();
                    (labels[rows[0]], end - rows.len()..end)
                })
                .collect();
        }
        let origin = match first.kernel.ignores_origin() {
            true => central_origin(train.features()),
            false => Array1::zeros(train.ncols()),
        };
        let vectors = Points::gather(train.features(), &order, &origin);
        let unit = vectors.unit();

        // A solver holds a table of gaps, and a copy of up to a quarter of it.
        let rows_within = |tables: f64| {
            ((first.cache_bytes as f64 / 4.0 / tables).sqrt() as usize).min(MOST_ROWS)
        };
        let reused = classes.len() > 2 || candidates.iter().any(|c| c.kernel != first.kernel);
        let mut distances = None;
        if reused && rows <= rows_within(2.25) {
            let grain = grain(BLOCK * rows * train.ncols() / 2);
            vectors.distances(distances.insert(Table::default()), unit, grain, cx)?;
        }
        let classes_seen =
            target.classes().map(|_| target.class_counts().iter().map(|&n| n > 0).collect());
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
    fn solve(&self, candidates: &[&Candidate], cx: &Context) -> Vec<Result<Solution>> {
        let pairs: Vec<_> = match self.values {
            Some(_) => vec![(0, 0)],
            None => pairs(self.classes.len()).collect(),
        };
        let paths: Vec<_> = candidates.chunk_by(|a, b| a.kernel == b.kernel).collect();
        let rows = 2 * self.basis.vectors.norms.len() / self.classes.len();
        let tasks =
            (0..paths.len() * pairs.len()).into_par_iter().with_min_len(grain(30 * rows * rows));
        let solved: Vec<_> = tasks
            .map(|task| self.solve_path(paths[task / pairs.len()], pairs[task % pairs.len()], cx))
            .collect();

        let mut solved = solved.into_iter();
        let mut solutions = Vec::with_capacity(candidates.len());
        for path in paths {
            let empty = Solution { kernel: path[0].kernel, machines: Vec::new(), converged: true };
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
    ///
    /// Nothing in here waits on another thread, so a thread holds the gaps of one path at a time.
    fn solve_path(
        &self,
        path: &[&Candidate],
        pair: (usize, usize),
        cx: &Context,
    ) -> Result<Vec<(Machine, bool)>> {
        let kernel = path[0].kernel;
        let ((earlier, earlier_rows), (later, later_rows)) =
            (&self.classes[pair.0], &self.classes[pair.1]);
        let (rows, targets): (Vec<usize>, Vec<f64>) = match self.values {
            Some(values) => values.iter().copied().enumerate().unzip(),
            None => {
                let earlier = earlier_rows.clone().map(|row| (row, -1.0));
                earlier.chain(later_rows.clone().map(|row| (row, 1.0))).unzip()
            }
        };
        let (mut gaps, mut scratch) = (Table::default(), Scratch::default());
        let whole = rows.len() <= self.capacity;
        let diagonal = if whole { self.gaps(kernel, &rows, &mut gaps, cx)? } else { Vec::new() };
        let mut dual = Dual::new(&targets);
        let solve = |candidate: &&Candidate| {
            let (low, high) = (-candidate.bounds[*earlier], candidate.bounds[*later]);
            let bounds = |target: f64| match self.values {
                Some(_) => (low, high),
                None if target < 0.0 => (low, 0.0),
                None => (0.0, high),
            };
            dual.restate(&targets, bounds, candidate.epsilon);
            let mut stop = candidate.stop;
            let converged = match whole {
                true => dual.solve(&gaps, &mut stop, &mut scratch, cx)?,
                false => self.solve_in_parts(&mut dual, kernel, &rows, stop, cx)?,
            };
            // Gaps leave out this constant part of the kernel's sums.
            let constant: f64 =
                dual.weights.iter().zip(&diagonal).map(|(w, own)| w.value * own / 2.0).sum();
            let weighted = rows.iter().zip(&dual.weights).map(|(&row, weight)| (row, weight.value));
            let (support, weights) = weighted.filter(|&(_, weight)| weight != 0.0).unzip();
            Ok((Machine { support, weights, intercept: dual.intercept() - constant }, converged))
        };
        path.iter().map(solve).collect()
    }

    /// Fills `table` with the gaps between `rows`, and returns the kernel's diagonal.
    fn gaps(
        &self,
        kernel: Function,
        rows: &[usize],
        table: &mut Table,
        cx: &Context,
    ) -> Result<Vec<f64>> {
        let vectors = &self.basis.vectors;
        let norms = Norms::new(kernel, rows.iter().map(|&row| vectors.norms[row]).collect());
        if !norms.diagonal.iter().all(|own| own.abs() < 1e30) {
            return Err(Error::fit(
                "the kernel's values are too large",
                "standardise the features",
            ));
        }
        match &self.distances {
            Some(_) => table.reshape(rows.len(), rows.len()),
            None if rows.len() == vectors.norms.len() => {
                vectors.distances(table, self.unit, usize::MAX, cx)?
            }
            None => vectors.select(rows).distances(table, self.unit, usize::MAX, cx)?,
        }
        let runs: Vec<_> = rows.chunk_by(|a, b| a + 1 == *b).collect();
        for (i, &row) in rows.iter().enumerate() {
            let cells = table.row_mut(i);
            if let Some(distances) = &self.distances {
                let mut rest = &mut *cells;
                for run in &runs {
                    let cells = rest.split_off_mut(..run.len()).expect("the runs fill the row");
                    cells.copy_from_slice(&distances.row(row)[run[0]..][..run.len()]);
                }
            }
            cells[rows.len()..].fill(0.0);
            kernel.to_gaps(cells, self.unit, i, &norms);
        }
        Ok(norms.diagonal)
    }

    /// Solves a problem whose gaps do not fit the budget, by solving for the most violating rows
    /// that do, again and again.
    fn solve_in_parts(
        &self,
        dual: &mut Dual,
        kernel: Function,
        rows: &[usize],
        mut stop: Stop,
        cx: &Context,
    ) -> Result<bool> {
        let vectors = &self.basis.vectors;
        let (mut gaps, mut scratch) = (Table::default(), Scratch::default());
        let tol = stop.tol;
        loop {
            let violation = dual.violation();
            if violation < tol || stop.steps == 0 || !violation.is_finite() {
                return Ok(violation < tol);
            }
            let chosen = dual.most_violating(self.capacity);
            let in_fold = |part: &[usize]| part.iter().map(|&i| rows[i]).collect::<Vec<_>>();
            self.gaps(kernel, &in_fold(&chosen), &mut gaps, cx)?;
            let mut part = dual.part(&chosen);
            stop.tol = (tol / 2.0).max(violation / 10.0);
            part.solve(&gaps, &mut stop, &mut scratch, cx)?;

            let (changed, changes) = dual.adopt(&chosen, &part.weights);
            let moved = vectors.select(&in_fold(&changed));
            let all_moved: Vec<usize> = (0..changed.len()).collect();
            for (block, residuals) in rows.chunks(BLOCK).zip(dual.residuals.chunks_mut(BLOCK)) {
                cx.check()?;
                let mut products = moved.against(&vectors.select(block));
                for (strip, residuals) in residuals.chunks_mut(LANES).enumerate() {
                    let sums = weighted_sum(products.kernel(kernel, strip), &all_moved, &changes);
                    residuals.iter_mut().zip(sums).for_each(|(residual, sum)| *residual -= sum);
                }
            }
        }
    }
}

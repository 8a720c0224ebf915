//! A loss on a design: its gradient and Hessian by any chosen variables, and the line search.

use std::ops::Range;

use ndarray::{Array2, ArrayRef2, ArrayViewMut2, Axis};
use nestcv_core::{Context, Result};
use rayon::prelude::*;

use super::kernels::{Term, add_columns, dots, zip_with};
use super::loss::TILE;
use super::{Design, Loss, Penalty, Point, Solution, Variable, pieces, row};

/// The cells in one thread's share of a pass. Smaller tables are left to one thread.
const SLAB_CELLS: usize = 1 << 22;

const TILE_CELLS: usize = 40_000;

pub(crate) struct Problem<'a> {
    pub(crate) design: &'a Design<'a>,
    pub(crate) loss: Loss,
    pub(crate) cx: &'a Context,
}

/// The variables of one output: where they stand in a list, and their columns.
#[derive(Clone, Default)]
pub(super) struct Group<'a> {
    pub(super) places: Vec<usize>,
    pub(super) columns: Vec<&'a [f64]>,
}

impl Group<'_> {
    /// The dot product of each variable's column with its output's row of `vectors`.
    pub(super) fn products(groups: &[Self], vectors: &Array2<f64>) -> Vec<f64> {
        let mut products = vec![0.0; groups.iter().map(|group| group.places.len()).sum()];
        for (output, Group { places, columns }) in groups.iter().enumerate() {
            dots(columns, 0, [row(vectors, output)], |i, [sum]| products[places[i]] = sum);
        }
        products
    }
}

/// `N` outputs in a row that have the same columns, which are then read once for all of them.
struct Bundle<'a, const N: usize> {
    first: usize,
    groups: &'a [Group<'a>; N],
    terms: Vec<Term<'a, N>>,
}

impl<'a, const N: usize> Bundle<'a, N> {
    fn each(groups: &'a [[Group<'a>; N]], first: usize, values: &[f64]) -> Vec<Self> {
        let bundle = |(index, groups): (usize, &'a [Group<'a>; N])| {
            let term = |(i, &column): (usize, &&'a [f64])| {
                (column, groups.each_ref().map(|g| values[g.places[i]]))
            };
            let mut terms: Vec<_> = groups[0].columns.iter().enumerate().map(term).collect();
            terms.retain(|(_, weights)| *weights != [0.0; N]);
            Self { first: first + index * N, groups, terms }
        };
        groups.iter().enumerate().map(bundle).collect()
    }

    fn add_margins(&self, start: usize, margins: &mut ArrayViewMut2<f64>) {
        let mut rows = margins.view_mut().split_at(Axis(0), self.first).1.into_outer_iter_mut();
        let sums =
            [(); N].map(|()| rows.next().and_then(|row| row.into_slice()).expect("row-major"));
        add_columns(sums, start, &self.terms);
    }

    fn add_gradient(&self, start: usize, residuals: &ArrayRef2<f64>, gradient: &mut [f64]) {
        let residuals: [_; N] = std::array::from_fn(|k| row(residuals, self.first + k));
        dots(&self.groups[0].columns, start, residuals, |i, sums| {
            self.groups.iter().zip(sums).for_each(|(group, sum)| gradient[group.places[i]] += sum);
        });
    }
}

impl<'a> Problem<'a> {
    /// The part of `penalty` that falls on a variable: none, for an intercept.
    pub(crate) fn penalty_on(&self, variable: Variable, penalty: Penalty) -> Penalty {
        if variable.column == self.design.width() { Penalty::NONE } else { penalty }
    }

    /// Roughly the time to form and factor a Hessian of this size, in passes over its columns.
    pub(crate) fn newton_cost(&self, size: usize) -> f64 {
        size as f64 / 8.0 * (1.0 + size as f64 / self.design.rows() as f64)
    }

    pub(super) fn groups(&self, variables: &[Variable]) -> Vec<Group<'a>> {
        let room = variables.len() / self.loss.outputs();
        let group =
            |_| Group { places: Vec::with_capacity(room), columns: Vec::with_capacity(room) };
        let mut groups: Vec<_> = (0..self.loss.outputs()).map(group).collect();
        for (place, variable) in variables.iter().enumerate() {
            groups[variable.output].places.push(place);
            groups[variable.output].columns.push(self.design.column(variable.column));
        }
        groups
    }

    fn slab_rows(&self, variables: usize, least_cells: usize) -> usize {
        let width = variables.clamp(1, self.design.width() + 1);
        (SLAB_CELLS.max(least_cells) / width).next_multiple_of(TILE)
    }

    /// As many rows as stay in the cache between their two readings.
    fn tile_rows(&self, variables: usize) -> usize {
        let width = variables.clamp(1, self.design.width() + 1);
        (TILE_CELLS / width).next_multiple_of(32).clamp(128, TILE)
    }

    /// The loss where `variables` have these `values` and all others are 0. It reads each tile of
    /// rows for the margins, and again for the gradient while the tile is still in the cache.
    pub(crate) fn evaluate(&self, variables: &[Variable], values: &[f64]) -> Point {
        let groups = self.groups(variables);
        let same = |a: &Group, b: &Group| {
            a.columns.iter().map(|c| c.as_ptr()).eq(b.columns.iter().map(|c| c.as_ptr()))
        };
        let alike = groups.windows(2).all(|pair| same(&pair[0], &pair[1]));
        let (trios, rest) = groups.split_at(if alike { groups.len() / 3 * 3 } else { 0 });
        let singles = Bundle::<1>::each(rest.as_chunks().0, trios.len(), values);
        let trios = Bundle::<3>::each(trios.as_chunks().0, 0, values);
        let slab_rows = self.slab_rows(variables.len(), 0);
        let mut arrays = [(); 3].map(|()| Array2::zeros((groups.len(), self.design.rows())));
        let whole = arrays.each_mut().map(|array| array.view_mut());
        let mut whole = (0..self.design.rows(), whole);
        let gradients = each(split(&mut whole, slab_rows).collect(), |mut slab| {
            let mut gradient = vec![0.0; variables.len()];
            for (rows, mut tile) in split(&mut slab, self.tile_rows(variables.len())) {
                trios.iter().for_each(|trio| trio.add_margins(rows.start, &mut tile[0]));
                singles.iter().for_each(|one| one.add_margins(rows.start, &mut tile[0]));
                self.loss.derive(rows.clone(), &mut tile);
                trios
                    .iter()
                    .for_each(|trio| trio.add_gradient(rows.start, &tile[1], &mut gradient));
                singles
                    .iter()
                    .for_each(|one| one.add_gradient(rows.start, &tile[1], &mut gradient));
            }
            ndarray::Array1::from(gradient)
        });
        let gradient =
            gradients.into_iter().reduce(|sum, part| sum + part).expect("there are rows");
        let [margins, residuals, curvatures] = arrays;
        let (curvature, gradient) = (curvatures.sum(), gradient.into_raw_vec_and_offset().0);
        Point { margins, residuals, curvatures, curvature, gradient }
    }

    /// The rows of the loss's Hessian from `first` on. They are right up to the diagonal only.
    pub(crate) fn hessian(
        &self,
        point: &Point,
        variables: &[Variable],
        first: usize,
    ) -> Result<Array2<f64>> {
        let groups = self.groups(variables);
        let shape = (variables.len() - first, variables.len());
        let slab_rows = self.slab_rows(shape.1, 8 * shape.0 * shape.1);
        let parts = each(pieces(0..self.design.rows(), slab_rows).collect(), |slab| {
            let mut hessian = Array2::zeros(shape);
            for rows in pieces(slab, self.tile_rows(shape.1)) {
                self.cx.check()?;
                self.add_hessian(point, &groups, rows, &mut hessian);
            }
            Ok(hessian)
        });
        parts.into_iter().reduce(|sum, part| Ok(sum? + part?)).expect("there are rows")
    }

    fn add_hessian(
        &self,
        point: &Point,
        groups: &[Group],
        rows: Range<usize>,
        hessian: &mut Array2<f64>,
    ) {
        let size = hessian.ncols();
        let first = size - hessian.nrows();
        let hessian = hessian.as_slice_mut().expect("row-major");
        let (mut coupling, mut weighted) = ([0.0; TILE], Aligned([[0.0; TILE]; 3]));
        let weighted = &mut weighted.0;
        let coupling = &mut coupling[..rows.len()];
        for (other, partners) in groups.iter().enumerate() {
            for (output, group) in groups.iter().enumerate() {
                let start = group.places.partition_point(|&place| place < first);
                let Some(last) = group.places[start..].last() else { continue };
                if partners.places.first().is_none_or(|earliest| earliest > last) {
                    continue;
                }
                self.loss.coupling(point, [output, other], rows.clone(), coupling);
                for trio in pieces(start..group.places.len(), 3) {
                    for (cells, column) in weighted.iter_mut().zip(&group.columns[trio.clone()]) {
                        zip_with(cells, &column[rows.clone()], coupling, |to, x, w| *to = x * w);
                    }
                    let places = &group.places[trio];
                    let wanted = partners.places.partition_point(|p| Some(p) <= places.last());
                    let weighted = weighted.each_ref().map(|cells| &cells[..rows.len()]);
                    dots(&partners.columns[..wanted], rows.start, weighted, |i, sums| {
                        for (place, sum) in places.iter().zip(sums) {
                            hessian[(place - first) * size + partners.places[i]] += sum;
                        }
                    });
                }
            }
        }
    }

    /// Goes from `values` to `goal`, or as many halvings short of it as make the objective fall by
    /// a fair share of what the slope promises (Armijo, 1966). Gives `None` if no step does.
    pub(crate) fn search_line(
        &self,
        variables: &[Variable],
        (values, point): (&[f64], &Point),
        mut goal: Vec<f64>,
        penalty: Penalty,
    ) -> Result<Option<(Vec<f64>, Point)>> {
        for _ in 0..60 {
            self.cx.check()?;
            let reached = self.evaluate(variables, &goal);
            // The loss's slopes along the step, at its two ends, and the rise in the penalty.
            let (mut early, mut late, mut charge) = (0.0, 0.0, 0.0);
            for (i, (&from, &to)) in values.iter().zip(&goal).enumerate() {
                let Penalty { l1, l2 } = self.penalty_on(variables[i], penalty);
                early += point.gradient[i] * (to - from);
                late += reached.gradient[i] * (to - from);
                charge += l1 * (to.abs() - from.abs()) + l2 * (to - from) * (to + from) / 2.0;
            }
            let enough = |rise: f64| rise + charge < 0.1 * (early + charge).min(0.0);
            // The loss is convex, so it rises by no more than its slope at the far end.
            if enough(late)
                || enough(self.loss.distant_rise(point, &reached).unwrap_or((early + late) / 2.0))
            {
                return Ok(Some((goal, reached)));
            }
            goal.iter_mut().zip(values).for_each(|(to, from)| *to = (*to + from) / 2.0);
        }
        Ok(None)
    }

    /// The model with these values, for features that are not centred.
    pub(crate) fn solution(
        &self,
        variables: &[Variable],
        values: &[f64],
        converged: bool,
    ) -> Solution {
        let mut intercepts = vec![0.0; self.loss.outputs()];
        let mut terms = Vec::with_capacity(variables.len());
        for (&variable, &value) in variables.iter().zip(values).filter(|(_, v)| **v != 0.0) {
            if variable.column == self.design.width() {
                intercepts[variable.output] += value;
            } else {
                intercepts[variable.output] -= value * self.design.means[variable.column];
                terms.push((variable, value));
            }
        }
        if intercepts.len() > 1 {
            super::center(&mut intercepts);
        }
        Solution { terms, intercepts, converged }
    }
}

/// Some rows, with their margins, residuals and curvatures.
type Piece<'a> = (Range<usize>, [ArrayViewMut2<'a, f64>; 3]);

fn split<'a>((rows, arrays): &'a mut Piece, size: usize) -> impl Iterator<Item = Piece<'a>> {
    let mut chunks = arrays.each_mut().map(|array| array.axis_chunks_iter_mut(Axis(1), size));
    let mut next = move || chunks.each_mut().map(|chunks| chunks.next().expect("rows are left"));
    pieces(rows.clone(), size).map(move |rows| (rows, next()))
}

/// Starts on a cache line, so that no vector load straddles two.
#[repr(align(64))]
struct Aligned<T>(T);

/// Works on several slabs in parallel, and on a single one without waking another thread.
fn each<S: Send, T: Send>(slabs: Vec<S>, work: impl Fn(S) -> T + Send + Sync) -> Vec<T> {
    match slabs.len() {
        1 => slabs.into_iter().map(work).collect(),
        _ => slabs.into_par_iter().map(work).collect(),
    }
}

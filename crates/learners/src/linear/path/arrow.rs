//! The Hessian of a design that is one category of many levels, and a few other columns.
//!
//! No two levels share a row, so their part of it is diagonal, and the whole looks like an arrow.
//! Eliminating the levels leaves a small matrix to factor, their Schur complement. A Newton step
//! then costs a few passes. Without it, rare levels that can stand in for the other columns cost
//! hundreds of steps under a weak penalty.

use std::sync::Arc;

use ndarray::Array2;
use nestcv_core::Result;
use nestcv_numeric::cholesky::Cholesky;
use nestcv_numeric::sparse::{SparseMatrix, sum};
use nestcv_numeric::vectors::{add_columns, add_scaled, dot, dots, zip_with};

use super::intercept::Intercept;
use super::problem::breakdown;

/// The most other columns. The time for their part of the Hessian grows with their square.
pub(crate) const MOST_OTHERS: usize = 64;

/// The columns of a sparse table, split into levels and others.
pub(crate) struct Levels {
    /// For each row, the column of its level and the stored cell there, or else a cell of 0.
    cells: Vec<(usize, f64)>,
    others: Vec<usize>,
    width: usize,
}

impl Levels {
    /// If all but a few columns of the `table` are levels. Its `width` leaves out any column for
    /// the intercept.
    pub(crate) fn of(table: &SparseMatrix, (rows, width): (usize, usize)) -> Option<Self> {
        if table.stored() > rows * (MOST_OTHERS + 1) {
            return None;
        }
        let is_level = find_levels(table, rows, width);
        let others: Vec<usize> = (0..is_level.len()).filter(|&j| !is_level[j]).collect();
        if others.len() > MOST_OTHERS {
            return None;
        }
        let level_of = |row| table.row(row).iter().find(|&(j, _)| is_level[j]).unwrap_or((0, 0.0));
        Some(Self { cells: (0..rows).map(level_of).collect(), others, width })
    }

    /// Roughly the time to make the [`LossArrow`] of the `table`, in passes over it.
    pub(super) fn cost(&self, table: &SparseMatrix) -> f64 {
        (self.others.len() * table.stored()) as f64 / (50 * self.cells.len()) as f64
    }
}

/// Marks the longest run of columns of which no two share a row. It passes over any that is stored
/// in full, as a level with most of the rows is.
fn find_levels(table: &SparseMatrix, rows: usize, width: usize) -> Vec<bool> {
    let is_full: Vec<bool> = (0..width).map(|j| table.column(j).values.len() == rows).collect();
    // For each column, where a run that holds it can start.
    let mut earliest = vec![0; width];
    for row in 0..rows {
        let mut start = 0;
        for (j, _) in table.row(row).iter().filter(|&(j, _)| !is_full[j]) {
            earliest[j] = earliest[j].max(start);
            start = j + 1;
        }
    }
    let (mut longest, mut start) = (0..0, 0);
    for (j, earliest) in earliest.into_iter().enumerate() {
        start = earliest.max(start);
        if j + 1 - start > longest.len() {
            longest = start..j + 1;
        }
    }
    (0..width).map(|j| longest.contains(&j) && !is_full[j]).collect()
}

/// The Hessian of one output's loss, which serves every penalty. Its vectors have a cell for each
/// column, and a last one for the intercept.
pub(crate) struct LossArrow<'a> {
    /// Those of every column but the intercept's. They move all rows alike, so they are counted as
    /// a part of the intercept, and the rest is about the stored cells.
    offsets: &'a [f64],
    /// Where the other columns stand, and last the intercept's.
    places: Vec<usize>,
    /// The cell of each level.
    diagonal: Vec<f64>,
    /// For each other column, the cells that join it to the levels.
    couplings: Vec<Vec<f64>>,
    /// The cells that join the other columns to each other, up to the diagonal.
    corner: Array2<f64>,
}

impl<'a> LossArrow<'a> {
    /// For rows with these `curvatures`.
    pub(crate) fn new(table: &'a SparseMatrix, levels: &Levels, curvatures: &[f64]) -> Self {
        let (Levels { cells, others, .. }, last) = (levels, levels.width);
        let places: Vec<usize> = others.iter().copied().chain([last]).collect();
        let mut diagonal = vec![0.0; last + 1];
        for (&(level, cell), curvature) in cells.iter().zip(curvatures) {
            diagonal[level] += curvature * cell * cell;
        }
        let (mut bent, mut couplings) = (vec![0.0; cells.len()], Vec::new());
        let mut corner = Array2::zeros((places.len(), places.len()));
        for (i, &place) in places.iter().enumerate() {
            // The column times the curvatures.
            if place == last {
                bent.copy_from_slice(curvatures);
                corner[[i, i]] = sum(curvatures);
            } else {
                table.column(place).multiply(curvatures, &mut bent);
            }
            for (j, &other) in others.iter().enumerate().take(i + 1) {
                corner[[i, j]] = table.column(other).dot(&bent);
            }
            let mut coupling = vec![0.0; last + 1];
            for (&(level, cell), bent) in cells.iter().zip(&bent) {
                coupling[level] += cell * bent;
            }
            couplings.push(coupling);
        }
        Self { offsets: &table.offsets[..last], places, diagonal, couplings, corner }
    }

    fn couplings(&self) -> Vec<&[f64]> {
        self.couplings.iter().map(Vec::as_slice).collect()
    }
}

/// The same with a penalty, and factored.
pub(crate) struct Arrow<'a> {
    loss: Arc<LossArrow<'a>>,
    /// One over the diagonal of each level, and 0 for the other columns.
    scales: Vec<f64>,
    complement: Cholesky,
    /// If the intercept is penalised.
    tether: Option<Tether>,
}

/// The penalty on an intercept. It adds to one cell of the Hessian, and so an outer product to its
/// inverse (Sherman and Morrison, 1950).
struct Tether {
    /// The constant feature that the intercept comes from.
    scaling: f64,
    /// One over the penalty on the intercept itself.
    slack: f64,
    /// The last column of the inverse without it.
    response: Vec<f64>,
}

impl<'a> Arrow<'a> {
    /// For columns with these L2 `penalties`.
    pub(crate) fn new(
        loss: Arc<LossArrow<'a>>,
        penalties: &[f64],
        intercept: Intercept,
    ) -> Result<Self> {
        let (LossArrow { places, diagonal, .. }, last) = (&*loss, penalties.len() - 1);
        // The levels add up to the intercept's column. This keeps its complement above rounding.
        let scale =
            |(cell, penalty): (&f64, &f64)| 1.0 / (cell * (1.0 + 1e-10) + penalty).max(1e-100);
        let mut scales: Vec<f64> = diagonal.iter().zip(penalties).map(scale).collect();
        places.iter().for_each(|&place| scales[place] = 0.0);

        let (mut matrix, mut scaled) = (loss.corner.clone(), vec![0.0; scales.len()]);
        let couplings = loss.couplings();
        for (i, &place) in places.iter().enumerate() {
            if place != last {
                matrix[[i, i]] += penalties[place];
            }
            zip_with(&mut scaled, couplings[i], &scales, |to, cell, scale| *to = cell * scale);
            dots(&couplings[..=i], 0, [&scaled], |j, [sum]| matrix[[i, j]] -= sum);
        }
        let mut complement = Cholesky::default();
        complement.extend(matrix.view()).map_err(breakdown)?;
        let mut arrow = Self { loss, scales, complement, tether: None };
        if let Intercept::Penalized { scaling } = intercept {
            let mut response = vec![0.0; penalties.len()];
            response[last] = 1.0;
            arrow.solve_with_free_intercept(&mut response);
            let slack = scaling * scaling / penalties[last].max(1e-100);
            arrow.tether = Some(Tether { scaling, slack, response });
        }
        Ok(arrow)
    }

    /// Replaces `vector` by the inverse of the Hessian times it.
    pub(crate) fn solve(&self, vector: &mut [f64]) {
        let Some(Tether { scaling, slack, response }) = &self.tether else {
            return self.solve_with_free_intercept(vector);
        };
        let last = vector.len() - 1;
        let per_scaling = if *scaling == 0.0 { 0.0 } else { scaling.recip() };
        vector[last] *= per_scaling;
        self.solve_with_free_intercept(vector);
        let pull = vector[last] / (slack + response[last]);
        add_scaled(vector, -pull, response);
        vector[last] = pull * slack * per_scaling;
    }

    fn solve_with_free_intercept(&self, vector: &mut [f64]) {
        let (LossArrow { offsets, places, .. }, last) = (&*self.loss, vector.len() - 1);
        let mut rest = vector.to_vec();
        add_scaled(&mut rest[..last], -vector[last], offsets);

        let mut of_others: Vec<f64> = places.iter().map(|&place| rest[place]).collect();
        zip_with(vector, &rest, &self.scales, |to, cell, scale| *to = cell * scale);
        let couplings = self.loss.couplings();
        dots(&couplings, 0, [vector], |i, [sum]| of_others[i] -= sum);
        self.complement.solve(&mut of_others);

        let terms: Vec<_> = couplings.into_iter().zip(of_others.iter().map(|it| [-it])).collect();
        add_columns([&mut rest], 0, &terms);
        zip_with(vector, &rest, &self.scales, |to, cell, scale| *to = cell * scale);
        places.iter().zip(of_others).for_each(|(&place, cell)| vector[place] = cell);
        vector[last] -= dot(offsets, &vector[..last]);
    }
}

#[cfg(test)]
mod tests {
    use nestcv_numeric::sparse::SparseRows;

    use super::*;

    const ROWS: usize = 40;

    /// A number, a flag, twelve levels of which the fifth is stored in full, another flag, and the
    /// `constant`. Every seventh row has no level.
    fn design(constant: f64) -> SparseMatrix {
        let mut table = SparseRows::new(15, 0);
        for row in 0..ROWS {
            let is_level = |j| j == 2 + row % 12 && row % 7 > 0;
            let is_flag = |j| (j == 1 && row % 2 == 0) || (j == 14 && row % 5 > 0);
            for j in (0..15).filter(|&j| j == 0 || j == 6 || is_level(j) || is_flag(j)) {
                table.push(j, 1.5 + ((row * row + j) as f64).sin());
            }
            table.end_row();
        }
        SparseMatrix::new(table, (0..15).map(|j| -0.1 * f64::from(j)).chain([constant]).collect())
    }

    #[test]
    fn solving_undoes_the_product_with_the_hessian() {
        let curvatures: Vec<f64> = (0..ROWS).map(|row| 0.1 + 0.05 * (row % 4) as f64).collect();
        let scaled = |scaling| Intercept::Penalized { scaling };
        for intercept in [Intercept::Free, scaled(2.0), scaled(0.0)] {
            let table = design(intercept.cell());
            let levels = Levels::of(&table, (ROWS, 15)).unwrap();
            assert!(levels.others.len() <= 5, "{:?}", levels.others);

            let mut expected: Vec<f64> = (0..16).map(|j| f64::from(j).cos()).collect();
            expected[15] *= intercept.cell();
            let mut penalties = [0.3; 16];
            if intercept == Intercept::Free {
                penalties[15] = 0.0;
            }
            let margins = table.times(&expected);
            let bent: Vec<f64> = margins.iter().zip(&curvatures).map(|(a, b)| a * b).collect();
            let mut vector = table.weighted_sum(&bent);
            zip_with(&mut vector, &expected, &penalties, |to, value, l2| *to += l2 * value);

            let loss = LossArrow::new(&table, &levels, &curvatures);
            Arrow::new(loss.into(), &penalties, intercept).unwrap().solve(&mut vector);
            for (found, expected) in vector.iter().zip(expected) {
                assert!((found - expected).abs() < 1e-7, "{found} is not {expected}");
            }
        }
    }
}

//! A linear model's coefficients, by name and in the units of the table.

use std::collections::HashMap;

use ndarray::{Array2, ArrayView1};
use nestcv_core::{Classes, Column, ColumnRole, Dataset, Equation, Features, Target};
use nestcv_search::{Pipeline, without_confounds};
use serde::{Deserialize, Serialize};

/// The equation of a linear model: an intercept, plus each term's coefficient times its cell.
///
/// A penalty shrinks the coefficients, and the data chose the model, so they have no intervals.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coefficients {
    /// What the equation gives.
    pub scale: CoefficientScale,
    /// The class that each equation rises towards: the positive one of two, or each of more.
    /// Any other task has one equation and no class.
    pub classes: Vec<String>,
    /// Whether the terms are the table's own columns. If not, they are those that a step of the
    /// user's own gives, or what is left of them once the confounds are removed.
    pub in_table_units: bool,
    /// The intercept of each equation.
    pub intercepts: Vec<f64>,
    /// The terms, the strongest first.
    pub terms: Vec<Term>,
}

/// What a linear model's equation gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CoefficientScale {
    /// The predicted value.
    Value,
    /// The log odds of a class. With more than two, those between two classes are a difference.
    LogOdds,
    /// A score that is higher for a likelier class.
    Margin,
    /// The log of a row's hazard over the baseline hazard. The exponential of a coefficient is a
    /// hazard ratio.
    LogHazard,
    /// A score that is higher where the event is expected sooner.
    RiskScore,
}

/// A numeric column, or one level of a categorical column, whose cell counts as 1 or 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Term {
    /// The column's name.
    pub column: String,
    /// The level's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    /// The coefficient in each equation.
    pub coefficients: Vec<f64>,
    /// The standard deviation of the cells, if they are the table's own. A coefficient times this
    /// can be compared with the others.
    pub sd: Option<f64>,
    /// On the scale of [log hazards](CoefficientScale::LogHazard): what one more unit multiplies the
    /// hazard by, or the hazard at this level over that at the column's first level. The first
    /// level has none, and nor has a ratio that is too large to hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hazard_ratio: Option<f64>,
}

impl Term {
    /// The column's name, or for a level one such as `island=Dream`.
    pub fn name(&self) -> String {
        match &self.level {
            Some(level) => format!("{}={level}", self.column),
            None => self.column.clone(),
        }
    }

    /// The size of its largest coefficient, for each standard deviation where that is known.
    pub fn strength(&self) -> f64 {
        let largest = self.coefficients.iter().fold(0.0, |largest, it| it.abs().max(largest));
        largest * self.sd.unwrap_or(1.0)
    }
}

impl Coefficients {
    /// Those of a model that was fitted to `data`, if it is linear.
    pub(crate) fn of(model: &Pipeline, data: &Dataset) -> Option<Self> {
        let (equation, after_steps) = model.equation()?;
        let scale = scale(model, data, equation.intercepts.len())?;
        let features = without_confounds(data.features());
        if after_steps == Some(features.columns()) && data.features().has(ColumnRole::Confound) {
            // The adjusted features have the table's names and scales, but not its cells.
            let named = Self::new(&equation, scale, &data.with_features(features).ok()?, None)?;
            return Some(Self { in_table_units: false, ..named });
        }
        Self::new(&equation, scale, data, after_steps)
    }

    /// Names the parts of an equation that was fitted to `data`. It is in the columns of the
    /// [contents](Dataset::contents), unless it is in some others `after_steps`. There are none if
    /// its sums are not those of the target.
    ///
    /// # Panics
    /// If the equation has other columns.
    pub fn new(
        equation: &Equation,
        scale: CoefficientScale,
        data: &Dataset,
        after_steps: Option<&[Column]>,
    ) -> Option<Self> {
        let sums = equation.intercepts.len();
        let (classes, sign) = match data.target().classes() {
            None if sums == 1 => (Vec::new(), 1.0),
            Some(Classes { names, positive, .. }) if names.len() == 2 && sums == 1 => {
                (vec![names[*positive].clone()], if *positive == 0 { -1.0 } else { 1.0 })
            }
            Some(Classes { names, .. }) if names.len() == sums => (names.clone(), 1.0),
            _ => return None,
        };
        // Adding 0 turns -0 into 0.
        let signed = |weights: ArrayView1<f64>| weights.iter().map(|w| sign * w + 0.0).collect();

        let hazard_ratio = |log_ratio: f64| {
            Some(log_ratio.exp())
                .filter(|it| scale == CoefficientScale::LogHazard && it.is_normal())
        };

        let (x, in_table_units) = (data.contents(), after_steps.is_none());
        let columns = after_steps.unwrap_or(x.columns());
        let moments = x.moments();
        let mut terms = Vec::new();
        for (j, column) in columns.iter().enumerate().filter(|(_, it)| it.levels.is_none()) {
            let sd = || (moments.squares[j] / moments.count[j].max(1.0)).sqrt();
            terms.push(Term {
                column: column.name.clone(),
                level: None,
                coefficients: signed(equation.weights.column(j)),
                sd: in_table_units.then(sd),
                hazard_ratio: hazard_ratio(equation.weights[[0, j]]),
            });
        }
        for levels in equation.levels.chunk_by(|a, b| a.column == b.column) {
            let shares = in_table_units.then(|| shares_of_levels(x, levels[0].column));
            for (position, level) in levels.iter().enumerate() {
                let against_first = level.weights[0] - levels[0].weights[0];
                let share = shares.as_ref().map(|shares| shares.of(&level.level));
                terms.push(Term {
                    column: columns[level.column].name.clone(),
                    level: Some(level.level.clone()),
                    coefficients: signed(level.weights.view()),
                    sd: share.map(|share| (share * (1.0 - share)).sqrt()),
                    hazard_ratio: hazard_ratio(against_first).filter(|_| position > 0),
                });
            }
        }
        terms.sort_by(|a, b| b.strength().total_cmp(&a.strength()));

        let intercepts = signed(equation.intercepts.view());
        Some(Self { scale, classes, in_table_units, intercepts, terms })
    }

    /// Whether every part has a number for each equation, as a stored result may not.
    pub(crate) fn is_consistent(&self) -> bool {
        let equations = self.classes.len().max(1);
        self.intercepts.len() == equations
            && self.terms.iter().all(|term| term.coefficients.len() == equations)
    }
}

/// The sums are log odds if they give the probabilities so, which a calibration would not.
fn scale(model: &Pipeline, data: &Dataset, equations: usize) -> Option<CoefficientScale> {
    match data.target() {
        Target::Values(_) => return Some(CoefficientScale::Value),
        Target::Survival { .. } if model.gives_log_hazards() => {
            return Some(CoefficientScale::LogHazard);
        }
        Target::Survival { .. } => return Some(CoefficientScale::RiskScore),
        Target::Classes { .. } => {}
    }
    let linear = model.model().linear()?;
    let mut sums = Array2::zeros((1, equations));
    sums[[0, 0]] = 1.0;
    let prediction = linear.predict_sums(sums.view());
    let is_log_odds = prediction.probabilities().is_some_and(|probabilities| {
        let log_ratio = (probabilities[[0, 0]] / probabilities[[0, 1]]).ln();
        (log_ratio.abs() - 1.0).abs() < 1e-9 && model.calibration().is_none()
    });
    Some(if is_log_odds { CoefficientScale::LogOdds } else { CoefficientScale::Margin })
}

/// The share of the rows that has each level of a column.
struct Shares<'a> {
    by_level: HashMap<&'a str, f64>,
    missing: f64,
}

impl Shares<'_> {
    fn of(&self, level: &str) -> f64 {
        self.by_level.get(level).copied().unwrap_or(self.missing)
    }
}

fn shares_of_levels(x: &Features, column: usize) -> Shares<'_> {
    let names = x.columns()[column].levels.as_deref().unwrap_or_default();
    let mut counts = vec![0; names.len() + 1];
    for &cell in x.select_columns(&[column]).view() {
        counts[if cell.is_nan() { names.len() } else { names.len().min(cell as usize) }] += 1;
    }
    let share = |count: &usize| *count as f64 / x.nrows() as f64;
    let by_level = names.iter().map(String::as_str).zip(counts.iter().map(share)).collect();
    Shares { by_level, missing: share(&counts[names.len()]) }
}

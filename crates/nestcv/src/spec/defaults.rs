//! The default families and grids, simplest candidate first.
//!
//! Penalties and widths are multiples of what each fit measures on its own training rows, so they
//! suit data of any scale without looking outside the fold.

use std::collections::HashSet;

use nestcv_core::{Dataset, Result, Task};
use nestcv_nested::{Note, NoteKind};

use super::Settings;
use super::families::Family;
use super::syntax::Line;

/// Past this many rows, an SVM's grid takes minutes.
const MOST_SVM_ROWS: usize = 5_000;
/// Rows squared times features, past which finding all distances takes minutes.
const MOST_DISTANCE_WORK: f64 = 1e11;

const GAMMAS: &str = "gamma=0.003*scale,0.01*scale,0.03*scale,0.1*scale,0.3*scale,1*scale,3*scale";

/// All that the defaults know of a dataset.
pub(super) struct Shape {
    pub(super) task: Task,
    rows: usize,
    /// After one-hot encoding.
    features: usize,
    pub(super) has_categories: bool,
}

impl Shape {
    pub(super) fn of(data: &Dataset) -> Self {
        let levels = data.features().columns().iter().map(|column| column.levels.as_ref());
        Self {
            task: data.task(),
            rows: data.nrows(),
            features: levels.clone().map(|levels| levels.map_or(1, Vec::len)).sum(),
            has_categories: levels.flatten().next().is_some(),
        }
    }

    /// The families that suit the table, and a note on the others.
    pub(super) fn families(&self, needs_probabilities: bool) -> (Vec<String>, Option<Note>) {
        let too_slow = "it is slow on a table of this size";
        let distant = (self.rows as f64).powi(2) * self.features as f64 > MOST_DISTANCE_WORK;
        let against = |family: &str| match family {
            "knn" if self.features > self.rows => Some("there are more features than rows"),
            "svc" if needs_probabilities => Some("it gives no probabilities"),
            "knn" | "svc" | "svr" if distant => Some(too_slow),
            "svc" | "svr" if self.rows > MOST_SVM_ROWS => Some(too_slow),
            _ => None,
        };
        let all: &[&str] = match self.task {
            Task::Classification => &["logistic", "knn", "svc"],
            Task::Regression => &["ridge", "enet", "knn", "svr"],
        };
        let kept = all.iter().filter(|family| against(family).is_none()).map(ToString::to_string);
        let reason = |family: &&str| Some(format!("{family}, as {}", against(family)?));
        let reasons: Vec<String> = all.iter().filter_map(reason).collect();
        let message = format!("Left out of the default families: {}.", reasons.join("; "));
        (
            kept.collect(),
            (!reasons.is_empty()).then(|| Note::new(NoteKind::FamiliesLeftOut, message)),
        )
    }

    fn default_lines(&self, family: &str) -> Vec<String> {
        // With more features than rows, a weaker L1 penalty only interpolates.
        let wide = self.features >= self.rows;
        let alpha = if wide { "log:1..0.01:17*max" } else { "log:1..1e-4:25*max" };
        let c = if wide { "log:1..100:13*min" } else { "log:1..1000:13*min" };
        match family {
            "ridge" => vec!["alpha=log:1e3..1e-8:23*scale".into()],
            "lasso" => vec![format!("alpha={alpha}")],
            "enet" => vec![format!("l1_ratio=1,0.5 alpha={alpha}")],
            "logistic" => {
                vec!["l1_ratio=0 c=log:1e-5..1e4:19*scale".into(), format!("l1_ratio=1 c={c}")]
            }
            "knn" => {
                let counts = [101, 75, 51, 35, 25, 19, 15, 11, 9, 7, 5, 3, 1].into_iter();
                let fitting = counts.filter(|&k| k == 1 || 3 * k <= self.rows);
                let counts: Vec<_> = fitting.map(|k| k.to_string()).collect();
                vec![format!("k={} weights=uniform,distance", counts.join(","))]
            }
            "svc" => vec![format!("c=0.1,0.3,1,3,10,30,100,300 {GAMMAS}")],
            _ => vec![format!(
                "c=0.1*sd,0.3*sd,1*sd,3*sd,10*sd,30*sd,100*sd {GAMMAS} epsilon=0.1*sd"
            )],
        }
    }

    /// What `expand` makes of a typed line, filled in from the defaults if it lacks the family's
    /// first parameter.
    pub(super) fn grid(
        &self,
        family: &Family,
        typed: &Line,
        expand: impl Fn(&Line) -> Result<Vec<Settings>>,
    ) -> Result<Vec<Settings>> {
        if typed.axes.contains_key(family.params[0]) {
            return expand(typed);
        }
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for text in self.default_lines(family.name) {
            let defaults = Line::parse(&format!("{} {text}", family.name))?;
            let mut line = defaults.clone();
            line.axes.extend(typed.axes.clone());
            // Logistic regression has one grid for candidates with an L1 term and one for the rest.
            let sparse = |settings: &Settings| {
                settings.get("l1_ratio").map(|ratio| ratio.unwrap_or(0.0) != 0.0)
            };
            let meant_for = sparse(&defaults.combinations()?[0])?;
            for settings in expand(&line)? {
                if family.name == "logistic" && sparse(&settings)? != meant_for {
                    continue;
                }
                // A typed value can make a default pointless, as a linear kernel does gamma.
                let space = family.candidates(std::slice::from_ref(&settings))?;
                if seen.insert(space.candidate(0).to_string()) {
                    all.push(settings);
                }
            }
        }
        Ok(all)
    }
}

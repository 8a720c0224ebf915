//! An evaluation for a terminal.

use std::fmt::{self, Display, Formatter};

use nestcv_search::NestedScore;

use super::summary::{cautions, estimate_line, notes, risk_sections, section, subgroup_sections};
use super::{count, described, rounded, shift};
use crate::results::Evaluation;

impl Display for Evaluation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let heading = if self.rows_seen_in_training == 0 { "Report this" } else { "Score" };
        section(f, heading, [estimate_line(&self.estimate, self.level)])?;
        cautions(f, &self.notes)?;
        section(f, "Verdict", self.verdict.as_ref().map(|verdict| verdict.sentence.clone()))?;
        let others = self.other_metrics.iter().map(|other| estimate_line(other, self.level));
        section(f, "Also", others)?;
        section(f, "Development", self.development_line())?;
        writeln!(f)?;
        risk_sections(f, self.risks.as_ref(), self.risk_groups.as_ref())?;
        subgroup_sections(f, &self.subgroups)?;
        section(f, "Differences", self.shift.iter().flat_map(shift::lines))?;
        section(f, "Data", [described(&self.data)])?;
        notes(f, &self.notes)
    }
}

impl Evaluation {
    fn development_line(&self) -> Option<String> {
        let worded = |score: &NestedScore| format!("{} {}", score.metric, rounded(score.mean));
        let scores: Vec<String> = self.development.iter().map(worded).collect();
        let rows = count(self.shift.as_ref()?.training_rows, "row");
        let line = format!("{}, by nested cross-validation on {rows}", scores.join(", "));
        (!scores.is_empty()).then_some(line)
    }
}

//! Findings and plans for a terminal.

use std::fmt::{self, Display, Formatter};

use nestcv_core::printable;
use textwrap::{Options, WordSplitter};

use super::covariates::{alone_line, roles};
use super::phrases::{described, shuffle};
use super::{Labels, count, explain, p_value, percent, risks, rounded, subgroups};
use crate::results::{
    DataSummary, Design, Estimate, Findings, ModelScores, NestedResult, Note, Outline, TunedMetric,
};
use crate::risks::{RiskGroups, Risks};
use crate::statistics::{FeatureStability, PROCEDURE, Permutation, Tally, mean};
use crate::subgroups::Subgroup;

const WIDTH: usize = 100;
const MARGIN: usize = 13;

/// Writes entries under one heading, each wrapped to the right of it.
pub(super) fn section(
    f: &mut Formatter,
    heading: &str,
    entries: impl IntoIterator<Item = String>,
) -> fmt::Result {
    let mut heading = heading;
    // A hyphen may be part of a number, such as 1e-7.
    let options = Options::new(WIDTH - MARGIN).word_splitter(WordSplitter::NoHyphenation);
    for entry in entries {
        for line in textwrap::wrap(&printable(&entry), &options) {
            let line = format!("{:MARGIN$}{line}", std::mem::take(&mut heading));
            writeln!(f, "{}", line.trim_end())?;
        }
    }
    Ok(())
}

fn setting(f: &mut Formatter, data: &DataSummary, design: &Design) -> fmt::Result {
    section(f, "Data", [described(data)].into_iter().chain(roles(data)))?;
    section(f, "Outer loop", [design.outer.clone()])?;
    let tuned = design.tuned.as_ref().map(|tuned| format!("; chooses by {}", tuned.name));
    section(f, "Inner loop", [format!("{}{}", design.inner, tuned.unwrap_or_default())])
}

/// The notes that must be read with the headline.
pub(super) fn cautions(f: &mut Formatter, notes: &[Note]) -> fmt::Result {
    for note in notes.iter().filter(|note| note.is_caution()) {
        section(f, "Caution", [note.message.clone()])?;
    }
    Ok(())
}

/// The other notes.
pub(super) fn notes(f: &mut Formatter, notes: &[Note]) -> fmt::Result {
    if !notes.iter().all(Note::is_caution) {
        writeln!(f)?;
    }
    for note in notes.iter().filter(|note| !note.is_caution()) {
        section(f, "Note", [note.message.clone()])?;
    }
    Ok(())
}

pub(super) fn risk_sections(
    f: &mut Formatter,
    assessed: Option<&Risks>,
    groups: Option<&RiskGroups>,
) -> fmt::Result {
    section(f, "Risk groups", groups.into_iter().flat_map(risks::by_risk_group))?;
    section(f, "Calibration", risks::why_no_calibration(assessed, groups))?;
    for (heading, lines) in assessed.into_iter().flat_map(risks::sections) {
        section(f, heading, lines)?;
    }
    if assessed.is_some() || groups.is_some() {
        writeln!(f)?;
    }
    Ok(())
}

pub(super) fn subgroup_sections(f: &mut Formatter, all: &[Subgroup]) -> fmt::Result {
    for of_column in subgroups::by_column(all) {
        section(f, "Subgroups", subgroups::lines(of_column, WIDTH - MARGIN))?;
        writeln!(f)?;
    }
    Ok(())
}

impl Display for Findings {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        section(f, "Report this", [estimate_line(&self.estimate, self.design.level)])?;
        cautions(f, &self.notes)?;
        section(f, "Verdict", self.verdict.as_ref().map(|verdict| verdict.sentence.clone()))?;
        section(
            f,
            "Added value",
            self.added_value.iter().flat_map(|added| {
                [added.verdict.sentence.clone(), alone_line(self, &self.data.always, &added.alone)]
            }),
        )?;
        let confounds = self.confounds_alone.as_ref();
        section(f, "Confounds", confounds.map(|it| alone_line(self, &self.data.confounds, it)))?;
        let in_verdict = self.verdict.as_ref().map(|verdict| &verdict.comparison.second);
        let baselines = self.baseline.iter().chain(&self.no_change);
        let baselines = baselines.filter(|baseline| Some(&baseline.model) != in_verdict);
        section(f, "Baseline", baselines.map(|baseline| self.baseline_line(baseline)))?;
        section(
            f,
            "Also",
            self.other_metrics.iter().map(|other| estimate_line(other, self.design.level)),
        )?;
        section(f, "Permutation", self.permutation.as_ref().map(permutation_line))?;
        section(f, "Fold scores", [self.scores_line()])?;
        section(f, "Flat score", [self.flat_line_with(|metric| &metric.name)])?;
        writeln!(f)?;
        risk_sections(f, self.risks.as_ref(), self.risk_groups.as_ref())?;
        section(f, "Calibration", risks::why_unassessed(self))?;
        subgroup_sections(f, &self.subgroups)?;
        if self.families.len() > 1 {
            let warning = "each tuned alone; reporting the best of these would flatter it";
            let lines = self.families.iter().map(|family| self.family_line(family));
            section(f, "Families", [warning.into()].into_iter().chain(lines))?;
        }
        section(f, "Chosen", self.most_frequent(&self.stability.settings, 3))?;
        if let Some(features) = &self.stability.features
            && !features.used.is_empty()
        {
            section(f, "Features", [self.features_line(features)])?;
        }
        if let Some(importance) = &self.importance {
            section(f, "Importance", explain::importance_lines(importance, self))?;
        }
        section(f, "Final model", [self.final_label()])?;
        section(f, "Coefficients", explain::coefficient_lines(self))?;
        writeln!(f)?;
        setting(f, &self.data, &self.design)?;
        notes(f, &self.notes)
    }
}

pub(super) fn estimate_line(estimate: &Estimate, level: f64) -> String {
    let interval = estimate.interval.map_or("no interval".into(), |bounds| {
        let [low, high] = bounds.map(rounded);
        format!("{} interval {low} to {high}", percent(level))
    });
    let pooled = estimate.pooled.map(|pooled| format!("; pooled {}", rounded(pooled)));
    let class = estimate.positive.as_ref().map(|class| format!("positive: {class}; "));
    format!(
        "{} {} ({}{interval}{})",
        estimate.metric,
        rounded(estimate.mean),
        class.unwrap_or_default(),
        pooled.unwrap_or_default()
    )
}

fn permutation_line(test: &Permutation) -> String {
    let reruns = count(test.scores.len(), "shuffle");
    format!("{} from {reruns} {}", p_value(test.p_value), shuffle(test.shuffle))
}

impl Findings {
    fn features_line(&self, features: &FeatureStability) -> String {
        let mut line = self.most_frequent(&features.used, 5).join(", ");
        if let Some(index) = features.index {
            line += &format!("; stability {}", risks::two_decimals(index));
        }
        line
    }

    fn baseline_line(&self, baseline: &ModelScores) -> String {
        let versus = self.versus(PROCEDURE, &baseline.model).map(|p| format!("; paired test {p}"));
        format!("{} ({}{})", rounded(baseline.mean), baseline.model, versus.unwrap_or_default())
    }

    fn family_line(&self, family: &ModelScores) -> String {
        let interval =
            family.interval.map(|bounds| format!(" ({})", bounds.map(rounded).join(" to ")));
        let wins = self.folds.iter().filter(|fold| fold.chosen.model == family.model).count();
        let orient = |family: &ModelScores| self.estimate.direction.orient(family.mean);
        let leader = self.families.iter().reduce(|a, b| if orient(b) > orient(a) { b } else { a });
        let versus = leader.and_then(|leader| {
            Some(format!(
                ", {} against {}",
                self.versus(&family.model, &leader.model)?,
                leader.model
            ))
        });
        format!(
            "{:<9}{}{}, won {}{}",
            format!("{} ", family.model),
            rounded(family.mean),
            interval.unwrap_or_default(),
            count(wins, "fold"),
            versus.unwrap_or_default()
        )
    }

    /// The p-value of a pair, in either order, in words. That between two families is adjusted for
    /// the number of pairs. The test against a baseline is planned in advance, so it is not.
    pub fn versus(&self, one: &str, other: &str) -> Option<String> {
        let names = [(one, other), (other, one)];
        let pair =
            self.comparisons.iter().find(|pair| names.contains(&(&pair.first, &pair.second)))?;
        if pair.first == PROCEDURE { pair.p_value } else { pair.adjusted_p_value }.map(p_value)
    }

    fn scores_line(&self) -> String {
        let scores = self.estimate.scores.iter().copied();
        if scores.len() <= 10 {
            return scores.map(rounded).collect::<Vec<_>>().join(" ");
        }
        let (low, high) =
            (scores.clone().fold(f64::MAX, f64::min), scores.fold(f64::MIN, f64::max));
        format!("{} scores from {} to {}", self.folds.len(), rounded(low), rounded(high))
    }

    /// The flat score, and why it is not the number to report.
    pub fn flat_line(&self) -> String {
        self.flat_line_with(|metric| &metric.title)
    }

    /// A terminal has the metric's name, which is what its user types.
    fn flat_line_with(&self, called: fn(&TunedMetric) -> &str) -> String {
        if let Some(tuned) = &self.design.tuned {
            let (name, score) = (tuned.with_class(called(tuned)), rounded(self.flat.score));
            let nested =
                self.flat.nested_scores.as_ref().map(|scores| {
                    format!("; on the outer folds, {name} is {}", rounded(mean(scores)))
                });
            return format!(
                "{name} {score}, the winner's own score by the tuned metric: do not report it. It \
                 flatters on average{}.",
                nested.unwrap_or_default()
            );
        }
        let score = rounded(self.flat.score);
        let gap = self.estimate.direction.orient(self.flat.score - self.estimate.mean);
        let side = if gap < 0.0 { "worse" } else { "better" };
        let here = if score == rounded(self.estimate.mean) {
            "the same as the estimate".into()
        } else {
            let gap = rounded(gap.abs());
            format!("{gap} {side} than the estimate, and in one run that gap is mostly noise")
        };
        format!(
            "{score}, the winner's own score: do not report it. It flatters on average; here it is {here}."
        )
    }

    fn most_frequent(&self, tallies: &[Tally], most: usize) -> Vec<String> {
        let entry =
            |tally: &Tally| format!("{} ({}/{})", tally.name, tally.folds, self.folds.len());
        let mut entries: Vec<String> = tallies.iter().take(most).map(entry).collect();
        if let Some(last) = entries.last_mut().filter(|_| tallies.len() > most) {
            *last += &format!(", {} more", tallies.len() - most);
        }
        entries
    }
}

impl Display for Outline {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { design, candidates, .. } = self;
        setting(f, &self.data, design)?;
        section(f, "Metric", [design.metrics.join(", ")])?;
        section(f, "Threshold", design.threshold.map(risks::planned_threshold))?;
        section(f, "Horizon", design.horizon.map(risks::time))?;
        let labels = Labels::new(candidates);
        let steps = candidates.first().map(|candidate| labels.steps(candidate));
        section(f, "Steps", steps.filter(|steps| !steps.is_empty()))?;
        section(f, "Families", labels.grids().map(|(family, grid)| format!("{family}: {grid}")))?;
        let permutations = (design.permutations > 0)
            .then(|| format!(", with {}", count(design.permutations, "permutation")));
        let (candidates, fits) = (count(candidates.len(), "candidate"), count(design.fits, "fit"));
        section(f, "Work", [format!("{candidates}, {fits}{}", permutations.unwrap_or_default())])?;
        cautions(f, &self.notes)?;
        notes(f, &self.notes)
    }
}

impl Display for NestedResult {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.findings.fmt(f)
    }
}

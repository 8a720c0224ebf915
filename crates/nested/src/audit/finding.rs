//! What the audit can find, and how it is put to the user.

use nestcv_core::{Error, RunSetting, count, printable};

use super::close_rows::Clusters;
use super::follow_up_findings::{Censored, Mistake, OtherOutcome};
use super::probe::Probe;
use crate::results::{Note, NoteKind};

/// A front end's own name for each setting that it has, such as an option or a keyword argument.
pub type Wording = fn(RunSetting) -> Option<&'static str>;

/// Past this many findings, the rest are only counted.
const MOST_SHOWN: usize = 8;

/// A reason to think that the score would be too good.
#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub(super) kind: Kind,
    /// Whether the evidence is clear enough to refuse the run.
    pub(super) is_clear: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    /// The column is the target under other labels or in other units.
    Copy { column: String },
    /// The column alone predicts almost perfectly.
    NearlyPerfect { column: String, likeness: f64 },
    /// The column orders or numbers the rows, and the target follows it.
    Order { column: String, likeness: f64 },
    /// A time to an event is not declared as one.
    Censored(Censored),
    /// Beside a time to an event, a feature is an outcome too.
    OtherOutcome(OtherOutcome),
    /// The column's values look like subjects.
    Subjects(Subjects),
    /// Rows come in clusters that no column names.
    Clusters(Clusters),
    /// Successive rows are alike, and no column says why.
    Runs(Probe),
    /// Many test rows have a copy among the training rows.
    PartedCopies { test_rows: usize, are_in_other_groups: bool },
}

#[derive(Clone, Debug)]
pub(super) struct Subjects {
    pub(super) column: String,
    pub(super) values: usize,
    /// Whether the target never varies within a value.
    pub(super) is_pure: bool,
    /// Whether only the first row of each subject has the value.
    pub(super) is_on_first_rows: bool,
    pub(super) is_feature: bool,
    pub(super) probe: Probe,
}

impl Finding {
    /// Whether this is about the same column as `other`, and says as much.
    pub(super) fn covers(&self, other: &Self) -> bool {
        self.kind.column().is_some()
            && self.kind.column() == other.kind.column()
            && (self.is_clear || !other.is_clear)
    }
}

impl Kind {
    /// The column whose values give the target away.
    fn column(&self) -> Option<&str> {
        match self {
            Self::Copy { column }
            | Self::NearlyPerfect { column, .. }
            | Self::Order { column, .. } => Some(column),
            Self::Censored(censored) => Some(censored.misplaced()),
            Self::OtherOutcome(outcome) => Some(&outcome.column),
            Self::Subjects(Subjects { column, .. }) => Some(column),
            Self::Clusters(_) | Self::Runs(_) | Self::PartedCopies { .. } => None,
        }
    }

    /// The evidence, as a clause.
    fn problem(&self) -> String {
        let named = |column: &str| format!("column \"{}\"", printable(column));
        match self {
            Self::Copy { column } => {
                format!(
                    "{} gives the target away: it is a copy or a relabelling of it",
                    named(column)
                )
            }
            Self::NearlyPerfect { column, likeness } => format!(
                "{} alone predicts the target almost perfectly (rows with neighbouring values \
                 agree at {likeness:.2}, where chance gives 0), so it may be derived from the target",
                named(column)
            ),
            Self::Order { column, likeness } => format!(
                "{} numbers the rows, and the target follows the numbers (successive ones agree at \
                 {likeness:.2}, where chance gives 0), so a model can learn how the table was sorted",
                named(column)
            ),
            Self::Censored(censored) => censored.problem(),
            Self::OtherOutcome(outcome) => outcome.problem(),
            Self::Subjects(subjects) => {
                let Subjects { column, values, probe, .. } = subjects;
                let place = if subjects.is_on_first_rows {
                    ", each named on its first row only"
                } else {
                    ""
                };
                let purity =
                    if subjects.is_pure { "the target never varies within one, and " } else { "" };
                format!(
                    "{} seems to identify {values} subjects{place}: {purity}a quick model's {} \
                     falls from {:.2} to {:.2} when each one's rows are kept together",
                    named(column),
                    probe.measure,
                    probe.parted.max(probe.whole),
                    probe.whole,
                )
            }
            Self::Clusters(Clusters { share, inside, outside, .. }) => format!(
                "about {:.0}% of the rows come in clusters, like repeated measurements: a row's \
                 target agrees at {inside:.2} with its nearest neighbour's, but at {outside:.2} with \
                 the nearest outside its cluster, where chance gives 0",
                100.0 * share
            ),
            Self::Runs(Probe { measure, parted, whole, .. }) => format!(
                "successive rows are alike, as in repeated measurements or a series in time: a quick \
                 model's {measure} falls from {parted:.2} to {whole:.2} when it may not learn from \
                 nearby rows"
            ),
            Self::PartedCopies { test_rows, are_in_other_groups } => format!(
                "{} had a copy or a near copy among the training rows{}",
                count(*test_rows, "test row"),
                if *are_in_other_groups { ", in another group" } else { "" },
            ),
        }
    }

    /// Each remedy with its setting, the best first.
    fn remedies(&self) -> Vec<(String, RunSetting)> {
        let group = ("to predict new subjects, declare them as groups", RunSetting::Group);
        let drop = ("leave the column out", RunSetting::Drop);
        let keep = ("keep it if it will be known when predicting", RunSetting::Keep);
        let declare;
        let remedies = match self {
            Self::Copy { .. } | Self::NearlyPerfect { .. } | Self::OtherOutcome(_) => {
                vec![drop, keep]
            }
            Self::Censored(censored) => {
                declare = censored.remedy();
                let event = (declare.as_str(), RunSetting::Event);
                let calendar = ("if it is calendar time, switch the audit off", RunSetting::Audit);
                match censored.mistake {
                    Mistake::TimeIsFeature => vec![event, drop, keep],
                    Mistake::TimeOrdersRows => vec![event, calendar],
                    Mistake::EventIsFeature => vec![event, keep],
                    Mistake::EventIsDropped => vec![event],
                }
            }
            Self::Order { .. } => vec![drop, ("declare it as the time", RunSetting::Time), keep],
            Self::Subjects(Subjects { is_on_first_rows: true, .. }) => {
                vec![
                    ("fill it in on every row and declare it as the groups", RunSetting::Group),
                    drop,
                ]
            }
            Self::Subjects(Subjects { is_feature: true, is_pure: true, .. }) => {
                vec![group, drop, keep]
            }
            Self::Subjects(Subjects { is_feature: true, .. }) => {
                vec![group, ("keep it if the same ones will be predicted", RunSetting::Keep)]
            }
            Self::Subjects(_) => vec![group],
            Self::Clusters(_) => {
                vec![(
                    "if they are subjects, sites or batches, declare them as groups",
                    RunSetting::Group,
                )]
            }
            Self::Runs(_) => vec![
                ("declare any subjects, sites or batches as groups", RunSetting::Group),
                ("declare the rows' times", RunSetting::Time),
            ],
            Self::PartedCopies { are_in_other_groups: true, .. } => vec![
                ("delete the copies or give them their originals' group", RunSetting::Group),
                ("switch the audit off", RunSetting::Audit),
            ],
            Self::PartedCopies { .. } => {
                vec![("use automatic splits, which keep copies together", RunSetting::Split)]
            }
        };
        remedies.into_iter().map(|(remedy, setting)| (remedy.into(), setting)).collect()
    }
}

/// Drops the doubtful subjects, but for the likeliest. A subject's other traits, such as its age,
/// look like subjects too.
pub(super) fn without_echoes(mut findings: Vec<Finding>) -> Vec<Finding> {
    let strength = |finding: &Finding| match &finding.kind {
        Kind::Subjects(_) if finding.is_clear => Some(f64::INFINITY),
        Kind::Subjects(subjects) => Some(subjects.probe.parted - subjects.probe.whole),
        _ => None,
    };
    let strongest = findings.iter().filter_map(strength).fold(0.0, f64::max);
    findings.retain(|finding| strength(finding).is_none_or(|strength| strength >= strongest));
    findings
}

/// The findings as notes, to stand beside the headline.
pub(super) fn cautions(findings: &[Finding], wording: Wording) -> Vec<Note> {
    let caution = |findings: &[Finding]| {
        let error = refusal(findings).worded(wording);
        let message = format!("The score may be too good: {error}.");
        Note::new(NoteKind::PossibleLeak, message)
    };
    if findings.len() > MOST_SHOWN / 2 {
        return vec![caution(findings)];
    }
    findings.chunks(1).map(caution).collect()
}

/// One error that gives the evidence of all the `findings`, and then their remedies.
pub(super) fn refusal(findings: &[Finding]) -> Error {
    let mut problems: Vec<String> =
        findings.iter().take(MOST_SHOWN).map(|finding| finding.kind.problem()).collect();
    if findings.len() > MOST_SHOWN {
        problems.push(format!("there are {} more such findings", findings.len() - MOST_SHOWN));
    }
    let mut remedies: Vec<(String, RunSetting)> = Vec::new();
    for remedy in findings.iter().flat_map(|finding| finding.kind.remedies()) {
        if remedies.iter().all(|known| known.1 != remedy.1) {
            remedies.push(remedy);
        }
    }
    let mut error = Error::design(problems.join("; "), &remedies[0].0).about(remedies[0].1);
    for (remedy, setting) in &remedies[1..] {
        error = error.or(remedy).about(*setting);
    }
    error
}

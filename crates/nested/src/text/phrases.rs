//! The phrases for a run's data and its shuffles.

use nestcv_core::Target;

use super::count;
use crate::results::DataSummary;
use crate::statistics::Shuffle;

/// "569 rows and 30 features (2 classes, ...)".
pub fn described(data: &DataSummary) -> String {
    let target = match &data.target {
        Target::Classes { classes, .. } if classes.names.len() == 2 => {
            let (name, counts) = (&classes.names[classes.positive], data.target.class_counts());
            format!("2 classes; positive: {name}, {}", count(counts[classes.positive], "row"))
        }
        Target::Classes { classes, .. } => format!("{} classes", classes.names.len()),
        Target::Values(_) => "a numeric target".into(),
        Target::Survival { .. } => {
            format!("a time to an event; {}", count(data.target.event_count(), "event"))
        }
    };
    let groups = data.groups.map(|groups| format!("; {}", count(groups, "group")));
    let times = data.times.map(|times| format!("; {}", count(times, "distinct time")));
    let (rows, features) = (count(data.rows, "row"), count(data.features.len(), "feature"));
    format!(
        "{rows} and {features} ({target}{}{})",
        groups.unwrap_or_default(),
        times.unwrap_or_default()
    )
}

/// "across rows", and so on.
pub fn shuffle(shuffle: Shuffle) -> &'static str {
    match shuffle {
        Shuffle::AcrossRows => "across rows",
        Shuffle::AcrossGroups => "across groups",
        Shuffle::MostlyAcrossGroups => "across the groups with one target, and within the others",
        Shuffle::EqualGroups => "within groups and between groups of equal size",
        Shuffle::RepeatedRows => "across rows, with repeated rows moved together",
        Shuffle::WithinGroups => "within groups, which tests the within-group association only",
    }
}

//! [`Risks`] as tables.

use super::{Builder, Cells, Columns};
use crate::risks::{RiskGroups, Risks};

/// For each class, a row each for the slope, the intercept and observed over expected.
pub fn calibration(risks: &Risks) -> Columns {
    let mut rows = Vec::new();
    for class in &risks.classes {
        let agreement = &class.agreement;
        let measures = [
            ("slope", agreement.slope.as_ref()),
            ("intercept", agreement.intercept.as_ref()),
            ("observed_over_expected", agreement.observed_over_expected.as_ref()),
        ];
        rows.extend(measures.map(|(name, scored)| (class, name, scored)));
    }
    let mut table = Builder::new(&rows);
    match risks.horizon {
        Some(horizon) => table.add("horizon", Cells::Numbers, |_| Some(horizon)),
        None => table.add("class", Cells::Text, |(class, ..)| Some(class.class.clone())),
    }
    table.add("measure", Cells::Text, |&(_, name, _)| Some(name.into()));
    table.add_scored("estimate", "", |&(.., scored)| scored);
    table.columns
}

/// For each class, a row for each bin of the calibration curve.
pub fn calibration_curve(risks: &Risks) -> Columns {
    let mut rows = Vec::new();
    for class in &risks.classes {
        rows.extend(class.bins.iter().map(|bin| (class, bin)));
    }
    let mut table = Builder::new(&rows);
    match risks.horizon {
        Some(horizon) => table.add("horizon", Cells::Numbers, |_| Some(horizon)),
        None => table.add("class", Cells::Text, |(class, _)| Some(class.class.clone())),
    }
    table.add("share", Cells::Numbers, |(_, bin)| Some(bin.share));
    table.add("risk", Cells::Numbers, |(_, bin)| Some(bin.risk));
    table.add_scored("observed", "", |(_, bin)| Some(&bin.observed));
    table.columns
}

/// For each class, a row for the risks of its events and one for those of the other rows.
pub fn by_outcome(risks: &Risks) -> Columns {
    let mut rows = Vec::new();
    for class in &risks.classes {
        rows.extend(class.among_events.iter().map(|spread| (class, true, spread)));
        rows.extend(class.among_others.iter().map(|spread| (class, false, spread)));
    }
    let mut table = Builder::new(&rows);
    table.add("class", Cells::Text, |(class, ..)| Some(class.class.clone()));
    table.add("event", Cells::Flags, |&(_, is_event, _)| is_event);
    table.add("rows", Cells::Integers, |&(class, is_event, _)| {
        if is_event { Some(class.events) } else { class.rows.checked_sub(class.events) }
    });
    table.add("mean", Cells::Numbers, |(.., spread)| Some(spread.mean));
    for (position, name) in ["min", "q1", "median", "q3", "max"].into_iter().enumerate() {
        table.add(name, Cells::Numbers, |(.., spread)| Some(spread.quartiles[position]));
    }
    table.columns
}

/// A row for each threshold, with the net benefit of the model, of treating all and of treating none.
pub fn decision_curve(risks: &Risks) -> Columns {
    let mut table = Builder::new(&risks.decision_curve);
    table.add("threshold", Cells::Numbers, |point| Some(point.threshold));
    table.add("model", Cells::Numbers, |point| Some(point.model));
    table.add("treat_all", Cells::Numbers, |point| Some(point.treat_all));
    table.add("treat_none", Cells::Numbers, |_| Some(0.0));
    table.columns
}

/// A row each for the sensitivity, the specificity and the predictive values, given a threshold.
pub fn at_threshold(risks: &Risks) -> Columns {
    let rows: Vec<_> = risks.threshold.iter().flat_map(|threshold| threshold.shares()).collect();
    let mut table = Builder::new(&rows);
    table.add("measure", Cells::Text, |(name, _)| Some(name.replace(' ', "_")));
    table.add_scored("estimate", "", |&(_, scored)| scored);
    table.columns
}

/// A row for each risk group, with its Kaplan-Meier risk by the horizon.
pub fn risk_groups(all: &RiskGroups) -> Columns {
    let groups = Vec::from_iter(&all.groups);
    let mut table = Builder::new(&groups);
    table.add("group", Cells::Text, |group| Some(group.name.clone()));
    table.add("rows", Cells::Integers, |group| Some(group.rows));
    table.add("events", Cells::Integers, |group| Some(group.events));
    table.add("median", Cells::Numbers, |group| group.median);
    table.add("horizon", Cells::Numbers, |_| Some(all.horizon));
    table.add_scored("risk", "", |&group| group.risk.as_ref());
    table.columns
}

/// For each risk group, a row for each step of its Kaplan-Meier curve.
pub fn kaplan_meier(all: &RiskGroups) -> Columns {
    let mut rows = Vec::new();
    for group in &all.groups {
        rows.extend(group.curve.iter().map(|&[time, survival]| (group, time, survival)));
    }
    let mut table = Builder::new(&rows);
    table.add("group", Cells::Text, |(group, ..)| Some(group.name.clone()));
    table.add("time", Cells::Numbers, |&(_, time, _)| Some(time));
    table.add("survival", Cells::Numbers, |&(.., survival)| Some(survival));
    table.columns
}

//! [`Risks`] in words, for the summary and the report.

use nestcv_search::Threshold;

use super::{count, percent, rounded};
use crate::results::Findings;
use crate::risks::{Agreement, AtThreshold, ClassRisks, NetBenefit, NoSlope, RiskGroups, Risks};
use crate::statistics::{Scored, hull};

/// A slope or a ratio within this factor of 1 gets no remark, however narrow its interval.
const NEAR_ENOUGH: f64 = 1.1;
const MOST_LISTED: usize = 10;

/// The parts of a summary that are about risks: each heading, with its lines.
pub fn sections(risks: &Risks) -> Vec<(&'static str, Vec<String>)> {
    let [class] = &risks.classes[..] else {
        return vec![("Calibration", vec![calibration_of_classes(&risks.classes)])];
    };
    let mut calibration = calibration_measures(&class.agreement);
    calibration.extend(calibration_remarks(&class.agreement));
    if let Some(horizon) = risks.horizon {
        calibration.insert(0, format!("of the risk of an event by time {}", time(horizon)));
        return vec![("Calibration", calibration)];
    }
    vec![
        ("Threshold", risks.threshold.iter().flat_map(threshold_lines).collect()),
        ("Calibration", calibration),
        ("Risks", vec![by_outcome(class)]),
        ("Net benefit", net_benefit(risks).into_iter().collect()),
    ]
}

/// Why a classifier's run has no assessment of its risks, and what would give it one, as a clause.
pub fn why_unassessed(findings: &Findings) -> Option<String> {
    findings.data.target.classes()?;
    let lacking = findings.folds.iter().filter(|fold| fold.prediction.probabilities().is_none());
    let (lacking, folds) = (lacking.count(), count(findings.folds.len(), "outer fold"));
    (lacking > 0).then(|| {
        format!(
            "not assessed, as the model gave no probabilities in {lacking} of {folds}; tuning or \
             reporting log loss asks for them"
        )
    })
}

/// Why a time to an event has risk groups but no calibration, as a clause.
pub fn why_no_calibration(risks: Option<&Risks>, groups: Option<&RiskGroups>) -> Option<String> {
    let horizon = time(groups.filter(|_| risks.is_none())?.horizon);
    Some(format!(
        "not assessed, as not every row was given a survival curve that reaches time {horizon}"
    ))
}

/// A clause for each group: its rows, and its risk by the horizon.
pub fn by_risk_group(all: &RiskGroups) -> Vec<String> {
    let horizon = time(all.horizon);
    let mut clauses = Vec::new();
    for group in &all.groups {
        let risk = match &group.risk {
            Some(risk) => format!("risk {} by time {horizon}", with_interval(risk, rounded)),
            None => format!("none followed until time {horizon}"),
        };
        let (events, rows) = (count(group.events, "event"), count(group.rows, "row"));
        clauses.push(format!("{}: {events} in {rows}, {risk}", group.name));
    }
    clauses
}

/// A time as people read it: as it was typed, if that is short.
pub fn time(time: f64) -> String {
    let exact = time.to_string();
    if exact.len() <= "1826.25".len() { exact } else { rounded(time) }
}

/// "0.712 (0.655 to 0.763)", with each number as `words` gives it.
pub fn with_interval(scored: &Scored, words: fn(f64) -> String) -> String {
    match scored.interval {
        Some([low, high]) => format!("{} ({} to {})", words(scored.score), words(low), words(high)),
        None => words(scored.score),
    }
}

/// A slope, an intercept, a ratio or an index, to two decimals.
pub fn two_decimals(number: f64) -> String {
    if number.abs() >= 100.0 {
        return rounded(number);
    }
    format!("{number:.2}").replace("-0.00", "0.00")
}

fn calibration_measures(agreement: &Agreement) -> Vec<String> {
    let measures = [
        ("slope", &agreement.slope),
        ("intercept", &agreement.intercept),
        ("observed/expected", &agreement.observed_over_expected),
    ];
    let [slope, intercept, ratio] = measures.map(|(name, measure)| {
        Some(format!("{name} {}", with_interval(measure.as_ref()?, two_decimals)))
    });
    let in_the_large: Vec<String> = intercept.into_iter().chain(ratio).collect();
    let in_the_large = (!in_the_large.is_empty()).then(|| in_the_large.join(", "));
    slope.into_iter().chain(in_the_large).collect()
}

/// What is clearly amiss with some risks, and what the slope and the intercept lack, as clauses.
pub fn calibration_remarks(agreement: &Agreement) -> Vec<String> {
    let mut remarks = Vec::new();
    let clearly_off = |measure: &Option<Scored>, too_low, too_high| {
        let Scored { score, interval, .. } = measure.as_ref()?;
        let [low, high] = (*interval)?;
        if high < 1.0 && score * NEAR_ENOUGH < 1.0 {
            return Some(too_low);
        }
        (low > 1.0 && *score > NEAR_ENOUGH).then_some(too_high)
    };
    let is_reversed = agreement.slope.as_ref().is_some_and(|slope| slope.score <= 0.0);
    let too_flat = if is_reversed { "no higher for events than for others" } else { "too extreme" };
    let faults = [
        clearly_off(&agreement.observed_over_expected, "too high on average", "too low on average"),
        clearly_off(&agreement.slope, too_flat, "too close to their mean"),
    ];
    let faults: Vec<&str> = faults.into_iter().flatten().collect();
    if !faults.is_empty() {
        remarks.push(format!("the risks are {}", faults.join(", and ")));
    }
    if let Some(why) = agreement.why_no_slope {
        remarks.push(format!("there is no slope, because {}", no_slope(why)));
    }
    if agreement.certain_rows > 0 {
        remarks.push(format!(
            "the slope and intercept leave out {} with a risk of exactly 0 or 1; {} of those had \
             the other outcome",
            count(agreement.certain_rows, "row"),
            agreement.certain_and_wrong
        ));
    }
    remarks
}

/// A clause that can follow "because".
pub(super) fn no_slope(why: NoSlope) -> &'static str {
    match why {
        NoSlope::OneOutcome => "it takes both outcomes, with risks between 0 and 1",
        NoSlope::ConstantRisks => "every row has about the same risk",
        NoSlope::Separation => "the risks separate the outcomes completely",
        NoSlope::FewRows => "in so few rows the differences between the folds would bias it",
    }
}

fn calibration_of_classes(classes: &[ClassRisks]) -> String {
    let range = |name: &str, measure: fn(&Agreement) -> &Option<Scored>| {
        let known = classes.iter().filter_map(|class| measure(&class.agreement).as_ref());
        let scores: Vec<f64> = known.map(|scored| scored.score).collect();
        let Some(ends) = scores.iter().map(|&score| [score; 2]).reduce(hull) else {
            return format!("no {name}");
        };
        let [low, high] = ends.map(two_decimals);
        let mut text = if low == high {
            format!("{name} {low}")
        } else {
            format!("{name} from {low} to {high}")
        };
        if scores.len() < classes.len() {
            text += &format!(" ({} of {} classes have one)", scores.len(), classes.len());
        }
        text
    };
    format!(
        "each class against the rest: {}, {}",
        range("slope", |agreement| &agreement.slope),
        range("observed/expected", |agreement| &agreement.observed_over_expected)
    )
}

/// The median risk of the events and of the other rows, as a clause.
pub fn by_outcome(class: &ClassRisks) -> String {
    let mut medians = Vec::new();
    if let Some(events) = &class.among_events {
        let (median, rows) = (rounded(events.quartiles[2]), count(class.events, "row"));
        medians.push(format!("{median} in {rows} of class {}", class.class));
    }
    if let Some(others) = &class.among_others {
        let rows = count(class.rows.saturating_sub(class.events), "other row");
        medians.push(format!("{} in {rows}", rounded(others.quartiles[2])));
    }
    format!("median {}", medians.join(", and "))
}

/// The net benefit at a fixed threshold, or else near the share of events, and the widest run
/// of thresholds in which it clearly beats both treating all and treating none, as a clause.
pub fn net_benefit(risks: &Risks) -> Option<String> {
    let (class, curve) = (risks.classes.first()?, &risks.decision_curve);
    let share_of_events = class.events as f64 / class.rows as f64;
    let fixed = risks.threshold.as_ref().and_then(|threshold| threshold.rule.fixed());
    let wanted = fixed.unwrap_or(share_of_events);
    let distance = |point: &NetBenefit| (point.threshold - wanted).abs();
    let point = curve.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;

    let runs = curve.split(|point| !point.is_clearly_best);
    let ends = runs.filter_map(|run| Some([run.first()?.threshold, run.last()?.threshold]));
    let range = match ends.max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0]))) {
        Some([low, high]) if low < high => {
            format!("clearly best from {} to {}", risk(low), risk(high))
        }
        _ => "clearly best over no range of thresholds".into(),
    };
    Some(format!(
        "{} at a threshold of {} (treating all: {}); {range}",
        rounded(point.model),
        risk(point.threshold),
        rounded(point.treat_all),
    ))
}

/// A threshold as people read it: as it was typed if that is short, and never rounded to 1.
pub fn risk(threshold: f64) -> String {
    let exact = threshold.to_string();
    if exact.len() <= "0.0125".len() || threshold > 0.999 { exact } else { rounded(threshold) }
}

/// What a rule seeks, as a noun phrase. A fixed threshold seeks nothing.
pub fn threshold_aim(rule: Threshold) -> Option<String> {
    match rule {
        Threshold::Risk(_) => None,
        Threshold::Youden => Some("the greatest Youden's index".into()),
        Threshold::Sensitivity(least) => {
            Some(format!("a sensitivity of at least {}", percent(least)))
        }
    }
}

pub(super) fn planned_threshold(rule: Threshold) -> String {
    let chosen = threshold_aim(rule).map(|aim| format!("chosen in the inner loop for {aim}"));
    rule.fixed().map(risk).or(chosen).unwrap_or_default()
}

fn threshold_lines(threshold: &AtThreshold) -> Vec<String> {
    let mut setting = risk(threshold.value);
    if threshold.rule.fixed().is_none() {
        setting += &format!(" in the final model, {}", planned_threshold(threshold.rule));
    }
    let shares = threshold.shares().map(|(name, share)| match share {
        Some(share) => format!("{name} {}", with_interval(share, rounded)),
        None => format!("no {name}, which would be a share of no rows"),
    });
    [setting].into_iter().chain(fold_thresholds(&threshold.by_fold)).chain(shares).collect()
}

fn fold_thresholds(by_fold: &[f64]) -> Option<String> {
    let [low, high] = by_fold.iter().map(|&value| [value; 2]).reduce(hull)?.map(risk);
    if by_fold.len() > MOST_LISTED {
        return Some(format!("outer folds: from {low} to {high}"));
    }
    let each: Vec<String> = by_fold.iter().copied().map(risk).collect();
    Some(format!("outer folds: {}", each.join(" ")))
}

//! What became of the rows that the model gave a low, a middle and a high risk.

use maud::html;
use nestcv_nested::risks::{RiskGroup, RiskGroups};
use nestcv_nested::text::percent;
use nestcv_nested::text::risks::{by_risk_group, time, with_interval};
use nestcv_nested::{DataSummary, rounded};

use crate::draw::{Axis, BLUE, GREY, INK, ORANGE, Plot, Symbol};
use crate::page::{Figure, Section, table};
use crate::words::{NOTHING, sentence};

/// `is_held_out` if the scores come from the outer folds' models, and not from one model.
pub(crate) fn risk_groups(
    all: Option<&RiskGroups>,
    data: &DataSummary,
    level: f64,
    is_held_out: bool,
) -> Section {
    let mut section = Section::new("Risk groups");
    let Some(all) = all else { return section };
    let cut = if is_held_out {
        "Each outer fold's rows are cut into thirds by their held-out risk scores. No log-rank \
         test is given, because it does not hold for groups that were cross-validated."
    } else {
        "The rows are cut into thirds by their risk scores."
    };
    let outcome = data.provenance.outcome.as_deref().unwrap_or("time");
    section.figure(curves(all, outcome).with_caption(cut));

    let times: Vec<String> = all.counted_at.iter().copied().map(time).collect();
    let headings: Vec<&str> =
        ["Group"].into_iter().chain(times.iter().map(String::as_str)).collect();
    let rows = all.groups.iter().map(|group| {
        html! { td.name { (group.name) } @for rows in &group.at_risk { td { (rows) } } }
    });
    let caption = "The rows that were still followed, with no event yet, at each time.";
    section.table("Rows at risk", table(&headings, usize::MAX, rows), caption);

    let risk = format!("Risk by {}", time(all.horizon));
    let rows = all.groups.iter().map(|group| {
        html! {
            td.name { (group.name) }
            td { (group.rows) }
            td { (group.events) }
            td { (group.risk.as_ref().map_or(NOTHING.into(), |risk| with_interval(risk, rounded))) }
            td { (group.median.map_or("not reached".into(), time)) }
        }
    });
    let list = table(&["Group", "Rows", "Events", &risk, "Median time"], usize::MAX, rows);
    let caption =
        format!("Kaplan-Meier estimates. Any brackets hold {} intervals.", percent(level));
    section.wide_table("Events by group", list, caption);
    section
}

fn curves(all: &RiskGroups, outcome: &str) -> Figure {
    let y = Axis::new("share with no event").including([0.0, 1.0]);
    let mut plot = Plot::new(Axis::new(outcome), y, 260.0);
    for group in &all.groups {
        // The lines differ in print too.
        let pen = match group.name.as_str() {
            "low" => BLUE.pen(2.0),
            "high" => ORANGE.pen(2.0).dashed(),
            _ => INK.pen(1.0),
        };
        plot.line(steps(group), pen);
        plot.key(Symbol::Line(pen), &format!("{} risk", group.name));
    }
    plot.vertical(all.horizon, GREY.pen(1.0).dashed());
    plot.key(Symbol::Line(GREY.pen(1.0).dashed()), "horizon");
    let alternative =
        format!("Kaplan-Meier curves by risk group. {}", sentence(&by_risk_group(all).join("; ")));
    Figure::new("kaplan-meier", "Survival by risk group", plot.draw(), &alternative)
}

fn steps(group: &RiskGroup) -> Vec<(f64, f64)> {
    let (mut corners, mut level) = (vec![(0.0, 1.0)], 1.0);
    for &[time, survival] in &group.curve {
        corners.extend([(time, level), (time, survival)]);
        level = survival;
    }
    corners
}

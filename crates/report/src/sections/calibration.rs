//! Whether the risks can be taken at their word, and how they are spread.

use std::cmp::Reverse;

use maud::{Markup, html};
use nestcv_nested::risks::{Agreement, ClassRisks, RiskDistribution, RiskGroups, Risks};
use nestcv_nested::text::risks::{
    by_outcome, calibration_remarks, time, two_decimals, why_no_calibration, why_unassessed,
};
use nestcv_nested::text::{count, percent};
use nestcv_nested::{Findings, Scored, rounded};

use crate::draw::{Axis, BLUE, GREY, INK, ORANGE, Plot, Symbol, extent};
use crate::page::{Figure, Section, table};
use crate::words::{NOTHING, name, sentence, shortened};

/// Of many classes, the largest get a curve and a row in the table.
const MOST_CURVES: usize = 6;
const MOST_ROWS: usize = 30;

const MEASURES: &str = "A slope under 1 means that the risks are too extreme. The intercept is \
    calibration in the large, with the slope fixed at 1: above 0, the risks are too low.";

const MEASURES_AT_HORIZON: &str = "A slope under 1 means that the risks are too extreme. Observed \
    over expected is the Kaplan-Meier risk over the mean predicted risk.";

/// If the run's risks were not assessed, it says why.
pub(crate) fn calibration_of_run(findings: &Findings) -> Section {
    let mut section = calibration(findings.risks.as_ref(), findings.risk_groups.as_ref());
    if let Some(why) = why_unassessed(findings) {
        section.across(html! { p { (sentence(&why)) } });
    }
    section
}

pub(crate) fn calibration(risks: Option<&Risks>, groups: Option<&RiskGroups>) -> Section {
    let mut section = Section::new("Calibration");
    if let Some(why) = why_no_calibration(risks, groups) {
        section.across(html! { p { (sentence(&why)) } });
    }
    let Some(risks) = risks else { return section };
    let Risks { classes, level, horizon, .. } = risks;
    if let [class] = &classes[..] {
        section.figure(curve(risks, class, "calibration", "Calibration curve"));
        if horizon.is_none() {
            section.figure(histogram(class));
        }
        add_measures(&mut section, risks, &class.agreement);
        return section;
    }

    let mut largest: Vec<&ClassRisks> = classes.iter().collect();
    largest.sort_by_key(|class| Reverse(class.events));
    add_classes(&mut section, &largest, *level);
    largest.truncate(MOST_CURVES);
    for (class, short_name) in largest.iter().zip(short_names(&largest)) {
        let (file, title) = (format!("calibration-{short_name}"), format!("Class {short_name}"));
        section.figure(curve(risks, class, &file, &title));
    }
    section
}

fn short_names(classes: &[&ClassRisks]) -> Vec<String> {
    shortened(&classes.iter().map(|class| class.class.clone()).collect::<Vec<_>>(), 100)
}

fn curve(risks: &Risks, class: &ClassRisks, file: &str, title: &str) -> Figure {
    let (outcome, observed) = match risks.horizon {
        Some(horizon) => (format!("an event by time {}", time(horizon)), "Kaplan-Meier risk"),
        None => (format!("class {}", name(&class.class)), "observed share"),
    };
    let smooth: Vec<_> = class.smooth_curve.iter().map(|it| (it.risk, it.observed)).collect();
    let bins: Vec<_> = class.bins.iter().map(|bin| (bin.risk, bin.observed.score)).collect();
    let upper_bounds = class.bins.iter().filter_map(|bin| Some(bin.observed.interval?[1]));
    let coordinates = smooth.iter().chain(&bins).flat_map(|&(x, y)| [x, y]);
    let ends = extent(coordinates.chain(upper_bounds).chain([0.0]));

    let x = Axis::new(&format!("predicted risk of {outcome}"));
    let mut plot = Plot::new(x, Axis::new(observed), 260.0);
    let ideal = GREY.pen(1.0).dashed();
    plot.line(ends.map(|end| (end, end)), ideal);
    plot.key(Symbol::Line(ideal), "ideal");
    if smooth.len() > 1 {
        plot.line(smooth, ORANGE.pen(2.0));
        plot.key(Symbol::Line(ORANGE.pen(2.0)), "smoothed (lowess)");
    }
    let mut has_intervals = false;
    for bin in &class.bins {
        if let Some(bounds) = bin.observed.interval {
            plot.line(bounds.map(|bound| (bin.risk, bound)), BLUE.pen(1.25));
            has_intervals = true;
        }
    }
    plot.dots(bins.iter().copied(), 3.0, BLUE);
    if has_intervals {
        let label = format!("rows of similar risk, with {} interval", percent(risks.level));
        plot.key(Symbol::Interval(BLUE), &label);
    } else {
        plot.key(Symbol::Dot(3.0, BLUE), "rows of similar risk");
    }

    let pair = |&(risk, observed): &(f64, f64)| format!("{}, {}", rounded(risk), rounded(observed));
    let alternative = format!(
        "The calibration curve of {outcome}. The mean predicted risk and the {observed}, in {} \
         of rows: {}.",
        count(bins.len(), "bin"),
        bins.iter().map(pair).collect::<Vec<_>>().join("; "),
    );
    let (events, rows) = (count(class.events, "event"), count(class.rows, "row"));
    Figure::new(file, title, plot.draw(), &alternative)
        .with_caption(format!("{events} in {rows}. Above the diagonal, the risks are too low."))
}

/// In each step of risk, a bar for the other rows and one for the events.
fn histogram(class: &ClassRisks) -> Figure {
    let x = Axis::new(&format!("predicted risk of class {}", class.class));
    let mut plot = Plot::new(x, Axis::new("share of the outcome's rows").including([0.0]), 260.0);
    let outcomes = [
        (&class.among_others, BLUE, 0.08, "other rows".to_string()),
        (&class.among_events, ORANGE, 0.5, format!("rows of class {}", class.class)),
    ];
    for (distribution, color, offset, label) in outcomes {
        let Some(RiskDistribution { histogram, histogram_end, .. }) = distribution else {
            continue;
        };
        let step = histogram_end / histogram.len() as f64;
        for (bar, &share) in histogram.iter().enumerate().filter(|&(_, &share)| share > 0.0) {
            let left = (bar as f64 + offset) * step;
            plot.block([(left, 0.0), (left + 0.42 * step, share)], color);
        }
        plot.line([(0.0, 0.0), (*histogram_end, 0.0)], INK.pen(0.5));
        plot.key(Symbol::Block(color), &label);
    }
    let medians = sentence(&by_outcome(class));
    let alternative = "Histograms of the predicted risk, for the events and for the other rows.";
    Figure::new(
        "risks-by-outcome",
        "Risks by outcome",
        plot.draw(),
        &format!("{alternative} {medians}"),
    )
    .with_caption(medians)
}

fn add_measures(section: &mut Section, risks: &Risks, agreement: &Agreement) {
    let mut measures = vec![("Slope", &agreement.slope, 1)];
    if risks.horizon.is_none() {
        measures.push(("Intercept", &agreement.intercept, 0));
    }
    measures.push(("Observed / expected", &agreement.observed_over_expected, 1));
    let rows = measures.iter().map(|(title, measure, ideal)| {
        let estimate = measure.as_ref().map(|scored| two_decimals(scored.score));
        html! {
            td.name { (title) }
            td { (estimate.unwrap_or(NOTHING.into())) }
            td { (bounds(measure.as_ref())) }
            td { (ideal) }
        }
    });
    let interval = format!("{} interval", percent(risks.level));
    let caption = html! {
        @for remark in calibration_remarks(agreement) { (sentence(&remark)) " " }
        @if risks.horizon.is_some() { (MEASURES_AT_HORIZON) } @else { (MEASURES) }
    };
    let list = table(&["Measure", "Estimate", &interval, "Ideal"], measures.len(), rows);
    section.table("Calibration in numbers", list, caption);
}

fn bounds(measure: Option<&Scored>) -> String {
    let interval = measure.and_then(|scored| scored.interval);
    interval.map_or(NOTHING.into(), |ends| ends.map(two_decimals).join(" to "))
}

fn add_classes(section: &mut Section, classes: &[&ClassRisks], level: f64) {
    let cell = |measure: &Option<Scored>| -> Markup {
        html! { td { @match measure {
            Some(Scored { score, interval: None, .. }) => (two_decimals(*score)),
            Some(scored) => { (two_decimals(scored.score)) " (" (bounds(Some(scored))) ")" },
            None => (NOTHING),
        } } }
    };
    let median = |risks: &Option<RiskDistribution>| {
        risks.as_ref().map_or(NOTHING.into(), |risks| rounded(risks.quartiles[2]))
    };
    let rows = classes.iter().zip(short_names(classes)).map(|(class, short_name)| {
        let agreement = &class.agreement;
        html! {
            td.name { (short_name) }
            td { (class.events) }
            (cell(&agreement.slope))
            (cell(&agreement.intercept))
            (cell(&agreement.observed_over_expected))
            td { (median(&class.among_events)) }
            td { (median(&class.among_others)) }
        }
    });
    let headings = [
        "Class",
        "Rows",
        "Slope",
        "Intercept",
        "Observed / expected",
        "Median risk",
        "In other rows",
    ];
    let lacks_slope = classes.iter().any(|class| class.agreement.slope.is_none());
    let caption = html! {
        "Any brackets hold " (percent(level)) " intervals. " (MEASURES)
        @if lacks_slope {
            " A class has no slope if its risks separate it from the rest, or are all alike."
        }
        @if classes.iter().any(|class| class.agreement.certain_rows > 0) {
            " The slope and intercept leave out risks of exactly 0 or 1."
        }
    };
    section.wide_table("Each class against the rest", table(&headings, MOST_ROWS, rows), caption);
}

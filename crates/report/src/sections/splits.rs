//! A picture of the outer splits, and what happened in each.

use maud::{Markup, html};
use nestcv_nested::Findings;
use nestcv_nested::text::{Labels, count, rounded};

use crate::draw::{Axis, BLUE, PALE, Plot, Symbol};
use crate::page::{Figure, Section, table};
use crate::words::{metric, name, prose};

const MOST_FOLDS: usize = 20;
/// Each period tells something of its own, so more of them are listed.
const MOST_PERIODS: usize = 200;

pub(crate) fn splits(findings: &Findings) -> Section {
    let design = &findings.design;
    let mut section = Section::new("Splits");
    section.column(html! {
        p { "The outer loop was " (prose(&design.outer)) "." }
        p { "Inside each of its training sets, the inner loop was " (prose(&design.inner)) "." }
    });
    section.figure(picture(findings));
    section.across(list(findings));
    section
}

/// "2020-01 to 2020-06", if the times have names.
fn test_period(findings: &Findings, split: usize) -> Option<String> {
    let [first, last] = findings.design.test_periods.get(split)?;
    Some(if first == last { name(first) } else { format!("{} to {}", name(first), name(last)) })
}

/// A line may break between the two times, but not inside one.
fn period_cell(period: Option<&[String; 2]>) -> Markup {
    html! {
        @if let Some([first, last]) = period {
            span.whole { (name(first)) }
            @if first != last { " to " span.whole { (name(last)) } }
        }
    }
}

fn list(findings: &Findings) -> Markup {
    let Findings { data, design, folds, .. } = findings;
    let has_periods = !design.test_periods.is_empty();
    let metric = metric(&findings.estimate);
    let mut headings = vec!["Split"];
    headings.extend(has_periods.then_some("Test period"));
    headings.extend(["Train", "Test"]);
    let counted = if data.target.follow_up().is_some() { "Events" } else { "Positive" };
    headings.extend(data.events_among(&folds[0].test).map(|_| counted));
    headings.extend([&metric, "Winner"]);

    let labels = Labels::new(&findings.candidates);
    let rows = folds.iter().enumerate().map(|(index, fold)| {
        html! {
            td { (index) }
            @if has_periods { td.period { (period_cell(design.test_periods.get(index))) } }
            td { (fold.train_rows) }
            td { (fold.test.len()) }
            @if let Some(events) = data.events_among(&fold.test) { td { (events) } }
            td { (rounded(fold.score)) }
            td.settings { (name(&labels.of(&findings.candidates[fold.candidate]))) }
        }
    });
    html! {
        (table(&headings, if has_periods { MOST_PERIODS } else { MOST_FOLDS }, rows))
        p.aside {
            "On all " (count(data.rows, "row")) " the winner, and so the final model, was "
            (name(&findings.label(findings.flat.candidate))) "."
        }
    }
}

fn picture(findings: &Findings) -> Figure {
    let Findings { design, data, folds, .. } = findings;
    let lines = &design.picture[..design.picture.len().min(MOST_FOLDS)];
    let width = lines.iter().map(String::len).max().unwrap_or(0);
    // A result of 0.1.0 pictures the rows in the order of the table.
    let is_regrouped = lines.first().is_some_and(|it| !it.trim_start_matches('#').contains('#'));
    let order = match (data.times, &data.provenance.time) {
        (Some(_), Some(column)) => format!("rows, in order of {column}"),
        (Some(_), None) => "rows, in order of time".into(),
        (None, _) if is_regrouped => "rows, with those tested together side by side".into(),
        (None, _) => "rows".into(),
    };
    let label = |split| test_period(findings, split).unwrap_or_else(|| split.to_string());
    let labels: Vec<String> = (0..lines.len()).map(label).collect();
    let y_title = if design.test_periods.is_empty() { "split" } else { "test period" };
    let x = Axis::new(&order).whole().including([0.0, data.rows as f64]);
    let mut plot = Plot::new(x, Axis::named(y_title, &labels), 60.0);
    for (split, line) in lines.iter().enumerate() {
        let corner = |column: usize, offset: f64| {
            (column as f64 / width as f64 * data.rows as f64, split as f64 + offset)
        };
        let mut start = 0;
        for run in line.as_bytes().chunk_by(u8::eq) {
            let corners = [corner(start, -0.4), corner(start + run.len(), 0.4)];
            match run[0] {
                b'#' => plot.block(corners, BLUE),
                b'-' => plot.block(corners, PALE),
                _ => {}
            }
            start += run.len();
        }
    }
    plot.key(Symbol::Block(PALE), "trained on");
    plot.key(Symbol::Block(BLUE), "tested");

    let alternative = format!(
        "A bar for each of {}, showing which rows are trained on and which are tested, in {}.",
        count(lines.len(), "outer split"),
        design.outer,
    );
    let mut figure = Figure::new("splits", "Outer splits", plot.draw(), &alternative);
    if lines.iter().any(|line| line.contains(' ')) {
        figure.caption("White rows are not used.");
    }
    if width < data.rows {
        figure.caption(format!("It shows {width} evenly spaced rows of {}.", data.rows));
    }
    if lines.len() < folds.len() {
        figure.caption(format!("These are the first {} of {} splits.", lines.len(), folds.len()));
    }
    figure
}

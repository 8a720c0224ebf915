//! A picture of the outer splits, and what happened in each.

use maud::{Markup, html};
use nestcv_nested::Findings;
use nestcv_nested::text::{Labels, rounded};
use plotters::style::WHITE;

use crate::draw::{Axis, BLUE, PALE, figure, plot, table};
use crate::words::{metric, name, prose};

const MOST_FOLDS: usize = 20;

pub(crate) fn splits(findings: &Findings) -> Markup {
    let Findings { design, folds, .. } = findings;
    let labels = Labels::new(&findings.candidates);
    let rows = folds.iter().enumerate().map(|(index, fold)| {
        html! {
            td { (index) }
            td { (fold.train_rows) }
            td { (fold.test.len()) }
            td { (rounded(fold.score)) }
            td.name { (name(&labels.of(&findings.candidates[fold.candidate]))) }
        }
    });
    let headings = ["Split", "Train", "Test", &metric(&findings.estimate), "Winner"];
    html! {
        section {
            h2 { "Splits" }
            .columns {
                div {
                    p { "The outer loop was " (prose(&design.outer)) "." }
                    p {
                        "Inside each of its training sets, the inner loop was "
                        (prose(&design.inner)) "."
                    }
                }
                (picture(findings))
            }
            (table(&headings, MOST_FOLDS, rows))
        }
    }
}

fn picture(Findings { design, data, folds, .. }: &Findings) -> Markup {
    let lines = &design.picture[..design.picture.len().min(MOST_FOLDS)];
    let width = lines.iter().map(String::len).max().unwrap_or(0);
    let order = match (data.times, data.groups) {
        (Some(_), _) => "rows, in order of time",
        (None, Some(_)) => "rows, in order of group",
        (None, None) => "rows",
    };
    let x = Axis::linear(order, [0.0, data.rows as f64]).whole();
    let numbers: Vec<String> = (0..lines.len()).map(|split| split.to_string()).collect();
    let y = Axis::named("split", &numbers, 10, 2).reversed();
    let drawing = plot(&x, &y, (14.0 * lines.len() as f64).clamp(40.0, 200.0), |canvas| {
        for (split, line) in lines.iter().enumerate() {
            let corners = |start: usize, end: usize| {
                [(start, -0.4), (end, 0.4)].map(|(column, offset)| {
                    (column as f64 / width as f64 * data.rows as f64, split as f64 + offset)
                })
            };
            canvas.block(corners(0, line.len()), PALE);
            let mut start = 0;
            for run in line.as_bytes().chunk_by(u8::eq) {
                if run[0] != b'-' {
                    let color = if run[0] == b'#' { BLUE } else { WHITE };
                    canvas.block(corners(start, start + run.len()), color);
                }
                start += run.len();
            }
        }
    });
    let caption = html! {
        "Dark rows are tested and pale rows are trained on."
        @if lines.iter().any(|line| line.contains(' ')) { " White rows are not used." }
        @if width < data.rows { " It shows " (width) " evenly spaced rows of " (data.rows) "." }
        @if lines.len() < folds.len() {
            " These are the first " (lines.len()) " of " (folds.len()) " splits."
        }
    };
    figure("Outer splits", drawing, caption)
}

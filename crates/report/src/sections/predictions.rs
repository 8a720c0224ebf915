//! The outer folds' predictions against the truth.

use std::collections::BTreeMap;

use maud::{Markup, html};
use nestcv_core::Target;
use nestcv_nested::Findings;
use plotters::style::Color;

use super::{confusion::confusion, roc::roc};
use crate::draw::{Axis, BLUE, Canvas, INK, extent, figure, plot};

/// More points than this are merged on a grid, with so many cells a side.
const MOST_POINTS: usize = 1000;
const CELLS: f64 = 40.0;

pub(crate) fn predictions(findings: &Findings) -> Markup {
    html! {
        section {
            h2 { "Held-out predictions" }
            .columns {
                @match &findings.data.target {
                    Target::Classes { labels, classes } => {
                        (roc(&findings.folds, labels, classes))
                        (confusion(findings, classes))
                    }
                    Target::Values(values) => (regression(findings, values)),
                }
            }
        }
    }
}

fn regression(findings: &Findings, truth: &[f64]) -> Markup {
    let pairs = findings.folds.iter().flat_map(|fold| {
        let observed = fold.test.iter().map(|&row| truth[row]);
        observed.zip(fold.prediction.values().unwrap_or_default().iter().copied())
    });
    let pairs: Vec<(f64, f64)> = pairs.collect();
    let ends = extent(pairs.iter().flat_map(|&pair| <[f64; 2]>::from(pair)));
    let (x, y) = (Axis::linear("observed", ends), Axis::linear("predicted", ends));
    let agreement = plot(&x, &y, 240.0, |canvas| {
        cloud(canvas, &x, &y, &pairs);
        canvas.line(ends.map(|end| (end, end)), 1.0, INK);
    });
    let caption = match pairs.len() {
        ..=MOST_POINTS => "Each dot is a held-out prediction. On the line it is exact.",
        _ => "Nearby predictions share a dot, darker for more. On the line they are exact.",
    };

    let errors: Vec<_> = pairs.iter().map(|(seen, guess)| (*guess, seen - guess)).collect();
    let ends = extent(errors.iter().map(|error| error.0));
    let x = Axis::linear("predicted", ends);
    let y = Axis::linear("observed − predicted", errors.iter().map(|e| e.1).chain([0.0]));
    let residuals = plot(&x, &y, 240.0, |canvas| {
        cloud(canvas, &x, &y, &errors);
        canvas.line(ends.map(|end| (end, 0.0)), 1.0, INK);
    });
    html! {
        (figure("Predicted against observed", agreement, caption))
        (figure("Residuals", residuals, "A curve or a fan shows a pattern that the models miss."))
    }
}

/// Merging, unlike sampling, never hides an outlier.
fn cloud(canvas: &Canvas, x: &Axis, y: &Axis, points: &[(f64, f64)]) {
    if points.len() <= MOST_POINTS {
        return points.iter().for_each(|&point| canvas.dot(point, 2.25, BLUE.mix(0.4)));
    }
    let mut cells = BTreeMap::new();
    for &point in points {
        let cell = [x.fraction(point.0), y.fraction(point.1)].map(|share| (share * CELLS) as u8);
        let (centre, count) = cells.entry(cell).or_insert((point, 0.0));
        *count += 1.0;
        centre.0 += (point.0 - centre.0) / *count;
        centre.1 += (point.1 - centre.1) / *count;
    }
    let [_, most] = extent(cells.values().map(|cell| cell.1));
    for (centre, count) in cells.into_values() {
        let percent = (20.0 + 80.0 * (count / most).sqrt()).round();
        canvas.dot(centre, 3.0, BLUE.mix(percent / 100.0));
    }
}

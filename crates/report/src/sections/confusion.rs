//! The confusion matrix.

use std::cmp::Reverse;

use maud::{Markup, Render, html};
use nestcv_core::Classes;
use nestcv_nested::Findings;

use crate::draw::{Cell, HeatMap, figure, table};
use crate::words::name;

const MOST_CLASSES: usize = 60;

pub(super) fn confusion(findings: &Findings, classes: &Classes) -> Markup {
    let Some(counts) = &findings.confusion else { return html! {} };
    let at =
        |truth: usize, guess: usize| *counts.get(truth).and_then(|r| r.get(guess)).unwrap_or(&0);
    let total =
        |truth: usize| counts.get(truth).into_iter().flatten().map(|&n| n as f64).sum::<f64>();

    let (mut shown, sizes) =
        (Vec::from_iter(0..classes.names.len()), findings.data.target.class_counts());
    shown.sort_by_key(|&class| Reverse(sizes[class]));
    shown.truncate(MOST_CLASSES);
    shown.sort_unstable();

    let row = |&truth: &usize| {
        let total = total(truth);
        let cell = |&guess: &usize| {
            let count = at(truth, guess);
            // The root keeps rare mistakes visible.
            Cell { text: count.to_string(), shade: (count as f64 / total).sqrt(), outlined: false }
        };
        shown.iter().map(cell).collect()
    };
    let names: Vec<String> = shown.iter().map(|&class| classes.names[class].clone()).collect();
    let map = HeatMap {
        across: ("predicted".into(), names.clone()),
        down: ("true".into(), names),
        cells: shown.iter().map(row).collect(),
    };
    let caption = html! {
        "Held-out predictions, counted over all folds"
        @if findings.folds.iter().any(|fold| fold.repeat > 0) { " and repeats" }
        ". Darker cells hold more of their true class."
        @if shown.len() < classes.names.len() {
            " These are the " (shown.len()) " largest of " (classes.names.len()) " classes."
        }
    };
    html! {
        @if shown.len() > 8 { (mistakes(counts, &classes.names)) }
        (figure("Confusion matrix", map.render(), caption))
    }
}

/// The largest counts off the diagonal, for a matrix too large to take in.
fn mistakes(counts: &[Vec<usize>], names: &[String]) -> Markup {
    let mut mistakes = Vec::new();
    for (class, (truth, row)) in names.iter().zip(counts).enumerate() {
        let cells = names.iter().zip(row).enumerate();
        let wrong = cells.filter(|&(guessed, (_, &count))| guessed != class && count > 0);
        mistakes.extend(wrong.map(|(_, (guess, &count))| (truth, guess, count)));
    }
    mistakes.sort_by_key(|&(.., count)| Reverse(count));
    let rows = mistakes.iter().map(|(truth, guess, count)| {
        html! { td.name { (name(truth)) } td.name { (name(guess)) } td { (count) } }
    });
    let caption = if mistakes.is_empty() { "There were none." } else { "" };
    figure("Most frequent mistakes", table(&["True", "Predicted", "Count"], 10, rows), caption)
}

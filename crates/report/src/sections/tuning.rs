//! How the inner score depends on each parameter, and on pairs of them.

use maud::{Markup, Render, html};
use nestcv_nested::Findings;
use nestcv_nested::text::{count, rounded};
use nestcv_search::Trial;
use plotters::style::Color;

use super::panel::{Panel, Parameter, memberships};
use crate::draw::{Axis, BLUE, Cell, HeatMap, ORANGE, extent, figure, plot, table, thinned};
use crate::words::{self, name};

const MOST_PANELS: usize = 8;
const MOST_PARAMETERS: usize = 3;
const MOST_FOLDS: usize = 10;
const MOST_POINTS: usize = 30;
const MOST_ROWS: usize = 25;
const MOST_COLUMNS: usize = 16;
/// Scores that span this ratio are drawn on a logarithmic scale.
const WIDE_SCORES: f64 = 100.0;

pub(crate) fn tuning(findings: &Findings) -> Markup {
    let mut memberships = memberships(&findings.candidates);
    let total = memberships.len();
    if total > MOST_PANELS {
        memberships.sort_by_key(|members| !members.contains(&findings.flat.candidate));
        memberships.truncate(MOST_PANELS);
    }
    let panels = memberships.into_iter().map(|members| Panel::new(&findings.candidates, members));
    let (tuned, fixed): (Vec<_>, Vec<_>) = panels.partition(|panel| !panel.tuned.is_empty());
    html! {
        section {
            h2 { "Tuning" }
            p {
                "These are inner scores, which guide the choice and are not to be reported."
                @if let Some(metric) = &findings.design.tuned {
                    " They are by " (name(&metric.title)) ", not the headline's metric; "
                    (words::better(metric.direction)) "."
                }
                @if !tuned.is_empty() {
                    " Thick lines and heat maps show the search on all rows, and thin lines the "
                    "searches in " @if findings.folds.len() > MOST_FOLDS { "some of " }
                    "the outer training sets. Orange marks the final model. Each plot has its own "
                    "scale."
                }
                @if total > MOST_PANELS { " These are " (MOST_PANELS) " of " (total) " grids." }
            }
            .columns {
                @for panel in &tuned {
                    @for (index, parameter) in panel.tuned.iter().take(MOST_PARAMETERS).enumerate() {
                        // The heat map's two columns say more than a curve of two points.
                        @if index != 1 || parameter.values.len() > 2 {
                            (curve(findings, panel, parameter))
                        }
                    }
                    @if let [first, second, ..] = &panel.tuned[..] {
                        (heat_map(findings, panel, first, second))
                    }
                }
                @if !fixed.is_empty() { (untuned(findings, &fixed)) }
            }
        }
    }
}

fn score(trial: &Trial) -> Option<f64> {
    trial.mean().filter(|mean| mean.is_finite())
}

/// For each of `places`, the position in the panel and the score of the best member there.
fn best_in(
    (findings, panel, trials): (&Findings, &Panel, &[Trial]),
    places: usize,
    place_of: impl Fn(usize) -> usize,
) -> Vec<Option<(usize, f64)>> {
    let direction = findings.tuned_metric().direction;
    let merit = |score| direction.orient(score);
    let mut best = vec![None; places];
    for (position, &member) in panel.members.iter().enumerate() {
        let (Some(score), slot) = (score(&trials[member]), &mut best[place_of(position)]) else {
            continue;
        };
        if slot.is_none_or(|(_, known)| merit(score) > merit(known)) {
            *slot = Some((position, score));
        }
    }
    best
}

fn final_position(findings: &Findings, panel: &Panel) -> Option<usize> {
    panel.members.iter().position(|&member| member == findings.flat.candidate)
}

/// An axis that suits the spacing of the values, and each value's place on it.
fn axis(parameter: &Parameter) -> (Axis, Vec<f64>) {
    let (title, ranks) = (parameter.title(), 0..parameter.values.len());
    let numbers: Vec<f64> = parameter.values.iter().filter_map(|value| value.factor()).collect();
    let [low, high] = extent(numbers.iter().copied());
    let geometric = numbers.get(ranks.len() / 2).is_some_and(|mid| mid - low < (high - low) / 4.0);
    if numbers.len() <= 2 || (geometric && low <= 0.0) {
        let labels: Vec<String> = ranks.clone().map(|rank| parameter.label(rank)).collect();
        let axis = Axis::named(&title, &labels, 5, 40 / labels.len().min(5));
        return (axis, ranks.map(|rank| rank as f64).collect());
    }
    let axis = Axis::spanning(&title, [low, high], if geometric { 10.0 } else { f64::INFINITY });
    (if numbers.iter().all(|number| number.fract() == 0.0) { axis.whole() } else { axis }, numbers)
}

fn curve(findings: &Findings, panel: &Panel, parameter: &Parameter) -> Markup {
    let (x, places) = axis(parameter);
    let bins = panel.bins(parameter, MOST_POINTS);
    let point = |(position, score): (usize, f64)| (places[parameter.rank(position)], score);
    let profile = |trials| {
        let best = best_in((findings, panel, trials), bins, |at| parameter.bin(at, bins));
        best.into_iter().flatten().map(point).collect::<Vec<_>>()
    };
    let flat = profile(&findings.flat.trials);
    let folds: Vec<_> = thinned(&findings.folds, MOST_FOLDS).map(|f| profile(&f.trials)).collect();
    let chosen = final_position(findings, panel).map(|at| point((at, findings.flat.score)));
    let scores = folds.iter().flatten().chain(&flat).chain(&chosen).map(|point| point.1);
    let tuned = findings.tuned_metric();
    let y = Axis::spanning(&name(&tuned.with_class(&tuned.title)), scores, WIDE_SCORES);
    let drawing = plot(&x, &y, 150.0, |canvas| {
        folds.into_iter().for_each(|fold| canvas.line(fold, 0.75, BLUE.mix(0.3)));
        flat.iter().for_each(|&point| canvas.dot(point, 2.5, BLUE));
        canvas.line(&flat[..], 2.0, BLUE);
        chosen.into_iter().for_each(|point| canvas.ring(point, ORANGE));
    });
    let trials = panel.members.iter().map(|&member| &findings.flat.trials[member]);
    let failed = trials.filter(|trial| score(trial).is_none()).count();
    let caption = html! {
        @if bins < parameter.values.len() {
            "Each point is the best candidate in a range of values. "
        } @else if panel.tuned.len() > 1 {
            "Each point is the best over the other parameters. "
        }
        @if failed > 0 { (failed) " of " (count(panel.members.len(), "candidate")) " failed." }
    };
    let title = name(&format!("{}: {}", panel.title, parameter.title()));
    figure(
        &title,
        if flat.is_empty() {
            html! {}
        } else {
            drawing
        },
        caption,
    )
}

fn heat_map(findings: &Findings, panel: &Panel, down: &Parameter, across: &Parameter) -> Markup {
    let [rows, columns] = [panel.bins(down, MOST_ROWS), panel.bins(across, MOST_COLUMNS)];
    let place = |at| down.bin(at, rows) * columns + across.bin(at, columns);
    let best = best_in((findings, panel, &findings.flat.trials), rows * columns, place);
    let ends = extent(best.iter().flatten().map(|best| best.1));
    let scale = Axis::spanning("", ends, WIDE_SCORES);

    let tuned = findings.tuned_metric();
    let mut cells = vec![Cell::default(); best.len()];
    (0..panel.members.len()).for_each(|at| cells[place(at)].text = "×".into());
    for (cell, best) in cells.iter_mut().zip(best) {
        let Some((_, score)) = best else { continue };
        cell.text = rounded(score);
        let merit = 0.5 + tuned.direction.orient(scale.fraction(score) - 0.5);
        // Most of the shades go to the best scores, among which the choice is made.
        cell.shade = 0.1 + merit.powi(4);
    }
    final_position(findings, panel).into_iter().for_each(|at| cells[place(at)].outlined = true);

    let caption = html! {
        "Darker is better; scores run from " (words::interval(Some(ends))) "."
        @if rows < down.values.len() || columns < across.values.len() {
            " Each cell shows the best candidate from its labels up to the next."
        } @else if panel.tuned.len() > 2 {
            " Each cell is the best over the other parameters."
        }
        @if cells.iter().any(|cell| cell.text == "×") { " × marks failure." }
        @if cells.iter().any(|cell| cell.text.is_empty()) { " White cells were not tried." }
    };
    let map = HeatMap {
        across: (across.title(), across.bin_labels(columns)),
        down: (down.title(), down.bin_labels(rows)),
        cells: cells.chunks(columns).map(<[Cell]>::to_vec).collect(),
    };
    let title = format!("{}: {} and {}", panel.title, down.title(), across.title());
    figure(&name(&title), map.render(), caption)
}

fn untuned(findings: &Findings, panels: &[Panel]) -> Markup {
    let rows = panels.iter().map(|panel| {
        let score = score(&findings.flat.trials[panel.members[0]]);
        html! { td.name { (name(&panel.title)) } td { (score.map_or("failed".into(), rounded)) } }
    });
    let list = table(&["Candidate", "Inner score"], MOST_PANELS, rows);
    figure("With nothing to tune", list, "Scores are from the search on all rows.")
}

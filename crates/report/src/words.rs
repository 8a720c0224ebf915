//! Text as the page shows it. The template escapes markup; this makes control
//! characters visible, and keeps one long name from swamping the page.

use std::collections::{HashMap, HashSet};

use maud::{Markup, html};
use nestcv_core::printable;
use nestcv_metrics::Direction;
use nestcv_nested::{Estimate, PROCEDURE, rounded};

/// `text` with no character that could control a terminal, or that XML forbids.
fn visible(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// `text` in at most `most` characters.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    let text = visible(text);
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text,
    }
}

/// Each of `names` in about `most` characters. Names that differ stay different: a long one keeps
/// the place where it parts from the name that is most like it.
pub(crate) fn shortened(names: &[String], most: usize) -> Vec<String> {
    let names: Vec<Vec<char>> = names.iter().map(|name| visible(name).chars().collect()).collect();
    let mut sorted: Vec<&Vec<char>> = names.iter().collect();
    sorted.sort_unstable();
    sorted.dedup();
    let mut short_names = HashMap::new();
    let mut taken = HashSet::new();
    for (rank, &name) in sorted.iter().enumerate() {
        let neighbours = sorted[rank.saturating_sub(1)..].iter().take(3).filter(|&&it| it != name);
        let shared = neighbours.map(|it| it.iter().zip(name).take_while(|(a, b)| a == b).count());
        let mut short = around(name, shared.max().unwrap_or(0), most);
        if !taken.insert(short.clone()) {
            short += &format!(" ({})", rank + 1);
        }
        short_names.insert(name, short);
    }
    names.iter().map(|name| short_names[name].clone()).collect()
}

/// `name` in at most `most` characters, among which is the one at `position`.
fn around(name: &[char], position: usize, most: usize) -> String {
    if name.len() <= most || position < most - 1 {
        return clipped(&String::from_iter(name), most);
    }
    let (head, rest) = (most / 3, most - most / 3 - 1);
    let start = (position - rest / 2).min(name.len() - rest);
    let tail = clipped(&String::from_iter(&name[start..]), rest);
    format!("{}…{tail}", String::from_iter(&name[..head]))
}

pub(crate) fn name(text: &str) -> String {
    clipped(text, 200)
}

pub(crate) fn prose(text: &str) -> String {
    clipped(text, 20_000)
}

pub(crate) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A clause as a sentence of its own.
pub(crate) fn sentence(clause: &str) -> String {
    prose(&capitalised(clause)) + "."
}

pub(crate) fn lines(text: &str) -> String {
    text.lines().map(prose).collect::<Vec<_>>().join("\n")
}

/// A metric as a paper would name it.
pub(crate) fn metric(estimate: &Estimate) -> String {
    name(&estimate.with_class(&estimate.title()))
}

pub(crate) fn better(direction: Direction) -> &'static str {
    match direction {
        Direction::Maximize => "higher is better",
        Direction::Minimize => "lower is better",
    }
}

/// The title of an axis of scores.
pub(crate) fn scores(title: &str, direction: Direction, positive: Option<&str>) -> String {
    match positive {
        Some(class) => format!("{title} (positive: {class})"),
        None => format!("{title} ({})", better(direction)),
    }
}

/// The same for the metric of an estimate.
pub(crate) fn scores_of(estimate: &Estimate) -> String {
    scores(&estimate.title(), estimate.direction, estimate.positive.as_deref())
}

/// A family, a baseline, or the search over all families.
pub(crate) fn model_name(id: &str) -> String {
    if id == PROCEDURE { "whole search".into() } else { name(id) }
}

/// A table's cell for a figure. Anything in brackets may go on the next line, but only whole.
pub(crate) fn figure_cell(text: Option<&str>) -> Markup {
    let text = text.unwrap_or(NOTHING);
    match text.split_once(" (") {
        Some((figure, rest)) => html! { td.name { (figure) " " span.whole { "(" (rest) } } },
        None => html! { td { (text) } },
    }
}

pub(crate) const NOTHING: &str = "–";

pub(crate) fn interval(bounds: Option<[f64; 2]>) -> String {
    bounds.map_or(NOTHING.into(), |bounds| bounds.map(rounded).join(" to "))
}

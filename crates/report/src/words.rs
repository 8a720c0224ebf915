//! Text as the page shows it. The template and the plots escape markup; this makes control
//! characters visible, and keeps one long name from swamping the page.

use nestcv_core::printable;
use nestcv_metrics::Direction;
use nestcv_nested::{Estimate, PROCEDURE, rounded};

/// `text` in at most `most` characters.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    let text = printable(text);
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text.into_owned(),
    }
}

pub(crate) fn name(text: &str) -> String {
    clipped(text, 120)
}

pub(crate) fn prose(text: &str) -> String {
    clipped(text, 20_000)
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
    let title = clipped(title, 20);
    match positive {
        Some(class) => format!("{title} (positive: {})", clipped(class, 12)),
        None => format!("{title} ({})", better(direction)),
    }
}

/// A family, a baseline, or the search over all families.
pub(crate) fn model_name(id: &str) -> String {
    if id == PROCEDURE { "whole search".into() } else { name(id) }
}

pub(crate) const NOTHING: &str = "–";

pub(crate) fn interval(bounds: Option<[f64; 2]>) -> String {
    bounds.map_or(NOTHING.into(), |bounds| bounds.map(rounded).join(" to "))
}
